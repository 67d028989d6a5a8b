"""The Mesa model, its graphs and its measures."""

import random

import mesa
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import jensenshannon

import tradita
from tests.helpers import assert_drawn_from, assert_same_tables, last_children, one_tableau, ranked
from tradita.environment.convergence import least_divergence
from tradita.environment.mixtures import divergence
from tradita.environment.settings import KINDS

VILLAGE = tradita.Scenario.load("village")
SMALL = VILLAGE.set({"rounds": 3, "utterances": 40, "children.count": 6, "measure.sample": 20})
COIN = one_tableau([[1, 0], [0, 1]])


def test_the_village_tells_its_story():
    agents = tradita.run(VILLAGE).agents
    assert agents.loc[agents["role"] == "teacher", "error_rate"].mean() > 0.05
    jsd = agents[agents["role"] == "child"].groupby("round")["jsd"].mean()
    assert jsd.iloc[-1] < jsd.iloc[0] / 3


def test_it_is_a_mesa_model_that_gives_the_runners_numbers():
    model = tradita.Community(SMALL, replicate=2)
    assert isinstance(model, mesa.Model)
    assert [len(model.agents_by_type[kind]) for kind in (tradita.Teacher, tradita.Child)] == [4, 6]
    while model.running:
        model.step()
        for agent in model.agents:  # looking at an agent changes nothing
            agent.speak("CVC")
    collected = model.datacollector.get_agent_vars_dataframe()
    in_a_batch = tradita.run(SMALL.set({"replicates": 3})).table("agents", replicate=2)
    assert collected["jsd"].tolist() == in_a_batch["jsd"].tolist()
    assert collected.index.get_level_values("AgentID").tolist() == in_a_batch["agent"].tolist()


@pytest.mark.parametrize(
    "settings", [{"children.count": 200}, {"replicates": 30, "generations": 2}]
)
def test_the_number_of_workers_changes_nothing(settings):
    one, three = (tradita.run(SMALL.set(settings), workers=n) for n in (1, 3))
    assert_same_tables(one, three)


@pytest.mark.parametrize("stop", [False, True])
@pytest.mark.parametrize(
    "measure", [{"every": 0}, {"every": 2, "utterances": True}, {"forms": False}]
)
def test_measuring_changes_no_number(measure, stop):
    scenario = SMALL.set(
        {"generations": 2, "rounds": 6, "convergence": {"stop": stop, "threshold": 0.33}}
    )
    often = tradita.run(scenario)
    seldom = tradita.run(scenario.set({f"measure.{key}": value for key, value in measure.items()}))
    for name in "agents", "ranks":
        assert len(seldom.table(name).merge(often.table(name))) == len(seldom.table(name)) > 0


def test_with_no_measures_at_all_the_ranks_are_the_same():
    assert_same_tables(tradita.run(SMALL), tradita.run(SMALL.set({"measure.sample": 0})), ["ranks"])


def test_no_global_random_state_is_touched():
    def states():
        return random.getstate(), np.random.get_state()[1].tolist()  # noqa: NPY002

    before = states()
    tradita.run(SMALL)
    assert states() == before


def test_overrides_are_called_and_give_the_stock_result_through_super():
    calls = {"hear": 0, "speak": 0}

    class Counting(tradita.Child):
        def hear(self, input, form):
            calls["hear"] += 1
            return super().hear(input, form)

    class Echo(tradita.Teacher):
        def speak(self, input):
            calls["speak"] += 1
            return super().speak(input)

    assert_same_tables(tradita.run(SMALL.set({"children.agent": Counting})), tradita.run(SMALL))
    assert calls["hear"] == 6 * 3 * 40
    assert_same_tables(
        tradita.run(SMALL.set({"teachers.agent": Echo})), tradita.run(SMALL), ["ranks"]
    )
    assert calls["speak"] > 0


def test_an_override_changes_what_is_learned_and_measured():
    class Baby(tradita.Teacher):
        def speak(self, input):
            return "CV"

    results = tradita.run(SMALL.set({"teachers.agent": Baby}))
    forms = results.table("forms", role="teacher")
    assert forms.loc[forms["probability"] > 0, "form"].unique().tolist() == ["CV"]
    assert results.table("agents", role="teacher")["error_rate"].min() == pytest.approx(
        0.55, abs=0.02
    )


