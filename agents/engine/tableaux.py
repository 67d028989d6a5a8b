"""A language in flat arrays for the kernels. Candidates and forms are numbered throughout."""

import math
from collections.abc import Sequence
from threading import Lock
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from tradita.agents.engine.alias_tables import AliasTables, alias_tables
from tradita.agents.engine.jit import kernel, view
from tradita.language.language import MAX_CELLS, Language, from_the_top
from tradita.language.support.errors import refuse_above

DOWNHILL, FLAT = -np.inf, -1e300  # rises that no temperature keeps a walker from
KEPT_LANDSCAPES, SMALL_TABLEAU = 2**15, 15  # for `known_walks`; the latter counts candidates
LANES = 32  # a vectorised loop over a multiple of this many steps has no slow remainder

_INPUT = np.dtype(
    [
        ("first", "u4"),  # its first candidate
        ("size", "u4"),
        ("contenders", "u4"),  # how many are not harmonically bounded
        ("deciding", "u4"),  # how many constraints tell those apart
        ("varying", "u4"),  # how many tell any candidates apart
        ("first_form", "u4"),
        ("forms", "u4"),
        ("first_step", "u4"),
        ("steps", "u4"),
        ("edges", "u4"),
        ("twins", "?"),  # whether two contenders may have the same violations
        ("few_landscapes", "?"),  # whether `known_walks` may keep them all
        ("even", "?"),  # whether a blind walk leaves the start distribution as it is
    ],
    align=True,
)
_CANDIDATE = np.dtype([("form", "u4"), ("first_edge", "u4"), ("degree", "u4"), ("input", "u4")])
_FORM = np.dtype([("first_parse", "u4"), ("parses", "u4"), ("input", "u4"), ("as_input", "i4")])
_EDGE = np.dtype([("target", "u4"), ("step", "u4")])


class Tableaux(NamedTuple):
    inputs: np.ndarray
    candidates: np.ndarray
    forms: np.ndarray  # `as_input` is the same form in the tableau of the input that it spells
    violations: np.ndarray  # candidate × constraint
    contenders: np.ndarray  # each input's candidates, the contenders first
    columns: np.ndarray  # constraint × contender: violations above the input's fewest
    tallest_column: float
    constraints: np.ndarray  # for each input: the deciding ones, the other varying ones, the rest
    parses: np.ndarray  # candidates, grouped by form
    edges: np.ndarray
    steps: np.ndarray  # constraint × step: the distinct changes in violations along the edges
    changes: np.ndarray  # the same, with all bits set where there is a change; LANES more follow
    rises: np.ndarray  # the same as `steps`, with DOWNHILL for a fall and FLAT for no change
    tallest_step: float
    starts: AliasTables
    corpus: AliasTables
    fixed_rankings: np.ndarray  # (higher, lower) pairs, from the top down
    a_priori: np.ndarray  # likewise


_laid_out: WeakKeyDictionary[Language, Tableaux] = WeakKeyDictionary()
_lock = Lock()


def lay_out(language: Language) -> Tableaux:
    with _lock:
        if language not in _laid_out:
            _laid_out[language] = _lay_out(language)
        return _laid_out[language]


def _firsts(sizes: np.ndarray) -> np.ndarray:
    return np.cumsum(sizes, dtype=np.int64) - sizes


def _lay_out(language: Language) -> Tableaux:
    tableaux = language.tableaux
    inputs = np.zeros(len(tableaux), _INPUT)
    inputs["size"] = [len(tableau.candidates) for tableau in tableaux]
    inputs["forms"] = [len(tableau.distinct_forms) for tableau in tableaux]
    inputs["first"], inputs["first_form"] = _firsts(inputs["size"]), _firsts(inputs["forms"])
    first = inputs["first"].astype(np.int64)
    violations = np.ascontiguousarray(np.concatenate([t.violations for t in tableaux]), dtype=float)
    everyone = np.arange(len(violations))

    candidates = np.zeros(len(violations), _CANDIDATE)
    owner = candidates["input"] = np.arange(len(inputs)).repeat(inputs["size"])
    spelled = pd.factorize(np.array([f for t in tableaux for f in t.forms], dtype=object))[0]
    candidates["form"] = pd.factorize(owner * len(violations) + spelled)[0]
    forms = np.zeros(inputs["forms"].sum(), _FORM)
    forms["parses"] = np.bincount(candidates["form"])
    forms["first_parse"] = _firsts(forms["parses"])
    forms["input"] = np.arange(len(inputs)).repeat(inputs["forms"])
    forms["as_input"] = _forms_as_inputs(language, inputs)
    parses = np.argsort(candidates["form"], kind="stable").astype(np.uint32)

    contenders = np.lexsort((violations.sum(axis=1), owner)).astype(np.uint32)
    _put_contenders_first(inputs, violations, contenders)
    differs = violations[contenders] != violations[contenders[first]][owner]
    contends = everyone - first[owner] < inputs["contenders"][owner]
    varying = np.logical_or.reduceat(differs, first)
    deciding = np.logical_or.reduceat(differs & contends[:, None], first)
    inputs["varying"], inputs["deciding"] = varying.sum(axis=1), deciding.sum(axis=1)
    constraints = np.argsort(2 - varying.astype(np.int8) - deciding, axis=1, kind="stable")

    edges, steps = _edges(language, inputs, candidates, violations)
    inputs["few_landscapes"] = _have_few_landscapes(inputs, violations.shape[1])
    start = np.concatenate(
        [np.ones(len(t.forms)) if t.start is None else t.start for t in tableaux]
    )
    share = start / np.maximum(candidates["degree"], 1)
    inputs["even"] = np.minimum.reduceat(share, first) == np.maximum.reduceat(share, first)
    observed = [t.observed.get(form, 0.0) for t in tableaux for form in t.distinct_forms]
    return Tableaux(
        inputs,
        candidates,
        forms,
        violations,
        contenders,
        *_columns(violations[contenders], first, owner),
        constraints.astype(np.uint32),
        parses,
        edges,
        steps,
        np.pad(-(steps != 0).astype(np.int16), ((0, 0), (0, LANES))),
        np.where(steps > 0, steps, np.where(steps < 0, DOWNHILL, FLAT)),
        float(np.abs(steps).max(initial=0)),
        alias_tables(len(inputs), owner, everyone, start),
        alias_tables(len(inputs), forms["input"], parses[forms["first_parse"]], observed),
        _pairs(language.fixed_rankings, language),
        _pairs(language.a_priori, language),
    )


