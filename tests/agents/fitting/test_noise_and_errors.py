"""Fits under evaluation noise, without it, and through speech errors."""

import itertools
import math
from dataclasses import replace

import numpy as np
import pytest
from scipy.special import ndtri

import tradita
from tests.helpers import CODA, counted, duels, exact_jsd, spoken_by
from tradita.agents.fitting.methods import monte_carlo
from tradita.language.theories import THEORIES

DUEL = counted([[1, 0], [0, 1]], [200, 800])
BEST = 200 * math.log(0.2) + 800 * math.log(0.8)


@pytest.mark.parametrize("theory", ["ot", "q-hg", "exponential-hg"])
def test_two_constraints_stand_a_probit_apart(theory):
    fit = tradita.fit(DUEL, theory, noise=3)
    ((higher, _, gap, low, high),) = fit.differences.itertuples(index=False)
    z, spread = ndtri(0.8), 3 * math.sqrt(2)
    error = spread * math.sqrt(0.2 * 0.8 / 1000) / (math.exp(-z * z / 2) / math.sqrt(2 * math.pi))
    assert higher == "C0" and gap == pytest.approx(spread * z, abs=error / 3)
    assert high - low == pytest.approx(2 * 1.96 * error, rel=0.05)
    assert fit.slip < 0.005 and fit.parameters == 2 and fit.constraints["low"].isna().all()
    assert fit.log_likelihood == pytest.approx(BEST, abs=0.05)


@pytest.mark.parametrize("theory", THEORIES)
def test_every_theory_fits_what_it_can_say(theory):
    fit = tradita.fit(DUEL, theory, noise=1)
    assert fit.converged and fit.log_likelihood == pytest.approx(BEST, abs=0.1)
    said = fit.grammar.distribution(samples=100_000)["probability"]
    assert said.tolist() == pytest.approx([0.2, 0.8], abs=0.015)


def test_the_monte_carlo_error_is_that_of_the_likelihood():
    """The grammar cannot fit these counts, so the likelihood has a slope at its best ranks."""
    language = counted([[1, 0], [0, 1], [0, 1]], [200, 700, 100])
    fits = [tradita.fit(language, slip=0, seed=seed) for seed in range(12)]
    exact = 200 * math.log(0.2) + 800 * math.log(0.4)
    scores = [(fit.log_likelihood - exact) / fit.monte_carlo_error for fit in fits]
    assert 0.4 < np.std(scores) < 1.8 and abs(np.mean(scores)) < 1


def test_a_form_that_no_ranking_gives_is_a_slip_or_is_refused_by_name():
    language = counted([[1, 0], [0, 1], [1, 1]], [200, 750, 50])
    fit = tradita.fit(language)
    assert fit.slip == pytest.approx(0.1, abs=0.003) and fit.aic == 2 * 2 - 2 * fit.log_likelihood
    for noise in 0, 2:
        with pytest.raises(tradita.TraditaError, match=r"never says .*/w/ → \[c2\]"):
            tradita.fit(language, slip=0, noise=noise)


def test_no_counts_are_refused():
    with pytest.raises(tradita.TraditaError, match="no counts to fit: no form of /w01/"):
        tradita.fit(duels((0, 1)))


def test_a_priori_rankings_and_a_prior_hold_under_noise():
    ranks = tradita.fit(replace(DUEL, a_priori=((1, 0),))).ranks
    assert ranks["C1"] - ranks["C0"] >= 20 - 1e-9
    ranks = tradita.fit(DUEL, mu={"C0": 51, "C1": 50}, sigma=0.01, slip=0).ranks
    assert list(ranks.values()) == pytest.approx([51, 50], abs=0.02)


def test_only_what_the_counts_tie_together_gets_an_interval():
    truth = tradita.Grammar(duels((0, 1), (2, 3), (1, 2), size=5), "ot", [131, 130, 102, 100, 100])
    fit = tradita.fit(spoken_by(truth, 500, 1), slip=0)
    assert fit.differences[["higher", "lower"]].to_numpy().tolist() == [["A", "B"], ["C", "D"]]
    assert fit.constraints.set_index("constraint")["status"]["E"] == "decides nothing"


def test_intervals_cover_the_true_differences():
    truth = tradita.Grammar(
        duels((0, 1), (1, 2), (2, 3), (0, 2), (1, 3)), "ot", [103, 101, 100, 98]
    )
    covered = [
        row.low <= truth[row.higher] - truth[row.lower] <= row.high
        for seed in range(30)
        for row in tradita.fit(spoken_by(truth, 400, seed), seed=seed).differences.itertuples()
    ]
    assert len(covered) == 30 * 6 and 0.9 <= np.mean(covered) <= 0.99


def test_finnish(corpus):
    fit = tradita.fit(corpus / "hayes__AnttilaFinnishGenitivePlurals.txt")
    said = fit.grammar.distribution(slip=fit.slip).merge(fit.forms.query("count > 0"))
    exact = said["count"] @ np.log(said["probability"])
    assert exact > -905 and fit.log_likelihood == pytest.approx(
        exact, abs=4 * fit.monte_carlo_error
    )


