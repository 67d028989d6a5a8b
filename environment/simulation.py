"""A batch of replicates, run side by side, round by round. `Community` is one of these in Mesa."""

import math
from collections import deque
from collections.abc import Sequence

import numpy as np
import pandas as pd

from tradita.agents.engine import streams
from tradita.agents.engine.agent_arrays import CURRENT, ROUND_START
from tradita.agents.engine.jit import direct
from tradita.agents.engine.threads import Threads
from tradita.agents.fitting.learner import refit
from tradita.agents.population import moved
from tradita.environment.batch import ReplicateBatch
from tradita.environment.change.events import carry_out, in_order, in_words
from tradita.environment.change.roster import Regrouping, renumbering
from tradita.environment.generations.ages import Lives
from tradita.environment.generations.cohorts import Cohorts
from tradita.environment.measures.acquisition import AcquisitionTimes
from tradita.environment.measures.catalogue import CHANGE, Divergence
from tradita.environment.measures.convergence.criterion import NO_LIMIT, PROGRESS, Criterion
from tradita.environment.measures.divergence import FLOOR_PAIRS
from tradita.environment.measures.languages import language_shares
from tradita.environment.measures.observation import Moment, observe
from tradita.environment.measures.precise import pooled_divergence
from tradita.environment.measures.recorder import Recorder
from tradita.environment.measures.verdicts import blank_verdicts, mean_by_replicate, verdicts_on
from tradita.environment.plan import Plan
from tradita.environment.rounds import UTTERANCE, Round, listen
from tradita.environment.scratch import CommunityScratch
from tradita.environment.settings import Event

_listen = direct(listen)  # short rounds would feel the check of its arguments


class Observer:
    """Is told of a simulation's moments. This one does nothing with them."""

    def seated(self, rows: np.ndarray) -> None:
        """These rows have new agents."""

    def moved(self, origins: np.ndarray) -> None:
        """The roster has changed. For each row of the population: its former row, or -1."""

    def listened(self) -> None:
        """A round has been heard, and is not measured yet."""

    def measured(self, lines: np.ndarray) -> None:
        """These lines of the agents table have all but the user's own measures."""

    def recorded(self, lines: np.ndarray) -> None:
        """The same lines are complete."""


