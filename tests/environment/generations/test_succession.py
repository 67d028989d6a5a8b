"""Who takes whose place."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import tradita
from tests.helpers import (
    COIN,
    SMALL,
    assert_drawn_from,
    study,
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


def lineage(graph, teachers, replicates):
    scenario = tradita.Scenario(
        language=COIN,
        network=graph,
        teachers={"nodes": teachers},
        generations=2,
        rounds=0,
        replicates=replicates,
        measure={"sample": 0},
    )
    return tradita.run(scenario).lineage.astype({"node": int, "child_node": int})


@pytest.mark.parametrize("seed", range(5))
def test_chances_follow_the_edges_and_as_few_children_as_can_be_are_drawn_twice(seed):
    rng, graph, n = np.random.default_rng(seed), nx.Graph(), 2000
    weights = rng.integers(0, 4, (4, 5)) * (rng.random((4, 5)) < 0.6) + np.eye(4, 5)
    weights[0, 4] += 1
    graph.add_weighted_edges_from((t, 4 + c, w) for (t, c), w in np.ndenumerate(weights) if w)
    drawn, chances = lineage(graph, [0, 1, 2, 3], n), weights / weights.sum(axis=1, keepdims=True)
    for teacher, rows in drawn.groupby("node"):
        assert_drawn_from(np.bincount(rows["child_node"] - 4, minlength=5) / n, n, chances[teacher])
    times = pd.crosstab(drawn["replicate"], drawn["child_node"])
    assert (abs(times - chances.sum(axis=0)) < 1).all(axis=None)


def test_equal_numbers_who_all_hear_each_other_give_a_permutation():
    drawn = lineage(nx.complete_bipartite_graph(7, 7), list(range(7)), 200)
    assert (drawn.groupby("replicate")["child_node"].nunique() == 7).all()
    assert drawn.groupby("node")["child_node"].nunique().min() == 7


def test_a_teacher_with_no_pupil_is_followed_by_a_nearest_child_or_stays_on():
    # Teachers 0 to 4. From 0, the children 5 and 6 are two steps away, and 7 is three.
    graph = nx.Graph([(0, 1), (1, 5), (1, 6), (0, 2), (2, 3), (3, 7)])
    graph.add_node(4)
    drawn = lineage(graph, [0, 1, 2, 3, 4], 50).groupby("node")["child_node"].agg(set)
    assert drawn.to_dict() == {0: {5, 6}, 1: {5, 6}, 2: {7}, 3: {7}}


def test_no_grammar_crosses_between_islands():
    results = tradita.run(study("islands"))
    last = results.table("forms", role="teacher", generation=20, form="bat")
    last = last.merge(results.table("agents", "replicate", "agent", "group", generation=20))
    assert last.groupby("group")["probability"].agg(set).to_dict() == {"north": {1}, "south": {0}}


def test_the_lineage_names_each_teachers_predecessor_and_childhood():
    scenario = SMALL.set({"generations": 3, "teachers.count": 8, "children.count": 3})
    results = tradita.run(scenario)
    ranks = results.ranks.groupby(["generation", "agent", "round"])["rank"].agg(tuple)
    nodes = results.agents.groupby(["generation", "agent"])["node"].first()
    assert len(results.lineage) == 2 * 8
    for row in results.lineage.itertuples():
        g = row.generation
        assert ranks[g, row.agent, 0] == ranks[g - 1, row.child, 3]
        assert nodes[g, row.agent] == nodes[g - 1, row.predecessor] == row.node
        assert nodes[g - 1, row.child] == row.child_node


@pytest.mark.parametrize("ages", [None, {"childhood": 1, "lifespan": 2}])
def test_a_corpus_teachers_slips_stay_with_the_place(ages):
    scenario = tradita.Scenario(
        language="dutch-syllables", teachers={"slip": 0.3}, generations=3, rounds=2, ages=ages
    )
    teachers = tradita.run(scenario.set({"measure.sample": 2000})).table("agents", role="teacher")
    assert teachers["error_rate"].tolist() == pytest.approx([0.3] * len(teachers), abs=0.03)
