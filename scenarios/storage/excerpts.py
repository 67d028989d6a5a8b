"""Read the tables of a results folder, or as much of them as can be drawn."""

import math
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa

from tradita.scenarios.storage.manifest import Manifest

# As much of any table as the command line loads: to draw it, or only to print a summary.
DRAWN_ROWS, SUMMARY_ROWS = 3_000_000, 500_000
_LEAST_ROUNDS = 200  # that are kept of a generation
_SMALL = (  # these are never cut
    *("outcomes", "summary", "comparisons", "contrasts", "variance", "design", "network", "corpus"),
    *("events", "fitted", "typology", "chains"),
)


def read_tables(
    folder: Path, manifest: Manifest, most_rows: int | None, settings: Callable[[], dict[str, Any]]
) -> tuple[dict[str, pa.Table], str]:
    """Give the tables, and in words what was kept, if any of them was cut."""
    names = [name for name in manifest.tables if not (most_rows and name == "utterances")]
    largest = max(manifest.tables[name]["rows"] for name in names if name not in _SMALL)
    share = min((most_rows or math.inf) / max(largest, 1), 1)
    replicates = max(int(manifest.replicates * share), 1)
    stride = math.ceil(replicates / (manifest.replicates * share))

    every, rounds = _measured_rounds(settings()) if stride > 1 else (1, 1)
    skip = max(min(stride, rounds // every // _LEAST_ROUNDS), 1)
    stride = math.ceil(stride / skip)

    def cut(name: str, batch: pa.RecordBatch) -> pa.RecordBatch:
        kept = batch["replicate"].to_numpy() <= replicates
        if skip > 1 and name in ("agents", "ranks", "curves"):
            moment = batch["round"].to_numpy()
            kept &= (moment % (every * skip) == 0) | (moment == rounds)
        if stride > 1 and "agent" in batch.schema.names:
            # Multiples of the golden ratio spread the kept agents evenly, whatever their seats.
            agent = batch["agent"].to_numpy()
            kept &= (agent <= 20) | (agent * 0.6180339887 % 1 < 1 / stride)
        return batch.filter(kept)

    tables = {}
    for name in names:
        schema = manifest.schema(name)
        batches = manifest.batches(folder, name)
        whole = share == 1 or name in _SMALL
        kept = batches if whole else map(partial(cut, name), batches)
        tables[name] = pa.Table.from_batches(kept, schema)
    first = "replicate" if replicates == 1 else f"{replicates:,} replicates"
    parts = [f"the first {first}"] * (replicates < manifest.replicates)
    parts += [f"one measured round in {skip}"] * (skip > 1)
    parts += [f"one agent in {stride}"] * (stride > 1)
    return tables, " and ".join(parts)


def _measured_rounds(settings: dict[str, Any]) -> tuple[int, int]:
    """Give `measure.every` and `rounds`; or 1 and 1 if a generation may end at another round."""
    test = settings.get("convergence", {})
    varied = repr([settings.get("sweep"), settings.get("conditions")])
    if test.get("stop") or "max_updates" in test or re.search("rounds|every|convergence", varied):
        return 1, 1
    every = settings.get("measure", {}).get("every")
    return (every, settings.get("rounds", 1)) if every else (1, 1)
