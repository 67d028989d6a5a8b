"""A grammar as a value, which needs no community."""

import math
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from tradita.agents.distribution import distribution
from tradita.agents.engine import streams
from tradita.agents.engine.threads import Threads
from tradita.agents.error_rates import set_error_rates
from tradita.agents.groups import ResolvedGroup, SavedRanks, resolve_group
from tradita.agents.idle_keys import why_idle_in
from tradita.agents.population import Population
from tradita.agents.settings import ERROR_KINDS, GRAMMAR_KEYS, Group
from tradita.language.display import SHOWN_CANDIDATES, Drawing, draw, tableaux_html
from tradita.language.formats.writing import write_language
from tradita.language.language import Language
from tradita.language.settings import LanguageSettings
from tradita.language.support.arguments import Count, FilePath, Seed, checked
from tradita.language.support.errors import TraditaError
from tradita.language.theories import DEFAULT_Q, THEORIES


@dataclass(frozen=True, init=False, eq=False, repr=False)
class Grammar(Mapping[str, float]):
    """A language's constraints with ranks, under one theory. It maps constraints to their ranks.

    A grammar never changes. To change an agent, set `agent.ranks`.

    Parameters
    ----------
    language : Language, or the name of a built-in language, or a path
    theory : str, optional
        As in a scenario. By default the language's own, or "ot".
    ranks : mapping of str to float, or a sequence with a rank for each constraint, optional
        A mapping is completed as a teacher's `ranks` would be, a priori rankings and all.
    noise : float, optional
        The standard deviation of evaluation noise. By default 2, or 0 in MaxEnt.
    q : float
        The base of the weights in "q-hg".
    ties : {"random", "pooled"}
        How "ot" treats tied constraints.

    Examples
    --------
    >>> grammar = tradita.Grammar("coda.csv", ranks={"*Complex": 120, "Max": 110})
    >>> grammar
    <Grammar ot: *Complex 120.00, Max 110.00, *Coda 100.00>
    >>> grammar["Max"], grammar.noise
    (110.0, 2.0)
    """

    language: Language
    theory: str
    ranks: tuple[float, ...]
    noise: float
    q: float
    ties: str

    def __init__(
        self, language: Language | str | os.PathLike[str], theory: str | None = None,
        ranks: Mapping[str, float] | Sequence[float] | None = None, noise: float | None = None, *,
        q: float = DEFAULT_Q, ties: str = "random",
    ) -> None:  # fmt: skip
        if not isinstance(language, Language):
            language = LanguageSettings.checked(language).load()
        kind = {"theory": theory, "noise": noise, "q": q, "ties": ties}
        listed = None if ranks is None or isinstance(ranks, Mapping) else _listed(language, ranks)
        named = ranks if isinstance(ranks, Mapping) else None
        asked = Group.checked(kind | {"ranks": named and dict(named), "production": "grammatical"})
        # A full list of ranks is taken as it is, whatever the a priori rankings.
        group = resolve_group(asked, True, _free(language) if listed else language, True, listed)
        if np.ptp(group.rank_ranges, axis=1).any():
            raise TraditaError("ranks: a grammar has one rank for each constraint, and no range")
        first = np.ones(1, dtype=int)
        vars(self).update(
            {key: getattr(group.settings, key) for key in GRAMMAR_KEYS},
            language=language,
            ranks=tuple(group.starting_ranks(first, first, first)[0].tolist()),
        )

    def __getitem__(self, constraint: str) -> float:
        if (position := self.language.constraint_names.get(constraint)) is None:
            raise KeyError(constraint)
        return self.ranks[position]

    def __setitem__(self, constraint: str, rank: float) -> None:
        raise TraditaError("a Grammar never changes. Set agent.ranks, or make a new Grammar")

    def __iter__(self) -> Iterator[str]:
        return iter(self.language.constraints)

    def __len__(self) -> int:
        return len(self.ranks)

    def __eq__(self, other: object) -> bool:
        same_kind = isinstance(other, Grammar) and self._kind == other._kind
        return same_kind and super().__eq__(other)

    @property
    def _kind(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in GRAMMAR_KEYS}

    @checked
    def distribution(
        self, input: str | None = None, *, samples: Count | None = None, production: Any = None,
        annealing: Mapping[str, Any] | None = None, errors: Any = ERROR_KINDS,
        max_error_rate: Any = 1.0, slip: float = 0.0, seed: Seed = 1, workers: Count | None = None,
    ) -> pd.DataFrame:  # fmt: skip
        """Return what a speaker with this grammar says, as a table.

        Parameters
        ----------
        input : str, optional
            By default, every input.
        samples : int, optional
            Utterances for each input. By default the distribution is worked out exactly.
        production, annealing, errors, max_error_rate, slip : optional
            How the speaker speaks, as in a scenario. By default, without errors.
        seed : int
            Fixes the samples.
        workers : int, optional
            Cores to use. By default, all.

        Returns
        -------
        DataFrame
            `input`, `form`, `probability`, the form's commonest `kind`, and its probability as
            each kind. With annealing, also whether the form is a `local_optimum`.

        Examples
        --------
        >>> grammar = tradita.Grammar("irregular", noise=0)
        >>> said = grammar.distribution(annealing={"t_step": 3})
        >>> said.query("probability > 0")[["form", "probability", "kind"]].round(3)
          form  probability         kind
        0    A          0.5  grammatical
        2    C          0.5    irregular
        """
        if production is None:
            production = "grammatical" if annealing is None else "annealing"
        settings = Group.checked(
            self._kind
            | {"production": production, "annealing": annealing or {}, "slip": slip}
            | {"errors": errors, "max_error_rate": max_error_rate}
        )
        ranks, only = np.array([self.ranks]), np.zeros(1, dtype=np.int64)
        group = resolve_group(settings, True, _free(self.language), True, SavedRanks(ranks[None]))
        for key in "annealing", "errors", "max_error_rate":
            changed = getattr(settings, key) != getattr(Group(), key)
            if changed and (reason := why_idle_in(group, key, has_grammar=True)):
                raise TraditaError(f"{key} would have no effect: {reason}")
        speaker = Population(self.language, [group], 1, 1, Threads(workers))
        speaker.bear(only, 0, ranks, streams.key(seed, 1, 1))
        taught = np.flatnonzero(self.language.frequencies)[None]
        if taught.size:
            set_error_rates(speaker, only, taught)
            speaker.tabulate(only, taught)
        return distribution(speaker, 0, input, samples)

    @checked
    def tableau(self, input: str, *, most: Count = SHOWN_CANDIDATES) -> Drawing:
        """Draw an input's tableau, with the winner that the ranks give without noise.

        Parameters
        ----------
        input : str
        most : int
            How many candidates to show. Winners and attested forms come first.

        Returns
        -------
        Drawing
            It prints as text, a notebook shows it as a table, and its `html()` gives that table.

        Examples
        --------
        >>> tradita.Grammar("irregular").tableau("input")
        ┌─────────┬─────┬─────┬─────┐
        │         │ C1  │ C2  │ C3  │
        │ /input/ │ 120 │ 110 │ 100 │
        ├─────────┼─────┼─────┼─────┤
        │     ☞ A │     │     │  *  │
        │       B │ *!* │     │     │
        │       C │     │ *!  │     │
        └─────────┴─────┴─────┴─────┘
        """
        tableau, constraints = self.language.tableau(input), self.language.constraints
        return draw(tableau, constraints, self.ranks, self.theory, self.q, most)

    def as_language(self) -> Language:
        """Return the language, with these ranks and this theory as its own.

        Returns
        -------
        Language

        Examples
        --------
        >>> tradita.Grammar("coda.csv", "hg", [1, 2, 3]).as_language().ranks
        (1.0, 2.0, 3.0)
        """
        return replace(self.language, ranks=self.ranks, theory=self.theory)

    def save(self, path: FilePath, *, overwrite: bool = False) -> None:
        """Write the grammar with its tableaux. No format holds the noise.

        Parameters
        ----------
        path : path
            It should end in .OTGrammar, for Praat, or in .json.
        overwrite : bool
            Whether to replace a file that holds something else.

        Examples
        --------
        >>> tradita.Grammar("coda.csv", ranks={"Max": 110}).save("mine.OTGrammar")
        >>> tradita.Grammar("mine.OTGrammar")["Max"]
        110.0
        """
        write_language(self.as_language(), path, overwrite=overwrite)

    def __repr__(self) -> str:
        from_the_top = sorted(self.items(), key=lambda item: -item[1])
        return f"<Grammar {self.theory}: {', '.join(f'{c} {r:.2f}' for c, r in from_the_top)}>"

    def _repr_html_(self) -> str:
        language = self.language
        return tableaux_html(
            language.tableaux, language.constraints, self.ranks, self.theory, self.q
        )


