"""Each replicate's result in one row: the unit of every statistic."""

import numpy as np
import pandas as pd
import pyarrow as pa
lazy from scipy.special import entr

from tradita.agents.engine import streams
from tradita.agents.production.error_kinds import BY_KIND, FAST_SPEECH, IRREGULAR
from tradita.agents.production.speech import EXACT_IF_CHEAP
from tradita.environment.batch import ReplicateBatch
from tradita.environment.measures.catalogue import (
    LEAST_LEAD,
    MEASURES,
    STABILITY,
    TARGET_PROPERTIES,
    TIMES,
    Divergence,
    in_group,
)
from tradita.environment.measures.verdicts import mean_by_replicate
from tradita.environment.simulation import Simulation

_SAMPLE = 2000  # utterances for each input, behind the properties of a target


def outcomes(simulation: Simulation) -> pa.Table:
    """Average the verdicts on each replicate's learners."""
    batch, latest, setup = simulation.batch, simulation.recorder.latest, simulation.setup
    count, verdicts = len(batch.replicates), simulation.verdicts()
    rows = batch.rows[verdicts["judged"]]
    judged, nobody = verdicts[rows], ~verdicts["judged"].reshape(count, -1).any(axis=1)

    def mean(values: np.ndarray) -> np.ndarray:
        return mean_by_replicate(batch, rows, values)

    table = {
        "replicate": batch.replicates.astype(np.int32),
        "last_round": latest["round"][:: batch.size],
    }
    for name, measure in MEASURES.items():
        if measure.pooled and isinstance(measure.compute, Divergence):
            pooled = simulation.pooled(measure.compute, np.arange(count))
            table[name] = np.where(nobody, np.nan, pooled)
        else:
            table[name] = mean(judged[name])
    table["updates"] = mean(judged["updates"])
    table["teacher_error_rate"] = simulation.teacher_error_rates()
    lead = judged["teachers_competence"] - judged["jsd_competence"]
    table["surpasses_by"] = mean(lead)
    table["surpassing"] = mean(np.where(np.isnan(lead), np.nan, lead > LEAST_LEAD))
    passed = verdicts["converged_heard"] >= 0
    table["converged"] = mean(passed[rows]) == 1
    arrays = {name: pa.array(np.array(column), from_pandas=True) for name, column in table.items()}

    untimed = nobody | (setup.convergence.schedule == "end") | (not setup.measure.sample)
    for name, counted in TIMES.items():  # for a learner who did not converge: how far that one got
        times = np.where(passed, verdicts[f"converged_{counted}"], verdicts[counted])
        arrays[name] = pa.array(times.reshape(count, -1).max(axis=1), mask=untimed)
    arrays["ranks_ran_away"] = _ran_away(simulation)

    own = {name: _known_mean(batch, rows, judged[name]) for name in batch.plan.own_measures}
    if (shares := simulation.language_shares()) is not None:
        kept = pd.MultiIndex.from_product([range(count), [batch.plan.start]])
        own[STABILITY] = shares.reindex(kept, fill_value=0.0).to_numpy()
    own |= _properties_of_targets(batch) if setup.draws else {}
    groups = np.array([group.settings.name for group in batch.roster.groups])[judged["group"]]
    for name in setup.measure.by_group:
        for group in batch.plan.judged_groups:
            values = np.where(groups == group, judged[name], np.nan)
            own[in_group(name, group)] = _known_mean(batch, rows, values)
    return pa.table(arrays | {name: pa.array(v, from_pandas=True) for name, v in own.items()})


def _known_mean(batch: ReplicateBatch, rows: np.ndarray, values: np.ndarray) -> np.ndarray:
    known = ~np.isnan(values)
    return mean_by_replicate(batch, rows[known], values[known])


def _ran_away(simulation: Simulation) -> np.ndarray:
    """Whether a learner's ranks have spread further than any grammar needs.

    A strict hierarchy needs about six standard deviations of noise between neighbouring ranks.
    Where only the order counts, all ranks may sink together; weights are also measured from 0.
    """
    batch, population = simulation.batch, simulation.population
    rows, groups = batch.learners, batch.roster.groups
    traits, ranks = population.traits[rows], population.ranks[rows]
    spans = np.array([group.rank_span for group in groups])
    low, high = spans.min(), spans.max()
    weighted = ~traits["ordinal"] & ~traits["exponential"]
    growth = np.where(
        weighted,
        abs(ranks).max(axis=1) - max(abs(low), abs(high)),
        np.ptp(ranks, axis=1) - (high - low),
    )
    step = max((np.max(b.settings.plasticity) for b in groups if b.settings.learns), default=0)
    needed = 6 * max(ranks.shape[1], 8) * np.maximum(traits["noise"], max(step, 1))
    return np.bincount(batch.replicate_of[rows], growth > needed, len(batch.replicates)) > 0


def _properties_of_targets(batch: ReplicateBatch) -> dict[str, np.ndarray]:
    """Average each property over each replicate's founders, and over the inputs by frequency."""
    population, rows = batch.population, batch.founders
    inputs = batch.taught[batch.replicate_of_any[rows]]
    keys = streams.key(population.keys[rows], streams.FORMS, 0)
    shares, asked = population.speech(rows, inputs, keys, _SAMPLE, EXACT_IF_CHEAP, BY_KIND)
    by_form = entr(shares.sum(axis=1)) / np.log(2), shares[:, FAST_SPEECH], shares[:, IRREGULAR]
    weights = population.language.frequencies[inputs].reshape(len(batch.replicates), -1)
    return {
        name: np.average(np.add.reduceat(values, asked["first"]).reshape(weights.shape), 1, weights)
        for name, values in zip(TARGET_PROPERTIES, by_form, strict=True)
    }
