"""Open a language's files, recognising each format by its content."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from tradita.language.formats.delimited_text import split_text, tidy_rows
from tradita.language.formats.praat import read_praat
from tradita.language.formats.table_header import Columns
from tradita.language.formats.tables import has_tableaux, read_table
from tradita.language.formats.tradita_json import is_language, read_json
from tradita.language.formats.workbooks import choose_sheet, is_workbook
from tradita.language.language import Language
from tradita.language.support.arguments import checked, checked_value
from tradita.language.support.errors import TraditaError, at
from tradita.language.support.files import decode, read_bytes
from tradita.language.support.sections import FileName


@checked
def read_language(
    source: Any, *, sheet: str | None = None, columns: Columns | None = None
) -> Language:
    """Read tableaux in any format that Tradita knows.

    Parameters
    ----------
    source : path or DataFrame
        An OTSoft, Praat, maxent.ot or other file. Its content tells the format.
    sheet : str, optional
        The sheet of a workbook. By default, the only one that holds tableaux.
    columns : dict, optional
        What a table's columns hold, as in `language.columns`. By default, that is worked out.

    Returns
    -------
    Language
        Its `notes` say what was left aside.

    Examples
    --------
    >>> tradita.read_language("coda.csv")
    <Language coda: 2 inputs, 5 candidates, 3 constraints>
    >>> tradita.read_language("coda.csv", columns={"ignore": ["*Complex"]}).constraints
    ('*Coda', 'Max')
    """
    if hasattr(source, "columns") and hasattr(source, "notna"):
        _refuse(sheet, "sheet", "a DataFrame has no sheets")
        cells = source.astype(object).where(source.notna(), None).to_numpy().tolist()
        return read_table(tidy_rows([list(source.columns), *cells]), columns or Columns())
    path = Path(checked_value("source", FileName, source))
    with at(path):
        return replace(_read(read_bytes(path), sheet, columns), name=path.stem)


def _read(data: bytes, sheet: str | None, columns: Columns | None) -> Language:
    if data.startswith(b"ooBinaryFile"):
        raise TraditaError(
            "this is a binary Praat file. Open it in Praat and choose 'Save as text file'"
        )
    asked = columns or Columns()
    if is_workbook(data):
        remedy = "Name one in language.sheet, or with --sheet"
        notes, rows = choose_sheet(data, sheet, lambda rows: has_tableaux(rows, asked), remedy)
        language = read_table(rows, asked)
        return replace(language, notes=(*notes, *language.notes))
    _refuse(sheet, "sheet", "this is no workbook")
    text = decode(data)
    is_praats = "ooTextFile" in text.lstrip().partition("\n")[0]
    if is_praats or is_language(text):
        _refuse(columns, "columns", "this is no table")
        return read_praat(text) if is_praats else read_json(text)
    return read_table(split_text(text, columns=3), asked)


def _refuse(setting: Any, name: str, why: str) -> None:
    if setting is not None:
        raise TraditaError(f"{name}: {why}")
