"""The Mesa model, and what must not change a run's numbers."""

import random

import mesa
import numpy as np
import pandas as pd
import pytest

import tradita
from tests.helpers import (
    SMALL,
    VILLAGE,
    assert_same_tables,
)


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
    "settings", [{"children.count": 200}, {"replicates": 12, "generations": 2}]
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


def test_things_display_as_tables_in_a_notebook():
    model = tradita.Community(SMALL)
    for thing in model.language, model.agent_at(0).grammar, tradita.run(SMALL):
        assert "<table" in thing._repr_html_()
    assert isinstance(tradita.results_of(model).agents, pd.DataFrame)


@pytest.mark.parametrize("key", ["rounds", "generations"])
def test_the_length_of_a_run_can_be_read_and_a_change_of_it_is_refused(key):
    model = tradita.Community(SMALL)
    assert getattr(model, key) == getattr(SMALL, key)
    with pytest.raises(tradita.TraditaError, match=f"{key} cannot change"):
        setattr(model, key, 7)
