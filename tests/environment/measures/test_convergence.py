"""Tests of convergence."""

import numpy as np
import pytest

import tradita
from tests.helpers import (
    CODA,
    COIN,
    VILLAGE,
    assert_drawn_from,
    exact_jsd,
    last_children,
    one_tableau,
    study,
)
from tradita.environment.measures.convergence.posters_test import least_divergence
from tradita.environment.measures.divergence import divergence


def test_the_bound_that_ends_a_test_early_never_exceeds_the_full_jsd():
    rng = np.random.default_rng(0)
    for _ in range(500):
        p, q, seen = rng.dirichlet([0.5] * 5), rng.dirichlet([0.5] * 5), rng.integers(101)
        theirs, partial = rng.multinomial(100, p), rng.multinomial(seen, q)
        completed = partial + rng.multinomial(100 - seen, p)
        assert least_divergence(partial[:, None], theirs[:, None], 100) <= (
            divergence(completed[:, None], theirs[:, None], 100) + 1e-12
        )


def test_a_run_stops_when_all_have_converged_and_is_marked_if_they_do_not():
    scenario = VILLAGE.set(
        {"convergence": {"stop": True, "threshold": 0.05, "patience": 2}, "children.count": 5}
    )
    done, capped = (tradita.run(scenario.set({"rounds": n})) for n in (200, 2))
    assert last_children(done)["converged"].all()
    assert done.agents["round"].max() * 200 == done.outcomes["heard_to_converge"].item() < 200 * 200
    assert not capped.outcomes["converged"].item()
    assert "reached their limit" in capped.notes[0]


@pytest.mark.parametrize(("keep_sample", "share"), [(False, 1 - 0.75**3), (True, 0.25)])
def test_a_kept_sample_gives_her_one_chance_and_fresh_ones_many(keep_sample, share):
    """She says one form only. A test passes if the teacher's two utterances are of that form."""
    test = {"criterion": "poster", "test": "round", "threshold": 0, "keep_sample": keep_sample}
    scenario = tradita.Scenario(
        language=one_tableau([[0], [1]]),
        replicates=2000,
        rounds=2,
        utterances=0,
        teachers={"slip": 0.5},
        measure={"sample": 2, "every": 0, "forms": False},
        convergence=test,
    )
    converged = tradita.run(scenario).outcomes["converged"].mean()
    assert_drawn_from([converged, 1 - converged], 2000, [share, 1 - share])


@pytest.mark.parametrize("test", ["end", "round"])
@pytest.mark.parametrize(("rank", "low", "high"), [(101.5, 0.95, 1), (102.4, 0, 0.05)])
def test_a_clone_passes_and_one_who_is_just_too_far_off_does_not(rank, low, high, test):
    scenario = tradita.Scenario(
        language=CODA,
        teachers={"ranks": {"Max": 101.5}},
        children={"ranks": {"Max": rank}, "plasticity": 0},
        convergence={"test": test},
        measure={"every": 0, "forms": False},
        rounds=20,
        utterances=1,
    )
    model = tradita.Community(scenario)
    jsd = exact_jsd(*(agent.distribution() for agent in model.agents), model.language)
    assert jsd == 0 or 0.01 < jsd < 0.012
    assert (
        low <= tradita.run(scenario.set({"replicates": 100})).outcomes["converged"].mean() <= high
    )


def test_a_clone_passes_however_many_forms_there_are_and_also_if_it_does_not_learn():
    ranks = dict(tradita.Grammar("strings"))
    both = {"ranks": ranks, "slip": 0.5, "learns": False}
    scenario = tradita.Scenario(
        language="strings", teachers=both, children=both, rounds=0, replicates=40
    )
    assert tradita.run(scenario.set({"measure.forms": False})).outcomes["converged"].mean() > 0.95


def test_how_often_one_measures_does_not_change_who_converges_or_when():
    never = tradita.run(study("non-learner", replicates=20))
    assert not never.outcomes["converged"].any()
    assert never.comparisons["p"].isna().all()
    learning = {"children.plasticity": 0.02, "children.ranks.Max": 104, "replicates": 10}
    times = tradita.run(study("non-learner", **learning)).outcomes
    assert times["converged"].all() and times["heard_to_converge"].nunique() > 1
    assert (times.groupby("replicate")["heard_to_converge"].nunique() == 1).all()


def test_by_default_there_is_one_test_and_no_time():
    results = tradita.run(
        tradita.Scenario(language="dutch-syllables", children={"ranks": {"Faith": 130}}, rounds=3)
    )
    assert results.table("agents", role="child")["converged"].tolist() == [False] * 3 + [True]
    assert results.agents["converged_heard"].isna().all()
    assert (
        results.outcomes["converged"].item() and results.outcomes["heard_to_converge"].isna().all()
    )
    assert "heard_to_converge" not in set(results.summary["measure"])
    with pytest.raises(tradita.TraditaError, match="no time was tested for"):
        results.compare("heard_to_converge")


@pytest.mark.parametrize(("gap", "passes"), [(0.23, True), (0.24, False)])
def test_exact_speakers_are_held_to_the_threshold_exactly(gap, passes):
    teachers, children = {"theory": "maxent"}, {"theory": "maxent", "ranks": {"C0": 2 * gap}}
    scenario = tradita.Scenario(language=COIN, teachers=teachers, children=children, rounds=0)
    (row,) = tradita.run(scenario).outcomes.itertuples()
    assert row.converged == (row.jsd < 0.01) == passes


@pytest.mark.parametrize(
    ("convergence", "criterion"),
    [
        ({}, "bound"),
        ({"stop": True}, "bound"),
        ({"keep_sample": True}, "poster"),
        ({"test": "measure"}, "poster"),
    ],
)
def test_who_gets_the_posters_test(convergence, criterion):
    results = tradita.run(tradita.Scenario(language=COIN, convergence=convergence, rounds=0))
    assert results.settings["convergence"]["criterion"] == criterion


def test_the_posters_test_is_read_off_each_measurement():
    scenario = tradita.Scenario(language=CODA, convergence={"criterion": "poster"})
    results = tradita.run(scenario)
    child = results.table("agents", role="child")
    assert (child["converged"] == (child["jsd"] <= child["jsd_floor"])).all()
    assert results.outcomes["heard_to_converge"].item() == child.query("converged")["heard"].min()


def test_a_model_stepped_by_hand_is_tested_as_it_stands():
    model = tradita.Community(
        tradita.Scenario(language="irregular", children={"ranks": {"C2": 130, "C1": 150}}, rounds=2)
    )
    model.step()
    assert tradita.results_of(model).outcomes["converged"].item()
    model.step()
    model.agent_at(1).ranks["C3"] = 500
    model.step()
    assert not (
        model.agent_at(1).converged or tradita.results_of(model).outcomes["converged"].item()
    )
