"""A speed that varies by utterance gives the mixture of the speeds' distributions."""

import numpy as np
import pytest
from scipy import stats

import tradita
from tests.helpers import assert_drawn_from, speech

SPEEDS, SHARES = [0.05, 1, 3], [5, 3, 2]
STYLES = {"t_step": SPEEDS, "shares": SHARES}


def mixture(noise):
    each = [speech("fast-speech", noise=noise, annealing={"t_step": t}) for t in SPEEDS]
    return np.average(each, axis=0, weights=SHARES)


@pytest.mark.parametrize("noise", [0, 8])
def test_exact_and_sampled_speech_are_the_mixture(noise):
    teacher = {"noise": noise, "annealing": STYLES}
    np.testing.assert_allclose(speech("fast-speech", **teacher), mixture(noise), atol=1e-9)
    assert_drawn_from(speech("fast-speech", 50_000, **teacher), 50_000, mixture(noise))


def test_a_listener_hears_the_mixture():
    teachers, measure = {"noise": 8, "annealing": STYLES}, {"utterances": True, "sample": 0}
    scenario = tradita.Scenario(language="fast-speech", teachers=teachers, measure=measure)
    forms = tradita.run(scenario).utterances["form"]
    assert_drawn_from([(forms == form).mean() for form in "ABC"], len(forms), mixture(8))


def test_each_utterance_of_a_sample_draws_its_own_speed():
    """One speed for several utterances would make samples vary more than a binomial does."""
    teachers = {"count": 400, "noise": 0.01, "annealing": {"t_step": [0.01, 3]}}
    scenario = tradita.Scenario(language="fast-speech", teachers=teachers, rounds=0)
    rates = tradita.run(scenario).table("agents", role="teacher")["error_rate"]
    dispersion = ((rates - rates.mean()) ** 2).sum() * 100 / (rates.mean() * (1 - rates.mean()))
    assert 1e-4 < stats.chi2.sf(dispersion, 399) < 1 - 1e-4


@pytest.mark.parametrize(
    "annealing",
    [{"t_step": [1, 2], "shares": [1]}, {"shares": [0]}, {"t_step": []}, {"t_step": [1, 0]}],
)
def test_bad_styles_are_refused(annealing):
    with pytest.raises(tradita.TraditaError, match="t_step"):
        tradita.Scenario(language="strings", teachers={"annealing": annealing})
