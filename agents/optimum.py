"""The winner of a tableau: the best candidate, or in MaxEnt one drawn by its probability."""

import math

import numpy as np

from tradita.agents.arrays import EXPONENTIAL_MAXENT, HG, LINEAR_OT, MAXENT, Q_HG, People, Work
from tradita.agents.grammar import by_weights, compare, draw_values, sort_constraints, weigh
from tradita.agents.jit import Record, either, inline, reduction, routine, signed, view
from tradita.agents.streams import LARGEST_NORMAL, below, uniform
from tradita.agents.tableaux import Tableaux

NEGLIGIBLE = 40.0  # exp(-40) is lost beside 1 in a float
_FEW = 10  # candidates that are quicker to compare pair by pair than to screen


@inline
def _find_best(t: Tableaux, agent: Record, i: int, pool: np.ndarray, work: Work) -> int:
    best, ties, tied = signed(pool[0]), 1, work.tied
    for candidate in pool[1:]:
        verdict = compare(t, agent, i, candidate, best, work)
        if verdict == 0:
            tied[ties] = candidate
            ties += 1
        best, ties = either(verdict < 0, candidate, best), either(verdict < 0, 1, ties)
    tied[0] = best
    return ties


@routine
def find_best(t: Tableaux, agent: Record, i: int, pool: np.ndarray, work: Work) -> int:
    """Put the best candidates of a pool in `work.tied`, and count them."""
    return _find_best(t, agent, i, pool, work)


@routine
def maxent_gaps(t: Tableaux, agent: Record, i: int, pool: np.ndarray, work: Work) -> int:
    """Put in `work.mass[0]` how much less harmonic than the best each one is; point to the best."""
    base = pool[0]
    if agent.theory == EXPONENTIAL_MAXENT:  # its sums are precise only near the best
        find_best(t, agent, i, pool, work)
        base = work.tied[0]
    gaps, listed, violations = work.mass[0], t.constraints[i, : t.inputs[i].varying], t.violations
    best, least = 0, math.inf
    for k in range(len(pool)):
        gap = by_weights(violations[pool[k]], violations[base], listed, work)[0]
        gaps[k] = gap
        if gap < least:
            best, least = k, gap
    for k in range(len(pool)):
        gaps[k] -= least
    return best


@routine
def _draw_maxent(
    t: Tableaux, agent: Record, i: int, pool: np.ndarray, spot: float, work: Work
) -> int:
    """Lay the candidates along [0, 1), the best one first, and take the one at the spot."""
    best, gaps = maxent_gaps(t, agent, i, pool, work), work.mass[0]
    gaps[best], nearest = math.inf, NEGLIGIBLE
    for k in range(len(pool)):
        nearest = min(nearest, gaps[k])
    favourite = work.favourites[i]
    favourite.era, favourite.candidate = 0, pool[best]
    favourite.chance = 1 / (1 + (len(pool) - 1) * math.exp(-nearest)) if nearest < NEGLIGIBLE else 1
    if spot < favourite.chance:
        return pool[best]
    total = 1.0
    for k in range(len(pool)):
        total += math.exp(-gaps[k]) if gaps[k] < NEGLIGIBLE else 0.0
        gaps[k] = total
    if spot * total >= 1:
        for k in range(len(pool)):
            if spot * total < gaps[k]:
                return pool[k]
    return pool[best]


@inline
def _pick(
    t: Tableaux, agent: Record, i: int, pool: np.ndarray, spot: float, work: Work, stream: Record
) -> int:
    if agent.theory >= MAXENT:
        return signed(_draw_maxent(t, agent, i, pool, spot, work))
    ties = _find_best(t, agent, i, pool, work)
    return signed(work.tied[below(ties, stream) if ties > 1 else 0])


@routine
def pick(t: Tableaux, agent: Record, i: int, pool: np.ndarray, work: Work, stream: Record) -> int:
    """Choose from a pool of candidates as the theory does."""
    return _pick(t, agent, i, pool, uniform(stream), work, stream)


@inline
def bounding_holds(t: Tableaux, people: People, row: int, i: int) -> bool:
    """Whether a harmonically bounded candidate is sure to lose: every weight must be positive."""
    agent = people.traits[row]
    if agent.theory not in (HG, LINEAR_OT):
        return agent.theory < MAXENT
    ranks, lowest = people.ranks[row], math.inf
    for c in t.constraints[i, : t.inputs[i].varying]:
        lowest = min(lowest, ranks[c])
    return lowest > LARGEST_NORMAL * agent.noise + 1e-6


