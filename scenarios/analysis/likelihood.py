"""What the children learned, beside the corpus and the founders."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd

from tradita.language.support.errors import TraditaError

_KEYS = ["input", "form"]


class Likelihood(NamedTuple):
    """The natural-log likelihood of a corpus. It is minus infinity if any token is `missed`."""

    log_likelihood: float
    tokens: float
    missed: float  # tokens of forms that the children never produced

    def __str__(self) -> str:
        if not self.missed:
            return f"Log likelihood: {self.log_likelihood:,.2f} over {self.tokens:,.6g} tokens."
        return (
            f"Log likelihood: -inf, because {self.missed:,.6g} of {self.tokens:,.6g} tokens are of "
            "forms that the children never produced. A small children.slip makes it finite."
        )


def fit(children: pd.DataFrame, founders: pd.DataFrame, corpus: pd.DataFrame) -> pd.DataFrame:
    """Average the forms of a cell's last children, and of its founders. Each agent counts once."""
    table = children.groupby(_KEYS, sort=False)["probability"].mean().rename("learned").to_frame()
    by_form = founders.groupby(_KEYS, sort=False)
    first = by_form[["probability", "input_share"]].mean()
    # With `random_input`, a founder has rows for one input only.
    first["input_share"] *= by_form.size() / founders.groupby(["replicate", "agent"]).ngroups
    table = table.join(first.rename(columns={"probability": "founders"})).reset_index()
    totals = corpus.groupby("input")["count"].sum()
    counts = table.join(corpus.set_index(_KEYS)["count"], on=_KEYS)["count"].fillna(0)
    table["observed"] = counts / table["input"].map(totals).astype(float)
    columns = [*_KEYS, "input_share", "observed", "learned", "founders"]
    return table.fillna({"input_share": 0})[columns]


def likelihood(table: pd.DataFrame, corpus: pd.DataFrame) -> Likelihood:
    tokens = corpus.join(table.set_index(_KEYS)["learned"], on=_KEYS)
    if len(unmeasured := tokens[tokens["learned"].isna()]):
        raise TraditaError(f"no child's speech was recorded for /{unmeasured['input'].iloc[0]}/")
    missed = float(tokens.loc[tokens["learned"] == 0, "count"].sum())
    total = -math.inf if missed else (tokens["count"] * np.log(tokens["learned"])).sum()
    return Likelihood(float(total), float(tokens["count"].sum()), missed)
