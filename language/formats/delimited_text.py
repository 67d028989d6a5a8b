"""From a file to rows of cells, and from a cell to a number."""

import csv
import io
import re
import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from tradita.language.language import MAX_CANDIDATES, MAX_CELLS
from tradita.language.support.errors import TraditaError, refuse_above
from tradita.language.support.files import MAX_FILE_BYTES, decode

HEADER_SEARCH = 50  # rows that may stand above a header

_FORMULA = r"'*[=+\-@\t\r]"
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", re.ASCII)
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([., '’\u00a0\u202f])\d{3}(\1\d{3})*([.,]\d+)?")
_DECIMAL = re.compile(r"[+-]?\d*([.,])\d+")


class Row(NamedTuple):
    line: int
    cells: list[str]

    def cell(self, column: int | None) -> str:
        """Rows may be short: what is missing is blank."""
        return self.cells[column] if column is not None and column < len(self.cells) else ""


def read_rows(data: bytes, columns: int) -> list[Row]:
    """Split a spreadsheet or a delimited text of at least so many columns into its filled rows."""
    if data.startswith(b"PK\x03\x04"):
        return tidy_rows(_sheet(data))
    text = decode(data)
    lines = text.split("\n")
    refuse_above(MAX_CELLS // 10, len(lines), "lines")
    head = [line for line in lines[:2000] if line.strip()]

    def fit(separator: str) -> int:
        return sum(line.count(separator) >= columns - 1 for line in head)

    # Commas also stand in names and numbers, so a tab or a semicolon that fits most lines wins.
    best = max(map(fit, "\t;,|"))
    separator = next(s for s in "\t;,|" if fit(s) >= 0.6 * best)
    if best == 0:
        return tidy_rows(line.split() for line in lines)
    # A line break typed inside a cell counts as a space. A lone quote mark may be stress instead.
    quoted = f'(?<![^{separator}\n])"[^"{separator}]*+"(?![^{separator}\n])'
    lines = re.sub(quoted, lambda cell: cell[0].replace("\n", " "), text).split("\n")
    return tidy_rows(_split(line, separator) for line in lines)


def _split(line: str, separator: str) -> list[str]:
    if '"' not in line:
        return line.split(separator)
    try:
        return next(csv.reader([line], delimiter=separator, strict=True, skipinitialspace=True))
    except csv.Error:  # the quote mark is part of a form: it marks stress
        return line.split(separator)


def _sheet(data: bytes) -> Iterator[Sequence[object]]:
    import openpyxl

    try:
        unpacked = sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).infolist())
        refuse_above(4 * MAX_FILE_BYTES, unpacked, "bytes in the unpacked workbook")
        book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
    except (zipfile.BadZipFile, KeyError, OSError, SyntaxError):
        raise TraditaError("this is not an .xlsx workbook. Save it as .xlsx or CSV") from None
    for sheet in book.worksheets:
        sheet.reset_dimensions()
    filled = [s for s in book.worksheets if any(any(row) for row in s.iter_rows(values_only=True))]
    if len(filled) > 1:
        titles = ", ".join(sheet.title for sheet in filled)
        raise TraditaError(f"several sheets hold data ({titles}). Save the one you mean by itself")
    return filled[0].iter_rows(values_only=True) if filled else iter(())


def tidy_rows(rows: Iterable[Sequence[object]]) -> list[Row]:
    """Strip each cell, and drop empty rows and the empty margins to the left and right."""
    filled = []
    for line, values in enumerate(rows, 1):
        cells = ["" if value is None else str(value).strip().replace("\n", " ") for value in values]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            filled.append(Row(line, cells))
            refuse_above(5 * MAX_CANDIDATES, len(filled), "rows")
    while filled and not any(row.cells[0] for row in filled):
        for row in filled:
            del row.cells[0]
    return filled


def find_columns(row: Row, titles: Mapping[str, Sequence[str]]) -> dict[str, int]:
    """Find the first column with one of each role's titles, in any letter case and spacing."""
    plain = [re.sub(r"[\s._-]", "", cell).casefold() for cell in row.cells]
    found = {role: [k for k, cell in enumerate(plain) if cell in titles[role]] for role in titles}
    return {role: columns[0] for role, columns in found.items() if columns}


class Numbers:
    """Reads one file's numbers. Its other cells tell whether 1,234 has a decimal comma."""

    def __init__(self, cells: Iterable[str]) -> None:
        self._known = {"": 0.0}
        self._marks = {
            match[1]
            for cell in set(cells)
            if (match := _DECIMAL.fullmatch(cell)) and not _GROUPED.fullmatch(cell)
        }

    def __call__(self, cell: str) -> float:
        if cell not in self._known:
            self._known[cell] = self._read(cell)
        return self._known[cell]

    def _read(self, cell: str) -> float:
        text = cell.replace("−", "-").removesuffix("%").strip()
        if grouped := _GROUPED.fullmatch(text):
            mark = grouped[1]
            if grouped[2] or grouped[3] or mark not in ".,":
                text = text.replace(mark, "")
            elif self._marks != {mark} and (mark == "," or self._marks):
                raise TraditaError(
                    f"'{cell}' could be {text.replace(mark, '')} or a fraction. Write it with no "
                    "thousands separator, and use a decimal point throughout"
                )
        text = text.replace(",", ".")
        if not _NUMBER.fullmatch(text) or abs(float(text)) > 1e100:
            raise TraditaError(f"'{cell}' is not a number")
        return float(text) / (100 if cell.endswith("%") else 1)


def shield(name: str) -> str:
    """Put an apostrophe before a name that a spreadsheet would take for a formula."""
    return "'" + name if re.match(_FORMULA, name) else name


def unshield(cell: str) -> str:
    return cell[1:] if re.match("'" + _FORMULA, cell) else cell
