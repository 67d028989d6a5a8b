"""Figures of one community: the first cell's, if there is a sweep."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D

from tradita.environment.measures.catalogue import OUTCOMES
from tradita.plots.style import (
    CHILD,
    QUIET,
    TEACHER,
    Plot,
    clock,
    events_of,
    legend,
    line_with_band,
    mark_events,
    mark_generations,
    panels,
    spans_time,
    text,
)
from tradita.scenarios.analysis.results import Results

MOST_LINES, MOST_SERIES = 200, 12


def first_replicate(table: pd.DataFrame) -> pd.DataFrame:
    return table[table["replicate"] == table["replicate"].min()]


def learners(table: pd.DataFrame) -> pd.DataFrame:
    """The children's rows; or the teachers', where there are no children."""
    children = table[table["role"] == "child"]
    return children if len(children) else table


def draw_jsd(axes: Axes, agents: pd.DataFrame) -> dict[str, Any]:
    """Draw one replicate's JSD over time, and give the legend's entries."""
    time, starts = clock(agents, agents)
    agents = agents[["generation", "agent", "role", "jsd", "jsd_floor"]].assign(time=time)
    own = learners(agents)
    each = max(MOST_LINES // (len(starts) + 1), 5)
    shown = own[own.groupby(["generation", "time"]).cumcount() < each].sort_values(
        ["agent", "time"]
    )
    lines = np.split(shown[["time", "jsd"]].to_numpy(), np.flatnonzero(np.diff(shown["agent"])) + 1)
    axes.add_collection(LineCollection(lines, color=CHILD, alpha=0.3, linewidth=0.8))
    if all(len(line) == 1 for line in lines):
        axes.scatter(shown["time"], shown["jsd"], color=CHILD, alpha=0.3, s=10)
    means = own.groupby(["generation", "time"])[["jsd", "jsd_floor"]].mean().droplevel(0)
    dot, bold = "o" if len(means) == 1 else "", 2.2 if len(starts) < 10 else 1
    entries = {
        "each learner": Line2D([], [], color=CHILD, alpha=0.4, linewidth=0.8),
        "their mean": axes.plot(means["jsd"], color=CHILD, linewidth=bold, marker=dot)[0],
        "sampling floor": axes.plot(means["jsd_floor"], "--", color="black", lw=1, marker=dot)[0],
    }
    if len(own) < len(agents):
        teachers = agents[agents["role"] == "teacher"].groupby(["generation", "time"])["jsd"].mean()
        entries["teachers"] = axes.plot(teachers.droplevel(0), color=TEACHER, linewidth=1)[0]
    mark_generations(axes, starts)
    axes.set_ylim(bottom=0)
    return entries


def jsd(results: Results) -> Plot | None:
    agents = first_replicate(results.cell("agents", results.first_cell)).dropna(subset="jsd")
    if not spans_time(agents):
        return None
    figure, (axes,) = panels(1, "Round", OUTCOMES["jsd"])
    legend(figure, draw_jsd(axes, agents))
    mark_events(axes, events_of(results, agents), agents)
    return Plot(
        figure,
        "Distance from the teachers",
        "Each learner's Jensen-Shannon divergence from the speech of the teachers she hears, in "
        "the first replicate. The floor is what two samples of that speech show by chance alone.",
    )


def ranks(results: Results) -> Plot | None:
    if not spans_time(table := learners(results.cell("ranks", results.first_cell))):
        return None
    time, starts = clock(table, table)
    by_constraint = table.assign(time=time).groupby("constraint", sort=False)
    means = (
        table.groupby(["constraint", "generation", "round"], sort=False)["rank"]
        .mean()
        .groupby(level=0)
    )
    moved = (means.max() - means.min()).nlargest(MOST_SERIES + 3).index
    figure, (axes,) = panels(1, "Round", "Rank")
    entries = {}
    for k, name in enumerate(means.last()[moved].sort_values(ascending=False).index):
        grouped = by_constraint.get_group(name).groupby(["generation", "time"])["rank"]
        entries[text(name, 28)] = line_with_band(axes, grouped, k)
    mark_generations(axes, starts)
    mark_events(axes, events_of(results, table), table)
    legend(figure, entries)
    some = f" Only the {len(moved)} that moved most are drawn." * (
        len(moved) < by_constraint.ngroups
    )
    return Plot(
        figure, "Ranks", "The learners' mean ranks. Bands hold the middle 80% of learners." + some
    )


def curves(results: Results) -> Plot | None:
    if not results.has("curves") or not spans_time(
        table := results.cell("curves", results.first_cell)
    ):
        return None
    time, starts = clock(table, table)
    by_input = table.assign(time=time).groupby("input", sort=False)
    inputs = table["input"].unique()
    if len(inputs) > MOST_SERIES and results.has("forms"):
        shares = (
            results.cell("forms", results.first_cell)
            .groupby("input", sort=False)["input_share"]
            .mean()
        )
        inputs = shares[shares.index.isin(inputs)].nlargest(MOST_SERIES).index
    figure, (axes,) = panels(1, "Round", "Agreement with teachers")
    entries = {}
    for k, word in enumerate(inputs[:MOST_SERIES]):
        grouped = by_input.get_group(word).groupby(["generation", "time"])["agreement"]
        entries[text(word, 28)] = line_with_band(axes, grouped, k)
    mark_generations(axes, starts)
    mark_events(axes, events_of(results, table), table)
    axes.set_ylim(-0.02, 1.02)
    legend(figure, entries, "Input")
    some = f" The {MOST_SERIES} most frequent inputs are drawn." * (by_input.ngroups > MOST_SERIES)
    return Plot(
        figure,
        "Learning curves",
        "For each input, the overlap between a learner's forms and her teachers', averaged over "
        "learners. Sampling keeps it below 1 where speech varies." + some,
    )


def fit(results: Results) -> Plot | None:
    if not results.manifest.total_frequency or not results.has("corpus"):
        return None
    table = results.fit(results.first_cell).dropna(subset="observed")
    if table.empty:
        return None
    figure, (axes,) = panels(1, "Observed probability", "Learned probability")
    axes.plot([0, 1], [0, 1], color=QUIET, linewidth=0.8)
    size = 12 + 130 * table["input_share"] / table["input_share"].max()
    axes.scatter(table["observed"], table["learned"], s=size, color=CHILD, alpha=0.45, linewidths=0)
    return Plot(
        figure,
        "Observed and learned",
        "Each form's probability in the corpus and in the children's speech at the end. Larger "
        f"dots belong to more frequent inputs. {results.likelihood()}",
    )
