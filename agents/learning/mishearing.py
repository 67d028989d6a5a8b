"""Mishearing: a listener takes one of an input's forms for another."""

from collections import defaultdict
from pathlib import Path
from unicodedata import normalize

import numpy as np

from tradita.agents.engine.agent_arrays import AgentArrays
from tradita.agents.engine.alias_tables import choose, row_size
from tradita.agents.engine.jit import Record, inline, routine, signed
from tradita.agents.engine.streams import below, uniform
from tradita.agents.engine.tableaux import Tableaux
from tradita.language.formats.confusions import Confusion, read_confusions
from tradita.language.language import Language
from tradita.language.support.errors import TraditaError, at

CONFUSION = np.dtype([("form", "i8"), ("heard", "i8"), ("probability", "f8")])


@inline
def may_mishear(listener: Record) -> bool:
    return listener.mishearing > 0 or listener.confusions >= 0


@routine
def as_heard(tableaux: Tableaux, agents: AgentArrays, row: int, form: int, stream: Record) -> int:
    """Give the form that a listener hears when this one is said."""
    listener, entry = agents.traits[row], tableaux.inputs[tableaux.forms[form].input]
    if listener.confusions >= 0:
        listed = row_size(agents.confusions, listener.confusions + form) > 0
        return choose(agents.confusions, listener.confusions + form, stream) if listed else form
    if entry.forms > 1 and uniform(stream) < listener.mishearing:
        other = signed(entry.first_form) + below(signed(entry.forms) - 1, stream)
        return other + (other >= form)
    return form


def confusions_in(path: str, language: Language) -> np.ndarray:
    """Number the forms of a file's confusions. Each holds for the inputs that have both forms."""
    with at(path):
        chances, lines, used = defaultdict[str, dict[str, Confusion]](dict), [], set()
        for confusion in read_confusions(Path(path)):
            chances[confusion.form][confusion.heard] = confusion
        first = 0
        for tableau in language.tableaux:
            for k, form in enumerate(tableau.distinct_forms):
                found = [
                    (confusion, first + heard)
                    for name, confusion in chances.get(normalize("NFC", form), {}).items()
                    if (heard := tableau.form_names.get(name)) is not None
                ]
                lines += [(first + k, heard, c.probability) for c, heard in found]
                if found:
                    right = 1 - sum(confusion.probability for confusion, _ in found)
                    lines.append((first + k, first + k, right))
                used |= {confusion for confusion, _ in found}
            first += len(tableau.distinct_forms)
        if unused := {c for heard in chances.values() for c in heard.values()} - used:
            line, one, other, _ = min(unused)
            raise TraditaError(f"line {line}: no input has both the forms [{one}] and [{other}]")
        return np.array(lines, CONFUSION)
