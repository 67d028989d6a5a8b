"""One annealing walk on its landscape, made by the readable reference loop."""

from itertools import islice
from random import Random

import networkx as nx
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.ticker import MaxNLocator

from tradita.agents.agent import Speaker
from tradita.agents.production.annealing import landscape_of, walk
from tradita.language.support.errors import TraditaError, refuse_above
from tradita.language.tableau import Tableau
from tradita.language.theories import THEORIES
from tradita.page.charts import as_image, new_axes
from tradita.plots import style
from tradita.plots.names import label
from tradita.wording import input_name, listed, shown

MAX_CANDIDATES, MAX_MOVES = 5000, 20_000
_NAMED, _NAMED_OPTIMA, _EDGES, _TRAIL = 16, 6, 200, 6


class Walk:
    """A walk under one evaluation of an agent's present grammar."""

    def __init__(self, agent: Speaker, tableau: Tableau, seed: int, when: str = "") -> None:
        if not agent.has_grammar:
            raise TraditaError("this teacher speaks from the corpus, and has no grammar")
        if tableau.neighbours is None:
            raise TraditaError("a walk needs a neighbourhood. Choose one among the settings")
        refuse_above(MAX_CANDIDATES, len(tableau.candidates), "candidates to draw")
        rng, grammar = Random(seed), agent.grammar
        # A trace of noise puts tied constraints in a random order.
        values = np.array([rng.gauss(rank, grammar.noise + 1e-9) for rank in grammar.ranks])
        theory, self.tableau, self.schedule = THEORIES[grammar.theory], tableau, agent.annealing
        self.landscape = landscape_of(tableau, values, theory, grammar.q, self.schedule)
        self.hierarchy = [grammar.language.constraints[c] for c in np.argsort(-values)]
        self.steps = list(islice(walk(self.landscape, self.schedule, rng), MAX_MOVES + 2))
        refuse_above(MAX_MOVES, len(self.steps) - 1, "moves to draw")
        if len(self.steps) > 1 and self.steps[-1].candidate == self.steps[-2].candidate:
            self.steps.pop()  # the walk was found frozen where it stood
        self.anneals, self.when = agent.production == "annealing", when

        marks = np.array(self.landscape.violations)
        costs = marks if theory.strict else (marks @ self.landscape.weights).round(9)
        # Each candidate's place by harmony, from 0 for the best.
        self.heights = np.unique(costs, axis=0, return_inverse=True)[1].ravel()
        neighbours = self.landscape.neighbours
        self.optima = [
            c for c, near in enumerate(neighbours) if self.heights[c] <= self.heights[near].min()
        ]
        self.optima.sort(key=self.heights.__getitem__)
        graph = nx.Graph(dict(enumerate(neighbours)))
        self.places = np.argsort(list(nx.utils.reverse_cuthill_mckee_ordering(graph)))
        self.edges = np.array(graph.edges)
        self._land = new_axes((0.05, 0.05, 0.56, 0.88), 10)
        self._course = style.tidy(self._land.get_figure().add_axes((0.67, 0.14, 0.31, 0.79)))  # type: ignore[union-attr]

    def name(self, candidate: int) -> str:
        return shown(self.tableau.candidates[candidate])

    def story(self, move: int) -> list[str]:
        here, K, t = self.steps[move]
        strict, last = self.landscape.theory.strict, move == len(self.steps) - 1
        if strict:
            closed = [
                c for c, k in zip(self.hierarchy, self.landscape.k_values, strict=True) if k > K
            ]
            barred = f"so no step may lose on {listed(closed, 'or', 6)}"
            free = "too high for any constraint to block a step"
            cold = f"The temperature is ⟨K = {K:g}, t = {t:g}⟩, {barred if closed else free}."
        else:
            cold = f"The temperature is {self.landscape.temperature(K, t):.3g}."
        went = f"The walker starts at {self.name(here)}, by chance."
        if move:
            rise = np.sign(self.heights[here] - self.heights[self.steps[move - 1].candidate])
            how = {1: "up, to the worse", 0: "level, to the equal", -1: "down, to the better"}[rise]
            went = f"Move {move:,} goes {how} candidate {self.name(here)}."
        end = (
            "That is the best candidate, so the utterance is grammatical."
            if self.heights[here] == 0
            else "That sounds the same as the best candidate, so the utterance is grammatical."
            if self.tableau.forms[here] in np.array(self.tableau.forms)[self.heights == 0]
            else f"No neighbour is better, but {self.name(self.optima[0])} is: a speech error."
            if here in self.optima
            else "Time ran out before it came to an optimum: a speech error."
        )
        order = (" ≫ " if strict else ", ").join(map(shown, self.hierarchy[:12]))
        return [
            f"{went} {cold}"
            + f" As it cools further no step is taken, so the walk ends here. {end}" * last,
            f"For {input_name(self.tableau.input)}, this evaluation's order is {order}"
            + (" …" if len(self.hierarchy) > 12 else ".")
            + f" It is from the ranks at: {self.when}." * bool(self.when)
            + " This agent does not anneal; the walk shows what would happen." * (not self.anneals),
        ]

    def picture(self, move: int) -> str:
        for axes in self._land, self._course:
            for artist in [*axes.lines, *axes.collections, *axes.texts]:
                artist.remove()
        visited = np.array([step.candidate for step in self.steps])
        self._draw_land(self._land, visited[: move + 1])
        axes, heights = self._course, self.heights[visited]
        axes.plot(heights, color="#cccccc", linewidth=0.8)
        axes.plot(
            heights[: move + 1], color=style.CHILD, linewidth=1.2, marker="o", markevery=[move]
        )
        axes.set(xlim=(0, max(len(visited) - 1, 1)), ylim=self._land.get_ylim(), yticks=[])
        axes.set_title("The same heights, as the temperature falls", fontsize=9)
        ticks = [
            int(m)
            for m in MaxNLocator(5, integer=True).tick_values(0, len(visited))
            if 0 <= m < len(visited)
        ]
        axes.set_xticks(ticks, [f"move {m}\nK = {self.steps[m].K:.3g}" for m in ticks])
        return as_image(axes)

    def _draw_land(self, axes: Axes, visited: np.ndarray) -> None:
        at, here = np.column_stack([self.places, self.heights]), visited[-1]
        few = len(self.edges) <= _EDGES
        edges = self.edges if few else self.edges[(self.edges == here).any(axis=1)]
        axes.add_collection(
            LineCollection(list(at[edges]), color="#c4c4c4", linewidth=0.8, zorder=1)
        )
        axes.plot(*at.T, "o", markersize=4.5 if few else 2.2, color="#888888")
        optima = at[self.optima]
        best, others = optima[optima[:, 1] == 0].T, optima[optima[:, 1] > 0].T
        marks = {
            "the best": axes.plot(*best, "*", markersize=13, color=style.colour(2))[0],
            "a local optimum": axes.plot(*others, "v", markersize=8, color=style.TEACHER)[0],
            "the walker": axes.plot(
                *at[visited[-_TRAIL:]].T, color=style.CHILD, marker="o", markevery=[-1],
                markersize=17, markerfacecolor="none", markeredgewidth=2, zorder=5,
            )[0],
        }  # fmt: skip
        named = range(len(at)) if len(at) <= _NAMED else {*self.optima[:_NAMED_OPTIMA], here}
        for c in named:
            offset = (0, 12 if c == here or len(at) <= _NAMED else -14)
            axes.annotate(
                label(self.name(c), 20, 1), at[c], offset, textcoords="offset points", ha="center",
                fontsize=8.5, zorder=6, bbox={"color": "white", "alpha": 0.7, "pad": 0.5},
            )  # fmt: skip
        top = max(int(self.heights.max()), 1)
        axes.set(
            xlim=(-0.08 * len(at), 1.08 * len(at) - 1),
            ylim=(-0.12 * top, 1.16 * top),
            xticks=[],
            yticks=[],
        )
        axes.set_ylabel("better ←   harmony   → worse", fontsize=9)
        place = {
            "loc": "lower center",
            "bbox_to_anchor": (0.5, 0.98),
            "ncols": 3,
            "markerscale": 0.6,
        }
        axes.legend(
            list(marks.values()), list(marks), frameon=False, fontsize=8.5, borderpad=0, **place
        )  # type: ignore[call-overload]
