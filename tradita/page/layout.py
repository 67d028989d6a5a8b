"""The page as a Solara component, on which Mesa's own components can stand too."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import solara
from mesa.visualization.utils import force_update

from tradita.page.stage import Shown, Stage
from tradita.scenarios.scenario import Scenario


@solara.component_vue("layout.vue", vuetify=False)
def Layout(
    form: dict, frame: dict, download: dict, linked: bool, event_command: Callable[[Any], None]
) -> None:
    pass  # Solara takes the component's properties from this signature


@solara.component
def Page(
    scenarios: Mapping[str, Scenario], components: Sequence[Any] = (), linked: bool = False
) -> None:
    """With `linked`, the settings are kept in the browser's address."""
    stage = solara.use_memo(lambda: Stage(scenarios), [])  # each tab has its own
    shown, show = solara.use_state(solara.use_memo(stage.shown, []), eq=lambda a, b: a is b)

    def publish(now: Shown) -> None:
        show(now)
        if components:
            force_update()

    solara.use_effect(lambda: stage.open(publish), [])
    with solara.Div():
        solara.Style(Path(__file__).with_name("style.css").read_text("utf-8"))
        Layout(
            form=shown.form, frame=shown.frame, download=shown.download, linked=linked,
            event_command=stage.send,
        )  # fmt: skip
        for component in components:  # Mesa's makers give each with the number of a page
            (component[0] if isinstance(component, tuple) else component)(shown.model)
