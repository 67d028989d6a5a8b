"""A batch of replicates, run side by side, round by round. `Community` is one of these in Mesa."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from tradita.agents import streams
from tradita.agents.arrays import CORPUS, NOW, ROUND_START, Work
from tradita.agents.population import ragged
from tradita.agents.speech import IF_CHEAP
from tradita.agents.threads import Threads
from tradita.environment import convergence
from tradita.environment.convergence import NO_LIMIT, PROGRESS, SLACK, Criterion
from tradita.environment.generations import Lives, succeed
from tradita.environment.milestones import Milestones
from tradita.environment.mixtures import FLOOR_PAIRS
from tradita.environment.observer import Observer
from tradita.environment.plan import Plan
from tradita.environment.records import Records
from tradita.environment.rounds import UTTERANCE, listen
from tradita.environment.society import Society

FORMS_SAMPLE = 1000


class Simulation:
    """`on_change` hears of the rows that have new agents, and `on_round` of each round's end."""

    def __init__(self, plan: Plan, replicates: Sequence[int], threads: Threads) -> None:
        self.setup = setup = plan.setup
        self.society = society = Society(plan, replicates, threads)
        self.population = society.population
        self.observer, self.records = Observer(society), Records(society)
        self.milestones = Milestones(society, self.observer, self.records)
        self.lives = Lives(society, setup.ages) if setup.ages else None
        self.generation, self.round = 1, 0
        self.running = np.ones(len(replicates), dtype=bool)  # those still in this generation
        self.measured: np.ndarray = np.empty(0)  # this moment's lines of the agents table
        self.on_change: Callable[[np.ndarray], None] | None = None
        self.on_round: Callable[[], None] | None = None

        self._version = self.population.version
        test = setup.convergence
        self.criterion = Criterion(
            np.zeros(len(society.rows), PROGRESS),
            math.nan if test.threshold is None else test.threshold,
            *(test.patience, test.schedule == "update", test.stop, test.max_updates or NO_LIMIT),
        )

    @property
    def moment(self) -> tuple[int, int]:
        return self.generation, self.round

    @property
    def finished(self) -> bool:
        return self.generation >= self.setup.generations and not self.running.any()

    def begin(self) -> None:
        """Take round 0."""
        self._welcome(self.society.rows)
        self._close_round()

    def step(self) -> None:
        """Run one round, in a new generation if the last one is over. After the end, go on."""
        if self.finished:
            self.running[:] = True
        elif not self.running.any():
            self._next_generation()
            if not self.running.any():
                return
        if self.lives:
            self.milestones.record(self.lives.growing_up(), self.moment)
            self._welcome(
                self.lives.advance((self.generation - 1) * self.setup.rounds + self.round)
            )
        self.round += 1
        self._converse()
        if self.on_round:
            self.on_round()
        self._close_round()

    def _next_generation(self) -> None:
        self.generation, self.round = self.generation + 1, 0
        self.running[:] = True
        if not self.lives:
            succeed(self.society, self.generation)
            self._welcome(self.society.rows)
        self._close_round()

    def _welcome(self, rows: np.ndarray) -> None:
        if len(rows):
            progress = self.criterion.progress
            progress[rows] = 0, math.nan, 0, 0, -1, -1
            progress["key"][rows] = streams.key(
                self.population.keys[rows], streams.CONVERGENCE, self.generation
            )
            self.milestones.reset(rows)
            if self.on_change:
                self.on_change(rows)
            if self.criterion.each_update:
                self._test(rows[self.population.learns[rows]])

    def _learners(self) -> np.ndarray:
        learners = self.society.learners
        return (
            learners if self.running.all() else learners[self.running[self.society.batch[learners]]]
        )

    def _converse(self) -> None:
        society, population, rows = self.society, self.population, self._learners()
        utterances, logging = self.setup.utterances, self.setup.measure.utterances
        log = np.zeros((len(rows), utterances * logging), UTTERANCE)
        log["speaker"] = -1
        society.begin_round()
        self._forget_old_floors()

        def task(part: slice, work: Work) -> None:
            listen(
                population.tableaux, population.people[NOW], population.people[ROUND_START],
                society.sources, utterances, society.yardstick, self.criterion,
                self.milestones.overtaking, rows[part], log[part], work,
            )  # fmt: skip

        effort = 2 * utterances * (1 + self.criterion.each_update * self._test_effort)
        population.spread(task, len(rows), effort)
        if logging:
            spoken = log["speaker"] >= 0
            said, t = log[spoken], population.tableaux
            self.records.add(
                "utterances",
                self.moment,
                rows.repeat(spoken.sum(axis=1)),
                speaker=society.ids[said["speaker"]],
                input=t.forms["input"][said["form"]],
                own_form=np.where(
                    said["own"] < 0, -1, t.candidates["form"][said["own"]].astype(int)
                ),
                **{column: said[column] for column in ("form", "kind", "updated")},
            )

    def _forget_old_floors(self) -> None:
        if self.society.plan.teachers_learn or self._version != self.population.version:
            self.criterion.progress["floor"], self._version = math.nan, self.population.version

    @property
    def _test_effort(self) -> int:
        return 2 * (FLOOR_PAIRS + 1) * self.setup.measure.sample * self.society.taught.shape[1]

    def _close_round(self) -> None:
        """Test, measure, and end the generation of each replicate that is through with it."""
        society, test, every = self.society, self.setup.convergence, self.setup.measure.every
        learners = self._learners()
        if test.schedule == "round":
            self._test(learners)
        self.milestones.check(learners, self.moment)

        ending = self.running & (self.round == self.setup.rounds)
        if test.stop or (test.max_updates and not self.lives):
            done = self.population.updates[learners] >= self.criterion.max_updates
            done |= test.stop & (self.criterion.progress["heard"][learners] >= 0)
            busy = np.bincount(society.batch[learners], ~done, len(ending)) > 0
            ending |= self.running & ~busy
        due = self.running if every and self.round % every == 0 else ending
        self.measured = (
            self._measure(society.rows[due[society.batch]]) if due.any() else np.empty(0)
        )
        if ending.any():
            rows = society.rows[ending[society.batch]]
            self._record_forms(rows)
            if not self.lives or self.generation == self.setup.generations:
                self.milestones.record(rows, self.moment)
        self.running &= ~ending & (self.round < self.setup.rounds)

    def _test(self, rows: np.ndarray) -> None:
        population, now = self.population, self.population.people[NOW]
        rows = rows[self.criterion.progress["heard"][rows] < 0]
        self._forget_old_floors()

        def task(part: slice, work: Work) -> None:
            yardstick = self.society.yardstick
            convergence.test_learners(
                population.tableaux, now, now, yardstick, self.criterion, rows[part], work
            )

        if len(rows):
            population.spread(task, len(rows), self._test_effort)

    def _measure(self, rows: np.ndarray) -> np.ndarray:
        society, population, moment = self.society, self.population, self.moment
        columns: dict[str, np.ndarray | float] = dict.fromkeys(
            ("error_rate", "jsd", "jsd_competence", "jsd_founders"), math.nan
        )
        floor, exact = np.full(len(rows), math.nan), np.zeros(len(rows), dtype=bool)
        if self.setup.measure.sample:
            results, agreement = self.observer.measure(rows, streams.MEASURING, moment)
            columns, exact = {name: results[name] for name in columns}, results["exact"]
            floor = np.where(exact, 0.0, self.observer.floors(rows, moment))
            self._record_curves(rows, agreement)

        progress, threshold = self.criterion.progress[rows], self.setup.convergence.threshold
        converged = progress["heard"] >= 0
        if self.setup.convergence.schedule == "measure":
            converged = columns["jsd"] <= (floor if threshold is None else threshold) + SLACK
        constraints = np.arange(population.ranks.shape[1])
        self.records.add(
            "ranks", moment, rows[:, None], constraint=constraints, rank=population.ranks[rows]
        )
        return self.records.add(
            "agents",
            moment,
            rows,
            heard=population.heard[rows],
            updates=population.updates[rows],
            jsd_floor=floor,
            converged=converged & population.learns[rows],
            converged_heard=progress["heard"],
            converged_updates=progress["updates"],
            exact=exact,
            group=society.group[rows],
            node=rows if len(society.wirings) > 1 else society.place[rows],
            **columns,
        )

    def _record_curves(self, rows: np.ndarray, agreement: np.ndarray) -> None:
        """Average the learners' agreement with their teachers, for each replicate and input."""
        society, size = self.society, self.society.plan.size
        learns = self.population.learns[rows].reshape(-1, size, 1)
        if learns.any():
            totals = (agreement.reshape(len(learns), size, -1) * learns).sum(axis=1, dtype=float)
            inputs = society.taught[society.batch[rows[::size]]]
            means = np.take_along_axis(totals, inputs, axis=1) / np.maximum(learns.sum(axis=1), 1)
            some = learns.any(axis=(1, 2))
            first = rows[::size, None][some]
            self.records.add(
                "curves", self.moment, first, input=inputs[some], agreement=means[some].round(6)
            )

    def _record_forms(self, rows: np.ndarray) -> None:
        society, population, measure = self.society, self.population, self.setup.measure
        if not (measure.forms and measure.sample):
            return
        entries, corpus = population.tableaux.inputs, population.traits["production"] == CORPUS
        input_shares = society.input_shares()
        sample = measure.forms_sample or max(measure.sample, FORMS_SAMPLE)
        # Corpus speakers go apart, for they have nothing to say for the test items.
        for part in filter(len, [rows[corpus[rows]], rows[~corpus[rows]]]):
            inputs = (society.taught if corpus[part[0]] else society.inputs)[society.batch[part]]
            keys = streams.key(population.keys[part], streams.FORMS, *self.moment)
            shares, asked = population.speech(part, inputs, keys, sample, IF_CHEAP)
            sizes = entries["forms"][asked["input"]]
            column = asked["input"] if input_shares.shape[1] > 1 else 0
            self.records.add(
                "forms",
                self.moment,
                asked["row"].repeat(sizes),
                input=asked["input"].astype(np.int32).repeat(sizes),
                form=ragged(entries["first_form"][asked["input"]], sizes),
                probability=shares[:, 0],
                exact=asked["exact"].repeat(sizes),
                input_share=input_shares[asked["row"], column].repeat(sizes),
            )
