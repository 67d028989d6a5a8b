"""The test of Bíró's poster: is the JSD between two samples within a limit?"""

import numpy as np

from tradita.agents.engine.agent_arrays import AgentArrays
from tradita.agents.engine.jit import inline, routine, signed
from tradita.agents.engine.scratch import BATCH
from tradita.agents.engine.tableaux import Tableaux
from tradita.agents.production.error_kinds import UNJUDGED
from tradita.agents.production.exact import can_be_exact
from tradita.agents.production.speech import sample_speaker
from tradita.environment.measures.divergence import (
    blank_sample,
    disagreement,
    divergence,
    sample_mixture,
)
from tradita.environment.mixtures import TeacherMixtures, inputs_of
from tradita.environment.scratch import CommunityScratch

SLACK = 1e-12  # the same sum in another order must not fail "no greater than"


@inline
def least_divergence(partial: np.ndarray, full: np.ndarray, n: int) -> float:
    """Bound the JSD from below, whatever the rest of the partial sample turns out to be.

    Forms that are already too frequent stay so, and the other forms must lack as many tokens.
    """
    total, surplus = 0.0, 0.0
    for form in range(len(full)):
        if partial[form, 0] > full[form, 0]:
            total += disagreement(partial[form, 0], full[form, 0])
            surplus += partial[form, 0] - full[form, 0]
    return (total + disagreement(n - surplus, float(n))) / (2 * n)


@routine
def sample_is_within(
    tableaux: Tableaux, learners: AgentArrays, teachers: AgentArrays, mixtures: TeacherMixtures,
    row: int, limit: float, scratch: CommunityScratch,
) -> bool:  # fmt: skip
    """Whether a learner's sampled JSD is within the limit. Sampling ends once it cannot be."""
    n, exact, sampling = mixtures.sample, mixtures.exact, scratch.sampling
    mixture, room = mixtures.own_mixture[row], limit + SLACK
    stream, their_stream = scratch.streams[0], scratch.streams[1]
    for slot in inputs_of(mixtures, mixtures.replicate[row]):
        i = signed(slot.item)
        theirs, own = blank_sample(tableaux, i, 0, scratch), blank_sample(tableaux, i, 1, scratch)
        sample_mixture(
            tableaux, teachers, mixtures, mixture, i, n, exact, scratch, their_stream, theirs
        )
        if exact and can_be_exact(learners, row):
            sample_speaker(tableaux, learners, row, i, n, True, UNJUDGED, sampling, stream, own)
        else:
            done = 0
            while done < n:
                more = min(max(BATCH // 2, done // 4), n - done)
                sample_speaker(
                    tableaux, learners, row, i, more, False, UNJUDGED, sampling, stream, own,
                    done > 0,
                )  # fmt: skip
                done += more
                if slot.weight * least_divergence(own, theirs, n) > room:
                    return False
        room -= slot.weight * divergence(own, theirs, n)
        if room < 0:
            return False
    return True
