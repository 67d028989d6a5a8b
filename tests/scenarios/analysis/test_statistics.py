"""Summaries and tests, on numbers worked by hand."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from tradita.scenarios.analysis.statistics import compare, describe, describe_times, holm


def test_holm():
    assert holm(np.array([0.04, 0.01, 0.03, 0.6])) == pytest.approx([0.09, 0.04, 0.09, 0.6])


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


def test_comparisons_are_paired_by_replicate():
    base = np.arange(8.0) * 100
    outcomes = pd.DataFrame(
        {"k": np.repeat([1, 2], 8), "jsd": [*base, *base + np.arange(1, 9)], "converged": True}
    )
    (row,) = compare(outcomes, ["k"], "jsd").itertuples()
    assert (row.pairs, row.b_minus_a, row.p) == (8, 4.5, pytest.approx(2 / 2**8))


def test_a_pair_of_capped_runs_decides_nothing():
    outcomes = pd.DataFrame(
        {
            "k": [1, 1, 1, 2, 2, 2],
            "heard_to_converge": [5, 9, 9, 9, 9, 3],
            "converged": [True, False, False, False, False, True],
        }
    )
    (row,) = compare(outcomes, ["k"], "heard_to_converge").itertuples()
    assert (row.b_higher, row.b_lower, row.p) == (1, 1, 1)
