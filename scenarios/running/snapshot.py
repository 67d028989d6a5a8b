"""A scenario as files: every setting resolved, with its inputs copied beside it."""

import hashlib
import inspect
import io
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
from pyarrow import parquet

from tradita.environment.plan import Plan
from tradita.language.formats.tradita_json import as_json
from tradita.language.language import Language
from tradita.language.support.errors import TraditaError
from tradita.language.support.files import read_bytes
from tradita.scenarios.keys import map_files
from tradita.scenarios.scenario import Cell, Scenario
from tradita.scenarios.storage.folder import NOT_SAVED, SCENARIO, Files
from tradita.scenarios.storage.manifest import MANIFEST, Manifest
from tradita.scenarios.storage.saved_population import last_children

_WHY_NOT_SAVED = "this code was not saved: define it at a file's top level"


def snapshot(scenario: Scenario, cells: Sequence[Cell], languages: dict[Any, Language]) -> Files:
    files: Files = {}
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
        if key == "python" and callable(value):
            value = value()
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
            return keep(path.name, _population_files(path))
        return keep(path.name, read_bytes(path)) if path.is_file() else path.name

    settings = map_files(_resolved(scenario, cells, languages), copy_input)
    for section in "teachers", "children":
        if len(settings.get(section, ())) == 1 and isinstance(settings[section], list):
            (settings[section],) = settings[section]
    return {SCENARIO: tomli_w.dumps(settings).encode(), **files}


def fingerprint(files: Files) -> str:
    digest = hashlib.sha256()
    for name in sorted(files):
        digest.update(name.encode() + hashlib.sha256(files[name]).digest())
    return digest.hexdigest()


def _resolved(
    scenario: Scenario, cells: Sequence[Cell], languages: dict[Any, Language]
) -> dict[str, Any]:
    """Spell out each default on which all cells agree, provided that this changes no cell."""
    given = scenario.settings(defaults=False)
    study = {
        key: value
        for key, value in scenario.settings().items()
        if key in ("question", "replicates", "report")
    }
    resolved = study | _merge(_common([_filled(cell.plan) for cell in cells]), given)
    if len(cells) > 1 or cells[0].plan.graph is not None:
        try:
            again = Scenario(**resolved).cells(languages)
        except TraditaError:
            return given
        if [_essence(cell.plan) for cell in again] != [_essence(cell.plan) for cell in cells]:
            return given
    return resolved


def _filled(plan: Plan) -> dict[str, Any]:
    settings = plan.setup.settings()
    for section, teacher in ("teachers", True), ("children", False):
        groups = [group for group in plan.groups if group.teacher == teacher]
        for table, group in zip(settings[section], groups, strict=False):
            counted = {} if plan.graph is None else {"count": table["count"]}
            table |= group.settings.settings() | counted
            if group.saved_ranks is not None:
                table.pop("default_rank", None)
    settings["convergence"]["test"] = plan.setup.convergence.schedule
    if plan.graph is None:
        settings["network"].setdefault("kind", "everyone")
    return settings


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
        return list(map(_merge, base, over))
    return over


def _essence(plan: Plan) -> list[Any]:
    parts = [(b.traits.tobytes(), b.rank_ranges.tobytes(), b.settings.count) for b in plan.groups]
    return [plan.setup.convergence.schedule, *parts]


def _source_of(plugin: Any) -> Path | None:
    """The file that defines a function or a class at its top level, if there is one."""
    try:
        path = Path(inspect.getsourcefile(plugin) or "")
    except (TypeError, OSError):
        return None
    return path if path.is_file() and getattr(plugin, "__qualname__", "").isidentifier() else None


def _graph_as_json(graph: nx.Graph) -> str:
    named = nx.relabel_nodes(graph, str)
    return json.dumps(
        nx.node_link_data(named, edges="edges"), default=_jsonable, ensure_ascii=False
    )


def _jsonable(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else type(value).__name__


def _population_files(folder: Path) -> Files:
    """Cut a results folder down to what a `population` reads."""
    children, table = last_children(folder), io.BytesIO()
    parquet.write_table(children.combine_chunks(), table)
    manifest = replace(Manifest.read(folder), table_format="parquet", tables={})
    manifest.describe("ranks", children.schema, len(children))
    return {MANIFEST: manifest.as_json().encode(), "ranks.parquet": table.getvalue()}
