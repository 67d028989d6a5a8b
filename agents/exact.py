"""Exact output distributions, for a speaker whose every evaluation is the same."""

import math

import numpy as np

from tradita.agents.annealing import FLAT, cooling, edges_of, survey, trap
from tradita.agents.arrays import ANNEALING, CORPUS, MAXENT, PLUGIN, People, Work
from tradita.agents.choices import Choices, slots_of
from tradita.agents.grammar import evaluate_all, is_steady
from tradita.agents.jit import Record, inline, kernel, refer, routine, signed
from tradita.agents.kinds import NO_ERROR, SLIP, UNJUDGED, find_optima, kind_of
from tradita.agents.optimum import maxent_gaps, possible_winners
from tradita.agents.production import has_own_speak, production_of, slip_of, table_of
from tradita.agents.tableaux import Tableaux

_STILL_WALKING = 1e-12  # the walk is over when no more probability than this is not yet frozen
_LOST = 1e-20  # so little probability on a candidate is not carried further


@routine
def can_be_exact(people: People, row: int) -> bool:
    production = production_of(people, row)
    if has_own_speak(people, row) or production == PLUGIN:
        return False
    if production == ANNEALING and people.traits[row].unmoved:  # it depends on a walk's past
        return False
    return production == CORPUS or is_steady(people, row)


@inline
def _spread(table: Choices, row: int, first: int, mass: np.ndarray) -> None:
    for slot in slots_of(table, row):
        mass[slot.item - first] += slot.weight


@routine
def _push_through_schedule(t: Tableaux, agent: Record, i: int, work: Work) -> None:
    """Carry the start distribution through every step's transitions, into `work.mass[2]`."""
    first, n = signed(t.inputs[i].first), signed(t.inputs[i].size)
    walking, after, frozen = work.mass[0, :n], work.mass[1, :n], work.mass[2, :n]
    barriers, chances = work.barriers[0, : t.inputs[i].steps], work.barriers[1]
    survey(t, agent, i, 0, work)
    for k in range(n):
        walking[k] = 0.0
    _spread(t.starts, i, first, walking)

    for level in range(work.schedules[0].first, work.schedules[0].levels):
        floor, scale, reach = cooling(t, agent, level)
        if agent.t_steps >= 10 or level % 4 == 0:  # the search for traps costs several steps
            left = _drain_traps(t, agent, first, barriers, reach, walking, frozen, work)
            if left < _STILL_WALKING or work.halt[0]:
                break
        for step in range(agent.t_steps):
            heat = (agent.t_max - step * agent.t_step) * scale
            for s in range(len(barriers)):
                rise = barriers[s] - floor
                chances[s] = (
                    1 if rise <= 0 else math.exp(-rise / heat) if barriers[s] < reach else 0
                )
            for k in range(n):
                after[k] = 0.0
            for k in range(n):
                if walking[k] > _LOST:
                    edges = edges_of(t, first + k)
                    share, stays = walking[k] / max(len(edges), 1), 0.0 if len(edges) else 1.0
                    for edge in edges:
                        after[np.uint32(edge.target - first)] += share * chances[edge.step]
                        stays += 1 - chances[edge.step]
                    after[k] += share * stays
            walking, after = after, walking
            if work.halt[0]:
                break
    if agent.k_min > -math.inf:
        for k in range(n):
            frozen[k] += walking[k]


@routine
def _drain_traps(
    t: Tableaux, agent: Record, first: int, barriers: np.ndarray, reach: float,
    walking: np.ndarray, frozen: np.ndarray, work: Work,
) -> float:  # fmt: skip
    """Move the probability that sits in traps to `frozen`, and give what is still walking."""
    for k in range(len(walking)):
        size = trap(t, first + k, barriers, reach, work) if walking[k] > _LOST else 0
        if size == 1 or (size > 1 and agent.k_min == -math.inf):
            caught, degrees = 0.0, 0
            for member in work.queue[:size]:
                caught += walking[member - first]
                degrees += max(t.candidates[member].degree, 1)
            for member in work.queue[:size]:
                frozen[member - first] += caught * max(t.candidates[member].degree, 1) / degrees
                walking[member - first] = 0.0
    left = 0.0
    for mass in walking:
        left += mass
    return left


