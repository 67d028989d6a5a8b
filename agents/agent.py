"""The Mesa agents. Each is a view of one row of a population."""

from collections.abc import Mapping
from typing import Any, ClassVar, NamedTuple, TypeVar

import mesa
import numpy as np
import pandas as pd

from tradita.agents.arrays import NOW
from tradita.agents.distribution import distribution
from tradita.agents.grammar_view import Grammar
from tradita.agents.population import Population
from tradita.agents.streams import ASKED
from tradita.language.mistakes import TraditaError

Method = TypeVar("Method")


def _stock(method: Method) -> Method:
    """Mark a method that the kernels may stand in for. They call any override of it."""
    method.is_stock = True  # type: ignore[attr-defined]
    return method


class LastUpdate(NamedTuple):
    input: str
    heard: str
    own: str
    changes: dict[str, float]


class Speaker(mesa.Agent):
    """What teachers and children share. The model sets the measures each time it measures."""

    role: ClassVar[str]
    node: Any
    group: str
    error_rate = jsd = jsd_floor = jsd_competence = jsd_founders = float("nan")
    converged = False
    _population: Population
    _row: int

    @property
    def heard(self) -> int:
        return int(self._population.heard[self._row])

    @property
    def updates(self) -> int:
        return int(self._population.updates[self._row])

    @property
    def grammar(self) -> Grammar:
        return Grammar(self._population, self._row)

    @property
    def ranks(self) -> Grammar:
        """Her ranks by constraint, to read or to change."""
        return self.grammar

    @ranks.setter
    def ranks(self, ranks: Mapping[str, float]) -> None:
        for constraint, rank in ranks.items():
            self.grammar[constraint] = rank

    @_stock
    def speak(self, input: str) -> str:
        """Produce a form for an input. A call from outside a round does not alter the run."""
        population, row = self._population, self._row
        i, desk = population.language.input_names[input], population.desk
        if desk.speaking and desk.speaking[0] == row:
            people, stream = desk.speaking[1], desk.work.streams[3:]
        else:
            people, stream = population.people[NOW], population.streams[row, ASKED:]
        if population.is_silent(row, i):
            raise TraditaError(f"the corpus has no form for /{input}/: it is a test item")
        form = desk.speak_once(population.tableaux, people, row, i, desk.work, stream)
        desk.raise_any_error()
        return population.forms[form]

    @_stock
    def hear(self, input: str, form: str) -> bool:
        """Compare a form with her own for that input, update if they differ, and say if she did."""
        population, row, desk = self._population, self._row, self._population.desk
        if not population.learns[row]:
            raise TraditaError("this agent does not learn. Set learns = true for her group")
        i = population.language.input_names[input]
        heard = population.form_number(i, form)
        updated = desk.hear_once(
            population.tableaux, population.people[NOW], row, i, heard, desk.work
        )
        desk.raise_any_error()
        return updated

    def distribution(self, input: str | None = None, *, samples: int | None = None) -> pd.DataFrame:
        """Tabulate her forms and their kinds: exactly, or from so many samples for each input."""
        language = self._population.language
        inputs = range(len(language.inputs)) if input is None else [language.input_names[input]]
        return distribution(self._population, self._row, inputs, samples)

    @property
    def last_update(self) -> LastUpdate | None:
        population, history = self._population, self._population.history[self._row]
        if history["last_winner"] < 0:
            return None
        winner, loser = population.tableaux.candidates[
            [history["last_winner"], history["last_loser"]]
        ]
        change = population.ranks[self._row] - population.earlier_ranks[self._row]
        language = population.language
        return LastUpdate(
            language.inputs[winner["input"]],
            population.forms[winner["form"]],
            population.forms[loser["form"]],
            {language.constraints[c]: float(change[c]) for c in np.flatnonzero(change)},
        )

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.unique_id}>"


class Teacher(Speaker):
    """A speaker whom children learn from. She learns only if her group `learns`."""

    role = "teacher"


class Child(Speaker):
    """A learner."""

    role = "child"
