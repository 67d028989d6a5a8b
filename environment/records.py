"""What a simulation writes down, and the tidy tables made from it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from tradita.agents.kinds import KINDS
from tradita.environment.society import Society

_WHEN = [("replicate", "i4"), ("generation", "i4"), ("round", "i4")]
_WHO = [*_WHEN, ("agent", "i4"), ("role", "i1")]
_MEASURES = ("error_rate", "jsd", "jsd_floor", "jsd_competence", "jsd_founders")

# Each table's columns. Names are held as numbers, and -1 or NaN stands for an empty cell.
COLUMNS = {
    "agents": [
        *(*_WHO, ("heard", "i8"), ("updates", "i8"), *((name, "f8") for name in _MEASURES)),
        *(("converged", "?"), ("converged_heard", "i8"), ("converged_updates", "i8")),
        *(("exact", "?"), ("group", "i4"), ("node", "i4")),
    ],
    "ranks": [*_WHO, ("constraint", "i2"), ("rank", "f8")],
    "forms": [
        *(*_WHO, ("input", "i4"), ("form", "i4"), ("probability", "f8")),
        *(("exact", "?"), ("input_share", "f8")),
    ],
    "curves": [*_WHEN, ("input", "i4"), ("agreement", "f8")],
    "acquisition": [*_WHO, ("kind", "i1"), ("item", "i4"), ("heard", "i8"), ("order", "f8")],
    "utterances": [
        *(*_WHO, ("speaker", "i4"), ("input", "i4"), ("form", "i4"), ("kind", "i1")),
        *(("own_form", "i4"), ("updated", "?")),
    ],
}
_MAY_BE_EMPTY = {"converged_heard", "converged_updates", "heard", "own_form"}


def plain(schema: pa.Schema) -> pa.Schema:
    """Spell out the names that are held as numbers."""
    text = (pa.types.is_dictionary, pa.types.is_large_string)
    return pa.schema(
        (f.name, pa.string() if any(test(f.type) for test in text) else f.type) for f in schema
    )


class Records:
    def __init__(self, society: Society) -> None:
        self.society = society
        self._chunks: dict[str, list[np.ndarray]] = {name: [] for name in COLUMNS}
        self._types = {name: np.dtype(columns) for name, columns in COLUMNS.items()}

    def add(
        self, table: str, moment: tuple[int, Any], rows: np.ndarray, /, **columns: Any
    ) -> np.ndarray:
        """Write a line for each of these agents' rows. All the arguments broadcast together."""
        society = self.society
        columns |= {
            "replicate": society.replicates[society.batch[rows]],
            "generation": moment[0],
            "round": moment[1],
        }
        if table != "curves":
            columns |= {"agent": society.ids[rows], "role": ~society.teacher[rows]}
        chunk = np.empty(np.broadcast(*columns.values()).shape, self._types[table])
        for name, values in columns.items():
            chunk[name] = values
        self._chunks[table].append(chunk.ravel())
        return chunk

    def chunks(self, table: str) -> Sequence[np.ndarray]:
        return self._chunks[table]

    def frame(self, table: str, agent: int | None = None) -> pd.DataFrame:
        """Give one table so far, or one agent's lines of it."""
        lines = np.concatenate(self._chunks[table] or [np.empty(0, self._types[table])])
        made = self._table(table, [lines if agent is None else lines[lines["agent"] == agent]])
        return made.cast(plain(made.schema)).to_pandas()

    def tables(self, release: bool = False) -> dict[str, pa.Table]:
        """Make the tables, each replicate's lines together. `release` frees the records."""
        made = {}
        for name, chunks in self._chunks.items():
            if chunks or name in ("agents", "ranks", "forms"):
                made[name] = self._table(name, chunks or [np.empty(0, self._types[name])])
                if release:
                    chunks.clear()
        return made

    def _table(self, table: str, chunks: Sequence[np.ndarray]) -> pa.Table:
        def column(name: str) -> np.ndarray:
            return np.concatenate([chunk[name] for chunk in chunks])

        several = len(self.society.replicates) > 1 and len(chunks) > 1
        order = np.argsort(column("replicate"), kind="stable") if several else slice(None)
        arrays = {}
        for name, _ in COLUMNS[table]:
            values = column(name)[order]
            empty = values < 0 if name in _MAY_BE_EMPTY else None
            arrays[name] = pa.array(values, mask=empty, from_pandas=True)
            if (labels := self._labels(table, name)) is not None:
                arrays[name] = pa.DictionaryArray.from_arrays(
                    arrays[name], pa.array(labels, pa.string())
                )
        return pa.table(arrays)

    def _labels(self, table: str, column: str) -> Sequence[str] | None:
        society, language = self.society, self.society.plan.language
        if column == "node":
            return [str(node) for wiring in society.wirings for node in wiring.nodes]
        labels: dict[str, Sequence[str]] = {
            "role": ("teacher", "child"),
            "group": [str(breed.settings.name) for breed in society.plan.breeds],
            "constraint": language.constraints,
            "input": language.inputs,
            "form": society.population.forms,
            "own_form": society.population.forms,
            "kind": KINDS if table == "utterances" else ("constraint", "input"),
            "item": language.constraints + language.inputs,
        }
        return labels.get(column)
