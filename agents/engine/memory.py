"""Remembered steps down a hierarchy.

In OT a question about a tableau is settled by taking the constraints from the top down, and each
one narrows a set of candidates. Noisy hierarchies all differ, but they keep passing through the
same sets. So each step from a set under a constraint is remembered, with the set named by a 64-bit
hash. A step that is not there, or was overwritten, is simply worked out again.
"""

from typing import Any

import numpy as np

from tradita.agents.engine.jit import inline, signed
from tradita.agents.engine.streams import subkey

STEP = np.dtype([("key", "u8"), ("next", "u8")])
STEPS = 2**16
FORGOTTEN = -1
_ANSWERS = np.uint64(2**32)  # a `next` below this is no set, but the answer


@inline
def named(start: Any, members: np.ndarray) -> Any:
    """Name a set of candidates, whatever their order, within the question that `start` names."""
    total = start
    for member in members:
        total += subkey(start, member)
    return total | _ANSWERS


@inline
def remember(memory: np.ndarray, state: Any, constraint: int, next: Any) -> None:
    key = subkey(state, constraint)
    step = memory[key & np.uint64(STEPS - 1)]
    step.key, step.next = key, np.uint64(next)


@inline
def recall(memory: np.ndarray, state: Any, order: np.ndarray) -> int:
    """Follow the remembered steps down a hierarchy to their answer."""
    for constraint in order:
        key = subkey(state, constraint)
        step = memory[key & np.uint64(STEPS - 1)]
        if step.key != key:
            break
        state = step.next
        if state < _ANSWERS:
            return signed(state)
    return FORGOTTEN
