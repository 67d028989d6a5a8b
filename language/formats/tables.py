"""Read tableaux from a table: OTSoft, OT-Help, maxent.ot, hgR, GLaPL, OTWorkplace and the like."""

from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from tradita.language.formats.delimited_text import Row, plain_title, unshield
from tradita.language.formats.numbers import MISSING, Numbers, looks_like_number
from tradita.language.formats.table_header import PROBABILITIES, Columns, find_header
from tradita.language.formats.table_layout import Layout, lay_out_table, unshield_constraint
from tradita.language.language import Language, check_size
from tradita.language.support.errors import TraditaError, at, some
from tradita.language.tableau import Tableau

_DITTO_MARKS = ('"', "''", "”", "“", "„", "〃")
_NOT_WINNING = ("false", "f", "no", "n", "l", "loser", "-", "na")


class _Entry(NamedTuple):
    line: int
    form: str
    parse: str
    tokens: float
    marks: tuple[float, ...]
    input_frequency: float | None


def has_tableaux(rows: list[Row], columns: Columns) -> bool:
    try:
        return bool(find_header(rows, columns).body)
    except TraditaError:
        return False


def read_table(rows: list[Row], columns: Columns) -> Language:
    rows = list(takewhile(_is_before_the_end, rows))
    header = find_header([row for row in rows if not _is_comment(row)], columns)
    check_size(len(header.body), 1)
    layout = lay_out_table(header, columns)
    check_size(len(header.body), len(layout.constraints))
    counted = (column for role, column in layout.roles.items() if role.endswith("frequency"))
    numeric = [*layout.constraints, *counted]
    cells = set(map(header.weights.cell, numeric)).union(*(layout.distinct[c] for c in numeric))
    number, notes = Numbers(cells), layout.notes
    if layout.marks_winners:
        _check_marks_of_winners(layout)
    if MISSING in cells:
        notes.append(f"{MISSING} among numbers was read as 0.")

    blocks: dict[str, list[list[_Entry]]] = {}
    for word, block in _blocks(layout, number, _continuations(layout, MISSING in cells)):
        blocks.setdefault(word, []).append(block)
    scattered = all(row.cell(layout.roles["input"]) for row in header.body)
    # MaxEnt_ABL writes violations as negative numbers.
    negated = "xweightx" in map(str.casefold, header.weights.cells)
    tableaux = [_tableau(word, blocks[word], scattered, -1 if negated else 1) for word in blocks]
    if only_negative(tableaux):
        raise TraditaError(
            "every violation is negative, so they could be penalties or rewards. "
            "Write penalties as positive numbers"
        )
    if not any(tableau.frequency for tableau in tableaux):  # no corpus: all inputs are alike
        tableaux = [Tableau(t.input, t.candidates, t.violations, t.forms) for t in tableaux]

    ranks = _weights(layout, number)
    probabilities = plain_title(header.names.cell(layout.roles.get("frequency"))) in PROBABILITIES
    maxent = ranks and (negated or probabilities or "computed" in layout.aside.values())
    if header.weights.cells and not negated:
        read = (
            f"read as {'MaxEnt weights' if maxent else 'ranks'}"
            if ranks
            else "left aside, because some constraints have none"
        )
        notes.append(f"The numbers in line {header.weights.line} were {read}.")
    short = map(header.abbreviations.cell, layout.constraints) if header.abbreviations.cells else ()
    return Language(
        tuple(layout.constraints.values()),
        tuple(tableaux),
        abbreviations=tuple(map(unshield_constraint, short) if layout.shielded else short),
        ranks=ranks,
        theory="maxent" if maxent else None,
        notes=tuple(notes),
    )


def only_negative(tableaux: Sequence[Tableau]) -> bool:
    marks = [tableau.violations for tableau in tableaux]
    return any((m < 0).any() for m in marks) and not any((m > 0).any() for m in marks)


def _is_before_the_end(row: Row) -> bool:
    return row.cells[0].casefold() != "[end of tableaux]" or bool(row.cell(1))


def _marks_a_winner(cell: str) -> bool:
    return bool(cell) and not looks_like_number(cell) and cell.casefold() not in _NOT_WINNING


def _check_marks_of_winners(layout: Layout) -> None:
    """Any one symbol may mark the winners. Of two, one may just as well mark the losers."""
    cells = [row.cell(layout.roles["frequency"]).casefold() for row in layout.header.body]
    marks = list(filter(_marks_a_winner, cells))
    if len(set(marks)) > 1 or 1 < len(marks) == len(cells):
        raise TraditaError(
            f"it is not clear which candidates win: they are marked {some(sorted(set(marks)))}. "
            "Write 1 beside each winner, and nothing beside the others"
        )


