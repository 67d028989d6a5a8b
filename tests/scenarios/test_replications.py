"""Small seeded versions of both papers' experiments."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from benchmarks.plain import neighbour_table, plain_biro
from tests.helpers import REFERENCE
from tradita.language.builtin import strings
from tradita.scenarios import biro, boersma_levelt
from tradita.scenarios.running.runner import run

PRAATS_MEAN_RANKS = {
    400: [80.02, 93.49, 98.43, 98.56, 72.08],
    1200: [75.08, 85.01, 95.30, 95.67, 89.31],
    5000: [75.08, 84.81, 91.67, 91.94, 96.69],
}


def test_boersma_and_levelt(cli, tmp_path):
    assert "published" in cli("replicate", "boersma-levelt", "--runs", 10_000, "--out", "out").out
    ranks, runs = (pd.read_csv(tmp_path / "out" / f"{name}.csv") for name in ("ranks", "runs"))
    for data, expected in PRAATS_MEAN_RANKS.items():
        assert ranks.loc[ranks["data"] == data, "mean"].tolist() == pytest.approx(expected, abs=0.1)
    coda, onset, complex_coda, complex_onset = (runs[c] for c in boersma_levelt.MARKEDNESS)
    assert ((coda < onset) & (onset < complex_coda) & (onset < complex_onset)).all()
    first = (complex_onset < complex_coda) + (complex_onset == complex_coda) / 2
    assert first.mean() == pytest.approx(0.31, abs=0.015)
    assert (tmp_path / "out" / "figures" / "figure-3.pdf").exists()


def test_the_published_table_is_the_posters():
    table = pd.read_csv(REFERENCE / "biro-table.csv").replace(np.nan, None)
    assert {row[:3]: row[3:] for row in table.itertuples(index=False, name=None)} == biro.PUBLISHED


def updates(cell, runs, most):
    scenario = biro.task(runs, most).set({"conditions": [biro.condition(cell, 1)]})
    return run(scenario).outcomes["updates_to_converge"]


@pytest.mark.parametrize(
    "cell", [("ot", None, "magri-2009"), ("1.5-hg", None, "boersma"), ("ot", 1.0, "magri-2009")]
)
def test_biros_medians(cell):
    tolerance = 0.15 if cell[1] else 0.1
    assert updates(cell, 2000, 200).median() == pytest.approx(
        biro.PUBLISHED[cell][1], rel=tolerance
    )


def test_the_shortcuts_leave_the_time_to_converge_as_the_plain_loop_has_it():
    tableaux, rng = strings(inputs="all").tableaux, np.random.default_rng(0)
    neighbours = neighbour_table(tableaux[0])
    plain = [plain_biro(t.violations, neighbours, 0.0, 3.0, True, 60, 60, rng) for t in tableaux]
    assert stats.mannwhitneyu(plain, updates(("ot", 3.0, "magri-2009"), 2000, 60)).pvalue > 0.001


def test_the_biro_command(cli, tmp_path):
    printed = cli("replicate", "biro", "--runs", 5, "--max-updates", 30, "--out", "out")
    assert "Magri's rule is quicker" in printed.out
    runs, comparison = (
        pd.read_csv(tmp_path / "out" / f"{name}.csv") for name in ("runs", "comparison")
    )
    assert len(runs.groupby(["grammar", "t_step", "rule"], dropna=False)) == 24
    assert (runs.loc[~runs["converged"], "updates"] == 30).all()
    assert list(comparison)[:5] == ["quantity", "published", "obtained", "low", "high"]
    assert "53 · 109 · 233 · 497" in printed.out and "little power" in printed.err
    page = (tmp_path / "out" / "report.html").read_bytes()
    (tmp_path / "out" / "report.html").unlink()
    assert not cli("report", "out").failed
    assert (tmp_path / "out" / "report.html").read_bytes() == page
    (tmp_path / "out" / "replication.json").unlink()  # Tradita 0.1.0 wrote none
    assert not cli("report", "out").failed


def test_a_base_reaches_only_the_cells_that_anneal_under_weights():
    bases = {
        cell: biro.condition(cell, 1, base=2)["teachers"].get("annealing", {}).get("base")
        for cell in biro.PUBLISHED
    }
    assert all((base == 2) == bool(cell[0] != "ot" and cell[1]) for cell, base in bases.items())
