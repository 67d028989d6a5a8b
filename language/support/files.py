"""Read a file within the limit on its size, and write one that is never left half-written."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bs4.dammit import UnicodeDammit

from tradita.language.support.errors import TraditaError

MAX_FILE_BYTES = 64_000_000
TEMPORARY = ".unfinished"


def read_bytes(path: Path, limit: int | None = MAX_FILE_BYTES) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(limit and limit + 1)
    except OSError as error:
        raise TraditaError(f"cannot be read ({error.strerror})") from None
    if limit and len(data) > limit:
        raise TraditaError(f"the file is larger than the limit of {limit // 10**6} MB")
    return data


def decode(data: bytes) -> str:
    text = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    if "\0" in text:
        raise TraditaError("this is not a text file. Save it as UTF-8 text, CSV or .xlsx")
    return io.StringIO(text, newline=None).read()


@contextmanager
def atomically(path: Path) -> Iterator[Path]:
    """Give a name to write to. The file takes its real name only once it is whole and on disk."""
    temporary = path.with_name(path.name + TEMPORARY)
    try:
        yield temporary
        with temporary.open("rb+") as file:
            os.fsync(file.fileno())
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def write_file(path: Path, content: bytes, overwrite: bool = False) -> None:
    """Write a whole file. One that holds something else is replaced only if the user said so."""
    with reported(path):
        path = path.resolve()  # so that a link stays a link
        if not overwrite and path.exists() and not _holds(path, content):
            raise already_exists(path)
        with atomically(path) as temporary:
            temporary.write_bytes(content)


def _holds(path: Path, content: bytes) -> bool:
    return path.stat().st_size == len(content) and path.read_bytes() == content


def already_exists(path: Path) -> TraditaError:
    return TraditaError(
        f"{path} exists. Choose another name, or replace it with --force or overwrite=True"
    )


@contextmanager
def reported(path: Path) -> Iterator[None]:
    """Word a failure to write, such as a missing folder or a full disk."""
    try:
        yield
    except OSError as error:
        raise TraditaError(f"{path} cannot be written ({error.strerror})") from None
