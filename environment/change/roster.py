"""Who is in a community, with which settings, and who hears whom.

Every agent that a run ever has gets a *seat*: first those of the plan, and then any that a script
adds. A seat keeps its edges while it is empty. Events and scripts both change a run by changing
its roster, and the simulation then follows that.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from tradita.agents.groups import ResolvedGroup, check_succession
from tradita.agents.regrouping import changed_group
from tradita.environment.network.graphs import MAX_EDGES
from tradita.environment.network.wiring import Wiring, connected_parts
from tradita.environment.settings import Setup
from tradita.language.language import Language
from tradita.language.support.errors import refuse_above


class Regrouping(NamedTuple):
    """A change of settings: the members of one group move to its changed copy."""

    old: int
    new: int
    keys: Mapping[str, Any]


class Roster:
    """A group that changes is copied under a new number, and keeps its name."""

    def __init__(
        self, setup: Setup, language: Language, groups: Sequence[ResolvedGroup],
        replicates: Sequence[int], wirings: list[Wiring],
    ) -> None:  # fmt: skip
        self.setup, self.language, self.replicates = setup, language, replicates
        self.groups, self.in_use = list(groups), dict.fromkeys(range(len(groups)))
        counts = np.array([group.settings.count for group in groups])
        self.seat_groups = np.arange(len(groups)).repeat(counts)
        self.first_seats: list[int] = (counts.cumsum() - counts).tolist()  # for each group
        self.present = np.ones(len(self.seat_groups), dtype=bool)
        self.closed = ~self.present  # seats that a script has taken away, for good
        self.wirings = wirings  # between seats: one for each replicate, or one for all
        self.rewired = False
        self.history: list[str] = []  # the changes so far, in words
        self._copies: dict[tuple[int, str], int] = {}
        self._origins = list(self.in_use)  # for each group: the plan's group that it comes from
        self._have_listened = self.listens

    def _by_seat(self, values: Iterable[Any]) -> np.ndarray:
        return np.array(list(values))[self.seat_groups]

    @property
    def teaches(self) -> np.ndarray:
        """Mark the teachers' seats. Under overlapping ages, these are the seats of the founders."""
        return self._by_seat(group.teacher for group in self.groups)

    @property
    def learns(self) -> np.ndarray:
        return self._by_seat(bool(group.settings.learns) for group in self.groups)

    @property
    def listens(self) -> np.ndarray:
        """Which seats need someone to hear. With overlapping ages, each has a child in time."""
        return self.learns | ~self.teaches | (self.setup.ages is not None)

    @property
    def judged(self) -> np.ndarray:
        """Mark the children who learn; or else all who learn, or the children.

        Teachers who do not learn stand in only where there never were any children.
        """
        child, learns = self.present & ~self.teaches, self.present & self.learns
        teachers = self.present & self.teaches.all()
        return next(filter(np.any, (learns & child, learns, child)), teachers)

    def named(self, names: Iterable[str]) -> np.ndarray:
        """Mark the seats of these groups."""
        wanted = set(names)
        return self._by_seat(group.settings.name in wanted for group in self.groups) & ~self.closed

    def hearing_nobody(self, wiring: Wiring) -> np.ndarray:
        """Mark the agents who should listen, but whom a wiring lets hear nobody."""
        # Under overlapping ages, any neighbour is a teacher in time.
        peers = self.setup.network.peer_weight > 0 or self.setup.ages is not None
        audible = self.present & (self.teaches | peers)
        return wiring.hearing_nobody(self.listens & self.present, audible)

    def copy_of(self, g: int, keys: Mapping[str, Any]) -> int:
        """Give the number of a group's copy with these keys set."""
        given = self.groups[g].given.with_keys(keys)
        code = [id(it) for it in (given.agent, given.rule, given.production) if callable(it)]
        production = self.groups[g].settings.production
        mark = self._origins[g], repr((given.settings(False), production, code))
        if mark not in self._copies:
            group = changed_group(self.groups[g], keys, self.language, self.setup.fit)
            if self.setup.generations > 1 or self.setup.ages:
                others = (self.groups[k] for k in self.in_use)
                partners = [other for other in others if other.teacher != group.teacher]
                check_succession([group, *partners], self.language)
            self._copies[mark] = len(self.groups)
            self.groups.append(group)
            self.first_seats.append(self.first_seats[g])
            self._origins.append(self._origins[g])
        return self._copies[mark]

    def regroup(self, changes: Sequence[Regrouping], seat: int | None = None) -> None:
        """Change the settings of whole groups, or of one seat."""
        numbers = renumbering(changes, len(self.groups))
        if seat is None:
            self.seat_groups = numbers[self.seat_groups]
            self.in_use = dict.fromkeys(numbers[list(self.in_use)].tolist())
        else:
            self.seat_groups[seat] = numbers[self.seat_groups[seat]]
            for change in changes:
                self.use(change.new)

    def use(self, g: int) -> None:
        """Note that somebody has this group, so that a change of all with its name reaches it."""
        self.in_use[g] = None

    def add_seat(self, g: int) -> int:
        """Add an empty seat. The wirings must be given its node before it is filled."""
        self.use(g)
        self.seat_groups = np.append(self.seat_groups, g)
        self.present, self.closed = np.append(self.present, False), np.append(self.closed, False)
        self._have_listened = np.append(self._have_listened, True)
        return len(self.seat_groups) - 1

    def rewire(self, wirings: list[Wiring]) -> None:
        refuse_above(MAX_EDGES, max(len(wiring.weights) for wiring in wirings), "edges")
        self.wirings, self.rewired = wirings, True

    def connect_new_listeners(self) -> None:
        """Households have no edges to a teacher who does not learn. Add them once that one does."""
        woken, shape = self.listens & ~self._have_listened, self.setup.network.shape
        self._have_listened |= woken
        if woken.any() and shape in ("everyone", "complete", "families"):
            self.wirings = [self._with_household(wiring, woken) for wiring in self.wirings]

    def _with_household(self, wiring: Wiring, woken: np.ndarray) -> Wiring:
        size, shape = len(woken), self.setup.network.shape
        together = shape != "families" and not self.rewired
        home = np.zeros(size) if together else connected_parts(size, *wiring.ends)
        audible = self.teaches | (shape != "everyone")
        listeners = np.flatnonzero(wiring.hearing_nobody(woken, audible))
        refuse_above(MAX_EDGES, len(listeners) * audible.sum() * together, "edges")
        heard = [np.flatnonzero(audible & (home == home[seat])) for seat in listeners]
        speakers = np.concatenate([listeners[:0], *heard])
        listeners = listeners.repeat(list(map(len, heard)))
        others = speakers != listeners
        return wiring.with_edges(speakers[others], listeners[others], 1.0)


def renumbering(changes: Sequence[Regrouping], groups: int) -> np.ndarray:
    """Give each group's number after these changes."""
    numbers = np.arange(groups)
    for change in changes:
        numbers[change.old] = change.new
    return numbers
