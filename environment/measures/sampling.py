"""The kernels that sample agents' speech to measure it. None draws on a stream that a run uses."""

import numpy as np

from tradita.agents.engine.agent_arrays import AgentArrays
from tradita.agents.engine.jit import inline, kernel, refer, routine, signed
from tradita.agents.engine.streams import subkey
from tradita.agents.engine.tableaux import Tableaux
from tradita.agents.production.error_kinds import ERRORS, UNJUDGED
from tradita.agents.production.exact import can_be_exact
from tradita.agents.production.speaking import may_err
from tradita.agents.production.speech import sample_speaker
from tradita.environment.measures.catalogue import DIVERGENCES
from tradita.environment.measures.divergence import (
    all_exact,
    blank_sample,
    divergence,
    expected_floor,
    sample_mixture,
)
from tradita.environment.mixtures import TeacherMixtures, inputs_of
from tradita.environment.scratch import CommunityScratch

OBSERVED = np.dtype(
    [
        ("row", "i8"),
        ("key", "u8"),
        ("common_key", "u8"),  # for the samples that the whole replicate shares
        ("floor_key", "u8"),  # 0 if the sampling floor of this agent's teachers is not wanted
        ("floor", "f8"),
        ("teacher", "?"),
        ("exact", "?"),
        ("error_rate", "f8"),
        ("divergences", "f8", len(DIVERGENCES)),
    ],
    align=True,
)
_PAIRS = np.array([(pair.of, pair.against) for pair in DIVERGENCES])
# The samples that are held at once. Those of all teachers and of founders serve a whole replicate.
_OWN, _TEACHERS, _GRAMMARS, _ALL_TEACHERS, _ALL_GRAMMARS, _FOUNDERS, _FOUNDING_GRAMMARS = range(7)
_OWN_GRAMMAR = 7


@inline
def _overlap(a: np.ndarray, b: np.ndarray, n: int) -> float:
    total = 0.0
    for form in range(len(a)):
        total += min(a[form, 0], b[form, 0])
    return total / n


@routine
def _take_sample(
    tableaux: Tableaux, agents: AgentArrays, mixtures: TeacherMixtures, mixture: int, i: int,
    number: int, key: np.uint64, scratch: CommunityScratch,
) -> None:  # fmt: skip
    counts, stream = blank_sample(tableaux, i, number, scratch), scratch.streams[0]
    stream.state, n, exact = subkey(subkey(key, i), number), mixtures.sample, mixtures.exact
    sample_mixture(tableaux, agents, mixtures, mixture, i, n, exact, scratch, stream, counts)


@routine
def _observe_input(
    tableaux: Tableaux, speech: AgentArrays, grammars: AgentArrays, mixtures: TeacherMixtures,
    i: int, weight: float, errorful: bool, founding: bool, scratch: CommunityScratch,
    observed: np.ndarray, agreement: np.ndarray,
) -> None:  # fmt: skip
    """Add one input's share to the measures of some agents of one replicate."""
    n, exact, sampling, samples = mixtures.sample, mixtures.exact, scratch.sampling, scratch.samples
    replicate, key = mixtures.replicate[observed[0].row], observed[0].common_key
    common, founders = mixtures.first_common + replicate, mixtures.first_founders + replicate
    _take_sample(tableaux, speech, mixtures, common, i, _ALL_TEACHERS, key, scratch)
    if errorful:
        _take_sample(tableaux, grammars, mixtures, common, i, _ALL_GRAMMARS, key, scratch)
    all_meant = _ALL_GRAMMARS if errorful else _ALL_TEACHERS
    first_said, first_meant = _ALL_TEACHERS, all_meant
    if not founding:
        first_said = first_meant = _FOUNDERS
        _take_sample(tableaux, speech, mixtures, founders, i, first_said, key, scratch)
    if not founding and errorful:
        first_meant = _FOUNDING_GRAMMARS
        _take_sample(tableaux, grammars, mixtures, founders, i, first_meant, key, scratch)

    stream, forms = scratch.streams[1], tableaux.inputs[i].forms
    for k in range(len(observed)):
        agent, own = observed[k], blank_sample(tableaux, i, _OWN, scratch)
        row, mixture = agent.row, mixtures.own_mixture[agent.row]
        stream.state = subkey(agent.key, i)
        errors = sample_speaker(tableaux, speech, row, i, n, exact, ERRORS, sampling, stream, own)
        grammar, heard, meant = _OWN, _ALL_TEACHERS, all_meant
        if may_err(speech, row):
            grammar, counts = _OWN_GRAMMAR, blank_sample(tableaux, i, _OWN_GRAMMAR, scratch)
            sample_speaker(tableaux, grammars, row, i, n, exact, UNJUDGED, sampling, stream, counts)
        if mixture != common:
            heard = meant = _TEACHERS
            _take_sample(tableaux, speech, mixtures, mixture, i, heard, agent.key, scratch)
        if mixture != common and errorful:
            meant = _GRAMMARS
            _take_sample(tableaux, grammars, mixtures, mixture, i, meant, agent.key, scratch)

        # In the order of the distributions in `catalogue`.
        intended = grammar if agent.teacher else meant
        sample_of = _OWN, grammar, heard, meant, intended, first_said, first_meant
        for d in range(len(_PAIRS)):
            one, other = samples[sample_of[_PAIRS[d, 0]]], samples[sample_of[_PAIRS[d, 1]]]
            agent.divergences[d] += weight * divergence(one[:forms], other[:forms], n)
        agent.error_rate += weight * errors / n
        agreement[k, i] = _overlap(own, samples[heard], n)
        if agent.floor_key:
            stream.state = subkey(agent.floor_key, i)
            agent.floor += weight * expected_floor(
                tableaux, speech, mixtures, mixture, i, _OWN, scratch, stream
            )
        if sampling.speaker.halt[0]:
            return


@kernel
def observe_agents(
    tableaux: Tableaux, speech: AgentArrays, grammars: AgentArrays, mixtures: TeacherMixtures,
    errorful: bool, founding: bool, scratch: CommunityScratch, observed: np.ndarray,
    agreement: np.ndarray,
) -> None:  # fmt: skip
    """Fill in each agent's record, and the agent's agreement with the teachers on each input.

    Unless teachers are `errorful`, their speech is what their grammars say. While they are the
    `founding` ones, and of equal prestige, it is the founders' speech. Either saves a sample.
    """
    laid_out, speakers, competent = refer(tableaux), refer(speech), refer(grammars)
    teachers, measuring, start = refer(mixtures), refer(scratch), 0
    while start < len(observed):
        replicate, end = mixtures.replicate[observed[start].row], start
        while end < len(observed) and mixtures.replicate[observed[end].row] == replicate:
            end += 1
        for slot in inputs_of(teachers, replicate):
            _observe_input(
                laid_out, speakers, competent, teachers, signed(slot.item), slot.weight, errorful,
                founding, measuring, observed[start:end], agreement[start:end],
            )  # fmt: skip

        common = mixtures.first_common + replicate
        common_exact = mixtures.exact and all_exact(speakers, teachers, common)
        for agent in observed[start:end]:
            mixture = mixtures.own_mixture[agent.row]
            if mixtures.exact and can_be_exact(speakers, agent.row):
                agent.exact = (
                    common_exact if mixture == common else all_exact(speakers, teachers, mixture)
                )
        start = end
