"""The convergence test: is a learner's speech as near to the teachers' as the criterion asks?"""

import math
from typing import NamedTuple

import numpy as np

from tradita.agents.engine.agent_arrays import AgentArrays
from tradita.agents.engine.alias_tables import row_size
from tradita.agents.engine.jit import inline, kernel, refer, routine, signed
from tradita.agents.engine.scratch import BATCH
from tradita.agents.engine.streams import subkey
from tradita.agents.engine.tableaux import Tableaux
from tradita.agents.production.error_kinds import UNJUDGED
from tradita.agents.production.exact import can_be_exact, expect
from tradita.agents.production.tally import tally
from tradita.environment.measures.divergence import (
    blank_sample,
    disagreement,
    divergence,
    sample_mixture,
    sampling_floor,
)
from tradita.environment.mixtures import TeacherMixtures, inputs_of
from tradita.environment.scratch import CommunityScratch

NO_LIMIT = 2**62
SLACK = 1e-12  # the same sum in another order must not fail "no greater than"
PROGRESS = np.dtype(
    [
        ("key", "u8"),
        ("floor", "f8"),  # of the learner's teachers, found once for as long as they stay the same
        ("tests", "i8"),
        ("passed", "i8"),  # in a row
        ("heard", "i8"),  # utterances heard on converging; -1 until then
        ("updates", "i8"),
    ]
)


class Criterion(NamedTuple):
    progress: np.ndarray  # for each agent
    threshold: float  # NaN for the poster's criterion, the sampling floor
    patience: int
    keep_sample: bool
    each_update: bool
    stop: bool
    max_updates: int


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
def _within(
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
            expect(tableaux, learners, row, i, float(n), UNJUDGED, sampling, own)
        else:
            done = 0
            while done < n:
                more = min(max(BATCH // 2, done // 4), n - done)
                tally(tableaux, learners, row, i, more, UNJUDGED, done > 0, sampling, stream, own)
                done += more
                if slot.weight * least_divergence(own, theirs, n) > room:
                    return False
        room -= slot.weight * divergence(own, theirs, n)
        if room < 0:
            return False
    return True


@routine
def test_learner(
    tableaux: Tableaux, learners: AgentArrays, teachers: AgentArrays, mixtures: TeacherMixtures,
    criterion: Criterion, row: int, scratch: CommunityScratch,
) -> None:  # fmt: skip
    """Test a learner who has not converged yet, and note it if the learner has now."""
    progress = criterion.progress[row]
    if progress.heard >= 0 or row_size(mixtures.speakers, mixtures.own_mixture[row]) == 0:
        return
    stream, their_stream = scratch.streams[0], scratch.streams[1]
    stream.state = subkey(progress.key, 2 * progress.tests)
    their_stream.state = subkey(
        progress.key, 1 if criterion.keep_sample else 2 * progress.tests + 1
    )
    progress.tests += 1
    limit = criterion.threshold
    if math.isnan(limit):
        if math.isnan(progress.floor):
            progress.floor = sampling_floor(tableaux, teachers, mixtures, row, scratch, stream)
        limit = progress.floor
    passed = _within(tableaux, learners, teachers, mixtures, row, limit, scratch)
    progress.passed = progress.passed + 1 if passed else 0
    if progress.passed >= criterion.patience:
        history = learners.history[row]
        progress.heard, progress.updates = history.heard, history.updates


@kernel
def test_learners(
    tableaux: Tableaux, agents: AgentArrays, mixtures: TeacherMixtures, criterion: Criterion,
    rows: np.ndarray, scratch: CommunityScratch,
) -> None:  # fmt: skip
    laid_out, everyone, teachers = refer(tableaux), refer(agents), refer(mixtures)
    test, measuring = refer(criterion), refer(scratch)
    for row in rows:
        test_learner(laid_out, everyone, everyone, teachers, test, row, measuring)
