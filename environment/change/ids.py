"""Agents' ids. None is given twice in a replicate, and none depends on another replicate."""

import numpy as np


class Ids:
    """The first agents are numbered by their seats, and each later one at a seat follows on."""

    def __init__(self, replicates: int, seats: int) -> None:
        self._next = np.tile(np.arange(seats) + 1, (replicates, 1))
        self._highest = np.zeros(replicates, dtype=np.int64)

    def issue(self, replicates: np.ndarray, seats: np.ndarray) -> np.ndarray:
        ids = self._next[replicates, seats]
        self._next[replicates, seats] += self._next.shape[1]
        np.maximum.at(self._highest, replicates, ids)
        return ids

    def issue_out_of_turn(self) -> int:
        """Number an agent whom a script adds to the one replicate. `widen` must follow."""
        self._highest += 1
        return int(self._highest[0])

    def widen(self, seats: int) -> None:
        if seats > self._next.shape[1]:
            self._next = self._highest[:, None] + np.arange(seats) + 1
