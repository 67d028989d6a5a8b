"""A graph from an adjacency matrix."""

import re

import networkx as nx

from tradita.environment.network.edges import note
from tradita.language.formats.delimited_text import HEADER_SEARCH, Row, with_names_first
from tradita.language.formats.numbers import Numbers, looks_like_number
from tradita.language.support.errors import TraditaError, at, some


def read_matrix(rows: list[Row], directed: bool | None) -> nx.Graph | None:
    """Read a square table, with names along its top and side, its top, or neither."""
    rows = with_names_first(rows)
    for k, header in enumerate(rows[:HEADER_SEARCH]):
        if len(header.cells) >= len(rows) - k - 1 >= 2:
            header, body, remarks = _without_remarks(header, rows[k + 1 :])
            if (graph := _with_names(header, body, directed)) is not None:
                if remarks:
                    note(graph, f"These columns of text were left aside: {some(remarks)}.")
                return graph
    for names, body in (rows[0].cells, rows[1:]), (list(map(str, range(1, len(rows) + 1))), rows):
        square = len(body) > 2 and all(len(row.cells) == len(body) == len(names) for row in body)
        if square and _holds_weights_alone(body):
            return _from_cells(names, names, body, directed)
    return None


def _without_remarks(header: Row, body: list[Row]) -> tuple[Row, list[Row], list[str]]:
    """Take out the columns that hold no number, under a title that is nobody's name."""
    names = {row.cells[0].casefold() for row in body}
    remarks = {
        column: title
        for column, title in enumerate(header.cells)
        if column and title.casefold() not in names
        if len(header.cells) > len(body) + 1
        and not any(looks_like_number(row.cell(column)) for row in body)
    }
    header, *body = (
        Row(row.line, [cell for column, cell in enumerate(row.cells) if column not in remarks])
        for row in (header, *body)
    )
    return header, body, list(remarks.values())


def _with_names(header: Row, body: list[Row], directed: bool | None) -> nx.Graph | None:
    """Read a matrix that has the same names along its top and its side."""
    size, side = len(body), [row.cells[0] for row in body]
    corner, top = header.cells[:-size], header.cells[-size:]
    if sorted(top) != sorted(side) and not _holds_words(body):
        # R calls a matrix's columns V1, V2 and so on.
        spelled = {(prefix + name).casefold(): name for name in side for prefix in ("v", "")}
        top = [spelled.get(name.casefold(), name) for name in top]
    # R leaves the corner out, so that the rows are longer than the header.
    shifted = not corner and all(len(row.cells) == size + 1 for row in body)
    cornered = len(corner) == 1 and corner[0] not in side and not looks_like_number(corner[0])
    if (shifted or cornered) and sorted(top) == sorted(side) and len(set(side)) == size:
        return _from_cells(side, top, [Row(row.line, row.cells[1:]) for row in body], directed)
    titles = set(header.cells[1:])
    if not header.cells[0] and 2 * len(titles & set(side)) > size:
        odd = titles ^ set(side) or {name for name in side if side.count(name) > 1}
        raise TraditaError(
            f"a matrix needs one row and one column for each name. Check {some(sorted(odd))}"
        )
    return None


def _holds_words(body: list[Row]) -> bool:
    return not all(looks_like_number(cell) for row in body for cell in row.cells[1:] if cell)


def _holds_weights_alone(square: list[Row]) -> bool:
    """Whether the diagonal is empty, or the cells would not do for the names in a list of edges."""
    if _holds_words(square):
        return False
    fractions = any(re.search(r"\d[.,]\d", cell) for row in square for cell in row.cells[:2])
    binary = {cell for row in square for cell in row.cells} <= {"0", "1"}
    return fractions or binary or all(row.cells[k] == "0" for k, row in enumerate(square))


def _from_cells(
    speakers: list[str], listeners: list[str], body: list[Row], directed: bool | None
) -> nx.Graph:
    number, graph = Numbers(cell for row in body for cell in row.cells), nx.DiGraph()
    graph.add_nodes_from(speakers)
    for speaker, row in zip(speakers, body, strict=True):
        with at(f"line {row.line}"):
            if len(row.cells) > len(listeners):
                raise TraditaError(f"'{row.cells[-1]}' stands in a column that has no title")
            for listener, cell in zip(listeners, row.cells, strict=False):
                if listener != speaker and (weight := number.count(cell)):
                    graph.add_edge(speaker, listener, weight=weight)
    if all(graph.get_edge_data(v, u) == data for u, v, data in graph.edges(data=True)):
        return graph if directed else graph.to_undirected()
    place = {name: k for k, name in enumerate(speakers)}
    if directed is None and len({place[u] < place[v] for u, v in graph.edges}) == 1:
        raise TraditaError(
            "only half of this matrix is filled, so its edges may run one way or both. Set "
            "network.directed to true or false"
        )
    if directed is None:
        note(graph, "The matrix is not symmetric. Its rows were taken to speak to its columns.")
    return graph
