"""Who takes whose place: a pupil, with a chance in proportion to the weight of their edge."""

from typing import NamedTuple

import numpy as np
lazy from scipy.sparse import csr_array, diags_array
lazy from scipy.sparse.csgraph import dijkstra

from tradita.agents.engine import streams
from tradita.environment.batch import ReplicateBatch
from tradita.environment.generations.dependent_rounding import draw_one_each


class Succession(NamedTuple):
    """Each teacher's possible successors, by row. A teacher with none is listed as its own."""

    teachers: np.ndarray
    successors: np.ndarray
    chances: np.ndarray

    def draw(self, batch: ReplicateBatch, generation: int) -> np.ndarray:
        """Give the row of the successor to each teacher's place, as that generation begins."""
        keys = streams.key(batch.keys, 0, streams.SUCCESSION, generation)
        return self.successors[draw_one_each(*self, batch.replicate_of, keys)]


def succession_of(batch: ReplicateBatch) -> Succession:
    teacher = batch.founding_place
    taught = teacher[batch.speakers] & ~teacher[batch.listeners]
    teachers = batch.speakers[taught]
    pupils = batch.listeners[taught]
    weights = batch.weights[taught]
    totals = np.bincount(teachers, weights, len(batch.rows))
    parts = [(teachers, pupils, weights / totals[teachers])]
    if len(without_pupils := np.flatnonzero(teacher & (totals == 0))):
        parts.append(_nearest_children(batch, without_pupils))
    teachers, successors, chances = map(np.concatenate, zip(*parts, strict=True))
    order = np.argsort(teachers, kind="stable")
    return Succession(teachers[order], successors[order], chances[order])


def _nearest_children(batch: ReplicateBatch, teachers: np.ndarray) -> Succession:
    """Step from each teacher towards the nearest children, choosing edges by their weights."""
    size, children = len(batch.rows), np.flatnonzero(~batch.founding_place & ~batch.hears_nobody)
    one = np.append(batch.speakers, batch.listeners)
    other = np.append(batch.listeners, batch.speakers)
    weights, distance = np.tile(batch.weights, 2), np.full(size, np.inf)
    if len(children):
        links = csr_array((weights, (one.astype(np.int32), other.astype(np.int32))), (size, size))
        distance = dijkstra(links, indices=children, unweighted=True, min_only=True)
    nearer = distance[other] < distance[one]
    one, other, weights = one[nearer], other[nearer], weights[nearer]
    totals = np.bincount(one, weights, size)
    # Children, and teachers who can reach none, stay where they are.
    step = csr_array((weights / totals[one], (one, other)), (size, size))
    step = step + diags_array(1.0 * (totals == 0), format="csr")
    for _ in range(int(distance[np.isfinite(distance)].max(initial=0)).bit_length()):
        step = step @ step
    ends = step[teachers].tocoo()
    order = np.lexsort((ends.col, ends.row))
    return Succession(teachers[ends.row[order]], ends.col[order].astype(int), ends.data[order])
