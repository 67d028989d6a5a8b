"""The module that Solara's server shows. `serve` fills in the scenarios."""

from collections.abc import Sequence
from typing import Any

import solara

from tradita.page import layout
from tradita.scenarios.scenario import Scenario

scenarios: dict[str, Scenario] = {}


@solara.component
def Page() -> None:
    solara.Title("Tradita")
    layout.Page(scenarios, linked=True)


@solara.component
def Layout(children: Sequence[Any] = ()) -> None:
    """Stand in for Solara's bar and drawer."""
    solara.Div(children=list(children))
