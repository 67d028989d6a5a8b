"""Figures of a study's planned contrasts, and of its split of variance."""

import textwrap

import numpy as np
from matplotlib.figure import Figure

from tradita.plots.style import Plot, colour, label_of, legend, text, tidy
from tradita.plots.sweeps import facets
from tradita.scenarios.analysis.results import Results
from tradita.scenarios.analysis.statistics import by_cell
from tradita.scenarios.analysis.variance import DRAWS, splits_variance

MOST_ROWS, MOST_SERIES, _MARKERS = 40, 6, "os^Dv<"


def contrasts(results: Results) -> Plot | None:
    if results.manifest.replicates < 2 or not results.report.contrasts:
        return None
    table = results.contrasts.fillna({"where": ""})
    planned = results.report.contrasts  # those of one key are made in the same cells
    alike = [contrast.name for contrast in planned if contrast.key == planned[0].key]
    table = table[(table["measure"] == results.outcome) & table["contrast"].isin(alike)]
    several = table.groupby("contrast")["b"].transform("nunique") > 1
    table = table.assign(row=table["contrast"].mask(several, table["b"] + " − " + table["a"]))
    names, series = list(table["row"].unique()), by_cell(table, ["where"])
    cut = " The table has the others." * (
        len(alike) < len(planned) or len(names) > MOST_ROWS or len(series) > MOST_SERIES
    )
    names, series, entries = names[:MOST_ROWS], series[:MOST_SERIES], {}
    figure = Figure((9.5, 1.4 + len(names) * (0.22 + 0.07 * len(series))), layout="constrained")
    axes = tidy(figure.subplots())
    for k, ((where,), rows) in enumerate(series):
        rows = rows[rows["row"].isin(names)]
        y = np.array([*map(names.index, rows["row"])]) + 0.7 * ((k + 0.5) / len(series) - 0.5)
        spans = abs(rows[["low", "high"]].T - rows["b_minus_a"]).fillna(0).to_numpy()
        entries["\n".join(text(part, 60) for part in where.split(", ", 1))] = axes.errorbar(
            rows["b_minus_a"], y, xerr=spans, fmt=_MARKERS[k], markersize=4, color=colour(k), lw=1
        )
    axes.axvline(0, color="black", linewidth=0.8)
    axes.set_yticks(range(len(names)), [textwrap.fill(text(name, 80), 36) for name in names])
    axes.set(ylim=(len(names) - 0.5, -0.5), xlabel=f"Difference in: {label_of(results.outcome)}")
    if len(series) > 1:
        legend(figure, entries)
    return Plot(
        figure,
        "Planned contrasts",
        f"Mean differences, replicate against the same replicate, with 95% intervals.{cut}",
    )


def variance(results: Results) -> Plot | None:
    if not splits_variance(results.outcomes):
        return None
    keys, entries = [key for key in results.swept if key not in DRAWS], {}
    figure, parts, cut = facets(results.variance, keys, "", "Share of the variance")
    for axes, rows in parts:
        x = np.arange(len(rows))
        for k, (index, name) in enumerate([("alone", "Alone"), ("total", "With interactions")]):
            spans = (
                abs(rows[[f"{index}_low", f"{index}_high"]].T - rows[index]).fillna(0).to_numpy()
            )
            entries[name] = axes.bar(
                x + 0.38 * (k - 0.5), rows[index], 0.36, yerr=spans, capsize=2, color=colour(k)
            )
        axes.set_xticks(x, rows["source"].str.replace("_", "\n"))
        axes.axhline(0, color="black", linewidth=0.8)
    legend(figure, entries)
    return Plot(
        figure,
        "Where difficulty comes from",
        f"Each source's share of the variance of {results.outcome}, with 95% intervals.{cut}",
    )