class Simulation:
    """Under overlapping ages, only the last child to grow up at each place counts for the outcomes.

    So a simulation that is sure to run `to_the_end` judges no earlier ones, unless an event may
    cut a place off.
    """

    def __init__(
        self, plan: Plan, replicates: Sequence[int], threads: Threads, to_the_end: bool = False
    ) -> None:
        self.setup = setup = plan.setup
        self.batch = batch = ReplicateBatch(plan, replicates, threads)
        self.population, self.roster = batch.population, batch.roster
        self.recorder, self.observer = Recorder(batch), Observer()
        self.acquisition = AcquisitionTimes(batch, self.recorder)
        self.turnover = Lives(batch, setup.ages) if setup.ages else Cohorts(batch)
        self._events = deque(in_order(setup))  # those still to come
        self._verdicts = blank_verdicts(batch, len(batch.grown_up))
        self._error_rates = np.zeros((2, len(replicates)))  # teachers', summed and counted
        last_lives = setup.generations * setup.rounds - (setup.ages.lifespan if setup.ages else 0)
        self._judge_from = last_lives if to_the_end and not setup.events else 0
        self.generation, self.round = 1, 0
        # On request, a round of up to so many utterances leaves its listeners' rows and its log.
        self.longest_log = 0
        self.last_log: tuple[np.ndarray, np.ndarray] | None = None
        self.running = np.ones(len(replicates), dtype=bool)  # those still in this generation
        self._version = self.population.version
        test = setup.convergence
        self.criterion = Criterion(
            progress=np.zeros(len(batch.rows), PROGRESS),
            posters=test.is_posters,
            threshold=math.nan if test.limit is None else float(test.limit),
            repeated=test.is_repeated,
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
    def next_moment(self) -> Moment:
        """The round that the next step will run."""
        if self.between_generations:
            return self.generation + 1, 1
        return self.generation, self.round + 1

    @property
    def between_generations(self) -> bool:
        return not self.running.any() and not self.finished

    @property
    def finished(self) -> bool:
        return self.generation >= self.setup.generations and not self.running.any()

    @property
    def _rounds_so_far(self) -> int:
        return (self.generation - 1) * self.setup.rounds + self.round

    def begin(self) -> None:
        """Take round 0."""
        self._admit(self.batch.rows)
        self.recorder.record_forms(self.batch.rows[self.batch.teacher], self.moment, "founders")
        self._close_round()

    def step(self) -> None:
        """Run one round, in a new generation if the last one is over. After the end, go on."""
        if self.finished:
            self.running[:] = True
            if self.setup.convergence.schedule == "end" and not self.setup.ages:
                # The one test at the end is now out of date.
                self.criterion.progress[["heard", "updates"]] = -1, -1
        elif not self.running.any():
            self.next_generation()
            if not self.running.any():
                return
        while self._events and self._events[0][1].moment <= self.next_moment:
            self._let_happen(*self._events[0])
            self._events.popleft()
        if isinstance(self.turnover, Lives):
            self.acquisition.record(self.turnover.growing_up(), self.moment)
            self._admit(self.turnover.advance(self._rounds_so_far))
        self.round += 1
        self._listen()
        self.observer.listened()
        self._close_round()

    def _let_happen(self, number: int, event: Event) -> None:
        self.regroup(carry_out(event, number, self.roster), self.batch.rows)
        self.follow_roster()
        self.recorder.record_event(in_words(event), event.moment)

    def regroup(self, changes: Sequence[Regrouping], rows: np.ndarray) -> None:
        """Give these agents, and whoever comes to their places, the roster's new settings."""
        self.batch.regroup(changes, rows)
        numbers = renumbering(changes, len(self.roster.groups))
        self.turnover.regroup(numbers, rows[rows < len(self.batch.rows)])

    def follow_roster(self) -> None:
        """Take up a changed roster: who is there, with which settings, and who hears whom."""
        batch, before = self.batch, len(self.batch.rows)
        if self.running.any():  # or else their generation has ended, and is on record
            self.acquisition.record(batch.rows[~self.roster.present[batch.seat]], self.moment)
        origins = batch.follow_roster()
        stayed = np.where(origins < before, origins, -1)[: len(batch.rows)]
        for part in self.recorder, self.acquisition, self.turnover:
            part.rearrange(stayed)
        self.criterion = self.criterion._replace(progress=moved(self.criterion.progress, stayed))
        self._verdicts = moved(self._verdicts, stayed) if self.setup.ages else self._verdicts
        self.observer.moved(origins)
        self._begin_records(batch.rows[stayed < 0])
        self._test_again(batch.rows[(stayed >= 0) & self.running[batch.replicate_of]])

    def _test_again(self, rows: np.ndarray) -> None:
        """After a change, a learner who has converged keeps that time only by passing once more."""
        progress, population = self.criterion.progress, self.population
        rows = rows[(progress["heard"][rows] >= 0) & population.learns[rows]]
        if self.setup.convergence.schedule != "end" and len(rows):
            before = progress[rows]
            progress["heard"][rows] = progress["updates"][rows] = -1
            progress["floor"][rows], progress["passed"][rows] = math.nan, self.criterion.patience
            self._test(rows)
            passed = progress["heard"][rows] >= 0
            for count in "heard", "updates":
                progress[count][rows[passed]] = before[count][passed]

    def verdicts(self) -> np.ndarray:
        """Give a verdict for each row. Those who are `judged` count for the outcomes.

        In cohorts the roster says who they are. Under overlapping ages they are the last to have
        grown up at each place.
        """
        if isinstance(self.turnover, Lives):
            return self._verdicts
        batch, verdicts = self.batch, blank_verdicts(self.batch, len(self.batch.rows))
        rows = batch.rows[self.roster.judged[batch.seat] & ~batch.hears_nobody]
        if not len(rows):
            return verdicts
        error_rates = self.recorder.latest["error_rate"][rows]
        criterion, setup = self.criterion, self.setup
        stepped_by_hand = self.round > setup.rounds or self.running.any()
        if stepped_by_hand and setup.convergence.schedule == "end" and setup.measure.sample:
            criterion = criterion._replace(progress=criterion.progress.copy())
            self._test(rows, criterion)
        verdicts[rows] = verdicts_on(batch, rows, error_rates, criterion.progress)
        return verdicts

    def teacher_error_rates(self) -> np.ndarray:
        """Average over the generations, because errors may end once they have caused a change."""
        totals, counts = self._error_rates
        return np.where(counts > 0, totals / np.maximum(counts, 1), self._latest_error_rates())

    def _latest_error_rates(self) -> np.ndarray:
        teachers = self.batch.rows[self.batch.teacher]
        return mean_by_replicate(self.batch, teachers, self.recorder.latest["error_rate"][teachers])

    def pooled(self, pair: Divergence, replicates: np.ndarray) -> np.ndarray:
        """Set those who are to teach next, all together, against the founders."""
        if not self.setup.measure.sample:
            return np.full(len(replicates), np.nan)
        return pooled_divergence(self.batch, pair, self.turnover.next_teachers(), replicates)

    def language_shares(self) -> pd.Series | None:
        """Give the next teachers' shares by replicate and language, if there is a typology."""
        if (typology := self.batch.plan.typology) is None:
            return None
        return language_shares(self.batch, typology, self.turnover.next_teachers())

    def next_generation(self) -> None:
        self.generation, self.round = self.generation + 1, 0
        self.running[:] = True
        if isinstance(self.turnover, Cohorts):
            self.recorder.record_lineage(self.turnover.succeed(self.generation), self.moment)
            self._admit(self.batch.rows)
        self._close_round()

    def _admit(self, rows: np.ndarray) -> None:
        if len(rows):
            self.observer.seated(rows)
            self._begin_records(rows)

    def _begin_records(self, rows: np.ndarray) -> None:
        if len(rows):
            progress = self.criterion.progress
            progress[rows] = 0, math.nan, 0, 0, -1, -1
            progress["key"][rows] = streams.key(
                self.population.keys[rows], streams.CONVERGENCE, self.generation
            )
            self.acquisition.reset(rows)
            if self.criterion.each_update:
                self._test(rows)

    def _learners(self) -> np.ndarray:
        learners = self.batch.learners
        return (
            learners
            if self.running.all()
            else learners[self.running[self.batch.replicate_of[learners]]]
        )

    def _round(self, utterances: int) -> Round:
        batch, views = self.batch, self.population.views
        return Round(
            self.population.tableaux, views[CURRENT], views[ROUND_START], batch.sources, utterances,
            batch.mixtures, self.criterion, self.acquisition.overtaking,
        )  # fmt: skip

    def _listen(self) -> None:
        batch, population, rows = self.batch, self.population, self._learners()
        utterances = self.roster.setup.utterances
        logging = self.setup.measure.utterances or len(rows) * utterances <= self.longest_log
        log = np.zeros((len(rows), utterances * logging), UTTERANCE)
        log["speaker"] = -1
        batch.begin_round()
        self._forget_old_floors()

        this_round = self._round(utterances)

        def task(part: slice, scratch: CommunityScratch) -> None:
            _listen(this_round, rows[part], scratch, log[part])

        effort = 2 * utterances * (1 + self.criterion.each_update * self._test_effort)
        heard = population.heard[rows]
        batch.spread(task, len(rows), effort)
        if population.heard_forms.shape[1]:
            counting = population.traits["counts_forms"][rows] & (population.heard[rows] > heard)
            self._refit(rows[counting])
        self.last_log = (rows, log) if self.longest_log else None
        if self.setup.measure.utterances:
            self.recorder.record_utterances(rows, self.moment, log)

    def _refit(self, rows: np.ndarray) -> None:
        refit(self.population, rows, self.setup.fit)
        # A round of no utterances notes which constraints have overtaken which.
        self._without_log(self._round(0), rows, 0)
        if self.criterion.each_update:
            self._test(rows)

    def _forget_old_floors(self) -> None:
        if self.batch.teachers_learn or self._version != self.population.version:
            self.criterion.progress["floor"], self._version = math.nan, self.population.version

    @property
    def _test_effort(self) -> int:
        if not self.criterion.posters:
            return 20_000  # utterances, for a learner who passes
        return 2 * (FLOOR_PAIRS + 1) * self.setup.measure.sample * self.batch.taught.shape[1]

    def _close_round(self) -> None:
        """Test, measure, and end the generation in each replicate that has finished it."""
        batch, test, every = self.batch, self.setup.convergence, self.setup.measure.every
        learners, ages = self._learners(), self.setup.ages
        if test.schedule == "round":
            self._test(batch.rows[self.running[batch.replicate_of]])
        self.acquisition.check(learners)

        ending = self.running & (self.round == self.setup.rounds)
        event_to_come = self._events and self._events[0][1].generation == self.generation
        if (test.stop or (test.max_updates and not ages)) and not event_to_come:
            done = self.population.updates[learners] >= self.criterion.max_updates
            done |= test.stop & (self.criterion.progress["heard"][learners] >= 0)
            busy = np.bincount(batch.replicate_of[learners], ~done, len(ending)) > 0
            ending |= self.running & ~busy
        last = batch.rows[ending[batch.replicate_of]] if ending.any() else batch.rows[:0]
        finishing = last
        if isinstance(self.turnover, Lives):  # round 0 repeats the last moment of the round before
            finishing = self.turnover.growing_up() if self.round else batch.rows[:0]
        if test.schedule == "end" and self.setup.measure.sample and len(finishing):
            self._test(finishing)

        due = self.running if every and self.round % every == 0 else ending
        if due.any():
            self._measure(batch.rows[due[batch.replicate_of]])
        if isinstance(self.turnover, Lives) and len(finishing):
            self._finish_childhood(self.turnover, finishing)
        if len(last):
            self._end_generation(last)
        self.running &= ~ending & (self.round < self.setup.rounds)

    def _measure(self, rows: np.ndarray) -> None:
        progress = self.criterion.progress
        lines = self.recorder.record_measures(rows, self.moment, progress)
        self.observer.measured(lines)
        self.recorder.complete_measures(rows, self.moment, lines)
        self.observer.recorded(lines)
        if self.setup.convergence.schedule == "measure":  # the first pass gives the time
            first = rows[lines["converged"] & (progress["heard"][rows] < 0)]
            for count in "heard", "updates":
                progress[count][first] = self.population.history[count][first]

    def _finish_childhood(self, lives: Lives, rows: np.ndarray) -> None:
        self.recorder.record_lineage(lives.finish_childhood(rows), self.moment)
        self.recorder.record_forms(rows, self.moment)
        if self._rounds_so_far >= self._judge_from:
            error_rates = np.full(len(rows), np.nan)
            if self.setup.measure.sample:
                observed, _ = observe(self.batch, rows, self.moment)
                error_rates = observed["error_rate"]
            self._verdicts[rows] = verdicts_on(
                self.batch, rows, error_rates, self.criterion.progress
            )

    def _end_generation(self, rows: np.ndarray) -> None:
        batch, setup = self.batch, self.setup
        # Under overlapping ages, a child's speech is recorded as that childhood ends.
        recorded = batch.teacher if setup.ages else batch.teacher | batch.children
        self.recorder.record_forms(rows[recorded[rows]], self.moment)
        rates, ending = self._latest_error_rates(), batch.replicate_of[rows[:: batch.size]]
        self._error_rates[:, ending] += np.nan_to_num(rates[ending]), ~np.isnan(rates[ending])
        if not setup.ages or self.generation == setup.generations:
            self.acquisition.record(rows, self.moment)
        if (shares := self.language_shares()) is not None:
            replicates, languages = map(np.array, zip(*shares.loc[ending].index, strict=True))
            own = shares.loc[ending].to_numpy()
            self.recorder.add(
                "chains", self.moment, replicates * batch.size, language=languages, share=own
            )
        if setup.generations > 1 and setup.measure.sample:
            change = self.pooled(CHANGE, ending)
            self.recorder.add("change", self.moment, rows[:: batch.size], jsd_change=change)

    def _test(self, rows: np.ndarray, criterion: Criterion | None = None) -> None:
        """Test the learners and the children among these agents, until they have passed."""
        population = self.population
        rows = rows[population.learns[rows] | self.batch.children[rows]]
        criterion = criterion or self.criterion
        rows = rows[criterion.progress["heard"][rows] < 0]
        self._forget_old_floors()
        if len(rows):
            tests = self._round(0)._replace(criterion=criterion, only_tests=True)
            self._without_log(tests, rows, self._test_effort)

    def _without_log(self, round: Round, rows: np.ndarray, effort: int) -> None:
        no_log = np.zeros((len(rows), 0), UTTERANCE)
        self.batch.spread(
            lambda part, own: _listen(round, rows[part], own, no_log), len(rows), effort
        )
