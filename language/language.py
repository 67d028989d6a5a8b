"""A language: constraints, and a tableau for each input."""

from __future__ import annotations

import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from itertools import islice
from typing import Any

import numpy as np

from tradita.language.mistakes import TraditaError, at, refuse_above, unknown

MAX_CANDIDATES = 1_000_000
MAX_CONSTRAINTS = 2_000
MAX_CELLS = 50_000_000
MAX_VIOLATIONS = 1e9
MAX_LINKS = 5_000_000

_FAITHFULNESS = ("faith", "max", "dep", "id", "linearity", "uniformity", "integrity", "contig")


def check_size(candidates: int, constraints: int) -> None:
    """Refuse a language that is too large to enumerate."""
    refuse_above(MAX_CANDIDATES, candidates, "candidates")
    refuse_above(MAX_CONSTRAINTS, constraints, "constraints")
    refuse_above(MAX_CELLS, candidates * constraints, "cells (candidates × constraints)")


class Names:
    """Finds names by position, however their accents were composed."""

    def __init__(self, what: str, names: Iterable[str]) -> None:
        self.what = what
        listed = list(enumerate(names))
        self.positions = {unicodedata.normalize("NFC", name): k for k, name in listed}
        self.positions |= {name: k for k, name in listed}

    def get(self, name: str) -> int | None:
        if name in self.positions:
            return self.positions[name]
        return self.positions.get(unicodedata.normalize("NFC", str(name)))

    def __getitem__(self, name: str) -> int:
        if (position := self.get(name)) is None:
            raise unknown(self.what, name, self.positions)
        return position


@dataclass(frozen=True, eq=False)
class Tableau:
    """One input and its candidates.

    `forms` holds what a listener hears of each candidate; candidates that share a form are its
    parses. `observed` counts forms in a corpus. An input of `frequency` 0 is a test item.
    `neighbours` has a row for each pair of candidates one step apart, and `start` weighs the
    candidates as starting points of a walk (None is uniform).
    """

    input: str
    candidates: tuple[str, ...]
    violations: np.ndarray
    forms: tuple[str, ...]
    frequency: float = 1.0
    observed: Mapping[str, float] = field(default_factory=dict)
    neighbours: np.ndarray | None = None
    start: np.ndarray | None = None

    @cached_property
    def distinct_forms(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.forms))

    @cached_property
    def form_names(self) -> Names:
        return Names(f"form of /{self.input}/", self.distinct_forms)

    def with_neighbours(self, pairs: Any) -> Tableau:
        """Join each pair of candidates, given by position, both ways."""
        low, high = np.sort(np.array(pairs, dtype=np.int64).reshape(-1, 2), axis=1).T
        size = len(self.candidates)
        links = np.unique((low * size + high)[low != high])
        return replace(self, neighbours=np.column_stack(np.divmod(links, size)))


