"""Additions to numba, which `tradita.agents.engine.jit` offers to the kernels."""

from collections.abc import Callable
from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.imputils import lower_getattr_generic, lower_setattr_generic
from numba.core.types.containers import BaseNamedTuple
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import intrinsic, models, register_model


class _Reference(types.Type):
    """A pointer to a named tuple, which numba would otherwise copy whole at every call.

    A field that is itself a named tuple is read as another such pointer.
    """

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
        field = dict(zip(reference.bundle.fields, reference.bundle.types, strict=True)).get(name)
        return _Reference(field) if isinstance(field, BaseNamedTuple) else field


@lower_getattr_generic(_Reference)
def _load_field(context: Any, builder: Any, reference: _Reference, pointer: Any, name: str) -> Any:
    position = reference.bundle.fields.index(name)
    field = cgutils.gep_inbounds(builder, pointer, 0, position)
    is_bundle = isinstance(reference.bundle.types[position], BaseNamedTuple)
    return field if is_bundle else builder.load(field)


@lower_setattr_generic(_Reference)
def _fill_field(context: Any, builder: Any, signature: Any, arguments: Any, name: str) -> None:
    """`update.ranks += ...` ends in an assignment, which fills the array that the field holds."""

    def fill(array: Any, values: Any) -> None:
        for k in range(len(array)):
            array[k] = values[k]

    reference, given = signature.args
    kind = reference.bundle.types[reference.bundle.fields.index(name)]
    field = _load_field(context, builder, reference, arguments[0], name)
    context.compile_internal(builder, fill, types.none(kind, given), [field, arguments[1]])


def reference_to(bundle: Any) -> Any:
    """Give the type that `refer` makes of a named tuple like this one."""
    return _Reference(numba.typeof(bundle))


def _call_address(typing_context: Any, address: Any, returned: Any, arguments: Any) -> Any:
    """Call the C function at an address. It must take just the types of this tuple."""

    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        values = cgutils.unpack_tuple(builder, given[2])
        kind = ir.FunctionType(context.get_value_type(returned.dtype), [v.type for v in values])
        return builder.call(builder.inttoptr(given[0], kind.as_pointer()), values)

    return returned.dtype(types.int64, returned, arguments), generate


def _refer(typing_context: Any, bundle: Any) -> Any:
    """Point to a named tuple. The pointer holds until the calling function returns."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return cgutils.alloca_once_value(builder, arguments[0])

    return _Reference(bundle)(bundle), generate


def _either(typing_context: Any, condition: Any, if_true: Any, if_false: Any) -> Any:
    """Choose between two integers with no branch, where a branch would often be mispredicted."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        chosen = builder.select(*arguments)
        chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
        return chosen

    return types.int64(types.boolean, types.int64, types.int64), generate


either: Callable[[Any, Any, Any], int] = intrinsic(_either)
refer: Callable[[Any], Any] = intrinsic(_refer)
call_address: Callable[[Any, Any, tuple], Any] = intrinsic(_call_address)
