"""Settings that have no effect on a run, each with the reason."""

import logging
from collections.abc import Iterator
from typing import Any

import numpy as np

from tradita.agents.groups import ResolvedGroup, defaults_for, ranks_set_by
from tradita.agents.idle_keys import why_idle_in
from tradita.agents.settings import Group
from tradita.environment.network.membership import reached_by
from tradita.environment.plan import Plan
from tradita.environment.settings import DRAWN_KINDS
from tradita.language.support.sections import Section

_KINDS_FOR = {
    "degree": DRAWN_KINDS,
    "rewiring": ("small-world",),
    "parents": ("families",),
    "communities": ("communities",),
    "mixing": ("communities",),
}


def why_idle(plan: Plan, key: str) -> str | None:
    """Say why a dotted key has no effect on this plan; None if it may have one."""
    section, _, rest = key.partition(".")
    if any(key in event.set for event in plan.setup.events if event.moment == (1, 1)):
        return "an event replaces it before the first round"
    if section in ("teachers", "children") and rest:
        groups, name = _reached(plan, key)
        living = [group for group in groups if group.settings.count]
        if name in ("count", "name", "nodes", "present"):
            return None
        if not living:
            return "the group has no members"
        reasons = [_for_group(plan, group, name, living) for group in living]
        return reasons[0] if all(reasons) else None
    if section == "network" and rest:
        return _for_network(plan, rest)
    if section == "fit" and rest:
        return _for_fit(plan, rest.partition(".")[0])
    return _for_others(plan).get(key)


def changed_keys(plan: Plan) -> Iterator[str]:
    """List the keys that are set away from their defaults, each group's under its number."""
    setup = plan.setup
    yield from _changed(setup, "", {})
    for name in "language", "network", "measure", "acquisition", "fit":
        yield from _changed(getattr(setup, name), f"{name}.", {})
    if setup.draws:
        yield from _changed(setup.draws, "draws.", {})
    for section, groups in ("teachers", setup.teachers), ("children", setup.children):
        for k, group in enumerate(groups, 1):
            prefix = f"{section}." + f"{group.name or k}." * (len(groups) > 1)
            defaults = defaults_for(group, section == "teachers", plan.language, False)
            yield from _changed(group, prefix, defaults)
            if group.annealing.given("base"):
                yield f"{prefix}annealing.base"


def idle_note(key: str, reason: str) -> str:
    return f"{key} has no effect here: {reason}."


def tell_of_plan(plan: Plan, prefix: str = "") -> None:
    """Log which cell is taken, each fit, and each changed key with this prefix that is idle."""
    if plan.first_of_cells:
        note = f"Of the scenario's cells, only the first is taken: {plan.first_of_cells}."
        logging.getLogger("tradita").warning(note)
    for note in plan.fit_notes:
        logging.getLogger("tradita").warning(note)
    for key in changed_keys(plan):
        if key.startswith(prefix) and (reason := why_idle(plan, key)):
            logging.getLogger("tradita").warning(idle_note(key, reason))


def _changed(section: Section, prefix: str, defaults: dict[str, Any]) -> Iterator[str]:
    for key, field in type(section).model_fields.items():
        value, default = getattr(section, key), defaults.get(key, field.default)
        if isinstance(value, Section) and isinstance(default, Section):
            value, default = value.settings(), default.settings()
        if section.given(key) and value != default:
            yield prefix + key


def _reached(plan: Plan, key: str) -> tuple[list[ResolvedGroup], str]:
    """Give the groups that a key reaches, and the setting that it names."""
    names, rest = reached_by(plan.setup, key)
    return [g for g in plan.every_group if g.settings.name in names], rest


