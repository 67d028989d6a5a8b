"""Fit MaxEnt weights. The likelihood and its slopes are exact."""

import numpy as np

from tradita.agents.engine.tableaux import lay_out
from tradita.agents.fitting.counts import Counts
from tradita.agents.fitting.model import Model, Prediction, Solution
from tradita.agents.population import ragged

MOST_STARTS = 40  # where hidden structure gives the likelihood several peaks
_AGREEING = 8  # starts that must end equally high for the search to stop below the ceiling
_CLOSE = 1e-3


class _Candidates:
    """The candidates of the counted inputs, grouped by form."""

    def __init__(self, model: Model, counts: Counts) -> None:
        tableaux, self.model, self.counts = lay_out(model.language), model, counts
        forms = tableaux.forms[counts.forms]
        self.parses = forms["parses"].astype(np.int64)
        self.sizes = tableaux.inputs["size"][counts.inputs].astype(np.int64)
        self.firsts = self.sizes.cumsum() - self.sizes
        marks = tableaux.violations[tableaux.parses[ragged(forms["first_parse"], self.parses)]]
        self.marks = marks - np.minimum.reduceat(marks, self.firsts).repeat(self.sizes, axis=0)
        self.form_firsts = self.parses.cumsum() - self.parses
        self.heard_parses = self.parses[counts.attested]
        self.heard = ragged(self.form_firsts[counts.attested], self.heard_parses)
        self.heard_firsts = self.heard_parses.cumsum() - self.heard_parses
        self.heard_inputs = np.arange(len(self.sizes)).repeat(counts.sizes)[counts.attested]

    def _weights(self, ranks: np.ndarray) -> np.ndarray:
        return np.exp(np.minimum(ranks, 30)) if self.model.theory.exponential else ranks

    def _shares(self, harmony: np.ndarray, firsts: np.ndarray, sizes: np.ndarray) -> tuple:
        """Give each candidate's share of its block, and the log of each block's total."""
        best = np.maximum.reduceat(harmony, firsts)
        odds = np.exp(harmony - best.repeat(sizes))
        totals = np.add.reduceat(odds, firsts)
        return odds / totals.repeat(sizes), best + np.log(totals)

    def objective(self, ranks: np.ndarray) -> tuple[float, np.ndarray]:
        weights, counts = self._weights(ranks), self.counts
        harmony = self.marks @ -weights
        chances, log_totals = self._shares(harmony, self.firsts, self.sizes)
        logs, of_form = harmony[self.heard], 1.0
        if len(logs) > len(counts.seen):
            of_form, logs = self._shares(logs, self.heard_firsts, self.heard_parses)
        logs = logs - log_totals[self.heard_inputs]
        value, explained = logs @ counts.seen, counts.seen  # the tokens that are no slips
        if self.model.slip != 0:
            value, slopes = counts.score(np.exp(logs), self.model.slip)
            explained = slopes * np.exp(logs)
        surplus = chances * np.bincount(self.heard_inputs, explained).repeat(self.sizes)
        surplus[self.heard] -= explained.repeat(self.heard_parses) * of_form
        return float(value), surplus @ self.marks * (
            weights if self.model.theory.exponential else 1
        )

    def units(self) -> np.ndarray:
        """Scale each weight by its curvature at even chances, which speeds the climb."""
        tokens = self.counts.input_tokens[self.counts.firsts] / self.sizes
        means = np.add.reduceat(self.marks, self.firsts) / self.sizes[:, None]
        spread = (self.marks - means.repeat(self.sizes, axis=0)) ** 2
        curvature = tokens.repeat(self.sizes) @ spread + self.model.precision
        return np.where(curvature > 0, curvature, 1) ** -0.5

    def predict(self, ranks: np.ndarray) -> Prediction:
        weights = self._weights(ranks)
        chances, _ = self._shares(self.marks @ -weights, self.firsts, self.sizes)
        expected = np.add.reduceat(chances[:, None] * self.marks, self.firsts)
        slopes = chances[:, None] * (expected.repeat(self.sizes, axis=0) - self.marks)
        slopes *= weights if self.model.theory.exponential else 1
        by_form = self.form_firsts
        return Prediction(np.add.reduceat(chances, by_form), np.add.reduceat(slopes, by_form))


def climb(model: Model, counts: Counts, start: np.ndarray | None, seed: int) -> Solution:
    candidates = _Candidates(model, counts)
    units, rng = candidates.units(), np.random.default_rng(seed)
    several_peaks = len(candidates.heard) > len(counts.seen) or model.slip != 0
    ends: list[tuple[np.ndarray, float, bool]] = []
    ranks = model.mu if start is None else start
    for number in range(1, 1 + (MOST_STARTS if several_peaks else 1)):
        ends.append(
            model.maximise(candidates.objective, model.allowed(ranks), units, tolerance=1e-8)
        )
        best = max(value for _, value, _ in ends)
        model.tell(counts, f"start {number}", best)
        if (
            best >= counts.ceiling - _CLOSE
            or sum(v >= best - _CLOSE for _, v, _ in ends) >= _AGREEING
        ):
            break
        ranks = rng.uniform(0, 10, model.size) * rng.choice([0.3, 1, 3])
        ranks = np.log(ranks) if model.theory.exponential else ranks
    ranks, _, converged = next(end for end in ends if end[1] >= best - 1e-7)
    return Solution(ranks, converged)


def predict_exactly(model: Model, counts: Counts, ranks: np.ndarray) -> Prediction:
    return _Candidates(model, counts).predict(ranks)
