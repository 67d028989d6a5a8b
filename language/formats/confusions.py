"""A table of confusions: how often each form is heard as another."""

from collections import Counter
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

from tradita.language.formats.delimited_text import find_columns, under_titles
from tradita.language.formats.numbers import Numbers
from tradita.language.formats.table_header import INPUTS, PROBABILITIES
from tradita.language.formats.workbooks import read_rows
from tradita.language.support.errors import TraditaError, at
from tradita.language.support.files import read_bytes

_TITLES = {
    "form": ("form", "said", "spoken"),
    "heard": ("heard", "heardas", "heardform", "perceived"),
    "probability": (*PROBABILITIES, "p", "chance"),
}
_ROUNDING = 0.02  # by so much, rounded chances may add up to more than 1


class Confusion(NamedTuple):
    line: int
    form: str
    heard: str
    probability: float


def read_confusions(path: Path) -> list[Confusion]:
    table = under_titles(read_rows(read_bytes(path), columns=3), _TITLES)
    if table is None or not table[2]:
        raise TraditaError("there should be the titles form, heard and probability, and then rows")
    header, columns, body = table
    if find_columns(header, {"input": INPUTS}):
        raise TraditaError("a confusion holds for every input. Delete the column of inputs")
    cells = [[row.cell(columns[role]) for role in _TITLES] for row in body]
    number, totals = Numbers(chance for *_, chance in cells), Counter[str]()
    confusions: dict[tuple[str, str], Confusion] = {}
    for row, (form, heard, chance) in zip(body, cells, strict=True):
        with at(f"line {row.line}"):
            pair = normalize("NFC", form), normalize("NFC", heard)
            if not (form and heard and chance and number(chance) >= 0):
                raise TraditaError("a row needs two forms, and a probability from 0 to 1")
            if pair in confusions:
                raise TraditaError(f"[{form}] and [{heard}] stand in line {confusions[pair].line}")
            confusions[pair] = Confusion(row.line, *pair, number(chance))
            totals[pair[0]] += number(chance)  # type: ignore[assignment]
            if totals[pair[0]] > 1 + _ROUNDING:
                raise TraditaError(f"the probabilities for [{form}] add up to more than 1")
    for form, heard in confusions:
        if form == heard and totals[form] < 1 - _ROUNDING:
            raise TraditaError(
                f"line {confusions[form, heard].line}: with a row for hearing [{form}] right, its "
                "probabilities must add up to 1"
            )
    return list(confusions.values())
