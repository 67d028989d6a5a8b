"""A factorial typology as a value."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tradita.agents.grammar import Grammar
from tradita.agents.typology.conflicts import Verdict, has_one_winner_each, judge_winners
from tradita.agents.typology.options import Options, options_of
from tradita.agents.typology.rankings import MOST_CONDITIONS, L, W, r_volume, simplified
from tradita.agents.typology.search import Winners, languages, sampled_languages
from tradita.agents.typology.weightings import least_weights
from tradita.language.language import Language
from tradita.language.support.arguments import checked
from tradita.language.support.errors import TraditaError
from tradita.language.tableau import Names

MAX_LANGUAGES = {"ot": 10_000, "hg": 2000}
VOLUME_SAMPLE = 200_000  # hierarchies, where r-volumes cannot be exact
_EXACT_WORK = 2**30  # sets of conditions, over all the languages
_LOOK_AHEAD, _LOOK_AHEAD_SAMPLE = 300, 50_000  # after so many languages, a sample of this size


class PossibleLanguage(NamedTuple):
    """One language of a typology. Candidates that win together are joined by ~."""

    label: str
    forms: dict[str, str]  # by input
    candidates: dict[str, str]  # by input; they differ from the forms where structure is hidden
    ranks: dict[str, float]  # that give it: strata 10 apart, or weights with a margin of 1
    conditions: list[str] | None  # in OT: all that a hierarchy must meet to give it
    r_volume: float | None  # in OT: the share of all hierarchies that give it
    winners: Winners


class _Described(NamedTuple):
    winners: Winners
    ranks: np.ndarray
    conditions: list[str] | None = None
    r_volume: float | None = None


class Typology(Sequence[PossibleLanguage]):
    """The languages that a set of constraints allows. It comes from `tradita.typology`.

    Each of its `languages` has a `label`, its `forms` by input and `ranks` that give it; and in OT
    its ranking `conditions` and `r_volume`. `complete` says whether all were found, and `exact`
    whether the r-volumes were counted or sampled. `table` has a row for each language, and
    `attested` says whether any grammar gives the file's own winners.

    Languages such as L3.1 and L3.2 differ only in candidates that always tie, and so win together.
    `distinct` lists them as one, L3.

    Parameters
    ----------
    language : Language
    theory : {"ot", "hg"}
    sample : int, optional
    seed : int

    Examples
    --------
    >>> typology = tradita.typology("coda.csv")
    >>> len(typology), typology[0].forms, typology[0].conditions
    (3, {'pat': 'pa', 'past': 'pa'}, ['*Coda ≫ Max'])
    """

    def __init__(self, language: Language, theory: str, sample: int | None, seed: int) -> None:
        self.language, self.theory, self.seed = language, theory, seed
        self.options = options = options_of(language)
        self.complete, self.exact, self.sampled = sample is None, False, sample or 0
        counts = sampled_languages(options, theory, sample, seed) if sample else None
        if counts:
            commonest = counts.most_common(MAX_LANGUAGES[theory])
            found = {winners: _needs(options, winners, theory) for winners, _ in commonest}
        else:
            found = dict(_all_within_limit(options, theory, seed))
        self.found = len(counts or found)
        described = self._as_rankings(found, counts) if theory == "ot" else self._as_weights(found)
        self.distinct = [self._named(f"L{k}", it) for k, it in enumerate(described, 1)]
        self.languages = self._with_ties_apart()

    def _as_weights(self, found: Iterable[Winners]) -> list[_Described]:
        weights = {w: least_weights(_needs(self.options, w, "hg")) for w in found}
        return [_Described(winners, own) for winners, own in weights.items() if own is not None]

    def _as_rankings(
        self, found: dict[Winners, np.ndarray], counts: Counter[Winners] | None
    ) -> list[_Described]:
        brief = {winners: simplified(rows) for winners, rows in found.items()}
        volumes = self._volumes({winners: rows for winners, (rows, _) in brief.items()}, counts)
        described = [
            _Described(w, 100 + 10 * (strata.max() / 2 - strata), self._in_words(rows), volumes[w])
            for w, (rows, strata) in brief.items()
        ]
        return sorted(described, key=lambda it: -round(volumes[it.winners], 12))

    def _volumes(
        self, conditions: dict[Winners, np.ndarray], counts: Counter[Winners] | None
    ) -> dict[Winners, float]:
        """With a priori rankings, a volume is a share of the hierarchies that keep those."""
        given = simplified(self.options.given.astype(np.int8))[0]
        sizes = [len(rows) for rows in (given, *conditions.values())]
        self.exact = max(sizes) <= MOST_CONDITIONS and sum(2**n for n in sizes) <= _EXACT_WORK
        if self.exact:
            allowed = r_volume(given)
            return {winners: r_volume(rows) / allowed for winners, rows in conditions.items()}
        counts = counts or sampled_languages(self.options, "ot", VOLUME_SAMPLE, self.seed)
        self.sampled = total = counts.total()
        return {winners: counts[winners] / total for winners in conditions}

    def _in_words(self, conditions: np.ndarray) -> list[str]:
        names = self.language.constraints

        def named(row: list[int], mark: int, joint: str) -> str:
            return joint.join([name for name, own in zip(names, row, strict=True) if own == mark])

        return sorted(
            f"{named(row, W, ' or ')} ≫ {named(row, L, ', ')}" for row in conditions.tolist()
        )

    @cached_property
    def _names(self) -> list[dict[str, str]]:
        """For each option: its forms, each with the candidates that have it."""
        names = []
        for i, tableau in enumerate(self.language.tableaux):
            for option in self.options.of(i):
                parses = defaultdict(list)
                for k in self.options.candidates[option]:
                    parses[tableau.forms[k]].append(tableau.candidates[k])
                names.append({form: " ~ ".join(dict.fromkeys(own)) for form, own in parses.items()})
        return names

    def _named(self, label: str, it: _Described) -> PossibleLanguage:
        names = dict(
            zip(self.language.inputs, map(self._names.__getitem__, it.winners), strict=True)
        )
        return PossibleLanguage(
            label,
            {word: " ~ ".join(own) for word, own in names.items()},
            {word: " ~ ".join(own.values()) for word, own in names.items()},
            dict(zip(self.language.constraints, it.ranks.round(9).tolist(), strict=True)),
            it.conditions,
            it.r_volume,
            it.winners,
        )

    def _with_ties_apart(self) -> list[PossibleLanguage]:
        """List each choice among tied forms as a language, as OTSoft does, unless that is too many.

        One grammar gives them all, so they share its r-volume.
        """
        sizes = np.array([len(own) for own in self._names], dtype=float)
        counts = [sizes[list(it.winners)].prod() for it in self.distinct]
        if sum(counts) > MAX_LANGUAGES[self.theory]:
            return self.distinct
        languages = []
        for it, count in zip(self.distinct, counts, strict=True):
            choices = itertools.product(*(self._names[option].items() for option in it.winners))
            languages += (
                [it]
                if count == 1
                else [
                    it._replace(
                        label=f"{it.label}.{k}",
                        forms=dict(zip(it.forms, (form for form, _ in choice), strict=True)),
                        candidates=dict(zip(it.forms, (own for _, own in choice), strict=True)),
                        r_volume=it.r_volume and it.r_volume / float(count),
                    )
                    for k, choice in enumerate(choices, 1)
                ]
            )
        return languages

    def __getitem__(self, position: Any) -> Any:
        return self.languages[position]

    def __len__(self) -> int:
        return len(self.languages)

    @checked
    def grammar(self, label: str) -> Grammar:
        """Return a grammar without noise that gives one of the languages.

        Parameters
        ----------
        label : str

        Returns
        -------
        Grammar

        Examples
        --------
        >>> tradita.typology("coda.csv").grammar("L1")
        <Grammar ot: *Coda 105.00, *Complex 105.00, Max 95.00>
        """
        known = [*self.languages, *self.distinct]
        ranks = known[Names("language", (it.label for it in known))[label]].ranks
        return Grammar(self.language, self.theory, list(ranks.values()), noise=0)

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row for each language, with its winner for each /input/ on which languages differ."""
        return spelled_out(self.languages)

    @cached_property
    def attested(self) -> Verdict | None:
        """Whether the file's winners are `possible`, or their `conflict`; None without winners."""
        has_winners = has_one_winner_each(self.language)
        return judge_winners(self.language, self.theory) if has_winners else None

    def __repr__(self) -> str:
        return f"<Typology of {self.language.name} in {self.theory}: {len(self):,} languages>"

    def _repr_html_(self) -> str:
        table = self.table.to_html(index=False, max_rows=60, max_cols=30)
        return f'<div class="tex2jax_ignore mathjax_ignore">{table}</div>'


