"""Update rules: which constraints rise, which fall, and by how much.

U holds the constraints that prefer the winner, and D those that prefer the learner's own loser.
H holds the members of D that stand above all of U. To add a rule, write one function under `@rule`.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from tradita.agents.engine.jit import inline, routine
from tradita.agents.engine.streams import below

ALL = -math.inf  # a value that every constraint stands above


class Update(NamedTuple):
    """What an update rule sees. A rule changes `ranks` in place, and returns nothing.

    Each array has an entry for each constraint.

    Parameters
    ----------
    ranks : array
    values : array
        The ranks with this utterance's noise. They decide which constraint is "highest".
    winner, loser : array
        The violations of the form that the learner heard, and of the learner's own.
    plasticity : array
    leak : float
        How strongly each updated rank is pulled towards 0.
    weighted : bool
        Whether the theory has free weights, so that steps grow with the difference in violations.
    centred : bool
        Whether the theory is exponential HG, whose ranks Praat keeps centred on 0.
    stream : record
        Random numbers, for the built-in rules alone.

    Examples
    --------
    >>> def demote_only(update):
    ...     update.ranks -= update.plasticity * (update.winner > update.loser)
    >>> scenario = tradita.Scenario(language="dutch-syllables", children={"rule": demote_only})
    >>> float(tradita.run(scenario).table("ranks", role="child")["rank"].max())
    100.0
    """

    ranks: np.ndarray
    values: np.ndarray
    winner: np.ndarray
    loser: np.ndarray
    plasticity: np.ndarray
    leak: float
    weighted: bool
    centred: bool = False
    stream: Any = None


class Rule(NamedTuple):
    function: Callable[[Update], None]
    praat: str | None = None  # Praat's name for it
    reads_values: bool = True  # if not, noise is drawn only for the constraints that decide
    against_neighbours: bool = False  # the loser is a neighbour of the winner, and is not produced
    escapes: bool = False  # the learner then produces too; see `escape`
    counts_forms: bool = False  # the learner only counts, and is fitted after each round


RULES: dict[str, Rule] = {}


def rule[Function: Callable[..., Any]](
    name: str, **declared: Any
) -> Callable[[Function], Function]:
    """Compile a function, and offer it to scenarios under this name. See `Rule` for the rest."""

    def register(function: Function) -> Function:
        RULES[name] = Rule(routine(function), **declared)
        return function

    return register


@rule("boersma", praat="Symmetric all", reads_values=False)
def boersma(u: Update) -> None:
    """The Gradual Learning Algorithm (Boersma 1997): U rises and D falls, by one step each."""
    _promote_and_demote(u, 1.0, 1.0, ALL, u.weighted, u.leak)
    _centre(u)


@rule("magri-2009")
def magri_2009(u: Update) -> None:
    """Magri (2009), as on Bíró's poster: U rises by 1, and the highest of D falls by #U."""
    n_up = _count_up(u)
    if n_up > 0:
        _promote_and_demote(u, 1.0, float(n_up), _highest_down(u), False, u.leak)


@rule("magri-2012", praat="Weighted all up, high down (2012)")
def magri_2012(u: Update) -> None:
    """Magri's (2012) calibrated rule: U rises by #H / (#U + 1), and H falls by 1."""
    n_up = _count_up(u)
    if n_up > 0:
        _all_up(u, _count_down(u, _highest_up(u)) / (n_up + 1), _highest_up(u))


@rule("local-optimum", against_neighbours=True)
def local_optimum(u: Update) -> None:
    """The proposal of Bíró's poster: Boersma's update, against a neighbour that beats the form."""
    boersma(u)


@rule("escape", against_neighbours=True, escapes=True)
def escape(u: Update) -> None:
    """Boersma's update, for up to three pairs.

    1. The heard form wins over a neighbour that beats it, at the first stage's plasticity for life.
    2. If the learner then says another form, and is in the first half of childhood, the best
       neighbour of that form wins over it. This opens a way out of a false local optimum, which the
       ordinary update cannot do once the heard form is the better of the two.
    3. The heard form wins over that other form, as usual.
    """
    boersma(u)


@rule("symmetric-skippable", praat="Symmetric all (skippable)")
def symmetric_skippable(u: Update) -> None:
    """Praat's: Boersma's update, unless no ranking could make the winner win."""
    if _count_up(u) > 0:
        boersma(u)


@rule("symmetric-one", praat="Symmetric one")
def symmetric_one(u: Update) -> None:
    """Praat's: Boersma's step, for one constraint that is drawn at random."""
    c = below(len(u.ranks), u.stream)
    preference = u.loser[c] - u.winner[c]
    _move(u, c, preference if u.weighted else np.sign(preference), u.leak)


@rule("weighted-uncancelled", praat="Weighted uncancelled")
def weighted_uncancelled(u: Update) -> None:
    """Praat's: U shares one step up, and D shares one step down."""
    n_up = _count_up(u)
    if n_up > 0:
        _promote_and_demote(u, 1 / n_up, 1 / max(_count_down(u, ALL), 1), ALL, u.weighted, u.leak)


