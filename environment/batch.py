"""The agents of a batch of replicates: their places, and whom and what each of them hears.

Replicate r has the rows from r × size on, one for each place. After these come
copies of the founders, and under overlapping ages of the last child to grow up at each place.
"""

import threading
from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from tradita.agents.engine import streams
from tradita.agents.engine.alias_tables import alias_tables
from tradita.agents.engine.scratch import SampleScratch
from tradita.agents.engine.threads import Threads
from tradita.agents.population import Population
from tradita.environment.mixtures import TeacherMixtures
from tradita.environment.network.wiring import connected_parts
from tradita.environment.plan import Plan
from tradita.environment.scratch import CommunityScratch, community_scratch


class ReplicateBatch:
    def __init__(self, plan: Plan, replicates: Sequence[int], threads: Threads) -> None:
        setup, count = plan.setup, len(replicates)
        self.plan, self.replicates = plan, np.array(replicates)
        self.keys = streams.key(setup.seed, self.replicates)
        self.rows = np.arange(count * plan.size)
        self.replicate_of, self.place = np.divmod(self.rows, plan.size)
        self.group_of = plan.place_groups[self.place]
        self.teacher = self.place < plan.teachers
        self.ids = self.place + 1
        self.founders = len(self.rows) + np.arange(count * plan.teachers)

        self.wirings = (
            [plan.fixed_wiring] if plan.fixed_wiring else list(map(plan.wiring, replicates))
        )
        self.node_of = self.rows if len(self.wirings) > 1 else self.place  # in `nodes`
        copies = count // len(self.wirings)
        edges = [len(wiring.weights) for wiring in self.wirings] * copies
        self.speakers, self.listeners, self.weights = (
            np.tile(np.concatenate([getattr(wiring, field) for wiring in self.wirings]), copies)
            for field in ("speakers", "listeners", "weights")
        )
        offsets = (np.arange(count) * plan.size).repeat(edges)
        self.speakers += offsets
        self.listeners += offsets

        childhood = (setup.ages.childhood if setup.ages else setup.rounds) * setup.utterances
        size = len(self.rows) + len(self.founders)
        self.grown_up = size + (self.rows if setup.ages else self.rows[:0])
        size += len(self.grown_up)
        self.replicate_of_any = np.concatenate(  # for the copies too
            [
                self.replicate_of,
                self.replicate_of[self.teacher],
                self.replicate_of[: len(self.grown_up)],
            ]
        )
        self.population = Population(plan.language, plan.groups, size, childhood, threads)
        self.town = self._find_towns()
        cut_off = np.zeros((len(self.wirings), plan.size), dtype=bool)
        for places, wiring in zip(cut_off, self.wirings, strict=True):
            places[plan.hearing_nobody(wiring)] = True
        self.hears_nobody = np.tile(cut_off.ravel(), copies)
        self._draw_inputs()
        self.bear(self.rows, epoch=0)
        self.settle(self.rows)
        self.population.copy(self.rows[self.teacher], self.founders)
        self._scratch: dict[int, CommunityScratch] = {}  # by thread
        self.founding_version = self.population.version

    def _find_towns(self) -> np.ndarray:
        """Number the parts of the graphs that no edge joins. Nothing passes between them."""
        if self.plan.graph is None and self.plan.setup.network.kind in (
            None,
            "everyone",
            "complete",
        ):
            return self.replicate_of
        return connected_parts(len(self.rows), self.speakers, self.listeners)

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

        def run(part: slice, sampling: SampleScratch) -> None:
            if (thread := threading.get_ident()) not in self._scratch:
                self._scratch[thread] = community_scratch(self.population, sampling)
            task(part, self._scratch[thread])

        self.population.spread(run, count, utterances)

    @cached_property
    def nodes(self) -> list[str]:
        return [str(node) for wiring in self.wirings for node in wiring.nodes]

    @property
    def children(self) -> np.ndarray:
        """Mark the children, but for those who hear nobody: they are left out of the learners."""
        return ~self.teacher & ~self.hears_nobody

    def agent_keys(self, rows: np.ndarray) -> np.ndarray:
        return streams.key(self.keys[self.replicate_of[rows]], self.ids[rows])

    def bear(self, rows: np.ndarray, epoch: int) -> None:
        """Put newborns in these rows, by the groups and the ids that the rows now have."""
        for g in np.unique(self.group_of[rows]).tolist():
            own = rows[self.group_of[rows] == g]
            keys, replicates = self.agent_keys(own), self.replicates[self.replicate_of[own]]
            group = self.plan.groups[g]
            members = self.place[own] - np.searchsorted(self.plan.place_groups, g)
            if group.saved and (by_node := group.saved.nodes):
                # Under overlapping ages, a group's newborns also come to other groups' nodes.
                nodes = (self.nodes[k] for k in self.node_of[own].tolist())
                members = np.array(list(map(by_node.get, nodes, members)))
            ranks = group.starting_ranks(keys, replicates, members)
            self.population.bear(own, g, ranks, keys, epoch)

    def settle(self, newcomers: np.ndarray) -> None:
        """Work out what follows from who is where, after these rows have changed hands."""
        population = self.population
        population.traits["lexicon"][self.rows] = self.own_inputs[self.replicate_of]
        population.learns[self.rows[self.hears_nobody]] = False
        population.match_slips(newcomers, self.taught[self.replicate_of[newcomers]])
        fixed = self.rows[~population.learns[self.rows]]
        population.tabulate(fixed, self.taught[self.replicate_of[fixed]])
        population.round_start[:] = population.ranks
        self.learners = self.rows[population.learns[self.rows]]
        self._weigh_speakers()

    def _weigh_speakers(self) -> None:
        plan, size, count = self.plan, len(self.rows), len(self.replicates)
        prestiges = np.array([group.settings.prestige for group in plan.groups])
        prestige = prestiges[self.group_of]
        listening = self.population.learns[self.listeners] | ~self.teacher[self.listeners]
        speakers, listeners = self.speakers[listening], self.listeners[listening]
        edge, taught = self.weights[listening], self.teacher[speakers]
        weights = edge * prestige[speakers]
        peers = 0 if plan.hears_teachers_only else plan.setup.network.peer_weight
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
                size + count + np.arange(count).repeat(plan.teachers),
                self.founders,
                np.ones(len(self.founders)),
            ),
            (first_town + self.town[teachers], teachers, prestige[teachers] * by_town.any()),
        ]
        rows = first_town + self.town.max() + 1
        own_mixture = np.where(common, size + self.replicate_of, self.rows)
        self.mixtures = TeacherMixtures(
            speakers=alias_tables(rows, *map(np.concatenate, zip(*parts, strict=True))),
            own_mixture=np.where(by_town, first_town + self.town, own_mixture),
            replicate=self.replicate_of,
            first_common=size,
            first_founders=size + count,
            inputs=self.lexicons,
            own_inputs=self.own_inputs,
            sample=plan.setup.measure.sample,
            exact=plan.setup.measure.exact,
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
