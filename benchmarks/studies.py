"""Large studies: a town on a real file, a wide sweep, and one long replicate."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import tradita
from benchmarks.timing import FINNISH, Row, command, real_file, scenario_file, seconds


def _finnish_town(folder: Path) -> Row:
    file = real_file(FINNISH)
    command("run", file, "--out", learned := str(folder / "learned"), "--no-report")
    settings = {
        **{"replicates": 2, "generations": 20, "rounds": 10, "utterances": 500},
        "language": {"file": file, "neighbours": "fewest-edits"},
        "teachers": {"population": learned, "count": 50},
        "children": {"count": 50},
        "network": {"kind": "small-world"},
        "measure": {"every": 0},
        "report": {"outcome": "jsd_founders"},
        "conditions": [
            {"name": "careful", "teachers.production": "grammatical"},
            {"name": "fast", "teachers.annealing": {"t_step": 3}},
            {"name": "fast-cut", "teachers.annealing": {"t_step": 3, "k_min": 5}},
        ],
    }
    with scenario_file(settings) as town:
        took = command("run", town)
    return Row("Finnish in 6 towns of 100, for 20 generations", f"{took:.0f} s")


def _long_replicate(folder: Path, rounds: int) -> Row:
    settings = f"rounds={rounds}", "utterances=1", "measure.sample=0", "children.count=196"
    options = [part for setting in settings for part in ("--set", setting)]
    arguments = [sys.executable, "-m", "tradita", "run", "village", *options]
    start, quiet = time.perf_counter(), subprocess.DEVNULL
    run = subprocess.Popen([*arguments, "--out", folder / str(rounds)], stdout=quiet, stderr=quiet)
    _, status, usage = os.wait4(run.pid, 0)
    if status:
        sys.exit("The long replicate failed.")
    took = f"{time.perf_counter() - start:.0f} s, {usage.ru_maxrss / 2**20:.2f} GiB"
    return Row(f"One replicate of {200 * 6 * rounds / 1e6:g} million rows", took)


def measure() -> Iterator[Row]:
    for count in 100, 1000, 4000:
        sweep = {"children.plasticity": np.linspace(0.01, 1, count).tolist()}
        study = tradita.Scenario(language="dutch-syllables", sweep=sweep)
        yield Row(f"Planning a sweep of {count:,} values", f"{seconds(study.cells, 2):.2f} s")
    with tempfile.TemporaryDirectory() as name:
        yield _finnish_town(Path(name))
        for rounds in 5000, 20_000:
            yield _long_replicate(Path(name), rounds)
