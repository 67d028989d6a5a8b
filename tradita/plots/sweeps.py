"""Figures that compare the outcomes of a sweep's cells."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.transforms import offset_copy

from tradita.environment.measures.catalogue import OUTCOMES, TIMES
from tradita.plots import style
from tradita.plots.names import label, labels
from tradita.plots.style import MOST_SERIES, Plot, label_of
from tradita.scenarios.analysis import statistics
from tradita.scenarios.analysis.learners import Learners, centres
from tradita.scenarios.analysis.statistics import by_cell
from tradita.wording import key_name, number, shown

_MOST_ROWS = 40


def _is_numeric(table: pd.DataFrame, key: str) -> bool:
    return table[key].dtype.kind in "if"


def _draw_along_numbers(axes: Axes, rows: pd.DataFrame, key: str, k: int) -> object:
    rows = rows.sort_values(key)
    beyond = rows[rows["centre"].isna()]
    beside = offset_copy(axes.transData, axes.get_figure(), 6 * k - 3, units="points")  # type: ignore[arg-type]
    arrows = beyond[key], beyond["limit"]
    axes.plot(*arrows, marker="$↑$", ls="", ms=9, color=style.colour(k), transform=beside)
    axes.update_datalim(np.column_stack(arrows))
    bars = style.spans(rows["centre"], rows["low"], rows["high"].fillna(rows["limit"]))
    return axes.errorbar(rows[key], rows["centre"], bars, capsize=2, **style.stroke(k, 1))


def _draw_in_rows(axes: Axes, rows: pd.DataFrame, at: np.ndarray, k: int, series: int) -> object:
    beyond = rows["centre"].isna().to_numpy()
    arrows = rows["limit"][beyond], style.dodged(at[beyond], k, series)
    axes.plot(*arrows, marker="$→$", ls="", ms=9, color=style.colour(k))
    high = rows["high"].fillna(rows["limit"])
    return style.draw_dots(axes, at, k, series, rows["centre"], rows["low"], high)


def outcome(learners: Learners) -> Plot | None:
    results = learners.results
    if not results.swept or (table := centres(results)).empty:
        return None
    # The key with most levels goes along the axis; a key of numbers is preferred.
    across = max(results.swept, key=lambda k: table[k].nunique() + 2.5 * _is_numeric(table, k))
    lines, apart = style.lines_and_panels(table, [k for k in results.swept if k != across])
    series, left_out = style.picked([at for at, _ in by_cell(table, lines)], MOST_SERIES, "series")
    levels = list(table[across].unique())
    numeric = _is_numeric(table, across)
    what = results.outcome
    if numeric:
        figure, parts, fewer = style.facets(table, apart, label(key_name(across)), label_of(what))
    else:
        levels, fewer_rows = style.picked(levels, _MOST_ROWS, f"values of {across}")
        size = {"height": style.rows_height(len(levels), len(series)) + 0.3 * bool(apart)}
        figure, parts, fewer = style.facets(
            table[table[across].isin(levels)], apart, label_of(what), "", 6, **size
        )
        left_out += fewer_rows
    entries = {}
    for axes, part in parts:
        for at, rows in (pair for pair in by_cell(part, lines) if pair[0] in series):
            k = series.index(at)
            entries[at] = (
                _draw_along_numbers(axes, rows, across, k)
                if numeric
                else _draw_in_rows(
                    axes, rows, pd.Index(levels).get_indexer(rows[across]), k, len(series)
                )
            )
        if not numeric:
            style.name_rows(axes, levels)
        elif min(levels) > 0 and max(levels) >= 10 * min(levels) and not _evenly_spaced(levels):
            style.log_axis(axes)
        if numeric and len(levels) <= 5:
            axes.set_xticks(levels, map(shown, levels))
        if what == "surpasses_by":
            (axes.axhline if numeric else axes.axvline)(0, color="black", linewidth=0.8)
    if lines:
        style.legend(figure, entries, key_name(lines[0]))
    caption = "Means over replicates, with their 95% intervals."
    if what in TIMES:
        caption = (
            "Kaplan-Meier medians of the slowest learner's time, with their 95% intervals, which "
            "are cut off at the runs' limit. An arrow stands for a median beyond that limit."
        )
    elif results.manifest.replicates == 1:
        caption = "One run of each cell, so there are no intervals."
    return Plot(figure, OUTCOMES.get(what, shown(what)), caption, left_out + fewer)


def _evenly_spaced(levels: list[float]) -> bool:
    steps = np.diff(sorted(levels))
    return len(steps) > 1 and np.allclose(steps, steps[0])


def heatmap(learners: Learners) -> Plot | None:
    results = learners.results
    if len(results.swept) != 2 or (table := centres(results))["centre"].isna().all():
        return None
    down, across = sorted(results.swept, key=lambda key: -table[key].nunique())
    grid = table.set_index([down, across])
    values, limits = (
        grid[column].unstack().loc[table[down].unique(), table[across].unique()]
        for column in ("centre", "limit")
    )
    beyond_limits = limits.map(lambda limit: "" if pd.isna(limit) else f"> {limit:,.0f}")
    texts = values.map(number).where(values.notna(), beyond_limits)
    height = 0.6 + min(0.32 * len(values), 6)
    figure, (axes,) = style.panels(1, label(key_name(across)), label(key_name(down)), height)
    small = len(values) <= 30 and values.shape[1] <= 9
    image = style.draw_grid(axes, values.to_numpy(), texts.to_numpy() if small else None)
    step = len(values) // 30 + 1
    axes.set_yticks(range(0, len(values), step), labels(values.index[::step], 30))
    step = values.shape[1] // 12 + 1
    names = values.columns[::step]
    axes.set_xticks(range(0, values.shape[1], step), labels(names, max(54 // len(names), 6), 4))
    bar = figure.colorbar(image)
    bar.set_label(label(label_of(results.outcome), int(13 * height)), fontsize=8)
    bar.ax.tick_params(labelsize=8)
    centre = "median" if results.outcome in TIMES else "mean"
    beyond = " A white cell's median lies beyond the runs' limit." * bool(
        results.outcome in TIMES and values.isna().any(axis=None)
    )
    return Plot(figure, "The two keys together", f"Each cell's {centre} over replicates.{beyond}")


def draw_survival(
    axes: Axes, times: pd.Series, converged: pd.Series, k: int, start: float = 1
) -> object:
    at, left, low, high = statistics.survival(times.to_numpy(float), converged.to_numpy(bool))
    at = np.maximum(at, 1)
    axes.fill_between(at, low, high, step="post", color=style.colour(k), alpha=0.15, linewidth=0)
    (line,) = axes.step([start, *at], [1, *left], where="post", **style.stroke(k, len(at) + 1))
    style.log_axis(axes)
    axes.set_ylim(0, 1.03)
    return line


def survival(learners: Learners) -> Plot | None:
    results, what = learners.results, learners.results.outcome
    if results.manifest.replicates < 2 or what not in TIMES:
        return None
    if (table := results.outcomes.dropna(subset=what)).empty:
        return None
    lines, apart = style.lines_and_panels(table, results.swept)
    series, left_out = style.picked([at for at, _ in by_cell(table, lines)], MOST_SERIES, "lines")
    figure, parts, fewer = style.facets(table, apart, label_of(what), "Share not yet converged")
    start = max(table[what].min() / 2, 1)
    entries = {
        at: draw_survival(axes, rows[what], rows["converged"], series.index(at), start)
        for axes, part in parts
        for at, rows in by_cell(part, lines)
        if at in series
    }
    if lines:
        style.legend(figure, entries, key_name(lines[0]))
    last = ", in the last generation" * (learners.generations > 1)
    return Plot(
        figure,
        "Time to converge",
        f"Kaplan-Meier curves of each run's slowest learner{last}, with 95% bands. A curve that "
        "stays at 1 had no run converge.",
        left_out + fewer,
    )
