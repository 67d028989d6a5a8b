"""Both papers' experiments, as whole commands on all cores, beside one core of the peer."""

import tempfile
import time
from collections import Counter
from collections.abc import Iterator

import numpy as np
import pandas as pd

from benchmarks.plain import neighbour_table, plain_biro
from benchmarks.praat import learning, run_praat, with_grammar
from benchmarks.timing import Row, command, language_of
from tradita.scenarios import biro, boersma_levelt

PRAAT_RUNS, PLAIN_SECONDS = 3000, 3
FIRST_SAMPLES = 22  # of a run: ten pairs for the floor, and the two of the first test


def praats_boersma_levelt() -> float:
    language = with_grammar(language_of(builtin="dutch-syllables"), "ot", 100)
    script = f"""stopwatch
for run to {PRAAT_RUNS}
    selectObject: grammar
    Reset all rankings: 100
    Set ranking: 5, 50, 50
    {learning(language, boersma_levelt.DATA, 0.1)}
endfor
writeInfoLine: stopwatch"""
    return float(run_praat(language, script)[0]) * boersma_levelt.RUNS / PRAAT_RUNS


def plain_seconds_per_sample(cell: biro.TableCell) -> float:
    """Time a few runs, and divide by the samples of speech in them. Each update takes one."""
    tableaux, rng = language_of(builtin="strings", inputs="all").tableaux, np.random.default_rng(0)
    neighbours, (grammar, t_step, rule) = neighbour_table(tableaux[0]), cell
    settings = biro.GRAMMARS[grammar] or 0.0, t_step or 0.0, rule != "boersma", 200
    plain_biro(tableaux[0].violations, neighbours, *settings, 1, rng)
    start, samples = time.perf_counter(), 0
    while time.perf_counter() < start + PLAIN_SECONDS:
        marks = tableaux[rng.integers(len(tableaux))].violations
        samples += plain_biro(marks, neighbours, *settings, 100, rng) + FIRST_SAMPLES
    return (time.perf_counter() - start) / samples


def measure() -> Iterator[Row]:
    command("replicate", "boersma-levelt", "--runs", "2")
    ours, theirs = command("replicate", "boersma-levelt", repeats=2), praats_boersma_levelt()
    yield Row(
        "Boersma & Levelt", f"{ours:.1f} s", f"Praat, {theirs:.0f} s from a tenth", theirs / ours
    )

    with tempfile.TemporaryDirectory() as out:
        ours = command("replicate", "biro", "--out", out)
        runs = pd.read_csv(f"{out}/runs.csv").replace(np.nan, None)
    samples = Counter[biro.TableCell]()
    for run in runs.itertuples():
        samples[run.grammar, run.t_step, run.rule] += run.updates + FIRST_SAMPLES
    theirs = sum(count * plain_seconds_per_sample(cell) for cell, count in samples.items())
    yield Row(
        "Bíró", f"{ours:.0f} s", f"the plain loop, {theirs:,.0f} s from a sample", theirs / ours
    )
