"""A group's settings, resolved against a language and checked."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from tradita.agents.engine import streams
from tradita.agents.engine.agent_arrays import PLUGIN, PRODUCTIONS, TRAITS
from tradita.agents.engine.tableaux import lay_out
from tradita.agents.learning.rules import RULES, Rule
from tradita.agents.settings import GRAMMAR_KEYS, Group
from tradita.language.language import Language
from tradita.language.neighbourhoods import require_neighbourhood
from tradita.language.support.errors import TraditaError, at, refuse_above
from tradita.language.support.plugins import is_plugin, load_plugin
from tradita.language.theories import THEORIES

MAX_PROPOSALS = 10_000_000
_RANK_KEYS = ("ranks", "default_rank", "markedness_rank", "faithfulness_rank", "population")


@dataclass(frozen=True, eq=False)
class ResolvedGroup:
    """Everything needed to make an agent of one group."""

    settings: Group  # with every default filled in
    teacher: bool
    traits: np.ndarray  # one record
    rank_ranges: np.ndarray  # constraint × (lowest, highest)
    plasticities: np.ndarray
    saved_ranks: np.ndarray | None  # replicate × agent × constraint
    rule: Any
    production: Any
    agent_class: Any

    @property
    def anneals(self) -> bool:
        return self.settings.production in ("annealing", "matched-slips")

    @property
    def needs_neighbourhood(self) -> bool:
        return self.anneals or bool(self.settings.learns and self.traits["against_neighbours"])

    @property
    def has_plugins(self) -> bool:
        return any(map(callable, (self.rule, self.production, self.agent_class)))

    def starting_ranks(self, keys: np.ndarray, replicates: Any, members: Any) -> np.ndarray:
        """Give newborns their ranks, by their keys or by their positions in a saved population."""
        if (saved := self.saved_ranks) is not None:
            return saved[(replicates - 1) % saved.shape[0], members % saved.shape[1]]
        low, high = self.rank_ranges.T
        return low + (high - low) * streams.fractions(
            keys[:, None], streams.FIRST_GRAMMAR, np.arange(len(low))
        )


def default_production(group: Group, teacher: bool, language: Language) -> Any:
    if group.production is not None:
        return group.production
    if group.given("annealing"):
        return "annealing"
    has_grammar = group.learns or group.given(*_RANK_KEYS, *GRAMMAR_KEYS)
    return "corpus" if teacher and language.has_corpus and not has_grammar else "grammatical"


def resolve_group(
    group: Group,
    teacher: bool,
    language: Language,
    own_ranks: bool,
    saved_ranks: np.ndarray | None,
) -> ResolvedGroup:
    """Fill in a group's defaults. `own_ranks` says whether the language's ranks apply to it."""
    theory = group.theory or language.theory or "ot"
    defaults = {
        "theory": theory,
        "noise": 0.0 if THEORIES[theory].probabilistic else 2.0,
        "production": default_production(group, teacher, language),
        "learns": not teacher,
        "leak": language.leak,
        "default_rank": None if own_ranks and language.ranks else 100.0,
    }
    group = group.model_copy(
        update={k: v for k, v in defaults.items() if getattr(group, k) is None}
    )
    plasticities = np.array(language.plasticities or [1.0] * len(language.constraints))
    with at("constraint_plasticity"):
        for name, factor in (group.constraint_plasticity or {}).items():
            plasticities[language.constraint_names[name]] = factor
    plugins = {key: load_plugin(getattr(group, key)) for key in ("rule", "production", "agent")}
    for key, plugin in plugins.items():
        if is_plugin(getattr(group, key)) and not callable(plugin):
            raise TraditaError(f"{key}: {getattr(group, key)} is neither a function nor a class")
    ranges, traits = _rank_ranges(group, language), _traits(group, plugins["agent"])
    made = ResolvedGroup(
        group, teacher, traits, ranges, plasticities, saved_ranks, *plugins.values()
    )
    _check(made, language)
    return made


def _rank_ranges(group: Group, language: Language) -> np.ndarray:
    size = len(language.constraints)
    ranges = np.empty((size, 2))
    if group.ranks == "random":
        ranges[:] = 0, size
        return ranges
    ranges[:] = (
        np.array(language.ranks)[:, None] if group.default_rank is None else group.default_rank
    )
    faithful = np.isin(language.constraints, language.faithfulness_constraints)
    if group.given("markedness_rank", "faithfulness_rank") and not faithful.any():
        raise TraditaError(
            "no faithfulness constraint is known. List them in language.faithfulness"
        )
    for kind, rank in (~faithful, group.markedness_rank), (faithful, group.faithfulness_rank):
        if rank is not None:
            ranges[kind] = rank
    with at("ranks"):
        for name, rank in (group.ranks or {}).items():
            ranges[language.constraint_names[name]] = rank
    return ranges


def _traits(group: Group, agent_class: Any) -> np.ndarray:
    schedule, theory = group.annealing, THEORIES[str(group.theory)]
    rule = Rule(group.rule) if is_plugin(group.rule) else RULES[group.rule]
    values = {
        "theory": list(THEORIES).index(str(group.theory)),
        "pools_ties": group.ties == "pooled",
        "table": -1,
        "production": PLUGIN if is_plugin(group.production) else PRODUCTIONS[group.production],
        "ranks_as_k": schedule.k_values == "ranks",
        "k_max": math.nan if schedule.k_max is None else schedule.k_max,
        "k_min": -math.inf if schedule.k_min is None else schedule.k_min,
        "unmoved": schedule.unmoved or 0,
        "rank_floor": -math.inf if group.rank_floor is None else group.rank_floor,
        "stages": np.size(group.plasticity),
        "rule": PLUGIN if is_plugin(group.rule) else list(RULES).index(group.rule),
        "hears_form": group.hears == "form",
    }
    for method in "speak", "hear":
        stock = getattr(getattr(agent_class, method, None), "is_stock", False)
        values[f"overrides_{method}"] = agent_class is not None and not stock
    # Every other trait that has a namesake among these is copied from it.
    traits = np.zeros((), TRAITS)
    for name in TRAITS.names or ():
        namesakes = (getattr(s, name) for s in (group, schedule, theory, rule) if hasattr(s, name))
        traits[name] = values[name] if name in values else next(namesakes, 0)
    return traits


def _check(made: ResolvedGroup, language: Language) -> None:
    group = made.settings
    role, base = ("teacher", "Teacher") if made.teacher else ("child", "Child")
    if made.agent_class is not None and getattr(made.agent_class, "role", None) != role:
        raise TraditaError(f"agent: this should be a subclass of tradita.{base}")
    if group.ties == "pooled" and group.theory != "ot":
        raise TraditaError("ties: only the theory 'ot' can pool them")
    if group.production == "corpus":
        if not language.has_corpus:
            raise TraditaError(
                "production: 'corpus' needs frequencies of forms, and the language has none. "
                "Set language.frequencies, or give the teachers ranks"
            )
        if group.learns or not made.teacher:
            raise TraditaError(
                "production: a learner needs a grammar, and cannot speak from the corpus"
            )
    if group.production == "matched-slips" and (group.learns or group.slip):
        raise TraditaError(
            "production: 'matched-slips' is for a fixed speaker, with no slip besides"
        )
    if made.needs_neighbourhood:
        with at("production = 'annealing'" if made.anneals else f"rule = '{group.rule}'"):
            require_neighbourhood(language)
    if made.anneals:
        check_schedule(made, made, language)
    if group.hears == "form":
        strays = np.flatnonzero(lay_out(language).forms["as_input"] < 0)
        if len(strays):
            form = language.forms[strays[0]]
            raise TraditaError(
                f"hears: to take a form for the input, a learner needs a tableau with the input "
                f"/{form}/ and the candidate [{form}], and the language has none"
            )


def check_schedule(speaker: ResolvedGroup, grammar: ResolvedGroup, language: Language) -> None:
    """Check that one group's cooling schedule can run on another's grammar, or on its own."""
    schedule, group, size = speaker.settings.annealing, grammar.settings, len(language.constraints)
    with at("annealing"):
        if group.ties == "pooled":
            raise TraditaError("a walk needs a strict hierarchy, so ties cannot be pooled")
        lowest, top = 0.0, size - 1.0
        if schedule.k_values == "ranks":
            if group.theory != "ot":
                raise TraditaError("k_values = 'ranks' is only for the theory 'ot'")
            ranks = grammar.rank_ranges if grammar.saved_ranks is None else grammar.saved_ranks
            lowest, top = ranks.min(), ranks.max()
        k_max = top + 1 if schedule.k_max is None else schedule.k_max
        if schedule.k_min is not None and schedule.k_min > k_max:
            raise TraditaError(f"k_min is above k_max ({k_max:g}), so no step would be taken")
        if group.theory == "q-hg":
            if size * math.log10(group.q) > 250:
                raise TraditaError(f"q is too large to anneal: q^{size} must be below 10^250")
            lowest = -10 / math.log(group.q)  # where T is far below the smallest weight
        levels = (k_max - (lowest if schedule.k_min is None else schedule.k_min)) / schedule.k_step
        refuse_above(MAX_PROPOSALS, (levels + 1) * schedule.t_steps, "proposals in one walk")
