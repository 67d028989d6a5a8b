"""A grammar that was learned in a run, with its tableaux, ready to write for Praat."""

import tempfile
from dataclasses import replace
from pathlib import Path

import pandas as pd

from tradita.agents.groups import Breed
from tradita.environment.plan import Plan
from tradita.language.language import Language
from tradita.language.mistakes import TraditaError
from tradita.scenarios.results import Results
from tradita.scenarios.saved_population import ONE_CELL_ONLY
from tradita.scenarios.scenario import Scenario


def learned_grammar(results: Results, agent: int | None = None, replicate: int = 1) -> Language:
    """Give the language with an agent's last ranks as its own; by default the last child's.

    This reads the run's scenario again, and so runs any Python file that the scenario names.
    """
    if results.swept:
        raise TraditaError(f"this folder {ONE_CELL_ONLY}")
    ranks, agents = (results.table(name, replicate=replicate) for name in ("ranks", "agents"))
    if agents.empty:
        raise TraditaError(f"there is no replicate {replicate}")
    agent = agents["agent"].iloc[-1] if agent is None else agent
    if (own := agents[agents["agent"] == agent]).empty:
        raise TraditaError(f"replicate {replicate} has no agent {agent}")
    with tempfile.TemporaryDirectory() as folder:
        for name, content in results.files.items():
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).write_bytes(content)
        plan = Scenario.load(folder).plan()
    breed = _born_into(plan, replicate, own.iloc[0])
    if breed.settings.production == "corpus":
        raise TraditaError(f"agent {agent} speaks from the corpus, and has no grammar")
    last = ranks.loc[ranks["agent"] == agent, "rank"].tail(len(plan.language.constraints))
    return replace(
        plan.language,
        ranks=tuple(last),
        theory=breed.settings.theory,
        leak=breed.settings.leak or 0.0,
        plasticities=tuple(breed.plasticities.tolist()),
    )


def _born_into(plan: Plan, replicate: int, first_seen: pd.Series) -> Breed:
    """Find the group whose theory she keeps for life. Her node may have a variant of its own."""
    if first_seen["role"] == "teacher" and first_seen["agent"] > plan.teachers:
        if len({b.settings.theory for b in plan.child_breeds}) > 1:
            raise TraditaError("she was never measured as a child, so her theory is not on record")
        return plan.child_breeds[0]
    place = list(map(str, plan.wiring(replicate).nodes)).index(first_seen["node"])
    seated = plan.breeds[plan.groups[place]]
    return next(b for b in (seated, *plan.breeds) if b.settings.name == first_seen["group"])
