"""Pajek's .net files.

networkx's reader takes arcs that follow edges for edges, and needs every vertex to be listed.
"""

import re

import networkx as nx

from tradita.agents.settings import MAX_AGENTS
from tradita.language.formats.numbers import Numbers, looks_like_number
from tradita.language.support.errors import TraditaError, at, refuse_above

_WORDS = re.compile(r'"([^"]*)"|(\S+)')
_ONE_WAY = {"*arcs": True, "*arcslist": True, "*matrix": True, "*edges": False, "*edgeslist": False}


def read_pajek(text: str) -> nx.Graph:
    section, size, labels, matrix_row = "", 0, dict[int, str](), 0
    edges, number = list[tuple[int, int, float, bool]](), Numbers(["0.5"])

    def vertex(word: str) -> int:
        if not (word.isdecimal() and 1 <= int(word) <= size):
            raise TraditaError(f"'{word}' is not one of the {size} vertices")
        return int(word)

    for line_number, line in enumerate(text.split("\n"), 1):
        words = [quoted or bare for quoted, bare in _WORDS.findall(line)]
        if not words or line.lstrip().startswith("%"):
            continue
        with at(f"line {line_number}"):
            if line.lstrip().startswith("*"):
                section, matrix_row = words[0].casefold(), 0
                if section == "*network" and size:
                    raise TraditaError("a second network begins here. Save each by itself")
                if section == "*vertices" and not size:
                    size = int(number("".join(words[1:2])))
                    refuse_above(MAX_AGENTS, size, "vertices")
                elif section == "*vertices":  # it belongs to a partition or a vector
                    section = ""
            elif section == "*vertices":
                labels[vertex(words[0])] = "".join(words[1:2])
            elif section == "*matrix":
                matrix_row += 1
                cells = enumerate(map(number, words), 1)
                edges += [(vertex(str(matrix_row)), vertex(str(k)), w, True) for k, w in cells if w]
            elif section.endswith("list") and section in _ONE_WAY:
                edges += [(vertex(words[0]), vertex(w), 1, _ONE_WAY[section]) for w in words[1:]]
            elif section in _ONE_WAY:
                has_weight = len(words) > 2 and looks_like_number(words[2])
                ends = vertex(words[0]), vertex("".join(words[1:2]))
                edges.append((*ends, number(words[2]) if has_weight else 1, _ONE_WAY[section]))

    graph = nx.MultiDiGraph() if any(edge[3] for edge in edges) else nx.MultiGraph()
    graph.add_nodes_from((k, {"label": labels.get(k) or str(k)}) for k in range(1, size + 1))
    for one, other, weight, one_way in edges:
        graph.add_edge(one, other, weight=weight)
        if graph.is_directed() and not one_way:
            graph.add_edge(other, one, weight=weight)
    return graph
