"""Agents as the kernels see them: arrays with a row for each agent."""

from typing import NamedTuple

import numpy as np

from tradita.agents.engine.alias_tables import AliasTables

GRAMMATICAL, ANNEALING, CORPUS, MATCHED_SLIPS = range(4)
PRODUCTIONS = {
    "grammatical": GRAMMATICAL,
    "annealing": ANNEALING,
    "corpus": CORPUS,
    "matched-slips": MATCHED_SLIPS,
}
RARER_KIND = -1.0  # a cap at the rate of whichever kind of error a speaker makes less often
PLUGIN = -1  # a production or a rule written in Python

# Which ranks and which production the kernels use: the current ranks, the ranks from the start of
# the round, or the current ranks without annealing or slips.
CURRENT, ROUND_START, COMPETENCE = range(3)

_GRAMMAR = [
    *(("noise", "f8"), ("q", "f8"), ("theory", "i1"), ("pools_ties", "?")),
    # What the theory declares; see `Theory`.
    *(("strict", "?"), ("by_powers", "?"), ("ordinal", "?"), ("exponential", "?")),
    *(("probabilistic", "?"), ("least_weight", "f8")),
    *(("a_priori_gap", "f8"), ("passes_on_frequencies", "?")),
]
_SPEAKING = [
    ("production", "i1"),
    ("ranks_as_k", "?"),
    ("production_group", "i4"),  # the group whose production this is
    ("slip", "f8"),
    *(("utters_fast_speech", "?"), ("utters_irregular", "?")),
    ("max_error_rate", "f8"),  # or RARER_KIND
    ("uttered_share", "f8"),  # of the errors of those kinds, so as to keep to that rate
    ("base", "f8"),  # 0: the theory's own
    ("k_max", "f8"),  # NaN: the top K-value + 1
    ("k_min", "f8"),  # -inf: until frozen
    ("k_step", "f8"),
    ("t_max", "f8"),
    ("speeds", "i4"),  # how many of that group's row of `speeds` are used
    ("t_steps", "i4"),  # at the slowest of them
    ("unmoved", "i4"),  # 0: no such stop
]
_LEARNING = [
    *(("leak", "f8"), ("rank_floor", "f8"), ("plasticity_noise", "f8")),
    ("mishearing", "f8"),
    ("confusions", "i4"),  # the agent's first row of `confusions`, or -1
    *(("stages", "i4"), ("chews", "i4"), ("group", "i4"), ("hears_form", "?"), ("learns", "?")),
    # The rule's position in `RULES`, and what it declares; see `Rule`.
    *(("rule", "i1"), ("reads_values", "?"), ("against_neighbours", "?")),
    *(("escapes", "?"), ("counts_forms", "?")),
]
_PLACE = [
    ("prestige", "f8"),
    ("lexicon", "u4"),  # the agent's row of `lexicons`
    ("table", "i4"),  # the agent's first row of `tables`, or -1
    ("overrides_speak", "?"),
    ("overrides_hear", "?"),
]
TRAITS = np.dtype(_GRAMMAR + _PLACE + _SPEAKING + _LEARNING, align=True)
GRAMMAR_TRAITS = [name for name, _ in _GRAMMAR]
SPEAKING_TRAITS = [name for name, _ in _SPEAKING]
SPEED = np.dtype([("t_step", "f8"), ("t_steps", "i8"), ("share", "f8")])
HISTORY = np.dtype(
    [
        *((name, "i8") for name in ("heard", "updates", "last_winner", "last_loser")),
        ("last_meant", "i8"),  # what `last_loser` was before any slip
        ("head_start", "i8"),  # added to `heard` for the age, once rounds have changed in length
    ]
)


class AgentArrays(NamedTuple):
    """Every array has a row for each agent, unless it says otherwise."""

    mode: int  # CURRENT, ROUND_START or COMPETENCE
    traits: np.ndarray
    ranks: np.ndarray
    earlier_ranks: np.ndarray  # before the last update
    history: np.ndarray
    streams: np.ndarray
    heard_inputs: np.ndarray  # counts; no columns unless someone passes frequencies on
    heard_forms: np.ndarray  # counts; no columns unless someone's rule counts forms
    lexicons: AliasTables  # rows of input frequencies
    tables: AliasTables  # exact annealing outputs: a row for each fixed speaker and input
    confusions: AliasTables  # what is heard: a row for each table of confusions and form
    speeds: np.ndarray  # group × style: `SPEED`
    stages: np.ndarray  # group × stage: plasticity
    plasticities: np.ndarray  # group × constraint: its own factor
    childhood: int  # in utterances
