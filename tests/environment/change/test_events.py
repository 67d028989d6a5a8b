"""Events, each against a static scenario that must give the same numbers, or a closed form."""

from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import tradita
from tests.helpers import (
    COIN,
    NORTH_AND_SOUTH,
    SETTINGS,
    SMALL,
    assert_drawn_from,
    assert_same_tables,
    ranks_by_node,
    towns,
)

QUICK = SMALL.set({"replicates": 2, "measure": {"sample": 0}})
TOWNS = tradita.Scenario(
    language=COIN,
    teachers=NORTH_AND_SOUTH,
    network=towns(north=(2, 3), south=(2, 3)),
    generations=3,
    rounds=2,
    utterances=30,
    replicates=2,
    measure={"utterances": True},
)
NORTHERNERS, SOUTHERNERS = ([f"{town} child {k}" for k in range(3)] for town in ("north", "south"))


def learned(scenario, *events, **settings):
    return ranks_by_node(tradita.run(scenario.set({"events": list(events), **settings})))


@pytest.mark.parametrize(
    "keys",
    [
        *SETTINGS,
        {"utterances": 7, "children.plasticity": [2, 0.5]},
        {"network.peer_weight": 3},
        {"teachers.ranks.Onset": 130},
        {"children.default_rank": 90},
        {"teachers.1.markedness_rank": 108},
    ],
    ids=str,
)
def test_setting_a_key_at_the_start_equals_the_static_scenario(keys):
    static = learned(QUICK, **keys)
    assert learned(QUICK, {"set": keys}).equals(static)
    assert not learned(QUICK).equals(static)


@pytest.mark.parametrize("kind", ["everyone", "complete", "families"])
def test_teachers_who_begin_to_learn_hear_their_household(kind):
    base = QUICK.set({"network": {"kind": kind}, "teachers.default_rank": [95, 110]})
    runs = (
        base.set({"events": {"set": {"teachers.learns": True}}}),
        base.set({"teachers.learns": True}),
    )
    one, other = (ranks_by_node(tradita.run(scenario), "teacher") for scenario in runs)
    assert one.equals(other) and not one.equals(ranks_by_node(tradita.run(base), "teacher"))


@pytest.mark.parametrize("ages", [None, {"childhood": 2, "lifespan": 4}])
def test_an_event_holds_from_its_round_onwards_and_for_later_teachers(ages):
    event = {"generation": 2, "round": 2, "set": {"teachers.slip": 1}}
    scenario = tradita.Scenario(
        language=COIN, teachers={"count": 2}, children={"count": 2}, generations=4, rounds=2,
        ages=ages, events=[event], measure={"utterances": True},
    )  # fmt: skip
    results = tradita.run(scenario.set({"teachers.ranks.C0": 150, "children.ranks.C0": 150}))
    said = results.utterances
    slipped = (said["kind"] == "slip").groupby([said["generation"], said["round"]]).mean()
    assert slipped.tolist() == [float(moment >= (2, 2)) for moment in slipped.index]
    assert results.events.to_numpy().tolist() == [[1, 2, 2, "teachers.slip = 1"]]


def test_successors_of_corpus_teachers_can_be_made_to_anneal_and_keep_their_own_noise():
    event = {"generation": 2, "set": {"teachers.annealing": {"t_step": 3, "k_min": 3}}}
    children = {"noise": 0.5, "ranks": {"Faith": 120}}
    model = tradita.Community(
        tradita.Scenario(language="dutch-syllables", children=children, rounds=1, generations=2),
        events=[event],
    )
    model.run_model()
    teacher = model.agent_at(0)
    assert (teacher.production, teacher.noise, teacher.ranks["Faith"]) == ("annealing", 0.5, 120)
    assert teacher.error_rate > 0.3


