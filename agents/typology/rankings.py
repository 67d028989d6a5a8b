"""Which choices of winners some hierarchy gives, and how many hierarchies do.

A *condition* is a row over the constraints, with W where one prefers the winner and L where it
prefers a loser. It holds if some W stands above every L (Prince's elementary ranking condition).
"""

from typing import NamedTuple

import numpy as np

from tradita.agents.engine.jit import direct, kernel, refer, routine
from tradita.agents.typology.options import Options

W, L = 1, -1
State = tuple[int, np.ndarray]
MOST_CONDITIONS = 24  # of one language, for an exact r-volume


class _Stack(NamedTuple):
    """The conditions of the winners that were chosen so far, and room to test more."""

    rows: np.ndarray
    unmet: np.ndarray  # the rows that a test has yet to satisfy
    blocked: np.ndarray  # for each constraint: whether an unmet row has an L there
    strata: np.ndarray  # for each constraint, after a test: its stratum, from 0 at the top


@routine
def _demote(stack: _Stack, count: int) -> int:
    """Recursive Constraint Demotion (Tesar & Smolensky 1998). Give how many rows stay unmet."""
    rows, unmet, blocked, strata, left = stack.rows, stack.unmet, stack.blocked, stack.strata, count
    for row in range(count):
        unmet[row] = row
    for c in range(len(strata)):
        strata[c] = 0
    while left:
        for c in range(len(blocked)):
            blocked[c] = 0
        for row in unmet[:left]:
            for c in range(len(blocked)):
                blocked[c] |= rows[row, c] == L
        for c in range(len(blocked)):
            strata[c] += blocked[c]
        before, left = left, 0
        for row in unmet[:before]:
            met = False
            for c in range(len(blocked)):
                met |= (rows[row, c] == W) & (blocked[c] == 0)
            unmet[left] = row
            left += not met
        if left == before:
            break
    return left


@routine
def _push(stack: _Stack, count: int, marks: np.ndarray, rivals: np.ndarray, option: int) -> int:
    """Add the conditions under which an option beats its rivals, and give the new count."""
    for rival in rivals:
        has_l = False
        for c in range(marks.shape[1]):
            worse, better = marks[rival, c] > marks[option, c], marks[rival, c] < marks[option, c]
            stack.rows[count, c] = W * worse + L * better
            has_l |= better
        count += has_l
    return count


@routine
def _reverse(row: np.ndarray) -> None:
    for c in range(len(row)):
        row[c] = -row[c]


@routine
def _follows(stack: _Stack, count: int, row: int) -> bool:
    """Whether a row follows from the others: no hierarchy meets those and its reverse."""
    _reverse(stack.rows[row])
    follows = _demote(stack, count) > 0
    _reverse(stack.rows[row])
    return follows


@routine
def _drop_implied(stack: _Stack, start: int, count: int) -> int:
    for row in range(count - 1, start - 1, -1):
        if _follows(stack, count, row):
            count -= 1
            for c in range(len(stack.blocked)):
                stack.rows[row, c] = stack.rows[count, c]
    return count


@kernel
def _choose(stack: _Stack, count: int, marks: np.ndarray, rivals: np.ndarray, option: int) -> int:
    own = refer(stack)
    return _drop_implied(own, count, _push(own, count, marks, rivals, option))


@kernel
def _narrow(
    stack: _Stack, count: int, marks: np.ndarray, inputs: np.ndarray, options: np.ndarray,
    choices: np.ndarray, out: np.ndarray,
) -> int:  # fmt: skip
    """Test each open option. Fill in the winners that are forced, and write the rest to `out`."""
    own, first, kept = refer(stack), 0, 0
    while first < len(options):
        end, before = first, kept
        while end < len(options) and inputs[options[end]] == inputs[options[first]]:
            end += 1
        for option in options[first:end]:
            out[kept] = option
            kept += not _demote(own, _push(own, count, marks, options[first:end], option))
        if kept == before + 1:
            choices[inputs[out[before]]], kept = out[before], before
        first = end
    return kept


