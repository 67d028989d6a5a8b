"""Which languages survive: agents labelled by their likeliest forms, and the labels' chain."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from tradita.language.support.errors import TraditaError, refuse_above

MAX_LANGUAGES = 2000
_LEAST_EVIDENCE, _MOST_STEPS, _SHUFFLES = 30, 20_000, 199  # for the test of memory


class Transitions(NamedTuple):
    """Rows are a teacher's language, and columns that of the next teacher in the same place."""

    counts: pd.DataFrame
    matrix: pd.DataFrame
    stationary: pd.Series

    @property
    def check(self) -> str:
        """Why the stationary distribution may stand for the long run, or why it is empty."""
        return self.stationary.attrs["check"]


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
    chains = teachers.groupby(["replicate", "node"])["language"]
    steps = teachers.assign(language_next=chains.shift(-1), earlier=chains.shift(1))
    steps = steps.dropna(subset="language_next")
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
    holds, check = _has_no_memory(steps)
    stationary = stationary.reindex(names) * (1 if holds else np.nan)
    stationary.attrs["check"] = check
    return Transitions(counts, counts.div(counts.sum(axis=1), axis=0), stationary)


def _has_no_memory(steps: pd.DataFrame) -> tuple[bool, str]:
    """Test whether a language's fate depends on where it came from, or on how long it has lasted.

    Ranks carry what the language does not: one that is about to change looks like one that is not.
    """
    changed = steps["language"] != steps["earlier"]
    spells = changed.groupby([steps["replicate"], steps["node"]]).cumsum()
    lasted = steps.groupby([steps["replicate"], steps["node"], spells]).cumcount()
    past = steps["earlier"].fillna("").where(changed, np.log2(lasted + 1).astype(int))
    leaves = steps["language"] != steps["language_next"]
    if (lasted > 0).sum() < _LEAST_EVIDENCE or leaves.sum() < _LEAST_EVIDENCE:
        return (
            False,
            "Too few languages lasted or changed to tell if the matrix gives the long run.",
        )
    table = steps.assign(past=past).sample(min(len(steps), _MOST_STEPS), random_state=0)
    table = table.sort_values("language", kind="stable")
    now, then = (pd.factorize(table[column])[0] for column in ("language", "language_next"))
    history = pd.factorize(pd.MultiIndex.from_arrays([now, table["past"].astype(str)]))[0]

    def dependence(successors: np.ndarray) -> float:  # the part of G that shuffling changes
        counts = np.unique(history * (then.max() + 1) + successors, return_counts=True)[1]
        return float(counts @ np.log(counts))

    rng, observed = np.random.default_rng(0), dependence(then)
    shuffled = (then[np.argsort(now + rng.random(len(now)))] for _ in range(_SHUFFLES))
    p = (1 + sum(dependence(order) > observed - 1e-9 for order in shuffled)) / (1 + _SHUFFLES)
    if p < 0.05:
        return False, (
            f"A language's fate depends on its past (p = {p:.2g}), so the matrix does not give the "
            "long run. Run the chains for as long as you want to know about."
        )
    return True, f"No sign was found that a language's fate depends on its past (p = {p:.2g})."


def differing_parts(names: Sequence[str]) -> list[str]:
    """Shorten languages' labels to the inputs on which they differ."""
    forms = [name.split(" · ") for name in names]
    if len(names) < 2 or len(set(map(len, forms))) > 1:
        return list(names)
    differing = [column for column in zip(*forms, strict=True) if len(set(column)) > 1]
    return [" · ".join(own) for own in zip(*differing, strict=True)]