def _needs(options: Options, winners: Winners, theory: str) -> np.ndarray:
    """Give the advantages that a language's winners must have, or in OT their conditions."""
    rows = np.vstack([options.given, *itertools.starmap(options.advantages, enumerate(winners))])
    rows = rows[(rows < 0).any(axis=1)]
    return np.unique(np.sign(rows).astype(np.int8) if theory == "ot" else rows, axis=0)


def _all_within_limit(
    options: Options, theory: str, seed: int
) -> Iterator[tuple[Winners, np.ndarray]]:
    """Once a typology proves large, a sample shows sooner than a search if it is too large."""
    limit, look_ahead = MAX_LANGUAGES[theory], _LOOK_AHEAD if theory == "ot" else 1
    size = min(_LOOK_AHEAD_SAMPLE, max(30_000_000 // len(options.marks), 2 * limit))
    for count, found in enumerate(languages(options, theory), 1):
        if count == look_ahead:
            count = len(sampled_languages(options, theory, size, seed))
        if count > limit:
            raise TraditaError(
                f"this typology has more than {limit:,} languages, which is the limit. For the "
                "commonest ones, draw grammars at random: --sample 100000, or sample=100_000"
            )
        yield found


def spelled_out(languages: Sequence[PossibleLanguage]) -> pd.DataFrame:
    table = pd.DataFrame({"language": [it.label for it in languages]})
    if languages[0].r_volume is not None:
        table["r_volume"] = [it.r_volume for it in languages]
        table["conditions"] = ["; ".join(it.conditions or ()) for it in languages]
    else:
        weights = (it.ranks.items() for it in languages)
        table["weights"] = [", ".join(f"{c} {w:g}" for c, w in own) for own in weights]
    winners = pd.DataFrame([it.candidates for it in languages])
    winners = winners.loc[:, (winners.nunique() > 1) | (len(winners) == 1)]
    return table.join(winners.rename(columns="/{}/".format))
