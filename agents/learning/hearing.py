"""Error-driven learning: hear a form, produce one's own, and update if they differ."""

import math

import numpy as np

from tradita.agents.engine.agent_arrays import PLUGIN, AgentArrays
from tradita.agents.engine.callbacks import UPDATE, ask_python
from tradita.agents.engine.jit import (
    Record,
    call_address,
    index,
    inline,
    kernel,
    refer,
    routine,
    signed,
    switch,
)
from tradita.agents.engine.scratch import SpeakerScratch
from tradita.agents.engine.streams import PRODUCTION, normal
from tradita.agents.engine.tableaux import Tableaux, edges_of
from tradita.agents.evaluation.comparison import compare
from tradita.agents.evaluation.noisy_ranks import (
    complete_evaluation,
    evaluate_afresh,
    jittered,
    orders_ties,
)
from tradita.agents.evaluation.optimum import parse
from tradita.agents.learning.rankings import restore_rankings
from tradita.agents.learning.rules import RULES, Update
from tradita.agents.production.speaking import speak_inline

apply_rule = switch([rule.function for rule in RULES.values()])


@inline
def hear(
    tableaux: Tableaux, agents: AgentArrays, row: int, i: int, form: int, scratch: SpeakerScratch
) -> tuple[bool, int]:
    """Learn from one utterance. Give whether that took an update, and the learner's candidate."""
    agent, stream = agents.traits[row], agents.streams[row, PRODUCTION]
    if agent.hears_form:
        form = index(tableaux.forms[form].as_input)
        i = signed(tableaux.forms[form].input)
    agents.history[row].heard += 1
    if agents.heard_inputs.shape[1]:
        agents.heard_inputs[row, i] += 1

    if agent.counts_forms:
        agents.heard_forms[row, form] += 1
        return False, -1

    updated, loser = False, -1
    for _ in range(agent.chews):
        if agent.against_neighbours:
            evaluate_afresh(tableaux, agents, row, i, scratch.evaluation, stream)
            winner = parse(tableaux, agent, form, scratch, stream)
            loser = _best_neighbour(tableaux, agent, i, winner, scratch)
            if loser >= 0 and compare(tableaux, agent, i, loser, winner, scratch.evaluation) < 0:
                stage = 0 if agent.escapes else _stage(agents, row)
                _update(tableaux, agents, row, winner, loser, stage, scratch, stream)
                updated = True
            else:
                loser = winner
            if not agent.escapes:
                continue
        loser, meant = speak_inline(tableaux, agents, row, i, scratch, stream)
        if tableaux.candidates[index(loser)].form == form:
            continue
        agents.history[row].last_meant = meant
        winner = signed(tableaux.parses[tableaux.forms[form].first_parse])
        if agent.reads_values or tableaux.forms[form].parses > 1:
            complete_evaluation(tableaux, agents, row, i, scratch.evaluation, stream)
            winner = parse(tableaux, agent, form, scratch, stream)
        stage = _stage(agents, row)
        if agent.escapes and 2 * _age(agents, row) < agents.childhood:
            way_out = _best_neighbour(tableaux, agent, i, loser, scratch)
            if way_out >= 0:
                _update(tableaux, agents, row, way_out, loser, stage, scratch, stream)
        _update(tableaux, agents, row, winner, loser, stage, scratch, stream)
        updated = True
    return updated, loser


@inline
def _age(agents: AgentArrays, row: int) -> int:
    """Count the utterances of a learner's childhood before the present one."""
    return agents.history[row].heard + agents.history[row].head_start - 1


@inline
def _stage(agents: AgentArrays, row: int) -> int:
    stages = agents.traits[row].stages
    return min(int(_age(agents, row) * float(stages) / agents.childhood), stages - 1)


@routine
def _best_neighbour(
    tableaux: Tableaux, agent: Record, i: int, candidate: int, scratch: SpeakerScratch
) -> int:
    """Give the best of the neighbours that sound different; -1 if there is none."""
    best, evaluation = -1, scratch.evaluation
    for edge in edges_of(tableaux, candidate):
        rival = signed(edge.target)
        if tableaux.candidates[rival].form == tableaux.candidates[candidate].form:
            continue
        if best < 0 or compare(tableaux, agent, i, rival, best, evaluation) < 0:
            best = rival
    return best


@routine
def _update(
    tableaux: Tableaux, agents: AgentArrays, row: int, winner: int, loser: int, stage: int,
    scratch: SpeakerScratch, stream: Record,
) -> None:  # fmt: skip
    agent, history, ranks = agents.traits[row], agents.history[row], agents.ranks[row]
    history.updates += 1
    history.last_winner, history.last_loser = winner, loser
    plasticity = agents.stages[agent.group, stage]
    if agent.plasticity_noise > 0:
        plasticity *= 1 + agent.plasticity_noise * normal(stream)
    steps, values = scratch.plasticity, scratch.evaluation.values
    factors, earlier = agents.plasticities[agent.group], agents.earlier_ranks[row]
    for c in range(len(ranks)):
        steps[c], earlier[c] = plasticity * factors[c], ranks[c]
    if agent.reads_values and agent.noise == 0 and not orders_ties(agent):
        for c in range(len(ranks)):  # a rule may need a highest constraint among equal ones
            values[c] = jittered(ranks[c], 0.0, stream)

    marks, centred = tableaux.violations, agent.exponential and not agent.probabilistic
    update = Update(
        ranks, values, marks[winner], marks[loser], steps, agent.leak, not agent.ordinal, centred,
        stream,
    )  # fmt: skip
    addresses = scratch.mailbox.rules  # kept up with new groups only if some group has a plugin
    if agent.rule != PLUGIN:
        apply_rule(signed(agent.rule), refer(update))
    elif addresses[agent.group] == 0 or call_address(
        addresses[agent.group], np.int64, (refer(update),)
    ):
        for c in range(len(ranks)):  # a compiled rule may have failed half-way
            ranks[c] = earlier[c]
        message = scratch.mailbox.message[0]
        message.winner, message.loser = winner, loser
        ask_python(UPDATE, row, 0, 0, scratch.mailbox, stream)
    if len(tableaux.fixed_rankings) or len(tableaux.a_priori) or agent.rank_floor > -math.inf:
        restore_rankings(tableaux, agent, abs(plasticity), ranks)


@kernel
def hear_once(
    tableaux: Tableaux, agents: AgentArrays, row: int, i: int, form: int, scratch: SpeakerScratch
) -> bool:
    """Learn from one utterance. An agent's stock `hear` calls this."""
    updated, own = hear(refer(tableaux), refer(agents), row, i, form, refer(scratch))
    scratch.mailbox.message[0].said = own
    return updated
