"""OTSoft's matrix of a priori rankings."""

from dataclasses import replace
from pathlib import Path

from tradita.language.formats.delimited_text import Row, with_names_first
from tradita.language.formats.workbooks import read_rows
from tradita.language.language import Language
from tradita.language.support.errors import TraditaError, at
from tradita.language.support.files import read_bytes

_NOT_RANKED = ("", "0", "0.0", "na", "false", "-")


def with_a_priori_rankings(language: Language, path: str | Path) -> Language:
    """Add the rankings of OTSoft's matrix, where a mark puts the row above the column."""
    with at(path):
        rows = with_names_first(read_rows(read_bytes(Path(path)), columns=2))
        while rows and rows[0].cells[0]:  # a title; the header's corner is blank
            del rows[0]
        if len(rows) < 2:
            raise TraditaError(
                "no matrix found. Its header is a blank cell and then the constraints, and each "
                "row starts with a constraint"
            )
        header, body = rows[0], rows[1:]
        above = [_constraint(language, row.cells[0], row.line) for row in body]
        remarks = _remarks(language, header)
        pairs = [
            (higher, _constraint(language, header.cell(column), row.line))
            for higher, row in zip(above, body, strict=True)
            for column, cell in enumerate(row.cells)
            if column and column not in remarks and cell.casefold() not in _NOT_RANKED
        ]
        notes = [
            f"The a priori rankings' column '{header.cells[c]}' was left aside." for c in remarks
        ]
        return replace(
            language, a_priori=(*language.a_priori, *pairs), notes=(*language.notes, *notes)
        )


def _find(language: Language, title: str) -> int | None:
    """Find a constraint in any letter case, unless two constraints differ only in that."""
    names = language.constraint_names
    alike = {k for name, k in names.positions.items() if name.casefold() == title.casefold()}
    return alike.pop() if len(alike) == 1 else names.get(title)


def _constraint(language: Language, title: str, line: int) -> int:
    with at(f"line {line}"):
        return language.constraint_names[title] if (c := _find(language, title)) is None else c


def _remarks(language: Language, header: Row) -> list[int]:
    """Give the columns that are left over once each constraint has one: none is a misspelling."""
    found = [_find(language, title) for title in header.cells]
    complete = len(set(found) - {None}) == len(language.constraints)
    return [c for c, title in enumerate(header.cells) if complete and title and found[c] is None]
