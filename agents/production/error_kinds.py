"""The kind of an utterance: grammatical, a fast-speech form, an irregular form or a slip."""

import math

import numpy as np

from tradita.agents.engine.agent_arrays import ANNEALING
from tradita.agents.engine.jit import Record, inline, routine, signed
from tradita.agents.engine.scratch import Component, Evaluation, SpeakerScratch
from tradita.agents.engine.tableaux import Tableaux, edges_of
from tradita.agents.evaluation.noisy_ranks import sort_constraints

KINDS = ("grammatical", "fast-speech", "irregular", "slip")
NO_ERROR, FAST_SPEECH, IRREGULAR, SLIP = range(4)
# How closely to judge speech. Telling irregular forms from fast speech is slow.
UNJUDGED, ERRORS, BY_KIND = range(3)
_OUTSIDE, _MEMBER, _REACHED = range(3)
UNKNOWN = -1  # what was meant, where a user's `speak` departed from the stock one


@inline
def sounds_like_any(tableaux: Tableaux, candidate: int, others: np.ndarray) -> bool:
    for other in others:  # numba has no generators
        if tableaux.candidates[other].form == tableaux.candidates[candidate].form:
            return True
    return False


@inline
def is_audible(tableaux: Tableaux, said: int, meant: int) -> bool:
    """Whether a slip changed the form. Another parse of the same form sounds the same."""
    return meant == UNKNOWN or tableaux.candidates[said].form != tableaux.candidates[meant].form


@routine
def kind_of(
    tableaux: Tableaux, agent: Record, said: int, meant: int, winners: np.ndarray, detail: int,
    scratch: SpeakerScratch,
) -> int:  # fmt: skip
    """Judge an utterance beside the winners of the present evaluation."""
    if sounds_like_any(tableaux, said, winners):
        return NO_ERROR
    if agent.production != ANNEALING or is_audible(tableaux, said, meant):
        return SLIP
    if detail == BY_KIND and agent.strict:
        survives = _survives_slow_cooling(tableaux, meant, scratch.evaluation, scratch.component)
        return IRREGULAR if survives else FAST_SPEECH
    return FAST_SPEECH


@routine
def _survives_slow_cooling(
    tableaux: Tableaux, candidate: int, evaluation: Evaluation, component: Component
) -> bool:
    """From the top constraint down, keep the best of the candidate's connected component."""
    entry, violations = tableaux.inputs[tableaux.candidates[candidate].input], tableaux.violations
    first, queue, marks = signed(entry.first), component.queue, component.marks[: entry.size]
    for k in range(len(marks)):
        marks[k] = _MEMBER
    sort_constraints(evaluation)
    for c in evaluation.order:
        fewest = math.inf
        for k in range(len(marks)):
            if marks[k] == _MEMBER:
                fewest = min(fewest, violations[first + k, c])
        if violations[candidate, c] != fewest:
            return False
        queue[0], marks[candidate - first] = candidate, _REACHED
        size, done = 1, 0
        while done < size:
            for edge in edges_of(tableaux, signed(queue[done])):
                if marks[edge.target - first] == _MEMBER and violations[edge.target, c] == fewest:
                    queue[size], marks[edge.target - first] = edge.target, _REACHED
                    size += 1
            done += 1
        if size == 1:
            break
        for k in range(len(marks)):
            marks[k] = _MEMBER if marks[k] == _REACHED else _OUTSIDE
    return True
