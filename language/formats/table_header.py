"""Find the rows at the top of a table of tableaux: its names, abbreviations and weights."""

from typing import NamedTuple

from pydantic import Field

from tradita.language.formats.delimited_text import (
    HEADER_SEARCH,
    Row,
    column_named,
    find_columns,
    plain_title,
)
from tradita.language.formats.numbers import looks_like_marks, looks_like_number
from tradita.language.support.errors import TraditaError
from tradita.language.support.sections import Section

INPUTS = ("input", "inputs", "ur", "underlying", "underlyingform")
CANDIDATES = ("output", "outputs", "candidate", "candidates", "cand")
SURFACES = ("form", "sr", "surface", "surfaceform", "overt", "overtform")
# From the fullest kind of count to the poorest.
FREQUENCIES = ("frequency", "frequencies", "freq", "count", "counts", "tokens", "observed")
PROBABILITIES = ("probability", "probabilities", "prob", "obsprob", "proportion", "percent")
WINNERS = ("winner", "winners", "optimal", "optimum", "opt")
SHORT_COUNTS = ("n", "obs", "p")  # a constraint may well have one of these names
COUNTS = (*FREQUENCIES, *PROBABILITIES, *WINNERS, *SHORT_COUNTS)
_WEIGHTS = ("", "xweightx", "w", "weight", "weights", "weights:", "rank", "ranks")
_ROLES = {"input": INPUTS, "form": CANDIDATES + SURFACES}

Column = str | int


class Columns(Section):
    input: Column | None = Field(None, description="The inputs.")
    form: Column | None = Field(None, description="The forms that a listener hears.")
    frequency: Column | None = Field(None, description='The counts of forms, or "none".')
    parse: Column | None = Field(None, description="The hidden structure of each candidate.")
    input_frequency: Column | None = Field(None, description="How often each input is used.")
    constraints: list[Column] | None = Field(
        None, description="All the constraints. Other columns are then left aside."
    )
    ignore: list[Column] = Field([], description="Columns to leave aside.")


class Header(NamedTuple):
    names: Row
    abbreviations: Row  # no cells if there is no such row
    weights: Row  # likewise
    roles: dict[str, int]  # of "input" and "form"; in OTSoft's shape, of "frequency" too
    body: list[Row]

    @property
    def width(self) -> int:
        return max(len(row.cells) for row in (self.names, self.abbreviations, *self.body))

    def title(self, column: int) -> str:
        return self.names.cell(column) or self.abbreviations.cell(column)


class NoHeaderError(TraditaError):
    """The file does not look like tableaux at all."""


_NO_ROW = Row(0, [])
_OTSOFT = {"input": 0, "form": 1, "frequency": 2}


def find_header(rows: list[Row], asked: Columns) -> Header:
    width = max((len(row.cells) for row in rows), default=0)
    for k, row in enumerate(rows[:HEADER_SEARCH]):
        below = rows[k + 1 : k + 5]
        if roles := _roles(row, below, asked, width):
            return _complete(row, rows[k - 1] if k else _NO_ROW, rows[k + 1 :], roles)
    if asked.given("input", "form") and rows:  # say which name was not found
        for name in filter(None, (asked.input, asked.form)):
            column_named(max(rows[:HEADER_SEARCH], key=lambda row: len(row.cells)), name, width)
    raise NoHeaderError(
        "no header found. A table of tableaux starts with constraint names from its fourth "
        "column on, or with the titles input, output, frequency and the constraint names. "
        "Tabs, commas or semicolons separate the cells"
    )


def _roles(row: Row, below: list[Row], asked: Columns, width: int) -> dict[str, int] | None:
    """Give the columns of inputs and forms, if this row can be the header."""
    if _has_blank_corner(row) and any(other.cell(1) for other in below):
        after = below[0]
        is_titled = len(find_columns(after, _ROLES)) == 2 and not _has_blank_corner(after)
        names_follow = (is_titled or _has_blank_corner(after)) and not _all_numbers(after.cells[3:])
        # Weights may stand above the names, and a title may have a cell far to the right.
        above_names = _all_numbers(row.cells[3:]) or (
            is_titled and len(after.cells) > len(row.cells)
        )
        return None if names_follow and above_names else dict(_OTSOFT)

    roles = find_columns(row, _ROLES)
    for role in _ROLES:
        if (name := getattr(asked, role)) is not None:
            try:
                roles[role] = column_named(row, name, width)
            except TraditaError:
                return None
    if (
        len(roles) == 2
        and len(row.cells) > 2
        and not _all_numbers(row.cells[max(roles.values()) + 1 :])
    ):
        return roles
    # OTSoft ignores its three corner cells, so people label them as they like.
    words = (
        len(row.cells) > 3 and all(row.cells[:2]) and not any(map(looks_like_marks, row.cells[2:]))
    )
    data = [other for other in below if other.cell(1)]
    if words and data and all(not c or looks_like_marks(c) for c in data[-1].cells[2:4]):
        return {"input": 0, "form": 1}
    return None


def _complete(names: Row, above: Row, body: list[Row], roles: dict[str, int]) -> Header:
    abbreviations, weights = _NO_ROW, above if _is_weights(above, roles) else _NO_ROW
    while body:
        row = body[0]
        is_titled = len(find_columns(row, _ROLES)) == 2 and not looks_like_marks(row.cell(2) or "0")
        repeats = row.cells[:3] == names.cells[:3] or not any(row.cells[:3])
        if not weights.cells and _is_weights(row, roles) and row.cells[3:] != names.cells[3:]:
            weights = row
        elif not abbreviations.cells and (repeats or is_titled):
            abbreviations = row
        else:
            break
        body = body[1:]
    if abbreviations.cells and (roles["input"], roles["form"]) == (0, 1):
        roles = _OTSOFT if plain_title(names.cell(2)) in ("", *COUNTS) else roles
    # In a sheet that was typed by hand, each tableau may have the header again.
    body = [row for row in body if row.cells not in (names.cells, abbreviations.cells)]
    return Header(names, abbreviations, weights, dict(roles), body)


def _is_weights(row: Row, roles: dict[str, int]) -> bool:
    """Numbers that belong to no candidate, perhaps after a label."""
    last = max(roles["input"], roles["form"])
    labels = row.cells[: last + 1]
    rest = [c for c in row.cells[last + 1 :] if c.casefold() not in _WEIGHTS]
    form = row.cell(roles["form"]).casefold()
    is_label = form in ("", "xweightx") or (form in _WEIGHTS and not row.cell(roles["input"]))
    labelled = all(c.casefold() in _WEIGHTS or "weight" in c.casefold() for c in labels)
    return is_label and labelled and _all_numbers(rest)


def _has_blank_corner(row: Row) -> bool:
    return len(row.cells) > 3 and not any(row.cells[1:3])


def _all_numbers(cells: list[str]) -> bool:
    return any(cells) and all(map(looks_like_number, filter(None, cells)))
