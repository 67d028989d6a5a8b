"""What every benchmark uses: clocks, the corpus, and a row of the report."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import tomli_w

import tradita

FINNISH = "hayes__AnttilaFinnishGenitivePlurals.txt"


class Row(NamedTuple):
    work: str
    tradita: str
    beside: str = ""
    ratio: float | None = None


def seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """The least of a few runs, which leaves out compiling and loading."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def command(*arguments: str, repeats: int = 1, **environment: str) -> float:
    """Time a whole command, in an empty folder."""

    def run() -> None:
        with tempfile.TemporaryDirectory() as folder:
            subprocess.run(
                [sys.executable, "-m", "tradita", *arguments],
                cwd=folder,
                env=os.environ | environment,
                check=True,
                capture_output=True,
            )

    return seconds(run, repeats)


@contextmanager
def scenario_file(settings: dict[str, Any]) -> Iterator[str]:
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "it.toml")).write_text(tomli_w.dumps(settings))
        yield str(file)


def real_file(name: str) -> str:
    if "TRADITA_CORPUS" not in os.environ:
        sys.exit("Set TRADITA_CORPUS to the folder of real tableau files.")
    return str(Path(os.environ["TRADITA_CORPUS"], name).absolute())


def language_of(**settings: object) -> tradita.Language:
    return tradita.Scenario(language=settings, teachers={"default_rank": 0}).plan().language


def real_language(file: str, frequencies: str | None = None) -> tradita.Language:
    return language_of(file=real_file(file), frequencies=frequencies and real_file(frequencies))
