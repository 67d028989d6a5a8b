"""Overlapping ages."""

import networkx as nx
import pytest

import tradita
from tests.helpers import (
    COIN,
    NORTH_AND_SOUTH,
    assert_same_tables,
    study,
    towns,
)
from tradita.scenarios.analysis.export import learned_grammar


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


def test_with_overlapping_ages_nobody_succeeds_herself():
    scenario = tradita.Scenario(
        language="dutch-syllables",
        children={"count": 4, "ranks": {"Faith": 95}},
        ages={"childhood": 2, "lifespan": 8},
        rounds=11,
    )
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


def test_a_child_is_judged_as_childhood_ends():
    results = tradita.run(study("ages"))
    means = results.outcomes.groupby("rounds")[["jsd", "jsd_change", "updates"]].mean()
    assert means.loc[60].tolist() == pytest.approx(means.loc[61].tolist(), rel=0.1)
    assert means["jsd"].max() < 0.005
    assert results.outcomes["converged"].mean() > 0.8


def test_there_is_no_outcome_before_any_childhood_has_ended():
    results = tradita.run(study("ages", rounds=5, replicates=2))
    assert results.outcomes[["jsd", "jsd_change", "updates"]].isna().all(axis=None)
    assert "no childhood had ended" in results.notes[0]


def test_a_model_stepped_by_hand_has_the_runners_outcomes():
    scenario = study("ages", rounds=70, replicates=1)
    model = tradita.Community(scenario)
    while model.running:
        model.step()
    assert_same_tables(tradita.results_of(model), tradita.run(scenario))


def test_observed_is_the_corpus_and_the_founders_are_those_of_round_0():
    children = {"count": 3, "ranks": {"Faith": 0}, "plasticity": 0}
    ages = {"childhood": 2, "lifespan": 5}
    scenario = tradita.Scenario(
        language="dutch-syllables",
        teachers={"count": 3, "slip": 0.08},
        children=children,
        ages=ages,
    )
    results = tradita.run(scenario)
    assert set(results.founders["round"]) == {0} and set(results.founders["agent"]) == {1, 2, 3}
    faithful = results.fit().set_index(["input", "form"]).loc["CVC", "CVC"]
    assert faithful[["observed", "founders", "learned"]].tolist() == pytest.approx([1, 0.92, 0])


def test_convert_exports_a_child_who_has_finished_childhood(cli, tmp_path):
    scenario = study("ages", rounds=61, replicates=1, **{"children.theory": "hg"})
    results = tradita.run(scenario, "out")
    assert not cli("convert", "out", "it.OTGrammar").failed
    grammar = tradita.Grammar("it.OTGrammar")
    grown = results.table("ranks", role="child").merge(
        results.table("agents", heard=1000, role="child")
    )
    assert grammar.theory == "hg"
    assert grammar.ranks in set(grown.groupby("agent")["rank"].agg(tuple))


def test_a_slight_edge_between_towns_has_a_slight_effect():
    graph = towns(north=(3, 2), south=(3, 12))
    graph.add_edge("north teacher 0", "south teacher 0", weight=1e-9)
    scenario = tradita.Scenario(
        language=COIN,
        network=graph,
        teachers=NORTH_AND_SOUTH,
        children={"noise": 0, "plasticity": 1},
        ages={"childhood": 1, "lifespan": 40},
        rounds=30,
    )
    results = tradita.run(scenario)
    assert results.outcomes["jsd_change"].item() == 0
    teachers = results.table("agents", role="teacher")
    assert (teachers["node"].str[:5] == teachers["group"]).all()


def test_a_founder_who_is_still_teaching_hands_on_that_place(tmp_path):
    scenario = tradita.Scenario(
        language=COIN,
        network="families",
        teachers=NORTH_AND_SOUTH,
        children={"count": 4, "noise": 0, "plasticity": 1},
        ages={"childhood": 2, "lifespan": 60},
        rounds=5,
    )
    tradita.run(scenario, tmp_path)
    groups = [{"name": name, "population": tmp_path} for name in ("south", "north")]
    teachers = tradita.Community(scenario.set({"teachers": groups})).agents_by_type[tradita.Teacher]
    assert [(t.group, t.speak("w")) for t in teachers] == [("south", "c0"), ("north", "c1")]


def test_a_run_in_which_no_child_was_recorded_still_has_a_report(cli, tmp_path):
    (tmp_path / "it.toml").write_text(
        'language = "dutch-syllables"\nrounds = 1\nages = {childhood = 5, lifespan = 10}'
    )
    printed = cli("run", "it.toml")
    assert not printed.failed
    results = tradita.Results.load("results/it")
    assert results.fit().empty
    with pytest.raises(tradita.TraditaError, match="no child's speech was recorded"):
        results.likelihood()
