"""What a script does to a model takes effect, as in an equal static scenario, or is refused."""

import networkx as nx
import pytest

import tradita
from tests.helpers import (
    COIN,
    NORTH_AND_SOUTH,
    SETTINGS,
    SMALL,
    assert_drawn_from,
    ranks_by_node,
    run_on,
    towns,
)

QUICK = SMALL.set({"generations": 2, "measure": {"sample": 0}})
TOWNS = tradita.Scenario(
    language=COIN,
    teachers=NORTH_AND_SOUTH,
    network=towns(north=(2, 2), south=(2, 2)),
    rounds=3,
    utterances=50,
    measure={"utterances": True},
)
EVERYONE = TOWNS.set({"network": "everyone", "utterances": 2000, "rounds": 1})


def of_role(model, role):
    return model.agents.select(lambda agent: agent.role == role)


def assert_c0_heard(model, chance):
    said = run_on(model).utterances
    share = (said["form"] == "c0").mean()
    assert_drawn_from([share, 1 - share], len(said), [chance, 1 - chance])


@pytest.mark.parametrize("keys", SETTINGS, ids=str)
@pytest.mark.parametrize("way", ["agents", "model"])
def test_a_setting_equals_the_static_scenario_also_in_the_next_generation(keys, way):
    ((key, value),), model = keys.items(), tradita.Community(QUICK)
    name, agents = key.rpartition(".")[2], of_role(model, "teacher" if key[0] == "t" else "child")
    agents.set(name, value) if way == "agents" else model.set(keys)
    value = tuple(value) if isinstance(value, list) else value
    assert agents.get(name) == [value] * len(agents) or value == "matched-slips"
    assert ranks_by_node(run_on(model)).equals(ranks_by_node(tradita.run(QUICK.set(keys))))


def test_one_teachers_slip_and_prestige():
    model = tradita.Community(EVERYONE)
    north = model.agent_at(0)
    north.slip, north.prestige = 0.2, 4
    assert north.distribution()["probability"].tolist() == [0.2, 0.8]
    assert model.teachers_of(model.agent_at(2)) == {north: 0.8, model.agent_at(1): 0.2}
    assert_c0_heard(model, 0.8 * 0.2 + 0.2)


def test_a_change_in_the_middle_equals_an_event():
    model = tradita.Community(QUICK)
    for _ in range(4):
        model.step()
    of_role(model, "teacher").set("slip", 0.3)
    event = {"generation": 2, "round": 2, "set": {"teachers.slip": 0.3}}
    results, planned = run_on(model), tradita.run(QUICK.set({"events": [event]}))
    assert results.ranks.equals(planned.ranks)
    assert results.events.to_numpy().tolist() == [[1, 2, 2, "script: set slip"]]


def test_a_removed_teacher_is_heard_no_more():
    model = tradita.Community(EVERYONE)
    (gone := model.agent_at(1)).remove()
    assert_c0_heard(model, 0)
    assert list(model.graph) == [0, 2]
    with pytest.raises(tradita.TraditaError, match="has left"):
        gone.slip = 0.5


def test_an_added_teacher_is_heard():
    model = tradita.Community(EVERYONE)
    added = tradita.Teacher(model, group="south", prestige=2, slip=0.5)
    assert (added.unique_id, added.node, added.ranks["C1"]) == (4, 3, 110)
    assert_c0_heard(model, (0 + 1 + 2 * 0.5) / 4)


def test_a_teacher_can_be_replaced_at_the_same_node():
    model = tradita.Community(TOWNS.set({"utterances": 500}))
    for k in range(2):
        model.agent_at(f"south teacher {k}").remove()
        tradita.Teacher(model, f"south teacher {k}").ranks["C0"] = 120
    assert_c0_heard(model, 0)
    assert len(tradita.results_of(model).utterances) == 4 * 3 * 500


@pytest.mark.parametrize("ages", [None, {"childhood": 1, "lifespan": 3}])
def test_added_children_learn_and_have_successors(ages):
    model = tradita.Community(EVERYONE, utterances=10, generations=5, rounds=2, ages=ages)
    model.step()
    children = list(tradita.Child.create_agents(model, 20, plasticity=1))
    children[0].remove()
    model.step()
    assert {child.heard for child in children[1:]} == {10}
    agents = run_on(model).agents
    assert agents.groupby(["generation", "round"]).size().tolist()[2:] == [22] * 13
    assert agents.query("role == 'child'").groupby("agent")["node"].nunique().max() == 1


