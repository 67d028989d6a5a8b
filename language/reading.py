"""Open a language's files, recognising each format by its content."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from tradita.language.cells import Numbers, decode, read_bytes, read_rows, tidy_rows
from tradita.language.language import Language, Tableau
from tradita.language.mistakes import TraditaError, at
from tradita.language.praat import read_praat
from tradita.language.tables import read_table

JSON_MARK = "tradita-language"


def read_language(source: Any) -> Language:
    """Read tableaux from a file in any format that Tradita knows, or from a DataFrame."""
    if hasattr(source, "columns"):
        titles = ["" if str(title).startswith("Unnamed: ") else title for title in source.columns]
        cells = source.astype(object).where(source.notna(), None).to_numpy().tolist()
        return read_table(tidy_rows([titles, *cells]))
    path = Path(source)
    with at(path):
        return replace(_read(read_bytes(path)), name=path.stem)


def _read(data: bytes) -> Language:
    if data.startswith(b"ooBinaryFile"):
        raise TraditaError(
            "this is a binary Praat file. Open it in Praat and choose 'Save as text file'"
        )
    if not data.startswith(b"PK\x03\x04"):
        text = decode(data)
        if "ooTextFile" in text.lstrip().partition("\n")[0]:
            return read_praat(text)
        if text.lstrip().startswith("{") and JSON_MARK in text[:100]:
            return _read_json(text)
    return read_table(read_rows(data, columns=3))


def _read_json(text: str) -> Language:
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


def with_a_priori_rankings(language: Language, path: str | Path) -> Language:
    """Add fixed rankings from OTSoft's matrix, where 1 means that the row dominates the column."""
    with at(path):
        rows = read_rows(read_bytes(Path(path)), columns=2)
        while rows and rows[0].cells[0]:  # a title; the header's corner is blank
            del rows[0]
        if not rows:
            raise TraditaError("no header found: a blank cell, and then the constraints")
        pairs, number, find = [], Numbers(()), language.constraint_names
        for row in rows[1:]:
            with at(f"line {row.line}"):
                for column, cell in enumerate(row.cells[1:], 1):
                    if number(cell) not in (0, 1):
                        raise TraditaError(f"a cell holds 1, 0 or nothing, not '{cell}'")
                    if number(cell):
                        pairs.append((find[row.cells[0]], find[rows[0].cell(column)]))
        return replace(language, fixed_rankings=(*language.fixed_rankings, *pairs))
