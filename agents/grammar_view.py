"""An agent's grammar, as a user reads, changes, shows and exports it."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from tradita.agents.arrays import THEORIES
from tradita.agents.population import Population
from tradita.language.display import language_html
from tradita.language.language import Language
from tradita.language.schema import number
from tradita.language.writing import write_language


class Grammar(Mapping[str, float]):
    """Her ranks by constraint. It is a view: `grammar["Faith"] += 1` changes the agent."""

    def __init__(self, population: Population, row: int) -> None:
        self._population, self._row = population, row
        self._language = population.language

    def __getitem__(self, constraint: str) -> float:
        position = self._language.constraint_names.get(constraint)
        if position is None:
            raise KeyError(constraint)
        return float(self._population.ranks[self._row, position])

    def __setitem__(self, constraint: str, rank: float) -> None:
        population, position = self._population, self._language.constraint_names[constraint]
        population.ranks[self._row, position] = number(rank)
        if not population.traits["learns"][self._row]:
            population.traits["table"][self._row] = -1
            population.version += 1

    def __iter__(self) -> Iterator[str]:
        return iter(self._language.constraints)

    def __len__(self) -> int:
        return len(self._language.constraints)

    @property
    def theory(self) -> str:
        return THEORIES[self._population.traits["theory"][self._row]]

    @property
    def noise(self) -> float:
        return float(self._population.traits["noise"][self._row])

    @property
    def q(self) -> float:
        return float(self._population.traits["q"][self._row])

    def as_language(self) -> Language:
        """Give the language, with this grammar as its own."""
        agent = self._population.traits[self._row]
        plasticities = tuple(self._population.breeds[agent["group"]].plasticities.tolist())
        grammar = {
            "ranks": tuple(self.values()),
            "theory": self.theory,
            "leak": float(agent["leak"]),
        }
        return replace(self._language, plasticities=plasticities, **grammar)  # type: ignore[arg-type]

    def save(self, path: str | Path) -> None:
        """Write a file that Praat opens; its name should end in .OTGrammar."""
        write_language(self.as_language(), path)

    def __repr__(self) -> str:
        ranks = ", ".join(
            f"{c} {self[c]:.2f}" for c in sorted(self, key=self.__getitem__, reverse=True)
        )
        return f"<Grammar {self.theory}: {ranks}>"

    def _repr_html_(self) -> str:
        return language_html(self.as_language(), self.q)
