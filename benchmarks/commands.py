"""Whole commands, on all cores."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator

from benchmarks.timing import Row, command


def measure() -> Iterator[Row]:
    yield Row("`tradita --help`", f"{command('--help', repeats=5):.2f} s")
    with tempfile.TemporaryDirectory() as cache:
        first = command("run", "village", NUMBA_CACHE_DIR=cache)
    yield Row("`tradita run village`, the first time", f"{first:.0f} s")
    listed = subprocess.check_output([sys.executable, "-m", "tradita", "list"], text=True)
    for name in (line.split()[0] for line in listed.splitlines()):
        yield Row(
            f"`tradita run {name}`",
            f"{command('run', name, repeats=3 if name == 'village' else 1):.1f} s",
        )