def test_a_newcomer_of_ones_own_class_keeps_its_methods():
    class Mumbler(tradita.Teacher):
        def speak(self, input):
            return "c0"

    model = tradita.Community(EVERYONE, utterances=300)
    Mumbler(model)
    assert_c0_heard(model, 2 / 3)


def bridge(graph):
    graph.add_edge("south teacher 0", "north child 0", weight=2.5)


def reweigh(graph):
    graph["north teacher 0"]["north child 1"]["weight"] = 7


def new_child(graph):
    graph.add_edge("south teacher 1", "newcomer")


def cut_off(graph):
    graph.remove_edges_from(list(graph.edges("south child 1")))


def last_child_goes(graph):
    graph.remove_node("south child 1")


@pytest.mark.parametrize("change", [bridge, reweigh, new_child, cut_off, last_child_goes])
@pytest.mark.parametrize("replaced", [False, True])
def test_a_change_to_the_graph_equals_the_static_graph(change, replaced):
    scenario = TOWNS.set({"teachers.noise": 9, "teachers.ranks.C1": [70, 140], "seed": 2})
    model, graph = tradita.Community(scenario), TOWNS.network.graph.copy()
    change(graph)
    if replaced:
        model.graph = graph.copy()
    else:
        change(model.graph)
    static = ranks_by_node(tradita.run(scenario.set({"network.graph": graph})))
    assert ranks_by_node(run_on(model))[static.index].equals(static)
    assert not ranks_by_node(tradita.run(scenario)).equals(static)
    assert {node: data["agent"].node for node, data in model.graph.nodes(data=True)} == {
        node: node for node in graph
    }


def test_a_nodes_attribute_is_a_setting_of_its_agent():
    model = tradita.Community(TOWNS, utterances=500)
    model.graph.nodes["north teacher 1"]["slip"] = 1
    model.graph.add_node("stranger", group="south")
    model.graph.add_edge("stranger", "south child 0")
    assert_c0_heard(model, 0.75)
    assert model.agent_at("stranger").role == "teacher"


def test_with_no_edges_nobody_hears_until_they_are_back(caplog):
    model = tradita.Community(SMALL)
    edges = list(model.graph.edges)
    model.graph.clear_edges()
    model.step()
    assert set(model.agents.get("heard")) == {0} and "hear nobody" in caplog.text
    assert tradita.results_of(model).outcomes["jsd"].isna().all()
    model.graph.add_edges_from(edges)
    model.step()
    assert set(of_role(model, "child").get("heard")) == {40}


def test_an_edge_between_children_counts_even_where_everyone_hears_teachers():
    model = tradita.Community(EVERYONE, children={"count": 2})
    model.graph.add_edge(3, 2, weight=10)  # with a peer's 0.2, as much as both teachers
    speakers = run_on(model).table("utterances", agent=3)["speaker"].value_counts(normalize=True)
    assert_drawn_from(speakers.sort_index(), 2000, [0.25, 0.25, 0.5])


def test_a_step_with_no_teacher_is_refused_until_there_is_one():
    model = tradita.Community(EVERYONE)
    of_role(model, "teacher").do("remove")
    with pytest.raises(tradita.TraditaError, match=r"no teacher is left. Add one"):
        model.step()
    tradita.Teacher(model, group="south")
    assert_c0_heard(model, 1)


