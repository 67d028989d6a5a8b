"""What the hard targets of a study have in common."""

import warnings
from collections.abc import Sequence

import pandas as pd
lazy from scipy import stats

from tradita.environment.measures.catalogue import TARGET_PROPERTIES
from tradita.scenarios.analysis.statistics import by_cell, holm
from tradita.scenarios.analysis.variance import DRAWS

HARDEST = 0.2  # the share of the targets that count as hard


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
