"""What the events of a scenario do to its roster."""

import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tradita.agents.engine import streams
from tradita.agents.regrouping import refuse_idle
from tradita.agents.settings import FIXED_KEYS
from tradita.environment.change.roster import Regrouping, Roster
from tradita.environment.draws import REST, replicate_keys
from tradita.environment.network.graphs import MAX_EDGES
from tradita.environment.network.membership import named_groups, reached_by
from tradita.environment.network.wiring import Wiring
from tradita.environment.settings import DRAWN_KINDS, Event, Setup
from tradita.language.support.errors import TraditaError, at, refuse_above, some, unknown

SCRIPT = "script: "  # how the table of events begins a change that was made in Python


def in_order(setup: Setup) -> list[tuple[int, Event]]:
    """Give the events by their times, each with its number in the scenario."""
    return sorted(enumerate(setup.events, 1), key=lambda pair: pair[1].moment)


def absent_at_first(setup: Setup) -> list[str]:
    """Name the groups that are said to be absent, or that arrive without having left."""
    stated = (group for group, _ in named_groups(setup) if group.present is not None)
    arrives = {str(group.name): not group.present for group in stated}
    for _, event in in_order(setup):
        for name in *event.leave, *event.arrive:
            arrives.setdefault(name, name in event.arrive)
    return [name for name in arrives if arrives[name]]


def without_those_who_never_come(setup: Setup, awaited: Sequence[str]) -> Setup:
    """Mark these groups as absent, unless the setup itself says when they are there."""
    moving = {name for event in setup.events for name in (*event.leave, *event.arrive)}
    members, absent = named_groups(setup), set(awaited) - moving
    if not absent:
        return setup
    groups = [
        given.model_copy(update={"present": False})
        if named.name in absent and given.present is None
        else given
        for given, (named, _) in zip([*setup.teachers, *setup.children], members, strict=True)
    ]
    teachers = len(setup.teachers)
    return setup.model_copy(update={"teachers": groups[:teachers], "children": groups[teachers:]})


def in_words(event: Event) -> str:
    def part(names: Sequence[str | int]) -> str:
        return " + ".join(map(str, names))

    deeds = [f"{name} leave" for name in event.leave] + [f"{name} arrive" for name in event.arrive]
    deeds += [f"{key} = {_shown(value)}" for key, value in event.set.items()]
    deeds += [f"cut {part(event.cut[0])} from {part(event.cut[1])}"] if event.cut else []
    deeds += [f"join {part(event.join[0])} to {part(event.join[1])}"] if event.join else []
    return event.name or "; ".join(deeds)


def _shown(value: Any) -> str:
    """Write a value so that it does not depend on where files or objects lie."""
    if isinstance(value, str | os.PathLike):
        return Path(value).name.rpartition(".py:")[2]
    return getattr(value, "__name__", None) or str(value)


def carry_out(event: Event, number: int, roster: Roster) -> list[Regrouping]:
    """Change the roster, and give the changes of settings that living agents must follow."""
    with at(f"events.{event.name or number}"):
        _move_groups(event, roster)
        changes = set_keys(event.set, roster, founding=event.generation == 1)
        if event.cut:
            with at("cut"):
                roster.rewire([_cut(wiring, event.cut, roster) for wiring in roster.wirings])
        if event.join:
            with at("join"):
                _join(event, number, roster)
        roster.connect_new_listeners()
        return changes


