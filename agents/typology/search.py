"""Find languages: all of them, input by input, or those of randomly drawn grammars."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np

from tradita.agents.typology.options import Options, winners_by_rank, winners_by_weight
from tradita.agents.typology.rankings import Rankings
from tradita.agents.typology.weightings import Weightings
from tradita.language.support.errors import TraditaError
from tradita.language.support.progress import PROGRESS

Winners = tuple[int, ...]  # an option for each input
_CELLS = 2_000_000  # grammars × options that are evaluated at once


def languages(
    options: Options, theory: str, wanted: np.ndarray | None = None
) -> Iterator[tuple[Winners, np.ndarray]]:
    """Give each language, with the conditions or the advantages that single it out.

    A choice is followed up only if some grammar gives it together with the choices before it, and
    then every later input has a winner. So no branch is a dead end, unless only some options are
    `wanted`.
    """
    steps: Any = Rankings(options) if theory == "ot" else Weightings(options)
    inputs, found = np.arange(len(options.firsts) - 1).repeat(np.diff(options.firsts)), 0
    branches = [(steps.start, np.full(len(options.firsts) - 1, -1), -1)]
    while branches:
        state, choices, option = branches.pop()
        if option >= 0:
            state, choices = steps.choose(state, option), choices.copy()
            choices[inputs[option]] = option
        state, possible = steps.advance(state, choices)
        PROGRESS.info("Searching the typology: %d languages so far", found)
        if wanted is None or wanted[choices[choices >= 0]].all():
            branches += [(state, choices, o) for o in possible[::-1] if wanted is None or wanted[o]]
            if not possible:
                found += 1
                yield tuple(choices.tolist()), steps.evidence(state)


def sampled_languages(options: Options, theory: str, size: int, seed: int) -> Counter[Winners]:
    """Draw hierarchies evenly, or weights of all proportions, and count their languages."""
    rng, found, drawn = np.random.default_rng(seed), Counter[Winners](), 0
    batch = max(_CELLS // max(options.marks.shape), 1)
    while drawn < size:
        values = rng.random((min(batch, size - drawn), options.marks.shape[1]))
        drawn += len(values)
        values = values[(values @ options.given.T > 0).all(axis=1)]
        if theory == "ot":
            winners = winners_by_rank(options, values)
        else:
            spreads = rng.uniform(1, 2 * values.shape[1] ** 0.5 + 1, (len(values), 1))
            winners = winners_by_weight(options, np.exp(values * spreads))
        distinct, counts = np.unique(winners, axis=0, return_counts=True)
        found.update(dict(zip(map(tuple, distinct.tolist()), counts.tolist(), strict=True)))
        PROGRESS.info("Sampling the typology: %d languages in %d grammars", len(found), drawn)
    if not found:
        raise TraditaError("no drawn grammar keeps the a priori rankings. Draw more of them")
    return found
