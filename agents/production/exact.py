"""Exact output distributions, for a speaker whose every evaluation is the same."""

import math

import numpy as np

from tradita.agents.engine.agent_arrays import ANNEALING, CORPUS, PLUGIN, AgentArrays
from tradita.agents.engine.alias_tables import add_weights
from tradita.agents.engine.jit import kernel, refer, routine, signed
from tradita.agents.engine.scratch import SampleScratch
from tradita.agents.engine.tableaux import Tableaux
from tradita.agents.evaluation.maxent import harmony_gaps
from tradita.agents.evaluation.noisy_ranks import evaluate_afresh, is_steady
from tradita.agents.evaluation.winners import possible_winners, winners_of
from tradita.agents.production.error_kinds import NO_ERROR, SLIP, UNJUDGED, kind_of, sounds_like_any
from tradita.agents.production.exact_annealing import anneal_exactly
from tradita.agents.production.monitoring import monitor_exactly, monitors
from tradita.agents.production.speaking import (
    has_winners,
    overrides_speak,
    production_of,
    slip_of,
    table_of,
)


@routine
def can_be_exact(agents: AgentArrays, row: int) -> bool:
    production = production_of(agents, row)
    if overrides_speak(agents, row) or production == PLUGIN:
        return False
    if production == ANNEALING and agents.traits[row].unmoved:  # it depends on a walk's past
        return False
    return production == CORPUS or is_steady(agents, row)


@routine
def _before_slips(
    tableaux: Tableaux, agents: AgentArrays, row: int, i: int, scratch: SampleScratch,
    out: np.ndarray,
) -> None:  # fmt: skip
    """Write each candidate's probability to `out`. Their evaluation stays the present one."""
    agent, production, speaker = agents.traits[row], production_of(agents, row), scratch.speaker
    first = signed(tableaux.inputs[i].first)
    for k in range(len(out)):
        out[k] = 0.0
    evaluate_afresh(tableaux, agents, row, i, speaker.evaluation, speaker.spare_stream[0])
    if production == CORPUS:
        add_weights(tableaux.corpus, i, first, out)
    elif production == ANNEALING and table_of(agents, row, i) >= 0:
        add_weights(agents.tables, table_of(agents, row, i), first, out)
    elif production == ANNEALING:
        anneal_exactly(tableaux, agents, row, i, scratch, out)
        if monitors(agent):
            monitor_exactly(tableaux, agent, i, speaker, out)
    elif agent.probabilistic:
        pool, gaps, total = possible_winners(tableaux, i, False), speaker.maxent.gaps, 0.0
        harmony_gaps(tableaux, agent, i, pool, speaker, gaps)
        for k in range(len(pool)):
            out[pool[k] - first] = math.exp(-gaps[k])
            total += out[pool[k] - first]
        for k in range(len(pool)):
            out[k] /= total
    else:
        winners = winners_of(tableaux, agent, i, speaker)
        for winner in winners:
            out[winner - first] = 1 / len(winners)


@routine
def expect(
    tableaux: Tableaux, agents: AgentArrays, row: int, i: int, n: float, detail: int,
    scratch: SampleScratch, counts: np.ndarray,
) -> float:  # fmt: skip
    """Like `tally`, but add the expected counts, and give the expected number of errors."""
    agent, entry, speaker = agents.traits[row], tableaux.inputs[i], scratch.speaker
    produced, slip = scratch.exact.produced[: entry.size], slip_of(tableaux, agents, row, i)
    _before_slips(tableaux, agents, row, i, scratch, produced)
    anneals = production_of(agents, row) == ANNEALING
    judged = detail != UNJUDGED and has_winners(agents, row) and (anneals or slip > 0)
    winners = winners_of(tableaux, agent, i, speaker) if judged else speaker.optimum.winners[:0]
    to_each_other, errors, by_kind = slip / max(len(produced) - 1, 1), 0.0, counts.shape[1] > 1
    for form in range(entry.forms):
        own = tableaux.forms[entry.first_form + form]
        parses, chance = tableaux.parses[own.first_parse : own.first_parse + own.parses], 0.0
        keeps_form = 1 - slip + to_each_other * (len(parses) - 1)
        for parse in parses:
            meant, kind = signed(parse), NO_ERROR
            kept = n * keeps_form * produced[meant - entry.first]
            if judged and kept:
                kind = kind_of(tableaux, agent, meant, meant, winners, detail, speaker)
            counts[form, kind * by_kind] += kept
            errors += kept * (kind != NO_ERROR)
            chance += produced[meant - entry.first]
        slipped_into = n * to_each_other * len(parses) * max(1 - chance, 0.0)
        kind = NO_ERROR if slip > 0 and sounds_like_any(tableaux, parses[0], winners) else SLIP
        counts[form, kind * by_kind] += slipped_into
        errors += slipped_into * (kind != NO_ERROR)
    return errors


@kernel
def tabulate(
    tableaux: Tableaux, agents: AgentArrays, rows: np.ndarray, inputs: np.ndarray,
    firsts: np.ndarray, scratch: SampleScratch, out: np.ndarray,
) -> None:  # fmt: skip
    """Write each (row, input)'s probabilities of candidates from `out[first]` on, if it has any."""
    laid_out, speakers, sampling = refer(tableaux), refer(agents), refer(scratch)
    for k in range(len(rows)):
        if can_be_exact(speakers, rows[k]):
            own = out[firsts[k] : firsts[k] + tableaux.inputs[inputs[k]].size]
            _before_slips(laid_out, speakers, rows[k], inputs[k], sampling, own)
