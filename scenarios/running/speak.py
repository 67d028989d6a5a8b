"""What a scenario's first teacher says, at the scenario's speed or at a range of speeds."""

from dataclasses import replace
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field

from tradita.agents.engine import streams
from tradita.agents.grammar import grammar_of
from tradita.agents.settings import ANNEALING_KEYS
from tradita.environment.draws import TARGET
from tradita.environment.idle_settings import tell_of_plan
from tradita.environment.plan import Plan
from tradita.language.support.arguments import Count, checked
from tradita.language.support.errors import TraditaError
from tradita.scenarios.sources import Source, as_scenario, with_first_cell
lazy from tradita.environment.community import Community

SPEEDS = [3, 1.5, 1, 0.5, 0.3, 0.1, 0.03, 0.01]


@checked
def speak(
    scenario: Source,
    *,
    samples: Count | None = None,
    t_steps: Annotated[list[float], Field(min_length=1)] | None = None,
    workers: Count | None = None,
) -> pd.DataFrame:
    """Return the first teacher's output distribution as a table.

    Parameters
    ----------
    scenario : Scenario, or whatever `Scenario.load` takes
    samples : int, optional
        Utterances for each input. By default the distribution is worked out exactly.
    t_steps : sequence of float, optional
        Speeds to try in place of an annealing teacher's own. They make a first column.
    workers : int, optional
        Cores to use. By default, all.

    Returns
    -------
    DataFrame
        The columns of `Grammar.distribution`.

    Examples
    --------
    >>> teachers = {"noise": 0, "production": "annealing"}
    >>> scenario = tradita.Scenario(language="fast-speech", teachers=teachers)
    >>> said = tradita.speak(scenario, t_steps=[3, 0.1]).query("form == 'C'")
    >>> said["probability"].round(2).tolist()
    [0.48, 0.27]
    """
    scenario = as_scenario(scenario)
    plan = scenario.plan()
    tell_of_plan(plan, "teachers")
    if t_steps is None:
        return _first_teachers_speech(plan, samples, workers)
    if not plan.groups[plan.place_groups[0]].anneals:
        raise TraditaError("only an annealing teacher has a speed. Set teachers.production")
    scenario = with_first_cell(scenario).set({"teachers.annealing.shares": None})
    plans = {t: scenario.set({"teachers.annealing.t_step": t}).plan() for t in t_steps}
    tables = {t: _first_teachers_speech(plan, samples, workers) for t, plan in plans.items()}
    return pd.concat(tables, names=["t_step"]).reset_index(0).reset_index(drop=True)


def _first_teachers_speech(plan: Plan, samples: int | None, workers: int | None) -> pd.DataFrame:
    group = plan.groups[plan.place_groups[0]]
    language, seed, first = plan.language, plan.setup.seed, np.ones(1, dtype=int)
    if plan.setup.language.random_input:
        language = replace(language, tableaux=(language.tableaux[plan.drawn_inputs(first)[0]],))
    # A subclass needs its model, and a saved grammar that goes by node needs the seating.
    if group.agent_class or (group.saved and group.saved.nodes):
        teacher = next(iter(Community(plan, workers=workers).agents))
        said = (teacher.distribution(word, samples=samples) for word in language.inputs)
        return pd.concat(said, ignore_index=True)
    ranks = group.starting_ranks(streams.key(plan.keys(first, TARGET), 1), first, first - 1)[0]
    return grammar_of(language, group, group.traits, ranks).distribution(
        samples=samples,
        production=group.production,
        slip=group.settings.slip,
        **{key: group.settings.settings()[key] for key in ANNEALING_KEYS if group.anneals},
        seed=seed,
        workers=workers,
    )
