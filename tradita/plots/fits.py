"""Figures of a fitted grammar."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from tradita.agents.fitting.fit import Fit, clearly_worse
from tradita.plots import style
from tradita.plots.names import labels
from tradita.plots.style import QUIET, Plot
from tradita.wording import shown, variant_name

MOST_LABELS, _MISS = 8, 0.05
MISSES = f"The worst misses of over {_MISS} are named, one for each input."


def draw_agreement(axes: Axes, table: pd.DataFrame, k: int, heaviest: float) -> Any:
    """Draw each form's `observed` probability against the `model`'s."""
    axes.plot([0, 1], [0, 1], color=QUIET, linewidth=0.8)
    sizes = 10 + 90 * table["weight"] / heaviest
    look = {"marker": style.marker(k), "alpha": 0.45, "linewidths": 0}
    return axes.scatter(table["observed"], table["model"], sizes, style.colour(k), **look)  # type: ignore[arg-type]


def label_misses(axes: Axes, table: pd.DataFrame, most: int = MOST_LABELS) -> None:
    """Name the forms that are too rare in the model, in a margin where no label covers a dot."""
    # Where one form of an input is too rare another is too common, so one label will do for each.
    misses = table.assign(miss=table["observed"] - table["model"]).query("miss > @_MISS")
    worst = misses.sort_values("miss", ascending=False).drop_duplicates("input")
    worst = worst.head(most).sort_values(["model", "observed"], ascending=[True, False])
    names = labels(map(variant_name, worst["input"], worst["form"], strict=True), 32)
    axes.set(xlim=(-0.04, 1.55), xticks=np.linspace(0, 1, 6))
    axes.spines["bottom"].set_bounds(-0.04, 1.04)
    axes.grid(False)
    gap, height = 0.92 / most, -np.inf
    for k, (row, name) in enumerate(zip(worst.itertuples(), names, strict=True)):
        height = min(max(row.model, height + gap), 1 - gap * (len(names) - 1 - k))
        axes.annotate(
            name, (row.observed, row.model), (1.1, height), va="center", fontsize=7.5,
            in_layout=False,
            arrowprops={"arrowstyle": "-", "lw": 0.5, "color": QUIET, "relpos": (0, 0.5)},
        )  # fmt: skip


def agreement(fit: Fit) -> Plot:
    table = fit.forms.dropna(subset="observed").query("observed > 0 or fitted > 0.001")
    rates = table.get("rate", pd.Series("", table.index))
    tokens = table.groupby([rates, "input"])["count"].transform("sum")
    table = table.assign(weight=tokens, model=table["fitted"])
    figure, (axes,) = style.panels(1, "Observed probability", "Fitted probability")
    entries = {
        rate: draw_agreement(axes, rows, k, tokens.max())
        for k, (rate, rows) in enumerate(table.groupby(rates, sort=False))
    }
    label_misses(axes, table)
    if len(entries) > 1:
        style.legend(figure, entries, "Rate")
    return Plot(
        figure,
        "Observed and fitted",
        "Each form's probability, given its input. Larger dots belong to inputs with more tokens. "
        + MISSES,
    )


def profile(fit: Fit) -> Plot | None:
    if fit.profile.empty:
        return None
    figure, (axes,) = style.panels(1, "t_step (higher is faster)", "Log likelihood, less the best")
    entries = {}
    for k, (rate, rows) in enumerate(fit.profile.sort_values("t_step").groupby("rate", sort=False)):
        (entries[rate],) = axes.plot(rows["t_step"], -rows["below_best"], **style.stroke(k, 1))
    axes.axhline(-clearly_worse(fit), color=QUIET, linestyle="--", linewidth=0.8)
    style.log_axis(axes)
    axes.set_xticks(speeds := fit.profile["t_step"].unique(), map(shown, speeds))
    if len(entries) > 1:
        style.legend(figure, entries, "Rate")
    return Plot(
        figure,
        "The speed of the corpus",
        "The grammar is fitted again at each speed. The counts do not rule out a speed above the "
        "level line.",
    )
