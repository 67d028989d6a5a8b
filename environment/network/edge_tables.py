"""A graph from a table. Most tables are lists of edges."""

import re
from collections import defaultdict

import networkx as nx

from tradita.environment.network.edges import BOTH_WAYS, WEIGHTS, note
from tradita.environment.network.matrices import read_matrix
from tradita.environment.settings import EdgeColumns
from tradita.language.formats.delimited_text import (
    HEADER_SEARCH,
    Row,
    column_named,
    find_columns,
    plain_title,
)
from tradita.language.formats.numbers import MISSING, Numbers, looks_like_number
from tradita.language.support.errors import TraditaError, at

_ONE_WAY = ("speaker", "from", "sender", "talker")
_TITLES = {
    "source": (*_ONE_WAY, "source", "ego", "u", "i", "src"),
    "target": (
        *("listener", "to", "receiver", "hearer", "addressee"),
        *("target", "alter", "v", "j", "dst"),
    ),
    "weight": WEIGHTS,
    "type": ("type",),  # Gephi's: Directed or Undirected
}
_NUMBERED_TITLES = re.compile(
    r"(v|x|var|node|vertex|id|person|name|actor|col|column)(?:1 (?:\1)2|a (?:\1)b)"
)
# How the first lines of KONECT, SNAP and Matrix Market say which way the edges run. The word
# "general" says so only after Matrix Market's other words.
_DIRECTION = re.compile(
    r"(?im)^[#%]+\s*(?:MatrixMarket matrix \w+ \w+ )?"
    r"(?:(?P<one_way>asym|directed|(?<=\w )general)|sym|symmetric|undirected)"
    r"(?=\s*$| (graph|network|\w*weighted|positive|signed|multi\w+|dynamic)\b)"
)
_NAME_THE_COLUMNS = (
    "Say which columns hold the people in network.columns, or with --column source=2 "
    "--column target=3"
)


def without_comments(text: str) -> tuple[str, str]:
    """Blank out the lines that start with # or %, and give them apart."""
    comment = re.compile(r"^[ \t]*[#%].*", re.MULTILINE)
    return comment.sub("", text), "\n".join(comment.findall(text))


def read_edge_table(
    rows: list[Row], comments: str, directed: bool | None, asked: EdgeColumns
) -> nx.Graph:
    if not rows:
        raise TraditaError("there are no edges")
    if re.match(r"%\s*bip\b", comments):
        raise TraditaError("this graph joins two kinds of node, such as people and events")
    if directed is None and (said := _DIRECTION.search(comments)):
        directed = bool(said["one_way"])
    if re.match("%+MatrixMarket matrix coordinate", comments):
        rows = rows[1:]  # the first gives the size of the matrix
    if not asked.given("source", "target") and (graph := read_matrix(rows, directed)) is not None:
        if asked.given("weight"):
            raise TraditaError("columns.weight: this is a matrix, whose cells are the weights")
        return graph
    header, rows = _find_header(rows, asked)
    counted = not header.cells and _gives_the_counts(rows[0], rows[1:])
    header, rows = header if header.cells else _header_in(comments, rows), rows[counted:]
    if not rows:
        raise TraditaError("there are no edges")
    konect = bool(re.match(r"%\s*a?sym\b", comments))
    columns = _columns(header, rows, asked, konect)
    if directed is None and plain_title(header.cell(columns["source"])) in _ONE_WAY:
        directed = True
    graph = _edge_list(rows, columns, directed, bool(header.cells))
    if counted:
        note(graph, "The first line was taken for the numbers of nodes and edges.")
    return graph


def _gives_the_counts(first: Row, edges: list[Row]) -> bool:
    nodes = {name for row in edges for name in row.cells[:2]}
    return first.cells == [str(len(nodes)), str(len(edges))]


