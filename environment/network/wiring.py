"""A graph as arrays of edges.

An agent has a *place*, numbered group by group with the teachers first. Edges join places.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import networkx as nx
import numpy as np


@dataclass(frozen=True, eq=False)
class Wiring:
    """Directed edges, and the node that stands for each place."""

    nodes: Sequence[Any]
    speakers: np.ndarray
    listeners: np.ndarray
    weights: np.ndarray

    @classmethod
    def of(cls, graph: nx.Graph) -> "Wiring":
        index = {node: k for k, node in enumerate(graph)}
        edges = [edge for edge in graph.edges(data="weight", default=1) if edge[0] != edge[1]]
        table = np.array([(index[u], index[v], float(w)) for u, v, w in edges]).reshape(-1, 3)
        if not graph.is_directed():
            table = np.concatenate([table, table[:, [1, 0, 2]]])
        table = table[table[:, 2] > 0]
        table = table[np.lexsort(table.T[::-1])]  # the order of the listing must not matter
        return cls(list(graph), table[:, 0].astype(int), table[:, 1].astype(int), table[:, 2])

    def seated(self, seats: np.ndarray) -> "Wiring":
        """Renumber so that place p is the node `seats[p]`."""
        place = np.argsort(seats)
        nodes = [self.nodes[seat] for seat in seats]
        return Wiring(nodes, place[self.speakers], place[self.listeners], self.weights)

    def joined(self, one: np.ndarray, other: np.ndarray) -> "Wiring":
        """Add edges both ways."""
        return Wiring(
            self.nodes,
            np.concatenate([self.speakers, one, other]),
            np.concatenate([self.listeners, other, one]),
            np.concatenate([self.weights, np.ones(2 * len(one))]),
        )

    def as_graph(self) -> nx.Graph:
        graph = nx.DiGraph()
        graph.add_nodes_from(self.nodes)
        ends = ([self.nodes[p] for p in end.tolist()] for end in (self.speakers, self.listeners))
        graph.add_weighted_edges_from(zip(*ends, self.weights.tolist(), strict=True))
        mutual = all(graph.has_edge(v, u) for u, v in graph.edges)
        return graph.to_undirected() if mutual else graph


def connected_parts(size: int, speakers: np.ndarray, listeners: np.ndarray) -> np.ndarray:
    """Number the parts of a graph that no edge joins, in either direction."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    links = coo_array((np.ones(len(speakers)), (speakers, listeners)), shape=(size, size))
    return connected_components(links, directed=False)[1].astype(np.int64)
