"""Give a group the ranks that fit the language's corpus."""

from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from tradita.agents.engine.threads import Threads
from tradita.agents.fitting.corpus import fit_corpus
from tradita.agents.fitting.settings import FitSettings
from tradita.agents.groups import (
    RANK_KEYS,
    ResolvedGroup,
    SavedRanks,
    default_production,
    defaults_for,
    resolve_group,
)
from tradita.agents.settings import GRAMMAR_KEYS, Group
from tradita.language.language import Language
from tradita.language.support.errors import at
from tradita.language.support.files import read_bytes

_SEED = 1  # not the scenario's, so that all its seeds have the same teachers


class GroupFit(NamedTuple):
    """What a run keeps of a fit."""

    ranks: dict[str, float]
    log_likelihood: float
    ceiling: float
    slip: float
    jsd: float
    converged: bool
    t_steps: dict[str, Any]

    def in_words(self, group: str) -> str:
        told = (
            f"The group '{group}' has ranks fitted to the frequencies: log likelihood "
            f"{self.log_likelihood:z,.2f}, where {self.ceiling:,.2f} would be perfect. The fit's "
            f"speech is {self.jsd:.3f} bits from the corpus."
        )
        if self.slip >= 0.0005:
            told += (
                f" It takes {self.slip:.1%} of the tokens for slips, which the group does not make."
            )
        if self.t_steps:
            speeds = ", ".join(map(str, self.t_steps.values()))
            told += f" It takes the corpus to be annealed at t_step {speeds}."
        return told + " The fit did not converge, so other ranks may be likelier." * (
            not self.converged
        )


_made: WeakKeyDictionary[Language, dict[Any, GroupFit]] = WeakKeyDictionary()


def kind_of_group(group: Group, language: Language) -> dict[str, Any]:
    """Give a group's theory and the like, with the defaults filled in."""
    own = {key: getattr(group, key) for key in GRAMMAR_KEYS}
    defaults = defaults_for(group, True, language, True)
    return {key: defaults[key] if value is None else value for key, value in own.items()}


def fit_for(
    group: Group, teacher: bool, language: Language, settings: FitSettings
) -> GroupFit | None:
    """Fit a group's own kind of grammar, if it asks for that or has no ranks from anywhere else."""
    speaks = default_production(group, teacher, language) != "corpus"
    unranked = teacher and language.ranks is None and not group.given(*RANK_KEYS)
    by_default = unranked and (language.has_corpus or bool(settings.rates))
    if not (speaks and group.count and (by_default or group.ranks == "fitted")):
        return None
    kind, made = kind_of_group(group, language), _made.setdefault(language, {})
    with at("fit.rates"):
        files = tuple(hash(read_bytes(Path(file))) for file in settings.rates.values())
    if (
        key := (repr((kind, settings.settings() | {"theory": None, "noise": None})), files)
    ) not in made:
        with at('ranks = "fitted"'):
            fit = fit_corpus(language, kind, settings, _SEED, Threads())
        made[key] = GroupFit(
            fit.ranks, fit.log_likelihood, fit.counts.ceiling, fit.slip, fit.jsd, fit.converged,
            fit.t_steps,
        )  # fmt: skip
    return made[key]


def resolve_and_fit(
    group: Group, teacher: bool, language: Language, own_ranks: bool, saved: SavedRanks | None,
    settings: FitSettings,
) -> ResolvedGroup:  # fmt: skip
    """Like `resolve_group`, but put fitted ranks in, as if the user had listed them."""
    made = resolve_group(group, teacher, language, own_ranks, saved)
    if (fit := fit_for(group, teacher, language, settings)) is None:
        return made
    ranked = group.model_copy(update={"ranks": fit.ranks})
    return replace(resolve_group(ranked, teacher, language, own_ranks, saved), fit=fit)
