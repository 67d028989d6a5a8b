"""The convergence test: is a learner's speech as near to her teachers' as the criterion asks?"""

import math
from typing import NamedTuple

import numpy as np

from tradita.agents.arrays import BATCH, People, Work
from tradita.agents.choices import size
from tradita.agents.exact import can_be_exact, expect
from tradita.agents.jit import Record, inline, kernel, refer, routine, signed
from tradita.agents.kinds import UNJUDGED
from tradita.agents.speech import blank
from tradita.agents.streams import subkey
from tradita.agents.tableaux import Tableaux
from tradita.agents.tally import tally
from tradita.environment.mixtures import (
    Yardstick,
    disagreement,
    divergence,
    inputs_of,
    sample_mixture,
    sampling_floor,
)

NO_LIMIT = 2**62
SLACK = 1e-12  # the same sum in another order must not fail "no greater than"
PROGRESS = np.dtype(
    [
        ("key", "u8"),
        ("floor", "f8"),  # her teachers' own, found once for as long as they stay the same
        ("tests", "i8"),
        ("passed", "i8"),  # in a row
        ("heard", "i8"),  # when she converged; -1 until then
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
        if partial[form] > full[form]:
            total += disagreement(partial[form], full[form])
            surplus += partial[form] - full[form]
    return (total + disagreement(n - surplus, float(n))) / (2 * n)


@routine
def _within(
    t: Tableaux, learners: People, teachers: People, yardstick: Yardstick, row: int, limit: float,
    work: Work, stream: Record, their_stream: Record,
) -> bool:  # fmt: skip
    """Whether her JSD is within the limit. Sampling ends as soon as it cannot be."""
    n, exact = yardstick.sample, yardstick.exact
    mixture, room = yardstick.own_mixture[row], limit + SLACK
    for slot in inputs_of(yardstick, yardstick.replicate[row]):
        i = signed(slot.item)
        theirs, hers = blank(t, i, 0, work), blank(t, i, 1, work)
        sample_mixture(t, teachers, yardstick, mixture, i, exact, theirs, work, their_stream)
        if exact and can_be_exact(learners, row):
            expect(t, learners, row, i, float(n), UNJUDGED, hers, work)
        else:
            done = 0
            while done < n:
                more = min(max(BATCH // 2, done // 4), n - done)
                tally(t, learners, row, i, more, UNJUDGED, hers, done > 0, work, stream)
                done += more
                if slot.weight * least_divergence(hers, theirs, n) > room:
                    return False
        room -= slot.weight * divergence(hers, theirs, n)
        if room < 0:
            return False
    return True


@routine
def test_learner(
    t: Tableaux, learners: People, teachers: People, yardstick: Yardstick, criterion: Criterion,
    row: int, work: Work,
) -> None:  # fmt: skip
    """Test her, unless she has converged already, and note it if she has now."""
    progress, mixture = criterion.progress[row], yardstick.own_mixture[row]
    stream, their_stream = work.streams[0], work.streams[1]
    if progress.heard >= 0 or size(yardstick.mixtures, mixture) == 0:
        return
    stream.state = subkey(progress.key, 2 * progress.tests)
    their_stream.state = subkey(
        progress.key, 1 if criterion.keep_sample else 2 * progress.tests + 1
    )
    progress.tests += 1
    limit = criterion.threshold
    if math.isnan(limit):
        if math.isnan(progress.floor):
            replicate = yardstick.replicate[row]
            progress.floor = sampling_floor(
                t, teachers, yardstick, mixture, replicate, work, stream
            )
        limit = progress.floor
    passed = _within(t, learners, teachers, yardstick, row, limit, work, stream, their_stream)
    progress.passed = progress.passed + 1 if passed else 0
    if progress.passed >= criterion.patience:
        history = learners.history[row]
        progress.heard, progress.updates = history.heard, history.updates


@kernel
def test_learners(
    tableaux: Tableaux, now: People, round_start: People, measuring: Yardstick, test: Criterion,
    rows: np.ndarray, scratch: Work,
) -> None:  # fmt: skip
    t, learners, teachers, work = refer(tableaux), refer(now), refer(round_start), refer(scratch)
    yardstick, criterion = refer(measuring), refer(test)
    for row in rows:
        test_learner(t, learners, teachers, yardstick, criterion, row, work)
