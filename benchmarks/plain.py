"""The published algorithms with no shortcuts, compiled: the peers of benchmarks and tests."""

import math

import numba
import numpy as np

import tradita


def neighbour_table(tableau: tradita.Tableau) -> np.ndarray:
    """A row for each candidate. In the string grammar all have the same number of neighbours."""
    pairs = np.concatenate(
        [np.asarray(tableau.neighbours), np.asarray(tableau.neighbours)[:, ::-1]]
    )
    return pairs[np.argsort(pairs[:, 0]), 1].reshape(len(tableau.candidates), -1)


@numba.njit
def _walk(
    marks: np.ndarray, neighbours: np.ndarray, order: np.ndarray, q: float, t_step: float,
    k_min: float, unmoved: int, rng: np.random.Generator,
) -> int:  # fmt: skip
    """One walk of SA-OT, or of q-HG annealing if q is not 0. `order` runs from the top down."""
    n, at, idle = len(order), int(rng.random() * len(marks)), 0
    level = n
    while level >= k_min:
        for step in range(math.ceil(3 / t_step - 1e-9)):
            t, to = 3 - step * t_step, neighbours[at, int(rng.random() * neighbours.shape[1])]
            move, rise = True, 0.0
            for position in range(n):
                d, k = marks[to, order[position]] - marks[at, order[position]], n - 1 - position
                rise = rise * q + d
                if d != 0 and not q:
                    move = d < 0 or k < level or (k == level and rng.random() < math.exp(-d / t))
                    break
            if q and rise > 0:
                move = rng.random() < math.exp(-rise / (t * q**level))
            at, idle = (to, 0) if move else (at, idle + 1)
            if idle == unmoved:
                return at
        level -= 1
    return at


@numba.njit
def _sample(
    marks: np.ndarray, neighbours: np.ndarray, ranks: np.ndarray, noise: float, n: int, q: float,
    t_step: float, k_min: float, unmoved: int, rng: np.random.Generator,
) -> np.ndarray:  # fmt: skip
    """Count n outputs. A `t_step` of 0 stands for grammatical production."""
    counts, order = np.zeros(len(marks)), np.argsort(-ranks)
    for _ in range(n):
        if noise:
            order = np.argsort(-rng.normal(0, noise, len(ranks)) - ranks)
        if t_step:
            counts[_walk(marks, neighbours, order, q, t_step, k_min, unmoved, rng)] += 1
        else:
            counts[_best(marks, order, q or 100.0)] += 1
    return counts


@numba.njit
def _best(marks: np.ndarray, order: np.ndarray, q: float) -> int:
    best = 0
    for candidate in range(1, len(marks)):
        rise = 0.0
        for c in order:
            rise = rise * q + marks[candidate, c] - marks[best, c]
        best = candidate if rise < 0 else best
    return best


def plain_walks(
    language: tradita.Language, ranks: np.ndarray, noise: float, n: int, t_step: float = 1,
    k_min: float = -math.inf, unmoved: int = -1,
) -> np.ndarray:  # fmt: skip
    tableau, rng = language.tableaux[0], np.random.default_rng(0)
    schedule = float(t_step), float(k_min), unmoved
    return _sample(
        tableau.violations, neighbour_table(tableau), ranks, float(noise), n, 0.0, *schedule, rng
    )


@numba.njit
def _jsd(a: np.ndarray, b: np.ndarray) -> float:
    total = 0.0
    for k in range(len(a)):
        for x in (a[k], b[k]):
            total += x * math.log2(2 * x / (a[k] + b[k])) if x else 0.0
    return total / 2 / a.sum()


@numba.njit
def plain_biro(
    marks: np.ndarray, neighbours: np.ndarray, q: float, t_step: float, magri: bool,
    unmoved: int, max_updates: int, rng: np.random.Generator,
) -> int:  # fmt: skip
    """One run of the poster's task, with a full test after each update. Give its updates."""
    target, ranks = rng.uniform(0, 15, 15), rng.uniform(0, 15, 15)

    def say(grammar: np.ndarray, n: int) -> np.ndarray:
        return _sample(marks, neighbours, grammar, 0.0, n, q, t_step, -math.inf, unmoved, rng)

    floor, theirs = 0.0, say(target, 100)
    for _ in range(10):
        floor += _jsd(say(target, 100), say(target, 100)) / 10
    for updates in range(max_updates):
        if _jsd(theirs, say(ranks, 100)) <= floor + 1e-12:
            return updates
        winner = loser = 0
        while winner == loser:
            winner, loser = say(target, 1).argmax(), say(ranks, 1).argmax()
        preference = np.sign(marks[loser] - marks[winner])
        if magri:
            highest = np.where(preference < 0, ranks, -math.inf).argmax()
            fall = (preference > 0).sum() * (preference[highest] < 0)
            preference = np.maximum(preference, 0)
            preference[highest] -= fall
        ranks += 0.1 * preference
    return max_updates
