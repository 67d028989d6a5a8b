"""The default test of convergence: is an upper bound on the true JSD below the threshold?

Give each input a share of N utterances, by its frequency, from the learner and from the teachers.
JSD is convex, so the samples' JSD is at least its tangent at the true distributions, and that is a
sum of independent terms. Chernoff's method then bounds the chance that the samples fall short of a
true JSD of J by m or more: it is at most exp(-N·m²·ln 2 / 2J). So a learner whose true JSD is above
the threshold is unlikely to come out a margin m below it. The test takes ever larger samples, with
ever smaller margins, until it can tell.
"""

import math

from tradita.agents.engine.agent_arrays import AgentArrays
from tradita.agents.engine.jit import routine, signed
from tradita.agents.engine.tableaux import Tableaux
from tradita.agents.production.error_kinds import UNJUDGED
from tradita.agents.production.exact import can_be_exact
from tradita.agents.production.speech import sample_speaker
from tradita.environment.measures.divergence import (
    all_exact,
    blank_sample,
    divergence,
    sample_mixture,
)
from tradita.environment.mixtures import TeacherMixtures, inputs_of
from tradita.environment.scratch import CommunityScratch

ERROR = 0.05  # the chance that a learner who is too far off passes any of all the tests
MAX_SAMPLE = 2**27
_FIRST_SAMPLE = 128  # enough to turn away a learner who is far off
_FIRST_MARGIN, _LAST_MARGIN = 0.8, 0.2  # as shares of the threshold
_BIAS = 0.6  # sampling raises the JSD by less than this many bits for each form, divided by N


@routine
def bound_is_below(
    tableaux: Tableaux, learners: AgentArrays, teachers: AgentArrays, mixtures: TeacherMixtures,
    row: int, threshold: float, test_number: int, scratch: CommunityScratch,
) -> bool:  # fmt: skip
    """Test a learner. Repeated tests, numbered from 1, share the error. A lone test is number 0."""
    error = ERROR / (test_number * (test_number + 1.0)) if test_number else ERROR
    exact = can_be_exact(learners, row) and all_exact(teachers, mixtures, mixtures.own_mixture[row])
    n, margin = float(_FIRST_SAMPLE), math.inf
    while n <= MAX_SAMPLE and not scratch.sampling.speaker.halt[0]:
        use_exact = exact and (mixtures.exact or margin < math.inf)
        jsd, forms = _sampled_jsd(
            tableaux, learners, teachers, mixtures, row, n, use_exact, scratch
        )
        if use_exact:
            return jsd <= threshold + 1e-12
        if jsd < threshold - margin:
            return True
        # Giving up costs power, but never lets a learner pass who should not.
        bias, spread = _BIAS * forms / n, math.sqrt(threshold / (n * math.log(2)))
        hopeless = jsd - bias - 2 * spread > threshold * (1 if exact else 1 - _LAST_MARGIN)
        if hopeless or (not exact and max(margin, bias) <= _LAST_MARGIN * threshold):
            return False
        margin, error = min(margin / 2, _FIRST_MARGIN * threshold), error / 2
        n = 1.0 if exact else 2 * threshold * math.log(1 / error) / (margin**2 * math.log(2))
    return False


@routine
def _sampled_jsd(
    tableaux: Tableaux, learners: AgentArrays, teachers: AgentArrays, mixtures: TeacherMixtures,
    row: int, size: float, exact: bool, scratch: CommunityScratch,
) -> tuple[float, int]:  # fmt: skip
    """Give the JSD of two fresh samples, and the number of forms that they show beyond one each."""
    total, forms, mixture = 0.0, 0, mixtures.own_mixture[row]
    sampling, stream = scratch.sampling, scratch.streams[0]
    for slot in inputs_of(mixtures, mixtures.replicate[row]):
        i, n = signed(slot.item), int(size * slot.weight) + 1
        theirs, own = blank_sample(tableaux, i, 0, scratch), blank_sample(tableaux, i, 1, scratch)
        sample_mixture(tableaux, teachers, mixtures, mixture, i, n, exact, scratch, stream, theirs)
        sample_speaker(tableaux, learners, row, i, n, exact, UNJUDGED, sampling, stream, own)
        total += slot.weight * divergence(own, theirs, n)
        forms -= 1
        for form in range(len(own)):
            forms += own[form, 0] + theirs[form, 0] > 0
    return total, forms
