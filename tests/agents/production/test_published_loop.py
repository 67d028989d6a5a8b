"""The fast annealer, and the exact distribution, against the loop as it was published."""

from random import Random

import numpy as np
import pytest

import tradita
from tests.helpers import assert_drawn_from, assert_same_source, one_tableau
from tradita.agents.production.annealing import landscape_of, walk
from tradita.agents.settings import Annealing
from tradita.language.theories import THEORIES

WALKS = 4000
# A ring with a chord. It has local optima, and the equal candidates 4 and 5 make a plateau.
MARKS = [[0, 0, 2], [2, 1, 0], [0, 1, 0], [1, 2, 1], [1, 0, 0], [1, 0, 0], [2, 0, 3], [1, 1, 1]]
RING = one_tableau(MARKS, [*((k, (k + 1) % 8) for k in range(8)), (1, 5)])
RANKS = np.array([1.5, 1.0, -0.25])
SHORT = {"t_step": 1.5, "k_min": 0}
ONE_LEVEL = {"k_max": 2, "k_min": 2, "t_step": 0.3}
SCHEDULES = {
    "frozen": {},
    "short": SHORT,
    "t_step": SHORT | {"t_step": 0.3},
    "t_max": ONE_LEVEL | {"t_max": 0.3, "t_step": 0.03},
    "one level": ONE_LEVEL,
    "t_min": SHORT | {"t_min": 1.6},
    "k_step": SHORT | {"k_step": 2.5},
    "small k_step": SHORT | {"k_step": 0.25},
    "k_max": SHORT | {"k_max": 0},
    "k_min": SHORT | {"k_min": 2},
    "base": SHORT | {"base": 4},
    "unmoved": SHORT | {"unmoved": 1},
    "unmoved, endless": {"unmoved": 3},
}


def published(theory, schedule, noise=0.0):
    rng, noisy, ends = Random(0), np.random.default_rng(0), np.zeros(len(MARKS))
    schedule, landscape = Annealing(**schedule), None
    for _ in range(WALKS):
        if noise or landscape is None:
            values = noisy.normal(RANKS, noise)
            landscape = landscape_of(RING.tableaux[0], values, THEORIES[theory], 2.0, schedule)
        *_, end = walk(landscape, schedule, rng)
        ends[end.candidate] += 1
    return ends / WALKS


def fast(theory, schedule, noise=0.0):
    """A teacher who learns really walks. A fixed one would draw from the exact distribution."""
    ranks = dict(zip(RING.constraints, RANKS.tolist(), strict=True))
    teachers = {"theory": theory, "q": 2, "ranks": ranks, "noise": noise, "learns": True}
    scenario = tradita.Scenario(
        language=RING, teachers=teachers | {"annealing": schedule}, measure={"sample": 0}
    )
    said = tradita.Community(scenario).agent_at(0).distribution(samples=WALKS)
    return said["probability"].to_numpy()


def exact(theory, schedule):
    grammar = tradita.Grammar(RING, theory, RANKS, noise=0, q=2)
    return grammar.distribution(annealing=schedule)["probability"].to_numpy()


@pytest.mark.parametrize("name", SCHEDULES)
@pytest.mark.parametrize("theory", THEORIES)
def test_every_theory_and_every_setting(theory, name):
    schedule = SCHEDULES[name]
    plain = published(theory, schedule)
    assert_same_source(fast(theory, schedule), plain, WALKS)
    if "unmoved" not in schedule:
        assert_drawn_from(plain, WALKS, exact(theory, schedule))


@pytest.mark.parametrize("theory", THEORIES)
def test_under_noise(theory):
    assert_same_source(fast(theory, SHORT, noise=1), published(theory, SHORT, noise=1), WALKS)


@pytest.mark.parametrize("schedule", [{}, {"k_max": 3, "k_step": 0.25, "k_min": -1}])
@pytest.mark.parametrize("noise", [0, 1])
def test_ranks_as_k_values(schedule, noise):
    schedule = schedule | {"k_values": "ranks"}
    assert_same_source(fast("ot", schedule, noise), published("ot", schedule, noise), WALKS)


@pytest.mark.parametrize("name", ["t_step", "t_max", "t_min", "k_step", "k_max", "k_min"])
@pytest.mark.parametrize("theory", ["ot", "hg"])
def test_the_comparison_would_notice_a_setting_that_was_ignored(theory, name):
    without = ONE_LEVEL if name == "t_max" else SHORT  # as many steps, but hotter
    with pytest.raises(AssertionError):
        assert_drawn_from(published(theory, SCHEDULES[name]), WALKS, exact(theory, without))
