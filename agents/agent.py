"""The Mesa agents. Each is a view of one row of a population."""

import copy
from collections.abc import Iterator, Mapping
from typing import Any, ClassVar, NamedTuple, TypeVar

import mesa
import numpy as np
import pandas as pd

from tradita.agents.distribution import distribution
from tradita.agents.engine.agent_arrays import CORPUS
from tradita.agents.grammar import Grammar, grammar_of
from tradita.agents.population import Population
from tradita.language.support.arguments import Count, checked
from tradita.language.support.errors import TraditaError
from tradita.language.support.sections import number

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


class Ranks(Mapping[str, float]):
    """An agent's ranks by constraint. It is a view: `ranks["Faith"] += 1` changes the agent."""

    def __init__(self, population: Population, row: int) -> None:
        self._population, self._row, self._language = population, row, population.language

    def __getitem__(self, constraint: str) -> float:
        if (position := self._language.constraint_names.get(constraint)) is None:
            raise KeyError(constraint)
        return float(self._population.ranks[self._row, position])

    def __setitem__(self, constraint: str, rank: float) -> None:
        population, position = self._population, self._language.constraint_names[constraint]
        population.ranks[self._row, position] = number(rank)
        if not population.learns[self._row]:
            population.traits["table"][self._row] = -1
            population.version += 1

    def __iter__(self) -> Iterator[str]:
        return iter(self._language.constraints)

    def __len__(self) -> int:
        return len(self._language.constraints)

    def __repr__(self) -> str:
        return repr(dict(self))


class Speaker(mesa.Agent):
    """What teachers and children share. The model also gives each one its latest measures."""

    role: ClassVar[str]
    node: Any
    group: str
    _population: Population
    _row: int

    @property
    def heard(self) -> int:
        """How many utterances the agent has heard."""
        return int(self._population.heard[self._row])

    @property
    def updates(self) -> int:
        """How many updates the agent has made."""
        return int(self._population.updates[self._row])

    @property
    def has_grammar(self) -> bool:
        """False for a teacher who speaks from the corpus."""
        return bool(self._population.traits["production"][self._row] != CORPUS)

    @property
    def grammar(self) -> Grammar:
        """The agent's `Grammar` at this moment. Later learning does not change it."""
        population, traits = self._population, self._population.traits[self._row]
        group = population.groups[traits["group"]]
        return grammar_of(population.language, group, traits, population.ranks[self._row])

    @property
    def ranks(self) -> Ranks:
        """The agent's ranks by constraint, to read or to change."""
        return Ranks(self._population, self._row)

    @ranks.setter
    def ranks(self, ranks: Mapping[str, float]) -> None:
        for constraint, rank in ranks.items():
            self.ranks[constraint] = rank

    @_stock
    def speak(self, input: str) -> str:
        """Produce a form. A call from outside a round does not alter the run.

        Parameters
        ----------
        input : str

        Returns
        -------
        str

        Examples
        --------
        >>> model = tradita.Community(tradita.Scenario(language="dutch-syllables"))
        >>> model.agents_by_type[tradita.Teacher][0].speak("CVC")
        'CVC'
        """
        population = self._population
        i = population.language.input_names[input]
        if population.is_silent(self._row, i):
            raise TraditaError(f"the corpus has no form for /{input}/: it is a test item")
        return population.bridge.stock_speak(self._row, i)

    @_stock
    def hear(self, input: str, form: str) -> bool:
        """Compare a form with the agent's own for that input, and update if they differ.

        Parameters
        ----------
        input, form : str

        Returns
        -------
        bool
            Whether there was an update.

        Examples
        --------
        >>> children = {"ranks": {"Faith": 0}}
        >>> scenario = tradita.Scenario(language="dutch-syllables", children=children)
        >>> child = tradita.Community(scenario).agents_by_type[tradita.Child][0]
        >>> child.hear("CVC", "CVC"), child.last_update.own, child.ranks["Faith"]
        (True, 'CV', 0.1)
        """
        population = self._population
        if not population.learns[self._row]:
            raise TraditaError("this agent does not learn. Set learns = true for its group")
        return population.bridge.stock_hear(self._row, population.language.input_names[input], form)

    @checked
    def distribution(
        self, input: str | None = None, *, samples: Count | None = None
    ) -> pd.DataFrame:
        """Return what the agent says, errors and all, as a table.

        Parameters
        ----------
        input : str, optional
            By default, every input.
        samples : int, optional
            Utterances for each input. By default the distribution is worked out exactly.

        Returns
        -------
        DataFrame
            The columns of `Grammar.distribution`.

        Examples
        --------
        >>> scenario = tradita.Scenario(language="irregular", teachers={"noise": 0, "slip": 0.2})
        >>> teacher = tradita.Community(scenario).agents_by_type[tradita.Teacher][0]
        >>> teacher.distribution()["probability"].tolist()
        [0.8, 0.1, 0.1]
        """
        return distribution(self._population, self._row, input, samples)

    @property
    def last_update(self) -> LastUpdate | None:
        """The input, the form heard, the agent's own form and the changes; None before any."""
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
            language.forms[winner["form"]],
            language.forms[loser["form"]],
            {language.constraints[c]: float(change[c]) for c in np.flatnonzero(change)},
        )

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.unique_id}>"


class Teacher(Speaker):
    """A speaker whom children learn from. A teacher learns only if the group's `learns` is set.

    A `Community` makes its own agents. To have it use a subclass, name that in `teachers.agent`.

    Parameters
    ----------
    model : Community

    Examples
    --------
    >>> class Mumbler(tradita.Teacher):
    ...     def speak(self, input):
    ...         return "CV"
    >>> scenario = tradita.Scenario(language="dutch-syllables", teachers={"agent": Mumbler})
    >>> tradita.Community(scenario).agent_at(0)
    <Mumbler 1>
    """

    role = "teacher"


class Child(Speaker):
    """A learner. Each measure of the `agents` table is an attribute, as last measured.

    A `Community` makes its own agents. To have it use a subclass, name that in `children.agent`.

    Parameters
    ----------
    model : Community

    Examples
    --------
    >>> model = tradita.Community(tradita.Scenario(language="dutch-syllables", utterances=50))
    >>> model.step()
    >>> child = model.agents_by_type[tradita.Child][0]
    >>> child.heard, child.jsd < 1
    (50, True)
    """

    role = "child"


def seat(
    kind: type[Speaker], model: mesa.Model, population: Population, row: int, **attributes: Any
) -> Speaker:
    """Make the agent of a row. The row is known first, because a subclass's __init__ may use it."""
    agent: Any = kind.__new__(kind)
    population.mesa_agents[row] = agent
    vars(agent).update(attributes, _population=population, _row=row)
    agent.__init__(model)
    return agent


def seat_copy(agent: Speaker, row: int) -> None:
    """Let a copy of an agent, which no model holds, answer for another row."""
    twin = agent._population.mesa_agents[row] = copy.copy(agent)
    twin._row = row


def row_of(agent: Speaker) -> int:
    return agent._row


def retire(agent: Speaker) -> None:
    """Remove an agent whose row passes to another, and refuse any later use of that row."""
    agent.remove()
    agent._population = _Gone()  # type: ignore[assignment]


class _Gone:
    def __getattr__(self, name: str) -> Any:
        raise TraditaError(
            "this agent has left the community. Take the current ones from model.agents"
        )
