"""Production: from an input to the candidate that a speaker really says."""

import numpy as np

from tradita.agents.annealing import anneal, survey
from tradita.agents.arrays import (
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
from tradita.agents.grammar import evaluate_all
from tradita.agents.jit import Record, inline, kernel, refer, routine, signed
from tradita.agents.kinds import NO_ERROR, SLIP, UNJUDGED, find_optima, kind_of
from tradita.agents.optimum import optimum, parse
from tradita.agents.streams import below, uniform
from tradita.agents.tableaux import Tableaux


@inline
def production_of(people: People, row: int) -> int:
    production = people.traits[row].production
    plain = people.mode == COMPETENCE or production == MATCHED_SLIPS
    return GRAMMATICAL if plain else signed(production)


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
def maybe_slip(t: Tableaux, i: int, candidate: int, rate: float, work: Work, stream: Record) -> int:
    """At the given rate, put any other candidate in the place of the one produced."""
    note = work.note[0]
    note.slipped = rate > 0 and uniform(stream) < rate
    if note.slipped:
        other = signed(t.inputs[i].first) + below(signed(t.inputs[i].size) - 1, stream)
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
    return maybe_slip(t, i, candidate, slip_of(t, people, row, i), work, stream)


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


@inline
def speak_inline(t: Tableaux, people: People, row: int, i: int, work: Work, stream: Record) -> int:
    """`speak`, for the innermost loop of learning, where a call would cost a tenth of the time."""
    if has_own_speak(people, row):
        return _overridden(t, people, row, i, work, stream)
    return _produce(t, people, row, i, work, stream)


@routine
def speak(t: Tableaux, people: People, row: int, i: int, work: Work, stream: Record) -> int:
    """Produce one candidate, and leave the evaluation behind it in `work`."""
    return speak_inline(t, people, row, i, work, stream)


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


@kernel
def speak_once(
    tableaux: Tableaux, population: People, row: int, i: int, scratch: Work, streams: np.ndarray
) -> int:
    """What an agent's stock `speak` calls."""
    t, people, work = refer(tableaux), refer(population), refer(scratch)
    return t.candidates[_produce(t, people, row, i, work, streams[0])].form
