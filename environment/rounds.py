"""One round: each listener hears her utterances, and learns after every one."""

from typing import NamedTuple

import numpy as np

from tradita.agents.arrays import BATCH, HEAR, People, Work
from tradita.agents.choices import Choices, choose, size
from tradita.agents.jit import call_python, inline, kernel, refer, routine, signed
from tradita.agents.kinds import BY_KIND
from tradita.agents.learning import hear
from tradita.agents.production import judge, speak_inline
from tradita.agents.streams import HEARING, INPUT
from tradita.agents.tableaux import Tableaux
from tradita.environment.convergence import NO_LIMIT, Criterion, test_learner
from tradita.environment.mixtures import Yardstick

UTTERANCE = np.dtype(
    [("speaker", "i4"), ("form", "i4"), ("own", "i4"), ("kind", "i1"), ("updated", "?")], align=True
)


class Overtaking(NamedTuple):
    """When one constraint first stands a margin above each of the others."""

    riser: int  # -1 if nobody asked
    margin: float
    heard: np.ndarray  # agent × constraint; -1 until then


@inline
def _note_overtaking(people: People, overtaking: Overtaking, row: int) -> None:
    if overtaking.riser >= 0:
        ranks, heard = people.ranks[row], overtaking.heard[row]
        bar = ranks[overtaking.riser] - overtaking.margin - 1e-9  # rounding must not decide a tie
        for c in range(len(ranks)):
            if heard[c] < 0 and ranks[c] < bar:
                heard[c] = people.history[row].heard


@inline
def _is_done(people: People, criterion: Criterion, row: int) -> bool:
    if people.history[row].updates >= criterion.max_updates:
        return True
    return criterion.stop and criterion.each_update and criterion.progress[row].heard >= 0


@routine
def _draw_utterances(
    t: Tableaux, speakers: People, sources: Choices, row: int, n: int, log: np.ndarray, work: Work
) -> None:
    """Put the next n that she hears in `work.heard`. Speakers draw on the listener's streams."""
    row = signed(np.uint32(row))
    choosing, hearing = speakers.streams[row, INPUT], speakers.streams[row, HEARING]
    only = signed(sources.slots[sources.first[row]].item)
    for u in range(n):
        speaker = only if size(sources, row) == 1 else choose(sources, row, choosing)
        i = choose(speakers.lexicons, signed(speakers.traits[speaker].lexicon), choosing)
        form = t.candidates[speak_inline(t, speakers, speaker, i, work, hearing)].form
        work.heard[u, 0], work.heard[u, 1] = i, form
        if len(log):
            log[u].speaker, log[u].form = speaker, form
            log[u].kind = judge(t, speakers, speaker, i, BY_KIND, work)


@kernel
def listen(
    tableaux: Tableaux, now: People, round_start: People, sources: Choices, utterances: int,
    measuring: Yardstick, test: Criterion, overtaking: Overtaking, rows: np.ndarray,
    log: np.ndarray, scratch: Work,
) -> None:  # fmt: skip
    """Let these listeners hear a round. None of them depends on another."""
    t, listeners, speakers, work = refer(tableaux), refer(now), refer(round_start), refer(scratch)
    yardstick, criterion, note = refer(measuring), refer(test), scratch.note[0]
    # Drawing ahead is quicker, but a user's code, the log and a stop must see things in order.
    in_order = work.python or log.shape[1] or test.each_update or test.max_updates < NO_LIMIT
    ahead = 1 if in_order else BATCH
    for k in range(len(rows)):
        row, lines = signed(np.uint32(rows[k])), log[k]  # not negative, so it indexes faster
        _note_overtaking(listeners, overtaking, row)
        # With overlapping ages and a peer_weight of 0, she may have nobody to hear for a while.
        for start in range(0, utterances if size(sources, row) else 0, ahead):
            if work.halt[0] or _is_done(listeners, criterion, row):
                break
            n = min(ahead, utterances - start)
            _draw_utterances(t, speakers, refer(sources), row, n, lines[start:], work)
            note.candidate = -1
            for u in range(n):
                i, form = signed(work.heard[u, 0]), signed(work.heard[u, 1])
                if listeners.traits[row].own_hear:
                    heard = listeners.history[row].heard + 1  # whatever her own `hear` makes of it
                    updated = call_python(work.python, HEAR, row, i, form) != 0
                    listeners.history[row].heard = heard
                else:
                    updated = hear(t, listeners, row, i, form, work)
                if len(lines):
                    lines[start].own, lines[start].updated = note.candidate, updated
                if updated:
                    _note_overtaking(listeners, overtaking, row)
                    if criterion.each_update:
                        test_learner(t, listeners, speakers, yardstick, criterion, row, work)
