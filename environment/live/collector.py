"""Mesa's data collector, for a model whose step may have no measured moment, or two."""

import math
from bisect import bisect_right
from collections.abc import Iterable
from functools import partial
from typing import Any

import mesa


def _attribute(name: str, agent: mesa.Agent) -> Any:
    return getattr(agent, name, None)


def _own_measure(name: str, agent: mesa.Agent) -> Any:
    return getattr(agent, "measures", {}).get(name)


class Collector(mesa.DataCollector):
    """Round 0 of a later generation lies between two rounds, and is filed half-way between them."""

    def __init__(self, model: mesa.Model, attributes: Iterable[str], own: Iterable[str]) -> None:
        # Mesa would make closures of mere names, and those cannot be pickled.
        reporters = {name: partial(_attribute, name) for name in attributes}
        reporters |= {name: partial(_own_measure, name) for name in own}
        super().__init__({name: name for name in ("generation", "round", "mean_jsd")}, reporters)
        self.steps_done = 0  # Mesa counts a step as it begins
        self._agent_records: dict[float, list[tuple]]
        if not hasattr(self, "_collection_steps"):
            self._collection_steps: list[float] = []
            steps = _Steps(model, self._collection_steps)
            self.model_vars = {name: _ValuesByStep(steps) for name in self.model_reporters}
            self._agent_records = _RecordsByStep(steps)

    def collect(self, model: mesa.Model) -> None:
        filed, step = len(self._collection_steps), model.steps
        earlier = self._agent_records.pop(step, None)
        super().collect(model)
        if model.round == 0 and model.generation > 1:
            records = self._agent_records.pop(step)
            if earlier is not None:
                self._agent_records[step] = earlier
            step = self.steps_done + 0.5
            self._agent_records[step] = [(step, *record[1:]) for record in records]
        self._collection_steps[filed:] = [step]


class _Steps:
    """Mesa 3.3's `batch_run` takes for granted a row for each step, and stops one step short."""

    def __init__(self, model: mesa.Model, filed: list[float]) -> None:
        self.model, self.filed = model, filed

    def moment_at(self, step: int) -> int:
        """Number the latest moment at a step; -1 if there was none. The last step gets the last."""
        is_last = step >= self.model.steps - 1
        return (len(self.filed) if is_last else bisect_right(self.filed, step)) - 1


class _ValuesByStep(list):
    def __init__(self, steps: _Steps) -> None:
        self._steps = steps

    def __getitem__(self, step: Any) -> Any:
        if not isinstance(step, int) or step < 0:
            return super().__getitem__(step)
        moment = self._steps.moment_at(step)
        return super().__getitem__(moment) if moment >= 0 else math.nan


class _RecordsByStep(dict):
    def __init__(self, steps: _Steps) -> None:
        self._steps = steps

    def get(self, step: Any, default: Any = None) -> Any:
        moment = self._steps.moment_at(step)
        return self[self._steps.filed[moment]] if moment >= 0 else default
