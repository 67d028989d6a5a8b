"""A speaker's output distribution: exact where it can be, and sampled otherwise."""

import numpy as np

from tradita.agents.arrays import ANNEALING, People, Work
from tradita.agents.exact import can_be_exact, expect
from tradita.agents.jit import Record, kernel, refer, routine, view
from tradita.agents.kinds import UNJUDGED
from tradita.agents.tableaux import Tableaux
from tradita.agents.tally import tally

CHEAP_EDGES = 20_000  # up to here, pushing a distribution through a schedule beats sampling it
SPEECH = np.dtype(
    [("row", "i8"), ("input", "i8"), ("key", "u8"), ("first", "i8"), ("exact", "?")], align=True
)
NEVER, IF_CHEAP, IF_POSSIBLE = range(3)  # when to be exact


@view
def blank(t: Tableaux, i: int, slot: int, work: Work) -> np.ndarray:
    counts = work.counts[slot, : t.inputs[i].forms]
    for form in range(len(counts)):
        counts[form] = 0.0
    return counts


@routine
def sample_speaker(
    t: Tableaux, people: People, row: int, i: int, n: int, exact: bool, detail: int,
    counts: np.ndarray, work: Work, stream: Record,
) -> float:  # fmt: skip
    """Count her forms in n utterances, exactly if asked and possible, and give her errors."""
    if exact and can_be_exact(people, row):
        return expect(t, people, row, i, float(n), detail, counts, work)
    return float(tally(t, people, row, i, n, detail, counts, False, work, stream))


@kernel
def measure_speech(
    tableaux: Tableaux, spoken: People, n: int, exactly: int, detail: int, asked: np.ndarray,
    out: np.ndarray, scratch: Work,
) -> None:  # fmt: skip
    """For each agent and input asked for, write the shares of forms from `out[first]` on.

    `out` has one column, or with `detail` one for each kind of utterance.
    """
    t, people, work = refer(tableaux), refer(spoken), refer(scratch)
    stream, by_kind = work.streams[0], work.counts_by_kind
    for entry in asked:
        row, i = entry.row, entry.input
        counts = blank(t, i, 0, work)
        for form in range(len(counts) if detail != UNJUDGED else 0):
            for kind in range(4):
                by_kind[form, kind] = 0.0
        cheap = people.traits[row].production != ANNEALING or t.inputs[i].edges <= CHEAP_EDGES
        entry.exact = exactly + cheap > IF_CHEAP and can_be_exact(people, row)
        stream.state = entry.key
        sample_speaker(t, people, row, i, n, entry.exact, detail, counts, work, stream)
        for form in range(len(counts)):
            for kind in range(out.shape[1]):
                count = counts[form] if detail == UNJUDGED else by_kind[form, kind]
                out[entry.first + form, kind] = count / n
