"""A results folder while it is being written: one run at a time, and nothing half-written."""

import shutil
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa
from filelock import FileLock, Timeout

from tradita.language.support.errors import TraditaError, at
from tradita.language.support.files import TEMPORARY, atomically, read_bytes, reported
from tradita.scenarios.storage.manifest import MANIFEST, Manifest, software
from tradita.scenarios.storage.table_files import BATCH_ROWS, write_table

SCENARIO, RESOLVED, NOT_SAVED = "scenario.toml", "resolved.toml", "not-saved.py"
Files = dict[str, bytes]  # by their paths within a folder
_LOCK, _PARTS = ".lock", "parts"


def _pack(archive: zipfile.ZipFile, tables: Mapping[str, pa.Table]) -> None:
    options = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)
    for name, table in tables.items():
        with (
            archive.open(name, "w", force_zip64=True) as file,
            pa.ipc.new_stream(file, table.schema, options=options) as writer,
        ):
            writer.write_table(table, BATCH_ROWS)


class Folder:
    """`manifest` is the folder's own if the same run was begun here before."""

    def __init__(self, path: Path, manifest: Manifest) -> None:
        self.path, self.manifest = path, manifest

    def _part(self, job: int, stretch: int | None = None) -> Path:
        """A job's last tables, or an earlier stretch of them."""
        return self.path / _PARTS / (f"{job}.zip" if stretch is None else f"{job}-{stretch}.zip")

    def _stretches(self, path: Path) -> int:
        """Count the stretches that come before a file."""
        with zipfile.ZipFile(path) as archive:
            return int(archive.comment or 0)

    def _is_whole(self, job: int, path: Path) -> bool:
        """Whether a file of a job, and the stretches before it, are there and undamaged."""
        try:
            for part in path, *(self._part(job, k) for k in range(self._stretches(path))):
                with zipfile.ZipFile(part) as archive:
                    if not archive.namelist() or archive.testzip():
                        return False
        except OSError, EOFError, ValueError, NotImplementedError, zipfile.BadZipFile:
            return False
        return True

    def has_part(self, job: int) -> bool:
        return self._is_whole(job, self._part(job))

    def _state(self, job: int) -> Path:
        return self.path / _PARTS / f"{job}-state.zip"

    def last_checkpoint(self, job: int) -> tuple[int, bytes]:
        """Give the number of a job's stretches, and its state after them; or 0 and nothing."""
        if self.manifest.software != software() or not self._is_whole(job, self._state(job)):
            return 0, b""
        with zipfile.ZipFile(self._state(job)) as archive:
            return int(archive.comment), archive.read("state")

    @contextmanager
    def _archive(self, path: Path, stretches: int) -> Iterator[zipfile.ZipFile]:
        path.parent.mkdir(exist_ok=True)
        with atomically(path) as temporary, zipfile.ZipFile(temporary, "w") as archive:
            archive.comment = b"%d" % stretches
            yield archive

    def write_part(self, job: int, tables: Mapping[str, pa.Table], stretches: int = 0) -> None:
        with self._archive(self._part(job), stretches) as archive:
            _pack(archive, tables)
        self._state(job).unlink(missing_ok=True)

    def write_stretch(
        self, job: int, number: int, tables: Mapping[str, pa.Table], state: bytes
    ) -> None:
        if not number:  # a state from an earlier try does not belong to these stretches
            self._state(job).unlink(missing_ok=True)
        with self._archive(self._part(job, number), 0) as archive:
            _pack(archive, tables)
        if state:
            with self._archive(self._state(job), number + 1) as archive:
                archive.writestr("state", state)

    def read_parts(self, name: str, jobs: int) -> Iterator[pa.RecordBatch]:
        """Give one table's batches in order, after an empty one.

        Cells may differ in their own measures, so a column that one lacks is left empty there.
        """
        schemas = [reader.schema for reader in self._readers(name, jobs)]
        if schemas:
            schema = pa.unify_schemas(schemas)
            yield pa.RecordBatch.from_pylist([], schema)
            for batch in (batch for reader in self._readers(name, jobs) for batch in reader):
                own = dict(zip(batch.schema.names, batch.columns, strict=True))
                columns = [
                    own[f.name] if f.name in own else pa.nulls(len(batch), f.type) for f in schema
                ]
                yield pa.RecordBatch.from_arrays(columns, schema=schema)

    def _readers(self, name: str, jobs: int) -> Iterator[pa.RecordBatchReader]:
        for job in range(jobs):
            for stretch in *range(self._stretches(self._part(job))), None:
                with zipfile.ZipFile(self._part(job, stretch)) as archive:
                    if name in archive.namelist():
                        with archive.open(name) as file, pa.ipc.open_stream(file) as reader:
                            yield reader

    def write(self, name: str, batches: Iterator[pa.RecordBatch]) -> None:
        """Write one of the final tables, if there is anything of it."""
        if (first := next(batches, None)) is None:
            return
        sizes = [len(first)]

        def counted() -> Iterator[pa.RecordBatch]:
            yield first
            for batch in filter(len, batches):
                sizes[0] += len(batch)
                yield batch

        write_table(self.manifest.path(self.path, name), first.schema, counted())
        self.manifest.describe(name, first.schema, sizes[0])

    def write_whole(self, name: str, table: pa.Table) -> None:
        empty = pa.RecordBatch.from_pylist([], table.schema)
        self.write(name, iter([empty, *table.to_batches(BATCH_ROWS)]))

    def finish(self) -> None:
        self.manifest.complete = True
        self.manifest.write(self.path)


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Make the folder if need be, and keep other runs out of it."""
    if path.exists() and not path.is_dir():
        raise TraditaError(f"{path} is a file. Name a folder for the results")
    lock = FileLock(path / _LOCK, timeout=0)
    with reported(path):
        path.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire()
        except Timeout:
            raise TraditaError(f"{path} is in use by another run") from None
    try:
        yield
    finally:
        lock.release()


def read_files(folder: Path) -> Files:
    """Read a folder's scenario and its inputs."""
    paths = [folder / SCENARIO, *folder.glob(RESOLVED), *(folder / "inputs").rglob("*")]
    files = {}
    for path in (p for p in paths if not p.is_dir() and p.name[0] != "." and p.suffix != TEMPORARY):
        with at(path):
            files[path.relative_to(folder).as_posix()] = read_bytes(path, limit=None)
    return files


