"""Extreme settings and sizes: a sound result or a clear refusal, and nothing else."""

import math
import os
import signal
import threading

import networkx as nx
import numpy as np
import pytest

import tradita
from tests.helpers import one_tableau
from tradita.language.theories import THEORIES

BASE = tradita.Scenario(
    language={"builtin": "strings", "length": 2, "alphabet": 3},
    rounds=2,
    utterances=10,
    generations=2,
    teachers={"count": 2, "annealing": {}},
    children={"count": 3, "annealing": {}},
    network="communities",
    measure={"sample": 5, "forms_sample": 5},
    acquisition={"constraint": "Faith"},
)
GROUP_KEYS = """count q noise default_rank markedness_rank ranks.Faith slip plasticity
    plasticity_noise leak constraint_plasticity.Faith rank_floor chews prestige annealing.t_step
    annealing.t_max annealing.t_min annealing.k_step annealing.k_max annealing.k_min
    annealing.unmoved"""
OTHER_KEYS = """seed replicates generations rounds utterances language.length language.alphabet
    network.degree network.rewiring network.parents network.communities network.mixing
    network.peer_weight measure.every measure.sample measure.forms_sample convergence.threshold
    convergence.patience convergence.max_updates acquisition.threshold acquisition.margin"""

KEYS = [
    f"{who}.{key}" for who in ("teachers", "children") for key in GROUP_KEYS.split()
] + OTHER_KEYS.split()


def assert_sound(results):
    measures = results.agents[["jsd", "jsd_floor", "jsd_founders", "error_rate"]].to_numpy()
    if results.settings["measure"]["sample"]:
        assert ((measures >= 0) & (measures <= 1 + 1e-9)).all()
        totals = results.forms.groupby(["replicate", "generation", "agent", "input"])[
            "probability"
        ].sum()
        assert totals.to_numpy() == pytest.approx(1)
    assert np.isfinite(results.ranks["rank"]).all()


@pytest.mark.parametrize("key", KEYS)
def test_zero_negative_nan_and_huge(key):
    for value in 0, -1, math.nan, math.inf, 10**30, 1e-300:
        try:
            assert_sound(tradita.run(BASE.set({key: value})))
        except tradita.TraditaError as error:
            assert key.split(".")[0] in str(error) or "at least one teacher" in str(error)
        else:
            assert value in (0, -1, 1e-300)


@pytest.mark.parametrize("theory", THEORIES)
def test_ranks_that_run_away_stay_numbers(theory):
    both = {"theory": theory, "noise": 1e6, "slip": 0.9, "annealing": {}}
    assert_sound(
        tradita.run(
            BASE.set({"teachers": both, "children": both | {"plasticity": 1e6}, "utterances": 300})
        )
    )


@pytest.mark.parametrize("production", ["grammatical", "annealing"])
@pytest.mark.parametrize("children", [0, 1])
@pytest.mark.parametrize("noise", [0, 2])
def test_one_constraint_one_candidate_one_agent(production, children, noise, tmp_path):
    both = {"production": production, "slip": 0.5, "noise": noise}
    scenario = tradita.Scenario(
        language=one_tableau([[1]], []),
        teachers=both,
        children=both | {"count": children},
        rounds=1,
    )
    results = tradita.run(scenario)
    assert_sound(results)
    assert results.agents["jsd"].max() == results.agents["error_rate"].max() == 0
    assert "jsd" in tradita.figures(results)


def test_a_disconnected_graph():
    graph = nx.Graph([(0, 1), (2, 3)])
    graph.nodes[0]["role"] = "teacher"
    assert_sound(tradita.run(BASE.set({"network.graph": graph})))


@pytest.mark.skipif(os.name == "nt", reason="it sends a POSIX signal")
def test_ctrl_c_stops_a_round_that_would_take_hours():
    model = tradita.Community(tradita.Scenario(language="dutch-syllables", utterances=10**12))

    def interrupt():
        while not model.simulation.population.heard.any():
            pass
        os.kill(os.getpid(), signal.SIGINT)

    threading.Thread(target=interrupt).start()
    with pytest.raises(KeyboardInterrupt):
        model.step()
    assert 0 < model.agent_at(1).heard < 10**12
