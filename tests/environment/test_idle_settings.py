"""A setting that has no effect is never passed over in silence."""

import networkx as nx
import pytest

import tradita
from tradita.scenarios.catalogue import builtin_scenarios
from tradita.scenarios.cells import idle_notes

BASE = tradita.Scenario(
    language="dutch-syllables",
    teachers={"count": 2, "ranks": {"Faith": 101}},
    children={"count": 4},
    rounds=2,
    utterances=30,
    measure={"sample": 5, "forms_sample": 5},
)
TWO_GROUPS = [{"name": "a", "ranks": {"Faith": 90}}, {"name": "b", "ranks": {"Faith": 110}}]
CORPUS = {"teachers.production": "corpus", "teachers.ranks": None}
# A key, two values, settings under which it is idle, and settings under which it acts.
CASES = [
    ("children.q", [1.1, 9], {}, {"children.theory": "q-hg"}),
    ("network.rewiring", [0.3, 0.9], {"network.kind": "complete"}, {"network.kind": "small-world"}),
    ("network.degree", [2, 5], {"network.kind": "families"}, {"network.kind": "random"}),
    ("network.mixing", [0, 0.9], {"network.kind": "random"}, {"network.kind": "communities"}),
    ("network.peer_weight", [0, 5], {}, {"network.kind": "complete"}),
    (
        "network.peer_weight",
        [0.1, 5],
        {"network.graph": nx.star_graph(3), "teachers.nodes": [0]},
        {"network.graph": nx.star_graph(3), "teachers.nodes": [1]},
    ),
    ("teachers.default_rank", [50, 150], CORPUS, {}),
    ("teachers.noise", [0, 9], CORPUS, {}),
    ("teachers.rule", ["edcd", "magri-2009"], {}, {"teachers.learns": True, "teachers.slip": 0.5}),
    ("children.plasticity", [0.5, 1], {"children.learns": False}, {}),
    ("utterances", [5, 9], {"children.learns": False}, {}),
    ("children.ties", ["random", "pooled"], {}, {"children.noise": 0}),
    ("children.default_rank", [0, 9], {"children.ranks": "random"}, {}),
    (
        "teachers.annealing.k_min",
        [2, 4],
        {"teachers.production": "grammatical"},
        {"teachers.production": "annealing"},
    ),
    ("teachers.place", ["hubs", "edge"], {}, {"network.kind": "scale-free"}),
    ("teachers.prestige", [0.1, 50], {}, {"network.kind": "complete", "children.slip": 0.5}),
    (
        "teachers.a.slip",
        [0.1, 0.9],
        {"teachers": [TWO_GROUPS[0] | {"count": 0}, TWO_GROUPS[1]]},
        {"teachers": TWO_GROUPS},
    ),
    (
        "teachers.a.prestige",
        [2, 50],
        {"teachers": TWO_GROUPS, "network.kind": "families", "network.peer_weight": 0},
        {"teachers": TWO_GROUPS},
    ),
    ("children.prestige", [2, 50], {}, {"network.kind": "complete"}),
]


@pytest.mark.parametrize(("key", "values", "idle", "acting"), CASES, ids=[c[0] for c in CASES])
def test_a_key_is_refused_or_noted_just_where_it_changes_nothing(key, values, idle, acting):
    with pytest.raises(tradita.TraditaError, match=f"{key} has no effect in any cell.*: ."):
        tradita.run(BASE.set(idle | {f"sweep.{key}": values}))
    for settings, acts in (idle, False), (acting, True):
        one, other = (tradita.run(BASE.set(settings | {key: value})) for value in values)
        ranks = [results.table("ranks", role="child") for results in (one, other)]
        assert ranks[0].equals(ranks[1]) != acts
        told = [note for note in other.notes if "has no effect" in note]
        assert bool(told) != acts
    assert not [
        n
        for n in tradita.run(BASE.set(acting | {f"sweep.{key}": values})).notes
        if "no effect" in n
    ]


def test_a_key_that_acts_in_one_cell_may_be_swept():
    sweep = {"children.theory": ["ot", "q-hg"], "children.q": [2, 4]}
    assert tradita.run(BASE.set({"sweep": sweep})).notes == []


def test_conditions_that_differ_only_in_idle_keys_are_refused():
    conditions = [{"name": "a", "rounds": 1}, {"name": "b", "rounds": 1, "children.q": 4}]
    with pytest.raises(tradita.TraditaError, match=r"children\.q has no effect"):
        tradita.run(BASE.set({"conditions": conditions}))


@pytest.mark.parametrize(
    ("key", "values"),
    [
        ("children.noise", [1, 1.0]),
        ("children.plasticity", [1, [1]]),
        ("children.theory", ["ot", "OT"]),
        ("children.rule", ["boersma", "Symmetric all"]),
    ],
)
def test_two_equal_values_are_refused(key, values):
    with pytest.raises(tradita.TraditaError, match=r"twice|mean the same"):
        tradita.run(BASE.set({f"sweep.{key}": values}))


def test_a_model_and_speak_tell_too(caplog):
    tradita.Community(BASE.set({"children.q": 3}))
    tradita.speak(BASE.set({"teachers.q": 3}), samples=1)
    assert [message.split()[0] for message in caplog.messages] == ["children.q", "teachers.q"]


@pytest.mark.parametrize("name", builtin_scenarios())
def test_no_built_in_scenario_has_an_idle_key(name):
    scenario = tradita.Scenario.load(name)
    assert list(idle_notes(scenario.cells(), scenario.swept)) == []
