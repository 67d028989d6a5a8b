"""SA-OT on the string grammar with evaluation noise, on one core, beside the published loop."""

from collections.abc import Iterator
from functools import partial

import numpy as np

import tradita
from benchmarks.plain import plain_walks
from benchmarks.timing import Row, command, language_of, scenario_file, seconds

WALKS, COMMANDS_WALKS = 1_000_000, 30_000_000


def measure() -> Iterator[Row]:
    language = language_of(builtin="strings")
    for t_step in 1, 0.1:
        # Both stop at K = -2, so that both give one distribution.
        teachers = {"noise": 2, "annealing": {"t_step": t_step, "k_min": -2}}
        settings = {"language": "strings", "teachers": teachers, "measure": {"sample": 0}}
        teacher = tradita.Community(tradita.Scenario(**settings), workers=1).agent_at(0)
        rates = {
            "`agent.distribution`": WALKS / seconds(partial(teacher.distribution, samples=WALKS), 5)
        }
        with scenario_file(settings) as file:
            whole = command("speak", file, "--workers", "1", "--samples", str(COMMANDS_WALKS))
            rates["`tradita speak`"] = COMMANDS_WALKS / whole
        few, ranks = int(WALKS * t_step / 4), np.array(language.ranks)
        theirs = few / seconds(partial(plain_walks, language, ranks, 2, few, t_step, k_min=-2), 5)
        for name, ours in rates.items():
            speeds = (f"{rate / 1e6:.3g} M walks/s" for rate in (ours, theirs))
            yield Row(f"{name}, t_step {t_step}", next(speeds), next(speeds), ours / theirs)
