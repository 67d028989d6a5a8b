"""Which languages survive: agents labelled by their likeliest forms, and the labels' chain."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from tradita.language.support.errors import TraditaError, refuse_above

MAX_LANGUAGES = 2000


class Transitions(NamedTuple):
    """Rows are a teacher's language, and columns that of the next teacher in the same place."""

    counts: pd.DataFrame
    matrix: pd.DataFrame
    stationary: pd.Series


def languages(forms: pd.DataFrame, swept: Sequence[str]) -> pd.DataFrame:
    """Label each agent, at the end of each generation, by the likeliest form for each input."""
    who = [*swept, "replicate", "generation", "agent", "role"]
    taught = forms.groupby([*swept, "input"], sort=False)["input_share"].transform("max") > 0
    forms = forms[taught]
    most = forms.groupby([*who, "input"], sort=False)["probability"].transform("max")
    best = forms[forms["probability"] > most - 1e-9]
    # Tied forms are all named, or the order of the file would favour some languages.
    tied = best.duplicated([*who, "input"]).map({True: " ~ ", False: " · "})
    labels = (
        (tied + best["form"]).groupby([best[key] for key in who], sort=False).agg("".join).str[3:]
    )
    return labels.rename("language").reset_index()


def transitions(labelled: pd.DataFrame, agents: pd.DataFrame) -> Transitions:
    """Estimate the chain of one cell, from each teacher to the next at the same node."""
    who = ["replicate", "generation", "agent"]
    seats = agents.drop_duplicates(who, keep="last")[[*who, "node"]]
    teachers = labelled[labelled["role"] == "teacher"].merge(seats, on=who)
    # With overlapping ages a teacher may be recorded several times, but that is no succession.
    teachers = teachers.sort_values("generation", kind="stable").drop_duplicates(
        ["replicate", "agent"], keep="last"
    )
    successors = teachers.groupby(["replicate", "node"])["language"].shift(-1)
    steps = teachers.assign(language_next=successors).dropna(subset="language_next")
    if steps.empty:
        raise TraditaError(
            "transitions need a place that has had two teachers at generations' ends"
        )
    names = pd.concat([steps["language"], steps["language_next"]]).value_counts().index.rename(None)
    refuse_above(MAX_LANGUAGES, len(names), "distinct languages for a transition matrix")
    counts = pd.crosstab(steps["language"], steps["language_next"])
    counts = counts.reindex(index=names, columns=names, fill_value=0)

    # A language seen only at the end of a run has no known fate, and must not pass for a sink.
    known = counts
    while not (leaves := known.sum(axis=1) > 0).all():
        known = known.loc[leaves, leaves]
    chain = known.div(known.sum(axis=1), axis=0).to_numpy()
    shares = known.sum(axis=1).to_numpy(float)
    limit = (chain + np.eye(len(chain))) / 2  # the same stationary shares, and no cycles
    for _ in range(30):
        limit = limit @ limit
        limit /= limit.sum(axis=1, keepdims=True)
    stationary = pd.Series(shares @ limit / max(shares.sum(), 1), known.index, name="stationary")
    return Transitions(counts, counts.div(counts.sum(axis=1), axis=0), stationary.reindex(names))
