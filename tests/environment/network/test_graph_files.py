"""Files of graphs."""

import json

import networkx as nx
import pytest

import tradita


@pytest.fixture
def read(tmp_path):
    def reading(content, reader=tradita.read_language):
        (tmp_path / "file").write_bytes(content if isinstance(content, bytes) else content.encode())
        return reader(tmp_path / "file")

    return reading


def test_graph_files(read):
    graph = nx.DiGraph([("Zoë", "Bo", {"weight": 1.5}), ("Bo", "007", {"weight": 2.0})])
    files = [
        "\n".join(nx.generate_graphml(graph)),
        "\n".join(nx.generate_gml(graph)),
        json.dumps(nx.node_link_data(graph, edges="edges")),
        "Who talks\r\nSpeaker;Listener;Weight\r\nZoë;Bo;1,5\r\n\r\nBo;007;2\r\n",
    ]
    for content in files:
        assert nx.to_dict_of_dicts(read(content, tradita.read_graph)) == nx.to_dict_of_dicts(graph)
    assert read("source,target\na,b\n", tradita.read_graph).has_edge("b", "a")


def test_an_edge_list_with_no_header_needs_a_direction(read):
    def one_way(path):
        return tradita.read_graph(path, directed=True)

    edges = read("a b 2\nb c 1\n", one_way).edges(data="weight")
    assert list(edges) == [("a", "b", 2), ("b", "c", 1)]
    with pytest.raises(tradita.TraditaError, match=r"Set network\.directed"):
        read("a,b\nb,c\n", tradita.read_graph)
    with pytest.raises(tradita.TraditaError, match="no header found"):
        read("ego,alter\na,b\nb,c\n", one_way)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("speaker,listener,hours\na,b,3\n", "'hours' may hold weights"),
        ("source,target,role\na,b,teacher\n", "set teachers.nodes"),
        ("source,target\nMum,Bo\nmum,Jo\n", "'Mum' and 'mum' may be one person"),
    ],
)
def test_an_ambiguous_edge_list_names_the_cause(content, cause, read):
    with pytest.raises(tradita.TraditaError, match=cause):
        read(content, tradita.read_graph)
