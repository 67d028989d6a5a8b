"""The JSDs in `outcomes`, against exact values and the studies that once went wrong."""

import numpy as np
import pytest

import tradita
from tests.helpers import (
    CODA,
    COIN,
    NORTH_AND_SOUTH,
    exact_jsd,
    last_children,
    study,
    towns,
)

HASTY = {"t_step": 3, "k_min": 0}
PAIRS = {
    "near": ("dutch-syllables", {"ranks": {"Faith": 104}}, {"ranks": {"Faith": 104.01}}),
    "far": ("dutch-syllables", {"ranks": {"Faith": 104}}, {"ranks": {"Faith": 98}}),
    "annealing": (
        "dutch-syllables",
        {"ranks": {"Faith": 104}, "annealing": HASTY, "slip": 0.1},
        {"ranks": {"Faith": 103}, "annealing": HASTY | {"k_min": 2}},
    ),
    "slips over 256 forms": (
        "strings",
        {"noise": 0, "slip": 0.5},
        {"noise": 0, "ranks": {"Faith": 130}},
    ),
    "walks over 81 forms": (
        {"builtin": "strings", "length": 4, "alphabet": 3},
        {"noise": 1.5, "annealing": {"t_step": 3, "k_min": 10}},
        {"noise": 0, "ranks": "random", "annealing": {"t_step": 3, "k_min": 12}},
    ),
}


@pytest.mark.parametrize("name", PAIRS)
def test_every_jsd_is_within_three_thousandths_of_exact(name):
    language, teacher, child = PAIRS[name]
    scenario = tradita.Scenario(
        language=language, teachers=teacher, children=child, rounds=0, measure={"forms": False}
    )
    model = tradita.Community(scenario)
    ranks = dict(model.agent_at(1).ranks)
    outcomes = tradita.run(scenario.set({"children.ranks": ranks, "replicates": 100})).outcomes
    said = [agent.distribution() for agent in model.agents]
    for columns, pair in {
        ("jsd", "jsd_founders"): said,
        ("jsd_competence",): (said[1], model.agent_at(0).grammar.distribution()),
        ("jsd_grammar", "jsd_change"): [agent.grammar.distribution() for agent in model.agents],
    }.items():
        for column in columns:
            expected = exact_jsd(*pair, model.language)
            assert outcomes[column].mean() == pytest.approx(expected, abs=0.003), column


def test_equal_grammars_are_0_apart_however_their_owners_err():
    results = tradita.run(study("same-grammar"))
    for table in results.outcomes, last_children(results):
        assert table["jsd_grammar"].item() == 0
        assert table["jsd_competence"].item() > 0.2


def test_where_nobody_can_learn_the_language_does_not_change():
    results = tradita.run(study("no-change"))
    assert set(results.outcomes["jsd_change"]) == set(results.change["jsd_change"]) == {0}
    assert results.compare("jsd_change")["p"].item() == 1
    lines = tradita.figures(results)["drift"].axes[0].lines
    assert [line.get_ydata().tolist() for line in lines] == [[0, 0, 0]] * 2


def test_the_figure_of_change_ends_at_the_outcome():
    results = tradita.run(study("no-change", **{"children.plasticity": 1}))
    last = results.table("change", generation=3)["jsd_change"]
    assert last.tolist() == results.outcomes["jsd_change"].tolist() and last.max() > 0.1


def test_clones_do_not_differ_and_do_not_surpass_their_teachers():
    results = tradita.run(study("clones"))
    assert set(results.outcomes["jsd"]) == set(results.outcomes["surpassing"]) == {0}
    (row,) = results.comparisons.itertuples()
    assert row.p == 1
    assert (row.teacher_error_rate_a, row.teacher_error_rate_b) == pytest.approx(
        (0.02, 0.2), abs=0.01
    )


@pytest.mark.parametrize("ages", [None, {"childhood": 2, "lifespan": 6}])
def test_two_towns_that_keep_their_dialects_score_0_however_many_children_each_has(ages):
    scenario = tradita.Scenario(
        language=COIN,
        network=towns(north=(2, 9), south=(3, 1)),
        teachers=[NORTH_AND_SOUTH[0] | {"prestige": 9}, NORTH_AND_SOUTH[1]],
        children={"noise": 0, "plasticity": 1},
        ages=ages,
        generations=2,
        rounds=7,
    )
    results = tradita.run(scenario.set({"network.peer_weight": 0 if ages is None else 0.001}))
    assert results.change["jsd_change"].tolist() == [0, 0]


def test_a_corpus_stands_in_for_its_teachers_grammar():
    teachers = {"production": "corpus", "slip": 0.4}
    children = {"ranks": {"Faith": 150}}
    scenario = tradita.Scenario(
        language="dutch-syllables", teachers=teachers, children=children, rounds=0
    )
    (row,) = tradita.run(scenario).outcomes.itertuples()
    assert row.jsd_competence == row.jsd_grammar == row.jsd_change == 0 < row.jsd


def test_a_child_who_hears_only_peers_is_set_against_the_teachers_of_that_town():
    graph = towns(north=(1, 1), south=(1, 1))
    graph.add_edge("north child 0", "cousin")
    scenario = tradita.Scenario(language=COIN, network=graph, teachers=NORTH_AND_SOUTH)
    model = tradita.Community(scenario)
    assert [t.node for t in model.teachers_of(model.agent_at("cousin"))] == ["north teacher 0"]


def test_inputs_of_different_sizes_may_be_drawn_at_random():
    scenario = tradita.Scenario(
        language={"file": CODA, "random_input": True},
        teachers={"theory": "maxent", "default_rank": 0},
        children={"noise": 0, "ranks": {"Max": 110}},
        rounds=0,
        replicates=20,
    )
    results = tradita.run(scenario)
    inputs = results.forms.drop_duplicates("replicate")["input"].to_numpy()
    # One form against an even choice of two, or of three.
    expected = np.where(inputs == "pat", 0.311278, 0.459148)
    assert len(set(inputs)) == 2
    assert results.outcomes["jsd"].tolist() == pytest.approx(expected, abs=1e-6)
