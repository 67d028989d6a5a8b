"""What is fitted: a kind of grammar, how it was spoken, and what is believed of its ranks."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
lazy from scipy.optimize import Bounds, minimize

from tradita.agents.engine.threads import HaltedError, Threads
from tradita.agents.fitting.counts import Counts
from tradita.agents.fitting.settings import FitSettings
from tradita.agents.groups import resolve_group
from tradita.agents.population import Population
from tradita.agents.settings import Annealing, Group
from tradita.language.language import Language, from_the_top
from tradita.language.support.errors import TraditaError, at
from tradita.language.support.progress import PROGRESS
from tradita.language.theories import THEORIES

Objective = Callable[[np.ndarray], tuple[float, np.ndarray]]  # a value, and its gradient


class Solution(NamedTuple):
    ranks: np.ndarray
    converged: bool
    rivals: Sequence[np.ndarray] = ()  # equally good ranks, where there is no noise


class Prediction(NamedTuple):
    """What some ranks say of each cell, before slips."""

    chances: np.ndarray
    slopes: np.ndarray | None = None  # cell × constraint; from a sample, those of its two halves
    sample: int = 0  # its size; 0 if the chances are exact
    error_of: Callable[[np.ndarray], float] | None = None  # of a weighted sum of attested chances


class Model:
    """`kind` holds the keys of a grammar. There is a schedule for each speech rate, or None."""

    def __init__(
        self, language: Language, kind: Mapping[str, Any], schedules: Sequence[Annealing | None],
        settings: FitSettings, threads: Threads,
    ) -> None:  # fmt: skip
        self.language, self.schedules, self.threads = language, schedules, threads
        self.groups = []
        for schedule in schedules:
            speaking = {"annealing": schedule} if schedule else {"production": "grammatical"}
            group = Group.checked({**kind, **speaking})
            self.groups.append(resolve_group(group, True, language, False, None))
        self.settings, traits = self.groups[0].settings, self.groups[0].traits
        self.theory, self.noise = THEORIES[str(self.settings.theory)], float(traits["noise"])
        self.anneals, self.size = schedules[0] is not None, len(language.constraints)
        slip = (
            settings.slip if settings.given("slip") else 0.0 if self.theory.probabilistic else None
        )
        self.slip = None if slip == "fitted" else slip  # None while it is to be fitted

        self.lowest = 0.0 if self.settings.theory in ("maxent", "hg") else -math.inf
        gaps = dict.fromkeys(language.fixed_rankings, 0.0)
        gaps |= dict.fromkeys(language.a_priori, float(traits["a_priori_gap"]))
        self.rankings = [
            (*pair, gaps[pair]) for pair in from_the_top(list(gaps), language.constraints)
        ]
        self.has_prior = settings.given("sigma")
        if self.has_prior and not self.is_smooth:
            raise TraditaError("sigma: a prior needs noise, or MaxEnt")
        self.mu = self._by_constraint("mu", settings.mu, 100.0 * self.theory.ordinal)
        self.precision = self._by_constraint("sigma", settings.sigma, math.inf) ** -2

    def _by_constraint(self, key: str, given: Any, default: float) -> np.ndarray:
        values = np.full(self.size, default)
        with at(key):
            if isinstance(given, dict):
                values[[self.language.constraint_names[name] for name in given]] = [*given.values()]
            elif isinstance(given, list) and len(given) != self.size:
                raise TraditaError(f"give one number, or one for each of {self.size} constraints")
            elif given is not None:
                values[:] = given
        return values

    @property
    def is_plain_maxent(self) -> bool:
        return self.theory.probabilistic and not self.noise and not self.anneals

    @property
    def is_smooth(self) -> bool:
        """Whether the likelihood has a slope. Otherwise it is flat between sudden steps."""
        return self.is_plain_maxent or self.noise > 0

    @property
    def goes_by_order(self) -> bool:
        return self.theory.ordinal and not self.groups[0].traits["ranks_as_k"]

    @property
    def only_differences_count(self) -> bool:
        """Whether the same amount can be added to all ranks with no effect."""
        scaled = self.theory.exponential and (self.anneals or not self.theory.probabilistic)
        fixed_k = self.anneals and self.settings.annealing.given("k_max", "k_min")
        return self.goes_by_order or scaled or (self.theory.ordinal and not fixed_k)

    @cached_property
    def speakers(self) -> Population:
        """A speaker for each speech rate."""
        population = Population(self.language, self.groups, len(self.groups), 1, self.threads)
        population.traits[:] = population.templates
        return population

    def allowed(self, ranks: np.ndarray) -> np.ndarray:
        """Raise ranks until the lower bound and every a priori or fixed ranking hold."""
        ranks = np.maximum(ranks, self.lowest)
        for higher, lower, gap in reversed(self.rankings):
            ranks[higher] = max(ranks[higher], ranks[lower] + gap)
        return ranks

    def log_prior(self, ranks: np.ndarray) -> tuple[float, np.ndarray]:
        """Give the prior's share of the objective, and its gradient."""
        pull = self.precision * (self.mu - ranks)
        return float(-pull @ (self.mu - ranks) / 2), pull

    def maximise(
        self, objective: Objective, start: np.ndarray, units: np.ndarray, *,
        radius: float | None = None, tolerance: float,
    ) -> tuple[np.ndarray, float, bool]:  # fmt: skip
        """Climb from a start, by no more than `radius` units. Give the top, its value, and success.

        The objective should fall by about 1/2 for one of a rank's `units`.
        """

        def loss(steps: np.ndarray) -> tuple[float, np.ndarray]:
            ranks = start + units * steps
            (value, slope), (prior, pull) = objective(ranks), self.log_prior(ranks)
            return -value - prior, -units * (slope + pull)

        limits = []
        if self.rankings:
            higher, lower, gaps = map(np.array, zip(*self.rankings, strict=True))
            apart = (np.eye(self.size)[higher] - np.eye(self.size)[lower]) * units
            room = start[higher] - start[lower] - gaps
            limits.append(
                {"type": "ineq", "fun": lambda x: room + apart @ x, "jac": lambda x: apart}
            )
        if radius:
            limits.append(
                {"type": "ineq", "fun": lambda x: radius**2 - x @ x, "jac": lambda x: -2 * x}
            )
        method, options = (
            ("SLSQP", {"ftol": tolerance, "maxiter": 40 if radius else 5000})
            if limits
            else ("L-BFGS-B", {"ftol": 1e-15, "gtol": tolerance, "maxcor": 30, "maxiter": 10_000})
        )
        found = minimize(
            loss, np.zeros(self.size), jac=True, method=method, constraints=limits, options=options,
            bounds=Bounds((self.lowest - start) / units, np.inf),
        )  # fmt: skip
        # A line search fails when rounding hides any further gain, and that is no failure.
        ran_out = found.status == (9 if limits else 1)
        return self.allowed(start + units * found.x), -float(found.fun), not ran_out

    def tell(self, counts: Counts, news: str, value: float) -> None:
        """Show progress, and stop here if another thread has asked for that."""
        if self.threads.halt[0]:
            raise HaltedError
        PROGRESS.info(
            "Fitting %s: %s, log likelihood %.1f of at most %.1f",
            *(self.settings.theory, news, value, counts.ceiling),
        )
