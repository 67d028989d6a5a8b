"""Every measure, declared once. Tables, agents, statistics, figures and the manual follow this.

To add a measure of agents, add an entry to `MEASURES`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

# The distributions that a divergence can compare.
SPEECH, TEACHERS_SPEECH, TEACHERS_GRAMMARS, FOUNDERS_SPEECH = range(4)


class Observation(NamedTuple):
    """What is known of some agents at one moment. Each array has a row for each of them."""

    ranks: np.ndarray
    error_rates: np.ndarray
    floors: np.ndarray
    divergences: dict["Divergence", np.ndarray]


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
    is_outcome: bool = True  # whether the learners' mean can be compared between cells


MEASURES = {
    "error_rate": Measure(
        "Share of speech errors",
        "The share of an agent's utterances that are not grammatical by that agent's own grammar",
        lambda seen: seen.error_rates,
    ),
    "jsd": Measure(
        "JSD from teachers (bits)",
        "An agent's speech against that of the teachers whom the agent hears",
        Divergence(SPEECH, TEACHERS_SPEECH),
    ),
    "jsd_floor": Measure(
        "Sampling floor (bits)",
        "The mean JSD of ten pairs of samples of those teachers' speech; 0 where `jsd` is exact",
        lambda seen: seen.floors,
        is_outcome=False,
    ),
    "jsd_competence": Measure(
        "JSD from teachers' grammars (bits)",
        "An agent's speech against those teachers' grammars",
        Divergence(SPEECH, TEACHERS_GRAMMARS),
    ),
    "jsd_founders": Measure(
        "JSD from founders (bits)",
        "An agent's speech against the founders' speech",
        Divergence(SPEECH, FOUNDERS_SPEECH),
    ),
}
DIVERGENCES = [m.compute for m in MEASURES.values() if isinstance(m.compute, Divergence)]

# What else a run's row of `outcomes` holds that cells can be compared by, with its label.
TIMES = {"heard_to_converge": "heard", "updates_to_converge": "updates"}
OUTCOMES = {
    # Divergences come first.
    **{name: m.label for name, m in MEASURES.items() if m.compute in DIVERGENCES},
    **{name: m.label for name, m in MEASURES.items() if m.is_outcome},
    "surpasses_by": "Lead over teachers (bits)",
    "surpassing": "Share who surpass their teachers",
    "updates": "Updates",
    "heard_to_converge": "Utterances until convergence",
    "updates_to_converge": "Updates until convergence",
}
