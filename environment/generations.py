"""Children grow up: all at once in cohorts, or each in her own time."""

import numpy as np

from tradita.agents import streams
from tradita.agents.arrays import CORPUS, GRAMMAR, SPEAKING
from tradita.agents.choices import choices
from tradita.environment.heirs import choose_heirs
from tradita.environment.settings import Ages
from tradita.environment.society import Society


def _promote(society: Society, children: np.ndarray, places: np.ndarray) -> None:
    """Each keeps her grammar, and takes her new place's way of speaking unless that is a corpus."""
    population = society.population
    own, traits = population.traits[children], population.templates[society.group[places]]
    traits[GRAMMAR] = own[GRAMMAR]
    corpus = traits["production"] == CORPUS
    for field in SPEAKING:
        traits[field][corpus] = own[field][corpus]
    population.copy(children, places)
    population.traits[places] = traits
    population.version += 1


def succeed(society: Society, generation: int) -> None:
    """Begin a generation: children take the teachers' places, and newborns theirs."""
    plan, rows = society.plan, society.rows
    places, children = rows[society.teacher], rows[~society.teacher]
    taught = society.teacher[society.speakers] & ~society.teacher[society.listeners]
    pupils = choices(
        len(rows), society.speakers[taught], society.listeners[taught], np.ones(taught.sum())
    )
    chance = streams.key(society.keys, 0, streams.SUCCESSION, generation).view(streams.STREAM)
    heirs = np.zeros(len(places), dtype=np.int64)
    scratch = np.zeros((4, plan.size), dtype=np.int64)
    choose_heirs(pupils, chance, heirs.reshape(-1, plan.teachers), scratch)

    ids = (generation - 1) * plan.size + society.place + 1
    first = np.unique(heirs, return_index=True)[1]
    ids[places[first]] = society.ids[heirs[first]]  # a child who is drawn twice needs a second id
    society.ids = ids
    _promote(society, heirs, places)
    society.population.start(places, society.agent_keys(places), generation)
    society.bear(children, generation)
    society.settle(rows)


class Lives:
    """Overlapping ages. Each place holds a child, then the teacher she becomes, then a newborn."""

    def __init__(self, society: Society, ages: Ages) -> None:
        plan, place = society.plan, society.place
        self.society, self.ages = society, ages
        # The founders' ages are spread evenly over adult life; the first children are newborn.
        turn = np.argsort(
            streams.key(society.keys[:, None], np.arange(plan.teachers) + 1, streams.SUCCESSION)
        )
        self.age = np.zeros(len(place), dtype=np.int64)
        adulthood = ages.lifespan - ages.childhood
        self.age[society.teacher] = ages.childhood + turn.ravel() * adulthood // plan.teachers
        children = plan.size - plan.teachers
        as_child = plan.groups[plan.teachers + (place - plan.teachers) % children]
        as_teacher = plan.groups[place % plan.teachers]
        # A place borrows a group for its other role, but not what a node set for itself alone.
        names = [str(breed.settings.name) for breed in plan.breeds]
        _, first, name = np.unique(names, return_index=True, return_inverse=True)
        self.as_child = np.where(society.teacher, first[name[as_child]], as_child)
        self.as_teacher = np.where(society.teacher, as_teacher, first[name[as_teacher]])

    def growing_up(self) -> np.ndarray:
        return np.flatnonzero((self.age == self.ages.childhood) & ~self.society.teacher)

    def advance(self, epoch: int) -> np.ndarray:
        """Begin a round: let those who are due grow up or die, and give their rows."""
        society, grown = self.society, self.growing_up()
        born = np.flatnonzero(self.age >= self.ages.lifespan)
        changed = np.union1d(grown, born)
        if len(changed):
            society.teacher[grown], society.group[grown] = True, self.as_teacher[grown]
            _promote(society, grown, grown)
            society.teacher[born], society.group[born] = False, self.as_child[born]
            society.ids[born] += society.plan.size
            self.age[born] = 0
            society.bear(born, epoch)
            society.settle(changed)
        self.age += 1
        return changed
