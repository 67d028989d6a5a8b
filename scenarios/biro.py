"""Bíró's poster: how many updates it takes to learn from a teacher who makes speech errors."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd
lazy from scipy import stats

from tradita.scenarios.analysis.results import Results
from tradita.scenarios.analysis.statistics import QUANTILES, holm
from tradita.scenarios.running.runner import run
from tradita.scenarios.scenario import Scenario

RUNS, MAX_UPDATES = 2000, 10_000
GRAMMARS = {"ot": None, "10-hg": 10.0, "4-hg": 4.0, "1.5-hg": 1.5}
RULES = ("magri-2009", "boersma")
TableCell = tuple[str, float | None, str]  # grammar, t_step (None if grammatical), rule
_CELL_COLUMNS = ["grammar", "t_step", "rule"]

# The poster's table: first quartile, median, third quartile and 90th percentile.
PUBLISHED: dict[TableCell, tuple[int, int, int, int]] = {
    ("ot", None, "magri-2009"): (13, 27, 45, 67),
    ("10-hg", None, "magri-2009"): (13, 28, 46, 70),
    ("4-hg", None, "magri-2009"): (12, 27, 48, 69),
    ("1.5-hg", None, "magri-2009"): (15, 30, 47, 67),
    ("ot", None, "boersma"): (23, 43, 65, 102),
    ("10-hg", None, "boersma"): (22, 41, 64, 107),
    ("4-hg", None, "boersma"): (22, 42, 64, 107),
    ("1.5-hg", None, "boersma"): (23, 40, 60, 90),
    ("ot", 0.1, "magri-2009"): (53, 109, 233, 497),
    ("10-hg", 0.1, "magri-2009"): (63, 140, 328, 1681),
    ("4-hg", 0.1, "magri-2009"): (60, 148, 366, 1517),
    ("1.5-hg", 0.1, "magri-2009"): (83, 199, 508, 1702),
    ("ot", 0.1, "boersma"): (80, 171, 462, 1543),
    ("10-hg", 0.1, "boersma"): (92, 240, 772, 7512),
    ("4-hg", 0.1, "boersma"): (92, 239, 785, 8633),
    ("1.5-hg", 0.1, "boersma"): (117, 290, 694, 1956),
    ("ot", 1.0, "magri-2009"): (64, 131, 305, 1022),
    ("10-hg", 1.0, "magri-2009"): (62, 134, 304, 1127),
    ("4-hg", 1.0, "magri-2009"): (63, 137, 329, 1278),
    ("1.5-hg", 1.0, "magri-2009"): (72, 163, 437, 2229),
    ("ot", 1.0, "boersma"): (90, 212, 560, 1966),
    ("10-hg", 1.0, "boersma"): (92, 233, 572, 3116),
    ("4-hg", 1.0, "boersma"): (84, 212, 646, 3005),
    ("1.5-hg", 1.0, "boersma"): (101, 242, 616, 2091),
}


def production_name(t_step: float | None) -> str:
    return "grammatical" if t_step is None else f"t_step {t_step:g}"


def _name(cell: TableCell) -> str:
    return f"{cell[0]}, {production_name(cell[1])}, {cell[2]}"


def task(runs: int = RUNS, max_updates: int = MAX_UPDATES) -> Scenario:
    """One teacher and one child, with a random input and random grammars, until convergence."""
    return Scenario(
        replicates=runs,
        rounds=1,
        utterances=1000 * max_updates,  # these run out only for a child who hardly ever errs
        language={"builtin": "strings", "inputs": "all", "random_input": True},
        teachers={"ranks": "random", "noise": 0},
        children={"ranks": "random", "noise": 0, "plasticity": 0.1},
        convergence={
            "criterion": "poster",
            "test": "update",
            "keep_sample": True,
            "stop": True,
            "max_updates": max_updates,
        },
        measure={"every": 0, "sample": 100, "forms": False},
        report={"outcome": "updates_to_converge"},
    )


def condition(cell: TableCell, seed: int, base: float | None = None) -> dict[str, Any]:
    grammar, t_step, rule = cell
    both: dict[str, Any] = {"theory": "q-hg", "q": GRAMMARS[grammar]} if GRAMMARS[grammar] else {}
    if t_step:
        own_base = {"base": base} if base is not None and GRAMMARS[grammar] else {}
        both |= {"production": "annealing", "annealing": {"t_step": t_step} | own_base}
    return {
        "name": _name(cell),
        "seed": seed,
        "teachers": both or {"theory": "ot"},
        "children": both | {"rule": rule},
    }


def replicate(
    runs: int = RUNS, max_updates: int = MAX_UPDATES, seed: int = 1,
    progress: Callable[[float], None] | None = None, base: float | None = None, **options: Any,
) -> tuple[Results, dict[str, pd.DataFrame]]:  # fmt: skip
    """Run the experiment. `base` is that of the q-HG cells' schedule; `options` go to `run`."""
    # The poster's rank-sum test is for independent samples, so each cell has a seed of its own.
    conditions = [condition(cell, 100 * seed + k, base) for k, cell in enumerate(PUBLISHED)]
    results = run(
        task(runs, max_updates).set({"conditions": conditions}), progress=progress, **options
    )

    cells = pd.DataFrame(list(PUBLISHED), map(_name, PUBLISHED), _CELL_COLUMNS)
    outcomes = results.outcomes.join(cells, on="condition")
    table = outcomes[[*cells, "replicate", "updates_to_converge", "converged"]]
    # A run that reached the limit took longer than any that converged.
    updates = outcomes["updates_to_converge"].where(outcomes["converged"], np.inf)
    times = {cell: updates[outcomes["condition"] == _name(cell)].to_numpy() for cell in PUBLISHED}
    return results, {
        "comparison": _comparison(times),
        "runs": table.rename(columns={"updates_to_converge": "updates"}),
        "conclusions": _conclusions(times),
    }


