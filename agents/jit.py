"""How kernels are compiled.

A `kernel` is called from Python; a `routine` or an `inline` only from other compiled code. None
allocates or counts references, and all release the GIL, so threads run them side by side.
"""

import hashlib
import os
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numba
import platformdirs
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.imputils import lower_getattr_generic
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import intrinsic, models, register_jitable, register_model

Record = Any  # one element of a structured array; kernels change its fields in place
Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"_nrt": False, "error_model": "numpy"}


@cache
def _cache_folder() -> str | None:
    """Name the cache after all kernel sources: numba alone misses an edit in another file."""
    digest = hashlib.sha256(f"{numba.__version__} {numba.config.BOUNDSCHECK}".encode())
    root = Path(__file__).parent.parent
    for path in sorted([*root.glob("agents/*.py"), *root.glob("environment/*.py")]):
        if b"tradita.agents.jit" in (source := path.read_bytes()):
            digest.update(source)
    base = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("tradita")
    folder = Path(base, digest.hexdigest()[:16])
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return None
    return str(folder)


def kernel(function: Function) -> Function:
    folder, usual = _cache_folder(), numba.config.CACHE_DIR
    numba.config.CACHE_DIR = folder or usual
    try:
        options = {"nogil": True, "cache": bool(folder), "no_cfunc_wrapper": True, **_OPTIONS}
        return numba.njit(**options)(function)
    finally:
        numba.config.CACHE_DIR = usual


def routine(function: Function) -> Function:
    return register_jitable(no_cfunc_wrapper=True, **_OPTIONS)(function)


def inline(function: Function) -> Function:
    return register_jitable(no_cfunc_wrapper=True, forceinline=True, **_OPTIONS)(function)


def view(function: Function) -> Function:
    """For a function that returns a slice: without reference counts, it must be pasted in whole."""
    return numba.njit(inline="always")(function)


class _Reference(types.Type):
    """A pointer to a named tuple, which numba would otherwise copy whole at every call."""

    def __init__(self, bundle: Any) -> None:
        self.bundle = bundle
        super().__init__(f"Reference({bundle})")

    @property
    def mangling_args(self) -> tuple[str, tuple[()]]:
        return self.bundle.instance_class.__name__, ()


@register_model(_Reference)
class _ReferenceModel(models.PrimitiveModel):
    def __init__(self, manager: Any, reference: _Reference) -> None:
        pointer = manager.lookup(reference.bundle).get_value_type().as_pointer()
        super().__init__(manager, reference, pointer)


@infer_getattr
class _ReferenceFields(AttributeTemplate):
    key = _Reference

    def generic_resolve(self, reference: _Reference, name: str) -> Any:
        return dict(zip(reference.bundle.fields, reference.bundle.types, strict=True)).get(name)


@lower_getattr_generic(_Reference)
def _load_field(context: Any, builder: Any, reference: _Reference, pointer: Any, name: str) -> Any:
    return builder.load(cgutils.gep_inbounds(builder, pointer, 0, reference.bundle.fields.index(name)))


def _refer(typing_context: Any, bundle: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return cgutils.alloca_once_value(builder, arguments[0])

    return _Reference(bundle)(bundle), generate


def _call_python(typing_context: Any, address: Any, what: Any, row: Any, i: Any, form: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        word = ir.IntType(64)
        function = builder.inttoptr(arguments[0], ir.FunctionType(word, [word] * 4).as_pointer())
        return builder.call(function, arguments[1:])

    return types.int64(*[types.int64] * 5), generate


refer: Callable[[Any], Any] = intrinsic(_refer)
call_python: Callable[..., int] = intrinsic(_call_python)