def test_a_production_in_python():
    def second(tableau, values, rng):
        return 1

    assert tradita.speak(
        tradita.Scenario(language=COIN, teachers={"production": second}), samples=9
    )["probability"].tolist() == [0, 1]


def test_an_error_in_a_users_code_is_reported_with_its_line():
    class Broken(tradita.Child):
        def hear(self, input, form):
            return 1 / 0

    with pytest.raises(tradita.TraditaError, match=r"test_community.py, line \d+: ZeroDivision"):
        tradita.run(SMALL.set({"children.agent": Broken}))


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


def test_a_users_graph_is_kept_and_a_child_who_hears_nobody_is_named():
    model = tradita.Community(SMALL, graph=nx.karate_club_graph())
    assert nx.utils.edges_equal(model.graph.edges, nx.karate_club_graph().edges)
    assert len(model.agents) == 34
    graph = nx.DiGraph([("Ann", "Bo"), ("Cy", "Bo")])
    graph.nodes["Ann"]["role"] = "teacher"
    with pytest.raises(tradita.TraditaError, match="'Cy' hears nobody"):
        tradita.Community(SMALL, graph=graph)


@pytest.mark.parametrize(("place", "node"), [("hubs", {0}), ("edge", {1, 2, 3, 4})])
def test_a_group_can_sit_at_the_hubs_or_the_edge(place, node):
    model = tradita.Community(
        SMALL.set({"teachers.count": 1, "teachers.place": place}), nx.star_graph(4)
    )
    assert next(iter(model.agents_by_type[tradita.Teacher])).node in node


def test_the_measures_are_scipys_jsd_in_bits_weighted_by_input():
    teachers = [
        {"theory": "maxent", "default_rank": 1, "ranks": {"Faith": 3}, "slip": 0.2, "prestige": 3},
        {"theory": "maxent", "default_rank": 2},
    ]
    children = {"theory": "maxent", "default_rank": 0.5}
    scenario = tradita.Scenario(
        language="dutch-syllables",
        teachers=teachers,
        children=children,
        rounds=0,
        measure={"exact": True},
    )

    def said(scenario):
        agents = tradita.Community(scenario).agents
        return [agent.distribution()["probability"].to_numpy().reshape(9, 9) for agent in agents]

    def jsd(p, q):
        weights = scenario.plan().language.frequencies
        return np.average(jensenshannon(p, q, base=2, axis=1) ** 2, weights=weights)

    (one, two, child), (meant, _, _) = said(scenario), said(scenario.set({"teachers.slip": 0}))
    first, _, hers = tradita.run(scenario).agents.itertuples()
    assert hers.jsd == hers.jsd_founders == pytest.approx(jsd(child, (3 * one + two) / 4))
    assert hers.jsd_competence == pytest.approx(jsd(child, (3 * meant + two) / 4))
    assert first.jsd_competence == pytest.approx(jsd(one, meant))
    assert first.error_rate == pytest.approx(0.2)


def test_the_floor_is_what_two_samples_show_by_chance():
    a, b = np.random.default_rng(0).binomial(50, 0.5, (2, 20_000))
    expected = (jensenshannon([a, 50 - a], [b, 50 - b], base=2) ** 2).mean()
    agents = tradita.run(
        tradita.Scenario(language=COIN, rounds=0, replicates=1500, measure={"sample": 50})
    ).table("agents", role="child")
    assert agents["jsd_floor"].mean() == pytest.approx(expected, rel=0.05)
    assert agents["jsd"].mean() == pytest.approx(expected, rel=0.15)


def test_the_bound_that_ends_a_test_early_never_exceeds_the_full_jsd():
    rng = np.random.default_rng(0)
    for _ in range(500):
        p, q, seen = rng.dirichlet([0.5] * 5), rng.dirichlet([0.5] * 5), rng.integers(101)
        theirs, partial = rng.multinomial(100, p), rng.multinomial(seen, q)
        completed = partial + rng.multinomial(100 - seen, p)
        assert least_divergence(partial, theirs, 100) <= divergence(completed, theirs, 100) + 1e-12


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
    scenario = tradita.Scenario(
        language=one_tableau([[0], [1]]),
        replicates=2000,
        rounds=2,
        utterances=0,
        teachers={"slip": 0.5},
        measure={"sample": 2, "every": 0, "forms": False},
        convergence={"test": "round", "threshold": 0, "keep_sample": keep_sample},
    )
    converged = tradita.run(scenario).outcomes["converged"].mean()
    assert_drawn_from([converged, 1 - converged], 2000, [share, 1 - share])


