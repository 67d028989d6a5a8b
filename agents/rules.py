"""Update rules: who goes up, who goes down, and by how much.

U holds the constraints that prefer the winner, and D those that prefer the learner's own loser.
To add a rule, give it a name in `RULES`, a code, and a branch in `apply_rule`.
"""

import math
from typing import NamedTuple

import numpy as np

from tradita.agents.jit import inline, routine

# Each rule, with its name in Praat.
RULES = {
    "boersma": "Symmetric all",
    "magri-2009": None,
    "magri-2012": "Weighted all up, high down (2012)",
    "local-optimum": None,
    "symmetric-skippable": "Symmetric all (skippable)",
    "symmetric-one": "Symmetric one",
    "weighted-uncancelled": "Weighted uncancelled",
    "weighted-all": "Weighted all",
    "demotion-only": "Demotion only",
    "edcd": "EDCD",
    "edcd-vacation": "EDCD with vacation",
    "high-down": "Weighted all up, high down",
    "highest-down": "Weighted all up, highest down",
    "highest-down-2012": "Weighted all up, highest down (2012)",
}
BOERSMA, MAGRI_2009, MAGRI_2012, LOCAL_OPTIMUM, SKIPPABLE, SYMMETRIC_ONE, UNCANCELLED = range(7)
WEIGHTED_ALL, DEMOTION_ONLY, EDCD, VACATION, HIGH_DOWN, HIGHEST_DOWN, HIGHEST_2012 = range(7, 14)
RECENTRING = (BOERSMA, SKIPPABLE, LOCAL_OPTIMUM)  # these keep exponential HG centred on 0


class Update(NamedTuple):
    """What a rule sees. Each array has an entry for each constraint; a rule changes `ranks`."""

    ranks: np.ndarray
    values: np.ndarray  # the ranks with this utterance's noise, which decide who is "highest"
    winner: np.ndarray  # violations of the form she heard
    loser: np.ndarray  # violations of her own
    plasticity: np.ndarray
    leak: float
    weighted: bool  # whether steps grow with the difference in violations


@inline
def _move(u: Update, c: int, steps: float, leak: float) -> None:
    u.ranks[c] += u.plasticity[c] * (steps - abs(steps) * leak * u.ranks[c])


@inline
def _shift(
    u: Update, up: float, down: float, from_value: float, weighted: bool, down_leak: float
) -> None:
    """Raise all of U, and lower those of D that stand at `from_value` or higher."""
    for c in range(len(u.ranks)):
        preference = u.loser[c] - u.winner[c]
        if preference != 0:
            size = abs(preference) if weighted else 1.0
            if preference > 0:
                _move(u, c, up * size, u.leak)
            elif u.values[c] >= from_value:
                _move(u, c, -down * size, down_leak)


@inline
def _preferring(u: Update, sign: float, from_value: float) -> tuple[int, int]:
    """Count U (sign 1) or D (sign -1) from a value upwards, and find its highest member."""
    count, highest = 0, -1
    for c in range(len(u.ranks)):
        if sign * (u.loser[c] - u.winner[c]) > 0 and u.values[c] >= from_value:
            count += 1
            highest = c if highest < 0 or u.values[c] > u.values[highest] else highest
    return count, highest


@routine
def apply_rule(rule: int, u: Update, chance: float) -> bool:
    """Update the ranks, and say whether the rule applied. `chance` is uniform on [0, 1)."""
    anywhere = -math.inf
    if rule in (BOERSMA, LOCAL_OPTIMUM):
        _shift(u, 1.0, 1.0, anywhere, u.weighted, u.leak)
        return True
    if rule == WEIGHTED_ALL:
        return _weighted_all(u)
    if rule == SYMMETRIC_ONE:
        c = int(chance * len(u.ranks))
        preference = u.loser[c] - u.winner[c]
        _move(u, c, preference if u.weighted else np.sign(preference), u.leak)
        return True

    n_up, top_up = _preferring(u, 1.0, anywhere)
    n_down, top_down = _preferring(u, -1.0, anywhere)
    highest_down = u.values[top_down] if n_down else math.inf
    if rule == DEMOTION_ONLY:
        if n_down:
            u.ranks[top_down] -= u.plasticity[top_down]
        return n_down > 0
    if n_up == 0:  # no ranking could make the winner win
        return False
    pivot = u.values[top_up]
    n_high, _ = _preferring(u, -1.0, pivot)

    if rule in (EDCD, VACATION):
        _demote_below(u, u.ranks[top_up], rule == VACATION)
        return True
    if rule == MAGRI_2009:
        up, down, from_value = 1.0, float(n_up), highest_down
    elif rule == MAGRI_2012:
        up, down, from_value = n_high / (n_up + 1), 1.0, pivot
    elif rule == HIGH_DOWN:
        up, down, from_value = n_high / n_up, 1.0, pivot
    elif rule == HIGHEST_DOWN:
        up, down, from_value = 1 / n_up, 1.0, highest_down
    elif rule == HIGHEST_2012:
        up, down, from_value = 1 / (n_up + 1), 1.0, highest_down
    elif rule == UNCANCELLED:
        up, down, from_value = 1 / n_up, 1 / max(n_down, 1), anywhere
    else:  # SKIPPABLE
        up, down, from_value = 1.0, 1.0, anywhere
    # In its four "all up" rules, Praat lets the leak shorten a demotion and not lengthen it.
    down_leak = -u.leak if rule == MAGRI_2012 or rule >= HIGH_DOWN else u.leak
    _shift(u, up, down, from_value, u.weighted and rule != MAGRI_2009, down_leak)
    return True


@inline
def _demote_below(u: Update, pivot: float, vacate: bool) -> None:
    """Error-Driven Constraint Demotion. To vacate is to push the lower strata out of the way."""
    falling = 0
    for c in range(len(u.ranks)):
        falling += u.winner[c] > u.loser[c] and u.ranks[c] >= pivot
    for c in range(len(u.ranks)):
        if u.ranks[c] < pivot:
            u.ranks[c] -= vacate * falling * u.plasticity[c]
        elif u.winner[c] > u.loser[c]:
            u.ranks[c] = pivot - u.plasticity[c]


@inline
def _weighted_all(u: Update) -> bool:
    """Share one step among all that the winner violates, and one among all that the loser does."""
    n_down, n_up = 0, 0
    for c in range(len(u.ranks)):
        n_down += u.winner[c] > 0
        n_up += u.loser[c] > 0
    for c in range(len(u.ranks) if n_up else 0):
        size = 1.0
        if u.winner[c] > 0:
            size *= u.winner[c] if u.weighted else 1.0
            _move(u, c, -size / n_down, u.leak)
        if u.loser[c] > 0:  # as in Praat, the winner's marks stay in the size
            size *= u.loser[c] if u.weighted else 1.0
            _move(u, c, size / n_up, u.leak)
    return n_up > 0
