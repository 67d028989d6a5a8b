"""Which choices of winners some weights give, by linear programming."""

import numpy as np
lazy from scipy.optimize import Bounds, LinearConstraint, milp

from tradita.agents.typology.options import Options
from tradita.agents.typology.rankings import unmet_rows

State = tuple[np.ndarray, int]


def least_weights(advantages: np.ndarray) -> np.ndarray | None:
    """Find weights of 1 or more, least in sum, that give each row a margin of 1; or None."""
    ones = np.ones(advantages.shape[1])
    if not len(advantages):
        return ones
    # With no integers among its variables, this is SciPy's quickest way to a linear program.
    return milp(ones, constraints=LinearConstraint(advantages, 1), bounds=Bounds(1)).x


class Weightings:
    """The steps of a search under weights. A state is the advantages so far, and the next input."""

    def __init__(self, options: Options) -> None:
        self.options, self.start = options, (options.given, 0)
        self._known = np.empty((0, options.marks.shape[1]))  # weights that were found on the way
        self._rows = {
            option: rows[(rows < 0).any(axis=1)]
            for i in range(len(options.firsts) - 1)
            for option in options.of(i)
            for rows in [options.advantages(i, option)]
        }
        self._can_win = {o for o, rows in self._rows.items() if self._is_possible(rows)}

    def _is_possible(self, rows: np.ndarray) -> bool:
        """Spare the linear program where known weights, or a hierarchy, will do."""
        if (rows @ self._known.T > 1e-6).all(axis=0).any() or not len(unmet := unmet_rows(rows)):
            return True
        # The rows that were met need only constraints that can be weighted as heavily as need be.
        if least_weights(rows[unmet]) is None:
            return False
        if (weights := least_weights(rows)) is not None:
            self._known = np.vstack([self._known[-500:], weights])
        return True

    def advance(self, state: State, choices: np.ndarray) -> tuple[State, list[int]]:
        rows, start = state
        for i in range(start, len(choices)):
            *others, last = (option for option in self.options.of(i) if option in self._can_win)
            possible = [o for o in others if self._is_possible(self.choose(state, o)[0])]
            if not possible or self._is_possible(self.choose(state, last)[0]):
                possible.append(last)
            if len(possible) > 1:
                return (rows, i), possible
            choices[i] = possible[0]
        return state, []

    def choose(self, state: State, option: int) -> State:
        return np.vstack([state[0], self._rows[option]]), state[1] + 1

    def evidence(self, state: State) -> np.ndarray:
        return state[0]
