"""Statistics over replicates: a summary of each cell, and paired comparisons between cells."""

import itertools
import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
lazy from scipy import stats
lazy from scipy.special import stdtr, stdtrit

from tradita.environment.measures.catalogue import FACTS_OF_A_RUN, MEASURES, OUTCOMES, START, TIMES
from tradita.scenarios.keys import in_words

QUANTILES = {"q1": 0.25, "median": 0.5, "q3": 0.75, "p90": 0.9}
STATISTICS = ("mean", "mean_low", "mean_high", *QUANTILES, "median_low", "median_high", "censored")
RESAMPLES = 2000
_ROUNDING = 1e-9  # a smaller difference between two runs is none
ALL_PAIRS_UP_TO = 8  # with more values of a key than this, only neighbouring ones are compared
RATES = ["teacher_error_rate_a", "teacher_error_rate_b"]  # columns of every comparison


def by_cell(table: pd.DataFrame, swept: Sequence[str]) -> list[tuple[tuple, pd.DataFrame]]:
    """Split a table into its cells, in the order of the sweep."""
    return list(table.groupby(list(swept), sort=False)) if swept else [((), table)]


def summarise(outcomes: pd.DataFrame, swept: Sequence[str]) -> pd.DataFrame:
    rows = []
    own = [c for c in outcomes if c not in (*swept, *OUTCOMES, *FACTS_OF_A_RUN, *MEASURES)]
    for labels, cell in by_cell(outcomes, swept):
        for measure in *(name for name in OUTCOMES if name in outcomes), *own:
            values = cell[measure].dropna().to_numpy(float)
            if len(values):
                found = (
                    describe_times(values, cell["converged"][cell[measure].notna()].to_numpy())
                    if measure in TIMES
                    else describe(values)
                )
                rows.append(
                    (*labels, measure, len(values), *(found.get(s, np.nan) for s in STATISTICS))
                )
    return pd.DataFrame(rows, columns=[*swept, "measure", "replicates", *STATISTICS])


