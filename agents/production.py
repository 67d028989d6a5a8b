"""Production: from an input to the candidate that a speaker really says."""

import numpy as np

from tradita.agents.annealing import anneal, survey
from tradita.agents.arrays import (
    ANNEALING,
    BATCH,
    COMPETENCE,
    CORPUS,
    GRAMMATICAL,
    MATCHED_SLIPS,
    PLUGIN,
    PRODUCE,
    SPEAK,
    People,
    Work,
    ask_python,
)
from tradita.agents.choices import choose, size
from tradita.agents.grammar import (
    bounding_holds,
    evaluate_all,
    is_steady,
    optimum,
    parse,
    possible_winners,
    weigh,
)
from tradita.agents.jit import Record, inline, kernel, refer, routine
from tradita.agents.kinds import NO_ERROR, SLIP, UNJUDGED, find_optima, kind_of
from tradita.agents.streams import below, uniform
from tradita.agents.tableaux import Tableaux


@inline
def production_of(people: People, row: int) -> int:
    production = people.traits[row].production
    plain = people.mode == COMPETENCE or production == MATCHED_SLIPS
    return GRAMMATICAL if plain else np.int64(production)  # type: ignore[return-value]


@inline
def slip_of(t: Tableaux, people: People, row: int, i: int) -> float:
    return 0.0 if people.mode == COMPETENCE or t.inputs[i].size == 1 else people.traits[row].slip


@inline
def has_own_speak(people: People, row: int) -> bool:
    return people.traits[row].own_speak and people.mode != COMPETENCE


@inline
def table_of(people: People, row: int, i: int) -> int:
    """Find the row that holds her exact annealing outputs for an input; -1 if there is none."""
    first = people.traits[row].table
    return first + i if first >= 0 and size(people.tables, first + i) > 0 else -1


@inline
def _slip(t: Tableaux, i: int, candidate: int, rate: float, work: Work, stream: Record) -> int:
    """At the given rate, put any other candidate in the place of the one produced."""
    note = work.note[0]
    note.slipped = rate > 0 and uniform(stream) < rate
    if note.slipped:
        other = np.int64(t.inputs[i].first) + below(np.int64(t.inputs[i].size) - 1, stream)
        candidate = other + (other >= candidate)
    note.candidate = candidate
    return candidate


@routine
def _search(t: Tableaux, people: People, row: int, i: int, work: Work, stream: Record) -> int:
    agent, table = people.traits[row], table_of(people, row, i)
    if table >= 0:
        return choose(people.tables, table, stream)
    evaluate_all(t, people, row, i, work, stream)
    if agent.production == PLUGIN:
        return ask_python(PRODUCE, row, i, 0, work, stream)
    survey(t, agent, i, 0, work)
    anneal(t, agent, i, 1, True, work, stream)
    return work.said[0]


@inline
def _produce(t: Tableaux, people: People, row: int, i: int, work: Work, stream: Record) -> int:
    work.note[0].drawn = 0
    production = production_of(people, row)
    if production == CORPUS:
        candidate = choose(t.corpus, i, stream)
    elif production == GRAMMATICAL:
        candidate = optimum(t, people, row, i, work, stream)
    else:
        candidate = _search(t, people, row, i, work, stream)
    return _slip(t, i, candidate, slip_of(t, people, row, i), work, stream)


@routine
def _overridden(t: Tableaux, people: People, row: int, i: int, work: Work, stream: Record) -> int:
    """Call a subclass's speak. If it changed what the stock one said, that counts as a slip."""
    note = work.note[0]
    note.mode, note.candidate = people.mode, -1
    form = ask_python(SPEAK, row, i, 0, work, stream)
    if note.candidate >= 0 and t.candidates[note.candidate].form == form:
        return note.candidate
    agent, changed = people.traits[row], note.candidate >= 0
    note.drawn = 0
    evaluate_all(t, people, row, i, work, stream)
    note.candidate = parse(t, agent, form, work, stream)
    optima = find_optima(t, agent, i, work)
    note.slipped = changed or kind_of(t, agent, note.candidate, optima, UNJUDGED, work) != NO_ERROR
    return note.candidate


@routine
def speak(t: Tableaux, people: People, row: int, i: int, work: Work, stream: Record) -> int:
    """Produce one candidate, and leave the evaluation behind it in `work`."""
    if has_own_speak(people, row):
        return _overridden(t, people, row, i, work, stream)
    return _produce(t, people, row, i, work, stream)


@routine
def judge(t: Tableaux, people: People, row: int, i: int, detail: int, work: Work) -> int:
    """Give the kind of the utterance just spoken. This draws on no stream of hers."""
    agent, note = people.traits[row], work.note[0]
    if note.slipped:
        return SLIP
    if production_of(people, row) in (GRAMMATICAL, CORPUS):
        return NO_ERROR
    evaluate_all(t, people, row, i, work, work.streams[2])
    return kind_of(t, agent, note.candidate, find_optima(t, agent, i, work), detail, work)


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
            survey(t, agent, i, landscape, work)
            for c in range(len(work.values)):
                work.kept_values[landscape, c] = work.values[c]
    if table >= 0:
        for k in range(n):
            work.said[k] = choose(people.tables, table, stream)
    else:
        anneal(t, agent, i, n, shared, work, stream)

    optima, rate = 0, slip_of(t, people, row, i)
    for k in range(n):
        work.said[k] = _slip(t, i, work.said[k], rate, work, stream)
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
    first_form, candidates = np.int64(t.inputs[i].first_form), t.candidates
    production, stock = production_of(people, row), not has_own_speak(people, row)
    flawless = stock and production in (GRAMMATICAL, CORPUS) and slip_of(t, people, row, i) == 0
    if flawless:
        if production == CORPUS:
            certain, only = size(t.corpus, i) == 1, t.corpus.slots[t.corpus.first[i]].item
        else:
            pool = possible_winners(t, i, bounding_holds(t, people, row, i))
            certain, only = len(pool) == 1, pool[0]
        if certain:
            counts[candidates[only].form - first_form] += n
            work.counts_by_kind[candidates[only].form - first_form, NO_ERROR] += n
            return 0

    errors, batched = 0, stock and production == ANNEALING
    for done in range(0, n, BATCH):
        if work.halt[0]:
            break
        batch = min(BATCH, n - done)
        if batched and (detail != UNJUDGED or table_of(people, row, i) < 0):
            _anneal_batch(t, people, row, i, batch, detail, surveyed or done > 0, work, stream)
        else:
            for k in range(batch - 1, -1, -1):  # a single walk passes through said[0]
                work.said[k] = speak(t, people, row, i, work, stream)
                if detail != UNJUDGED:
                    work.kinds[k] = NO_ERROR if flawless else judge(t, people, row, i, detail, work)
        for k in range(batch):
            form = candidates[work.said[k]].form - first_form
            counts[form] += 1
            if detail != UNJUDGED:
                errors += work.kinds[k] != NO_ERROR
                work.counts_by_kind[form, work.kinds[k]] += 1
    return errors


@kernel
def speak_once(
    tableaux: Tableaux, population: People, row: int, i: int, scratch: Work, streams: np.ndarray
) -> int:
    """What an agent's stock `speak` calls."""
    t, people, work = refer(tableaux), refer(population), refer(scratch)
    return t.candidates[_produce(t, people, row, i, work, streams[0])].form
