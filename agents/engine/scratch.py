"""Scratch space. Kernels allocate nothing, so each algorithm is handed arrays of its own.

Each thread has one set. A slice of it that a function returns holds until that function is called
again.
"""

from typing import NamedTuple

import numpy as np

from tradita.agents.engine.callbacks import MESSAGE, Mailbox
from tradita.agents.engine.memory import STEP, STEPS
from tradita.agents.engine.streams import STREAM
from tradita.agents.engine.tableaux import KEPT_LANDSCAPES, LANES, SMALL_TABLEAU, Tableaux

BATCH = 32  # utterances that are made side by side
WIDE_BATCH = 128  # the same where nobody anneals
PROPOSALS = 512  # annealing proposals that are drawn ahead

_ERA = np.dtype([("number", "i8"), ("theory", "i8")])
_FAVOURITE = np.dtype([("era", "i8"), ("candidate", "i8"), ("least_chance", "f8")])
_KNOWN_ENDS = np.dtype([("key", "u8"), ("bounds", "u4", SMALL_TABLEAU - 1)])
_SCHEDULE = np.dtype([("first_level", "i8"), ("levels", "i8")])
_WALKER = np.dtype(
    [("at", "u4"), ("was", "u4"), ("landscape", "u4"), ("number", "u4"), ("unmoved", "i8")]
)


class Evaluation(NamedTuple):
    """A grammar as it stands for one utterance, with that utterance's noise."""

    drawn: np.ndarray  # one number: how many of the input's constraints have their value yet
    values: np.ndarray  # each constraint's rank plus its noise
    weights: np.ndarray  # each constraint's weight
    order: np.ndarray  # the constraints, from the highest value down


class OptimumScratch(NamedTuple):
    winners: np.ndarray  # the best candidates so far
    costs: np.ndarray  # each contender's weighted violations, when a large tableau is screened
    shortlist: np.ndarray  # the candidates that pass the screening
    memory: np.ndarray  # see `memory`


class MaxEntScratch(NamedTuple):
    gaps: np.ndarray  # how much less harmonic each candidate is than the best
    running_odds: np.ndarray  # the sum of exp(-gap) up to each candidate
    era: np.ndarray  # one record; a new era begins whenever the grammar differs from the last
    era_ranks: np.ndarray  # the ranks of the present era
    favourites: np.ndarray  # for each input: its likeliest candidate in some era


class Landscapes(NamedTuple):
    """What annealing needs to know of up to BATCH evaluations."""

    barriers: np.ndarray  # landscape × step
    schedules: np.ndarray  # for each landscape
    highest_changed: np.ndarray  # for each step: the place of the highest constraint it changes
    floors: np.ndarray  # for each constraint, from the top down: the floor of its level


class Plateau(NamedTuple):
    members: np.ndarray  # in the order in which the search reaches them
    reached: np.ndarray  # for each candidate; all 0 between searches


class Walks(NamedTuple):
    walkers: np.ndarray
    words: np.ndarray  # for each proposal: the random bits that choose a neighbour
    exponentials: np.ndarray  # for each proposal: the draw that decides on the move
    ends: np.ndarray  # for each walk: the candidate on which it ended


class Component(NamedTuple):
    """A connected part of the neighbourhood, in the search for irregular forms."""

    queue: np.ndarray
    marks: np.ndarray  # for each of an input's candidates: whether the search may still reach it


class SpeakerScratch(NamedTuple):
    """All that one utterance needs, to be spoken, judged or learned from."""

    evaluation: Evaluation
    optimum: OptimumScratch
    maxent: MaxEntScratch
    landscapes: Landscapes
    plateau: Plateau
    walks: Walks
    component: Component
    plasticity: np.ndarray  # each constraint's, in the present update
    spare_stream: np.ndarray  # for draws that cannot affect the result
    mailbox: Mailbox
    halt: np.ndarray  # shared by all threads: set to stop promptly


