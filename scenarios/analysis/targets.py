"""What the hard targets of a study have in common."""

import warnings
from collections.abc import Sequence

import numpy as np
import pandas as pd
lazy from scipy import stats
lazy from scipy.special import entr

from tradita.agents.engine import streams
from tradita.agents.production.error_kinds import BY_KIND, FAST_SPEECH, IRREGULAR
from tradita.agents.production.speech import EXACT_IF_CHEAP
from tradita.environment.batch import ReplicateBatch
from tradita.environment.measures.catalogue import TARGET_PROPERTIES
from tradita.scenarios.analysis.statistics import by_cell, holm
from tradita.scenarios.analysis.variance import DRAWS

HARDEST, _SAMPLE = 0.2, 2000


def properties_of_targets(batch: ReplicateBatch) -> dict[str, np.ndarray]:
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


def hard_targets(
    outcomes: pd.DataFrame, ranks: pd.DataFrame, swept: Sequence[str], measure: str
) -> pd.DataFrame:
    """A target is a set of teachers' ranks. Its difficulty is the mean of the runs that have it."""
    keys, tables = [key for key in swept if key not in DRAWS], []
    run = ["replicate", *(key for key in swept if key in DRAWS)]
    for (labels, cell), (_, own) in zip(by_cell(outcomes, keys), by_cell(ranks, keys), strict=True):
        earliest = own[own["round"] == own.groupby(run)["round"].transform("min")]
        wide = earliest.pivot_table("rank", run, "constraint", sort=False)
        heights = (wide.rank(axis=1) - 1).add_prefix("height of ")
        runs = heights.join(cell.set_index(run)[[measure, *TARGET_PROPERTIES]])
        targets = runs.groupby(pd.util.hash_pandas_object(wide, index=False)).mean().dropna()
        table = _hardest_and_others(targets.pop(measure), targets)
        tables.append(pd.DataFrame(dict(zip(keys, labels, strict=True)), table.index).join(table))
    return pd.concat(tables, ignore_index=True)


def _hardest_and_others(difficulty: pd.Series, properties: pd.DataFrame) -> pd.DataFrame:
    """Use Welch's test. A rank correlation would be swayed by the many tiny, equally easy JSDs."""
    # Exact values that should be equal differ by rounding, which must not pass for an order.
    properties, difficulty = properties.round(9), difficulty.round(9)
    hard, rows = difficulty > difficulty.quantile(1 - HARDEST), []
    for name in properties if min(hard.sum(), (~hard).sum()) > 1 else ():
        sides = properties[name][hard], properties[name][~hard]
        if any(side.nunique() > 1 for side in sides):
            with warnings.catch_warnings(action="ignore"):  # that one side has no spread
                test = stats.ttest_ind(*sides, equal_var=False)
            hardest, others = (side.mean() for side in sides)
            ends = test.confidence_interval()
            rows.append((name, hardest, others, hardest - others, *ends, test.pvalue))
    columns = ["property", "hardest", "others", "difference", "low", "high", "p"]
    table = pd.DataFrame(rows, columns=columns)
    table["p_holm"] = holm(table["p"].to_numpy(float))
    return table.sort_values("p", ignore_index=True)
