"""Write reference.md from the settings themselves: python docs/make_reference.py"""

import json
from pathlib import Path

from tradita.agents.fitting.settings import FitSettings
from tradita.agents.settings import Annealing, Group
from tradita.environment.draws import Draws
from tradita.environment.measures.catalogue import MEASURES
from tradita.environment.settings import (
    Acquisition,
    Ages,
    Convergence,
    EdgeColumns,
    Event,
    FromTypology,
    Measure,
    Network,
)
from tradita.language.formats.table_header import Columns
from tradita.language.settings import LanguageSettings
from tradita.language.support.sections import Section
from tradita.scenarios.report_settings import Contrast, Outcome, Report
from tradita.scenarios.scenario import Scenario

SECTIONS: dict[str, type[Section]] = {
    "Top level": Scenario,
    "`[language]`": LanguageSettings,
    "`language.columns`: each by its title, or by its number from 1": Columns,
    "`[teachers]` and `[children]`": Group,
    "`annealing`, within a group": Annealing,
    "`[fit]`": FitSettings,
    "`[network]`": Network,
    "`network.columns`": EdgeColumns,
    "`[measure]`": Measure,
    "`[convergence]`": Convergence,
    "`[acquisition]`": Acquisition,
    "`[ages]`": Ages,
    "`[typology]`": FromTypology,
    "`[draws]`": Draws,
    "`[[events]]`": Event,
    "`[report]`": Report,
    "`report.outcome`, as a table": Outcome,
    "`[[report.contrasts]]`": Contrast,
}
HEAD = """# Scenario reference

Every key of a scenario file. Only the language must be given, and paths start at the file's folder.
`[[teachers]]` and `[[children]]` give several groups. A dotted key, in `--set`, `Scenario.set`, a
sweep or a condition, reaches all the groups of a role (`children.noise`) unless it names or numbers
one (`teachers.fast.slip`, `teachers.2.slip`). Ranks, noise and the like are limited to a million.

<!-- Written by make_reference.py. -->
"""


def reference() -> str:
    lines = [HEAD]
    for title, section in SECTIONS.items():
        lines += [f"## {title}\n", "| Key | Default | Meaning |", "|---|---|---|"]
        for key, field in section.model_fields.items():
            if field.description:
                plain = isinstance(field.default, str | int | float)
                default = f"`{json.dumps(field.default)}`" if plain else ""
                lines.append(f"| `{key}` | {default} | {field.description} |")
        lines.append("")
    lines += ["## Measures\n", "The [model](model.md#measures) says how they are taken.\n"]
    lines += ["| Column | Is |", "|---|---|"]
    lines += [f"| `{name}` | {measure.meaning} |" for name, measure in MEASURES.items()] + [""]
    return "\n".join(lines)


if __name__ == "__main__":
    Path(__file__).with_name("reference.md").write_text(reference(), "utf-8")
