"""Fit a scenario's groups to a user's graph, whose nodes may say who they are."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import Any

import networkx as nx
import numpy as np

from tradita.agents.settings import FIXED_KEYS, SCHEDULE_KEYS, Group
from tradita.environment.network.edges import note
from tradita.environment.settings import Setup
from tradita.language.support.errors import TraditaError, at, some, unknown
from tradita.language.support.sections import one_of
from tradita.language.tableau import one_spelling

Member = tuple[Group, bool]  # a group's settings, and whether its agents are teachers
_ROLES = {"teacher": True, "teachers": True, "child": False, "children": False}

# A graph is data, so its nodes may not name code or other files.
_NODE_KEYS = set(Group.model_fields) - set(FIXED_KEYS)


def named_groups(setup: Setup) -> list[Member]:
    members = []
    for section, groups in ("teachers", setup.teachers), ("children", setup.children):
        for k, group in enumerate(groups, 1):
            name = group.name or (section if len(groups) == 1 else f"{section} {k}")
            members.append((group.model_copy(update={"name": name}), section == "teachers"))
    names = [group.name for group, _ in members]
    if twice := [name for name in names if names.count(name) > 1]:
        raise TraditaError(f"two groups have the name '{twice[0]}'")
    return members


def reached_by(setup: Setup, key: str) -> tuple[list[str], str]:
    """Name the groups that a key such as teachers.2.slip reaches, and give the rest of the key."""
    section, _, key = key.partition(".")
    head, _, rest = key.partition(".")
    names = [str(g.name) for g, teacher in named_groups(setup) if teacher == _ROLES[section]]
    for k, name in enumerate(names, 1):
        if rest and head in (str(k), name):
            return [name], rest
    if rest and head not in Group.model_fields:
        raise unknown("group", head, names)
    return names, key


def fit_to_graph(members: list[Member], graph: nx.Graph) -> tuple[list[Member], np.ndarray]:
    """Give the groups with the counts that the graph implies, and each node's group or -1.

    Teachers keep their counts unless nodes are marked as teachers. Children fill the rest.
    """
    members, variants = list(members), dict[tuple[int, str], int]()
    declared = len(members)
    pinned, origin = np.full(len(graph), -1), list(range(declared))
    marked, meant = {}, seating_attributes(members, graph)
    for node, attributes in graph.nodes(data=True):
        with at(f"node {node}"):
            marked[node] = group_of(members, seating_of(attributes, meant))
    marked |= _listed_nodes(members, graph)
    has_teachers = any(g is not None and members[g][1] for g in marked.values())
    for k, (node, attributes) in enumerate(graph.nodes(data=True)):
        g, own = marked[node], own_settings(attributes)
        with at(f"node {node}"):
            if own and g is None:
                if not has_teachers:
                    raise TraditaError(f"it sets {next(iter(own))}, so it needs a role or a group")
                g = _first(members, teacher=False)
            if own and g is not None:
                if (g, repr(own)) not in variants:
                    variants[g, repr(own)] = len(members)
                    members.append((members[g][0].with_keys(own), members[g][1]))
                    origin.append(g)
                g = variants[g, repr(own)]
        pinned[k] = -1 if g is None else g

    teacher = np.array([is_teacher for _, is_teacher in members])
    counts = np.bincount(pinned[pinned >= 0], minlength=len(members))
    asked = np.array([group.count * (g < declared) for g, (group, _) in enumerate(members)])
    if not has_teachers:
        counts += asked * teacher
    left = len(graph) - counts.sum()
    if left < 0 or (left and teacher.all()):
        raise TraditaError(
            f"the graph has {len(graph)} nodes, and there are {counts.sum()} agents for them"
        )
    if left:
        taken = np.bincount(origin, counts, len(members))
        shares = np.maximum(asked - taken, 0) * ~teacher
        shares[_first(members, teacher=False)] += not shares.any()
        counts += np.diff(np.rint(shares.cumsum() / shares.sum() * left), prepend=0).astype(int)

    order = np.argsort(~teacher, kind="stable")
    fitted = [
        (members[g][0].model_copy(update={"count": int(counts[g])}), members[g][1]) for g in order
    ]
    return fitted, np.where(pinned >= 0, np.argsort(order)[pinned], -1)


def seating_attributes(members: list[Member], graph: nx.Graph) -> set[str]:
    """Say whether `role` and `group` are meant for Tradita. A data set may have its own."""
    meant, names = set(), {str(group.name).casefold() for group, _ in members}
    for attribute, known in ("role", set(_ROLES)), ("group", names | set(_ROLES)):
        values = {
            str(value).strip().casefold()
            for _, attributes in graph.nodes(data=True)
            for key, value in attributes.items()
            if str(key).casefold() == attribute and value != ""
        }
        if values & known:
            meant.add(attribute)
        elif values:
            note(
                graph,
                f"The nodes' '{attribute}' was left aside: its values ({some(sorted(values))}) "
                f"are none of {some(sorted(known))}.",
            )
    return meant


def seating_of(attributes: Mapping[str, Any], meant: Collection[str]) -> dict[str, Any]:
    return {str(k).casefold(): v for k, v in attributes.items() if str(k).casefold() in meant}


def _listed_nodes(members: list[Member], graph: nx.Graph) -> dict[Any, int]:
    """Give the group of each node that the scenario names."""
    # A node also answers to its id, name or label, unless another has that too.
    aliases = defaultdict(set)
    for node, attributes in graph.nodes(data=True):
        for key in filter(lambda key: str(key).casefold() in ("id", "name", "label"), attributes):
            aliases[str(attributes[key])].add(node)
    nodes = {alias: next(iter(found)) for alias, found in aliases.items() if len(found) == 1}
    nodes, listed = nodes | {str(node): node for node in graph}, dict[Any, int]()
    spelling = one_spelling()
    nodes = {spelling(name): node for name, node in nodes.items()}
    for g, (group, _) in enumerate(members):
        for name in map(spelling, map(str, group.nodes or ())):
            if name not in nodes:
                raise unknown("node", name, nodes)
            if listed.setdefault(nodes[name], g) != g:
                raise TraditaError(f"the node '{name}' is listed in two groups")
    return listed


def _first(members: list[Member], teacher: bool) -> int:
    for g, (_, is_teacher) in enumerate(members):
        if is_teacher == teacher:
            return g
    raise TraditaError(f"the scenario has no group of {'teachers' if teacher else 'children'}")


def group_of(members: list[Member], attributes: Mapping[str, Any]) -> int | None:
    role = attributes.get("role") or None
    teacher = None if role is None else _ROLES[one_of("role", role, _ROLES)]
    # Only text is taken for a group's name, because graphs often number their clusters.
    if isinstance(name := attributes.get("group"), str) and name and not name.isdigit():
        names = {str(group.name).casefold(): g for g, (group, _) in enumerate(members)}
        if name.casefold() in _ROLES and name.casefold() not in names:
            return _first(members, _ROLES[name.casefold()])
        g = names[one_of("group", name, names)]
        if teacher not in (None, members[g][1]):
            raise TraditaError(f"its role is {role}, but its group is '{name}'")
        return g
    return None if teacher is None else _first(members, teacher)


def own_settings(attributes: Mapping[str, Any]) -> dict[str, Any]:
    """Pick out the attributes of a node that are settings of its agent."""
    own = {}
    for key, value in sorted(attributes.items(), key=lambda item: str(item[0])):
        head, dot, rest = str(key).partition(".")
        head = head.casefold()
        if head in SCHEDULE_KEYS:
            head, dot, rest = "annealing", ".", head
        if head in _NODE_KEYS and value != "":
            if isinstance(value, str) and (".py:" in value or head == "mishearing"):
                raise TraditaError(
                    f"a node's {key} cannot name a file. Put it in a group of the scenario"
                )
            own[head + dot + rest] = value
    return own
