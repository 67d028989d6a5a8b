"""Production: from an input to the candidate that a speaker really says.

An utterance is a pair of candidates: the one that is said, and the one that was meant, which
differs after a slip.
"""

import numpy as np

from tradita.agents.engine.agent_arrays import (
    COMPETENCE,
    CORPUS,
    GRAMMATICAL,
    MATCHED_SLIPS,
    PLUGIN,
    AgentArrays,
)
from tradita.agents.engine.alias_tables import choose, row_size
from tradita.agents.engine.callbacks import PRODUCE, SPEAK, ask_python
from tradita.agents.engine.jit import Record, inline, kernel, refer, routine, signed
from tradita.agents.engine.scratch import SpeakerScratch
from tradita.agents.engine.streams import below, uniform
from tradita.agents.engine.tableaux import Tableaux
from tradita.agents.evaluation.noisy_ranks import complete_evaluation, evaluate_afresh
from tradita.agents.evaluation.optimum import optimum, parse
from tradita.agents.evaluation.winners import winners_of
from tradita.agents.production.barriers import survey
from tradita.agents.production.error_kinds import (
    NO_ERROR,
    SLIP,
    UNKNOWN,
    is_audible,
    kind_of,
    sounds_like_any,
)
from tradita.agents.production.fast_annealing import anneal
from tradita.agents.production.monitoring import monitored, monitors


@inline
def production_of(agents: AgentArrays, row: int) -> int:
    production = agents.traits[row].production
    # A corpus stands in for the grammar of a teacher who speaks from it.
    plain = (agents.mode == COMPETENCE and production != CORPUS) or production == MATCHED_SLIPS
    return GRAMMATICAL if plain else signed(production)


@inline
def has_winners(agents: AgentArrays, row: int) -> bool:
    """False where forms are drawn, from a corpus or by MaxEnt: whatever is drawn is right."""
    production = production_of(agents, row)
    drawn = production == CORPUS or (production == GRAMMATICAL and agents.traits[row].probabilistic)
    return not drawn


@inline
def slip_of(tableaux: Tableaux, agents: AgentArrays, row: int, i: int) -> float:
    cannot_slip = agents.mode == COMPETENCE or tableaux.inputs[i].size == 1
    return 0.0 if cannot_slip else agents.traits[row].slip


@inline
def overrides_speak(agents: AgentArrays, row: int) -> bool:
    return agents.traits[row].overrides_speak and agents.mode != COMPETENCE


@inline
def may_err(agents: AgentArrays, row: int) -> bool:
    """Whether an agent's speech can differ from what the grammar says."""
    plain = production_of(agents, row) in (GRAMMATICAL, CORPUS)
    return not plain or agents.traits[row].slip > 0 or agents.traits[row].overrides_speak


@inline
def table_of(agents: AgentArrays, row: int, i: int) -> int:
    """Find the table of a speaker's exact annealing outputs for an input; -1 if there is none."""
    first = agents.traits[row].table
    return first + i if first >= 0 and row_size(agents.tables, first + i) > 0 else -1


@inline
def maybe_slip(tableaux: Tableaux, i: int, meant: int, rate: float, stream: Record) -> int:
    """At the given rate, put any other candidate in the place of the one that was meant."""
    if rate > 0 and uniform(stream) < rate:
        other = signed(tableaux.inputs[i].first) + below(
            signed(tableaux.inputs[i].size) - 1, stream
        )
        return other + (other >= meant)
    return meant


@routine
def _search(
    tableaux: Tableaux, agents: AgentArrays, row: int, i: int, scratch: SpeakerScratch,
    stream: Record,
) -> int:  # fmt: skip
    """Find a candidate by annealing, or by a user's production."""
    agent, table = agents.traits[row], table_of(agents, row, i)
    if table >= 0:
        return choose(agents.tables, table, stream)
    complete_evaluation(tableaux, agents, row, i, scratch.evaluation, stream)
    if agent.production == PLUGIN:
        return ask_python(PRODUCE, row, i, 0, scratch.mailbox, stream)
    survey(tableaux, agent, i, scratch.evaluation, scratch.landscapes, 0)
    end = scratch.walks.ends[:1]
    anneal(tableaux, agents, row, i, True, scratch, stream, end)
    if monitors(agent):
        winners = winners_of(tableaux, agent, i, scratch)
        return monitored(tableaux, agent, signed(end[0]), winners, scratch, stream)
    return end[0]


