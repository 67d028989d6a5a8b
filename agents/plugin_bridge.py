"""The Python side of `callbacks`: it runs a user's code when a kernel asks for it."""

import ctypes
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from tradita.agents.engine.agent_arrays import CURRENT, AgentArrays
from tradita.agents.engine.callbacks import HEAR, PRODUCE, SPEAK
from tradita.agents.engine.jit import direct
from tradita.agents.engine.scratch import new_scratch
from tradita.agents.engine.streams import ASKED
from tradita.agents.engine.tableaux import lay_out
from tradita.agents.groups import ResolvedGroup
from tradita.agents.learning.compiled_rules import address_of
from tradita.agents.learning.hearing import hear_once
from tradita.agents.learning.rules import Update
from tradita.agents.production.speaking import speak_once
from tradita.language.language import Language
from tradita.language.support.errors import TraditaError
from tradita.language.support.plugins import blame

_Callback = ctypes.CFUNCTYPE(*[ctypes.c_int64] * 5)


class _AssignableUpdate(Update):
    """`update.ranks += ...` ends in an assignment, which a named tuple would refuse."""

    def __setattr__(self, name: str, value: np.ndarray) -> None:
        if name != "ranks":
            raise AttributeError(f"a rule may change update.ranks, but not update.{name}")
        self.ranks[:] = value


class PluginBridge:
    """One for each thread, with that thread's scratch space.

    `views` and `mesa_agents` are the population's own, which it keeps up to date.
    """

    def __init__(
        self, language: Language, groups: Sequence[ResolvedGroup], views: Sequence[AgentArrays],
        mesa_agents: Mapping[int, Any], halt: np.ndarray,
    ) -> None:  # fmt: skip
        self._language, self._tableaux, self._groups = language, lay_out(language), groups
        self._views, self._mesa_agents = views, mesa_agents
        self._violations = self._tableaux.violations.view()
        self._violations.flags.writeable = False
        self._first_forms = self._tableaux.inputs["first_form"].tolist()
        self._error: BaseException | None = None
        self._callback = _Callback(self._call) if any(g.has_plugins for g in groups) else None
        address = ctypes.cast(self._callback, ctypes.c_void_p).value if self._callback else 0
        rules = np.array([address_of(group.rule) for group in groups], dtype=np.int64)
        self.scratch = new_scratch(self._tableaux, halt, address or 0, rules)
        self._speaker = self.scratch.speaker
        self._message = self._speaker.mailbox.message[0]
        self._speak_once, self._hear_once = direct(speak_once), direct(hear_once)
        self._speaking: tuple[int, AgentArrays] | None = None  # whose `speak` a kernel is calling

    def stock_speak(self, row: int, i: int) -> str:
        """Speak on the stream that a kernel has lent, or else on one that no round uses."""
        if self._speaking and self._speaking[0] == row:
            agents, stream = self._speaking[1], self._speaker.mailbox.lent_stream
        else:
            agents = self._views[CURRENT]
            stream = agents.streams[row, ASKED:]
        form = self._speak_once(self._tableaux, agents, row, i, self._speaker, stream)
        self.raise_any_error()
        return self._language.forms[form]

    def stock_hear(self, row: int, i: int, form: str) -> bool:
        heard, agents = self._form_number(i, form), self._views[CURRENT]
        updated = self._hear_once(self._tableaux, agents, row, i, heard, self._speaker)
        self.raise_any_error()
        return updated

    def raise_any_error(self) -> None:
        """An exception cannot cross a kernel, so it waits here until the kernel has returned."""
        error, self._error = self._error, None
        if error is not None:
            self._speaker.halt[0] = False
            if isinstance(error, Exception) and not isinstance(error, TraditaError):
                raise blame(error) from error
            raise error

    def _form_number(self, i: int, form: str) -> int:
        return self._first_forms[i] + self._language.tableaux[i].form_names[form]

    def _call(self, what: int, row: int, i: int, form: int) -> int:
        try:
            if self._error is None:
                if what == SPEAK:
                    return self._speak(row, i)
                if what == HEAR:
                    return self._hear(row, i, form)
                return self._produce(row, i) if what == PRODUCE else self._update(row)
        except BaseException as error:
            self._error, self._speaker.halt[0] = error, True
        # The kernel needs an answer within its arrays, although nobody will use it.
        return int(self._tableaux.inputs[i]["first_form" if what == SPEAK else "first"])

    def _speak(self, row: int, i: int) -> int:
        outer, self._speaking = self._speaking, (row, self._views[self._message["mode"]])
        try:
            form = self._mesa_agents[row].speak(self._language.inputs[i])
        finally:
            self._speaking = outer
        return self._form_number(i, form)

    def _hear(self, row: int, i: int, form: int) -> int:
        updates = self._views[CURRENT].history["updates"]
        before = updates[row]
        self._mesa_agents[row].hear(self._language.inputs[i], self._language.forms[form])
        return int(updates[row] > before)

    def _produce(self, row: int, i: int) -> int:
        tableau, stream = self._language.tableaux[i], self._speaker.mailbox.lent_stream["state"]
        rng = np.random.default_rng(int(stream[0]))
        stream[0] = rng.integers(2**64, dtype=np.uint64)
        production = self._groups[self._views[CURRENT].traits["production_group"][row]].production
        chosen = production(tableau, self._speaker.evaluation.values.copy(), rng)
        if chosen not in range(len(tableau.candidates)):
            raise TraditaError(f"a production must return a candidate's position, not {chosen!r}")
        return int(self._tableaux.inputs["first"][i] + chosen)

    def _update(self, row: int) -> int:
        agents, speaker, message = self._views[CURRENT], self._speaker, self._message
        agent, ranks = agents.traits[row], agents.ranks[row]
        update = _AssignableUpdate(
            ranks,
            speaker.evaluation.values,
            self._violations[message["winner"]],
            self._violations[message["loser"]],
            speaker.plasticity,
            agent["leak"],
            not agent["ordinal"],
            agent["exponential"] and not agent["probabilistic"],
        )
        rule = self._groups[agent["group"]].rule
        if getattr(rule, "py_func", rule)(update) is not None:
            raise TraditaError("a rule must change update.ranks in place, and return nothing")
        if not math.isfinite(ranks.sum()):
            raise TraditaError("the rule made a rank infinite or NaN")
        return 0
