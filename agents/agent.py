"""The Mesa agents. Each is a view of one row of a population."""

from collections.abc import Hashable, Iterator, Mapping
from types import MappingProxyType
from typing import Any, ClassVar, NamedTuple, Protocol

import mesa
import numpy as np
import pandas as pd

from tradita.agents.distribution import distribution
from tradita.agents.engine.agent_arrays import CORPUS
from tradita.agents.grammar import Grammar, grammar_of, kind_of_grammar
from tradita.agents.groups import RANK_KEYS
from tradita.agents.population import Population
from tradita.agents.settings import ANNEALING_KEYS, FIXED_KEYS, GRAMMAR_KEYS, SCHEDULE_KEYS, Group
from tradita.language.support.arguments import Count, checked, checked_value
from tradita.language.support.errors import TraditaError
from tradita.language.support.sections import flatten, number


def _stock[Method](method: Method) -> Method:
    """Mark a method that the kernels may stand in for. They call any override of it."""
    method.is_stock = True  # type: ignore[attr-defined]
    return method


class LastUpdate(NamedTuple):
    input: str
    heard: str
    own: str
    changes: dict[str, float]


class Host(Protocol):
    """What a model does for its agents."""

    def admit(self, agent: Speaker, node: Any, group: Any, keys: dict[str, Any]) -> None: ...
    def change(self, agent: Speaker, keys: dict[str, Any]) -> None: ...
    def note(self, change: str) -> None: ...
    def rank_is_set(self, agent: Speaker) -> None: ...


class Ranks(Mapping[str, float]):
    """An agent's ranks by constraint, as they were when they were asked for.

    So a data collector keeps their history. Yet `agent.ranks["Faith"] += 1` changes the agent.
    """

    def __init__(self, agent: Speaker) -> None:
        self._agent, self._language = agent, agent._population.language
        self._ranks: list[float] = agent._population.ranks[agent._row].tolist()

    def __getitem__(self, constraint: str) -> float:
        if (position := self._language.constraint_names.get(constraint)) is None:
            raise KeyError(constraint)
        return self._ranks[position]

    def __setitem__(self, constraint: str, rank: float) -> None:
        population, row = self._agent._population, self._agent._row
        position = self._language.constraint_names[constraint]
        if not self._agent.has_grammar:
            raise TraditaError("this teacher speaks from the corpus. Set production, then ranks")
        if population.ranks[row, position] != self._ranks[position]:
            raise TraditaError("the agent's ranks have moved since. Ask for agent.ranks again")
        rank = number(rank)
        self._agent._host.rank_is_set(self._agent)
        self._ranks[position], ranks = rank, population.ranks[row].copy()
        ranks[position] = rank
        population.set_ranks(row, ranks)
        if not population.learns[row]:
            population.traits["table"][row] = -1
            population.version += 1

    def __iter__(self) -> Iterator[str]:
        return iter(self._language.constraints)

    def __len__(self) -> int:
        return len(self._ranks)

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)  # a copy must not take the whole model along

    def __repr__(self) -> str:
        return repr(dict(self))


_SETTINGS = set(Group.model_fields) - {*FIXED_KEYS, *RANK_KEYS}
_INSTEAD = {
    "node": "Change the edges of model.graph, or remove the agent and add another",
    **dict.fromkeys(["role", "group"], "Remove the agent, and add another at its node"),
    **dict.fromkeys(["default_rank", "markedness_rank", "faithfulness_rank"], "Set agent.ranks"),
}


def _dotted(key: str) -> str:
    return f"annealing.{key}" if key in SCHEDULE_KEYS else key


