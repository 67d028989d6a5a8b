"""The look that all figures share. They fit the width of an A4 page, and can be read in grey."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter

from tradita.environment.measures.catalogue import OUTCOMES
from tradita.plots.names import label, labels
from tradita.scenarios.analysis.statistics import by_cell
from tradita.wording import cell_name, key_name, listed, shown

# Okabe and Ito's colours, which stay apart for colour-blind readers, and six more.
COLOURS = (
    *("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9"),
    *("#333333", "#999933", "#882255", "#332288", "#999999", "#663300"),
)
MARKERS = "os^DvPX<>*hp"
_DASHES = ("-", (0, (5, 2)), (0, (1, 1.2)), (0, (6, 1.5, 1, 1.5)))
CHILD, TEACHER, QUIET = COLOURS[0], COLOURS[1], "#777777"
SHADES = "viridis_r"
WIDTH = 7.2  # inches
MOST_PANELS, MOST_SERIES = 16, 9
_MOST_SIDE_BY_SIDE = 6  # the levels of a key that are drawn in one panel, if there is a choice


class Plot(NamedTuple):
    figure: Figure
    title: str
    caption: str
    left_out: str = ""  # what the figure does not show, which it then says itself


def label_of(measure: str) -> str:
    return OUTCOMES.get(measure) or label(measure)


def colour(k: int) -> str:
    return COLOURS[k % len(COLOURS)]


def marker(k: int) -> str:
    return MARKERS[k % len(MARKERS)]


def stroke(k: int, points: int, **changes: Any) -> dict[str, Any]:
    """Style a line. Its markers are staggered, so that lines which coincide can all be seen."""
    step = max(points // 6, 1)
    return {
        "color": colour(k),
        "linestyle": _DASHES[k % len(_DASHES)],
        "linewidth": 1.4,
        "marker": marker(k),
        "markersize": 4.5,
        "markerfacecolor": "none" if k % 2 else colour(k),
        "markevery": (round(k * 0.382 * step) % step, step),
    } | changes


def picked[T](items: Sequence[T], most: int, what: str) -> tuple[list[T], str]:
    """Take as many evenly spaced items as can be told apart, and say so if that is not all."""
    if len(items) <= most:
        return list(items), ""
    places = np.linspace(0, len(items) - 1, most).round().astype(int)
    return [items[k] for k in places], f"{most} of {len(items):,} {what} are drawn. "


def foremost[T](items: Sequence[T], most: int, what: str, why: str) -> tuple[list[T], str]:
    note = f"{most} of {len(items):,} {what} are drawn: {why}. "
    return list(items[:most]), note * (len(items) > most)


def largest(sizes: pd.Series, most: int, what: str, why: str) -> tuple[list[Any], str]:
    """Take the labels of the largest values, from the top down."""
    return foremost(sizes.sort_values(ascending=False, kind="stable").index, most, what, why)


def lines_and_panels(table: pd.DataFrame, keys: Sequence[str]) -> tuple[list[str], list[str]]:
    """Choose the key whose levels share a panel; the other keys make the panels."""
    levels = {key: table[key].nunique() for key in keys}
    few = [key for key in keys if levels[key] <= _MOST_SIDE_BY_SIDE]
    fitting = [key for key in keys if levels[key] <= MOST_SERIES or levels[key] > MOST_PANELS]
    if "group" in few:
        lines = ["group"]
    else:
        lines = [max(few, key=levels.__getitem__)] if few else fitting[:1]
    return lines, [key for key in keys if key not in lines]


def tidy(axes: Axes) -> Axes:
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(axis="y", color="#e8e8e8", linewidth=0.8)
    axes.set_axisbelow(True)
    axes.tick_params(labelsize=8)
    return axes


def _columns(count: int) -> int:
    return count if count <= 3 else 2 if count == 4 else 3 if count <= 9 else 4


def panels(
    count: int,
    x: str,
    y: str,
    height: float | None = None,
    columns: int | None = None,
    sharey: bool = True,
) -> tuple[Figure, list[Axes]]:
    """`height` is that of one row of panels."""
    columns = columns or _columns(count)
    rows = math.ceil(count / columns)
    height = height or (3.4 if count == 1 else 2.5 if rows == 1 else 1.9 if columns < 4 else 1.6)
    figure = Figure(figsize=(WIDTH, 0.6 + height * rows), layout="constrained")
    grid = figure.subplots(rows, columns, squeeze=False, sharey=sharey).ravel()
    for spare in grid[count:]:
        spare.remove()
    # A label under the whole figure would stand where the legend does.
    bottom = grid[(rows - 1) * columns : count]
    for axes in bottom if len(x) < 80 / columns else [bottom[(len(bottom) - 1) // 2]]:
        axes.set_xlabel(x, fontsize=9)
    if rows == 1:
        grid[0].set_ylabel(y if count == 1 else label(y, 32), fontsize=9)
    elif y:
        figure.supylabel(y, fontsize=9)
    return figure, [tidy(axes) for axes in grid[:count]]


def facets(
    table: pd.DataFrame, keys: Sequence[str], x: str, y: str, most: int = MOST_PANELS, **size: Any
) -> tuple[Figure, list[tuple[Axes, pd.DataFrame]], str]:
    """Make a panel for each combination of these keys, and say if some did not fit."""
    parts, left_out = picked(by_cell(table, keys), most, "panels")
    figure, grid = panels(len(parts), x, y, **size)
    width = 90 // (size.get("columns") or _columns(len(parts)))
    names = [cell_name(keys, cell) for cell, _ in parts]
    if len(keys) > 1 and max(map(len, names)) > width * len(keys) - 4:
        names = [shown(cell) for cell, _ in parts]
        left_out += f"A panel's title gives {listed(map(key_name, keys))}. "
    titles = labels(names, width, max(len(keys), 2))
    for axes, title in zip(grid, titles, strict=True):
        axes.set_title(title, fontsize=8)
    return figure, [(axes, part) for axes, (_, part) in zip(grid, parts, strict=True)], left_out


def legend(figure: Figure, entries: Mapping[Any, Any], title: str | None = None) -> None:
    """Put a legend under the figure. `entries` has each line by its full name."""
    names = labels(entries, 46)
    longest = max(len(line) for name in names for line in name.split("\n"))
    columns = max(min(int(WIDTH / (0.6 + 0.066 * longest)), len(names)), 1)
    rows = math.ceil(len(names) / columns)
    lines = rows * max(name.count("\n") + 1 for name in names) + bool(title)
    figure.set_figheight(figure.get_figheight() + 0.17 * lines)
    figure.legend(
        list(entries.values()), names, loc="outside lower center", frameon=False,
        ncols=math.ceil(len(names) / rows), fontsize=8, title=title and label(title, 90),
        title_fontsize=8, handlelength=3, columnspacing=1.5,
    )  # fmt: skip


def whole_numbers(axes: Axes) -> None:
    axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))


def log_axis(axes: Axes) -> None:
    axes.set_xscale("log")
    if axes.dataLim.x1 < 30 * axes.dataLim.x0:  # powers of ten alone would be too few
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.10g}"))
    axes.xaxis.set_minor_formatter(NullFormatter())


def name_rows(axes: Axes, names: Sequence[Any], width: int = 34) -> None:
    """Make each name a row, from the top down, for `draw_dots`."""
    axes.set_yticks(range(len(names)), labels(names, width))
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.grid(False)
    axes.grid(axis="x", color="#e8e8e8", linewidth=0.8)
    for row in range(1, len(names), 2):
        axes.axhspan(row - 0.5, row + 0.5, color="#f4f4f4", linewidth=0, zorder=0)


def rows_height(rows: int, series: int) -> float:
    return 0.3 + rows * max(0.3, 0.1 + 0.075 * series)


def dodged(rows: Any, k: int, series: int) -> np.ndarray:
    return np.asarray(rows) + 0.75 * ((k + 0.5) / series - 0.5)


def spans(values: Any, low: Any, high: Any) -> np.ndarray:
    """Give an interval as Matplotlib's error bars take it."""
    return np.nan_to_num(np.maximum([values - low, high - values], 0))


def draw_dots(axes: Axes, rows: Any, k: int, series: int, values: Any, low: Any, high: Any) -> Any:
    """Draw the k-th of several series as a dot with its interval, in each of these rows."""
    style = stroke(k, 1, linestyle="none", linewidth=1)
    return axes.errorbar(values, dodged(rows, k, series), xerr=spans(values, low, high), **style)


def draw_grid(axes: Axes, values: np.ndarray, texts: np.ndarray | None, **colours: Any) -> Any:
    """Draw a matrix in shades, with its values written in."""
    image = axes.imshow(values, aspect="auto", **colours)
    axes.grid(False)
    for (row, column), text in np.ndenumerate(texts) if texts is not None else ():
        *ink, opacity = image.cmap(image.norm(values[row, column]))
        dark = opacity and np.dot(ink, [0.3, 0.59, 0.11]) < 0.5
        style: dict[str, Any] = {"fontsize": 7.5, "color": "white" if dark else "black"}
        axes.text(column, row, text, ha="center", va="center", **style)
    return image