@pytest.mark.parametrize("network", [TOWNS.network.graph, "everyone", "complete", "families"])
@pytest.mark.parametrize("group", ["south", "children"])
def test_a_group_that_arrives_at_the_start_equals_one_that_was_there(network, group):
    scenario = TOWNS.set({"network": network, "children.count": 6})
    assert learned(scenario, {"arrive": group}).equals(learned(scenario))


def test_a_group_that_leaves_at_the_start_equals_one_that_never_came():
    scenario = TOWNS.set({"network": "everyone", "generations": 1, "children.count": 4})
    said = tradita.run(scenario.set({"events": {"leave": "south"}})).utterances
    assert set(said["form"]) == {"c1"}
    assert set(tradita.run(scenario).utterances["form"]) == {"c0", "c1"}


@pytest.mark.parametrize("ages", [None, {"childhood": 1, "lifespan": 3}])
@pytest.mark.parametrize("kind", ["everyone", "small-world", "communities"])
def test_groups_come_and_go_and_no_id_is_given_twice(ages, kind):
    events = [
        {"generation": 2, "arrive": "south"},
        {"generation": 2, "round": 2, "leave": "north"},
        {"generation": 3, "arrive": "north", "leave": "south"},
    ]
    settings = {"network": kind, "children.count": 8, "ages": ages, "events": events}
    agents = tradita.run(TOWNS.set(settings)).agents.query("round > 0")
    nodes = agents.groupby(["replicate", "generation", "round"])["node"].nunique()
    assert nodes.tolist() == [9, 9, 10, 9, 9, 9] * 2
    assert not agents.duplicated(["replicate", "generation", "round", "agent"]).any()
    heard = agents.groupby(["replicate", "agent", "role"])["heard"]
    assert heard.apply(lambda counts: counts.is_monotonic_increasing).all()
    assert agents.query("generation == 1 and role == 'child'")["jsd"].notna().all()


def speakers_by_listener(results, **where):
    nodes = results.table("agents", **where).set_index("agent")["node"].to_dict()
    said = results.table("utterances", **where)
    return said["speaker"].map(nodes).groupby(said["agent"].map(nodes))


def test_a_join_has_its_weight_and_a_cut_undoes_it():
    parts = ["south", NORTHERNERS]
    events = [{"generation": 2, "join": parts, "weight": 3}, {"generation": 3, "cut": parts}]
    results = tradita.run(TOWNS.set({"events": events, "utterances": 500}))
    for generation, southern in (1, 0), (2, 0.75), (3, 0):
        heard = speakers_by_listener(results, replicate=1, generation=generation)
        speakers = pd.concat([heard.get_group(node) for node in NORTHERNERS])
        share = speakers.str.startswith("south").mean()
        assert_drawn_from([share, 1 - share], len(speakers), [southern, 1 - southern])


def test_a_cut_at_the_start_equals_the_graph_without_those_edges():
    joined = TOWNS.network.graph.copy()
    joined.add_edge("south teacher 0", "north child 1")
    scenario = TOWNS.set({"network.graph": joined})
    assert learned(scenario, {"cut": ["south", NORTHERNERS]}).equals(learned(TOWNS))
    assert not learned(scenario).equals(learned(TOWNS))


def test_each_replicate_draws_its_own_bridges_between_those_who_listen():
    event = {"join": [["north", *NORTHERNERS], ["south", *SOUTHERNERS]], "bridges": 4}
    drawn = set()
    for replicate in range(1, 6):
        model = tradita.Community(TOWNS, replicate=replicate, events=[event])
        model.step()
        bridges = frozenset(edge for edge in model.graph.edges if edge[0][0] != edge[1][0])
        assert len(bridges) == 4 and all("child" in u + v for u, v in bridges)
        drawn.add(bridges)
    assert len(drawn) == 5


