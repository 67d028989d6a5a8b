import gc
import os
import shutil
import signal
import sys
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import settings

import tradita
from tradita.cli import main

# The tests run side by side, and idle BLAS threads would spin on each other's cores.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
gc.set_threshold(200_000)  # the libraries leave so many objects that each collection is slow
# A shell ignores Ctrl-C in its background jobs, and the tests that send it would never end.
signal.signal(signal.SIGINT, signal.default_int_handler)
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def corpus():
    if "TRADITA_CORPUS" not in os.environ:
        pytest.skip("TRADITA_CORPUS does not name the folder of real tableau files")
    return Path(os.environ["TRADITA_CORPUS"])


@pytest.fixture(scope="session")
def praat():
    if not shutil.which("praat"):
        pytest.skip("Praat is not installed")


class Printed(NamedTuple):
    out: str
    err: str
    failed: bool


@pytest.fixture
def cli(monkeypatch, capsys, tmp_path):
    """Run the command line in an empty folder. A traceback would fail the test."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["tradita", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        out, err = capsys.readouterr()
        code = stop.value.code
        return Printed(out, err + (code if isinstance(code, str) else ""), bool(code))

    return run


@pytest.fixture
def read(tmp_path):
    """Read a text, or bytes, as a file."""

    def reading(content, reader=tradita.read_language, **options):
        (tmp_path / "file").write_bytes(content if isinstance(content, bytes) else content.encode())
        return reader(tmp_path / "file", **options)

    return reading
