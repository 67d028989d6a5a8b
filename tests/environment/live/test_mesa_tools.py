"""Mesa's own tools, and Python's, work on a community."""

import copy
import pickle

import mesa
import numpy as np
import pandas as pd
import pytest

import tradita
from tests.helpers import CODA, SMALL, assert_same_tables, run_on

TWICE = SMALL.set({"generations": 2, "rounds": 4})


def test_a_name_a_path_and_rng():
    assert len(tradita.Community("village").agents) == 24
    assert tradita.Community(CODA).language.inputs == tradita.Community(str(CODA)).language.inputs
    assert_same_tables(run_on(tradita.Community(SMALL, rng=3)), tradita.run(SMALL.set({"seed": 3})))
    one, same, other = (
        run_on(tradita.Community(SMALL, rng=np.random.default_rng(seed))).ranks
        for seed in (1, 1, 2)
    )
    assert one.equals(same) and not one.equals(other)


def test_no_two_seeds_and_replicates_share_a_generator():
    models = [tradita.Community(SMALL, rng=s, replicate=r) for s in (1, 2, 3) for r in (1, 2, 3)]
    assert len({m.rng.random() for m in models}) == len({m.random.random() for m in models}) == 9


def batch_run(parameters, **options):
    rows = mesa.batch_run(tradita.Community, parameters, display_progress=False, **options)
    return pd.DataFrame(rows)


@pytest.mark.parametrize("every", [0, 1, 3])
def test_batch_run_gives_the_last_moment_of_each_replicate(every):
    rows = batch_run({"scenario": TWICE, "replicate": [1, 2], "measure.every": every})
    last = tradita.run(TWICE.set({"replicates": 2})).table("agents", generation=2, round=4)
    assert set(zip(rows["generation"], rows["round"], strict=True)) == {(2, 4)}
    assert sorted(rows["jsd"]) == sorted(last["jsd"])


@pytest.mark.parametrize("every", [0, 3])
def test_each_row_of_batch_run_is_of_the_moment_that_it_names(every):
    rows = batch_run({"scenario": [TWICE], "measure.every": every}, data_collection_period=1)
    rows = rows.dropna(subset="AgentID").rename(columns={"AgentID": "agent"})
    truth = tradita.run(TWICE).agents[["generation", "round", "agent", "jsd"]]
    assert len(rows.merge(truth)) == len(rows) >= 20


def test_batch_run_repeats_differ_by_rng_and_otherwise_keep_the_seed():
    rows = batch_run({"scenario": SMALL}, rng=[1, 2, 3])
    assert rows["mean_jsd"].nunique() == 3
    assert set(batch_run({"scenario": SMALL})["mean_jsd"]) == set(
        rows.query("rng == 1")["mean_jsd"]
    )


@pytest.mark.parametrize("every", [0, 1, 3])
@pytest.mark.parametrize("ages", [None, {"childhood": 2, "lifespan": 4}])
def test_the_collector_has_every_measured_moment(every, ages):
    model = tradita.Community(TWICE.set({"measure.every": every, "ages": ages}))
    agents, collector = run_on(model).agents, model.datacollector
    moments = collector.get_model_vars_dataframe()[["generation", "round"]]
    assert (
        moments.to_numpy().tolist() == agents[list(moments)].drop_duplicates().to_numpy().tolist()
    )
    collected = collector.get_agent_vars_dataframe()
    assert collected.index.is_unique
    by_step = collected["jsd"].groupby("Step").apply(sorted).tolist()
    np.testing.assert_equal(by_step, agents.groupby(list(moments))["jsd"].apply(sorted).tolist())


def test_ones_own_collector_on_ranks_keeps_their_history():
    model, collector = tradita.Community(SMALL), mesa.DataCollector(agent_reporters={"r": "ranks"})
    collector.collect(model)
    while model.running:
        model.step()
        collector.collect(model)
    collected = [ranks["Faith"] for ranks in collector.get_agent_vars_dataframe()["r"]]
    assert collected == tradita.run(SMALL).table("ranks", constraint="Faith")["rank"].tolist()


class Stubborn(tradita.Child):
    def hear(self, input, form):
        return self.heard % 2 == 0 and super().hear(input, form)


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda it: pickle.loads(pickle.dumps(it))])
@pytest.mark.parametrize(
    "settings", [{}, {"children.agent": Stubborn}, {"ages": {"childhood": 2, "lifespan": 4}}]
)
def test_a_copy_carries_on_identically(duplicate, settings):
    events = [{"generation": 2, "set": {"teachers.slip": 0.2}}]
    model = tradita.Community(TWICE.set({"events": events, **settings}))
    model.step()
    model.graph.add_edge(0, tradita.Child(model, plasticity=1).node)
    twin = duplicate(model)
    assert_same_tables(run_on(twin), run_on(model), ["agents", "ranks", "outcomes", "events"])
    assert twin.steps == model.steps and twin.agents.get("heard") == model.agents.get("heard")
    one, other = (it.datacollector.get_agent_vars_dataframe() for it in (twin, model))
    assert one.equals(other)


@pytest.mark.filterwarnings("ignore")
def test_mesas_own_components_draw_a_community(tmp_path):
    solara = pytest.importorskip("solara")
    import ipyvuetify
    import ipywidgets
    from mesa.visualization import SolaraViz, make_plot_component, make_space_component
    from mesa.visualization.components import AgentPortrayalStyle

    drawn = []

    def portray(agent):
        drawn.append((agent.node, agent.heard))
        return AgentPortrayalStyle(color="red" if agent.role == "teacher" else "blue")

    (tmp_path / "ring.csv").write_text("\n".join(f"n{k},n{(k + 1) % 7}" for k in range(7)))
    parameters = {"scenario": "village", "network": str(tmp_path / "ring.csv")}
    components = [make_space_component(portray), make_plot_component("mean_jsd")]
    page = SolaraViz(
        tradita.Community(**parameters), components=components, model_params=parameters
    )
    _, shown = solara.render(solara.AppLayout(children=[page]), handle_error=False)
    for button, heard in ("Step", {0, 200}), ("Reset", {0}):
        shown.find(ipyvuetify.Btn, children=[button]).widget.click()
        assert {count for _, count in drawn[-7:]} == heard
        assert len(shown.find(ipywidgets.Image)) == 2
    shown.close()


def test_a_model_of_a_study_takes_the_named_condition_or_says_which_it_took(caplog):
    conditions = [{"name": "some", "teachers.slip": 0.3}, {"name": "more", "teachers.slip": 0.5}]
    study = tradita.Scenario(language="dutch-syllables", conditions=conditions)
    assert tradita.Community(study, condition="more").agent_at(0).slip == 0.5
    assert not caplog.text
    assert tradita.Community(study).agent_at(0).slip == 0.3
    assert "only the first is taken: condition = some" in caplog.text
    with pytest.raises(tradita.TraditaError, match="more"):
        tradita.Community(study, condition="mor")
