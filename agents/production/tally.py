"""Many utterances of one speaker for one input, counted. Each shortcut keeps the distribution.

`counts` has a row for each of the input's forms. It has one column, or one for each kind.
"""

import numpy as np

from tradita.agents.engine.agent_arrays import ANNEALING, CORPUS, GRAMMATICAL, AgentArrays
from tradita.agents.engine.alias_tables import AliasTables, choose, choose_slot, slots_of
from tradita.agents.engine.jit import Record, index, inline, routine, signed
from tradita.agents.engine.scratch import BATCH, WIDE_BATCH, SampleScratch
from tradita.agents.engine.streams import below
from tradita.agents.engine.tableaux import Tableaux
from tradita.agents.evaluation.batches import (
    can_choose_by_batch,
    choose_winners,
    draw_batch,
    sort_batch,
    take_evaluation,
)
from tradita.agents.evaluation.noisy_ranks import evaluate_afresh, is_steady
from tradita.agents.evaluation.optimum import optimum
from tradita.agents.evaluation.winners import bounding_holds, possible_winners, winners_of
from tradita.agents.production.barriers import survey
from tradita.agents.production.error_kinds import (
    NO_ERROR,
    SLIP,
    UNJUDGED,
    is_audible,
    kind_of,
    sounds_like_any,
)
from tradita.agents.production.fast_annealing import anneal
from tradita.agents.production.known_walks import draw_known_ends, has_known_walks
from tradita.agents.production.monitoring import monitored, monitors
from tradita.agents.production.speaking import (
    judge,
    maybe_slip,
    overrides_speak,
    production_of,
    slip_of,
    speak,
    table_of,
)


@inline
def _count(tableaux: Tableaux, i: int, candidate: int, n: int, counts: np.ndarray) -> None:
    """Count n utterances that are no errors."""
    form = tableaux.candidates[np.uint32(candidate)].form - tableaux.inputs[i].first_form
    counts[np.uint32(form), NO_ERROR] += n


@routine
def _from_table(
    tableaux: Tableaux, i: int, table: AliasTables, row: int, n: int, hits: np.ndarray,
    stream: Record, counts: np.ndarray,
) -> None:  # fmt: skip
    slots = slots_of(table, row)
    for k in range(len(slots)):
        hits[k] = 0
    for _ in range(n if len(slots) > 1 else 0):
        hits[choose_slot(slots, stream)] += 1
    for k in range(len(slots)):
        _count(tableaux, i, signed(slots[k].item), signed(hits[k]) if len(slots) > 1 else n, counts)


@inline
def _has_steady_winners(agents: AgentArrays, row: int) -> bool:
    return not agents.traits[row].probabilistic and is_steady(agents, row)


@routine
def _without_speaking(
    tableaux: Tableaux, agents: AgentArrays, row: int, i: int, n: int, detail: int,
    scratch: SampleScratch, stream: Record, counts: np.ndarray,
) -> bool:  # fmt: skip
    """Count n utterances without slips if their distribution is at hand, and say if it was."""
    production, table = production_of(agents, row), table_of(agents, row, i)
    if production == CORPUS:
        _from_table(tableaux, i, tableaux.corpus, i, n, scratch.tally.hits, stream, counts)
        return True
    if production == ANNEALING and detail == UNJUDGED and table >= 0:
        _from_table(tableaux, i, agents.tables, table, n, scratch.tally.hits, stream, counts)
        return True
    if production != GRAMMATICAL:
        return False
    pool = possible_winners(tableaux, i, bounding_holds(tableaux, agents, row, i))
    if len(pool) > 1 and _has_steady_winners(agents, row):
        evaluate_afresh(tableaux, agents, row, i, scratch.speaker.evaluation, stream)
        pool = winners_of(tableaux, agents.traits[row], i, scratch.speaker)
    if len(pool) == 1:
        _count(tableaux, i, pool[0], n, counts)
    return len(pool) == 1


@routine
def _count_winners(
    tableaux: Tableaux, agents: AgentArrays, row: int, i: int, n: int, scratch: SampleScratch,
    stream: Record, counts: np.ndarray,
) -> None:  # fmt: skip
    for done in range(0, n, WIDE_BATCH):
        if scratch.speaker.halt[0]:
            break
        winners = scratch.batch.winners[: min(WIDE_BATCH, n - done)]
        choose_winners(tableaux, agents, row, i, scratch.batch, stream, winners)
        for contender in possible_winners(tableaux, i, True):
            wins = 0
            for k in range(len(winners)):
                wins += winners[k] == contender
            _count(tableaux, i, contender, wins, counts)


