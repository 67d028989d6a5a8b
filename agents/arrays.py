"""The arrays that hold a population, and the scratch space in which a kernel works."""

from typing import NamedTuple

import numpy as np

from tradita.agents.choices import Choices
from tradita.agents.jit import Record, call_python, inline
from tradita.agents.streams import STREAM
from tradita.agents.tableaux import LANES, Tableaux

# A setting's code is its position in one of these lists.
THEORIES = (
    *("ot", "q-hg"),
    *("hg", "linear-ot", "positive-hg", "exponential-hg"),
    *("maxent", "exponential-maxent"),
)
OT, Q_HG, HG, LINEAR_OT, POSITIVE_HG, EXPONENTIAL_HG, MAXENT, EXPONENTIAL_MAXENT = range(8)
PRODUCTIONS = ("grammatical", "annealing", "corpus", "matched-slips")
GRAMMATICAL, ANNEALING, CORPUS, MATCHED_SLIPS = range(4)
PLUGIN = -1  # a production or a rule written in Python

# What a kernel may ask Python to do.
SPEAK, HEAR, PRODUCE, UPDATE = range(4)
# Whose speech a `People` gives: as grammars stand, as they stood when the round began, or what
# those grammars say without annealing or slips.
NOW, ROUND_START, COMPETENCE = range(3)

_GRAMMAR = [("noise", "f8"), ("q", "f8"), ("theory", "i1"), ("pooled", "?"), ("passes_on", "?")]
_SPEAKING = [
    ("production", "i1"),
    ("ranks_as_k", "?"),
    ("voice", "i4"),  # the group whose production this is
    ("slip", "f8"),
    ("k_max", "f8"),  # NaN: the top K-value + 1
    ("k_min", "f8"),  # -inf: until frozen
    ("k_step", "f8"),
    ("t_max", "f8"),
    ("t_step", "f8"),
    ("t_steps", "i4"),
    ("unmoved", "i4"),  # 0: no such stop
]
_LEARNING = [
    ("leak", "f8"),
    ("floor", "f8"),
    ("plasticity_noise", "f8"),
    ("stages", "i4"),
    ("chews", "i4"),
    ("group", "i4"),
    ("rule", "i1"),
    ("hears_form", "?"),
    ("learns", "?"),
]
_PLACE = [
    ("lexicon", "u4"),  # her row of input frequencies
    ("table", "i4"),  # her first row of exact output distributions, or -1
    ("own_speak", "?"),  # whether her class overrides speak
    ("own_hear", "?"),
]
TRAITS = np.dtype(_GRAMMAR + _PLACE + _SPEAKING + _LEARNING, align=True)
GRAMMAR, SPEAKING = ([name for name, _ in fields] for fields in (_GRAMMAR, _SPEAKING))
HISTORY = np.dtype([(name, "i8") for name in ("heard", "updates", "last_winner", "last_loser")])


class People(NamedTuple):
    """Every array has a row for each agent, unless it says otherwise."""

    mode: int
    traits: np.ndarray
    ranks: np.ndarray
    earlier_ranks: np.ndarray  # before the last update
    history: np.ndarray
    streams: np.ndarray
    heard_inputs: np.ndarray  # no columns unless someone passes frequencies on
    lexicons: Choices
    tables: Choices
    stages: np.ndarray  # group × stage: plasticity
    plasticities: np.ndarray  # group × constraint: its own factor
    childhood: int  # in utterances


_NOTE = np.dtype(
    [
        ("drawn", "i8"),  # how many of the input's constraints have their value for this utterance
        ("candidate", "i8"),  # the last one produced
        ("slipped", "?"),
        ("winner", "i8"),  # these three are for a plugin to read
        ("loser", "i8"),
        ("mode", "i8"),
        ("era", "i8"),  # counts the changes of `weighed`
        ("theory", "i8"),
    ],
    align=True,
)
_WALKER = np.dtype(
    [("at", "u4"), ("was", "u4"), ("landscape", "u4"), ("number", "u4"), ("idle", "i8")]
)
_SCHEDULE = np.dtype([("first", "i8"), ("levels", "i8")])
_FAVOURITE = np.dtype([("era", "i8"), ("candidate", "i8"), ("chance", "f8")])
BATCH = 32  # utterances made side by side
PROPOSALS = 512  # drawn ahead


