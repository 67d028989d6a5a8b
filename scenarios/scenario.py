"""A scenario: a community's settings, and the replicates and sweep of a study."""

import itertools
import math
import os
import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache, reduce
from pathlib import Path
from typing import Any, Self

import networkx as nx
import numpy as np
from pydantic import Field, PrivateAttr, field_validator

from tradita.environment.change.events import absent_at_first, without_those_who_never_come
from tradita.environment.measures.catalogue import START
from tradita.environment.network.graph_files import read_graph
from tradita.environment.plan import Plan, founders_typology, make_plan
from tradita.environment.settings import Network, Setup
from tradita.language.language import Language
from tradita.language.settings import SOURCE_KEYS, LanguageSettings
from tradita.language.support.arguments import FilePath, checked
from tradita.language.support.errors import TraditaError, at, refuse_above, unknown
from tradita.language.support.files import decode, read_bytes
from tradita.language.support.sections import flatten
from tradita.scenarios.catalogue import builtin_scenarios
from tradita.scenarios.cells import Cell, check_sweep, identity_of, labels_of, refuse_none
from tradita.scenarios.keys import STUDY_KEYS, in_words, map_files, with_key
from tradita.scenarios.report_settings import (
    Contrast,
    Report,
    check_contrast,
    check_measures,
    with_outcome_measured,
)
from tradita.scenarios.storage import format_1
from tradita.scenarios.storage.folder import SCENARIO
from tradita.scenarios.storage.manifest import MANIFEST, Manifest
from tradita.scenarios.storage.saved_population import read_population

MAX_SWEEP_CELLS = 10_000
MAX_RUNS = 10_000_000
# A bare tableau file is taught as Praat's learner does by default.
FOR_A_BARE_FILE = {
    "question": "What does a child learn from this file?",
    "rounds": 40,
    "utterances": 10_000,
    "children": {"plasticity": [1, 0.1, 0.01, 0.001]},
    "measure": {"forms_sample": 20_000},
    "report": {"figure": "fit"},
}


class _Inputs:
    """Reads each file of a study once, and calls each function that makes a language once."""

    def __init__(self) -> None:
        self._sources: dict[Any, Language] = {}
        self._loaded: dict[Any, Language] = {}
        self._graphs: dict[str, nx.Graph] = {}
        self.population = cache(read_population)

    def graph(self, asked: Network) -> nx.Graph:
        if (key := repr([asked.file, asked.directed, asked.columns])) not in self._graphs:
            self._graphs[key] = read_graph(str(asked.file), asked.directed, columns=asked.columns)
        return self._graphs[key]

    def language(self, asked: LanguageSettings) -> tuple[Language, Language]:
        """Give the language before and after the settings that add to it."""
        settings = asked.settings()
        origin = asked.python, repr([settings.get(key) for key in SOURCE_KEYS])
        if origin not in self._sources:
            self._sources[origin] = asked.source()
        key = origin, repr(settings | {"random_input": None})
        if key not in self._loaded:
            self._loaded[key] = asked.load(self._sources[origin])
        return self._sources[origin], self._loaded[key]


