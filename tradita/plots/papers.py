"""Figures of the two replications, and of speech against speed."""

import numpy as np
import pandas as pd

from tradita.plots import style
from tradita.plots.courses import draw_course
from tradita.plots.names import labels
from tradita.plots.style import CHILD, Plot, legend, panels
from tradita.plots.sweeps import draw_survival
from tradita.scenarios import biro, boersma_levelt
from tradita.wording import input_name, shown


def boersma_levelt_plots(tables: dict[str, pd.DataFrame]) -> dict[str, Plot]:
    ranks, (axes,) = panels(1, "Data heard", "Rank")
    by_constraint = (
        tables["ranks"].rename(columns={"data": "time"}).groupby("constraint", sort=False)
    )
    legend(
        ranks, {name: draw_course(axes, rows, k) for k, (name, rows) in enumerate(by_constraint)}
    )

    curves, (axes,) = panels(1, "Data heard", "Share produced faithfully")
    by_input, entries = tables["curves"].groupby("input"), {}
    for k, word in enumerate(("CVC", "V", "VC", "CVCC", "CCV")):
        shares = by_input.get_group(word).groupby("data")["faithful"]
        points = {"mean": shares.mean(), "low": shares.quantile(0.1), "high": shares.quantile(0.9)}
        entries[word] = draw_course(axes, pd.DataFrame(points).reset_index(names="time"), k)
    legend(curves, entries, "input")

    times, (axes,) = panels(1, "Data heard when Faith overtook the constraint", "Learners")
    bins, entries = np.arange(0, boersma_levelt.DATA * 0.6, 25), {}
    for k, name in enumerate(boersma_levelt.MARKEDNESS):
        counts = np.histogram(tables["runs"][name].dropna(), bins)[0]
        look = style.stroke(k, 1, markevery=[int(counts.argmax())])
        (entries[name],) = axes.step(bins[:-1] + 12.5, counts, where="mid", **look)
    legend(times, entries)

    table = tables["orders"]
    orders, (axes,) = panels(1, "Share of learners", "", style.rows_height(len(table), 1))
    bars = axes.barh(range(len(table)), table["share"], color=CHILD)
    axes.bar_label(bars, fmt="{:.1%}", padding=3, fontsize=8)
    style.name_rows(axes, list(table["order"]), 60)
    axes.margins(x=0.15)
    sampled = tables["curves"]["replicate"].max()
    band = "Bands hold the middle 80% of learners."
    return {
        "figure-2": Plot(ranks, "Figure 2: ranks", f"Mean ranks as the data come in. {band}"),
        "figure-3": Plot(
            curves,
            "Figure 3: learning curves",
            f"The paper's five syllable types, for the first {sampled:,} learners. {band}",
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
        axes.set_title(f"{rule}, {biro.production_name(t_step or None)}", fontsize=8)
        for k, (grammar, cell) in enumerate(cells.groupby("grammar", sort=False)):
            entries[grammar] = draw_survival(axes, cell["updates"], cell["converged"], k)
        axes.set_xlim(1, max(runs["updates"].max(), 10))
    legend(survival, entries)

    table = tables["comparison"].query("statistic == 'median'")
    limit, rows = runs["updates"].max(), np.arange(len(table))
    medians, (axes,) = panels(1, "Median updates until convergence", "", 0.2 * len(table) + 0.3)
    ends = table["low"].fillna(limit), table["high"].fillna(limit)
    entries = {
        "obtained": style.draw_dots(axes, rows, 0, 1, table["obtained"], *ends),
        "published": style.draw_dots(axes, rows, 1, 2, *[table["published"]] * 3),
    }
    if (beyond := table["obtained"].isna().to_numpy()).any():
        (entries["obtained, beyond the limit"],) = axes.plot(
            np.full(beyond.sum(), limit), rows[beyond], marker="$→$", ls="", ms=9, color=CHILD
        )
    style.log_axis(axes)
    style.name_rows(axes, list(table["quantity"].str.partition(":")[0]), 40)
    legend(medians, entries)
    return {
        "medians": Plot(
            medians, "Medians beside the poster's", "Each of the 24 cells, with its 95% interval."
        ),
        "survival": Plot(survival, "Time to converge", "Kaplan-Meier curves, with 95% bands."),
    }


def speed(table: pd.DataFrame) -> Plot:
    """Draw a table that `tradita.speak` made with `t_steps`."""
    inputs, left_out = style.foremost(table["input"].unique(), 9, "inputs", "the first ones")
    figure, grid = panels(len(inputs), "t_step (higher is faster)", "Probability")
    most, cut = 8 if len(inputs) == 1 else 4, False
    for axes, word, title in zip(grid, inputs, labels(map(input_name, inputs)), strict=True):
        own = table[table["input"] == word].groupby("form", sort=False)
        peaks, entries = own["probability"].max(), {}
        cut |= (peaks > 0).sum() > most
        for k, form in enumerate(peaks[peaks > 0].nlargest(most).index):
            rows = own.get_group(form)
            kind = rows.loc[rows["probability"].idxmax(), "kind"]
            (entries[f"{shown(form)} ({kind})"],) = axes.plot(
                rows["t_step"], rows["probability"], **style.stroke(k, len(rows))
            )
        style.log_axis(axes)
        axes.set_title(title, fontsize=9)
        if len(inputs) == 1:
            legend(figure, entries)
        else:
            axes.legend(list(entries.values()), labels(entries, 22), fontsize=6, frameon=False)
    grid[0].set_ylim(bottom=0)
    left_out += f"The {most} commonest forms of an input are drawn. " * bool(cut)
    return Plot(figure, "Frequency against speed", "", left_out)
