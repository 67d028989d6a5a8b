"""How well the counts determine the ranks: Fisher's information, and what follows from it."""

import numpy as np

from tradita.agents.fitting.counts import Counts
from tradita.agents.fitting.model import Model, Prediction

_AS_IF = 1000  # tokens for each input, by which proportions are judged


class Information:
    """Each method takes rows of coefficients. A row picks out a rank, or a difference of two."""

    def __init__(self, model: Model, counts: Counts, prediction: Prediction, slip: float) -> None:
        assert prediction.slopes is not None
        halves = prediction.slopes if prediction.sample else prediction.slopes[None].repeat(2, 0)
        halves = halves * counts.kept_by(slip)[:, None]
        by_slips = counts.by_slips(prediction.chances)
        chances = prediction.chances + slip * by_slips
        tokens = counts.input_tokens
        if counts.are_proportions:
            tokens = tokens * _AS_IF * len(counts.firsts) / counts.total
        roots = np.sqrt(tokens * (chances > 0) / np.maximum(chances, 1e-300))
        slopes, accidents = (roots[:, None] * (halves[0] + s * halves[1]) / 2 for s in (1, -1))
        if model.slip is None and slip > 0:  # what a change of slips could do instead tells nothing
            instead = roots * by_slips
            slopes = slopes - np.outer(instead, instead @ slopes) / (instead @ instead)
        noise = accidents.T @ accidents  # what a sample adds to the information by chance
        self._matrix = slopes.T @ slopes - noise
        # Along a direction with less than this, the likelihood is flat, or far from a parabola.
        self._least = 1 / (2 * model.noise) ** 2 if model.noise else 1e-3
        self._noise, self._tolerance = noise, 0.15 if prediction.sample else 0.01
        self._prior = np.diag(model.precision)
        # The fit's own sample errs too, as a corpus of that size would.
        self._widening = 1 + 2 * tokens.max() / prediction.sample if prediction.sample else 1
        self._directions = {prior: self._decomposed(prior) for prior in (False, True)}

    def _decomposed(self, with_prior: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Give the information along each principal direction, those, and which are known."""
        amounts, directions = np.linalg.eigh(self._matrix + with_prior * self._prior)
        chance = np.einsum("cd,cd->d", directions, self._noise @ directions)
        return amounts, directions, amounts > self._least + 2 * chance

    def identified(self, coefficients: np.ndarray, with_prior: bool = False) -> np.ndarray:
        _, directions, known = self._directions[with_prior]
        return np.linalg.norm(coefficients @ directions[:, ~known], axis=1) < self._tolerance

    def errors(self, coefficients: np.ndarray) -> np.ndarray:
        """Give standard errors; NaN for what is not identified."""
        amounts, directions, known = self._directions[True]
        variances = (coefficients @ directions[:, known]) ** 2 @ (self._widening / amounts[known])
        return np.where(self.identified(coefficients, with_prior=True), np.sqrt(variances), np.nan)
