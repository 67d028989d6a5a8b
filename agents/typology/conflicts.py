"""Whether any grammar gives a file's own winners, and if none does, which rows are to blame."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
lazy from scipy.optimize import Bounds, LinearConstraint, milp
lazy from scipy.sparse import csr_array, eye_array, hstack

from tradita.agents.typology.options import options_of
from tradita.agents.typology.rankings import unmet_rows
from tradita.agents.typology.search import languages
from tradita.agents.typology.weightings import least_weights
from tradita.language.language import Language
from tradita.language.tableau import Tableau

_MOST_NODES = 2000  # of the search for a smallest set


class Row(NamedTuple):
    """A winner that must beat a loser. Where parses are hidden, the loser is None: any rival."""

    input: str
    winner: str
    loser: str | None


class Verdict(NamedTuple):
    """If the winners are not `possible`, the rows of the `conflict` cannot all hold."""

    theory: str
    possible: bool
    conflict: Sequence[Row] = ()
    smallest: bool = True  # False if no row can be spared, but a smaller set may exist
    ties: Sequence[Row] = ()  # losers that have their winners' violations, and so win too


def _winner(tableau: Tableau) -> str:
    return next(form for form, count in tableau.observed.items() if count > 0)


def has_one_winner_each(language: Language) -> bool:
    counts = {sum(count > 0 for count in t.observed.values()) for t in language.tableaux}
    return 1 in counts and counts <= {0, 1}


def judge_winners(language: Language, theory: str) -> Verdict:
    tableaux = [tableau for tableau in language.tableaux if any(tableau.observed.values())]
    if any(tableau.forms.count(_winner(tableau)) > 1 for tableau in tableaux):
        return _through_hidden_structure(language, tableaux, theory)
    given, ties = options_of(language).given, []
    rows: dict[bytes, tuple[Row, np.ndarray]] = {}  # equal rows stand for each other
    for tableau in tableaux:
        won = tableau.forms.index(winner := _winner(tableau))
        for k, advantage in enumerate(tableau.violations - tableau.violations[won] + 0.0):
            row = Row(tableau.input, winner, tableau.candidates[k])
            ties += [row] * (k != won and not advantage.any())
            if (advantage < 0).any():
                advantage = np.sign(advantage) if theory == "ot" else advantage
                rows.setdefault(advantage.tobytes(), (row, advantage))
    table = np.vstack([*(advantage for _, advantage in rows.values()), given])
    unmet = np.sort(unmet_rows(table))
    if not len(unmet) or (theory == "hg" and least_weights(table[unmet]) is not None):
        return Verdict(theory, True, ties=ties)
    blamed, smallest = _fewest_rows(table[unmet], unmet < len(rows), theory)
    names = [row for row, _ in rows.values()]
    return Verdict(theory, False, [names[k] for k in unmet[blamed]], smallest, ties)


def _fewest_rows(table: np.ndarray, counts: np.ndarray, theory: str) -> tuple[np.ndarray, bool]:
    """Mark a smallest conflicting set of the rows that count. A priori rankings come free.

    Rows conflict if some mixture of them leaves no constraint in favour of the winners. In OT that
    is any set in which each W has an L in its column. Under weights the amounts matter too.
    """
    size, each = len(table), eye_array(len(table), format="csr")
    if theory == "ot":  # further variables say which constraints have an L among the rows
        rows, columns = np.nonzero(table > 0)
        constraints = eye_array(table.shape[1], format="csr")
        limits = [
            LinearConstraint(hstack([each[rows], -constraints[columns]]), ub=0),
            LinearConstraint(hstack([-csr_array(1.0 * (table.T < 0)), constraints]), ub=0),
            LinearConstraint(np.append(counts, np.zeros(table.shape[1])), lb=1),
        ]
    else:  # further variables are the rows' shares of the mixture
        limits = [
            LinearConstraint(hstack([-each, each]), ub=0),
            LinearConstraint(np.hstack([0 * table.T, table.T]), ub=0),
            LinearConstraint(np.append(0 * counts, counts), lb=1),
        ]
    is_row = np.arange(limits[0].A.shape[1]) < size
    cost = np.append(counts, np.zeros(len(is_row) - size))
    found = milp(
        cost,
        constraints=limits,
        integrality=is_row,
        bounds=Bounds(0, 1),
        options={"node_limit": _MOST_NODES},
    )

    def conflicts(kept: np.ndarray) -> bool:
        rows = table[kept | ~counts]
        return bool(len(unmet_rows(rows))) and (theory == "ot" or least_weights(rows) is None)

    solved = found.x is not None and conflicts(found.x[:size] > 0.5)
    blamed = counts & (found.x[:size] > 0.5 if solved else True)
    for row in np.flatnonzero(blamed):
        blamed[row] = False
        blamed[row] = not conflicts(blamed)
    return blamed, bool(solved and found.success)


def _through_hidden_structure(language: Language, tableaux: list[Tableau], theory: str) -> Verdict:
    """Any parse of a winner will do, so search among them. Blame whole inputs."""

    def possible(some: list[Tableau]) -> bool:
        options = options_of(replace(language, tableaux=tuple(some)))
        wanted = [
            _winner(tableau) in (tableau.forms[k] for k in options.candidates[option])
            for i, tableau in enumerate(some)
            for option in options.of(i)
        ]
        return any(languages(options, theory, np.array(wanted)))

    if possible(tableaux):
        return Verdict(theory, True)
    blamed = list(tableaux)
    for tableau in reversed(tableaux):
        if (others := [t for t in blamed if t is not tableau]) and not possible(others):
            blamed = others
    rows = [Row(tableau.input, _winner(tableau), None) for tableau in blamed]
    return Verdict(theory, False, rows, smallest=len(rows) == 1)