def _comparison(times: dict[TableCell, np.ndarray]) -> pd.DataFrame:
    rows = []
    for cell, updates in times.items():
        for (statistic, p), published in zip(QUANTILES.items(), PUBLISHED[cell], strict=True):
            obtained = np.quantile(updates, p, method="inverted_cdf")
            interval = stats.quantile_test(updates, p=p).confidence_interval()
            quantity = f"{_name(cell)}: {statistic}"
            rows.append((quantity, published, obtained, *interval, *cell, statistic))
        capped = int(np.isinf(updates).sum())
        interval = stats.binomtest(capped, len(updates)).proportion_ci()
        quantity = f"{_name(cell)}: share at the limit"
        rows.append((quantity, np.nan, capped / len(updates), *interval, *cell, "capped"))
    columns = ["quantity", "published", "obtained", "low", "high", *_CELL_COLUMNS, "statistic"]
    return pd.DataFrame(rows, columns=columns).replace(np.inf, np.nan)


_NO_INFLUENCE = "The grammar hardly matters without errors"


def _claims() -> Iterator[tuple[str, TableCell, TableCell]]:
    """The poster's conclusions, each as pairs of cells with the easier one first."""
    for rule in RULES:
        for grammar in GRAMMARS:
            for t_step in 0.1, 1.0:
                yield "Errors make learning harder", (grammar, None, rule), (grammar, t_step, rule)
            slow, fast = (grammar, 0.1, rule), (grammar, 1.0, rule)
            if grammar == "ot":
                yield "In OT, slow speech is easier than fast", slow, fast
            else:
                yield "In HG, fast speech is easier than slow", fast, slow
                yield _NO_INFLUENCE, ("ot", None, rule), (grammar, None, rule)
        for t_step in 0.1, 1.0:
            ot, hg = ("ot", t_step, rule), ("1.5-hg", t_step, rule)
            yield "With errors, OT is easier than 1.5-HG", ot, hg
    for grammar, speed, rule in PUBLISHED:
        if rule == "boersma":
            magri, boersma = (grammar, speed, "magri-2009"), (grammar, speed, rule)
            yield "Magri's rule is quicker than Boersma's", magri, boersma


def _conclusions(times: dict[TableCell, np.ndarray]) -> pd.DataFrame:
    """Test each claim two-sidedly. `a_quicker` is the chance that a run of a beats a run of b."""
    rows = []
    for claim, a, b in sorted(_claims(), key=lambda claim: claim[0]):
        test = stats.mannwhitneyu(times[b], times[a])
        a_quicker = test.statistic / len(times[a]) / len(times[b])
        rows.append((claim, _name(a), _name(b), a_quicker, np.nan_to_num(test.pvalue, nan=1.0)))
    table = pd.DataFrame(rows, columns=["conclusion", "a", "b", "a_quicker", "p"])
    table["p_holm"] = holm(table["p"].to_numpy())
    differs = table["p_holm"] < 0.05
    table["holds"] = np.where(
        table["conclusion"] == _NO_INFLUENCE, ~differs, differs & (table["a_quicker"] > 0.5)
    )
    return table
