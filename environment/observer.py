"""Take a society's measures: the Python side of the measuring kernels."""

import numpy as np

from tradita.agents import streams
from tradita.agents.arrays import COMPETENCE, CORPUS, GRAMMATICAL, NOW, Work
from tradita.agents.choices import Choices
from tradita.environment.measures import MEASURES, measure, measure_floors
from tradita.environment.mixtures import FLOOR_PAIRS
from tradita.environment.society import Society

Moment = tuple[int, int]  # generation and round


class Observer:
    def __init__(self, society: Society) -> None:
        self.society = society
        self._founding_version = society.population.version
        self._floors = np.full(len(society.yardstick.mixtures.first), np.nan)
        self._floors_are_for: tuple[int, ...] = ()

    def measure(
        self, rows: np.ndarray, purpose: int, moment: Moment
    ) -> tuple[np.ndarray, np.ndarray]:
        """Give each agent's measures, and her agreement with her teachers on each input."""
        society, population = self.society, self.society.population
        results = np.zeros(len(rows), MEASURES)
        results["row"], results["teacher"] = rows, society.teacher[rows]
        when = streams.key(purpose, *moment)
        results["key"] = streams.key(population.keys[rows], when)
        results["common_key"] = streams.key(society.keys, when)[society.batch[rows]]
        agreement = np.zeros((len(rows), len(population.language.inputs)), np.float32)

        # Both shortcuts follow from the settings alone, so a replicate's company cannot matter.
        breeds = population.templates[[breed.teacher for breed in population.breeds]]
        first_life = population.version == self._founding_version
        if not first_life and (breeds["production"] == CORPUS).any():
            breeds = population.templates
        plain = np.isin(breeds["production"], (GRAMMATICAL, CORPUS)) & (breeds["slip"] == 0)
        errorful = not (plain & ~breeds["own_speak"]).all()
        founding = first_life and not society.plan.teachers_learn

        def task(part: slice, work: Work) -> None:
            people, y = population.people, society.yardstick
            measure(
                population.tableaux, people[NOW], people[COMPETENCE], y, errorful, founding,
                results[part], agreement[part], work,
            )  # fmt: skip

        population.spread(task, len(rows), 3 * society.yardstick.sample * society.taught.shape[1])
        mixture = society.yardstick.own_mixture[rows]
        corpus = population.traits["production"] == CORPUS
        no_grammar = np.where(
            results["teacher"], corpus[rows], _any(society.yardstick.mixtures, corpus)[mixture]
        )
        results["jsd_competence"][no_grammar] = np.nan
        return results, agreement

    def floors(self, rows: np.ndarray, moment: Moment) -> np.ndarray:
        """Give each agent's sampling floor. It is kept while the teachers stay the same."""
        society, population, y = self.society, self.society.population, self.society.yardstick
        changing = society.plan.teachers_learn or society.plan.setup.ages is not None
        when = moment if changing else moment[:1]
        if self._floors_are_for != (population.version, *when):
            self._floors_are_for, self._floors[:] = (population.version, *when), np.nan
        mixtures = y.own_mixture[rows]
        missing = rows[np.isnan(self._floors[mixtures])]
        if len(missing):
            needed, first = np.unique(y.own_mixture[missing], return_index=True)
            asking, out = missing[first], np.zeros(len(needed))
            owners = np.where(
                needed < y.first_common,
                population.keys[asking],
                society.keys[society.batch[asking]],
            )
            keys = streams.key(owners, streams.FLOOR, *when)

            def task(part: slice, work: Work) -> None:
                people = population.people[NOW]
                measure_floors(
                    population.tableaux, people, y, asking[part], keys[part], out[part], work
                )

            population.spread(
                task, len(needed), 2 * FLOOR_PAIRS * y.sample * society.taught.shape[1]
            )
            self._floors[needed] = out
        return self._floors[mixtures]


def _any(mixtures: Choices, flags: np.ndarray) -> np.ndarray:
    """Say for each mixture whether any of its speakers has the flag."""
    running = np.concatenate([[0], flags[mixtures.slots["item"]].cumsum()])
    return np.diff(running[mixtures.first]) > 0
