"""A typology's languages as the founders of chains, and as labels for those who follow."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from tradita.agents.learning.rankings import default_gap
from tradita.agents.settings import Group
from tradita.agents.typology.options import winners_by_rank
from tradita.agents.typology.typology import PossibleLanguage, Typology
from tradita.language.language import Language
from tradita.language.support.errors import TraditaError
from tradita.language.theories import THEORIES, Theory

OTHER = "other"  # the label of a language that is not in the typology

# Each typology holds a copy of its language: one that held its own key would never be freed.
_made: WeakKeyDictionary[Language, dict[str, Typology]] = WeakKeyDictionary()


def typology_for(language: Language, theory: str) -> Typology:
    """Give the typology to which a theory's languages belong."""
    if THEORIES[theory].by_powers:
        raise TraditaError("q-hg has no typology of its own. Give the teachers the theory ot or hg")
    made, kind = _made.setdefault(language, {}), "ot" if THEORIES[theory].strict else "hg"
    if kind not in made:
        made[kind] = Typology(replace(language), kind, None, 1)
    return made[kind]


def check_founders(
    group: Group, kind: Mapping[str, Any], spacing: float, language: Language
) -> None:
    theory, gap = THEORIES[kind["theory"]], language.a_priori_gap
    if theory.exponential and kind["noise"] and not group.given("noise"):
        raise TraditaError(
            f"in {kind['theory']} noise multiplies the weights, so under its default no spacing "
            "keeps the founders to their language. Give teachers.noise, such as 0"
        )
    gap = default_gap(theory, kind["noise"]) if gap is None else gap
    if language.a_priori and spacing < gap:
        raise TraditaError(
            f"spacing: it must be at least {gap:g}, which is language.a_priori_gap. Raise the one, "
            "or lower the other"
        )


def founding_ranks(start: PossibleLanguage, theory: str, spacing: float) -> dict[str, float]:
    ranks = np.array(list(start.ranks.values()))
    if THEORIES[theory].strict:
        ranks = 100 + (ranks - 100) * spacing / 10
    else:
        ranks = ranks * max(spacing, THEORIES[theory].least_weight)
        ranks = np.log(ranks) if THEORIES[theory].exponential else ranks
    return dict(zip(start.ranks, ranks.tolist(), strict=True))


def languages_of(typology: Typology, theory: Theory, q: float, ranks: np.ndarray) -> np.ndarray:
    """Number the language that each row of ranks gives without noise or errors; -1 for another."""
    options = typology.options
    if theory.strict:
        winners = winners_by_rank(options, ranks)
    else:  # a weight of 0 or less can let a bounded candidate win, so all of them are weighed
        weights, columns = np.array([theory.weights(row, q) for row in ranks]), []
        weights += 1e-9 * (weights == 0)  # as the least of positive weights
        for i, tableau in enumerate(typology.language.tableaux):
            option_of = np.full(len(tableau.candidates), -1)
            for option in options.of(i):
                option_of[options.candidates[option]] = option
            columns.append(option_of[(weights @ tableau.violations.T).argmin(axis=1)])
        winners = np.column_stack(columns)
    numbers = {it.winners: k for k, it in enumerate(typology.distinct)}
    return np.array([numbers.get(tuple(row), -1) for row in winners.tolist()])
