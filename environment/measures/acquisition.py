"""Acquisition: when each child masters each input, and when one constraint overtakes the others."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from tradita.agents.engine.agent_arrays import AgentArrays
from tradita.agents.engine.jit import inline
from tradita.agents.population import moved
from tradita.environment.batch import ReplicateBatch
from tradita.environment.measures.observation import Moment
from tradita.environment.measures.precise import agreements
from tradita.environment.measures.recorder import Recorder


class Overtaking(NamedTuple):
    """When one constraint first stands a margin above each of the others."""

    rising: int  # that constraint; -1 if nobody asked
    margin: float
    heard: np.ndarray  # agent × constraint: utterances heard by then; -1 until then


@inline
def note_overtaking(agents: AgentArrays, overtaking: Overtaking, row: int) -> None:
    if overtaking.rising >= 0:
        ranks, heard = agents.ranks[row], overtaking.heard[row]
        bar = ranks[overtaking.rising] - overtaking.margin - 1e-9  # rounding must not decide a tie
        for c in range(len(ranks)):
            if heard[c] < 0 and ranks[c] < bar:
                heard[c] = agents.history[row].heard


class AcquisitionTimes:
    def __init__(self, batch: ReplicateBatch, recorder: Recorder) -> None:
        self.batch, self.recorder = batch, recorder
        self.settings = settings = batch.plan.setup.acquisition
        language, size = batch.plan.language, len(batch.rows)
        rising = (
            -1 if settings.constraint is None else language.constraint_names[settings.constraint]
        )
        overtaken = np.full((size, len(language.constraints) * (rising >= 0)), -1)
        self.overtaking = Overtaking(rising, settings.margin, overtaken)
        self.mastered = np.full((size, batch.taught.shape[1] * bool(settings.threshold)), -1)

    def rearrange(self, origins: np.ndarray) -> None:
        self.overtaking = self.overtaking._replace(heard=moved(self.overtaking.heard, origins, -1))
        self.mastered = moved(self.mastered, origins, -1)

    def reset(self, rows: np.ndarray) -> None:
        self.overtaking.heard[rows] = self.mastered[rows] = -1

    def check(self, rows: np.ndarray) -> None:
        """Note which inputs these learners have mastered by now."""
        if not self.settings.threshold:
            return
        rows = rows[(self.mastered[rows] < 0).any(axis=1)]
        if len(rows):
            batch, agreement = self.batch, agreements(self.batch, rows)
            new = (self.mastered[rows] < 0) & (agreement >= self.settings.threshold)
            self.mastered[rows] = np.where(
                new, batch.population.heard[rows, None], self.mastered[rows]
            )

    def record(self, rows: np.ndarray, moment: Moment) -> None:
        """Write down the times of the children among these agents, and their order."""
        batch, rising = self.batch, self.overtaking.rising
        rows = rows[batch.children[rows]]
        constraints = np.arange(len(batch.plan.language.constraints))
        kinds = []
        if rising >= 0:
            others = np.delete(constraints, rising)
            kinds.append((0, others, self.overtaking.heard[rows][:, others]))
        if self.settings.threshold:
            kinds.append(
                (1, len(constraints) + batch.taught[batch.replicate_of[rows]], self.mastered[rows])
            )
        for kind, items, heard in kinds:
            order = pd.DataFrame(np.where(heard < 0, np.nan, heard)).rank(axis=1).to_numpy()
            self.recorder.add(
                "acquisition",
                moment,
                rows[:, None],
                kind=kind,
                item=items,
                heard=heard,
                order=order,
            )
