"""Tradita's own format, which holds everything about a language."""

import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from tradita.language.language import Language
from tradita.language.support.errors import TraditaError
from tradita.language.tableau import Tableau, field_values, one_spelling

JSON_MARK = "tradita-language"


def is_language(text: str) -> bool:
    return text.lstrip().startswith("{") and f'"{JSON_MARK}"' in text


def read_json(text: str) -> Language:
    def restore(key: str, value: Any) -> Any:
        if value is not None and key in ("violations", "start", "neighbours"):
            return np.array(value, dtype=int if key == "neighbours" else float)
        if key == "tableaux":
            return tuple(map(tableau, value))
        return tuple(restore("", item) for item in value) if isinstance(value, list) else value

    def tableau(fields: dict[str, Any]) -> Tableau:
        made = Tableau(**{key: restore(key, value) for key, value in fields.items()})
        # An editor may have normalised a form in one place, and not where it is counted.
        if made.observed.keys() - made.forms:
            spelling = one_spelling()
            forms = {spelling(form): form for form in made.forms}
            counts = {forms.get(spelling(form), form): n for form, n in made.observed.items()}
            made = replace(made, observed=counts)
        return made if made.neighbours is None else made.with_neighbours(made.neighbours)

    try:
        fields = json.loads(text)
        if fields.pop(JSON_MARK) != 1:
            raise TraditaError("a newer Tradita wrote this language. Upgrade to read it")
        return Language(**{key: restore(key, value) for key, value in fields.items()})
    except TraditaError:
        raise
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        raise TraditaError(f"this language file is damaged ({error})") from None


def as_json(language: Language) -> str:
    def plain(value: Any) -> Any:
        if isinstance(value, Tableau):
            return field_values(value)
        return dict(value) if isinstance(value, Mapping) else np.asarray(value).tolist()

    return json.dumps({JSON_MARK: 1, **field_values(language)}, ensure_ascii=False, default=plain)
