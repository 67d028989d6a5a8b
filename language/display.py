"""Tableaux as linguists draw them, in a terminal or on a page."""

from html import escape
from typing import NamedTuple

import numpy as np

from tradita.language.language import Language, Tableau

SHOWN_TABLEAUX, SHOWN_CANDIDATES = 12, 40


class Drawing(NamedTuple):
    """A tableau as text. `shaded` gives, for each row, the first column that no longer matters."""

    header: list[str]
    rows: list[list[str]]
    shaded: list[int]
    left_out: int


def _marks(count: float, fatal_after: float | None = None) -> str:
    """Draw violations as stars, with ! after the one that is fatal."""
    if count not in range(7) or (fatal_after or 0) not in range(7):
        return f"{count:g}" + "!" * (fatal_after is not None)
    if fatal_after is None:
        return "*" * int(count)
    return "*" * int(fatal_after + 1) + "!" + "*" * int(count - fatal_after - 1)


def _weights(theory: str, ranks: np.ndarray, q: float) -> np.ndarray:
    if theory == "q-hg":
        return q ** np.argsort(np.argsort(ranks)).astype(float)
    if theory.startswith("exponential"):
        return np.exp(np.minimum(ranks, 600))
    return np.maximum(ranks, {"linear-ot": 0, "positive-hg": 1}.get(theory, -np.inf))


def draw(
    language: Language, tableau: Tableau, q: float = 1.5, most: int = SHOWN_CANDIDATES
) -> Drawing:
    """Lay a tableau out. With ranks, the winner is the one without noise; ties go by column."""
    theory, marks = language.theory or "ot", tableau.violations
    ranks = np.array(language.ranks or [0.0] * len(language.constraints))
    columns = np.argsort(-ranks, kind="stable")
    size, ranked = len(marks), language.ranks is not None and len(columns) > 0
    fatal: dict[int, tuple[int, float]] = {}
    alive, extra, nearness = np.arange(size if ranked else 0), {}, np.zeros(size)
    if ranked and theory == "ot":
        for position, c in enumerate(columns):
            fewest = marks[alive, c].min()
            fatal |= dict.fromkeys(alive[marks[alive, c] > fewest].tolist(), (position, fewest))
            nearness[alive] -= 1
            alive = alive[marks[alive, c] == fewest]
        nearness[alive] -= 1
    elif ranked:
        weights = _weights(theory, ranks, q)
        best = int(np.argmin(marks @ weights))
        nearness = (marks - marks[best]) @ weights
        alive = np.flatnonzero(nearness <= nearness.min())
        extra["harmony"] = [f"{harmony + 0:.4g}" for harmony in 0 - marks @ weights]
        if "maxent" in theory:
            odds = np.exp(nearness.min() - nearness)
            extra["p"] = [f"{p:.3f}" for p in odds / odds.sum()]
    if any(tableau.observed.values()):
        extra["frequency"] = [f"{tableau.observed.get(form, 0):g}" for form in tableau.forms]

    attested = np.array([tableau.observed.get(form, 0) > 0 for form in tableau.forms])
    shown = np.sort(np.lexsort((nearness, ~(attested | np.isin(np.arange(size), alive))))[:most])
    rows, shaded = [], []
    for k in shown.tolist():
        position, fewest = fatal.get(k, (len(columns), None))
        cells = [
            _marks(marks[k, c], fewest if p == position else None) for p, c in enumerate(columns)
        ]
        name = ("☞ " if k in alive else "") + tableau.candidates[k]
        rows.append([name, *cells, *(column[k] for column in extra.values())])
        shaded.append(position + 2)
    names = [language.constraints[c] + (f"\n{ranks[c]:.5g}" if ranked else "") for c in columns]
    word = tableau.input if tableau.input[:1] in "/|" else f"/{tableau.input}/"
    return Drawing([word, *names, *extra], rows, shaded, size - len(rows))


def tableau_html(
    language: Language, tableau: Tableau, q: float = 1.5, most: int = SHOWN_CANDIDATES
) -> str:
    drawing, last = draw(language, tableau, q, most), len(language.constraints)
    box = "border:1px solid #bbb;padding:1px 8px;white-space:pre;"
    lines = [
        "".join(
            f'<th style="{box}text-align:center">{escape(cell)}</th>' for cell in drawing.header
        )
    ]
    for row, shaded in zip(drawing.rows, drawing.shaded, strict=True):
        styles = [
            f"text-align:{'center' if k else 'right'};" + "background:#8882" * (shaded <= k <= last)
            for k in range(len(row))
        ]
        lines.append(
            "".join(
                f'<td style="{box}{s}">{escape(c)}</td>' for s, c in zip(styles, row, strict=True)
            )
        )
    more = f"<caption style='caption-side:bottom'>and {drawing.left_out} more candidates</caption>"
    body = more * bool(drawing.left_out) + "".join(f"<tr>{line}</tr>" for line in lines)
    # The class keeps a notebook's MathJax from reading names with $ as formulas.
    style = "border-collapse:collapse;margin:4px 0"
    return f'<table class="tableau tex2jax_ignore mathjax_ignore" style="{style}">{body}</table>'


def language_html(language: Language, q: float = 1.5) -> str:
    tables = [tableau_html(language, tableau, q) for tableau in language.tableaux[:SHOWN_TABLEAUX]]
    more = len(language.tableaux) - len(tables)
    return "".join(tables) + f"<p>and {more} more inputs</p>" * bool(more)
