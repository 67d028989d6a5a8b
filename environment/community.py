"""The Mesa model."""

import math
from collections.abc import Hashable, Mapping
from typing import Any

import mesa
import networkx as nx
import numpy as np

import tradita
from tradita.agents.agent import Speaker, row_of
from tradita.agents.engine.threads import Threads
from tradita.environment.idle_settings import tell_of_plan
from tradita.environment.live.collector import Collector
from tradita.environment.live.residents import LATEST, Residents
from tradita.environment.network.edges import weighted
from tradita.environment.plan import Plan
from tradita.environment.settings import Setup
from tradita.environment.simulation import Simulation
from tradita.language.language import Language
from tradita.language.support.arguments import (
    Count,
    FilePath,
    Replicate,
    Seed,
    checked,
    checked_value,
)
from tradita.language.support.errors import TraditaError, unknown
from tradita.language.support.sections import flatten


def _plan_of(
    scenario: Any, graph: nx.Graph | None, condition: str | None, settings: dict[str, Any]
) -> Plan:
    if not isinstance(scenario, Setup):
        # Scenarios lie a layer above, so their class is asked for at the package's front door.
        scenario = tradita.Scenario.load(checked_value("scenario", FilePath, scenario))
    plan = (scenario.set(settings) if settings else scenario).plan(graph, condition)
    tell_of_plan(plan)
    return plan


def _seed_from(rng: Any) -> int:
    if isinstance(rng, int | np.integer):
        return checked_value("rng", Seed, rng)
    try:
        return int(np.random.default_rng(rng).integers(2**63))
    except TypeError, ValueError:
        raise TraditaError(f"rng: should be a seed or a numpy generator, not {rng!r}") from None


def _setting(key: str, doc: str) -> Any:
    """Make a setting an attribute. As a plain one, a new value would have no effect."""
    return property(
        lambda model: getattr(model.simulation.roster.setup, key),
        lambda model, value: model.set({key: value}),
        doc=doc,
    )