def _header_in(comments: str, rows: list[Row]) -> Row:
    """Give the last comment as the header, if it titles the columns: numpy's savetxt writes so."""
    header = Row(0, re.findall(r"[^#%\s,;|]+", comments.rpartition("\n")[2]))
    titled = {"source", "target"} <= find_columns(header, _TITLES).keys()
    return header if titled and len(header.cells) == len(rows[-1].cells) else Row(0, [])


def _find_header(rows: list[Row], asked: EdgeColumns) -> tuple[Row, list[Row]]:
    """Give the header, which has no cells if there is none, and the rows of edges."""
    named = {
        plain_title(n)
        for n in (asked.source, asked.target)
        if isinstance(n, str) and not n.isdecimal()
    }
    for k, row in enumerate(rows[:HEADER_SEARCH]):
        titles, found = list(map(plain_title, row.cells)), find_columns(row, _TITLES)
        # Single letters may as well be people's names, and then they come again.
        lettered = {"source", "target"} <= found.keys() and len(titles[found["source"]]) == 1
        known = {"source", "target"} <= found.keys() and not (lettered and _come_again(rows[k:]))
        numbered = _NUMBERED_TITLES.fullmatch(
            " ".join([t for t in titles if t][:2])
        ) and not _come_again(rows[k:])
        if named <= set(titles) if named else known or numbered:
            return row, rows[k + 1 :]
    first, *later = rows = rows[next((k for k, row in enumerate(rows) if len(row.cells) > 1), 0) :]
    over_numbers = [
        not looks_like_number(title) and all(looks_like_number(row.cell(c)) for row in later)
        for c, title in enumerate(first.cells)
    ]
    names = [cell for row in later for cell in row.cells[:2]]
    by_pandas = first.cells[:2] == ["0", "1"] and not any(map(looks_like_number, names))
    if later and (any(over_numbers) or by_pandas):
        return first, later
    if _come_again(rows) or all(map(looks_like_number, first.cells[:2])):
        return Row(0, []), rows
    raise TraditaError(
        "no header found. Put one above the edges: speaker, listener for edges that run one "
        "way, or source, target for edges that run both ways; and weight, if there are any"
    )


def _come_again(rows: list[Row]) -> bool:
    """Whether a name of the first row is found among the later edges."""
    return not set(rows[0].cells[:2]).isdisjoint(name for row in rows[1:] for name in row.cells[:2])


def _columns(header: Row, rows: list[Row], asked: EdgeColumns, konect: bool) -> dict[str, int]:
    width = max(len(row.cells) for row in (header, *rows))
    columns = find_columns(header, _TITLES)
    if not {"source", "target"} <= columns.keys():
        # R writes the numbers of its rows under a blank title.
        first = int(len(header.cells) > 2 and not header.cells[0])
        by_position = {"source": first, "target": first + 1}
        if not asked.given("source", "target"):
            if any(columns.get(role, place) != place for role, place in by_position.items()):
                raise TraditaError(f"only one column's title names people. {_NAME_THE_COLUMNS}")
            if _starts_with_times(rows, first):
                raise TraditaError(
                    f"the first column may hold times, and not people. {_NAME_THE_COLUMNS}"
                )
        columns |= by_position
    for role in "source", "target", "weight":
        if (name := getattr(asked, role)) not in (None, "none"):
            columns[role] = column_named(header, name, width)
    if asked.weight == "none":
        columns.pop("weight", None)
    if len(set(columns.values())) < len(columns):
        raise TraditaError(
            f"the source, the target and the weight each need a column. {_NAME_THE_COLUMNS}"
        )
    if header.cells:
        _check_other_columns(header, rows, columns, asked.given("weight"))
    elif not asked.given("source", "target", "weight") and width > 2:
        if width > 3 and not konect:  # KONECT's fourth column holds times
            raise TraditaError(f"there are {width} columns, and no header. {_NAME_THE_COLUMNS}")
        _check_third_column(rows)
        columns["weight"] = 2
    return columns


