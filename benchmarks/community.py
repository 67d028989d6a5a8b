"""Large communities, and what a second core gives."""

import subprocess
import sys
from collections.abc import Iterator
from functools import partial

import tradita
from benchmarks.plain_mesa import Village
from benchmarks.timing import Row, seconds

_ALONE = """
import resource, tradita
from benchmarks.community import town
from benchmarks.timing import seconds
tradita.run(town(100, 50))
print(seconds(lambda: tradita.run(town({0}, {0} // 2)), 1), resource.getrusage(0).ru_maxrss / 2**20)
"""


def town(size: int, teachers: int) -> tradita.Scenario:
    return tradita.Scenario(
        language="dutch-syllables",
        rounds=20,
        utterances=100,
        teachers={"count": teachers, "ranks": {"Faith": 110}},
        children={"count": size - teachers, "ranks": {"Faith": 50}},
        network="small-world",
    )


def _in_a_fresh_process(size: int) -> list[float]:
    return list(
        map(float, subprocess.check_output([sys.executable, "-c", _ALONE.format(size)]).split())
    )


def measure() -> Iterator[Row]:
    scenario = town(1000, 200)
    theirs = seconds(Village(scenario.plan().language, 1000, 200, 100, 100).step, 1)
    for workers in 1, 2:
        ours = seconds(tradita.Community(scenario, workers=workers).step, 5)
        work = f"A measured round of 1,000 agents, {workers} core{'s' * (workers > 1)}"
        yield Row(work, f"{ours:.3f} s", f"plain Mesa, {theirs:.1f} s", theirs / ours)

    (small, _), (large, memory) = map(_in_a_fresh_process, (10_000, 100_000))
    yield Row(
        "100,000 agents, 20 measured rounds",
        f"{large:.0f} s, {memory:.2f} GiB",
        f"10,000 agents, {small:.1f} s",
        large / small,
    )

    sweep = tradita.Scenario.load("village").set(
        {"replicates": 4, "sweep.children.plasticity": [0.1, 0.3]}
    )
    one, two = (seconds(partial(tradita.run, sweep, workers=n), 2) for n in (1, 2))
    yield Row(
        "A sweep of `village` on two cores", f"{two:.1f} s", f"one core, {one:.1f} s", one / two
    )