def rehearse(roster: Roster) -> list[str]:
    """Carry every event out, to refuse a bad one before the run. Give what the user must know."""
    setup, notes = roster.setup, []
    for number, event in in_order(setup):
        with at(f"events.{event.name or number}"):
            if event.generation > setup.generations or event.round > setup.rounds:
                raise TraditaError(
                    f"generation {event.generation:,}, round {event.round:,} never comes: there "
                    f"are {setup.generations:,} generations of {setup.rounds:,} rounds"
                )
        edges, unheard = roster.wirings[0].weights, roster.hearing_nobody(roster.wirings[0])
        carry_out(event, number, roster)
        wiring = roster.wirings[0]
        if event.cut and not event.join and len(wiring.weights) == len(edges):
            notes.append(f"In replicate 1, the event '{in_words(event)}' finds no edge to cut.")
        if len(seats := np.flatnonzero(roster.hearing_nobody(wiring) & ~unheard)):
            names = some(wiring.names(seats))
            notes.append(
                f"After the event '{in_words(event)}' these nodes hear nobody, and are left out "
                f"of the learners: {names}."
            )
    return notes


def _move_groups(event: Event, roster: Roster) -> None:
    present, names = roster.present.copy(), [str(g.name) for g, _ in named_groups(roster.setup)]
    for name in *event.leave, *event.arrive:
        if name not in names:
            raise unknown("group", name, names)
        seats, arrives = roster.named([name]), name in event.arrive
        if not roster.closed.any() and (roster.present[seats] == arrives).all():
            state = "has no members" if not seats.any() else "is there" if arrives else "has left"
            raise TraditaError(f"the group '{name}' {state}")
        present[seats] = arrives
    if event.leave and not (present & roster.teaches).any():
        raise TraditaError("this leaves no teacher. Let others arrive in the same event")
    roster.present = present


def set_keys(settings: Mapping[str, Any], roster: Roster, founding: bool) -> list[Regrouping]:
    """While the teachers are the `founding` ones, those in a corpus's place have no grammar."""
    setup, keys = roster.setup, defaultdict[int, dict[str, Any]](dict)
    reached = []
    for key, value in settings.items():
        if key == "utterances":
            setup = Setup(**setup.settings(defaults=False) | {key: value})
        elif key == "network.peer_weight":
            if setup.network.shape == "everyone" and (setup.ages or not roster.rewired):
                raise TraditaError(
                    f"{key} would have no effect: no learner hears a child in this network"
                )
            network = setup.network.settings(defaults=False) | {"peer_weight": value}
            setup = Setup(**setup.settings(defaults=False) | {"network": network})
        elif key.startswith(("teachers.", "children.")):
            names, rest = reached_by(setup, key)
            if rest.partition(".")[0] in FIXED_KEYS:
                raise TraditaError(f"{key} cannot change in a run. Let a group leave or arrive")
            groups = [g for g in roster.in_use if roster.groups[g].settings.name in names]
            reached.append((rest, groups))
            for g in groups:
                keys[g][rest] = value
        else:
            raise TraditaError(
                f"{key} cannot change in a run. What can is utterances, network.peer_weight, and "
                "the keys of groups, such as teachers.slip"
            )
    changes = {}
    for g in keys:
        with at(roster.groups[g].settings.name):
            changes[g] = Regrouping(g, roster.copy_of(g, keys[g]), keys[g])
    for key, groups in reached:
        from_corpus = [
            founding and roster.groups[g].settings.production == "corpus" for g in groups
        ]
        copies = [roster.groups[changes[g].new] for g in groups]
        if not groups:
            raise TraditaError(f"{key}: the scenario has no such group")
        refuse_idle(key, list(zip(copies, from_corpus, strict=True)), keys[groups[0]])
    roster.setup = setup
    roster.regroup(list(changes.values()))
    return list(changes.values())


def _seats(part: Sequence[str | int], wiring: Wiring, roster: Roster) -> np.ndarray:
    """Mark the seats of a part of the graph, whether or not they are filled yet."""
    names = [str(group.name) for group, _ in named_groups(roster.setup)]
    seats, nodes = np.zeros(len(wiring.nodes), dtype=bool), None
    for name in part:
        if name in names:
            seats |= roster.named([str(name)])
        elif name in ("teachers", "children"):
            seats |= roster.teaches == (name == "teachers")
        elif isinstance(name, int) and wiring.homes is not None:
            if not 1 <= name <= (count := roster.setup.network.communities):
                raise TraditaError(f"there is no community {name}: they run from 1 to {count}")
            seats |= wiring.homes == name
        else:
            nodes = nodes or {str(node): seat for seat, node in enumerate(wiring.nodes)}
            if str(name) not in nodes:
                raise unknown("group or node", name, [*names, *nodes])
            seats[nodes[str(name)]] = True
    return seats & ~roster.closed