class Scenario(Setup):
    """The settings of a study. Build one from keywords, or `load` it.

    Parameters
    ----------
    **settings
        The keys of a scenario file, with a dict for each of its tables. Only `language` must be
        given. It may be a `Language`, a built-in name or a path, and `network` a networkx graph.

    Examples
    --------
    >>> scenario = tradita.Scenario(language="dutch-syllables", children={"count": 3}, rounds=10)
    >>> scenario.children[0].count
    3
    """

    question: str | None = Field(None, description="What the study asks. It heads the report.")
    replicates: int = Field(1, ge=1, le=MAX_RUNS, description="Independent runs of each cell.")
    sweep: dict[str, list[Any]] = Field({}, description="Values to try for each dotted key.")
    conditions: list[dict[str, Any]] = Field(
        [], description="Tables with a `name` and dotted keys; they cross with the sweep."
    )
    report: Report = Report()
    _source: str = PrivateAttr("")

    __iter__ = None  # type: ignore[assignment]  # or Mesa's batch_run would sweep over the fields

    @field_validator("sweep", mode="before")
    @classmethod
    def _grid(cls, sweep: Any) -> Any:
        if not isinstance(sweep, Mapping):
            raise TraditaError(
                "should be a table of keys with lists. For named cases, use [[conditions]]"
            )
        grid = {}
        for key, values in flatten(sweep).items():
            if not isinstance(values, list | tuple | range | np.ndarray) or not len(values):
                raise TraditaError(f"{key} needs a list of values")
            refuse_above(MAX_SWEEP_CELLS, len(values), f"values of {key}")
            refuse_none(key, list(values))
            grid[key] = [value.tolist() if hasattr(value, "tolist") else value for value in values]
            if len(set(map(identity_of, grid[key]))) < len(values):
                raise TraditaError(f"{key} lists a value twice")
        return grid

    @field_validator("conditions")
    @classmethod
    def _named(cls, conditions: list[dict[str, Any]]) -> list[dict[str, Any]]:
        names = [condition.get("name") for condition in conditions]
        named = all(isinstance(name, str) and name for name in names)
        if not named or len(set(names)) < len(names):
            raise TraditaError("each condition needs a name of its own")
        refuse_none("a condition", conditions)
        return [flatten(condition) for condition in conditions]

    @classmethod
    @checked
    def load(cls, source: FilePath) -> Self:
        """Open a scenario.

        Parameters
        ----------
        source : str or path
            A scenario file, the name of a built-in scenario, a results folder, or a file of
            tableaux to teach to one child.

        Returns
        -------
        Scenario

        Examples
        --------
        >>> tradita.Scenario.load("village").rounds
        60
        """
        path, builtin = Path(source), builtin_scenarios()
        if str(source) in builtin and not path.is_file():
            path = builtin[str(source)]
        elif path.is_dir():
            path /= SCENARIO
        elif not path.exists() and not path.suffix:
            raise unknown("file or built-in scenario", source, builtin)
        with at(source):
            data = read_bytes(path)
            has_section = re.search(rb"(?m)^\s*\[language\]", data[:10_000])
            if path.suffix.casefold() == ".toml" or has_section:
                scenario = cls._parse(decode(data), path)
            else:
                scenario = cls(language={"file": path.absolute()}, **FOR_A_BARE_FILE)
        scenario._source = str(source)
        return scenario

    @classmethod
    def _parse(cls, text: str, path: Path) -> Self:
        """Read a scenario file's text. Its paths start at the file's folder."""
        try:
            settings = tomllib.loads(text)
        except tomllib.TOMLDecodeError as error:
            raise TraditaError(f"this is not valid TOML: {error}") from None

        in_results = path.name == SCENARIO and path.with_name(MANIFEST).is_file()
        if in_results and Manifest.read(path.parent).format_version == 1:
            settings = format_1.as_it_was_meant(settings)

        def anchor(key: str, value: Any) -> Any:
            if not isinstance(value, str):
                return value
            # Unlike Path's, this leaves an unknown ~user for the reader of the file to report.
            return str((path.parent / os.path.expanduser(value)).absolute())  # noqa: PTH111

        return cls(**map_files(settings, anchor))

    @property
    def name(self) -> str:
        """The name of the file or the built-in scenario that this was loaded from."""
        return Path(self._source).stem if self._source else "scenario"

    @checked
    def set(self, settings: Mapping[str, Any]) -> Self:
        """Copy the scenario, with some keys changed. A swept key that is set is no longer swept.

        Parameters
        ----------
        settings : mapping
            Values by dotted key.

        Returns
        -------
        Scenario

        Examples
        --------
        >>> village = tradita.Scenario.load("village")
        >>> village.set({"children.plasticity": 0.5}).children[0].plasticity
        0.5
        """
        changed = self.settings(defaults=False)
        with at(self._source):
            for key, value in settings.items():
                if key.startswith("sweep."):
                    changed["sweep"] = changed.get("sweep", {}) | {key[6:].strip("\"'"): value}
                    continue
                changed = with_key(changed, key, value)
                if key in changed.get("sweep", {}):
                    changed["sweep"] = {k: v for k, v in changed["sweep"].items() if k != key}
                if any(key in condition for condition in changed.get("conditions", [])):
                    changed["conditions"] = [
                        {k: v for k, v in c.items() if k != key} for c in changed["conditions"]
                    ]
            copy = type(self)(**changed)
            if not any(key.startswith("report") for key in settings):
                copy = copy._without_contrasts_lost_since(self)
        copy._source = self._source
        return copy

    @property
    def _labels_by_key(self) -> dict[str, list[Any]]:
        names = {"condition": [c["name"] for c in self.conditions]} if self.conditions else {}
        return names | {key: labels_of(key, values) for key, values in self.sweep.items()}

    def _without_contrasts_lost_since(self, before: Self) -> Self:
        """Setting a swept key takes cells away, and with them their contrasts."""

        def holds(contrast: Contrast, scenario: Self) -> bool:
            try:
                check_contrast(contrast, scenario._labels_by_key)
            except TraditaError:
                return False
            return True

        kept = [c for c in self.report.contrasts if holds(c, self) or not holds(c, before)]
        if len(kept) == len(self.report.contrasts):
            return self
        return self.model_copy(
            update={"report": self.report.model_copy(update={"contrasts": kept})}
        )

    @property
    def swept(self) -> list[str]:
        """The columns that tell the cells apart."""
        return (
            ["condition"] * bool(self.conditions) + list(self.sweep) + [START] * bool(self.typology)
        )

    def variations(self) -> list[tuple[dict[str, Any], dict[str, Any]]]:
        """List the cells of the sweep.

        Returns
        -------
        list of (dict, dict)
            Each cell's labels in the tables, and the keys that it sets.

        Examples
        --------
        >>> tradita.Scenario(language="strings", sweep={"rounds": [1, 2]}).variations()
        [({'rounds': 1}, {'rounds': 1}), ({'rounds': 2}, {'rounds': 2})]
        """
        return self._variations(_Inputs())

    def _starts(self, inputs: _Inputs) -> list[str]:
        """Label the languages of the typology that the chains start from."""
        if self.typology is None:
            return []
        varied = [*self.sweep, *(key for condition in self.conditions for key in condition)]
        for key in varied:
            if key.startswith(("language", "typology.start")) and key != "language.neighbours":
                raise TraditaError(f"{key} cannot vary, because all cells share one typology")
        with at("language"):
            language = inputs.language(self.language)[1]
        with at("typology"):
            known = [it.label for it in founders_typology(self, language).distinct]
        return list(dict.fromkeys(self.typology.start or known))

    def _variations(self, inputs: _Inputs) -> list[tuple[dict[str, Any], dict[str, Any]]]:
        starts = self._starts(inputs)
        count = math.prod(
            max(len(axis), 1) for axis in (*self.sweep.values(), self.conditions, starts)
        )
        refuse_above(MAX_SWEEP_CELLS, count, "cells")
        axes = []
        if self.conditions:
            axes.append(
                [(c["name"], {k: v for k, v in c.items() if k != "name"}) for c in self.conditions]
            )
        for key, values in self.sweep.items():
            if any(key in condition for condition in self.conditions):
                raise TraditaError(f"{key} is both swept and set by a condition")
            axes.append(
                list(zip(labels_of(key, values), ({key: value} for value in values), strict=True))
            )
        if starts:
            axes.append([(label, {"typology.start": label}) for label in starts])
        return [
            (
                dict(zip(self.swept, (label for label, _ in choice), strict=True)),
                {key: value for _, keys in choice for key, value in keys.items()},
            )
            for choice in itertools.product(*axes)
        ]

    def cells(self) -> list[Cell]:
        """Read the files and check every cell, without running anything.

        Returns
        -------
        list of (labels, plan)

        Examples
        --------
        >>> len(tradita.Scenario.load("sloppy-hub").cells())
        3
        """
        inputs = _Inputs()
        with at(self._source):
            variations = self._variations(inputs)
            refuse_above(MAX_RUNS, len(variations) * self.replicates, "runs (cells × replicates)")
            awaited = self._arriving_later(variations)
            cells = [self._cell(labels, keys, inputs, awaited) for labels, keys in variations]
            if len({cell.plan.typology.theory for cell in cells if cell.plan.typology}) > 1:
                raise TraditaError(
                    "typology: the teachers of all cells must have ranks, or weights"
                )
            for contrast in self.report.contrasts:
                check_contrast(contrast, self._labels_by_key)
            check_sweep(cells, self.sweep, self.conditions)
            return cells

    @checked
    def plan(self, graph: nx.Graph | None = None, condition: str | None = None) -> Plan:
        """Read the files and fill in the defaults of one community: the first cell of any sweep.

        Parameters
        ----------
        graph : networkx graph, optional
            It replaces the scenario's network.
        condition : str, optional
            The name of the condition to take, in place of the first.

        Returns
        -------
        Plan

        Examples
        --------
        >>> tradita.Scenario.load("village").plan().language
        <Language dutch-syllables: 9 inputs, 81 candidates, 5 constraints>
        """
        with at(self._source):
            variations = self._variations(inputs := _Inputs())
            chosen = [cell for cell in variations if condition in (None, cell[0].get("condition"))]
            if not chosen:
                raise unknown("condition", condition, [c["name"] for c in self.conditions])
            labels, keys = chosen[0]
            if graph is not None:
                keys |= {"network.graph": graph}
            plan = self._cell(labels, keys, inputs, self._arriving_later(variations)).plan
            return replace(plan, first_of_cells=in_words(labels)) if len(chosen) > 1 else plan

    def _setup(self, keys: Mapping[str, Any]) -> Setup:
        # Without the study's keys first, or each cell would copy the whole sweep.
        settings = self.model_copy(update=dict.fromkeys(STUDY_KEYS)).settings(defaults=False)
        for key, value in keys.items():
            if key.partition(".")[0] in STUDY_KEYS:
                raise TraditaError(f"{key} is the same for all cells, and cannot be swept")
            settings = with_key(settings, key, value)
        return Setup(**settings)

    def _arriving_later(
        self, variations: Sequence[tuple[dict[str, Any], dict[str, Any]]]
    ) -> list[str]:
        """Name the groups that arrive in some cell. In a control with no events they never do."""
        names = absent_at_first(self) if self.events else []
        for labels, keys in variations:
            if any(key.startswith("events") for key in keys):
                with at(in_words(labels)):
                    names += absent_at_first(self._setup(keys))
        return names

    def _cell(
        self,
        labels: dict[str, Any],
        keys: dict[str, Any],
        inputs: _Inputs,
        awaited: list[str],
    ) -> Cell:
        with at(in_words(labels)):
            setup = reduce(with_outcome_measured, self.report.outcomes, self._setup(keys))
            setup = without_those_who_never_come(setup, awaited)
            with at("language"):
                source, language = inputs.language(setup.language)
            plan = make_plan(setup, source, language, inputs.population, inputs.graph)
            for outcome in self.report.outcomes:
                check_measures(plan, outcome)
            return Cell(labels, plan)
