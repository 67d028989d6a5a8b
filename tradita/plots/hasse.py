"""Hasse diagrams of the dominations that hold reliably under noise."""

from collections.abc import Hashable
from itertools import pairwise
from typing import NamedTuple

import networkx as nx
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tradita.plots import style
from tradita.plots.names import labels
from tradita.plots.style import WIDTH, Plot
from tradita.scenarios.analysis.learners import RELIABLE, Learners
from tradita.wording import cell_name

MOST_GRAMMARS, MOST_CONSTRAINTS = 6, 24
# In inches: a letter's width and a line's height, and the gaps beside and under a box.
_LETTER, _LINE, _BESIDE, _UNDER = 0.066, 0.135, 0.22, 0.4


class _Diagram(NamedTuple):
    boxes: dict[Hashable, str]  # a bend in a line is a box with no text
    places: dict[Hashable, tuple[float, float]]
    row_heights: dict[Hashable, float]
    lines: list[tuple[Hashable, Hashable]]
    width: float
    height: float


def strata(dominations: nx.DiGraph) -> nx.DiGraph:
    """Join the constraints that stand alike to all others, and drop the edges that others imply."""
    order = nx.transitive_closure_dag(dominations)
    alike: dict[tuple, list[str]] = {}
    for name in dominations:
        alike.setdefault((frozenset(order.pred[name]), frozenset(order[name])), []).append(name)
    boxes = {name: tuple(names) for names in alike.values() for name in names}
    graph = nx.DiGraph()
    graph.add_nodes_from(boxes.values())
    graph.add_edges_from((boxes[higher], boxes[lower]) for higher, lower in order.edges)
    return nx.transitive_reduction(graph)


def _size(text: str) -> tuple[float, float]:
    lines = text.split("\n")
    return _LETTER * max(map(len, lines)), _LINE * len(lines) * bool(text)


def _laid_out(dominations: nx.DiGraph, title: str) -> _Diagram:
    graph = strata(dominations)
    names = dict(zip(dominations, labels(dominations, 44, 1), strict=True))
    boxes: dict[Hashable, str] = {box: "\n".join(names[name] for name in box) for box in graph}
    rows = [[box for box in graph if box in row] for row in nx.topological_generations(graph)]
    depth = {box: k for k, row in enumerate(rows) for box in row}
    lines: list[tuple[Hashable, Hashable]] = []
    for higher, lower in sorted(graph.edges):  # a line gets room of its own in each row it crosses
        bends = [(higher, lower, k) for k in range(depth[higher] + 1, depth[lower])]
        for bend in bends:
            boxes[bend] = ""
            rows[bend[2]].append(bend)
        lines += pairwise([higher, *bends, lower])
    places: dict[Hashable, tuple[float, float]] = {}
    row_heights: dict[Hashable, float] = {}
    width, y = _size(title)[0], _size(title)[1] + 0.15
    for row, under in zip(rows, [*rows[1:], []], strict=True):
        row.sort(key=lambda box: np.mean([places[a][0] for a, b in lines if b == box] or [0]))
        widths, heights = np.array([_size(boxes[box]) for box in row]).T
        ends = np.cumsum(widths + _BESIDE)
        middles = ends - (widths + _BESIDE) / 2 - ends[-1] / 2
        places |= {box: (x, y + heights.max() / 2) for box, x in zip(row, middles, strict=True)}
        row_heights |= dict.fromkeys(row, heights.max())
        width, y = max(width, ends[-1]), y + heights.max() + _UNDER
        y -= _UNDER / 2 * (len(row) == len(under) == 1)  # an upright line needs less room
    return _Diagram(boxes, places, row_heights, lines, width + _BESIDE, y)


def _draw(axes: Axes, diagram: _Diagram, title: str, at: np.ndarray, font: float) -> None:
    axes.text(at[0], at[1], title, ha="center", va="top", fontsize=font, fontweight="bold")
    frame = {"boxstyle": "round,pad=0.35", "facecolor": "white", "linewidth": 0.7}
    for box, text in diagram.boxes.items():
        x, y = at + diagram.places[box]
        axes.text(x, y, text, ha="center", va="center", fontsize=font, bbox=frame)
    for higher, lower in diagram.lines:
        # A line slants only between rows, so that it never passes behind another box.
        top, bottom = (at + diagram.places[box] for box in (higher, lower))
        foot, head = ((0, diagram.row_heights[box] / 2 + 0.04) for box in (higher, lower))
        ends = top, top + foot, bottom - head, bottom
        axes.plot(*np.transpose(ends), color="black", linewidth=0.7, zorder=1)


def hasse(learners: Learners) -> Plot | None:
    ranked = [grammar for grammar in learners.grammars if grammar.is_hierarchy]
    grammars, left_out = style.picked(ranked, MOST_GRAMMARS, "grammars")
    if not grammars:
        return None
    titles = labels((cell_name(learners.who, learners.who_is(it)) for it in grammars), 30, 3)
    diagrams, fewer = [], ""
    for grammar, title in zip(grammars, titles, strict=True):
        graph = grammar.dominations()
        top, note = style.foremost(list(graph), MOST_CONSTRAINTS, "constraints", "the highest")
        graph.remove_nodes_from(list(graph)[len(top) :])
        diagrams.append(_laid_out(graph, title))
        fewer = fewer or note
    widest = max(diagram.width for diagram in diagrams)
    columns = min(max(int(WIDTH / widest), 1), len(diagrams))
    width, height, corners = max(widest, WIDTH), 0.0, []
    for start in range(0, len(diagrams), columns):
        corners += [np.array([(k + 0.5) * width / columns, height]) for k in range(columns)]
        height += max(diagram.height for diagram in diagrams[start : start + columns])
    figure = Figure((WIDTH, (height + 0.1) * WIDTH / width), layout="constrained")
    axes = figure.subplots()
    axes.set(xlim=(0, width), ylim=(height, 0))
    axes.set_axis_off()
    for diagram, title, at in zip(diagrams, titles, corners, strict=False):
        _draw(axes, diagram, title, at, 8 * WIDTH / width)
    for text in axes.texts:
        text.set_in_layout(False)
    return Plot(
        figure,
        "Reliable dominations",
        f"A line down from A to B means that A dominates B in at least {RELIABLE:.0%} of the last "
        "learners' evaluations, with their noise. Constraints in one box, or with no path between "
        "them, are not reliably ranked.",
        learners.first_replicate_note + left_out + fewer,
    )
