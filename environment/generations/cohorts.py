"""Cohorts: all the children of a generation grow up at once."""

from functools import cached_property

import numpy as np

from tradita.agents.engine.alias_tables import AliasTables, alias_tables
from tradita.environment.batch import ReplicateBatch
from tradita.environment.generations.promotion import Lineage, promote
from tradita.environment.generations.succession import Succession, succession_of


class Cohorts:
    def __init__(self, batch: ReplicateBatch) -> None:
        self.batch = batch

    @cached_property
    def _succession(self) -> Succession:
        return succession_of(self.batch)

    def rearrange(self, origins: np.ndarray) -> None:
        vars(self).pop("_succession", None)

    def regroup(self, numbers: np.ndarray, rows: np.ndarray) -> None:
        """The roster holds each place's one group, so there is no other to change."""

    def group_at(self, row: int) -> int:
        return int(self.batch.roster.seat_groups[self.batch.seat[row]])

    def next_teachers(self) -> AliasTables:
        """Give each replicate's learners by row, with their expected shares of teachers' places."""
        _, successors, chances = self._succession
        shares = np.bincount(successors, chances, len(self.batch.rows))
        return alias_tables(len(self.batch.keys), self.batch.replicate_of, self.batch.rows, shares)

    def final_grammars(self, generation: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Give places, the rows of the grammars that they hand on, and those grammars' owners."""
        batch, rows = self.batch, self.batch.rows.copy()
        rows[batch.teacher] = self._succession.draw(batch, generation + 1)
        places = batch.rows[batch.teacher | batch.children]
        return places, rows[places], batch.ids[rows[places]]

    def succeed(self, generation: int) -> Lineage:
        """Begin a generation: children take the teachers' places, and newborns theirs."""
        batch, rows = self.batch, self.batch.rows
        places, successors = rows[batch.teacher], self._succession.draw(batch, generation)
        followed, rising = places[successors != places], successors[successors != places]
        lineage = Lineage(followed, batch.ids[followed], batch.ids[rising], rising)

        ids = batch.new_ids(rows)
        first = np.unique(successors, return_index=True)[1]
        ids[places[first]] = batch.ids[successors[first]]  # a child drawn twice needs a second id
        batch.ids, batch.group_of = ids, batch.roster.seat_groups[batch.seat]
        promote(batch, rising, followed)
        batch.start_afresh(places, generation)
        batch.bear(rows[~batch.teacher], generation)
        batch.settle(rows)
        return lineage
