"""Fit a grammar to the corpus of a scenario or of a file."""

import logging
from collections.abc import Sequence
from typing import Annotated, Any, Literal

from pydantic import Field

from tradita.agents.engine.threads import Threads
from tradita.agents.fitting.comparison import Comparison, compare, with_constraints
from tradita.agents.fitting.corpus import fit_corpus
from tradita.agents.fitting.fit import Fit
from tradita.agents.fitting.fitted_groups import kind_of_group
from tradita.agents.fitting.settings import FitSettings
from tradita.agents.settings import Group
from tradita.language.language import Language
from tradita.language.support.arguments import Count, Seed, checked
from tradita.language.support.errors import TraditaError, at
from tradita.scenarios.scenario import Scenario
from tradita.scenarios.sources import LanguageSource, scenario_of_language


@checked
def fit(
    source: LanguageSource,
    theory: str | None = None,
    *,
    constraints: Sequence[str] | None = None,
    seed: Seed | None = None,
    workers: Count | None = None,
    **settings: Any,
) -> Fit:
    """Find the grammar under which a corpus is likeliest, even through speech errors.

    Parameters
    ----------
    source : Language, Scenario, a built-in name or a path
        Tableaux with counts, or a scenario that names them.
    theory : str, optional
        By default `fit.theory`, or else that of the first teachers.
    constraints : sequence of str, optional
        Use only these.
    seed : int, optional
        By default the scenario's.
    workers : int, optional
        Cores to use. By default, all.
    **settings
        The other keys of `[fit]`: `noise`, `sigma`, `mu`, `annealing`, `rates` and `slip`.

    Returns
    -------
    Fit

    Examples
    --------
    >>> fit = tradita.fit("coda.csv", "maxent", sigma=10)
    >>> fit.forms[["form", "observed", "fitted"]].head(2).round(1)
      form  observed  fitted
    0  pat       0.9     0.9
    1   pa       0.1     0.1
    """
    theories = [theory] if theory is not None else []
    sets = [] if constraints is None else [constraints]
    fits, _ = _fits(source, theories, sets, seed, workers, settings)
    return next(iter(fits.values()))


@checked
def compare_fits(
    source: LanguageSource,
    theories: Sequence[str] = (),
    constraints: Sequence[Sequence[str]] = (),
    *,
    cross_validate: Literal["token", "input"] | None = None,
    folds: Annotated[int, Field(ge=2, le=10_000)] = 5,
    seed: Seed | None = None,
    workers: Count | None = None,
    **settings: Any,
) -> Comparison:
    """Fit each theory with each set of constraints, and compare the fits.

    Parameters
    ----------
    source : as for `fit`
    theories : sequence of str, optional
    constraints : sequence of sequences of str, optional
        The sets to try. By default, one that has them all.
    cross_validate : {"token", "input"}, optional
        What to hold out.
    folds : int
    seed, workers, **settings : as for `fit`

    Returns
    -------
    Comparison
        The `fits` by name; a `table` of their log likelihoods, `aic`, `bic` and `held_out` log
        likelihoods; and likelihood-ratio `tests` between nested MaxEnt grammars.

    Examples
    --------
    >>> sets = [["*Coda", "*Complex", "Max"], ["*Coda", "Max"]]
    >>> tradita.compare_fits("coda.csv", ["maxent"], sets).tests[["smaller", "larger"]]
                       smaller  larger
    0  maxent without *Complex  maxent
    """
    fits, own = _fits(source, theories, constraints, seed, workers, settings)
    return compare(fits, own, cross_validate, folds)


def _fits(
    source: LanguageSource, theories: Sequence[str], sets: Sequence[Sequence[str]],
    seed: int | None, workers: int | None, keys: dict[str, Any],
) -> tuple[dict[str, Fit], dict[str, FitSettings]]:  # fmt: skip
    scenario = scenario_of_language(source)
    given = scenario.fit.settings(defaults=False) | keys
    with at("language"):
        whole = scenario.language.load()
    with at("constraints"):
        languages = [with_constraints(whole, names) for names in sets] or [whole]
    fits, own, threads = {}, {}, Threads(workers)
    for theory in list[Any](theories) or [given.get("theory")]:
        with at("fit"):
            settings = FitSettings.checked(given | {"theory": theory})
        kind = _kind(scenario, settings, whole)
        for language in languages:
            if (name := _name(kind["theory"], language, whole)) in fits:
                raise TraditaError(f"'{name}' is asked for twice")
            own[name] = _for_constraints(settings, language, whole)
            fits[name] = fit_corpus(
                language, kind, own[name], scenario.seed if seed is None else seed, threads
            )
            if not fits[name].converged:
                logging.getLogger("tradita").warning(f"The fit of {name} did not converge.")
    return fits, own


def _kind(scenario: Scenario, settings: FitSettings, language: Language) -> dict[str, Any]:
    """Take the first teachers' kind of grammar, but not their noise for another theory."""
    teachers = scenario.teachers[0] if scenario.teachers else Group()
    if settings.theory not in (None, kind_of_group(teachers, language)["theory"]):
        teachers = Group(theory=settings.theory, q=teachers.q)
    noise = {} if settings.noise is None else {"noise": settings.noise}
    return kind_of_group(teachers, language) | noise


def _for_constraints(settings: FitSettings, language: Language, whole: Language) -> FitSettings:
    """Cut a prior for all the constraints down to those of one set."""
    priors = {}
    for key in ("mu", "sigma") if language is not whole else ():
        prior = getattr(settings, key)
        if isinstance(prior, list) and len(prior) == len(whole.constraints):
            prior = dict(zip(whole.constraints, prior, strict=True))
        if isinstance(prior, dict):
            named = {whole.constraints[whole.constraint_names[c]]: v for c, v in prior.items()}
            priors[key] = {c: value for c, value in named.items() if c in language.constraints}
    return settings.model_copy(update=priors)


def _name(theory: str, language: Language, whole: Language) -> str:
    kept = language.constraints
    dropped = [name for name in whole.constraints if name not in kept]
    if not dropped:
        return theory
    return f"{theory} " + (
        f"without {', '.join(dropped)}" if len(dropped) <= len(kept) else f"with {', '.join(kept)}"
    )