class Speaker(mesa.Agent):
    """What teachers and children share. The model also gives each one its latest measures.

    Each speaking or learning setting of a group is an attribute, to read or to set.
    """

    role: ClassVar[str]
    node: Any
    group: str
    measures: dict[str, float]  # the user's own
    _population: Population
    _row: int
    _id: int
    _host: Host

    def __init__(
        self, model: mesa.Model, node: Hashable = None, group: str | None = None, **settings: Any
    ) -> None:
        if "_row" not in vars(self):
            if not hasattr(model, "residents"):
                raise TraditaError("model: should be a tradita.Community")
            keys = {_dotted(key): value for key, value in flatten(settings).items()}
            model.residents.admit(self, node, group, keys)
        super().__init__(model)
        self.unique_id = self._id

    def __getattr__(self, key: str) -> Any:
        if key not in _SETTINGS and key not in SCHEDULE_KEYS:
            return super().__getattribute__(key)
        population = self._population
        traits = population.traits[self._row]
        if key in GRAMMAR_KEYS:
            return kind_of_grammar(traits)[key]
        if key in ("slip", "passes_on_frequencies"):
            return traits[key].item()
        speaking = key in ("production", *ANNEALING_KEYS, *SCHEDULE_KEYS)
        settings = population.groups[traits["production_group" if speaking else "group"]].settings
        value = getattr(settings.annealing if key in SCHEDULE_KEYS else settings, key)
        # An edit in place would reach nobody, so it must fail.
        if isinstance(value, dict):
            return MappingProxyType(value)
        return tuple(value) if isinstance(value, list) else value

    def __setattr__(self, key: str, value: Any) -> None:
        if key in _SETTINGS or key in SCHEDULE_KEYS:
            plain = value.tolist() if isinstance(value, np.generic | np.ndarray) else value
            self._host.change(self, {_dotted(key): plain})
        elif key in _INSTEAD:
            raise TraditaError(f"an agent's {key} cannot be set. {_INSTEAD[key]}")
        else:
            super().__setattr__(key, value)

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
        return Ranks(self)

    @ranks.setter
    def ranks(self, ranks: Mapping[str, float]) -> None:
        for constraint, rank in checked_value("ranks", Mapping[str, Any], ranks).items():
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
        >>> model.agents_by_type[tradita.Teacher].to_list()[0].speak("CVC")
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
        >>> child = tradita.Community(scenario).agents_by_type[tradita.Child].to_list()[0]
        >>> child.hear("CVC", "CVC"), child.last_update.own, child.ranks["Faith"]
        (True, 'CV', 0.1)
        """
        population = self._population
        if not population.learns[self._row]:
            raise TraditaError("this agent does not learn, or hears nobody. Set its learns to True")
        self._host.note("made agents hear")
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
        >>> teacher = tradita.Community(scenario).agents_by_type[tradita.Teacher].to_list()[0]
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

    A `Community` makes its own agents; to have it use a subclass, name that in `teachers.agent`.
    One that you make joins the model at its next step.

    Parameters
    ----------
    model : Community
    node : optional
        A new node of `model.graph`, or one whose agent was removed.
    group : str, optional
        Whose settings to take. By default, those of the first group of teachers.
    **settings
        What is to differ from that group, such as `slip` or `ranks`.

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

    A `Community` makes its own agents; to have it use a subclass, name that in `children.agent`.
    One that you make joins the model at its next step.

    Parameters
    ----------
    model : Community
    node, group, **settings : optional
        As for a `Teacher`.

    Examples
    --------
    >>> model = tradita.Community(tradita.Scenario(language="dutch-syllables", utterances=50))
    >>> model.step()
    >>> child = model.agents_by_type[tradita.Child].to_list()[0]
    >>> child.heard, child.jsd < 1
    (50, True)
    >>> tradita.Child(model, node="Bo", plasticity=0.5).plasticity
    0.5
    """

    role = "child"


def attach(
    agent: Speaker, host: Host, population: Population, row: int, unique_id: int, **attributes: Any
) -> None:
    """Make an agent the view of a row. A subclass's __init__ may come later, and use the row."""
    population.mesa_agents[row] = agent
    agent.__dict__.update(attributes, _host=host, _population=population, _row=row, _id=unique_id)


def move(agent: Speaker, row: int) -> None:
    agent._population.mesa_agents[row], agent._row = agent, row


def row_of(agent: Speaker) -> int:
    return agent._row


def detach(agent: Speaker) -> None:
    """Refuse any later use of a row that has passed to another agent."""
    agent._population = _Gone()  # type: ignore[assignment]


class _Gone:
    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):  # copying looks for such methods
            raise AttributeError(name)
        raise TraditaError(
            "this agent has left the community. Take the current ones from model.agents"
        )