def _is_comment(row: Row) -> bool:
    return len(row.cells) == 1 and row.cells[0].startswith("#")


def _weights(layout: Layout, number: Numbers) -> tuple[float, ...] | None:
    cells = list(map(layout.header.weights.cell, layout.constraints))
    with at(f"line {layout.header.weights.line}"):
        return tuple(map(number, cells)) if all(cells) else None


def _continuations(layout: Layout, has_missing: bool) -> tuple[str, ...]:
    """The input cells that continue a tableau. R writes NA there too, if it does for numbers."""
    words = [row.cell(layout.roles["input"]) for row in layout.header.body]
    named = [word for word in words if word != MISSING]
    as_r_writes = (
        has_missing and words[:1] != [MISSING] and len(set(named)) == len(named) and all(named)
    )
    # A file that was written for a program has no ditto marks.
    for_programs = layout.shielded or layout.header.abbreviations.cells
    dittos = () if for_programs or (words[:1] and words[0] in _DITTO_MARKS) else _DITTO_MARKS
    return ("", *dittos, *[MISSING] * as_r_writes)


def _blocks(
    layout: Layout, number: Numbers, continuations: tuple[str, ...]
) -> Iterator[tuple[str, list[_Entry]]]:
    """Group consecutive rows by input.

    A blank input continues the tableau, and a blank form continues the form if there is a parse. So
    an input and a form may each stand on a row of their own, above their parses.
    """
    word, block, bare = "", list[_Entry](), False
    used = [*layout.roles.values(), *layout.constraints]
    for row in (row for row in layout.header.body if any(map(row.cell, used))):
        given = _name(row, layout, "input")
        if given not in continuations and given != word:
            if word:
                yield word, _filled(word, block, row)
            word, block = given, []
        with at(f"line {row.line}"):
            if not word:
                raise TraditaError("the first candidate has no input")
            if given and sum(map(bool, map(row.cell, used))) == 1:
                continue
            entry = _entry(row, layout, number)
            if not entry.form and not (entry.parse and block):
                raise TraditaError("this row has no candidate. Name one, or delete the row")
            if block and _sums_up(entry, block, row, layout):
                raise TraditaError(
                    f"the row '{entry.form}' seems to be no candidate. Delete it, or if it is one, "
                    "fill in its frequency and all its violations"
                )
        if not entry.form:
            above = block.pop() if bare else block[-1]
            entry = entry._replace(
                form=above.form,
                tokens=entry.tokens or above.tokens,
                input_frequency=entry.input_frequency or above.input_frequency,
            )
        bare = not (entry.parse or any(map(row.cell, layout.constraints)))
        block.append(entry)
    if word:
        yield word, _filled(word, block, row)


def _sums_up(entry: _Entry, above: list[_Entry], row: Row, layout: Layout) -> bool:
    """Whether a row holds totals or weights, under a label in the column of candidates."""
    if entry.form.casefold() not in ("total", "totals", "sum", "weight", "weights"):
        return False
    if not row.cell(layout.roles.get("frequency")):
        return any(mark % 1 for mark in entry.marks)
    unmarked = not any(map(row.cell, layout.constraints))
    return unmarked and entry.tokens >= sum(other.tokens for other in above) > 0


def _filled(word: str, block: list[_Entry], row: Row) -> list[_Entry]:
    if not block:
        raise TraditaError(
            f"line {row.line}: /{word}/ has no candidate. Name one, or delete its row"
        )
    return block


def _name(row: Row, layout: Layout, role: str) -> str:
    cell = row.cell(layout.roles.get(role))
    return unshield(cell) if layout.shielded else cell


def _entry(row: Row, layout: Layout, number: Numbers) -> _Entry:
    cell = row.cell(layout.roles.get("frequency"))
    weight = row.cell(layout.roles.get("input_frequency"))
    if layout.marks_winners and cell and not looks_like_number(cell):
        count = float(_marks_a_winner(cell))
    else:
        count = number.count(cell)
    if count < 0 or (weight and number.count(weight) < 0):
        raise TraditaError("a frequency cannot be negative")
    padded = row.cells + [""] * (len(layout.distinct) - len(row.cells))
    marks = tuple(map(number.marks, map(padded.__getitem__, layout.constraints)))
    form, parse = _name(row, layout, "form"), _name(row, layout, "parse")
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
