"""Who takes whose place."""

import networkx as nx
import pytest

import tradita
from tests.helpers import COIN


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
