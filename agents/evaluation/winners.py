"""The best candidates of a tableau, under one evaluation."""

import math

import numpy as np

from tradita.agents.engine.agent_arrays import AgentArrays
from tradita.agents.engine.jit import Record, either, inline, reduction, routine, signed, view
from tradita.agents.engine.memory import FORGOTTEN, named, recall, remember
from tradita.agents.engine.scratch import Evaluation, OptimumScratch, SpeakerScratch
from tradita.agents.engine.streams import LARGEST_NORMAL, subkey
from tradita.agents.engine.tableaux import Tableaux
from tradita.agents.evaluation.comparison import compare
from tradita.agents.evaluation.noisy_ranks import sort_constraints

NEGLIGIBLE = 40.0  # exp(-40) is lost beside 1 in a float
FEW = 10  # candidates that are quicker to compare pair by pair than to screen


@inline
def list_best_inline(
    tableaux: Tableaux, agent: Record, i: int, pool: np.ndarray, evaluation: Evaluation,
    out: np.ndarray,
) -> int:  # fmt: skip
    """`list_best`, for the innermost loop of learning, where a call would be felt."""
    best, ties = signed(pool[0]), 1
    for candidate in pool[1:]:
        verdict = compare(tableaux, agent, i, candidate, best, evaluation)
        if verdict == 0:
            out[ties] = candidate
            ties += 1
        best, ties = either(verdict < 0, candidate, best), either(verdict < 0, 1, ties)
    out[0] = best
    return ties


@routine
def list_best(
    tableaux: Tableaux, agent: Record, i: int, pool: np.ndarray, evaluation: Evaluation,
    out: np.ndarray,
) -> int:  # fmt: skip
    """Write the best candidates of a pool to `out`, and count them."""
    return list_best_inline(tableaux, agent, i, pool, evaluation, out)


@inline
def bounding_holds(tableaux: Tableaux, agents: AgentArrays, row: int, i: int) -> bool:
    """Whether a harmonically bounded candidate is sure to lose: every weight must be positive."""
    agent = agents.traits[row]
    if agent.ordinal or agent.probabilistic or agent.exponential or agent.least_weight > 0:
        return not agent.probabilistic
    ranks, lowest = agents.ranks[row], math.inf
    for c in tableaux.constraints[i, : tableaux.inputs[i].varying]:
        lowest = min(lowest, ranks[c])
    return lowest > LARGEST_NORMAL * agent.noise + 1e-6


@view
def possible_winners(tableaux: Tableaux, i: int, bounding: bool) -> np.ndarray:
    """An input's candidates; with `bounding`, only those that are not harmonically bounded."""
    entry = tableaux.inputs[i]
    count = entry.contenders if bounding else entry.size
    return tableaux.contenders[entry.first : entry.first + count]


@reduction
def _least(costs: np.ndarray) -> float:
    least = costs[0]
    for k in range(len(costs)):
        least = costs[k] if costs[k] < least else least
    return least


@routine
def _screen(
    tableaux: Tableaux, agent: Record, i: int, n: int, evaluation: Evaluation, costs: np.ndarray,
    out: np.ndarray,
) -> int:  # fmt: skip
    """Weigh the first n contenders at once. Write those that may be best to `out`; count them."""
    listed = tableaux.constraints[i, : min(evaluation.drawn[0], tableaux.inputs[i].varying)]
    first, weights, total = tableaux.inputs[i].first, evaluation.weights, 0.0
    if agent.by_powers:
        sort_constraints(evaluation)
        weight, fall = 1.0, 1 / agent.q
        for c in evaluation.order:
            weights[c], weight = weight, weight * fall if weight > 1e-100 else 0.0
    for k in range(n):
        costs[k] = 0.0
    for c in listed:
        weight, column = weights[c], tableaux.columns[c, first : first + n]
        total += abs(weight)
        for k in range(n):
            costs[k] += weight * column[k]
    # The margin is wider than any rounding, so that only `compare` ever decides a close case.
    bar = _least(costs[:n]) + 1e-11 * total * tableaux.tallest_column + 1e-90
    bar += NEGLIGIBLE * agent.probabilistic
    kept, pool = 0, tableaux.contenders[first : first + n]
    for k in range(n):
        if costs[k] <= bar:
            out[kept] = pool[k]
            kept += 1
    return kept


@routine
def _narrow(tableaux: Tableaux, i: int, evaluation: Evaluation, scratch: OptimumScratch) -> int:
    """Let each constraint in turn keep the best contenders. Shortlist the rest; count them."""
    entry, left, start = tableaux.inputs[i], scratch.shortlist, subkey(np.uint64(0), i)
    sort_constraints(evaluation)
    winner = recall(scratch.memory, start, evaluation.order)
    if winner != FORGOTTEN:
        left[0] = winner
        return 1
    size, state = signed(entry.contenders), start
    for k in range(size):  # positions in `contenders` and `columns`
        left[k] = entry.first + k
    for c in evaluation.order:
        column, fewest, kept = tableaux.columns[c], math.inf, 0
        for place in left[:size]:
            fewest = min(fewest, column[place])
        for place in left[:size]:
            left[kept] = place
            kept += column[place] == fewest
        size = kept
        if size == 1:
            remember(scratch.memory, state, c, tableaux.contenders[left[0]])
            break
        before, state = state, named(start, left[:size])
        remember(scratch.memory, before, c, state)
    for k in range(size):
        left[k] = tableaux.contenders[left[k]]
    return size


@view
def shortlisted(
    tableaux: Tableaux, agent: Record, i: int, pool: np.ndarray, evaluation: Evaluation,
    scratch: OptimumScratch,
) -> np.ndarray:  # fmt: skip
    """Thin out an input's possible winners, if they are many."""
    if len(pool) > max(FEW, len(evaluation.values) // 2) and not agent.pools_ties:
        out = scratch.shortlist
        if agent.strict:
            pool = out[: _narrow(tableaux, i, evaluation, scratch)]
        else:
            pool = out[: _screen(tableaux, agent, i, len(pool), evaluation, scratch.costs, out)]
    return pool


@routine
def _list_winners(
    tableaux: Tableaux, agent: Record, i: int, evaluation: Evaluation, scratch: OptimumScratch,
    out: np.ndarray,
) -> int:  # fmt: skip
    pool = possible_winners(tableaux, i, agent.ordinal)
    pool = shortlisted(tableaux, agent, i, pool, evaluation, scratch)
    return list_best(tableaux, agent, i, pool, evaluation, out)


@view
def winners_of(tableaux: Tableaux, agent: Record, i: int, scratch: SpeakerScratch) -> np.ndarray:
    """The best candidates of a tableau, under the present evaluation, which must be complete."""
    out = scratch.optimum.winners
    return out[: _list_winners(tableaux, agent, i, scratch.evaluation, scratch.optimum, out)]
