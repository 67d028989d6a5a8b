"""The ready-made kinds of graph."""

import random

import networkx as nx
import numpy as np

from tradita.environment.network.wiring import Wiring
from tradita.environment.settings import Network
from tradita.language.support.errors import refuse_above

MAX_EDGES = 20_000_000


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
