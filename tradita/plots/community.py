"""Figures of single learners: each one's distance from the teachers, and their fit to a corpus."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D

from tradita.environment.measures.catalogue import OUTCOMES
from tradita.plots import style
from tradita.plots.courses import events_of, mark_events
from tradita.plots.fits import MISSES, MOST_LABELS, draw_agreement, label_misses
from tradita.plots.style import MOST_SERIES, QUIET, Plot
from tradita.scenarios.analysis.courses import to_generations_end, with_time
from tradita.scenarios.analysis.learners import Learners, first_replicate
from tradita.scenarios.analysis.statistics import by_cell

MOST_LINES, MOST_CELLS, _MOST_FITS = 200, 6, 4
TEACHERS_JSD = "A teacher who hears nobody is measured against all the teachers together."


def draw_learners(
    axes: Axes, agents: pd.DataFrame, measure: str, role: str, groups: list[str]
) -> dict[str, Any]:
    """Draw a measure of one replicate's learners over `time`, and give the legend's entries."""
    own, moment = agents[agents["role"] == role], ["generation", "time"]
    entries: dict[str, Any] = {"single learners": Line2D([], [], color=QUIET, linewidth=0.6)}
    each = max(MOST_LINES // max(own["generation"].nunique(), 1) // max(len(groups), 1), 2)
    for (group,), rows in by_cell(own[own["group"].isin(groups)], ["group"]):
        k = groups.index(group)
        some = rows[rows.groupby(moment).cumcount() < each].sort_values(["agent", "time"])
        lines = np.split(
            some[["time", measure]].to_numpy(), np.flatnonzero(np.diff(some["agent"])) + 1
        )
        axes.add_collection(LineCollection(lines, color=style.colour(k), alpha=0.25, linewidth=0.6))
        if all(len(line) == 1 for line in lines):
            axes.scatter(some["time"], some[measure], color=style.colour(k), alpha=0.25, s=6)
        mean = to_generations_end(rows.groupby(moment)[measure].mean()).droplevel(0)
        name = f"mean of {group}" if len(groups) > 1 else "their mean"
        (entries[name],) = axes.plot(mean, **style.stroke(k, len(mean), linewidth=1.8))
    if measure == "jsd":
        floor = own.groupby(moment)["jsd_floor"].mean().droplevel(0)
        (entries["sampling floor"],) = axes.plot(floor, ":", color="black", linewidth=1)
    if role == "child" and len(own) < len(agents):
        teachers = agents[agents["role"] == "teacher"].groupby(moment)[measure].mean().droplevel(0)
        (entries["teachers"],) = axes.plot(teachers, "-.", color=QUIET, linewidth=1)
    style.whole_numbers(axes)
    return entries


def jsd(learners: Learners) -> Plot | None:
    results = learners.results
    agents = first_replicate(results.agents).dropna(subset="jsd")
    if agents.empty:
        return None
    agents = with_time(agents, results.swept)
    if max(rows["time"].nunique() for _, rows in by_cell(agents, results.swept)) < 2:
        return None
    groups, fewer_groups = style.picked(learners.groups, MOST_SERIES, "groups")
    figure, parts, fewer_cells = style.facets(
        agents, results.swept, learners.time_label, OUTCOMES["jsd"], MOST_CELLS
    )
    entries: dict[str, Any] = {}
    for axes, part in parts:
        entries |= draw_learners(axes, part, "jsd", learners.role, groups)
        mark_events(axes, events_of(results, part), part)
    figure.axes[0].set_ylim(bottom=0)
    style.legend(figure, entries)
    many = max(part.loc[part["role"] == learners.role, "agent"].nunique() for _, part in parts)
    return Plot(
        figure,
        "Each learner's distance from the teachers",
        "The JSD between a learner's speech and that of the teachers whom the learner hears. The "
        f"floor is what two samples of the teachers' speech show by chance alone. {TEACHERS_JSD}",
        "From the first replicate. " * (results.manifest.replicates > 1)
        + f"The thin lines are a sample of the {many:,} learners. " * (many > MOST_LINES)
        + fewer_groups
        + fewer_cells,
    )


def fit(learners: Learners) -> Plot | None:
    results, swept = learners.results, learners.swept
    if not results.teaches_corpus:
        return None
    with_corpus = [dict(zip(swept, at, strict=True)) for at, _ in by_cell(results.corpus, swept)]
    cells, left_out = style.picked(with_corpus, _MOST_FITS, "cells")
    table = pd.concat(results.fit(cell).assign(**cell) for cell in cells).dropna(subset="observed")
    if table.empty:
        return None
    table = table.rename(columns={"learned": "model", "input_share": "weight"})
    figure, parts, _ = style.facets(
        table,
        swept,
        "Observed probability",
        "Learned probability",
        columns=1,
        height=3.4 if len(cells) == 1 else 2.1,
    )
    for axes, part in parts:
        draw_agreement(axes, part, 0, table["weight"].max())
        label_misses(axes, part, MOST_LABELS if len(parts) == 1 else 5)
    whose = "last generation's" if learners.generations > 1 else "children's"
    return Plot(
        figure,
        "Observed and learned",
        f"Each form's probability, given its input, in the corpus and in the {whose} speech at the "
        f"end. Larger dots belong to more frequent inputs. {MISSES}",
        left_out,
    )
