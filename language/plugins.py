"""Load a user's language, rule, production or agent class from a plain Python file."""

import re
import sys
import traceback
import types
from functools import cache
from pathlib import Path
from typing import Any

from tradita.language.cells import read_bytes
from tradita.language.mistakes import TraditaError, at, unknown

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
    """Word an exception from a user's code with the last line of hers that it passed."""
    own = str(Path(__file__).resolve().parent.parent)
    frames = traceback.extract_tb(error.__traceback__)
    packages = tuple(str(Path(own, name)) for name in ("language", "agents", "environment"))
    hers = [
        frame
        for frame in frames
        if "site-packages" not in frame.filename
        and not str(Path(frame.filename).resolve()).startswith(packages)
    ]
    place = f"{Path(hers[-1].filename).name}, line {hers[-1].lineno}: " if hers else ""
    return TraditaError(f"{place}{type(error).__name__}: {error}")
