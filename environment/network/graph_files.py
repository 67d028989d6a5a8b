"""Read a social network from GraphML, GML, networkx's node-link JSON or an edge-list table."""

import io
import json
import re
from pathlib import Path
from xml.etree.ElementTree import ParseError

import networkx as nx

from tradita.language.formats.delimited_text import (
    HEADER_SEARCH,
    Numbers,
    Row,
    find_columns,
    read_rows,
)
from tradita.language.support.errors import TraditaError, at
from tradita.language.support.files import decode, read_bytes

_TITLES = {
    "source": ("speaker", "from", "source", "node1", "u"),
    "target": ("listener", "to", "target", "node2", "v"),
    "weight": ("weight", "weights", "strength"),
    "type": ("type",),  # Gephi's: Directed or Undirected
}


def read_graph(path: str | Path, directed: bool | None = None) -> nx.Graph:
    """Read a social network. The file's content tells its format.

    Parameters
    ----------
    path : path
        GraphML, GML, networkx's node-link JSON, or a table of edges.
    directed : bool, optional
        Whether the edges of a table run one way. By default, its header says.

    Returns
    -------
    networkx graph

    Examples
    --------
    >>> _ = Path("edges.csv").write_text("speaker,listener,weight\\nAda,Bo,2\\n")
    >>> list(tradita.read_graph("edges.csv").edges(data="weight"))
    [('Ada', 'Bo', 2.0)]
    """
    with at(path):
        data = read_bytes(Path(path))
        text = "" if data.startswith(b"PK\x03\x04") else decode(data)
        try:
            if "<graphml" in text[:2000]:
                return nx.read_graphml(io.BytesIO(data))
            if text.lstrip().startswith("{"):
                return nx.node_link_graph(json.loads(text), edges="edges")
            if re.search(r"^\s*graph\s*\[", text[:2000], re.MULTILINE):
                graph = nx.parse_gml(text, label="id")
                labels = nx.get_node_attributes(graph, "label")
                named = len(set(labels.values())) == len(graph)
                return nx.relabel_nodes(graph, labels) if named else graph
        except (nx.NetworkXError, ParseError, ValueError, KeyError) as error:
            raise TraditaError(f"this graph cannot be read: {error}") from None
        return _edge_list(data, directed)


def _find_header(rows: list[Row], directed: bool | None) -> tuple[Row, list[Row]]:
    for position, row in enumerate(rows[:HEADER_SEARCH]):
        if {"source", "target"} <= find_columns(row, _TITLES).keys():
            return row, rows[position + 1 :]
    # A first row whose names come again is an edge, and not a header in words that are unknown.
    later = {name for row in rows[1:] for name in row.cells[:2]}
    if rows and later.intersection(rows[0].cells[:2]):
        if directed is None:
            raise TraditaError(
                "there is no header to say whether these edges run one way. Set network.directed "
                "to true or false"
            )
        return Row(0, ["source", "target", "weight"]), rows
    raise TraditaError(
        "no header found. Put one above the edges: speaker, listener for edges that run one "
        "way, or source, target for edges that run both ways; and weight, if there are any"
    )


def _check_other_columns(header: Row, rows: list[Row], columns: dict[str, int]) -> None:
    """Labels and comments are left aside, but not what may be meant to change the run."""
    for column, title in enumerate(header.cells):
        if column in columns.values() or title.casefold() in ("", "id"):
            continue
        if title.casefold() in ("role", "group"):
            raise TraditaError(
                f"an edge has no {title}. Delete that column, and set teachers.nodes"
            )
        cells = [cell for row in rows if (cell := row.cell(column))]
        if "weight" not in columns and cells and all(re.fullmatch(r"[\d.,]+", c) for c in cells):
            raise TraditaError(
                f"the column '{title}' may hold weights. Title it weight, or delete it"
            )


def _edge_list(data: bytes, directed: bool | None) -> nx.Graph:
    rows = [row for row in read_rows(data, columns=2) if not row.cells[0].startswith("#")]
    header, rows = _find_header(rows, directed)
    columns = find_columns(header, _TITLES)
    _check_other_columns(header, rows, columns)
    one_way = header.cell(columns["source"]).casefold() in ("speaker", "from")
    number = Numbers(row.cell(columns.get("weight")) for row in rows)
    graph = nx.DiGraph()
    edges: dict[tuple[str, str], float] = {}
    for row in rows:
        with at(f"line {row.line}"):
            source, target = row.cell(columns["source"]), row.cell(columns["target"])
            if not source or not target:
                raise TraditaError("an edge needs two names")
            if any(row.cells[len(header.cells) :]):
                raise TraditaError(f"'{row.cells[-1]}' stands in a column that has no title")
            weight = number(row.cell(columns.get("weight")) or "1")
            kind = row.cell(columns.get("type")).casefold()
            by_file = {"directed": True, "undirected": False}.get(kind, one_way)
            both_ways = not (by_file if directed is None else directed)
            for edge in [(source, target), (target, source)][: 1 + both_ways]:
                if edges.setdefault(edge, weight) != weight:
                    raise TraditaError(
                        f"the edge from {edge[0]} to {edge[1]} already has another weight. If "
                        "edges run one way, title the columns speaker and listener"
                    )
    graph.add_weighted_edges_from((*edge, weight) for edge, weight in edges.items())
    spelled: dict[str, str] = {}
    for name in graph:
        if len(name) > 1 and (first := spelled.setdefault(name.casefold(), name)) != name:
            raise TraditaError(
                f"'{first}' and '{name}' may be one person. Spell them alike, or apart"
            )
    return graph
