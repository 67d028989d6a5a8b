"""The Mesa model."""

import math
from collections.abc import Hashable
from functools import cached_property
from typing import Protocol, runtime_checkable

import mesa
import networkx as nx
import numpy as np

from tradita.agents.agent import Child, Speaker, Teacher, retire, row_of, seat, seat_copy
from tradita.agents.engine.threads import Threads
from tradita.environment.idle_settings import tell_of_idle_keys
from tradita.environment.measures.catalogue import MEASURES
from tradita.environment.plan import Plan
from tradita.environment.simulation import Simulation
from tradita.language.support.arguments import Count, Replicate, checked_value
from tradita.language.support.errors import TraditaError, unknown

_LATEST = {**dict.fromkeys(MEASURES, math.nan), "converged": False}  # before any measurement


@runtime_checkable
class Plannable(Protocol):
    def plan(self, graph: nx.Graph | None = None) -> Plan: ...


class Community(mesa.Model):
    """The Mesa model: teachers and children on a graph. One step is one round.

    It gives the same numbers as the same replicate of `tradita.run`.

    Parameters
    ----------
    scenario : Scenario
        Of a sweep, the first cell is taken.
    graph : networkx graph, optional
        It replaces the scenario's network, and children fill the nodes that the teachers leave.
    replicate : int
    workers : int, optional
        Cores to use. By default, all.

    Examples
    --------
    >>> model = tradita.Community(tradita.Scenario(language="dutch-syllables", rounds=3))
    >>> while model.running:
    ...     model.step()
    >>> model.datacollector.get_model_vars_dataframe()["round"].tolist()
    [0, 1, 2, 3]
    """

    def __init__(
        self,
        scenario: Plannable | Plan,
        graph: nx.Graph | None = None,
        *,
        replicate: int = 1,
        workers: int | Threads | None = None,
    ) -> None:
        if not isinstance(scenario, Plannable | Plan):
            raise TraditaError(
                "scenario: should be a tradita.Scenario. Load one with Scenario.load"
            )
        replicate = checked_value("replicate", Replicate, replicate)
        self.plan = plan = scenario if isinstance(scenario, Plan) else scenario.plan(graph)
        if not isinstance(scenario, Plan):
            tell_of_idle_keys(plan)
        super().__init__(rng=plan.setup.seed + replicate - 1)
        threads = (
            workers
            if isinstance(workers, Threads)
            else Threads(checked_value("workers", Count | None, workers))
        )
        if plan.has_plugins:  # Python code takes turns anyway
            threads = Threads(1, threads.halt)
        self.language = plan.language
        self.simulation = simulation = Simulation(plan, [replicate], threads)
        self._classes = [b.agent_class or (Teacher if b.teacher else Child) for b in plan.groups]
        self._seated = simulation.population.mesa_agents
        self.datacollector = mesa.DataCollector(
            model_reporters={name: name for name in ("generation", "round", "mean_jsd")},
            agent_reporters={name: name for name in ("role", "heard", "updates", *_LATEST)},
        )
        simulation.on_change = self._seat
        if any(cls.step is not mesa.Agent.step for cls in self._classes):
            simulation.on_round = lambda: self.agents.do("step")
        simulation.begin()
        self._collect()

    @property
    def generation(self) -> int:
        """The present generation, from 1."""
        return self.simulation.generation

    @property
    def round(self) -> int:
        """The rounds that this generation has had."""
        return self.simulation.round

    @property
    def mean_jsd(self) -> float:
        """The children's mean JSD, as last measured."""
        values = [agent.jsd for agent in self.agents if agent.role == "child"]
        values = [value for value in values if not math.isnan(value)]
        return sum(values) / len(values) if values else float("nan")

    @cached_property
    def graph(self) -> nx.Graph:
        """The network, to look at: changing it does not change the run. Nodes carry `agent`."""
        own = self.plan.graph
        graph = self.simulation.batch.wirings[0].as_graph() if own is None else own.copy()
        for agent in self.agents:
            graph.nodes[agent.node]["agent"] = agent
        return graph

    def agent_at(self, node: Hashable) -> Speaker:
        """Find the agent who sits at a node now.

        Parameters
        ----------
        node : a node of `graph`

        Returns
        -------
        Teacher or Child

        Examples
        --------
        >>> tradita.Community(tradita.Scenario(language="dutch-syllables")).agent_at(1)
        <Child 2>
        """
        if node not in self.graph:
            raise unknown("node", node, map(repr, self.graph))
        return self.graph.nodes[node]["agent"]

    def teachers_of(self, agent: Speaker) -> dict[Speaker, float]:
        """Find the teachers whom an agent's JSD is measured against.

        Parameters
        ----------
        agent : Teacher or Child

        Returns
        -------
        dict
            Each teacher's share of the mixture.

        Examples
        --------
        >>> model = tradita.Community(tradita.Scenario(language="strings", teachers={"count": 2}))
        >>> model.teachers_of(model.agent_at(2))
        {<Teacher 1>: 0.5, <Teacher 2>: 0.5}
        """
        if not isinstance(agent, Speaker) or agent not in self.agents:
            raise TraditaError("agent: should be one of this model's agents")
        mixtures = self.simulation.batch.mixtures
        rows, weights = mixtures.speakers.row(mixtures.own_mixture[row_of(agent)])
        teachers: dict[Speaker, float] = {}
        for row, weight in zip(rows, weights, strict=True):
            teachers[self._seated[row]] = teachers.get(self._seated[row], 0.0) + float(weight)
        return teachers

    def step(self) -> None:
        """Run one round, in a new generation if the last one is over.

        Examples
        --------
        >>> model = tradita.Community(tradita.Scenario(language="strings", generations=2, rounds=1))
        >>> model.step()
        >>> model.step()
        >>> model.generation, model.round
        (2, 1)
        """
        self.simulation.step()
        self._collect()

    def _collect(self) -> None:
        self.running = not self.simulation.finished
        measured = self.simulation.measured
        if len(measured):
            for row, values in enumerate(measured[list(_LATEST)].tolist()):
                vars(self._seated[row]).update(zip(_LATEST, values, strict=True))
            self.datacollector.collect(self)

    def _seat(self, rows: np.ndarray) -> None:
        """Make the agents who are new to these rows, and remove those who were there."""
        batch, first = self.simulation.batch, not self._seated
        nodes = batch.wirings[0].nodes
        for row, g, unique_id in zip(
            rows.tolist(), batch.group_of[rows].tolist(), batch.ids[rows].tolist(), strict=True
        ):
            if row in self._seated:
                retire(self._seated[row])
            name = self.plan.groups[g].settings.name
            agent = seat(
                self._classes[g],
                self,
                batch.population,
                row,
                node=nodes[row],
                group=name,
                **_LATEST,
            )
            agent.unique_id = unique_id
            if "graph" in vars(self):
                self.graph.nodes[agent.node]["agent"] = agent
        if first and self.plan.has_plugins:  # a subclass's __init__ may have changed the founders
            teachers = batch.rows[batch.teacher]
            batch.population.copy(teachers, batch.founders)
            for teacher, row in zip(teachers.tolist(), batch.founders.tolist(), strict=True):
                seat_copy(self._seated[teacher], row)