def test_a_newcomer_on_a_graph_needs_an_edge():
    model = tradita.Community(TOWNS)
    child = tradita.Child(model)
    with pytest.raises(tradita.TraditaError, match="has no edge"):
        model.step()
    model.graph.add_edge("north teacher 0", child.node)
    model.step()
    assert child.heard == 50


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("teacher.slip = 2", "less than or equal to 1"),
        ("teacher.noise = 1", "speaks from the corpus has no grammar"),
        ("teacher.t_step = 1", "set its production"),
        ("teacher.ranks['Faith'] = 1", "Set production, then ranks"),
        ("teacher.plasticity = 1", "does not learn"),
        ("child.rule = 'nope'", "unknown rule"),
        ("child.node = 5", "Change the edges of model.graph"),
        ("child.role = 'teacher'", "add another"),
        ("child.annealing.t_step = 3", "cannot be changed in place"),
        ("model.plan.setup.rounds = 3", "cannot be changed in place"),
        ("model.set({'rounds': 3})", "cannot change in a run"),
        ("tradita.Child(model, node=0)", "is taken"),
        ("tradita.Child(model, group='teachers')", "unknown group for a child"),
        ("tradita.Child(model, count=2)", "one agent has no count"),
        ("tradita.Child(model, slips=1)", "Did you mean 'slip'"),
        ("model.graph[0][1]['weight'] = -1; model.step()", "should be a number, 0 or more"),
        ("model.graph.nodes[1]['role'] = 'teacher'; model.step()", "cannot change"),
        ("ranks = child.ranks; model.step(); ranks['Faith'] += 1", "have moved since"),
    ],
)
def test_what_cannot_take_effect_is_refused(code, cause):
    model = tradita.Community(tradita.Scenario(language="dutch-syllables"))
    teacher, child = model.agents
    with pytest.raises(tradita.TraditaError, match=cause):
        exec(code, {"tradita": tradita, "model": model, "teacher": teacher, "child": child})
    assert len(model.agents) == 2


@pytest.mark.parametrize(
    "code", ["a.slip = 0.1", "a.ranks['C0'] += 1", "a.remove()", "m.graph.clear_edges()", "pass"]
)
def test_saved_results_say_whether_a_script_changed_the_model(code, tmp_path):
    model = tradita.Community(TOWNS)
    exec(code, {"m": model, "a": model.agent_at("north child 0")})
    run_on(model).save(tmp_path)
    results = tradita.Results.load(tmp_path)
    assert (
        ("changed in a script" in " ".join(results.notes))
        == results.has("events")
        == (code != "pass")
    )
    assert tradita.write_report(results, tmp_path).exists()


class Tiring(tradita.Child):
    def step(self):
        self.plasticity /= 2


class Listless(tradita.Child):
    def hear(self, input, form):
        self.plasticity = 0
        return super().hear(input, form)


def test_what_an_agent_sets_for_itself_ends_with_it_and_is_no_script():
    model = tradita.Community(TOWNS, generations=2, children={"agent": Tiring, "plasticity": 8})
    seen = []
    while model.running:
        model.step()
        seen.append(model.agent_at("north child 0").plasticity)
    assert seen == [4, 2, 1, 4, 2, 1] and not tradita.results_of(model).notes


def test_a_setting_made_while_hearing_holds_from_the_next_round():
    ranks = tradita.run(TOWNS.set({"children.agent": Listless})).table("ranks", role="child")
    by_round = ranks.pivot(index=["agent", "constraint"], columns="round", values="rank")
    assert (by_round[0] != by_round[1]).all() and (by_round[1] == by_round[3]).all()


def test_the_graph_keeps_its_own_attributes_through_an_event():
    graph = nx.Graph(TOWNS.network.graph)
    nx.set_edge_attributes(graph, "kin", "tie")
    model = tradita.Community(TOWNS, graph, events=[{"round": 2, "leave": "south"}])
    shown = model.graph
    model.run_model()
    assert shown is model.graph and len(shown) == 6
    assert set(nx.get_edge_attributes(shown, "tie").values()) == {"kin"}


def after_one_generation():
    model = tradita.Community(QUICK)
    for _ in range(QUICK.rounds):
        model.step()
    return model


@pytest.mark.parametrize("keys", [{"teachers.ranks.*Coda": 500}, {"children.noise": 9}], ids=str)
def test_a_change_between_generations_comes_after_the_succession_as_an_event_does(keys):
    model = after_one_generation()
    model.set(keys)
    planned = tradita.run(QUICK.set({"events": [{"generation": 2, "set": keys}]}))
    assert ranks_by_node(run_on(model)).equals(ranks_by_node(planned))
    assert not ranks_by_node(planned).equals(ranks_by_node(tradita.run(QUICK)))


def test_beginning_a_generation_early_changes_nothing():
    early, plain = after_one_generation(), after_one_generation()
    early.begin_generation()
    assert run_on(early).ranks.equals(run_on(plain).ranks)
    collected = (model.datacollector.get_agent_vars_dataframe() for model in (early, plain))
    assert next(collected).equals(next(collected))


