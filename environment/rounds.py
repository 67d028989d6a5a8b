"""One round: each listener hears a number of utterances, and learns after every one."""

from typing import NamedTuple

import numpy as np

from tradita.agents.engine.agent_arrays import AgentArrays
from tradita.agents.engine.alias_tables import AliasTables, choose, row_size
from tradita.agents.engine.callbacks import HEAR, Mailbox, call_python
from tradita.agents.engine.jit import Record, index, inline, kernel, refer, routine, signed
from tradita.agents.engine.scratch import BATCH, SpeakerScratch
from tradita.agents.engine.streams import HEARING, INPUT
from tradita.agents.engine.tableaux import Tableaux
from tradita.agents.evaluation.winners import winners_of
from tradita.agents.learning.hearing import hear
from tradita.agents.learning.mishearing import as_heard, may_mishear
from tradita.agents.production.error_kinds import BY_KIND, NO_ERROR, UNKNOWN
from tradita.agents.production.speaking import has_winners, judge, speak_inline
from tradita.environment.measures.acquisition import Overtaking, note_overtaking
from tradita.environment.measures.convergence.criterion import NO_LIMIT, Criterion, test_learner
from tradita.environment.mixtures import TeacherMixtures
from tradita.environment.scratch import CommunityScratch

UTTERANCE = np.dtype(
    [
        *(("speaker", "i4"), ("form", "i4"), ("heard_form", "i4"), ("own", "i4")),
        *(("kind", "i1"), ("updated", "?")),
        # The candidates that the two grammars gave. The listener's is known only after an update.
        *(("meant", "i4"), ("own_meant", "i4"), ("own_kind", "i1")),
    ],
    align=True,
)


class Round(NamedTuple):
    tableaux: Tableaux
    listeners: AgentArrays
    speakers: AgentArrays  # the same agents, with the ranks that they had when the round began
    sources: AliasTables  # for each listener: who may speak
    utterances: int  # for each listener
    mixtures: TeacherMixtures
    criterion: Criterion
    overtaking: Overtaking
    only_tests: bool = False  # a kernel of their own would compile the tests a second time


@kernel
def listen(round: Round, rows: np.ndarray, scratch: CommunityScratch, log: np.ndarray) -> None:
    """Let these listeners hear a round. None of them depends on another.

    The work is left to a routine, because a loop in here would slow down with every array that the
    arguments hold.
    """
    this_round, community = refer(round), refer(scratch)
    for k in range(len(rows)):
        if round.only_tests:
            test_learner(
                this_round.tableaux, this_round.listeners, this_round.listeners,
                this_round.mixtures, this_round.criterion, index(rows[k]), community,
            )  # fmt: skip
        else:
            _hear_round(this_round, rows[k], community, log[k])


@routine
def _hear_round(round: Round, row: int, community: CommunityScratch, log: np.ndarray) -> None:
    tableaux, listeners, criterion = round.tableaux, round.listeners, round.criterion
    row, scratch, upcoming = index(row), community.sampling.speaker, community.upcoming
    # Drawing ahead is quicker, but a user's code, the log and a stop must see things in order.
    may_stop = criterion.each_update or criterion.max_updates < NO_LIMIT
    ahead = 1 if scratch.mailbox.address or len(log) or may_stop else BATCH
    note_overtaking(listeners, round.overtaking, row)
    # With overlapping ages and a peer_weight of 0, a child may have nobody to hear for a while.
    for start in range(0, round.utterances if row_size(round.sources, row) else 0, ahead):
        if scratch.halt[0] or _is_done(listeners, criterion, row):
            break
        n = min(ahead, round.utterances - start)
        _draw_utterances(round, row, scratch, upcoming[:n], log[start:])
        for u in range(n):
            i, form = signed(upcoming[u, 0]), signed(upcoming[u, 1])
            if listeners.traits[row].overrides_hear:
                updated, own = _hear_by_override(listeners, row, i, form, scratch.mailbox)
            else:
                updated, own = hear(tableaux, listeners, row, i, form, scratch)
            if len(log):
                log[start].heard_form, log[start].own, log[start].updated = form, own, updated
                if updated:
                    _judge_listener(tableaux, listeners, row, own, scratch, log[start])
            if updated:
                note_overtaking(listeners, round.overtaking, row)
                if criterion.each_update:
                    test_learner(
                        tableaux, listeners, round.speakers, round.mixtures, criterion, row,
                        community,
                    )  # fmt: skip


