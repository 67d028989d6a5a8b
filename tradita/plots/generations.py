"""Figures of transmission: what becomes of a language as it is handed down."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from tradita.environment.measures.catalogue import OUTCOMES
from tradita.language.support.errors import TraditaError
from tradita.plots import style
from tradita.plots.courses import events_of, mark_events, of_items, over_time
from tradita.plots.names import labels
from tradita.plots.style import MOST_SERIES, Plot
from tradita.scenarios.analysis.learners import LEAST_CHANGE, VARIANT, Learners
from tradita.scenarios.analysis.statistics import by_cell
from tradita.scenarios.analysis.transmission import differing_parts
from tradita.wording import cell_name, variant_name

MOST_RUNS, MOST_LANGUAGES, MOST_VARIANTS, MOST_MATRICES = 8, 8, 9, 4
_RAREST = 0.002
_A_LANGUAGE = "A language is an agent's likeliest form for each input, named where they differ."


def form_shares(spoken: pd.DataFrame, who: Sequence[str]) -> pd.DataFrame:
    """Give each form's share of all speech, in each run and generation."""
    run = [*who, "replicate", "generation"]
    tokens = spoken.assign(share=spoken["probability"] * spoken["input_share"])
    totals = tokens.groupby([*run, "form"], sort=False)["share"].sum()
    shares = (totals / totals.groupby(run, sort=False).transform("sum")).reset_index()
    return shares.assign(time=shares["generation"])


def commonest(table: pd.DataFrame, who: Sequence[str]) -> tuple[list[str], str]:
    means = table.groupby([*who, "form", "generation"], sort=False)["share"].mean()
    peak = means.groupby("form", sort=False).max()
    return style.largest(peak[peak > _RAREST], MOST_SERIES, "forms in use", "the commonest")


def draw_shares(axes: Axes, table: pd.DataFrame, forms: Sequence[str]) -> dict[str, Any]:
    entries = {}
    for k, form in enumerate(forms):
        rows = table[table["form"] == form]
        runs = rows.pivot(index="generation", columns="replicate", values="share")
        runs = runs.reindex(columns=table["replicate"].unique(), fill_value=0)
        lines = [np.column_stack([runs.index, runs[r]]) for r in runs.columns[:MOST_RUNS]]
        axes.add_collection(LineCollection(lines, color=style.colour(k), alpha=0.2, linewidth=0.5))
        (entries[form],) = axes.plot(runs.mean(axis=1), **style.stroke(k, len(runs)))
    style.whole_numbers(axes)
    return entries


def _zero(learners: Learners) -> str:
    if learners.spoken["generation"].min() > 0:
        return ""
    aside = ", without their errors where the learners make none" * (
        "without_errors" in learners.spoken
    )
    return f" Generation 0 is the founders{aside}."


def shares(learners: Learners) -> Plot | None:
    if not learners.has_history:
        return None
    table = form_shares(learners.spoken, learners.who)
    forms, fewer_forms = commonest(table, learners.who)
    figure, parts, fewer_panels = style.facets(table, learners.who, "Generation", "Share of speech")
    for axes, part in parts:
        entries = draw_shares(axes, part, forms)
        mark_events(axes, events_of(learners.results, part), part)
    style.legend(figure, entries, "form")
    runs = (
        f" Thick lines are means over replicates, and thin ones the first {MOST_RUNS} single runs: "
        "sudden changes at different times average to a smooth curve."
    )
    return Plot(
        figure,
        "Forms across generations",
        f"Each form's share of all that the learners say, if it ever passes {_RAREST:.1%}."
        f"{runs * (table['replicate'].nunique() > 1)}{_zero(learners)}",
        fewer_forms + fewer_panels,
    )


def variants(learners: Learners) -> Plot | None:
    if not learners.has_history or learners.changing.empty:
        return None
    chosen, left_out = style.foremost(
        learners.changing.index, MOST_VARIANTS, "variants that change", "those that change most"
    )
    names = pd.DataFrame(chosen, columns=VARIANT)
    names["variant"] = [variant_name(*variant) for variant in chosen]
    plot = of_items(
        learners, names.merge(learners.variants), "variant", not learners.who, "probability",
        "Probability, given the input", "Variants across generations",
        f"The forms whose probability ranges over {LEAST_CHANGE} or more, apart from the one that "
        f"each input had at first.{_zero(learners)}", left_out=left_out,
    )  # fmt: skip
    if plot:  # a scale of at least 0.3 keeps small differences looking small
        axes = plot.figure.axes[0]
        top = min(max(axes.get_ylim()[1], 0.3), 1)
        axes.set_ylim(-0.03 * top, 1.03 * top)
    return plot


