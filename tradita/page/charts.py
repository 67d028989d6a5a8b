"""The page's pictures, from the report's drawing code. Fixed margins keep them steady and quick."""

import base64
import io
from collections.abc import Hashable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from tradita.agents.agent import Speaker
from tradita.environment.simulation import Simulation
from tradita.page.watching import FOLLOWED_INPUTS, OTHER_RUNS, Watched, history
from tradita.plots import community, generations, network, style
from tradita.plots.courses import mark_events, value_name
from tradita.plots.names import label, labels, set_fonts
from tradita.scenarios.analysis.courses import to_generations_end
from tradita.scenarios.analysis.learners import as_generation_0
from tradita.wording import variant_name

_WIDTH, _HEIGHT, _DPI, _NUMBERED, _MOST_LINES = 5.0, 3.1, 130, 30, 8
_LEGEND: dict[str, Any] = {"frameon": False, "fontsize": 7.5, "title_fontsize": 7.5}
Box = tuple[float, float, float, float]


class Pinned(NamedTuple):
    """The course of an earlier run."""

    name: str
    measure: str
    clock: str
    means: pd.Series


def new_axes(box: Box, width: float = _WIDTH) -> Axes:
    return style.tidy(FigureCanvasAgg(Figure((width, _HEIGHT), _DPI)).figure.add_axes(box))


def as_image(axes: Axes) -> str:
    picture, figure = io.BytesIO(), axes.get_figure()
    set_fonts(figure)  # type: ignore[arg-type]
    figure.canvas.print_png(picture, pil_kwargs={"compress_level": 1})  # type: ignore[union-attr]
    return "data:image/png;base64," + base64.b64encode(picture.getvalue()).decode()


def _legend(axes: Axes, entries: Mapping[str, Any], width: int, **place: Any) -> None:
    axes.legend(list(entries.values()), labels(entries, width), **_LEGEND | place)


def _legend_beside(axes: Axes, entries: Mapping[str, Any], title: str = "") -> None:
    _legend(
        axes,
        entries,
        17,
        loc="upper left",
        bbox_to_anchor=(1, 1.04),
        title=title or None,
        labelspacing=0.35,
        handlelength=2.2,
        borderpad=0,
    )


