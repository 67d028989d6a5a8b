"""What every section of a scenario has in common, and how its mistakes are worded."""

import numbers
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self, get_args

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    ValidationError,
    model_validator,
)

from tradita.language.support.errors import TraditaError, unknown

HUGE = 1_000_000  # the limit on ranks, noise, plasticity and the like


def possible_path(path: Any) -> Any:
    text = os.fspath(path)
    if "\0" in text or max(map(len, Path(text).parts), default=0) > 255:
        raise TraditaError(f"no file can have the name {text[:40]!r}")
    return path


FileName = Annotated[
    str,
    BeforeValidator(lambda v: os.fspath(v) if isinstance(v, os.PathLike) else v),
    AfterValidator(possible_path),
]


class Section(BaseModel):
    """A table of settings. Unknown keys, NaN and infinities are refused."""

    model_config: ClassVar[ConfigDict] = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, arbitrary_types_allowed=True
    )

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, given: Any) -> Any:
        for key, value in given.items() if isinstance(given, Mapping) else ():
            if key not in cls.model_fields:
                for name, field in cls.model_fields.items():
                    if key in getattr(field.annotation, "model_fields", ()):
                        raise TraditaError(f"unknown key '{key}'. Did you mean '{name}.{key}'?")
                raise unknown("key", key, cls.model_fields)
            kind = cls.model_fields[key].annotation
            if isinstance(value, bool) and bool not in (kind, *get_args(kind)):
                raise TraditaError(f"{key} cannot be {str(value).lower()}")
        return given

    def __setattr__(self, key: str, value: Any) -> None:
        if key in type(self).model_fields:
            raise TraditaError(
                f"{key} cannot be changed in place. Use scenario.set or model.set, or set it on an "
                "agent"
            )
        super().__setattr__(key, value)

    @classmethod
    def checked(cls, settings: Any) -> Self:
        """Make a section, and word any mistake in it as a `TraditaError`."""
        try:
            return cls.model_validate(settings)
        except ValidationError as error:
            raise explain(error, settings) from None

    def given(self, *keys: str) -> bool:
        """Whether the user set any of these keys."""
        return any(key in self.model_fields_set and getattr(self, key) is not None for key in keys)

    def settings(self, defaults: bool = True) -> dict[str, Any]:
        """Give the settings as nested dicts. Objects that were passed in stay as they are."""

        def plain(value: Any) -> Any:
            if isinstance(value, Section):
                return value.settings(defaults)
            if isinstance(value, dict):
                return {key: plain(item) for key, item in value.items()}
            return [plain(item) for item in value] if type(value) in (list, tuple) else value

        keys = [key for key in type(self).model_fields if defaults or key in self.model_fields_set]
        return {key: plain(getattr(self, key)) for key in keys if getattr(self, key) is not None}


def flatten(table: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Join nested keys with dots, so that TOML's a.b = 1 and "a.b" = 1 mean the same."""
    flat: dict[str, Any] = {}
    for key, value in table.items():
        if isinstance(value, Mapping) and value:
            flat |= flatten(value, f"{prefix}{key}.")
        else:
            flat[f"{prefix}{key}"] = value
    return flat


def number(value: Any, least: float = -HUGE) -> float:
    if (
        isinstance(value, bool)
        or not isinstance(value, numbers.Real)
        or not least <= float(value) <= HUGE
    ):
        raise TraditaError(f"should be a number from {least:,} to {HUGE:,}, not {value!r}")
    return float(value)


def one_of(what: str, value: Any, known: Any) -> str:
    """Match a keyword in any letter case."""
    if not isinstance(value, str) or value.strip().casefold() not in known:
        raise unknown(what, value, known)
    return value.strip().casefold()


def keyword(what: str, *known: str) -> Any:
    """Validate a field that holds one of a few keywords."""
    return BeforeValidator(lambda value: None if value is None else one_of(what, value, known))


def explain(error: ValidationError, given: Any) -> TraditaError:
    """Word pydantic's first complaint as: the key, then the cause."""
    first = error.errors()[0]
    path = []
    for part in first["loc"]:
        if isinstance(part, int) and not (isinstance(given, list | tuple) and len(given) > 1):
            continue  # a lone group needs no number
        path.append(str(part + 1) if isinstance(part, int) else part)
        given = given.get(part) if isinstance(given, Mapping) else None
    if first["type"] == "value_error":
        cause = str(first["ctx"]["error"])
    elif first["type"] == "missing":
        cause = "this must be given"
    elif first["type"] == "model_type":
        cause = f"should be a table of settings, not {first['input']!r}"
    else:
        cause = f"{first['msg'].removeprefix('Input ')}, not {first['input']!r}"
    return TraditaError(f"{'.'.join(path)}: {cause}" if path else cause)
