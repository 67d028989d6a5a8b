"""The community behind a page, and what can be downloaded of it."""

import io
import tempfile
import threading
import zipfile
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

import networkx as nx
import numpy as np
import tomli_w

from tradita.environment.community import Community
from tradita.environment.plan import Plan
from tradita.language.support.errors import TraditaError, refuse_above
from tradita.plots.network import layout
from tradita.scenarios.catalogue import builtin_scenarios
from tradita.scenarios.cells import Cell
from tradita.scenarios.running import warnings
from tradita.scenarios.running.runner import results_of
from tradita.scenarios.running.snapshot import snapshot
from tradita.scenarios.scenario import Scenario, Source, as_scenario
from tradita.scenarios.storage.folder import SCENARIO

MAX_WATCHED, MAX_WATCHED_EDGES = 10_000, 500_000


def offered(source: Source) -> dict[str, Scenario]:
    """Give the scenarios to choose from, by name, the user's first."""
    builtin = {name: Scenario.load(path) for name, path in builtin_scenarios().items()}
    if source in list(builtin) and not Path(str(source)).is_file():
        return {str(source): builtin[str(source)]} | builtin
    own = as_scenario(source)
    return {f"{own.name} (yours)": own} | builtin


def one_case(scenario: Scenario, case: int) -> Scenario:
    """Take one run of one cell, measured after every round. Measuring changes no number."""
    single = scenario.set({"sweep": {}, "conditions": [], "replicates": 1})
    single = single.set(scenario.variations()[case][1])
    sample = single.measure.sample or 100
    return single.set({"measure.every": 1, "measure.forms": True, "measure.sample": sample})


class Watched(Community):
    """SolaraViz resets a model by calling its class, so each choice of settings is a subclass."""

    settings: ClassVar[Scenario]
    prepared: ClassVar[Plan]
    notes: ClassVar[list[str]]

    def __init__(self) -> None:
        self.lock = threading.RLock()  # play steps in one thread while a click draws in another
        self.mistake = ""
        self.canvases: dict[str, Any] = {}
        super().__init__(self.prepared)

    def step(self) -> None:
        with self.lock:
            try:
                super().step()
            except TraditaError as error:
                self.mistake, self.running = str(error), False

    @cached_property
    def places(self) -> dict[Any, np.ndarray]:
        """Lay every seat out, with the edges that events will add, so that no node ever moves."""
        graph = nx.Graph()
        for wiring in self.simulation.roster.wirings[0], self.plan.rehearsal[0].wirings[0]:
            graph.add_nodes_from(wiring.nodes)
            graph.add_weighted_edges_from(wiring.edges())
        return layout(graph)

    def settings_file(self) -> tuple[str, bytes]:
        """Name and write the scenario. Objects made in Python need files of their own beside it."""
        try:
            text = tomli_w.dumps(self.settings.settings(defaults=False))
        except TypeError:
            return "scenario.zip", _zipped(snapshot(self.settings, [Cell({}, self.plan)]))
        return SCENARIO, text.encode()

    def data_file(self) -> bytes:
        """Zip a results folder of the rounds so far."""
        with self.lock, tempfile.TemporaryDirectory() as name:
            results_of(self).save(folder := Path(name))
            paths = (path for path in folder.rglob("*") if path.is_file())
            return _zipped(
                {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}
            )


def _zipped(files: Mapping[str, bytes]) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


def watch(scenario: Scenario) -> Watched:
    plan = scenario.plan()
    refuse_above(MAX_WATCHED, plan.size, "agents to watch")
    refuse_above(MAX_WATCHED_EDGES, len(plan.wiring(1).weights), "edges to watch")
    found = warnings.before_running([Cell({}, plan)])
    return type("Watched", (Watched,), {"settings": scenario, "prepared": plan, "notes": found})()


def warm_up(scenario: Scenario) -> None:
    model = watch(one_case(scenario, 0).set({"utterances": 1}))
    model.step()
    next(iter(model.agents)).distribution(
        model.language.inputs[model.language.frequencies.argmax()], samples=1
    )
