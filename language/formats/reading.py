"""Open a language's files, recognising each format by its content."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from tradita.language.formats.delimited_text import read_rows, tidy_rows
from tradita.language.formats.praat import read_praat
from tradita.language.formats.tables import read_table
from tradita.language.formats.tradita_json import JSON_MARK, read_json
from tradita.language.language import Language
from tradita.language.support.errors import TraditaError, at
from tradita.language.support.files import decode, read_bytes


def read_language(source: Any) -> Language:
    """Read tableaux in any format that Tradita knows.

    Parameters
    ----------
    source : path or DataFrame
        An OTSoft, Praat, maxent.ot or other file. Its content tells the format.

    Returns
    -------
    Language

    Examples
    --------
    >>> tradita.read_language("coda.csv")
    <Language coda: 2 inputs, 5 candidates, 3 constraints>
    """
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
            return read_json(text)
    return read_table(read_rows(data, columns=3))
