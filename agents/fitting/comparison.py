"""Compare fits of several theories, or of several sets of constraints, to the same counts."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import networkx as nx
import numpy as np
import pandas as pd
lazy from scipy.special import chdtrc

from tradita.agents.engine.tableaux import lay_out
from tradita.agents.fitting.corpus import fit_counts
from tradita.agents.fitting.counts import Counts
from tradita.agents.fitting.fit import Fit, chances_under
from tradita.agents.fitting.settings import FitSettings
from tradita.agents.settings import GRAMMAR_KEYS
from tradita.language.language import Language
from tradita.language.support.errors import TraditaError, refuse_above


class Comparison(NamedTuple):
    """The `fits` by name, a `table` with a row for each, and the `tests` between nested ones."""

    fits: dict[str, Fit]
    table: pd.DataFrame
    tests: pd.DataFrame


def with_constraints(language: Language, names: Sequence[str]) -> Language:
    """Copy a language with only these of its constraints."""
    kept = sorted({language.constraint_names[name] for name in names})
    if not kept:
        raise TraditaError("a grammar needs at least one constraint")
    position = {c: k for k, c in enumerate(kept)}
    changes: dict = {
        part: getattr(language, part) and tuple(getattr(language, part)[c] for c in kept)
        for part in ("constraints", "abbreviations", "ranks", "plasticities")
    }
    for part in "fixed_rankings", "a_priori":
        order = nx.transitive_closure_dag(nx.DiGraph(list(getattr(language, part))))
        order = nx.transitive_reduction(order.subgraph(kept))  # A ≫ B ≫ C without B is A ≫ C
        changes[part] = tuple((position[higher], position[lower]) for higher, lower in order.edges)
    tableaux = tuple(replace(t, violations=t.violations[:, kept]) for t in language.tableaux)
    return replace(language, tableaux=tableaux, faithfulness=None, **changes)


def compare(
    fits: Mapping[str, Fit], settings: Mapping[str, FitSettings], held_out: str | None, folds: int
) -> Comparison:
    """`held_out` is "token" or "input", for cross-validation."""
    columns = "parameters", "log_likelihood", "monte_carlo_error", "aic", "bic", "slip", "converged"
    table = pd.DataFrame(
        [{"model": name} | {c: getattr(fit, c) for c in columns} for name, fit in fits.items()]
    ).astype(dict.fromkeys(["monte_carlo_error", "aic", "bic"], float))
    if held_out:
        scores = [
            _cross_validate(fit, settings[name], held_out, folds) for name, fit in fits.items()
        ]
        table["held_out"] = [score for score, _ in scores]
        table["converged"] &= np.array([converged for _, converged in scores])
    rows = [
        (small, large, *_likelihood_ratio(fits[small], fits[large]))
        for small in fits
        for large in fits
        if _is_nested(fits[small], fits[large])
    ]
    tests = pd.DataFrame(rows, columns=["smaller", "larger", "added", "statistic", "p"])
    return Comparison(dict(fits), table, tests)


def _is_nested(small: Fit, large: Fit) -> bool:
    """Only in plain MaxEnt is a constraint that is left out the same as one with a weight of 0."""
    models = small.model, large.model
    plain = all(m.is_plain_maxent and not (m.theory.exponential or m.has_prior) for m in models)
    fewer = set(small.model.language.constraints) < set(large.model.language.constraints)
    return plain and fewer and not (large.model.rankings or small.counts.are_proportions)


def _likelihood_ratio(small: Fit, large: Fit) -> tuple[int, float, float]:
    """Weights cannot fall below 0, so the statistic follows a mixture of chi-squared laws.

    Half of each of the two with the most degrees is exact for one added weight. For more it is an
    upper bound on p (Kodde & Palm 1986).
    """
    added, gain = large.model.size - small.model.size, large.log_likelihood - small.log_likelihood
    if gain < 1e-6:
        return added, 0.0, 1.0
    tails = [chdtrc(degrees, 2 * gain) for degrees in (added - 1, added) if degrees]
    return added, 2 * gain, float(sum(tails) / 2)


def _cross_validate(fit: Fit, settings: FitSettings, by: str, folds: int) -> tuple[float, bool]:
    """Sum the log likelihood of each part under a fit to the rest. Say if all those converged."""
    language, total, converged = fit.model.language, 0.0, True
    kind = {key: getattr(fit.grammar, key) for key in GRAMMAR_KEYS}
    for part in _parts(fit.counts, by, folds, np.random.default_rng(fit.seed)):
        rest = Counts(language, (fit.counts.by_rate - part).round(6))
        trained = fit_counts(rest, kind, settings, fit.seed, fit.model.threads)
        held_out = Counts(language, part)
        total += held_out.log_likelihood(chances_under(trained, held_out))
        converged &= trained.converged
    return total, converged


def _parts(counts: Counts, by: str, folds: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """Deal the tokens or the inputs out evenly. The same seed deals alike for every model."""
    if by == "token" and counts.are_proportions:
        raise TraditaError("the counts are not whole numbers, so cross-validate by input")
    if (available := round(counts.total) if by == "token" else len(counts.inputs)) < 2:
        raise TraditaError(f"there is only one {by}, so none can be held out")
    folds = min(folds, available)
    if by == "input":
        owners = lay_out(counts.language).forms["input"]
        for inputs in np.array_split(rng.permutation(counts.inputs), folds):
            yield counts.by_rate * np.isin(owners, inputs)
        return
    refuse_above(10**9 - 1, available, "tokens to cross-validate")
    left = np.rint(counts.by_rate).astype(np.int64)
    for remaining in range(folds, 0, -1):
        part = rng.multivariate_hypergeometric(left.ravel(), int(left.sum()) // remaining)
        left = left - part.reshape(left.shape)
        yield part.reshape(left.shape)
