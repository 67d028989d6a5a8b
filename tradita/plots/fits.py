"""Figures of a fitted grammar."""

import numpy as np
import pandas as pd

from tradita.agents.fitting.fit import CLEARLY_WORSE, Fit
from tradita.plots.style import QUIET, Plot, colour, legend, panels, text
from tradita.plots.sweeps import log_axis

MOST_LABELS, _MISS = 6, 0.05
_MARKERS = "os^Dv"


def agreement(fit: Fit) -> Plot:
    table = fit.forms.dropna(subset="observed").query("observed > 0 or fitted > 0.001")
    rates = table.get("rate", pd.Series("", table.index))
    tokens = table.groupby([rates, "input"])["count"].transform("sum")
    figure, (axes,) = panels(1, "Observed probability", "Fitted probability")
    axes.plot([0, 1], [0, 1], color=QUIET, linewidth=0.8)
    entries = {}
    for k, (rate, rows) in enumerate(table.groupby(rates, sort=False)):
        sizes = 12 + 130 * tokens[rows.index] / tokens.max()
        entries[text(rate)] = axes.scatter(
            rows["observed"], rows["fitted"], sizes, colour(k), marker=_MARKERS[k % len(_MARKERS)],
            alpha=0.45, linewidths=0,
        )  # fmt: skip
    # Where one form of an input is too rare another is too common, so one label will do for each.
    misses = table.assign(miss=table["observed"] - table["fitted"]).nlargest(50, "miss")
    labelled = np.empty((0, 2))
    for row in misses[misses["miss"] > _MISS].itertuples():
        spot = row.observed, row.fitted
        if len(labelled) < MOST_LABELS and not (abs(labelled - spot) < (0.25, 0.06)).all(1).any():
            labelled, right = np.vstack([labelled, spot]), row.observed > 0.6
            axes.annotate(
                text(row.input, 24), spot, (0, -14), fontsize=8, textcoords="offset points",
                ha="right" if right else "left", va="top",
                arrowprops={"arrowstyle": "-", "lw": 0.5, "relpos": (right, 1), "shrinkA": 0},
            )  # fmt: skip
    if len(entries) > 1:
        legend(figure, entries, "Rate")
    return Plot(
        figure,
        "Observed and fitted",
        "Each form's probability, given its input. Larger dots belong to inputs with more tokens. "
        "The labels name the inputs on which the fit misses most.",
    )


def profile(fit: Fit) -> Plot | None:
    if fit.profile.empty:
        return None
    figure, (axes,) = panels(1, "t_step (higher is faster)", "Log likelihood, less the best")
    entries = {}
    for k, (rate, rows) in enumerate(fit.profile.sort_values("t_step").groupby("rate", sort=False)):
        (entries[text(rate)],) = axes.plot(
            rows["t_step"], -rows["below_best"], marker=_MARKERS[k % len(_MARKERS)], color=colour(k)
        )
    axes.axhline(-CLEARLY_WORSE, color=QUIET, linestyle="--", linewidth=0.8)
    log_axis(axes)
    axes.set_xticks(speeds := fit.profile["t_step"].unique(), map(text, speeds))
    if len(entries) > 1:
        legend(figure, entries, "Rate")
    return Plot(
        figure,
        "The speed of the corpus",
        "The grammar is fitted again at each speed. The counts do not rule out a speed above the "
        "dashed line.",
    )
