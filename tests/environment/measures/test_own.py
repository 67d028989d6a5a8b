"""The user's own measures, and outcomes for one form or one group."""

import numpy as np
import pytest
from scipy.special import ndtr

import tradita
from tests.helpers import COIN, assert_same_tables

STILL = tradita.Scenario(
    language=COIN,
    children=[
        {"name": "high", "count": 3, "ranks": {"C1": 103}, "plasticity": 0},
        {"name": "low", "ranks": {"C1": 90}, "noise": 0, "slip": 0.1, "plasticity": 0},
    ],
    rounds=2,
    replicates=30,
)
HIGH = ndtr(3 / 8**0.5)  # the chance that noise leaves C1 above C0


def gap(agent):
    return agent.ranks["C1"] - agent.ranks["C0"]


def test_a_function_of_an_agent_becomes_a_column_and_an_outcome(tmp_path):
    sweep = {"children.high.ranks.C1": [103, 107]}
    own = {"gap": gap, "twice": lambda agent: 2 * agent.jsd if agent.role == "child" else None}
    scenario = STILL.set({"measure.own": own, "report.outcome": "gap", "replicates": 2})
    results = tradita.run(scenario.set({"sweep": sweep}), tmp_path)
    assert results.agents.query("round == 1")["gap"].tolist()[:5] == [0, 3, 3, 3, -10]
    assert (
        results.agents["twice"].dropna().equals(2 * results.agents.query("role == 'child'")["jsd"])
    )
    assert results.table("summary", measure="gap")["mean"].tolist() == [-0.25, 2.75]
    assert results.comparisons["b_minus_a"].tolist() == [3]
    assert {"outcome", "groups"} <= set(tradita.figures(results))
    model = tradita.Community(scenario)
    assert model.datacollector.get_agent_vars_dataframe()["gap"].tolist() == [0, 3, 3, 3, -10]


def test_a_measure_in_a_file_is_saved_with_the_results(tmp_path):
    (tmp_path / "mine.py").write_text("def faith(agent):\n    return agent.ranks['Faith']\n")
    (tmp_path / "it.toml").write_text(
        'language = "dutch-syllables"\nrounds = 2\n[measure.own]\nfile = "mine.py:faith"'
    )
    results = tradita.run(tmp_path / "it.toml", tmp_path / "out")
    (tmp_path / "mine.py").unlink()
    assert_same_tables(tradita.run(tmp_path / "out"), results)
    assert (
        results.agents["file"].tolist()
        == results.table("ranks", constraint="Faith")["rank"].tolist()
    )


@pytest.mark.parametrize(
    ("group", "chance"), [(None, 0.75 * HIGH + 0.25 * 0.1), ("high", HIGH), ("low", 0.1)]
)
def test_the_probability_of_a_form_is_an_outcome(group, chance):
    results = tradita.run(
        STILL.set({"report.outcome": {"input": "w", "form": "c0", "group": group}})
    )
    assert results.outcome == "P(c0 | w)" + (f" in {group}" if group else "")
    assert results.outcomes[results.outcome].mean() == pytest.approx(chance, abs=0.004)
    high, low = tradita.figures(results)["groups"].axes[0].lines
    np.testing.assert_allclose(high.get_ydata(), HIGH, atol=0.015)
    np.testing.assert_allclose(low.get_ydata(), 0.1)


def test_a_form_is_found_to_differ_in_5_per_cent_of_studies_in_which_nothing_happens():
    from tests.test_controls import assert_near_5_per_cent, findings, outcomes_of

    outcome = {"input": "w", "form": "c0", "group": "high"}
    scenario = STILL.set({"report.outcome": outcome, "measure": {"sample": 0, "every": 0}})
    outcomes = outcomes_of(scenario, {"children.low.slip": 0.5}, 2000)
    assert_near_5_per_cent(findings(outcomes, "P(c0 | w) in high"))


def test_a_built_in_measure_for_one_group():
    outcome = {"measure": "error_rate", "group": "low"}
    outcomes = tradita.run(STILL.set({"report.outcome": outcome})).outcomes.mean()
    assert outcomes["error_rate in high"] == 0
    assert outcomes["error_rate in low"] == pytest.approx(4 * outcomes["error_rate"])


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"measure.own.jsd": gap}, "no other column's name"),
        ({"measure.own.=x": gap}, "start with a letter"),
        ({"measure.own.gap": 3}, "should be a function"),
        ({"measure.own.gap": lambda agent: "high"}, "gap: this should give a number"),
        ({"measure.own.gap": lambda agent: 1 / 0}, r"test_own.py, line \d+: ZeroDivisionError"),
        ({"report.outcome": "gap"}, "unknown outcome 'gap'"),
        ({"report.outcome": {"input": "w"}}, "an input and a form"),
        ({"report.outcome": {"input": "w", "form": "c2"}}, "unknown form of /w/"),
        ({"report.outcome": {"measure": "jsd", "group": "teachers"}}, "unknown group of learners"),
        ({"report.outcome": {"measure": "surpassing", "group": "low"}}, "measure of a group"),
    ],
)
def test_a_bad_measure_is_refused(settings, cause):
    with pytest.raises(tradita.TraditaError, match=cause):
        tradita.run(STILL.set(settings))
