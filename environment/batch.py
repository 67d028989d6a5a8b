"""The agents of a batch of replicates: their places, and whom and what each of them hears.

A *place* is a seat of the roster that is filled. Replicate r has the rows from r × size on, one
for each place. After these come copies of the founders, and under overlapping ages of the last
child to grow up at each place. Agents whom a script has added wait behind those for the next step.
"""

import threading
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from tradita.agents.engine import streams
from tradita.agents.engine.agent_arrays import CURRENT
from tradita.agents.engine.alias_tables import alias_tables
from tradita.agents.engine.scratch import SampleScratch
from tradita.agents.engine.threads import Threads
from tradita.agents.error_rates import set_error_rates
from tradita.agents.population import Population, moved
from tradita.agents.production.speech import load_sampler
from tradita.agents.regrouping import regroup
from tradita.environment.change.ids import Ids
from tradita.environment.change.roster import Regrouping
from tradita.environment.draws import DATA, FIRST_GRAMMAR, REST, TARGET
from tradita.environment.mixtures import TeacherMixtures
from tradita.environment.network.wiring import connected_parts
from tradita.environment.plan import Plan
from tradita.environment.scratch import CommunityScratch, community_scratch


class Newcomer(NamedTuple):
    """An agent whom a script has added."""

    seat: int
    row: int
    id: int


