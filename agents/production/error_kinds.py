"""The kind of an utterance: grammatical, a fast-speech form, an irregular form or a slip."""

import numpy as np

from tradita.agents.engine.agent_arrays import ANNEALING
from tradita.agents.engine.jit import Record, inline, routine, signed
from tradita.agents.engine.memory import FORGOTTEN, named, recall, remember
from tradita.agents.engine.scratch import SpeakerScratch
from tradita.agents.engine.streams import subkey
from tradita.agents.engine.tableaux import Tableaux, edges_of
from tradita.agents.evaluation.noisy_ranks import sort_constraints

KINDS = ("grammatical", "fast-speech", "irregular", "slip")
NO_ERROR, FAST_SPEECH, IRREGULAR, SLIP = range(4)
# How closely to judge speech. Telling irregular forms from fast speech is slow.
UNJUDGED, ERRORS, BY_KIND = range(3)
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
        survives = _survives_slow_cooling(tableaux, meant, scratch)
        return IRREGULAR if survives else FAST_SPEECH
    return FAST_SPEECH


@routine
def _survives_slow_cooling(tableaux: Tableaux, candidate: int, scratch: SpeakerScratch) -> bool:
    """From the top constraint down, keep the best of the candidate's connected component."""
    memory, start = scratch.optimum.memory, subkey(np.uint64(1), candidate)
    sort_constraints(scratch.evaluation)
    known = recall(memory, start, scratch.evaluation.order)
    if known != FORGOTTEN:
        return known == 1
    entry, violations = tableaux.inputs[tableaux.candidates[candidate].input], tableaux.violations
    first, queue, marks = signed(entry.first), scratch.component.queue, scratch.component.marks
    size, state = signed(entry.size), start
    for k in range(size):
        queue[k] = first + k
    for c in scratch.evaluation.order:
        own = violations[candidate, c]
        for k in range(entry.size):
            marks[k] = False
        for member in queue[:size]:
            if violations[member, c] < own:
                remember(memory, state, c, 0)
                return False
            marks[member - first] = violations[member, c] == own
        queue[0], marks[candidate - first] = candidate, False
        size, done = 1, 0
        while done < size:
            for edge in edges_of(tableaux, signed(queue[done])):
                if marks[edge.target - first]:
                    queue[size], marks[edge.target - first] = edge.target, False
                    size += 1
            done += 1
        if size == 1:
            remember(memory, state, c, 1)
            break
        before, state = state, named(start, queue[:size])
        remember(memory, before, c, state)
    return True
