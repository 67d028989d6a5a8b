"""Who takes whose place: one of her own pupils if that can be, and no child twice if that can be.

Teachers and children are numbered by their places in one replicate, whose rows start at `first`.
`taken` holds the teacher whose place each child takes, and `heirs` the reverse; -1 is nobody.
"""

import numpy as np

from tradita.agents.engine.alias_tables import AliasTables, choose, row_size, slots_of
from tradita.agents.engine.jit import Record, kernel, routine, signed
from tradita.agents.engine.streams import below, uniform


@routine
def _free_pupil(
    pupils: AliasTables, first: int, teacher: int, taken: np.ndarray, stream: Record
) -> int:
    drawn, free = -1, 0
    for slot in slots_of(pupils, first + teacher):
        if taken[slot.item - first] < 0:
            free += 1
            drawn = signed(slot.item) - first if uniform(stream) * free < 1 else drawn
    return drawn


@routine
def _match(
    pupils: AliasTables, first: int, teacher: int, heirs: np.ndarray, scratch: np.ndarray,
    stream: Record,
) -> None:  # fmt: skip
    """Give her a pupil. If all are taken, search for teachers who can make way by taking others."""
    taken, asked_by, queue = scratch[0], scratch[1], scratch[2]
    queue[0], asked_by[teacher], done, end = teacher, teacher, 0, 1
    while done < end:
        asker = queue[done]
        child = _free_pupil(pupils, first, asker, taken, stream)
        if child >= 0:
            while child >= 0:
                given_up = heirs[asker]
                heirs[asker], taken[child] = child, asker
                asker, child = asked_by[asker], given_up
            for searched in queue[:end]:  # after a failure the marks stay: those never can
                asked_by[searched] = -1
            return
        for slot in slots_of(pupils, first + asker):
            rival = taken[slot.item - first]
            if asked_by[rival] < 0:
                queue[end], asked_by[rival] = rival, asker
                end += 1
        done += 1


@kernel
def choose_heirs(
    pupils: AliasTables, chance: np.ndarray, all_heirs: np.ndarray, scratch: np.ndarray
) -> None:
    """Fill each replicate's row of heirs. `scratch` has four rows, and a column for each place."""
    taken, asked_by, waiting, turns = scratch[0], scratch[1], scratch[2], scratch[3]
    teachers, places = all_heirs.shape[1], scratch.shape[1]
    for replicate in range(len(all_heirs)):
        heirs, stream, first = all_heirs[replicate], chance[replicate], replicate * places
        for place in range(places):
            taken[place], asked_by[place] = -1, -1
        for k in range(teachers):
            other = below(k + 1, stream)
            turns[k] = turns[other]
            turns[other], heirs[k] = k, -1
        for teacher in turns[:teachers]:
            _match(pupils, first, teacher, heirs, scratch, stream)

        left = 0
        for child in range(teachers, places):
            waiting[left] = child
            left += taken[child] < 0
        for teacher in turns[:teachers]:
            if heirs[teacher] < 0 and left > 0:
                drawn, left = below(left, stream), left - 1
                heirs[teacher], waiting[drawn] = waiting[drawn], waiting[left]
            elif heirs[teacher] < 0 and row_size(pupils, first + teacher) > 0:
                heirs[teacher] = choose(pupils, first + teacher, stream) - first
            elif heirs[teacher] < 0:
                heirs[teacher] = teachers + below(places - teachers, stream)
            heirs[teacher] += first