def test_an_utterance_that_a_subclass_ignores_counts_as_heard():
    class Dreamy(tradita.Child):
        def hear(self, input, form):
            return self.heard % 2 == 0 and super().hear(input, form)

    children = {"agent": Dreamy, "plasticity": [1, 0], "ranks": {"Faith": -1000}}
    results = tradita.run(tradita.Scenario(language="dutch-syllables", children=children, rounds=2))
    assert results.table("agents", role="child")["heard"].tolist() == [0, 100, 200]
    first, second, third = results.table("ranks", role="child", constraint="Faith")["rank"]
    assert first < second == third


def test_a_rule_may_add_to_the_ranks_in_place():
    def rise(update):
        update.ranks += 1

    scenario = tradita.Scenario(language="strings", children={"rule": rise}, rounds=1)
    results = tradita.run(scenario)
    updates = last_children(results)["updates"].item()
    assert set(last_children(results, "ranks")["rank"]) == {100 + updates} != {100}


def test_unranked_teachers_beside_a_corpus_are_noted():
    scenario = tradita.Scenario(language="dutch-syllables", teachers={"noise": 1}, rounds=0)
    assert "does not speak by the language's frequencies" in tradita.run(scenario).notes[0]
    assert not tradita.run(scenario.set({"teachers.ranks.Faith": 110})).notes


def test_with_a_random_input_its_share_is_that_of_the_replicates_that_drew_it():
    language = {"builtin": "dutch-syllables", "random_input": True}
    results = tradita.run(tradita.Scenario(language=language, replicates=40, rounds=0))
    drawn = results.forms.drop_duplicates("replicate")["input"].value_counts(normalize=True)
    shares = results.fit().groupby("input")["input_share"].first()
    assert shares.to_dict() == pytest.approx(drawn.to_dict())


def test_the_utterance_log_adds_up():
    scenario = tradita.Scenario(
        language="irregular",
        teachers={"annealing": {}, "noise": 0, "slip": 0.1},
        rounds=2,
        utterances=500,
        measure={"utterances": True},
    )
    results = tradita.run(scenario)
    log = results.utterances
    assert (log["updated"] == (log["form"] != log["own_form"])).all()
    assert log["updated"].sum() == last_children(results)["updates"].item()
    meant = log[log["kind"] != "slip"]
    assert (meant["kind"] == meant["form"].map({"A": "grammatical", "C": "irregular"})).all()
    assert len(meant) / len(log) == pytest.approx(0.9, abs=0.04)


def test_acquisition_by_threshold_gives_times_and_an_order():
    scenario = tradita.Scenario(
        language="dutch-syllables",
        children={"ranks": {"Faith": 50}},
        acquisition={"threshold": 0.9},
    )
    times = tradita.run(scenario).acquisition.set_index("item")
    assert times.loc[["CV", "CVC", "VC", "CCV"], "heard"].is_monotonic_increasing
    assert times.loc["CV", ["heard", "order"]].tolist() == [0, 1]


def test_runaway_ranks_are_reported_but_not_those_that_sink_together():
    def notes(marks):
        language = one_tableau(marks, ranks=(100.0, 100.0))
        teachers = {"slip": 0.5, "ranks": ranked([1, 2])}
        return tradita.run(
            tradita.Scenario(language=language, teachers=teachers, children={"plasticity": 1})
        ).notes

    assert "ran away" in notes([[0, 0], [1, 0]])[0]
    assert notes([[0, 0], [1, 1]]) == []


def test_things_display_as_tables_in_a_notebook():
    model = tradita.Community(SMALL)
    for thing in model.language, model.agent_at(0).grammar, tradita.run(SMALL):
        assert "<table" in thing._repr_html_()
    assert isinstance(tradita.results_of(model).agents, pd.DataFrame)