class ReplicateBatch:
    def __init__(self, plan: Plan, replicates: Sequence[int], threads: Threads) -> None:
        self.plan = plan
        self.replicates = np.array(replicates)
        self.roster = plan.roster(replicates)
        self.keys = plan.keys(self.replicates)
        self.population = Population(plan.language, plan.groups, 0, 1, threads)
        self.newcomers: list[Newcomer] = []
        self._ids = Ids(len(replicates), plan.size)
        self._scratch: dict[int, CommunityScratch] = {}  # by thread
        self._draw_inputs()

        nobody = np.empty(0, dtype=int)
        self.rows = self.seats = self.ids = self.group_of = self.grown_up = nobody
        self.teacher = nobody.astype(bool)
        founders = len(replicates) * (self.roster.present & self.roster.teaches).sum()
        self.founders = np.full(founders, -1)
        self.follow_roster()
        self.population.copy(self.rows[self.teacher], self.founders)
        self.founding_version = self.population.version

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_scratch": {}}

    @property
    def size(self) -> int:
        return len(self.seats)

    def follow_roster(self) -> np.ndarray:
        """Give each filled seat a row, and its edges. Give each row's former row, or -1."""
        roster, count = self.roster, len(self.replicates)
        rows = np.full((count, len(roster.present)), -1)  # by replicate and seat
        rows[:, self.seats] = self.rows.reshape(count, -1)
        ids = moved(self.ids, rows.ravel(), -1).reshape(count, -1)
        for newcomer in self.newcomers:
            rows[0, newcomer.seat], ids[0, newcomer.seat] = newcomer.row, newcomer.id
        self.seats, self.newcomers = np.flatnonzero(roster.present), []
        former, self.ids = rows[:, self.seats].ravel(), ids[:, self.seats].ravel()
        stayed = np.where(former < len(self.rows), former, -1)
        grown_up = moved(self.grown_up, stayed, -1) if roster.setup.ages else self.rows[:0]
        origins = np.concatenate([former, self.founders, grown_up]) if len(self.rows) else None
        self._number_rows()
        self.teacher = np.where(stayed < 0, self.founding_place, moved(self.teacher, stayed))
        self.group_of = np.where(
            stayed < 0, roster.seat_groups[self.seat], moved(self.group_of, stayed)
        )
        origins = np.full(len(self.replicate_of_any), -1) if origins is None else origins
        self.population.rearrange(origins)
        self._take_settings()
        self._take_edges()
        self._ids.widen(len(roster.present))
        born = np.flatnonzero(former < 0)
        self.ids[born] = self.new_ids(born)
        self.bear(born, epoch=0)
        self.settle(self.rows)
        return origins

    def _number_rows(self) -> None:
        count, roster = len(self.replicates), self.roster
        self.rows = np.arange(count * self.size)
        self.replicate_of, self.seat = self.rows // self.size, np.tile(self.seats, count)
        self.founding_place = roster.teaches[self.seat]  # where a teacher sat at first
        self.founders = len(self.rows) + np.arange(len(self.founders))
        copied = self.rows if roster.setup.ages else self.rows[:0]
        self.grown_up = len(self.rows) + len(self.founders) + copied
        founders = np.arange(count).repeat(len(self.founders) // count)
        self.replicate_of_any = np.concatenate(  # for the copies too
            [self.replicate_of, founders, self.replicate_of[copied]]
        )
        self._scratch = {}

    def _take_settings(self) -> None:
        roster, setup, population = self.roster, self.roster.setup, self.population
        population.add_groups(roster.groups[len(population.groups) :])
        childhood = (setup.ages.childhood if setup.ages else setup.rounds) * setup.utterances
        if childhood:
            population.set_childhood(childhood)
        self.teachers_learn = bool((roster.learns & roster.teaches & roster.present).any())

    def _take_edges(self) -> None:
        roster, count = self.roster, len(self.replicates)
        self.wirings = [wiring.among(self.seats) for wiring in roster.wirings]
        copies = count // len(self.wirings)
        self.node_of = self.seat + len(roster.present) * (self.replicate_of // copies)  # in `nodes`
        vars(self).pop("nodes", None)
        edges = [len(wiring.weights) for wiring in self.wirings] * copies
        self.speakers, self.listeners, self.weights = (
            np.tile(np.concatenate([getattr(wiring, field) for wiring in self.wirings]), copies)
            for field in ("speakers", "listeners", "weights")
        )
        offsets = (np.arange(count) * self.size).repeat(edges)
        self.speakers += offsets
        self.listeners += offsets
        cut_off = [roster.hearing_nobody(wiring)[self.seats] for wiring in roster.wirings]
        self.hears_nobody = np.tile(np.concatenate(cut_off), copies)
        # Towns are the parts of the graphs that no edge joins. Nothing passes between them.
        whole = roster.setup.network.shape in ("everyone", "complete") and not roster.rewired
        self.town = (
            self.replicate_of
            if whole
            else connected_parts(len(self.rows), self.speakers, self.listeners)
        )

    def regroup(self, changes: Sequence[Regrouping], rows: np.ndarray) -> None:
        """Give these agents their new settings. `follow_roster` must come before the next round."""
        population = self.population
        population.add_groups(self.roster.groups[len(population.groups) :])
        self._scratch = {}
        groups = population.traits["group"][rows]
        for change in changes:
            if len(members := rows[groups == change.old]):
                regroup(population, members, change.new, change.keys)
                self.group_of[members[members < len(self.rows)]] = change.new
                set_error_rates(population, members, self.taught[self.replicate_of_any[members]])

    def add(self, g: int) -> Newcomer:
        """Give a newborn of this group a seat, and a row to wait in. There is one replicate."""
        population, seat = self.population, self.roster.add_seat(g)
        row = len(self.rows) + len(self.founders) + len(self.grown_up) + len(self.newcomers)
        if row == len(population.keys):  # room for several, or adding many would be quadratic
            spare = np.full(len(self.newcomers) + 8, -1)
            population.rearrange(np.append(np.arange(row), spare))
            self.replicate_of_any = np.append(self.replicate_of_any, 0 * spare)
        self.newcomers.append(newcomer := Newcomer(seat, row, self._ids.issue_out_of_turn()))
        population.add_groups(self.roster.groups[len(population.groups) :])
        self._scratch = {}
        rows = np.array([row])
        self._bear_group(rows, g, self.replicates, np.array([newcomer.id]), np.array([seat]), 0)
        set_error_rates(population, rows, self.taught)
        return newcomer

    def _draw_inputs(self) -> None:
        """`inputs` has a row for each replicate; `taught` leaves out the test items."""
        frequencies, count = self.plan.language.frequencies, len(self.replicates)
        if self.plan.setup.language.random_input:
            self.taught = self.inputs = self.plan.drawn_inputs(self.replicates)[:, None]
            self.own_inputs = np.arange(count)
            self.lexicons = alias_tables(count, self.own_inputs, self.inputs[:, 0], np.ones(count))
        else:
            everything = np.arange(len(frequencies))
            self.inputs = np.broadcast_to(everything, (count, len(everything)))
            taught = everything[frequencies > 0]
            self.taught = np.broadcast_to(taught, (count, len(taught)))
            self.own_inputs = np.zeros(count, dtype=np.int64)
            self.lexicons = alias_tables(1, np.zeros_like(everything), everything, frequencies)
        self.population.share(lexicons=self.lexicons)

    def spread(
        self, task: Callable[[slice, CommunityScratch], None], count: int, utterances: float
    ) -> None:
        """Like `Population.spread`, with the scratch space of a community."""
        population = self.population

        def run(part: slice, sampling: SampleScratch) -> None:
            if (thread := threading.get_ident()) not in self._scratch:
                self._scratch[thread] = community_scratch(population, sampling)
            if self.plan.setup.measure.sample:  # or else no kernel of a community takes a sample
                load_sampler(population.tableaux, population.views[CURRENT], sampling)
            task(part, self._scratch[thread])

        population.spread(run, count, utterances)

    @cached_property
    def nodes(self) -> list[str]:
        return [str(node) for wiring in self.roster.wirings for node in wiring.nodes]

    @property
    def children(self) -> np.ndarray:
        """Mark the children, but for those who hear nobody: they are left out of the learners."""
        return ~self.teacher & ~self.hears_nobody

    def new_ids(self, rows: np.ndarray) -> np.ndarray:
        return self._ids.issue(self.replicate_of[rows], self.seat[rows])

    def start_afresh(self, rows: np.ndarray, epoch: int) -> None:
        """Give these agents fresh streams, by the ids that they now have."""
        replicates, ids = self.replicates[self.replicate_of[rows]], self.ids[rows]
        self.population.start(rows, streams.key(self.plan.keys(replicates), ids), epoch)
        self.population.draw_data(rows, streams.key(self.plan.keys(replicates, DATA), ids), epoch)

    def bear(self, rows: np.ndarray, epoch: int) -> None:
        """Put newborns in these rows, by the groups and the ids that the rows now have."""
        for g in np.unique(self.group_of[rows]).tolist():
            own = rows[self.group_of[rows] == g]
            replicates = self.replicates[self.replicate_of[own]]
            group, members = self.roster.groups[g], self.seat[own] - self.roster.first_seats[g]
            if group.saved and (by_node := group.saved.nodes):
                # Under overlapping ages, a group's newborns also come to other groups' nodes.
                nodes = (self.nodes[k] for k in self.node_of[own].tolist())
                members = np.array(list(map(by_node.get, nodes, members, strict=True)))
            self._bear_group(own, g, replicates, self.ids[own], members, epoch)

    def _bear_group(
        self, rows: np.ndarray, g: int, replicates: np.ndarray, ids: np.ndarray,
        members: np.ndarray, epoch: int,
    ) -> None:  # fmt: skip
        group = self.roster.groups[g]
        own, grammar, data = (
            streams.key(self.plan.keys(replicates, source), ids)
            for source in (REST, TARGET if group.teacher else FIRST_GRAMMAR, DATA)
        )
        self.population.bear(
            rows, g, group.starting_ranks(grammar, replicates, members), own, epoch
        )
        self.population.draw_data(rows, data, epoch)

    def settle(self, newcomers: np.ndarray) -> None:
        """Work out what follows from who is where, after these rows have changed hands."""
        population = self.population
        population.traits["lexicon"][self.rows] = self.own_inputs[self.replicate_of]
        learns = population.templates["learns"][self.group_of]
        population.learns[self.rows] = learns & ~self.hears_nobody
        set_error_rates(population, newcomers, self.taught[self.replicate_of[newcomers]])
        fixed = self.rows[~population.learns[self.rows]]
        population.tabulate(fixed, self.taught[self.replicate_of[fixed]])
        population.round_start[:] = population.ranks
        self.learners = self.rows[population.learns[self.rows]]
        self._weigh_speakers()

    def _weigh_speakers(self) -> None:
        setup, size, count = self.roster.setup, len(self.rows), len(self.replicates)
        prestige = self.population.templates["prestige"][self.group_of]
        listening = self.population.learns[self.listeners] | ~self.teacher[self.listeners]
        speakers, listeners = self.speakers[listening], self.listeners[listening]
        edge, taught = self.weights[listening], self.teacher[speakers]
        weights = edge * prestige[speakers]
        # With overlapping ages, `everyone` has edges from children, for when they have grown up.
        peers = 0 if setup.ages and setup.network.shape == "everyone" else setup.network.peer_weight
        self.sources = alias_tables(
            size, listeners, speakers, np.where(taught, weights, peers * weights)
        )

        # Whoever hears all teachers alike shares their mixture, and so does a teacher who hears
        # none. A listener who hears none gets the teachers of the same town, if it has only some.
        teachers = self.rows[self.teacher]
        speakers, listeners, weights = speakers[taught], listeners[taught], weights[taught]
        heard = np.bincount(listeners, minlength=size)
        plain = np.bincount(listeners, edge[taught] == 1, size) == heard
        everyone = np.bincount(self.replicate_of[teachers], minlength=count)[self.replicate_of]
        in_town = np.bincount(self.town[teachers], minlength=size)[self.town]
        common = (heard == 0) | ((heard == everyone) & plain)
        listens = self.population.learns[self.rows] | ~self.teacher
        by_town = listens & (heard == 0) & (in_town > 0) & (in_town < everyone)
        own, first_town = ~common[listeners], size + 2 * count
        parts = [
            (listeners[own], speakers[own], weights[own]),
            (size + self.replicate_of[teachers], teachers, prestige[teachers]),
            (
                size + count + self.replicate_of_any[self.founders],
                self.founders,
                np.ones(len(self.founders)),
            ),
            (first_town + self.town[teachers], teachers, prestige[teachers] * by_town.any()),
        ]
        rows = int(first_town + self.town.max() + 1)
        own_mixture = np.where(common, size + self.replicate_of, self.rows)
        self.mixtures = TeacherMixtures(
            speakers=alias_tables(rows, *map(np.concatenate, zip(*parts, strict=True))),
            own_mixture=np.where(by_town, first_town + self.town, own_mixture),
            replicate=self.replicate_of,
            first_common=size,
            first_founders=size + count,
            inputs=self.lexicons,
            own_inputs=self.own_inputs,
            sample=setup.measure.sample,
            exact=setup.measure.exact,
        )

    def input_shares(self) -> np.ndarray:
        """How often each agent uses each of the replicate's inputs."""
        population, inputs = self.population, self.inputs[self.replicate_of]
        counts = self.plan.language.frequencies[inputs]
        if population.heard_inputs.shape[1]:
            passes_on = population.traits["passes_on_frequencies"][self.rows]
            heard = np.take_along_axis(population.heard_inputs[self.rows], inputs, axis=1)
            knows = passes_on & heard.any(axis=1)
            counts[knows] = heard[knows]
            counts /= counts.sum(axis=1, keepdims=True)
            # A child who has heard nothing yet uses the inputs as often as the town's teachers do.
            usual = np.zeros_like(counts)
            np.add.at(usual, self.town[self.teacher], counts[self.teacher])
            waiting = passes_on & ~knows & (usual.sum(axis=1)[self.town] > 0)
            counts[waiting] = usual[self.town[waiting]]
        return counts / counts.sum(axis=1, keepdims=True)

    def begin_round(self) -> None:
        """Fix the grammars and the input frequencies that speakers use in this round."""
        population = self.population
        population.round_start[:] = population.ranks
        if population.heard_inputs.shape[1]:
            inputs, shares = self.inputs[self.replicate_of], self.input_shares()
            rows = self.rows.repeat(inputs.shape[1])
            population.traits["lexicon"][self.rows] = self.rows
            population.share(
                lexicons=alias_tables(len(self.rows), rows, inputs.ravel(), shares.ravel())
            )
