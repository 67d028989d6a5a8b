"""The hierarchies that noise or ties can give, each with its probability.

With x falling from the top, the density of a partial hierarchy grows one constraint at a time:
the next one stands at x, the last one above x, and whatever stops mattering there below x.
"""

import math
from collections.abc import Iterator

import numpy as np
from scipy.integrate import cumulative_simpson
from scipy.special import ndtr

from tradita.agents.evaluation.noisy_ranks import TIE
from tradita.language.support.errors import TraditaError

MAX_BRANCHES = 20_000
_FAR = 14.0  # standard deviations between two ranks that never swap
_NEGLIGIBLE = 1e-11
_POINTS = 24  # to a standard deviation


def hierarchies(
    ranks: np.ndarray, noise: float, violations: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Give each hierarchy as a row of places from 0 up, and its probability to within 10^-6.

    With the violations of an OT tableau, hierarchies that differ only below the winner are merged.
    """
    order = np.argsort(ranks)
    gaps = np.diff(ranks[order])
    gaps = gaps / noise if noise else _FAR * (gaps > TIE * (1 + abs(ranks[order][1:])))
    means = np.empty(len(ranks))
    means[order] = np.concatenate([[0], np.minimum(gaps, _FAR).cumsum()])
    x = np.arange(means.max() + _FAR / 2, -_FAR / 2, -1 / _POINTS)
    density = np.exp(-((x - means[:, None]) ** 2) / 2) / math.sqrt(2 * math.pi)
    lower = ndtr(x - means[:, None])
    branches = iter(range(MAX_BRANCHES))

    def deciding(constraints: np.ndarray, alive: np.ndarray | None) -> np.ndarray:
        return (
            constraints if alive is None else constraints[np.ptp(alive[:, constraints], axis=0) > 0]
        )

    def grow(
        top: list[int], above: np.ndarray, open_: np.ndarray, alive: np.ndarray | None
    ) -> Iterator[tuple[list[int], float]]:
        if not len(open_):
            yield top, above[-1]
        for c in open_:
            rest = open_[open_ != c]
            if (above * density[c] * lower[rest].prod(axis=0)).sum() < _NEGLIGIBLE * _POINTS:
                continue
            if next(branches, None) is None:
                raise TraditaError("noise or ties give too many hierarchies to add up exactly")
            left = None if alive is None else alive[alive[:, c] == alive[:, c].min()]
            still = deciding(rest, left)
            here = above * density[c] * lower[np.setdiff1d(rest, still)].prod(axis=0)
            yield from grow(
                [*top, c], cumulative_simpson(here, dx=1 / _POINTS, initial=0), still, left
            )

    everyone = np.arange(len(ranks))
    found = list(grow([], np.ones(len(x)), deciding(everyone, violations), violations))
    listed = [[*top, *np.setdiff1d(everyone, top)] for top, _ in found]
    chances = np.array([chance for _, chance in found])
    return len(ranks) - 1.0 - np.argsort(listed, axis=1), chances / chances.sum()
