"""Tableaux as linguists draw them, in a terminal or on a page."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape

import numpy as np
lazy from rich import box
lazy from rich.console import Console
lazy from rich.table import Table
lazy from rich.text import Text

from tradita.language.tableau import Tableau
from tradita.language.theories import DEFAULT_Q, THEORIES
from tradita.language.trigraphs import in_letters

SHOWN_TABLEAUX, SHOWN_CANDIDATES = 12, 40
_BOX = "border:1px solid #bbb;padding:1px 8px;white-space:pre;"


@dataclass(frozen=True, repr=False)
class Drawing:
    """A tableau's cells. It prints as text, and a notebook shows it as a table."""

    header: list[str]
    rows: list[list[str]]
    shaded: list[range]  # for each row, the columns after its fatal violation
    left_out: int  # candidates

    def __repr__(self) -> str:
        table, text = Table(box=box.SQUARE), io.StringIO()
        for k, name in enumerate(self.header):
            table.add_column(Text(name), justify="center" if k else "right")
        for row in self.rows:
            table.add_row(*map(Text, row))
        # The width is all but unlimited, because a squeezed tableau would lose its marks.
        Console(file=text, width=10_000, color_system=None, force_jupyter=False).print(table)
        more = f"\n... and {self.left_out:,} more candidates" * bool(self.left_out)
        return text.getvalue().rstrip() + more

    def html(self) -> str:
        """Give a table in which every name is escaped."""
        lines = [[f'<th style="{_BOX}text-align:center">{_escaped(c)}</th>' for c in self.header]]
        for row, shaded in zip(self.rows, self.shaded, strict=True):
            lines.append([])
            for k, cell in enumerate(row):
                style = f"text-align:{'center' if k else 'right'};"
                style += "background:#8882" * (k in shaded)
                lines[-1].append(f'<td style="{_BOX}{style}">{_escaped(cell)}</td>')
        more = (
            f"<caption style='caption-side:bottom'>and {self.left_out:,} more candidates</caption>"
        )
        body = more * bool(self.left_out) + "".join(f"<tr>{''.join(line)}</tr>" for line in lines)
        # The class keeps a notebook's MathJax from reading names with $ as formulas.
        style = "border-collapse:collapse;margin:4px 0"
        return (
            f'<table class="tableau tex2jax_ignore mathjax_ignore" style="{style}">{body}</table>'
        )

    _repr_html_ = html


def _escaped(cell: str) -> str:
    return escape(in_letters(cell))


def marks_text(count: float, fatal_after: float | None = None) -> str:
    """Draw violations as stars, with ! after the one that is fatal."""
    if count not in range(7) or (fatal_after or 0) not in range(7):
        return f"{count:g}" + "!" * (fatal_after is not None)
    if fatal_after is None:
        return "*" * int(count)
    return "*" * int(fatal_after + 1) + "!" + "*" * int(count - fatal_after - 1)


def in_slashes(word: str) -> str:
    return word if word[:1] in "/|" else f"/{word}/"


def draw(
    tableau: Tableau, constraints: Sequence[str], ranks: Sequence[float] | None,
    theory: str | None, q: float = DEFAULT_Q, most: int = SHOWN_CANDIDATES,
    *, only_violated: bool = False,
) -> Drawing:  # fmt: skip
    """Lay a tableau out. With ranks, the winner is the one without noise; ties go by column."""
    kind, marks = THEORIES[theory or "ot"], tableau.violations
    values = np.array(ranks or [0.0] * len(constraints))
    columns, size = np.argsort(-values, kind="stable"), len(marks)
    fatal: dict[int, tuple[int, float]] = {}
    winners, extra, distance = np.arange(size if ranks else 0), {}, np.zeros(size)
    if ranks and kind.strict:
        for position, c in enumerate(columns):
            fewest = marks[winners, c].min()
            losers = winners[marks[winners, c] > fewest]
            fatal |= dict.fromkeys(losers.tolist(), (position, fewest))
            distance[winners] -= 1
            winners = winners[marks[winners, c] == fewest]
        distance[winners] -= 1
    elif ranks:
        weights = kind.weights(values, q)
        best = int(np.argmin(marks @ weights))
        distance = (marks - marks[best]) @ weights
        winners = np.flatnonzero(distance <= distance.min())
        extra["harmony"] = [f"{harmony + 0:.4g}" for harmony in 0 - marks @ weights]
        if kind.probabilistic:
            odds = np.exp(distance.min() - distance)
            extra["p"] = [f"{p:.3f}" for p in odds / odds.sum()]
    if any(tableau.observed.values()):
        extra["frequency"] = [f"{tableau.observed.get(form, 0):g}" for form in tableau.forms]

    # Of a long tableau, show the attested forms and the winners, and then the nearest losers.
    attested = np.array([tableau.observed.get(form, 0) > 0 for form in tableau.forms])
    shown = np.sort(np.lexsort((distance, ~(attested | np.isin(np.arange(size), winners))))[:most])
    kept = np.flatnonzero(marks[shown][:, columns].any(axis=0) | (not only_violated))
    fatal = {k: (int(np.searchsorted(kept, p)), fewest) for k, (p, fewest) in fatal.items()}
    columns, rows, shaded = columns[kept], [], []
    for k in shown.tolist():
        position, fewest = fatal.get(k, (len(columns), None))
        cells = [
            marks_text(marks[k, c], fewest if p == position else None)
            for p, c in enumerate(columns)
        ]
        name = ("☞ " if k in winners else "") + tableau.candidates[k]
        rows.append([name, *cells, *(column[k] for column in extra.values())])
        shaded.append(range(position + 2, len(columns) + 1))
    names = [constraints[c] + (f"\n{values[c]:.5g}" if ranks else "") for c in columns]
    return Drawing([in_slashes(tableau.input), *names, *extra], rows, shaded, size - len(rows))


def tableaux_html(
    tableaux: Sequence[Tableau], constraints: Sequence[str], ranks: Sequence[float] | None,
    theory: str | None, q: float = DEFAULT_Q,
) -> str:  # fmt: skip
    """Draw the first few tableaux, for a notebook."""
    tables = [draw(t, constraints, ranks, theory, q).html() for t in tableaux[:SHOWN_TABLEAUX]]
    more = len(tableaux) - len(tables)
    return "".join(tables) + f"<p>and {more} more inputs</p>" * bool(more)
