"""Measures and recorded tables, against SciPy and closed forms."""

import numpy as np
import pytest
from scipy.spatial.distance import jensenshannon

import tradita
from tests.helpers import (
    COIN,
    last_children,
)


def test_the_measures_are_scipys_jsd_in_bits_weighted_by_input():
    teachers = [
        {"theory": "maxent", "default_rank": 1, "ranks": {"Faith": 3}, "slip": 0.2, "prestige": 3},
        {"theory": "maxent", "default_rank": 2},
    ]
    children = {"theory": "maxent", "default_rank": 0.5}
    scenario = tradita.Scenario(
        language="dutch-syllables",
        teachers=teachers,
        children=children,
        rounds=0,
        measure={"exact": True},
    )

    def said(scenario):
        agents = tradita.Community(scenario).agents
        return [agent.distribution()["probability"].to_numpy().reshape(9, 9) for agent in agents]

    def jsd(p, q):
        weights = scenario.plan().language.frequencies
        return np.average(jensenshannon(p, q, base=2, axis=1) ** 2, weights=weights)

    (one, two, child), (meant, _, _) = said(scenario), said(scenario.set({"teachers.slip": 0}))
    first, _, hers = tradita.run(scenario).agents.itertuples()
    assert hers.jsd == pytest.approx(jsd(child, (3 * one + two) / 4))
    assert hers.jsd_founders == pytest.approx(jsd(child, (one + two) / 2))
    assert hers.jsd_change == pytest.approx(jsd(child, (meant + two) / 2))
    assert (
        hers.jsd_competence == hers.jsd_grammar == pytest.approx(jsd(child, (3 * meant + two) / 4))
    )
    assert first.jsd_competence == pytest.approx(jsd(one, meant))
    assert first.error_rate == pytest.approx(0.2)


def test_the_floor_is_what_two_samples_show_by_chance():
    a, b = np.random.default_rng(0).binomial(50, 0.5, (2, 20_000))
    expected = (jensenshannon([a, 50 - a], [b, 50 - b], base=2) ** 2).mean()
    agents = tradita.run(
        tradita.Scenario(language=COIN, rounds=0, replicates=1500, measure={"sample": 50})
    ).table("agents", role="child")
    assert agents["jsd_floor"].mean() == pytest.approx(expected, rel=0.05)
    assert agents["jsd"].mean() == pytest.approx(expected, rel=0.15)


def test_with_a_random_input_its_share_is_that_of_the_replicates_that_drew_it():
    language = {"builtin": "dutch-syllables", "random_input": True}
    results = tradita.run(tradita.Scenario(language=language, replicates=40, rounds=0))
    drawn = results.forms.drop_duplicates("replicate")["input"].value_counts(normalize=True)
    shares = results.fit().groupby("input")["input_share"].first()
    assert shares.to_dict() == pytest.approx(drawn.to_dict())


def test_the_utterance_log_adds_up():
    scenario = tradita.Scenario(
        language="irregular",
        teachers={"annealing": {}, "noise": 0, "slip": 0.1},
        rounds=2,
        utterances=500,
        measure={"utterances": True},
    )
    results = tradita.run(scenario)
    log = results.utterances
    assert (log["updated"] == (log["form"] != log["own_form"])).all()
    assert log["updated"].sum() == last_children(results)["updates"].item()
    meant = log[log["kind"] != "slip"]
    assert (meant["kind"] == meant["form"].map({"A": "grammatical", "C": "irregular"})).all()
    assert len(meant) / len(log) == pytest.approx(0.9, abs=0.04)


def test_acquisition_by_threshold_gives_times_and_an_order():
    scenario = tradita.Scenario(
        language="dutch-syllables",
        children={"ranks": {"Faith": 50}},
        acquisition={"threshold": 0.9},
    )
    times = tradita.run(scenario).acquisition.set_index("item")
    assert times.loc[["CV", "CVC", "VC", "CCV"], "heard"].is_monotonic_increasing
    assert times.loc["CV", ["heard", "order"]].tolist() == [0, 1]


def test_a_clone_has_mastered_every_input_however_varied_the_speech():
    both = {"ranks": {"Faith": 100}, "slip": 0.5}
    scenario = tradita.Scenario(
        language="dutch-syllables",
        teachers=both,
        children=both,
        rounds=1,
        acquisition={"threshold": 0.99},
    )
    assert tradita.run(scenario).acquisition["heard"].tolist() == [0] * 9


def test_the_teachers_error_rate_is_that_of_all_the_generations():
    teachers = {"noise": 0, "annealing": {"t_step": 3}}
    scenario = tradita.Scenario(
        language="fast-speech",
        teachers=teachers,
        children={"plasticity": 1},
        generations=8,
        rounds=1,
    )
    results = tradita.run(scenario)
    rates = results.table("agents", role="teacher", round=1)["error_rate"]
    assert results.outcomes["teacher_error_rate"].item() == pytest.approx(rates.mean())
    assert rates.nunique() > 1
