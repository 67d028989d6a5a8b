"""Results in words and short tables, for the terminal and the report alike."""

from typing import Any, NamedTuple

import pandas as pd

from tradita.environment.measures.catalogue import TIMES
from tradita.scenarios.analysis.results import Results


class Listing(NamedTuple):
    table: pd.DataFrame
    title: str
    caption: str


def cell_text(value: Any) -> str:
    if pd.isna(value):
        return ""
    if not isinstance(value, float):
        return str(value)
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


def findings(results: Results) -> list[str]:
    """Tell the story of a run that has one cell."""
    outcomes = results.outcomes
    if results.swept or outcomes["jsd"].isna().all():
        return []
    mean, lines = outcomes.mean(numeric_only=True), []
    if mean["teacher_error_rate"] > 0:
        lines.append(f"The teachers erred in {mean['teacher_error_rate']:.1%} of their utterances.")
    agents = results.agents
    children = agents[
        (agents["role"] == "child") & (agents["generation"] == agents["generation"].max())
    ]
    start = children.loc[children["round"] == 0, "jsd"].mean()
    change = "is" if pd.isna(start) else f"went from {start:.3f} to"
    who = "children's" if len(children) else "teachers'"
    lines.append(
        f"The {who} mean JSD {change} {mean['jsd']:.3f} bits; "
        f"sampling alone gives {mean['jsd_floor']:.3f}."
    )
    if agents["generation"].max() > 1:
        lines.append(f"The last generation is {mean['jsd_founders']:.3f} bits from the founders.")
    if results.manifest.total_frequency and results.has("forms") and len(children):
        lines.append(str(results.likelihood()))
    if results.excerpt:
        lines.append(f"Any starting JSD, likelihood or learned form is from {results.excerpt}.")
    return lines


def fit_listings(results: Results) -> list[Listing]:
    if not (results.manifest.total_frequency and results.has("forms")) or results.swept:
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
    return Listing(
        results.comparisons.drop(columns=["measure"] + ["where"] * (len(results.swept) == 1)),
        f"Paired comparisons of {results.outcome}",
        "Cells that differ in one key, replicate against the same replicate. "
        "p_holm is corrected for all the tests in this table.",
    )