class ExactScratch(NamedTuple):
    """Probabilities, for each of an input's candidates unless it says otherwise."""

    produced: np.ndarray  # of being produced, before any slip
    walking: np.ndarray  # of being where an unfinished walk stands
    after_step: np.ndarray  # the same, one proposal later
    acceptance: np.ndarray  # for each step: of being taken at the present temperature


class Batch(NamedTuple):
    """Evaluations side by side. In a batch of n, constraint c has the entries from c × n on."""

    values: np.ndarray
    places: np.ndarray  # how many constraints stand above
    words: np.ndarray  # with `exponentials`, what the noise is made from
    exponentials: np.ndarray
    noise: np.ndarray
    tops: np.ndarray  # for either of two candidates: its highest constraint in each evaluation
    winners: np.ndarray  # for each evaluation
    highest: np.ndarray  # for each evaluation: the highest constraint that one step changes


class TallyScratch(NamedTuple):
    hits: np.ndarray  # for each slot of an alias table
    known_ends: np.ndarray  # see `known_walks`
    said: np.ndarray  # for each utterance of a batch
    kinds: np.ndarray  # for each utterance of a batch


class SampleScratch(NamedTuple):
    """All that a speaker's whole distribution needs, whether exact or sampled."""

    speaker: SpeakerScratch
    exact: ExactScratch
    tally: TallyScratch
    batch: Batch
    sampler: np.ndarray  # one number: an address, once `speech.load_sampler` has set it


def new_scratch(
    tableaux: Tableaux, halt: np.ndarray, python_address: int, rules: np.ndarray
) -> SampleScratch:
    zeros, constraints = np.zeros, tableaux.violations.shape[1]
    size, steps = (int(tableaux.inputs[field].max()) for field in ("size", "steps"))
    speaker = SpeakerScratch(
        Evaluation(
            drawn=zeros(1, np.int64),
            values=zeros(constraints),
            weights=zeros(constraints),
            order=np.arange(constraints, dtype=np.uint32),
        ),
        OptimumScratch(
            zeros(size, np.uint32), zeros(size), zeros(size, np.uint32), zeros(STEPS, STEP)
        ),
        MaxEntScratch(
            gaps=zeros(size),
            running_odds=zeros(size),
            era=zeros(1, _ERA),
            era_ranks=zeros(constraints),
            favourites=zeros(len(tableaux.inputs), _FAVOURITE),
        ),
        Landscapes(
            barriers=zeros((BATCH, steps)),
            schedules=zeros(BATCH, _SCHEDULE),
            highest_changed=zeros(steps + LANES, np.int16),
            floors=zeros(constraints),
        ),
        Plateau(zeros(size, np.uint32), zeros(len(tableaux.candidates), np.uint8)),
        Walks(
            walkers=zeros(BATCH, _WALKER),
            words=zeros(PROPOSALS, np.uint32),
            exponentials=zeros(PROPOSALS, np.float32),
            ends=zeros(BATCH, np.int64),
        ),
        Component(zeros(size, np.uint32), zeros(size, np.uint8)),
        plasticity=zeros(constraints),
        spare_stream=zeros(1, STREAM),
        mailbox=Mailbox(python_address, rules, zeros(1, MESSAGE), zeros(1, STREAM)),
        halt=halt,
    )
    exact = ExactScratch(zeros(size), zeros(size), zeros(size), zeros(steps))
    tally = TallyScratch(
        hits=zeros(size, np.uint32),
        known_ends=zeros(KEPT_LANDSCAPES, _KNOWN_ENDS),
        said=zeros(BATCH, np.int64),
        kinds=zeros(BATCH, np.int64),
    )
    entries = WIDE_BATCH * constraints
    batch = Batch(
        values=zeros(entries),
        places=zeros(entries, np.int64),
        words=zeros(entries, np.uint32),
        exponentials=zeros(entries, np.float32),
        noise=zeros(entries, np.float32),
        tops=zeros((2, WIDE_BATCH)),
        winners=zeros(WIDE_BATCH, np.int64),
        highest=zeros(WIDE_BATCH, np.int64),
    )
    return SampleScratch(speaker, exact, tally, batch, zeros(1, np.int64))
