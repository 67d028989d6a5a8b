"""SA-OT on the string grammar with evaluation noise, one core, beside the published loop."""

from collections.abc import Iterator
from functools import partial

import numpy as np

import tradita
from benchmarks.plain import plain_walks
from benchmarks.timing import Row, seconds
from tradita.language.builtin import strings

WALKS = 1_000_000


def measure() -> Iterator[Row]:
    language = strings()
    for t_step in 1, 0.1:
        # Both stop at K = -2, so that both give one distribution.
        teachers = {"noise": 2, "annealing": {"t_step": t_step, "k_min": -2}}
        model = tradita.Community(
            tradita.Scenario(language=language, teachers=teachers, measure={"sample": 0}), workers=1
        )
        population, row = model.simulation.population, np.zeros(1, int)
        ours = WALKS / seconds(partial(population.speech, row, row[None], row, WALKS, exactness=0))
        few = int(WALKS * t_step / 4)
        theirs = few / seconds(
            partial(plain_walks, language, np.array(language.ranks), 2, few, t_step, k_min=-2)
        )
        yield Row(
            f"t_step {t_step}",
            f"{ours / 1e6:.3g} M walks/s",
            f"{theirs / 1e6:.3g} M walks/s",
            ours / theirs,
        )
