"""The children of a saved run, as a group in a new one."""

import io
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import parquet

from tradita.agents.settings import GRAMMAR_KEYS
from tradita.environment.change.roster import Roster
from tradita.environment.measures.tables import plain
from tradita.environment.saved_grammars import SavedGrammars
from tradita.language.support.errors import TraditaError
from tradita.language.support.files import read_bytes
from tradita.scenarios.storage import format_1
from tradita.scenarios.storage.folder import Files
from tradita.scenarios.storage.manifest import FORMAT_VERSION, MANIFEST, Manifest
from tradita.scenarios.storage.saved_fit import FIT, GRAMMAR, read_fit

ONE_CELL_ONLY = "holds a sweep. Run one cell into a new folder, with --set for each swept key"


def kinds_of_grammar(roster: Roster) -> list[dict[str, Any]]:
    """List what a later run must know of this one's children, besides their ranks."""
    children = np.unique(roster.seat_groups[roster.present & ~roster.teaches])
    groups = (roster.groups[g].settings for g in children)
    kinds = dict.fromkeys(tuple(getattr(group, key) for key in GRAMMAR_KEYS) for group in groups)
    return [dict(zip(GRAMMAR_KEYS, kind, strict=True)) for kind in kinds]


def _fit_in(path: Path) -> Path | None:
    """Find the folder of a fit, which may also be named by its grammar."""
    folder = path.parent if path.name in (GRAMMAR, FIT) and path.is_file() else path
    return folder if (folder / FIT).is_file() else None


def read_population(folder: str) -> SavedGrammars:
    path = Path(folder)
    if fit := _fit_in(path):
        return read_fit(fit)
    manifest = Manifest.read_complete(path)
    if manifest.swept:
        raise TraditaError(f"{folder} {ONE_CELL_ONLY}")
    if manifest.format_version == 1:
        return SavedGrammars(format_1.final_grammars(path, manifest), manifest.grammars)
    return SavedGrammars(manifest.read_table(path, "final_grammars").to_pandas(), manifest.grammars)


def population_files(folder: str) -> Files:
    """Cut a results folder down to what `read_population` needs."""
    if fit := _fit_in(Path(folder)):
        return {FIT: read_bytes(fit / FIT)}
    table = pa.Table.from_pandas(read_population(folder).table, preserve_index=False)
    packed = io.BytesIO()
    table = table.replace_schema_metadata().combine_chunks()
    parquet.write_table(table := table.cast(plain(table.schema)), packed)
    manifest = replace(
        Manifest.read(Path(folder)),
        table_format="parquet",
        tables={},
        format_version=FORMAT_VERSION,
    )
    manifest.describe("final_grammars", table.schema, len(table))
    return {MANIFEST: manifest.as_json().encode(), "final_grammars.parquet": packed.getvalue()}
