"""The social graph, coloured by JSD."""

from collections.abc import Hashable, Mapping
from typing import Any

import networkx as nx
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from tradita.environment.measures.catalogue import OUTCOMES
from tradita.plots.community import first_replicate
from tradita.plots.style import JSD_COLOURS, TEACHER, Plot
from tradita.scenarios.analysis.results import Results

MOST_NODES = 1500


def layout(graph: nx.Graph) -> dict[Hashable, np.ndarray]:
    """Place the nodes, the same way every time."""
    plain = nx.Graph()
    plain.add_nodes_from(graph)
    plain.add_edges_from(graph.edges())
    if 2 < len(plain) <= 150 and nx.is_connected(plain):
        return nx.kamada_kawai_layout(plain)
    if len(plain) <= 400:
        return nx.spring_layout(plain, seed=0)
    # Springs take seconds on a large graph. A ring in search order keeps neighbours close.
    order = list(nx.dfs_preorder_nodes(plain))
    turns = np.linspace(0, 2 * np.pi, len(order), endpoint=False)
    radius = 0.7 + 0.3 * (np.arange(len(order)) * 0.618034 % 1)
    return dict(zip(order, (radius * [np.cos(turns), np.sin(turns)]).T, strict=True))


def draw_edges(axes: Axes, graph: nx.Graph, places: Mapping[Hashable, np.ndarray]) -> float:
    """Draw a graph's edges on bare axes, and give a node size that suits it."""
    edges = list(graph.edges())
    edges = edges[:: len(edges) // 4000 + 1]
    ends = np.array([(places[u], places[v], (np.nan, np.nan)) for u, v in edges]).reshape(-1, 2)
    axes.plot(*ends.T, color="#bbbbbb", linewidth=0.8 if len(edges) < 300 else 0.3, zorder=1)
    axes.set_axis_off()
    axes.margins(0.08)
    return float(np.clip(4500 / len(graph), 10, 220))


def draw_nodes(axes: Axes, at: np.ndarray, teacher: bool, size: float, **style: Any) -> Any:
    marker, edge = ("s", TEACHER) if teacher else ("o", "#333333")
    width = min(size / 100, 1.5) * (1.5 if teacher else 0.5)
    return axes.scatter(
        at[:, 0],
        at[:, 1],
        s=size,
        marker=marker,
        edgecolors=edge,
        linewidths=width,
        zorder=2,
        **style,
    )


def role_markers() -> dict[str, Line2D]:
    hollow: dict[str, Any] = {"linestyle": "", "markerfacecolor": "white", "markersize": 9}
    return {
        "teacher": Line2D([], [], marker="s", color=TEACHER, markeredgewidth=2, **hollow),
        "child": Line2D([], [], marker="o", color="#333333", **hollow),
    }


def graph(results: Results) -> Plot | None:
    agents = first_replicate(results.cell("agents", results.first_cell)).dropna(subset="jsd")
    if not results.has("network") or agents.empty or results.lacks_agents:
        return None
    edges = results.cell("network", results.first_cell)
    if edges.empty or not 2 < agents["node"].nunique() <= MOST_NODES:
        return None
    network = nx.Graph()
    network.add_nodes_from(agents["node"].unique())
    network.add_edges_from(zip(edges["speaker"], edges["listener"], strict=True))
    places = layout(network)
    last = agents[agents["generation"] == agents["generation"].max()]
    measured = last["round"].unique()
    rounds = list(dict.fromkeys(measured[[0, len(measured) // 4, -1]]))
    figure = Figure(figsize=(9.5, 3.7), layout="constrained")
    scale = Normalize(0, max(last["jsd"].max(), 0.01))
    for axes, round_ in zip(figure.subplots(1, len(rounds), squeeze=False)[0], rounds, strict=True):
        size = draw_edges(axes, network, places) * 0.7
        for role, rows in last[last["round"] == round_].groupby("role"):
            at = np.array([places[node] for node in rows["node"]])
            dots = draw_nodes(
                axes, at, role == "teacher", size, c=rows["jsd"], cmap=JSD_COLOURS, norm=scale
            )
        axes.set_title(f"Round {round_}", fontsize=10)
    figure.colorbar(dots, ax=figure.axes, shrink=0.8, label=OUTCOMES["jsd"])
    markers = role_markers()
    figure.legend(
        list(markers.values()), list(markers), loc="outside lower center", ncols=2, frameon=False
    )
    return Plot(
        figure,
        "The community",
        "The first replicate's graph in its last generation, coloured by JSD.",
    )
