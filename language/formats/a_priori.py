"""OTSoft's matrix of a priori rankings."""

from dataclasses import replace
from pathlib import Path

from tradita.language.formats.delimited_text import Numbers, read_rows
from tradita.language.language import Language
from tradita.language.support.errors import TraditaError, at
from tradita.language.support.files import read_bytes


def with_a_priori_rankings(language: Language, path: str | Path) -> Language:
    """Add the rankings of OTSoft's matrix, where 1 means that the row dominates the column."""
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
        return replace(language, a_priori=(*language.a_priori, *pairs))
