"""Who can speak to whom: graphs, and the seating of groups on them.

An agent has a *place*, numbered group by group with the teachers first. Edges join places.
"""

import math
import random
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import networkx as nx
import numpy as np

from tradita.agents.groups import Breed
from tradita.environment.settings import Network
from tradita.language.mistakes import TraditaError, refuse_above

MAX_EDGES = 20_000_000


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
        for speaker, listener, weight in edges:
            try:
                valid = 0 <= float(weight) < 1e100
            except (TypeError, ValueError):
                valid = False
            if not valid:
                raise TraditaError(
                    f"the edge from {speaker} to {listener} has the weight {weight!r}. "
                    "It should be a number, 0 or more"
                )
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


def count_edges(network: Network, teachers: int, listeners: int, size: int) -> float:
    """Estimate the edges of a ready-made graph, and refuse one that is too large."""
    if network.kind in (None, "everyone"):
        edges = teachers * listeners
    elif network.kind == "families":
        edges = listeners * size // _families(network, teachers, size)
    else:
        edges = size * (size if network.kind == "complete" else min(network.degree, size))
    refuse_above(MAX_EDGES, edges, "edges in the network")
    return edges


def _families(network: Network, teachers: int, size: int) -> int:
    parents = network.parents or teachers // max(size - teachers, 1)
    return max(teachers // max(parents, 1), 1)


def households(network: Network, teachers: int, listens: np.ndarray) -> Wiring:
    """Build the kinds that chance plays no part in: everyone, complete and families."""
    places = np.arange(len(listens))
    if network.kind == "families":
        count = _families(network, teachers, len(places))
        family = np.where(places < teachers, places, places - teachers) % count
        members = np.split(np.argsort(family, kind="stable"), np.bincount(family).cumsum()[:-1])
        blocks = [(home, home[listens[home]]) for home in members]
    else:
        blocks = [(places if network.kind == "complete" else places[:teachers], places[listens])]
    speakers = np.concatenate([np.tile(talk, len(hear)) for talk, hear in blocks])
    listeners = np.concatenate([hear.repeat(len(talk)) for talk, hear in blocks])
    others = speakers != listeners
    return Wiring(range(len(places)), speakers[others], listeners[others], np.ones(others.sum()))


def random_graph(network: Network, size: int, seed: int) -> nx.Graph:
    degree, chance = min(network.degree, size - 1), random.Random(seed)
    if size < 3:
        return nx.complete_graph(size)
    if network.kind == "small-world":
        return nx.watts_strogatz_graph(size, max(degree, 2), network.rewiring, chance)
    if network.kind == "scale-free":
        return nx.barabasi_albert_graph(size, max(degree // 2, 1), chance)
    if network.kind == "random":
        return nx.fast_gnp_random_graph(size, degree / (size - 1), chance)
    count = min(network.communities, size)
    sizes = [len(part) for part in np.array_split(range(size), count)]
    mixing = network.mixing if count > 1 else 0
    inside = min(degree * (1 - mixing) / max(size / count - 1, 1), 1)
    outside = min(degree * mixing / max(size - size / count, 1), 1)
    # Edges inside a community and across the whole graph, each by the linear-time generator.
    # That fails on a chance which vanishes beside 1.
    graph = nx.disjoint_union_all(
        [nx.fast_gnp_random_graph(n, round(inside, 14), chance) for n in sizes]
    )
    home = np.arange(count).repeat(sizes)
    across = nx.fast_gnp_random_graph(size, round(outside, 14), chance).edges
    graph.add_edges_from((u, v) for u, v in across if home[u] != home[v])
    return graph


def seat(
    wiring: Wiring, breeds: Sequence[Breed], pinned: np.ndarray, rng: np.random.Generator
) -> Wiring:
    """Give each group its nodes. `pinned` holds each node's group, or -1 if it is free."""
    size, group = len(wiring.nodes), pinned.copy()
    degree = np.bincount(wiring.speakers, wiring.weights, size)
    hears = np.bincount(wiring.listeners, minlength=size) > 0
    wanted = np.array([breed.settings.count for breed in breeds])
    wanted -= np.bincount(pinned[pinned >= 0], minlength=len(breeds))
    shuffled = rng.permutation(size)
    # Groups that ask for a position choose first.
    for g in sorted(
        np.flatnonzero(wanted).tolist(), key=lambda g: breeds[g].settings.place == "random"
    ):
        free = shuffled[group[shuffled] < 0]
        # A node that only speaks can only be a teacher.
        anywhere = (hears | (degree == 0)) if breeds[g].teacher else np.zeros(size)
        preference = {"hubs": -degree, "edge": degree, "random": anywhere}[breeds[g].settings.place]
        group[free[np.argsort(preference[free], kind="stable")[: wanted[g]]]] = g
    return wiring.seated(np.argsort(group, kind="stable"))


def reach_everyone(
    wiring: Wiring, teachers: int, listens: np.ndarray, peers: bool, rng: np.random.Generator
) -> Wiring:
    """Join to a teacher each part of a ready-made graph that no teacher's speech would reach."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    size = len(wiring.nodes)
    if peers:
        links = coo_array((wiring.weights, (wiring.speakers, wiring.listeners)), shape=(size, size))
        _, part = connected_components(links, directed=False)
        cut_off = np.unique(part, return_index=True)[1]
        cut_off = cut_off[cut_off >= teachers]
        wiring = wiring.joined(cut_off, rng.integers(teachers, size=len(cut_off)))
    lonely = hearing_nobody(wiring, teachers, listens, peers)
    others = np.where(lonely < teachers, teachers - 1, teachers)
    partner = np.floor(rng.random(len(lonely)) * others).astype(int)
    partner += (lonely < teachers) & (partner >= lonely)
    return wiring.joined(lonely[partner < size], partner[partner < size])


def hearing_nobody(wiring: Wiring, teachers: int, listens: np.ndarray, peers: bool) -> np.ndarray:
    heard = wiring.listeners[wiring.speakers < (math.inf if peers else teachers)]
    return np.flatnonzero(listens & (np.bincount(heard, minlength=len(listens)) == 0))
