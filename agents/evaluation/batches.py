"""Several noisy evaluations of one grammar at once, for samples.

Each loop here runs across the evaluations and has no branch, so the processor takes several at a
time. That is several times as quick as one evaluation after another.
"""

import math

import numpy as np

from tradita.agents.engine.agent_arrays import AgentArrays
from tradita.agents.engine.jit import Record, index, inline, routine, signed, view
from tradita.agents.engine.scratch import Batch, Evaluation
from tradita.agents.engine.streams import draw_normals
from tradita.agents.engine.tableaux import Tableaux
from tradita.agents.evaluation.noisy_ranks import deviation, weigh
from tradita.agents.evaluation.winners import FEW, possible_winners


@view
def entries_of(array: np.ndarray, c: int, n: int) -> np.ndarray:
    return array[c * n : (c + 1) * n]


@routine
def draw_batch(
    agents: AgentArrays, row: int, listed: np.ndarray, n: int, batch: Batch, stream: Record
) -> None:
    """Give the listed constraints their values in each of n evaluations."""
    draw_normals(len(listed) * n, batch.words, batch.exponentials, batch.noise, stream)
    for position in range(len(listed)):
        c = signed(listed[position])
        values, noise = entries_of(batch.values, c, n), entries_of(batch.noise, position, n)
        rank = agents.ranks[row, c]
        scale = deviation(rank, agents.traits[row].noise)
        for k in range(n):
            values[k] = rank + scale * noise[k]


@routine
def sort_batch(constraints: int, n: int, batch: Batch) -> None:
    """Give each constraint its place in each evaluation, by comparing it with each later one."""
    values, places, size = batch.values, batch.places, constraints * n
    for k in range(size):
        places[k] = 0
    for shift in range(n, size, n):
        later, later_places = values[shift:], places[shift:]
        for k in range(size - shift):
            places[k] += later[k] > values[k]
        for k in range(size - shift):
            later_places[k] += later[k] <= values[k]


@routine
def take_evaluation(
    tableaux: Tableaux, agent: Record, i: int, k: int, n: int, batch: Batch, out: Evaluation
) -> None:
    """Copy out evaluation k of a sorted batch of n, in which every constraint has its value."""
    values, order, out.drawn[0] = out.values, out.order, len(out.values)
    for c in range(len(values)):
        entry = index(c * n + k)
        values[c], order[index(batch.places[entry])] = batch.values[entry], c
    weigh(tableaux, agent, i, out)


@inline
def can_choose_by_batch(tableaux: Tableaux, agent: Record, i: int) -> bool:
    """Whether `choose_winners` applies: in noisy OT, to a few contenders that cannot tie."""
    entry = tableaux.inputs[i]
    noisy = agent.strict and agent.noise > 0 and not agent.pools_ties
    return noisy and entry.contenders <= FEW and not entry.twins


@routine
def choose_winners(
    tableaux: Tableaux, agents: AgentArrays, row: int, i: int, batch: Batch, stream: Record,
    out: np.ndarray,
) -> None:  # fmt: skip
    """Fill `out` with the winners of fresh evaluations. Each contender meets the best so far."""
    listed, n = tableaux.constraints[i, : tableaux.inputs[i].deciding], len(out)
    pool, marks = possible_winners(tableaux, i, True), tableaux.violations
    for_holder, for_challenger = batch.tops[0], batch.tops[1]
    draw_batch(agents, row, listed, n, batch, stream)
    for k in range(n):
        out[k] = pool[0]
    for turn in range(1, len(pool)):
        for earlier in range(turn):
            holder, challenger = signed(pool[earlier]), signed(pool[turn])
            for k in range(n):
                for_holder[k] = for_challenger[k] = -math.inf
            for c in listed:
                if marks[holder, c] != marks[challenger, c]:
                    top = batch.tops[index(marks[challenger, c] < marks[holder, c])]
                    values = entries_of(batch.values, signed(c), n)
                    for k in range(n):
                        top[k] = values[k] if values[k] > top[k] else top[k]
            for k in range(n):
                beaten = (out[k] == holder) & (for_challenger[k] > for_holder[k])
                out[k] = challenger if beaten else out[k]
