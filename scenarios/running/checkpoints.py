"""A long replicate writes its tables in stretches, and can carry on after the last one."""

import io
import pickle
import time
from typing import Any

from tradita.agents.engine.tableaux import lay_out
from tradita.agents.engine.threads import Threads
from tradita.environment.plan import Plan
from tradita.environment.simulation import Simulation
from tradita.scenarios.storage.folder import Folder

STRETCH_ROWS, STRETCH_SECONDS = 400_000, 60


class Checkpoints:
    """One job's checkpoints. What the scenario can rebuild is saved as its position in `_given`."""

    def __init__(self, folder: Folder, job: int, plan: Plan, threads: Threads) -> None:
        self.folder, self.job, self.stretches = folder, job, 0
        self._given = [
            *(plan, plan.setup, plan.language, lay_out(plan.language), threads, threads.halt),
            *(*plan.groups, *plan.plugins),
        ]
        # The user's Python may keep a state of its own, which a checkpoint would lose.
        self._can_resume = not plan.runs_python
        self._due = time.monotonic() + STRETCH_SECONDS

    def resume(self) -> Simulation | None:
        given = self._given

        class Reader(pickle.Unpickler):
            def persistent_load(self, position: int) -> Any:
                return given[position]

        self.stretches, state = self.folder.last_checkpoint(self.job)
        return Reader(io.BytesIO(state)).load() if state else None

    def is_due(self, simulation: Simulation) -> bool:
        late = self._can_resume and time.monotonic() > self._due
        # The state is saved whole, so a large one waits for at least as many rows.
        return late or simulation.recorder.rows >= max(
            STRETCH_ROWS, 5 * simulation.population.ranks.size
        )

    def save(self, tables: dict[str, Any], simulation: Simulation) -> None:
        """`tables` are those that the simulation has just released."""
        positions = {id(given): k for k, given in enumerate(self._given)}

        class Writer(pickle.Pickler):
            def persistent_id(self, value: Any) -> int | None:
                return positions.get(id(value))

        state = io.BytesIO()
        if self._can_resume:
            Writer(state).dump(simulation)
        self.folder.write_stretch(self.job, self.stretches, tables, state.getvalue())
        self.stretches, self._due = self.stretches + 1, time.monotonic() + STRETCH_SECONDS
