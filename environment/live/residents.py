"""A model's Mesa agents, kept in step with its simulation.

What a script does to them goes to the roster, just as the events of a scenario do.
"""

import copy
import inspect
import logging
import math
from collections.abc import Hashable, Iterator, Mapping
from contextlib import contextmanager
from itertools import count
from typing import Any

import mesa
import networkx as nx
import numpy as np

from tradita.agents.agent import Child, Speaker, Teacher, attach, detach, move, row_of
from tradita.agents.groups import RANK_KEYS, default_production
from tradita.agents.regrouping import refuse_idle
from tradita.agents.settings import FIXED_KEYS, GRAMMAR_KEYS
from tradita.environment.change.events import SCRIPT, set_keys
from tradita.environment.change.roster import Regrouping
from tradita.environment.live.graph import LiveGraph
from tradita.environment.measures.catalogue import MEASURES
from tradita.environment.network.membership import (
    Member,
    group_of,
    named_groups,
    own_settings,
    seating_attributes,
    seating_of,
)
from tradita.environment.simulation import Observer, Simulation
from tradita.language.support.errors import TraditaError, at, some, unknown

LATEST = {**dict.fromkeys(MEASURES, math.nan), "converged": False}  # before any measurement


class Residents(Observer):
    def __init__(self, model: mesa.Model, simulation: Simulation) -> None:
        self.model, self.simulation, self.batch = model, simulation, simulation.batch
        self.roster, self.population = simulation.roster, simulation.population
        self.at_node: dict[Hashable, Speaker] = {}
        self.script_changes: list[str] = []  # in words
        self._by_row: dict[int, Speaker] = self.population.mesa_agents
        self._nodes = list(self.roster.wirings[0].nodes)  # by seat
        self._seats: dict[Hashable, int] = {}  # by node, for the agents of `at_node`
        self._live: LiveGraph | None = None
        self._unrecorded: dict[str, None] = {}  # the script's changes since the last step
        self._deferred: list[tuple[Speaker, dict[str, Any]]] = []
        self._changed = self._rewired = self._stepping = self._kernels_running = False

    @contextmanager
    def stepping(self) -> Iterator[None]:
        """Whatever agents do meanwhile belongs to the scenario, and not to a script."""
        self._stepping = self._kernels_running = True
        try:
            yield
        finally:
            self._stepping = self._kernels_running = False

    @contextmanager
    def _between_kernels(self) -> Iterator[None]:
        running, self._kernels_running = self._kernels_running, False
        self._catch_up()
        yield
        self._kernels_running = running

    @property
    def graph(self) -> nx.Graph:
        if self._live is None:
            self._live = LiveGraph(self.roster, self.batch.plan.graph, self.batch.wirings[0])
            self._show_agents()
        return self._live.graph

    def replace_graph(self, graph: nx.Graph) -> None:
        if self.graph is not graph and self._live:
            self._live.graph = graph
            self._show_agents()

    def _show_agents(self) -> None:
        if self._live:
            nx.set_node_attributes(self._live.graph, self.at_node, "agent")

    # What the simulation tells

    def seated(self, rows: np.ndarray) -> None:
        batch, first = self.batch, not self._by_row
        for row in rows.tolist():
            if row in self._by_row:
                self._retire(self._by_row[row])
        self._make_agents(rows)
        if first and batch.plan.plugins:  # a subclass's __init__ may have changed the founders
            teachers = batch.rows[batch.teacher]
            self.population.copy(teachers, batch.founders)
            for teacher, row in zip(teachers.tolist(), batch.founders.tolist(), strict=True):
                move(copy.copy(self._by_row[teacher]), row)

    def moved(self, origins: np.ndarray) -> None:
        former = dict(self._by_row)
        self._by_row.clear()
        for row, origin in enumerate(origins.tolist()):
            if origin in former:
                move(former.pop(origin), row)
        for agent in former.values():
            self._retire(agent)
        if self._live and (self._rewired or self._stepping):
            self._live.show(self.batch.wirings[0])
        self._make_agents(self.batch.rows[origins[: len(self.batch.rows)] < 0])

    def listened(self) -> None:
        with self._between_kernels():
            if any(kind.step is not mesa.Agent.step for kind in self.model.agent_types):
                self.model.agents.do("step")

    def measured(self, lines: np.ndarray) -> None:
        for row, values in enumerate(lines[list(LATEST)].tolist()):
            self._by_row[row].__dict__.update(zip(LATEST, values, strict=True))

    def recorded(self, lines: np.ndarray) -> None:
        if names := list(self.batch.plan.own_measures):
            for row, values in enumerate(lines[names].tolist()):
                self._by_row[row].measures = dict(zip(names, values, strict=True))
        self.model.datacollector.collect(self.model)

    def _make_agents(self, rows: np.ndarray) -> None:
        batch = self.batch
        columns = (column[rows].tolist() for column in (batch.group_of, batch.seat, batch.ids))
        with self._between_kernels():
            for row, g, seat, unique_id in zip(rows.tolist(), *columns, strict=True):
                self._attach(agent := self._blank_agent(g), g, seat, row, unique_id)
                agent.__init__(self.model)
        if self._changed:  # by a subclass's __init__
            batch.settle(rows)

    def _blank_agent(self, g: int) -> Any:
        """Make an object whose __init__ is still to be called, for that may use its row."""
        group = self.roster.groups[g]
        kind = group.agent_class or (Teacher if group.teacher else Child)
        return kind.__new__(kind)

    def _attach(self, agent: Speaker, g: int, seat: int, row: int, unique_id: int) -> None:
        node, name = self._nodes[seat], self.roster.groups[g].settings.name
        attach(
            agent, self, self.population, row, unique_id, node=node, group=name, measures={},
            **LATEST,
        )  # fmt: skip
        self.at_node[node], self._seats[node] = agent, seat
        if self._live:
            self._live.graph.add_node(node, agent=agent)

    def _retire(self, agent: Speaker) -> None:
        if self.at_node.get(agent.node) is agent:
            del self.at_node[agent.node], self._seats[agent.node]
            agent.remove()
        detach(agent)

    # What a script, or an agent's own code, asks for

    def note(self, change: str) -> None:
        if not self._stepping:
            self._unrecorded[change] = None
            self.script_changes += [change] * (change not in self.script_changes)

    def begin_generation(self) -> bool:
        """If a generation is over, hold the succession, and say so. Changes come after it.

        That is when events come. But an agent who was removed takes no part in it.
        """
        if self._stepping or not self.simulation.between_generations:
            return False
        self._remove_unlisted()
        gone = self._live and any(node not in self._live.graph for node in self.at_node)
        if gone or self.roster.closed[self.batch.seats].any():
            self.take_up_changes()
        with self.stepping():
            self.simulation.next_generation()
        self.model.running = not self.simulation.finished
        return True

    def _refuse_if_outgoing(self, agent: Speaker, change: str) -> None:
        replaced = self.simulation.between_generations and not self.roster.setup.ages
        if replaced and agent.role == "teacher" and not self._stepping:
            raise TraditaError(
                f"a change of {change} would have no effect, because this teacher's generation is "
                f"over. Call model.begin_generation(), and change model.agent_at({agent.node!r})"
            )

    def rank_is_set(self, agent: Speaker) -> None:
        """Call this first. What rests on a fixed speaker's ranks is worked out at the next step."""
        self._refuse_if_outgoing(agent, "ranks")
        self._changed |= not (self._stepping and self.population.learns[row_of(agent)])
        self.note("set ranks")

    def change(self, agent: Speaker, keys: dict[str, Any]) -> None:
        """Change an agent's settings. What a script sets also holds for the next at that place."""
        if self.at_node.get(agent.node) is not agent:
            raise TraditaError("this agent has left the community, so its settings cannot change")
        for key in keys.keys() & {*GRAMMAR_KEYS, *RANK_KEYS}:
            self._refuse_if_outgoing(agent, key)
        if self._kernels_running:  # they hold the arrays that a change would replace
            self._deferred.append((agent, keys))
        else:
            self._regroup(agent, keys, for_successors=not self._stepping)
            self.note(f"set {', '.join(keys)}")

    def _regroup(self, agent: Speaker, keys: dict[str, Any], for_successors: bool) -> None:
        row, roster = row_of(agent), self.roster
        own = int(self.population.traits["group"][row])
        changes = [Regrouping(own, self._changed_group(own, keys, not agent.has_grammar), keys)]
        roster.use(changes[0].new)
        self._changed = True
        if not for_successors:
            return self.batch.regroup(changes, np.array([row]))
        usual = self.simulation.turnover.group_at(row) if row < len(self.batch.rows) else own
        changes += [Regrouping(usual, roster.copy_of(usual, keys), keys)] * (usual != own)
        roster.regroup(changes, self._seats[agent.node])
        self.simulation.regroup(changes, np.array([row]))

    def _changed_group(self, g: int, keys: Mapping[str, Any], from_corpus: bool) -> int:
        new = self.roster.copy_of(g, keys) if keys else g
        for key in keys:
            refuse_idle(key, [(self.roster.groups[new], from_corpus)], keys)
        return new

    def _catch_up(self) -> None:
        """Make the changes that agents asked for while the kernels were running."""
        deferred, self._deferred = self._deferred, []
        for agent, keys in deferred:
            if self.at_node.get(agent.node) is agent:
                self._regroup(agent, keys, for_successors=False)

    def set(self, settings: Mapping[str, Any]) -> None:
        if self._stepping:
            raise TraditaError(
                "model.set is for between steps. Within one, set an agent's own keys"
            )
        self.begin_generation()
        founding = not all(agent.has_grammar for agent in self.at_node.values())
        rows = np.array([*self.batch.rows, *(new.row for new in self.batch.newcomers)])
        self.simulation.regroup(set_keys(settings, self.roster, founding), rows)
        self._changed = True
        self.note(f"set {', '.join(settings)}")

    def admit(self, agent: Speaker, node: Any, group: Any, keys: dict[str, Any]) -> None:
        """Give a seat to an agent whom a script has made."""
        if self._stepping:
            raise TraditaError("agents can be added only between steps")
        if fixed := [key for key in keys if key in FIXED_KEYS]:
            raise TraditaError(f"one agent has no {fixed[0]}. Give it a node, or a group")
        self._check_class(type(agent))
        self.begin_generation()
        graph, node = self.graph, self._free_node() if node is None else node
        if not isinstance(node, Hashable) or node in self.at_node or self._is_awaited(node):
            raise TraditaError(f"the node {node!r} is taken. Name another, or remove its agent")
        g = self._group_named(group, agent.role)
        if self.roster.groups[g].settings.production != "corpus":
            g = self._changed_group(g, keys, from_corpus=False)
        elif keys:  # as in a scenario, a newcomer who is given a grammar speaks by it
            given = self.roster.groups[g].given.with_keys(keys)
            production = default_production(given, True, self.roster.language)
            g = self._changed_group(g, {**keys, "production": production}, production == "corpus")
        own_class = None if type(agent) in (Teacher, Child) else type(agent)
        if own_class is not self.roster.groups[g].agent_class:
            g = self.roster.copy_of(g, {"agent": own_class})
        self._nodes.append(node)
        self._attach(agent, g, *self.batch.add(g))
        if not graph.degree(node):
            self._connect(agent)
        self._changed = self._rewired = True
        self.note("added agents")

    def _check_class(self, kind: type) -> None:
        if self.roster.setup.generations > 1 or self.roster.setup.ages:
            try:
                inspect.signature(kind).bind(self.model)
            except TypeError:
                raise TraditaError(
                    f"this agent's successors will be made by {kind.__name__}(model). Give the "
                    "other arguments of its __init__ defaults"
                ) from None

    def _free_node(self) -> int:
        return next(n for n in count(len(self._nodes)) if n not in self.graph)

    def _is_awaited(self, node: Hashable) -> bool:
        """Whether a node is kept for a group that is not there now."""
        empty = ~(self.roster.present | self.roster.closed)[: self.batch.plan.size]
        return any(self._nodes[seat] == node for seat in np.flatnonzero(empty))

    def _group_named(self, name: Any, role: str) -> int:
        groups: dict[str, int] = {}
        for g in self.roster.in_use:
            if self.roster.groups[g].teacher == (role == "teacher"):
                groups.setdefault(str(self.roster.groups[g].settings.name), g)
        if not groups:
            raise TraditaError(f"the scenario has no group for a {role}")
        if name is not None and str(name) not in groups:
            raise unknown(f"group for a {role}", name, groups)
        return next(iter(groups.values())) if name is None else groups[str(name)]

    def _connect(self, newcomer: Speaker) -> None:
        """Where all hear all, or all hear the teachers, so does a newcomer."""
        setup = self.roster.setup
        for other in (
            self.at_node.values() if setup.network.shape in ("everyone", "complete") else ()
        ):
            for speaker, listener in (other, newcomer), (newcomer, other):
                heard = speaker.role == "teacher" or setup.network.shape == "complete" or setup.ages
                listens = listener.role == "child" or setup.ages or listener.learns
                if other is not newcomer and heard and listens:
                    self.graph.add_edge(speaker.node, listener.node, weight=1.0)

    def removed(self, agent: mesa.Agent) -> None:
        """Close the seat of an agent who was removed. The node goes at the next step."""
        if self.at_node.get(node := getattr(agent, "node", None)) is agent:
            del self.at_node[node]
            self.roster.closed[self._seats.pop(node)] = self._changed = True
            if self._live and node in self._live.graph:
                self._live.graph.nodes[node].pop("agent", None)
            self.note("removed agents")

    def take_up_changes(self) -> None:
        """Before a step: carry out what was done to the agents and the graph since the last one."""
        self._catch_up()
        self._remove_unlisted()
        if self._live:
            self._read_graph(self._live)
        if self._changed:
            self._check_agents()
            roster, unheard = self.roster, set(self.batch.seat[self.batch.hears_nobody].tolist())
            if self._rewired and self._live:
                with at("model.graph"):
                    roster.rewire([self._live.read(self._nodes, self._seats)])
            roster.present = np.isin(np.arange(len(self._nodes)), list(self._seats.values()))
            wirings = roster.wirings
            roster.connect_new_listeners()
            self._rewired |= roster.wirings is not wirings or bool(
                roster.closed[self.batch.seats].any()
            )
            self._changed = False
            self.simulation.follow_roster()
            self._rewired = False
            if seats := set(self.batch.seat[self.batch.hears_nobody].tolist()) - unheard:
                logging.getLogger("tradita").warning(
                    "These nodes now hear nobody, and are left out of the learners: %s.",
                    some([str(self._nodes[seat]) for seat in sorted(seats)]),
                )
        if self._unrecorded:
            description = SCRIPT + "; ".join(self._unrecorded)
            self.simulation.recorder.record_event(description, self.simulation.next_moment)
            self._unrecorded = {}

    def _remove_unlisted(self) -> None:
        """`model.agents.remove(agent)` tells nobody, and must do what `agent.remove()` does."""
        listed = self.model.agents
        for agent in [agent for agent in self.at_node.values() if agent not in listed]:
            listed.add(agent)
            agent.remove()

    def _read_graph(self, live: LiveGraph) -> None:
        """A node that is gone takes its agent along, and a new one gets an agent."""
        graph, attributes = live.graph, dict(live.changed_attributes())
        members = named_groups(self.roster.setup)
        meant = seating_attributes(members, graph) if attributes else ()

        def group_in(new: Mapping[str, Any]) -> Member | None:
            return None if (g := group_of(members, seating_of(new, meant))) is None else members[g]

        if live.edges_changed:
            self._changed = self._rewired = True
            self.note("changed the graph")
            for node in [node for node in self.at_node if node not in graph]:
                self.at_node[node].remove()
            known = {self._nodes[seat] for seat in self.batch.seats.tolist()}
            known.update(self._nodes[new.seat] for new in self.batch.newcomers)
            for node in [node for node in graph if node not in known]:
                with at(f"model.graph: node {node}"):
                    new = attributes.pop(node, {})
                    self._fill(node, group_in(new), own_settings(new))
        for node, new in attributes.items():
            if (agent := self.at_node.get(node)) is None:
                continue
            with at(f"model.graph: node {node}"):
                if (asked := group_in(new)) and asked[0].name != agent.group:
                    raise TraditaError("its role or group cannot change. Add another agent there")
                if keys := own_settings(new):
                    self.change(agent, keys)
        if attributes and not self._rewired:
            live.remember()

    def _fill(self, node: Hashable, member: Member | None, keys: dict[str, Any]) -> None:
        name, teacher = (member[0].name, member[1]) if member else (None, False)
        agent = self._blank_agent(self._group_named(name, "teacher" if teacher else "child"))
        self.admit(agent, node, name, keys)
        agent.__init__(self.model)

    def _check_agents(self) -> None:
        teaches, seats = self.roster.teaches, self._seats
        if not any(a.role == "teacher" or teaches[seats[n]] for n, a in self.at_node.items()):
            raise TraditaError(
                "no teacher is left. Add one with tradita.Teacher(model) before the next step"
            )
        for newcomer in self.batch.newcomers:
            node = self._nodes[newcomer.seat]
            if self._seats.get(node) == newcomer.seat and not self.graph.degree(node):
                raise TraditaError(
                    f"the new agent at node {node!r} has no edge. Add some to model.graph, or "
                    "remove the agent"
                )
