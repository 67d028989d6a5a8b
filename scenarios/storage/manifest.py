"""run.json: what a results folder holds, and what made it."""

import json
import platform
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pyarrow as pa

from tradita.environment.measures.tables import plain
from tradita.language.support.arguments import checked_value
from tradita.language.support.errors import TraditaError, at
from tradita.language.support.files import atomically
from tradita.scenarios.storage.table_files import read_batches

FORMAT_VERSION = 2
MANIFEST = "run.json"


def software() -> dict[str, str]:
    packages = ("tradita", "mesa", "numpy", "numba", "networkx", "scipy", "pandas", "pyarrow")
    return {"python": platform.python_version(), **{name: version(name) for name in packages}}


@dataclass
class Manifest:
    name: str
    fingerprint: str  # of the scenario and its inputs
    swept: list[str]
    replicates: int
    total_frequency: float  # of the first cell's corpus; 0 unless its teachers speak from it
    grammars: list[dict[str, Any]]  # the kinds that the first cell's children have
    table_format: str = "csv"
    complete: bool = False
    notes: list[str] = field(default_factory=list)
    tables: dict[str, dict[str, Any]] = field(default_factory=dict)
    software: dict[str, str] = field(default_factory=software)
    format_version: int = FORMAT_VERSION

    def describe(self, table: str, schema: pa.Schema, rows: int) -> None:
        self.tables[table] = {"rows": rows, "columns": {f.name: str(f.type) for f in plain(schema)}}

    def schema(self, table: str) -> pa.Schema:
        return pa.schema(
            (k, pa.type_for_alias(v)) for k, v in self.tables[table]["columns"].items()
        )

    def path(self, folder: Path, table: str) -> Path:
        return folder / f"{Path(table).name}.{self.table_format}"

    def batches(self, folder: Path, table: str) -> Iterator[pa.RecordBatch]:
        """Read a table, and refuse it if it has been cut short."""
        path, rows = self.path(folder, table), 0
        for batch in read_batches(path, self.schema(table)):
            rows += len(batch)
            yield batch
        if rows < (expected := self.tables[table]["rows"]):
            raise TraditaError(f"{path} is cut short: it has {rows:,} of its {expected:,} rows")

    def read_table(self, folder: Path, table: str) -> pa.Table:
        return pa.Table.from_batches(self.batches(folder, table), self.schema(table))

    def as_json(self) -> str:
        return json.dumps(asdict(self), indent=1, ensure_ascii=False)

    def write(self, folder: Path) -> None:
        with atomically(folder / MANIFEST) as temporary:
            temporary.write_text(self.as_json(), "utf-8")

    @classmethod
    def read(cls, folder: Path) -> Manifest:
        with at(folder):
            try:
                fields = json.loads((folder / MANIFEST).read_bytes())
                if fields["format_version"] > FORMAT_VERSION:
                    raise TraditaError(
                        f"this folder has format {fields['format_version']}, from a newer Tradita; "
                        f"this one reads up to format {FORMAT_VERSION}. Upgrade to open it"
                    )
                manifest = checked_value(MANIFEST, cls, fields)
                for table in manifest.tables:
                    manifest.schema(table)
                return manifest
            except OSError:
                raise TraditaError(f"this is not a results folder: it has no {MANIFEST}") from None
            except TraditaError:
                raise
            except (ValueError, KeyError, TypeError, AttributeError) as error:
                raise TraditaError(f"{MANIFEST} is damaged ({error})") from None

    @classmethod
    def read_complete(cls, folder: Path) -> Manifest:
        manifest = cls.read(folder)
        if not manifest.complete:
            raise TraditaError(
                f"{folder}: this run has not finished. Repeat its command to carry on"
            )
        return manifest
