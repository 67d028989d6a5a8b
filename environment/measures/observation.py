"""Sample agents' speech: the Python side of `sampling`."""

from typing import Any

import numpy as np

from tradita.agents.engine import streams
from tradita.agents.engine.agent_arrays import COMPETENCE, CORPUS, CURRENT, GRAMMATICAL
from tradita.environment.batch import ReplicateBatch
from tradita.environment.measures.sampling import OBSERVED, observe_agents
from tradita.environment.scratch import CommunityScratch

Moment = tuple[int, int]  # generation and round


def observe(
    batch: ReplicateBatch, rows: np.ndarray, moment: Moment, floor_keys: Any = 0
) -> tuple[np.ndarray, np.ndarray]:
    """Give each agent's `OBSERVED` record, and the agreement with the teachers on each input."""
    population, mixtures = batch.population, batch.mixtures
    observed = np.zeros(len(rows), OBSERVED)
    observed["row"], observed["teacher"] = rows, batch.teacher[rows]
    observed["floor_key"] = floor_keys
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
            errorful, founding, scratch, observed[part], agreement[part],
        )  # fmt: skip

    batch.spread(task, len(rows), 3 * mixtures.sample * batch.taught.shape[1])
    return observed, agreement