def describe(values: np.ndarray) -> dict[str, float]:
    """The mean and the quantiles, with 95% percentile-bootstrap intervals for mean and median."""
    found = dict(zip(QUANTILES, np.quantile(values, list(QUANTILES.values())), strict=True))
    found["mean"] = values.mean()
    if len(values) > 1 and not np.ptp(values):
        found |= dict.fromkeys(("mean_low", "mean_high", "median_low", "median_high"), values[0])
    elif len(values) > 1:

        def both(sample: np.ndarray, axis: int) -> np.ndarray:
            return np.stack([sample.mean(axis), np.median(sample, axis)])

        batch, rng = max(200_000 // len(values), 1), np.random.default_rng(0)
        drawn = stats.bootstrap(
            (values,), both, n_resamples=RESAMPLES, batch=batch, method="percentile", rng=rng
        )
        found["mean_low"], found["median_low"] = drawn.confidence_interval.low
        found["mean_high"], found["median_high"] = drawn.confidence_interval.high
    return found


def survival(
    times: np.ndarray, converged: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Kaplan-Meier: each time, the share not yet converged after it, and Greenwood's 95% band."""
    curve = stats.ecdf(stats.CensoredData.right_censored(times, ~converged)).sf
    with warnings.catch_warnings(action="ignore"):  # the band is undefined once nobody is left
        low, high = (np.nan_to_num(side.probabilities) for side in curve.confidence_interval())
    return curve.quantiles, curve.probabilities, low, high


def describe_times(times: np.ndarray, converged: np.ndarray) -> dict[str, float]:
    """Quantiles of a time that is censored where a run reached its limit. NaN lies beyond it."""
    found = {"censored": 1 - converged.mean()}
    if len(times) == 1:
        return found | dict.fromkeys(QUANTILES, times[0] if converged[0] else np.nan)
    at, left, low, high = survival(times, converged)

    def first_down_to(curve: np.ndarray, share: float) -> float:
        reached = at[curve <= share + 1e-12]
        return reached[0] if len(reached) else np.nan

    found |= {name: first_down_to(left, 1 - share) for name, share in QUANTILES.items()}
    return found | {"median_low": first_down_to(low, 0.5), "median_high": first_down_to(high, 0.5)}


def holm(p: np.ndarray) -> np.ndarray:
    """Adjust p-values by Holm's step-down method. NaN stands for a test that was not made."""
    order = np.argsort(p)[: np.isfinite(p).sum()]
    adjusted = np.full(len(p), np.nan)
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)


class _Test(NamedTuple):
    pairs: int
    b_minus_a: float
    b_higher: int
    b_lower: int
    test: str
    p: float
    low: float = np.nan  # of a 95% interval for b_minus_a
    high: float = np.nan


def compare(outcomes: pd.DataFrame, swept: Sequence[str], measure: str) -> pd.DataFrame:
    """Test each two cells that differ in one key, replicate against the same replicate."""
    cells = dict(by_cell(outcomes, swept))
    rows = []
    # Each language of a typology is a study of its own, and no level of a treatment.
    for k, key in (pair for pair in enumerate(swept) if pair[1] != START):
        levels = list(dict.fromkeys(labels[k] for labels in cells))
        pairs = (
            itertools.combinations(levels, 2)
            if len(levels) <= ALL_PAIRS_UP_TO
            else itertools.pairwise(levels)
        )
        for one, other in pairs:
            for labels in (labels for labels in cells if labels[k] == one):
                held = in_words({n: v for n, v in zip(swept, labels, strict=True) if n != key})
                a, b = cells[labels], cells[(*labels[:k], other, *labels[k + 1 :])]
                test = _sign_test(a, b, measure) if measure in TIMES else t_test(a, b, measure)
                rows.append((measure, key, str(one), str(other), held, *test, *error_rates(a, b)))
    columns = ["measure", "key", "a", "b", "where", *_Test._fields]
    table = pd.DataFrame(rows, columns=[*columns, *RATES])
    table.insert(columns.index("p") + 1, "p_holm", holm(table["p"].to_numpy(float)))
    return table


def error_rates(a: pd.DataFrame, b: pd.DataFrame) -> tuple[float, float]:
    """Give two cells' values of the columns `RATES`."""
    return a["teacher_error_rate"].mean(), b["teacher_error_rate"].mean()


def half_width(standard_error: Any, n: int) -> Any:
    """Give half of Student's 95% interval for a mean of n values."""
    return stdtrit(n - 1, 0.975) * standard_error


def t_test(a: pd.DataFrame, b: pd.DataFrame, measure: str) -> _Test:
    """Test the mean difference. A test of ranks would take a skewed error for a difference."""
    change = b[measure].to_numpy(float) - a[measure].to_numpy(float)
    change = np.where(abs(change) < _ROUNDING, 0, change)[~np.isnan(change)]
    n, higher, lower = len(change), int((change > 0).sum()), int((change < 0).sum())
    mean = float(change.mean()) if n else np.nan
    if n < 2:
        return _Test(n, mean, higher, lower, "t", np.nan)
    if np.ptp(change) < _ROUNDING:  # there is no spread to go by, only that all the signs agree
        return _Test(n, mean, higher, lower, "sign", 2.0 ** (1 - n) if mean else 1.0, mean, mean)
    error = change.std(ddof=1) / np.sqrt(n)
    half, p = half_width(error, n), 2 * stdtr(n - 1, -abs(mean) / error)
    return _Test(n, mean, higher, lower, "t", float(p), mean - half, mean + half)


def _sign_test(a: pd.DataFrame, b: pd.DataFrame, measure: str) -> _Test:
    """Compare censored times. A pair is usable only if the earlier of its times was really seen."""
    change = b[measure].to_numpy(float) - a[measure].to_numpy(float)
    seen_a, seen_b = a["converged"].to_numpy(), b["converged"].to_numpy()
    higher = int((seen_a & ((change > 0) | ((change == 0) & ~seen_b))).sum())
    lower = int((seen_b & ((change < 0) | ((change == 0) & ~seen_a))).sum())
    tied = int((seen_a & seen_b & (change == 0)).sum())
    p = stats.binomtest(higher, higher + lower).pvalue if higher + lower else 1 if tied else np.nan
    size = change.mean() if (seen_a & seen_b).all() else np.nan
    return _Test(higher + lower + tied, size, higher, lower, "sign", float(p))