def _free(language: Language) -> Language:
    return replace(language, a_priori=()) if language.a_priori else language


def _listed(language: Language, ranks: Sequence[float]) -> SavedRanks:
    size = len(language.constraints)
    if np.shape(ranks) != (size,):
        raise TraditaError(f"ranks: give a table by constraint, or a list of {size} numbers")
    for rank in ranks:
        if not isinstance(rank, Real) or not math.isfinite(rank):
            raise TraditaError(f"ranks: a rank should be a number, not {rank!r}")
    return SavedRanks(np.array([[ranks]], dtype=float))


def grammar_of(language: Language, group: ResolvedGroup, traits: Any, ranks: Any) -> Grammar:
    """Make an agent's grammar. Its language says how the agent learns, for an export to Praat."""
    leak, plasticities = float(traits["leak"]), tuple(group.plasticities.tolist())
    if (leak, plasticities) != (language.leak, language.plasticities or (1.0,) * len(ranks)):
        language = replace(language, leak=leak, plasticities=plasticities)
    return Grammar(language, ranks=ranks, **kind_of_grammar(traits))


def kind_of_grammar(traits: Any) -> dict[str, Any]:
    """Read an agent's value of each of `GRAMMAR_KEYS`."""
    return {
        "theory": list(THEORIES)[traits["theory"]],
        "q": float(traits["q"]),
        "noise": float(traits["noise"]),
        "ties": "pooled" if traits["pools_ties"] else "random",
    }
