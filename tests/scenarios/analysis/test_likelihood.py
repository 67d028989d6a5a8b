"""The likelihood of a corpus, against values worked by hand."""

import math
from dataclasses import replace

import pytest
from scipy import stats

import tradita
from tests.helpers import (
    CODA,
    COIN,
)


def scored(teachers=(), **child):
    scenario = tradita.Scenario(language=CODA, teachers=dict(teachers), children=child, rounds=0)
    return tradita.run(scenario).likelihood()


@pytest.mark.parametrize("teachers", [{}, {"slip": 0.5}, {"ranks": {"Max": 0}}])
def test_it_is_that_of_the_corpus_whatever_the_teachers_say(teachers):
    even = scored(teachers, theory="maxent")
    assert even == pytest.approx((100 * math.log(1 / 2) + 30 * math.log(1 / 3), 130, 0))


def test_a_model_that_never_produces_some_tokens_scores_lowest():
    assert scored(ranks={"Max": 200}) == (-math.inf, 130, 34)
    slipping = scored(ranks={"Max": 200}, slip=1e-6).log_likelihood
    assert slipping == pytest.approx(10 * math.log(1e-6) + 24 * math.log(0.5e-6), abs=1e-3)


def test_with_no_corpus_nothing_is_observed():
    results = tradita.run(tradita.Scenario(language="irregular", rounds=0))
    assert results.fit()["observed"].isna().all()
    with pytest.raises(tradita.TraditaError, match="needs a language with frequencies"):
        results.likelihood()


def test_a_rare_form_is_not_missed_by_chance():
    language = replace(
        COIN, tableaux=[replace(COIN.tableaux[0], observed={"c0": 2000, "c1": 1}, frequency=2001)]
    )
    chance = stats.norm.cdf(-9.3 / 8**0.5)
    expected = 2000 * math.log(1 - chance) + math.log(chance)
    for seed in range(8):
        scenario = tradita.Scenario(
            language=language, children={"ranks": {"C1": 109.3}}, rounds=0, seed=seed
        )
        assert tradita.run(scenario).likelihood().log_likelihood == pytest.approx(expected, abs=0.2)
