"""Files of graphs."""

import json

import networkx as nx
import pytest

import tradita
from tests.helpers import COIN, FILES


def test_graph_files(read):
    graph = nx.DiGraph([("Zoë", "Bo", {"weight": 1.5}), ("Bo", "007", {"weight": 2.0})])
    files = [
        "\n".join(nx.generate_graphml(graph)),
        "\n".join(nx.generate_gml(graph)),
        json.dumps(nx.node_link_data(graph, edges="edges")),
        "Who talks\r\nSpeaker;Listener;Weight\r\nZoë;Bo;1,5\r\n\r\nBo;007;2\r\n",
    ]
    for content in files:
        assert edges(read(content, tradita.read_graph)) == edges(graph)
    assert read("source,target\na,b\n", tradita.read_graph).has_edge("b", "a")


def edges(graph):
    ends = (lambda u, v: f"{u}>{v}") if graph.is_directed() else lambda *two: "-".join(sorted(two))
    return {ends(str(u), str(v)): weight for u, v, weight in graph.edges(data="weight")}


CHAIN, TRIANGLE = {"Ada-Bo": 1, "Bo-Cy": 1}, {"1-2": 1, "2-3": 1, "1-3": 1}
CASES = {
    "value-weights.gml": {"Ada-Bo": 30, "Bo-Cy": 1},
    "capital-weight.graphml": {"Ada-Bo": 30, "Bo-Cy": 1},
    "repeated-rows.csv": {"Ada-Bo": 3, "Bo-Cy": 1},
    "repeated-edge.gml": {"0>1": 3, "1>0": 1},
    **{name: {"Ada-Bo": 1} for name in ("links.json", "gephi.gexf", "igraph-names.graphml")},
    **dict.fromkeys(["pajek.net", "matrix.csv", "other-titles.csv"], CHAIN),
    **dict.fromkeys(
        ["percent-size-line.txt", "comma-in-comment.txt", "percent-comments.txt"], TRIANGLE
    ),
}


@pytest.mark.parametrize("file", CASES)
def test_each_case(file):
    assert edges(tradita.read_graph(FILES / file)) == CASES[file]


GEXF = (FILES / "gephi.gexf").read_text()


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("ego;alter\nAda;Bo\nBo;Cy", CHAIN),
        ("source,target\nAda,Bo\nBo,Ada\nBo,Cy\nCy,Bo", CHAIN),
        ('"","V1","V2"\n"1","Ada","Bo"\n"2","Bo","Cy"', CHAIN),
        ("Ada Bo {}\nBo Cy {'Weight': 2}", {"Ada-Bo": 1, "Bo-Cy": 2}),
        ("From,To,Count\nAda,Bo,2\nAda,Bo,3\nBo,Ada,1", {"Ada>Bo": 5, "Bo>Ada": 1}),
        ("% asym posweighted\n1 2 3 1700000000\n2 1 1 1700000009", {"1>2": 3, "2>1": 1}),
        ("# Directed graph\n# FromNodeId\tToNodeId\n1\t2\n2\t3", {"1>2": 1, "2>3": 1}),
        ("Ada Bo Cy\nAda 0 1 0\nBo 1 0 1\nCy 0 1 0", CHAIN),
        ("Ada,Bo,Cy\n0,1,0\n1,0,1\n0,1,0", CHAIN),
        ("Who talks\n\nname;Cy;Bo;Ada\nAda;;1\nBo;1;;1\nCy;;1", CHAIN),
        (",ADA,BO,CY\nAda,0,1,0\nBo,1,0,1\nCy,0,1,0", CHAIN),
        ("# child-directed speech\n# directed by us\nsource,target\nAda,Bo\nBo,Cy", CHAIN),
        ("# General network\nsource,target\nAda,Bo\nBo,Cy", CHAIN),
        ("hearer,speaker\nAda,Bo", {"Bo>Ada": 1}),
        ("year,talker,addressee\nspring,Ada,Bo", {"Ada>Bo": 1}),
        ("0,1\nAda,Bo\nBo,Cy", CHAIN),
        ('"from" "to"\n"1" "Ada" "Bo B"\n"2" "Bo B" "Cy"', {"Ada>Bo B": 1, "Bo B>Cy": 1}),
        ('"","V1","V2","V3"\n"1",0,1,1\n"2",1,0,1\n"3",1,1,0', TRIANGLE),
        ("0.5 1.0e+00 1\n1 0.2 1\n1 1 0.7", TRIANGLE),
        (
            "%%MatrixMarket matrix coordinate real general\n3 3 2\n1 2 5\n2 3 2",
            {"1>2": 5, "2>3": 2},
        ),
        ("Ada\tBo\t{'weight': np.float64(2.5), 'a': 1}", {"Ada-Bo": 2.5}),
        ("Ada,Bo,{'weight': 2, 'a': 1}", {"Ada-Bo": 2}),
        (
            "graph [ node [ id 0 ] node [ id 1 ] edge [ source 0 target 1 weight 5e-05 ] ]",
            {"0-1": 5e-5},
        ),
        ("0 1 1\n1 0 1\n1 1 0", TRIANGLE),
        ("1 1 1\n1 1 1\n1 1 1", TRIANGLE),
        (",Ada,Bo,Cy,note\nAda,0,1,0,check\nBo,1,0,1\nCy,0,1,0,ok", CHAIN),
        ("name,remark,Ada,Bo,Cy\nAda,left,0,1,0\nBo,,1,0,1\nCy,,0,1,0", CHAIN),
        ("Ada,Bo,Cy,name\n0,1,0,Ada\n1,0,1,Bo\n0,1,0,Cy", CHAIN),
        ("3 3\n1 2\n2 3\n1 3", TRIANGLE),
        ("4 3\n1 2\n2 3\n1 3", TRIANGLE | {"3-4": 1}),
        ("# listener speaker weight\n1 2 5\n2 3 2", {"2>1": 5, "3>2": 2}),
        (",a,b\na,0,2\nb,5,0", {"a>b": 2, "b>a": 5}),
        ("*Vertices 3\n*Edges\n1 2 2\n*Arcs\n2 3", {"1>2": 2, "2>1": 2, "2>3": 1}),
        ("% note\n*vertices 3\n1 Ada 0.1 0.2\n2 Bo\n3 Cy\n*Edgeslist\n2 1 3", CHAIN),
        (GEXF.replace("www.gexf.net/1.2draft", "gexf.net/1.3"), {"Ada-Bo": 1}),
        (
            '{"nodes": [{"name": "Ada"}, {"name": "Bo"}], '
            '"links": [{"source": 0, "target": 1, "value": 4}]}',
            {"Ada-Bo": 4},
        ),
        ("source,target\nZoe\u0308,Bo\nZo\u00eb,Bo", {"Bo-Zoe\u0308": 2}),
    ],
)
def test_other_ways_to_write_a_graph(content, expected, read):
    assert edges(read(content, tradita.read_graph)) == expected


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("speaker,listener,hours\na,b,3\n", "'hours' may hold weights"),
        ("source,target,role\na,b,teacher\n", "set teachers.nodes"),
        ("source,target\nMum,Bo\nmum,Jo\n", "'Mum' and 'mum' may be one person"),
        ("Ada,Bo\nBo,Ada\nBo,Cy\n", r"Set network\.directed"),
        ("source,target,weight\nAda,Bo,2\nBo,Ada,3\n", r"Set network\.directed"),
        (",a,b,c\na,0,1,1\nb,0,0,1\nc,0,0,0", "only half of this matrix"),
        ("Ada,Bo\nCy,Di\n", "no header found"),
        (",a,b,c,age\na,0,1,1,7\nb,1,0,1,8\nc,1,1,0,9", "one column for each name. Check age"),
        ("listener,weight\nBo,2\nCy,1", "only one column's title"),
        ("from,to,hours\nAda,Bo,40\nBo,Cy,NA", "'hours' may hold weights"),
        ("year,speaker,whom,n\nspring,Ada,Bo,1", "only one column's title names people"),
        ("people,weight\nBo,2\nCy,1", "each need a column"),
        ("0 1 2\n1 2 3\n2 3\n3 0", "may be an adjacency list"),
        ("0 2\n1 {}\n2 {}\n1 1\n2 {}", "needs two names"),
        ("1 2 1082040961\n2 3 1082155839", "may hold times"),
        ("speaker,listener\n", "there are no edges"),
        ("% bip unweighted\n1 1\n1 2", "two kinds of node"),
        ((FILES / "contacts-tij.dat").read_text(), "Say which columns hold the people"),
        ('{"nodes": 3}', "cannot be read"),
    ],
)
def test_an_ambiguous_file_names_the_cause(content, cause, read):
    with pytest.raises(tradita.TraditaError, match=cause):
        read(content, tradita.read_graph)


