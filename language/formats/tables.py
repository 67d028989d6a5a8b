"""Read tableaux from a table: OTSoft, OT-Help, maxent.ot, hgR, GLaPL and MaxEnt_ABL."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from tradita.language.formats.delimited_text import (
    HEADER_SEARCH,
    Numbers,
    Row,
    find_columns,
    unshield,
)
from tradita.language.language import Language, check_size
from tradita.language.support.errors import TraditaError, at
from tradita.language.tableau import Tableau

_TITLES = {
    "input": ("input", "inputs", "ur", "underlying", "underlyingform"),
    "form": ("output", "outputs", "candidate", "candidates", "form", "sr", "surface", "overt"),
    "parse": ("hidden", "parse"),
    "count": (
        *("frequency", "frequencies", "freq", "count", "counts", "n", "observed", "winner"),
        *("probability", "prob", "obsprob"),
    ),
    "input frequency": ("tabprob",),
}
OWN_HEADER = ["input", "form", "frequency"]  # only Tradita's CSV shields its names
_STARS = re.compile(r"[*\s]*\*[*!\s]*")


@dataclass
class _Layout:
    columns: dict[str, int]
    constraints: dict[int, str]
    abbreviations: tuple[str, ...]
    shielded: bool


class _Entry(NamedTuple):
    line: int
    form: str
    parse: str
    tokens: float
    marks: tuple[float, ...]
    input_frequency: float | None


def read_table(rows: list[Row]) -> Language:
    rows = list(takewhile(lambda row: row.cells[0].casefold() != "[end of tableaux]", rows))
    layout, body = _find_header(rows)
    check_size(len(body), len(layout.constraints))
    number = Numbers(cell for row in body for cell in row.cells[2:])

    ranks, sign = None, 1.0
    if body and body[0].cell(layout.columns["input"]).casefold() == "xweightx":
        with at(f"line {body[0].line}"):
            ranks = tuple(number(body[0].cell(column)) for column in layout.constraints)
        body, sign = body[1:], -1.0

    blocks: dict[str, list[list[_Entry]]] = {}
    for word, block in _blocks(body, layout, number):
        blocks.setdefault(word, []).append(block)
    scattered = all(row.cell(layout.columns["input"]) for row in body)
    tableaux = [_tableau(word, blocks[word], scattered, sign) for word in blocks]
    marks = [tableau.violations for tableau in tableaux]
    if any((m < 0).any() for m in marks) and not any((m > 0).any() for m in marks):
        raise TraditaError(
            "every violation is negative, so they could be penalties or rewards. "
            "Write penalties as positive numbers"
        )
    if not any(tableau.frequency for tableau in tableaux):  # no corpus: all inputs are alike
        tableaux = [Tableau(t.input, t.candidates, t.violations, t.forms) for t in tableaux]
    names = tuple(layout.constraints.values())
    theory = "maxent" if ranks else None  # only MaxEnt_ABL's tables carry weights
    return Language(
        names, tuple(tableaux), abbreviations=layout.abbreviations, ranks=ranks, theory=theory
    )


def _find_header(rows: list[Row]) -> tuple[_Layout, list[Row]]:
    for position, header in enumerate(rows[:HEADER_SEARCH]):
        columns = find_columns(header, _TITLES)
        if "input" in columns and "form" in columns:
            if "count" not in columns and not header.cell(2) and len(header.cells) > 3:
                columns["count"] = 2
            if "count" not in columns:
                raise TraditaError(
                    f"line {header.line}: no column is titled 'frequency'. "
                    "Give it that title, or add an empty one"
                )
        elif len(header.cells) > 3 and not any(header.cells[1:3]):
            columns = {"input": 0, "form": 1, "count": 2}
        else:
            continue
        body = rows[position + 1 :]
        short = Row(0, [])
        if body and (not any(body[0].cells[:3]) or body[0].cells[:3] == header.cells[:3]):
            short = body.pop(0)
        shielded = header.cells[:3] == OWN_HEADER
        constraints = {
            column: unshield(name) if shielded else name
            for column in range(max(len(header.cells), len(short.cells)))
            if column not in columns.values()
            and (name := header.cell(column) or short.cell(column))
        }
        if not constraints:
            raise TraditaError(f"line {header.line}: the header names no constraints")
        abbreviations = tuple(map(short.cell, constraints)) if short.cells else ()
        return _Layout(columns, constraints, abbreviations, shielded), body
    raise TraditaError(
        "no header found. A table of tableaux starts with constraint names from its fourth "
        "column on, or with the titles input, output, frequency and the constraint names. "
        "Tabs, commas or semicolons separate the cells"
    )


def _blocks(
    body: list[Row], layout: _Layout, number: Numbers
) -> Iterator[tuple[str, list[_Entry]]]:
    """Group consecutive rows by input. A blank input continues the tableau."""
    named = {*layout.columns.values(), *layout.constraints}
    first, width = min(named), max(named) + 1
    gaps = [column for column in range(first, width) if column not in named]
    word, block = "", list[_Entry]()
    for row in body:
        if len(row.cells) == 1 and row.cells[0].startswith("#"):
            continue
        with at(f"line {row.line}"):
            for column in *gaps, *range(width, len(row.cells)):
                if row.cell(column):
                    raise TraditaError(
                        f"'{row.cell(column)}' stands in column {column + 1}, which has no "
                        "constraint name"
                    )
            given = _name(row, layout, "input")
            if not given and not word:
                raise TraditaError("the first candidate has no input")
            entry = _entry(row, layout, number)
        if given and given != word:
            if block:
                yield word, block
            word, block = given, []
        block.append(entry)
    if block:
        yield word, block


def _name(row: Row, layout: _Layout, role: str) -> str:
    cell = row.cell(layout.columns.get(role))
    return unshield(cell) if layout.shielded else cell


def _entry(row: Row, layout: _Layout, number: Numbers) -> _Entry:
    form = _name(row, layout, "form")
    if not form:
        raise TraditaError("this row has no candidate. Name one, or delete the row")
    count = number(row.cell(layout.columns["count"]))
    weight = row.cell(layout.columns.get("input frequency"))
    if count < 0 or number(weight) < 0:
        raise TraditaError("a frequency cannot be negative")
    marks = tuple(
        cell.count("*")
        if "*" in cell and _STARS.fullmatch(cell)
        else number(cell.rstrip("!") or cell)
        for cell in map(row.cell, layout.constraints)
    )
    parse = _name(row, layout, "parse")
    return _Entry(row.line, form, parse, count, marks, number(weight) if weight else None)


def _tableau(word: str, blocks: list[list[_Entry]], scattered: bool, sign: float) -> Tableau:
    """Merge an input's blocks. Rows that repeat a candidate add to its frequency."""

    def candidate(entry: _Entry) -> tuple[str, str, tuple[float, ...]]:
        return entry.form, entry.parse, entry.marks

    first = set(map(candidate, blocks[0]))
    seen = {key[:2]: key for key in first}
    for block in blocks[1:]:
        keys = set(map(candidate, block))
        # Where each row names its input, the rows may have been sorted by another column.
        if keys != first and not (scattered and all(seen.setdefault(k[:2], k) == k for k in keys)):
            raise TraditaError(
                f"line {block[0].line}: the input /{word}/ already stands at line "
                f"{blocks[0][0].line}, with other candidates or violations. Rename one of them"
            )

    entries = [entry for block in blocks for entry in block]
    counts = dict.fromkeys(map(candidate, entries), 0.0)
    for entry in entries:
        counts[candidate(entry)] += entry.tokens
    observed: dict[str, float] = {}
    for (form, parse, _), count in counts.items():
        earlier = observed.get(form, 0.0)
        if parse and earlier and count and earlier != count:
            raise TraditaError(
                f"line {entries[0].line}: the parses of [{form}] for /{word}/ have different "
                "frequencies. Give each the frequency of the form"
            )
        observed[form] = max(earlier, count) if parse else earlier + count

    weights = {entry.input_frequency for entry in entries} - {None}
    if len(weights) > 1:
        raise TraditaError(f"line {entries[0].line}: /{word}/ has more than one tab.prob")
    frequency = sum(observed.values())
    return Tableau(
        word,
        tuple(parse or form for form, parse, _ in counts),
        sign * np.array([marks for _, _, marks in counts], dtype=float) + 0.0,
        tuple(form for form, _, _ in counts),
        (weights.pop() or 0.0) if weights and frequency else frequency,
        observed,
    )
