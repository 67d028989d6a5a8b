"""A group's settings, resolved against a language and checked."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numba.extending import is_jitted

from tradita.agents.engine import streams
from tradita.agents.engine.agent_arrays import PLUGIN, PRODUCTIONS, RARER_KIND, TRAITS
from tradita.agents.engine.tableaux import lay_out
from tradita.agents.learning.mishearing import confusions_in
from tradita.agents.learning.rankings import Room, default_gap, refuse_reversed, room_for_ranks
from tradita.agents.learning.rules import RULES, Rule
from tradita.agents.settings import GRAMMAR_KEYS, Group
from tradita.language.language import Language
from tradita.language.neighbourhoods import require_neighbourhood
from tradita.language.support.errors import TraditaError, at, refuse_above
from tradita.language.support.plugins import is_plugin, load_plugin
from tradita.language.theories import THEORIES

MAX_PROPOSALS = 10_000_000
RANK_KEYS = ("ranks", "default_rank", "markedness_rank", "faithfulness_rank", "population")


class SavedRanks(NamedTuple):
    """The grammars that a group takes from a saved run."""

    ranks: np.ndarray  # replicate × agent × constraint
    nodes: Mapping[str, int] | None = None  # each node's agent, if they go by node and not in turn


@dataclass(frozen=True, eq=False)
class ResolvedGroup:
    """Everything needed to make an agent of one group."""

    settings: Group  # with every default filled in
    teacher: bool
    traits: np.ndarray  # one record
    rank_ranges: np.ndarray  # constraint × (lowest, highest)
    room: Room | None  # if there are a priori rankings
    plasticities: np.ndarray
    saved: SavedRanks | None
    rule: Any
    production: Any
    agent_class: Any
    confusions: np.ndarray | None  # from its file of mishearing
    given: Group  # the settings before the defaults
    own_ranks: bool  # whether the language's ranks apply to it
    fit: Any = None  # a `GroupFit`, if its ranks come from one

    @property
    def rank_span(self) -> tuple[float, float]:
        """The lowest and the highest rank that a newborn may have."""
        ranks = self.rank_ranges.T if self.saved is None else np.concatenate(self.saved.ranks)
        ranks = self.room.fit(ranks) if self.room else ranks
        return float(ranks.min()), float(ranks.max())

    @property
    def anneals(self) -> bool:
        return self.settings.production in ("annealing", "matched-slips")

    @property
    def needs_neighbourhood(self) -> bool:
        return self.anneals or bool(self.settings.learns and self.traits["against_neighbours"])

    @property
    def has_plugins(self) -> bool:
        return any(map(callable, (self.rule, self.production, self.agent_class)))

    @property
    def runs_python(self) -> bool:
        own = self.rule, self.production, self.agent_class
        return any(map(callable, own[is_jitted(self.rule) :]))

    def starting_ranks(self, keys: np.ndarray, replicates: Any, members: Any) -> np.ndarray:
        """Give newborns their ranks, by their keys or by their positions in a saved population."""
        if self.saved is None:
            low, high = self.rank_ranges.T
            chance = streams.fractions(keys[:, None], streams.FIRST_GRAMMAR, np.arange(len(low)))
            ranks = low + (high - low) * chance
        else:
            saved = self.saved.ranks
            ranks = saved[(replicates - 1) % saved.shape[0], members % saved.shape[1]]
        return self.room.fit(ranks) if self.room else ranks


def default_production(group: Group, teacher: bool, language: Language) -> Any:
    if group.production is not None:
        return group.production
    if group.given("annealing"):
        return "annealing"
    has_grammar = group.learns or group.given(*RANK_KEYS, *GRAMMAR_KEYS)
    return "corpus" if teacher and language.has_corpus and not has_grammar else "grammatical"


def defaults_for(
    group: Group, teacher: bool, language: Language, own_ranks: bool
) -> dict[str, Any]:
    """Give the defaults that depend on the language, or on the group's other settings."""
    own_theory = language.theory or "ot"
    drawn = THEORIES[group.theory or own_theory].probabilistic
    # A MaxEnt learner would take very long to come down from the ranks of another theory.
    suits = teacher or not drawn or THEORIES[own_theory].probabilistic
    return {
        "theory": own_theory,
        "noise": 0.0 if drawn else 2.0,
        "production": default_production(group, teacher, language),
        "learns": not teacher,
        "leak": language.leak,
        "default_rank": None if own_ranks and suits and language.ranks else 0.0 if drawn else 100.0,
    }


