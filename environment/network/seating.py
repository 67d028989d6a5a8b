"""Seat the groups on a graph, and see that every learner has someone to hear."""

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
    # Groups that ask for a community choose first, and then those that ask for a position.
    turns = [(not g.settings.community, g.settings.place == "random") for g in groups]
    for g in sorted(np.flatnonzero(wanted).tolist(), key=turns.__getitem__):
        free = shuffled[group[shuffled] < 0]
        if groups[g].settings.community and wiring.homes is not None:
            free = free[wiring.homes[free] == groups[g].settings.community]
        # A node that only speaks can only be a teacher.
        anywhere = (hears | (degree == 0)) if groups[g].teacher else np.zeros(size)
        preference = {"hubs": -degree, "edge": degree, "random": anywhere}[groups[g].settings.place]
        group[free[np.argsort(preference[free], kind="stable")[: wanted[g]]]] = g
    return wiring.among(np.argsort(group, kind="stable"))


def reach_everyone(
    wiring: Wiring, teachers: int, listens: np.ndarray, peers: bool, rng: np.random.Generator
) -> Wiring:
    """Join to a teacher each part of a ready-made graph that no teacher's speech would reach."""
    size = len(wiring.nodes)
    if peers:
        part = connected_parts(size, wiring.speakers, wiring.listeners)
        cut_off = np.unique(part, return_index=True)[1]
        cut_off = cut_off[cut_off >= teachers]
        partners = rng.integers(teachers, size=len(cut_off))
        wiring = wiring.joined(cut_off, _from_home(wiring, cut_off, partners, teachers, rng))
    lonely = np.flatnonzero(wiring.hearing_nobody(listens, peers | (np.arange(size) < teachers)))
    others = np.where(lonely < teachers, teachers - 1, teachers)
    partners = np.floor(rng.random(len(lonely)) * others).astype(int)
    partners += (lonely < teachers) & (partners >= lonely)
    lonely, partners = lonely[partners < size], partners[partners < size]
    return wiring.joined(lonely, _from_home(wiring, lonely, partners, teachers, rng))


def _from_home(
    wiring: Wiring, places: np.ndarray, partners: np.ndarray, teachers: int,
    rng: np.random.Generator,
) -> np.ndarray:  # fmt: skip
    """Draw the partners again from the teachers of each place's community, where it has any."""
    if (homes := wiring.homes) is not None:
        for home in np.unique(homes[places]):
            near = np.flatnonzero(homes[:teachers] == home)
            for k in np.flatnonzero(homes[places] == home):
                if len(others := near[near != places[k]] if places[k] < teachers else near):
                    partners[k] = rng.choice(others)
    return partners
