"""Tables on disk, as CSV or Parquet, written and read a batch at a time."""

import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv, parquet

from tradita.environment.measures.tables import plain
from tradita.language.formats.delimited_text import quoted, shield, unshield
from tradita.language.support.errors import TraditaError, at
from tradita.language.support.files import atomically

FORMATS = ("csv", "parquet")
BATCH_ROWS = 100_000


def _rename(batch: pa.RecordBatch, change: Callable[[str], str]) -> pa.RecordBatch:
    """Apply a function to each distinct text in a batch."""
    for k, column in enumerate(batch.columns):
        if (
            pa.types.is_string(column.type)
            and pc.any(pc.match_substring_regex(pc.unique(column), r"^['=+\-@\t\r]")).as_py()
        ):
            coded = column.dictionary_encode()
            names = pa.array(map(change, coded.dictionary.to_pylist()), pa.string())
            batch = batch.set_column(k, batch.schema[k], names.take(coded.indices))
    return batch


def for_spreadsheets(batch: pa.RecordBatch) -> pa.RecordBatch:
    return _rename(batch.cast(plain(batch.schema)), shield)


def write_table(path: Path, schema: pa.Schema, batches: Iterable[pa.RecordBatch]) -> None:
    as_csv, schema = path.suffix == ".csv", plain(schema)
    with atomically(path) as temporary, temporary.open("wb") as file:
        if as_csv:
            file.write((",".join(map(_title, map(shield, schema.names))) + "\n").encode())
            writer = csv.CSVWriter(
                file, schema, write_options=csv.WriteOptions(include_header=False)
            )
        else:
            writer = parquet.ParquetWriter(file, schema, compression="zstd")
        with writer:
            for batch in batches:
                writer.write_batch(for_spreadsheets(batch) if as_csv else batch.cast(schema))


def _title(name: str) -> str:
    return quoted(name) if set(name) & set(',"\n') else name


def read_batches(path: Path, schema: pa.Schema) -> Iterator[pa.RecordBatch]:
    with at(path):
        try:
            if path.suffix == ".parquet":
                yield from parquet.ParquetFile(path).iter_batches(BATCH_ROWS)
                return
            converting = csv.ConvertOptions(
                column_types=schema,
                include_columns=schema.names,
                null_values=[""],
                strings_can_be_null=True,
                quoted_strings_can_be_null=False,
            )
            parsing = csv.ParseOptions(newlines_in_values=True)
            for batch in csv.open_csv(path, parse_options=parsing, convert_options=converting):
                yield _rename(batch, unshield)
            with path.open("rb") as file:
                file.seek(-1, os.SEEK_END)
                if file.read() not in b"\r\n":
                    raise TraditaError("this table is cut short: its last line has no end")
        except (OSError, pa.ArrowException) as error:
            raise TraditaError(f"this table is missing or damaged ({error})") from None
