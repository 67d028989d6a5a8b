"""Samples of what one speaker or a mixture of speakers says, and the divergence between two."""

import math
from typing import NamedTuple

import numpy as np

from tradita.agents.arrays import People, Work
from tradita.agents.choices import Choices, choose, size, slots_of
from tradita.agents.exact import can_be_exact, expect
from tradita.agents.jit import Record, inline, routine, signed, view
from tradita.agents.kinds import UNJUDGED
from tradita.agents.speech import blank
from tradita.agents.tableaux import Tableaux
from tradita.agents.tally import tally

FLOOR_PAIRS = 10
_N_LOG_N = np.array([0.0] + [n * math.log2(n) for n in range(1, 2048)])


class Yardstick(NamedTuple):
    """What agents are measured against, and how."""

    mixtures: Choices  # of teachers
    own_mixture: np.ndarray  # for each agent: the teachers she hears
    replicate: np.ndarray  # for each agent: its position in the batch
    first_common: int  # the mixtures of all a replicate's teachers start here
    first_founders: int
    inputs: Choices
    own_inputs: np.ndarray  # for each replicate: its row of inputs
    sample: int
    exact: bool


@inline
def _n_log_n(n: float) -> float:
    whole = np.uint32(min(n, 2047.0))
    return _N_LOG_N[whole] if whole == n else n * math.log2(n)


@inline
def disagreement(a: float, b: float) -> float:
    """One form's share of 2n × JSD, where it was counted a and b times in two samples of n."""
    return 0.0 if a == b else _n_log_n(a) + _n_log_n(b) - _n_log_n(a + b) + a + b


@routine
def divergence(a: np.ndarray, b: np.ndarray, n: int) -> float:
    """Jensen-Shannon divergence in bits: H(M) - (H(P) + H(Q)) / 2, where M = (P + Q) / 2."""
    total = 0.0
    for form in range(len(a)):
        total += disagreement(a[form], b[form])
    return min(max(total / (2 * n), 0.0), 1.0)


@routine
def all_exact(people: People, mixtures: Choices, mixture: int) -> bool:
    for slot in slots_of(mixtures, mixture):  # noqa: SIM110  # numba compiles no generator
        if not can_be_exact(people, signed(slot.item)):
            return False
    return True


@routine
def sample_mixture(
    t: Tableaux, people: People, yardstick: Yardstick, mixture: int, i: int, exact: bool,
    counts: np.ndarray, work: Work, stream: Record,
) -> None:  # fmt: skip
    """Count the forms in a sample, each utterance of which comes from a speaker drawn by weight."""
    mixtures, n = yardstick.mixtures, yardstick.sample
    if exact and all_exact(people, mixtures, mixture):
        for slot in slots_of(mixtures, mixture):
            expect(t, people, signed(slot.item), i, n * slot.weight, UNJUDGED, counts, work)
        return
    turns, speakers, drawn = work.turns, work.speakers, 0
    each = n if size(mixtures, mixture) == 1 else 1
    for _ in range(n // each if size(mixtures, mixture) else 0):
        speaker = choose(mixtures, mixture, stream)
        speakers[drawn] = speaker
        drawn += turns[speaker] == 0
        turns[speaker] += each
    for speaker in speakers[:drawn]:
        tally(t, people, speaker, i, turns[speaker], UNJUDGED, counts, False, work, stream)
        turns[speaker] = 0


@view
def inputs_of(yardstick: Yardstick, replicate: int) -> np.ndarray:
    return slots_of(yardstick.inputs, yardstick.own_inputs[replicate])


@routine
def sampling_floor(
    t: Tableaux, people: People, yardstick: Yardstick, mixture: int, replicate: int, work: Work,
    stream: Record,
) -> float:  # fmt: skip
    """The mean divergence between pairs of samples of one mixture: what chance alone gives."""
    total = 0.0
    for slot in inputs_of(yardstick, replicate):
        i = signed(slot.item)
        for _ in range(FLOOR_PAIRS):
            a, b = blank(t, i, 0, work), blank(t, i, 1, work)
            sample_mixture(t, people, yardstick, mixture, i, False, a, work, stream)
            sample_mixture(t, people, yardstick, mixture, i, False, b, work, stream)
            total += slot.weight * divergence(a, b, yardstick.sample)
    return total / FLOOR_PAIRS