def test_an_outgoing_teachers_grammar_cannot_be_changed():
    teacher = of_role(after_one_generation(), "teacher").to_list()[0]
    with pytest.raises(tradita.TraditaError, match="begin_generation"):
        teacher.ranks["Faith"] = 0
    with pytest.raises(tradita.TraditaError, match="begin_generation"):
        teacher.noise = 0


def test_a_teacher_who_is_added_between_generations_is_heard():
    model = tradita.Community(EVERYONE.set({"generations": 2}))
    model.step()
    migrant = tradita.Teacher(model, "migrant")
    model.step()
    assert model.agent_at("migrant") is migrant
    assert migrant.unique_id in set(tradita.results_of(model).utterances["speaker"])


def test_edges_that_are_cut_between_generations_leave_the_succession_alone():
    cut, plain = after_one_generation(), after_one_generation()
    cut.graph.clear_edges()
    for model in cut, plain:
        model.step()
    assert of_role(cut, "teacher").get("ranks") == of_role(plain, "teacher").get("ranks")
    assert not any(of_role(cut, "child").get("heard"))


def test_slips_are_matched_again_when_the_ranks_are_set():
    teachers = {"production": "matched-slips", "annealing": {"k_min": 0}, "noise": 0}
    scenario = tradita.Scenario(language="strings", teachers=teachers, rounds=1)
    model, static = (tradita.Community(scenario.set(k)) for k in ({}, {"teachers.ranks.Assim": 0}))
    before = model.agent_at(0).slip
    model.agent_at(0).ranks["Assim"] = 0
    model.step()
    assert before != model.agent_at(0).slip == static.agent_at(0).slip


def test_taking_a_teacher_out_of_the_models_agents_removes_that_teacher():
    model = tradita.Community(EVERYONE)
    model.agents.remove(model.agent_at(0))
    assert_c0_heard(model, 1)


def test_a_setting_cannot_be_edited_in_place():
    children = {"plasticity": [1, 0.1], "constraint_plasticity": {"Faith": 2}}
    child = tradita.Community(tradita.Scenario(language="strings", children=children)).agent_at(1)
    for setting, key in (child.plasticity, 0), (child.constraint_plasticity, "Faith"):
        with pytest.raises(TypeError):
            setting[key] = 0


def test_a_nodes_ranks_can_be_edited_in_place_and_the_models_utterances_set():
    model = tradita.Community(EVERYONE)
    model.graph.nodes[0]["ranks"] = ranks = {"C0": 1}
    model.step()
    ranks["C0"], model.utterances = 7, 5
    model.step()
    assert (model.agent_at(0).ranks["C0"], model.agent_at(2).heard) == (7, 2005)


def test_a_new_nodes_role_is_read_as_in_a_graph_file():
    model = tradita.Community(EVERYONE)
    model.graph.add_node("new", Role="Teacher")
    model.graph.add_edge("new", 2)
    model.step()
    assert model.agent_at("new").role == "teacher"


def test_a_class_whose_successors_could_not_be_made_is_refused_at_once():
    class Painted(tradita.Child):
        def __init__(self, model, colour):
            super().__init__(model)

    with pytest.raises(tradita.TraditaError, match=r"Painted\(model\)"):
        Painted(tradita.Community(EVERYONE.set({"generations": 2})), "blue")


def test_two_classes_of_one_name_have_their_own_successors():
    model = tradita.Community(EVERYONE.set({"generations": 2, "utterances": 1}))
    classes = [type("Kid", (tradita.Child,), {}) for _ in range(2)]
    nodes = [kind(model).node for kind in classes]
    model.run_model()
    assert [type(model.agent_at(node)) for node in nodes] == classes


def test_an_agent_whose_node_is_gone_has_no_teachers():
    model = tradita.Community(EVERYONE)
    child = model.agent_at(2)
    model.graph.remove_node(2)
    with pytest.raises(tradita.TraditaError, match="one of this model's agents"):
        model.teachers_of(child)


def test_one_speed_replaces_a_mixture_of_styles():
    teachers = {"annealing": {"t_step": [1, 3], "shares": [1, 2]}}
    teacher = tradita.Community(tradita.Scenario(language="strings", teachers=teachers)).agent_at(0)
    teacher.t_step = 0.5
    assert (teacher.annealing.t_step, teacher.annealing.shares) == (0.5, None)
