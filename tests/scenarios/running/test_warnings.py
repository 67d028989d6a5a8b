"""What a run tells its user."""

import tradita
from tests.helpers import (
    one_tableau,
    ranked,
)


def test_a_run_says_when_annealing_cannot_err():
    def notes(**schedule):
        teachers = {"ranks": {"Faith": 130}, "annealing": schedule}
        return tradita.run(
            tradita.Scenario(language="dutch-syllables", teachers=teachers, rounds=0)
        ).notes

    assert "cannot make the group 'teachers' err" in notes(t_step=3)[0]
    assert notes(t_step=3, k_min=0) == []


def test_runaway_ranks_are_reported_but_not_those_that_sink_together():
    def notes(marks):
        language = one_tableau(marks, ranks=(100.0, 100.0))
        teachers = {"slip": 0.5, "ranks": ranked([1, 2])}
        return tradita.run(
            tradita.Scenario(language=language, teachers=teachers, children={"plasticity": 1})
        ).notes

    assert "ran away" in notes([[0, 0], [1, 0]])[0]
    assert notes([[0, 0], [1, 1]]) == []
