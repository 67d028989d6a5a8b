"""Each replicate's result in one row: the unit of every statistic."""

from typing import Any

import numpy as np
import pyarrow as pa

from tradita.environment.measures.catalogue import MEASURES, OUTCOMES, TIMES
from tradita.environment.simulation import Simulation

_MEANS = ("jsd", "jsd_floor", *(name for name in OUTCOMES if name in MEASURES), "updates")


def outcomes(simulation: Simulation) -> pa.Table:
    """Average the learners' last measures. If nobody learns, the children or teachers stand in."""
    batch, last = simulation.batch, simulation.generation
    count, size = len(batch.replicates), batch.plan.size
    chunks = [
        chunk for chunk in simulation.recorder.chunks["agents"] if chunk["generation"][0] == last
    ]
    if simulation.lives:  # at the very end there may happen to be no child alive
        while len(chunks) > 1 and not chunks[-1]["role"].any():
            chunks.pop()
    end = np.empty((count, size), chunks[0].dtype)
    # Without a test of its own, a learner converges at the first measurement that says so.
    times = {column: np.full((count, size), -1) for column in TIMES.values()}
    for chunk in chunks:
        lines = chunk.reshape(-1, size)
        own = np.searchsorted(batch.replicates, lines["replicate"][:, 0])
        for column, time in times.items():
            known = np.where(end["agent"][own] == lines["agent"], time[own], -1)
            tested = lines[f"converged_{column}"]
            now = np.where(tested >= 0, tested, np.where(lines["converged"], lines[column], -1))
            time[own] = np.where(known >= 0, known, now)
        end[own] = lines

    teacher, learns = end["role"] == 0, simulation.population.templates["learns"][end["group"]]
    stand_ins = ~teacher if batch.plan.teachers < size else teacher
    who = next((mask for mask in (learns & ~teacher, learns) if mask.any()), stand_ins)

    def mean(column: str, mask: np.ndarray) -> np.ndarray:
        with np.errstate(invalid="ignore"):
            return np.where(mask, end[column], 0).sum(axis=1) / mask.sum(axis=1)

    table: dict[str, Any] = {"replicate": end["replicate"][:, 0], "last_round": end["round"][:, 0]}
    table |= {column: mean(column, who) for column in _MEANS}
    table["teacher_error_rate"] = mean("error_rate", teacher)
    baseline = mean("jsd_competence", teacher)
    table["surpasses_by"] = baseline - table["jsd_competence"]
    nearer = end["jsd_competence"] < baseline[:, None]
    table["surpassing"] = np.where(
        np.isnan(table["surpasses_by"]),
        np.nan,
        (nearer & who).sum(axis=1) / np.maximum(who.sum(axis=1), 1),
    )
    table["converged"] = ((times["heard"] >= 0) | ~who).all(axis=1) & who.any(axis=1)
    for name, column in TIMES.items():  # for a replicate that did not converge: how far it got
        table[name] = (np.where(times[column] >= 0, times[column], end[column]) * who).max(axis=1)
    table["ranks_ran_away"] = _ran_away(simulation)
    return pa.table(
        {name: pa.array(np.array(column), from_pandas=True) for name, column in table.items()}
    )


def _ran_away(simulation: Simulation) -> np.ndarray:
    """Whether a learner's ranks have spread further than any grammar needs.

    A strict hierarchy needs about six standard deviations of noise between neighbouring ranks.
    Where only the order counts, all ranks may sink together; weights are also measured from 0.
    """
    batch, population = simulation.batch, simulation.population
    rows, groups = batch.learners, batch.plan.groups
    traits, ranks = population.traits[rows], population.ranks[rows]
    first = [b.rank_ranges if b.saved_ranks is None else b.saved_ranks for b in groups]
    low, high = min(r.min() for r in first), max(r.max() for r in first)
    weighted = ~traits["ordinal"] & ~traits["exponential"]
    growth = np.where(
        weighted,
        abs(ranks).max(axis=1) - max(abs(low), abs(high)),
        np.ptp(ranks, axis=1) - (high - low),
    )
    step = max((np.max(b.settings.plasticity) for b in groups if b.settings.learns), default=0)
    needed = 6 * max(ranks.shape[1], 8) * np.maximum(traits["noise"], max(step, 1))
    return np.bincount(batch.replicate_of[rows], growth > needed, len(batch.replicates)) > 0