BUSY = [
    {"round": 2, "set": {"teachers.north.slip": 0.2, "children.plasticity": 1}},
    {"generation": 2, "arrive": "south", "join": ["south", NORTHERNERS], "bridges": 2},
    {"generation": 3, "round": 2, "leave": "north", "set": {"utterances": 9}},
]


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"ages": {"childhood": 1, "lifespan": 3}},
        {"convergence": {"stop": True, "threshold": 0.3}},
    ],
)
def test_a_replicate_gives_the_same_numbers_alone_and_in_a_batch(settings):
    scenario = TOWNS.set({"events": BUSY, "replicates": 3, "rounds": 4, **settings})
    batch, model = tradita.run(scenario), tradita.Community(scenario, replicate=3)
    model.run_model()
    for name in "agents", "ranks", "forms", "outcomes", "lineage", "events", "final_grammars":
        assert tradita.results_of(model).table(name).equals(batch.table(name, replicate=3)), name


def test_events_can_be_swept_saved_and_resumed(tmp_path):
    sweep = {"events.2.generation": [1, 2], "events.1.set.teachers.north.slip": [0, 0.5]}
    scenario = TOWNS.set({"events": BUSY, "sweep": sweep})
    whole = tradita.run(scenario)
    assert whole.outcomes["jsd"].nunique() == 8

    def interrupt(runs):
        if list(Path(tmp_path, "parts").glob("*.zip")):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        tradita.run(scenario, tmp_path, workers=1, progress=interrupt)
    assert_same_tables(tradita.run(tmp_path, tmp_path), whole, ["agents", "ranks", "events"])


def test_events_run_on_a_cluster():
    distributed = pytest.importorskip("distributed")
    scenario = TOWNS.set({"events": BUSY, "measure.own.gap": lambda agent: agent.ranks["C0"]})
    with distributed.Client(processes=False, n_workers=1, dashboard_address=None) as client:
        assert_same_tables(tradita.run(scenario, scheduler=client), tradita.run(scenario))


def test_figures_mark_events():
    event = {"generation": 2, "round": 2, "name": "$haste$", "set": {"teachers.slip": 0.1}}
    figures = tradita.figures(tradita.run(TOWNS.set({"events": [event]})))
    times = dict.fromkeys(["jsd", "ranks", "curves", "progress", "shares", "drift"], 1.5)
    for name, time in times.items():
        (label,) = figures[name].axes[0].texts
        assert (label.get_text(), label.xy[0]) == (r"\$haste\$", time)


def test_a_grammar_that_an_event_changed_is_handed_on_as_it_ended(cli):
    scenario = SMALL.set({"events": {"round": 2, "set": {"children.theory": "hg"}}})
    tradita.run(scenario, "out")
    assert not cli("convert", "out", "it.json").failed
    assert tradita.Grammar("it.json").theory == "hg"
    assert "only its last children" in cli("convert", "out", "other.json", "--agent", 1).err
    later = tradita.Community(SMALL, teachers={"population": "out"})
    assert later.agents_by_type[tradita.Teacher].to_list()[0].theory == "hg"


def test_an_event_that_leaves_a_learner_unheard_or_cuts_nothing_is_noted():
    cuts = [{"cut": ["north", "north child 0"]}, {"cut": ["north", "south"]}]
    notes = " ".join(tradita.run(TOWNS.set({"events": cuts})).notes)
    assert "left out of the learners: north child 0" in notes and "no edge to cut" in notes


