"""Teachers with fitted ranks, and the learner who fits."""

from dataclasses import replace

import numpy as np
import pytest

import tradita
from tests.helpers import CODA, COIN, assert_same_tables, counted
from tradita.agents.fitting import fitted_groups

SLIPPING = counted([[1, 0], [0, 1], [1, 1]], [200, 750, 50])


@pytest.mark.parametrize(
    "teachers", [{"production": "grammatical"}, {"theory": "maxent"}, {"noise": 5}]
)
def test_teachers_who_get_no_ranks_speak_the_corpus(teachers):
    results = tradita.run(tradita.Scenario(language=CODA, teachers=teachers, rounds=0))
    fit = tradita.fit(CODA, teachers.get("theory"), noise=teachers.get("noise"))
    assert results.table("ranks", role="teacher")["rank"].tolist() == list(fit.ranks.values())
    assert results.fitted["rank"].tolist() == list(results.settings["teachers"]["ranks"].values())
    assert results.fit()["founders"].head(2).tolist() == pytest.approx([0.9, 0.1], abs=0.06)
    assert f"log likelihood {fit.log_likelihood:.2f}" in results.notes[0]


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"teachers.default_rank": 100},
        {"teachers.ranks.C0": 100},
        {"teachers.noise": 2, "language": replace(SLIPPING, ranks=(100, 100))},
    ],
)
def test_nobody_else_is_fitted(settings):
    results = tradita.run(tradita.Scenario(language=SLIPPING, rounds=0).set(settings))
    assert set(results.ranks["rank"]) == {100} and not results.has("fitted")


def test_a_group_does_not_inherit_the_slip_and_children_may_ask_too():
    groups = {"teachers": {"noise": 2}, "children": {"ranks": "fitted", "theory": "maxent"}}
    results = tradita.run(tradita.Scenario(language=SLIPPING, rounds=0, **groups))
    assert results.founders["probability"].tolist()[2] == 0
    assert results.fitted["slip"].tolist() == pytest.approx([0.1, 0.1, 0, 0], abs=0.003)


def test_cells_share_a_fit_and_a_saved_run_repeats_it(monkeypatch, tmp_path):
    calls, fit = [], fitted_groups.fit_corpus
    monkeypatch.setattr(fitted_groups, "fit_corpus", lambda *a: calls.append(a) or fit(*a))
    sweep = {"teachers.slip": [0, 0.1], "seed": [1, 2], "fit.sigma": [1, 10]}
    scenario = tradita.Scenario(language=CODA, teachers={"theory": "maxent"}, rounds=1, sweep=sweep)
    results = tradita.run(scenario, tmp_path)
    assert len(calls) == 2 and results.fitted["log_likelihood"].nunique() == 2
    assert_same_tables(tradita.run(tmp_path), results, ["fitted", "ranks"])


def test_corpus_teachers_who_are_given_a_grammar_get_the_fitted_one():
    model = tradita.Community(tradita.Scenario(language=CODA))
    model.agent_at(0).production = "grammatical"
    assert dict(model.agent_at(0).ranks) == tradita.fit(CODA).ranks


def test_keys_of_fit_that_do_nothing_in_a_run_are_noted():
    notes = tradita.run(
        tradita.Scenario(language=CODA, rounds=0, fit={"sigma": 1, "theory": "hg"})
    ).notes
    assert len(notes) == 2 and all("has no effect" in note for note in notes)
    with pytest.raises(tradita.TraditaError, match="no counts to fit"):
        tradita.Scenario(language=COIN, teachers={"ranks": "fitted"}).plan()


def test_a_maxent_learner_has_the_log_odds_of_all_that_she_has_heard():
    scenario = tradita.Scenario(
        language=counted([[1], [0]], [20, 80]),
        children={"rule": "likelihood", "theory": "maxent"},
        rounds=3,
        generations=2,
        measure={"utterances": True},
    )
    results = tradita.run(scenario)
    heard = (
        (results.utterances["form"] == "c1")
        .to_numpy()
        .reshape(2, 3, 100)
        .sum(axis=2)
        .cumsum(axis=1)
    )
    weights = results.table("ranks", role="child").query("round > 0")["rank"]
    np.testing.assert_allclose(
        weights, np.log(heard / ([100, 200, 300] - heard)).ravel(), atol=1e-6
    )
    assert results.outcomes["updates"].item() == 1 + np.count_nonzero(np.diff(heard[1] / [1, 2, 3]))


def test_a_prior_is_her_bias():
    children = {"rule": "likelihood", "theory": "maxent"}
    scenario = tradita.Scenario(
        language=CODA, children=children, rounds=1, fit={"sigma": 1e-3, "mu": 2}
    )
    assert tradita.run(scenario).ranks["rank"].tail(3).tolist() == pytest.approx([2] * 3, abs=0.01)


def test_under_noise_she_learns_from_a_poor_start():
    children = {"rule": "likelihood", "ranks": {"Faith": 0}}
    scenario = tradita.Scenario(
        language="dutch-syllables", children=children, rounds=2, utterances=300,
        acquisition={"constraint": "Faith"},
    )  # fmt: skip
    results = tradita.run(scenario)
    assert results.outcomes["jsd"].item() < 0.01 and set(results.acquisition["heard"]) == {300}


def test_on_the_posters_task_she_is_the_ceiling():
    speaker = {"ranks": "random", "noise": 0, "annealing": {"t_step": 1}}
    scenario = tradita.Scenario(
        language={"builtin": "strings", "inputs": "all", "random_input": True},
        teachers=speaker,
        children=speaker,
        replicates=12,
        rounds=1,
        utterances=300,
        measure={"every": 0, "forms": False},
        sweep={"children.rule": ["boersma", "likelihood"]},
    )
    boersma, likelihood = tradita.run(scenario).outcomes.groupby("children.rule")["jsd"].mean()
    assert likelihood < 0.01 and boersma > 0.1


def test_a_likelihood_learner_who_slips_does_not_learn_the_slips_as_well():
    teachers, children = {"ranks": {"C0": 120}, "slip": 0.2}, {"rule": "likelihood", "slip": 0.2}
    scenario = tradita.Scenario(
        language=COIN, teachers=teachers, children=children, rounds=1, utterances=5000
    )
    assert tradita.run(scenario).outcomes["jsd"].item() < 0.001


def test_a_table_of_counts_needs_no_constraints(tmp_path):
    (tmp_path / "counts.csv").write_text("input,output,frequency\nw,c0,30\nw,c1,70\n")
    language = {"python": COIN, "frequencies": tmp_path / "counts.csv"}
    fit = tradita.fit(tradita.Scenario(language=language), "maxent")
    assert fit.forms["fitted"].tolist() == pytest.approx([0.3, 0.7])
    with pytest.raises(tradita.TraditaError, match="frequencies but no tableaux"):
        tradita.run(tmp_path / "counts.csv")
