"""Acquisition: when each child masters each input, and when one constraint overtakes the others."""

import numpy as np
import pandas as pd

from tradita.agents import streams
from tradita.environment.observer import Moment, Observer
from tradita.environment.records import Records
from tradita.environment.rounds import Overtaking
from tradita.environment.society import Society


class Milestones:
    def __init__(self, society: Society, observer: Observer, records: Records) -> None:
        self.society, self.observer, self.records = society, observer, records
        self.settings = settings = society.plan.setup.acquisition
        language, size = society.plan.language, len(society.rows)
        riser = (
            -1 if settings.constraint is None else language.constraint_names[settings.constraint]
        )
        overtaken = np.full((size, len(language.constraints) * (riser >= 0)), -1)
        self.overtaking = Overtaking(riser, settings.margin, overtaken)
        self.mastered = np.full((size, society.taught.shape[1] * bool(settings.threshold)), -1)

    def reset(self, rows: np.ndarray) -> None:
        self.overtaking.heard[rows] = self.mastered[rows] = -1

    def check(self, rows: np.ndarray, moment: Moment) -> None:
        """Test on fresh samples which inputs these learners have mastered by now."""
        if not self.settings.threshold:
            return
        rows = rows[(self.mastered[rows] < 0).any(axis=1)]
        if len(rows):
            society = self.society
            _, agreement = self.observer.measure(rows, streams.ACQUISITION, moment)
            agreement = np.take_along_axis(agreement, society.taught[society.batch[rows]], axis=1)
            new = (self.mastered[rows] < 0) & (agreement >= np.float32(self.settings.threshold))
            self.mastered[rows] = np.where(
                new, society.population.heard[rows, None], self.mastered[rows]
            )

    def record(self, rows: np.ndarray, moment: Moment) -> None:
        """Write down the times of the children among these agents, and their order."""
        society, riser = self.society, self.overtaking.riser
        rows = rows[~society.teacher[rows]]
        constraints = np.arange(len(society.plan.language.constraints))
        kinds = []
        if riser >= 0:
            others = np.delete(constraints, riser)
            kinds.append((0, others, self.overtaking.heard[rows][:, others]))
        if self.settings.threshold:
            kinds.append(
                (1, len(constraints) + society.taught[society.batch[rows]], self.mastered[rows])
            )
        for kind, items, heard in kinds:
            order = pd.DataFrame(np.where(heard < 0, np.nan, heard)).rank(axis=1).to_numpy()
            self.records.add(
                "acquisition",
                moment,
                rows[:, None],
                kind=kind,
                item=items,
                heard=heard,
                order=order,
            )
