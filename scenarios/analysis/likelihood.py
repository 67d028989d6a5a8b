"""What the children learned, beside what their teachers say."""

from typing import NamedTuple

import numpy as np
import pandas as pd


class Likelihood(NamedTuple):
    """The natural-log likelihood of a corpus, over the tokens that the children can produce."""

    log_likelihood: float
    tokens: float
    missed: float  # tokens of forms that they never produced; these would make it minus infinity

    def __str__(self) -> str:
        if not self.missed:
            return f"Log likelihood: {self.log_likelihood:,.2f} over {self.tokens:,.6g} tokens."
        return (
            f"Log likelihood: -inf, because {self.missed:,.6g} of {self.tokens:,.6g} tokens are of "
            f"forms that were never produced. Over the others it is {self.log_likelihood:,.2f}."
        )


def fit(forms: pd.DataFrame) -> pd.DataFrame:
    """Average one cell's first teachers and last children. A test item has no `observed`.

    Each agent counts once, whatever her prestige.
    """
    keys = ["input", "form"]
    teachers = forms[(forms["role"] == "teacher") & (forms["generation"] == 1)]
    children = forms[
        (forms["role"] == "child") & (forms["generation"] == forms["generation"].max())
    ]
    table = children.groupby(keys, sort=False)["probability"].mean().rename("learned").to_frame()
    by_form = teachers.groupby(keys, sort=False)
    taught = by_form[["probability", "input_share"]].mean()
    # With `random_input`, a teacher has rows for one input only.
    taught["input_share"] *= by_form.size() / teachers.groupby(["replicate", "agent"]).ngroups
    table = table.join(taught.rename(columns={"probability": "observed"})).reset_index()
    return table.fillna({"input_share": 0})[[*keys, "input_share", "observed", "learned"]]


def likelihood(table: pd.DataFrame, total_frequency: float) -> Likelihood:
    tokens = (total_frequency * table["input_share"] * table["observed"]).fillna(0)
    produced = table["learned"] > 0
    total = (tokens[produced] * np.log(table["learned"][produced])).sum()
    return Likelihood(float(total), float(tokens.sum()), float(tokens[~produced].sum()))