@inline
def _produce(
    tableaux: Tableaux, agents: AgentArrays, row: int, i: int, scratch: SpeakerScratch,
    stream: Record,
) -> tuple[int, int]:  # fmt: skip
    production = production_of(agents, row)
    if production == GRAMMATICAL:
        meant = optimum(tableaux, agents, row, i, scratch, stream)
    else:
        scratch.evaluation.drawn[0] = 0
        if production == CORPUS:
            meant = choose(tableaux.corpus, i, stream)
        else:
            meant = _search(tableaux, agents, row, i, scratch, stream)
    return maybe_slip(tableaux, i, meant, slip_of(tableaux, agents, row, i), stream), meant


@routine
def _speak_by_override(
    tableaux: Tableaux, agents: AgentArrays, row: int, i: int, scratch: SpeakerScratch,
    stream: Record,
) -> tuple[int, int]:  # fmt: skip
    """Call a subclass's `speak`. If it changed what the stock one said, that counts as a slip."""
    agent, message = agents.traits[row], scratch.mailbox.message[0]
    message.mode, message.said = agents.mode, -1
    form = ask_python(SPEAK, row, i, 0, scratch.mailbox, stream)
    if message.said >= 0 and tableaux.candidates[message.said].form == form:
        return message.said, message.meant
    evaluate_afresh(tableaux, agents, row, i, scratch.evaluation, stream)
    said = parse(tableaux, agent, form, scratch, stream)
    winners = winners_of(tableaux, agent, i, scratch)
    wrong = not sounds_like_any(tableaux, said, winners)
    return said, UNKNOWN if wrong or message.said >= 0 else said


@inline
def speak_inline(
    tableaux: Tableaux, agents: AgentArrays, row: int, i: int, scratch: SpeakerScratch,
    stream: Record,
) -> tuple[int, int]:  # fmt: skip
    """`speak`, for the innermost loop of learning, where a call would cost a tenth of the time."""
    if overrides_speak(agents, row):
        return _speak_by_override(tableaux, agents, row, i, scratch, stream)
    return _produce(tableaux, agents, row, i, scratch, stream)


@routine
def speak(
    tableaux: Tableaux, agents: AgentArrays, row: int, i: int, scratch: SpeakerScratch,
    stream: Record,
) -> tuple[int, int]:  # fmt: skip
    """Give what is said and what was meant. Their evaluation stays the present one."""
    return speak_inline(tableaux, agents, row, i, scratch, stream)


@routine
def judge(
    tableaux: Tableaux, agents: AgentArrays, row: int, i: int, said: int, meant: int, detail: int,
    scratch: SpeakerScratch,
) -> int:  # fmt: skip
    """Give the kind of the utterance just spoken, without drawing on the speaker's streams."""
    agent, production = agents.traits[row], production_of(agents, row)
    if production in (GRAMMATICAL, CORPUS) and not is_audible(tableaux, said, meant):
        return NO_ERROR
    if not has_winners(agents, row):
        return SLIP
    complete_evaluation(tableaux, agents, row, i, scratch.evaluation, scratch.spare_stream[0])
    winners = winners_of(tableaux, agent, i, scratch)
    return kind_of(tableaux, agent, said, meant, winners, detail, scratch)


@kernel
def speak_once(
    tableaux: Tableaux, agents: AgentArrays, row: int, i: int, scratch: SpeakerScratch,
    streams: np.ndarray,
) -> int:  # fmt: skip
    """Give one form. An agent's stock `speak` calls this."""
    said, meant = _produce(refer(tableaux), refer(agents), row, i, refer(scratch), streams[0])
    message = scratch.mailbox.message[0]
    message.said, message.meant = said, meant
    return tableaux.candidates[said].form
