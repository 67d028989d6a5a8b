"""From a text to rows of cells, and back."""

import csv
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from tradita.language.language import MAX_CANDIDATES, MAX_CELLS
from tradita.language.support.errors import TraditaError, refuse_above, unknown
from tradita.language.tableau import one_spelling

HEADER_SEARCH = 50  # rows that may stand above a header

_QUOTED = re.compile(r'(^|[\t;,|])"(?:[^"]|"")*+"(?=$|[\t;,|])')
_WORD = re.compile(r'"([^"]*)"(?!\S)|(\S+)')
_BLANK_IN_PANDAS = re.compile(r"^Unnamed: \d+$")
_FORMULA = r"'*[=+\-@\t\r]"


class Row(NamedTuple):
    line: int
    cells: list[str]

    def cell(self, column: int | None) -> str:
        """Rows may be short: what is missing is blank."""
        return self.cells[column] if column is not None and column < len(self.cells) else ""


def split_text(text: str, columns: int) -> list[Row]:
    """Split a delimited text of at least so many columns into its filled rows."""
    lines = text.split("\n")
    refuse_above(MAX_CELLS // 10, len(lines), "lines")
    head = [_QUOTED.sub(r"\1", line) for line in lines[:2000] if line.strip()]

    def fit(separator: str) -> int:
        return sum(line.count(separator) >= columns - 1 for line in head)

    # Commas also stand in names and numbers, so a tab or a semicolon that fits most lines wins.
    best = max(map(fit, "\t;,|"))
    separator = next(s for s in "\t;,|" if fit(s) >= 0.6 * best)
    if best == 0:
        words = (_WORD.findall(line) for line in lines)
        return _under_their_titles(tidy_rows([a or b for a, b in row] for row in words))
    # A line break typed inside a cell counts as a space. A lone quote mark may be stress instead.
    within = f'(?:[^"\n]|"")*+|[^"{separator}]*+'
    quoted = f'(?<![^{separator}\n])"(?:{within})"(?![^{separator}\n])'
    lines = re.sub(quoted, lambda cell: cell[0].replace("\n", " "), text).split("\n")
    return _under_their_titles(tidy_rows(_split(line, separator) for line in lines))


def _under_their_titles(rows: list[Row]) -> list[Row]:
    """R's write.table numbers the rows, and leaves that column out of the header."""
    if len(rows) > 2 and (titles := rows[0].cells)[0] and not titles[0].isdecimal():
        body = enumerate((row.cells for row in rows[1:]), 1)
        if all(cells[0] == str(k) and len(cells) == len(titles) + 1 for k, cells in body):
            titles.insert(0, "")
    return rows


def _split(line: str, separator: str) -> list[str]:
    if '"' not in line:
        return line.split(separator)
    try:
        return next(csv.reader([line], delimiter=separator, strict=True, skipinitialspace=True))
    except csv.Error:  # the quote mark is part of a form: it marks stress
        return line.split(separator)


def tidy_rows(rows: Iterable[Sequence[object]]) -> list[Row]:
    """Strip each cell, and drop empty rows and the empty margins to the left and right."""
    filled, spelling = list[Row](), one_spelling()
    for line, values in enumerate(rows, 1):
        cells = ["" if value is None else str(value).strip().replace("\n", " ") for value in values]
        if not filled:
            cells = [_BLANK_IN_PANDAS.sub("", cell) for cell in cells]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            cells = cells if all(map(str.isascii, cells)) else list(map(spelling, cells))
            filled.append(Row(line, cells))
            refuse_above(5 * MAX_CANDIDATES, len(filled), "rows")
    while filled and not any(row.cells[0] for row in filled):
        for row in filled:
            del row.cells[0]
    return filled


def with_names_first(rows: list[Row]) -> list[Row]:
    """Move a square matrix's column of names to the front, if it stands last."""
    for k, header in enumerate(rows[:HEADER_SEARCH]):
        body, size = rows[k + 1 :], len(rows) - k - 1
        names = [row.cell(size) for row in body] if size <= len(header.cells) else []
        named = len(names) > 1 and all(name and not name.isdecimal() for name in names)
        if named and sorted(names) == sorted(header.cells[:size]):
            moved = (Row(row.line, [row.cells[size], *row.cells[:size]]) for row in body)
            return [Row(header.line, ["", *header.cells[:size]]), *moved]
    return rows


def plain_title(cell: str) -> str:
    return re.sub(r"[\s._-]", "", cell).casefold()


def column_named(header: Row, name: str | int, width: int) -> int:
    """Find the column that a user means, by its title or by its number from 1."""
    if name in header.cells:
        return header.cells.index(str(name))
    if str(name).isdecimal():
        if not 1 <= int(name) <= width:
            raise TraditaError(f"there is no column {name}: the table has {width}")
        return int(name) - 1
    if (title := plain_title(str(name))) not in (titles := list(map(plain_title, header.cells))):
        raise unknown("column", name, filter(None, header.cells))
    return titles.index(title)


def find_columns(row: Row, titles: Mapping[str, Sequence[str]]) -> dict[str, int]:
    """Find the first column with one of each role's titles, in any letter case and spacing."""
    plain = list(map(plain_title, row.cells))
    found = {role: [k for k, cell in enumerate(plain) if cell in titles[role]] for role in titles}
    return {role: columns[0] for role, columns in found.items() if columns}


def under_titles(
    rows: list[Row], titles: Mapping[str, Sequence[str]]
) -> tuple[Row, dict[str, int], list[Row]] | None:
    """Find the first row that has a title for every role. Give it, its columns and what follows."""
    for k, row in enumerate(rows[:HEADER_SEARCH]):
        if len(columns := find_columns(row, titles)) == len(titles):
            return row, columns, rows[k + 1 :]
    return None


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def joined_text(rows: Iterable[Sequence[str]], separator: str) -> str:
    """Write rows. Between commas, a name is quoted if anything in it could separate cells."""
    needs_quotes = re.compile('["\t]' if separator == "\t" else '["\t;,|]')

    def written(cell: str) -> str:
        cell = cell.replace("\n", " ")
        return quoted(cell) if needs_quotes.search(cell) else cell

    return "".join(separator.join(map(written, row)) + "\n" for row in rows)


def shield(name: str) -> str:
    """Put an apostrophe before a name that a spreadsheet would take for a formula."""
    return "'" + name if re.match(_FORMULA, name) else name


def unshield(cell: str) -> str:
    return cell[1:] if re.match("'" + _FORMULA, cell) else cell
