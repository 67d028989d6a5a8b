"""A batch of replicates, run side by side, round by round. `Community` is one of these in Mesa."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from tradita.agents.engine import streams
from tradita.agents.engine.agent_arrays import CURRENT, ROUND_START
from tradita.agents.engine.jit import direct
from tradita.agents.engine.threads import Threads
from tradita.environment.batch import ReplicateBatch
from tradita.environment.generations.ages import Lives
from tradita.environment.generations.cohorts import succeed
from tradita.environment.measures.acquisition import AcquisitionTimes
from tradita.environment.measures.convergence import NO_LIMIT, PROGRESS, Criterion, test_learners
from tradita.environment.measures.divergence import FLOOR_PAIRS
from tradita.environment.measures.observation import Moment
from tradita.environment.measures.recorder import Recorder
from tradita.environment.plan import Plan
from tradita.environment.rounds import UTTERANCE, Round, listen
from tradita.environment.scratch import CommunityScratch


class Simulation:
    """`on_change` is called with the rows that have new agents, and `on_round` after each round."""

    def __init__(self, plan: Plan, replicates: Sequence[int], threads: Threads) -> None:
        self.setup = setup = plan.setup
        self.batch = batch = ReplicateBatch(plan, replicates, threads)
        self.population = batch.population
        self.recorder = Recorder(batch)
        self.acquisition = AcquisitionTimes(batch, self.recorder)
        self.lives = Lives(batch, setup.ages) if setup.ages else None
        self.generation, self.round = 1, 0
        self.running = np.ones(len(replicates), dtype=bool)  # those still in this generation
        self.measured: np.ndarray = np.empty(0)  # this moment's lines of the agents table
        self.on_change: Callable[[np.ndarray], None] | None = None
        self.on_round: Callable[[], None] | None = None

        self._listen_kernel = direct(listen)  # short rounds would feel the check of its arguments
        self._version = self.population.version
        test = setup.convergence
        self.criterion = Criterion(
            progress=np.zeros(len(batch.rows), PROGRESS),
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
        self._admit(self.batch.rows)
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
            self.acquisition.record(self.lives.growing_up(), self.moment)
            self._admit(self.lives.advance((self.generation - 1) * self.setup.rounds + self.round))
        self.round += 1
        self._listen()
        if self.on_round:
            self.on_round()
        self._close_round()

    def _next_generation(self) -> None:
        self.generation, self.round = self.generation + 1, 0
        self.running[:] = True
        if not self.lives:
            succeed(self.batch, self.generation)
            self._admit(self.batch.rows)
        self._close_round()

    def _admit(self, rows: np.ndarray) -> None:
        """Begin the records of the agents who are new to these rows."""
        if len(rows):
            progress = self.criterion.progress
            progress[rows] = 0, math.nan, 0, 0, -1, -1
            progress["key"][rows] = streams.key(
                self.population.keys[rows], streams.CONVERGENCE, self.generation
            )
            self.acquisition.reset(rows)
            if self.on_change:
                self.on_change(rows)
            if self.criterion.each_update:
                self._test(rows[self.population.learns[rows]])

    def _learners(self) -> np.ndarray:
        learners = self.batch.learners
        return (
            learners
            if self.running.all()
            else learners[self.running[self.batch.replicate_of[learners]]]
        )

    def _listen(self) -> None:
        batch, population, rows = self.batch, self.population, self._learners()
        utterances, logging = self.setup.utterances, self.setup.measure.utterances
        log = np.zeros((len(rows), utterances * logging), UTTERANCE)
        log["speaker"] = -1
        batch.begin_round()
        self._forget_old_floors()

        this_round = Round(
            population.tableaux, population.views[CURRENT], population.views[ROUND_START],
            batch.sources, utterances, batch.mixtures, self.criterion, self.acquisition.overtaking,
        )  # fmt: skip

        def task(part: slice, scratch: CommunityScratch) -> None:
            self._listen_kernel(this_round, rows[part], scratch, log[part])

        effort = 2 * utterances * (1 + self.criterion.each_update * self._test_effort)
        batch.spread(task, len(rows), effort)
        if logging:
            self.recorder.record_utterances(rows, self.moment, log)

    def _forget_old_floors(self) -> None:
        if self.batch.plan.teachers_learn or self._version != self.population.version:
            self.criterion.progress["floor"], self._version = math.nan, self.population.version

    @property
    def _test_effort(self) -> int:
        return 2 * (FLOOR_PAIRS + 1) * self.setup.measure.sample * self.batch.taught.shape[1]

    def _close_round(self) -> None:
        """Test, measure, and end the generation in each replicate that has finished it."""
        batch, test, every = self.batch, self.setup.convergence, self.setup.measure.every
        learners = self._learners()
        if test.schedule == "round":
            self._test(learners)
        self.acquisition.check(learners, self.moment)

        ending = self.running & (self.round == self.setup.rounds)
        if test.stop or (test.max_updates and not self.lives):
            done = self.population.updates[learners] >= self.criterion.max_updates
            done |= test.stop & (self.criterion.progress["heard"][learners] >= 0)
            busy = np.bincount(batch.replicate_of[learners], ~done, len(ending)) > 0
            ending |= self.running & ~busy
        due = self.running if every and self.round % every == 0 else ending
        self.measured = np.empty(0)
        if due.any():
            rows = batch.rows[due[batch.replicate_of]]
            self.measured = self.recorder.record_measures(
                rows, self.moment, self.criterion.progress
            )
        if ending.any():
            rows = batch.rows[ending[batch.replicate_of]]
            self.recorder.record_forms(rows, self.moment)
            if not self.lives or self.generation == self.setup.generations:
                self.acquisition.record(rows, self.moment)
        self.running &= ~ending & (self.round < self.setup.rounds)

    def _test(self, rows: np.ndarray) -> None:
        population = self.population
        rows = rows[self.criterion.progress["heard"][rows] < 0]
        self._forget_old_floors()

        def task(part: slice, scratch: CommunityScratch) -> None:
            test_learners(
                population.tableaux, population.views[CURRENT], self.batch.mixtures, self.criterion,
                rows[part], scratch,
            )  # fmt: skip

        if len(rows):
            self.batch.spread(task, len(rows), self._test_effort)
