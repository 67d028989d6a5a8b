"""Self-monitoring: a speaker catches some errors of annealing, and says a winner in their place."""

import numpy as np

from tradita.agents.engine.jit import Record, inline, routine, signed
from tradita.agents.engine.scratch import SpeakerScratch
from tradita.agents.engine.streams import below, uniform
from tradita.agents.engine.tableaux import Tableaux
from tradita.agents.evaluation.winners import winners_of
from tradita.agents.production.error_kinds import BY_KIND, ERRORS, IRREGULAR, NO_ERROR, kind_of


@inline
def monitors(agent: Record) -> bool:
    return agent.uttered_share < 1 or not (agent.utters_fast_speech and agent.utters_irregular)


@routine
def _chance_of_uttering(
    tableaux: Tableaux, agent: Record, end: int, winners: np.ndarray, scratch: SpeakerScratch
) -> float:
    detail = ERRORS if agent.utters_fast_speech == agent.utters_irregular else BY_KIND
    kind = kind_of(tableaux, agent, end, end, winners, detail, scratch)
    if kind == NO_ERROR:
        return 1.0
    uttered = agent.utters_irregular if kind == IRREGULAR else agent.utters_fast_speech
    return agent.uttered_share if uttered else 0.0


@routine
def monitored(
    tableaux: Tableaux, agent: Record, end: int, winners: np.ndarray, scratch: SpeakerScratch,
    stream: Record,
) -> int:  # fmt: skip
    """Give the end of a walk, or one of the present evaluation's winners if it is caught."""
    if uniform(stream) < _chance_of_uttering(tableaux, agent, end, winners, scratch):
        return end
    return signed(winners[below(len(winners), stream)])


@routine
def monitor_exactly(
    tableaux: Tableaux, agent: Record, i: int, scratch: SpeakerScratch, ends: np.ndarray
) -> None:
    """Move the probability of the errors that are caught to the winners."""
    first, caught = signed(tableaux.inputs[i].first), 0.0
    winners = winners_of(tableaux, agent, i, scratch)
    for k in range(len(ends)):
        if ends[k] > 0:
            uttered = ends[k] * _chance_of_uttering(tableaux, agent, first + k, winners, scratch)
            caught += ends[k] - uttered
            ends[k] = uttered
    for winner in winners:
        ends[winner - first] += caught / len(winners)
