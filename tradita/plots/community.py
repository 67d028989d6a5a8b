"""Figures of one community: the first cell's, if there is a sweep."""

from collections.abc import Hashable, Mapping
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from tradita.plots.style import (
    CHILD,
    JSD_COLOURS,
    MEASURE_NAMES,
    QUIET,
    TEACHER,
    Plot,
    clock,
    legend,
    line_with_band,
    mark_generations,
    panels,
    text,
)
from tradita.scenarios.results import Results

MOST_LINES, MOST_NODES, MOST_SERIES = 200, 1500, 12


def _first_replicate(table: pd.DataFrame) -> pd.DataFrame:
    return table[table["replicate"] == table["replicate"].min()]


def learners(table: pd.DataFrame) -> pd.DataFrame:
    """The children's rows; or the teachers', where there are no children."""
    children = table[table["role"] == "child"]
    return children if len(children) else table


def jsd(results: Results) -> Plot | None:
    agents = _first_replicate(results.cell("agents")).dropna(subset="jsd")
    if agents.empty:
        return None
    agents = agents.assign(time=clock(agents, agents)[0])
    own = learners(agents)
    figure, (axes,) = panels(1, "Round", MEASURE_NAMES["jsd"])
    shown = own[own["agent"].isin(own["agent"].unique()[:MOST_LINES])]
    lines = [rows[["time", "jsd"]].to_numpy() for _, rows in shown.groupby("agent")]
    axes.add_collection(LineCollection(lines, color=CHILD, alpha=0.3, linewidth=0.8))
    if all(len(line) == 1 for line in lines):
        axes.scatter(shown["time"], shown["jsd"], color=CHILD, alpha=0.3, s=10)
    means = own.groupby(["generation", "time"])[["jsd", "jsd_floor"]].mean().droplevel(0)
    dot = "o" if len(means) == 1 else ""
    entries = {
        "each learner": Line2D([], [], color=CHILD, alpha=0.4, linewidth=0.8),
        "their mean": axes.plot(means["jsd"], color=CHILD, linewidth=2.2, marker=dot)[0],
        "sampling floor": axes.plot(
            means["jsd_floor"], "--", color="black", linewidth=1, marker=dot
        )[0],
    }
    if len(own) < len(agents):
        teachers = agents[agents["role"] == "teacher"].groupby(["generation", "time"])["jsd"].mean()
        entries["teachers' mean"] = axes.plot(teachers.droplevel(0), color=TEACHER, linewidth=1)[0]
    mark_generations(axes, clock(agents, agents)[1])
    axes.set_ylim(bottom=0)
    legend(figure, entries)
    return Plot(
        figure,
        "Distance from the teachers",
        "Each learner's Jensen-Shannon divergence from the speech of the teachers she hears, in the "
        "first replicate. The floor is what two samples of that speech show by chance alone.",
    )


def ranks(results: Results) -> Plot | None:
    table = learners(results.cell("ranks"))
    time, starts = clock(table, table)
    by_constraint = table.assign(time=time).groupby("constraint", sort=False)
    means = (
        table.groupby(["constraint", "generation", "round"], sort=False)["rank"]
        .mean()
        .groupby(level=0)
    )
    moved = (means.max() - means.min()).nlargest(MOST_SERIES + 3).index
    figure, (axes,) = panels(1, "Round", "Rank")
    entries = {}
    for k, name in enumerate(means.last()[moved].sort_values(ascending=False).index):
        grouped = by_constraint.get_group(name).groupby(["generation", "time"])["rank"]
        entries[text(name, 28)] = line_with_band(axes, grouped, k)
    mark_generations(axes, starts)
    legend(figure, entries)
    some = f" Only the {len(moved)} that moved most are drawn." * (
        len(moved) < by_constraint.ngroups
    )
    return Plot(
        figure, "Ranks", "The learners' mean ranks. Bands hold the middle 80% of learners." + some
    )


def curves(results: Results) -> Plot | None:
    if not results.has("curves") or (table := results.cell("curves")).empty:
        return None
    time, starts = clock(table, table)
    by_input = table.assign(time=time).groupby("input", sort=False)
    inputs = table["input"].unique()
    if len(inputs) > MOST_SERIES and results.has("forms"):
        shares = results.cell("forms").groupby("input", sort=False)["input_share"].mean()
        inputs = shares[shares.index.isin(inputs)].nlargest(MOST_SERIES).index
    figure, (axes,) = panels(1, "Round", "Agreement with teachers")
    entries = {}
    for k, word in enumerate(inputs[:MOST_SERIES]):
        grouped = by_input.get_group(word).groupby(["generation", "time"])["agreement"]
        entries[text(word, 28)] = line_with_band(axes, grouped, k)
    mark_generations(axes, starts)
    axes.set_ylim(-0.02, 1.02)
    legend(figure, entries, "Input")
    some = f" The {MOST_SERIES} most frequent inputs are drawn." * (by_input.ngroups > MOST_SERIES)
    return Plot(
        figure,
        "Learning curves",
        "For each input, the overlap between a learner's forms and her teachers', averaged over "
        "learners. Sampling keeps it below 1 where speech varies." + some,
    )


def layout(graph: nx.Graph) -> dict[Hashable, np.ndarray]:
    """Place the nodes, the same way every time."""
    plain = nx.Graph()
    plain.add_nodes_from(graph)
    plain.add_edges_from(graph.edges())
    if 2 < len(plain) <= 150 and nx.is_connected(plain):
        return nx.kamada_kawai_layout(plain)
    if len(plain) <= 400:
        return nx.spring_layout(plain, seed=0)
    # Springs take seconds on a large graph. A ring in search order keeps neighbours near each other.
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
        *at.T, s=size, marker=marker, edgecolors=edge, linewidths=width, zorder=2, **style
    )


def role_markers() -> dict[str, Line2D]:
    hollow: dict[str, Any] = {"linestyle": "", "markerfacecolor": "white", "markersize": 9}
    return {
        "teacher": Line2D([], [], marker="s", color=TEACHER, markeredgewidth=2, **hollow),
        "child": Line2D([], [], marker="o", color="#333333", **hollow),
    }


def graph(results: Results) -> Plot | None:
    agents = _first_replicate(results.cell("agents")).dropna(subset="jsd")
    if not results.has("network") or agents.empty or "agent in" in results.excerpt:
        return None
    edges = results.cell("network")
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
    figure.colorbar(dots, ax=figure.axes, shrink=0.8, label=MEASURE_NAMES["jsd"])
    markers = role_markers()
    figure.legend(
        list(markers.values()), list(markers), loc="outside lower center", ncols=2, frameon=False
    )
    return Plot(
        figure,
        "The community",
        "The first replicate's graph in its last generation, coloured by JSD.",
    )


def fit(results: Results) -> Plot | None:
    if not results.manifest.total_frequency or not results.has("forms"):
        return None
    table = results.fit().dropna(subset="observed")
    if table.empty:
        return None
    figure, (axes,) = panels(1, "Observed probability", "Learned probability")
    axes.plot([0, 1], [0, 1], color=QUIET, linewidth=0.8)
    size = 12 + 130 * table["input_share"] / table["input_share"].max()
    axes.scatter(table["observed"], table["learned"], s=size, color=CHILD, alpha=0.45, linewidths=0)
    return Plot(
        figure,
        "Observed and learned",
        "Each form's probability in the corpus and in the children's speech at the end. Larger dots "
        f"belong to more frequent inputs. {results.likelihood()}",
    )
