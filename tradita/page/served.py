"""The module that Solara's server shows. `serve` fills in the scenarios."""

import solara

from tradita.page import layout
from tradita.scenarios.scenario import Scenario

scenarios: dict[str, Scenario] = {}


@solara.component
def Page() -> None:
    solara.Title("Tradita")
    layout.Page(scenarios)
