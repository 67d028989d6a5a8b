"""What `tradita inspect` prints."""

import json
from typing import Any

from tradita.language.display import SHOWN_CANDIDATES, SHOWN_TABLEAUX, draw
from tradita.language.inspection import inspect_language
from tradita.language.language import Language
from tradita.language.support.errors import TraditaError, some
from tradita.wording import counted
lazy from tradita.environment.network.graph_files import read_graph
lazy from tradita.environment.network.inspection import inspect_graph

_SHOWN_EDGES = 20


def show_language(language: Language, as_json: bool, everything: bool) -> None:
    facts = inspect_language(language)
    if as_json:
        print(json.dumps(facts, indent=1))
        return
    tableaux = language.tableaux[: None if everything else SHOWN_TABLEAUX]
    for tableau in tableaux:
        most = len(tableau.forms) if everything else SHOWN_CANDIDATES
        print(draw(tableau, language.constraints, language.ranks, language.theory, most=most))
    if more := len(language.tableaux) - len(tableaux):
        print(f"... and {more:,} more tableaux; --all draws them\n")
    counts = (counted(facts[f"{one}s"], one) for one in ("input", "candidate", "constraint"))
    theory = f"; theory {language.theory}" * bool(language.theory)
    print(f"{', '.join(counts)}; total frequency {facts['total_frequency']:,.10g}{theory}")
    for note in facts["notes"]:
        print(note)


def show_graph(
    file: str, directed: bool | None, columns: dict[str, Any], as_tableaux: TraditaError | None,
    as_json: bool, everything: bool,
) -> None:  # fmt: skip
    """`as_tableaux` is what went wrong when the file was tried as tableaux, if it was."""
    try:
        graph = read_graph(file, directed, columns=columns or None)  # type: ignore[arg-type]
    except TraditaError as error:
        if as_tableaux is None:
            raise
        as_graph = str(error).removeprefix(f"{file}: ")
        raise TraditaError(f"{as_tableaux}. Nor can it be read as a graph: {as_graph}") from None
    facts = inspect_graph(graph)
    if as_json:
        print(json.dumps(facts, indent=1))
        return
    edges, joint = list(graph.edges(data="weight")), "→" if facts["directed"] else "–"
    for one, other, weight in edges[: None if everything else _SHOWN_EDGES]:
        print(f"{one} {joint} {other}  {weight:g}")
    if not everything and len(edges) > _SHOWN_EDGES:
        print(f"... and {len(edges) - _SHOWN_EDGES:,} more edges; --all lists them\n")
    span = " to ".join(dict.fromkeys(f"{weight:g}" for weight in facts["weights"]))
    ways = "one way" if facts["directed"] else "both ways"
    counts = f"{counted(facts['nodes'], 'node')} and {counted(len(edges), 'edge')}"
    print(f"A graph of {counts}, which run {ways}; weights {span or 'none'}")
    if facts["node_attributes"]:
        print(f"Nodes have: {some(facts['node_attributes'])}.")
    for note in facts["notes"]:
        print(note)
