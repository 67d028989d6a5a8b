"""One learner on one core, beside Praat's."""

from collections.abc import Iterator
from statistics import geometric_mean

import numpy as np

import tradita
from benchmarks.praat import learning, run_praat, with_grammar
from benchmarks.timing import Row, real_language, seconds
from tradita.agents.engine.jit import kernel
from tradita.agents.engine.streams import STREAM, normal, uniform
from tradita.agents.engine.tableaux import lay_out
from tradita.language.builtin import dutch_syllables

DATA = 4_000_000


def languages() -> dict[str, tradita.Language]:
    return {
        "Dutch syllables": dutch_syllables(),
        "Finnish": real_language("hayes__AnttilaFinnishGenitivePlurals.txt"),
        "55 constraints": real_language(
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


def tradita_rate(language: tradita.Language, noise: float) -> float:
    """Data a second, over a whole call of `tradita.run`."""
    scenario = tradita.Scenario(
        language=language,
        rounds=1,
        utterances=DATA,
        teachers={"production": "corpus"},
        children={"noise": noise, "plasticity": 0.1},
        measure={"every": 0, "sample": 0},
    )
    return DATA / seconds(lambda: tradita.run(scenario, workers=1), 2)


@kernel
def _draw(streams: np.ndarray, data: int, normals: int) -> float:
    total = 0.0
    for _ in range(data):
        total += uniform(streams[0])
    for _ in range(normals):
        total += normal(streams[0])
    return total


def random_limit(language: tradita.Language) -> float:
    """Data a second if nothing were done but to draw an input and the noise that OT needs."""
    normals = np.average(lay_out(language).inputs["deciding"], weights=language.frequencies)
    return DATA / seconds(lambda: _draw(np.zeros(1, STREAM), DATA, int(DATA * normals)))


def measure() -> Iterator[Row]:
    ratios = []
    for name, language in languages().items():
        for theory, noise in ("ot", 2), ("hg", 2), ("maxent", 0):
            start = with_grammar(language, theory, 100)
            ours, theirs = tradita_rate(start, noise), praat_rate(start, noise)
            ratios.append(ours / theirs)
            rates = (f"{rate / 1e6:.3g} M data/s" for rate in (ours, theirs))
            yield Row(f"{name}, {theory}", next(rates), next(rates), ratios[-1])
        yield Row(f"{name}, random numbers alone", f"{random_limit(language) / 1e6:.3g} M data/s")
    yield Row("Geometric mean", "", "", geometric_mean(ratios))
