"""Dotted keys into a scenario's nested settings, and the values among them that name files."""

import tomllib
from collections.abc import Callable, Container, Mapping
from typing import Any

from tradita.language.builtin import BUILTIN_LANGUAGES
from tradita.language.neighbourhoods import DERIVED
from tradita.language.support.errors import TraditaError, unknown
from tradita.language.support.plugins import REFERENCE

STUDY_KEYS = ("question", "replicates", "sweep", "conditions", "report")  # the same in every cell
LANGUAGE_KEYS = ("language", "language.builtin", "language.file")

# After these, the rest of a key is one name, dots and all.
_BY_NAME = ("ranks", "constraint_plasticity", "set", "mu", "sigma")
_ALTERNATIVES = {"language": {"builtin", "file", "python"}, "network": {"kind", "file", "graph"}}
_FILES = ("file", "frequencies", "neighbours", "a_priori", "population", "language", "mishearing")
_FILES_IF_SUFFIXED = ("network", "graph", "python")
_CODE = ("python", "rule", "production", "agent", "own")


def with_key(settings: Any, key: str, value: Any, section: str = "") -> Any:
    """Copy settings with one key set. It reaches every group, unless it names or numbers one."""
    head, _, rest = (key, "", "") if section in _BY_NAME else key.partition(".")
    if section in ("teachers", "children", "events"):
        settings = settings if isinstance(settings, list) else [settings or {}]
        if not all(isinstance(group, Mapping) for group in settings):
            raise TraditaError(f"{section} should be a table of settings")
        meant = [head in (str(k), group.get("name")) for k, group in enumerate(settings, 1)]
        if rest and any(meant):
            pairs = zip(settings, meant, strict=True)
            return [
                with_key(group, rest, value) if is_meant else group for group, is_meant in pairs
            ]
        if head.isdigit():
            raise unknown(
                "event" if section == "events" else "group",
                head,
                [str(k + 1) for k in range(len(settings))],
            )
        return [with_key(group, key, value) for group in settings]
    if section in _BY_NAME:
        head = head.strip("\"'") if head[:1] == head[-1:] else head
    if not isinstance(settings, Mapping):
        if settings is not None:
            raise TraditaError(f"{section} is {settings!r}, so it has no key '{head}'")
        settings = {}
    rivals = _ALTERNATIVES.get(section, set())
    copy = {k: v for k, v in settings.items() if k == head or not {k, head} <= rivals}
    copy[head] = with_key(settings.get(head), rest, value, head) if rest else value
    return copy


def in_words(labels: Mapping[str, Any], bare: Container[str] = ()) -> str:
    """Write a cell's labels. A value of one of the `bare` keys needs no key in front."""
    return ", ".join(str(v) if key in bare else f"{key} = {v}" for key, v in labels.items())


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
            name: map_files(value, change, whole, f"{key}.{name}")
            for name, value in settings.items()
        }
    if type(settings) in (list, tuple):
        return [map_files(value, change, whole, key) for value in settings]
    *earlier, last = key.split(".")
    if "own" in earlier and "measure" in earlier:  # there the user chooses the keys
        key = last = "own"
    if "rates" in earlier and "fit" in earlier:
        key = last = "file"
    if isinstance(settings, str) and last in _CODE and (reference := REFERENCE.fullmatch(settings)):
        if settings in whole:
            return change(last, settings)
        return f"{change(last, reference['file'])}:{reference['name']}"
    if names_a_file(key, settings) or not isinstance(settings, str | int | float | None):
        return change(last, settings)
    return settings
