"""The kind of an utterance: grammatical, a fast-speech form, an irregular form or a slip."""

import math

import numpy as np

from tradita.agents.engine.agent_arrays import ANNEALING
from tradita.agents.engine.jit import Record, routine, signed
from tradita.agents.engine.scratch import Component, Evaluation, SpeakerScratch
from tradita.agents.engine.tableaux import Tableaux, edges_of
from tradita.agents.evaluation.noisy_ranks import sort_constraints

KINDS = ("grammatical", "fast-speech", "irregular", "slip")
NO_ERROR, FAST_SPEECH, IRREGULAR, SLIP = range(4)
# How closely to judge speech. Telling irregular forms from fast speech is slow.
UNJUDGED, ERRORS, BY_KIND = range(3)
_OUTSIDE, _MEMBER, _REACHED = range(3)


@routine
def kind_of(
    tableaux: Tableaux, agent: Record, candidate: int, winners: np.ndarray, detail: int,
    scratch: SpeakerScratch,
) -> int:  # fmt: skip
    """Judge a produced candidate beside the winners of the present evaluation."""
    for winner in winners:
        if tableaux.candidates[winner].form == tableaux.candidates[candidate].form:
            return NO_ERROR
    if agent.production != ANNEALING:
        return SLIP
    if detail == BY_KIND and agent.strict:
        survives = _survives_slow_cooling(
            tableaux, candidate, scratch.evaluation, scratch.component
        )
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
