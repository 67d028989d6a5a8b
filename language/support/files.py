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


def read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise TraditaError(f"cannot be read ({error.strerror})") from None
    if len(data) > MAX_FILE_BYTES:
        raise TraditaError(f"the file is larger than the limit of {MAX_FILE_BYTES // 10**6} MB")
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
