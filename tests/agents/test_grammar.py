"""A grammar as a value."""

import pickle

import pytest
from scipy import stats

import tradita
from tests.helpers import COIN, SMALL, learner
from tradita.language.theories import THEORIES


def test_its_distribution_follows_the_closed_form():
    grammar = tradita.Grammar(COIN, ranks={"C0": 97}, noise=1.5)
    assert grammar.distribution()["probability"][0] == pytest.approx(
        stats.norm.cdf(3 / (1.5 * 2**0.5)), abs=1e-6
    )


@pytest.mark.parametrize("theory", THEORIES)
def test_its_tableau_points_to_the_form_that_it_says(theory):
    grammar = tradita.Grammar("dutch-syllables", theory, [2, -1, 0.5, 3, 1.5], noise=0)
    for word in grammar.language.inputs:
        said = grammar.distribution(word).set_index("form")["probability"]
        pointed = [row[0][2:] for row in grammar.tableau(word).rows if row[0][0] == "☞"]
        assert pointed == said.index[said > said.max() - 1e-12].tolist()


def test_an_agents_grammar_is_a_value_that_learning_leaves_alone():
    child = learner("dutch-syllables", ranks={"Faith": 0}, theory="hg", noise=1)
    before = child.grammar
    child.hear("CVC", "CVC")
    assert before == tradita.Grammar("dutch-syllables", "hg", {"Faith": 0}, 1) != child.grammar
    assert pickle.loads(pickle.dumps(before)) == before
    with pytest.raises(tradita.TraditaError, match=r"Set agent\.ranks"):
        child.grammar["Faith"] += 1


def test_speak_gives_what_the_first_teacher_of_the_community_says():
    scenario = SMALL.set({"teachers.default_rank": [90, 110], "teachers.slip": 0.1})
    teacher = next(iter(tradita.Community(scenario).agents))
    assert tradita.speak(scenario, samples=200).equals(teacher.distribution(samples=200))


def test_speak_asks_a_subclass():
    class Contrary(tradita.Teacher):
        def speak(self, input):
            return "c1"

    scenario = tradita.Scenario(language=COIN, teachers={"agent": Contrary})
    assert tradita.speak(scenario, samples=10)["probability"].tolist() == [0, 1]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"theory": "maxnet"}, "Did you mean 'maxent'"),
        ({"ranks": {"C2": 1}}, "unknown constraint 'C2'"),
        ({"ranks": [1, 2, 3]}, "a list of 2 numbers"),
        ({"ranks": [1, float("nan")]}, "should be a number"),
        ({"noise": -1}, "noise: should be greater"),
    ],
)
def test_a_mistake_is_named(settings, message):
    with pytest.raises(tradita.TraditaError, match=message):
        tradita.Grammar(COIN, **settings)


def test_of_tied_constraints_in_q_hg_the_one_that_is_drawn_first_weighs_most():
    assert "☞ c1" in str(tradita.Grammar(COIN, "q-hg", [1, 1]).tableau("w"))


def test_a_sweep_over_one_groups_speed_does_not_undo_the_speeds_that_are_asked_for():
    teachers = {"name": "fast", "noise": 0, "production": "annealing"}
    plain = tradita.Scenario(language="fast-speech", teachers=teachers)
    swept = plain.set({"sweep": {"teachers.fast.annealing.t_step": [1, 2]}})
    assert tradita.speak(swept, t_steps=[3, 0.1]).equals(tradita.speak(plain, t_steps=[3, 0.1]))
