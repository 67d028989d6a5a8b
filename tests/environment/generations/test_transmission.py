"""Transmission, against closed forms and published measurements."""

import gc
import sys
import tracemalloc

import numpy as np
import pytest

import tradita
from tests.helpers import COIN, ranked
from tradita.agents.engine.threads import Threads
from tradita.environment.simulation import Simulation


def within_error(values, expected, reference_error=0.0):
    return abs(values.mean() - expected) < 3.5 * np.hypot(values.sem(), reference_error)


def test_a_chain_of_slips_follows_its_closed_form():
    scenario = tradita.Scenario(
        language=COIN,
        generations=6,
        rounds=1,
        utterances=9000,
        replicates=100,
        teachers={"theory": "maxent", "ranks": ranked([0, 60]), "slip": 0.1},
        children={"theory": "maxent", "default_rank": 0, "plasticity": [0.1, 0.01, 0.002]},
    )
    for g, rows in (
        tradita.run(scenario).table("forms", role="child", form="c0").groupby("generation")
    ):
        assert within_error(rows["probability"], 0.5 + 0.5 * 0.8**g)


def test_negation_erodes_only_under_a_narrow_bottleneck():
    scenario = tradita.Scenario.load("jespersen").set(
        {"measure.forms_sample": 100, "measure.sample": 1, "replicates": 20}
        | {"convergence.criterion": "poster"}  # the quickest
    )
    last = tradita.run(scenario).table("forms", role="child", form="SN V", generation=100)
    for utterances, expected in (300, 0.99), (100, 0.29), (30, 0.18):
        runs = last[last["utterances"] == utterances].groupby("replicate")["probability"].mean()
        # The expected share is itself a mean of ten runs, and rounded.
        assert within_error(runs, expected, max(runs.std() / np.sqrt(10), 0.005))


def test_interacting_maxent_learners_grow_categorical():
    forms = tradita.run(tradita.Scenario.load("interacting-pairs").set({"replicates": 500})).forms
    for rounds, expected in (100, 0.69), (1000, 0.85), (10_000, 0.96):
        cell = forms[forms["rounds"] == rounds]
        likelier = cell.groupby(["replicate", "agent", "input"])["probability"].max()
        assert within_error(likelier.groupby("replicate").mean(), expected, 0.003)
    shares = cell.pivot(index=["replicate", "agent"], columns="form", values="probability")
    gang = ((shares["A"] > 0.5) & (shares["C"] > 0.5)).groupby("replicate").mean()
    assert within_error(gang, 0.03, 0.004)


def test_a_long_chain_agrees_with_the_stationary_distribution():
    # Each child hears one utterance, and one update moves C0 and C1 apart by 1.
    scenario = tradita.Scenario(
        language=COIN,
        generations=600,
        rounds=1,
        utterances=1,
        replicates=20,
        measure={"every": 0, "sample": 1},
        teachers={"noise": 0, "ranks": ranked([0, 1]), "slip": 0.1},
        children={"noise": 0, "ranks": {"C0": [0, 4], "C1": 3}, "plasticity": 0.5},
    )
    results = tradita.run(scenario)
    _, matrix, stationary = results.transitions()
    # After c0 she has c0 for sure. After c1 she has it if C0 started below 2: in half the cases.
    keeps, gains = 0.9 + 0.1 * 0.5, 0.1 + 0.9 * 0.5
    assert matrix["c0"][["c0", "c1"]].tolist() == pytest.approx([keeps, gains], abs=0.04)
    assert stationary["c0"] == pytest.approx(gains / (1 - keeps + gains), abs=0.015)
    assert (results.languages["language"] == "c0").mean() == pytest.approx(
        stationary["c0"], abs=0.01
    )


def test_children_pass_on_the_frequencies_that_they_heard():
    children = {"hears": "form", "passes_on_frequencies": True, "ranks": {"Faith": 150}}
    scenario = tradita.Scenario(
        language="dutch-syllables",
        generations=2,
        rounds=1,
        children=children,
        teachers={"ranks": {"Faith": 100, "*Coda": 130}, "default_rank": 50},
        measure={"utterances": True},
    )
    log = tradita.run(scenario).utterances
    assert log.loc[log["generation"] == 1, "input"].str.endswith("C").any()
    assert not log.loc[log["generation"] == 2, "input"].str.endswith("C").any()


def test_starting_ranks_by_range_and_by_kind():
    children = {"count": 500, "markedness_rank": [90, 100], "faithfulness_rank": 0}
    ranks = tradita.run(
        tradita.Scenario(
            language="dutch-syllables", children=children, rounds=0, measure={"sample": 0}
        )
    ).table("ranks", role="child")
    spans = ranks.groupby("constraint")["rank"].agg(["min", "mean", "max"])
    assert spans.loc["Faith"].tolist() == [0, 0, 0]
    assert spans.loc["Onset"].tolist() == pytest.approx([90, 95, 100], abs=0.4)


def test_many_generations_hold_no_more_than_ten_beyond_their_rows():
    def held(generations):
        scenario = tradita.Scenario(
            language=COIN,
            generations=generations,
            rounds=1,
            utterances=2,
            children={"count": 30},
            measure={"every": 0, "sample": 1, "forms": False},
            convergence={"criterion": "poster"},
        )
        tracemalloc.start()
        simulation = Simulation(scenario.plan(), [1], Threads(1))
        simulation.begin()
        while not simulation.finished:
            simulation.step()
        simulation.recorder.tables(release=True)
        gc.collect()
        sys._clear_internal_caches()  # the interpreter's own, which fills up to 4,096 names
        size = tracemalloc.get_traced_memory()[0]
        tracemalloc.stop()
        return size

    held(2)
    assert held(410) < held(10) + 20_000


def test_a_tie_between_forms_counts_for_neither():
    teachers = {"theory": "maxent", "ranks": {"C2": 1}}
    children = {"theory": "maxent", "ranks": {"C1": 1, "C2": 1}}
    scenario = tradita.Scenario(
        language="gang-effect", teachers=teachers, children=children, rounds=0
    )
    assert tradita.run(scenario).languages["language"].tolist() == ["B · C", "A ~ B · C"]
