"""Grammars: noisy ranks, and how each theory compares two candidates under them.

Throughout the kernels `t` holds the tableaux, `i` numbers an input, and `agent` is a record of
traits.
"""

import math

import numpy as np

from tradita.agents.arrays import (
    EXPONENTIAL_HG,
    EXPONENTIAL_MAXENT,
    LINEAR_OT,
    OT,
    POSITIVE_HG,
    Q_HG,
    People,
    Work,
)
from tradita.agents.jit import Record, inline, routine
from tradita.agents.streams import normal
from tradita.agents.tableaux import Tableaux

# Without noise, ties are broken as in the limit of small noise. Ranks count as tied if they are
# closer than TIE, so that rounding in a learner's updates does not rank them.
JITTER, TIE = 1e-12, 1e-10
ROUNDING = 1e-13  # harmonies that differ by less than this share of their terms are equal


@inline
def orders_ties(agent: Record) -> bool:
    return agent.theory <= Q_HG and not agent.pooled


@inline
def jittered(rank: float, noise: float, stream: Record) -> float:
    return rank + (noise + JITTER * (1 + abs(rank))) * normal(stream)


@inline
def draw_values(
    t: Tableaux, people: People, row: int, i: int, count: int, work: Work, stream: Record
) -> None:
    """Add noise to the first `count` of the input's constraints, unless they already have it."""
    agent, note = people.traits[row], work.note[0]
    ranks, listed, values = people.ranks[row], t.constraints[i], work.values
    noise, noisy = agent.noise, agent.noise > 0 or orders_ties(agent)
    for k in range(note.drawn, count):
        c = listed[np.uint32(k)]
        values[c] = jittered(ranks[c], noise, stream) if noisy else ranks[c]
    note.drawn = max(note.drawn, count)


@routine
def sort_constraints(work: Work) -> None:
    """Order all constraints by value. Counting who is higher has no branch to mispredict."""
    values, order = work.values, work.order
    n = len(values)
    for c in range(n):
        order[c] = n
    for c in range(n):
        higher, value = 0, values[c]
        for other in range(n):
            higher += values[other] > value
        while order[higher] != n:
            higher += 1
        order[higher] = c


@inline
def weigh(t: Tableaux, agent: Record, i: int, work: Work) -> None:
    """Turn the values drawn so far into what the theory compares by."""
    theory, listed = agent.theory, t.constraints[i, : work.note[0].drawn]
    values, weights = work.values, work.weights
    if theory == Q_HG:
        sort_constraints(work)
    elif theory in (EXPONENTIAL_HG, EXPONENTIAL_MAXENT):
        top = -math.inf
        for c in listed:
            top = max(top, values[c])
        # Only ratios matter to HG, so its weights are scaled to stay finite.
        shift = top if theory == EXPONENTIAL_HG else 0.0
        for c in listed:
            weights[c] = math.exp(min(values[c] - shift, 600.0))
    elif theory != OT:
        least = 0.0 if theory == LINEAR_OT else 1.0 if theory == POSITIVE_HG else -math.inf
        for c in listed:
            weights[c] = max(values[c], least)


@routine
def evaluate_all(t: Tableaux, people: People, row: int, i: int, work: Work, stream: Record) -> None:
    """Complete this utterance's evaluation, for every constraint."""
    draw_values(t, people, row, i, len(work.values), work, stream)
    weigh(t, people.traits[row], i, work)


@inline
def _by_strict_domination(a: np.ndarray, b: np.ndarray, listed: np.ndarray, work: Work) -> float:
    values = work.values
    for_a, for_b = -math.inf, -math.inf
    for c in listed:
        value = values[c]
        for_a = max(for_a, value if a[c] < b[c] else -math.inf)
        for_b = max(for_b, value if b[c] < a[c] else -math.inf)
    return 1.0 * (for_b > for_a) - 1.0 * (for_a > for_b)


@routine
def _with_pooled_ties(a: np.ndarray, b: np.ndarray, listed: np.ndarray, work: Work) -> float:
    top, verdict = -math.inf, 0.0
    for c in listed:
        pooled = 0.0
        for other in listed:
            if abs(work.values[other] - work.values[c]) <= TIE * (1 + abs(work.values[c])):
                pooled += a[other] - b[other]
        if pooled != 0 and work.values[c] > top:
            top, verdict = work.values[c], pooled
    return verdict


@routine
def _by_powers(a: np.ndarray, b: np.ndarray, q: float, work: Work) -> float:
    """Horner's rule on the differences: shared marks cancel before they can swamp a float."""
    total = 0.0
    for c in work.order:
        total = total * q + (a[c] - b[c])
    return total


@inline
def by_weights(a: np.ndarray, b: np.ndarray, listed: np.ndarray, work: Work) -> tuple[float, float]:
    """Give a's weighted violations less b's, and the size of the terms."""
    total, terms, weights = 0.0, 0.0, work.weights
    for c in listed:
        term = weights[c] * (a[c] - b[c])
        total += term
        terms += abs(term)
    return total, terms


@inline
def compare(t: Tableaux, agent: Record, i: int, one: int, other: int, work: Work) -> float:
    """Positive if `one` is the worse candidate, negative if it is the better, 0 for a tie."""
    a, b = t.violations[np.uint32(one)], t.violations[np.uint32(other)]
    listed = t.constraints[i, : min(work.note[0].drawn, t.inputs[i].varying)]
    if agent.theory == Q_HG:
        return _by_powers(a, b, agent.q, work)
    if agent.pooled:
        return _with_pooled_ties(a, b, listed, work)
    if agent.theory != OT:
        total, terms = by_weights(a, b, listed, work)
        if terms > 0 or agent.theory != EXPONENTIAL_HG:  # its weights can underflow
            return total if abs(total) > ROUNDING * terms else 0.0
    return _by_strict_domination(a, b, listed, work)


@routine
def is_steady(people: People, row: int) -> bool:
    """Whether every evaluation of hers gives the same hierarchy or weights."""
    agent, ranks = people.traits[row], people.ranks[row]
    if agent.noise > 0:
        return False
    if orders_ties(agent):
        for c in range(len(ranks)):
            for other in range(c):
                if abs(ranks[c] - ranks[other]) <= TIE * (1 + abs(ranks[c])):
                    return False
    return True
