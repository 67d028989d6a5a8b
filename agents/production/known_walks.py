"""Samples of noisy annealing in small OT tableaux, without walking.

Noise gives such a tableau only a few landscapes. So the exact distribution of the ends of walks is
worked out once for each landscape, and kept. A draw is the same whether or not that was at hand.
"""

import numpy as np

from tradita.agents.engine.agent_arrays import AgentArrays
from tradita.agents.engine.jit import Record, index, inline, routine, signed
from tradita.agents.engine.scratch import Batch, SampleScratch
from tradita.agents.engine.streams import bits, subkey
from tradita.agents.engine.tableaux import KEPT_LANDSCAPES, Tableaux
from tradita.agents.evaluation.batches import entries_of, take_evaluation
from tradita.agents.production.exact_annealing import anneal_exactly

_MOST_T_STEPS = 30  # at slower speeds, the exact distributions can cost more than they save
_MULTIPLIER = 0x2545F4914F6CDD1D  # any large odd number


@inline
def has_known_walks(tableaux: Tableaux, agent: Record, i: int) -> bool:
    by_hierarchy = agent.strict and not agent.ranks_as_k and not agent.unmoved
    return by_hierarchy and agent.t_steps <= _MOST_T_STEPS and tableaux.inputs[i].few_landscapes


@routine
def _name_landscapes(tableaux: Tableaux, i: int, n: int, batch: Batch, out: np.ndarray) -> None:
    """Hash the highest constraint that each step changes, and its place, in each evaluation."""
    entry, count, highest = tableaux.inputs[i], tableaux.violations.shape[1], batch.highest
    for k in range(n):
        out[k] = 0
    for step in range(entry.first_step, entry.first_step + entry.steps):
        for k in range(n):
            highest[k] = count << 16
        for c in tableaux.constraints[i, : entry.varying]:
            if tableaux.changes[c, step]:
                places = entries_of(batch.places, signed(c), n)
                for k in range(n):
                    highest[k] = min(highest[k], (places[k] << 16) + signed(c))
        for k in range(n):
            out[k] = out[k] * _MULTIPLIER + highest[k]


@routine
def draw_known_ends(
    tableaux: Tableaux, agents: AgentArrays, row: int, i: int, scratch: SampleScratch,
    stream: Record, out: np.ndarray,
) -> None:  # fmt: skip
    """Fill `out` with the end of a walk under each evaluation of the sorted batch."""
    agent, entry, n = agents.traits[row], tableaux.inputs[i], len(out)
    manner, kept = subkey(subkey(np.uint64(2), i), agent.production_group), scratch.tally.known_ends
    _name_landscapes(tableaux, i, n, scratch.batch, out)
    for k in range(n):
        key = subkey(manner, out[k])
        known = kept[key & np.uint64(KEPT_LANDSCAPES - 1)]
        if known.key != key:
            take_evaluation(tableaux, agent, i, k, n, scratch.batch, scratch.speaker.evaluation)
            _work_out(tableaux, agents, row, i, scratch, known.bounds)
            known.key = np.uint64(0) if scratch.speaker.halt[0] else key  # a halt cuts it short
        spot, end = bits(stream) >> np.uint64(33), signed(entry.first)
        for candidate in range(entry.size - 1):
            end += known.bounds[index(candidate)] <= spot
        out[k] = end


@routine
def _work_out(
    tableaux: Tableaux, agents: AgentArrays, row: int, i: int, scratch: SampleScratch,
    bounds: np.ndarray,
) -> None:  # fmt: skip
    """Write the running total of the candidates' chances, in units of 2^-31."""
    chances, total = scratch.exact.produced[: tableaux.inputs[i].size], 0.0
    anneal_exactly(tableaux, agents, row, i, scratch, chances)
    for candidate in range(len(chances) - 1):
        total += chances[candidate]
        bounds[candidate] = int(total * 2**31 + 0.5)