def _cut(wiring: Wiring, parts: Sequence[Sequence[str | int]], roster: Roster) -> Wiring:
    one, other = (_seats(part, wiring, roster) for part in parts)
    speakers, listeners = wiring.ends
    return wiring.only(~(one[speakers] & other[listeners] | other[speakers] & one[listeners]))


def _join(event: Event, number: int, roster: Roster) -> None:
    wirings = roster.wirings
    if event.bridges:  # each replicate draws its own
        wirings = wirings * (len(roster.replicates) // len(wirings))
    own = replicate_keys(roster.setup.seed, roster.setup.draws, roster.replicates, REST)
    keys = streams.key(own, 0, streams.NETWORK, number).tolist()
    joined = []
    for wiring, key in zip(wirings, keys, strict=False):
        one, other = (_seats(part, wiring, roster) & roster.present for part in event.join or ())
        pairs = _pairs(wiring, one, other, roster.listens, event.bridges, key)
        if (
            event.bridges
            and len(pairs) < event.bridges
            and roster.setup.network.kind in DRAWN_KINDS
        ):
            # A run must not fail by the luck of its graph, so pairs with an edge make up the rest.
            joinable = _pairs(wiring, one, other, roster.listens, None, key)
            pairs = np.union1d(pairs, np.setdiff1d(joinable, pairs)[: event.bridges - len(pairs)])
        if len(pairs) < (event.bridges or 1):
            raise TraditaError(
                f"these parts have only {len(pairs):,} pairs to join. Both must be there, one of "
                "them must learn, and a bridge needs a pair with no edge yet"
            )
        wiring = wiring.only(~np.isin(_pair_numbers(wiring, *wiring.ends), pairs))
        joined.append(wiring.joined(*np.divmod(pairs, len(wiring.nodes)), event.weight))
    roster.rewire(joined)


def _pair_numbers(wiring: Wiring, one: np.ndarray, other: np.ndarray) -> np.ndarray:
    return np.minimum(one, other) * len(wiring.nodes) + np.maximum(one, other)


def _pairs(
    wiring: Wiring, one: np.ndarray, other: np.ndarray, listens: np.ndarray, bridges: int | None,
    key: int,
) -> np.ndarray:  # fmt: skip
    """Number the pairs across two parts in which somebody listens: all, or so many new ones."""
    blocks = [
        (np.flatnonzero(one & listens), np.flatnonzero(other)),
        (np.flatnonzero(one & ~listens), np.flatnonzero(other & listens)),
    ]
    sizes = [len(left) * len(right) for left, right in blocks]
    taken = _pair_numbers(wiring, *wiring.ends) if bridges else np.empty(0, dtype=int)
    # Where the parts overlap, a pair may be drawn from both its ends, or be one agent twice.
    count = min(2 * (bridges + len(taken)) + len(one), sum(sizes)) if bridges else sum(sizes)
    refuse_above(MAX_EDGES, count, "edges")
    drawn = np.random.default_rng(key).choice(sum(sizes), count, replace=False)
    ends = np.empty((2, count), dtype=int)
    for (left, right), first, size in zip(blocks, (0, sizes[0]), sizes, strict=True):
        own = (first <= drawn) & (drawn < first + size)
        row, column = np.divmod(drawn[own] - first, max(len(right), 1))
        ends[:, own] = left[row], right[column]
    pairs = pd.unique(_pair_numbers(wiring, *ends[:, ends[0] != ends[1]]))
    return np.sort(pairs[~np.isin(pairs, taken)][:bridges])
