"""fit.json: a fit's numbers. With grammar.json beside it, it serves as a population."""

import json
import math
from pathlib import Path
from typing import Any

import pandas as pd

from tradita.agents.fitting.fit import Fit
from tradita.agents.settings import GRAMMAR_KEYS, Group
from tradita.environment.saved_grammars import SavedGrammars
from tradita.language.support.arguments import checked_value
from tradita.language.support.errors import TraditaError, at
from tradita.language.support.files import read_bytes

FIT, GRAMMAR = "fit.json", "grammar.json"
_FACTS = (
    *("ranks", "log_likelihood", "monte_carlo_error", "objective", "aic", "bic", "parameters"),
    *("tokens", "slip", "t_steps", "converged", "notes"),
)


def as_records(table: pd.DataFrame) -> list[dict[str, Any]]:
    """JSON has no NaN and no infinities, so those become null."""
    return [
        {k: None if isinstance(v, float) and not math.isfinite(v) else v for k, v in row.items()}
        for row in table.to_dict("records")
    ]


def facts_of(fit: Fit) -> dict[str, Any]:
    facts = {key: getattr(fit.grammar, key) for key in GRAMMAR_KEYS}
    facts |= {key: getattr(fit, key) for key in _FACTS} | {"ceiling": fit.counts.ceiling}
    tables = "constraints", "differences", "profile", "rivals"
    return facts | {name: as_records(getattr(fit, name)) for name in tables}


def read_fit(folder: Path) -> SavedGrammars:
    """Give a fitted grammar as that of one child."""
    with at(folder / FIT):
        try:
            facts = json.loads(read_bytes(folder / FIT))
            kind, ranks = {key: facts[key] for key in GRAMMAR_KEYS}, facts["ranks"]
        except (json.JSONDecodeError, UnicodeError, KeyError, TypeError) as error:
            raise TraditaError(f"this file is damaged ({error})") from None
        Group.checked(kind | {"ranks": checked_value("ranks", dict[str, float], ranks)})
    child = {"replicate": 1, "node": "#fit", "role": "child", "group": "", "agent": 1}
    table = pd.DataFrame(child | {"constraint": list(ranks), "rank": list(ranks.values())})
    return SavedGrammars(table, [kind])
