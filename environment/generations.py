"""Children grow up: all at once in cohorts, or each in her own time."""

import numpy as np

from tradita.agents import streams
from tradita.agents.arrays import CORPUS, GRAMMAR, SPEAKING
from tradita.agents.choices import Choices, choices, choose, size
from tradita.agents.jit import kernel
from tradita.agents.streams import below, uniform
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
    scratch = np.zeros((3, plan.size), dtype=np.int64)
    _choose_heirs(pupils, chance, heirs.reshape(-1, plan.teachers), scratch)

    ids = (generation - 1) * plan.size + society.place + 1
    first = np.unique(heirs, return_index=True)[1]
    ids[places[first]] = society.ids[heirs[first]]  # a child who is drawn twice needs a second id
    society.ids = ids
    _promote(society, heirs, places)
    society.population.start(places, society.agent_keys(places), generation)
    society.bear(children, generation)
    society.settle(rows)


@kernel
def _choose_heirs(
    pupils: Choices, chance: np.ndarray, heirs: np.ndarray, scratch: np.ndarray
) -> None:
    """Draw each teacher's heir from her pupils, and without replacement while children last."""
    turns, waiting, position = scratch[0], scratch[1], scratch[2]
    teachers, places = heirs.shape[1], scratch.shape[1]
    for replicate in range(len(heirs)):
        stream, first, left = chance[replicate], replicate * places, places - teachers
        for k in range(teachers):
            other = below(k + 1, stream)
            turns[k] = turns[other]
            turns[other] = k
        for k in range(left):
            waiting[k], position[teachers + k] = teachers + k, k
        for teacher in range(teachers):
            heirs[replicate, teacher] = -1

        # Own pupils first, so that a stranger is taken only from among those left over.
        for strangers in (False, True):
            for teacher in turns[:teachers]:
                row, heir, free = first + teacher, -1, 0
                if heirs[replicate, teacher] >= 0:
                    continue
                for slot in pupils.slots[pupils.first[row] : pupils.first[row + 1]]:
                    if position[slot.item - first] < left:
                        free += 1
                        heir = slot.item - first if uniform(stream) * free < 1 else heir
                if heir < 0 and strangers:
                    if left > 0:
                        heir = waiting[below(left, stream)]
                    elif size(pupils, row) > 0:
                        heir = choose(pupils, row, stream) - first
                    else:
                        heir = teachers + below(places - teachers, stream)
                if heir >= 0:
                    heirs[replicate, teacher] = first + heir
                    if position[heir] < left:
                        left -= 1
                        last, spot = waiting[left], position[heir]
                        waiting[spot], position[last], position[heir] = last, spot, places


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
        self.as_child = plan.groups[plan.teachers + (place - plan.teachers) % children]
        self.as_teacher = plan.groups[place % plan.teachers]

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
