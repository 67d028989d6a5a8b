"""What kind of utterance was that: grammatical, a fast-speech form, an irregular form or a slip?"""

import math

from tradita.agents.annealing import edges_of
from tradita.agents.arrays import ANNEALING, OT, Q_HG, Work
from tradita.agents.grammar import sort_constraints
from tradita.agents.jit import Record, routine, signed
from tradita.agents.optimum import find_best, possible_winners, shortlist
from tradita.agents.tableaux import Tableaux

KINDS = ("grammatical", "fast-speech", "irregular", "slip")
NO_ERROR, FAST_SPEECH, IRREGULAR, SLIP = range(4)
# How closely to judge speech. Telling irregular forms from fast speech is dear.
UNJUDGED, ERRORS, BY_KIND = range(3)


@routine
def find_optima(t: Tableaux, agent: Record, i: int, work: Work) -> int:
    """Put the winners under the evaluation in `work` in `work.tied`, and count them."""
    pool = possible_winners(t, i, agent.theory <= Q_HG)
    return find_best(t, agent, i, shortlist(t, agent, i, pool, work), work)


@routine
def kind_of(
    t: Tableaux, agent: Record, candidate: int, optima: int, detail: int, work: Work
) -> int:
    """Judge a candidate beside the optima in `work.tied`, under the evaluation in `work`."""
    for best in work.tied[:optima]:
        if t.candidates[best].form == t.candidates[candidate].form:
            return NO_ERROR
    if agent.production != ANNEALING:
        return SLIP
    if detail == BY_KIND and agent.theory == OT and _survives_slow_cooling(t, candidate, work):
        return IRREGULAR
    return FAST_SPEECH


@routine
def _survives_slow_cooling(t: Tableaux, candidate: int, work: Work) -> bool:
    """From the top constraint down, keep the best of the candidate's connected component.

    `work.seen` holds 1 for a member of the component, and 2 once the search has reached it again.
    """
    entry, queue, seen = t.inputs[t.candidates[candidate].input], work.queue, work.seen
    members = seen[entry.first : entry.first + entry.size]
    for k in range(len(members)):
        members[k] = 1
    sort_constraints(work)
    survives = True
    for c in work.order:
        fewest = math.inf
        for k in range(len(members)):
            if members[k]:
                fewest = min(fewest, t.violations[entry.first + k, c])
        survives = t.violations[candidate, c] == fewest
        if not survives:
            break
        queue[0], seen[candidate] = candidate, 2
        size, done = 1, 0
        while done < size:
            for edge in edges_of(t, signed(queue[done])):
                if seen[edge.target] == 1 and t.violations[edge.target, c] == fewest:
                    queue[size], seen[edge.target] = edge.target, 2
                    size += 1
            done += 1
        for k in range(len(members)):
            members[k] >>= 1
        if size == 1:
            break
    for k in range(len(members)):
        members[k] = 0
    return survives