@pytest.mark.parametrize(
    ("event", "cause"),
    [
        ({"generation": 4, "leave": "south"}, "generation 4, round 1 never comes"),
        ({"round": 3, "leave": "south"}, "round 3 never comes"),
        ({"leave": "suoth"}, "unknown group 'suoth'. Did you mean 'south'"),
        ({"set": {"teachers.east.slip": 0.1}}, "unknown group 'east'"),
        ({"join": ["north", "east"]}, "unknown group or node 'east'"),
        ({"leave": ["north", "south"]}, "leaves no teacher"),
        ({"arrive": ["north", "south"]}, "there at the start"),
        ([{"leave": "south"}, {"round": 2, "leave": "south"}], "'south' has left"),
        ({"set": {"teachers.slip": 2}}, "slip: should be less than or equal to 1"),
        ({"set": {"teachers.count": 5}}, "Let a group leave or arrive"),
        ({"set": {"seed": 2}}, "seed cannot change in a run"),
        ({"set": {"utterances": -1}}, "utterances: should be greater"),
        ({"set": {"teachers.plasticity": 1}}, "no effect in 'north': the group does not learn"),
        ({"set": {"teachers.production": "annealing"}}, "needs a neighbourhood"),
        ({"join": ["north", "south"]}, "only 0 pairs"),
        ({"join": ["north", SOUTHERNERS], "bridges": 7}, "only 6 pairs"),
        ({"bridges": 2, "leave": "south"}, "for a join"),
        ({"generation": 2}, "needs one of set, arrive"),
    ],
)
def test_a_bad_event_is_refused_before_the_run(event, cause):
    with pytest.raises(tradita.TraditaError, match=cause):
        TOWNS.set({"events": event}).cells()


TWO_TOWNS = tradita.Scenario(
    language=COIN,
    teachers=[town | {"community": k, "count": 2} for k, town in enumerate(NORTH_AND_SOUTH, 1)],
    children=[{"name": "many", "community": 1, "count": 20}, {"name": "few", "community": 2}],
    network={"kind": "communities", "mixing": 0, "degree": 2},
    rounds=1,
    measure={"utterances": True},
)


@pytest.mark.parametrize("peer_weight", [0, 0.2])
def test_groups_live_in_their_communities(peer_weight):
    for replicate in range(1, 11):
        model = tradita.Community(
            TWO_TOWNS.set({"network.peer_weight": peer_weight}), replicate=replicate
        )
        for part in nx.connected_components(model.graph):
            groups = {model.agent_at(node).group for node in part}
            assert groups <= {"north", "many"} or groups <= {"south", "few"}


def test_communities_of_unequal_size_keep_the_degree_and_the_mixing():
    settings = {"children.many.count": 1500, "children.few.count": 500, "network.degree": 12}
    model = tradita.Community(
        TWO_TOWNS.set(settings | {"network.mixing": 0.2, "measure.sample": 0})
    )
    north = {node: model.agent_at(node).group in ("north", "many") for node in model.graph}
    assert 2 * model.graph.size() / len(north) == pytest.approx(12, rel=0.03)
    assert np.mean([north[u] != north[v] for u, v in model.graph.edges]) == pytest.approx(
        0.2, abs=0.015
    )


def test_communities_can_be_joined_by_their_numbers():
    model = tradita.Community(TWO_TOWNS, events=[{"join": [1, 2], "bridges": 5}])
    before = model.graph.size()
    model.step()
    assert model.graph.size() == before + 5


@pytest.mark.parametrize(
    ("settings", "cause"),
    [({"network": "random"}, "needs network.kind"), ({"children.few.community": 3}, "is only 2")],
)
def test_a_community_that_is_not_there_is_refused(settings, cause):
    with pytest.raises(tradita.TraditaError, match=cause):
        TWO_TOWNS.set(settings).plan()


def test_a_learner_must_converge_again_after_the_teachers_change():
    faithful = {"ranks": {"Faith": 110}}
    scenario = tradita.Scenario(
        language="dutch-syllables", teachers=faithful, children=faithful, convergence={"stop": True}
    )
    outcomes = {
        key: tradita.run(scenario.set({"events": [{"round": 10, "set": {key: 50}}]})).outcomes
        for key in ("teachers.ranks.Faith", "utterances")
    }
    changed, unchanged = (table.iloc[0] for table in outcomes.values())
    assert changed["converged"] and changed["jsd"] < 0.01 and changed["heard_to_converge"] > 900
    assert unchanged["heard_to_converge"] == 0


