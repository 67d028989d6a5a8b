"""Give a language its neighbourhood: read from a file, or derived from the candidates' names."""

import unicodedata
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import regex
lazy from rapidfuzz.distance import Levenshtein
lazy from rapidfuzz.process import cdist
lazy from scipy.sparse import coo_array
lazy from scipy.sparse.csgraph import connected_components, minimum_spanning_tree

from tradita.language.formats.delimited_text import under_titles
from tradita.language.formats.workbooks import read_rows
from tradita.language.language import MAX_LINKS, Language
from tradita.language.support.errors import TraditaError, at, refuse_above
from tradita.language.support.files import read_bytes
from tradita.language.tableau import Names, Tableau

MAX_COMPARISONS = 100_000_000

# A letter keeps its diacritics, its modifiers (ʰ, ʷ, ː) and whatever a tie bar joins to it.
# Stress marks are modifier letters too, but belong to no segment. Praat's \a' is one letter.
_SEGMENT = regex.compile(
    r"(?:\\..|.)(?:[\u0361\u035c]\X|[\p{M}\p{Lm}˞--ˈˌ])*", regex.DOTALL | regex.VERSION1
)
_TITLES = {
    "input": ("input",),
    "candidate": ("candidate", "output", "form"),
    "neighbour": ("neighbour", "neighbor"),
}


def segments(name: str) -> list[str]:
    """Split a name into segments.

    >>> segments("t͡sʰãː")
    ['t͡sʰ', 'ãː']
    """
    return _SEGMENT.findall(unicodedata.normalize("NFC", name))


def _edits(tableau: Tableau) -> np.ndarray:
    codes: dict[str, int] = {}
    words = [[codes.setdefault(s, len(codes)) for s in segments(c)] for c in tableau.candidates]
    return cdist(words, words, scorer=Levenshtein.distance, dtype=np.int32)


def _fewest_edits(tableau: Tableau) -> np.ndarray:
    """Join candidates up to the least number of edits that leaves none cut off."""
    edits = _edits(tableau)
    return edits <= max(minimum_spanning_tree(edits + 1).max() - 1, 1)


DERIVED: dict[str, Callable[[Tableau], np.ndarray]] = {
    "one-edit": lambda tableau: _edits(tableau) <= 1,
    "fewest-edits": _fewest_edits,
    "all-pairs": lambda tableau: np.ones((len(tableau.candidates),) * 2, dtype=bool),
}


def with_neighbourhood(language: Language, source: str | Path) -> Language:
    """Use "one-edit", "fewest-edits", "all-pairs", or a table of input, candidate, neighbour."""
    if str(source) not in DERIVED:
        with at(source):
            return _read(language, Path(source))
    sizes = [len(tableau.candidates) for tableau in language.tableaux]
    refuse_above(MAX_COMPARISONS, sum(n * n for n in sizes), "pairs of candidates to compare")
    tableaux, links = [], 0
    for tableau in language.tableaux:
        joined = np.triu(DERIVED[str(source)](tableau), 1)
        refuse_above(MAX_LINKS, links := links + int(joined.sum()), "pairs of neighbours")
        tableaux.append(tableau.with_neighbours(np.argwhere(joined)))
    return replace(language, tableaux=tuple(tableaux))


def _read(language: Language, path: Path) -> Language:
    if not path.exists():
        raise TraditaError(f"no such file. Name one, or one of: {', '.join(DERIVED)}")
    if not (table := under_titles(read_rows(read_bytes(path), columns=3), _TITLES)):
        raise TraditaError("no header found: the columns are input, candidate and neighbour")
    _, columns, rows = table
    names = [Names(f"candidate of /{t.input}/", t.candidates) for t in language.tableaux]
    pairs: list[list[list[int]]] = [[] for _ in language.tableaux]
    word = ""
    for row in rows:
        with at(f"line {row.line}"):
            word = row.cell(columns["input"]) or word
            i = language.input_names[word]
            pairs[i].append(
                [names[i][row.cell(columns[end])] for end in ("candidate", "neighbour")]
            )
    for tableau in language.tableaux:
        if len(set(tableau.candidates)) < len(tableau.candidates):
            raise TraditaError(
                f"candidates of /{tableau.input}/ share a name, so a file cannot tell them apart. "
                "Name the parses in a 'hidden' column, or derive the neighbourhood"
            )
    joined = map(Tableau.with_neighbours, language.tableaux, pairs, strict=True)
    return replace(language, tableaux=tuple(joined))


def cut_off(language: Language) -> list[tuple[Tableau, str]]:
    """For each disconnected tableau, name a candidate that the first one cannot reach."""
    first = np.cumsum([0] + [len(tableau.candidates) for tableau in language.tableaux])
    links = [np.empty((0, 2), dtype=int)]
    links += [
        t.neighbours + first[i] for i, t in enumerate(language.tableaux) if t.neighbours is not None
    ]
    ends = np.concatenate(links).T
    graph = coo_array((np.ones(ends.shape[1]), (ends[0], ends[1])), shape=(first[-1],) * 2)
    _, part = connected_components(graph, directed=False)
    apart = part != np.repeat(part[first[:-1]], np.diff(first))
    found = []
    for i in np.flatnonzero(np.logical_or.reduceat(apart, first[:-1])):
        tableau = language.tableaux[i]
        found.append((tableau, tableau.candidates[apart[first[i] : first[i + 1]].argmax()]))
    return found


def require_neighbourhood(language: Language) -> None:
    """Refuse a language that cannot be walked."""
    if any(tableau.neighbours is None for tableau in language.tableaux):
        raise TraditaError(
            "this needs a neighbourhood, and the language has none. Set language.neighbours to "
            f"a file, or to one of: {', '.join(DERIVED)}"
        )
    for tableau, candidate in cut_off(language):
        raise TraditaError(
            f"the neighbourhood of /{tableau.input}/ is disconnected: no steps lead from "
            f"[{tableau.candidates[0]}] to [{candidate}]. Add some, or set language.neighbours "
            'to "fewest-edits"'
        )
    for tableau in language.tableaux:
        start = tableau.start
        if start is not None and not (
            np.isfinite(start).all() and start.min() >= 0 and start.any()
        ):
            raise TraditaError(
                f"the start weights of /{tableau.input}/ must be 0 or more, not all 0"
            )
