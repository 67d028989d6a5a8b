"""Who sits where, and who hears whom."""

import networkx as nx
import pytest

import tradita
from tests.helpers import (
    COIN,
    SMALL,
    last_children,
)
from tradita.environment.settings import KINDS


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("peer_weight", [0, 0.2])
def test_every_child_hears_someone(kind, peer_weight):
    network = {"kind": kind, "degree": 1, "peer_weight": peer_weight}
    results = tradita.run(SMALL.set({"network": network, "children.count": 30, "replicates": 3}))
    assert (last_children(results)["heard"] == 120).all()


def test_speakers_are_drawn_by_edge_weight_prestige_and_peer_weight():
    graph = nx.DiGraph()
    graph.add_nodes_from(
        [("a", {"role": "teacher"}), ("b", {"role": "teacher", "prestige": 2}), "c", "d"]
    )
    graph.add_weighted_edges_from([("a", "c", 3), ("b", "c", 1), ("d", "c", 5), ("a", "d", 1)])
    scenario = tradita.Scenario(
        language=COIN, network=graph, rounds=1, utterances=30_000, measure={"utterances": True}
    )
    results = tradita.run(scenario)
    nodes = results.agents.set_index("agent")["node"].to_dict()
    log = results.utterances.replace({"agent": nodes, "speaker": nodes})
    shares = log.loc[log["agent"] == "c", "speaker"].value_counts(normalize=True)
    assert shares.to_dict() == pytest.approx({"a": 3 / 6, "b": 2 / 6, "d": 1 / 6}, abs=0.012)
    assert set(log.loc[log["agent"] == "d", "speaker"]) == {"a"}


def test_a_users_graph_is_kept():
    model = tradita.Community(SMALL, graph=nx.karate_club_graph())
    assert nx.utils.edges_equal(model.graph.edges, nx.karate_club_graph().edges)
    assert len(model.agents) == 34


@pytest.mark.parametrize("ages", [None, {"childhood": 1, "lifespan": 3}])
def test_a_person_who_hears_nobody_is_left_out_of_the_learners(ages):
    graph = nx.Graph([("Ann", "Bo")])
    scenario = SMALL.set(
        {"teachers.nodes": ["Ann"], "generations": 2, "ages": ages, "replicates": 2}
    )
    without = tradita.run(scenario.set({"network.graph": graph.copy()}))
    graph.add_node("Cy")
    results = tradita.run(scenario.set({"network.graph": graph}))
    assert "left out of the learners, because they hear nobody: Cy." in " ".join(results.notes)
    assert results.table("agents", node="Cy")["jsd"].isna().all()
    assert "Cy" not in {*results.lineage["child_node"], *results.final_grammars["node"]}
    assert results.outcomes["updates"].mean() == pytest.approx(
        without.outcomes["updates"].mean(), rel=0.3
    )
    assert len(results.forms) == len(without.forms)
    assert tradita.figures(results)


def test_a_graph_on_which_no_learner_hears_anybody_is_refused():
    with pytest.raises(tradita.TraditaError, match="no learner hears anybody"):
        tradita.Community(SMALL.set({"teachers.count": 1}), graph=nx.empty_graph(3))


@pytest.mark.parametrize(("place", "node"), [("hubs", {0}), ("edge", {1, 2, 3, 4})])
def test_a_group_can_sit_at_the_hubs_or_the_edge(place, node):
    model = tradita.Community(
        SMALL.set({"teachers.count": 1, "teachers.place": place}), nx.star_graph(4)
    )
    assert next(iter(model.agents_by_type[tradita.Teacher])).node in node
