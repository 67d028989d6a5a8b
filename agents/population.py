"""The state of many agents, a row each."""

import threading
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from tradita.agents.engine import streams
from tradita.agents.engine.agent_arrays import (
    ANNEALING,
    COMPETENCE,
    CORPUS,
    CURRENT,
    HISTORY,
    ROUND_START,
    SPEED,
    TRAITS,
    AgentArrays,
)
from tradita.agents.engine.alias_tables import alias_tables
from tradita.agents.engine.scratch import SampleScratch
from tradita.agents.engine.tableaux import lay_out
from tradita.agents.engine.threads import Threads
from tradita.agents.groups import ResolvedGroup
from tradita.agents.plugin_bridge import PluginBridge
from tradita.agents.production.error_kinds import KINDS, UNJUDGED
from tradita.agents.production.exact import tabulate
from tradita.agents.production.speech import CHEAP_EDGES, REQUEST, count_speech, load_sampler
from tradita.language.language import Language

_FOR_EACH_AGENT = (
    *("traits", "ranks", "earlier_ranks", "history", "streams", "heard_inputs", "heard_forms"),
)


def ragged(firsts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Join the ranges that start at `firsts` and have these sizes."""
    sizes = sizes.astype(np.int64)
    return (firsts - (sizes.cumsum() - sizes)).repeat(sizes) + np.arange(sizes.sum())


def moved(array: np.ndarray, origins: np.ndarray, blank: Any = 0) -> np.ndarray:
    """Give an array's rows in a new order. An origin of -1 makes a blank row."""
    new = np.empty((len(origins), *array.shape[1:]), array.dtype)
    new[...], new[origins >= 0] = blank, array[origins[origins >= 0]]
    return new


def _with_rows(table: np.ndarray, rows: Sequence[Any]) -> np.ndarray:
    """Lengthen a table by rows that may differ in their widths."""
    new = np.zeros((len(table) + len(rows), max(table.shape[1], *map(len, rows))), table.dtype)
    new[: len(table), : table.shape[1]] = table
    for line, values in zip(new[len(table) :], rows, strict=True):
        line[: len(values)] = values
    return new


class Population:
    """A kernel takes one of `views`. `version` changes whenever a fixed speaker does."""

    def __init__(
        self, language: Language, groups: Sequence[ResolvedGroup], size: int, childhood: int,
        threads: Threads,
    ) -> None:  # fmt: skip
        self.language, self.threads, self.tableaux = language, threads, lay_out(language)
        self.groups: list[ResolvedGroup] = []
        self.templates = np.zeros(0, TRAITS)  # for each group
        self.mesa_agents: dict[int, Any] = {}  # by row, if a Mesa model has made them
        self.version, self._effort = 0, 1.0  # about how many evaluations one utterance costs
        self._uncounted: list[bool] = (np.diff(self.tableaux.corpus.first) == 0).tolist()
        self._confusions: dict[str, np.ndarray] = {}  # by file
        self._bridges: dict[int, PluginBridge] = {}

        shape, nothing = (size, len(language.constraints)), alias_tables(0, [], [], [])
        self.keys, self.round_start = np.zeros(size, np.uint64), np.zeros(shape)
        current = AgentArrays(
            mode=CURRENT,
            traits=np.zeros(size, TRAITS),
            ranks=np.zeros(shape),
            earlier_ranks=np.zeros(shape),
            history=np.zeros(size, HISTORY),
            streams=np.zeros((size, 4), streams.STREAM),
            heard_inputs=np.zeros((size, 0)),
            heard_forms=np.zeros((size, 0)),
            lexicons=nothing,
            tables=nothing,
            confusions=nothing,
            speeds=np.zeros((0, 1), SPEED),
            stages=np.zeros((0, 1)),
            plasticities=np.zeros((0, 1)),
            childhood=max(childhood, 1),
        )
        self.views = [current] * 3
        self.add_groups(groups)

    traits = property(lambda self: self.views[CURRENT].traits)
    ranks = property(lambda self: self.views[CURRENT].ranks)
    earlier_ranks = property(lambda self: self.views[CURRENT].earlier_ranks)
    history = property(lambda self: self.views[CURRENT].history)
    streams = property(lambda self: self.views[CURRENT].streams)
    heard_inputs = property(lambda self: self.views[CURRENT].heard_inputs)
    heard_forms = property(lambda self: self.views[CURRENT].heard_forms)
    heard = property(lambda self: self.history["heard"])
    updates = property(lambda self: self.history["updates"])
    learns = property(lambda self: self.traits["learns"])

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_bridges": {}}

    def add_groups(self, groups: Sequence[ResolvedGroup]) -> None:
        """Number these groups on from the present ones."""
        if not groups:
            return
        templates = np.stack([g.traits for g in groups]).astype(TRAITS)
        current = self.views[CURRENT]
        numbers = len(self.groups) + np.arange(len(groups))
        templates["group"] = templates["production_group"] = numbers
        templates["confusions"] = list(map(self._first_confusion, groups))
        self.templates = np.concatenate([self.templates, templates])
        self.groups += groups
        self.share(
            speeds=_with_rows(current.speeds, [g.settings.annealing.speeds for g in groups]),
            stages=_with_rows(current.stages, [np.ravel(g.settings.plasticity) for g in groups]),
            plasticities=_with_rows(current.plasticities, [g.plasticities for g in groups]),
        )
        if templates["passes_on_frequencies"].any() and not self.heard_inputs.shape[1]:
            self.share(heard_inputs=np.zeros((len(self.keys), len(self.language.inputs))))
        if templates["counts_forms"].any() and not self.heard_forms.shape[1]:
            self.share(heard_forms=np.zeros((len(self.keys), len(self.tableaux.forms))))
        if any(group.has_plugins for group in self.groups):
            self._bridges = {}  # each holds the groups' compiled rules
        if any(group.runs_python for group in groups):
            self.threads = Threads(1, self.threads.halt)  # Python takes turns
        walks = templates["t_steps"] * (templates["production"] == ANNEALING)
        size = len(self.tableaux.candidates) / len(self.tableaux.inputs)
        self._effort = max(self._effort, 1 + size / 20 + 2.0 * float(walks.max()))

    def _first_confusion(self, group: ResolvedGroup) -> int:
        """Give the row of `confusions` at which a group's table starts; -1 if it has none."""
        if group.confusions is None:
            return -1
        tables, file, forms = self._confusions, group.settings.mishearing, len(self.tableaux.forms)
        if file not in tables:
            tables[file] = group.confusions.copy()
            tables[file]["form"] += (len(tables) - 1) * forms
            lines = np.concatenate(list(tables.values()))
            columns = (lines[column] for column in ("form", "heard", "probability"))
            self.share(confusions=alias_tables(len(tables) * forms, *columns))
        return list(tables).index(file) * forms

    def rearrange(self, origins: np.ndarray) -> None:
        """Give each row the agent of another. An origin of -1 leaves the row for a newborn."""
        self.keys, self.round_start = moved(self.keys, origins), moved(self.round_start, origins)
        self.share(**{field: moved(getattr(self, field), origins) for field in _FOR_EACH_AGENT})
        self.version += 1

    @property
    def bridge(self) -> PluginBridge:
        """The calling thread's."""
        thread = threading.get_ident()
        if thread not in self._bridges:
            self._bridges[thread] = PluginBridge(
                self.language, self.groups, self.views, self.mesa_agents, self.threads.halt
            )
        return self._bridges[thread]

    def spread(
        self, task: Callable[[slice, SampleScratch], None], count: int, utterances: float
    ) -> None:
        """Run a task over `count` items, each of which takes about so many utterances."""

        def run(part: slice) -> None:
            bridge = self.bridge
            task(part, bridge.scratch)
            bridge.raise_any_error()

        self.threads.spread(run, count, utterances * self._effort)

    def is_silent(self, row: int, i: int) -> bool:
        """Whether an agent speaks from a corpus that has no form for this input."""
        return self._uncounted[i] and bool(self.traits["production"][row] == CORPUS)

    def share(self, **fields: Any) -> None:
        """Replace these fields in every view."""
        current = self.views[CURRENT]._replace(**fields)
        self.views[:] = (
            current,
            current._replace(mode=ROUND_START, ranks=self.round_start),
            current._replace(mode=COMPETENCE),
        )

    def draw_data(self, rows: np.ndarray, keys: np.ndarray, epoch: int) -> None:
        """Let what these agents hear come from other keys than their own."""
        for purpose in streams.INPUT, streams.HEARING:
            self.streams["state"][rows, purpose] = streams.key(keys, purpose, epoch)

    def start(self, rows: np.ndarray, keys: np.ndarray, epoch: int) -> None:
        """Give agents their keys, fresh streams and an empty history."""
        self.keys[rows] = keys
        self.streams["state"][rows] = streams.key(keys[:, None], np.arange(4), epoch)
        self.history[rows] = 0, 0, -1, -1, -1, 0
        self.version += 1

    def bear(
        self, rows: np.ndarray, group: int, ranks: np.ndarray, keys: np.ndarray, epoch: int = 0
    ) -> None:
        """Put newborns of one group in these rows."""
        self.start(rows, keys, epoch)
        self.traits[rows], self.ranks[rows] = self.templates[group], ranks
        self.heard_inputs[rows] = self.heard_forms[rows] = 0

    def set_ranks(self, rows: Any, ranks: np.ndarray) -> None:
        """Change ranks from outside, so that the change does not pass for the last update's."""
        self.earlier_ranks[rows] = np.where(
            ranks == self.ranks[rows], self.earlier_ranks[rows],
            ranks - (self.ranks[rows] - self.earlier_ranks[rows]),
        )  # fmt: skip
        self.ranks[rows] = ranks

    def set_childhood(self, utterances: int) -> None:
        """Change its length. Each agent stays as far through it as before."""
        aged = self.heard + self.history["head_start"]
        share = aged / self.views[CURRENT].childhood
        self.history["head_start"] = np.rint(share * utterances) - self.heard
        self.share(childhood=utterances)

    def copy(self, sources: np.ndarray, rows: np.ndarray) -> None:
        heard = self.heard_inputs, self.heard_forms
        for array in self.traits, self.ranks, self.round_start, self.keys, *heard:
            array[rows] = array[sources]

    def tabulate(self, rows: np.ndarray, inputs: np.ndarray) -> None:
        """Let fixed annealing speakers draw from their exact distributions, where those are cheap.

        `inputs` has a row for each agent, with the inputs that the agent may be asked for.
        """
        traits, entries = self.traits[rows], self.tableaux.inputs
        fixed = (traits["production"] == ANNEALING) & ~traits["learns"] & (traits["noise"] == 0)
        fixed &= entries["edges"][inputs].sum(axis=1) <= CHEAP_EDGES
        self.traits["table"] = -1
        if not fixed.any():
            return
        rows, inputs = rows[fixed], inputs[fixed]
        speakers, asked = rows.repeat(inputs.shape[1]), inputs.ravel().astype(np.int64)
        sizes = entries["size"][asked].astype(np.int64)
        firsts, out, agents = sizes.cumsum() - sizes, np.zeros(sizes.sum()), self.views[CURRENT]

        def task(part: slice, scratch: SampleScratch) -> None:
            tabulate(self.tableaux, agents, speakers[part], asked[part], firsts[part], scratch, out)

        self.spread(task, len(asked), 1000)
        self.traits["table"][rows] = np.arange(len(rows)) * len(entries)
        table_rows = (self.traits["table"][speakers] + asked).repeat(sizes)
        candidates = ragged(entries["first"][asked], sizes)
        self.share(tables=alias_tables(len(rows) * len(entries), table_rows, candidates, out))

    def speech(
        self, rows: np.ndarray, inputs: np.ndarray, keys: np.ndarray, sample: int, exactness: int,
        detail: int = UNJUDGED, agents: AgentArrays | None = None,
    ) -> tuple[np.ndarray, np.ndarray]:  # fmt: skip
        """Give the shares of the forms of each agent's row of inputs, and a `REQUEST` for each.

        The shares have one column, or with `detail` one for each kind of utterance.
        """
        requests = np.zeros(inputs.size, REQUEST)
        requests["row"], requests["input"] = rows.repeat(inputs.shape[1]), inputs.ravel()
        requests["key"] = streams.key(keys[:, None], inputs).ravel()
        sizes = self.tableaux.inputs["forms"][requests["input"]].astype(np.int64)
        requests["first"] = sizes.cumsum() - sizes
        counts = np.zeros((sizes.sum(), 1 if detail == UNJUDGED else len(KINDS)))
        speakers = agents or self.views[CURRENT]

        def task(part: slice, scratch: SampleScratch) -> None:
            load_sampler(self.tableaux, speakers, scratch)
            count_speech(
                self.tableaux, speakers, sample, exactness, detail, requests[part], scratch,
                np.zeros(1, streams.STREAM), counts,
            )  # fmt: skip

        self.spread(task, len(requests), sample)
        counts /= sample
        return counts, requests
