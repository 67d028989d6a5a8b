"""Split an outcome's variance among the sources of chance, by Sobol's indices.

Each replicate draws every source twice, and runs all sixteen combinations.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from tradita.environment.draws import SOURCES
from tradita.scenarios.analysis.statistics import RESAMPLES, by_cell

DRAWS = [f"draws.{source}" for source in SOURCES]
_AXES = tuple(range(1, 1 + len(SOURCES)))


def splits_variance(outcomes: pd.DataFrame) -> bool:
    crossed = all(key in outcomes and outcomes[key].nunique() == 2 for key in DRAWS)
    return crossed and outcomes["replicate"].nunique() > 1


def split_variance(outcomes: pd.DataFrame, swept: Sequence[str], measure: str) -> pd.DataFrame:
    keys, rows = [key for key in swept if key not in DRAWS], []
    for labels, cell in by_cell(outcomes, keys):
        values = cell.sort_values(["replicate", *DRAWS])[measure].to_numpy(float)
        found = _indices(values.reshape(-1, *[2] * len(DRAWS)))
        rows += [(*labels, source, *row) for source, row in zip(SOURCES, found, strict=True)]
    ends = [f"{index}{end}" for index in ("alone", "total") for end in ("", "_low", "_high")]
    return pd.DataFrame(rows, columns=[*keys, "source", *ends])


def _indices(runs: np.ndarray) -> np.ndarray:
    """Give each source's first-order and total index, each with a 95% bootstrap interval."""
    runs = runs - runs.mean()
    unrelated = np.flip(runs, _AXES)  # the run of the same replicate that shares no draw
    # Saltelli's and Jansen's estimators. Both are exactly 0 for a source that does nothing.
    alone = [runs * (np.flip(unrelated, axis) - unrelated) for axis in _AXES]
    total = [(runs - np.flip(runs, axis)) ** 2 / 2 for axis in _AXES]
    terms = np.array([term.mean(axis=_AXES) for term in (*alone, *total, runs, runs**2)])

    def shares(means: np.ndarray) -> np.ndarray:
        variance = means[-1] - means[-2] ** 2
        return means[:-2] / variance if variance > 1e-18 else np.nan * means[:-2]

    rng, count = np.random.default_rng(0), len(runs)
    drawn = [shares(terms[:, rng.integers(count, size=count)].mean(1)) for _ in range(RESAMPLES)]
    found = np.array([shares(terms.mean(axis=1)), *np.quantile(drawn, [0.025, 0.975], axis=0)])
    return found.reshape(3, 2, -1).transpose().reshape(len(_AXES), -1)
