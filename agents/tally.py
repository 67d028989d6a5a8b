"""Many utterances of one speaker for one input, counted. Each shortcut keeps the distribution."""

import numpy as np

from tradita.agents.annealing import anneal, survey
from tradita.agents.arrays import ANNEALING, BATCH, CORPUS, GRAMMATICAL, MAXENT, People, Work
from tradita.agents.choices import Choices, choose, choose_slot, slots_of
from tradita.agents.grammar import evaluate_all, is_steady, weigh
from tradita.agents.jit import Record, inline, routine, signed
from tradita.agents.kinds import NO_ERROR, SLIP, UNJUDGED, find_optima, kind_of
from tradita.agents.optimum import bounding_holds, optimum, possible_winners
from tradita.agents.production import (
    has_own_speak,
    judge,
    maybe_slip,
    production_of,
    slip_of,
    speak,
    table_of,
)
from tradita.agents.streams import below
from tradita.agents.tableaux import Tableaux


@inline
def _count(t: Tableaux, i: int, candidate: int, n: int, counts: np.ndarray, work: Work) -> None:
    form = np.uint32(t.candidates[np.uint32(candidate)].form - t.inputs[i].first_form)
    counts[form] += n
    work.counts_by_kind[form, NO_ERROR] += n


@routine
def _from_table(
    t: Tableaux, i: int, table: Choices, row: int, n: int, counts: np.ndarray, work: Work,
    stream: Record,
) -> None:  # fmt: skip
    slots, hits = slots_of(table, row), work.queue
    for k in range(len(slots)):
        hits[k] = 0
    for _ in range(n if len(slots) > 1 else 0):
        hits[choose_slot(slots, stream)] += 1
    for k in range(len(slots)):
        _count(t, i, signed(slots[k].item), signed(hits[k]) if len(slots) > 1 else n, counts, work)


@routine
def _steady_optima(
    t: Tableaux, people: People, row: int, i: int, work: Work, stream: Record
) -> int:
    """Put the winners of all her evaluations in `work.tied` and count them; 0 if they vary."""
    if people.traits[row].theory >= MAXENT or not is_steady(people, row):
        return 0
    work.note[0].drawn = 0
    evaluate_all(t, people, row, i, work, stream)
    return find_optima(t, people.traits[row], i, work)


@routine
def _without_speaking(
    t: Tableaux, people: People, row: int, i: int, n: int, detail: int, counts: np.ndarray,
    work: Work, stream: Record,
) -> bool:  # fmt: skip
    """Count n utterances of a speaker who never slips, if their distribution is at hand."""
    production = production_of(people, row)
    pool = possible_winners(t, i, bounding_holds(t, people, row, i))
    if production == CORPUS:
        _from_table(t, i, t.corpus, i, n, counts, work, stream)
    elif production == ANNEALING and detail == UNJUDGED and table_of(people, row, i) >= 0:
        _from_table(t, i, people.tables, table_of(people, row, i), n, counts, work, stream)
    elif production != GRAMMATICAL:
        return False
    elif len(pool) == 1:
        _count(t, i, pool[0], n, counts, work)
    elif _steady_optima(t, people, row, i, work, stream) == 1:
        _count(t, i, work.tied[0], n, counts, work)
    else:
        return False
    return True


@routine
def _anneal_batch(
    t: Tableaux, people: People, row: int, i: int, n: int, detail: int, surveyed: bool,
    work: Work, stream: Record,
) -> None:  # fmt: skip
    """Put n annealed utterances in `work.said`, and their kinds in `work.kinds`."""
    agent, note, table = people.traits[row], work.note[0], table_of(people, row, i)
    shared = table >= 0 or is_steady(people, row)
    if not (shared and surveyed):
        for landscape in range(1 if shared else n):
            note.drawn = 0
            evaluate_all(t, people, row, i, work, stream)
            if table < 0:
                survey(t, agent, i, landscape, work)
            for c in range(len(work.values) if detail != UNJUDGED else 0):
                work.kept_values[landscape, c] = work.values[c]
    if table >= 0:
        for k in range(n):
            work.said[k] = choose(people.tables, table, stream)
    else:
        anneal(t, agent, i, n, shared, work, stream)

    optima, rate = 0, slip_of(t, people, row, i)
    for k in range(n):
        work.said[k] = maybe_slip(t, i, work.said[k], rate, work, stream)
        if detail == UNJUDGED:
            continue
        if k == 0 or not shared:
            for c in range(len(work.values)):
                work.values[c] = work.kept_values[k, c]
            weigh(t, agent, i, work)
            optima = find_optima(t, agent, i, work)
        kind = kind_of(t, agent, work.said[k], optima, detail, work)
        work.kinds[k] = SLIP if note.slipped else kind


@routine
def tally(
    t: Tableaux, people: People, row: int, i: int, n: int, detail: int, counts: np.ndarray,
    surveyed: bool, work: Work, stream: Record,
) -> int:  # fmt: skip
    """Add n utterances to the counts of the input's forms, and count the errors among them.

    `surveyed` promises that the last use of `work` was this same tally.
    """
    row, i = signed(np.uint32(row)), signed(np.uint32(i))  # not negative, so they index faster
    first_form, candidates = signed(t.inputs[i].first_form), t.candidates
    production, stock = production_of(people, row), not has_own_speak(people, row)
    careful = stock and slip_of(t, people, row, i) == 0
    if careful and _without_speaking(t, people, row, i, n, detail, counts, work, stream):
        return 0

    errors, flawless = 0, careful and production == GRAMMATICAL
    ties, rate = 0, slip_of(t, people, row, i)
    if stock and production == GRAMMATICAL:
        ties = _steady_optima(t, people, row, i, work, stream)
    for done in range(0, n, BATCH):
        if work.halt[0]:
            break
        batch = min(BATCH, n - done)
        if stock and production == ANNEALING:
            _anneal_batch(t, people, row, i, batch, detail, surveyed or done > 0, work, stream)
        elif ties:
            for k in range(batch):
                meant = signed(work.tied[below(ties, stream)])
                work.said[k] = maybe_slip(t, i, meant, rate, work, stream)
                work.kinds[k] = SLIP if work.note[0].slipped else NO_ERROR
        elif flawless:
            for k in range(batch):
                work.note[0].drawn = 0
                work.said[k], work.kinds[k] = optimum(t, people, row, i, work, stream), NO_ERROR
        else:
            for k in range(batch - 1, -1, -1):  # a single walk passes through said[0]
                work.said[k] = speak(t, people, row, i, work, stream)
                if detail != UNJUDGED:
                    work.kinds[k] = judge(t, people, row, i, detail, work)
        for k in range(batch):
            form = candidates[work.said[k]].form - first_form
            counts[form] += 1
            if detail != UNJUDGED:
                errors += work.kinds[k] != NO_ERROR
                work.counts_by_kind[form, work.kinds[k]] += 1
    return errors
