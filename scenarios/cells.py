"""The cells of a sweep: their labels, and the checks that they really differ."""

import os
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from tradita.environment.idle_settings import changed_keys, idle_note, why_idle
from tradita.environment.plan import Plan
from tradita.language.support.errors import TraditaError
from tradita.language.support.sections import flatten
from tradita.scenarios.keys import map_files, names_a_file


class Cell(NamedTuple):
    """One combination of the swept values."""

    labels: dict[str, Any]
    plan: Plan


def check_sweep(
    cells: Sequence[Cell], sweep: Mapping[str, list[Any]], conditions: Sequence[Mapping[str, Any]]
) -> None:
    """Refuse a sweep whose cells must come out the same, for that would read as a null result."""
    for key, values in sweep.items():
        if len(values) > 1:
            leaves = {leaf for value in values for leaf in flatten({key: value})}
            _refuse_if_idle(cells, sorted(leaves))
            if equal := _equal_values(cells, key):
                raise TraditaError(f"{key}: the values {equal[0]} and {equal[1]} mean the same")
    if len(conditions) > 1:
        keys = dict.fromkeys(key for condition in conditions for key in condition if key != "name")
        differing = [key for key in keys if len({repr(c.get(key)) for c in conditions}) > 1]
        _refuse_if_idle(cells, differing)


def idle_notes(cells: Sequence[Cell], swept: Sequence[str]) -> Iterator[str]:
    """Name each key that was changed, and has no effect in any cell in which it was."""
    if "condition" in swept and (equal := _equal_values(cells, "condition")):
        yield f"The conditions '{equal[0]}' and '{equal[1]}' are the same, random numbers too."
    reasons = defaultdict(list)
    for cell in cells:
        for key in changed_keys(cell.plan):
            reasons[key].append(why_idle(cell.plan, key))
    # A swept key that acts only at its default value has passed `check_sweep`.
    settings = {key.rpartition(".")[2] for key in swept}
    for key, found in reasons.items():
        if all(found) and key.rpartition(".")[2] not in settings:
            yield idle_note(key, str(found[0]))


def _refuse_if_idle(cells: Sequence[Cell], keys: Sequence[str]) -> None:
    if keys and all(why_idle(cell.plan, key) for key in keys for cell in cells):
        reason = why_idle(cells[0].plan, keys[0])
        raise TraditaError(f"{keys[0]} has no effect in any cell, so it cannot be varied: {reason}")


def _equal_values(cells: Sequence[Cell], key: str) -> tuple[Any, Any] | None:
    """Find two values of a key that give the same settings, as "OT" and "ot" do."""
    by_label = defaultdict(list)
    for cell in cells:
        settings = map_files(cell.plan.settings(), lambda _, v: v if isinstance(v, str) else id(v))
        by_label[cell.labels[key]].append(settings)
    seen: dict[str, Any] = {}
    for label, settings in by_label.items():
        if seen.setdefault(repr(settings), label) != label:
            return seen[repr(settings)], label
    return None


def refuse_none(where: str, value: Any) -> None:
    """A scenario file has no way to say None, so such a study could not be saved."""
    if value is None:
        raise TraditaError(
            f"{where} cannot hold None. For the default, make a condition that leaves the key out"
        )
    if isinstance(value, Mapping | list | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            refuse_none(where, item)


def identity_of(value: Any) -> Any:
    """Tell swept values apart: 1 and 1.0 are one, and two objects that print alike are two."""
    return value if isinstance(value, Hashable) and not isinstance(value, tuple) else repr(value)


def labels_of(key: str, values: list[Any]) -> list[Any]:
    """Give swept values as table cells of one type, which do not depend on where files lie."""
    types = set(map(type, values))
    if types in ({bool}, {int}):
        return values
    if types <= {int, float}:
        return [float(value) for value in values]

    def text(value: Any) -> str:
        if isinstance(value, Mapping):
            return "{" + ", ".join(f"{k} = {text(v)}" for k, v in value.items()) + "}"
        if type(value) in (list, tuple):
            return "[" + ", ".join(map(text, value)) + "]"
        if isinstance(value, str | os.PathLike) and ".py:" in str(value):
            return str(value).rpartition(":")[2]
        if isinstance(value, os.PathLike) or names_a_file(key, value):
            return Path(value).name.removesuffix(".json")  # as a saved object was labelled
        return getattr(value, "__name__", None) or getattr(value, "name", None) or str(value)

    labels = list(map(text, values))
    counts = Counter(labels)
    return [label + f" ({k + 1})" * (counts[label] > 1) for k, label in enumerate(labels)]
