"""Load a user's language, rule, production or agent class from a plain Python file."""

import os
import re
import sys
import traceback
import types
from functools import cache
from pathlib import Path
from typing import Any

import tradita
from tradita.language.support.errors import TraditaError, at, unknown
from tradita.language.support.files import read_bytes

REFERENCE = re.compile(r"(?P<file>.+\.py):(?P<name>\w+)")


def is_plugin(value: Any) -> bool:
    return callable(value) or (isinstance(value, str) and bool(REFERENCE.fullmatch(value)))


def load_plugin(value: Any) -> Any:
    """Turn "file.py:name" into the object that it names. Anything else passes through."""
    if not (isinstance(value, str) and (reference := REFERENCE.fullmatch(value))):
        return value
    path = Path(reference["file"])
    with at(path):
        names = vars(_run(path, read_bytes(path)))
        if reference["name"] not in names:
            raise unknown("name", reference["name"], (n for n in names if not n.startswith("_")))
        return names[reference["name"]]


@cache
def _run(path: Path, source: bytes) -> types.ModuleType:
    module = types.ModuleType(f"tradita_plugin_{abs(hash((path, source)))}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module  # dataclasses and pickling look a module up by name
    try:
        exec(compile(source, path, "exec"), vars(module))
    except Exception as error:
        raise blame(error) from error
    return module


def blame(error: Exception) -> TraditaError:
    """Word an exception from a user's code, with the last line of that code that it passed."""
    own = tuple(str(folder.resolve()) + os.sep for folder in tradita.PACKAGE_FOLDERS)
    users = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if "site-packages" not in frame.filename
        and not str(Path(frame.filename).resolve()).startswith(own)
    ]
    place = f"{Path(users[-1].filename).name}, line {users[-1].lineno}: " if users else ""
    return TraditaError(f"{place}{type(error).__name__}: {error}")
