"""Evaluation, against the paper, closed forms and exact arithmetic."""

from fractions import Fraction

import numpy as np
import pytest
from scipy import stats
from scipy.special import softmax

from tests.helpers import assert_drawn_from, learner, one_tableau, ranked, speech
from tradita.language.theories import THEORIES


@pytest.mark.parametrize(
    ("hierarchy", "heard", "own", "changes"),
    [
        (
            "*ComplexOnset *ComplexCoda Onset *Coda Faith",
            "VC",
            "CV",
            {"Onset": -0.1, "*Coda": -0.1, "Faith": 0.1},
        ),
        (
            "*ComplexOnset *ComplexCoda Onset Faith *Coda",
            "VC",
            "CVC",
            {"Onset": -0.1, "Faith": 0.1},
        ),
        (
            "*ComplexOnset *ComplexCoda Faith Onset *Coda",
            "VCC",
            "VC",
            {"*ComplexCoda": -0.1, "Faith": 0.1},
        ),
    ],
)
def test_boersma_and_levelts_three_tableaux(hierarchy, heard, own, changes):
    ranks = {name: 100 - 5 * k for k, name in enumerate(hierarchy.split())}
    child = learner("dutch-syllables", ranks=ranks, noise=0)
    assert child.speak(heard) == own
    assert child.hear(heard, heard)
    assert child.last_update.own == own
    assert child.last_update.changes == pytest.approx(changes)


def test_a_distance_of_four_leaves_7_9_per_cent_of_errors():
    child = learner("dutch-syllables", ranks={"Faith": 100, "*ComplexCoda": 96}, default_rank=50)
    exact = child.distribution("VCC").set_index("form")["probability"]
    assert round(100 * exact["VC"], 1) == 7.9
    assert exact["VC"] == pytest.approx(stats.norm.cdf(-4 / np.sqrt(8)), abs=1e-6)
    assert_drawn_from(child.distribution("VCC", samples=200_000)["probability"], 200_000, exact)


def by_definition(theory, marks, x, q=1.5):
    """Each candidate's probability under one evaluation, with none of the kernels' shortcuts."""
    weights = {
        "linear-ot": np.maximum(x, 0), "positive-hg": np.maximum(x, 1), "exponential-hg": np.exp(x),
        "exponential-maxent": np.exp(x), "q-hg": q ** np.argsort(np.argsort(x)),
    }.get(theory, x)  # fmt: skip
    if "maxent" in theory:
        return softmax(-marks @ weights)
    if theory == "ot":
        costs = [tuple(row) for row in marks[:, np.argsort(-x)]]
    else:
        costs = [
            sum(Fraction(w) * Fraction(v) for w, v in zip(weights, row, strict=True))
            for row in marks
        ]
    best = np.array([cost == min(costs) for cost in costs])
    return best / best.sum()


@pytest.mark.parametrize("theory", THEORIES)
@pytest.mark.parametrize("size", [4, 60])
def test_each_theory_follows_its_definition(theory, size):
    rng = np.random.default_rng(size)
    for _ in range(6):
        marks, ranks = rng.integers(0, 4, (size, 6)) / 2, rng.uniform(-1, 3, 6)
        grammar = {"theory": theory, "noise": 0, "ranks": ranked(ranks)}
        expected = by_definition(theory, marks, ranks)
        assert speech(one_tableau(marks), **grammar) == pytest.approx(expected, abs=1e-12)
        assert_drawn_from(speech(one_tableau(marks), 8000, **grammar), 8000, expected)


@pytest.mark.parametrize("theory", THEORIES)
def test_noise_is_shared_by_all_candidates_and_bounded_ones_win_only_where_they_can(theory):
    rng = np.random.default_rng(1)
    marks, ranks = rng.integers(0, 3, (14, 4)), np.array([1.0, 0.5, 2, -0.5])
    evaluations = [by_definition(theory, marks * 1.0, rng.normal(ranks, 1)) for _ in range(1500)]
    sampled = speech(one_tableau(marks), 50_000, theory=theory, noise=1, ranks=ranked(ranks))
    error = stats.sem(evaluations) + 0.002
    assert (abs(sampled - np.mean(evaluations, axis=0)) < 4 * error).all()


@pytest.mark.parametrize("size", [2, 40])
@pytest.mark.parametrize("theory", ["ot", "q-hg"])
def test_the_lowest_of_55_constraints_still_decides(theory, size):
    marks = np.ones((size, 55))
    marks[:, 0] = 9
    marks[1, 0] = 8
    marks[2:, 54] = 2
    marks[2:, 1:39] -= np.eye(38)[: size - 2]
    said = speech(one_tableau(marks), 100, theory=theory, q=10, noise=0, ranks=ranked(range(55)))
    assert said[1] == 1


def test_maxent_stays_right_under_large_weights():
    said = speech(one_tableau([[1, 0], [0, 1]]), theory="maxent", ranks=ranked([900_000, 900_001]))
    assert said == pytest.approx(softmax([1, 0]))


def test_a_maxent_speaker_follows_a_change_of_weights_at_once():
    child = learner(one_tableau([[1, 0], [0, 1]]), theory="maxent", ranks=ranked([0, 50]))
    assert {child.speak("w") for _ in range(20)} == {"c0"}
    child.ranks["C0"] = 100
    assert {child.speak("w") for _ in range(20)} == {"c1"}


def test_tied_constraints_are_ordered_at_random_or_pooled():
    language = one_tableau([[2, 0], [0, 1]])
    assert speech(language, noise=0) == pytest.approx([0.5, 0.5], abs=1e-6)
    assert_drawn_from(speech(language, 10_000, noise=0), 10_000, [0.5, 0.5])
    assert speech(language, noise=0, ties="pooled").tolist() == [0, 1]
