"""Sample agents' speech: the Python side of `sampling`."""

import numpy as np

from tradita.agents.engine import streams
from tradita.agents.engine.agent_arrays import COMPETENCE, CORPUS, CURRENT, GRAMMATICAL
from tradita.environment.batch import ReplicateBatch
from tradita.environment.measures.divergence import FLOOR_PAIRS
from tradita.environment.measures.sampling import OBSERVED, observe_agents, sample_floors
from tradita.environment.scratch import CommunityScratch

Moment = tuple[int, int]  # generation and round


def observe(
    batch: ReplicateBatch, rows: np.ndarray, moment: Moment
) -> tuple[np.ndarray, np.ndarray]:
    """Give each agent's `OBSERVED` record, and the agreement with the teachers on each input."""
    population, mixtures = batch.population, batch.mixtures
    observed = np.zeros(len(rows), OBSERVED)
    observed["row"], observed["teacher"] = rows, batch.teacher[rows]
    when = streams.key(streams.MEASURING, *moment)
    observed["key"] = streams.key(population.keys[rows], when)
    observed["common_key"] = streams.key(batch.keys, when)[batch.replicate_of[rows]]
    agreement = np.zeros((len(rows), len(population.language.inputs)), np.float32)

    # Both shortcuts follow from the settings alone, so a replicate gives the same numbers in any
    # batch. The successor of a corpus teacher speaks as a child did.
    groups = population.templates[[group.teacher for group in population.groups]]
    prestiges = set(groups["prestige"].tolist())
    unchanged = population.version == batch.founding_version
    if not unchanged and (groups["production"] == CORPUS).any():
        groups = population.templates
    plain = np.isin(groups["production"], (GRAMMATICAL, CORPUS)) & (groups["slip"] == 0)
    errorful = not (plain & ~groups["overrides_speak"]).all()
    founding = unchanged and not batch.teachers_learn and len(prestiges) == 1

    def task(part: slice, scratch: CommunityScratch) -> None:
        observe_agents(
            population.tableaux, population.views[CURRENT], population.views[COMPETENCE], mixtures,
            errorful, founding, scratch, observed[part],
            agreement[part],
        )  # fmt: skip

    batch.spread(task, len(rows), 3 * mixtures.sample * batch.taught.shape[1])
    return observed, agreement


def sampling_floors(batch: ReplicateBatch, rows: np.ndarray, when: tuple[int, ...]) -> np.ndarray:
    """Give the sampling floor of each agent's teachers."""
    population, mixtures, floors = batch.population, batch.mixtures, np.zeros(len(rows))
    has_own = mixtures.own_mixture[rows] < mixtures.first_common
    owners = np.where(has_own, population.keys[rows], batch.keys[batch.replicate_of[rows]])
    keys = streams.key(owners, streams.FLOOR, *when)

    def task(part: slice, scratch: CommunityScratch) -> None:
        sample_floors(
            population.tableaux, population.views[CURRENT], mixtures, rows[part], keys[part],
            scratch, floors[part],
        )  # fmt: skip

    batch.spread(task, len(rows), 2 * FLOOR_PAIRS * mixtures.sample * batch.taught.shape[1])
    return floors
