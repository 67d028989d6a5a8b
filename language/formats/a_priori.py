"""OTSoft's matrix of a priori rankings."""

from dataclasses import replace
from pathlib import Path

from tradita.language.formats.workbooks import read_rows
from tradita.language.language import Language
from tradita.language.support.errors import TraditaError, at
from tradita.language.support.files import read_bytes

_NOT_RANKED = ("", "0", "0.0", "na", "false", "-")


def with_a_priori_rankings(language: Language, path: str | Path) -> Language:
    """Add the rankings of OTSoft's matrix, where a mark puts the row above the column."""
    with at(path):
        rows = read_rows(read_bytes(Path(path)), columns=2)
        while rows and rows[0].cells[0]:  # a title; the header's corner is blank
            del rows[0]
        if len(rows) < 2:
            raise TraditaError(
                "no matrix found. Its header is a blank cell and then the constraints, and each "
                "row starts with a constraint"
            )
        pairs, find = [], language.constraint_names
        for row in rows[1:]:
            with at(f"line {row.line}"):
                for column, cell in enumerate(row.cells[1:], 1):
                    if cell.casefold() not in _NOT_RANKED:
                        pairs.append((find[row.cells[0]], find[rows[0].cell(column)]))
        return replace(language, a_priori=(*language.a_priori, *pairs))
