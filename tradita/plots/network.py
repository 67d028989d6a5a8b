"""The social graph, coloured by JSD or by a variant."""

import math
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from tradita.environment.measures.catalogue import OUTCOMES
from tradita.plots import style
from tradita.plots.community import TEACHERS_JSD
from tradita.plots.names import label, labels
from tradita.plots.style import SHADES, TEACHER, Plot
from tradita.scenarios.analysis.learners import Learners, first_replicate
from tradita.scenarios.analysis.statistics import by_cell
from tradita.wording import cell_name, variant_name

MOST_NODES, MOST_CELLS = 1500, 4
_SHAPES = {"teacher": "sDPX*p", "child": "o^v<>h"}
_KEY = " An empty shape was not measured, and edges are drawn without their direction."
Places = Mapping[Hashable, np.ndarray]
Marks = Mapping[tuple[str, str], str]  # the shape of each role and group


def layout(graph: nx.Graph) -> Places:
    """Place the nodes, the same way every time. Unconnected parts stand side by side."""
    plain = nx.Graph()
    plain.add_nodes_from(graph)
    plain.add_edges_from(graph.edges())
    parts = [[node for node in plain if node in part] for part in nx.connected_components(plain)]
    if len(parts) == 1 or len(plain) > 400:
        return _connected_layout(plain)
    parts.sort(key=len, reverse=True)
    places: dict[Hashable, np.ndarray] = {}
    x = y = tallest = 0.0
    for part in parts:
        side = 1.3 * math.sqrt(len(part))
        if x and x + side > 1.8 * math.sqrt(len(plain)):
            x, y, tallest = 0.0, y - tallest, 0.0
        own = nx.Graph()
        own.add_nodes_from(part)
        own.add_edges_from(plain.edges(part))
        centre = np.array([x + side / 2, y - side / 2])
        places |= {node: centre + at * side / 2.8 for node, at in _connected_layout(own).items()}
        x, tallest = x + side, max(tallest, side)
    return places


def _connected_layout(graph: nx.Graph) -> dict[Hashable, np.ndarray]:
    if 2 < len(graph) <= 150:
        return nx.kamada_kawai_layout(graph)
    if len(graph) <= 400:
        return nx.spring_layout(graph, seed=0)
    # Springs take seconds on a large graph. A ring in search order keeps neighbours close.
    order = list(nx.dfs_preorder_nodes(graph))
    turns = np.linspace(0, 2 * np.pi, len(order), endpoint=False)
    radius = 0.7 + 0.3 * (np.arange(len(order)) * 0.618034 % 1)
    return dict(zip(order, (radius * [np.cos(turns), np.sin(turns)]).T, strict=True))