class Work(NamedTuple):
    """One thread's scratch space."""

    note: np.ndarray
    values: np.ndarray  # each constraint's rank plus this utterance's noise
    weights: np.ndarray
    order: np.ndarray  # constraints, from the top down
    step: np.ndarray  # each constraint's plasticity in this update
    tied: np.ndarray
    weighed: np.ndarray  # the last noiseless MaxEnt grammar
    favourites: np.ndarray  # for each input: its likeliest candidate then, and its least chance
    mass: np.ndarray  # three rows over an input's candidates
    queue: np.ndarray
    seen: np.ndarray
    walkers: np.ndarray
    words: np.ndarray  # for each proposal
    exponentials: np.ndarray
    fatal: np.ndarray  # for each step: the place of the highest constraint that it changes
    floors: np.ndarray  # for each place
    barriers: np.ndarray  # landscape × step
    schedules: np.ndarray
    kept_values: np.ndarray  # landscape × constraint
    heard: np.ndarray  # a listener's next utterances: input and form
    said: np.ndarray
    kinds: np.ndarray
    counts: np.ndarray  # eight rows over an input's forms
    counts_by_kind: np.ndarray
    turns: np.ndarray  # for each agent; zero between uses
    speakers: np.ndarray
    streams: np.ndarray  # three to key as needed, and one to lend to a plugin
    halt: np.ndarray  # shared by all threads: set to stop promptly
    python: int  # the address of the function that runs plugins


def new_work(t: Tableaux, agents: int, halt: np.ndarray, python: int) -> Work:
    constraints = t.violations.shape[1]
    size, forms, steps = (int(t.inputs[field].max()) for field in ("size", "forms", "steps"))
    return Work(
        note=np.zeros(1, _NOTE),
        values=np.zeros(constraints),
        weights=np.zeros(constraints),
        order=np.arange(constraints, dtype=np.uint32),
        step=np.zeros(constraints),
        tied=np.zeros(size, np.uint32),
        weighed=np.zeros(constraints),
        favourites=np.zeros(len(t.inputs), _FAVOURITE),
        mass=np.zeros((3, size)),
        queue=np.zeros(size, np.uint32),
        seen=np.zeros(len(t.candidates), np.uint8),
        walkers=np.zeros(BATCH, _WALKER),
        words=np.zeros(PROPOSALS, np.uint32),
        exponentials=np.zeros(PROPOSALS, np.float32),
        fatal=np.zeros(steps + LANES, np.int16),
        floors=np.zeros(constraints),
        barriers=np.zeros((BATCH, steps)),
        schedules=np.zeros(BATCH, _SCHEDULE),
        kept_values=np.zeros((BATCH, constraints)),
        heard=np.zeros((BATCH, 2), np.uint32),
        said=np.zeros(BATCH, np.int64),
        kinds=np.zeros(BATCH, np.int64),
        counts=np.zeros((8, forms)),
        counts_by_kind=np.zeros((forms, 4)),
        turns=np.zeros(agents, np.int64),
        speakers=np.zeros(agents + 1, np.int64),
        streams=np.zeros(4, STREAM),
        halt=halt,
        python=python,
    )


@inline
def ask_python(what: int, row: int, i: int, form: int, work: Work, stream: Record) -> int:
    """Run a user's code, and lend it the stream meanwhile."""
    work.streams[3].state = stream.state
    answer = call_python(work.python, what, row, i, form)
    stream.state = work.streams[3].state
    return answer
