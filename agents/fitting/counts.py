"""The counts of forms that a grammar is to explain, and their likelihood."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from tradita.agents.engine.tableaux import lay_out
from tradita.agents.fitting.settings import MOST_SLIPS
from tradita.agents.population import ragged
from tradita.language.language import Language

_FLOOR = 1e-12  # stands for a chance of 0, so that a search can tell one impossibility from two
# While ranks are sought, each slip costs this much log likelihood. Where slips and close ranks
# explain the variation equally well, that leaves it to the grammar.
_RELUCTANCE = 0.05
_NEGLIGIBLE = 0.05  # a gain in log likelihood


def tokens_of(language: Language) -> np.ndarray:
    """Give the count of each of a language's forms."""
    return np.array([n for tableau in language.tableaux for n in tableau.tokens.values()])


class Counts:
    """A *cell* is one form at one speech rate. Only the inputs that have any tokens have cells."""

    def __init__(self, language: Language, by_rate: Sequence[np.ndarray] | np.ndarray) -> None:
        tableaux, self.by_rate = lay_out(language), np.array(by_rate, dtype=float)
        self.language, self.rates = language, len(by_rate)
        self.inputs = np.unique(tableaux.forms["input"][self.by_rate.any(axis=0)]).astype(np.int64)
        entries = tableaux.inputs[self.inputs]
        self.sizes = entries["forms"].astype(np.int64)
        self.forms = ragged(entries["first_form"], self.sizes)
        self.tokens = self.by_rate[:, self.forms].ravel()
        self.attested = np.flatnonzero(self.tokens)
        self.seen, self.total = self.tokens[self.attested], float(self.tokens.sum())
        sizes = np.tile(self.sizes, self.rates)
        self.firsts = sizes.cumsum() - sizes  # each input's first cell, at each rate
        self.input_tokens = np.add.reduceat(self.tokens, self.firsts).repeat(sizes)  # for each cell
        # A slip goes to any other candidate, so it adds `slip × (_gain - _loss × chance)`.
        others = np.tile((entries["size"] - 1.0).repeat(self.sizes), self.rates)
        parses = np.tile(tableaux.forms["parses"][self.forms], self.rates)
        self._gain = np.where(others > 0, parses / np.maximum(others, 1), 0)
        self._loss = np.where(others > 0, 1 + 1 / np.maximum(others, 1), 0)

    @cached_property
    def are_proportions(self) -> bool:
        return not np.allclose(self.seen, np.rint(self.seen), rtol=0, atol=1e-6)

    @cached_property
    def ceiling(self) -> float:
        """The log likelihood of a speaker who has just the observed shares."""
        return float(self.seen @ np.log(self.seen / self.input_tokens[self.attested]))

    def by_slips(self, chances: np.ndarray, cells: np.ndarray | slice = slice(None)) -> np.ndarray:
        """How these cells' chances change with the rate of slips."""
        return self._gain[cells] - self._loss[cells] * chances

    def kept_by(self, slip: float, cells: np.ndarray | slice = slice(None)) -> np.ndarray:
        """How these cells' chances after slips change with their chances before."""
        return 1 - slip * self._loss[cells]

    def best_slip(self, chances: np.ndarray, reluctant: bool = False) -> np.ndarray:
        """Find the likeliest rate of slips. The last axis runs over the attested cells."""
        change, cost = self.by_slips(chances, self.attested), reluctant * _RELUCTANCE * self.total
        low = np.full(chances.shape[:-1], np.log(_FLOOR))
        span = np.log(MOST_SLIPS / _FLOOR)
        for _ in range(20 if reluctant else 45):  # the log likelihood is concave in the rate
            span /= 2
            slipped = np.maximum(chances + np.exp(low + span)[..., None] * change, 1e-300)
            low += span * ((change / slipped) @ self.seen > cost)
        return np.where(low > np.log(_FLOOR), np.exp(low), 0.0)

    def needed_slip(self, chances: np.ndarray, sample: int) -> float:
        """Give the likeliest rate of slips, or 0 if all that it mends is a sample's accidents."""
        slip = float(self.best_slip(chances[self.attested]))
        with_slips = self.log_likelihood(chances + slip * self.by_slips(chances))
        # This sample and the fit's own, which is half as large, make the chances vary by 3/sample.
        # An error of three such deviations costs each token 3²/2 times that.
        accidental = 13.5 * self.total / sample if sample else 0.0
        return slip * (with_slips > self.log_likelihood(chances) + _NEGLIGIBLE + accidental)

    def score(self, chances: np.ndarray, slip: float | None) -> tuple[np.ndarray, np.ndarray]:
        """Give what a search maximises, and its slope by each attested cell's chance.

        A `slip` of None is fitted. The last axis runs over the attested cells.
        """
        rate = self.best_slip(chances, reluctant=True) if slip is None else np.array(slip)
        slipped = chances + rate[..., None] * self.by_slips(chances, self.attested)
        slipped, kept = slipped + _FLOOR, 1 - rate[..., None] * self._loss[self.attested]
        cost = _RELUCTANCE * self.total * rate * (slip is None)
        return np.log(slipped) @ self.seen - cost, self.seen * kept / slipped

    def log_likelihood(self, slipped: np.ndarray) -> float:
        """Score the chances of all the cells."""
        with np.errstate(divide="ignore"):
            return float(np.log(slipped[self.attested]) @ self.seen)

    def name(self, cell: int) -> str:
        form = self.forms[cell % len(self.forms)]
        word = self.language.inputs[lay_out(self.language).forms["input"][form]]
        return f"/{word}/ → [{self.language.forms[form]}]"
