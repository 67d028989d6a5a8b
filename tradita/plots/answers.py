"""Figures of a study's planned contrasts, and of its split of variance."""

from tradita.plots import style
from tradita.plots.names import label
from tradita.plots.style import MOST_SERIES, Plot
from tradita.scenarios.analysis.learners import Learners
from tradita.scenarios.analysis.statistics import by_cell
from tradita.scenarios.analysis.variance import DRAWS, splits_variance

MOST_ROWS = 40


def contrasts(learners: Learners) -> Plot | None:
    results = learners.results
    if results.manifest.replicates < 2 or not results.report.contrasts:
        return None
    table = results.contrasts.fillna({"where": ""})
    planned = results.report.contrasts  # those of one key are made in the same cells
    alike = [contrast.name for contrast in planned if contrast.key == planned[0].key]
    table = table[(table["measure"] == results.outcome) & table["contrast"].isin(alike)]
    if table.empty:
        return None
    several = table.groupby("contrast")["b"].transform("nunique") > 1
    table = table.assign(row=table["contrast"].mask(several, table["b"] + " − " + table["a"]))
    names, fewer_rows = style.picked(table["row"].unique(), MOST_ROWS, "comparisons")
    series, fewer = style.picked(by_cell(table, ["where"]), MOST_SERIES, "series")
    x = f"Difference in: {style.label_of(results.outcome)}"
    figure, (axes,) = style.panels(1, x, "", style.rows_height(len(names), len(series)))
    entries = {}
    for k, ((where,), rows) in enumerate(series):
        rows = rows[rows["row"].isin(names)]
        places, ends = [*map(names.index, rows["row"])], (rows["low"], rows["high"])
        entries[where] = style.draw_dots(axes, places, k, len(series), rows["b_minus_a"], *ends)
    axes.axvline(0, color="black", linewidth=0.8)
    style.name_rows(axes, names)
    if len(series) > 1:
        style.legend(figure, entries)
    others = f"The contrasts of keys other than {label(planned[0].key)} are in the table. "
    return Plot(
        figure,
        "Planned contrasts",
        "Mean differences, replicate against the same replicate, with 95% intervals.",
        fewer_rows + fewer + others * (len(alike) < len(planned)),
    )


def variance(learners: Learners) -> Plot | None:
    results = learners.results
    if not splits_variance(results.outcomes):
        return None
    keys, entries = [key for key in results.swept if key not in DRAWS], {}
    figure, parts, left_out = style.facets(
        results.variance, keys, "Share of the variance", "", height=1.9
    )
    for axes, rows in parts:
        for k, (index, name) in enumerate([("alone", "alone"), ("total", "with interactions")]):
            ends = rows[f"{index}_low"], rows[f"{index}_high"]
            entries[name] = style.draw_dots(axes, range(len(rows)), k, 2, rows[index], *ends)
        style.name_rows(axes, list(rows["source"].str.replace("_", " ")))
        axes.axvline(0, color="black", linewidth=0.8)
    style.legend(figure, entries)
    return Plot(
        figure,
        "Where difficulty comes from",
        f"Each source's share of the variance of {results.outcome}, with 95% intervals.",
        left_out,
    )
