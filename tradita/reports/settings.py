"""The settings that acted, as a reader sees them."""

from typing import Any

import pandas as pd

from tradita.scenarios.analysis.design import RUN, TABLEAUX, Design, Part
from tradita.scenarios.analysis.learners import Learners
from tradita.wording import Listing, cell_name, listed, shown

# With these values a setting does nothing.
_NEUTRAL: dict[str, Any] = {
    **dict.fromkeys(("slip", "mishearing", "leak", "plasticity_noise"), 0),
    **dict.fromkeys(("prestige", "chews", "max_error_rate", "patience", "generations"), 1),
    **dict.fromkeys(("random_input", "passes_on_frequencies", "keep_sample", "stop"), False),
    **dict.fromkeys(("exact", "learns"), False),
    "present": True,
    "hears": "pair",
    "place": "random",
    "errors": ["fast-speech", "irregular"],
}


def value_text(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, dict):
        return ", ".join(f"{shown(key)} {value_text(inner)}" for key, inner in value.items())
    if isinstance(value, list):
        return f"[{', '.join(map(value_text, value))}]"
    return f"{value:,}" if isinstance(value, int) else shown(value)


def acting_keys(design: Design, part: Part) -> list[str]:
    return [
        key
        for key in design.keys(part)
        if design.values(part, key) != [_NEUTRAL.get(key)]
        and (part[0], key, design.values(part, key)) != ("measure", "utterances", [False])
    ]


def settings_listing(learners: Learners) -> Listing:
    design, swept, rows = learners.design, learners.swept, []
    for part in design.parts():
        section, group = part
        for key in acting_keys(design, part) if section != TABLEAUX else ():
            cells: dict[str, list[tuple]] = {}
            for cell, settings in design.cells.items():
                if key in settings.get(part, ()):
                    cells.setdefault(value_text(settings[part][key]), []).append(cell)
            name = ".".join(
                filter(None, [section * (section != RUN), group * (group != section), key])
            )
            if len(cells) > 8:
                rows.append((name, listed(cells, most=20), "by cell"))
                continue
            rows += [(name, value, _where(swept, design, at)) for value, at in cells.items()]
    table = pd.DataFrame(rows, columns=["setting", "value", "where"]).replace({"where": {"": None}})
    caption = "Those that acted. The scenario's files have them all."
    if not learners.results.has("design"):
        caption = "Those that all cells share. This folder does not record which of them acted."
    return Listing(table.dropna(axis=1, how="all"), "Settings", caption)


def _where(swept: list[str], design: Design, cells: list[tuple]) -> str:
    """Name some cells by the one key that picks them out, if there is one."""
    if len(cells) == len(design.cells):
        return ""
    for k, key in enumerate(swept):
        levels = dict.fromkeys(cell[k] for cell in cells)
        if sum(cell[k] in levels for cell in design.cells) == len(cells):
            return "; ".join(cell_name([key], [level]) for level in levels)
    return f"{len(cells)} of the {len(design.cells)} cells"
