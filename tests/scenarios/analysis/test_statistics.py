"""Summaries and tests, on numbers worked by hand."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from tradita.scenarios.analysis.statistics import compare, describe, describe_times, holm


def test_holm():
    assert holm(np.array([0.04, 0.01, 0.03, 0.6])) == pytest.approx([0.09, 0.04, 0.09, 0.6])
    assert holm(np.array([0.04, np.nan, 0.01])) == pytest.approx([0.04, np.nan, 0.02], nan_ok=True)


def test_the_bootstrap_interval_is_near_the_t_interval():
    values = np.random.default_rng(0).normal(5, 2, 400)
    found, half = describe(values), 1.96 * stats.sem(values)
    assert [found["mean_low"], found["mean_high"]] == pytest.approx(
        [values.mean() - half, values.mean() + half], abs=0.02
    )


def test_capped_runs_are_censored_and_not_dropped():
    # The share left after each time: 4/5, 4/5, 8/15, 4/15, 4/15.
    found = describe_times(np.arange(1.0, 6), np.array([True, False, True, True, False]))
    assert (found["q1"], found["median"], found["censored"]) == (3, 4, 0.4)
    assert np.isnan(found["q3"])


def compared(measure, a, b, converged=True):
    cells = {"k": np.repeat([1, 2], len(a)), measure: [*a, *b], "converged": converged}
    outcomes = pd.DataFrame(cells).assign(teacher_error_rate=lambda table: table["k"] / 10)
    (row,) = compare(outcomes, ["k"], measure).itertuples()
    return row


def test_comparisons_are_paired_t_tests_with_the_teachers_errors_beside_them():
    a = np.arange(8.0) * 100
    b = a + np.arange(1, 9)
    row, expected = compared("jsd", a, b), stats.ttest_rel(b, a)
    assert (row.pairs, row.b_minus_a, row.p) == (8, 4.5, pytest.approx(expected.pvalue))
    assert (row.low, row.high) == pytest.approx(expected.confidence_interval())
    assert (row.teacher_error_rate_a, row.teacher_error_rate_b) == pytest.approx((0.1, 0.2))


def test_rounding_is_no_difference_and_a_constant_one_counts_by_its_signs():
    assert compared("jsd", [0.3] * 9, [0.1 + 0.2] * 9).p == 1
    assert compared("surpassing", [0, 0, 0], [1, 1, 1]).p == 0.25


def test_a_pair_of_capped_runs_decides_nothing():
    row = compared("heard_to_converge", [5, 9, 9], [9, 9, 3], [True, *[False] * 4, True])
    assert (row.pairs, row.b_higher, row.b_lower, row.p) == (2, 1, 1, 1)


@pytest.mark.parametrize(
    ("measure", "values"), [("heard_to_converge", [9, 9]), ("jsd", [np.nan, np.nan]), ("jsd", [1])]
)
def test_a_comparison_with_no_usable_pairs_has_no_p_value(measure, values):
    row = compared(measure, values, values, converged=False)
    assert np.isnan([row.p, row.p_holm]).all()
