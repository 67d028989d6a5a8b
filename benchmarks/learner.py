"""One learner on one core, beside Praat's."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import geometric_mean, median

import tradita
from benchmarks.praat import learning, run_praat, with_grammar
from benchmarks.timing import (
    FINNISH,
    Row,
    command,
    language_of,
    real_language,
    scenario_file,
    seconds,
)

DATA = 4_000_000  # in a timed call
SECONDS = 20  # that a timed command should take, start-up included


def languages() -> dict[str, tradita.Language]:
    return {
        "Dutch syllables": language_of(builtin="dutch-syllables"),
        "Finnish": real_language(FINNISH),
        "Uyghur, 23 constraints": real_language("mayer-old__UyghurRaisingSimple.txt"),
        "Voicing, 55 constraints": real_language(
            "albright__VoicingAssim-Coalescence-Epenthesis.Gradient.tsv"
        ),
        "Hungarian": real_language("mayer__sample_hu_wug.txt"),
        "Stress": real_language("jarosz__TS2000Grammar_secondary.txt", "jarosz__TS1_Dist.txt"),
    }


def praat_rate(language: tradita.Language, noise: float) -> float:
    """Data a second, by Praat's own stopwatch. A short run sets the length of the timed ones."""

    def timed(data: int) -> float:
        script = f"stopwatch\n{learning(language, data, 0.1, noise)}writeInfoLine: stopwatch"
        return data / float(run_praat(language, script)[0])

    data = int(timed(5000) * 0.7)
    return max(timed(data), timed(data))


def _scenario(language: object, noise: float, data: int) -> tradita.Scenario:
    return tradita.Scenario(
        language=language,
        rounds=1,
        utterances=data,
        teachers={"production": "corpus"},
        children={"noise": noise, "plasticity": 0.1},
        measure={"every": 0, "sample": 0},
    )


def call_rate(language: tradita.Language, noise: float) -> float:
    """Data a second, over a whole call of `tradita.run`."""
    return DATA / seconds(lambda: tradita.run(_scenario(language, noise, DATA), workers=1), 2)


def command_rate(language: tradita.Language, data: int) -> float:
    """Data a second, over a whole `tradita run`."""
    with tempfile.TemporaryDirectory() as folder:
        tradita.write_language(language, file := Path(folder, "it.json"))
        with scenario_file(_scenario(str(file), 2, data).settings(defaults=False)) as scenario:
            return data / command("run", scenario, "--workers", "1", "--no-report")


def measure() -> Iterator[Row]:
    calls, commands = [], []
    for k, (name, language) in enumerate(languages().items()):
        for theory, noise in ("ot", 2), ("hg", 2), ("maxent", 0):
            start = with_grammar(language, theory, 100)
            rates, theirs = {theory: call_rate(start, noise)}, praat_rate(start, noise)
            calls.append(rates[theory] / theirs)
            if theory == "ot" and k < 4:  # Praat is very slow on the others
                rates["ot, command"] = command_rate(start, int(SECONDS * rates[theory]))
                commands.append(rates["ot, command"] / theirs)
            for work, ours in rates.items():
                speeds = (f"{rate / 1e6:.3g} M data/s" for rate in (ours, theirs))
                yield Row(f"{name}, {work}", next(speeds), next(speeds), ours / theirs)
    yield Row("Median of the calls", "", "", median(calls))
    yield Row("Geometric mean of the commands", "", "", geometric_mean(commands))
