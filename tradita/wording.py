"""Results in words and short tables, for the terminal and the report alike."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tradita.environment.measures.catalogue import START, TIMES
from tradita.scenarios.analysis.results import Results
from tradita.scenarios.analysis.statistics import by_cell


class Listing(NamedTuple):
    table: pd.DataFrame
    title: str
    caption: str
    decimals: int | None = None  # for numbers of 10 or more, where small differences matter


def cell_text(value: Any, decimals: int | None = None) -> str:
    if pd.isna(value):
        return ""
    if not isinstance(value, float):
        return str(value)
    if decimals and abs(value) >= 10:
        return f"{value:,.{decimals}f}"
    if abs(value) >= 1000:
        return f"{value:,.0f}"
    return f"{value:.4g}" if abs(value) >= 10 else f"{value:.3g}"


def counted(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def extent(results: Results) -> str:
    runs, replicates = len(results.outcomes), results.manifest.replicates
    cells = f"{counted(runs // replicates, 'cell')} × " * bool(results.swept)
    each = counted(replicates if results.swept else runs, "replicate")
    return f"{results.manifest.name}: {cells}{each}"


def _bits(jsd: float) -> str:
    return f"{round(jsd, 3) + 0.0:.3f} bits"


def findings(results: Results) -> list[str]:
    """Tell the story of a run that has one cell, or of the chains from a typology."""
    outcomes = results.outcomes
    if START in results.swept:
        return _typology_findings(results)
    if results.swept or outcomes["jsd"].isna().all():
        return []
    mean, lines = outcomes.mean(numeric_only=True), []
    if mean["teacher_error_rate"] > 0:
        lines.append(
            f"The teachers erred in {_per_cent(mean['teacher_error_rate'])} of their utterances."
        )
    agents = results.agents
    children = agents[
        (agents["role"] == "child") & (agents["generation"] == agents["generation"].max())
    ]
    start = children.loc[children["round"] == 0, "jsd"].mean()
    change = "is" if pd.isna(start) else f"went from about {start:.2f} to"
    who = "children's" if (agents["role"] == "child").any() else "teachers'"
    floor = f"; sampling alone gives {mean['jsd_floor']:.3f}" * bool(mean["jsd_floor"])
    lines.append(f"The {who} mean JSD {change} {_bits(mean['jsd'])}{floor}.")
    if "jsd_change" in mean and mean["teacher_error_rate"] + mean["error_rate"] > 0:
        lines.append(f"Grammar against grammar, it is {_bits(mean['jsd_grammar'])}.")
    if agents["generation"].max() > 1:
        what, measure = (
            ("grammars are", "jsd_change")
            if "jsd_change" in mean
            else ("speech is", "jsd_founders")
        )
        lines.append(f"The last generation's {what} {_bits(mean[measure])} from the founders'.")
    if results.manifest.total_frequency and results.has("corpus") and len(results.fit()):
        lines.append(str(results.likelihood()))
    if results.excerpt:
        lines.append(f"Any starting JSD, likelihood or learned form is from {results.excerpt}.")
    return lines


def _typology_findings(results: Results) -> list[str]:
    found, keys = results.fates(), [key for key in results.swept if key != START]
    spacing, ranked = results.settings["typology"].get("spacing"), "r_volume" in results.typology
    apart = "strata start {} apart" if ranked else "weights give each winner a margin of {}"
    lines = [
        f"{counted(results.manifest.replicates, 'chain')} started from each of "
        f"{counted(results.outcomes[START].nunique(), 'language')}. The founders' "
        f"{apart.format(f'{spacing:g}' if spacing else 'the swept spacing')}. A learner's language "
        "is what her last ranks give without noise or errors."
    ]
    for labels, rows in by_cell(found.languages, keys)[:8]:
        cell, top = ", ".join(map(str, labels)), rows.loc[rows["share"].idxmax()]
        volume = f", beside an r-volume of {top['r_volume']:.0%}" * bool(pd.notna(top["r_volume"]))
        lines.append(
            f"{f'{cell}: ' * bool(cell)}{rows['first_step'].mean():.0%} of the first learners keep "
            f"their language, and {rows['stability'].mean():.0%} of the last. The commonest at the "
            f"end is {top['language']}, with {top['share']:.0%}{volume}."
        )
    return lines


def typology_listings(results: Results) -> list[Listing]:
    if START not in results.swept:
        return []
    found, keys = results.fates(), [key for key in results.swept if key != START]
    spelled = results.typology.drop(columns=keys).drop_duplicates(START)
    table = found.languages.dropna(axis=1, how="all")
    for name in "first_step", "stability", "share":
        ends = table.pop(f"{name}_low") if f"{name}_low" in table else table[name] * np.nan
        highs = table.pop(f"{name}_high") if f"{name}_high" in table else ends
        table[name] = list(map(_with_interval, table[name], ends, highs))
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


def _with_interval(value: float, low: float, high: float) -> str:
    interval = "" if pd.isna(low) else f" ({low:.2f}–{high:.2f})"
    return "" if pd.isna(value) else f"{value:.2f}{interval}"


def fit_listings(results: Results) -> list[Listing]:
    if not (results.manifest.total_frequency and results.has("corpus")) or results.swept:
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


def outcome_listing(results: Results) -> Listing:
    summary, timed = results.summary, results.outcome in TIMES
    columns = (
        ["median", "median_low", "median_high", "q1", "q3", "p90", "censored"]
        if timed
        else ["mean", "mean_low", "mean_high", "q1", "median", "q3"]
    )
    table = summary.loc[summary["measure"] == results.outcome, [*results.swept, *columns]]
    if results.swept and results.outcome != "teacher_error_rate":
        errors = results.outcomes.groupby(results.swept)["teacher_error_rate"].mean()
        table = table.join(errors, on=results.swept)
    how = (
        "Kaplan-Meier quantiles; an empty one lies beyond the runs' limit"
        if timed
        else "Over replicates"
    )
    return Listing(
        table.dropna(axis=1, how="all"),
        f"Summary of {results.outcome}",
        f"{how}. Low and high bound a 95% interval.",
    )


def comparison_listing(results: Results) -> Listing:
    table, timed = results.comparisons, results.outcome in TIMES
    if "teacher_error_rate_a" in table:
        a, b = (table[f"teacher_error_rate_{side}"] for side in "ab")
        rates = [
            "" if pd.isna(x) else f"{_per_cent(x)}, {_per_cent(y)}"
            for x, y in zip(a, b, strict=True)
        ]
        table = table.assign(**{"teachers' errors": rates})
    size = ["b_minus_a", "b_higher", "b_lower"] if timed else ["b_minus_a", "low", "high"]
    where = ["where"] * (len(results.swept) > 1)
    columns = ["key", "a", "b", *where, "pairs", *size, "p", "p_holm", "teachers' errors"]
    tests = " or ".join(table["test"].unique())
    return Listing(
        table[[column for column in columns if column in table]],
        f"Paired comparisons of {results.outcome}",
        f"Cells that differ in one key, replicate against the same replicate, by the {tests} test. "
        "p_holm is corrected for all the tests in this table.",
    )


def _per_cent(share: float) -> str:
    """Write a share so that a very small one does not pass for 0."""
    return f"{100 * share:.1g}%" if 0 < share < 0.001 else f"{share:.1%}"
