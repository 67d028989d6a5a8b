"""A run's tables for readers, in the terminal and the report alike."""

import numpy as np
import pandas as pd

from tradita.environment.measures.catalogue import START, TIMES
from tradita.reports.methods import tests_in_words
from tradita.scenarios.analysis.learners import Learners, centres
from tradita.scenarios.analysis.results import Results
from tradita.wording import Listing, cell_text, key_name, per_cent, with_interval


def typology_listings(results: Results) -> list[Listing]:
    if START not in results.swept:
        return []
    found, keys = results.fates(), [key for key in results.swept if key != START]
    spelled = results.typology.drop(columns=keys).drop_duplicates(START)
    table = found.languages.dropna(axis=1, how="all")
    for name in "first_step", "stability", "share":
        ends = table.pop(f"{name}_low") if f"{name}_low" in table else table[name] * np.nan
        highs = table.pop(f"{name}_high") if f"{name}_high" in table else ends
        table[name] = list(map(_share_with_interval, table[name], ends, highs, strict=True))
    listings = [
        Listing(
            table,
            "The fate of each language",
            "first_step is the share of the first learners who keep it, and stability that of the "
            "last. share is of all the chains at the end. Intervals are 95%.",
        ),
        Listing(
            spelled.rename(columns={START: "language"}),
            "The languages",
            "With the winner for each input on which they differ.",
        ),
    ]
    if results.manifest.replicates > 1 and len(found.differences):
        columns = ["a", "b", "where", "b_minus_a", "low", "high", "p_holm"]
        caption = "Each language's share of all chains, replicate against the same replicate."
        listings.append(Listing(found.differences[columns], "Differences in share", caption))
    return listings


def _share_with_interval(value: float, low: float, high: float) -> str:
    interval = "" if pd.isna(low) else f" ({low:.2f}–{high:.2f})"
    return "" if pd.isna(value) else f"{value:.2f}{interval}"


def fit_listings(results: Results) -> list[Listing]:
    if not results.teaches_corpus or results.swept:
        return []
    table = results.fit()
    table = table[(table["learned"] > 0) | (table["observed"] > 0)].round(4)
    tested = table["input_share"] == 0
    listings = [
        Listing(
            table.loc[~tested, ["input", "form", "observed", "learned"]],
            "Observed and learned",
            "Each form's probability, given its input.",
        ),
        Listing(
            table.loc[tested, ["input", "form", "learned"]],
            "Test items",
            "Predictions for the inputs that were never taught.",
        ),
    ]
    return [listing for listing in listings if len(listing.table)]


def _beyond(
    results: Results, table: pd.DataFrame, measure: str, columns: list[str]
) -> pd.DataFrame:
    """Write a time that lies beyond the runs' limit as such, where the summary leaves it empty."""
    limits = centres(results, measure)["limit"].to_numpy()
    written = {
        column: [
            f"> {limit:,.0f}" if pd.isna(time) else cell_text(float(time))
            for time, limit in zip(table[column], limits, strict=True)
        ]
        for column in columns
    }
    return table.assign(**written)


def outcome_listing(results: Results) -> Listing:
    measure, swept = results.outcome, results.swept
    table = results.summary[results.summary["measure"] == measure]
    if measure in TIMES:
        times = ["median", "median_low", "median_high"][
            : 3 if results.manifest.replicates > 1 else 1
        ]
        times += ["q1", "q3", "p90"]
        table = _beyond(results, table, measure, times)[[*swept, *times, "censored"]]
        caption = (
            "Kaplan-Meier quantiles of each run's slowest learner. Censored is the share of runs "
            "that reached their limit. Low and high bound the median's 95% interval."
        )
    else:
        table = table[[*swept, "mean", "mean_low", "mean_high", "q1", "median", "q3"]]
        caption = "Over the runs. Low and high bound the mean's 95% bootstrap interval."
    if swept and measure != "teacher_error_rate":
        table = table.join(results.outcomes.groupby(swept)["teacher_error_rate"].mean(), on=swept)
    return Listing(table.dropna(axis=1, how="all"), f"Summary of {measure}", caption)


def comparison_listing(learners: Learners) -> Listing:
    results = learners.results
    table, timed = results.comparisons, results.outcome in TIMES
    if "teacher_error_rate_a" in table:
        a, b = (table[f"teacher_error_rate_{side}"] for side in "ab")
        rates = [
            None if pd.isna(x) else f"{per_cent(x)}, {per_cent(y)}"
            for x, y in zip(a, b, strict=True)
        ]
        table = table.assign(**{"teachers' errors": rates})
    size = ["b_minus_a", "b_higher", "b_lower"] if timed else ["b_minus_a", "low", "high"]
    several = len(results.swept) > 1
    columns = [*["key"] * several, "a", "b", *["where"] * several, "pairs", *size, "p", "p_holm"]
    table = table.assign(key=table["key"].map(key_name))
    return Listing(
        table[[c for c in (*columns, "teachers' errors") if c in table]].dropna(axis=1, how="all"),
        f"Paired comparisons of {results.outcome}",
        f"Of the cells that differ in one key. {tests_in_words(learners)}",
    )


def measure_listings(results: Results) -> list[Listing]:
    """Give every measure: with its interval for one cell, or in a column of its own for many."""
    columns = {}
    for measure in results.summary["measure"].unique():
        table = centres(results, measure)
        if measure in TIMES:
            table = _beyond(results, table, measure, ["centre"])
        elif not results.swept:
            table["centre"] = list(
                map(with_interval, table["centre"], table["low"], table["high"], strict=True)
            )
        else:
            table["centre"] = table["centre"].round(3)
        columns[measure] = table.set_index(results.swept or np.zeros(1))["centre"]
    table = pd.concat(columns, axis=1, sort=False) if columns else pd.DataFrame()
    runs = "Means over the runs" + ", with 95% intervals" * (not results.swept)
    runs = f"{runs}; for times, medians. " * (results.manifest.replicates > 1)
    caption = (
        f"{runs}A run's value is its last learners' mean, but a time to converge is that of its "
        "slowest learner."
    )
    if not results.swept:
        return [Listing(table.melt(var_name="measure"), "All measures", caption)]
    is_jsd = table.columns.astype(str).str.startswith("jsd")
    halves = {"All divergences": table.loc[:, is_jsd], "All other measures": table.loc[:, ~is_jsd]}
    return [
        Listing(half.reset_index(), title, caption) for title, half in halves.items() if half.size
    ]
