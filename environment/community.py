"""The Mesa model."""

import copy
from collections.abc import Hashable
from functools import cached_property
from typing import Any, Protocol

import mesa
import networkx as nx
import numpy as np

from tradita.agents.agent import Child, Speaker, Teacher
from tradita.agents.threads import Threads
from tradita.environment.plan import Plan
from tradita.environment.simulation import Simulation
from tradita.language.mistakes import TraditaError

MEASURES = ("error_rate", "jsd", "jsd_floor", "jsd_competence", "jsd_founders", "converged")


class Plannable(Protocol):
    def plan(self, graph: nx.Graph | None = None) -> Plan: ...


class Community(mesa.Model):
    """Teachers and children on a graph. One step is one round.

    It gives the same numbers as the same `replicate` of `tradita.run`. A `graph` replaces the
    scenario's network, and children fill the nodes that the teachers leave.
    """

    def __init__(
        self,
        scenario: Plannable | Plan,
        graph: nx.Graph | None = None,
        *,
        replicate: int = 1,
        workers: int | Threads | None = None,
    ) -> None:
        self.plan = plan = scenario if isinstance(scenario, Plan) else scenario.plan(graph)
        super().__init__(rng=plan.setup.seed + replicate - 1)
        threads = workers if isinstance(workers, Threads) else Threads(workers)
        if any(breed.has_plugins for breed in plan.breeds):  # Python code takes turns anyway
            threads = Threads(1, threads.halt)
        self.language = plan.language
        self.simulation = simulation = Simulation(plan, [replicate], threads)
        self._classes = [b.agent_class or (Teacher if b.teacher else Child) for b in plan.breeds]
        self._seated = simulation.population.agents
        self.datacollector = mesa.DataCollector(
            model_reporters={name: name for name in ("generation", "round", "mean_jsd")},
            agent_reporters={name: name for name in ("role", "heard", "updates", *MEASURES)},
        )
        simulation.on_change = self._seat
        if any(cls.step is not mesa.Agent.step for cls in self._classes):
            simulation.on_round = lambda: self.agents.do("step")
        simulation.begin()
        self._collect()

    @property
    def generation(self) -> int:
        return self.simulation.generation

    @property
    def round(self) -> int:
        return self.simulation.round

    @property
    def mean_jsd(self) -> float:
        """The children's mean JSD, as last measured."""
        values = [agent.jsd for agent in self.agents if agent.role == "child"]
        return sum(values) / len(values) if values else float("nan")

    @cached_property
    def graph(self) -> nx.Graph:
        """The network, to look at: changing it does not change the run. Nodes carry `agent`."""
        own = self.plan.graph
        graph = self.simulation.society.wirings[0].as_graph() if own is None else own.copy()
        for agent in self.agents:
            graph.nodes[agent.node]["agent"] = agent
        return graph

    def agent_at(self, node: Hashable) -> Speaker:
        return self.graph.nodes[node]["agent"]

    def teachers_of(self, agent: Speaker) -> dict[Speaker, float]:
        """Give the teachers that her JSD is measured against, with their weights."""
        yardstick = self.simulation.society.yardstick
        rows, weights = yardstick.mixtures.row(yardstick.own_mixture[agent._row])
        teachers: dict[Speaker, float] = {}
        for row, weight in zip(rows, weights, strict=True):
            teachers[self._seated[row]] = teachers.get(self._seated[row], 0.0) + float(weight)
        return teachers

    def step(self) -> None:
        self.simulation.step()
        self._collect()

    def _collect(self) -> None:
        self.running = not self.simulation.finished
        measured = self.simulation.measured
        if len(measured):
            for row, values in enumerate(measured[list(MEASURES)].tolist()):
                vars(self._seated[row]).update(zip(MEASURES, values, strict=True))
            self.datacollector.collect(self)

    def _seat(self, rows: np.ndarray) -> None:
        """Make the agents who are new to these rows, and remove those who were there."""
        society, first = self.simulation.society, not self._seated
        nodes = society.wirings[0].nodes
        for row, g, unique_id in zip(
            rows.tolist(), society.group[rows].tolist(), society.ids[rows].tolist(), strict=True
        ):
            if row in self._seated:
                self._retire(self._seated[row])
            agent = self._seated[row] = self._classes[g].__new__(self._classes[g])
            # A subclass's __init__ may already want her ranks.
            agent._population, agent._row = society.population, row
            agent.node, agent.group = nodes[row], self.plan.breeds[g].settings.name
            agent.__init__(self)
            agent.unique_id = unique_id
            if "graph" in vars(self):
                self.graph.nodes[agent.node]["agent"] = agent
        if first and society.population.has_plugins:
            teachers = society.rows[society.teacher]
            society.population.copy(teachers, society.founders)
            for teacher, row in zip(teachers.tolist(), society.founders.tolist(), strict=True):
                founder = self._seated[row] = copy.copy(self._seated[teacher])
                founder._row = row

    @staticmethod
    def _retire(agent: Speaker) -> None:
        """Her row passes to another, so whoever still holds her must not read it as hers."""
        agent.remove()
        agent._population = _Gone()  # type: ignore[assignment]


class _Gone:
    def __getattr__(self, name: str) -> Any:
        raise TraditaError(
            "this agent has left the community. Take the current ones from model.agents"
        )