@view
def possible_winners(t: Tableaux, i: int, bounding: bool) -> np.ndarray:
    entry = t.inputs[i]
    return t.contenders[entry.first : entry.first + (entry.contenders if bounding else entry.size)]


@reduction
def _least(costs: np.ndarray) -> float:
    least = costs[0]
    for k in range(len(costs)):
        least = costs[k] if costs[k] < least else least
    return least


@routine
def _screen(t: Tableaux, agent: Record, i: int, n: int, work: Work) -> int:
    """Weigh the first n contenders all at once, and put in `work.queue` those that may be best."""
    listed = t.constraints[i, : min(work.note[0].drawn, t.inputs[i].varying)]
    first, costs, weights, total = t.inputs[i].first, work.mass[0, :n], work.weights, 0.0
    if agent.theory <= Q_HG:
        sort_constraints(work)
        weight, fall = 1.0, 1 / (agent.q if agent.theory == Q_HG else t.dominance)
        for c in work.order:
            weights[c], weight = weight, weight * fall if weight > 1e-100 else 0.0
    for k in range(n):
        costs[k] = 0.0
    for c in listed:
        weight, column = weights[c], t.columns[c, first : first + n]
        total += abs(weight)
        for k in range(n):
            costs[k] += weight * column[k]
    # The margin is wider than any rounding, so that only `compare` ever decides a close case.
    bar = (
        _least(costs)
        + 1e-11 * total * t.tallest_column
        + 1e-90
        + NEGLIGIBLE * (agent.theory >= MAXENT)
    )
    kept, pool = 0, t.contenders[first : first + n]
    for k in range(n):
        if costs[k] <= bar:
            work.queue[kept] = pool[k]
            kept += 1
    return kept


@view
def shortlist(t: Tableaux, agent: Record, i: int, pool: np.ndarray, work: Work) -> np.ndarray:
    """Thin out an input's possible winners, if they are many."""
    if len(pool) > max(_FEW, len(work.values) // 2) and not agent.pooled:
        pool = work.queue[: _screen(t, agent, i, len(pool), work)]
    return pool


@inline
def _era(agent: Record, ranks: np.ndarray, work: Work) -> int:
    """Give a number that stays the same for as long as evaluations do; 0 if there is noise."""
    note, weighed, changed = work.note[0], work.weighed, work.note[0].theory != agent.theory
    for c in range(len(ranks)):
        changed |= weighed[c] != ranks[c]
        weighed[c] = ranks[c]
    note.era, note.theory = note.era + changed, agent.theory
    return note.era if agent.noise == 0 else 0


@inline
def optimum(t: Tableaux, people: People, row: int, i: int, work: Work, stream: Record) -> int:
    """Evaluate a tableau. Noise is drawn only for the constraints that can decide it."""
    agent, entry = people.traits[row], t.inputs[i]
    bounding = bounding_holds(t, people, row, i)
    pool = possible_winners(t, i, bounding)
    if len(pool) == 1:
        return signed(pool[0])
    spot, era, favourite = 0.0, 0, work.favourites[i]
    if agent.theory >= MAXENT:
        spot, era = uniform(stream), _era(agent, people.ranks[row], work)
        if era > 0 and favourite.era == era and spot < favourite.chance:
            return favourite.candidate
    count = signed(entry.deciding if bounding else entry.varying)
    if agent.theory == Q_HG:  # every constraint takes up a place
        count = len(work.values)
    draw_values(t, people, row, i, count, work, stream)
    weigh(t, agent, i, work)
    winner = _pick(t, agent, i, shortlist(t, agent, i, pool, work), spot, work, stream)
    favourite.era = era
    return winner


@routine
def parse(t: Tableaux, agent: Record, form: int, work: Work, stream: Record) -> int:
    """Robust interpretive parsing: the best of the candidates that sound like the form."""
    entry = t.forms[form]
    pool = t.parses[entry.first_parse : entry.first_parse + entry.parses]
    if len(pool) == 1:
        return signed(pool[0])
    return pick(t, agent, signed(entry.input), pool, work, stream)
