"""Whole commands, on all cores."""

import tempfile
from collections.abc import Iterator

from benchmarks.timing import Row, command
from tradita.scenarios.catalogue import builtin_scenarios


def measure() -> Iterator[Row]:
    yield Row("`tradita --help`", f"{command('--help', repeats=5):.2f} s")
    with tempfile.TemporaryDirectory() as cache:
        first = command("run", "village", NUMBA_CACHE_DIR=cache)
    yield Row("`tradita run village`, the first time", f"{first:.0f} s")
    for name in builtin_scenarios():
        yield Row(
            f"`tradita run {name}`",
            f"{command('run', name, repeats=3 if name == 'village' else 2):.1f} s",
        )
