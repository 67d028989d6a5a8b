"""Turn a moment of a simulation into lines of its tables."""

import math

import numpy as np

from tradita.agents import streams
from tradita.agents.arrays import CORPUS
from tradita.agents.population import ragged
from tradita.agents.speech import IF_CHEAP
from tradita.environment.convergence import SLACK
from tradita.environment.observer import Moment, Observer
from tradita.environment.records import Records
from tradita.environment.society import Society

FORMS_SAMPLE = 1000


class Scribe:
    def __init__(self, society: Society, observer: Observer, records: Records) -> None:
        self.society, self.observer, self.records = society, observer, records
        self.setup, self.population = society.plan.setup, society.population

    def record_measures(self, rows: np.ndarray, moment: Moment, progress: np.ndarray) -> np.ndarray:
        """Measure these agents, and give their lines of the agents table."""
        society, population = self.society, self.population
        columns: dict[str, np.ndarray | float] = dict.fromkeys(
            ("error_rate", "jsd", "jsd_competence", "jsd_founders"), math.nan
        )
        floor, exact = np.full(len(rows), math.nan), np.zeros(len(rows), dtype=bool)
        if self.setup.measure.sample:
            results, agreement = self.observer.measure(rows, streams.MEASURING, moment)
            columns, exact = {name: results[name] for name in columns}, results["exact"]
            floor = np.where(exact, 0.0, self.observer.floors(rows, moment))
            self._record_curves(rows, moment, agreement)

        progress, threshold = progress[rows], self.setup.convergence.threshold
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

    def _record_curves(self, rows: np.ndarray, moment: Moment, agreement: np.ndarray) -> None:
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
                "curves", moment, first, input=inputs[some], agreement=means[some].round(6)
            )

    def record_forms(self, rows: np.ndarray, moment: Moment) -> None:
        society, population, measure = self.society, self.population, self.setup.measure
        if not (measure.forms and measure.sample):
            return
        entries, corpus = population.tableaux.inputs, population.traits["production"] == CORPUS
        input_shares = society.input_shares()
        sample = measure.forms_sample or max(measure.sample, FORMS_SAMPLE)
        # Corpus speakers go apart, for they have nothing to say for the test items.
        for part in filter(len, [rows[corpus[rows]], rows[~corpus[rows]]]):
            inputs = (society.taught if corpus[part[0]] else society.inputs)[society.batch[part]]
            keys = streams.key(population.keys[part], streams.FORMS, *moment)
            shares, asked = population.speech(part, inputs, keys, sample, IF_CHEAP)
            sizes = entries["forms"][asked["input"]]
            column = asked["input"] if input_shares.shape[1] > 1 else 0
            self.records.add(
                "forms",
                moment,
                asked["row"].repeat(sizes),
                input=asked["input"].astype(np.int32).repeat(sizes),
                form=ragged(entries["first_form"][asked["input"]], sizes),
                probability=shares[:, 0],
                exact=asked["exact"].repeat(sizes),
                input_share=input_shares[asked["row"], column].repeat(sizes),
            )

    def record_utterances(self, rows: np.ndarray, moment: Moment, log: np.ndarray) -> None:
        """`log` has a row for each of these listeners. One who stopped early left blanks in it."""
        spoken = log["speaker"] >= 0
        said, t = log[spoken], self.population.tableaux
        own_forms = t.candidates["form"][said["own"]].astype(int)
        self.records.add(
            "utterances",
            moment,
            rows.repeat(spoken.sum(axis=1)),
            speaker=self.society.ids[said["speaker"]],
            input=t.forms["input"][said["form"]],
            own_form=np.where(said["own"] < 0, -1, own_forms),
            **{column: said[column] for column in ("form", "kind", "updated")},
        )