def _check_third_column(rows: list[Row]) -> None:
    """With no header, a third column holds weights unless it looks like something else."""
    if not all(row.cell(2) for row in rows):
        raise TraditaError(
            "the rows differ in length, so this may be an adjacency list. Give each edge a row of "
            "its own, under the titles source, target and perhaps weight"
        )
    if all(re.fullmatch(r"\d{9,}", row.cell(2)) for row in rows):
        raise TraditaError(
            'the third column may hold times. Set network.columns.weight to "none", or to 3 if it '
            "holds weights"
        )


def _starts_with_times(rows: list[Row], first: int) -> bool:
    """Whether the second and third columns share their names, and the first has others."""
    times, one, other = ({row.cell(first + c) for row in rows} - {""} for c in range(3))

    def shared(a: set[str], b: set[str]) -> float:
        return len(a & b) / max(len(a | b), 1)

    return all(map(looks_like_number, times)) and shared(times, one) < min(0.1, shared(one, other))


def _check_other_columns(header: Row, rows: list[Row], columns: dict[str, int], said: bool) -> None:
    """Labels and comments are left aside, but not what may be meant to change the run."""
    for column, title in enumerate(header.cells):
        if column in columns.values() or title.casefold() in ("", "id"):
            continue
        cells = {row.cell(column) for row in rows} - {"", MISSING}
        if title.casefold() in ("role", "group") and {"teacher", "child"} & set(
            map(str.casefold, cells)
        ):
            raise TraditaError(
                f"an edge has no {title}. Delete that column, and set teachers.nodes"
            )
        if "weight" not in columns and not said and cells and all(map(looks_like_number, cells)):
            raise TraditaError(
                f"the column '{title}' may hold weights. Name it in network.columns.weight or with "
                f'--column weight={title}, or say "none" there'
            )
    for row in rows:
        if any(row.cells[len(header.cells) :]):
            raise TraditaError(
                f"line {row.line}: '{row.cells[-1]}' stands in a column that has no title"
            )


def _edge_list(
    rows: list[Row], columns: dict[str, int], directed: bool | None, titled: bool
) -> nx.Graph:
    number = Numbers(row.cell(columns.get("weight")) for row in rows)
    edges = list[tuple[str, str, float, bool]]()
    for row in rows:
        with at(f"line {row.line}"):
            source, target = row.cell(columns["source"]), row.cell(columns["target"])
            if not source or not target or target.startswith("{"):
                raise TraditaError("an edge needs two names")
            weight = row.cell(columns.get("weight")).replace(MISSING, "") or "1"
            by_row = row.cell(columns.get("type")).casefold() == "directed"
            edges.append(
                (source, target, number.count(weight), by_row if directed is None else directed)
            )

    both_ways = defaultdict[tuple[str, str], float](float)
    for source, target, amount, one_way in edges:
        if not one_way and source != target:
            both_ways[source, target] += amount
    mirrored = [(u, v) for u, v in both_ways if (v, u) in both_ways]
    unequal = [(u, v) for u, v in mirrored if both_ways[u, v] != both_ways[v, u]]
    twice = bool(mirrored) and len(mirrored) == len(both_ways) and not unequal
    if directed is None and not twice and (doubtful := unequal if titled else mirrored):
        raise TraditaError(
            f"{doubtful[0][0]} and {doubtful[0][1]} are joined from both ends, so the edges may "
            "run one way. Set network.directed to true or false"
        )
    graph = nx.MultiDiGraph() if any(edge[3] for edge in edges) else nx.MultiGraph()
    for source, target, amount, one_way in edges:
        graph.add_nodes_from((source, target))
        if one_way or not twice or source < target:  # else it is the same edge from its other end
            graph.add_edge(source, target, weight=amount)
            if graph.is_directed() and not one_way:
                graph.add_edge(target, source, weight=amount)
    if "weight" in columns and (
        blank := sum(row.cell(columns["weight"]) in ("", MISSING) for row in rows)
    ):
        note(graph, f"Edges with no weight were given 1 ({blank:,} in all).")
    if directed is None and not titled:
        note(graph, BOTH_WAYS)
    return graph