@routine
def _anneal_batch(
    tableaux: Tableaux, agents: AgentArrays, row: int, i: int, detail: int, surveyed: bool,
    scratch: SampleScratch, stream: Record, said: np.ndarray, kinds: np.ndarray,
) -> None:  # fmt: skip
    """Fill `said` with annealed utterances, and `kinds` with their kinds."""
    agent, table, speaker = agents.traits[row], table_of(agents, row, i), scratch.speaker
    evaluation, batch, n = speaker.evaluation, scratch.batch, len(said)
    one_landscape = table >= 0 or is_steady(agents, row)
    corrects = table < 0 and monitors(agent)  # a table holds the corrections already
    needs_winners = detail != UNJUDGED or corrects
    known = not one_landscape and has_known_walks(tableaux, agent, i)

    if not one_landscape:
        draw_batch(agents, row, tableaux.constraints[i], n, batch, stream)
        sort_batch(len(evaluation.values), n, batch)
        for k in range(0 if known else n):
            take_evaluation(tableaux, agent, i, k, n, batch, evaluation)
            survey(tableaux, agent, i, evaluation, speaker.landscapes, k)
    elif not surveyed:
        evaluate_afresh(tableaux, agents, row, i, evaluation, stream)
        if table < 0:
            survey(tableaux, agent, i, evaluation, speaker.landscapes, signed(0))

    if table >= 0:
        for k in range(n):
            said[k] = choose(agents.tables, table, stream)
    elif known:
        draw_known_ends(tableaux, agents, row, i, scratch, stream, said)
    else:
        anneal(tableaux, agents, row, i, one_landscape, speaker, stream, said)

    winners, rate = speaker.optimum.winners[:0], slip_of(tableaux, agents, row, i)
    for k in range(len(said)):
        if needs_winners and not one_landscape:
            take_evaluation(tableaux, agent, i, k, n, batch, evaluation)
        if needs_winners and (k == 0 or not one_landscape):
            winners = winners_of(tableaux, agent, i, speaker)
        meant = signed(said[k])
        if corrects:
            meant = monitored(tableaux, agent, meant, winners, speaker, stream)
        said[k] = maybe_slip(tableaux, i, meant, rate, stream)
        if detail != UNJUDGED:
            kinds[k] = kind_of(tableaux, agent, said[k], meant, winners, detail, speaker)


@routine
def tally(
    tableaux: Tableaux, agents: AgentArrays, row: int, i: int, n: int, detail: int, surveyed: bool,
    scratch: SampleScratch, stream: Record, counts: np.ndarray,
) -> int:  # fmt: skip
    """Add n utterances to the counts, and give the number of errors among them.

    `surveyed` promises that the scratch space was last used for this same speaker and input.
    """
    row, i, speaker = index(row), index(i), scratch.speaker
    production, stock = production_of(agents, row), not overrides_speak(agents, row)
    agent, rate = agents.traits[row], slip_of(tableaux, agents, row, i)
    careful = stock and rate == 0
    if careful and _without_speaking(tableaux, agents, row, i, n, detail, scratch, stream, counts):
        return 0
    by_batch = stock and production == GRAMMATICAL and can_choose_by_batch(tableaux, agent, i)
    if careful and by_batch:
        _count_winners(tableaux, agents, row, i, n, scratch, stream, counts)
        return 0

    steady_winners = speaker.optimum.winners[:0]
    if stock and production == GRAMMATICAL and _has_steady_winners(agents, row):
        evaluate_afresh(tableaux, agents, row, i, speaker.evaluation, stream)
        steady_winners = winners_of(tableaux, agent, i, speaker)
    errors, kinds, by_kind = 0, scratch.tally.kinds, counts.shape[1] > 1
    first_form, candidates = signed(tableaux.inputs[i].first_form), tableaux.candidates
    for done in range(0, n, BATCH):
        if speaker.halt[0]:
            break
        said = scratch.tally.said[: min(BATCH, n - done)]
        if stock and production == ANNEALING:
            again = surveyed or done > 0
            _anneal_batch(tableaux, agents, row, i, detail, again, scratch, stream, said, kinds)
        elif len(steady_winners):
            for k in range(len(said)):
                meant = signed(steady_winners[below(len(steady_winners), stream)])
                said[k] = maybe_slip(tableaux, i, meant, rate, stream)
                right = said[k] == meant or sounds_like_any(tableaux, said[k], steady_winners)
                kinds[k] = NO_ERROR if right else SLIP
        elif by_batch:
            choose_winners(tableaux, agents, row, i, scratch.batch, stream, said)
            for k in range(len(said)):
                meant, said[k] = said[k], maybe_slip(tableaux, i, said[k], rate, stream)
                kinds[k] = SLIP if is_audible(tableaux, said[k], meant) else NO_ERROR
        elif careful and production == GRAMMATICAL:  # quicker than through `speak`
            for k in range(len(said)):
                said[k], kinds[k] = optimum(tableaux, agents, row, i, speaker, stream), NO_ERROR
        else:
            for k in range(len(said)):
                said[k], meant = speak(tableaux, agents, row, i, speaker, stream)
                if detail != UNJUDGED:
                    kinds[k] = judge(tableaux, agents, row, i, said[k], meant, detail, speaker)
        for k in range(len(said)):
            form = index(candidates[index(said[k])].form - first_form)
            counts[form, index(kinds[k]) if by_kind else 0] += 1
            errors += detail != UNJUDGED and kinds[k] != NO_ERROR
    return errors
