"""The convergence test: is a learner's speech as near to the teachers' as the criterion asks?"""

import math
from typing import NamedTuple

import numpy as np

from tradita.agents.engine.agent_arrays import AgentArrays
from tradita.agents.engine.alias_tables import row_size
from tradita.agents.engine.jit import routine
from tradita.agents.engine.streams import subkey
from tradita.agents.engine.tableaux import Tableaux
from tradita.environment.measures.convergence.posters_test import sample_is_within
from tradita.environment.measures.convergence.upper_bound import bound_is_below
from tradita.environment.measures.divergence import sampling_floor
from tradita.environment.mixtures import TeacherMixtures
from tradita.environment.scratch import CommunityScratch

NO_LIMIT = 2**62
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
    posters: bool  # the poster's test, in place of the upper bound
    threshold: float  # NaN for the sampling floor
    repeated: bool
    patience: int
    keep_sample: bool
    each_update: bool
    stop: bool
    max_updates: int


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
    if criterion.posters:
        passed = sample_is_within(tableaux, learners, teachers, mixtures, row, limit, scratch)
    else:
        number = progress.tests if criterion.repeated else 0
        passed = bound_is_below(tableaux, learners, teachers, mixtures, row, limit, number, scratch)
    progress.passed = progress.passed + 1 if passed else 0
    if progress.passed >= criterion.patience:
        history = learners.history[row]
        progress.heard, progress.updates = history.heard, history.updates
