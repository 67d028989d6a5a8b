"""The settings that acted in each cell of a study, so that a report needs none of its code."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from tradita.environment.idle_settings import why_idle
from tradita.environment.plan import Plan
from tradita.language.support.sections import flatten
from tradita.scenarios.keys import STUDY_KEYS, map_files

ROLES = ("teachers", "children")
RUN, TABLEAUX = "run", "tableaux"  # the sections for the top-level keys, and the language's size
Part = tuple[str, str]  # a section, and a group's name or ""
Settings = dict[Part, dict[str, Any]]


def _parts(settings: Mapping[str, Any]) -> Iterator[tuple[Part, str, dict[str, Any]]]:
    """Give each section and group, with the start of its dotted keys and its flat settings."""
    top = {k: v for k, v in settings.items() if k not in (*ROLES, *STUDY_KEYS)}
    yield (RUN, ""), "", {k: v for k, v in top.items() if not isinstance(v, dict)}
    for section, table in settings.items():
        if section in ROLES:
            for k, group in enumerate(table if isinstance(table, list) else [table], 1):
                # A constraint's name may have a dot in it, so only `annealing` is flattened.
                keys = {key: v for key, v in group.items() if key not in ("name", "annealing")}
                keys |= flatten(group.get("annealing", {}), "annealing.")
                yield (section, group.get("name", section)), f"{section}.{k}.", keys
        elif section in top and isinstance(table, dict):
            yield (section, ""), f"{section}.", table


def _name_of(key: str, value: Any) -> Any:
    if isinstance(value, str | os.PathLike):
        return Path(value).name
    if hasattr(value, "tolist"):
        return value.tolist()
    return getattr(value, "__name__", None) or getattr(value, "name", None) or type(value).__name__


def design_table(plan: Plan) -> pa.Table:
    language, fitted = plan.language, [group.settings.name for group in plan.groups if group.fit]
    rows = [
        (section, group or None, key, "fitted" if key == "ranks" and group in fitted else value)
        for (section, group), prefix, keys in _parts(map_files(plan.settings(), _name_of))
        for key, value in keys.items()
        if value not in ([], {}) and not why_idle(plan, prefix + key)
    ]
    sizes = {
        "inputs": len(language.inputs),
        "candidates": language.candidate_count,
        "constraints": len(language.constraints),
    }
    rows += [(TABLEAUX, None, key, size) for key, size in sizes.items()]
    *names, values = zip(*rows, strict=True)
    columns = [*names, [json.dumps(value, ensure_ascii=False) for value in values]]
    return pa.table(
        [pa.array(c, pa.string()) for c in columns], ["section", "group", "key", "value"]
    )


class Design:
    """Each cell's settings, by section and group."""

    def __init__(self, cells: dict[tuple, Settings]) -> None:
        self.cells = cells

    @classmethod
    def of_table(cls, table: pd.DataFrame, swept: Sequence[str]) -> Design:
        cells: dict[tuple, Settings] = {}
        rows = table[[*swept, "section", "group", "key", "value"]].fillna({"group": ""})
        for *labels, section, group, key, value in rows.itertuples(index=False):
            settings = cells.setdefault(tuple(labels), {})
            settings.setdefault((section, group), {})[key] = json.loads(value)
        return cls(cells)

    @classmethod
    def of_scenario(cls, settings: Mapping[str, Any], labels: Sequence[tuple]) -> Design:
        """For a folder of format 1: what its scenario says of every cell."""
        changed = [settings.get("sweep", {}), *settings.get("conditions", [])]
        varied = {part for keys in changed for key in flatten(keys) for part in key.split(".")}
        shared = {
            part: {k: v for k, v in keys.items() if k.rpartition(".")[2] not in varied}
            for part, _, keys in _parts(map_files(settings, _name_of))
        }
        return cls(dict.fromkeys(labels, shared))

    def parts(self, *sections: str) -> list[Part]:
        """List the parts of these sections, or of all. Groups with no members are left out."""
        found = (
            part for cell in self.cells.values() for part in cell if cell[part].get("count") != 0
        )
        return [part for part in dict.fromkeys(found) if part[0] in sections or not sections]

    def keys(self, part: Part) -> list[str]:
        return list(dict.fromkeys(k for cell in self.cells.values() for k in cell.get(part, ())))

    def values(self, part: Part | str, key: str) -> list[Any]:
        """Give the different values of a key, among the cells in which it acted."""
        part = (part, "") if isinstance(part, str) else part
        found = (cell[part][key] for cell in self.cells.values() if key in cell.get(part, ()))
        return list({repr(value): value for value in found}.values())

    def of_groups(self, key: str, *roles: str) -> list[Any]:
        found = (value for part in self.parts(*roles or ROLES) for value in self.values(part, key))
        return list({repr(value): value for value in found}.values())

    def group(self, labels: tuple, name: str) -> dict[str, Any]:
        """Give one group's settings in one cell."""
        cell = self.cells[labels]
        return next((cell[role, name] for role in ROLES if (role, name) in cell), {})

    @property
    def learning_role(self) -> str:
        """Whose learning the study is about: the children's, unless only teachers learn."""
        children, teachers = (True in self.of_groups("learns", role) for role in reversed(ROLES))
        return "teacher" if (teachers and not children) or not self.parts("children") else "child"

    @property
    def has_random_target(self) -> bool:
        """Whether replicates learn different things, so that a mean of their ranks says nothing."""
        keys = "ranks", "default_rank", "markedness_rank", "faithfulness_rank"
        given = [value for key in keys for value in self.of_groups(key, "teachers")]
        ranks = [rank for v in given for rank in (v.values() if isinstance(v, dict) else [v])]
        drawn = any(rank == "random" or isinstance(rank, list) for rank in ranks)
        return drawn or True in self.values("language", "random_input")