def _for_group(
    plan: Plan, group: ResolvedGroup, key: str, reached: list[ResolvedGroup]
) -> str | None:
    settings = group.settings
    if reason := why_idle_in(group, key, has_grammar=settings.production != "corpus"):
        return reason
    key = key.partition(".")[0]
    if plan.setup.events and key in ("passes_on_frequencies", "prestige"):
        return None  # an event may change who is heard
    if key == "passes_on_frequencies" and not group.teacher:
        grows_up = plan.setup.generations > 1 or plan.setup.ages
        return None if grows_up or _peers_are_heard(plan) else "nobody ever hears these children"
    if key in ("default_rank", "markedness_rank", "faithfulness_rank"):
        return _for_ranks(plan, settings, key)
    if key == "place":
        drawn = plan.graph is None and plan.setup.network.kind in DRAWN_KINDS
        chosen = plan.graph is not None and plan.fixed_wiring is None
        return None if drawn or chosen else "on this graph, each group's nodes are fixed"
    if key == "prestige":
        peers = _peers_are_heard(plan) and plan.setup.network.peer_weight > 0
        heard = [g for g in plan.groups if g.settings.count and (g.teacher or peers)]
        if group not in heard:
            return "nobody hears a child"
        if set(heard) <= set(reached) and len({g.settings.prestige for g in heard}) == 1:
            return "only differences in prestige matter, and all who are heard have the same"
        if not plan.setup.ages and (wiring := plan.fixed_wiring) is not None:
            audible = (wiring.speakers < plan.teachers) | peers
            pairs = wiring.listeners * len(plan.groups) + plan.place_groups[wiring.speakers]
            if len(np.unique(pairs[audible])) == len(np.unique(wiring.listeners[audible])):
                return "each listener hears one group only"
    return None


def _for_ranks(plan: Plan, settings: Group, key: str) -> str | None:
    if settings.ranks == "random":
        return 'ranks = "random" gives every rank'
    acts = ranks_set_by(key, settings, plan.language).any()
    return None if acts else "each of its constraints has a rank from another key"


def _for_network(plan: Plan, key: str) -> str | None:
    network = plan.setup.network
    if key in _KINDS_FOR and (plan.graph is not None or network.kind not in _KINDS_FOR[key]):
        return f"it shapes only a graph of the kind {' or '.join(_KINDS_FOR[key])}"
    if key == "mixing" and network.communities == 1:
        return "there is only one community"
    if key == "directed" and not network.file:
        return "it is for a network.file"
    if key.startswith("columns") and plan.graph is None:
        return "it is for your own graph"
    if key == "peer_weight" and not (plan.setup.events or _peers_are_heard(plan)):
        return "no learner hears a child"
    return None


def _for_fit(plan: Plan, key: str) -> str | None:
    if key in ("theory", "noise"):
        return "in a run, each group is fitted for its own theory and noise"
    learners = any(group.traits["counts_forms"] for group in plan.every_group)
    if any(group.fit for group in plan.every_group) or (
        learners and key in ("mu", "sigma", "slip")
    ):
        return None
    return "no group has fitted ranks"


def _peers_are_heard(plan: Plan) -> bool:
    """Whether any learner can have an edge from a child."""
    if plan.hears_teachers_only or plan.size == plan.teachers:
        return False
    if plan.setup.ages:
        return True
    learns = np.array([group.settings.learns for group in plan.groups])[plan.place_groups]
    if (wiring := plan.fixed_wiring) is None:
        return bool(learns.any()) and (plan.size - plan.teachers > 1 or plan.teachers_learn)
    return bool((learns[wiring.listeners] & (wiring.speakers >= plan.teachers)).any())


def _for_others(plan: Plan) -> dict[str, str | None]:
    setup, groups = plan.setup, [group for group in plan.every_group if group.settings.count]
    by_kind = any(g.settings.given("markedness_rank", "faithfulness_rank") for g in groups)
    drawn = {group.teacher for group in groups if np.ptp(group.rank_ranges, axis=1).any()}
    unless = {
        "draws.target": (True in drawn or setup.language.random_input, "no target is random"),
        "draws.first_grammar": (False in drawn, "no child's first ranks are random"),
        "utterances": (any(g.settings.learns for g in groups), "nobody learns"),
        "language.neighbours": (
            any(g.needs_neighbourhood or callable(g.production) for g in groups),
            "nobody anneals",
        ),
        "language.a_priori_gap": (plan.language.a_priori, "there are no a priori rankings"),
        "language.faithfulness": (by_kind, "no group has markedness_rank or faithfulness_rank"),
        "measure.exact": (setup.measure.sample, "measure.sample is 0"),
        "measure.forms_sample": (
            setup.measure.sample and setup.measure.forms,
            "no forms are recorded",
        ),
        "acquisition.margin": (setup.acquisition.constraint, "acquisition.constraint is not set"),
    }
    return {key: None if acts else reason for key, (acts, reason) in unless.items()}