@inline
def _is_done(agents: AgentArrays, criterion: Criterion, row: int) -> bool:
    if agents.history[row].updates >= criterion.max_updates:
        return True
    return criterion.stop and criterion.each_update and criterion.progress[row].heard >= 0


@routine
def _draw_utterances(
    round: Round, row: int, scratch: SpeakerScratch, out: np.ndarray, log: np.ndarray
) -> None:
    """Write the next inputs and forms that a listener hears, drawn on the listener's streams."""
    tableaux, speakers, sources, row = round.tableaux, round.speakers, round.sources, index(row)
    choosing, hearing = speakers.streams[row, INPUT], speakers.streams[row, HEARING]
    only = signed(sources.slots[sources.first[row]].item)
    mishears = may_mishear(speakers.traits[row])
    for u in range(len(out)):
        speaker = only if row_size(sources, row) == 1 else choose(sources, row, choosing)
        i = choose(speakers.lexicons, signed(speakers.traits[speaker].lexicon), choosing)
        said, meant = speak_inline(tableaux, speakers, speaker, i, scratch, hearing)
        form = tableaux.candidates[index(said)].form
        out[u, 0], out[u, 1] = i, form
        if len(log):
            log[u].speaker, log[u].form = speaker, form
            log[u].kind = judge(tableaux, speakers, speaker, i, said, meant, BY_KIND, scratch)
            log[u].meant = _intended(tableaux, speakers, speaker, said, meant, log[u].kind, scratch)
        if mishears:
            out[u, 1] = as_heard(tableaux, speakers, row, signed(form), hearing)


@routine
def _intended(
    tableaux: Tableaux, agents: AgentArrays, row: int, said: int, meant: int, kind: int,
    scratch: SpeakerScratch,
) -> int:  # fmt: skip
    """Give the candidate that the grammar chose for the utterance that was just judged."""
    if kind == NO_ERROR:
        return said
    if not has_winners(agents, row):
        return meant
    i = signed(tableaux.candidates[said].input)
    return signed(winners_of(tableaux, agents.traits[row], i, scratch)[0])


@routine
def _judge_listener(
    tableaux: Tableaux, agents: AgentArrays, row: int, own: int, scratch: SpeakerScratch,
    line: Record,
) -> None:  # fmt: skip
    """Log whether the listener's own form, which has just caused an update, was an error."""
    history, agent = agents.history[row], agents.traits[row]
    line.own_meant = line.own_kind = UNKNOWN
    spoke = not agent.overrides_hear and (agent.escapes or not agent.against_neighbours)
    if spoke and own == history.last_loser:
        i, meant = signed(tableaux.candidates[own].input), signed(history.last_meant)
        line.own_kind = judge(tableaux, agents, row, i, own, meant, BY_KIND, scratch)
        line.own_meant = _intended(tableaux, agents, row, own, meant, line.own_kind, scratch)


@routine
def _hear_by_override(
    agents: AgentArrays, row: int, i: int, form: int, mailbox: Mailbox
) -> tuple[bool, int]:
    """Call a subclass's `hear`. The utterance counts as heard, whatever that makes of it."""
    heard, message = agents.history[row].heard + 1, mailbox.message[0]
    message.said = -1
    updated = call_python(HEAR, row, i, form, mailbox) != 0
    agents.history[row].heard = heard
    return updated, message.said
