"""Change the settings of living agents: each moves to a changed copy of its group."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from tradita.agents.engine.agent_arrays import CORPUS, GRAMMAR_TRAITS, SPEAKING_TRAITS
from tradita.agents.fitting.fitted_groups import resolve_and_fit
from tradita.agents.fitting.settings import FitSettings
from tradita.agents.groups import RANK_KEYS, ResolvedGroup, ranks_set_by
from tradita.agents.idle_keys import why_idle_in
from tradita.agents.population import Population
from tradita.language.language import Language
from tradita.language.support.errors import TraditaError
from tradita.language.theories import Theory

_TRAITS_OF = {"theory": ["theory", *Theory._fields, "ordinal"], "ties": ["pools_ties"]}


def heads(keys: Collection[str]) -> set[str]:
    return {key.partition(".")[0] for key in keys}


def changed_group(
    group: ResolvedGroup, keys: Mapping[str, Any], language: Language, fit: FitSettings
) -> ResolvedGroup:
    if group.saved and (ranked := heads(keys) & set(RANK_KEYS)):
        raise TraditaError(f"{ranked.pop()}: this group takes its ranks from a saved population")
    # Successors of corpus teachers have grammars, and a change to those is no change of production.
    speaks_anew = heads(keys) & {"production", "annealing"} or keys.get("learns")
    kept = group.settings.production == "corpus" and not speaks_anew
    given = group.given.with_keys(keys)
    settings = given.model_copy(update={"production": "corpus"}) if kept else given
    made = resolve_and_fit(settings, group.teacher, language, group.own_ranks, group.saved, fit)
    return replace(made, given=given) if kept else made


def refuse_idle(
    key: str, changes: Sequence[tuple[ResolvedGroup, bool]], keys: Collection[str]
) -> None:
    """Refuse one of the keys if it does nothing to any of the groups that it has changed.

    With each group comes whether its members spoke from the corpus until now.
    """
    reasons = []
    for group, from_corpus in changes:
        has_grammar = not from_corpus or group.settings.production != "corpus"
        if from_corpus and has_grammar and "production" not in keys:
            raise TraditaError(
                f"{key}: the group '{group.settings.name}' speaks from the corpus. To give it a "
                "grammar, set its production"
            )
        reasons.append(why_idle_in(group, key, has_grammar))
    if all(reasons):
        name = changes[0][0].settings.name
        raise TraditaError(f"{key} would have no effect in '{name}': {reasons[0]}")


def keep_speaking(traits: np.ndarray, own: np.ndarray) -> None:
    """A corpus cannot be handed down, so in its place an agent keeps all but the slips."""
    corpus = traits["production"] == CORPUS
    for field in set(SPEAKING_TRAITS) - {"slip"}:
        traits[field][corpus] = own[field][corpus]


def regroup(population: Population, rows: np.ndarray, group: int, keys: Collection[str]) -> None:
    """Move agents of one group to its changed copy. A teacher may have a grammar unlike either."""
    own, traits = population.traits[rows], population.templates[np.full(len(rows), group)]
    before, changed = population.templates[own["group"][0]], heads(keys)
    stated = {trait for key in changed for trait in _TRAITS_OF.get(key, [key])}
    for field in set(GRAMMAR_TRAITS) - stated:
        if before[field] == traits[field][0]:
            traits[field] = own[field]
    if "production" not in changed:
        keep_speaking(traits, own)
    traits["lexicon"] = own["lexicon"]
    population.traits[rows] = traits

    resolved, language = population.groups[group], population.language
    fresh = np.zeros(population.ranks[rows].shape, dtype=bool)
    fresh[(own["production"] == CORPUS) & (traits["production"] != CORPUS)] = True
    for key in (key for key in keys if key.partition(".")[0] in RANK_KEYS):
        fresh |= ranks_set_by(key, resolved.settings, language)
    if fresh.any() and not resolved.saved:
        ranks = resolved.starting_ranks(population.keys[rows], 1, 0)
        population.set_ranks(rows, np.where(fresh, ranks, population.ranks[rows]))
    population.version += 1
