"""Users' own rules, productions and agents."""

import pytest

import tradita
from tests.helpers import (
    COIN,
    SMALL,
    assert_same_tables,
    last_children,
)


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

    with pytest.raises(
        tradita.TraditaError, match=r"test_plugin_bridge.py, line \d+: ZeroDivision"
    ):
        tradita.run(SMALL.set({"children.agent": Broken}))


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
