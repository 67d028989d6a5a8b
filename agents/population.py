"""The state of many agents, a row each."""

import threading
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from tradita.agents import streams
from tradita.agents.arrays import (
    ANNEALING,
    COMPETENCE,
    CORPUS,
    HISTORY,
    MATCHED_SLIPS,
    NOW,
    ROUND_START,
    TRAITS,
    People,
    Work,
)
from tradita.agents.choices import choices
from tradita.agents.desk import Desk
from tradita.agents.exact import tabulate
from tradita.agents.groups import Breed
from tradita.agents.kinds import ERRORS, KINDS, UNJUDGED
from tradita.agents.speech import CHEAP_EDGES, IF_CHEAP, SPEECH, measure_speech
from tradita.agents.tableaux import lay_out
from tradita.agents.threads import Threads
from tradita.language.language import Language

MATCHING_SAMPLE = 10_000  # utterances for each input, to find the error rate that slips must match


def ragged(firsts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Join the ranges that start at `firsts` and have these sizes."""
    sizes = sizes.astype(np.int64)
    return (firsts - (sizes.cumsum() - sizes)).repeat(sizes) + np.arange(sizes.sum())


class Population:
    """`people[mode]` is what a kernel takes. `version` changes when a fixed speaker does."""

    def __init__(
        self,
        language: Language,
        breeds: Sequence[Breed],
        size: int,
        childhood: int,
        threads: Threads,
    ) -> None:
        self.language, self.breeds, self.threads = language, breeds, threads
        self.tableaux = lay_out(language)
        self.forms = [form for tableau in language.tableaux for form in tableau.distinct_forms]
        self.violations = self.tableaux.violations.view()
        self.violations.flags.writeable = False  # plugins see it
        self.has_plugins = any(breed.has_plugins for breed in breeds)
        self.agents: dict[int, Any] = {}  # by row, if a Mesa model has made them
        self.version = 0

        self.templates = np.stack([breed.traits for breed in breeds]).astype(TRAITS)
        self.templates["group"] = self.templates["voice"] = np.arange(len(breeds))
        for template, breed in zip(self.templates, breeds, strict=True):
            for method in "speak", "hear":
                stock = getattr(getattr(breed.agent_class, method, None), "is_stock", False)
                template[f"own_{method}"] = breed.agent_class is not None and not stock
        stages = np.zeros((len(breeds), self.templates["stages"].max()))
        for row, breed in zip(stages, breeds, strict=True):
            row[: np.size(breed.settings.plasticity)] = breed.settings.plasticity

        shape = size, len(language.constraints)
        self.keys = np.zeros(size, np.uint64)
        self.traits, self.history = np.zeros(size, TRAITS), np.zeros(size, HISTORY)
        self.heard, self.updates = self.history["heard"], self.history["updates"]
        self.learns = self.traits["learns"]
        self.ranks, self.earlier_ranks, self.round_start = (np.zeros(shape) for _ in range(3))
        self.streams = np.zeros((size, 4), streams.STREAM)
        counted = len(language.inputs) * int(self.templates["passes_on"].any())
        self.heard_inputs = np.zeros((size, counted))
        nothing = choices(0, [], [], [])
        now = People(
            *(NOW, self.traits, self.ranks, self.earlier_ranks, self.history, self.streams),
            *(self.heard_inputs, nothing, nothing, stages),
            *(np.stack([breed.plasticities for breed in breeds]), max(childhood, 1)),
        )
        self.people = [
            now,
            now._replace(mode=ROUND_START, ranks=self.round_start),
            now._replace(mode=COMPETENCE),
        ]
        self._desks: dict[int, Desk] = {}

    @property
    def desk(self) -> Desk:
        thread = threading.get_ident()
        if thread not in self._desks:
            self._desks[thread] = Desk(self)
        return self._desks[thread]

    def spread(self, task: Callable[[slice, Work], None], count: int, utterances: float) -> None:
        """Run a task over `count` items, each of which takes about so many utterances."""

        def run(part: slice) -> None:
            desk = self.desk
            task(part, desk.work)
            desk.raise_any_error()

        walks = self.templates["t_steps"] * (self.templates["production"] == ANNEALING)
        size = len(self.tableaux.candidates) / len(self.tableaux.inputs)
        self.threads.spread(run, count, utterances * (1 + size / 20 + 2.0 * walks.max()))

    def form_number(self, i: int, form: str) -> int:
        return (
            int(self.tableaux.inputs["first_form"][i]) + self.language.tableaux[i].form_names[form]
        )

    def is_silent(self, row: int, i: int) -> bool:
        """Whether she speaks from a corpus that has no form for this input."""
        counted = self.tableaux.corpus.first
        return bool(counted[i] == counted[i + 1] and self.traits["production"][row] == CORPUS)

    def share(self, **fields: Any) -> None:
        self.people = [people._replace(**fields) for people in self.people]

    def start(self, rows: np.ndarray, keys: np.ndarray, epoch: int) -> None:
        """Give agents their keys, fresh streams and an empty history."""
        self.keys[rows] = keys
        self.streams["state"][rows] = streams.key(keys[:, None], np.arange(4), epoch)
        self.history[rows] = 0, 0, -1, -1
        self.version += 1

    def bear(self, rows: np.ndarray, groups: np.ndarray, keys: np.ndarray, epoch: int) -> None:
        """Put newborns of these groups in these rows."""
        self.start(rows, keys, epoch)
        self.traits[rows] = self.templates[groups]
        self.heard_inputs[rows] = 0
        low, high = np.stack([breed.rank_ranges for breed in self.breeds]).transpose(2, 0, 1)
        constraints = np.arange(self.ranks.shape[1])
        chance = (streams.key(keys[:, None], streams.FIRST_GRAMMAR, constraints) >> 11) * 2.0**-53
        self.ranks[rows] = low[groups] + (high - low)[groups] * chance

    def copy(self, sources: np.ndarray, rows: np.ndarray) -> None:
        for array in self.traits, self.ranks, self.round_start, self.heard_inputs, self.keys:
            array[rows] = array[sources]

    def tabulate(self, rows: np.ndarray, inputs: np.ndarray) -> None:
        """Let fixed annealing speakers draw from their exact distributions, where those are cheap.

        `inputs` has a row for each agent, with the inputs that she may be asked for.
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
        firsts, out, people = sizes.cumsum() - sizes, np.zeros(sizes.sum()), self.people[NOW]

        def task(part: slice, work: Work) -> None:
            tabulate(self.tableaux, people, speakers[part], asked[part], firsts[part], out, work)

        self.spread(task, len(asked), 1000)
        self.traits["table"][rows] = np.arange(len(rows)) * len(entries)
        table_rows = (self.traits["table"][speakers] + asked).repeat(sizes)
        candidates = ragged(entries["first"][asked], sizes)
        self.share(tables=choices(len(rows) * len(entries), table_rows, candidates, out))

    def match_slips(self, rows: np.ndarray, inputs: np.ndarray) -> None:
        """Make each matched speaker slip as often as her schedule would make her err."""
        matched = self.traits["production"][rows] == MATCHED_SLIPS
        if not matched.any():
            return
        rows, inputs = rows[matched], inputs[matched]
        traits = self.traits.copy()
        traits["production"], traits["slip"], traits["own_speak"] = ANNEALING, 0, False
        annealers = self.people[NOW]._replace(traits=traits)
        keys = streams.key(self.keys[rows], streams.FIRST_GRAMMAR, 2**32)
        shares, asked = self.speech(
            rows, inputs, keys, MATCHING_SAMPLE, IF_CHEAP, ERRORS, annealers
        )
        errors = np.add.reduceat(shares[:, 1:].sum(axis=1), asked["first"]).reshape(inputs.shape)
        weights = self.language.frequencies[inputs]
        can_slip = self.tableaux.inputs["size"][inputs] > 1
        room = np.maximum((weights * can_slip).sum(axis=1), 1e-300)
        self.traits["slip"][rows] = (errors * weights).sum(axis=1) / room

    def speech(
        self, rows: np.ndarray, inputs: np.ndarray, keys: np.ndarray, sample: int, exactly: int,
        detail: int = UNJUDGED, people: People | None = None,
    ) -> tuple[np.ndarray, np.ndarray]:  # fmt: skip
        """Give the shares of the forms of each agent's row of inputs, and a record for each."""
        asked = np.zeros(inputs.size, SPEECH)
        asked["row"], asked["input"] = rows.repeat(inputs.shape[1]), inputs.ravel()
        asked["key"] = streams.key(keys[:, None], inputs).ravel()
        sizes = self.tableaux.inputs["forms"][asked["input"]].astype(np.int64)
        asked["first"] = sizes.cumsum() - sizes
        shares = np.zeros((sizes.sum(), 1 if detail == UNJUDGED else len(KINDS)))
        speakers = people or self.people[NOW]

        def task(part: slice, work: Work) -> None:
            measure_speech(
                self.tableaux, speakers, sample, exactly, detail, asked[part], shares, work
            )

        self.spread(task, len(asked), sample)
        return shares, asked
