"""The agents of a batch of replicates: their places, and whom and what each of them hears.

Replicate r has the rows from r × size on, one for each place. The founders' copies come last.
"""

from collections.abc import Sequence

import numpy as np

from tradita.agents import streams
from tradita.agents.choices import choices
from tradita.agents.population import Population
from tradita.agents.threads import Threads
from tradita.environment.mixtures import Yardstick
from tradita.environment.plan import Plan


class Society:
    def __init__(self, plan: Plan, replicates: Sequence[int], threads: Threads) -> None:
        setup, count = plan.setup, len(replicates)
        self.plan, self.replicates = plan, np.array(replicates)
        self.keys = streams.key(setup.seed, self.replicates)
        self.rows = np.arange(count * plan.size)
        self.batch, self.place = np.divmod(self.rows, plan.size)
        self.group = plan.groups[self.place]
        self.teacher = self.place < plan.teachers
        self.ids = self.place + 1
        self.founders = len(self.rows) + np.arange(count * plan.teachers)

        self.wirings = (
            [plan.fixed_wiring] if plan.fixed_wiring else list(map(plan.wiring, replicates))
        )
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
        self.population = Population(plan.language, plan.breeds, size, childhood, threads)
        self._draw_inputs()
        self.bear(self.rows, epoch=0)
        self.settle(self.rows)
        self.population.copy(self.rows[self.teacher], self.founders)

    def _draw_inputs(self) -> None:
        """`inputs` has a row for each replicate; `taught` leaves out the test items."""
        frequencies, count = self.plan.language.frequencies, len(self.replicates)
        if self.plan.setup.language.random_input:
            chance = (streams.key(self.keys, 0, streams.INPUT) >> 11) * 2.0**-53
            bounds = frequencies.cumsum()
            drawn = np.searchsorted(bounds, chance * bounds[-1], "right")
            self.taught = self.inputs = drawn[:, None]
            self.own_inputs = np.arange(count)
            self.lexicons = choices(count, self.own_inputs, self.inputs[:, 0], np.ones(count))
        else:
            everything = np.arange(len(frequencies))
            self.inputs = np.broadcast_to(everything, (count, len(everything)))
            taught = everything[frequencies > 0]
            self.taught = np.broadcast_to(taught, (count, len(taught)))
            self.own_inputs = np.zeros(count, dtype=np.int64)
            self.lexicons = choices(1, np.zeros_like(everything), everything, frequencies)
        self.population.share(lexicons=self.lexicons)

    def agent_keys(self, rows: np.ndarray) -> np.ndarray:
        return streams.key(self.keys[self.batch[rows]], self.ids[rows])

    def bear(self, rows: np.ndarray, epoch: int) -> None:
        """Put newborns in these rows, by the groups and the ids that the rows now have."""
        self.population.bear(rows, self.group[rows], self.agent_keys(rows), epoch)
        for g, breed in enumerate(self.plan.breeds):
            if (saved := breed.saved_ranks) is not None:
                own = rows[self.group[rows] == g]
                replicate = (self.replicates[self.batch[own]] - 1) % saved.shape[0]
                agent = (self.place[own] - np.searchsorted(self.plan.groups, g)) % saved.shape[1]
                self.population.ranks[own] = saved[replicate, agent]

    def settle(self, newcomers: np.ndarray) -> None:
        """Work out what follows from who is where, after these rows have changed hands."""
        population = self.population
        population.traits["lexicon"][self.rows] = self.own_inputs[self.batch]
        population.match_slips(newcomers, self.taught[self.batch[newcomers]])
        fixed = self.rows[~population.learns[self.rows]]
        population.tabulate(fixed, self.taught[self.batch[fixed]])
        population.round_start[:] = population.ranks
        self.learners = self.rows[population.learns[self.rows]]
        self._weigh_speakers()

    def _weigh_speakers(self) -> None:
        plan, size, count = self.plan, len(self.rows), len(self.replicates)
        prestiges = np.array([breed.settings.prestige for breed in plan.breeds])
        prestige = prestiges[self.group]
        listening = self.population.learns[self.listeners] | ~self.teacher[self.listeners]
        speakers, listeners = self.speakers[listening], self.listeners[listening]
        edge, taught = self.weights[listening], self.teacher[speakers]
        weights = edge * prestige[speakers]
        peers = 0 if plan.hears_teachers_only else plan.setup.network.peer_weight
        self.sources = choices(
            size, listeners, speakers, np.where(taught, weights, peers * weights)
        )

        # Whoever hears no teacher, or all of them alike, shares the mixture of all teachers.
        teachers = self.rows[self.teacher]
        speakers, listeners, weights = speakers[taught], listeners[taught], weights[taught]
        heard = np.bincount(listeners, minlength=size)
        plain = np.bincount(listeners, edge[taught] == 1, size) == heard
        everyone = np.bincount(self.batch[teachers], minlength=count)[self.batch]
        multigraph = plan.graph is not None and plan.graph.is_multigraph()
        common = (heard == 0) | ((heard == everyone) & plain & (not multigraph))
        own = ~common[listeners]
        founding = np.arange(count).repeat(plan.teachers)
        mixtures = choices(
            size + 2 * count,
            np.concatenate([listeners[own], size + self.batch[teachers], size + count + founding]),
            np.concatenate([speakers[own], teachers, self.founders]),
            np.concatenate(
                [
                    weights[own],
                    prestige[teachers],
                    np.tile(prestiges[plan.groups[: plan.teachers]], count),
                ]
            ),
        )
        self.yardstick = Yardstick(
            mixtures=mixtures,
            own_mixture=np.where(common, size + self.batch, self.rows),
            replicate=self.batch,
            first_common=size,
            first_founders=size + count,
            inputs=self.lexicons,
            own_inputs=self.own_inputs,
            sample=plan.setup.measure.sample,
            exact=plan.setup.measure.exact,
        )

    def input_shares(self) -> np.ndarray:
        """How often each agent uses each of her replicate's inputs."""
        population, inputs = self.population, self.inputs[self.batch]
        counts = self.plan.language.frequencies[inputs]
        if population.heard_inputs.shape[1]:
            passes_on = population.traits["passes_on"][self.rows]
            heard = np.take_along_axis(population.heard_inputs[self.rows], inputs, axis=1)
            knows = passes_on & heard.any(axis=1)
            counts[knows] = heard[knows]
            counts /= counts.sum(axis=1, keepdims=True)
            # Until she has heard anything, she talks about what the teachers do.
            usual = np.add.reduceat(counts * self.teacher[:, None], self.rows[:: self.plan.size])
            waiting = passes_on & ~knows & (usual.sum(axis=1)[self.batch] > 0)
            counts[waiting] = usual[self.batch[waiting]]
        return counts / counts.sum(axis=1, keepdims=True)

    def begin_round(self) -> None:
        """Fix the grammars and the input frequencies that speakers use in this round."""
        population = self.population
        population.round_start[:] = population.ranks
        if population.heard_inputs.shape[1]:
            inputs, shares = self.inputs[self.batch], self.input_shares()
            rows = self.rows.repeat(inputs.shape[1])
            population.traits["lexicon"][self.rows] = self.rows
            population.share(lexicons=choices(len(self.rows), rows, inputs.ravel(), shares.ravel()))
