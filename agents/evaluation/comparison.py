"""How each theory compares two candidates, whose violations are `a` and `b`."""

import math

import numpy as np

from tradita.agents.engine.jit import Record, inline, routine
from tradita.agents.engine.scratch import Evaluation
from tradita.agents.engine.tableaux import Tableaux
from tradita.agents.evaluation.noisy_ranks import TIE

ROUNDING = 1e-13  # harmonies that differ by less than this share of their terms are equal


@inline
def _by_strict_domination(
    a: np.ndarray, b: np.ndarray, listed: np.ndarray, evaluation: Evaluation
) -> float:
    values = evaluation.values
    for_a, for_b = -math.inf, -math.inf
    for c in listed:
        value = values[c]
        for_a = max(for_a, value if a[c] < b[c] else -math.inf)
        for_b = max(for_b, value if b[c] < a[c] else -math.inf)
    return 1.0 * (for_b > for_a) - 1.0 * (for_a > for_b)


@routine
def _with_pooled_ties(
    a: np.ndarray, b: np.ndarray, listed: np.ndarray, evaluation: Evaluation
) -> float:
    top, verdict = -math.inf, 0.0
    for c in listed:
        pooled = 0.0
        for other in listed:
            if abs(evaluation.values[other] - evaluation.values[c]) <= TIE * (
                1 + abs(evaluation.values[c])
            ):
                pooled += a[other] - b[other]
        if pooled != 0 and evaluation.values[c] > top:
            top, verdict = evaluation.values[c], pooled
    return verdict


@routine
def _by_powers(a: np.ndarray, b: np.ndarray, q: float, evaluation: Evaluation) -> float:
    """Horner's rule on the differences: shared marks cancel before they can swamp a float."""
    total = 0.0
    for c in evaluation.order:
        total = total * q + (a[c] - b[c])
    return total


@inline
def by_weights(
    a: np.ndarray, b: np.ndarray, listed: np.ndarray, evaluation: Evaluation
) -> tuple[float, float]:
    """Give a's weighted violations less b's, and the size of the terms."""
    total, terms, weights = 0.0, 0.0, evaluation.weights
    for c in listed:
        term = weights[c] * (a[c] - b[c])
        total += term
        terms += abs(term)
    return total, terms


@inline
def compare(
    tableaux: Tableaux, agent: Record, i: int, one: int, other: int, evaluation: Evaluation
) -> float:
    """Positive if `one` is the worse candidate, negative if it is the better, 0 for a tie."""
    a, b = tableaux.violations[np.uint32(one)], tableaux.violations[np.uint32(other)]
    listed = tableaux.constraints[i, : min(evaluation.drawn[0], tableaux.inputs[i].varying)]
    if agent.by_powers:
        return _by_powers(a, b, agent.q, evaluation)
    if agent.pools_ties:
        return _with_pooled_ties(a, b, listed, evaluation)
    if not agent.strict:
        total, terms = by_weights(a, b, listed, evaluation)
        # Scaled exponential weights can underflow to 0. Such weights dominate each other strictly.
        if terms > 0 or agent.probabilistic or not agent.exponential:
            return total if abs(total) > ROUNDING * terms else 0.0
    return _by_strict_domination(a, b, listed, evaluation)
