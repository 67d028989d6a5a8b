"""What becomes of each language of a typology, in real chains that start from it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from tradita.environment.measures.catalogue import START
from tradita.language.support.errors import TraditaError
from tradita.scenarios.analysis.statistics import by_cell, compare, half_width

_Z = 1.959964


class Fates(NamedTuple):
    """Three tables. Each begins with any other swept keys, and low and high bound 95% intervals.

    `languages` has each one's `r_volume`; how many of the first learners keep it, `first_step`;
    how many of its chains still have it, `stability`; what it most often `turns_into`; and its
    `share` of all the chains. `flows` has the `share` of the chains from each `start` that have
    each `language`. `differences` compares those shares of all chains between cells.
    """

    languages: pd.DataFrame
    flows: pd.DataFrame
    differences: pd.DataFrame


def _wilson(share: np.ndarray, n: float) -> tuple[np.ndarray, np.ndarray]:
    """Wilson's interval. It is cautious where a chain has several teachers, who may differ."""
    centre, scale = share + _Z**2 / (2 * n), 1 + _Z**2 / n
    half = _Z * np.sqrt(np.maximum(share * (1 - share), 0) / n + _Z**2 / (4 * n**2))
    return ((centre - half) / scale).round(12), ((centre + half) / scale).round(12)


def _with_interval(name: str, share: np.ndarray, n: float) -> dict[str, np.ndarray]:
    low, high = _wilson(share, n)
    return {name: share, f"{name}_low": low, f"{name}_high": high}


def _share_of_all(by_replicate: np.ndarray, starts: int) -> dict[str, np.ndarray]:
    """A replicate's chains share their random numbers, so the replicate is the unit."""
    n, share = len(by_replicate), by_replicate.mean(axis=0)
    half = half_width(by_replicate.std(axis=0, ddof=1) / np.sqrt(n), n) if n > 1 else np.nan
    # Where no replicate differs from another, chains that were not seen may still exist.
    low, high = np.where(half == 0, _wilson(share, n * starts), [share - half, share + half])
    return {"share": share, "share_low": low.clip(0, 1), "share_high": high.clip(0, 1)}


def fates(
    chains: pd.DataFrame, typology: pd.DataFrame, swept: Sequence[str], generation: int | None
) -> Fates:
    keys, starts = [key for key in swept if key != START], chains[START].unique()
    names = pd.Index([*starts, *chains["language"].unique()]).unique()
    volumes = typology.drop_duplicates(START).set_index(START).get("r_volume", pd.Series())
    languages, flows, runs = [], [], []
    for labels, cell in by_cell(chains, keys):
        last, replicates = cell["generation"].max(), np.unique(cell["replicate"])
        if not 1 <= (at := generation or last) <= last:
            raise TraditaError(f"generation: the chains have only {last}")
        first, end = (_by_replicate(cell, g, replicates, starts, names) for g in (1, at))
        n, own, moved = len(replicates), np.arange(len(starts)), end.mean(axis=0)
        elsewhere = moved - np.eye(*moved.shape) * 2
        cell_keys = dict(zip(keys, labels, strict=True))
        of_starts = pd.DataFrame(
            _with_interval("first_step", first.mean(axis=0)[own, own], n)
            | _with_interval("stability", moved[own, own], n)
            | {
                "turns_into": np.where(
                    elsewhere.max(axis=1) > 0, names[elsewhere.argmax(axis=1)], None
                )
            }
        )
        known = {**cell_keys, "language": names, "r_volume": volumes.reindex(names).to_numpy(float)}
        shares = pd.DataFrame(_share_of_all(end.mean(axis=1), len(starts)))
        languages.append(pd.DataFrame(known).join([of_starts, shares]))
        source, target = np.nonzero(moved)
        ends = {**cell_keys, START: names[source], "language": names[target]}
        flows.append(pd.DataFrame(ends | _with_interval("share", moved[source, target], n)))
        each = {"language": np.tile(names, n), "share": end.mean(axis=1).ravel()}
        runs.append(pd.DataFrame(cell_keys | each))
    by_language, by_flow = (pd.concat(parts, ignore_index=True) for parts in (languages, flows))
    return Fates(by_language, by_flow, _differences(runs, keys))


def _by_replicate(
    cell: pd.DataFrame, generation: int, replicates: np.ndarray, starts: np.ndarray, names: pd.Index
) -> np.ndarray:
    """Give one generation's shares by replicate, start and language."""
    rows = cell[cell["generation"] == generation]
    shares = np.zeros((len(replicates), len(starts), len(names)))
    places = map(names.get_indexer, (rows[START], rows["language"]))
    np.add.at(shares, (np.searchsorted(replicates, rows["replicate"]), *places), rows["share"])
    return shares


def _differences(runs: Sequence[pd.DataFrame], keys: list[str]) -> pd.DataFrame:
    table = pd.concat(runs).rename(columns={"language": START}).assign(teacher_error_rate=np.nan)
    tests = compare(table, [*keys, START], "share")
    tests["where"] = tests["where"].astype(str).str.replace(f"{START} = ", "language = ")
    return tests.drop(columns=["measure", "teacher_error_rate_a", "teacher_error_rate_b"])
