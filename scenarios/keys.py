"""Dotted keys into a scenario's nested settings, and the values among them that name files."""

import tomllib
from collections.abc import Callable, Container, Mapping
from typing import Any

from tradita.language.builtin import BUILTIN_LANGUAGES
from tradita.language.neighbourhoods import DERIVED
from tradita.language.support.errors import TraditaError, unknown
from tradita.language.support.plugins import REFERENCE

_BY_CONSTRAINT = ("ranks", "constraint_plasticity")  # the rest of a key is a name, dots and all
_ALTERNATIVES = {"language": {"builtin", "file", "python"}, "network": {"kind", "file", "graph"}}
_FILES = ("file", "frequencies", "neighbours", "a_priori", "population", "language")
_FILES_IF_SUFFIXED = ("network", "graph", "python")
_CODE = ("python", "rule", "production", "agent")


def flatten(table: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Join nested keys with dots, so that TOML's a.b = 1 and "a.b" = 1 mean the same."""
    flat: dict[str, Any] = {}
    for key, value in table.items():
        if isinstance(value, Mapping) and value:
            flat |= flatten(value, f"{prefix}{key}.")
        else:
            flat[f"{prefix}{key}"] = value
    return flat


def with_key(settings: Any, key: str, value: Any, section: str = "") -> Any:
    """Copy settings with one key set. It reaches every group, unless it names or numbers one."""
    head, _, rest = (key, "", "") if section in _BY_CONSTRAINT else key.partition(".")
    if section in ("teachers", "children"):
        settings = settings if isinstance(settings, list) else [settings or {}]
        if not all(isinstance(group, Mapping) for group in settings):
            raise TraditaError(f"{section} should be a table of settings")
        for k, group in enumerate(settings):
            if rest and head in (str(k + 1), group.get("name")):
                return [*settings[:k], with_key(group, rest, value), *settings[k + 1 :]]
        if head.isdigit():
            raise unknown("group", head, [str(k + 1) for k in range(len(settings))])
        return [with_key(group, key, value) for group in settings]
    if section in _BY_CONSTRAINT:
        head = head.strip("\"'") if head[:1] == head[-1:] else head
    if not isinstance(settings, Mapping):
        if settings is not None:
            raise TraditaError(f"{section} is {settings!r}, so it has no key '{head}'")
        settings = {}
    rivals = _ALTERNATIVES.get(section, set())
    copy = {k: v for k, v in settings.items() if k == head or not {k, head} <= rivals}
    copy[head] = with_key(settings.get(head), rest, value, head) if rest else value
    return copy


def parse_setting(text: str) -> tuple[str, Any]:
    """Read KEY=VALUE. The value is TOML, or else plain text."""
    key, equals, value = (part.strip() for part in text.partition("="))
    if not (key and equals):
        raise TraditaError(f"'{text}' should be KEY=VALUE, as in children.plasticity=0.5")
    try:
        return key, tomllib.loads(f"value = {value}")["value"]
    except tomllib.TOMLDecodeError:
        return key, value


def names_a_file(key: str, value: Any) -> bool:
    last = key.rpartition(".")[2]
    if not isinstance(value, str):
        return False
    if last in _FILES_IF_SUFFIXED:
        return "." in value
    keyword = value in DERIVED or value in BUILTIN_LANGUAGES
    return last in _FILES and not (keyword and last != "file")


def map_files(
    settings: Any, change: Callable[[str, Any], Any], whole: Container[Any] = (), key: str = ""
) -> Any:
    """Copy settings with `change(key, value)` for each path, and each object foreign to TOML.

    Of "file.py:name" only the file is changed, unless the reference is among `whole`.
    """
    if isinstance(settings, Mapping):
        return {
            name: map_files(value, change, whole, str(name)) for name, value in settings.items()
        }
    if type(settings) in (list, tuple):
        return [map_files(value, change, whole, key) for value in settings]
    last = key.rpartition(".")[2]
    if isinstance(settings, str) and last in _CODE and (reference := REFERENCE.fullmatch(settings)):
        if settings in whole:
            return change(last, settings)
        return f"{change(last, reference['file'])}:{reference['name']}"
    if names_a_file(key, settings) or not isinstance(settings, str | int | float | None):
        return change(last, settings)
    return settings
