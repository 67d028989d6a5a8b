"""Figures of transmission: what becomes of a language as it is handed down."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from tradita.environment.measures.catalogue import OUTCOMES
from tradita.language.support.errors import TraditaError
from tradita.plots.community import MOST_SERIES, learners
from tradita.plots.style import (
    CHILD,
    Plot,
    cell_name,
    colour,
    events_of,
    key_name,
    label_of,
    legend,
    line_with_band,
    mark_events,
    panels,
    spans_time,
    text,
    tidy,
)
from tradita.plots.sweeps import facets, series
from tradita.scenarios.analysis import statistics, transmission
from tradita.scenarios.analysis.results import Results

MOST_FORMS, MOST_RUNS, MOST_LANGUAGES = 9, 8, 10


def form_shares(founders: pd.DataFrame, forms: pd.DataFrame, swept: list[str]) -> pd.DataFrame:
    """Each form's share of the learners' speech. Generation 0 is the founders."""
    spoken = pd.concat([founders.assign(generation=0), learners(forms)])
    run = [*swept, "replicate", "generation"]
    tokens = spoken.assign(share=spoken["probability"] * spoken["input_share"])
    totals = tokens.groupby([*run, "form"], sort=False)["share"].sum()
    return (totals / totals.groupby(run, sort=False).transform("sum")).reset_index()


def _has_generations(results: Results) -> bool:
    return bool(results.agents["generation"].max() > 1)


def commonest(table: pd.DataFrame, swept: list[str]) -> pd.Index:
    means = table.groupby([*swept, "form", "generation"], sort=False)["share"].mean()
    peak = means.groupby("form", sort=False).max()
    return peak[peak > 0.002].nlargest(MOST_FORMS).index


def draw_shares(axes: Axes, table: pd.DataFrame, forms: pd.Index) -> dict[str, Any]:
    entries = {}
    for k, form in enumerate(forms):
        runs = table[table["form"] == form].pivot(
            index="generation", columns="replicate", values="share"
        )
        lines = [np.column_stack([runs.index, runs[r]]) for r in runs.columns[:MOST_RUNS]]
        axes.add_collection(LineCollection(lines, color=colour(k), alpha=0.25, linewidth=0.6))
        (entries[text(form, 28)],) = axes.plot(runs.mean(axis=1), color=colour(k), linewidth=2)
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
    return entries


def shares(results: Results) -> Plot | None:
    if not (_has_generations(results) and results.has("forms")):
        return None
    table = form_shares(results.founders, results.forms, results.swept)
    forms = commonest(table, results.swept)
    figure, parts, cut = facets(table, results.swept, "Generation", "Share of speech")
    for axes, part in parts:
        entries = draw_shares(axes, part, forms)
        mark_events(axes, events_of(results, part))
    legend(figure, entries, "Form")
    return Plot(
        figure,
        "Forms across generations",
        f"Thick lines are means over replicates, and thin ones the first {MOST_RUNS} single runs: "
        "sudden changes at different times average to a smooth curve. Generation 0 is the founders."
        + cut,
    )


def drift(results: Results) -> Plot | None:
    swept = results.swept
    if results.has("change"):
        table, measure = results.change, "jsd_change"
        what = "The JSD between the learners' grammars, pooled, and the founders'"
    elif results.manifest.format_version == 1 and _has_generations(results):
        table, measure = learners(results.agents).dropna(subset="jsd_founders"), "jsd_founders"
        run = [*swept, "replicate", "generation"]
        ends = table[table["round"] == table.groupby(run)["round"].transform("max")]
        table = ends.groupby(run, sort=False)[measure].mean().reset_index()
        what = "The learners' mean JSD from the founders' speech, which errors alone can raise,"
    else:
        return None
    if table.empty:
        return None
    figure, parts, cut = facets(table, swept[1:], "Generation", OUTCOMES[measure])
    entries = {}
    for axes, part in parts:
        for k, name, rows in series(part, swept[:1]):
            entries[name] = line_with_band(axes, rows.groupby("generation")[measure], k, "interval")
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
        mark_events(axes, events_of(results, part))
    # A scale of at least 0.02 bits keeps the noise round 0 from looking like change.
    parts[0][0].set_ylim(-0.0005, max(parts[0][0].get_ylim()[1], 0.02))
    if swept:
        legend(figure, entries, key_name(swept[0]))
    return Plot(
        figure,
        "Change since the founders",
        f"{what} at the end of each generation, with its 95% interval over replicates." + cut,
    )


def groups(results: Results) -> Plot | None:
    """Draw the outcome for each group of learners, if it is the user's own or that of one group."""
    outcome, swept = results.report.outcome, results.swept
    measure, run = outcome.of_agents, [*swept, "replicate", "generation"]
    if outcome.column in OUTCOMES or measure not in results.agents:
        return None
    table, by_generation = (
        learners(results.agents).dropna(subset=measure),
        _has_generations(results),
    )
    if by_generation:
        table = table[table["round"] == table.groupby(run)["round"].transform("max")]
    if not spans_time(table):
        return None
    means = table.groupby([*run, "round", "group"], sort=False)[measure].mean().reset_index()
    time, names = "generation" if by_generation else "round", list(means["group"].unique())
    figure, parts, cut = facets(means, swept, time.capitalize(), label_of(measure))
    entries = {}
    for axes, part in parts:
        for name, rows in part[part["group"].isin(names[:MOST_SERIES])].groupby("group"):
            values = rows.groupby(time)[measure]
            entries[name] = line_with_band(axes, values, names.index(name), "interval")
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
        mark_events(axes, events_of(results, part), None if by_generation else part)
    legend(figure, {text(name, 40): entries[name] for name in names[:MOST_SERIES]}, "Group")
    when = " at the end of each generation" * by_generation
    some = f" The first {MOST_SERIES} groups are drawn." * (len(names) > MOST_SERIES)
    return Plot(
        figure,
        "Each group of learners",
        f"The mean of {measure}{when}, with its 95% interval over replicates.{some}{cut}",
    )