def draw_edges(axes: Axes, graph: nx.Graph, places: Places) -> float:
    """Draw a graph's edges on bare axes, and give a node size that suits it."""
    edges = list(graph.edges())
    edges = edges[:: len(edges) // 4000 + 1]
    ends = np.array([(places[u], places[v], (np.nan, np.nan)) for u, v in edges]).reshape(-1, 2)
    axes.plot(*ends.T, color="#bbbbbb", linewidth=0.6 if len(edges) < 100 else 0.3, zorder=1)
    axes.set_axis_off()
    axes.margins(0.08)
    return float(np.clip(4500 / len(graph), 10, 220))


def marks_of(agents: pd.DataFrame) -> Marks:
    return {
        (role, group): _SHAPES[role][k % len(_SHAPES[role])]
        for role in _SHAPES
        for k, group in enumerate(agents.loc[agents["role"] == role, "group"].unique())
    }


def _outline(role: str) -> str:
    return TEACHER if role == "teacher" else "#333333"


def draw_nodes(
    axes: Axes, agents: pd.DataFrame, value: str, places: Places, marks: Marks, size: float,
    scale: Normalize,
) -> None:  # fmt: skip
    for (role, group), rows in by_cell(agents, ["role", "group"]):
        x, y = np.array([places[node] for node in rows["node"]]).T
        shades = ScalarMappable(scale, SHADES).to_rgba(rows[value].to_numpy(float))
        width = min(size / 50, 1.2) * (1.3 if role == "teacher" else 0.5)
        look: dict[str, Any] = {"edgecolors": _outline(role), "linewidths": width, "zorder": 2}
        axes.scatter(x, y, size, shades, marker=marks[role, group], **look)


def key_to(marks: Marks) -> dict[str, Line2D]:
    hollow: dict[str, Any] = {"linestyle": "", "markerfacecolor": "white", "markersize": 7}
    names = [group for _, group in marks]
    return {
        # Under overlapping ages, one group has members in both roles.
        group + f" (as {role})" * (names.count(group) > 1): Line2D(
            [], [], marker=shape, color=_outline(role), **hollow
        )
        for (role, group), shape in marks.items()
    }


def _snapshots(
    learners: Learners, agents: pd.DataFrame, value: str, when: str, moments: Sequence[float],
    scale: Normalize, name: str,
) -> tuple[Figure, str] | None:  # fmt: skip
    """Draw a row for each cell, with the graph at these shares of its rounds or generations."""
    results, swept = learners.results, learners.swept
    if not results.has("network") or agents.empty or results.lacks_agents:
        return None
    edges = dict(by_cell(results.network, swept))
    cells = [
        (cell, rows)
        for cell, rows in by_cell(agents, swept)
        if cell in edges and 2 < rows["node"].nunique() <= MOST_NODES
    ]
    if not cells:
        return None
    cells, marks = style.picked(cells, MOST_CELLS, "cells")[0], marks_of(agents)
    columns = min(len(moments), max(rows[when].nunique() for _, rows in cells))
    side = min(6.2 / columns, 2.6)
    figure = Figure((style.WIDTH, 0.3 + (side + 0.2) * len(cells)), layout="constrained")
    grid = figure.subplots(len(cells), columns, squeeze=False)
    names = labels((cell_name(swept, cell) for cell, _ in cells), int(14 * side), 3)
    for line, row_name, (cell, rows) in zip(grid, names, cells, strict=True):
        network = nx.Graph()
        network.add_nodes_from(rows["node"].unique())
        network.add_edges_from(zip(edges[cell]["speaker"], edges[cell]["listener"], strict=True))
        places, times = layout(network), np.sort(rows[when].unique())
        if len(times) > columns:
            times = np.unique(times[np.ceil(np.multiply(moments, len(times) - 1)).astype(int)])
        for axes in line:
            axes.set_axis_off()
            axes.set_box_aspect(1)
        for axes, time in zip(line, times, strict=False):
            size = draw_edges(axes, network, places) * (side / 3.6) ** 2
            draw_nodes(axes, rows[rows[when] == time], value, places, marks, size, scale)
            axes.set_title(f"{when.capitalize()} {time}", fontsize=8)
        upright: dict[str, Any] = {"rotation": 90, "ha": "right", "va": "center", "fontsize": 8}
        line[0].text(0, 0.5, row_name, transform=line[0].transAxes, **upright)
    bar = figure.colorbar(ScalarMappable(scale, SHADES), ax=grid, shrink=0.8 / len(cells) ** 0.5)
    bar.set_label(name, fontsize=8)
    bar.ax.tick_params(labelsize=8)
    style.legend(figure, key_to(marks))
    first = "From the first replicate. " * (results.manifest.replicates > 1)
    fewer = f"{len(cells)} of {len(learners.cells):,} cells are drawn. "
    last = "The edges are those at the end of the run. " * results.has("events")
    return figure, first + last + fewer * (len(cells) < len(learners.cells))


def graph(learners: Learners) -> Plot | None:
    if (agents := first_replicate(learners.results.agents))["jsd"].isna().all():
        return None
    by_run = agents.groupby([*learners.swept, "replicate"])
    last = agents[agents["generation"] == by_run["generation"].transform("max")]
    if learners.generations > 1 and last["round"].nunique() < 2:
        return None
    scale = Normalize(0, max(last["jsd"].max(), 0.01))
    drawn = _snapshots(learners, last, "jsd", "round", (0, 0.25, 1), scale, OUTCOMES["jsd"])
    when = " in the last generation" * (learners.generations > 1)
    caption = f"Who hears whom{when}, coloured by JSD. {TEACHERS_JSD}{_KEY}"
    return drawn and Plot(drawn[0], "The community", caption, drawn[1])


def spread(learners: Learners) -> Plot | None:
    """Colour the graph by the study's own variant, or else by the one that changes most."""
    results, variant = learners.results, learners.results.report.outcome
    if learners.generations == 1:
        return None
    agents = learners.at_ends(first_replicate(results.agents), "generation")
    if variant.input is not None and variant.of_agents in agents:
        word, form, value = variant.input, str(variant.form), variant.of_agents
    elif learners.has_history and len(learners.changing):
        (word, form), value = learners.changing.index[0], "probability"
        said = results.table("forms", input=word, form=form)
        member = [*learners.swept, "replicate", "generation", "agent", "role"]
        agents = agents.merge(said[[*member, value]], how="left")
    else:
        return None
    name, moments = label(f"P of {variant_name(word, form)}", 30), (0, 0.25, 0.5, 1)
    drawn = _snapshots(learners, agents, value, "generation", moments, Normalize(0, 1), name)
    caption = (
        f"Each agent's probability of {variant_name(word, form)} at the end of a generation." + _KEY
    )
    return drawn and Plot(drawn[0], "A variant on the graph", caption, drawn[1])
