"""A scenario as files, with its inputs copied beside it.

The settings stand twice: as they were given, so that a change to them does what it would have done
to the original, and with the defaults spelled out, to be read.
"""

import hashlib
import inspect
import json
import os
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np
import tomli_w

from tradita.language.formats.tradita_json import as_json
from tradita.language.language import Language
from tradita.language.support.files import read_bytes
from tradita.language.support.plugins import is_plugin, load_plugin
from tradita.scenarios.cells import Cell
from tradita.scenarios.keys import map_files
from tradita.scenarios.scenario import Scenario
from tradita.scenarios.storage.folder import NOT_SAVED, RESOLVED, SCENARIO, Files
from tradita.scenarios.storage.saved_population import population_files

_WHY_NOT_SAVED = "this code was not saved: define it at a file's top level"


def snapshot(scenario: Scenario, cells: Sequence[Cell]) -> Files:
    files: Files = {}
    paths: dict[tuple[str, Any], Any] = {}
    made = {cell.plan.setup.language.python: cell.plan.source for cell in cells}
    # Code with no file may have changed since the last run. The random mark prevents resuming.
    stand_in = f"raise RuntimeError({_WHY_NOT_SAVED!r})  # {uuid.uuid4()}\n"

    def keep(name: str, content: bytes | Files) -> str:
        """Store a file or a folder under its own name, in a numbered folder if that is taken."""
        for copy in range(1, len(files) + 2):
            path = f"inputs/{name}" if copy == 1 else f"inputs/{copy}/{name}"
            new = (
                {path: content}
                if isinstance(content, bytes)
                else {f"{path}/{k}": v for k, v in content.items()}
            )
            if all(files.get(key, value) == value for key, value in new.items()):
                break
        files.update(new)
        return path

    def copy_input(key: str, value: Any) -> Any:
        """Store a file, or an object as a file, and give the path that takes its place."""
        if key == "python" and is_plugin(value) and value in made:
            # The language itself is saved, because a second call might make another.
            if source := _source_of(plugin := load_plugin(value)):
                keep(source.name, source.read_bytes())
            name = getattr(plugin, "__name__", "")
            value = replace(made[value], name=name) if name.isidentifier() else made[value]
        if isinstance(value, Language):
            return keep(f"{Path(value.name).name}.json", as_json(value).encode())
        if isinstance(value, nx.Graph):
            return keep(
                f"{Path(value.name or str(value)).name}.json", _graph_as_json(value).encode()
            )
        if callable(value):
            source = _source_of(value)
            name = value.__name__ if getattr(value, "__name__", "").isidentifier() else "unnamed"
            if source is None:
                return f"{keep(NOT_SAVED, stand_in.encode())}:{name}"
            return f"{keep(source.name, source.read_bytes())}:{name}"
        if not isinstance(value, str | os.PathLike):
            return np.asarray(value).tolist()
        path = Path(value)
        if key == "population":
            return keep(path.name, population_files(str(path)))
        return keep(path.name, read_bytes(path)) if path.is_file() else path.name

    def once(key: str, value: Any) -> Any:
        mark = key, value if isinstance(value, str) else id(value)
        if mark not in paths:
            paths[mark] = copy_input(key, value)
        return paths[mark]

    def as_toml(settings: dict[str, Any]) -> bytes:
        settings = map_files(settings, once, whole=made)
        for section in "teachers", "children":
            if len(settings.get(section, ())) == 1 and isinstance(settings[section], list):
                (settings[section],) = settings[section]
        return tomli_w.dumps(settings).encode()

    given = as_toml(scenario.settings(defaults=False))
    return {SCENARIO: given, RESOLVED: as_toml(_resolved(scenario, cells)), **files}


def fingerprint(files: Files) -> str:
    digest = hashlib.sha256()
    for name in sorted(files):
        digest.update(name.encode() + hashlib.sha256(files[name]).digest())
    return digest.hexdigest()


def _resolved(scenario: Scenario, cells: Sequence[Cell]) -> dict[str, Any]:
    """Spell out each default on which all cells agree."""
    study = {key: scenario.settings().get(key) for key in ("question", "replicates", "report")}
    shared = _common([cell.plan.settings() for cell in cells])
    given = scenario.settings(defaults=False)
    return {k: v for k, v in study.items() if v is not None} | _merge(shared, given)


def _common(values: list[Any]) -> Any:
    """What all these settings share; None if nothing."""
    first = values[0]
    if all(isinstance(value, dict) for value in values):
        shared = {key: _common([value.get(key) for value in values]) for key in first}
        return {key: value for key, value in shared.items() if value is not None}
    if all(
        isinstance(v, list) and v and isinstance(v[0], dict) and len(v) == len(first)
        for v in values
    ):
        return [_common(list(group)) for group in zip(*values, strict=True)]
    return first if all(value is first or value == first for value in values) else None


def _merge(base: Any, over: Any) -> Any:
    if isinstance(base, Mapping) and isinstance(over, Mapping):
        return {**base, **{key: _merge(base.get(key), value) for key, value in over.items()}}
    if isinstance(base, list) and base and isinstance(base[0], dict) and len(base) == len(over):
        return list(map(_merge, base, over, strict=True))
    return over


def _source_of(plugin: Any) -> Path | None:
    """The file that defines a function or a class at its top level, if there is one."""
    try:
        path = Path(inspect.getsourcefile(getattr(plugin, "py_func", plugin)) or "")
    except TypeError, OSError:
        return None
    return path if path.is_file() and getattr(plugin, "__qualname__", "").isidentifier() else None


def _graph_as_json(graph: nx.Graph) -> str:
    named = nx.relabel_nodes(graph, str)
    return json.dumps(
        nx.node_link_data(named, edges="edges"), default=_jsonable, ensure_ascii=False
    )


def _jsonable(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else type(value).__name__
