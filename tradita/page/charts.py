"""The page's pictures. Their margins are fixed, which keeps them steady."""

import io
import warnings

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from tradita.agents.agent import Speaker
from tradita.environment.measures.catalogue import OUTCOMES
from tradita.page.watching import Watched
from tradita.plots import community, generations, network
from tradita.plots.style import (
    JSD_COLOURS,
    clock,
    colour,
    dashes,
    mark_events,
    mark_generations,
    text,
    tidy,
)

_WIDTH, _HEIGHT, _DPI, _NUMBERED = 5.0, 3.1, 130, 30
_LEGEND: dict = {"frameon": False, "fontsize": 8, "handlelength": 1.4}


def _blank(
    model: Watched, name: str, box: tuple[float, float, float, float], width: float = _WIDTH
) -> Axes:
    """Clear the model's axes of this name. Making new ones would take as long as drawing."""
    if name not in model.canvases:
        figure = Figure((width, _HEIGHT), _DPI)
        model.canvases[name] = tidy(FigureCanvasAgg(figure).figure.add_axes(box))
    axes = model.canvases[name]
    for artist in [*axes.lines, *axes.collections, *axes.texts]:
        artist.remove()
    axes.relim()
    axes.set_autoscale_on(True)
    return axes


def _axes(
    model: Watched, x: str, y: str, right: float = 0.98, top: float = 0.97, width: float = _WIDTH
) -> Axes:
    left = 0.72 / width
    axes = _blank(model, y, (left, 0.15, right - left, top - 0.15), width)
    axes.set(xlabel=x, ylabel=y)
    return axes


def _png(axes: Axes) -> bytes:
    picture = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):  # about letters that the font lacks
        axes.figure.canvas.print_png(picture, pil_kwargs={"compress_level": 1})  # type: ignore[attr-defined]
    return picture.getvalue()


def _recorded(model: Watched, table: str, agent: int | None = None) -> pd.DataFrame:
    return model.simulation.recorder.frame(table, agent)


def _key(model: Watched, axes: Axes) -> Normalize:
    """Draw the graph's legend and colour bar once, and give the bar's scale."""
    if "scale" not in model.canvases:
        figure, markers = axes.figure, network.role_markers()
        model.canvases["scale"] = scale = Normalize(0, 1)
        place = figure.add_axes((0.85, 0.15, 0.025, 0.8))
        figure.colorbar(ScalarMappable(scale, JSD_COLOURS), place, label=OUTCOMES["jsd"])
        place.tick_params(labelsize=8)
        figure.legend(
            list(markers.values()),
            list(markers),
            loc="lower center",
            ncols=2,
            borderpad=0,
            **_LEGEND,
        )
    return model.canvases["scale"]


def graph(model: Watched, chosen: Speaker) -> bytes:
    axes = _blank(model, "graph", (0, 0.07, 0.84, 0.93))
    size = network.draw_edges(axes, model.graph, model.places)
    # The scale is that of the worst moment so far, so that colours can be seen to fade.
    worst = max(np.nan_to_num(c["jsd"]).max() for c in model.simulation.recorder.chunks["agents"])
    scale = Normalize(0, max(worst, 0.1))
    _key(model, axes).vmax = scale.vmax
    for role in "teacher", "child":
        agents = [agent for agent in model.agents if agent.role == role]
        at = np.array([model.places[agent.node] for agent in agents]).reshape(-1, 2)
        values = [agent.jsd for agent in agents]
        network.draw_nodes(
            axes, at, role == "teacher", size, c=values, cmap=JSD_COLOURS, norm=scale
        )
    x, y = model.places[chosen.node]
    axes.scatter(x, y, 2.2 * size + 50, facecolors="none", edgecolors="black", zorder=3)
    for agent in model.agents if len(model.agents) <= _NUMBERED else ():
        x, y = model.places[agent.node]
        ink = "white" if agent.jsd > 0.45 * max(worst, 0.1) else "black"
        axes.text(
            x, y, text(agent.node, 3), ha="center", va="center_baseline", fontsize=7, color=ink
        )
    return _png(axes)


def jsd(model: Watched) -> bytes:
    setup = model.plan.setup
    axes = _axes(model, "Round", OUTCOMES["jsd"], top=0.9)
    entries = community.draw_jsd(axes, agents := _recorded(model, "agents"))
    mark_events(axes, _recorded(model, "events"), agents)
    axes.set_ylim(0, max(1.05 * axes.dataLim.y1, 0.1))
    axes.locator_params("y", steps=[1, 2, 5, 10])
    axes.set_xlim(0, max(axes.dataLim.x1, min(setup.rounds * setup.generations, 100), 1))
    axes.legend(
        list(entries.values()),
        list(entries),
        loc="lower right",
        bbox_to_anchor=(1.02, 1),
        ncols=4,
        columnspacing=0.9,
        **_LEGEND,
    )
    return _png(axes)


def ranks(model: Watched, agent: Speaker) -> bytes:
    axes = _axes(model, "Round", "Rank", right=0.68)
    table = _recorded(model, "ranks", agent.unique_id)
    time, starts = clock(table, table)
    names = model.language.constraints
    history = table["rank"].to_numpy().reshape(-1, len(names))
    moved = np.argsort(-np.ptp(history, axis=0), kind="stable")[:15]
    shown = moved[np.argsort(-history[-1, moved], kind="stable")].tolist()
    lines = [
        axes.plot(
            time[:: len(names)],
            history[:, c],
            dashes(c),
            color=colour(c),
            marker="." * (len(history) == 1),
        )[0]
        for c in shown
    ]
    mark_generations(axes, starts)
    axes.set_xlim(0, max(time.max(), 1))
    axes.legend(
        lines,
        [text(names[c], 17) for c in shown],
        loc="upper left",
        bbox_to_anchor=(1, 1.03),
        labelspacing=0.3,
        **_LEGEND,
    )
    return _png(axes)


def shares(model: Watched) -> bytes | None:
    if (forms := _recorded(model, "forms")).empty:
        return None
    axes = _axes(
        model, "Generation (0 is the founders)", "Share of speech", right=0.8, width=2 * _WIDTH
    )
    table = generations.form_shares(_recorded(model, "founders"), forms, [])
    entries = generations.draw_shares(axes, table, generations.commonest(table, []))
    mark_events(axes, _recorded(model, "events"))
    axes.set_ylim(bottom=0)
    axes.legend(
        list(entries.values()), list(entries), loc="upper left", bbox_to_anchor=(1, 1), **_LEGEND
    )
    return _png(axes)
