"""A setup with its files read, its defaults filled in and everything checked: ready to run."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import networkx as nx
import numpy as np

from tradita.agents.engine import streams
from tradita.agents.fitting.fitted_groups import kind_of_group, resolve_and_fit
from tradita.agents.groups import (
    RANK_KEYS,
    ResolvedGroup,
    check_succession,
    default_production,
)
from tradita.agents.settings import MAX_AGENTS, Group
from tradita.agents.typology.founding import check_founders, founding_ranks, typology_for
from tradita.agents.typology.typology import Typology
from tradita.environment.change import events
from tradita.environment.change.roster import Roster
from tradita.environment.draws import REST, TARGET, replicate_keys
from tradita.environment.network import graphs, seating
from tradita.environment.network.edges import weighted
from tradita.environment.network.membership import Member, fit_to_graph, named_groups
from tradita.environment.network.wiring import Wiring
from tradita.environment.saved_grammars import SavedGrammars
from tradita.environment.settings import DRAWN_KINDS, EdgeColumns, FromTypology, Network, Setup
from tradita.language.language import Language
from tradita.language.support.errors import TraditaError, at, refuse_above
from tradita.language.support.plugins import load_plugin
from tradita.language.tableau import Names

LEAST_THRESHOLD = 1e-5  # that a bound from samples can reach
MAX_ROWS = 300_000_000  # recorded by one replicate
MAX_STATE = 200_000_000  # agents × (constraints + inputs)

# A function of an agent; or an input, and the position among its forms of the one to count.
OwnMeasure = Callable[[Any], float] | tuple[int, int]


@dataclass(frozen=True, eq=False)
class Plan:
    setup: Setup
    source: Language  # as its file or its function gave it
    language: Language  # with the other settings of [language] applied
    groups: tuple[ResolvedGroup, ...]
    graph: nx.Graph | None  # the user's own
    pinned: np.ndarray  # each of its nodes' group, or -1
    own_measures: dict[str, OwnMeasure]
    typology: Typology | None  # if the founders speak one of its languages
    first_of_cells: str = ""  # its labels, if it was taken from a study for being the first

    @cached_property
    def place_groups(self) -> np.ndarray:
        """Each place's group."""
        return np.arange(len(self.groups)).repeat([b.settings.count for b in self.groups])

    @property
    def size(self) -> int:
        return len(self.place_groups)

    @cached_property
    def teachers(self) -> int:
        return sum(b.settings.count for b in self.groups if b.teacher)

    @cached_property
    def teachers_learn(self) -> bool:
        return any(group.teacher and group.settings.learns for group in self.groups)

    @property
    def child_groups(self) -> list[ResolvedGroup]:
        """The groups of children that have members."""
        return [group for group in self.groups if group.settings.count and not group.teacher]

    @cached_property
    def rehearsal(self) -> tuple[Roster, list[str]]:
        """The first replicate's roster after the last event, and the notes on the events."""
        roster = self.roster([1])
        return roster, events.rehearse(roster)

    @property
    def start(self) -> int:
        """The founders' language, by its position in the typology."""
        asked = self.setup.typology
        return _start_in(self.typology, asked) if self.typology and asked else 0

    @property
    def fit_notes(self) -> list[str]:
        """Say how well each group's fitted ranks speak the corpus."""
        fitted = (group for group in self.every_group if group.fit)
        return list(dict.fromkeys(group.fit.in_words(group.settings.name) for group in fitted))

    @cached_property
    def judged_groups(self) -> list[str]:
        """Name the groups whose members count for the outcomes."""
        roster = self.rehearsal[0]
        judged = roster.judged | ~roster.teaches & (roster.learns | (self.setup.ages is not None))
        judged &= ~roster.teaches if self.setup.ages else judged
        names = (roster.groups[g].settings.name for g in np.unique(roster.seat_groups[judged]))
        return sorted(set(map(str, names)))

    @property
    def every_group(self) -> Sequence[ResolvedGroup]:
        """The groups, and the copies that events make of them."""
        return self.rehearsal[0].groups if self.setup.events else self.groups

    @property
    def hears_teachers_only(self) -> bool:
        return self.setup.network.shape == "everyone"

    @cached_property
    def listens(self) -> np.ndarray:
        """Which places need someone to hear. With overlapping ages, each has a child in time."""
        learns = np.array([bool(b.settings.learns) or not b.teacher for b in self.groups])
        return learns[self.place_groups] | (self.setup.ages is not None)

    @cached_property
    def rows(self) -> float:
        """About how many rows one replicate records."""
        setup, language = self.setup, self.language
        share = 1 / len(language.inputs) if setup.language.random_input else 1
        times = 1 + (setup.rounds / setup.measure.every + 1 if setup.measure.every else 0)
        rows = times * (self.size * (1 + len(language.constraints)) + len(language.inputs) * share)
        if setup.measure.forms and setup.measure.sample:
            lives = setup.rounds / setup.ages.lifespan if setup.ages else 0
            rows += self.size * (1 + lives) * share * len(language.forms)
        if setup.measure.utterances:
            most = max([setup.utterances, *(e.set.get("utterances", 0) for e in setup.events)])
            rows += int(self.listens.sum()) * setup.rounds * float(most)
        return rows * setup.generations

    @cached_property
    def fixed_wiring(self) -> Wiring | None:
        """The edges, if every replicate has the same."""
        settings = self.setup.network
        if self.graph is not None:
            return None if (self.pinned < 0).any() and self._has_choice else self._seated(0)
        if self.hears_teachers_only and self.setup.ages:  # anyone may come to be a teacher
            settings = settings.model_copy(update={"kind": "complete"})
        if settings.kind in (None, "everyone", "complete", "families"):
            return graphs.households(settings, self.teachers, self.listens)
        return None

    @property
    def _has_choice(self) -> bool:
        taken = np.bincount(self.pinned[self.pinned >= 0], minlength=len(self.groups))
        return bool((np.bincount(self.place_groups, minlength=len(taken)) > taken).sum() > 1)

    @cached_property
    def _own_wiring(self) -> Wiring:
        return Wiring.of(self.graph)

    @property
    def plugins(self) -> list[Callable]:
        """The user's functions and classes that the run calls."""
        parts = [p for g in self.every_group for p in (g.rule, g.production, g.agent_class)]
        return list(filter(callable, [*parts, *self.own_measures.values()]))

    @property
    def runs_python(self) -> bool:
        """Whether any of those is not compiled."""
        return self.needs_mesa_agents or any(group.runs_python for group in self.every_group)

    @property
    def needs_mesa_agents(self) -> bool:
        measured = any(map(callable, self.own_measures.values()))
        return measured or any(group.agent_class for group in self.groups)

    def settings(self) -> dict[str, Any]:
        """Give the setup as nested dicts, with every default spelled out."""
        settings, test = self.setup.settings(), self.setup.convergence
        for section, teacher in ("teachers", True), ("children", False):
            groups = [group for group in self.groups if group.teacher == teacher]
            for table, group in zip(settings[section], groups, strict=False):
                table |= group.settings.settings()
                if group.saved is not None:
                    table.pop("default_rank", None)
        criterion = "poster" if test.is_posters else "bound"
        settings["convergence"] |= {"criterion": criterion, "test": test.schedule}
        if test.limit is not None:
            settings["convergence"]["threshold"] = test.limit
        if self.graph is None:
            settings["network"].setdefault("kind", "everyone")
        if self.setup.network.kind in ("small-world", "scale-free"):
            settings["network"]["degree"] = max(self.setup.network.degree // 2 * 2, 2)
        return settings

    def keys(self, replicates: Any, source: str = REST) -> np.ndarray:
        return replicate_keys(self.setup.seed, self.setup.draws, replicates, source)

    def drawn_inputs(self, replicates: np.ndarray) -> np.ndarray:
        """Give the one input that each replicate uses under `random_input`."""
        chance = streams.fractions(self.keys(replicates, TARGET), 0, streams.INPUT)
        bounds = self.language.frequencies.cumsum()
        return np.searchsorted(bounds, chance * bounds[-1], "right")

    def wiring(self, replicate: int) -> Wiring:
        return self.fixed_wiring or self._seated(replicate)

    def _seated(self, replicate: int) -> Wiring:
        seed = int(streams.key(self.keys(replicate), 0, streams.NETWORK)[0])
        rng, peers = np.random.default_rng(seed), self.setup.network.peer_weight > 0
        if self.graph is None:
            network, groups = self.setup.network, [group.settings for group in self.groups]
            wiring = (
                graphs.communities(network, groups, seed)
                if network.kind == "communities"
                else Wiring.of(graphs.random_graph(network, self.size, seed))
            )
            wiring = seating.seat(wiring, self.groups, np.full(self.size, -1), rng)
            return seating.reach_everyone(wiring, self.teachers, self.listens, peers, rng)
        return seating.seat(self._own_wiring, self.groups, self.pinned, rng)

    def roster(self, replicates: Sequence[int]) -> Roster:
        """Seat these replicates as they begin."""
        wirings = [self.fixed_wiring] if self.fixed_wiring else list(map(self.wiring, replicates))
        roster = Roster(self.setup, self.language, self.groups, replicates, wirings)
        roster.present = ~roster.named(events.absent_at_first(self.setup))
        if not (roster.present & roster.teaches).any():
            raise TraditaError("no teacher is there at the start: all of them arrive later")
        if self.setup.network.kind in DRAWN_KINDS and not roster.present.all():
            roster.wirings = [
                self._reaching_those_present(wiring, replicate, np.flatnonzero(roster.present))
                for wiring, replicate in zip(wirings, replicates, strict=True)
            ]
        return roster

    def _reaching_those_present(self, wiring: Wiring, replicate: int, seats: np.ndarray) -> Wiring:
        """Nobody on a drawn graph is to hear only those who have yet to arrive."""
        present, peers = wiring.among(seats), self.setup.network.peer_weight > 0
        rng = np.random.default_rng(streams.key(self.keys(replicate), 1, streams.NETWORK))
        teachers = int((seats < self.teachers).sum())
        reached = seating.reach_everyone(present, teachers, self.listens[seats], peers, rng)
        added = reached.only(slice(len(present.weights), None))
        return wiring.with_edges(seats[added.speakers], seats[added.listeners], added.weights)

    def hearing_nobody(self) -> list[str]:
        """Name the nodes of the user's own graph that hear nobody as replicate 1 begins."""
        roster = self.roster([1])
        return roster.wirings[0].names(np.flatnonzero(roster.hearing_nobody(roster.wirings[0])))


def make_plan(
    setup: Setup,
    source: Language,
    language: Language,
    read_population: Callable[[str], SavedGrammars],
    read_graph: Callable[[Network], nx.Graph],
) -> Plan:
    if not language.constraints:
        raise TraditaError(
            "language: this file holds frequencies but no tableaux. Name it in "
            "language.frequencies, beside the file that has the tableaux"
        )
    if not language.frequencies.any():
        raise TraditaError("language: every input has frequency 0, so there is nothing to say")
    members = named_groups(setup)
    with at("typology"):
        typology = _found_by_typology(setup, members, language)
    saved: dict[str, SavedGrammars] = {}
    for g, (group, teacher) in enumerate(members):
        if folder := group.population:
            with at(f"{group.name}.population"):
                saved[folder] = saved.get(folder) or read_population(folder)
                members[g] = saved[folder].completed(group, teacher), teacher

    network = setup.network
    graph, pinned = network.graph, np.empty(0, dtype=int)
    with at("network"):
        if network.file:
            graph = read_graph(network)
        elif graph is not None:
            graph = weighted(graph, (network.columns or EdgeColumns()).weight)
        if graph is not None:
            refuse_above(graphs.MAX_EDGES, graph.number_of_edges(), "edges")
            members, pinned = fit_to_graph(members, graph)

    refuse_above(MAX_AGENTS, sum(group.count for group, _ in members), "agents")
    from_corpus = all(default_production(g, True, language) == "corpus" for g, t in members if t)
    groups, dealt = [], Counter[tuple[str, bool]]()
    for g, (group, teacher) in enumerate(members):
        with at(_section((group, teacher))):
            ranks = None
            if folder := group.population:
                nodes = _possible_nodes(graph, pinned, g, group.count)
                with at("population"):
                    ranks = saved[folder].ranks_for(
                        group, teacher, language, nodes, dealt[folder, teacher]
                    )
                dealt[folder, teacher] += group.count
            own_ranks = teacher or from_corpus
            groups.append(resolve_and_fit(group, teacher, language, own_ranks, ranks, setup.fit))
    own = {}
    for name, asked in setup.measure.own.items():
        with at(f"the measure {name}"):
            own[name] = _own_measure(asked, language)
    plan = Plan(setup, source, language, tuple(groups), graph, pinned, own, typology)
    _check_communities(plan)
    _check(plan)
    return plan


def _start_in(typology: Typology, asked: FromTypology) -> int:
    return Names("language", (it.label for it in typology.distinct))[(asked.start or ["L1"])[0]]


def founders_typology(setup: Setup, language: Language) -> Typology:
    theories = [kind_of_group(group, language)["theory"] for group in setup.teachers or [Group()]]
    typologies = [typology_for(language, theory) for theory in theories]
    if any(other is not typologies[0] for other in typologies):
        raise TraditaError("the teachers must all have ranks, or all have weights")
    return typologies[0]


def _found_by_typology(setup: Setup, members: list[Member], language: Language) -> Typology | None:
    """Give the teachers among these groups the ranks of the language that the run starts from."""
    if setup.typology is None:
        return None
    typology = founders_typology(setup, language)
    start = typology.distinct[_start_in(typology, setup.typology)]
    later = events.absent_at_first(setup)
    for g, (group, teacher) in enumerate(members):
        if teacher and not (group.name in later and group.given(*RANK_KEYS)):
            if group.given(*RANK_KEYS) or group.production == "corpus":
                raise TraditaError("it gives the teachers their ranks, so they can have no others")
            kind = kind_of_group(group, language)
            check_founders(group, kind, setup.typology.spacing, language)
            ranks = founding_ranks(start, kind["theory"], setup.typology.spacing)
            members[g] = group.model_copy(update={"ranks": ranks}), teacher
    return typology


def _own_measure(asked: Any, language: Language) -> OwnMeasure:
    if isinstance(asked, dict):
        i = language.input_names[asked["input"]]
        return i, language.tableaux[i].form_names[asked["form"]]
    if not callable(function := load_plugin(asked)):
        raise TraditaError(f"{asked} is no function")
    return function


def _possible_nodes(graph: nx.Graph | None, pinned: np.ndarray, g: int, count: int) -> set[str]:
    """Name the nodes of the user's own graph on which a group may come to sit."""
    possible = (pinned == g) | ((pinned < 0) & ((pinned == g).sum() < count))
    return {str(node) for node, may in zip(graph or (), possible, strict=True) if may}


def _section(member: Member) -> str:
    section, name = "teachers" if member[1] else "children", str(member[0].name)
    return name if name.startswith(section) else f"{section} '{name}'"


def _check(plan: Plan) -> None:
    setup, language = plan.setup, plan.language
    if not plan.teachers:
        raise TraditaError("teachers.count: there must be at least one teacher")
    if plan.size == 1 and plan.listens.all():
        raise TraditaError("teachers: the only agent learns, but has nobody to hear")
    if setup.generations > 1 or setup.ages:
        if plan.size == plan.teachers:
            raise TraditaError("children.count: generations need children to grow up")
        check_succession(plan.groups, language)
    if setup.draws and any(group.saved for group in plan.groups):
        raise TraditaError("draws: a population's grammars go by replicate, and are not drawn")
    _check_sizes(plan)
    test, noisy = setup.convergence, any(group.traits["noise"] for group in plan.every_group)
    if not test.is_posters and (test.limit or 0) < LEAST_THRESHOLD and noisy:
        raise TraditaError(
            f"convergence.threshold: under noise, no sample can show a JSD below "
            f'{LEAST_THRESHOLD:g}. Raise it, or set criterion = "poster"'
        )
    if setup.acquisition.constraint is not None:
        with at("acquisition.constraint"):
            language.constraint_names[setup.acquisition.constraint]
    if setup.language.random_input and any(g.settings.hears == "form" for g in plan.every_group):
        raise TraditaError("language.random_input: a child who hears only forms needs every input")
    with at("measure (raise every, or switch off forms or utterances)"):
        refuse_above(MAX_ROWS, plan.rows, "rows to record in one replicate")


def _check_communities(plan: Plan) -> None:
    network = plan.setup.network
    for group in (group.settings for group in plan.groups if group.settings.community):
        with at(f"{group.name}.community"):
            if network.shape != "communities":
                raise TraditaError('this needs network.kind = "communities"')
            if (group.community or 0) > network.communities:
                raise TraditaError(f"network.communities is only {network.communities}")


def _check_sizes(plan: Plan) -> None:
    """Check what the network is built from, before an event's rehearsal builds it."""
    setup, language = plan.setup, plan.language
    if any(group.traits["counts_forms"] for group in plan.groups):
        refuse_above(MAX_STATE, plan.size * len(language.forms), "agents × forms to count")
    state = plan.size * (len(language.constraints) + len(language.inputs))
    refuse_above(MAX_STATE, state, "agents × (constraints + inputs)")
    births = setup.generations * (setup.rounds // setup.ages.lifespan + 2 if setup.ages else 1)
    refuse_above(2**31 - 1, births * plan.size, "agents over all generations")
    if plan.graph is None:
        if any(group.settings.nodes for group in plan.groups):
            raise TraditaError(
                "nodes: a group can name nodes only in your own network.file or graph"
            )
        shaped = setup.network.given("degree", "rewiring", "parents", "communities", "mixing")
        if shaped and setup.network.kind is None:
            raise TraditaError("network.kind: give the kind of graph that the other keys are for")
        speakers = plan.size if setup.ages and setup.network.kind != "families" else plan.teachers
        graphs.count_edges(setup.network, speakers, int(plan.listens.sum()), plan.size)
    elif 0 < len(plan.hearing_nobody()) == plan.listens.sum():
        whom = "anybody" if setup.network.peer_weight else "a teacher, and peer_weight is 0"
        raise TraditaError(f"network: no learner hears {whom}. Check teachers.nodes and the edges")
