"""A batch of replicates, run side by side, round by round. `Community` is one of these in Mesa."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from tradita.agents import streams
from tradita.agents.arrays import NOW, ROUND_START, Work
from tradita.agents.threads import Threads
from tradita.environment import convergence
from tradita.environment.convergence import NO_LIMIT, PROGRESS, Criterion
from tradita.environment.generations import Lives, succeed
from tradita.environment.milestones import Milestones
from tradita.environment.mixtures import FLOOR_PAIRS
from tradita.environment.observer import Moment, Observer
from tradita.environment.plan import Plan
from tradita.environment.records import Records
from tradita.environment.rounds import UTTERANCE, listen
from tradita.environment.scribe import Scribe
from tradita.environment.society import Society


class Simulation:
    """`on_change` hears of the rows that have new agents, and `on_round` of each round's end."""

    def __init__(self, plan: Plan, replicates: Sequence[int], threads: Threads) -> None:
        self.setup = setup = plan.setup
        self.society = society = Society(plan, replicates, threads)
        self.population = society.population
        observer, self.records = Observer(society), Records(society)
        self.scribe = Scribe(society, observer, self.records)
        self.milestones = Milestones(society, observer, self.records)
        self.lives = Lives(society, setup.ages) if setup.ages else None
        self.generation, self.round = 1, 0
        self.running = np.ones(len(replicates), dtype=bool)  # those still in this generation
        self.measured: np.ndarray = np.empty(0)  # this moment's lines of the agents table
        self.on_change: Callable[[np.ndarray], None] | None = None
        self.on_round: Callable[[], None] | None = None

        self._version = self.population.version
        test = setup.convergence
        self.criterion = Criterion(
            progress=np.zeros(len(society.rows), PROGRESS),
            threshold=math.nan if test.threshold is None else test.threshold,
            patience=test.patience,
            keep_sample=test.keep_sample,
            each_update=test.schedule == "update",
            stop=test.stop,
            max_updates=test.max_updates or NO_LIMIT,
        )

    @property
    def moment(self) -> Moment:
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
            self.scribe.record_utterances(rows, self.moment, log)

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
        self.measured = np.empty(0)
        if due.any():
            rows = society.rows[due[society.batch]]
            self.measured = self.scribe.record_measures(rows, self.moment, self.criterion.progress)
        if ending.any():
            rows = society.rows[ending[society.batch]]
            self.scribe.record_forms(rows, self.moment)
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
