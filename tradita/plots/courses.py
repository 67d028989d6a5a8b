"""Figures of how a measure moves over time, for each cell and group."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from tradita.environment.measures.catalogue import OUTCOMES
from tradita.language.theories import THEORIES
from tradita.plots import style
from tradita.plots.names import label
from tradita.plots.style import MOST_PANELS, MOST_SERIES, Plot
from tradita.scenarios.analysis.courses import course
from tradita.scenarios.analysis.learners import Learners, first_replicate
from tradita.scenarios.analysis.results import Results
from tradita.scenarios.analysis.statistics import by_cell
from tradita.wording import input_name, key_name, shown

_MOST_BANDS, _MOST_EVENTS, _MOST_RANKS = 5, 6, 6


def mark_events(axes: Axes, events: pd.DataFrame, rows: pd.DataFrame) -> None:
    """Draw a labelled line where each event begins, on the time axis of these rows."""
    if "round" not in rows or (rows["time"] == rows["generation"]).all():
        times = events["generation"] - 0.5  # a generation is drawn at its end
    elif (rows["time"] == rows["round"]).all() and (events["generation"] == 1).all():
        times = events["round"] - 1
    else:
        per_round = ((rows["time"] - rows["generation"] + 1) / rows["round"]).max()
        times = events["generation"] - 1 + (events["round"] - 1) * per_round
    by_time = events["event"].groupby(times).unique()
    for time, names in by_time.items():
        axes.axvline(time, color="black", linestyle=":", linewidth=1, zorder=1)
        if len(by_time) <= _MOST_EVENTS:
            axes.annotate(
                label(" / ".join(names), 22, 1), (time, 1), (2, -2),
                xycoords=("data", "axes fraction"), textcoords="offset points", rotation=90,
                ha="left", va="top", fontsize=7, color="#444444", in_layout=False,
            )  # fmt: skip


def events_of(results: Results, part: pd.DataFrame) -> pd.DataFrame:
    """Give the events of the cells from which a part of a table comes."""
    if not results.has("events"):
        return pd.DataFrame({"generation": [], "round": [], "event": []})
    if not results.swept:
        return results.events
    return results.events.merge(part[results.swept].drop_duplicates())


def draw_course(axes: Axes, points: pd.DataFrame, k: int, band: bool = True) -> Any:
    """Draw what `course` gives."""
    if band:
        ends = points["time"], points["low"], points["high"]
        axes.fill_between(*ends, color=style.colour(k), alpha=0.15, linewidth=0)
    return axes.plot(points["time"], points["mean"], **style.stroke(k, len(points)))[0]


def over_time(
    learners: Learners, table: pd.DataFrame, value: str, y: str, title: str, caption: str,
    lines: Sequence[str], panels: Sequence[str], left_out: str = "",
) -> Plot | None:  # fmt: skip
    """Draw a line for each combination of `lines`, in a panel for each of `panels`."""
    if table.empty or table.groupby([*learners.swept, "replicate"])["time"].nunique().max() < 2:
        return None
    one_scale = value != "rank" or len(learners.theories) < 2
    series, fewer_lines = style.picked(
        [at for at, _ in by_cell(table, lines)], MOST_SERIES, "lines"
    )
    figure, parts, fewer_panels = style.facets(
        table, panels, learners.time_label, y, sharey=one_scale
    )
    drawn, band = {}, len(series) <= _MOST_BANDS
    for axes, part in parts:
        for at, rows in by_cell(part, lines):
            if at in series:
                drawn[at] = draw_course(axes, points := course(rows, value), series.index(at), band)
        # Panels can look the same and still differ, so each title gives the last value.
        if not lines and len(parts) > 1 and len(points):
            last = f"ends at {points['mean'].iloc[-1]:z.4g}"
            axes.set_title(f"{axes.get_title()}\n({last})", fontsize=8)
        style.whole_numbers(axes)
        mark_events(axes, events_of(learners.results, part), part)
    if lines:
        entries = {at: drawn[at] for at in series if at in drawn}
        style.legend(figure, entries, "; ".join(map(key_name, lines)))
    if learners.design.parts("ages") and "agent" in table:
        caption += " As ages overlap, newborns keep joining the learners, and adults leaving."
    if table["replicate"].nunique() == 1:
        caption += " Bands hold the middle 80% of learners." * band * ("agent" in table)
    else:
        caption += " Bands are 95% intervals over replicates." * band
        stops = True in learners.design.values("convergence", "stop")
        stops &= bool((table["time"] != table["generation"]).any())
        caption += " A run that has stopped keeps its last value." * stops
    return Plot(figure, title, caption, left_out + fewer_lines + fewer_panels)


def of_items(
    learners: Learners, table: pd.DataFrame, item: str, together: bool, *what: str, left_out: str
) -> Plot | None:
    """Draw items as lines in a panel for each body of learners; or, if many, the other way."""
    who = [key for key in learners.who if key in table]
    lines, panels = ([item], who) if together else (who, [item])
    value, y, title, caption = what
    return over_time(learners, table, value, y, title, caption, lines, panels, left_out)


def in_order(table: pd.DataFrame, column: str, names: Sequence[str]) -> pd.DataFrame:
    """Keep the rows that have one of these names, in the order of the names."""
    places = pd.Index(names).get_indexer(table[column])
    return table.iloc[np.argsort(places, kind="stable")[(places < 0).sum() :]]


def value_name(theories: Sequence[str | None]) -> str:
    """Say what the numbers of a grammar are called under these theories."""
    kinds = [THEORIES[theory] for theory in theories if theory]
    names = {"rank" if k.ordinal else "log weight" if k.exponential else "weight" for k in kinds}
    return (names.pop() if len(names) == 1 else "rank or weight").capitalize()


def ranks(learners: Learners) -> Plot | None:
    table = learners.rows("ranks").dropna(subset="rank")
    if left_out := learners.first_replicate_note:
        table = first_replicate(table)
    means = table.groupby(["constraint", *learners.who, "generation", "time"], sort=False)["rank"]
    by_constraint = means.mean().groupby("constraint", sort=False)
    moved = by_constraint.max() - by_constraint.min()
    names, fewer = style.largest(moved, MOST_PANELS, "constraints", "those that moved most")
    names = by_constraint.last()[names].sort_values(ascending=False, kind="stable").index
    what = value_name(learners.theories)
    caption = f"The learners' mean {what.lower()} of each constraint."
    return of_items(
        learners, in_order(table, "constraint", names), "constraint", len(names) <= _MOST_RANKS,
        "rank", what, f"{what}s over time", caption, left_out=left_out + fewer,
    )  # fmt: skip


def curves(learners: Learners) -> Plot | None:
    results = learners.results
    if not results.has("curves"):
        return None
    table = learners.rows("curves").dropna(subset="agreement")
    inputs, why = table["input"].unique(), "the first ones"
    if len(inputs) > MOST_PANELS and results.has("forms"):
        shares = results.forms.groupby("input", sort=False)["input_share"].mean()
        inputs = shares.reindex(inputs).sort_values(ascending=False, kind="stable").index
        why = "the most frequent"
    inputs, left_out = style.foremost(inputs, MOST_PANELS, "inputs", why)
    table = in_order(table, "input", inputs)
    pooled = " All groups of learners are taken together." * (len(learners.groups) > 1)
    plot = of_items(
        learners, table.assign(input=table["input"].map({w: input_name(w) for w in inputs})),
        "input", len(inputs) <= (_MOST_RANKS if results.swept else MOST_SERIES), "agreement",
        "Agreement with teachers", "Learning curves",
        "For each input, the overlap between a learner's forms and the teachers', averaged over "
        f"learners. Sampling keeps it below 1 where speech varies.{pooled}", left_out=left_out,
    )  # fmt: skip
    if plot:
        plot.figure.axes[0].set_ylim(-0.03, 1.03)
    return plot


def progress(learners: Learners) -> Plot | None:
    if len(learners.results.outcomes) < 2:
        return None
    table = learners.rows("agents").dropna(subset="jsd")
    plot = over_time(
        learners, table, "jsd", OUTCOMES["jsd"], "Learning over time",
        "The learners' mean JSD from samples, which chance keeps a little above 0.",
        *style.lines_and_panels(table, learners.who),
    )  # fmt: skip
    if plot:
        plot.figure.axes[0].set_ylim(bottom=0)
    return plot


def groups(learners: Learners) -> Plot | None:
    """Draw the outcome for each group of learners, if it is the user's own or that of one group."""
    outcome = learners.results.report.outcome
    measure, by_generation = outcome.of_agents, learners.generations > 1
    if outcome.column in OUTCOMES or measure not in learners.results.agents:
        return None
    table = learners.rows("agents").dropna(subset=measure)
    if by_generation:
        table = learners.at_ends(table, "generation").assign(time=lambda t: t["generation"])
    when = " at the end of each generation" * by_generation
    return over_time(
        learners, table, measure, style.label_of(measure), "Each group of learners",
        f"The mean of {shown(measure)}{when}.", ["group"], learners.swept,
    )  # fmt: skip
