"""What is on the page for one run: which agent, input and pictures, and how they look now."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from tradita.agents.agent import Speaker, row_of
from tradita.environment.simulation import Simulation
from tradita.language.support.errors import TraditaError
from tradita.page import inspector
from tradita.page.charts import Charts, Pinned
from tradita.page.landscape import Walk
from tradita.page.watching import Watched
from tradita.wording import per_cent, shown

PICTURES = {"graph": "The community", "forms": "The forms", "outcome": "The outcome"}
TABS = {"agent": "Why an agent learned", "walk": "One annealing walk"}


class Focus:
    """What the user looks at. It outlasts a restart of the same scenario."""

    def __init__(self, model: Watched) -> None:
        about_forms = model.settings.report.figure in ("shares", "variants", "preferences", "fates")
        no_graph = model.plan.size <= 2 or (about_forms and model.plan.hears_teachers_only)
        self.left, self.right, self.tab = "forms" if no_graph else "graph", "outcome", "agent"
        if about_forms and not no_graph:
            self.right = "forms"
        self.node: str | None = None
        self.input: str | None = None


class Screen:
    def __init__(self, model: Watched, focus: Focus) -> None:
        self.model, self.focus, self.charts = model, focus, Charts(model)
        self.walks, self.move = 0, 0  # which walk is shown, and how far it has come
        self._kept: dict[str, tuple[Any, Any]] = {}

    def _once(self, name: str, state: Any, make: Callable[[], Any]) -> Any:
        """Make a part of the page again only when what it shows has changed."""
        if name not in self._kept or self._kept[name][0] != state:
            self._kept[name] = state, make()
        return self._kept[name][1]

    @property
    def seats(self) -> dict[str, Speaker]:
        return self._once(
            "seats",
            self.model.steps,
            lambda: {str(agent.node): agent for agent in sorted(self.model.agents, key=row_of)},
        )

    @property
    def agent(self) -> Speaker:
        seats = self.seats
        learners = (it for it in seats.values() if it.role == self.model.learning_role)
        return seats.get(self.focus.node or "") or next(learners, next(iter(seats.values())))

    @property
    def input(self) -> str:
        """By default, a frequent input whose winner depends on the ranks."""
        language, simulation = self.model.language, self.model.simulation
        if self.focus.input and language.input_names.get(self.focus.input) is not None:
            return self.focus.input
        own = simulation.batch.taught[0]
        open_to_choice = simulation.population.tableaux.inputs["contenders"][own] > 1
        return language.inputs[own[(language.frequencies[own] * (0.01 + open_to_choice)).argmax()]]

    @property
    def walk(self) -> Walk | str:
        """The walk, or why there is none. It stays while the run goes on."""

        def make() -> Walk | str:
            self.move = 0
            try:
                return Walk(
                    self.agent, self.model.language.tableau(self.input), self.walks, self.clock()
                )
            except TraditaError as error:
                return f"There is no walk to show: {error}."

        return self._once("walk", (self.agent.node, self.input, self.walks), make)

    @property
    def moves(self) -> int:
        return 0 if isinstance(self.walk, str) else len(self.walk.steps) - 1

    def clock(self) -> str:
        model, setup = self.model, self.model.plan.setup
        generation = f"Generation {model.generation} of {setup.generations}, " * (
            setup.generations > 1
        )
        end = "finished" if model.round == setup.rounds else "stopped early"
        if (
            setup.convergence.stop
            and not setup.convergence.max_updates
            and model.round < setup.rounds
        ):
            end = "converged"
        return f"{generation}round {model.round} of {setup.rounds}".capitalize() + f": {end}" * (
            not model.running
        )

    def numbers(self) -> list[tuple[str, str]]:
        agents, measure = self.charts.latest(), self.model.measure
        teachers, learners = agents[agents["role"] == "teacher"], self.model.judged(agents)
        group = self.model.settings.report.outcome.group
        judged = self.model.judged(agents, group)
        means = {
            "teachers' errors": (teachers["error_rate"].mean(), per_cent),
            "learners' errors": (learners["error_rate"].mean(), per_cent),
            "learners' JSD": (learners["jsd"].mean(), "{:.3f}".format),
        }
        if measure not in ("jsd", "error_rate") or group:
            means[shown(measure) + f" in {group}" * bool(group)] = (
                judged[measure].mean(),
                "{:.3f}".format,
            )
        return [
            (name, "–" if pd.isna(mean) else text(mean)) for name, (mean, text) in means.items()
        ]

    def pictures(self, others: Simulation | None, pinned: Pinned | None) -> dict[str, str]:
        charts, agent, now = self.charts, self.agent, self.model.steps
        drawings: dict[str, tuple[Any, Callable[[], str]]] = {
            "graph": (agent.node, lambda: charts.graph(agent)),
            "forms": (None, charts.forms),
            "outcome": (
                (others and others.moment, id(pinned)),
                lambda: charts.outcome(others, pinned),
            ),
        }
        return {
            name: self._once(name, (now, drawings[name][0]), drawings[name][1])
            for name in (self.focus.left, self.focus.right)
        }

    def details(self) -> dict[str, Any]:
        """Give the lower part of the page."""
        model, agent, word = self.model, self.agent, self.input
        if self.focus.tab == "agent":
            return self._once(
                "agent",
                (model.steps, agent.node, word),
                lambda: {
                    "story": inspector.last_update(model, agent),
                    "ranks": self.charts.ranks(agent) if agent.has_grammar else "",
                    "speech": inspector.speech(model, agent, word),
                    "tableau": inspector.tableau(agent, word),
                },
            )
        if isinstance(walk := self.walk, str):
            return {"told": [walk]}
        picture = self._once("landscape", (walk, self.move), lambda: walk.picture(self.move))
        return {
            "landscape": picture,
            "told": walk.story(self.move),
            "move": self.move,
            "moves": self.moves,
        }
