"""The look that all figures share."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from tradita.environment.measures.catalogue import OUTCOMES
from tradita.scenarios.analysis.results import Results

# Okabe and Ito's colours, which stay apart for colour-blind readers, and four more.
COLOURS = (
    *("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9"),
    *("#333333", "#999933", "#882255", "#332288", "#999999", "#663300"),
)
CHILD, TEACHER, QUIET = COLOURS[0], COLOURS[1], "#777777"
JSD_COLOURS = "viridis_r"
MOST_PANELS, MOST_LABELS = 12, 6


class Plot(NamedTuple):
    figure: Figure
    title: str
    caption: str


def text(name: Any, most: int = 48) -> str:
    """Make a user's name safe for a label: matplotlib would read $...$ as a formula."""
    shown = f"{name:g}" if isinstance(name, float) else str(name).replace("\n", " ")
    return (shown if len(shown) <= most else shown[: most - 1] + "…").replace("$", r"\$")


def label_of(measure: str) -> str:
    return OUTCOMES.get(measure) or text(measure, 60)


def colour(k: int) -> str:
    return COLOURS[k % len(COLOURS)]


def dashes(k: int) -> str:
    return ("-", "--", ":")[k // len(COLOURS) % 3]


def cell_name(keys: Sequence[str], labels: Sequence[Any], joint: str = ", ") -> str:
    named = (
        text(v) if k == "condition" else f"{key_name(k)} = {text(v)}"
        for k, v in zip(keys, labels, strict=True)
    )
    return joint.join(named)


def key_name(key: str) -> str:
    return text(key.replace("annealing.", ""))


def tidy(axes: Axes) -> Axes:
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(axis="y", color="#e8e8e8", linewidth=0.8)
    axes.set_axisbelow(True)
    axes.tick_params(labelsize=9)
    return axes


def panels(count: int, x: str, y: str, sharey: bool = True) -> tuple[Figure, list[Axes]]:
    columns = count if count <= 3 else 2 if count == 4 else 3
    rows = math.ceil(count / columns)
    size = (7.5, 4.2) if count == 1 else (9.5, 0.9 + 2.7 * rows)
    figure = Figure(figsize=size, layout="constrained")
    grid = figure.subplots(rows, columns, squeeze=False, sharey=sharey).ravel()
    for spare in grid[count:]:
        spare.remove()
    if count == 1:
        grid[0].set(xlabel=x, ylabel=y)
    else:
        figure.supxlabel(x, fontsize=10)
        figure.supylabel(y, fontsize=10)
    return figure, [tidy(axes) for axes in grid[:count]]


def legend(figure: Figure, entries: dict[str, Any], title: str | None = None) -> None:
    figure.legend(
        list(entries.values()), list(entries), loc="outside right upper", frameon=False,
        fontsize=9, title=title, title_fontsize=9, alignment="left",
    )  # fmt: skip


def spans_time(table: pd.DataFrame) -> bool:
    return table["round"].nunique() > 1 or table["generation"].nunique() > 1


def clock(table: pd.DataFrame, agents: pd.DataFrame) -> tuple[pd.Series, np.ndarray]:
    """Count a table's rounds on through the generations, and say where those change."""
    lengths = agents.groupby("generation")["round"].max()
    starts = lengths.cumsum() - lengths
    return table["generation"].map(starts) + table["round"], starts.to_numpy()[1:]


def mark_generations(axes: Axes, starts: np.ndarray) -> None:
    axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    for start in starts if len(starts) <= 40 else ():
        axes.axvline(start, color="#cccccc", linewidth=0.7, zorder=0)


def mark_events(axes: Axes, events: pd.DataFrame, over: pd.DataFrame | None = None) -> None:
    """Draw a labelled line where each event begins: among a table's rounds, or the generations."""
    if over is None:  # a generation is drawn at its end
        times = events["generation"] - 0.5
    else:
        events = events[events["generation"].isin(over["generation"])]
        times = clock(events, over)[0] - 1
    by_time = events["event"].groupby(times).unique()
    for time, names in by_time.items():
        axes.axvline(time, color="black", linestyle=":", linewidth=1, zorder=1)
        if len(by_time) <= MOST_LABELS:
            axes.annotate(
                text(" / ".join(names), 36), (time, 1), (2, -2), xycoords=("data", "axes fraction"),
                textcoords="offset points", rotation=90, ha="left", va="top", fontsize=8,
                color="#444444", in_layout=False,
            )  # fmt: skip


def events_of(results: Results, part: pd.DataFrame) -> pd.DataFrame:
    """Give the events of the cells from which a part of a table comes."""
    if not results.has("events"):
        return pd.DataFrame({"generation": [], "round": [], "event": []})
    if not results.swept:
        return results.events
    return results.events.merge(part[results.swept].drop_duplicates())


def line_with_band(axes: Axes, values: Any, k: int, band: str = "spread") -> Any:
    """Draw the mean of grouped values, with their middle 80% or the mean's 95% interval."""
    mean = values.mean()
    x = mean.index.get_level_values(-1)
    (line,) = axes.plot(x, mean, dashes(k), color=colour(k), marker="o" if len(mean) == 1 else "")
    if (count := values.count()).max() > 1:
        if band == "spread":
            low, high = values.quantile(0.1), values.quantile(0.9)
        else:
            from scipy.special import stdtrit

            half = stdtrit(count - 1, 0.975) * values.sem()
            low, high = mean - half, mean + half
        axes.fill_between(x, low, high, color=colour(k), alpha=0.17, linewidth=0)
    return line
