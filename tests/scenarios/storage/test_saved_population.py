"""The children of a saved run, as a group in a new one."""

import networkx as nx
import pytest

import tradita
from tests.helpers import (
    COIN,
    NORTH_AND_SOUTH,
    SMALL,
    last_children,
    towns,
)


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


def two_towns(**settings):
    return tradita.Scenario(
        language=COIN,
        network=towns(north=(2, 5), south=(2, 2)),
        teachers=NORTH_AND_SOUTH,
        children={"noise": 0, "plasticity": 1},
        rounds=1,
    ).set(settings)


def dialects(scenario):
    teachers = tradita.Community(scenario).agents_by_type[tradita.Teacher]
    return {(teacher.group, teacher.speak("w")) for teacher in teachers}


@pytest.mark.parametrize("network", [towns(south=(2, 3), north=(2, 1)), "everyone"])
def test_each_town_gets_its_own_children_back(network, tmp_path):
    tradita.run(two_towns(), tmp_path / "a")
    groups = [{"name": name, "population": tmp_path / "a"} for name in ("south", "north")]
    later = two_towns(teachers=groups, network=network)
    assert dialects(later) == dialects(two_towns()) == {("north", "c1"), ("south", "c0")}
    tradita.run(later, tmp_path / "b")
    assert dialects(tradita.Scenario.load(tmp_path / "b")) == dialects(later)


def test_each_place_gets_the_successor_that_a_longer_run_gives_it(tmp_path):
    graph = nx.karate_club_graph()
    first = SMALL.set({"network.graph": graph, "teachers.nodes": [0, 5, 16, 33], "replicates": 2})
    tradita.run(first, tmp_path)
    teachers = {"population": tmp_path, "nodes": [0, 5, 16, 33]}
    later = tradita.run(first.set({"teachers": teachers, "rounds": 0}))
    longer = tradita.run(first.set({"generations": 2})).table("ranks", generation=2, round=0)
    assert later.table("ranks", role="teacher")["rank"].tolist() == (
        longer.query("role == 'teacher'")["rank"].tolist()
    )


def test_groups_that_match_no_saved_place_are_dealt_different_children(tmp_path):
    first = tradita.run(SMALL, tmp_path)
    groups = [{"name": name, "count": 3, "population": tmp_path} for name in "ab"]
    later = tradita.run(SMALL.set({"teachers": groups, "rounds": 0}))
    assert later.table("ranks", role="teacher")["rank"].tolist() == (
        last_children(first, "ranks")["rank"].tolist()
    )
