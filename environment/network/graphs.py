"""The ready-made kinds of graph."""

import random
from collections.abc import Sequence

import networkx as nx
import numpy as np

from tradita.agents.settings import Group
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
    return nx.fast_gnp_random_graph(size, degree / (size - 1), chance)


def communities(network: Network, groups: Sequence[Group], seed: int) -> Wiring:
    """Each community holds the groups that live in it, and an equal share of the other agents."""
    homes, counts = [group.community or 0 for group in groups], [group.count for group in groups]
    free, *sizes = np.bincount(homes, counts, network.communities + 1).astype(int).tolist()
    sizes = [n + free // len(sizes) + (k < free % len(sizes)) for k, n in enumerate(sizes)]
    size, chance = sum(sizes), random.Random(seed)
    degree, pairs_across = min(network.degree, size - 1), size**2 - sum(n**2 for n in sizes)
    mixing = network.mixing if pairs_across else 0

    def drawn(nodes: int, share: float) -> nx.Graph:
        # The linear-time generator fails on a chance that vanishes beside 1.
        return nx.fast_gnp_random_graph(nodes, round(min(share, 1), 14), chance)

    graph = nx.disjoint_union_all([drawn(n, degree * (1 - mixing) / max(n - 1, 1)) for n in sizes])
    home = np.arange(len(sizes)).repeat(sizes) + 1
    across = drawn(size, degree * mixing * size / max(pairs_across, 1)).edges
    graph.add_edges_from((u, v) for u, v in across if home[u] != home[v])
    return Wiring.of(graph, home)
