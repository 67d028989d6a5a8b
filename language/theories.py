"""The theories of grammar, and how each one turns ranks into weights."""

import math
from typing import NamedTuple

import numpy as np


class Theory(NamedTuple):
    """What sets a theory apart from plain Harmonic Grammar. The kernels go by these fields."""

    title: str  # in a report
    praat: str | None  # Praat's name for it
    strict: bool = False  # a higher constraint outweighs all lower ones together
    by_powers: bool = False  # a weight is q to the power of the constraint's place
    exponential: bool = False  # a weight is exp(rank)
    least_weight: float = -math.inf
    probabilistic: bool = False  # candidates are drawn in proportion to exp(harmony)

    @property
    def ordinal(self) -> bool:
        """Whether only the order of the ranks matters."""
        return self.strict or self.by_powers

    def weights(self, ranks: np.ndarray, q: float) -> np.ndarray:
        """Give each constraint's weight. A strict theory has none."""
        if self.by_powers:  # of tied constraints the first is the highest, as a tableau is drawn
            return q ** (len(ranks) - 1.0 - np.argsort(np.argsort(-ranks, kind="stable")))
        return np.array([weight_of(rank, self.exponential, self.least_weight) for rank in ranks])


THEORIES = {
    "ot": Theory("Optimality Theory", "OptimalityTheory", strict=True),
    "q-hg": Theory("Harmonic Grammar with powers of q as weights", None, by_powers=True),
    "hg": Theory("Harmonic Grammar", "HarmonicGrammar"),
    "linear-ot": Theory("Linear OT", "LinearOT", least_weight=0),
    "positive-hg": Theory("positive Harmonic Grammar", "PositiveHG", least_weight=1),
    "exponential-hg": Theory("exponential Harmonic Grammar", "ExponentialHG", exponential=True),
    "maxent": Theory("MaxEnt", "MaximumEntropy", probabilistic=True),
    "exponential-maxent": Theory(
        "exponential MaxEnt", "ExponentialMaximumEntropy", exponential=True, probabilistic=True
    ),
}
DEFAULT_Q = 1.5


def weight_of(rank: float, exponential: bool, least_weight: float) -> float:
    """Turn a rank into a weight. The kernels compile this function too."""
    return math.exp(min(rank, 600.0)) if exponential else max(rank, least_weight)
