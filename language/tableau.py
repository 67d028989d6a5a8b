"""One input's tableau."""

import math
import reprlib
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from types import MappingProxyType
from typing import Any, Self

import numpy as np

from tradita.language.support.arguments import checked_value
from tradita.language.support.errors import TraditaError, unknown


def one_spelling() -> Callable[[str], str]:
    """Make a function that spells a name as it first saw it, however its accents are composed."""
    first: dict[str, str] = {}
    return lambda name: first.setdefault(unicodedata.normalize("NFC", name), name)


class Names:
    """Finds a name's position, however its accents were composed."""

    def __init__(self, what: str, names: Iterable[str]) -> None:
        self.what = what
        listed = list(enumerate(names))
        self.positions = {unicodedata.normalize("NFC", name): k for k, name in listed}
        self.positions |= {name: k for k, name in listed}

    def get(self, name: str) -> int | None:
        if isinstance(name, str) and name in self.positions:
            return self.positions[name]
        return self.positions.get(unicodedata.normalize("NFC", str(name)))

    def __getitem__(self, name: str) -> int:
        if (position := self.get(name)) is None:
            raise unknown(self.what, name, self.positions)
        return position


def _numbers(values: Any) -> np.ndarray:
    with suppress(ValueError):
        if (array := np.array(values)).dtype.kind in "biuf":
            return array
    raise TraditaError(f"{reprlib.repr(values)} should be an array of numbers")


def _check_pairs(pairs: np.ndarray, size: int) -> None:
    is_pairs = pairs.ndim == 2 and pairs.shape[1] == 2 and pairs.dtype.kind in "iu"
    if pairs.size and not (is_pairs and pairs.min() >= 0 and pairs.max() < size):
        raise TraditaError(f"neighbours should be pairs of positions from 0 to {size - 1}")


def read_only(values: Any) -> Any:
    """Give an array that cannot be changed, also not through the one that it was made from."""
    if values is None or (
        isinstance(values, np.ndarray) and values.base is None and not values.flags.writeable
    ):
        return values
    array = _numbers(values)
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
            input=checked_value("input", str, self.input),
            candidates=checked_value("candidates", tuple[str, ...], self.candidates),
            forms=checked_value("forms", tuple[str, ...], self.forms),
            frequency=checked_value("frequency", float, self.frequency),
            observed=MappingProxyType(checked_value("observed", dict[str, float], self.observed)),
        )
        size = len(self.candidates)
        if len(self.forms) != size or (self.start is not None and self.start.shape != (size,)):
            raise TraditaError("forms and start need an entry for each candidate")
        if np.ndim(self.violations) == 0:
            raise TraditaError("violations need a row a candidate and a column a constraint")
        if self.neighbours is not None:
            _check_pairs(self.neighbours, size)

    def __reduce__(self) -> tuple[Any, ...]:
        return Tableau, tuple((field_values(self) | {"observed": dict(self.observed)}).values())

    @cached_property
    def distinct_forms(self) -> tuple[str, ...]:
        """Each form once, in the order of the candidates."""
        return tuple(dict.fromkeys(self.forms))

    @property
    def shares_forms(self) -> bool:
        """Whether several candidates sound alike, so that structure is hidden."""
        return len(self.distinct_forms) < len(self.forms)

    @property
    def names_parses(self) -> bool:
        """Whether any candidate is written differently from its form."""
        return self.candidates != self.forms

    @cached_property
    def form_names(self) -> Names:
        """Finds a form's position among the distinct forms."""
        return Names(f"form of /{self.input}/", self.distinct_forms)

    @property
    def tokens(self) -> dict[str, float]:
        """Each form's count, scaled so that the counts sum to the input's frequency."""
        total = sum(self.observed.values())
        scale = self.frequency / total if total else 0.0
        if math.isclose(scale, 1, rel_tol=1e-14):  # two ways of adding the same counts up
            scale = 1.0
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
        size = len(self.candidates)
        _check_pairs(pairs := _numbers(pairs), size)
        low, high = np.sort(pairs.astype(np.int64).reshape(-1, 2), axis=1).T
        links = np.unique((low * size + high)[low != high])
        return replace(self, neighbours=np.column_stack(np.divmod(links, size)))
