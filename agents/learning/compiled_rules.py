"""A user's rule under `@numba.njit`, which the kernels call by its address, without Python."""

import math
from functools import cache
from typing import Any

import numba
import numpy as np
from numba.core.errors import NumbaError
from numba.extending import is_jitted

from tradita.agents.engine.jit import reference_to
from tradita.agents.engine.streams import STREAM
from tradita.agents.learning.rules import Update
from tradita.language.support.errors import TraditaError


@cache
def _entry(rule: Any) -> Any:
    def apply(update: Update) -> int:
        """Give 1 for a failure. The kernel then lets Python repeat it, which can tell the user."""
        try:
            rule(update)
        except Exception:
            return 1
        return 0 if math.isfinite(update.ranks.sum()) else 1

    marks, stream = np.zeros(1), np.zeros(1, STREAM)[0]
    kind = reference_to(Update(marks, marks, marks, marks, marks, 0.0, False, False, stream))
    try:
        entry = numba.cfunc(numba.int64(kind))(apply)
    except NumbaError as error:
        raise TraditaError(
            f"numba cannot compile this rule. Without @njit it runs as Python. {error}"
        ) from None
    if any(it.return_type != numba.none for it in rule.nopython_signatures if it.args == (kind,)):
        raise TraditaError("a rule must change update.ranks in place, and return nothing")
    return entry


def address_of(rule: Any) -> int:
    """Give 0 for any other rule."""
    return _entry(rule).address if is_jitted(rule) else 0
