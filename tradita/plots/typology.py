"""Figures of chains that start from each language of a typology."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from tradita.environment.measures.catalogue import START
from tradita.plots import style
from tradita.plots.style import CHILD, MOST_SERIES, TEACHER, Plot
from tradita.scenarios.analysis.learners import Learners
from tradita.scenarios.analysis.statistics import by_cell
from tradita.wording import cell_name

MOST_LANGUAGES, _FAINTEST = 24, 0.01


def _shown(swept: list[str], languages: pd.DataFrame) -> tuple[list[str], list[str], str]:
    """Give the other swept keys, the languages that fit in a figure, and a word on the rest."""
    peaks = languages.groupby("language", sort=False)["share"].max()
    kept, left_out = style.largest(peaks, MOST_LANGUAGES, "languages", "the commonest")
    return [key for key in swept if key != START], [n for n in peaks.index if n in kept], left_out


def fates(learners: Learners) -> Plot | None:
    if START not in learners.swept:
        return None
    languages = learners.results.fates().languages
    keys, names, left_out = _shown(learners.swept, languages)
    cells, fewer = style.picked(by_cell(languages, keys), MOST_SERIES, "cells")
    places, entries = np.arange(len(names)), dict[str, Any]()
    figure, (kept, shares) = style.panels(
        2, "", "Language", style.rows_height(len(names), len(cells))
    )
    for k, (cell, rows) in enumerate(cells):
        rows = rows.set_index("language").loc[names]
        for axes, column in (kept, "stability"), (shares, "share"):
            values = rows[column], rows[f"{column}_low"], rows[f"{column}_high"]
            dots = style.draw_dots(axes, places, k, len(cells), *values)
        entries[cell_name(keys, cell) or "chains"] = dots
    if rows["r_volume"].notna().any():
        shares.vlines(rows["r_volume"], places - 0.42, places + 0.42, color="black", linewidth=1.5)
        entries["r-volume"] = Line2D([], [], color="black", marker="|", ls="", ms=12, mew=1.5)
    kept.set(xlabel="Share of its own chains that keep it", xlim=(-0.03, 1.03))
    shares.set(xlabel="Share of all chains that have it")
    for axes in kept, shares:
        style.name_rows(axes, names)
    style.legend(figure, entries)
    return Plot(
        figure,
        "Which languages survive",
        "In the last generation, with 95% intervals. Equally many chains start from each language.",
        left_out + fewer,
    )


def _draw_flows(axes: Axes, flows: pd.DataFrame, names: list[str]) -> None:
    x = np.linspace(0, 1, 30)
    for start, end, share in flows[[START, "language", "share"]].sort_values("share").to_numpy():
        if share >= _FAINTEST and start in names and end in names:
            y = names.index(start) + (names.index(end) - names.index(start)) * x**2 * (3 - 2 * x)
            ink = CHILD if start == end else TEACHER
            axes.plot(x, y, color=ink, linewidth=9 * share, alpha=0.6, solid_capstyle="butt")
    axes.set_yticks(range(len(names)), names)
    axes.set_xticks([0, 1], ["Founders", "Last learners"])
    axes.set(xlim=(0, 1), ylim=(len(names) - 0.5, -0.5))
    axes.tick_params(labelleft=True, labelright=True, length=0)
    axes.spines[:].set_visible(False)
    axes.grid(False)


def flows(learners: Learners) -> Plot | None:
    if START not in learners.swept:
        return None
    found = learners.results.fates()
    keys, names, left_out = _shown(learners.swept, found.languages)
    figure, parts, fewer = style.facets(found.flows, keys, "", "", 6, height=0.8 + 0.2 * len(names))
    for axes, part in parts:
        _draw_flows(axes, part, names)
    return Plot(
        figure,
        "What each language turns into",
        "A line's width is the share of a language's chains that end in another, or in itself if "
        f"the line is level. Shares under {_FAINTEST:.0%} are left out.",
        left_out + fewer,
    )
