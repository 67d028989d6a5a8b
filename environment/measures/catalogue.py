"""Every measure, declared once. Tables, agents, statistics, figures and the manual follow this.

To add a measure of agents, add an entry to `MEASURES`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

# The distributions that a divergence can compare. A *grammar* is what a speaker would say with
# evaluation noise, but without annealing or slips. INTENDED is a teacher's own grammar, and for a
# child the teachers' grammars.
SPEECH, GRAMMAR, TEACHERS_SPEECH, TEACHERS_GRAMMARS, INTENDED = range(5)
FOUNDERS_SPEECH, FOUNDERS_GRAMMARS = range(5, 7)


class Observation(NamedTuple):
    """What is known of some agents at one moment. Each array has a row for each of them."""

    ranks: np.ndarray
    error_rates: np.ndarray
    floors: np.ndarray
    divergences: dict[Divergence, np.ndarray]


@dataclass(frozen=True)
class Divergence:
    """The JSD between two distributions, averaged over inputs by their frequencies."""

    of: int
    against: int

    def __call__(self, seen: Observation) -> np.ndarray:
        return seen.divergences[self]


class Measure(NamedTuple):
    label: str  # on an axis
    meaning: str  # in the manual
    compute: Callable[[Observation], np.ndarray]
    is_outcome: bool = True  # whether cells can be compared by it
    pooled: bool = False  # a run's outcome is that of the learners together, and not their mean


COMPETENCE_GAP = Divergence(SPEECH, INTENDED)
CHANGE = Divergence(GRAMMAR, FOUNDERS_GRAMMARS)
MEASURES = {
    "error_rate": Measure(
        "Share of speech errors",
        "The share of utterances whose form is not one that the agent's own grammar gives",
        lambda seen: seen.error_rates,
    ),
    "jsd": Measure(
        "JSD from teachers (bits)",
        "Speech against the teachers' speech. Does the agent talk like them?",
        Divergence(SPEECH, TEACHERS_SPEECH),
    ),
    "jsd_floor": Measure(
        "Sampling floor (bits)",
        "The mean JSD between two samples of the teachers' speech; 0 where `jsd` is exact",
        lambda seen: seen.floors,
        is_outcome=False,
    ),
    "jsd_competence": Measure(
        "JSD of speech from teachers' grammars (bits)",
        "Speech against the teachers' grammars; for a teacher, against that teacher's own. Is "
        "the agent more regular than they are?",
        COMPETENCE_GAP,
    ),
    "jsd_founders": Measure(
        "JSD from founders' speech (bits)",
        "Speech against the founders' speech. Errors alone raise it, with no change of grammar",
        Divergence(SPEECH, FOUNDERS_SPEECH),
    ),
    "jsd_grammar": Measure(
        "JSD between grammars (bits)",
        "Grammar against the teachers' grammars. Has the agent learned competence from "
        "performance?",
        Divergence(GRAMMAR, TEACHERS_GRAMMARS),
    ),
    "jsd_change": Measure(
        "Change of grammar since the founders (bits)",
        "Grammar against the founders' grammars. Has the language changed?",
        CHANGE,
        pooled=True,
    ),
}
DIVERGENCES = [m.compute for m in MEASURES.values() if isinstance(m.compute, Divergence)]

# A lead over the teachers that is smaller than this may be no more than what is left of the bias.
LEAST_LEAD = 0.003
# What else a run's row of `outcomes` holds that cells can be compared by, with its label.
TIMES = {"heard_to_converge": "heard", "updates_to_converge": "updates"}
OUTCOMES = {
    # Divergences come first.
    **{name: m.label for name, m in MEASURES.items() if m.compute in DIVERGENCES},
    **{name: m.label for name, m in MEASURES.items() if m.is_outcome},
    "teacher_error_rate": "Teachers' share of speech errors",
    "surpasses_by": "Lead over teachers (bits)",
    "surpassing": "Share who surpass their teachers",
    "updates": "Updates",
    "heard_to_converge": "Utterances until all learners converge",
    "updates_to_converge": "Updates until all learners converge",
}
STABILITY = "stability"  # an outcome of a study with a typology
START = "start"  # the swept column that names the founders' language there
MEANINGS = {
    **{name: measure.meaning for name, measure in MEASURES.items()},
    "teacher_error_rate": "The teachers' mean `error_rate`, over the ends of all the generations",
    "surpasses_by": "The teachers' mean `jsd_competence` less the learners'",
    "surpassing": f"The share of learners whose `jsd_competence` is more than {LEAST_LEAD} bits "
    "below the teachers' mean",
    "updates": "How often a learner has changed the grammar",
    "heard_to_converge": "The utterances that the slowest learner of a run heard before converging",
    "updates_to_converge": "The updates that the slowest learner of a run made before converging",
    STABILITY: "The share of the last learners who have the founders' language",
}
# The columns of `outcomes` that are not compared. Any that is in neither list is the user's own.
FACTS_OF_A_RUN = ("replicate", "last_round", "converged", "ranks_ran_away")


def in_group(measure: str, group: str) -> str:
    """Name the column of `outcomes` that holds a measure's mean over one group."""
    return f"{measure} in {group}"


# The columns that `outcomes` has in a study with [draws].
TARGET_PROPERTIES = {
    "target_entropy": "the entropy of the teachers' speech, in bits,",
    "target_fast_speech": "the rate of fast-speech forms",
    "target_irregular": "the rate of irregular forms",
}