def drift(learners: Learners) -> Plot | None:
    results = learners.results
    if results.has("change"):
        table, measure = results.change, "jsd_change"
        what = "The JSD between the grammars of all learners, pooled, and the founders'"
    elif results.manifest.format_version == 1 and learners.generations > 1:
        table, measure = learners.at_ends(learners.rows("agents"), "generation"), "jsd_founders"
        what = "The learners' mean JSD from the founders' speech, which errors alone can raise,"
    else:
        return None
    table = table.dropna(subset=measure).assign(time=lambda rows: rows["generation"])
    plot = over_time(
        learners, table, measure, OUTCOMES[measure], "Change since the founders",
        f"{what} at the end of each generation.", *style.lines_and_panels(table, learners.swept),
    )  # fmt: skip
    if plot:  # a scale of at least 0.02 bits keeps the noise round 0 from looking like change
        axes = plot.figure.axes[0]
        axes.set_ylim(-0.0005, max(axes.get_ylim()[1], 0.02))
    return plot


def transitions(learners: Learners) -> Plot | None:
    results, swept, found = learners.results, learners.swept, {}
    if not learners.has_history or results.lacks_agents:
        return None
    cells, fewer_cells = style.picked(learners.cells, MOST_MATRICES, "cells")
    for cell in cells:
        try:
            found[cell] = results.transitions(dict(zip(swept, cell, strict=True)))
        except TraditaError:  # too few generations in this cell, or too many languages
            fewer_cells += f"No matrix could be made for {cell_name(swept, cell)}. "
    if not found:
        return None
    seen = pd.concat(it.counts.sum(axis=1) + it.counts.sum() for it in found.values())
    by_count = seen.groupby(level=0).sum()
    most = MOST_LANGUAGES if len(found) == 1 else 6
    names, fewer = style.largest(by_count, most, "languages", "the commonest")
    numbers = [f"({k})" for k in range(1, len(names) + 1)]
    height = 0.7 + 0.28 * len(names)
    figure, grid = style.panels(
        len(found), "The successor's language", "", height, min(len(found), 2)
    )
    titles = labels((cell_name(swept, cell) for cell in found), 34)
    for axes, title, it in zip(grid, titles, found.values(), strict=True):
        matrix = it.matrix.reindex(index=names, columns=names).set_axis(numbers, axis=1)
        if it.stationary.notna().any():
            matrix["long run"] = it.stationary
        texts = matrix.map(lambda p: f"{p:.2f}" if p >= 0.005 else "<.01" if p > 0 else "")
        style.draw_grid(axes, matrix.to_numpy(), texts.to_numpy(), cmap="Blues", vmin=0, vmax=1)
        axes.set_xticks(range(matrix.shape[1]), matrix.columns)
        axes.set_title(title, fontsize=8)
    rows = list(map("{}  {}".format, labels(differing_parts(names), 36), numbers, strict=True))
    for axes in grid:
        axes.set_yticks(range(len(names)), rows, fontsize=7)
    checks = (
        f"{f'For {cell_name(swept, cell)}: ' * bool(swept)}"
        f"{it.counts.to_numpy().sum():,} successions. {it.check}"
        for cell, it in found.items()
    )
    return Plot(
        figure,
        "Which languages survive",
        "How often a teacher with the language of a row is followed by one with that of a column. "
        f"{_A_LANGUAGE} {' '.join(checks)}",
        fewer + fewer_cells,
    )


def preferences(learners: Learners) -> Plot | None:
    if (table := learners.last_languages) is None:
        return None
    peaks = table.groupby("language", sort=False)["share"].max()
    names, fewer = style.largest(peaks, MOST_LANGUAGES, "languages", "the commonest")
    cells, fewer_cells = style.picked(by_cell(table, learners.swept), MOST_SERIES, "cells")
    height = style.rows_height(len(names), len(cells))
    figure, (axes,) = style.panels(1, "Share of learners", "", height)
    entries = {}
    for k, (cell, rows) in enumerate(cells):
        rows = rows.set_index("language").reindex(names)[["share", "low", "high"]].fillna(0)
        entries[cell_name(learners.swept, cell)] = style.draw_dots(
            axes, range(len(names)), k, len(cells), rows["share"], rows["low"], rows["high"]
        )
    style.name_rows(axes, differing_parts(names), 44)
    if learners.swept:
        style.legend(figure, entries)
    return Plot(
        figure,
        "The languages that learners end with",
        f"{_A_LANGUAGE} Bars are 95% intervals over replicates.",
        fewer + fewer_cells,
    )
