"""Write down the moments of a simulation, as lines of its tables."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from tradita.agents.engine import streams
from tradita.agents.estimates import LEAST_SAMPLE
from tradita.agents.population import moved
from tradita.environment.batch import ReplicateBatch
from tradita.environment.generations.promotion import Lineage
from tradita.environment.measures.catalogue import DIVERGENCES, MEASURES, Observation
from tradita.environment.measures.convergence.posters_test import SLACK
from tradita.environment.measures.form_shares import form_shares
from tradita.environment.measures.observation import Moment, observe
from tradita.environment.measures.own import own_measures
from tradita.environment.measures.tables import LINES, as_arrow, line_of, plain


class Recorder:
    """`chunks` holds each table's lines so far, as they were added."""

    def __init__(self, batch: ReplicateBatch) -> None:
        self.batch, self.setup, self.population = batch, batch.plan.setup, batch.population
        self.chunks: dict[str, list[np.ndarray]] = {table: [] for table in LINES}
        self._line_of = {table: line_of(batch, table) for table in LINES}
        self.latest = np.zeros(len(batch.rows), self._line_of["agents"])  # each row's last line
        self.rows = 0  # in all the chunks
        self._floors = np.empty(0)  # by mixture
        self._floors_are_for: tuple[int, ...] = ()

    def add(self, table: str, moment: Moment, rows: np.ndarray, /, **columns: Any) -> np.ndarray:
        """Write a line for each of these agents' rows. All the arguments broadcast together."""
        chunk = self._lines(table, moment, rows, columns)
        self.chunks[table].append(chunk)
        self.rows += len(chunk)
        return chunk

    def rearrange(self, origins: np.ndarray) -> None:
        self.latest = moved(self.latest, origins)
        self.latest["error_rate"][origins < 0] = np.nan

    def record_event(self, description: str, moment: Moment) -> None:
        history = self.batch.roster.history
        self.add("events", moment, self.batch.rows[:: self.batch.size], event=len(history))
        history.append(description)

    def _lines(
        self, table: str, moment: Moment, rows: np.ndarray, columns: dict[str, Any]
    ) -> np.ndarray:
        batch, names = self.batch, self._line_of[table].names or ()
        known = {
            "replicate": lambda: batch.replicates[batch.replicate_of[rows]],
            "generation": lambda: moment[0],
            "round": lambda: moment[1],
            "agent": lambda: batch.ids[rows],
            "role": lambda: ~batch.teacher[rows],
            "group": lambda: batch.group_of[rows],
            "node": lambda: batch.node_of[rows],
        }
        values = [columns[name] if name in columns else known[name]() for name in names]
        lines = np.empty(np.broadcast(*values).shape, self._line_of[table])
        for name, column in zip(names, values, strict=True):
            lines[name] = column
        return lines.ravel()

    def final_grammars(self, places: np.ndarray, rows: np.ndarray, ids: np.ndarray) -> pa.Table:
        """Make the table of the grammars, in these rows, that these places hand on."""
        batch, ranks = self.batch, self.population.ranks
        columns = {
            "role": ~batch.founding_place[places, None],
            "group": batch.roster.seat_groups[batch.seat[places, None]],
            "agent": ids[:, None],
            "constraint": np.arange(ranks.shape[1]),
            "rank": ranks[rows],
        }
        lines = self._lines("final_grammars", (0, 0), places[:, None], columns)
        return as_arrow(self.batch, "final_grammars", [lines])

    def record_lineage(self, lineage: Lineage, moment: Moment) -> None:
        self.add(
            "lineage",
            moment,
            lineage.places,
            predecessor=lineage.predecessors,
            child=lineage.children,
            child_node=self.batch.node_of[lineage.child_places],
        )

    def frame(
        self, table: str, agent: int | None = None, chunks: Sequence[int] | None = None
    ) -> pd.DataFrame:
        """Give one table so far, or only one agent's lines of it, or only some of its chunks."""
        kept = self.chunks[table] if chunks is None else [self.chunks[table][k] for k in chunks]
        lines = np.concatenate(kept or [np.empty(0, self._line_of[table])])
        lines = lines if agent is None else lines[lines["agent"] == agent]
        made = as_arrow(self.batch, table, [lines])
        return made.cast(plain(made.schema)).to_pandas()

    def tables(self, release: bool = False) -> dict[str, pa.Table]:
        """Make the tables. `release` frees the lines."""
        made = {}
        for name, chunks in self.chunks.items():
            if chunks or name in ("agents", "ranks", "forms"):
                made[name] = as_arrow(self.batch, name, chunks)
                if release:
                    self.rows -= len(made[name])
                    chunks.clear()
        return made

    def record_measures(self, rows: np.ndarray, moment: Moment, progress: np.ndarray) -> np.ndarray:
        """Measure these agents, and give their lines of the agents table."""
        batch, population, ranks = self.batch, self.population, self.population.ranks[rows]
        unknown, exact = np.full(len(rows), np.nan), np.zeros(len(rows), dtype=bool)
        seen = Observation(ranks, unknown, unknown, dict.fromkeys(DIVERGENCES, unknown))
        if self.setup.measure.sample:
            observed, agreement = observe(batch, rows, moment, self._floor_keys(rows, moment))
            mixtures, found = batch.mixtures.own_mixture[rows], observed["floor_key"] > 0
            self._floors[mixtures[found]] = observed["floor"][found]
            exact = observed["exact"]
            floors = np.where(exact, 0.0, self._floors[mixtures])
            divergences = dict(zip(DIVERGENCES, observed["divergences"].T, strict=True))
            seen = Observation(ranks, observed["error_rate"], floors, divergences)
            self._record_curves(rows, moment, agreement)
        measures = {name: measure.compute(seen) for name, measure in MEASURES.items()}
        if (left_out := ~(batch.teacher | batch.children)[rows]).any():
            measures = {name: np.where(left_out, np.nan, v) for name, v in measures.items()}

        progress, test = progress[rows], self.setup.convergence
        converged = progress["heard"] >= 0
        if test.schedule == "measure":
            converged = (
                measures["jsd"] <= (seen.floors if test.limit is None else test.limit) + SLACK
            )
            converged &= population.learns[rows]
        self.add("ranks", moment, rows[:, None], constraint=np.arange(ranks.shape[1]), rank=ranks)
        self.latest[rows] = lines = self.add(
            "agents",
            moment,
            rows,
            heard=population.heard[rows],
            updates=population.updates[rows],
            converged=converged,
            converged_heard=progress["heard"] if test.is_repeated else -1,
            converged_updates=progress["updates"] if test.is_repeated else -1,
            exact=exact,
            **measures,
            **dict.fromkeys(batch.plan.own_measures, np.nan),
        )
        return lines

    def complete_measures(self, rows: np.ndarray, moment: Moment, lines: np.ndarray) -> None:
        """Fill the user's own measures in. They come last, because they may use the others."""
        sample = self.setup.measure.sample or LEAST_SAMPLE
        for name, values in own_measures(self.batch, rows, sample, moment).items():
            lines[name] = values

    def _floor_keys(self, rows: np.ndarray, moment: Moment) -> np.ndarray:
        """Ask for each sampling floor once, as it is kept while the teachers stay the same."""
        changing = self.batch.teachers_learn or self.setup.ages is not None
        when, version = moment if changing else moment[:1], self.population.version
        if self._floors_are_for != (version, *when):
            self._floors_are_for = version, *when
            self._floors = np.full(len(self.batch.mixtures.speakers.first), np.nan)
        batch, keys = self.batch, np.zeros(len(rows), np.uint64)
        mixtures, first = np.unique(batch.mixtures.own_mixture[rows], return_index=True)
        asking = rows[first]
        has_own = mixtures < batch.mixtures.first_common
        owners = np.where(
            has_own, self.population.keys[asking], batch.keys[batch.replicate_of[asking]]
        )
        keys[first] = streams.key(owners, streams.FLOOR, *when) * np.isnan(self._floors[mixtures])
        return keys

    def _record_curves(self, rows: np.ndarray, moment: Moment, agreement: np.ndarray) -> None:
        """Average the learners' agreement with their teachers, for each replicate and input."""
        batch, size = self.batch, self.batch.size
        learns = self.population.learns[rows].reshape(-1, size, 1)
        if learns.any():
            totals = (agreement.reshape(len(learns), size, -1) * learns).sum(axis=1, dtype=float)
            inputs = batch.taught[batch.replicate_of[rows[::size]]]
            means = np.take_along_axis(totals, inputs, axis=1) / np.maximum(learns.sum(axis=1), 1)
            some = learns.any(axis=(1, 2))
            first = rows[::size, None][some]
            self.add("curves", moment, first, input=inputs[some], agreement=means[some].round(6))

    def record_forms(self, rows: np.ndarray, moment: Moment, table: str = "forms") -> None:
        if self.setup.measure.forms and self.setup.measure.sample:
            for speakers, columns in form_shares(self.batch, rows, moment, table == "founders"):
                self.add(table, moment, speakers, **columns)

    def record_utterances(self, rows: np.ndarray, moment: Moment, log: np.ndarray) -> None:
        """`log` has a row for each listener, with blanks where a listener stopped early."""
        spoken = log["speaker"] >= 0
        said, tableaux = log[spoken], self.population.tableaux
        own_forms = tableaux.candidates["form"][said["own"]].astype(int)
        self.add(
            "utterances",
            moment,
            rows.repeat(spoken.sum(axis=1)),
            speaker=self.batch.ids[said["speaker"]],
            input=tableaux.forms["input"][said["form"]],
            own_form=np.where(said["own"] < 0, -1, own_forms),
            **{column: said[column] for column in ("form", "heard_form", "kind", "updated")},
        )