@routine
def _before_slips(t: Tableaux, people: People, row: int, i: int, work: Work) -> None:
    """Put each candidate's probability in `work.mass[2]`, and leave the evaluation in `work`."""
    agent, production = people.traits[row], production_of(people, row)
    first, mass = signed(t.inputs[i].first), work.mass[2, : t.inputs[i].size]
    for k in range(len(mass)):
        mass[k] = 0.0
    work.note[0].drawn = 0
    evaluate_all(t, people, row, i, work, work.streams[2])
    pool = possible_winners(t, i, False)
    if production == CORPUS:
        _spread(t.corpus, i, first, mass)
    elif production == ANNEALING and table_of(people, row, i) >= 0:
        _spread(people.tables, table_of(people, row, i), first, mass)
    elif production == ANNEALING:
        _push_through_schedule(t, agent, i, work)
    elif agent.theory >= MAXENT:
        maxent_gaps(t, agent, i, pool, work)
        total = 0.0
        for k in range(len(pool)):
            mass[pool[k] - first] = math.exp(-work.mass[0, k])
            total += mass[pool[k] - first]
        for k in range(len(pool)):
            mass[k] /= total
    else:
        ties = find_optima(t, agent, i, work)
        for best in work.tied[:ties]:
            mass[best - first] = 1 / ties


@routine
def expect(
    t: Tableaux, people: People, row: int, i: int, n: float, detail: int, counts: np.ndarray,
    work: Work,
) -> float:  # fmt: skip
    """Like `tally`, but add the expected counts."""
    agent, entry = people.traits[row], t.inputs[i]
    _before_slips(t, people, row, i, work)
    mass, slip = work.mass[2, : entry.size], slip_of(t, people, row, i)
    judged = detail != UNJUDGED and production_of(people, row) == ANNEALING
    optima, errors = find_optima(t, agent, i, work) if judged else 0, 0.0
    for k in range(len(mass)):
        candidate = signed(entry.first) + k
        meant, slipped = n * (1 - slip) * mass[k], n * slip * (1 - mass[k]) / max(len(mass) - 1, 1)
        form = t.candidates[candidate].form - entry.first_form
        kind = kind_of(t, agent, candidate, optima, detail, work) if judged and meant else NO_ERROR
        counts[form] += meant + slipped
        errors += slipped + meant * (kind != NO_ERROR)
        if detail != UNJUDGED:
            work.counts_by_kind[form, kind] += meant
            work.counts_by_kind[form, SLIP] += slipped
    return errors


@kernel
def tabulate(
    tableaux: Tableaux, population: People, rows: np.ndarray, inputs: np.ndarray,
    firsts: np.ndarray, out: np.ndarray, scratch: Work,
) -> None:  # fmt: skip
    """Write each (row, input)'s probabilities of candidates from `out[first]` on, if it has any."""
    t, people, work = refer(tableaux), refer(population), refer(scratch)
    for k in range(len(rows)):
        if can_be_exact(people, rows[k]):
            _before_slips(t, people, rows[k], inputs[k], work)
            for j in range(t.inputs[inputs[k]].size):
                out[firsts[k] + j] = work.mass[2, j]


@kernel
def mark_local_optima(
    tableaux: Tableaux, population: People, row: int, i: int, out: np.ndarray, scratch: Work
) -> None:
    """Mark the candidates from which no path leads down without first going up."""
    t, people, work = refer(tableaux), refer(population), refer(scratch)
    work.note[0].drawn = 0
    evaluate_all(t, people, row, i, work, work.streams[2])
    survey(t, people.traits[row], i, 0, work)
    for k in range(len(out)):
        if not out[k]:
            size = trap(t, t.inputs[i].first + k, work.barriers[0], FLAT, work)
            for member in work.queue[:size]:
                out[member - t.inputs[i].first] = True