def resolve_group(
    group: Group, teacher: bool, language: Language, own_ranks: bool, saved: SavedRanks | None
) -> ResolvedGroup:
    """Fill in a group's defaults. `own_ranks` says whether the language's ranks apply to it."""
    given, defaults = group, defaults_for(group, teacher, language, own_ranks)
    group = group.model_copy(
        update={k: v for k, v in defaults.items() if getattr(group, k) is None}
    )
    ranges, stated = _rank_ranges(group, language)
    lowest = ranges.min() if saved is None else saved.ranks.min()
    if group.rank_floor is None and group.theory == "maxent" and lowest >= 0:
        group = group.model_copy(update={"rank_floor": 0.0})
    plasticities = np.array(language.plasticities or [1.0] * len(language.constraints))
    with at("constraint_plasticity"):
        for name, factor in (group.constraint_plasticity or {}).items():
            plasticities[language.constraint_names[name]] = factor
    plugins = {key: load_plugin(getattr(group, key)) for key in ("rule", "production", "agent")}
    for key, plugin in plugins.items():
        if is_plugin(getattr(group, key)) and not callable(plugin):
            raise TraditaError(f"{key}: {getattr(group, key)} is neither a function nor a class")
    traits, room = _traits(group, language, plugins["agent"]), None
    if language.a_priori and group.production != "corpus":
        gap, floor = float(traits["a_priori_gap"]), float(traits["rank_floor"])
        with at("ranks" if saved is None else "population"):
            room = room_for_ranks(language, gap, ranges, stated & (saved is None), floor)
            if saved is not None:
                refuse_reversed(language, np.concatenate(saved.ranks))
    with at("mishearing"):
        file = group.mishearing if isinstance(group.mishearing, str) else None
        confusions = confusions_in(file, language) if file else None
    made = ResolvedGroup(
        group, teacher, traits, ranges, room, plasticities, saved, plugins["rule"],
        plugins["production"], plugins["agent"], confusions, given, own_ranks,
    )  # fmt: skip
    _check(made, language)
    return made


def _rank_ranges(group: Group, language: Language) -> tuple[np.ndarray, np.ndarray]:
    """Give each constraint's lowest and highest starting rank, and whether those were stated."""
    size = len(language.constraints)
    ranges, stated = np.empty((size, 2)), np.full(size, group.default_rank is None)
    if group.ranks == "random":
        ranges[:] = 0, size
        return ranges, np.zeros(size, dtype=bool)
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
            ranges[kind], stated[kind] = rank, True
    with at("ranks"):
        for name, rank in group.ranks.items() if isinstance(group.ranks, dict) else ():
            c = language.constraint_names[name]
            ranges[c], stated[c] = rank, True
    return ranges, stated


def ranks_set_by(key: str, group: Group, language: Language) -> np.ndarray:
    """Mark the constraints whose ranks come from this key, and from no more particular one."""
    head, _, name = key.partition(".")
    named = np.full(len(language.constraints), isinstance(group.ranks, str))
    for constraint in [name] if name else group.ranks if isinstance(group.ranks, dict) else ():
        named[language.constraint_names[constraint]] = True
    if head == "ranks":
        return named
    left, faithful = ~named, np.isin(language.constraints, language.faithfulness_constraints)
    for other, kind in ("markedness_rank", ~faithful), ("faithfulness_rank", faithful):
        if key == other:
            left &= kind
        elif key == "default_rank" and group.given(other):
            left &= ~kind
    return left


def _traits(group: Group, language: Language, agent_class: Any) -> np.ndarray:
    schedule, theory, gap = group.annealing, THEORIES[str(group.theory)], language.a_priori_gap
    rule = Rule(group.rule) if is_plugin(group.rule) else RULES[group.rule]
    values = {
        "theory": list(THEORIES).index(str(group.theory)),
        "pools_ties": group.ties == "pooled",
        "a_priori_gap": default_gap(theory, group.noise or 0.0) if gap is None else gap,
        "table": -1,
        "production": PLUGIN if is_plugin(group.production) else PRODUCTIONS[group.production],
        "ranks_as_k": schedule.k_values == "ranks",
        "k_max": math.nan if schedule.k_max is None else schedule.k_max,
        "k_min": -math.inf if schedule.k_min is None else schedule.k_min,
        "base": schedule.base or 0.0,
        "speeds": len(schedule.speeds),
        "utters_fast_speech": "fast-speech" in group.errors,
        "utters_irregular": "irregular" in group.errors,
        "max_error_rate": RARER_KIND
        if group.max_error_rate == "rarer-kind"
        else group.max_error_rate,
        "uttered_share": 1.0,
        "mishearing": 0.0 if isinstance(group.mishearing, str) else group.mishearing,
        "confusions": -1,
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
    if group.learns and group.max_error_rate != 1:
        raise TraditaError("max_error_rate: it is for a speaker who does not learn")
    if group.learns and made.traits["counts_forms"] and is_plugin(group.production):
        raise TraditaError("rule: 'likelihood' cannot fit a grammar through your own production")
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


def check_succession(groups: Sequence[ResolvedGroup], language: Language) -> None:
    """Check that each child's grammar can be spoken in each teacher's way."""
    for speaker in (group for group in groups if group.teacher and group.anneals):
        for grammar in (group for group in groups if not group.teacher):
            with at(f"when {grammar.settings.name} become {speaker.settings.name}"):
                check_schedule(speaker, grammar, language)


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
            lowest, top = grammar.rank_span
        k_max = top + 1 if schedule.k_max is None else schedule.k_max
        if schedule.k_min is not None and schedule.k_min > k_max:
            raise TraditaError(f"k_min is above k_max ({k_max:g}), so no step would be taken")
        if group.theory == "q-hg":
            for name, value in ("q", group.q), ("base", schedule.base or 1):
                if size * math.log10(value) > 250:
                    raise TraditaError(
                        f"{name} is too large to anneal: {name}^{size} must be below 10^250"
                    )
            lowest = -10 / math.log(schedule.base or group.q)  # where T is far below any weight
        elif schedule.base and group.theory != "ot":
            lowest = top - 30 / math.log(schedule.base)
        levels = (k_max - (lowest if schedule.k_min is None else schedule.k_min)) / schedule.k_step
        refuse_above(MAX_PROPOSALS, (levels + 1) * schedule.t_steps, "proposals in one walk")
