"""The comparisons that a scenario plans, each within every combination of its other keys."""

from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd

from tradita.scenarios.analysis.statistics import RATES, by_cell, error_rates, holm, t_test
from tradita.scenarios.keys import LANGUAGE_KEYS, in_words
from tradita.scenarios.report_settings import Contrast, Report

_COLUMNS = [
    *("contrast", "where", "measure", "a", "b", "pairs", "mean_a", "mean_b"),
    *("b_minus_a", "low", "high", "p", *RATES),
]


def contrasts(outcomes: pd.DataFrame, swept: Sequence[str], report: Report) -> pd.DataFrame:
    measures = [outcome.column for outcome in report.outcomes if outcome.column in outcomes]
    rows = [row for asked in report.contrasts for row in _rows(outcomes, swept, asked, measures)]
    table = pd.DataFrame(rows, columns=_COLUMNS)
    return table.assign(p_holm=table.groupby("measure")["p"].transform(lambda p: holm(p.values)))


def _rows(
    outcomes: pd.DataFrame, swept: Sequence[str], asked: Contrast, measures: Sequence[str]
) -> Iterator[tuple[Any, ...]]:
    others = [key for key in swept if key != asked.key]
    for labels, part in by_cell(outcomes, others):
        cells = {level: cell for (level,), cell in by_cell(part, [asked.key])}
        where = in_words(dict(zip(others, labels, strict=True)), ("condition", *LANGUAGE_KEYS))
        for one, other in asked.pairs(list(cells)):
            for measure in measures:
                a, b = cells[one], cells[other]
                test = t_test(a, b, measure)
                yield (
                    *(asked.name, where, measure, str(one), str(other), test.pairs),
                    *(a[measure].mean(), b[measure].mean(), test.b_minus_a, test.low, test.high),
                    *(test.p, *error_rates(a, b)),
                )
