"""How learners stand when their childhood ends. A run's outcomes are made from this."""

import numpy as np

from tradita.agents.estimates import LEAST_SAMPLE
from tradita.environment.batch import ReplicateBatch
from tradita.environment.measures.catalogue import (
    COMPETENCE_GAP,
    DIVERGENCES,
    MEASURES,
    Observation,
)
from tradita.environment.measures.own import own_measures
from tradita.environment.measures.precise import agent_divergences


def blank_verdicts(batch: ReplicateBatch, count: int) -> np.ndarray:
    fields = [
        *((name, "f8") for name in (*MEASURES, *batch.plan.own_measures)),
        ("teachers_competence", "f8"),  # the mean `jsd_competence` of the replicate's teachers
        *((name, "i8") for name in ("heard", "updates", "converged_heard", "converged_updates")),
        ("group", "i8"),
        ("judged", "?"),
    ]
    return np.zeros(count, fields)


def verdicts_on(
    batch: ReplicateBatch, rows: np.ndarray, error_rates: np.ndarray, progress: np.ndarray
) -> np.ndarray:
    """Give a verdict on each of these agents, with precise divergences."""
    population, replicates = batch.population, batch.replicate_of[rows]
    verdicts = blank_verdicts(batch, len(rows))
    found = dict.fromkeys(DIVERGENCES, np.full(len(rows), np.nan))
    verdicts["teachers_competence"] = floors = np.nan
    if batch.plan.setup.measure.sample:
        teachers = np.flatnonzero(batch.teacher & np.isin(batch.replicate_of, replicates))
        everyone = agent_divergences(batch, np.append(rows, teachers))
        found, floors = {pair: values[: len(rows)] for pair, values in everyone.items()}, 0.0
        theirs = everyone[COMPETENCE_GAP][len(rows) :]
        means = mean_by_replicate(batch, teachers, theirs)
        verdicts["teachers_competence"] = means[replicates]
    seen = Observation(population.ranks[rows], error_rates, np.full(len(rows), floors), found)
    for name, measure in MEASURES.items():
        verdicts[name] = measure.compute(seen)
    for count in "heard", "updates":
        verdicts[count] = population.history[count][rows]
        verdicts[f"converged_{count}"] = progress[count][rows]
    sample = max(batch.plan.setup.measure.sample, LEAST_SAMPLE)
    for name, values in own_measures(batch, rows, sample, ()).items():
        verdicts[name] = values
    verdicts["group"], verdicts["judged"] = batch.group_of[rows], True
    return verdicts


def mean_by_replicate(batch: ReplicateBatch, rows: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Average these agents' values in each replicate; NaN where it has none of them."""
    replicates, count = batch.replicate_of[rows], len(batch.keys)
    with np.errstate(invalid="ignore"):
        return np.bincount(replicates, values, count) / np.bincount(replicates, minlength=count)
