"""A language: constraints, and a tableau for each input."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from itertools import islice
from typing import Any, get_type_hints

import numpy as np

from tradita.language.display import tableaux_html
from tradita.language.support.arguments import checked, checked_value
from tradita.language.support.errors import TraditaError, at, refuse_above
from tradita.language.support.sections import one_of
from tradita.language.tableau import Names, Tableau, field_values, one_spelling, read_only
from tradita.language.theories import THEORIES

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


def from_the_top(
    rankings: Sequence[tuple[int, int]], constraints: Sequence[str]
) -> list[tuple[int, int]]:
    """Order (higher, lower) pairs so that one pass down the list restores them all."""
    sorter: TopologicalSorter[int] = TopologicalSorter()
    for higher, lower in rankings:
        sorter.add(lower, higher)
    try:
        depth = {constraint: k for k, constraint in enumerate(sorter.static_order())}
    except CycleError as error:
        circle = " ≫ ".join(constraints[c] for c in error.args[1])
        raise TraditaError(f"the fixed rankings go round in a circle: {circle}") from None
    return sorted(rankings, key=lambda pair: depth[pair[0]])


@dataclass(frozen=True, eq=False, repr=False)
class Language:
    """Constraints and tableaux, with whatever grammar their file carried.

    Most languages come from `read_language` or `Language.from_functions`. A language never
    changes; `dataclasses.replace` makes a changed copy.

    Parameters
    ----------
    constraints : tuple of str
    tableaux : tuple of Tableau
    name : str
    abbreviations : tuple of str
        A short name for each constraint.
    ranks, theory, leak, plasticities : optional
        The language's own grammar, and how Praat would have it learn.
    fixed_rankings : tuple of (int, int)
        Praat's: pairs of a higher and a lower constraint, by position. Noise may reverse them.
    faithfulness : tuple of str, optional
        The faithfulness constraints. By default they are recognised by their names.
    notes : tuple of str
        What the reader of its file noticed, and the user should be told.
    a_priori : tuple of (int, int)
        OTSoft's: such pairs, kept so far apart that noise does not reverse them.
    a_priori_gap : float, optional
        How far. By default it depends on the theory and the noise.

    Examples
    --------
    >>> dutch = tradita.Grammar("dutch-syllables").language
    >>> dutch.constraints
    ('*Coda', 'Onset', '*ComplexCoda', '*ComplexOnset', 'Faith')
    >>> dutch.inputs[:3]
    ('CV', 'CVC', 'VC')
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
    a_priori: tuple[tuple[int, int], ...] = ()
    a_priori_gap: float | None = None

    def __post_init__(self) -> None:
        for part, kind in _FIELD_TYPES.items():
            vars(self)[part] = checked_value(part, kind, getattr(self, part))
        if self.theory is not None:
            vars(self)["theory"] = one_of("theory", self.theory, THEORIES)
        size = len(self.constraints)
        for part in "abbreviations", "ranks", "plasticities":
            if len(getattr(self, part) or self.constraints) != size:
                raise TraditaError(
                    f"{part}: there should be one for each of the {size} constraints"
                )
        if not all(0 <= c < size for pair in self.fixed_rankings + self.a_priori for c in pair):
            raise TraditaError("a fixed ranking names a constraint that is not there")
        if not self.tableaux:
            raise TraditaError("there are no tableaux")
        check_size(self.candidate_count, len(self.constraints))
        for what, names in ("constraint", self.constraints), ("input", self.inputs):
            name, count = max(
                Counter(map(one_spelling(), names)).items(),
                key=lambda item: item[1],
                default=("", 0),
            )
            if count > 1:
                raise TraditaError(f"the {what} '{name}' stands {count} times; rename one")
        for tableau in self.tableaux:
            with at(f"input /{tableau.input}/"):
                self._check(tableau)
        from_the_top(self.fixed_rankings + self.a_priori, self.constraints)

    def __reduce__(self) -> tuple[Any, ...]:
        return Language, tuple(field_values(self).values())

    def _check(self, tableau: Tableau) -> None:
        if not tableau.candidates:
            raise TraditaError("there are no candidates")
        if tableau.violations.shape != (len(tableau.candidates), len(self.constraints)):
            raise TraditaError("violations need a row a candidate and a column a constraint")
        if not (np.abs(tableau.violations) <= MAX_VIOLATIONS).all():
            raise TraditaError(f"violations must be numbers, at most {MAX_VIOLATIONS:,.0f}")
        if not all(0 <= f < 1e100 for f in (tableau.frequency, *tableau.observed.values())):
            raise TraditaError("a frequency must be a finite number, 0 or more")
        if strays := tableau.observed.keys() - tableau.forms:
            raise TraditaError(f"[{min(strays)}] has a frequency, but is no candidate's form")

    @classmethod
    @checked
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

        Parameters
        ----------
        inputs : mapping of str to float, or sequence of str
            Each input with its frequency, or a list of equally frequent inputs.
        candidates : function of an input
            Gen. A candidate may be anything hashable.
        constraints : mapping of str to function of an input and a candidate
            Con. Each function counts violations.
        neighbours : function of a candidate, optional
            The candidates one step away. Those outside the candidate set are left out.
        form : function of a candidate
            What a listener hears of it.
        start : function of an input and a candidate, optional
            The candidate's weight as the start of an annealing walk.
        name : str

        Returns
        -------
        Language

        Examples
        --------
        >>> devoicing = tradita.Language.from_functions(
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
            proposed = _candidates_from("candidates", candidates(word))
            generated[word] = list(islice(proposed, MAX_CANDIDATES + 1 - total))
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
                near = ((c, _candidates_from("neighbours", neighbours(c))) for c in place)
                pairs = [(place[c], place[n]) for c, others in near for n in others if n in place]
                tableau = tableau.with_neighbours(pairs)
            tableaux.append(tableau)
        return cls(tuple(constraints), tuple(tableaux), name)

    @cached_property
    def inputs(self) -> tuple[str, ...]:
        """The inputs, in the order of the tableaux."""
        return tuple(tableau.input for tableau in self.tableaux)

    @cached_property
    def forms(self) -> tuple[str, ...]:
        """The distinct forms of each tableau in turn. The engine numbers forms in this order."""
        return tuple(form for tableau in self.tableaux for form in tableau.distinct_forms)

    @cached_property
    def input_names(self) -> Names:
        """Finds an input's position by its name."""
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
        """How often each input is used."""
        return read_only([float(tableau.frequency) for tableau in self.tableaux])

    @property
    def candidate_count(self) -> int:
        """The number of candidates in all the tableaux."""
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
        """Find an input's tableau.

        Parameters
        ----------
        input : str

        Returns
        -------
        Tableau

        Examples
        --------
        >>> tradita.read_language("coda.csv").tableau("pat").candidates
        ('pat', 'pa')
        """
        return self.tableaux[self.input_names[input]]

    @checked
    def with_frequencies(self, corpus: Language) -> Language:
        """Copy the language with the counts of inputs and forms that another one has.

        Parameters
        ----------
        corpus : Language
            For example, one that was read from a PairDistribution.

        Returns
        -------
        Language

        Examples
        --------
        >>> language = tradita.read_language("coda.csv")
        >>> tradita.write_language(language, "coda.OTGrammar")
        >>> bare = tradita.read_language("coda.OTGrammar")
        >>> bare.has_corpus, bare.with_frequencies(language).has_corpus
        (False, True)
        """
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
        return tableaux_html(self.tableaux, self.constraints, self.ranks, self.theory)


_FIELD_TYPES = get_type_hints(Language)


def _candidates_from(function: str, returned: Any) -> Iterable[Any]:
    if not isinstance(returned, Iterable):
        raise TraditaError(f"{function} should return a list of candidates, not {returned!r}")
    return returned
