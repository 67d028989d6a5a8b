"""Rows of weighted choices, each drawn from in constant time by Walker's alias method."""

from typing import Any, NamedTuple

import numpy as np

from tradita.agents.engine.jit import Record, either, inline, kernel, signed, view
from tradita.agents.engine.streams import bits

_ONE = 2**40  # the unit of `keep`
_SLOT = np.dtype([("weight", "f8"), ("keep", "i8"), ("item", "u4"), ("alias", "u4")], align=True)


class AliasTables(NamedTuple):
    """Row r holds `slots[first[r] : first[r + 1]]`, whose weights sum to 1."""

    first: np.ndarray
    slots: np.ndarray

    def row(self, row: int) -> tuple[np.ndarray, np.ndarray]:
        """Give a row's items and their probabilities."""
        slots = self.slots[self.first[row] : self.first[row + 1]]
        return slots["item"].astype(int), slots["weight"]


def alias_tables(count: int, rows: Any, items: Any, weights: Any) -> AliasTables:
    """Make `count` rows from parallel lists of row, item and weight, in any order."""
    rows, weights = np.asarray(rows, dtype=np.int64), np.asarray(weights, dtype=float)
    kept = np.flatnonzero(weights > 0)
    kept = kept[np.argsort(rows[kept], kind="stable")]
    rows, weights = rows[kept], weights[kept]
    sizes = np.bincount(rows, minlength=count)
    slots = np.zeros(len(kept), _SLOT)
    slots["weight"] = weights / np.bincount(rows, weights, count)[rows]
    slots["item"] = np.asarray(items)[kept]
    made = AliasTables(np.concatenate([[0], np.cumsum(sizes)]).astype(np.uint32), slots)
    _pair_slots(made, np.empty(sizes.max(initial=0), dtype=np.int64))
    return made


@view
def slots_of(table: AliasTables, row: int) -> np.ndarray:
    return table.slots[table.first[row] : table.first[row + 1]]


@kernel
def _pair_slots(table: AliasTables, stack: np.ndarray) -> None:
    """Top each light slot up from a heavy one. `stack` holds light and heavy slots at its ends."""
    for row in range(len(table.first) - 1):
        slots = slots_of(table, row)
        n = len(slots)
        light, heavy = 0, n
        for k in range(n):
            slots[k].keep, slots[k].alias = int(slots[k].weight * n * _ONE + 0.5), k
            if slots[k].keep < _ONE:
                stack[light] = k
                light += 1
            else:
                heavy -= 1
                stack[heavy] = k
        while light > 0 and heavy < n:
            filled, donor = slots[stack[light - 1]], slots[stack[heavy]]
            filled.alias = stack[heavy]
            donor.keep -= _ONE - filled.keep
            if donor.keep < _ONE:
                stack[light - 1] = stack[heavy]
                heavy += 1
            else:
                light -= 1


@inline
def row_size(table: AliasTables, row: int) -> int:
    return int(signed(table.first[np.uint32(row + 1)]) - signed(table.first[np.uint32(row)]))


@inline
def choose_slot(slots: np.ndarray, stream: Record) -> Any:
    """Scale 40 random bits by the number of slots. The fraction left over decides on the alias."""
    spot = (bits(stream) >> np.uint64(24)) * np.uint64(len(slots))
    k = signed(spot >> np.uint64(40))
    slot = slots[np.uint32(k)]
    kept = signed(spot & np.uint64(_ONE - 1)) < slot.keep
    return np.uint32(either(kept, k, slot.alias))


@inline
def choose(table: AliasTables, row: int, stream: Record) -> int:
    slots = table.slots[table.first[np.uint32(row)] : table.first[np.uint32(row + 1)]]
    return signed(slots[choose_slot(slots, stream)].item)


@inline
def add_weights(table: AliasTables, row: int, first_item: int, out: np.ndarray) -> None:
    """Add each item's weight to `out`, which starts at `first_item`."""
    for slot in slots_of(table, row):
        out[slot.item - first_item] += slot.weight
