"""The page: Mesa's SolaraViz steps, plays and resets the model, and the rest shows it."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import solara
from mesa.visualization import SolaraViz
from mesa.visualization.utils import update_counter

from tradita.agents.agent import Speaker, row_of
from tradita.language.support.errors import TraditaError
from tradita.page import charts, inspector
from tradita.page.controls import Field, controls
from tradita.page.watching import Watched, one_case, watch
from tradita.scenarios.scenario import Scenario

_VIEWS = ("One agent", "Forms across generations")


@solara.component
def Page(scenarios: Mapping[str, Scenario]) -> None:
    choice, set_choice = solara.use_state((next(iter(scenarios)), 0))  # a scenario and its case
    mistake, set_mistake = solara.use_state("")
    # Each tab makes a model of its own.
    model = solara.use_reactive(
        solara.use_memo(lambda: watch(one_case(scenarios[choice[0]], 0)), [])
    )
    attempt, set_attempt = solara.use_state(0)
    # New settings take SolaraViz away for a moment, which stops the play and frees its buttons.
    settings = type(model.value)
    in_force, set_in_force = solara.use_state((settings,))
    solara.use_effect(lambda: set_in_force((settings,)), [settings])

    def restart(wanted: Callable[[], Scenario], chosen: tuple[str, int] = choice) -> None:
        try:
            model.set(watch(wanted()))
        except TraditaError as error:
            set_mistake(f"Not changed: {error}")
        else:
            set_mistake("")
            set_choice(chosen)
        set_attempt(attempt + 1)  # every field shows the value that is in force

    def choose(name: str, case: int) -> None:
        restart(lambda: one_case(scenarios[name], case), (name, case))

    def change(keys: dict[str, Any]) -> None:
        restart(lambda: model.value.settings.set(keys))

    solara.Style(Path(__file__).with_name("style.css").read_text("utf-8"))
    if settings in in_force:
        SolaraViz(model, name="Tradita")
    with solara.Sidebar(), solara.Card():
        with solara.Div(classes=["fields"]).key(f"fields {attempt}"):
            name, case = choice
            solara.Select(
                "Scenario",
                list(scenarios),
                name,
                lambda new: choose(new, 0),
                dense=True,
                classes=["wide"],
            )
            if len(cases := _cases(scenarios[name])) > 1:
                solara.Select(
                    "Case",
                    cases,
                    cases[case],
                    lambda new: choose(name, cases.index(new)),
                    dense=True,
                    classes=["wide"],
                )
            for control in controls(model.value.plan):
                Field(control, change)
        Downloads(model.value)
    if mistake:
        solara.Error(mistake, dense=True)
    Views(model.value)


def _cases(scenario: Scenario) -> list[str]:
    return [
        ", ".join(
            str(v) if k == "condition" else f"{k.replace('annealing.', '')} {v}"
            for k, v in labels.items()
        )
        for labels, _ in scenario.variations()
    ]


@solara.component
def Downloads(model: Watched) -> None:
    name, settings = solara.use_memo(model.settings_file, [model])
    with solara.Row(justify="space-between"):
        solara.FileDownload(settings, name, "Settings")
        solara.FileDownload(lambda: model.data_file(), "data.zip", "Data so far")


def _picture(png: bytes, name: str) -> None:
    solara.Image(png, classes=["picture", name])


def _html(html: str, name: str) -> None:
    solara.HTML(unsafe_innerHTML=html, classes=["scroll", name])


@solara.component
def Views(model: Watched) -> None:
    update_counter.get()
    view, set_view = solara.use_state(0)
    node, set_node = solara.use_state(None)
    word, set_word = solara.use_state(None)
    language, setup = model.language, model.plan.setup
    with model.lock:
        seats = {f"{agent.node}": agent for agent in sorted(model.agents, key=row_of)}
        agent = seats.get(node) or next(
            (a for a in seats.values() if a.role == "child"), next(iter(seats.values()))
        )
        word = word if word in language.inputs else _interesting_input(model)
        with solara.Column(gap="4px", classes=["views"]):
            with solara.Row(justify="space-between"):
                solara.Text(
                    model.settings.question or model.settings.name, style="font-weight: 600"
                )
                ended = ": converged" * (
                    setup.convergence.stop and not model.running and model.round < setup.rounds
                )
                generation = f"Generation {model.generation} of {setup.generations}, " * (
                    setup.generations > 1
                )
                solara.Text(
                    f"{generation}Round {model.round} of {setup.rounds}{ended}".capitalize(),
                    classes=["clock"],
                )
            if model.mistake:
                solara.Error(model.mistake, dense=True)
            with solara.Div(classes=["pair"]):
                _picture(charts.graph(model, agent), "graph")
                _picture(charts.jsd(model), "jsd")
            for note in model.notes:
                solara.Info(note, dense=True, style="font-size: 13px; margin: 0")
            with solara.v.Tabs(v_model=view, on_v_model=set_view, height=36):
                for title in _VIEWS:
                    solara.v.Tab(children=[title])
            if view == 0:
                _inspect(model, seats, agent, word, set_node, set_word)
            elif picture := charts.shares(model):
                _picture(picture, "shares")
            else:
                solara.Text("The shares of forms appear when the first generation has ended.")


def _interesting_input(model: Watched) -> str:
    """Choose a frequent input whose winner depends on the ranks."""
    tableaux = model.simulation.population.tableaux.inputs
    own = model.simulation.batch.taught[0]
    weights = model.language.frequencies[own] * (0.01 + (tableaux["contenders"][own] > 1))
    return model.language.inputs[own[weights.argmax()]]


def _inspect(
    model: Watched, seats: Mapping[str, Speaker], agent: Speaker, word: str,
    set_node: Callable, set_word: Callable,
) -> None:  # fmt: skip
    with solara.Div(classes=["pair"], style="margin-top: 12px"):
        items = [
            {"text": f"{seated.role} at node {node}", "value": node}
            for node, seated in seats.items()
        ]
        solara.v.Autocomplete(
            label="Agent", items=items, v_model=str(agent.node), on_v_model=set_node, dense=True
        )
        inputs = list(model.language.inputs)
        solara.v.Autocomplete(
            label="Input", items=inputs, v_model=word, on_v_model=set_word, dense=True
        )
        if agent.has_grammar:
            _picture(charts.ranks(model, agent), "ranks")
        with solara.Column(gap="8px"):
            _html(inspector.speech(model, agent, word), "her-speech")
            _html(inspector.last_update(agent), "last-update")
    _html(inspector.tableau(agent, word), "her-tableau")
