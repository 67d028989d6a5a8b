"""Decide what each column of a table of tableaux holds.

A title alone never decides, because Parse, N and P are also names of constraints. A column's cells
and its position must agree with its title. Where they cannot tell, the user is asked.
"""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cache, cached_property

import numpy as np

from tradita.language.formats.delimited_text import Row, column_named, plain_title, shield
from tradita.language.formats.numbers import MISSING, Numbers, looks_like_marks, looks_like_number
from tradita.language.formats.table_header import (
    CANDIDATES,
    COUNTS,
    FREQUENCIES,
    PROBABILITIES,
    SHORT_COUNTS,
    SURFACES,
    WINNERS,
    Column,
    Columns,
    Header,
)
from tradita.language.language import MAX_CELLS
from tradita.language.support.errors import TraditaError, refuse_above

OWN_HEADER = ["input", "form", "frequency"]  # only under these titles are names shielded
_HIDDEN = ("hidden", "hr", "hiddenstructure")
_COMPUTED = (
    *("h", "harmony", "score", "penalty", "eh", "e^h", "e^(h)", "exp(h)", "exph", "eharmony"),
    *("maxent", "maxentvalue", "p*", "z", "p", "lnp", "ln(p)", "logp", "log(p)", "logprob", "ll"),
    *("pred", "predprob", "error", *PROBABILITIES),
)
_COMPUTED_WORDS = re.compile("predicted|expected|observed|probability|likelihood|total")
_RESERVED = frozenset((*_HIDDEN, *COUNTS, *SURFACES, "tabprob"))


@dataclass
class Layout:
    header: Header
    roles: dict[str, int]  # input, form, and perhaps frequency, parse and input_frequency
    distinct: list[set[str]]  # the cells that stand in each column, below the header
    constraints: dict[int, str] = field(default_factory=dict)
    aside: dict[int, str] = field(default_factory=dict)  # each with the reason
    notes: list[str] = field(default_factory=list)

    @cached_property
    def shielded(self) -> bool:
        return self.header.names.cells[:3] == OWN_HEADER

    @cached_property
    def marks_winners(self) -> bool:
        """Whether any symbol in the column of counts marks a winner."""
        return plain_title(self.header.names.cell(self.roles.get("frequency"))) in WINNERS


def _sounds_computed(title: str) -> bool:
    return title in _COMPUTED or bool(_COMPUTED_WORDS.search(title))


def _is_reserved(title: str) -> bool:
    return title in _RESERVED or _sounds_computed(title)


def shield_constraint(name: str) -> str:
    """Put an apostrophe before a name that would pass for a formula, or for another column."""
    return "'" + name if _is_reserved(plain_title(name.lstrip("'"))) else shield(name)


def unshield_constraint(title: str) -> str:
    return title[1:] if title[:1] == "'" and shield_constraint(title[1:]) == title else title


def lay_out_table(header: Header, asked: Columns) -> Layout:
    return _Columns(header, asked).layout


