"""How a value goes over time, with its band."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from tradita.scenarios.analysis.statistics import half_width


def with_time(table: pd.DataFrame, swept: Sequence[str] = (), rounds: int = 0) -> pd.DataFrame:
    """Add `time`: the round; or, with several generations, how many of them have gone by.

    `rounds` is the length of a generation, where the table may not show a whole one.
    """
    if not (rounds or table["generation"].max() > 1):
        return table.assign(time=table["round"])
    if not (rounds or (table["round"] == 0).any()):  # measured only at each generation's end
        return table.assign(time=table["generation"])
    by_key = table["round"].groupby([table[key] for key in swept] or np.zeros(len(table)))
    length = rounds or np.maximum(by_key.transform("max"), 1)
    return table.assign(time=table["generation"] - 1 + table["round"] / length)


def course(rows: pd.DataFrame, value: str) -> pd.DataFrame:
    """Give a value's `mean` at each `time`, with a band from `low` to `high`.

    The band holds the middle 80% of one run's learners, or the 95% interval over several runs.
    Every mean is over the same runs: one that has stopped keeps its last value, and a time at
    which another was not measured is left out.
    """
    if rows["replicate"].nunique() == 1:
        values = rows.groupby(["generation", "time"])[value]
        ends = {"low": values.quantile(0.1), "high": values.quantile(0.9)}
        return to_generations_end(pd.DataFrame({"mean": values.mean(), **ends})).reset_index()
    runs = rows.groupby(["generation", "time", "replicate"])[value].mean().unstack()
    by_generation = runs.groupby(level="generation")
    runs = runs.mask(by_generation.bfill().isna(), by_generation.ffill()).dropna()
    points = mean_with_interval(runs)
    if value != "rank" and rows[value].between(0, 1).all():  # a share cannot leave those bounds
        points = points.clip(0, 1)
    return to_generations_end(points).reset_index()


def to_generations_end(points: Any) -> Any:
    """Carry a generation that stopped early to its end, or a line would rise to the next one."""
    lasts = points.groupby(level="generation").tail(1)
    generations, times = (lasts.index.get_level_values(level) for level in (0, 1))
    early = lasts[(times < generations) & (generations < generations.max())]
    ends = [early.index.get_level_values(0)] * 2
    early = early.set_axis(pd.MultiIndex.from_arrays(ends, names=points.index.names))
    return pd.concat([points, early]).sort_index() if len(early) else points


def mean_with_interval(runs: pd.DataFrame) -> pd.DataFrame:
    """Give the mean of each row over its columns, with Student's 95% interval."""
    mean, half = runs.mean(axis=1), half_width(runs.sem(axis=1), runs.shape[1])
    return pd.DataFrame({"mean": mean, "low": mean - half, "high": mean + half})
