"""Rows of weighted choices, each drawn from in constant time by Walker's alias method."""

from typing import Any, NamedTuple

import numpy as np

from tradita.agents.jit import Record, inline, kernel
from tradita.agents.streams import uniform

_SLOT = np.dtype([("weight", "f8"), ("keep", "f8"), ("item", "u4"), ("alias", "u4")], align=True)


class Choices(NamedTuple):
    """Row r holds `slots[first[r] : first[r + 1]]`, whose weights sum to 1."""

    first: np.ndarray
    slots: np.ndarray

    def row(self, row: int) -> tuple[np.ndarray, np.ndarray]:
        """Give a row's items and their probabilities."""
        slots = self.slots[self.first[row] : self.first[row + 1]]
        return slots["item"].astype(int), slots["weight"]


def choices(count: int, rows: Any, items: Any, weights: Any) -> Choices:
    """Make `count` rows from parallel lists of row, item and weight, in any order."""
    rows, weights = np.asarray(rows, dtype=np.int64), np.asarray(weights, dtype=float)
    kept = np.flatnonzero(weights > 0)
    kept = kept[np.argsort(rows[kept], kind="stable")]
    rows, weights = rows[kept], weights[kept]
    sizes = np.bincount(rows, minlength=count)
    slots = np.zeros(len(kept), _SLOT)
    slots["weight"] = weights / np.bincount(rows, weights, count)[rows]
    slots["item"] = np.asarray(items)[kept]
    made = Choices(np.concatenate([[0], np.cumsum(sizes)]).astype(np.uint32), slots)
    _pair_slots(made, np.empty(sizes.max(initial=0), dtype=np.int64))
    return made


@kernel
def _pair_slots(table: Choices, stack: np.ndarray) -> None:
    """Fill each light slot up with a share of a heavy one. The two stacks grow towards each other."""
    for row in range(len(table.first) - 1):
        slots = table.slots[table.first[row] : table.first[row + 1]]
        n = len(slots)
        light, heavy = 0, n
        for k in range(n):
            slots[k].keep, slots[k].alias = slots[k].weight * n, slots[k].item
            if slots[k].keep < 1:
                stack[light] = k
                light += 1
            else:
                heavy -= 1
                stack[heavy] = k
        while light > 0 and heavy < n:
            filled, donor = slots[stack[light - 1]], slots[stack[heavy]]
            filled.alias = donor.item
            donor.keep -= 1 - filled.keep
            if donor.keep < 1:
                stack[light - 1] = stack[heavy]
                heavy += 1
            else:
                light -= 1


@inline
def size(table: Choices, row: int) -> int:
    return int(np.int64(table.first[row + 1]) - np.int64(table.first[row]))


@inline
def choose(table: Choices, row: int, stream: Record) -> Any:
    n = size(table, row)
    if n == 1:
        return np.int64(table.slots[table.first[row]].item)
    spot = uniform(stream) * n
    k = np.uint32(spot)
    slot = table.slots[table.first[row] + k]
    item, alias = np.int64(slot.item), np.int64(slot.alias)
    return item + (alias - item) * (spot - k >= slot.keep)  # arithmetic: a branch would mispredict
