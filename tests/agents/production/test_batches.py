"""Samples that are drawn side by side, against the exact sum over all hierarchies."""

import numpy as np
import pytest

import tradita
from tests.agents.production.test_published_loop import RANKS, RING, SHORT
from tests.helpers import assert_drawn_from, one_tableau
from tradita.agents.engine.tableaux import lay_out

SAMPLE = 100_001  # so that the last batch is not full


def assert_sample_is_right(grammar, **manner):
    columns = ["grammatical", "fast_speech", "irregular", "slip"]
    exact, drawn = grammar.distribution(**manner), grammar.distribution(samples=SAMPLE, **manner)
    for _, rows in exact.groupby("input"):
        shares = drawn.loc[rows.index, columns].to_numpy().ravel()
        assert_drawn_from(shares, SAMPLE, rows[columns].to_numpy().ravel())


@pytest.mark.parametrize("slip", [0, 0.2])
def test_winners_under_noise(slip):
    grammar = tradita.Grammar("dutch-syllables", ranks=[101, 99, 100, 102.5, 100])
    assert_sample_is_right(grammar, slip=slip)


def test_a_slip_to_another_parse_is_no_error():
    tableau = tradita.Tableau("w", ("(a)", "a", "b"), np.eye(3), ("a", "a", "b"))
    assert_sample_is_right(tradita.Grammar(tradita.Language(("A", "B", "C"), (tableau,))), slip=0.5)


def test_contenders_with_the_same_violations_win_equally_often():
    language = one_tableau([[1, 0], [0, 1], [1, 0]])
    assert_sample_is_right(tradita.Grammar(language, ranks=[100, 101]))


@pytest.mark.parametrize("noise, ranks", [(1, RANKS), (0, [1, 1, 1])])
@pytest.mark.parametrize(
    "schedule",
    [{}, SHORT, {"t_step": [3, 0.5], "shares": [3, 1], "k_min": 1}, SHORT | {"t_step": 0.09}],
    ids=["frozen", "short", "two speeds", "too slow to keep"],
)
def test_annealing_under_noise_or_ties(schedule, noise, ranks):
    assert_sample_is_right(tradita.Grammar(RING, ranks=ranks, noise=noise), annealing=schedule)


def test_a_step_that_changes_few_constraints_still_depends_on_their_places():
    marks = [[0, 0, 0, 0, 1], [0, 0, 0, 1, 0], [0, 0, 0, 2, 0]]
    grammar = tradita.Grammar(one_tableau(marks, [(0, 1), (1, 2)]), ranks=[100] * 4 + [101])
    assert lay_out(grammar.language).inputs["few_landscapes"].all()
    assert_sample_is_right(grammar, annealing={"t_step": 1, "k_min": 2})


def test_what_is_kept_of_other_speakers_changes_no_sample():
    def said_by(nodes):
        teachers = [{"annealing": {"t_step": t, "k_min": 1}} for t in (3, 0.5)]
        scenario = tradita.Scenario(language=RING, teachers=teachers, measure={"sample": 0})
        model = tradita.Community(scenario, workers=1)
        return [model.agent_at(node).distribution(samples=2000) for node in nodes]

    fast, slow = said_by([0, 1])
    assert slow.equals(said_by([1])[0]) and not slow.equals(fast)


def test_a_tableau_with_too_many_landscapes_is_walked():
    marks = np.random.default_rng(0).integers(2, size=(9, 30))
    language = one_tableau(marks, [(k, k + 1) for k in range(8)])
    assert not lay_out(language).inputs["few_landscapes"].any()
