"""Overlapping ages: children grow up one by one."""

import numpy as np

from tradita.agents.engine import streams
from tradita.environment.batch import ReplicateBatch
from tradita.environment.generations.cohorts import promote
from tradita.environment.settings import Ages


class Lives:
    """Each place holds a child, then the teacher whom that child becomes, then a newborn."""

    def __init__(self, batch: ReplicateBatch, ages: Ages) -> None:
        plan, place = batch.plan, batch.place
        self.batch, self.ages = batch, ages
        # The founders' ages are spread evenly over adult life; the first children are newborn.
        turn = np.argsort(
            streams.key(batch.keys[:, None], np.arange(plan.teachers) + 1, streams.SUCCESSION)
        )
        self.age = np.zeros(len(place), dtype=np.int64)
        adulthood = ages.lifespan - ages.childhood
        self.age[batch.teacher] = ages.childhood + turn.ravel() * adulthood // plan.teachers
        children = plan.size - plan.teachers
        as_child = plan.place_groups[plan.teachers + (place - plan.teachers) % children]
        as_teacher = plan.place_groups[place % plan.teachers]
        # A place borrows a group for its other role, but not what a node set for itself alone.
        names = [str(group.settings.name) for group in plan.groups]
        _, first, name = np.unique(names, return_index=True, return_inverse=True)
        self.as_child = np.where(batch.teacher, first[name[as_child]], as_child)
        self.as_teacher = np.where(batch.teacher, as_teacher, first[name[as_teacher]])

    def growing_up(self) -> np.ndarray:
        return np.flatnonzero((self.age == self.ages.childhood) & ~self.batch.teacher)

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
