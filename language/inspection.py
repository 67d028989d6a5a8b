"""What is worth knowing about a language before simulating it."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from tradita.language.language import Language
from tradita.language.neighbourhoods import cut_off
from tradita.language.support.errors import some
from tradita.language.tableau import Tableau

_COMPARISONS = 200_000_000  # past this many, the search for bounded winners is given up


def inspect_language(language: Language) -> dict[str, Any]:
    """Count what was read, and note what will matter."""
    tableaux = language.tableaux
    counted = any(any(tableau.observed.values()) for tableau in tableaux)
    return {
        "inputs": len(tableaux),
        "candidates": language.candidate_count,
        "constraints": len(language.constraints),
        "total_frequency": round(float(language.frequencies.sum()), 9) if counted else 0,
        "forms": sum(len(tableau.distinct_forms) for tableau in tableaux),
        "constraint_names": list(language.constraints),
        "theory": language.theory,
        "ranks": language.ranks and dict(zip(language.constraints, language.ranks, strict=True)),
        "notes": [*language.notes, *_notes(language, counted)],
    }


def _bounded_winners(tableau: Tableau) -> Iterator[str]:
    """The attested forms whose every parse some other candidate beats under any ranking."""
    marks, forms = tableau.violations, np.array(tableau.forms)
    for form in (form for form, count in tableau.observed.items() if count):
        if all(
            ((marks <= own).all(axis=1) & (marks < own).any(axis=1)).any()
            for own in marks[forms == form]
        ):
            yield f"/{tableau.input}/ → [{form}]"


def _twins(tableau: Tableau) -> Iterator[str]:
    first: dict[bytes, str] = {}
    for form, marks in zip(tableau.forms, tableau.violations, strict=True):
        if first.setdefault(marks.tobytes(), form) != form:
            yield f"[{first[marks.tobytes()]}] and [{form}] for /{tableau.input}/"


def _notes(language: Language, counted: bool) -> Iterator[str]:
    tableaux, names = language.tableaux, language.constraints
    if not names:
        yield "This file holds frequencies only. Name it in language.frequencies, beside tableaux."
        return
    if not counted:
        yield "There are no frequencies: inputs are equally likely, and teachers need ranks."
    if tests := [f"/{t.input}/" for t in tableaux if not t.frequency]:
        yield f"Test items, predicted but never taught: {some(tests)}."
    work = sum(t.violations.size * np.count_nonzero(list(t.observed.values())) for t in tableaux)
    if work > _COMPARISONS:
        yield "The tableaux are too large to search for harmonically bounded winners."
    elif bounded := [winner for t in tableaux for winner in _bounded_winners(t)]:
        yield f"Harmonically bounded winners, which no ranking gives: {some(bounded)}."
    if twins := [pair for t in tableaux for pair in _twins(t)]:
        yield f"Candidates with identical violations, which always tie: {some(twins)}."
    if hidden := sum(t.shares_forms for t in tableaux):
        yield f"Hidden structure: in {hidden:,} tableaux, several candidates share a form."
    varies = np.any([np.ptp(t.violations, axis=0) > 0 for t in tableaux], axis=0)
    if idle := [name for name, used in zip(names, varies, strict=True) if not used]:
        yield f"Constraints that tell no candidates apart: {some(idle)}."
    if faithful := language.faithfulness_constraints:
        yield f"Taken for faithfulness constraints: {some(faithful)}."
    for kind, rankings in ("Fixed", language.fixed_rankings), ("A priori", language.a_priori):
        if pairs := [f"{names[higher]} ≫ {names[lower]}" for higher, lower in rankings]:
            yield f"{kind} rankings: {some(pairs)}."

    if any(t.neighbours is None for t in tableaux):
        yield "There is no neighbourhood, which annealing needs. Try one with --neighbours."
        return
    degrees = np.concatenate(
        [np.bincount(np.asarray(t.neighbours).ravel(), minlength=len(t.forms)) for t in tableaux]
    )
    least, most = degrees.min(), degrees.max()
    if least == most:
        yield f"Each candidate has {most} neighbour{'s' * int(most != 1)}."
    else:
        yield f"Each candidate has {least} to {most} neighbours, {degrees.mean():.1f} on average."
    if apart := [f"/{tableau.input}/" for tableau, _ in cut_off(language)]:
        yield f"The neighbourhood is disconnected, and cannot be annealed, for {some(apart)}."
    elif degrees.sum() == sum(len(t.forms) * (len(t.forms) - 1) for t in tableaux):
        yield "All candidates are neighbours, so a walk errs only if k_min cuts it short."
