"""Other things that users do, on small and large inputs."""

import tempfile
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numba
import numpy as np

import tradita
from benchmarks.community import town
from benchmarks.timing import Row, language_of, real_language, seconds

CALLS = 20_000


class Listening(tradita.Child):
    def hear(self, input: str, form: str) -> bool:
        return super().hear(input, form)


def symmetric(update: tradita.Update) -> None:
    update.ranks[:] += update.plasticity * np.sign(update.loser - update.winner)


def _from_python() -> Iterator[Row]:
    scenario = tradita.Scenario(
        language="dutch-syllables",
        rounds=1,
        utterances=CALLS,
        teachers={"slip": 1},
        measure={"sample": 0},
    )
    child = tradita.Community(scenario).agent_at(1)
    work = {
        "`agent.speak`": lambda: [child.speak("CVC") for _ in range(CALLS)],
        "`agent.hear`": lambda: [child.hear("CVC", "CV") for _ in range(CALLS)],
        "An utterance through a subclass's `hear`": partial(
            tradita.run, scenario.set({"children.agent": Listening})
        ),
        "An utterance, updating by a rule in Python": partial(
            tradita.run, scenario.set({"children.rule": symmetric})
        ),
    }
    for name, calls in work.items():
        yield Row(name, f"{seconds(calls) / CALLS * 1e6:.1f} µs")
    # The teacher always slips, so nearly every utterance causes an update.
    long = scenario.set({"utterances": 100 * CALLS})
    own, built_in = (
        seconds(partial(tradita.run, long.set({"children.rule": rule}))) / (100 * CALLS)
        for rule in (numba.njit(symmetric), "boersma")
    )
    times = f"{own * 1e6:.2f} µs", f"built in, {built_in * 1e6:.2f} µs"
    yield Row("The same rule under `@numba.njit`", *times, built_in / own)


def _reading(folder: Path) -> Iterator[Row]:
    for inputs in 60, 600:
        tableau = language_of(builtin="strings").tableaux[0]
        language = replace(
            language_of(builtin="strings"),
            tableaux=tuple(replace(tableau, input=str(k), neighbours=None) for k in range(inputs)),
        )
        for suffix in ".txt", ".OTGrammar":
            tradita.write_language(language, path := folder / f"it{suffix}", overwrite=True)
            time = seconds(partial(tradita.read_language, path), 1)
            yield Row(
                f"Reading {language.candidate_count:,} candidates from {suffix}", f"{time:.2f} s"
            )


def _whole_runs(folder: Path) -> Iterator[Row]:
    stress = real_language("jarosz__TS2000Grammar_secondary.txt", "jarosz__TS1_Dist.txt")
    scenarios = {
        "the Hungarian file": tradita.Scenario(
            language=real_language("mayer__sample_hu_wug.txt"), children={"count": 10}
        ),
        "the stress language": tradita.Scenario(language=stress, teachers={"production": "corpus"}),
        "annealing over 65,536 strings": tradita.Scenario(
            language={"builtin": "strings", "length": 8},
            teachers={"annealing": {}},
            children={"annealing": {}},
        ),
        "10,000 agents": town(10_000, 5000),
    }
    for k, (name, scenario) in enumerate(scenarios.items()):
        running = seconds(partial(tradita.run, scenario), 1)
        results = tradita.run(scenario)
        saving = seconds(partial(results.save, folder / str(k)), 1)
        drawing = seconds(partial(tradita.write_report, results, folder / str(k)), 1)
        yield Row(
            f"Run, save and report: {name}", f"{running:.1f} + {saving:.1f} + {drawing:.1f} s"
        )


def measure() -> Iterator[Row]:
    yield from _from_python()
    with tempfile.TemporaryDirectory() as folder:
        yield from _reading(Path(folder))
        yield from _whole_runs(Path(folder))
