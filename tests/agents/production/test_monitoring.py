"""A speaker who utters only some kinds of error, or only so many."""

import numpy as np
import pytest

import tradita
from tests.helpers import assert_drawn_from, speech

STRINGS, ANNEALING = tradita.Grammar("strings", noise=0), {"t_step": 1}
KINDS = ["grammatical", "fast_speech", "irregular", "slip"]
PLAIN = STRINGS.distribution(annealing=ANNEALING)


@pytest.mark.parametrize("errors", [[], ["fast-speech"], ["irregular"]])
def test_errors_of_other_kinds_become_the_winner(errors):
    said = STRINGS.distribution(annealing=ANNEALING, errors=errors)
    kept = PLAIN["probability"] * PLAIN["kind"].isin(errors)
    expected = kept + (1 - kept.sum()) * (PLAIN["kind"] == "grammatical")
    np.testing.assert_allclose(said["probability"], expected, atol=1e-9)


def test_a_cap_thins_all_errors_alike_and_adds_none():
    wrong = PLAIN["kind"] != "grammatical"
    for cap in 0.1, 0.99:
        said = STRINGS.distribution(annealing=ANNEALING, max_error_rate=cap)["probability"]
        share = min(cap / PLAIN["probability"][wrong].sum(), 1)
        np.testing.assert_allclose(said[wrong], share * PLAIN["probability"][wrong], atol=1e-9)


def test_the_kinds_and_slips_can_be_given_equal_rates():
    rarer = PLAIN[["fast_speech", "irregular"]].sum().min()
    for production, errors, column in [
        ("annealing", "fast-speech", "fast_speech"),
        ("annealing", "irregular", "irregular"),
        ("matched-slips", "irregular", "slip"),
    ]:
        rates = STRINGS.distribution(
            production=production, annealing=ANNEALING, errors=errors, max_error_rate="rarer-kind"
        )[KINDS].sum()
        assert rates[[column, "grammatical"]].tolist() == pytest.approx([rarer, 1 - rarer])


@pytest.mark.parametrize("noise", [0, 8])
@pytest.mark.parametrize("learns", [False, True])
def test_samples_and_utterances_agree_with_the_exact_distribution(noise, learns):
    teacher = {"noise": noise, "annealing": {"t_step": 3}, "errors": ["irregular"], "slip": 0.1}
    teacher |= {"learns": True, "plasticity": 0} if learns else {"max_error_rate": 0.2}
    exact = speech("irregular", **teacher)
    assert_drawn_from(speech("irregular", 20_000, **teacher), 20_000, exact)
    scenario = tradita.Scenario(
        language="irregular",
        teachers=teacher | {"count": 2},
        measure={"utterances": True, "sample": 0},
    )
    forms = tradita.run(scenario).utterances["form"]
    assert_drawn_from([(forms == form).mean() for form in "ABC"], len(forms), exact)


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"teachers.errors": ["slip"]}, "kind of error"),
        ({"teachers.errors": 0}, "list of kinds"),
        ({"teachers.max_error_rate": 2}, "from 0 to 1"),
        ({"children.max_error_rate": 0.1}, "does not learn"),
        ({"sweep": {"teachers.errors": [[], ["irregular"]]}}, "not annealing"),
        ({"sweep": {"teachers.annealing.base": [2, 3]}}, "theory is ot"),
    ],
)
def test_what_cannot_act_is_refused(keys, cause):
    with pytest.raises(tradita.TraditaError, match=cause):
        tradita.Scenario(language="irregular").set(keys).cells()