def test_longer_rounds_do_not_send_a_learner_back_to_an_earlier_stage():
    steps = []
    scenario = tradita.Scenario(
        language=COIN,
        teachers={"slip": 0.5},
        children={"plasticity": [1, 0.01], "rule": lambda u: steps.append(u.plasticity[0])},
        rounds=10,
        events=[{"round": 8, "set": {"utterances": 1000}}],
    )
    tradita.run(scenario)
    assert steps == sorted(steps, reverse=True) and set(steps) == {1, 0.01}


def test_a_group_that_has_left_does_not_come_back_as_children_grow_up():
    ages, events = {"childhood": 2, "lifespan": 4}, [{"leave": "south"}]
    scenario = TOWNS.set({"network": "everyone", "children.count": 4, "ages": ages})
    agents = tradita.run(scenario.set({"events": events, "rounds": 4})).agents
    assert "south" not in set(agents.query("round > 0")["group"])


def test_peers_cannot_be_weighted_where_everyone_hears_adults_alone():
    events = [{"join": ["children", "children"]}, {"set": {"network.peer_weight": 5}}]
    settings = {"network": "everyone", "children.count": 2, "ages": {"childhood": 2, "lifespan": 4}}
    with pytest.raises(tradita.TraditaError, match="no learner hears a child"):
        TOWNS.set(settings | {"events": events}).plan()


def test_a_bridge_does_not_fail_by_the_luck_of_a_drawn_graph():
    scenario = tradita.Scenario(
        language=COIN,
        teachers=[{"name": "one"}, {"name": "others", "count": 3}],
        children=[{"name": "pupil"}, {"name": "rest", "count": 3}],
        network={"kind": "small-world"},
        events=[{"join": ["one", "pupil"], "bridges": 1}],
        rounds=1,
        replicates=20,
    )
    assert len(tradita.run(scenario).events) == 20


@pytest.mark.parametrize("where", ["scenario", "condition"])
def test_in_the_control_of_an_arrival_the_group_never_comes(where):
    events = [{"generation": 3, "arrive": "south"}]
    conditions = [{"name": "control", "events": []}, {"name": "migration", "events": events}]
    scenario = TOWNS.set({"network": "everyone", "children.count": 2, "conditions": conditions})
    if where == "scenario":
        scenario = scenario.set({"events": events}).set(
            {"conditions": [conditions[0], {"name": "migration"}]}
        )
    ranks = tradita.run(scenario).ranks
    control, migration = (ranks[ranks["condition"] == c["name"]] for c in conditions)
    early = (part.query("generation < 3")["rank"].tolist() for part in (control, migration))
    assert next(early) == next(early)
    assert control["agent"].nunique() < migration["agent"].nunique()


@pytest.mark.parametrize("saved", [False, True])
def test_a_column_that_one_cell_lacks_is_empty_there(saved, tmp_path):
    own = {"measure.own.p": {"input": COIN.inputs[0], "form": "c0"}}
    conditions = [{"name": "plain"}, {"name": "measured", **own}]
    scenario = tradita.Scenario(language=COIN, rounds=1, conditions=conditions)
    results = tradita.run(scenario, tmp_path / "out" if saved else None)
    assert results.outcomes["p"].isna().tolist() == [True, False]


def test_teachers_do_not_stand_in_for_children_who_have_left():
    scenario = tradita.Scenario(
        language=COIN,
        rounds=2,
        events=[{"round": 2, "leave": "children"}],
        report={"outcome": {"measure": "jsd", "group": "children"}},
    )
    results = tradita.run(scenario)
    assert results.outcomes[["jsd", "jsd in children"]].isna().all(axis=None)
    assert "no learner was left" in results.notes[-1]


def test_a_sweep_that_an_event_overrides_at_once_is_refused():
    settings = {"sweep": {"teachers.slip": [0.1, 0.5]}, "events": {"set": {"teachers.slip": 0.3}}}
    with pytest.raises(tradita.TraditaError, match="an event replaces it"):
        tradita.run(tradita.Scenario(language=COIN, **settings))
