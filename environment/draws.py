"""The sources of a run's chance, which a study can hold fixed or draw again one by one."""

from typing import Annotated, Any

import numpy as np
from pydantic import BeforeValidator, Field

from tradita.agents.engine import streams
from tradita.language.support.sections import HUGE, Section, keyword

SOURCES = TARGET, FIRST_GRAMMAR, DATA, REST = "target", "first_grammar", "data", "rest"


def _draw(what: str) -> Any:
    return Field(1, ge=1, le=HUGE, description=f"Which draw of {what}.")


class Draws(Section):
    hold: Annotated[
        list[Annotated[str, keyword("source", TARGET, FIRST_GRAMMAR, DATA)]],
        BeforeValidator(lambda value: [value] if isinstance(value, str) else value),
    ] = Field([], description="Those of the next three that are the same in every replicate.")
    target: int = _draw("the teachers' ranks, and of any `random_input`")
    first_grammar: int = _draw("the children's first ranks")
    data: int = _draw("who says what to each learner, and in which order")
    rest: int = _draw("all else, such as the learners' own speech and the graph")


def replicate_keys(seed: int, draws: Draws | None, replicates: Any, source: str) -> np.ndarray:
    """Give the key from which each replicate draws one source. With no `draws`, all are alike."""
    if draws is None:
        return streams.key(seed, replicates)
    keys = streams.key(seed, np.ones_like(replicates) if source in draws.hold else replicates)
    number = getattr(draws, source)
    return keys if number == 1 else streams.key(keys, 0, streams.REDRAWING, number)
