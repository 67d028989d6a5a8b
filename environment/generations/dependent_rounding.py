"""Draw one child for each teacher, with given chances and as few children twice as can be.

This is the dependent rounding of Gandhi, Khuller, Parthasarathy and Srinivasan (2006). Each edge
holds an amount, which starts as its chance. Round any cycle of edges with fractional amounts, the
odd edges gain what the even ones lose, or the reverse, until one is whole. That keeps each edge's
expected amount, and each vertex's total. So a child whose chances add up to 1.4 is drawn once or
twice, and one whose chances add up to 1 is drawn exactly once.
"""

from typing import NamedTuple

import numpy as np

from tradita.agents.engine.jit import Record, inline, kernel
from tradita.agents.engine.streams import STREAM, uniform

_WHOLE = 2**40  # amounts are integers, so that totals stay exact


class _Graph(NamedTuple):
    ends: np.ndarray  # edge × (one vertex, the other)
    amounts: np.ndarray
    incident: np.ndarray  # edges, grouped by vertex
    next: np.ndarray  # for each vertex: its edges before this place in `incident` are whole
    last: np.ndarray  # for each vertex: where its edges end


class _Path(NamedTuple):
    vertices: np.ndarray
    edges: np.ndarray  # edge k leads on from vertex k
    positions: np.ndarray  # for each vertex: its place on the path, or -1


def draw_one_each(
    teachers: np.ndarray, children: np.ndarray, chances: np.ndarray, replicate_of: np.ndarray,
    keys: np.ndarray,
) -> np.ndarray:  # fmt: skip
    """Mark one edge of each teacher. A teacher's chances sum to 1; each replicate has a key."""
    size, listed = len(replicate_of), np.unique(teachers, return_index=True)
    amounts = (chances * _WHOLE).astype(np.int64)
    amounts[listed[1]] += _WHOLE - _totals(teachers, amounts, size)[listed[0]]
    # One more vertex for each replicate tops each child's total up to a whole number. Then no
    # vertex has a single fractional edge, and every path of such edges runs into a cycle.
    lacking = -_totals(children, amounts, size) % _WHOLE
    topped_up = np.flatnonzero(lacking)
    ends = np.column_stack(
        [np.append(teachers, size + replicate_of[topped_up]), np.append(children, topped_up)]
    )
    degrees = np.bincount(ends.ravel(), minlength=size + len(keys))
    graph = _Graph(
        ends,
        np.append(amounts, lacking[topped_up]),
        np.argsort(ends.ravel(), kind="stable") // 2,
        degrees.cumsum() - degrees,
        degrees.cumsum(),
    )
    if (amounts % _WHOLE).any():
        path = _Path(*np.full((3, len(degrees)), -1))
        _round_all(graph, listed[0], replicate_of, keys.copy().view(STREAM), path)
    return graph.amounts[: len(teachers)] == _WHOLE


def _totals(vertices: np.ndarray, amounts: np.ndarray, size: int) -> np.ndarray:
    totals = np.zeros(size, dtype=np.int64)
    np.add.at(totals, vertices, amounts)
    return totals


@kernel
def _round_all(
    graph: _Graph, teachers: np.ndarray, replicate_of: np.ndarray, streams: np.ndarray, path: _Path
) -> None:
    for teacher in teachers:
        path.vertices[0], path.positions[teacher], depth = teacher, 0, 0
        while True:
            here = path.vertices[depth]
            edge = _fractional_edge(graph, here, path.edges[depth - 1] if depth else -1)
            if edge < 0:  # this happens only at the teacher, once all that one's edges are whole
                break
            path.edges[depth], there = edge, graph.ends[edge, 0] + graph.ends[edge, 1] - here
            if path.positions[there] < 0:
                depth += 1
                path.vertices[depth], path.positions[there] = there, depth
                continue
            start = path.positions[there]
            _shift(graph.amounts, path.edges[start : depth + 1], streams[replicate_of[teacher]])
            for vertex in path.vertices[start + 1 : depth + 1]:
                path.positions[vertex] = -1
            depth = start
        path.positions[teacher] = -1


@inline
def _fractional_edge(graph: _Graph, vertex: int, other_than: int) -> int:
    """Find an edge of a vertex that is not whole yet; -1 if there is none."""
    k = graph.next[vertex]
    while k < graph.last[vertex]:
        edge = graph.incident[k]
        if edge != other_than:
            if 0 < graph.amounts[edge] < _WHOLE:
                return edge
            # Move it to the front, so that it is not looked at again.
            graph.incident[k] = graph.incident[graph.next[vertex]]
            graph.next[vertex] += 1
        k += 1
    return -1


@inline
def _shift(amounts: np.ndarray, cycle: np.ndarray, stream: Record) -> None:
    up = down = _WHOLE
    for k in range(0, len(cycle), 2):
        even, odd = amounts[cycle[k]], amounts[cycle[k + 1]]
        up, down = min(up, _WHOLE - even, odd), min(down, even, _WHOLE - odd)
    change = up if uniform(stream) * (up + down) < down else -down
    for k in range(0, len(cycle), 2):
        amounts[cycle[k]] += change
        amounts[cycle[k + 1]] -= change