@kernel
def _simplify(stack: _Stack, source: np.ndarray) -> int:
    """Restate conditions with one L each, as few W as will do, and no row that is implied."""
    own, rows, count = refer(stack), stack.rows, 0
    for condition in source:
        for loser in range(len(condition)):
            if condition[loser] == L:
                for c in range(len(condition)):
                    rows[count, c] = L if c == loser else max(condition[c], 0)
                count += not _follows(own, count + 1, count)
    for row in range(count):
        for winner in range(rows.shape[1]):
            if rows[row, winner] == W:
                for c in range(rows.shape[1]):
                    rows[count, c] = rows[row, c] * (c != winner)
                rows[row, winner] *= not _follows(own, count + 1, count)
    count = _drop_implied(own, 0, count)
    _demote(own, count)
    return count


@kernel
def _count_unmet(stack: _Stack, count: int) -> int:
    return _demote(refer(stack), count)


def _stack_for(rows: int, constraints: int) -> _Stack:
    return _Stack(
        np.zeros((rows + 1, constraints), np.int8),
        np.zeros(rows + 2, np.int64),
        np.zeros(constraints, np.uint8),
        np.zeros(constraints, np.int64),
    )


def unmet_rows(conditions: np.ndarray) -> np.ndarray:
    """Give the rows that Recursive Constraint Demotion is left with; none if a hierarchy exists."""
    stack = _stack_for(*conditions.shape)
    stack.rows[:-1] = np.sign(conditions)
    return stack.unmet[: _count_unmet(stack, len(conditions))]


class Rankings:
    """The steps of a search under strict domination.

    A state is a number of rows of the stack, and the options that are still open. Once the
    conditions rule an option out, it need not be tested again, nor be beaten.
    """

    def __init__(self, options: Options) -> None:
        self._marks, sizes = options.marks, np.diff(options.firsts)
        self._inputs = np.arange(len(sizes)).repeat(sizes)
        self._stack = _stack_for(len(options.marks) + len(options.given), options.marks.shape[1])
        self._stack.rows[: len(options.given)] = options.given
        self._narrow, self._choose = direct(_narrow), direct(_choose)
        self.start = len(options.given), np.arange(len(options.marks))

    def advance(self, state: State, choices: np.ndarray) -> tuple[State, list[int]]:
        """Fill in the forced winners, and give the possible ones of the first input left."""
        (count, options), out = state, np.empty_like(state[1])
        kept = self._narrow(self._stack, count, self._marks, self._inputs, options, choices, out)
        inputs = self._inputs[out[:kept]]
        return (count, out[:kept]), out[: np.count_nonzero(inputs == inputs[:1])].tolist()

    def choose(self, state: State, option: int) -> State:
        count, options = state
        rivals, later = np.split(
            options, [np.count_nonzero(self._inputs[options] == self._inputs[option])]
        )
        return self._choose(self._stack, count, self._marks, rivals, option), later

    def evidence(self, state: State) -> np.ndarray:
        return self._stack.rows[: state[0]].copy()


def simplified(conditions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Give a language's conditions as briefly as they go, and each constraint's stratum."""
    stack = _stack_for(int((conditions == L).sum()), conditions.shape[1])
    by_winners: dict[bytes, np.ndarray] = {}
    for row in stack.rows[: _simplify(stack, conditions)]:
        np.minimum(merged := by_winners.setdefault((row == W).tobytes(), row), row, out=merged)
    return np.array([*by_winners.values()], np.int8).reshape(-1, conditions.shape[1]), stack.strata


def r_volume(conditions: np.ndarray) -> float:
    """Give the share of all hierarchies that meet the conditions."""
    bits = 1 << np.arange(len(conditions))
    return _volume(bits @ (conditions == W), bits @ (conditions == L), np.zeros(1 << len(bits)))


@kernel
def _volume(meets: np.ndarray, breaks: np.ndarray, chances: np.ndarray) -> float:
    """Of the constraints that an unmet row names, each is as likely as any other to come next.

    A set of rows is a number with a bit for each. `chances` is that of reaching each set unmet.
    """
    chances[-1] = 1.0
    for unmet in range(len(chances) - 1, 0, -1):
        if chances[unmet] > 0:
            named = 0
            for c in range(len(meets)):
                named += (meets[c] | breaks[c]) & unmet != 0
            for c in range(len(meets)):
                if meets[c] & unmet and not breaks[c] & unmet:
                    chances[unmet & ~meets[c]] += chances[unmet] / named
    return chances[0]