class _Columns:
    """Each step takes some columns out of `open`. Those that are left are the constraints."""

    def __init__(self, header: Header, asked: Columns) -> None:
        self.width, body = header.width, [row.cells for row in header.body]
        refuse_above(2 * MAX_CELLS, self.width * len(body), "cells in the table")
        distinct = [{cells[c] for cells in body if c < len(cells)} for c in range(self.width)]
        self.header, self.layout = header, Layout(header, dict(header.roles), distinct)
        self.roles, self.otsoft = self.layout.roles, "frequency" in header.roles
        self.titles = [plain_title(header.title(c)) for c in range(self.width)]
        self.cells = cache(lambda c: self.layout.distinct[c] - {"", MISSING})
        stated = self._take_stated(asked)
        if not self.otsoft:
            self._find_roles(asked)
        if stated is None:
            self._leave_aside()
        else:
            self.layout.aside |= dict.fromkeys(self.open, "")
        self._name_constraints(self.open if stated is None else stated, stated is None)

    @property
    def open(self) -> list[int]:
        taken = {*self.roles.values(), *self.layout.aside, *self.layout.constraints}
        return [
            c
            for c in range(self.width)
            if c not in taken and (self.header.title(c) or self.cells(c))
        ]

    @cached_property
    def _is_mirrored(self) -> bool:
        """Whether the constraints must stand left of the inputs, with no numbers to the right."""
        return all(c < self.roles["input"] or self._is_text(c) for c in self.open)

    def _called(self, column: int) -> str:
        return f"'{title}'" if (title := self.header.title(column)) else f"column {column + 1}"

    def _is_text(self, column: int) -> bool:
        """One stray word among numbers is a mistake, and so is a mark such as x."""
        words = [cell for cell in self.cells(column) if not looks_like_marks(cell)]
        return 2 * len(words) > len(self.cells(column)) and max(map(len, words)) > 1

    def _has_fractions(self, column: int) -> bool:
        return any(re.search(r"[.,]\d*[1-9]|%|[eE]-", cell) for cell in self.cells(column))

    def _take_stated(self, asked: Columns) -> list[int] | None:
        def find(name: Column) -> int:
            return column_named(
                Row(0, list(map(self.header.title, range(self.width)))), name, self.width
            )

        for role in "input", "form", "frequency", "parse", "input_frequency":
            if (name := getattr(asked, role)) == "none":
                self.roles.pop(role, None)
            elif name is not None:
                self.roles[role] = find(name)
        self.layout.aside |= dict.fromkeys(map(find, asked.ignore), "")
        stated = None if asked.constraints is None else list(map(find, asked.constraints))
        self.layout.constraints |= dict.fromkeys(stated or (), "")
        used = [*self.roles.values(), *self.layout.aside, *self.layout.constraints]
        if twice := [c for c in used if used.count(c) > 1]:
            raise TraditaError(f"{self._called(twice[0])} cannot hold two things")
        return stated

    def _find_roles(self, asked: Columns) -> None:
        roles, titles = self.roles, self.titles
        for c in self.open:
            if titles[c] == "tabprob":
                roles.setdefault("input_frequency", c)
        if asked.frequency is None:
            roles["frequency"] = self._counts()
        front = roles.get("frequency", roles["form"] + 1)
        for c in self.open:
            if "parse" in roles or c < roles["input"]:
                continue
            kinds = {titles[c] in SURFACES, titles[roles["form"]] in SURFACES}
            beside = c == roles["form"] + 1 and c + 1 == front
            if titles[c] in CANDIDATES + SURFACES and len(kinds) == 2 and asked.form is None:
                # GLaPL's candidates are parses, if a column gives their surface forms.
                if beside or self._is_text(c):
                    pair = sorted((c, roles["form"]), key=lambda c: titles[c] in SURFACES)
                    roles["parse"], roles["form"] = pair
            elif titles[c] in _HIDDEN:
                if not (self._is_text(c) or c <= front + 1 or not self.cells(c)):
                    raise self._either(c, "hidden structure")
                roles["parse"] = c
            elif titles[c] == "parse" and self._is_text(c):
                roles["parse"] = c
            elif titles[c] == "parse" and beside and c < self.open[-1]:
                raise self._either(c, "hidden structure")

    def _counts(self) -> int:
        titled = [c for c in self.open if self.titles[c] in COUNTS]
        if clear := [c for c in titled if self.titles[c] not in SHORT_COUNTS]:
            kinds = FREQUENCIES, PROBABILITIES, WINNERS
            return min(clear, key=lambda c: [self.titles[c] in kind for kind in kinds].index(True))
        numbers = [c for c in self.open if c > self.roles["form"] and not self._is_text(c)]
        if not self.header.title(2) and 2 not in self.roles.values() and self.width > 3:
            return 2
        for c in numbers[:1] + numbers[-1:]:
            if c in titled:
                if c != numbers[0]:
                    self.layout.notes.append(f"The frequencies were taken from {self._called(c)}.")
                return c
        raise TraditaError(
            "no column is titled 'frequency'. Give it that title, or name it in "
            'language.columns.frequency or with --column frequency=NAME; "none" if there is none'
        )

    def _leave_aside(self) -> None:
        aside, titles = self.layout.aside, self.titles
        for c in self.open:
            if c < self.roles["input"] and not self._is_mirrored:
                aside[c] = "left of the inputs"
            elif self._is_text(c) or (titles[c] == "lexeme" and c < self.roles["form"]):
                aside[c] = "text"
        self._leave_computed_aside()
        for c in self.open if not self.otsoft and "frequency" in self.roles else ():
            if titles[c] in COUNTS and titles[c] not in SHORT_COUNTS:
                if not self._repeats_the_counts(c):
                    raise self._either(c, "other counts")
                aside[c] = "a second count"
            elif (
                titles[c] in SHORT_COUNTS and self._has_fractions(c) and self._repeats_the_counts(c)
            ):
                aside[c] = "a second count"

    def _leave_computed_aside(self) -> None:
        """A MaxEnt worksheet works out harmonies and the like, to the right of its constraints."""
        weights, last = self.header.weights, []
        for c in reversed(self.open):
            # A number that stands alone in its column is the worksheet's objective, and no weight.
            unweighted = bool(weights.cells) and not (weights.cell(c) and self.cells(c))
            listed_twice = self.header.abbreviations.cell(c) and self.header.names.cell(c)
            named = _sounds_computed(self.titles[c]) and (
                unweighted or not (listed_twice or weights.cells)
            )
            if not (named or (unweighted and self._has_fractions(c))):
                break
            last.append(c)
        if len(last) < len(self.open) and (weights.cells or any(map(self._has_fractions, last))):
            # Without weights to go by, a first column of whole numbers may be a constraint H.
            if not weights.cells and not self._has_fractions(last[-1]) and len(last) == 2:
                raise self._either(last[-1], "computed values")
            self.layout.aside |= dict.fromkeys(reversed(last), "computed")
        elif 0 < len(last) < len(self.open) - 1 and self._adds_up(
            last[-1], self.open[: -len(last)]
        ):
            self.layout.aside |= dict.fromkeys(reversed(last), "computed")

    def _adds_up(self, column: int, others: list[int]) -> bool:
        """Whether a column is the sum of others, or a weighted sum in too many rows for chance."""
        number = Numbers(set().union(*map(self.cells, (*others, column))))
        rows = {tuple(map(row.cell, (*others, column))) for row in self.header.body}
        table = np.array([[number.marks(c) if looks_like_marks(c) else 0 for c in r] for r in rows])
        marks, totals = table[:, :-1], table[:, -1]
        weights, _, rank, _ = np.linalg.lstsq(marks, totals, rcond=None)
        weighted = np.allclose(marks @ weights, totals) and marks.any(axis=1).sum() > rank
        return bool(totals.any()) and (weighted or np.array_equal(marks.sum(axis=1), abs(totals)))

    def _repeats_the_counts(self, column: int) -> bool:
        """Whether a column gives, for each input, the same shares as the counts do."""
        body, pair = self.header.body, (self.roles["frequency"], column)
        number, word = Numbers(self.cells(pair[0]) | self.cells(column)), ""
        tableaux = defaultdict(list)
        for row in body:
            word = row.cell(self.roles["input"]) or word
            tableaux[word].append(
                [number(c) if looks_like_number(c := row.cell(k)) else 0 for k in pair]
            )
        for counts in map(np.array, tableaux.values()):
            shares = counts / np.maximum(counts.sum(axis=0), 1e-300)
            if abs(shares[:, 0] - shares[:, 1]).max() > 0.051:  # more than rounding to tenths
                return False
        return True

    def _either(self, column: int, what: str) -> TraditaError:
        role = "parse=" if what == "hidden structure" else "ignore="
        return TraditaError(
            f"{self._called(column)} may be a constraint, or hold {what}. Say which in "
            f"language.columns, or with --column {role}{self.header.title(column)} or --column "
            "constraints=A,B,..."
        )

    def _name_constraints(self, columns: list[int], guessed: bool) -> None:
        layout = self.layout
        for c in columns:
            if not (title := self.header.title(c)):
                row = next((row for row in self.header.body if row.cell(c)), self.header.names)
                raise TraditaError(
                    f"line {row.line}: '{row.cell(c)}' stands in column {c + 1}, which has no "
                    "constraint name"
                )
            layout.constraints[c] = unshield_constraint(title) if layout.shielded else title
        if not columns and "frequency" not in self.roles:  # counts alone may serve other tableaux
            raise TraditaError("the header names no constraints")
        if reasons := [
            f"{self._called(c)} ({why})" for c, why in sorted(layout.aside.items()) if why
        ]:
            layout.notes.append(f"These columns were left aside: {', '.join(reasons)}.")
        if guessed and (doubtful := self._doubtful(columns)):
            layout.notes.append(f"Taken for constraints: {', '.join(map(self._called, doubtful))}.")

    def _doubtful(self, columns: list[int]) -> list[int]:
        """The constraints whose title, place or fractions would suit another kind of column too."""
        if self.otsoft and self.header.abbreviations.cells:
            columns = [c for c in columns if not self.header.abbreviations.cell(c)]
        fractional = set(filter(self._has_fractions, columns))
        odd = fractional if len(fractional) < len(self.layout.constraints) else set()
        return [
            c
            for c in columns
            if c in odd or c < self.roles["input"] or _is_reserved(self.titles[c])
        ]
