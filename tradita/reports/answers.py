"""What a study finds, in sentences and tables: its planned contrasts, or its split of variance."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tradita.environment.measures.catalogue import TARGET_PROPERTIES, TIMES
from tradita.reports.methods import tests_in_words
from tradita.scenarios.analysis.learners import Learners
from tradita.scenarios.analysis.results import Results
from tradita.scenarios.analysis.statistics import RATES, by_cell
from tradita.scenarios.analysis.targets import HARDEST
from tradita.scenarios.analysis.variance import DRAWS, splits_variance
from tradita.scenarios.keys import LANGUAGE_KEYS
from tradita.wording import Listing, listed, number, per_cent, with_interval

LEVEL = 0.05
_MOST_SENTENCES, _MOST_PROPERTIES = 24, 3
_MOST_PLACES = 6  # a contrast that is made in more cells than this is only counted
SOURCE_NAMES = {
    "target": "the target",
    "first_grammar": "the first grammar",
    "data": "the order of data",
    "rest": "all else",
}


def answers_in_words(results: Results) -> list[str]:
    if results.manifest.replicates < 2:
        return []
    lines = [*_of_variance(results), *_of_contrasts(results)]
    if len(lines) > _MOST_SENTENCES:
        lines[_MOST_SENTENCES:] = ["The tables below have the other findings."]
    return lines and [
        *lines,
        "Intervals are 95%, and tests are at 5% with Holm's correction. These answers hold for "
        f"the languages tried: {listed(_languages(results.settings))}.",
    ]


def _languages(settings: dict[str, Any]) -> list[str]:
    own = settings["language"]
    usual = own.get("builtin") or own.get("file") or own.get("python")
    swept = [value for key in LANGUAGE_KEYS for value in settings.get("sweep", {}).get(key, [])]
    by_condition = [
        next((condition[key] for key in LANGUAGE_KEYS if key in condition), usual)
        for condition in settings.get("conditions") or [{}]
    ]
    named = (next(iter(v.values())) if isinstance(v, dict) else v for v in swept or by_condition)
    return list(dict.fromkeys(Path(str(name)).stem for name in named))


def _difference(row: Any) -> str:
    return with_interval(row.b_minus_a, row.low, row.high, "+")


def _of_contrasts(results: Results) -> Iterator[str]:
    if not results.report.contrasts:
        return
    table, measure = results.contrasts.fillna({"where": ""}), results.outcome
    table = table[(table["measure"] == measure) & table["p"].notna()]
    for (name,), whole in by_cell(table, ["contrast"]):
        parts = by_cell(whole, ["where"])
        if len(parts) > _MOST_PLACES:
            signs = np.sign(whole["b_minus_a"]) * (whole["p_holm"] < LEVEL)
            yield (
                f"{name}: of {len(whole)} comparisons, {measure} is found to rise in "
                f"{(signs > 0).sum()} and to fall in {(signs < 0).sum()}."
            )
            continue
        for (where,), rows in parts:
            tell = _against_a_baseline if len(rows) > 1 else _one_pair
            told = tell(rows, measure) + _of_rates(rows, measure)
            yield f"{name}{f' ({where})' * bool(where)}: {told}"


def _of_rates(rows: pd.DataFrame, measure: str) -> str:
    """Give the teachers' rates of error where they differ, for that may explain a contrast."""
    a, b = rows.iloc[0][RATES]
    if (
        len(rows) > 1
        or measure == "teacher_error_rate"
        or not (a > 0 and b > 0)
        or per_cent(a) == per_cent(b)
    ):
        return ""
    return f" The teachers erred in {per_cent(a)} and in {per_cent(b)} of their utterances."


def _one_pair(rows: pd.DataFrame, measure: str) -> str:
    row = rows.iloc[0]
    if row["p"] >= LEVEL:
        return f"no difference in {measure} is found, {_difference(row)}."
    doubt = " That does not pass the corrected test." * bool(row["p_holm"] >= LEVEL)
    moves = "rises" if row["b_minus_a"] > 0 else "falls"
    return (
        f"{measure} {moves} from {number(row['mean_a'])} to "
        f"{number(row['mean_b'])}, a difference of {_difference(row)}.{doubt}"
    )


def _against_a_baseline(rows: pd.DataFrame, measure: str) -> str:
    found, base = rows[rows["p_holm"] < LEVEL].sort_values("b_minus_a"), rows.iloc[0]
    lower = [f"{row.b}, {_difference(row)}" for row in found.itertuples() if row.b_minus_a < 0]
    return (
        f"{base['a']} has a {measure} of {number(base['mean_a'])}. It is lower for "
        f"{'; '.join(lower) or 'none'}. Of the {len(rows)} others, it is higher for "
        f"{len(found) - len(lower)}, and for {len(rows) - len(found)} no difference is found."
    )


def _of_variance(results: Results) -> Iterator[str]:
    if not splits_variance(results.outcomes):
        return
    keys = [key for key in results.swept if key not in DRAWS]
    hard = dict(by_cell(results.hard_targets(), keys))
    for labels, rows in by_cell(results.variance, keys):
        head = f"{', '.join(map(str, labels)) or 'Overall'}: "
        if rows["total"].isna().all():
            yield f"{head}{results.outcome} does not vary."
            continue
        alone, total = (
            listed([_share(row, index) for _, row in rows.iterrows()])
            for index in ("alone", "total")
        )
        yield (
            f"{head}the variance of {results.outcome} is explained by {alone}, each taken alone. "
            f"With their interactions, the shares are {total}."
        )
        if labels in hard:
            yield f"{head}{_of_hard_targets(hard[labels])}"


def _share(row: pd.Series, index: str) -> str:
    ends = f"{row[f'{index}_low']:z.0%} to {row[f'{index}_high']:z.0%}"
    return f"{SOURCE_NAMES[row['source']]} {row[index]:z.0%} ({ends})"


def _of_hard_targets(table: pd.DataFrame) -> str:
    found = [
        f"{TARGET_PROPERTIES.get(row.property, f'the {row.property}')} is {row.hardest:.2f} "
        f"against {row.others:.2f} (a difference of {row.low:+.2f} to {row.high:+.2f})"
        for row in table[table["p_holm"] < LEVEL].head(_MOST_PROPERTIES).itertuples()
    ]
    if not found:
        return "no property of the targets is found to go with difficulty."
    return f"in the hardest {HARDEST:.0%} of the targets, {listed(found)}."


def answer_listings(learners: Learners) -> list[Listing]:
    results, listings = learners.results, []
    if results.manifest.replicates > 1 and results.report.contrasts:
        for (measure,), rows in by_cell(results.contrasts, ["measure"]):
            table = rows.drop(columns=["measure", "pairs", "p", *RATES]).replace(
                {"where": {"": None}}
            )
            capped = " A run that did not converge counts as its whole length." * (measure in TIMES)
            caption = tests_in_words(learners) + capped
            listings.append(
                Listing(table.dropna(axis=1, how="all"), f"Contrasts in {measure}", caption)
            )
    if splits_variance(results.outcomes):
        listings += [
            Listing(
                results.variance.round(3),
                f"The variance of {results.outcome}",
                "Each source's share: alone, and in total with its interactions, so the totals "
                "add up to more than 1. Intervals are 95%, by resampling the replicates.",
            ),
            Listing(
                results.hard_targets().drop(columns="p"),
                "What hard targets have in common",
                f"Means among the hardest {HARDEST:.0%} by {results.outcome} and the others, with "
                "Welch's test. A height is a place in the teachers' hierarchy, from 0 up.",
            ),
        ]
    return listings
