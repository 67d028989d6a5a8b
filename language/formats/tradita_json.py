"""Tradita's own format, which holds everything about a language."""

import json
from dataclasses import asdict
from typing import Any

import numpy as np

from tradita.language.language import Language
from tradita.language.support.errors import TraditaError
from tradita.language.tableau import Tableau

JSON_MARK = "tradita-language"


def read_json(text: str) -> Language:
    def restore(key: str, value: Any) -> Any:
        if value is not None and key in ("violations", "start", "neighbours"):
            return np.array(value, dtype=int if key == "neighbours" else float)
        if key == "tableaux":
            return tuple(map(tableau, value))
        return tuple(restore("", item) for item in value) if isinstance(value, list) else value

    def tableau(fields: dict[str, Any]) -> Tableau:
        made = Tableau(**{key: restore(key, value) for key, value in fields.items()})
        return made if made.neighbours is None else made.with_neighbours(made.neighbours)

    try:
        fields = json.loads(text)
        if fields.pop(JSON_MARK) != 1:
            raise TraditaError("a newer Tradita wrote this language. Upgrade to read it")
        return Language(**{key: restore(key, value) for key, value in fields.items()})
    except (json.JSONDecodeError, TypeError, KeyError) as error:
        raise TraditaError(f"this language file is damaged ({error})") from None


def as_json(language: Language) -> str:
    fields = {JSON_MARK: 1, **asdict(language)}
    return json.dumps(fields, ensure_ascii=False, default=lambda array: np.asarray(array).tolist())
