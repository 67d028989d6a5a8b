"""Tests of convergence."""

import numpy as np
import pytest

import tradita
from tests.helpers import (
    VILLAGE,
    assert_drawn_from,
    last_children,
    one_tableau,
)
from tradita.environment.measures.convergence import least_divergence
from tradita.environment.measures.divergence import divergence


def test_the_bound_that_ends_a_test_early_never_exceeds_the_full_jsd():
    rng = np.random.default_rng(0)
    for _ in range(500):
        p, q, seen = rng.dirichlet([0.5] * 5), rng.dirichlet([0.5] * 5), rng.integers(101)
        theirs, partial = rng.multinomial(100, p), rng.multinomial(seen, q)
        completed = partial + rng.multinomial(100 - seen, p)
        assert least_divergence(partial[:, None], theirs[:, None], 100) <= (
            divergence(completed[:, None], theirs[:, None], 100) + 1e-12
        )


def test_a_run_stops_when_all_have_converged_and_is_marked_if_they_do_not():
    scenario = VILLAGE.set(
        {"convergence": {"stop": True, "threshold": 0.05, "patience": 2}, "children.count": 5}
    )
    done, capped = (tradita.run(scenario.set({"rounds": n})) for n in (200, 2))
    assert last_children(done)["converged"].all()
    assert done.agents["round"].max() * 200 == done.outcomes["heard_to_converge"].item() < 200 * 200
    assert not capped.outcomes["converged"].item()
    assert "reached their limit" in capped.notes[0]


@pytest.mark.parametrize(("keep_sample", "share"), [(False, 1 - 0.75**3), (True, 0.25)])
def test_a_kept_sample_gives_her_one_chance_and_fresh_ones_many(keep_sample, share):
    """She says one form only. A test passes if the teacher's two utterances are of that form."""
    scenario = tradita.Scenario(
        language=one_tableau([[0], [1]]),
        replicates=2000,
        rounds=2,
        utterances=0,
        teachers={"slip": 0.5},
        measure={"sample": 2, "every": 0, "forms": False},
        convergence={"test": "round", "threshold": 0, "keep_sample": keep_sample},
    )
    converged = tradita.run(scenario).outcomes["converged"].mean()
    assert_drawn_from([converged, 1 - converged], 2000, [share, 1 - share])
