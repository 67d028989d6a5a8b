"""Rankings that learning may not undo: Praat's fixed ones, and OTSoft's a priori ones."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tradita.agents.engine.jit import Record, routine
from tradita.agents.engine.tableaux import Tableaux
from tradita.language.language import Language, from_the_top
from tradita.language.support.errors import TraditaError
from tradita.language.theories import Theory

OTSOFT_GAP = 20.0


@routine
def restore_rankings(tableaux: Tableaux, agent: Record, step: float, ranks: np.ndarray) -> None:
    """Make every fixed and a priori ranking hold again after an update, and the floor too."""
    fixed, a_priori, gap = tableaux.fixed_rankings, tableaux.a_priori, agent.a_priori_gap
    for pair in range(len(fixed) if step > 0 else 0):  # as in Praat, the lower one steps down
        higher, lower = fixed[pair, 0], fixed[pair, 1]
        steps = np.floor((ranks[lower] - ranks[higher]) / step + 1e-9) + 1
        ranks[lower] -= step * max(steps, 0.0)
    # The higher one gives way by half, or data against the ranking would drag both down for ever.
    for pair in range(len(a_priori)):
        higher, lower = a_priori[pair, 0], a_priori[pair, 1]
        ranks[higher] += max(ranks[lower] + gap - ranks[higher], 0.0) / 2
    for pair in range(len(a_priori)):
        higher, lower = a_priori[pair, 0], a_priori[pair, 1]
        ranks[lower] = min(ranks[lower], ranks[higher] - gap)
    for c in range(len(ranks)):
        ranks[c] = max(ranks[c], agent.rank_floor)
    for pair in range(len(a_priori) - 1, -1, -1):  # the floor may have closed a gap
        higher, lower = a_priori[pair, 0], a_priori[pair, 1]
        ranks[higher] = max(ranks[higher], ranks[lower] + gap)


def default_gap(theory: Theory, noise: float) -> float:
    """Noise reverses a gap of 10 deviations once in 10^12 utterances, and of 5 once in 5,000.

    Weights get the narrower gap, because a gap between them also changes what they choose.
    """
    return max(OTSOFT_GAP, 10 * noise) if theory.ordinal else 5 * noise


class Room(NamedTuple):
    """Where each starting rank may lie, if all the a priori rankings are to hold."""

    pairs: Sequence[tuple[int, int]]  # from the top down
    gap: float
    lowest: np.ndarray
    highest: np.ndarray

    def fit(self, ranks: np.ndarray) -> np.ndarray:
        """Spread ranks, which have a row for each agent, until the rankings hold."""
        ranks = np.clip(ranks, self.lowest, self.highest)
        for higher, lower in self.pairs:
            ranks[:, lower] = np.minimum(ranks[:, lower], ranks[:, higher] - self.gap)
        return ranks


def room_for_ranks(
    language: Language, gap: float, ranges: np.ndarray, stated: np.ndarray, floor: float
) -> Room:
    """Stated ranks stay within their ranges unless they are tied; refuse them if they cannot."""
    names, stated = language.constraints, stated.copy()
    pairs = from_the_top(language.a_priori, names)
    dominators: list[set[int]] = [set() for _ in names]
    for higher, lower in pairs:
        dominators[lower] |= {higher} | dominators[higher]
    related = [(higher, lower) for lower, above in enumerate(dominators) for higher in above]
    both_stated = [pair for pair in related if stated[list(pair)].all()]
    for higher, lower in both_stated:
        if ranges[higher, 1] < ranges[lower, 0]:
            raise _reversed(language, higher, lower)
        if gap and (ranges[higher] == ranges[lower]).all():
            stated[[higher, lower]] = False

    lowest, highest = np.where(stated, ranges.T, [[-math.inf], [math.inf]])
    movable = ~stated & np.isin(np.arange(len(names)), pairs)
    lowest[movable] = floor
    for higher, lower in reversed(pairs):
        lowest[higher] = max(lowest[higher], lowest[lower] + gap)
        if lowest[higher] > highest[higher] + 1e-9:
            raise TraditaError(
                f"{names[higher]} must start at {lowest[higher]:g} or more, to stand {gap:g} above "
                f"{names[lower]} as an a priori ranking asks. Move their ranks apart, or set "
                "language.a_priori_gap"
            )
    return Room(pairs, gap, lowest, highest)


def refuse_reversed(language: Language, ranks: np.ndarray) -> None:
    """Refuse learned ranks, with a row for each agent, that go against an a priori ranking."""
    for higher, lower in language.a_priori:
        if (ranks[:, higher] < ranks[:, lower]).any():
            raise _reversed(language, higher, lower)


def _reversed(language: Language, higher: int, lower: int) -> TraditaError:
    names = language.constraints
    return TraditaError(
        f"{names[higher]} starts below {names[lower]}, but an a priori ranking puts it above"
    )