class Charts:
    """Draws one run. Each picture keeps its axes, as new ones would take as long as drawing."""

    def __init__(self, model: Watched) -> None:
        self.model, self.setup = model, model.plan.setup
        self.clock = "Generation" if self.setup.generations > 1 else "Round"
        self._axes: dict[str, Axes] = {}
        self._scale = Normalize(0, 1 if model.measure.startswith("P(") else 0.1)
        self._marks: network.Marks = {}

    def _blank(self, name: str, box: Box) -> Axes:
        if name not in self._axes:
            self._axes[name] = new_axes(box)
        axes = self._axes[name]
        for artist in [*axes.lines, *axes.collections, *axes.texts]:
            artist.remove()
        axes.relim()
        axes.set_autoscale_on(True)
        return axes

    def _timed(self, name: str, y: str, right: float, top: float = 0.96) -> Axes:
        axes = self._blank(name, (0.135, 0.14, right - 0.135, top - 0.14))
        axes.set_xlabel(self.clock, fontsize=9)
        axes.set_ylabel(label(y, 36), fontsize=8.5)
        return axes

    def _finish_time(self, axes: Axes, rows: pd.DataFrame) -> None:
        whole = self.setup.generations if self.setup.generations > 1 else self.setup.rounds
        if len(rows) and len(events := self.model.simulation.recorder.frame("events")):
            mark_events(axes, events, rows)
        style.whole_numbers(axes)
        axes.set_xlim(0, max(axes.dataLim.x1, min(whole, 100)))

    def latest(self) -> pd.DataFrame:
        recorder = self.model.simulation.recorder
        return recorder.frame("agents", chunks=[-1])

    def graph(self, chosen: Speaker) -> str:
        model, agents = self.model, self.latest()
        axes = self._blank("graph", (0, 0.09, 0.83, 0.91))
        size = network.draw_edges(axes, model.graph, model.places)
        nodes = {str(node): node for node in model.places}
        agents["node"] = [nodes[name] for name in agents["node"]]
        # The scale is that of the worst moment so far, so that colours can be seen to fade.
        values = np.array([self._scale.vmin, self._scale.vmax, *agents[model.measure]], float)
        self._scale.vmin, self._scale.vmax = np.nanmin(values), np.nanmax(values)
        self._draw_key(axes.get_figure(), agents)
        network.draw_nodes(
            axes, agents, model.measure, model.places, self._marks, size, self._scale
        )
        x, y = model.places[chosen.node]
        axes.scatter(x, y, 2.6 * size + 50, facecolors="none", edgecolors="black", zorder=3)
        for node, value in (
            agents[["node", model.measure]].to_numpy() if len(agents) <= _NUMBERED else ()
        ):
            x, y = model.places[node]
            ink = "white" if np.asarray(self._scale(value)) > 0.45 else "black"
            axes.text(
                x, y, label(node, 3, 1), ha="center", va="center_baseline", fontsize=6.5, color=ink
            )
        return as_image(axes)

    def _draw_key(self, figure: Any, agents: pd.DataFrame) -> None:
        if not self._marks:
            place = figure.add_axes((0.84, 0.15, 0.022, 0.8))
            bar = figure.colorbar(ScalarMappable(self._scale, style.SHADES), place)
            bar.set_label(label(style.label_of(self.model.measure), 46), fontsize=7.5)
            place.tick_params(labelsize=7.5)
        known = pd.DataFrame(list(self._marks), columns=["role", "group"])
        if (
            marks := network.marks_of(pd.concat([known, agents[["role", "group"]]]))
        ) != self._marks:
            self._marks = marks
            place = {"loc": "upper center", "bbox_to_anchor": (0.55, 0), "ncols": 4}
            _legend(
                self._axes["graph"],
                network.key_to(marks),
                18,
                **place,
                borderpad=0,
                columnspacing=0.6,
                handletextpad=0,
            )

    def node_near(self, x: float, y: float) -> Hashable:
        """Find the agent's node nearest a point, given as shares of the graph's picture."""
        axes, nodes = self._axes["graph"], [agent.node for agent in self.model.agents]
        at = axes.transData.transform([self.model.places[node] for node in nodes])
        point = x * _WIDTH * _DPI, (1 - y) * _HEIGHT * _DPI
        return nodes[np.hypot(*(at - point).T).argmin()]

    def means(self, simulation: Simulation) -> pd.DataFrame:
        """Give the learners' mean outcome at each time, in a column for each replicate."""
        rows = self.model.judged(
            history(simulation, "agents"), self.model.settings.report.outcome.group
        )
        by_run = rows.groupby(["generation", "time", "replicate"])[self.model.measure]
        return to_generations_end(by_run.mean().unstack()).droplevel(0)

    def pin(self, name: str) -> Pinned:
        return Pinned(
            name, self.model.measure, self.clock, self.means(self.model.simulation).mean(axis=1)
        )

    def outcome(self, others: Simulation | None, pinned: Pinned | None) -> str:
        model, agents = self.model, history(self.model.simulation, "agents")
        axes = self._timed("outcome", style.label_of(model.measure), 0.97, 0.84)
        learners = agents[agents["role"] == model.learning_role]
        groups = list(learners["group"].unique()[: style.MOST_SERIES])
        entries = community.draw_learners(axes, agents, model.measure, model.learning_role, groups)
        if (others or pinned) and len(groups) > 1 and not model.settings.report.outcome.group:
            # Other runs and the pinned run show the mean of all learners, so this one must too.
            own = self.means(model.simulation).mean(axis=1)
            (entries["all learners"],) = axes.plot(own, color="black", linewidth=1.2)
        if others is not None:
            runs = self.means(others).ffill()
            entries[f"{OTHER_RUNS} other runs"] = axes.fill_between(
                runs.index, runs.min(axis=1), runs.max(axis=1), color="#999999", alpha=0.35, lw=0
            )
        if pinned:
            (entries["pinned run"],) = axes.plot(pinned.means, "--", color="#882255", linewidth=1.8)
        self._finish_time(axes, agents)
        axes.set_ylim(min(axes.dataLim.y0, 0), max(1.05 * axes.dataLim.y1, 0.1))
        _legend(
            axes,
            entries,
            24,
            loc="lower center",
            bbox_to_anchor=(0.45, 1),
            ncols=3,
            columnspacing=0.9,
            borderpad=0,
            labelspacing=0.2,
        )
        return as_image(axes)

    def ranks(self, agent: Speaker) -> str:
        axes = self._timed("ranks", value_name([agent.theory]), 0.69)
        rows = history(self.model.simulation, "ranks", agent.unique_id)
        names = self.model.language.constraints
        times = rows["time" if self.setup.ages else "round"].to_numpy()[:: len(names)]
        ranks = rows["rank"].to_numpy().reshape(-1, len(names))
        moved = np.argsort(-np.ptp(ranks, axis=0), kind="stable")[:_MOST_LINES]
        # A constraint keeps its colour for as long as it is among those drawn.
        looks = {
            c: c if len(names) <= len(style.COLOURS) else k for k, c in enumerate(sorted(moved))
        }
        entries = {
            names[c]: axes.plot(times, ranks[:, c], **style.stroke(looks[c], len(times)))[0]
            for c in moved[np.argsort(-ranks[-1, moved], kind="stable")]
        }
        style.whole_numbers(axes)
        if self.setup.generations > 1 and not self.setup.ages:
            axes.set_xlabel("Round of this generation", fontsize=9)
        axes.set_xlim(times.min(), max(times.max(), times.min() + 1))
        _legend_beside(
            axes, entries, f"{len(moved)} of {len(names)}: moved most" * (len(moved) < len(names))
        )
        return as_image(axes)

    def forms(self) -> str:
        return (
            self._forms_in_one_generation()
            if self.setup.generations == 1
            else self._forms_handed_down()
        )

    def _forms_in_one_generation(self) -> str:
        model, language = self.model, self.model.language
        axes = self._timed("forms", "Learners' probability, given the input", 0.69)
        shares = np.array(list(model.spoken.values())).reshape(-1, len(model.followed_forms))
        said = np.flatnonzero(shares.max(axis=0, initial=0) > 0.02)
        telling = [np.ptp(shares[:, k]) + 0.1 * shares[:, k].max() for k in said]
        drawn, entries = np.sort(said[np.argsort(telling)[::-1][:_MOST_LINES]]), {}
        inputs, rounds = model.simulation.population.tableaux.forms["input"], list(model.spoken)
        for k, form in enumerate(model.followed_forms[drawn]):
            name = variant_name(language.inputs[inputs[form]], language.forms[form])
            (entries[name],) = axes.plot(
                rounds, shares[:, drawn[k]], **style.stroke(k, len(shares))
            )
        self._finish_time(axes, pd.DataFrame({"generation": 1, "round": rounds, "time": rounds}))
        axes.set_ylim(-0.03, 1.03)
        some = len(drawn) < len(said) or len(model.simulation.batch.taught[0]) > FOLLOWED_INPUTS
        _legend_beside(axes, entries, "those that moved most" * some)
        return as_image(axes)

    def _forms_handed_down(self) -> str:
        axes = self._timed("forms", "Share of speech", 0.72)
        recorder = self.model.simulation.recorder
        forms = recorder.frame("forms")
        teach = (role := self.model.learning_role) == "teacher"
        groups = [dict(g.settings) for g in self.model.plan.groups if g.teacher == teach]
        spoken = (
            as_generation_0(recorder.frame("founders"), groups),
            forms[forms["role"] == role],
        )
        table = generations.form_shares(pd.concat(filter(len, spoken)), [])
        names, left_out = generations.commonest(table, [])
        entries = generations.draw_shares(axes, table, names)
        self._finish_time(axes, table)
        axes.set_ylim(-0.02, max(1.05 * axes.dataLim.y1, 0.1))
        _legend_beside(axes, entries, "the commonest" * bool(left_out))
        return as_image(axes)
