"""Make a plain weighted graph of whatever a file or a user gave. Notes go in `graph["notes"]`."""

from collections import Counter
from contextlib import suppress
from numbers import Real
from typing import Any

import networkx as nx

from tradita.language.formats.delimited_text import plain_title
from tradita.language.formats.table_header import Column
from tradita.language.support.errors import TraditaError, unknown

WEIGHTS = (
    *("weight", "weights", "edgeweight", "strength", "value", "count", "counts", "frequency"),
    *("freq", "w", "n"),
)
BOTH_WAYS = "With no header, the edges were taken to run both ways. See network.directed."
_NO_WEIGHTS = ("id", "key", "networkxkey", "label", "edgeid")


def note(graph: nx.Graph, text: str) -> None:
    graph.graph["notes"] = [*notes_of(graph), text]


def notes_of(graph: nx.Graph) -> list[str]:
    notes = graph.graph.get("notes")
    return notes if isinstance(notes, list) else []


def weighted(graph: nx.Graph, asked: Column | None) -> nx.Graph:
    """Copy a graph so that two nodes have one edge at most, with its weight under "weight"."""
    names = Counter(name for *_, attributes in graph.edges(data=True) for name in attributes)
    plain = nx.DiGraph() if graph.is_directed() else nx.Graph()
    plain.graph.update(graph.graph)
    plain.add_nodes_from(graph.nodes(data=True))
    name = _weight_attribute(graph, list(names), asked, plain)
    default, repeats = graph.graph.get("edge_default", {}).get(name, 1), 0
    for one, other, attributes in graph.edges(data=True):
        weight = _weight(one, other, attributes.get(name, default))
        if plain.has_edge(one, other):
            plain[one][other]["weight"] += weight
            repeats += 1
        else:
            plain.add_edge(
                one, other, **{str(k): v for k, v in attributes.items()} | {"weight": weight}
            )
    if repeats:
        note(plain, f"Edges that stand more than once were added up ({repeats:,} in all).")
    return plain


def _weight_attribute(
    graph: nx.Graph, names: list[Any], asked: Column | None, noted: nx.Graph
) -> Any:
    titles = {
        plain_title(str(name)): name for name in [*graph.graph.get("edge_default", ()), *names]
    }
    if asked == "none":
        return None
    if asked is not None:
        if plain_title(str(asked)) not in titles:
            raise unknown("attribute of edges", asked, map(str, names))
        return titles[plain_title(str(asked))]
    if "weight" in names:
        return "weight"
    if found := [titles[title] for title in WEIGHTS if title in titles]:
        note(noted, f"The weights of edges were taken from '{found[0]}'.")
        return found[0]
    for title, name in titles.items():
        values = (value for *_, value in graph.edges(data=name) if value is not None)
        if title not in _NO_WEIGHTS and all(isinstance(value, Real) for value in values):
            note(
                noted,
                f"The edges' '{name}' was left aside. If it holds weights, name it in "
                "network.columns.weight.",
            )
    return None


def _weight(one: Any, other: Any, value: Any) -> float:
    with suppress(TypeError, ValueError):
        if 0 <= float(value) < 1e100:
            return float(value)
    raise TraditaError(
        f"the edge from {one} to {other} has the weight {value!r}. It should be a number, 0 or more"
    )
