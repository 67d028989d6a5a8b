"""Simulated Annealing for Optimality Theory (Bíró 2006), as published, and for weights.

This is the definition, in plain Python. Runs use `fast_annealing`, which is tested against it.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import count
from random import Random
from typing import Any, NamedTuple, Protocol

import numpy as np

from tradita.language.tableau import Tableau
from tradita.language.theories import Theory

PATIENCE = 10_000  # proposals for which `unmoved` may try to end a walk on a plateau
NEVER = 1e-13  # a step with a smaller chance than this does not keep a walk from freezing


class Schedule(Protocol):
    """The `annealing` settings of a group."""

    k_max: float | None
    k_min: float | None
    k_step: float
    t_max: float
    t_min: float
    base: float | None
    unmoved: int | None
    k_values: str

    @property
    def speeds(self) -> Sequence[Any]: ...


class Step(NamedTuple):
    """Where the walker has come to, and at which temperature."""

    candidate: int
    K: float
    t: float


def walk(landscape: Landscape, schedule: Schedule, rng: Random) -> Iterator[Step]:
    """Give each place on which the walker stands. The last one's candidate is the output."""
    t_step = rng.choices(schedule.speeds, [speed.share for speed in schedule.speeds])[0].t_step
    here = rng.choices(range(len(landscape.start)), landscape.start)[0]
    proposals = unmoved = 0
    k_max = max(landscape.k_values) + 1 if schedule.k_max is None else schedule.k_max
    yield Step(here, k_max, schedule.t_max)
    for K in falling(k_max, schedule.k_step):
        if schedule.k_min is not None and schedule.k_min > K:
            return
        may_freeze = schedule.k_min is None and (not schedule.unmoved or proposals >= PATIENCE)
        if may_freeze and (plateau := landscape.trap(here, K, schedule.t_max)):
            here = rng.choices(plateau, [len(landscape.neighbours[c]) for c in plateau])[0]
            yield Step(here, K, schedule.t_max)
            return
        for t in falling(schedule.t_max, t_step):
            if t <= schedule.t_min:
                break
            neighbour = rng.choice(landscape.neighbours[here])
            proposals, unmoved = proposals + 1, unmoved + 1
            if rng.random() < landscape.chance_of_moving(here, neighbour, K, t):
                here, unmoved = neighbour, 0
                yield Step(here, K, t)
            if unmoved == schedule.unmoved:
                return


def falling(start: float, step: float) -> Iterator[float]:
    """Count down. Rounding makes 3 - 30 × 0.1 equal to 0."""
    return (round(start - n * step, 9) for n in count())


class Landscape(NamedTuple):
    """One input's candidates under one evaluation. Constraints are listed from the top down."""

    theory: Theory
    base: float
    violations: Sequence[Sequence[float]]
    k_values: Sequence[float]
    weights: Sequence[float]
    neighbours: Sequence[Sequence[int]]  # a candidate that has none is its own
    start: Sequence[float]

    def chance_of_moving(self, here: int, neighbour: int, K: float, t: float) -> float:
        """The chance that the walker takes a proposed step at the temperature ⟨K, t⟩."""
        extra = self.extra_violations(here, neighbour)
        if self.theory.strict:
            for k, d in zip(self.k_values, extra, strict=True):
                if d != 0:  # the highest constraint on which the two differ
                    if d < 0 or k < K:
                        return 1.0
                    return math.exp(-d / t) if k == K else 0.0
            return 1.0
        rise = sum(weight * d for weight, d in zip(self.weights, extra, strict=True))
        return math.exp(-rise / self.temperature(K, t)) if rise > 0 else 1.0

    def extra_violations(self, here: int, neighbour: int) -> list[float]:
        pairs = zip(self.violations[here], self.violations[neighbour], strict=True)
        return [theirs - own for own, theirs in pairs]

    def temperature(self, K: float, t: float) -> float:
        """The one number T that stands for ⟨K, t⟩ under weights."""
        if self.theory.by_powers:
            return t * self.base**K
        return t * max(map(abs, self.weights)) * self.base ** (K - max(self.k_values))

    def trap(self, here: int, K: float, t: float) -> list[int]:
        """List the equal candidates round this one, if no step can lead away from them any more."""
        plateau = [here]
        for member in plateau:
            for neighbour in self.neighbours[member]:
                if self._are_equal(member, neighbour):
                    plateau += [neighbour] * (neighbour not in plateau)
                elif self.chance_of_moving(member, neighbour, K, t) > NEVER:
                    return []
        return plateau

    def _are_equal(self, one: int, other: int) -> bool:
        extra = self.extra_violations(one, other)
        return not any(extra) if self.theory.strict else np.dot(self.weights, extra) == 0


def landscape_of(
    tableau: Tableau, values: np.ndarray, theory: Theory, q: float, schedule: Schedule
) -> Landscape:
    """Lay a tableau out under one utterance's noisy ranks, which must all differ."""
    order, size = np.argsort(-values), len(tableau.candidates)
    neighbours: list[list[int]] = [[] for _ in range(size)]
    for one, other in np.asarray(tableau.neighbours).tolist():
        neighbours[one].append(other)
        neighbours[other].append(one)
    return Landscape(
        theory,
        schedule.base or (q if theory.by_powers else 2),
        tableau.violations[:, order].tolist(),
        values[order].tolist() if schedule.k_values == "ranks" else range(len(values))[::-1],
        theory.weights(values, q)[order].tolist(),
        [listed or [candidate] for candidate, listed in enumerate(neighbours)],
        [1.0] * size if tableau.start is None else tableau.start.tolist(),
    )
