"""Read a social network, recognising each format by its content."""

import io
import json
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

import networkx as nx

from tradita.environment.network.edge_tables import read_edge_table, without_comments
from tradita.environment.network.edges import BOTH_WAYS, note, weighted
from tradita.environment.network.pajek import read_pajek
from tradita.environment.settings import EdgeColumns
from tradita.language.formats.delimited_text import split_text
from tradita.language.formats.tradita_json import is_language
from tradita.language.formats.workbooks import is_workbook, read_rows
from tradita.language.support.arguments import FilePath, checked
from tradita.language.support.errors import TraditaError, at
from tradita.language.support.files import decode, read_bytes


@checked
def read_graph(
    path: FilePath, directed: bool | None = None, *, columns: EdgeColumns | None = None
) -> nx.Graph:
    """Read a social network. The file's content tells its format.

    Parameters
    ----------
    path : path
        GraphML, GML, GEXF, Pajek, node-link JSON, a table of edges or an adjacency matrix.
    directed : bool, optional
        Whether the edges run one way. By default, as the file says.
    columns : dict, optional
        Which columns hold the `source`, the `target` and the `weight`, as in `network.columns`.

    Returns
    -------
    networkx graph
        Each edge has a "weight". Its `graph["notes"]`, if any, say what was assumed or left aside.

    Examples
    --------
    >>> _ = Path("edges.csv").write_text("speaker,listener,weight\\nAda,Bo,2\\n")
    >>> list(tradita.read_graph("edges.csv").edges(data="weight"))
    [('Ada', 'Bo', 2.0)]
    """
    asked = columns or EdgeColumns()
    with at(path):
        data = read_bytes(Path(path))
        text = "" if is_workbook(data) else decode(data)
        if reader := graph_format(text):
            graph = weighted(_structured(reader, text, directed, asked), asked.weight)
        else:
            text, comments = without_comments(text)
            rows = read_rows(data, columns=2) if is_workbook(data) else split_text(text, columns=2)
            graph = weighted(read_edge_table(rows, comments, directed, asked), None)
            _refuse_two_spellings(graph)
        if directed is False and graph.is_directed():
            graph = _both_ways(graph)
        return graph


def graph_format(text: str) -> Callable[[str], nx.Graph] | None:
    """Give the reader for a text that is a graph, and no table."""
    head = text[:5000]
    for pattern, reader in _FORMATS.items():
        if re.search(pattern, head) and not is_language(text):
            return reader
    return None


def _structured(
    reader: Callable[[str], nx.Graph], text: str, directed: bool | None, asked: EdgeColumns
) -> nx.Graph:
    if asked.given("source", "target"):
        raise TraditaError("columns: source and target are for a table of edges")
    if reader is _edges_with_attributes:
        reader = partial(reader, directed=directed)
    try:
        graph = reader(text)
    except TraditaError:
        raise
    except (
        nx.NetworkXError,
        ParseError,
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
    ) as error:
        raise TraditaError(f"this graph cannot be read ({type(error).__name__}: {error})") from None
    if directed and not graph.is_directed():
        raise TraditaError("directed: this file says that its edges run both ways")
    for _, attributes in graph.nodes(data=True):
        attributes.update(graph.graph.get("node_default", {}) | attributes)
    return graph


def _xml(text: str) -> io.BytesIO:
    """The text is decoded already, so its declaration of an encoding no longer holds."""
    return io.BytesIO(re.sub(r"^\s*<\?xml.*?\?>", "", text, count=1).encode())


def _graphml(text: str) -> nx.Graph:
    graph = nx.read_graphml(_xml(text), edge_key_type=lambda _: None, force_multigraph=True)
    # igraph and yEd number their nodes n0, n1 and so on.
    return _named(graph) if all(re.fullmatch(r"n\d+", node) for node in graph) else graph


def _gexf(text: str) -> nx.Graph:
    # Older releases of networkx do not know GEXF 1.3, which has the same nodes and edges.
    text = re.sub(r"(www\.)?gexf\.net/1\.3", "www.gexf.net/1.2draft", text)
    return _named(nx.read_gexf(_xml(text)))


def _gml(text: str) -> nx.Graph:
    # networkx refuses a repeated edge unless the file says that there may be some.
    text = re.sub(r"(?m)^\s*multigraph\s+\d", "", text)
    text = re.sub(_GML, r"\g<0> multigraph 1 ", text, count=1)
    # It also reads 5e-05 as 5, and needs 5.0e-05.
    text = re.sub(r'("[^"]*")|(\s[+-]?\d+)(?=[eE][+-]?\d)', lambda m: m[1] or m[2] + ".0", text)
    return _named(nx.parse_gml(text, label="id"))


def _node_link(text: str) -> nx.Graph:
    data = json.loads(text)
    edges = "edges" if "edges" in data else "links"
    listed = [{key: v for key, v in edge.items() if key != "key"} for edge in data[edges]]
    graph = nx.node_link_graph(data | {"multigraph": True, edges: listed}, edges=edges)
    if len(graph) > len(data["nodes"]):
        raise TraditaError("an edge names a node that is not among the nodes")
    return graph if any("id" in node for node in data["nodes"]) else _named(graph)


def _edges_with_attributes(text: str, directed: bool | None = None) -> nx.Graph:
    """What networkx's write_edgelist writes, which does not say whether edges run one way."""
    kind = nx.MultiDiGraph if directed else nx.MultiGraph
    text = re.sub(r"np\.\w+\((.*?)\)", r"\1", text)  # numpy's numbers, as repr writes them
    separator = next((s for s in "\t,;" if s + "{" in text), None)
    graph = nx.parse_edgelist(text.split("\n"), delimiter=separator, create_using=kind)
    if directed is None:
        note(graph, BOTH_WAYS)
    return graph


def _named(graph: nx.Graph) -> nx.Graph:
    """Call the nodes by their names or labels, if those tell them all apart. They keep an `id`."""
    for wanted in "name", "label":
        names: dict[Any, Any] = {
            node: value
            for node, attributes in graph.nodes(data=True)
            for key, value in attributes.items()
            if str(key).casefold() == wanted and isinstance(value, str | int)
        }
        if len(set(names.values())) == len(graph):
            nx.set_node_attributes(graph, {node: node for node in graph}, "id")
            return nx.relabel_nodes(graph, names)
    return graph


def _both_ways(graph: nx.Graph) -> nx.Graph:
    """Join two people as strongly as their two edges do together."""
    joined = nx.MultiGraph(**graph.graph)
    joined.add_nodes_from(graph.nodes(data=True))
    joined.add_weighted_edges_from(graph.edges(data="weight"))
    return weighted(joined, None)


def _refuse_two_spellings(graph: nx.Graph) -> None:
    spelled: dict[str, str] = {}
    for name in graph:
        if len(name) > 1 and (first := spelled.setdefault(name.casefold(), name)) != name:
            raise TraditaError(
                f"'{first}' and '{name}' may be one person. Spell them alike, or apart"
            )


_GML = r"(?m)^\s*graph\s*\["
_FORMATS: dict[str, Callable[[str], nx.Graph]] = {
    r"<graphml": _graphml,
    r"<gexf": _gexf,
    r"\A\s*\{": _node_link,
    _GML: _gml,
    r"(?im)^\s*\*vertices\b": lambda text: _named(read_pajek(text)),
    r"(?m)^[^{\n]+[ \t,;][^{\n]+[ \t,;]\{('.*)?\}$": _edges_with_attributes,
}
