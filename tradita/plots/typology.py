"""Figures of chains that start from each language of a typology."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from tradita.environment.measures.catalogue import START
from tradita.plots.style import CHILD, TEACHER, Plot, cell_name, colour, legend, tidy
from tradita.plots.sweeps import facets
from tradita.scenarios.analysis import statistics
from tradita.scenarios.analysis.results import Results

MOST_LANGUAGES, MOST_CELLS, _FAINTEST = 24, 6, 0.01
_MARKERS = "os^Dv<"


def _shown(results: Results, languages: pd.DataFrame) -> tuple[list[str], list[str], str]:
    """Give the other swept keys, the languages that fit in a figure, and a word on the rest."""
    peaks = languages.groupby("language", sort=False)["share"].max()
    names = [name for name in peaks.index if name in peaks.nlargest(MOST_LANGUAGES)]
    cut = f" Only the {len(names)} commonest of {len(peaks)} languages are drawn."
    return [key for key in results.swept if key != START], names, cut * (len(names) < len(peaks))


def fates(results: Results) -> Plot | None:
    if START not in results.swept:
        return None
    languages = results.fates().languages
    keys, names, cut = _shown(results, languages)
    cells = statistics.by_cell(languages, keys)
    cut += f" Only the first {MOST_CELLS} cells are drawn." * (len(cells) > MOST_CELLS)
    cells, entries = cells[:MOST_CELLS], dict[str, Any]()
    figure = Figure((9.5, 1.2 + len(names) * (0.18 + 0.08 * len(cells))), layout="constrained")
    kept, shares = map(tidy, figure.subplots(1, 2, sharey=True))
    for k, (labels, rows) in enumerate(cells):
        rows = rows.set_index("language").loc[names]
        y = np.arange(len(names)) + 0.7 * ((k + 0.5) / len(cells) - 0.5)
        for axes, column in (kept, "stability"), (shares, "share"):
            spans = abs(rows[[f"{column}_low", f"{column}_high"]].T - rows[column]).fillna(0)
            entries[cell_name(keys, labels, "\n") or "chains"] = axes.errorbar(
                rows[column], y, xerr=spans, fmt=_MARKERS[k], markersize=4, color=colour(k), lw=1
            )
    if rows["r_volume"].notna().any():
        places = np.arange(len(names))
        shares.vlines(rows["r_volume"], places - 0.42, places + 0.42, color="black", linewidth=1.5)
        entries["r-volume"] = Line2D([], [], color="black", marker="|", ls="", ms=12, mew=1.5)
    kept.set(xlabel="Share of its own chains that keep it", xlim=(-0.03, 1.03), ylabel="Language")
    shares.set(xlabel="Share of all chains that have it")
    kept.set_yticks(range(len(names)), names)
    kept.set_ylim(len(names) - 0.5, -0.5)
    legend(figure, entries)
    return Plot(
        figure,
        "Which languages survive",
        "In the last generation, with 95% intervals. Equally many chains start from each language."
        + cut,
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


def flows(results: Results) -> Plot | None:
    if START not in results.swept:
        return None
    found = results.fates()
    keys, names, cut = _shown(results, found.languages)
    figure, parts, panels_cut = facets(found.flows, keys, "", "")
    figure.set_figheight(figure.get_figheight() * max(len(names) / 11, 1))
    for axes, part in parts:
        _draw_flows(axes, part, names)
    return Plot(
        figure,
        "What each language turns into",
        "A line's width is the share of a language's chains that end in another, or in itself if "
        f"the line is level. Shares under {_FAINTEST:.0%} are left out.{cut}{panels_cut}",
    )
