"""One thread's scratch space, and the door through which its kernels call a user's code."""

import ctypes
from typing import TYPE_CHECKING

import numpy as np

from tradita.agents.arrays import HEAR, PRODUCE, SPEAK, People, new_work
from tradita.agents.jit import direct
from tradita.agents.learning import hear_once
from tradita.agents.production import speak_once
from tradita.agents.rules import Update
from tradita.language.mistakes import TraditaError
from tradita.language.plugins import blame

if TYPE_CHECKING:
    from tradita.agents.population import Population

_Callback = ctypes.CFUNCTYPE(*[ctypes.c_int64] * 5)


class _AssignableUpdate(Update):
    """`update.ranks += ...` ends in an assignment, which a named tuple would refuse."""

    def __setattr__(self, name: str, value: np.ndarray) -> None:
        if name != "ranks":
            raise AttributeError(f"a rule may change update.ranks, but not update.{name}")
        self.ranks[:] = value


class Desk:
    def __init__(self, population: "Population") -> None:
        self.population = population
        self.speaking: tuple[int, People] | None = None  # whose `speak` a kernel is calling
        self._error: BaseException | None = None
        self._callback = _Callback(self._call) if population.has_plugins else None
        address = ctypes.cast(self._callback, ctypes.c_void_p).value if self._callback else 0
        agents, halt = len(population.traits), population.threads.halt
        self.work = new_work(population.tableaux, agents, halt, address or 0)
        self.speak_once, self.hear_once = direct(speak_once), direct(hear_once)
        self._note = self.work.note[0]

    def raise_any_error(self) -> None:
        """An exception cannot cross a kernel, so it waits here until the kernel has returned."""
        error, self._error = self._error, None
        if error is not None:
            self.work.halt[0] = False
            if isinstance(error, Exception) and not isinstance(error, TraditaError):
                raise blame(error) from error
            raise error

    def _call(self, what: int, row: int, i: int, form: int) -> int:
        entry = self.population.tableaux.inputs[i] if what in (SPEAK, PRODUCE) else None
        try:
            if self._error is None:
                if what == SPEAK:
                    return self._speak(row, i)
                if what == HEAR:
                    return self._hear(row, i, form)
                return self._produce(row, i) if what == PRODUCE else self._update(row)
        except BaseException as error:
            self._error, self.work.halt[0] = error, True
        # The kernel needs an answer within its arrays, although nobody will use it.
        return 0 if entry is None else int(entry["first_form" if what == SPEAK else "first"])

    def _speak(self, row: int, i: int) -> int:
        population, outer = self.population, self.speaking
        self.speaking = row, population.people[self._note["mode"]]
        try:
            form = population.agents[row].speak(population.language.inputs[i])
        finally:
            self.speaking = outer
        return population.form_number(i, form)

    def _hear(self, row: int, i: int, form: int) -> int:
        population = self.population
        before = population.updates[row]
        population.agents[row].hear(population.language.inputs[i], population.forms[form])
        return int(population.updates[row] > before)

    def _produce(self, row: int, i: int) -> int:
        population, work = self.population, self.work
        tableau, stream = population.language.tableaux[i], work.streams[3:]["state"]
        rng = np.random.default_rng(int(stream[0]))
        stream[0] = rng.integers(2**64, dtype=np.uint64)
        production = population.breeds[population.traits["voice"][row]].production
        chosen = production(tableau, work.values.copy(), rng)
        if chosen not in range(len(tableau.candidates)):
            raise TraditaError(f"a production must return a candidate's position, not {chosen!r}")
        return int(population.tableaux.inputs["first"][i] + chosen)

    def _update(self, row: int) -> int:
        population, work, note = self.population, self.work, self._note
        agent, ranks, marks = population.traits[row], population.ranks[row], population.violations
        winner, loser, weighted = marks[note["winner"]], marks[note["loser"]], agent["theory"] > 1
        update = _AssignableUpdate(
            ranks, work.values, winner, loser, work.step, agent["leak"], weighted
        )
        if population.breeds[agent["group"]].rule(update) is not None:
            raise TraditaError("a rule must change update.ranks in place, and return nothing")
        if not np.isfinite(ranks.sum()):
            raise TraditaError("the rule made a rank infinite or NaN")
        return 0
