"""Choose the method that suits a model, and where it is to start."""

from collections.abc import Sequence

import numpy as np

from tradita.agents.fitting.counts import Counts
from tradita.agents.fitting.methods.maxent import climb, predict_exactly
from tradita.agents.fitting.methods.monte_carlo import (
    climb_by_samples,
    flat_ranks,
    predict_by_sample,
)
from tradita.agents.fitting.methods.search import MAX_CONSTRAINTS, predict_without_noise, search
from tradita.agents.fitting.model import Model, Prediction, Solution
from tradita.agents.fitting.settings import FitSettings


def predict(model: Model, counts: Counts, ranks: np.ndarray, seed: int) -> Prediction:
    if model.noise:
        return predict_by_sample(model, counts, ranks, seed)
    return (predict_exactly if model.is_smooth else predict_without_noise)(model, counts, ranks)


def improve(model: Model, counts: Counts, ranks: np.ndarray, seed: int) -> np.ndarray:
    """Fit from the ranks that a learner has, with no more care than so few tokens deserve."""
    if model.is_plain_maxent:
        return climb(model, counts, ranks, seed).ranks
    if not model.noise:
        return search(model, counts, [ranks, _from_maxent(model, counts, seed)], seed, False).ranks
    # Where a heard form is never drawn, no slope leads to it. From equal ranks, one does.
    starts = [ranks]
    if not predict_by_sample(model, counts, ranks, seed, 2000).chances[counts.attested].all():
        starts.append(flat_ranks(model))
    ends = [climb_by_samples(model, counts, start, seed, thorough=False) for start in starts]
    return _best(model, counts, ends, seed).ranks


def solve(model: Model, counts: Counts, seed: int, hints: Sequence[np.ndarray]) -> Solution:
    """`hints` are the ranks of other fits, from which it is worth starting too."""
    if model.is_plain_maxent:
        return climb(model, counts, None, seed)
    if not model.noise:
        return search(model, counts, [*hints, _from_maxent(model, counts, seed)], seed, True)
    starts = list(hints) or [np.where(model.precision > 0, model.mu, flat_ranks(model))]
    if _has_several_peaks(model) and not hints:
        starts.append(_from_search(model, counts, seed))
    ends = [climb_by_samples(model, counts, start, seed, thorough=True) for start in starts]
    found = _best(model, counts, ends, seed)
    if model.only_differences_count and not model.has_prior:
        return found._replace(ranks=found.ranks - found.ranks.mean() + flat_ranks(model))
    return found


def _has_several_peaks(model: Model) -> bool:
    hidden = any(t.shares_forms for t in model.language.tableaux)
    exact = not model.settings.annealing.unmoved and model.size <= MAX_CONSTRAINTS
    return exact and (model.anneals or hidden)


def _best(model: Model, counts: Counts, ends: list[Solution], seed: int) -> Solution:
    def value(end: Solution) -> float:
        chances = predict_by_sample(model, counts, end.ranks, seed, 20_000).chances
        score, _ = counts.score(chances[counts.attested], model.slip)
        return float(score) + model.log_prior(end.ranks)[0]

    return max(ends, key=value) if len(ends) > 1 else ends[0]


def _from_maxent(model: Model, counts: Counts, seed: int) -> np.ndarray:
    """MaxEnt is quick, and its weights say roughly which constraints matter most."""
    kind, prior = {"theory": "maxent"}, FitSettings(sigma=1000)
    simpler = Model(model.language, kind, [None], prior, model.threads)
    pooled = Counts(model.language, [counts.by_rate.sum(axis=0)])
    weights = climb(simpler, pooled, None, seed).ranks
    weights = weights + 0.001 * (1 + np.arange(model.size))[::-1]
    if model.theory.exponential:
        return np.log(weights)
    return weights * 100 + 1 if model.theory.least_weight > 0 else weights


def _from_search(model: Model, counts: Counts, seed: int) -> np.ndarray:
    """Take the best grammar without noise, with its ranks near enough for noise to swap them."""
    kind = {"theory": model.settings.theory, "q": model.settings.q, "noise": 0}
    if model.theory.probabilistic and not model.anneals:
        return _from_maxent(model, counts, seed)
    steady = Model(model.language, kind, model.schedules, FitSettings(slip="fitted"), model.threads)
    ranks = search(steady, counts, [_from_maxent(steady, counts, seed)], seed, thorough=False).ranks
    if steady.goes_by_order:
        return 100 + 1.5 * model.noise * (np.argsort(np.argsort(ranks)) - model.size / 2)
    if model.theory.ordinal or model.theory.exponential:
        return ranks
    return ranks * 2 * model.noise * model.size / max(ranks.max(), 1)
