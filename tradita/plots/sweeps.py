"""Figures that compare the cells of a sweep."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullFormatter

from tradita.environment.measures.catalogue import OUTCOMES, TIMES
from tradita.plots.community import MOST_SERIES, learners
from tradita.plots.style import (
    MOST_PANELS,
    Plot,
    cell_name,
    clock,
    colour,
    dashes,
    events_of,
    key_name,
    label_of,
    legend,
    line_with_band,
    mark_events,
    mark_generations,
    panels,
    text,
)
from tradita.scenarios.analysis import statistics
from tradita.scenarios.analysis.results import Results


def facets(
    table: pd.DataFrame, keys: Sequence[str], x: str, y: str
) -> tuple[Figure, list[tuple[Axes, pd.DataFrame]], str]:
    """Make a panel for each combination of these keys, and say if some did not fit."""
    parts = statistics.by_cell(table, keys)
    figure, grid = panels(min(len(parts), MOST_PANELS), x, y)
    for axes, (labels, _) in zip(grid, parts, strict=False):
        axes.set_title(cell_name(keys, labels, "\n"), fontsize=9)
    cut = f" The first {MOST_PANELS} of {len(parts)} panels are drawn." * (len(parts) > MOST_PANELS)
    return figure, [(axes, part) for axes, (_, part) in zip(grid, parts, strict=False)], cut


def series(table: pd.DataFrame, keys: Sequence[str]) -> list[tuple[int, str, pd.DataFrame]]:
    """Split by one key, or none, into as many evenly spaced lines as can be told apart."""
    parts = statistics.by_cell(table, keys)
    parts = parts[:: (len(parts) - 1) // MOST_SERIES + 1]
    return [
        (k, text(labels[0], 28) if labels else "", part) for k, (labels, part) in enumerate(parts)
    ]


def log_axis(axes: Axes) -> None:
    axes.set_xscale("log")
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.10g}"))
    axes.xaxis.set_minor_formatter(NullFormatter())


def _centres(results: Results) -> tuple[pd.DataFrame, str]:
    table = results.summary[results.summary["measure"] == results.outcome]
    return table, "median" if results.outcome in TIMES else "mean"


def outcome(results: Results) -> Plot | None:
    table, centre = _centres(results)
    if not results.swept or table[centre].isna().all():
        return None
    # Numbers go along the axis, in preference to names.
    across, *rest = sorted(results.swept, key=lambda key: table[key].dtype.kind not in "if")
    figure, parts, cut = facets(table, rest[1:], key_name(across), label_of(results.outcome))
    levels, numeric, entries = list(table[across].unique()), table[across].dtype.kind in "if", {}
    for axes, part in parts:
        lines = series(part, rest[:1])
        for k, name, rows in lines:
            rows = rows.sort_values(across) if numeric else rows
            x = (
                rows[across]
                if numeric
                else np.array(list(map(levels.index, rows[across])))
                + 0.1 * (k - (len(lines) - 1) / 2)
            )
            spans = np.maximum(
                [rows[centre] - rows[f"{centre}_low"], rows[f"{centre}_high"] - rows[centre]], 0
            )
            style = dashes(k) if numeric else "none"
            entries[name] = axes.errorbar(
                x,
                rows[centre],
                spans,
                marker="o",
                markersize=4,
                linestyle=style,
                capsize=3,
                color=colour(k),
            )
        if numeric and min(levels) > 0 and max(levels) >= 10 * min(levels):
            log_axis(axes)
        if not numeric:
            tilt: dict[str, Any] = (
                {"rotation": 30, "ha": "right"}
                if sum(len(str(level)) for level in levels) > 60 / len(parts)
                else {}
            )
            axes.set_xticks(range(len(levels)), [text(level, 28) for level in levels], **tilt)
            axes.set_xlim(-0.6, len(levels) - 0.4)
        elif len(levels) <= 8:
            axes.set_xticks(levels, map(text, levels))
        if results.outcome == "surpasses_by":
            axes.axhline(0, color="black", linewidth=0.8)
    if rest:
        legend(figure, entries, key_name(rest[0]))
    how = "Medians with capped runs censored" if centre == "median" else "Means over replicates"
    gaps = " A missing median lies beyond the runs' limit." * bool(table[centre].isna().any())
    return Plot(
        figure,
        OUTCOMES.get(results.outcome, results.outcome),
        f"{how}, and their 95% intervals.{gaps}{cut}",
    )


def heatmap(results: Results) -> Plot | None:
    table, centre = _centres(results)
    if len(results.swept) != 2 or table[centre].isna().all():
        return None
    down, across = results.swept
    grid = table.pivot(index=down, columns=across, values=centre).loc[
        table[down].unique(), table[across].unique()
    ]
    figure, (axes,) = panels(1, key_name(across), key_name(down))
    image = axes.imshow(grid, aspect="auto", origin="lower", cmap="viridis")
    axes.grid(False)
    for ticks, labels in (axes.set_xticks, grid.columns), (axes.set_yticks, grid.index):
        step = len(labels) // 12 + 1
        ticks(range(0, len(labels), step), [text(label, 28) for label in labels[::step]])
    for (row, column), value in np.ndenumerate(grid.to_numpy()) if grid.size <= 100 else ():
        shown = "–" if np.isnan(value) else f"{value:,.0f}" if abs(value) >= 100 else f"{value:.2g}"
        dark = not np.isnan(value) and np.asarray(image.norm(value)) < 0.6
        axes.text(
            column,
            row,
            shown,
            ha="center",
            va="center",
            fontsize=9,
            color="white" if dark else "black",
        )
    figure.colorbar(image, label=label_of(results.outcome))
    return Plot(figure, "The two keys together", f"Each cell's {centre} over replicates.")


def progress(results: Results) -> Plot | None:
    table, swept = learners(results.agents).dropna(subset="jsd"), results.swept
    if (
        len(results.outcomes) < 2
        or table.empty
        or results.cell("agents", results.first_cell)["round"].nunique() < 2
    ):
        return None
    if results.outcomes.groupby(swept or (lambda _: 0))["last_round"].nunique().max() > 1:
        return None  # a mean over the runs that have not yet stopped would mislead
    means = (
        table.groupby([*swept, "replicate", "generation", "round"], sort=False)["jsd"]
        .mean()
        .reset_index()
    )
    figure, parts, cut = facets(means, swept[1:], "Round", OUTCOMES["jsd"])
    entries = {}
    for axes, part in parts:
        for k, name, rows in series(part, swept[:1]):
            time, starts = clock(rows, rows)
            entries[name] = line_with_band(
                axes, rows.groupby(["generation", time])["jsd"], k, "interval"
            )
        mark_generations(axes, starts)
        mark_events(axes, events_of(results, part), part)
    parts[0][0].set_ylim(bottom=0)
    if swept:
        legend(figure, entries, key_name(swept[0]))
    return Plot(
        figure,
        "Learning over time",
        "The learners' mean JSD, with its 95% interval over replicates." + cut,
    )


def draw_survival(axes: Axes, times: pd.Series, converged: pd.Series, k: int) -> object:
    at, left, low, high = statistics.survival(times.to_numpy(float), converged.to_numpy(bool))
    at = np.maximum(at, 1)
    axes.fill_between(at, low, high, step="post", color=colour(k), alpha=0.17, linewidth=0)
    log_axis(axes)
    axes.set_ylim(0, 1.02)
    return axes.step([1, *at], [1, *left], dashes(k), where="post", color=colour(k))[0]


def survival(results: Results) -> Plot | None:
    table, swept = results.outcomes, results.swept
    if results.manifest.replicates < 2 or results.outcome not in TIMES:
        return None
    figure, parts, cut = facets(
        table, swept[1:], label_of(results.outcome), "Share not yet converged"
    )
    entries = {
        name: draw_survival(axes, rows[results.outcome], rows["converged"], k)
        for axes, part in parts
        for k, name, rows in series(part, swept[:1])
    }
    if swept:
        legend(figure, entries, key_name(swept[0]))
    return Plot(
        figure, "Time to converge", "Kaplan-Meier curves over replicates, with 95% bands." + cut
    )
