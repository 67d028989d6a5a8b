"""MaxEnt fits, against closed forms, maxent.ot and published values."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, special, stats

import tradita
from tests.helpers import REFERENCE, counted, duels, spoken_by

ONE = counted([[1], [0]], [20, 80])
FITS = pd.read_csv(REFERENCE / "maxent-fits.tsv", sep="\t")


def test_one_weight_is_a_log_odds_with_its_textbook_interval():
    fit = tradita.fit(ONE, "maxent")
    ((_, weight, low, high, status),) = fit.constraints.itertuples(index=False)
    margin = 1.959964 * math.sqrt(1 / 20 + 1 / 80)
    assert (weight, low, high) == pytest.approx(np.log(4) + np.array([0, -margin, margin]))
    assert fit.log_likelihood == pytest.approx(20 * math.log(0.2) + 80 * math.log(0.8))
    assert (fit.aic, fit.bic) == pytest.approx(
        np.array([2, math.log(100)]) - 2 * fit.log_likelihood
    )
    assert (status, fit.slip, fit.monte_carlo_error, fit.notes) == ("identified", 0, None, [])
    assert tradita.fit(ONE, "exponential-maxent").ranks["C0"] == pytest.approx(math.log(weight))


def test_a_prior_pulls_and_is_left_out_of_the_likelihood():
    def slope(w):
        return 80 - 100 / (1 + math.exp(-w)) - (w - 3) / 0.5**2

    for prior in {"mu": 3, "sigma": 0.5}, {"mu": [3], "sigma": {"C0": 0.5}}:
        fit = tradita.fit(ONE, "maxent", **prior)
        assert (weight := fit.ranks["C0"]) == pytest.approx(optimize.brentq(slope, 0, 5))
        assert fit.objective - fit.log_likelihood == pytest.approx(-((weight - 3) ** 2) / 0.5)


def test_a_slip_that_is_held_is_allowed_for():
    weight = tradita.fit(ONE, "maxent", slip=0.1).ranks["C0"]
    assert 1 / (1 + math.exp(weight)) == pytest.approx((0.2 - 0.1) / 0.8)


def test_it_says_which_weights_are_not_identified():
    #          A  B  C  D  E  F: B and C always go together, D is never violated in speech
    marks = [[0, 0, 0, 0, 1, 0], [1, 0, 0, 0, 1, 0], [0, 1, 1, 0, 1, 0], [0, 0, 0, 1, 1, 0]]
    fit = tradita.fit(counted([*marks, [0, 0, 0, 0, 1, 1]], [50, 20, 10, 0, 70]), "maxent")
    statuses = fit.constraints.set_index("constraint")["status"].sort_index().tolist()
    loose = ["not identified"] * 2
    assert statuses == [
        "identified",
        *loose,
        "no upper limit",
        "decides nothing",
        "at the bound of 0",
    ]
    assert fit.constraints["low"].notna().sum() == 2 and len(fit.notes) == 3


def test_a_priori_rankings_hold():
    language = counted([[1, 0], [0, 1], [0, 0]], [30, 10, 60], a_priori=((0, 1),))
    assert list(tradita.fit(language, "maxent").ranks.values()) == pytest.approx(
        [math.log(3)] * 2, abs=1e-4
    )
    ranks = tradita.fit(replace(language, a_priori_gap=1), "maxent").ranks
    assert ranks["C0"] - ranks["C1"] == pytest.approx(1)


def test_proportions_get_no_intervals_and_no_bic():
    fit = tradita.fit(counted([[1], [0]], [0.2, 0.8]), "maxent")
    assert fit.ranks["C0"] == pytest.approx(math.log(4))
    assert (
        fit.bic is None and fit.constraints["low"].isna().all() and "whole numbers" in fit.notes[0]
    )


def test_intervals_cover_the_true_differences():
    truth = tradita.Grammar(duels((0, 1), (1, 2), (2, 3), (0, 2)), "maxent", [3, 2, 1.5, 0.5])
    covered = [
        row.low <= truth[row.higher] - truth[row.lower] <= row.high
        for seed in range(150)
        for row in tradita.fit(spoken_by(truth, 300, seed), "maxent").differences.itertuples()
    ]
    assert len(covered) == 150 * 6 and 0.92 < np.mean(covered) < 0.98


@pytest.mark.parametrize("row", list(FITS.itertuples()), ids=FITS["file"])
def test_it_reaches_the_better_reference_objective(row, corpus):
    fit = tradita.fit(corpus / row.file, "maxent", sigma=None if np.isnan(row.sigma) else row.sigma)
    best = max(row.objective_scipy, row.objective_maxent_ot)
    if "hu_wug" in row.file:  # the reference takes an input's repeated rows for rival candidates
        rows = pd.read_csv(corpus / row.file, sep="\t", skiprows=2, header=None).groupby(0)[2]
        best += (rows.sum() * np.log(rows.size() / 2)).sum()
    assert fit.converged and fit.objective == pytest.approx(best, abs=2e-6)
    if row.sigma == 1:
        assert fit.grammar.ranks == pytest.approx(
            list(map(float, row.weights_scipy.split())), abs=1e-4
        )


def test_published_values(corpus):
    fit = tradita.fit(corpus / "mayer__amp_demo_grammar.csv", "maxent")
    assert (fit.log_likelihood, fit.aic, fit.bic) == pytest.approx(
        (-258.9787, 521.9573, 529.9402), abs=1e-4
    )
    fit = tradita.fit(full := corpus / "mayer-old__amp_demo_grammar_full.csv", "maxent")
    assert (fit.log_likelihood, fit.bic) == pytest.approx((-228.8110, 481.5879), abs=1e-4)
    weights = tradita.fit(full, "maxent", sigma=1).grammar.ranks
    assert weights == pytest.approx([0.90331, 0, 1.35506, 0.96089], abs=1e-4)
    prior = {"mu": [0, 0, 1.3, 3.65], "sigma": 0.6**0.5}
    weights = tradita.fit(
        corpus / "mayer__sample_whiteSalt_data_file.txt", "maxent", **prior
    ).grammar.ranks
    assert weights == pytest.approx([2.5877, 0.8014, 1.3, 1.0622], abs=1e-4)


def test_the_stress_languages_are_learned_through_their_hidden_structure(corpus):
    if not (forms := corpus.parent / "reference" / "stress-124.tsv").exists():
        pytest.skip("the stress languages are not beside TRADITA_CORPUS")
    stress, learned = tradita.read_language(corpus.parent / "cases/real/prickett__ts2.csv"), 0
    for _, row in pd.read_csv(forms, sep="\t").iterrows():
        tableaux = tuple(replace(t, observed={row[t.input]: 1}) for t in stress.tableaux)
        weights = np.array(
            list(tradita.fit(replace(stress, tableaux=tableaux), "maxent").ranks.values())
        )
        chances = [
            special.softmax(t.violations @ -weights) @ np.equal(t.forms, row[t.input])
            for t in tableaux
        ]
        learned += min(chances) > 0.9
    assert learned >= 122


def test_the_likelihood_ratio_test_keeps_its_level_at_the_bound_and_finds_an_effect():
    language = counted([[0, 0], [1, 0], [1, 1]], [1, 1, 1])

    def p_values(weight, runs):
        truth, sets = tradita.Grammar(language, "maxent", [1, weight]), [["C0"], ["C0", "C1"]]
        corpora = (spoken_by(truth, 400, seed) for seed in range(runs))
        return np.array(
            [tradita.compare_fits(c, ["maxent"], sets).tests["p"].item() for c in corpora]
        )

    null = p_values(0, 400)
    assert stats.binomtest(int((null < 0.1).sum()), 400, 0.1).pvalue > 0.01
    assert (null == 1).mean() == pytest.approx(0.5, abs=0.08) and (p_values(1, 20) < 0.01).all()


def test_cross_validation_by_input_is_the_sum_of_what_each_fit_predicts():
    tableaux = [counted([[1], [0]], counts).tableaux[0] for counts in ([20, 80], [40, 60])]
    language = replace(ONE, tableaux=(tableaux[0], replace(tableaux[1], input="v")))
    table = tradita.compare_fits(language, ["maxent"], cross_validate="input").table
    assert table["held_out"].item() == pytest.approx(
        np.log([0.4, 0.6, 0.2, 0.8]) @ [20, 80, 40, 60]
    )


def test_cross_validation_by_token_with_one_token_a_part_is_leave_one_out():
    table = tradita.compare_fits(ONE, ["maxent"], cross_validate="token", folds=100).table
    assert table["held_out"].item() == pytest.approx(
        20 * math.log(19 / 99) + 80 * math.log(79 / 99)
    )


def test_huge_counts_are_fitted():
    fit = tradita.fit(counted([[1], [0]], [2e11, 8e11]), "maxent")
    assert fit.ranks["C0"] == pytest.approx(math.log(4))
