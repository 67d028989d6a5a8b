"""Fits and typologies of real files, through the Python API, once the file is read."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import pandas as pd

import tradita
from benchmarks.timing import FINNISH, Row, real_language, seconds

# maxent.ot is not run here: its CPU seconds are those that were recorded with its results.
MAXENT_OT = Path(__file__).parents[1] / "tests" / "reference" / "maxent-fits.tsv"


def measure() -> Iterator[Row]:
    for row in pd.read_csv(MAXENT_OT, sep="\t").to_dict("records"):
        sigma = None if pd.isna(row["sigma"]) else row["sigma"]
        ours = seconds(partial(tradita.fit, real_language(row["file"]), "maxent", sigma=sigma))
        theirs = row["cpu_seconds_maxent_ot"]
        work = f"MaxEnt, `{row['file']}`" + (f", σ = {sigma:g}" if sigma else "")
        yield Row(work, f"{1000 * ours:.1f} ms", f"maxent.ot, {theirs:g} s", theirs / ours)

    finnish = real_language(FINNISH)
    yield Row("Stochastic OT, Finnish", f"{seconds(partial(tradita.fit, finnish, 'ot')):.2f} s")
    for theory in ("ot", "hg"):
        ours = seconds(partial(tradita.typology, finnish, theory))
        yield Row(f"The typology in `{theory}`, Finnish", f"{ours:.3f} s")
