"""`model.graph`: it shows the roster's edges, and what a user does to it goes to the roster."""

import copy
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import networkx as nx
import numpy as np

from tradita.environment.change.roster import Roster
from tradita.environment.network.edges import weighted
from tradita.environment.network.wiring import Wiring

_COLLECTIONS = ("ranks", "plasticity", "constraint_plasticity", "annealing", "t_step", "errors")


class LiveGraph:
    """A networkx graph tells nobody of a change, so a copy of it is kept to compare it with."""

    def __init__(self, roster: Roster, own: nx.Graph | None, wiring: Wiring) -> None:
        self._roster, self._own = roster, own
        mutual = roster.setup.network.shape != "everyone" and roster.wirings[0].is_mutual
        self.graph = own.copy() if own is not None else nx.Graph() if mutual else nx.DiGraph()
        self.show(wiring)

    def show(self, wiring: Wiring) -> None:
        """Give the graph these nodes and edges. Its other attributes stay."""
        graph, own = self.graph, self._own
        graph.remove_nodes_from(set(graph) - set(wiring.nodes))
        for node in (node for node in wiring.nodes if node not in graph):
            graph.add_nodes_from([(node, own.nodes[node] if own and node in own else {})])
        wanted = {(u, v): weight for u, v, weight in wiring.edges()}
        heard = ((u, v) for u, v, weight in graph.edges(data="weight") if weight != 0 and u != v)
        graph.remove_edges_from([edge for edge in heard if edge not in wanted])
        graph.add_weighted_edges_from((u, v, weight) for (u, v), weight in wanted.items())
        self.remember()

    def remember(self) -> None:
        self._edges = {
            node: {other: dict(edge) for other, edge in neighbours.items()}
            for node, neighbours in self.graph.adjacency()
        }
        self._attributes = {node: _without_agent(a) for node, a in self.graph.nodes(data=True)}

    @property
    def edges_changed(self) -> bool:
        try:
            return dict(self.graph.adjacency()) != self._edges
        except ValueError:  # an attribute holds an array
            return True

    def changed_attributes(self) -> Iterator[tuple[Hashable, dict[str, Any]]]:
        """Give each node that has new attributes, with those."""
        for node, attributes in self.graph.nodes(data=True):
            known = self._attributes.get(node, {})
            if len(attributes) > 1 or "agent" not in attributes:
                own = _without_agent(attributes)
                if new := {
                    k: v for k, v in own.items() if k not in known or _differs(k, known[k], v)
                }:
                    yield node, new

    def read(self, nodes: list[Any], seats: Mapping[Hashable, int]) -> Wiring:
        """Give the edges between the filled seats. An empty seat keeps the edges that it had."""
        old, shown = self._roster.wirings[0], Wiring.of(weighted(self.graph, None))
        seat, filled = np.array([seats.get(node, -1) for node in shown.nodes]), list(seats.values())
        shown = shown.only((seat[shown.speakers] >= 0) & (seat[shown.listeners] >= 0))
        dormant = old.only(~(np.isin(old.speakers, filled) & np.isin(old.listeners, filled)))
        homes = None if old.homes is None else np.pad(old.homes, (0, len(nodes) - len(old.nodes)))
        return replace(dormant, nodes=list(nodes), homes=homes).with_edges(
            seat[shown.speakers], seat[shown.listeners], shown.weights
        )


def _without_agent(attributes: Mapping[str, Any]) -> dict[str, Any]:
    """Copy a node's attributes. A setting that is a table or a list may be edited in place."""
    return {
        key: copy.copy(value) if _is_editable(key, value) else value
        for key, value in attributes.items()
        if key != "agent"
    }


def _differs(key: str, known: Any, value: Any) -> bool:
    return bool(known != value) if _is_editable(key, value) else known is not value


def _is_editable(key: str, value: Any) -> bool:
    return key in _COLLECTIONS and isinstance(value, dict | list)
