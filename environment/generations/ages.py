"""Overlapping ages: children grow up one by one."""

import numpy as np
import pandas as pd
lazy from scipy.sparse import csr_array
lazy from scipy.sparse.csgraph import dijkstra

from tradita.agents.engine import streams
from tradita.agents.engine.alias_tables import AliasTables, alias_tables
from tradita.agents.population import moved
from tradita.environment.batch import ReplicateBatch
from tradita.environment.generations.promotion import Lineage, promote
from tradita.environment.generations.succession import succession_of
from tradita.environment.settings import Ages

_NEGLIGIBLE = 0.001  # a share of a founder's pupils that cannot speak for the rest
_PLACE = np.dtype(
    [
        ("age", "i8"),
        ("as_child", "i8"),  # the group that the place has for a child
        ("as_teacher", "i8"),
        ("predecessor", "i8"),  # the id of the last to die there, or -1
        ("grown_id", "i8"),  # the id of the last child to grow up there, or -1
        ("founder", "i8"),  # which of the batch's founders sat there, or -1
        ("founder_id", "i8"),
    ]
)
_EMPTY = 0, 0, 0, -1, -1, -1, -1


class Lives:
    """Each place holds a child, then the teacher whom that child becomes, then a newborn."""

    def __init__(self, batch: ReplicateBatch, ages: Ages) -> None:
        self.batch, self.ages = batch, ages
        self._places = np.full(len(batch.rows), np.array(_EMPTY, _PLACE))
        self._places["founder"][batch.teacher] = np.arange(len(batch.founders))
        self._places["founder_id"] = batch.ids
        self._begin(batch.rows)

    age = property(lambda self: self._places["age"])
    grown_ids = property(lambda self: self._places["grown_id"])

    def _begin(self, rows: np.ndarray) -> None:
        """Spread the ages of the first teachers at these places evenly, in each town by itself."""
        batch, ages, places = self.batch, self.ages, self._places
        self._founding_places = batch.rows[batch.founding_place]
        self._succession = succession_of(batch)
        adults = rows[batch.teacher[rows]]
        chance = streams.key(batch.keys[batch.replicate_of], batch.seat + 1, streams.SUCCESSION)
        shuffled = adults[np.argsort(chance[adults])]
        turn, towns = _turns(batch.town[shuffled]), batch.town[shuffled]
        adulthood = ages.lifespan - ages.childhood
        self.age[shuffled] = ages.childhood + turn * adulthood // np.bincount(towns)[towns]
        for field, teacher in ("as_child", False), ("as_teacher", True):
            borrowed = _borrowed_groups(batch, teacher)[rows] if len(rows) else rows
            own = batch.teacher[rows] == teacher
            places[field][rows] = np.where(own, batch.group_of[rows], borrowed)

    def rearrange(self, origins: np.ndarray) -> None:
        """Follow the batch. A teacher who arrives counts as one who has grown up at that place."""
        batch, self._places = self.batch, moved(self._places, origins, _EMPTY)
        self._begin(new := batch.rows[origins < 0])
        self._borrow_again()
        adults = new[batch.teacher[new]]
        batch.population.copy(adults, batch.grown_up[adults])
        self.grown_ids[adults] = batch.ids[adults]

    def _borrow_again(self) -> None:
        """A group that has left must not come back at the places that had borrowed it."""
        batch, roster = self.batch, self.batch.roster
        names = np.array([group.settings.name for group in roster.groups])
        left = ~np.isin(names, names[roster.seat_groups[batch.seats]])
        for field, teacher in ("as_child", False), ("as_teacher", True):
            gone = left[self._places[field]]
            if gone.any() and (batch.founding_place == teacher).any():
                self._places[field][gone] = _borrowed_groups(batch, teacher)[gone]

    def regroup(self, numbers: np.ndarray, rows: np.ndarray) -> None:
        """Renumber the groups that these places hold in turn."""
        for field in "as_child", "as_teacher":
            self._places[field][rows] = numbers[self._places[field][rows]]

    def group_at(self, row: int) -> int:
        return int(self._places["as_teacher" if self.batch.teacher[row] else "as_child"][row])

    def growing_up(self) -> np.ndarray:
        return np.flatnonzero((self.age == self.ages.childhood) & ~self.batch.teacher)

    def finish_childhood(self, rows: np.ndarray) -> Lineage:
        """Keep a copy of each of these children, who become teachers as the next round begins."""
        batch, ids = self.batch, self.batch.ids[rows]
        batch.population.copy(rows, batch.grown_up[rows])
        self.grown_ids[rows] = ids
        return Lineage(rows, self._places["predecessor"][rows], ids, rows)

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
            np.append(batch.grown_up, batch.founders[self._places["founder"][founding]]),
            np.append(np.bincount(places, shares, len(batch.rows)), ~replaced[founding]),
        )

    def final_grammars(self, generation: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Give places, the rows of the grammars that they hand on, and those grammars' owners."""
        batch, rows, ids = self.batch, self.batch.grown_up.copy(), self.grown_ids.copy()
        waiting = self._founding_places[ids[self._founding_places] < 0]  # a founder stands in there
        places = self._places[waiting]
        rows[waiting], ids[waiting] = batch.founders[places["founder"]], places["founder_id"]
        return batch.rows[ids >= 0], rows[ids >= 0], ids[ids >= 0]

    def advance(self, epoch: int) -> np.ndarray:
        """Begin a round: let those who are due grow up or die, and give their rows."""
        batch, places, grown = self.batch, self._places, self.growing_up()
        born = np.flatnonzero(self.age >= self.ages.lifespan)
        changed = np.union1d(grown, born)
        if len(changed):
            batch.teacher[grown], batch.group_of[grown] = True, places["as_teacher"][grown]
            promote(batch, grown, grown)
            batch.teacher[born], batch.group_of[born] = False, places["as_child"][born]
            places["predecessor"][born], batch.ids[born] = batch.ids[born], batch.new_ids(born)
            self.age[born] = 0
            batch.bear(born, epoch)
            batch.settle(changed)
        places["age"] += ~batch.hears_nobody  # a newborn there could never learn, so nobody ages
        return changed


def _turns(towns: np.ndarray) -> np.ndarray:
    """Number the entries of each town from 0, in the order in which they are listed."""
    return pd.Series(towns).groupby(towns).cumcount().to_numpy()


def _borrowed_groups(batch: ReplicateBatch, teacher: bool) -> np.ndarray:
    """Give each place its nearest group of a role, but not what a node set for itself alone."""
    roster, role = batch.roster, batch.founding_place == teacher
    first = {roster.groups[g].settings.name: g for g in reversed(roster.in_use)}
    plain = np.array([first[group.settings.name] for group in roster.groups])
    if not role.any():
        spare = next(g for g in roster.in_use if roster.groups[g].teacher == teacher)
        return np.full(len(role), spare)
    return plain[roster.seat_groups[batch.seat[_counterparts(batch, role)]]]


def _counterparts(batch: ReplicateBatch, role: np.ndarray) -> np.ndarray:
    """Pair each place with the nearest one of a role, where a heavy edge is a short one.

    Places that are equally near take turns. So do all of the role, for a place that none reaches.
    """
    rows, size = batch.rows, len(batch.rows)
    models = rows[role].reshape(len(batch.keys), -1)
    turn = _turns(batch.replicate_of * 2 + role)
    nearest = np.where(role, rows, models[batch.replicate_of, turn % models.shape[1]])
    if len(set(batch.roster.seat_groups[batch.seat[role]])) == 1:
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
