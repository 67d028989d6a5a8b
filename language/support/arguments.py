"""Check the arguments of public functions, so that a wrong one gets a `TraditaError`."""

import inspect
import os
import reprlib
from annotationlib import Format
from collections.abc import Callable
from functools import cache, wraps
from typing import Annotated, Any, get_type_hints

from pydantic import AfterValidator, Field, TypeAdapter, ValidationError

from tradita.language.support.errors import TraditaError
from tradita.language.support.sections import possible_path

Count = Annotated[int, Field(ge=1)]
Seed = Annotated[int, Field(ge=0, lt=2**63)]
Replicate = Annotated[int, Field(ge=1, lt=2**31)]
FilePath = Annotated[str | os.PathLike, AfterValidator(possible_path)]


def checked[Function: Callable[..., Any]](function: Function) -> Function:
    """Hold each argument to its annotation. Harmless conversions are made, as of 1e4 to 10000."""
    signature = inspect.signature(function, annotation_format=Format.FORWARDREF)
    hints = cache(lambda: get_type_hints(function, include_extras=True))

    @wraps(function)
    def call(*arguments: Any, **keywords: Any) -> Any:
        bound = signature.bind(*arguments, **keywords)
        for name, value in bound.arguments.items():
            parameter = signature.parameters[name]
            gathers = parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
            if name in hints() and not gathers and value is not parameter.default:
                bound.arguments[name] = checked_value(name, hints()[name], value)
        return function(*bound.args, **bound.kwargs)

    return call  # type: ignore[return-value]


def checked_value(name: str, kind: Any, value: Any) -> Any:
    if kind is Any or (type(value) is kind):
        return value
    if type(value).__module__ == "numpy" and hasattr(value, "tolist"):
        value = value.tolist()
    try:
        return _adapter(kind).validate_python((value,))[0]
    except TypeError as error:  # such as a setting whose name is no string
        raise TraditaError(f"{name}: {error}") from None
    except ValidationError as error:
        causes = error.errors()
        worded = [cause["ctx"]["error"] for cause in causes if cause["type"] == "value_error"]
        should = causes[0]["msg"].removeprefix("Input ")
        raise TraditaError(
            f"{name}: {worded[0] if worded else f'{should}, not {reprlib.repr(value)}'}"
        ) from None


@cache
def _adapter(kind: Any) -> TypeAdapter:
    # Within a tuple, because pydantic takes no settings for a type that may have its own.
    return TypeAdapter(tuple[kind], config={"arbitrary_types_allowed": True})
