"""Figures of the two replications, and of speech against speed."""

from typing import Any

import numpy as np
import pandas as pd

from tradita.plots.style import CHILD, Plot, colour, legend, line_with_band, panels, text
from tradita.plots.sweeps import draw_survival, log_axis
from tradita.scenarios import biro, boersma_levelt


def boersma_levelt_plots(tables: dict[str, pd.DataFrame]) -> dict[str, Plot]:
    ranks, (axes,) = panels(1, "Data heard", "Rank")
    entries: dict[str, Any] = {}
    for k, (name, rows) in enumerate(tables["ranks"].groupby("constraint", sort=False)):
        (entries[name],) = axes.plot(rows["data"], rows["mean"], color=colour(k))
        axes.fill_between(
            rows["data"], rows["low"], rows["high"], color=colour(k), alpha=0.17, linewidth=0
        )
    legend(ranks, entries)

    curves, (axes,) = panels(1, "Data heard", "Share produced faithfully")
    by_input = tables["curves"].groupby("input")
    shown = ("CVC", "V", "VC", "CVCC", "CCV")
    entries = {
        word: line_with_band(axes, by_input.get_group(word).groupby("data")["faithful"], k)
        for k, word in enumerate(shown)
    }
    legend(curves, entries, "Input")

    times, (axes,) = panels(1, "Data heard when Faith overtook the constraint", "Learners")
    runs = tables["runs"][list(boersma_levelt.MARKEDNESS)]
    bins = np.arange(0, boersma_levelt.DATA * 0.6, 25)
    entries = {
        c: axes.stairs(*np.histogram(runs[c].dropna(), bins), fill=True, color=colour(k), alpha=0.6)
        for k, c in enumerate(runs)
    }
    legend(times, entries)

    orders, (axes,) = panels(1, "Share of learners", "")
    orders.set_figheight(2.4)
    bars = axes.barh(tables["orders"]["order"], tables["orders"]["share"], color=CHILD)
    axes.bar_label(bars, fmt="{:.1%}", padding=3, fontsize=9)
    axes.invert_yaxis()
    axes.margins(x=0.15)
    axes.grid(False)
    sampled = tables["curves"]["replicate"].max()
    band = "Bands hold the middle 80% of learners."
    return {
        "figure-2": Plot(ranks, "Figure 2: ranks", f"Mean ranks as the data come in. {band}"),
        "figure-3": Plot(
            curves,
            "Figure 3: learning curves",
            f"Five syllable types, for the first {sampled:,} learners; VC may hide V. {band}",
        ),
        "times": Plot(
            times, "Times of acquisition", "When each markedness constraint was first overtaken."
        ),
        "orders": Plot(
            orders,
            "Orders of acquisition",
            "The order in which Faith overtook the constraints; = marks a tie.",
        ),
    }


def biro_plots(tables: dict[str, pd.DataFrame]) -> dict[str, Plot]:
    runs = tables["runs"].assign(t_step=tables["runs"]["t_step"].fillna(0))
    survival, grid = panels(6, "Updates", "Share not yet converged")
    entries = {}
    for axes, ((rule, t_step), cells) in zip(grid, runs.groupby(["rule", "t_step"]), strict=True):
        axes.set_title(f"{rule}, {biro.production_name(t_step or None)}", fontsize=9)
        for k, (grammar, cell) in enumerate(cells.groupby("grammar", sort=False)):
            entries[grammar] = draw_survival(axes, cell["updates"], cell["converged"], k)
        axes.set_xlim(1, max(runs["updates"].max(), 10))
    legend(survival, entries)

    medians, (axes,) = panels(1, "Published median (updates)", "Obtained ÷ published")
    table = tables["comparison"].query("statistic == 'median'").fillna({"t_step": 0})
    entries = {}
    for k, (t_step, rows) in enumerate(table.groupby("t_step")):
        ratio, low, high = (
            rows[column] / rows["published"] for column in ("obtained", "low", "high")
        )
        name = biro.production_name(t_step or None)
        entries[name] = axes.errorbar(
            rows["published"],
            ratio,
            [ratio - low, high - ratio],
            fmt="o",
            color=colour(k),
            capsize=3,
        )
    axes.axhline(1, color="black", linewidth=0.8)
    legend(medians, entries)
    return {
        "medians": Plot(
            medians, "Medians beside the poster's", "Each of the 24 cells, with its 95% interval."
        ),
        "survival": Plot(survival, "Time to converge", "Kaplan-Meier curves, with 95% bands."),
    }


def speed(table: pd.DataFrame) -> Plot:
    """Draw a table that `tradita.speak` made with `t_steps`."""
    inputs = table["input"].unique()[:9]
    figure, grid = panels(len(inputs), "t_step (faster to the right)", "Probability")
    strokes = {"grammatical": "-", "irregular": "--", "fast-speech": ":", "slip": "-."}
    for axes, word in zip(grid, inputs, strict=True):
        own = table[table["input"] == word].groupby("form", sort=False)
        entries = {}
        peaks = own["probability"].max().nlargest(8 if len(inputs) == 1 else 4)
        for k, form in enumerate(peaks[peaks > 0].index):
            rows = own.get_group(form)
            kind = rows.loc[rows["probability"].idxmax(), "kind"]
            line = axes.plot(
                rows["t_step"], rows["probability"], strokes[kind], marker=".", color=colour(k)
            )
            entries[f"{text(form, 24)} ({kind})"] = line[0]
        log_axis(axes)
        axes.set_title(f"/{text(word)}/", fontsize=10)
        if len(inputs) == 1:
            legend(figure, entries)
        else:
            axes.legend(list(entries.values()), list(entries), fontsize=7, frameon=False)
    grid[0].set_ylim(bottom=0)
    return Plot(figure, "Frequency against speed", "The commonest forms of the first nine inputs.")
