"""What the user has chosen to watch: a scenario, one of its cases, and changes to its settings."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from tradita.environment.plan import Plan
from tradita.language.support.errors import unknown
from tradita.language.support.sections import flatten
from tradita.page.controls import Control, controls
from tradita.scenarios.catalogue import builtin_scenarios
from tradita.scenarios.scenario import Scenario
from tradita.scenarios.sources import Source, as_scenario
from tradita.wording import cell_name

YOURS = " (yours)"
# The first case of these is a control, or has a single input on which one run shows little.
OPENING_CASES = {
    "contact": "southern prestige",
    "error-kinds": "irregular forms, stress, children.production = grammatical",
    "errorful-teachers": "the teacher errs, stress",
    "rule-race": "stress, children.rule = boersma",
    "stress-in-fast-speech": "a grammatical child",
    "surpassing-parents": "slips, teachers.max_error_rate = 0.3, children.production = grammatical",
    "syllable-typology": "fast speech, start = L12",
}
# With their own seeds, the one teacher never errs, or the one child has nothing to learn.
OPENING_SEEDS = {"difficulty": "4", "error-kinds": "5", "surpassing-parents": "4"}


def offered(source: Source) -> dict[str, Scenario]:
    """Give the scenarios to choose from, by name, the user's first."""
    builtin = {name: Scenario.load(path) for name, path in builtin_scenarios().items()}
    if source in list(builtin) and not Path(str(source)).is_file():
        return {str(source): builtin[str(source)]} | builtin
    own = as_scenario(source)
    return {own.name + YOURS: own} | builtin


def _sections_and_settings(keys: Mapping[str, Any]) -> set[tuple[str, str]]:
    """Give each key's section and setting, whichever group it names."""
    return {(key.split(".")[0], key.split(".")[-1]) for key in flatten(keys)}


class Case:
    """One run of one cell, measured after every round. Measuring changes no number."""

    def __init__(self, scenarios: Mapping[str, Scenario], name: str, case: str | None) -> None:
        if name not in scenarios:
            raise unknown("scenario", name, scenarios)
        study = scenarios[name]
        cells = study.variations()
        self.labels = [cell_name(list(labels), list(labels.values())) for labels, _ in cells]
        self.name, self.label = name, case or OPENING_CASES.get(name, self.labels[0])
        if self.label not in self.labels:
            raise unknown("case", self.label, self.labels)
        keys = cells[self.labels.index(self.label)][1]
        # The settings that tell the cases apart. The seed counts only if this case sets it.
        self.sets_seed = "seed" in keys
        varied = {key for _, each in cells for key in _sections_and_settings(each)}
        self.varied = varied if self.sets_seed else varied - {("seed", "seed")}
        single = study.set({"sweep": {}, "conditions": [], "replicates": 1}).set(keys)
        sample = single.measure.sample or 100
        self.scenario = single.set(
            {"measure.every": 1, "measure.forms": True, "measure.sample": sample}
        )
        self.plan = self.scenario.plan()


class Choice:
    """A case with changes, each of which is a control's text by its name."""

    def __init__(self, case: Case, changes: Mapping[str, str]) -> None:
        known = {it.name: it for it in controls(case.plan, case.plan, every_choice=True)}
        for name in changes:
            if name not in known:
                raise unknown("setting", name, known)
        self.case = case
        self.changes = {
            name: changes[name]
            for name, it in known.items()
            if changes.get(name, it.value) != it.value
        }
        keys = {
            k: v for name, text in self.changes.items() for k, v in known[name].keys(text).items()
        }
        self._is_the_case = not _sections_and_settings(keys) & case.varied
        self.scenario = case.scenario.set(keys) if keys else case.scenario
        self.plan: Plan = self.scenario.plan() if keys else case.plan
        self.controls: list[Control] = list(controls(self.plan, case.plan))

    @classmethod
    def opening(cls, scenarios: Mapping[str, Scenario], name: str) -> Choice:
        seed = {"seed": OPENING_SEEDS[name]} if name in OPENING_SEEDS else {}
        return cls(Case(scenarios, name, None), seed)

    @property
    def address(self) -> str:
        named = {"scenario": self.case.name} | (
            {"case": self.case.label} if self.case.label else {}
        )
        return urlencode(named | self.changes)

    @property
    def case_label(self) -> str:
        """Name the case, unless a change may have replaced what makes it that case."""
        return self.case.label if self._is_the_case else "changed by hand"

    @property
    def in_words(self) -> str:
        changed = (f"{it.label} {it.value}" for it in self.controls if it.name in self.changes)
        return ", ".join(filter(None, [self.case.label, *changed])) or "as given"
