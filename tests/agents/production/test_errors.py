"""Slips, and the kinds of error."""

import pytest

import tradita
from tests.helpers import (
    STUDIES,
)


def table(language, samples=None, **teacher):
    scenario = tradita.Scenario(language=language, teachers={"noise": 0, **teacher})
    return tradita.speak(scenario, samples=samples).set_index("form")


@pytest.mark.parametrize("samples", [None, 2000])
@pytest.mark.parametrize(
    ("landscape", "theory", "kinds"),
    [
        ("fast-speech", "ot", {"A": "grammatical", "C": "fast-speech"}),
        ("irregular", "ot", {"A": "grammatical", "C": "irregular"}),
        ("irregular", "q-hg", {"A": "grammatical", "C": "fast-speech"}),
        (
            "strings",
            "ot",
            {
                "3333": "grammatical",
                "1111": "irregular",
                "2222": "irregular",
                "1133": "fast-speech",
            },
        ),
    ],
)
def test_kinds_of_error(landscape, theory, kinds, samples):
    said = table(landscape, samples, theory=theory, annealing={"t_step": 1})
    assert said.loc[list(kinds), "kind"].tolist() == list(kinds.values())
    assert said.loc[list(kinds), "local_optimum"].all()
    assert said.loc[~said["local_optimum"], "probability"].sum() == 0


def test_a_slip_is_any_other_candidate():
    said = table("irregular", slip=0.2)
    assert said["probability"].tolist() == pytest.approx([0.8, 0.1, 0.1])
    assert said["kind"].tolist() == ["grammatical", "slip", "slip"]


def test_matched_slips_err_as_often_as_annealing():
    walking = table("strings", annealing={"t_step": 1})
    slipping = table("strings", annealing={"t_step": 1}, production="matched-slips")
    assert slipping["grammatical"].sum() == pytest.approx(walking["grammatical"].sum())
    assert slipping["probability"].drop("3333").nunique() == 1


@pytest.mark.parametrize("samples", [None, 100_000])
@pytest.mark.parametrize(
    "speaker",
    [
        {"noise": 0},
        {"noise": 1},
        {"theory": "maxent"},
        {"production": "corpus"},
        {"noise": 0, "annealing": {}},
    ],
)
def test_another_parse_of_the_right_form_is_no_error(speaker, samples):
    language = {"file": STUDIES / "hidden.csv", "neighbours": "all-pairs"}
    teachers = {"ranks": {"B": 130}, "slip": 0.3, **speaker}
    scenario = tradita.Scenario(language=language, teachers=teachers, measure={"sample": 20_000})
    said = tradita.speak(scenario, samples=samples).set_index("form")
    # One of the nine other candidates has another form.
    assert said["slip"].to_dict() == pytest.approx({"good": 0, "bad": 0.3 / 9}, abs=0.002)
    assert tradita.Community(scenario).agent_at(0).error_rate == pytest.approx(0.3 / 9, abs=0.005)


@pytest.mark.parametrize("samples", [None, 50_000])
def test_a_slip_onto_the_winner_is_no_error(samples):
    said = table("irregular", samples, annealing={"t_step": 3}, slip=0.2)
    assert said["grammatical"].tolist() == pytest.approx([0.5 * 0.8 + 0.5 * 0.1, 0, 0], abs=0.01)
    assert said.loc["A", "slip"] == 0


def test_matched_slips_match_the_errors_where_forms_have_several_parses():
    language, walk = {"builtin": "negation", "depth": 3}, {"t_step": 3, "k_min": 3}
    teacher = {"ranks": {"*Neg": 0}, "annealing": walk}
    walking = table(language, **teacher)["grammatical"].sum()
    slipping = table(language, production="matched-slips", **teacher)["grammatical"].sum()
    assert slipping == pytest.approx(walking) and 0.1 < walking < 0.9
