"""A grammar's choice: the best candidate, or in MaxEnt one drawn by its probability."""

import numpy as np

from tradita.agents.engine.agent_arrays import AgentArrays
from tradita.agents.engine.jit import Record, inline, routine, signed
from tradita.agents.engine.scratch import SpeakerScratch
from tradita.agents.engine.streams import below, uniform
from tradita.agents.engine.tableaux import Tableaux
from tradita.agents.evaluation.maxent import draw_by_harmony, era_of
from tradita.agents.evaluation.noisy_ranks import draw_values, weigh
from tradita.agents.evaluation.winners import (
    bounding_holds,
    list_best_inline,
    possible_winners,
    shortlisted,
)


@inline
def _choose_from(
    tableaux: Tableaux, agent: Record, i: int, pool: np.ndarray, spot: float, era: int,
    scratch: SpeakerScratch, stream: Record,
) -> int:  # fmt: skip
    """Choose from a pool as the theory does. `spot` and `era` are for `draw_by_harmony`."""
    if agent.probabilistic:
        return signed(draw_by_harmony(tableaux, agent, i, pool, spot, era, scratch))
    winners = scratch.optimum.winners
    ties = list_best_inline(tableaux, agent, i, pool, scratch.evaluation, winners)
    return signed(winners[below(ties, stream) if ties > 1 else 0])


@inline
def optimum(
    tableaux: Tableaux, agents: AgentArrays, row: int, i: int, scratch: SpeakerScratch,
    stream: Record,
) -> int:  # fmt: skip
    """Evaluate a tableau anew. Noise is drawn only for the constraints that can decide it."""
    agent, entry, evaluation = agents.traits[row], tableaux.inputs[i], scratch.evaluation
    evaluation.drawn[0] = 0
    bounding = bounding_holds(tableaux, agents, row, i)
    pool = possible_winners(tableaux, i, bounding)
    if len(pool) == 1:
        return signed(pool[0])
    spot, era = 0.0, 0
    if agent.probabilistic:
        spot, era = uniform(stream), era_of(agent, agents.ranks[row], scratch.maxent)
        favourite = scratch.maxent.favourites[i]
        if era > 0 and favourite.era == era and spot < favourite.least_chance:
            return favourite.candidate
    count = signed(entry.deciding if bounding else entry.varying)
    if agent.by_powers:  # a weight depends on the places of all the constraints
        count = len(evaluation.values)
    draw_values(tableaux, agents, row, i, count, evaluation, stream)
    weigh(tableaux, agent, i, evaluation)
    pool = shortlisted(tableaux, agent, i, pool, evaluation, scratch.optimum)
    return _choose_from(tableaux, agent, i, pool, spot, era, scratch, stream)


@routine
def parse(
    tableaux: Tableaux, agent: Record, form: int, scratch: SpeakerScratch, stream: Record
) -> int:
    """Robust interpretive parsing: the best of the candidates that sound like the form."""
    entry = tableaux.forms[form]
    pool = tableaux.parses[entry.first_parse : entry.first_parse + entry.parses]
    if len(pool) == 1:
        return signed(pool[0])
    i = signed(entry.input)
    return _choose_from(tableaux, agent, i, pool, uniform(stream), 0, scratch, stream)
