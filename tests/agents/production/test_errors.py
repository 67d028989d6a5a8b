"""Slips, and the kinds of error."""

import pytest

import tradita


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
