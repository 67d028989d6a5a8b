"""Boersma & Levelt (1999): the Gradual Learning Algorithm predicts the order of Dutch syllables."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
lazy from scipy import stats

from tradita.scenarios.analysis.results import Results
from tradita.scenarios.analysis.statistics import half_width
from tradita.scenarios.running.runner import run
from tradita.scenarios.scenario import Scenario

RUNS = 30_000
MARKEDNESS = ("*Coda", "Onset", "*ComplexCoda", "*ComplexOnset")
DATA, ROUND = 5000, 200
CURVE_RUNS = 200  # learners whose speech is sampled for Figure 3

# Section 5.7 of the paper gives two ranks, and section 6.2 the share of the reverse order.
PUBLISHED_RANKS = {("*Coda", 400): 80.0, ("Faith", 400): 72.0}
PUBLISHED_ONSETS_FIRST = 0.31


def scenario(runs: int = RUNS, seed: int = 1) -> Scenario:
    return Scenario(
        seed=seed,
        replicates=runs,
        rounds=DATA // ROUND,
        utterances=ROUND,
        language={"builtin": "dutch-syllables"},
        teachers={"production": "corpus"},  # Table I
        children={
            "default_rank": 100,
            "ranks": {"Faith": 50},
            "noise": 2,
            "rule": "boersma",
            "plasticity": 0.1,
        },
        acquisition={"constraint": "Faith"},
        measure={"sample": 0},
    )


def replicate(
    runs: int = RUNS, seed: int = 1, progress: Callable[[float], None] | None = None, **options: Any
) -> tuple[Results, dict[str, pd.DataFrame]]:
    """Run the experiment; `options` go to `run`."""
    results = run(scenario(runs, seed), progress=progress, **options)
    # Random streams belong to agents, so these are the same learners, looked at more closely.
    closer = {
        "rounds": DATA // 100,
        "utterances": 100,
        "measure.sample": 200,
        "measure.forms": False,
    }
    curves = run(scenario(min(runs, CURVE_RUNS), seed).set(closer), **options).curves
    curves = curves.assign(data=100 * curves["round"]).rename(columns={"agreement": "faithful"})

    times = results.acquisition.pivot(index="replicate", columns="item", values="heard")
    times = times[list(MARKEDNESS)].rename_axis(columns=None)
    ranks, orders = _ranks(results), _orders(times)
    return results, {
        "comparison": _comparison(ranks, times),
        "runs": times.reset_index(),
        "ranks": ranks,
        "curves": curves[["replicate", "data", "input", "faithful"]],
        "orders": orders,
    }


def _ranks(results: Results) -> pd.DataFrame:
    table, names = results.table("ranks", "rank", role="child"), [*MARKEDNESS, "Faith"]
    by_run = table["rank"].to_numpy().reshape(results.manifest.replicates, -1)
    index = pd.MultiIndex.from_product(
        [range(0, DATA + 1, ROUND), names], names=["data", "constraint"]
    )
    low, high = np.quantile(by_run, [0.1, 0.9], axis=0)
    sd = by_run.std(axis=0, ddof=1) if len(by_run) > 1 else np.nan
    return pd.DataFrame(
        {"mean": by_run.mean(axis=0), "sd": sd, "low": low, "high": high}, index
    ).reset_index()


def _orders(times: pd.DataFrame) -> pd.DataFrame:
    def spelled(places: tuple[float, ...]) -> str:
        steps = (
            [c for c, p in zip(MARKEDNESS, places, strict=True) if p == place]
            for place in sorted(set(places))
        )
        return " → ".join(" = ".join(step) for step in steps)

    shares = times.rank(axis=1, na_option="bottom").value_counts(normalize=True)
    return pd.DataFrame({"order": map(spelled, shares.index), "share": shares.to_numpy()})


def _comparison(ranks: pd.DataFrame, times: pd.DataFrame) -> pd.DataFrame:
    runs, rows = len(times), list[tuple[Any, ...]]()
    for row in ranks[ranks["data"].isin([400, 1200, 5000])].itertuples():
        half = half_width(row.sd / np.sqrt(runs), runs)
        published = PUBLISHED_RANKS.get((row.constraint, row.data), np.nan)
        name = f"rank of {row.constraint} after {row.data} data"
        rows.append((name, published, row.mean, row.mean - half, row.mean + half))
    coda, onset, complex_coda, complex_onset = (times[c].fillna(np.inf) for c in MARKEDNESS)
    for name, data in zip(MARKEDNESS, (coda, onset, complex_coda, complex_onset), strict=True):
        interval = stats.quantile_test(data.to_numpy(float)).confidence_interval()
        rows.append((f"median data until Faith overtakes {name}", np.nan, data.median(), *interval))

    fixed = int(((coda < onset) & (onset < np.minimum(complex_coda, complex_onset))).sum())
    interval = stats.binomtest(fixed, runs).proportion_ci()
    name = "share with codas, then onsetless syllables, then clusters"
    rows.append((name, 1.0, fixed / runs, *interval))

    first = (complex_onset < complex_coda) + (complex_onset == complex_coda) / 2
    half = stats.norm.ppf(0.975) * first.sem()
    name = "share with complex onsets before complex codas, ties split"
    interval = np.clip([first.mean() - half, first.mean() + half], 0, 1)
    rows.append((name, PUBLISHED_ONSETS_FIRST, first.mean(), *interval))
    return pd.DataFrame(rows, columns=["quantity", "published", "obtained", "low", "high"])
