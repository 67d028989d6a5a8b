"""What a scenario's first teacher says, at her own speed or at a range of speeds."""

import os
from collections.abc import Sequence

import pandas as pd

from tradita.agents.distribution import distribution
from tradita.agents.threads import Threads
from tradita.environment.society import Society
from tradita.language.mistakes import TraditaError
from tradita.scenarios.scenario import Scenario

SPEEDS = (3, 1.5, 1, 0.5, 0.3, 0.1, 0.03, 0.01)


def speak(
    scenario: Scenario | str | os.PathLike[str],
    *,
    samples: int | None = None,
    t_steps: Sequence[float] | None = None,
    workers: int | None = None,
) -> pd.DataFrame:
    """Tabulate her forms and their kinds: exactly, or from so many samples for each input.

    With `t_steps`, do so at each of those speeds.
    """
    if not isinstance(scenario, Scenario):
        scenario = Scenario.load(scenario)
    if t_steps is not None:
        if not next(b for b in scenario.plan().breeds if b.settings.count).anneals:
            raise TraditaError("only an annealing teacher has a speed. Set teachers.production")
        tables = {
            t_step: speak(
                scenario.set({"teachers.annealing.t_step": t_step}),
                samples=samples,
                workers=workers,
            )
            for t_step in t_steps
        }
        return pd.concat(tables, names=["t_step"]).reset_index(0).reset_index(drop=True)
    society = Society(scenario.plan(), [1], Threads(workers))
    return distribution(society.population, 0, society.inputs[0].tolist(), samples)