class Community(mesa.Model):
    """The Mesa model: teachers and children on a graph. One step is one round.

    It gives the same numbers as the same replicate of `tradita.run`. Between steps you may add and
    remove agents, set their settings, and change `graph`.

    Parameters
    ----------
    scenario : Scenario, or whatever `Scenario.load` takes
        Of a sweep, the first cell is taken.
    graph : networkx graph, optional
        It replaces the scenario's network, and children fill the nodes that the teachers leave.
    condition : str, optional
        The name of the condition to run, in place of the first.
    rng : int or numpy generator, optional
        It takes the place of the scenario's seed.
    replicate : int
    workers : int, optional
        Cores to use. By default, all.
    **kwargs
        Values by dotted key, as in `Scenario.set`.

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
        scenario: Setup | Plan | FilePath,
        graph: nx.Graph | None = None,
        *,
        condition: str | None = None,
        rng: Any = None,
        replicate: int = 1,
        workers: int | Threads | None = None,
        **kwargs: Any,
    ) -> None:
        replicate = checked_value("replicate", Replicate, replicate)
        if rng is not None and "seed" in kwargs:
            raise TraditaError("give either rng or seed, not both")
        settings = kwargs if rng is None else kwargs | {"seed": _seed_from(rng)}
        self.plan = plan = (
            scenario
            if isinstance(scenario, Plan)
            else _plan_of(scenario, graph, condition, settings)
        )
        super().__init__(rng=plan.setup.seed + ((replicate - 1) << 64))
        # On Reset, Mesa's SolaraViz would pass its own kind of scenario in the place of ours.
        self._scenario = None
        if not isinstance(workers, Threads):
            workers = Threads(checked_value("workers", Count | None, workers))
        self.simulation = Simulation(plan, [replicate], workers)
        self.simulation.observer = self.residents = Residents(self, self.simulation)
        self.datacollector = Collector(
            self, ("role", "heard", "updates", *LATEST), plan.own_measures
        )
        self._space: Any = None
        with self.residents.stepping():
            self.simulation.begin()
        self.running = not self.simulation.finished

    @property
    def language(self) -> Language:
        """The language that all the agents share."""
        return self.plan.language

    @property
    def generation(self) -> int:
        """The present generation, from 1."""
        return self.simulation.generation

    @property
    def round(self) -> int:
        """The rounds that this generation has had."""
        return self.simulation.round

    rounds = _setting("rounds", "The rounds in each generation.")
    generations = _setting("generations", "The generations that the run is to have.")
    utterances = _setting(
        "utterances", "How many each listener hears in a round, to read or to set."
    )

    @property
    def mean_jsd(self) -> float:
        """The children's mean JSD, as last measured."""
        values = [agent.jsd for agent in self.residents.at_node.values() if agent.role == "child"]
        values = [value for value in values if not math.isnan(value)]
        return sum(values) / len(values) if values else float("nan")

    @property
    def graph(self) -> nx.Graph:
        """The network, to read or to change. An edge u → v lets v hear u. Nodes carry `agent`."""
        return self.residents.graph

    @graph.setter
    def graph(self, graph: nx.Graph) -> None:
        graph = checked_value("graph", nx.Graph, graph)
        self.residents.replace_graph(weighted(graph, None) if graph.is_multigraph() else graph)

    @property
    def space(self) -> Any:
        """A picture of `graph` for Mesa's visualization, which needs numbered nodes."""
        if self._space is None:
            self._space = mesa.space.NetworkGrid(nx.Graph())
            self._picture_graph()
        return self._space

    def _picture_graph(self) -> None:
        picture, number = self._space.G, {node: k for k, node in enumerate(self.graph)}
        picture.clear()
        for node, k in number.items():
            agents = [self.residents.at_node[node]] if node in self.residents.at_node else []
            picture.add_node(k, agent=agents)
            for agent in agents:
                agent.pos = k
        picture.add_edges_from((number[u], number[v]) for u, v in self.graph.edges())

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
        at_node = self.residents.at_node
        if not isinstance(node, Hashable) or node not in at_node:
            raise unknown("node", node, map(repr, at_node))
        return at_node[node]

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
        self.residents.take_up_changes()
        if not isinstance(agent, Speaker) or agent not in self.agents:
            raise TraditaError("agent: should be one of this model's agents")
        mixtures, seated = self.simulation.batch.mixtures, self.simulation.population.mesa_agents
        rows, weights = mixtures.speakers.row(mixtures.own_mixture[row_of(agent)])
        teachers: dict[Speaker, float] = {}
        for row, weight in zip(rows, weights, strict=True):
            teachers[seated[row]] = teachers.get(seated[row], 0.0) + float(weight)
        return teachers

    @checked
    def set(self, settings: Mapping[str, Any]) -> None:
        """Change settings from the next step on, as the `set` of an event does.

        Parameters
        ----------
        settings : mapping
            Values by dotted key: those of groups, `utterances` and `network.peer_weight`.

        Examples
        --------
        >>> model = tradita.Community("village")
        >>> model.set({"utterances": 10, "children.plasticity": 1})
        >>> model.step()
        >>> child = model.agents_by_type[tradita.Child].to_list()[0]
        >>> child.heard, child.plasticity
        (10, 1.0)
        """
        self.residents.set(flatten(settings))

    def step(self) -> None:
        """Take up what was changed, and run one round: in a new generation if the last is over.

        Examples
        --------
        >>> model = tradita.Community(tradita.Scenario(language="strings", generations=2, rounds=1))
        >>> model.step()
        >>> model.step()
        >>> model.generation, model.round
        (2, 1)
        """
        # A generation whose learners have nothing to learn ends at its round 0.
        if not self.residents.begin_generation() or self.simulation.running.any():
            self.residents.take_up_changes()
            with self.residents.stepping():
                self.simulation.step()
        self.running, self.datacollector.steps_done = not self.simulation.finished, self.steps
        if self._space is not None:
            self._picture_graph()

    def begin_generation(self) -> None:
        """If a generation is over, let the children take the teachers' places now.

        The next step would do so. Call this first to change the new teachers before they speak.

        Examples
        --------
        >>> model = tradita.Community(tradita.Scenario(language="strings", generations=2, rounds=1))
        >>> model.step()
        >>> model.begin_generation()
        >>> model.generation, model.round
        (2, 0)
        """
        self.residents.begin_generation()

    def deregister_agent(self, agent: mesa.Agent) -> None:
        """Mesa calls this when an agent is removed.

        Parameters
        ----------
        agent : Teacher or Child

        Examples
        --------
        >>> model = tradita.Community("village")
        >>> model.agents_by_type[tradita.Child].to_list()[0].remove()
        >>> len(model.agents)
        23
        """
        super().deregister_agent(checked_value("agent", mesa.Agent, agent))
        self.residents.removed(agent)
