"""Rows of cells from a spreadsheet's file, whether that is a workbook or text."""

import io
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any

lazy import openpyxl

from tradita.language.formats.delimited_text import Row, split_text, tidy_rows
from tradita.language.support.errors import TraditaError, refuse_above, unknown
from tradita.language.support.files import MAX_FILE_BYTES, decode

_OLD_EXCEL = b"\xd0\xcf\x11\xe0"


def is_workbook(data: bytes) -> bool:
    if data.startswith(_OLD_EXCEL):
        raise TraditaError("this is an old Excel workbook (.xls). Save it as .xlsx or CSV")
    return data.startswith(b"PK\x03\x04")


def read_rows(data: bytes, columns: int) -> list[Row]:
    """Give the filled rows of a text of at least so many columns, or of the only such sheet."""

    def is_table(rows: list[Row]) -> bool:
        return any(len(row.cells) >= columns for row in rows)

    if is_workbook(data):
        return choose_sheet(data, None, is_table, "Save the one you mean by itself")[1]
    return split_text(decode(data), columns)


def choose_sheet(
    data: bytes, name: str | None, fits: Callable[[list[Row]], bool], remedy: str
) -> tuple[list[str], list[Row]]:
    """Take the sheet of this name, or else the only one that fits. Give any note, and its rows."""
    sheets = _sheets(data)
    if name is not None:
        titles = {title.casefold(): title for title in sheets}
        if name.casefold() not in titles:
            raise unknown("sheet", name, sheets)
        return [], sheets[titles[name.casefold()]]()
    # OTWorkplace keeps the tableaux on NAME.vt, and derives its other sheets from that one.
    wanted = [title for title in sheets if title.endswith(".vt")] or list(sheets)
    filled = {title: rows for title in wanted if (rows := sheets[title]())}
    fitting = filled if len(filled) == 1 else {t: rows for t, rows in filled.items() if fits(rows)}
    if len(fitting or filled) > 1:
        raise TraditaError(f"several sheets hold data ({', '.join(fitting or filled)}). {remedy}")
    title, rows = next(iter(fitting.items()), ("", []))
    others = len(filled) > 1 or len(wanted) < len(sheets)
    return [f"The sheet '{title}' was read, and the others were left aside."] * others, rows


def _sheets(data: bytes) -> Mapping[str, Callable[[], list[Row]]]:
    with _damage_reported():
        unpacked = sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).infolist())
        refuse_above(4 * MAX_FILE_BYTES, unpacked, "bytes in the unpacked workbook")
        book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)

    def rows(sheet: Any) -> list[Row]:
        with _damage_reported():
            sheet.reset_dimensions()
            return tidy_rows(sheet.iter_rows(values_only=True))

    return {sheet.title: partial(rows, sheet) for sheet in book.worksheets}


@contextmanager
def _damage_reported() -> Iterator[None]:
    try:
        yield
    except zipfile.BadZipFile, zlib.error, KeyError, OSError, SyntaxError:
        raise TraditaError("this is not an .xlsx workbook. Save it as .xlsx or CSV") from None
