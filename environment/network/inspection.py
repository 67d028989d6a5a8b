"""What is worth knowing about a graph before simulating on it."""

from typing import Any

import networkx as nx
import numpy as np

from tradita.environment.network.edges import notes_of
from tradita.environment.network.wiring import Wiring, connected_parts
from tradita.language.support.errors import some


def inspect_graph(graph: nx.Graph) -> dict[str, Any]:
    """Count what was read, and note what will matter."""
    weights = [weight for *_, weight in graph.edges(data="weight")]
    wiring = Wiring.of(graph)
    heard = np.bincount(wiring.listeners, minlength=len(graph))
    parts = len(set(connected_parts(len(graph), wiring.speakers, wiring.listeners)))
    notes = list(notes_of(graph))
    if names := [str(node) for node, hears in zip(graph, heard, strict=True) if not hears]:
        notes.append(f"These hear nobody, so they can teach but not learn: {some(names)}.")
    if parts > 1:
        notes.append(f"The graph has {parts:,} parts that no edge joins.")
    return {
        "nodes": len(graph),
        "edges": graph.number_of_edges(),
        "directed": graph.is_directed(),
        "weights": [min(weights), max(weights)] if weights else [],
        "node_names": list(map(str, graph)),
        "node_attributes": sorted({str(key) for _, own in graph.nodes(data=True) for key in own}),
        "notes": notes,
    }