def transitions(results: Results) -> Plot | None:
    if not (_has_generations(results) and results.has("forms")) or results.lacks_agents:
        return None
    try:
        counts, matrix, stationary = found = results.transitions(results.first_cell)
    except TraditaError:  # too few generations in this cell, or too many languages
        return None
    names, size = list(counts.index[:MOST_LANGUAGES]), min(len(counts), MOST_LANGUAGES)
    figure = Figure(figsize=(9.5, 1.6 + 0.36 * max(size, 4)), layout="constrained")
    grid, bars = figure.subplots(1, 2, width_ratios=[3, 1], sharey=True)
    shown = matrix.loc[names, names].to_numpy()
    grid.imshow(shown, cmap="Blues", vmin=0, vmax=1, aspect="auto")
    for (row, column), p in np.ndenumerate(shown):
        label = f"{p:.2f}" if p >= 0.005 else "<.01" if p > 0 else ""
        grid.text(
            column,
            row,
            label,
            ha="center",
            va="center",
            fontsize=8,
            color="white" if p > 0.6 else "black",
        )
    grid.set_yticks(
        range(size), [f"{text(name, 64)}  ({k + 1})" for k, name in enumerate(names)], fontsize=8
    )
    grid.set_xticks(range(size), [f"({k + 1})" for k in range(size)], fontsize=8)
    grid.set(xlabel="The successor's language", ylabel="A teacher's language")
    tidy(bars).barh(range(size), stationary[names].fillna(0), color=CHILD)
    bars.set(xlabel="Stationary share")
    bars.grid(False)
    if stationary.isna().all():
        bars.remove()
    some = f" The {size} commonest of {len(counts)} languages are drawn." * (size < len(counts))
    return Plot(
        figure,
        "Which languages survive",
        "A language is an agent's likeliest form for each input. The matrix is estimated from "
        f"{counts.to_numpy().sum():,} successions. {found.check}{some}",
    )


def preferences(results: Results) -> Plot | None:
    if results.manifest.replicates < 20 or not results.has("forms"):
        return None
    forms = learners(results.forms)
    runs, inputs = forms.groupby([*results.swept, "replicate"]), forms["input"].nunique()
    if inputs > 12 or runs["input"].nunique().min() < inputs:
        return None
    last = forms["generation"] == runs["generation"].transform("max")
    labelled = transmission.languages(forms[last], results.swept)
    names = labelled["language"].value_counts().index[:MOST_LANGUAGES]
    cells = statistics.by_cell(labelled, results.swept)[:6]
    figure, (axes,) = panels(1, "Share of learners", "")
    entries = {}
    for k, (labels, rows) in enumerate(cells):
        share = rows["language"].value_counts(normalize=True).reindex(names, fill_value=0)
        at = np.arange(len(names)) + 0.8 * (k + 0.5) / len(cells) - 0.4
        entries[cell_name(results.swept, labels, "\n")] = axes.barh(
            at, share, 0.8 / len(cells), color=colour(k)
        )
    axes.set_yticks(range(len(names)), [text(name, 56) for name in names], fontsize=8)
    axes.invert_yaxis()
    axes.grid(False)
    if results.swept:
        legend(figure, entries)
    return Plot(
        figure,
        "The languages that learners end with",
        "A language is a learner's likeliest form for each input. The commonest are drawn, for "
        "up to six cells.",
    )