@rule("weighted-all", praat="Weighted all")
def weighted_all(u: Update) -> None:
    """Praat's: the loser's violated constraints share a step up, and the winner's a step down."""
    n_down, n_up = 0, 0
    for c in range(len(u.ranks)):
        n_down += u.winner[c] > 0
        n_up += u.loser[c] > 0
    for c in range(len(u.ranks) if n_up else 0):
        size = 1.0
        if u.winner[c] > 0:
            size *= u.winner[c] if u.weighted else 1.0
            _move(u, c, -size / n_down, u.leak)
        if u.loser[c] > 0:  # as in Praat, the winner's violations stay in the size
            size *= u.loser[c] if u.weighted else 1.0
            _move(u, c, size / n_up, u.leak)


@rule("demotion-only", praat="Demotion only")
def demotion_only(u: Update) -> None:
    """Praat's: the highest of D falls by one step."""
    c = _highest(u, -1.0)
    if c >= 0:
        u.ranks[c] -= u.plasticity[c]


@rule("edcd", praat="EDCD")
def edcd(u: Update) -> None:
    """Error-Driven Constraint Demotion (Tesar & Smolensky 1998): D falls to just below U's top."""
    if _count_up(u) > 0:
        pivot = u.ranks[_highest(u, 1.0)]
        for c in range(len(u.ranks)):
            if u.winner[c] > u.loser[c] and u.ranks[c] >= pivot:
                u.ranks[c] = pivot - u.plasticity[c]


@rule("edcd-vacation", praat="EDCD with vacation")
def edcd_with_vacation(u: Update) -> None:
    """Praat's: EDCD, after the lower strata have made room for the constraints that fall."""
    if _count_up(u) > 0:
        pivot, falling = u.ranks[_highest(u, 1.0)], 0
        for c in range(len(u.ranks)):
            falling += u.winner[c] > u.loser[c] and u.ranks[c] >= pivot
        for c in range(len(u.ranks)):
            if u.ranks[c] < pivot:
                u.ranks[c] -= falling * u.plasticity[c]
        edcd(u)


@rule("high-down", praat="Weighted all up, high down")
def high_down(u: Update) -> None:
    """Praat's: U rises by #H / #U, and H falls by 1."""
    n_up = _count_up(u)
    if n_up > 0:
        _all_up(u, _count_down(u, _highest_up(u)) / n_up, _highest_up(u))


@rule("highest-down", praat="Weighted all up, highest down")
def highest_down(u: Update) -> None:
    """Praat's: U rises by 1 / #U, and the highest of D falls by 1."""
    n_up = _count_up(u)
    if n_up > 0:
        _all_up(u, 1 / n_up, _highest_down(u))


@rule("highest-down-2012", praat="Weighted all up, highest down (2012)")
def highest_down_2012(u: Update) -> None:
    """Praat's: U rises by 1 / (#U + 1), and the highest of D falls by 1."""
    n_up = _count_up(u)
    if n_up > 0:
        _all_up(u, 1 / (n_up + 1), _highest_down(u))


@rule("likelihood", counts_forms=True)
def likelihood(u: Update) -> None:
    """No update at all: after each round, the learner takes the likeliest grammar for all heard."""


@inline
def _move(u: Update, c: int, steps: float, leak: float) -> None:
    u.ranks[c] += u.plasticity[c] * (steps - abs(steps) * leak * u.ranks[c])


@routine
def _promote_and_demote(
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
def _all_up(u: Update, up: float, from_value: float) -> None:
    """In its four "all up" rules, Praat lets the leak shorten a demotion and not lengthen it."""
    _promote_and_demote(u, up, 1.0, from_value, u.weighted, -u.leak)


@routine
def _count_up(u: Update) -> int:
    """#U. If it is 0, no ranking could make the winner win."""
    count = 0
    for c in range(len(u.ranks)):
        count += u.loser[c] > u.winner[c]
    return count


@routine
def _count_down(u: Update, from_value: float) -> int:
    """Count the members of D that stand at `from_value` or higher."""
    count = 0
    for c in range(len(u.ranks)):
        count += u.winner[c] > u.loser[c] and u.values[c] >= from_value
    return count


@routine
def _highest(u: Update, side: float) -> int:
    """Find the highest constraint of U (side 1) or of D (side -1); -1 if there is none."""
    highest = -1
    for c in range(len(u.ranks)):
        if side * (u.loser[c] - u.winner[c]) > 0:
            highest = c if highest < 0 or u.values[c] > u.values[highest] else highest
    return highest


@inline
def _highest_up(u: Update) -> float:
    return u.values[_highest(u, 1.0)]


@inline
def _highest_down(u: Update) -> float:
    c = _highest(u, -1.0)
    return u.values[c] if c >= 0 else math.inf


@inline
def _centre(u: Update) -> None:
    if u.centred:
        mean = 0.0
        for rank in u.ranks:
            mean += rank / len(u.ranks)
        for c in range(len(u.ranks)):
            u.ranks[c] -= mean
