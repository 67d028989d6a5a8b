"""Seat the groups on a graph, and see that every learner has someone to hear."""

import math
from collections.abc import Sequence

import numpy as np

from tradita.agents.groups import ResolvedGroup
from tradita.environment.network.wiring import Wiring, connected_parts


def seat(
    wiring: Wiring, groups: Sequence[ResolvedGroup], pinned: np.ndarray, rng: np.random.Generator
) -> Wiring:
    """Give each group its nodes. `pinned` holds each node's group, or -1 if it is free."""
    size, group = len(wiring.nodes), pinned.copy()
    degree = np.bincount(wiring.speakers, wiring.weights, size)
    hears = np.bincount(wiring.listeners, minlength=size) > 0
    wanted = np.array([g.settings.count for g in groups])
    wanted -= np.bincount(pinned[pinned >= 0], minlength=len(groups))
    shuffled = rng.permutation(size)
    # Groups that ask for a position choose first.
    for g in sorted(
        np.flatnonzero(wanted).tolist(), key=lambda g: groups[g].settings.place == "random"
    ):
        free = shuffled[group[shuffled] < 0]
        # A node that only speaks can only be a teacher.
        anywhere = (hears | (degree == 0)) if groups[g].teacher else np.zeros(size)
        preference = {"hubs": -degree, "edge": degree, "random": anywhere}[groups[g].settings.place]
        group[free[np.argsort(preference[free], kind="stable")[: wanted[g]]]] = g
    return wiring.seated(np.argsort(group, kind="stable"))


def reach_everyone(
    wiring: Wiring, teachers: int, listens: np.ndarray, peers: bool, rng: np.random.Generator
) -> Wiring:
    """Join to a teacher each part of a ready-made graph that no teacher's speech would reach."""
    size = len(wiring.nodes)
    if peers:
        part = connected_parts(size, wiring.speakers, wiring.listeners)
        cut_off = np.unique(part, return_index=True)[1]
        cut_off = cut_off[cut_off >= teachers]
        wiring = wiring.joined(cut_off, rng.integers(teachers, size=len(cut_off)))
    lonely = hearing_nobody(wiring, teachers, listens, peers)
    others = np.where(lonely < teachers, teachers - 1, teachers)
    partner = np.floor(rng.random(len(lonely)) * others).astype(int)
    partner += (lonely < teachers) & (partner >= lonely)
    return wiring.joined(lonely[partner < size], partner[partner < size])


def hearing_nobody(wiring: Wiring, teachers: int, listens: np.ndarray, peers: bool) -> np.ndarray:
    heard = wiring.listeners[wiring.speakers < (math.inf if peers else teachers)]
    return np.flatnonzero(listens & (np.bincount(heard, minlength=len(listens)) == 0))
