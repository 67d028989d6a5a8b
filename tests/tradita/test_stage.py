"""What the page says of a run, without a browser."""

import base64
import re
from itertools import count
from queue import SimpleQueue

import networkx as nx
import numpy as np
import pytest
from bs4 import BeautifulSoup

import tradita
from tests.helpers import SMALL
from tradita.page.choices import OPENING_CASES, offered
from tradita.page.landscape import Walk
from tradita.page.screen import Screen
from tradita.page.stage import Stage
from tradita.plots.network import layout
from tradita.scenarios.catalogue import builtin_scenarios


def told(stage, name, *values):
    stage.obey({"name": name, "values": values})
    return stage.shown()


def words(html):
    return BeautifulSoup(html, "html.parser").get_text(" ")


@pytest.mark.parametrize("name", builtin_scenarios())
def test_each_scenario_opens_on_a_run_in_which_something_happens(name):
    stage = Stage(offered(name))
    first, later = stage.shown(), told(stage, "step")
    assert not later.frame["refusals"]
    assert later.form["case"] == OPENING_CASES.get(name, later.form["case"]) != "changed by hand"
    assert first.frame["images"] != later.frame["images"]
    told(stage, "stride", 10)
    assert sum(agent.updates for agent in told(stage, "step").model.agents) > 0


def test_the_story_of_an_update_is_that_of_the_log():
    scenario = SMALL.set({"measure.utterances": True, "children.mishearing": 0.2})
    stage, log = Stage(offered(scenario)), tradita.run(scenario).utterances
    told(stage, "stride", 5)
    model = told(stage, "step").model
    nodes = {agent.unique_id: agent.node for agent in model.agents}
    kinds = {
        "grammatical": "no error",
        "fast-speech": "a fast-speech error",
        "irregular": "an irregular",
    }
    for last in log[log["updated"]].groupby("agent").tail(1).itertuples():
        story = words(told(stage, "look", "node", str(nodes[last.agent])).frame["details"]["story"])
        assert f"round {last.round}, " in story
        assert f"node {nodes[last.speaker]} meant /{last.input}/" in story
        assert f"and said [{last.form}], which was {kinds[last.kind]}" in story
        assert f"heard [{last.heard_form}], and would have said [{last.own_form}]" in story
        assert ("misheard" in story) == (last.form != last.heard_form)


@pytest.mark.parametrize(
    ("child", "erred"), [({}, False), ({"annealing": {"t_step": 3}}, True), ({"slip": 0.5}, True)]
)
def test_a_learner_who_knows_the_grammar_updates_only_after_someones_error(child, erred):
    same = {"ranks": {"Faith": 1000}, "noise": 0}
    hasty = (
        child | {"annealing": child["annealing"] | {"k_min": 0}} if "annealing" in child else child
    )
    teachers = same | {"slip": 0.5 * (not erred)}
    scenario = tradita.Scenario(
        language="dutch-syllables", teachers=teachers, children=same | hasty
    )
    stage = Stage(offered(scenario))
    for _ in range(5):
        story = words(told(stage, "step").frame["details"]["story"])
        word = re.search(r"meant /(\w+)/", story)[1]
        speakers, own = re.findall(r"which was ([^.]+)\.", story)
        right, wrong = (speakers, own) if erred else (own, speakers)
        assert right == "no error"
        assert (
            wrong == f"{'a fast-speech error' if 'annealing' in child else 'a slip'} for [{word}]"
        )


def test_a_teacher_who_learned_as_a_child_is_said_to_have():
    stage = Stage(offered(tradita.Scenario(language="dutch-syllables", generations=2, rounds=1)))
    assert "does not learn" in told(stage, "look", "node", "0").frame["details"]["story"]
    told(stage, "step")
    assert "learned as a child" in told(stage, "step").frame["details"]["story"]


def test_the_case_is_named_only_while_it_is_in_force():
    stage = Stage(offered("jespersen"))
    assert told(stage, "change", "plasticity", "0.2").form["case"] == "utterances = 30"
    assert told(stage, "change", "utterances", "31").form["case"] == "changed by hand"
    assert told(stage, "change", "utterances", "30").form["case"] == "utterances = 30"


@pytest.mark.parametrize(
    "link",
    [
        *("rule=evil.py:run", "neighbours=/etc/hosts", "language.file=x.csv", "scenario=it.toml"),
        *("plasticity=0,5", "rounds=1e999", "case=none", "teachers.1.count=100000"),
    ],
)
def test_a_link_can_give_only_what_the_controls_can(link):
    shown = told(Stage(offered("village")), "link", link)
    assert shown.frame["refusals"][0].startswith("This link: ")
    assert shown.form["address"] == "scenario=village"