@dataclass(frozen=True, eq=False, repr=False)
class Language:
    """Constraints and tableaux, with whatever grammar their file carried.

    `fixed_rankings` holds (higher, lower) pairs of constraint positions. `notes` holds what a
    reader noticed and the user should hear of.
    """

    constraints: tuple[str, ...]
    tableaux: tuple[Tableau, ...]
    name: str = "language"
    abbreviations: tuple[str, ...] = ()
    ranks: tuple[float, ...] | None = None
    theory: str | None = None
    leak: float = 0.0
    plasticities: tuple[float, ...] | None = None
    fixed_rankings: tuple[tuple[int, int], ...] = ()
    faithfulness: tuple[str, ...] | None = None
    notes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if not self.tableaux:
            raise TraditaError("there are no tableaux")
        check_size(self.candidate_count, len(self.constraints))
        for what, names in ("constraint", self.constraints), ("input", self.inputs):
            name, count = max(Counter(names).items(), key=lambda item: item[1], default=("", 0))
            if count > 1:
                raise TraditaError(f"the {what} '{name}' stands {count} times; rename one")
        for tableau in self.tableaux:
            with at(f"input /{tableau.input}/"):
                self._check(tableau)
        self.rankings_from_the_top()

    def _check(self, tableau: Tableau) -> None:
        if not tableau.candidates:
            raise TraditaError("there are no candidates")
        if tableau.violations.shape != (len(tableau.candidates), len(self.constraints)):
            raise TraditaError("violations need a row a candidate and a column a constraint")
        if not (np.abs(tableau.violations) <= MAX_VIOLATIONS).all():
            raise TraditaError(f"violations must be numbers, at most {MAX_VIOLATIONS:,.0f}")
        if not all(0 <= f < 1e100 for f in (tableau.frequency, *tableau.observed.values())):
            raise TraditaError("a frequency must be a finite number, 0 or more")

    @classmethod
    def from_functions(
        cls,
        inputs: Mapping[str, float] | Sequence[str],
        candidates: Callable[[str], Iterable[Any]],
        constraints: Mapping[str, Callable[[str, Any], float]],
        *,
        neighbours: Callable[[Any], Iterable[Any]] | None = None,
        form: Callable[[Any], str] = str,
        start: Callable[[str, Any], float] | None = None,
        name: str = "language",
    ) -> Language:
        """Enumerate a language from Gen and Con.

        `inputs` maps each input to its frequency, or lists equally frequent ones. A candidate is
        anything hashable. A constraint takes the input and a candidate. `neighbours` gives the
        candidates one step from a candidate; those outside the candidate set are left out.

        >>> devoicing = Language.from_functions(
        ...     ["bad"],
        ...     lambda word: ["bad", "bat"],
        ...     {"*Voice#": lambda _, c: c.endswith("d"), "Ident": lambda word, c: c != word},
        ... )
        >>> devoicing.tableau("bad").violations.tolist()
        [[1.0, 0.0], [0.0, 1.0]]
        """
        frequencies = inputs if isinstance(inputs, Mapping) else dict.fromkeys(inputs, 1.0)
        generated, total = {}, 0
        for word in frequencies:
            generated[word] = list(islice(candidates(word), MAX_CANDIDATES + 1 - total))
            total += len(generated[word])
            check_size(total, len(constraints))
        tableaux = []
        for word, listed in generated.items():
            place = {candidate: k for k, candidate in enumerate(dict.fromkeys(listed))}
            marks = [[count(word, c) for count in constraints.values()] for c in place]
            tableau = Tableau(
                word,
                tuple(map(str, place)),
                np.array(marks, dtype=float),
                tuple(map(form, place)),
                frequencies[word],
                start=np.array([start(word, c) for c in place], dtype=float) if start else None,
            )
            if neighbours:
                pairs = [(place[c], place[n]) for c in place for n in neighbours(c) if n in place]
                tableau = tableau.with_neighbours(pairs)
            tableaux.append(tableau)
        return cls(tuple(constraints), tuple(tableaux), name)

    @cached_property
    def inputs(self) -> tuple[str, ...]:
        return tuple(tableau.input for tableau in self.tableaux)

    @cached_property
    def input_names(self) -> Names:
        return Names("input", self.inputs)

    @cached_property
    def constraint_names(self) -> Names:
        """Finds a constraint by its name, or by an abbreviation that is its own."""
        names = Names("constraint", self.constraints)
        for position, short in enumerate(self.abbreviations):
            if short and self.abbreviations.count(short) == 1:
                names.positions.setdefault(short, position)
        return names

    @cached_property
    def frequencies(self) -> np.ndarray:
        return np.array([tableau.frequency for tableau in self.tableaux], dtype=float)

    @property
    def candidate_count(self) -> int:
        return sum(len(tableau.candidates) for tableau in self.tableaux)

    @cached_property
    def has_corpus(self) -> bool:
        """Whether forms were counted for every input that is taught."""
        taught = [tableau for tableau in self.tableaux if tableau.frequency > 0]
        return bool(taught) and all(any(tableau.observed.values()) for tableau in taught)

    @property
    def faithfulness_constraints(self) -> tuple[str, ...]:
        """Those listed in `faithfulness`, or else those with a conventional name."""
        if self.faithfulness is not None:
            return self.faithfulness
        return tuple(c for c in self.constraints if c.casefold().startswith(_FAITHFULNESS))

    def tableau(self, input: str) -> Tableau:
        return self.tableaux[self.input_names[input]]

    def rankings_from_the_top(self) -> list[tuple[int, int]]:
        """Order the fixed rankings so that one pass down the list restores them all."""
        sorter: TopologicalSorter[int] = TopologicalSorter()
        for higher, lower in self.fixed_rankings:
            sorter.add(lower, higher)
        try:
            depth = {constraint: k for k, constraint in enumerate(sorter.static_order())}
        except CycleError as error:
            circle = " ≫ ".join(self.constraints[c] for c in error.args[1])
            raise TraditaError(f"the fixed rankings go round in a circle: {circle}") from None
        return sorted(self.fixed_rankings, key=lambda pair: depth[pair[0]])

    def with_frequencies(self, corpus: Language) -> Language:
        """Take the counts of inputs and forms from another language, such as a PairDistribution."""
        tableaux = [replace(tableau, frequency=0.0, observed={}) for tableau in self.tableaux]
        for counted in corpus.tableaux:
            if counted.frequency == 0:
                continue
            position = self.input_names[counted.input]
            own = tableaux[position]
            observed = {
                own.distinct_forms[own.form_names[form]]: count
                for form, count in counted.observed.items()
                if count > 0
            }
            tableaux[position] = replace(own, frequency=counted.frequency, observed=observed)
        return replace(self, tableaux=tuple(tableaux), notes=self.notes + corpus.notes)

    def __repr__(self) -> str:
        return (
            f"<Language {self.name}: {len(self.tableaux)} inputs, "
            f"{self.candidate_count} candidates, {len(self.constraints)} constraints>"
        )

    def _repr_html_(self) -> str:
        from tradita.language.display import language_html

        return language_html(self)
