"""Fit a language's corpus: read its speech rates, and choose their speeds."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from tradita.agents.engine.threads import Threads
from tradita.agents.fitting.counts import Counts, tokens_of
from tradita.agents.fitting.fit import Fit
from tradita.agents.fitting.model import Model
from tradita.agents.fitting.settings import FitSettings
from tradita.language.formats.reading import read_language
from tradita.language.language import Language
from tradita.language.support.errors import TraditaError, at, some


def counts_of(language: Language, settings: FitSettings) -> Counts:
    by_rate = [] if settings.rates else [tokens_of(language)]
    for rate, file in settings.rates.items():
        with at(f"fit.rates.{rate}"):
            if not (corpus := read_language(file)).has_corpus:
                raise TraditaError("this file holds no frequencies")
            by_rate.append(tokens_of(language.with_frequencies(corpus)))
    if not by_rate[0].any():
        inputs = some([f"/{word}/" for word in language.inputs])
        raise TraditaError(
            f"there are no counts to fit: no form of {inputs} has a frequency. Fill them in, or "
            "name a file in language.frequencies"
        )
    return Counts(language, by_rate)


def fit_counts(
    counts: Counts, kind: Mapping[str, Any], settings: FitSettings, seed: int, threads: Threads
) -> Fit:
    """Try each rate's speeds in turn, with the other rates at their best, until none changes."""
    schedules, rates = settings.schedules, list(settings.rates) or ["corpus"]
    fits: dict[tuple[int, ...], Fit] = {}

    def fit_at(choice: tuple[int, ...], *hints: Fit) -> Fit:
        if hints or choice not in fits:
            with at("fit"):
                model = Model(
                    counts.language, kind, [schedules[k] for k in choice], settings, threads
                )
                fit = Fit(model, counts, seed, rates, [np.array(h.grammar.ranks) for h in hints])
            fits[choice] = max(fits.get(choice, fit), fit, key=lambda fit: fit.objective)
        return fits[choice]

    def varied(choice: tuple[int, ...], rate: int) -> list[tuple[int, ...]]:
        return [(*choice[:rate], k, *choice[rate + 1 :]) for k in range(len(schedules))]

    best = max(
        ((k,) * len(rates) for k in range(len(schedules))), key=lambda c: fit_at(c).objective
    )
    tried = set()
    while best not in tried:
        tried.add(best)
        for rate in range(len(rates)):
            # Each speed also starts from the best grammar, so that none loses by a poorer search.
            for choice in set(varied(best, rate)) - {best}:
                fit_at(choice, fits[best])
            best = max([best, *varied(best, rate)], key=lambda choice: fits[choice].objective)
    fit = fits[best]
    if len(schedules) > 1:
        fit.profile = _profile(
            fit, [[fit_at(c) for c in varied(best, r)] for r in range(len(rates))]
        )
    return fit


def _profile(best: Fit, by_rate: Sequence[Sequence[Fit]]) -> pd.DataFrame:
    rows = [
        (rate, fit.t_steps[rate], fit.log_likelihood, best.objective - fit.objective)
        for rate, fits in zip(best.rates, by_rate, strict=True)
        for fit in fits
    ]
    return pd.DataFrame(rows, columns=best.profile.columns)


def fit_corpus(
    language: Language, kind: Mapping[str, Any], settings: FitSettings, seed: int, threads: Threads
) -> Fit:
    fit = fit_counts(counts_of(language, settings), kind, settings, seed, threads)
    if rows := fit.impossible:
        raise TraditaError(
            f"with slip at 0, the best {fit.grammar.theory} grammar that was found never says "
            f'{some(rows)}. Check those rows, or set fit.slip = "fitted"'
        )
    return fit
