"""One input's tableau."""

import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from types import MappingProxyType
from typing import Any, Self

import numpy as np

from tradita.language.support.errors import unknown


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


def read_only(values: Any) -> Any:
    """Give an array that cannot be changed, also not through the one that it was made from."""
    if values is None or (
        isinstance(values, np.ndarray) and values.base is None and not values.flags.writeable
    ):
        return values
    array = np.array(values)
    array.flags.writeable = False
    return array


def field_values(value: Any) -> dict[str, Any]:
    return {part.name: getattr(value, part.name) for part in fields(value)}


@dataclass(frozen=True, eq=False)
class Tableau:
    """One input, with its candidates and their violations. It keeps read-only copies of them.

    Parameters
    ----------
    input : str
    candidates : tuple of str
    violations : array
        A row for each candidate, and a column for each constraint.
    forms : tuple of str
        What a listener hears of each candidate. Candidates that share a form are its parses.
    frequency : float
        How often the input is used. An input of frequency 0 is a test item.
    observed : mapping of str to float
        How often each form occurs in a corpus.
    neighbours : array, optional
        A row for each pair of candidates that are one step apart. See `with_neighbours`.
    start : array, optional
        Each candidate's weight as the start of an annealing walk. By default all are equal.

    Examples
    --------
    >>> forms = ("tak", "ta")
    >>> tableau = tradita.Tableau("tak", forms, np.array([[1, 0], [0, 1]]), forms)
    >>> tradita.Language(("*Coda", "Max"), (tableau,))
    <Language language: 1 inputs, 2 candidates, 2 constraints>
    """

    input: str
    candidates: tuple[str, ...]
    violations: np.ndarray
    forms: tuple[str, ...]
    frequency: float = 1.0
    observed: Mapping[str, float] = field(default_factory=dict)
    neighbours: np.ndarray | None = None
    start: np.ndarray | None = None

    def __post_init__(self) -> None:
        # The engine lays a language out once, so nothing in it may change afterwards.
        vars(self).update(
            {
                name: read_only(getattr(self, name))
                for name in ("violations", "neighbours", "start")
            },
            candidates=tuple(self.candidates),
            forms=tuple(self.forms),
            observed=MappingProxyType(dict(self.observed)),
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return Tableau, tuple((field_values(self) | {"observed": dict(self.observed)}).values())

    @cached_property
    def distinct_forms(self) -> tuple[str, ...]:
        """Each form once, in the order of the candidates."""
        return tuple(dict.fromkeys(self.forms))

    @cached_property
    def form_names(self) -> Names:
        """Finds a form's position among the distinct forms."""
        return Names(f"form of /{self.input}/", self.distinct_forms)

    @property
    def tokens(self) -> dict[str, float]:
        """Each form's count, scaled so that the counts sum to the input's frequency."""
        total = sum(self.observed.values())
        scale = self.frequency / total if total else 0.0
        return {form: scale * self.observed.get(form, 0.0) for form in self.distinct_forms}

    def with_neighbours(self, pairs: Any) -> Self:
        """Copy the tableau with a neighbourhood, which annealing needs.

        Parameters
        ----------
        pairs : sequence of (int, int)
            The positions of candidates that are one step apart. Each pair is joined both ways.

        Returns
        -------
        Tableau

        Examples
        --------
        >>> forms = ("taks", "tak", "ta")
        >>> tableau = tradita.Tableau("taks", forms, np.array([[0], [1], [2]]), forms)
        >>> tableau.with_neighbours([(1, 0), (1, 2)]).neighbours.tolist()
        [[0, 1], [1, 2]]
        """
        low, high = np.sort(np.array(pairs, dtype=np.int64).reshape(-1, 2), axis=1).T
        size = len(self.candidates)
        links = np.unique((low * size + high)[low != high])
        return replace(self, neighbours=np.column_stack(np.divmod(links, size)))
