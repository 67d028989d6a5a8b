"""The columns of the tables that a simulation records."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from tradita.agents.production.error_kinds import KINDS
from tradita.agents.typology.founding import OTHER
from tradita.environment.batch import ReplicateBatch
from tradita.environment.measures.catalogue import MEASURES

_WHEN = [("replicate", "i4"), ("generation", "i4"), ("round", "i4")]
_WHO = [*_WHEN, ("agent", "i4"), ("role", "i1")]
_FORMS = [
    *(*_WHO, ("input", "i4"), ("form", "i4"), ("probability", "f8")),
    *(("exact", "?"), ("input_share", "f8")),
]

# Each table's columns. Names are held as numbers, and -1 or NaN stands for an empty cell.
_COLUMNS = {
    "agents": [
        *(*_WHO, ("heard", "i8"), ("updates", "i8"), *((name, "f8") for name in MEASURES)),
        *(("converged", "?"), ("converged_heard", "i8"), ("converged_updates", "i8")),
        *(("exact", "?"), ("group", "i4"), ("node", "i4")),
    ],
    "ranks": [*_WHO, ("constraint", "i2"), ("rank", "f8")],
    "forms": _FORMS,
    "founders": [*_FORMS, ("without_errors", "f8")],
    "change": [*_WHEN, ("jsd_change", "f8")],
    "lineage": [
        *(*_WHEN, ("agent", "i4"), ("node", "i4")),
        *(("predecessor", "i4"), ("child", "i4"), ("child_node", "i4")),
    ],
    "final_grammars": [
        *(("replicate", "i4"), ("node", "i4"), ("role", "i1"), ("group", "i4"), ("agent", "i4")),
        *(("constraint", "i2"), ("rank", "f8")),
    ],
    "curves": [*_WHEN, ("input", "i4"), ("agreement", "f8")],
    "acquisition": [*_WHO, ("kind", "i1"), ("item", "i4"), ("heard", "i8"), ("order", "f8")],
    "utterances": [
        *(*_WHO, ("speaker", "i4"), ("input", "i4"), ("form", "i4"), ("kind", "i1")),
        *(("heard_form", "i4"), ("own_form", "i4"), ("updated", "?")),
    ],
    "chains": [*_WHEN, ("language", "i4"), ("share", "f8")],
    "events": [*_WHEN, ("event", "i4")],
}
LINES = {table: np.dtype(columns) for table, columns in _COLUMNS.items()}
_MAY_BE_EMPTY = {"converged_heard", "converged_updates", "heard", "own_form", "predecessor"}


def plain(schema: pa.Schema) -> pa.Schema:
    """Spell out the names that are held as numbers."""
    text = (pa.types.is_dictionary, pa.types.is_large_string)
    return pa.schema(
        (f.name, pa.string() if any(test(f.type) for test in text) else f.type) for f in schema
    )


def line_of(batch: ReplicateBatch, table: str) -> np.dtype:
    """Give a table's columns. Those of `agents` end with the user's own measures."""
    own = [(name, "f8") for name in batch.plan.own_measures if table == "agents"]
    return np.dtype([*_COLUMNS[table], *own]) if own else LINES[table]


def as_arrow(batch: ReplicateBatch, table: str, chunks: Sequence[np.ndarray]) -> pa.Table:
    """Join a table's chunks of lines, with each replicate's lines together."""

    line = line_of(batch, table)

    def column(name: str) -> np.ndarray:
        return np.concatenate([c[name] for c in chunks or [np.empty(0, line)]])

    several = len(batch.replicates) > 1 and len(chunks) > 1
    order = np.argsort(column("replicate"), kind="stable") if several else slice(None)
    arrays = {}
    for name in line.names or ():
        values = column(name)[order]
        empty = values < 0 if name in _MAY_BE_EMPTY else None
        arrays[name] = pa.array(values, mask=empty, from_pandas=True)
        if (
            name in (LINES[table].names or ())
            and (labels := _labels(batch, table, name)) is not None
        ):
            arrays[name] = pa.DictionaryArray.from_arrays(
                arrays[name], pa.array(labels, pa.string())
            )
    return pa.table(arrays)


def _labels(batch: ReplicateBatch, table: str, column: str) -> Sequence[str] | None:
    language = batch.plan.language
    if column in ("node", "child_node"):
        return batch.nodes
    if column == "group":
        return [str(group.settings.name) for group in batch.roster.groups]
    if column == "language" and batch.plan.typology:
        return [*(it.label for it in batch.plan.typology.distinct), OTHER]
    if column == "item":
        return language.constraints + language.inputs
    labels: dict[str, Sequence[str]] = {
        "role": ("teacher", "child"),
        "constraint": language.constraints,
        "input": language.inputs,
        "form": language.forms,
        "heard_form": language.forms,
        "own_form": language.forms,
        "event": batch.roster.history,
        "kind": KINDS if table == "utterances" else ("constraint", "input"),
    }
    return labels.get(column)