def _have_few_landscapes(inputs: np.ndarray, constraints: int) -> np.ndarray:
    """Mark the small tableaux with the fewest landscapes, for as long as all of those can be kept.

    In OT a landscape is settled by one constraint for each step and its reverse, with its place.
    """
    counts = np.full(len(inputs), np.inf)
    for i in np.flatnonzero((inputs["size"] <= SMALL_TABLEAU) & (inputs["steps"] > 0)):
        varying = int(inputs["varying"][i])
        settling = min(varying, int(inputs["steps"][i]) // 2)
        count = math.comb(constraints, settling) * math.perm(varying, settling)
        counts[i] = min(count, KEPT_LANDSCAPES + 1)
    order = np.argsort(counts, kind="stable")
    return np.isin(np.arange(len(inputs)), order[counts[order].cumsum() <= KEPT_LANDSCAPES])


def _pairs(rankings: Sequence[tuple[int, int]], language: Language) -> np.ndarray:
    return np.array(from_the_top(rankings, language.constraints), dtype=np.int64).reshape(-1, 2)


def _columns(
    violations: np.ndarray, first: np.ndarray, owner: np.ndarray
) -> tuple[np.ndarray, float]:
    columns = np.ascontiguousarray((violations - np.minimum.reduceat(violations, first)[owner]).T)
    return columns, float(columns.max(initial=0))


def _forms_as_inputs(language: Language, inputs: np.ndarray) -> list[int]:
    brackets = "/[]|"
    faithful = {
        form.strip(brackets): int(inputs["first_form"][i]) + k
        for i, tableau in enumerate(language.tableaux)
        for k, form in enumerate(tableau.distinct_forms)
        if form.strip(brackets) == tableau.input.strip(brackets)
    }
    return [faithful.get(form.strip(brackets), -1) for form in language.forms]


def _edges(
    language: Language, inputs: np.ndarray, candidates: np.ndarray, violations: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """List the edges by source. Those that change the violations alike share one step."""
    pairs = [np.empty((0, 2), dtype=np.int64)]
    for tableau, first in zip(language.tableaux, inputs["first"], strict=True):
        if tableau.neighbours is not None:
            pairs += [tableau.neighbours + int(first), tableau.neighbours[:, ::-1] + int(first)]
    source, target = np.concatenate(pairs).T
    by_source = np.argsort(source, kind="stable")
    source, target = source[by_source], target[by_source]
    candidates["degree"] = np.bincount(source, minlength=len(candidates))
    candidates["first_edge"] = _firsts(candidates["degree"])

    step = owner = candidates["input"][source].astype(np.int64)
    for column in np.ascontiguousarray(violations.T):
        change, distinct = pd.factorize(column[target] - column[source])
        step = pd.factorize(step * len(distinct) + change)[0]
    example = np.unique(step, return_index=True)[1]
    refuse_above(MAX_CELLS, len(example) * violations.shape[1], "distinct steps × constraints")
    inputs["edges"] = np.bincount(owner, minlength=len(inputs))
    inputs["steps"] = np.bincount(owner[example], minlength=len(inputs))
    inputs["first_step"] = _firsts(inputs["steps"])
    edges = np.zeros(len(source), _EDGE)
    edges["target"], edges["step"] = target, step - inputs["first_step"][owner]
    steps = violations[target[example]] - violations[source[example]]
    return edges, np.ascontiguousarray(steps.T)


@kernel
def _put_contenders_first(inputs: np.ndarray, violations: np.ndarray, listed: np.ndarray) -> None:
    """Move back each candidate that an earlier one bounds. The list comes sorted by total marks."""
    for entry in inputs:
        own = listed[entry.first : entry.first + entry.size]
        kept = 0
        for k in range(len(own)):
            bounded = False
            for rival in own[: min(kept, 256)]:  # overlooking a bound costs only time
                same, never_worse = True, True
                for c in range(violations.shape[1]):
                    same &= violations[rival, c] == violations[own[k], c]
                    never_worse &= violations[rival, c] <= violations[own[k], c]
                entry.twins |= same
                if never_worse and not same:
                    bounded = True
                    break
            if not bounded:
                own[kept], own[k] = own[k], own[kept]
                kept += 1
        entry.contenders = kept


@view
def edges_of(tableaux: Tableaux, candidate: int) -> np.ndarray:
    """The steps from a candidate to each of its neighbours."""
    entry = tableaux.candidates[candidate]
    return tableaux.edges[entry.first_edge : entry.first_edge + entry.degree]