def test_the_number_of_workers_changes_nothing():
    assert tradita.fit(CODA, workers=1).ranks == tradita.fit(CODA, workers=3).ranks


def test_a_fit_that_did_not_converge_says_so_wherever_it_goes(monkeypatch, caplog):
    monkeypatch.setattr(monte_carlo, "MOST_STEPS", 1)
    fit = tradita.fit(DUEL)
    assert (
        not fit.converged and "did not converge" in fit.notes[0] and "not converge" in caplog.text
    )
    scenario = tradita.Scenario(language=replace(DUEL), teachers={"noise": 2}, rounds=0)
    assert "did not converge" in tradita.run(scenario).notes[0]


def test_a_hierarchy_gets_all_its_rivals_and_no_intervals():
    truth = tradita.Grammar(duels((0, 1), (0, 2), (2, 3)), "ot", [4, 3, 2, 1], noise=0)
    fit = tradita.fit(spoken_by(truth, 100, 1, slip=0.1), noise=0)
    found = {
        tuple(np.argsort(ranks)[::-1]) for ranks in [fit.grammar.ranks, *fit.rivals.to_numpy()]
    }
    orders = itertools.permutations(range(4))
    assert found == {order for order in orders if order[0] == 0 and order.index(2) < order.index(3)}
    errors = fit.forms.query("form == 'x'")["count"].sum()
    assert fit.slip == pytest.approx(errors / 300)
    assert (fit.aic, fit.bic, fit.monte_carlo_error) == (None, None, None) and fit.differences.empty


@pytest.mark.parametrize("theory", [t for t in THEORIES if "maxent" not in t])
def test_without_noise_each_theory_finds_a_grammar_that_gives_the_winners(theory):
    truth = tradita.Grammar("dutch-syllables", theory, [3, 1.5, 9, 7, 5], noise=0)
    assert tradita.fit(spoken_by(truth, 10, 1), theory, noise=0).log_likelihood == 0


SMALL_STRINGS = (
    tradita.Scenario(language={"builtin": "strings", "length": 3, "alphabet": 3}).plan().language
)


@pytest.mark.parametrize("noise", [0, 2])
def test_speech_is_recovered_through_its_errors(noise):
    truth = tradita.Grammar(SMALL_STRINGS, noise=noise)
    speaking = {"annealing": {"t_step": 1}, "samples": 300_000 if noise else None}
    corpus = spoken_by(truth, 2000, 1, **speaking)
    fit = tradita.fit(corpus, noise=noise, annealing={"t_step": 1})
    said = (grammar.distribution(**speaking) for grammar in (truth, fit.grammar))
    assert exact_jsd(*said, SMALL_STRINGS) < 0.003
    assert tradita.fit(corpus, noise=0).log_likelihood < fit.log_likelihood - 100


def test_the_true_speed_is_picked_where_the_counts_tell_it():
    corpus = spoken_by(tradita.Grammar("strings", noise=0), 2000, 1, annealing={"t_step": 3})
    fit = tradita.fit(corpus, noise=0, annealing={"t_step": [1, 3]})
    assert fit.t_steps == {"corpus": 3} and "speeds apart" not in fit.notes[-1]


def test_speeds_that_the_counts_cannot_tell_apart_are_named():
    corpus = spoken_by(tradita.Grammar("irregular", noise=0), 2000, 1, annealing={})
    fit = tradita.fit(corpus, noise=0, annealing={"t_step": [0.1, 3]})
    assert "do not tell these speeds apart: 0.1, 3" in fit.notes[-1]


def test_several_speech_rates_share_one_grammar(tmp_path):
    truth, speeds = tradita.Grammar("fast-speech", noise=0), {"slow": 0.03, "fast": 3}
    for seed, (rate, t_step) in enumerate(speeds.items()):
        corpus = spoken_by(truth, 5000, seed, annealing={"t_step": t_step})
        tradita.write_language(corpus, tmp_path / f"{rate}.csv")
    (tmp_path / "it.toml").write_text(
        'language = "fast-speech"\n[fit]\nnoise = 0\nannealing.t_step = [0.03, 0.3, 3]\n'
        'rates = {slow = "slow.csv", fast = "fast.csv"}'
    )
    fit = tradita.fit(tmp_path / "it.toml")
    assert fit.t_steps == speeds and len(fit.profile) == 6 and fit.tokens == 10_000
    assert fit.forms["fitted"].tolist() == pytest.approx(fit.forms["observed"].tolist(), abs=0.02)


@pytest.mark.parametrize("tokens", [20_000, 1_000_000])
def test_a_samples_accidents_are_not_taken_for_slips_in_a_large_corpus(tokens):
    for seed in range(6):
        fit = tradita.fit(counted([[1, 0], [0, 1]], [tokens / 5, tokens * 4 / 5]), "ot", seed=seed)
        assert fit.slip == 0
        assert fit.differences["difference"].item() == pytest.approx(8**0.5 * ndtri(0.8), abs=0.05)