def test_the_user_can_say_what_the_columns_hold_and_how_edges_run(read):
    contacts = tradita.read_graph(FILES / "contacts-tij.dat", columns={"source": 2, "target": 3})
    assert edges(contacts) == {"41-42": 2, "42-43": 1, "41-43": 1}
    hours = "speaker,listener,hours\nAda,Bo,3\nBo,Ada,1"
    assert edges(read(hours, tradita.read_graph, columns={"weight": "none"})) == {
        "Ada>Bo": 1,
        "Bo>Ada": 1,
    }
    both = read(hours, tradita.read_graph, directed=False, columns={"weight": "hours"})
    assert edges(both) == {"Ada-Bo": 4}
    assert edges(read("a b 2\nb c 1\n", tradita.read_graph, directed=True)) == {"a>b": 2, "b>c": 1}


def run_on(network, **settings):
    return tradita.run(tradita.Scenario(language=COIN, network=network, rounds=1, **settings))


def test_a_run_tells_what_was_assumed_about_its_graph():
    assert "added up" in run_on({"file": FILES / "repeated-rows.csv"}).notes[0]
    assert "'group' was left aside" in run_on({"file": FILES / "own-groups.graphml"}).notes[0]


@pytest.mark.parametrize("name", ["Ada", "n0"])
def test_a_node_answers_to_its_name_and_to_its_id(name):
    results = run_on({"file": FILES / "igraph-names.graphml"}, teachers={"nodes": [name]})
    assert set(results.table("agents", role="teacher")["node"]) == {"Ada"}


def test_a_graph_from_python_is_weighed_as_its_file_would_be():
    graph = nx.MultiGraph([("a", "b", {"Weight": 2}), ("a", "b", {"Weight": 3})])
    assert run_on(graph).network["weight"].tolist() == [5, 5]
    assert not graph.graph


def test_inspect_shows_a_graph(cli):
    printed = cli("inspect", FILES / "repeated-rows.csv").out
    assert "Ada – Bo  3" in printed and "3 nodes and 2 edges, which run both ways" in printed
    for file in CASES:
        assert json.loads(cli("inspect", FILES / file, "--json").out)["edges"] == len(CASES[file])
    assert "Nor can it be read as a graph" in cli("inspect", FILES / "contacts-tij.dat").err
    columns = "--column", "source=2", "--column", "target=3"
    assert "41 – 42  2" in cli("inspect", FILES / "contacts-tij.dat", *columns).out
