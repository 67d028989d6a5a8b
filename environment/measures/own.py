"""The user's own measures: functions of an agent, and probabilities of forms."""

import math
import reprlib
from collections.abc import Callable
from numbers import Real
from typing import Any

import numpy as np

from tradita.agents.engine import streams
from tradita.agents.engine.agent_arrays import CURRENT
from tradita.agents.estimates import with_slips, without_slips
from tradita.agents.production.speech import EXACT_IF_CHEAP
from tradita.environment.batch import ReplicateBatch
from tradita.language.support.errors import TraditaError, at
from tradita.language.support.plugins import blame


def own_measures(
    batch: ReplicateBatch, rows: np.ndarray, sample: int, when: tuple[int, ...]
) -> dict[str, np.ndarray]:
    values = {}
    for name, measure in batch.plan.own_measures.items():
        if callable(measure):
            agents = map(batch.population.mesa_agents.__getitem__, rows.tolist())
            with at(f"the measure {name}"):
                values[name] = np.array([_value(measure, agent) for agent in agents], dtype=float)
        else:
            values[name] = _probabilities(batch, rows, *measure, sample, when)
    return values


def _value(measure: Callable[[Any], Any], agent: Any) -> float:
    try:
        value = measure(agent)
    except TraditaError:
        raise
    except Exception as error:
        raise blame(error) from error
    if not isinstance(value, Real | np.bool_ | None):
        raise TraditaError(f"this should give a number or None, not {reprlib.repr(value)}")
    return math.nan if value is None else float(value)


def _probabilities(
    batch: ReplicateBatch, rows: np.ndarray, i: int, form: int, sample: int, when: tuple[int, ...]
) -> np.ndarray:
    population, chances = batch.population, np.full(len(rows), np.nan)
    speaks = np.array([not population.is_silent(row, i) for row in rows.tolist()], dtype=bool)
    if len(rows := rows[speaks]):
        keys = streams.key(population.keys[rows], streams.FORMS, 0, *when)
        shares, asked = population.speech(
            rows, np.full((len(rows), 1), i), keys, sample, EXACT_IF_CHEAP,
            agents=without_slips(population.views[CURRENT]),
        )  # fmt: skip
        chances[speaks] = with_slips(population, shares[:, 0], asked)[asked["first"] + form]
    return chances
