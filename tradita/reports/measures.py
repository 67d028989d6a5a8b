"""What each measure means, for the key to a report."""

import pandas as pd

from tradita.environment.measures.catalogue import MEANINGS, OUTCOMES
from tradita.scenarios.analysis.learners import Learners
from tradita.wording import Listing


def meaning(measure: str) -> str:
    """Say what a column of `outcomes` is."""
    name, within, group = measure.partition(" in ")
    if name.startswith("P(") and " | " in name:
        said = "The probability that a learner says this form for this input"
    else:
        said = MEANINGS.get(name, "A measure that the scenario defines").replace("`", "")
    question = "" if said.endswith("?") else "."
    return said + question + f" Only the group “{group}” counts." * bool(within)


def key_to_measures(learners: Learners) -> Listing:
    names = learners.results.summary["measure"].unique()
    table = pd.DataFrame(
        {"measure": names, "in figures": map(OUTCOMES.get, names), "is": map(meaning, names)}
    )
    return Listing(
        table,
        "Key to the measures",
        "A JSD is 0 bits for the same distribution of forms, and 1 if no form is shared. Speech is "
        "what an agent says, errors and all; a grammar is what the agent would say without errors. "
        "The founders are the first teachers.",
    )
