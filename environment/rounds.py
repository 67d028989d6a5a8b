"""One round: each listener hears her utterances, and learns after every one."""

from typing import NamedTuple

import numpy as np

from tradita.agents.arrays import HEAR, People, Work
from tradita.agents.choices import Choices, choose
from tradita.agents.jit import call_python, inline, kernel, refer
from tradita.agents.kinds import BY_KIND
from tradita.agents.learning import hear
from tradita.agents.production import judge, speak
from tradita.agents.streams import HEARING, INPUT
from tradita.agents.tableaux import Tableaux
from tradita.environment.convergence import Criterion, test_learner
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


@kernel
def listen(
    tableaux: Tableaux, now: People, round_start: People, sources: Choices, utterances: int,
    measuring: Yardstick, test: Criterion, overtaking: Overtaking, rows: np.ndarray,
    log: np.ndarray, scratch: Work,
) -> None:  # fmt: skip
    """Speakers draw on the listener's streams, so no listener depends on another."""
    t, listeners, speakers, work = refer(tableaux), refer(now), refer(round_start), refer(scratch)
    yardstick, criterion, note = refer(measuring), refer(test), scratch.note[0]
    logging = log.shape[1] > 0
    for k in range(len(rows)):
        row = rows[k]
        choosing, hearing = listeners.streams[row, INPUT], listeners.streams[row, HEARING]
        _note_overtaking(listeners, overtaking, row)
        for u in range(0 if _is_done(listeners, criterion, row) else utterances):
            if work.halt[0]:
                return
            speaker = choose(sources, row, choosing)
            i = choose(speakers.lexicons, np.int64(speakers.traits[speaker].lexicon), choosing)
            form = np.int64(t.candidates[speak(t, speakers, speaker, i, work, hearing)].form)
            if logging:
                log[k, u].speaker, log[k, u].form = speaker, form
                log[k, u].kind = judge(t, speakers, speaker, i, BY_KIND, work)
                note.candidate = -1

            if listeners.traits[row].own_hear:
                updated = call_python(work.python, HEAR, row, i, form) != 0
            else:
                updated = hear(t, listeners, row, i, form, work)
            if logging:
                log[k, u].own, log[k, u].updated = note.candidate, updated
            if updated:
                _note_overtaking(listeners, overtaking, row)
                if criterion.each_update:
                    test_learner(t, listeners, speakers, yardstick, criterion, row, work)
                if _is_done(listeners, criterion, row):
                    break
