"""Samples of what a mixture of speakers says, and the divergence between two samples.

A sample is an array of counts, with a row for each form and one column.
"""

import math

import numpy as np

from tradita.agents.engine.agent_arrays import AgentArrays
from tradita.agents.engine.alias_tables import choose, row_size, slots_of
from tradita.agents.engine.jit import Record, inline, routine, signed, view
from tradita.agents.engine.tableaux import Tableaux
from tradita.agents.production.error_kinds import UNJUDGED
from tradita.agents.production.exact import can_be_exact
from tradita.agents.production.speech import sample_speaker
from tradita.environment.mixtures import TeacherMixtures, inputs_of
from tradita.environment.scratch import CommunityScratch

FLOOR_PAIRS = 10
_N_LOG_N = np.array([0.0] + [n * math.log2(n) for n in range(1, 2048)])


@view
def blank_sample(tableaux: Tableaux, i: int, number: int, scratch: CommunityScratch) -> np.ndarray:
    counts = scratch.samples[number, : tableaux.inputs[i].forms]
    for form in range(len(counts)):
        counts[form, 0] = 0.0
    return counts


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
        total += disagreement(a[form, 0], b[form, 0])
    return min(max(total / (2 * n), 0.0), 1.0)


@routine
def all_exact(agents: AgentArrays, mixtures: TeacherMixtures, mixture: int) -> bool:
    for slot in slots_of(mixtures.speakers, mixture):  # numba has no generators
        if not can_be_exact(agents, signed(slot.item)):
            return False
    return True


@routine
def sample_mixture(
    tableaux: Tableaux, agents: AgentArrays, mixtures: TeacherMixtures, mixture: int, i: int,
    n: int, exact: bool, scratch: CommunityScratch, stream: Record, counts: np.ndarray,
) -> None:  # fmt: skip
    """Count the forms in n utterances, each of which comes from a speaker drawn by weight."""
    sampling, size = scratch.sampling, row_size(mixtures.speakers, mixture)
    if exact and all_exact(agents, mixtures, mixture):
        for slot in slots_of(mixtures.speakers, mixture):
            row, part = signed(slot.item), n * slot.weight
            sample_speaker(tableaux, agents, row, i, part, True, UNJUDGED, sampling, stream, counts)
        return
    turns, speakers, drawn = scratch.turns, scratch.speakers, 0
    each = n if size == 1 else 1
    for _ in range(n // each if size else 0):
        speaker = choose(mixtures.speakers, mixture, stream)
        speakers[drawn] = speaker
        drawn += turns[speaker] == 0
        turns[speaker] += each
    for speaker in speakers[:drawn]:
        owed, turns[speaker] = turns[speaker], 0
        sample_speaker(
            tableaux, agents, speaker, i, owed, False, UNJUDGED, sampling, stream, counts
        )


@routine
def sampling_floor(
    tableaux: Tableaux, agents: AgentArrays, mixtures: TeacherMixtures, row: int,
    scratch: CommunityScratch, stream: Record,
) -> float:  # fmt: skip
    """The mean divergence between pairs of samples of an agent's teachers: what chance gives."""
    total, n, mixture = 0.0, mixtures.sample, mixtures.own_mixture[row]
    for slot in inputs_of(mixtures, mixtures.replicate[row]):
        i = signed(slot.item)
        for _ in range(FLOOR_PAIRS):
            a, b = blank_sample(tableaux, i, 0, scratch), blank_sample(tableaux, i, 1, scratch)
            sample_mixture(tableaux, agents, mixtures, mixture, i, n, False, scratch, stream, a)
            sample_mixture(tableaux, agents, mixtures, mixture, i, n, False, scratch, stream, b)
            total += slot.weight * divergence(a, b, n)
    return total / FLOOR_PAIRS


@routine
def _chance_disagreement(count: int, n: int) -> float:
    """Give the mean `disagreement` of a form whose tokens fall at random into two samples of n."""
    total, weights, weight = 0.0, 0.0, 1.0
    for a in range(count // 2, max(count - n, 0) - 1, -1):  # from the likeliest split outwards
        sides = 1 if 2 * a == count else 2
        total += sides * weight * disagreement(float(a), float(count - a))
        weights += sides * weight
        weight *= a * (n - count + a) / ((n - a + 1.0) * (count - a + 1.0))
        if weight < 1e-12:
            break
    return total / weights


@routine
def expected_floor(
    tableaux: Tableaux, agents: AgentArrays, mixtures: TeacherMixtures, mixture: int, i: int,
    number: int, scratch: CommunityScratch, stream: Record,
) -> float:  # fmt: skip
    """Give one input's `sampling_floor` from fewer utterances, in the sample of this number.

    Two samples together could have been split in any other way, so the mean over all splits is
    taken. Only rare forms then leave any chance. A pilot sample shows how many those are, and
    so how many pairs are needed.
    """
    total, n, rare = 0.0, mixtures.sample, 0
    pilot = blank_sample(tableaux, i, number, scratch)
    sample_mixture(tableaux, agents, mixtures, mixture, i, n, False, scratch, stream, pilot)
    for form in range(len(pilot)):
        rare += 0 < pilot[form, 0] <= 2
    pairs = min(2 + rare, FLOOR_PAIRS)
    for _ in range(pairs):
        both = blank_sample(tableaux, i, number, scratch)
        sample_mixture(tableaux, agents, mixtures, mixture, i, 2 * n, False, scratch, stream, both)
        for form in range(len(both)):
            total += _chance_disagreement(int(both[form, 0]), n)
    return total / (2 * n * pairs)
