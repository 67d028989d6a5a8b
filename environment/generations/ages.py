"""Overlapping ages: children grow up one by one."""

import numpy as np
import pandas as pd

from tradita.agents.engine import streams
from tradita.agents.engine.alias_tables import AliasTables, alias_tables
from tradita.environment.batch import ReplicateBatch
from tradita.environment.generations.promotion import Lineage, promote
from tradita.environment.generations.succession import succession_of
from tradita.environment.settings import Ages

_NEGLIGIBLE = 0.001  # a share of a founder's pupils that cannot speak for the rest


class Lives:
    """Each place holds a child, then the teacher whom that child becomes, then a newborn."""

    def __init__(self, batch: ReplicateBatch, ages: Ages) -> None:
        plan, place = batch.plan, batch.place
        self.batch, self.ages = batch, ages
        # The founders' ages are spread evenly over adult life, in each town by itself. The first
        # children are newborn.
        self._founding_places = founders = batch.rows[batch.teacher]
        self._succession = succession_of(batch)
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

        Each founder's share goes half to that founder's place, and half to the pupils' places. The
        founder stands in until a child has grown up at one of them.
        """
        batch, founding = self.batch, self._founding_places
        teachers = np.append(self._succession.teachers, founding)
        places = np.append(self._succession.successors, founding)
        shares = np.append(self._succession.chances, np.ones(len(founding)))
        shares *= self.grown_ids[places] >= 0
        totals = np.bincount(teachers, shares, len(batch.rows))
        replaced = totals > _NEGLIGIBLE
        shares = shares * replaced[teachers] / np.maximum(totals[teachers], _NEGLIGIBLE)
        return alias_tables(
            len(batch.keys),
            np.append(batch.replicate_of, batch.replicate_of[founding]),
            np.append(batch.grown_up, batch.founders),
            np.append(np.bincount(places, shares, len(batch.rows)), ~replaced[founding]),
        )

    def final_grammars(self, generation: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Give places, the rows of the grammars that they hand on, and those grammars' owners."""
        batch, rows, ids = self.batch, self.batch.grown_up.copy(), self.grown_ids.copy()
        waiting = ids[self._founding_places] < 0  # there the founder stands in
        places = self._founding_places[waiting]
        rows[places], ids[places] = batch.founders[waiting], batch.place[places] + 1
        return batch.rows[ids >= 0], rows[ids >= 0], ids[ids >= 0]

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
        self.age += ~batch.hears_nobody  # a newborn there could never learn, so nobody is replaced
        return changed


def _turns(towns: np.ndarray) -> np.ndarray:
    """Number the entries of each town from 0, in the order in which they are listed."""
    return pd.Series(towns).groupby(towns).cumcount().to_numpy()


def _counterparts(batch: ReplicateBatch, role: np.ndarray) -> np.ndarray:
    """Pair each place with the nearest one of a role, where a heavy edge is a short one.

    Places that are equally near take turns. So do all of the role, for a place that none reaches.
    """
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import dijkstra

    rows, size = batch.rows, len(batch.rows)
    models = rows[role].reshape(len(batch.keys), -1)
    turn = _turns(batch.replicate_of * 2 + role)
    nearest = np.where(role, rows, models[batch.replicate_of, turn % models.shape[1]])
    if len(set(batch.group_of[role])) == 1:
        return nearest
    ends = np.array([batch.speakers, batch.listeners], dtype=np.int32)
    lengths = csr_array((1 / batch.weights, ends), (size, size))
    distance = dijkstra(lengths, directed=False, indices=rows[role], min_only=True)
    (one, other), length = np.hstack([ends, ends[::-1]]), np.tile(1 / batch.weights, 2)
    leads = (distance[other] < distance[one]) & np.isclose(distance[other] + length, distance[one])
    one, other = np.unique([one[leads], other[leads]], axis=1)
    choices = np.bincount(one, minlength=size)
    led = np.flatnonzero(choices)
    nearest[led] = other[(choices.cumsum() - choices)[led] + turn[led] % choices[led]]
    while not role[nearest].all():
        nearest = nearest[nearest]
    return nearest
