"""Overlapping ages: children grow up one by one."""

import numpy as np
import pandas as pd

from tradita.agents.engine import streams
from tradita.agents.engine.alias_tables import AliasTables, alias_tables
from tradita.environment.batch import ReplicateBatch
from tradita.environment.generations.promotion import Lineage, promote
from tradita.environment.settings import Ages


class Lives:
    """Each place holds a child, then the teacher whom that child becomes, then a newborn."""

    def __init__(self, batch: ReplicateBatch, ages: Ages) -> None:
        plan, place = batch.plan, batch.place
        self.batch, self.ages = batch, ages
        # The founders' ages are spread evenly over adult life, in each town by itself. The first
        # children are newborn.
        founders = batch.rows[batch.teacher]
        chance = streams.key(batch.keys[batch.replicate_of], place + 1, streams.SUCCESSION)
        shuffled = founders[np.argsort(chance[founders])]
        turn, towns = _turns(batch.town[shuffled]), batch.town[shuffled]
        self.age = np.zeros(len(place), dtype=np.int64)
        adulthood = ages.lifespan - ages.childhood
        self.age[shuffled] = ages.childhood + turn * adulthood // np.bincount(towns)[towns]
        self.grown_ids = np.full(len(place), -1)  # of the last child to grow up at each place
        as_child = batch.group_of[_counterparts(batch, ~batch.teacher)]
        as_teacher = batch.group_of[_counterparts(batch, batch.teacher)]
        # A place borrows a group for its other role, but not what a node set for itself alone.
        names = [str(group.settings.name) for group in plan.groups]
        _, first, name = np.unique(names, return_index=True, return_inverse=True)
        self.as_child = np.where(batch.teacher, first[name[as_child]], as_child)
        self.as_teacher = np.where(batch.teacher, as_teacher, first[name[as_teacher]])

    def growing_up(self) -> np.ndarray:
        return np.flatnonzero((self.age == self.ages.childhood) & ~self.batch.teacher)

    def finish_childhood(self, rows: np.ndarray) -> Lineage:
        """Keep a copy of each of these children, who become teachers as the next round begins."""
        batch, ids = self.batch, self.batch.ids[rows]
        batch.population.copy(rows, batch.grown_up[rows])
        self.grown_ids[rows] = ids
        return Lineage(rows, np.where(ids > batch.plan.size, ids - batch.plan.size, -1), ids, rows)

    def next_teachers(self) -> AliasTables:
        """Give the last child to grow up at each place, by row, with its share of the teaching.

        A town's share is that of its founders, who stand in until a child has grown up there.
        """
        batch, size = self.batch, len(self.batch.rows)
        grown, founding = self.grown_ids >= 0, batch.place < batch.plan.teachers
        founders, adults = (np.bincount(batch.town, who, size) for who in (founding, grown))
        return alias_tables(
            len(batch.keys),
            np.append(batch.replicate_of[grown], batch.replicate_of[founding]),
            np.append(batch.grown_up[grown], batch.founders),
            np.append(
                founders[batch.town[grown]] / adults[batch.town[grown]],
                adults[batch.town[founding]] == 0,
            ),
        )

    def final_grammars(self, generation: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Give places, the rows of the grammars that they hand on, and those grammars' owners."""
        places = np.flatnonzero(self.grown_ids >= 0)
        return places, self.batch.grown_up[places], self.grown_ids[places]

    def advance(self, epoch: int) -> np.ndarray:
        """Begin a round: let those who are due grow up or die, and give their rows."""
        batch, grown = self.batch, self.growing_up()
        born = np.flatnonzero(self.age >= self.ages.lifespan)
        changed = np.union1d(grown, born)
        if len(changed):
            batch.teacher[grown], batch.group_of[grown] = True, self.as_teacher[grown]
            promote(batch, grown, grown)
            batch.teacher[born], batch.group_of[born] = False, self.as_child[born]
            batch.ids[born] += batch.plan.size
            self.age[born] = 0
            batch.bear(born, epoch)
            batch.settle(changed)
        self.age += 1
        return changed


def _turns(towns: np.ndarray) -> np.ndarray:
    """Number the entries of each town from 0, in the order in which they are listed."""
    return pd.Series(towns).groupby(towns).cumcount().to_numpy()


def _counterparts(batch: ReplicateBatch, role: np.ndarray) -> np.ndarray:
    """Pair each place with one of a role, in turn: from its own town, if that has any."""
    counterparts = batch.rows.copy()
    for area in batch.replicate_of, batch.town:
        models = batch.rows[role][np.argsort(area[role], kind="stable")]
        counts = np.bincount(area[role], minlength=len(area))
        others = batch.rows[~role & (counts[area] > 0)]
        own = area[others]
        counterparts[others] = models[(counts.cumsum() - counts)[own] + _turns(own) % counts[own]]
    return counterparts