def refuse_if_no_room(path: Path, needed: float) -> None:
    there = next(folder for folder in (path, *path.absolute().parents) if folder.exists())
    if needed > (free := shutil.disk_usage(there).free):
        raise TraditaError(
            f"the tables need about {needed / 1e9:,.3g} GB, and the disk of {path} has "
            f"{free / 1e9:,.3g} GB free. Raise measure.every, or use --format parquet"
        )


def holds_failed_save(path: Path) -> bool:
    """Whether a folder is unfinished, and has no finished work of a run that could be lost."""
    begun = (path / MANIFEST).is_file() and not Manifest.read(path).complete
    return begun and not (path / _PARTS).exists()


def refuse_if_used(path: Path) -> None:
    if path.is_dir() and any(
        p.name != _LOCK and p.suffix != TEMPORARY and p.name[0] != "." for p in path.iterdir()
    ):
        raise TraditaError(f"{path} already holds other files. Choose a new or empty folder")


@contextmanager
def open_folder(path: Path, manifest: Manifest, files: Files) -> Iterator[Folder]:
    """Begin a run in a new or empty folder, or take up the same run where it stopped."""
    if not (path / MANIFEST).exists():
        refuse_if_used(path)
    with locked(path):
        if (path / MANIFEST).exists():
            manifest = _same_run(path, manifest)
        if not manifest.complete:
            manifest.write(path)
            for name, content in files.items():
                (path / name).parent.mkdir(parents=True, exist_ok=True)
                with atomically(path / name) as temporary:
                    temporary.write_bytes(content)
        yield Folder(path, manifest)
        if manifest.complete:
            shutil.rmtree(path / _PARTS, ignore_errors=True)


def _same_run(path: Path, wanted: Manifest) -> Manifest:
    found = Manifest.read(path)
    if not found.complete and found.software["tradita"] != wanted.software["tradita"]:
        raise TraditaError(
            f"Tradita {found.software['tradita']} began the run in {path}. Finish it with that "
            "version, or choose another folder"
        )
    if found.format_version != wanted.format_version:
        raise TraditaError(f"{path} holds the results of an earlier Tradita. Choose another folder")
    if found.fingerprint != wanted.fingerprint:
        unsaved = (path / "inputs" / NOT_SAVED).exists()
        source = "code that was not saved, and may differ" if unsaved else "a different scenario"
        raise TraditaError(f"{path} holds the results of {source}. Choose another folder")
    if found.table_format != wanted.table_format:
        raise TraditaError(f"{path} holds this run as {found.table_format}. Choose another folder")
    return found
