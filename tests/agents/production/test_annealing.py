"""SA-OT, against reference values and against the published loop."""

import numpy as np
import pandas as pd
import pytest

import tradita
from benchmarks.plain import plain_walks
from tests.helpers import (
    REFERENCE,
    assert_drawn_from,
    assert_same_source,
    one_tableau,
    ranked,
    speech,
)
from tradita.language.builtin import strings

EXACT = pd.read_csv(REFERENCE / "annealing.csv", dtype={"candidate": str})


def table(language, samples=None, **teacher):
    scenario = tradita.Scenario(language=language, teachers={"noise": 0, **teacher})
    return tradita.speak(scenario, samples=samples).set_index("form")


@pytest.mark.parametrize("landscape", ["fast-speech", "irregular", "strings"])
def test_exact_annealing_matches_the_reference_and_sampling_agrees(landscape):
    cases = EXACT[EXACT["landscape"] == landscape].groupby(
        ["theory", "q", "t_step", "k_min"], dropna=False
    )
    for (theory, q, t_step, k_min), rows in cases:
        schedule = {"t_step": t_step} | ({} if np.isnan(k_min) else {"k_min": k_min})
        teacher = {"theory": theory, "q": 1.5 if np.isnan(q) else q, "annealing": schedule}
        exact = table(landscape, **teacher)["probability"]
        assert exact[rows["candidate"]].tolist() == pytest.approx(
            rows["probability"].tolist(), abs=1e-5
        )
        assert_drawn_from(walked(landscape, 5000, **teacher), 5000, exact)


def walked(language, n, **grammar):
    """A learner really walks. A fixed teacher would draw from her exact distribution."""
    teachers = {"noise": 0, "learns": True, **grammar}
    scenario = tradita.Scenario(language=language, teachers=teachers, measure={"sample": 0})
    return tradita.Community(scenario).agent_at(0).distribution(samples=n)["probability"].to_numpy()


def random_landscape(rng):
    size = rng.integers(3, 12)
    pairs = [(k, rng.integers(k)) for k in range(1, size)] + rng.integers(
        size, size=(3, 2)
    ).tolist()
    return one_tableau(rng.integers(0, 3, (size, 3)), pairs)


@pytest.mark.parametrize("seed", range(24))
def test_sampling_agrees_with_exact_values_on_random_landscapes(seed):
    rng = np.random.default_rng(seed)
    language, theory = random_landscape(rng), ["ot", "ot", "q-hg", "hg"][seed % 4]
    schedule = {"t_step": rng.choice([0.3, 1, 3]), "k_step": rng.choice([0.5, 1, 2])}
    schedule |= {"k_min": -1} if seed % 3 == 0 else {}
    schedule |= {"k_values": "ranks"} if seed % 4 == 1 else {}
    grammar = {"theory": theory, "ranks": ranked(rng.permutation(3) + 0.5), "annealing": schedule}
    exact = speech(language, noise=0, slip=0.1 * (seed % 2), **grammar)
    assert exact.sum() == pytest.approx(1)
    assert_drawn_from(walked(language, 20_000, slip=0.1 * (seed % 2), **grammar), 20_000, exact)
    assert_drawn_from(
        speech(language, 20_000, noise=0, slip=0.1 * (seed % 2), **grammar), 20_000, exact
    )


@pytest.mark.parametrize(
    ("noise", "schedule"),
    [(0, {"unmoved": 5}), (2, {"k_min": 3}), (2, {"t_step": 0.5, "unmoved": 30}), (2, {})],
)
def test_the_shortcuts_leave_the_published_loops_distribution(noise, schedule):
    language, ranks, n = strings(), np.random.default_rng(3).uniform(0, 15, 15), 40_000
    plain = plain_walks(language, ranks, noise, n, **(schedule or {"unmoved": 300}))
    named = dict(zip(language.constraints, ranks.tolist(), strict=True))
    assert_same_source(
        walked(language, n, noise=noise, ranks=named, annealing=schedule), plain / n, n
    )


def test_an_exact_distribution_under_noise_agrees_with_sampling():
    teacher = tradita.Community(
        tradita.Scenario.load("village").set({"measure.sample": 0})
    ).agent_at(8)
    sampled = teacher.distribution("CCVC", samples=100_000)["probability"]
    assert_drawn_from(sampled, 100_000, teacher.distribution("CCVC")["probability"])


def test_a_plateau_ends_a_walk_in_proportion_to_neighbours():
    language = one_tableau([[0], [0], [0], [1]], [(0, 1), (1, 2), (2, 3)])
    assert speech(language, noise=0, annealing={}) == pytest.approx([0.2, 0.4, 0.4, 0])


@pytest.mark.parametrize(
    ("ranks", "share"),
    [({"*Neg": 3, "NegFirst": 2}, 1), ({"*Neg": 2, "NegFirst": 3}, 0.5865)],
)
@pytest.mark.parametrize("depth", [6, 8])
def test_sentential_negation(ranks, share, depth):
    schedule = {"k_values": "ranks", "k_max": 5, "t_step": 1}
    said = table({"builtin": "negation", "depth": depth}, ranks=ranks, annealing=schedule)[
        "probability"
    ]
    assert said[["SN V", "SN V SN"]].tolist() == pytest.approx([share, 1 - share], abs=1e-4)


@pytest.mark.parametrize("samples", [None, 100])
def test_a_walk_ends_although_rounding_makes_a_circle_that_only_goes_down(samples):
    # C0 and C1 cancel, and hide C2 in the steps to and from c1. The step from c0 to c2 shows it.
    circle = one_tableau([[1, 0, 1], [0, 1, 0], [1, 0, 0]], [(0, 1), (1, 2), (0, 2)])
    grammar = {"theory": "exponential-hg", "ranks": ranked([100, 100, 0]), "annealing": {}}
    said = speech(circle, noise=0, **grammar) if samples is None else walked(circle, 100, **grammar)
    assert said.sum() == pytest.approx(1)
