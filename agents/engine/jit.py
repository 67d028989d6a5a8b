"""How kernels are compiled.

A `kernel` is called from Python; a `routine` or an `inline` only from other compiled code. None
allocates or counts references, and all release the GIL, so threads run them side by side.
"""

import hashlib
import os
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
import numpy as np
import platformdirs
from numba.core.compiler_lock import global_compiler_lock
from numba.extending import register_jitable

from tradita.agents.engine import lowering

call_address, either = lowering.call_address, lowering.either
refer, reference_to = lowering.refer, lowering.reference_to

Record = Any  # one element of a structured array; kernels change its fields in place
# Numba gives a float for a signed plus an unsigned integer, so kernels convert first.
signed: Callable[[Any], int] = np.int64  # type: ignore[assignment]

# Kernels, each with the process that is putting it in the cache.
BEING_COMPILED: dict[Any, Any] = {}

_OPTIONS = {"_nrt": False, "error_model": "numpy"}
_ROUTINE: dict[str, Any] = {**_OPTIONS, "no_cfunc_wrapper": True}
with suppress(ImportError):
    from tradita.agents.engine.linking import RoutineCompiler

    _ROUTINE["pipeline_class"] = RoutineCompiler


@cache
def _cache_folder() -> str | None:
    """Name the cache after the layers that have kernels: numba misses an edit in a callee."""
    digest = hashlib.sha256(f"{numba.__version__} {numba.config.BOUNDSCHECK}".encode())
    for layer in "language", "agents", "environment":
        package = Path(__file__).parents[2] / layer
        for path in sorted(package.rglob("*.py")):
            digest.update(path.relative_to(package).as_posix().encode() + path.read_bytes())
    base = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("tradita")
    folder = Path(base, digest.hexdigest()[:16])
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return None
    return str(folder)


@contextmanager
def _in_own_cache() -> Iterator[bool]:
    """Let numba use that folder meanwhile, and say whether there is one."""
    folder, usual = _cache_folder(), numba.config.CACHE_DIR
    numba.config.CACHE_DIR = folder or usual
    try:
        yield bool(folder)
    finally:
        numba.config.CACHE_DIR = usual


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that Python calls, and keep the machine code in the cache."""
    with _in_own_cache() as cached:
        return numba.njit(nogil=True, cache=cached, no_cfunc_wrapper=True, **_OPTIONS)(function)


@cache
def _c_function(function: Callable[..., Any], signature: Any) -> Any:
    with _in_own_cache() as cached:
        return numba.cfunc(signature, cache=cached, **_OPTIONS)(function)


def compiled_apart(function: Callable[..., Any], signature: Any) -> int:
    """Compile a function for `call_address`. A routine would be compiled anew for each kernel."""
    with global_compiler_lock:
        return _c_function(function, signature).address


def is_missing_from_cache(function: Any) -> bool:
    """False also if there is no cache that could come to hold the kernel."""
    folder = _cache_folder()
    return bool(folder) and not any(Path(str(folder)).rglob(f"*.{function.__name__}-*.nbi"))


def direct(function: Any) -> Callable[..., Any]:
    """Call a kernel without working out its arguments' types each time. They must not change."""
    entries: list[Callable[..., Any]] = []

    def call(*arguments: Any) -> Any:
        if not entries:
            if function in BEING_COMPILED:
                BEING_COMPILED[function].wait()
            entries.append(function.compile(tuple(map(numba.typeof, arguments))))
        return entries[0](*arguments)

    return call


def routine[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that stays a call of its own, whatever its caller is."""
    return register_jitable(forceinline=False, **_ROUTINE)(function)


def inline[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function into each of its callers."""
    return register_jitable(forceinline=True, **_ROUTINE)(function)


def reduction[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a loop over finite numbers whose order does not matter, so that it vectorises."""
    return register_jitable(forceinline=False, fastmath=True, **_ROUTINE)(function)


def view[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that returns a slice. Numba allows that only by pasting the body in."""
    return numba.njit(inline="always")(function)


@inline
def index(number: Any) -> int:
    """Tell the compiler that a number is not negative, so that it indexes without a test."""
    return signed(np.uint32(number))


def switch(routines: Sequence[Callable[[Any], None]]) -> Callable[[int, Any], None]:
    """Make a routine that calls the one at a given position. Compiled code cannot index a list."""
    first = routines[0]
    later = switch(routines[1:]) if len(routines) > 1 else _do_nothing

    @inline
    def call(position: int, argument: Any) -> None:
        if position == 0:
            first(argument)
        else:
            later(position - 1, argument)

    return call


@inline
def _do_nothing(position: int, argument: Any) -> None:
    pass
