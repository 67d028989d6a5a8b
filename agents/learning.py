"""Error-driven learning: hear a form, produce one's own, and update if they differ."""

import math

import numpy as np

from tradita.agents.annealing import edges_of
from tradita.agents.arrays import EXPONENTIAL_HG, PLUGIN, Q_HG, UPDATE, People, Work, ask_python
from tradita.agents.grammar import compare, evaluate_all, jittered, orders_ties
from tradita.agents.jit import Record, inline, kernel, refer, routine, signed
from tradita.agents.optimum import parse
from tradita.agents.production import speak_inline
from tradita.agents.rules import (
    BOERSMA,
    LOCAL_OPTIMUM,
    RECENTRING,
    SYMMETRIC_ONE,
    Update,
    apply_rule,
)
from tradita.agents.streams import PRODUCTION, normal, uniform
from tradita.agents.tableaux import Tableaux


@inline
def hear(t: Tableaux, people: People, row: int, i: int, form: int, work: Work) -> bool:
    """Learn from one utterance, and say whether that took an update."""
    agent, stream = people.traits[row], people.streams[row, PRODUCTION]
    if agent.hears_form:
        form = signed(np.uint32(t.forms[form].as_input))
        i = signed(t.forms[form].input)
    people.history[row].heard += 1
    if people.heard_inputs.shape[1]:
        people.heard_inputs[row, i] += 1

    updated = False
    for _ in range(agent.chews):
        if agent.rule == LOCAL_OPTIMUM:
            updated |= _learn_against_neighbours(t, people, row, i, form, work, stream)
            continue
        loser = speak_inline(t, people, row, i, work, stream)
        if t.candidates[loser].form != form:
            winner = signed(t.parses[t.forms[form].first_parse])
            if agent.rule != BOERSMA or t.forms[form].parses > 1:  # these look at every value
                evaluate_all(t, people, row, i, work, stream)
                winner = parse(t, agent, form, work, stream)
            _update(t, people, row, winner, loser, work, stream)
            updated = True
    return updated


@routine
def _learn_against_neighbours(
    t: Tableaux, people: People, row: int, i: int, form: int, work: Work, stream: Record
) -> bool:
    """What was heard must be a local optimum, so the best neighbour that beats it is the loser."""
    agent, note = people.traits[row], work.note[0]
    note.drawn = 0
    evaluate_all(t, people, row, i, work, stream)
    loser = winner = parse(t, agent, form, work, stream)
    for edge in edges_of(t, winner):
        rival = signed(edge.target)
        if t.candidates[rival].form != form and compare(t, agent, i, rival, loser, work) < 0:
            loser = rival
    note.candidate = loser
    if loser != winner:
        _update(t, people, row, winner, loser, work, stream)
    return loser != winner


@routine
def _update(
    t: Tableaux, people: People, row: int, winner: int, loser: int, work: Work, stream: Record
) -> None:
    agent, history, ranks = people.traits[row], people.history[row], people.ranks[row]
    history.updates += 1
    history.last_winner, history.last_loser = winner, loser
    stage = min(int((history.heard - 1) * float(agent.stages) / people.childhood), agent.stages - 1)
    plasticity = people.stages[agent.group, stage]
    if agent.plasticity_noise > 0:
        plasticity *= 1 + agent.plasticity_noise * normal(stream)
    step, factors, earlier = work.step, people.plasticities[agent.group], people.earlier_ranks[row]
    for c in range(len(ranks)):
        step[c], earlier[c] = plasticity * factors[c], ranks[c]
    if agent.rule != BOERSMA and agent.noise == 0 and not orders_ties(agent):
        for c in range(len(ranks)):  # a rule may need a highest among equals
            work.values[c] = jittered(ranks[c], 0.0, stream)

    if agent.rule == PLUGIN:
        work.note[0].winner, work.note[0].loser = winner, loser
        ask_python(UPDATE, row, 0, 0, work, stream)
    else:
        marks, weighted = t.violations, agent.theory > Q_HG
        update = Update(ranks, work.values, marks[winner], marks[loser], step, agent.leak, weighted)
        chance = uniform(stream) if agent.rule == SYMMETRIC_ONE else 0.0
        applied = apply_rule(agent.rule, update, chance)
        if applied and agent.theory == EXPONENTIAL_HG and signed(agent.rule) in RECENTRING:
            _recentre(ranks)
    if len(t.fixed_rankings) or agent.floor > -math.inf:
        _restore(t, ranks, abs(plasticity), agent.floor)


@inline
def _recentre(ranks: np.ndarray) -> None:
    mean = 0.0
    for rank in ranks:
        mean += rank / len(ranks)
    for c in range(len(ranks)):
        ranks[c] -= mean


@inline
def _restore(t: Tableaux, ranks: np.ndarray, step: float, floor: float) -> None:
    """Step the lower constraint of each fixed ranking down until it holds; then apply the floor."""
    for pair in range(len(t.fixed_rankings) if step > 0 else 0):
        higher, lower = t.fixed_rankings[pair, 0], t.fixed_rankings[pair, 1]
        steps = np.floor((ranks[lower] - ranks[higher]) / step + 1e-9) + 1
        ranks[lower] -= step * max(steps, 0.0)
    for c in range(len(ranks)):
        ranks[c] = max(ranks[c], floor)


@kernel
def hear_once(
    tableaux: Tableaux, population: People, row: int, i: int, form: int, scratch: Work
) -> bool:
    """What an agent's stock `hear` calls."""
    return hear(refer(tableaux), refer(population), row, i, form, refer(scratch))
