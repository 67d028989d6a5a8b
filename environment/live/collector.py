"""Mesa's data collector, for a model whose step may have no measured moment, or two."""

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
        self._collection_steps: list[float]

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
