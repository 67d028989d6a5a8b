"""Transmission, against closed forms and published measurements."""

import gc
import sys
import tracemalloc

import networkx as nx
import numpy as np
import pytest

import tradita
from tests.helpers import last_children, one_tableau, ranked
from tradita.agents.threads import Threads
from tradita.environment.simulation import Simulation
from tradita.scenarios.export import learned_grammar

COIN = one_tableau([[1, 0], [0, 1]])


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


def test_a_pupil_takes_her_teachers_place_and_way_of_speaking():
    scenario = tradita.Scenario(
        language="dutch-syllables",
        generations=2,
        rounds=2,
        network="families",
        teachers={"count": 3, "slip": 0.5, "ranks": {"Faith": 120}},
        children={"count": 6, "theory": "hg"},
    )
    model = tradita.Community(scenario)
    model.step(), model.step()
    before = {
        c.unique_id: (dict(c.ranks), next(iter(model.teachers_of(c))).node)
        for c in model.agents_by_type[tradita.Child]
    }
    model.step()
    for teacher in model.agents_by_type[tradita.Teacher]:
        assert before[teacher.unique_id] == (dict(teacher.ranks), teacher.node)
        assert teacher.grammar.theory == "hg"
        assert teacher.error_rate == pytest.approx(0.5, abs=0.15)
    assert min(child.unique_id for child in model.agents_by_type[tradita.Child]) > 9


@pytest.mark.parametrize("adults_learn", [False, True])
def test_overlapping_ages(adults_learn):
    scenario = tradita.Scenario(
        language="dutch-syllables",
        rounds=30,
        utterances=20,
        ages={"childhood": 3, "lifespan": 9},
        teachers={"count": 6, "ranks": {"Faith": 104}, "learns": adults_learn},
        children={"count": 3},
        measure={"sample": 5},
    )
    agents = tradita.run(scenario).agents
    lives = agents[agents["agent"].between(10, 18)].groupby("agent")
    assert all(roles.tolist() == ["child"] * 3 + ["teacher"] * 6 for _, roles in lives["role"])
    assert (lives["heard"].max() == (180 if adults_learn else 60)).all()


def test_as_many_places_as_can_be_go_to_pupils():
    for seed in range(20):
        graph = nx.bipartite.random_graph(6, 7, 0.25, seed)
        graph.add_edges_from((0, child) for child in range(6, 13) if not graph[child])
        scenario = tradita.Scenario(
            language=COIN,
            network=graph,
            teachers={"nodes": list(range(6))},
            generations=2,
            rounds=0,
            replicates=5,
            measure={"sample": 0},
        )
        agents = tradita.run(scenario).agents.astype({"node": int})
        heirs = agents.query("generation == 1").merge(
            agents.query("generation == 2"), on=["replicate", "agent"]
        )
        most = len(nx.bipartite.maximum_matching(graph, range(6))) // 2
        assert len(heirs) == 5 * 6
        assert sum(map(graph.has_edge, heirs["node_x"], heirs["node_y"])) == 5 * most


@pytest.mark.parametrize("kind", ["everyone", "small-world"])
def test_with_overlapping_ages_she_hears_only_whom_the_network_allows(kind):
    scenario = tradita.Scenario(
        language=COIN,
        teachers={"count": 3},
        children={"count": 7},
        rounds=12,
        utterances=5,
        network={"kind": kind, "degree": 2, "peer_weight": 0.2 * (kind == "everyone")},
        ages={"childhood": 2, "lifespan": 5},
        measure={"utterances": True},
    )
    results = tradita.run(scenario)
    agents = results.agents.set_index(["round", "agent"])
    log, edges = results.utterances, results.network[["speaker", "listener"]]
    speakers, listeners = (
        agents.loc[list(zip(log["round"], log[end], strict=True))] for end in ("speaker", "agent")
    )
    assert set(speakers["role"]) == {"teacher"}
    assert set(zip(speakers["node"], listeners["node"], strict=True)) <= set(
        edges.itertuples(index=False, name=None)
    )


def test_with_overlapping_ages_outcomes_are_childrens_and_nobody_succeeds_herself():
    scenario = tradita.Scenario(
        language="dutch-syllables",
        children={"count": 4, "ranks": {"Faith": 95}},
        ages={"childhood": 2, "lifespan": 8},
        rounds=11,
    )
    results = tradita.run(scenario)
    children = last_children(results)
    assert children["round"].max() == 10
    assert results.outcomes["jsd"].item() == pytest.approx(children["jsd"].mean())

    results = tradita.run(scenario.set({"rounds": 2, "generations": 10}))
    teachers = results.table("forms", role="teacher")["agent"].nunique()
    assert results.transitions().counts.to_numpy().sum() == teachers - 5


def test_what_a_node_sets_stays_with_that_node(tmp_path):
    graph = nx.complete_graph(3)
    graph.nodes[0].update(role="teacher", slip=0.5)
    for node in 1, 2:
        graph.nodes[node].update(role="child", theory="maxent")
    scenario = tradita.Scenario(language=COIN, network=graph, rounds=4)
    assert learned_grammar(tradita.run(scenario, tmp_path)).theory == "maxent"
    later = tradita.Community(tradita.Scenario(language=COIN, teachers={"population": tmp_path}))
    assert (later.agent_at(0).grammar.theory, later.agent_at(0).grammar.noise) == ("maxent", 0)

    aging = tradita.run(scenario.set({"ages": {"childhood": 2, "lifespan": 8}}))
    assert set(aging.table("agents", role="teacher").query("error_rate > 0")["node"]) == {"0"}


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


def test_a_saved_population_teaches_a_new_scenario(tmp_path):
    children = {"count": 3, "theory": "hg", "noise": 1}
    first = tradita.run(
        tradita.Scenario(language="dutch-syllables", children=children, rounds=2), tmp_path / "a"
    )
    scenario = tradita.Scenario(
        language="dutch-syllables", teachers={"population": tmp_path / "a"}, rounds=1
    )
    second = tradita.run(scenario, tmp_path / "b")
    assert (
        second.table("ranks", role="teacher", round=0)["rank"].tolist()
        == last_children(first, "ranks")["rank"].tolist()
    )
    assert second.settings["teachers"]["theory"] == "hg"
    assert tradita.run(tmp_path / "b").ranks.equals(second.ranks)


def test_a_thousand_generations_hold_no_more_than_ten_beyond_their_rows():
    def held(generations):
        scenario = tradita.Scenario(
            language=COIN,
            generations=generations,
            rounds=1,
            utterances=2,
            children={"count": 30},
            measure={"every": 0, "sample": 1, "forms": False},
        )
        tracemalloc.start()
        simulation = Simulation(scenario.plan(), [1], Threads(1))
        simulation.begin()
        while not simulation.finished:
            simulation.step()
        simulation.records.tables(release=True)
        gc.collect()
        sys._clear_type_cache()  # the interpreter's own, which fills up to 4,096 names
        size = tracemalloc.get_traced_memory()[0]
        tracemalloc.stop()
        return size

    held(2)
    assert held(1000) < held(10) + 50_000
