"""A graph as arrays of edges.

An agent has a *place*, numbered group by group with the teachers first. Edges join places.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import networkx as nx
import numpy as np
lazy from scipy.sparse import coo_array
lazy from scipy.sparse.csgraph import connected_components


@dataclass(frozen=True, eq=False)
class Wiring:
    """Directed edges, and the node that stands for each place."""

    nodes: Sequence[Any]
    speakers: np.ndarray
    listeners: np.ndarray
    weights: np.ndarray
    homes: np.ndarray | None = None  # each place's community, from 1, in a graph that has them

    @classmethod
    def of(cls, graph: nx.Graph, homes: np.ndarray | None = None) -> Wiring:
        index = {node: k for k, node in enumerate(graph)}
        edges = [edge for edge in graph.edges(data="weight", default=1) if edge[0] != edge[1]]
        table = np.array([(index[u], index[v], float(w)) for u, v, w in edges]).reshape(-1, 3)
        if not graph.is_directed():
            table = np.concatenate([table, table[:, [1, 0, 2]]])
        table = table[table[:, 2] > 0]
        table = table[np.lexsort(table.T[::-1])]  # the order of the listing must not matter
        speakers, listeners = table[:, :2].T.astype(int)
        return cls(list(graph), speakers, listeners, table[:, 2], homes)

    def among(self, places: np.ndarray) -> Wiring:
        """Keep only these places and their edges, and number them in this order."""
        if np.array_equal(places, np.arange(len(self.nodes))):
            return self
        number = np.full(len(self.nodes), -1)
        number[places] = np.arange(len(places))
        kept = self.only((number[self.speakers] >= 0) & (number[self.listeners] >= 0))
        return Wiring(
            [self.nodes[place] for place in places.tolist()],
            number[kept.speakers],
            number[kept.listeners],
            kept.weights,
            None if self.homes is None else self.homes[places],
        )

    def only(self, edges: np.ndarray | slice) -> Wiring:
        speakers, listeners = self.speakers[edges], self.listeners[edges]
        return replace(self, speakers=speakers, listeners=listeners, weights=self.weights[edges])

    def with_edges(self, speakers: np.ndarray, listeners: np.ndarray, weights: Any) -> Wiring:
        return replace(
            self,
            speakers=np.concatenate([self.speakers, speakers]),
            listeners=np.concatenate([self.listeners, listeners]),
            weights=np.concatenate([self.weights, np.broadcast_to(weights, len(speakers))]),
        )

    def joined(self, one: np.ndarray, other: np.ndarray, weight: float = 1.0) -> Wiring:
        """Add edges both ways."""
        return self.with_edges(np.append(one, other), np.append(other, one), weight)

    def names(self, places: np.ndarray) -> list[str]:
        return [str(self.nodes[place]) for place in places.tolist()]

    def edges(self) -> Iterator[tuple[Any, Any, float]]:
        """Give each edge by its nodes, with its weight."""
        ends = ([self.nodes[p] for p in end.tolist()] for end in self.ends)
        return zip(*ends, self.weights.tolist(), strict=True)

    @property
    def ends(self) -> tuple[np.ndarray, np.ndarray]:
        return self.speakers, self.listeners

    @property
    def is_mutual(self) -> bool:
        size, one, other = len(self.nodes), self.speakers, self.listeners
        return np.array_equal(np.sort(one * size + other), np.sort(other * size + one))

    def hearing_nobody(self, listens: np.ndarray, audible: np.ndarray) -> np.ndarray:
        """Mark the places that listen, but have no edge from an audible one."""
        heard = self.listeners[audible[self.speakers]]
        return listens & (np.bincount(heard, minlength=len(listens)) == 0)


def connected_parts(size: int, speakers: np.ndarray, listeners: np.ndarray) -> np.ndarray:
    """Number the parts of a graph that no edge joins, in either direction."""
    links = coo_array((np.ones(len(speakers)), (speakers, listeners)), shape=(size, size))
    return connected_components(links, directed=False)[1].astype(np.int64)