def test_an_uploaded_file_is_never_run_as_a_scenario(tmp_path):
    (tmp_path / "it.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    text = f"[language]\npython = '{tmp_path}/it.py:it'\n"
    shown = told(Stage(offered("village")), "upload", "it.toml", base64.b64encode(text.encode()))
    assert shown.frame["refusals"][0].startswith("Your file: ")
    assert not (tmp_path / "ran").exists()


def test_the_other_runs_are_the_next_replicates():
    model = Stage(offered(SMALL)).shown().model
    others = model.other_runs()
    while not others.finished:
        others.step()
    expected = tradita.run(SMALL.set({"replicates": 6})).agents.query("replicate > 1")
    assert sorted(others.recorder.frame("agents")["jsd"]) == sorted(expected["jsd"])


def test_a_walk_ends_in_the_local_optima_that_it_marks():
    scenario = tradita.Scenario(
        language="irregular", teachers={"noise": 0, "annealing": {"t_step": 3}}
    )
    model = tradita.Community(scenario)
    walks = [Walk(model.agent_at(0), model.language.tableaux[0], seed) for seed in range(12)]
    assert [walks[0].name(c) for c in walks[0].optima] == ["A", "C"]
    assert {walk.name(walk.steps[-1].candidate) for walk in walks} == {"A", "C"}
    for walk in walks:
        assert (np.diff([step.K for step in walk.steps]) <= 0).all()
        erred = walk.name(walk.steps[-1].candidate) == "C"
        assert ("speech error" in walk.story(len(walk.steps) - 1)[0]) == erred


def test_the_parts_of_an_unconnected_graph_are_no_heaps():
    places = np.array(list(layout(nx.disjoint_union_all([nx.complete_graph(6)] * 4)).values()))
    apart = np.linalg.norm(places[:, None] - places, axis=2)
    assert apart[apart > 0].min() > apart.max() / 15


def test_a_control_whose_groups_differ_says_so_and_sets_them_all():
    stage = Stage(offered(SMALL.set({"children.noise": 1})))
    assert {it["name"]: it["value"] for it in stage.shown().form["controls"]}["noise"] == "mixed"
    assert {agent.noise for agent in told(stage, "change", "noise", "1").model.agents} == {1}


def test_what_an_event_did_to_the_ranks_is_not_put_down_to_an_update():
    event = {"round": 2, "set": {"children.ranks.Faith": 500, "children.learns": False}}
    stage = Stage(
        offered(
            tradita.Scenario(
                language="dutch-syllables", children={"ranks": {"Faith": 50}}, events=[event]
            )
        )
    )
    first = told(stage, "step")
    changes = first.model.agent_at(1).last_update.changes
    later = told(stage, "step")
    assert later.frame["details"]["story"] == first.frame["details"]["story"]
    assert later.model.agent_at(1).last_update.changes == pytest.approx(changes)


def test_a_walk_that_ends_on_another_parse_of_the_winner_is_no_error():
    marks, forms = np.array([[0.0], [2], [1]]), ("a", "b", "a")
    tableau = tradita.Tableau("w", ("(a)", "b", "a"), marks, forms).with_neighbours(
        [(0, 1), (1, 2)]
    )
    language = tradita.Language(("C",), (tableau,))
    teacher = tradita.Community(
        tradita.Scenario(language=language, teachers={"production": "annealing"})
    ).agent_at(0)
    walks = [Walk(teacher, tableau, seed) for seed in range(8)]
    assert {walk.steps[-1].candidate for walk in walks} == {0, 2}
    assert all("is grammatical" in walk.story(len(walk.steps) - 1)[0] for walk in walks)


def test_a_mistake_in_a_command_of_the_view_does_not_stop_the_run():
    stage = Stage(offered(SMALL))
    assert told(stage, "move", "far").frame["refusals"]
    assert told(stage, "step").model.round == 1


def test_a_page_that_cannot_be_drawn_says_so(monkeypatch):
    def fail(*_):
        raise tradita.TraditaError("no picture")

    stage, published = Stage(offered(SMALL)), SimpleQueue()
    stop = stage.open(published.put)
    stage.send({"name": "stride", "values": [1], "number": 1})
    assert not published.get(timeout=60).frame["refusals"]
    monkeypatch.setattr(Screen, "pictures", fail)
    stage.send({"name": "step", "number": 2})
    frame = published.get(timeout=60).frame
    stop()
    assert (frame["refusals"], frame["done"]) == (["The page: no picture"], 2)


def test_the_page_goes_on_after_a_frame_could_not_be_sent():
    stage, published, tries = Stage(offered(SMALL)), SimpleQueue(), count()

    def publish(shown):
        published.put(shown)
        if not next(tries):
            raise tradita.TraditaError("no connection")

    stop = stage.open(publish)
    for number in 1, 2:
        stage.send({"name": "step", "number": number})
        assert published.get(timeout=60).frame["done"] == number
    stop()
