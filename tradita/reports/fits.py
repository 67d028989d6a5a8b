"""A fit in words and tables, for the terminal and for its folder."""

import json
import math
from pathlib import Path
from typing import Any

import pandas as pd

from tradita.agents.fitting.comparison import Comparison, compare
from tradita.agents.fitting.fit import Fit
from tradita.language.formats.writing import write_language
from tradita.language.support.arguments import FilePath, checked
from tradita.language.support.files import write_file
from tradita.pictures import picture
from tradita.plots import fits
from tradita.reports.document import Head, Prose, check_folder, write_page, write_tables
from tradita.scenarios.storage.saved_fit import FIT, GRAMMAR, as_records, facts_of
from tradita.wording import Listing, counted

_SHOWN_RIVALS = 10


def chosen(comparison: Comparison) -> str:
    """Name the best model: by held-out likelihood, or else AIC, or else likelihood."""
    values = comparison.table.set_index("model")[criterion := _criterion(comparison)]
    return values.idxmin() if criterion == "aic" else values.idxmax()


def _criterion(comparison: Comparison) -> str:
    table = comparison.table
    if "held_out" in table and table["held_out"].max() > -math.inf:
        return "held_out"
    return "aic" if table["aic"].notna().all() else "log_likelihood"


def as_json(comparison: Comparison) -> str:
    facts: dict[str, Any] = facts_of(comparison.fits[name := chosen(comparison)])
    if _compares(comparison):
        others = {name: facts_of(fit) for name, fit in comparison.fits.items()}
        facts |= {"model": name, "comparison": as_records(comparison.table)}
        facts |= {"tests": as_records(comparison.tests), "fits": others}
    return json.dumps(facts, indent=1, ensure_ascii=False)


def _compares(comparison: Comparison) -> bool:
    return len(comparison.fits) > 1 or "held_out" in comparison.table


def findings(comparison: Comparison) -> list[str]:
    fit, lines = comparison.fits[name := chosen(comparison)], []
    if len(comparison.fits) > 1:
        by = {"held_out": "held-out likelihood", "aic": "AIC", "log_likelihood": "likelihood"}
        lines.append(
            f"The best of {len(comparison.fits)} models by {by[_criterion(comparison)]} is {name}."
        )
    grammar, model = fit.grammar, fit.model
    noise = f"noise {grammar.noise:g}" if grammar.noise else "no noise"
    prior = ", under a Gaussian prior" * model.has_prior
    inputs = counted(len(fit.counts.inputs), "input")
    lines.append(
        f"A grammar in {grammar.theory} with {noise} was fitted to {fit.tokens:,.10g} tokens of "
        f"{inputs}{prior}."
    )
    error = f" ± {fit.monte_carlo_error:.2g}" if fit.monte_carlo_error else ""
    digits, named = 2 if error else 4, {"AIC": fit.aic, "BIC": fit.bic}
    criteria = [f" {name} {v:,.{digits}f}." for name, v in named.items() if v is not None]
    lines.append(
        f"Log likelihood: {fit.log_likelihood:z,.{digits}f}{error}, where "
        f"{fit.counts.ceiling:,.{digits}f} would be perfect.{''.join(criteria)}"
    )
    if model.slip is None and not fit.slip:
        lines.append("No slips are needed, and any intervals assume that there are none.")
    elif model.slip != 0:
        lines.append(f"The rate of slips is {'fitted as ' * (model.slip is None)}{fit.slip:.2%}.")
    if fit.t_steps:
        speeds = (
            f"{t} for {rate}" if fit.counts.rates > 1 else str(t) for rate, t in fit.t_steps.items()
        )
        lines.append(f"The corpus is taken to be annealed at t_step {', '.join(speeds)}.")
    return lines


def listings(comparison: Comparison) -> list[Listing]:
    fit, found = comparison.fits[chosen(comparison)], []
    if _compares(comparison):
        held_out = " held_out is the log likelihood of what was held out; higher is better."
        caption = "A lower AIC or BIC is better." + held_out * ("held_out" in comparison.table)
        found.append(Listing(comparison.table, "Models", caption, decimals=2))
    caption = "p allows for the bound at 0, and is an upper limit where several weights are added."
    found.append(Listing(comparison.tests, "Likelihood-ratio tests", caption))
    what = "Ranks" if fit.model.theory.ordinal else "Weights"
    intervals = " Low and high bound a 95% interval." * bool(fit.constraints["low"].notna().any())
    found.append(Listing(fit.constraints.replace("", None), what, f"From the top.{intervals}"))
    nearest = fit.differences.drop_duplicates("higher")
    caption = "Each constraint beside the next one below from which its distance is known."
    if fit.model.only_differences_count or fit.constraints["low"].isna().any():
        found.append(Listing(nearest, "Differences", caption))
    found.append(Listing(fit.profile, "Speeds", "The best fit at each speed.", decimals=2))
    if fit.model.goes_by_order:
        orders = (
            row.sort_values(ascending=False).index
            for _, row in fit.rivals.head(_SHOWN_RIVALS).iterrows()
        )
        rivals = pd.DataFrame({"hierarchy": [" ≫ ".join(order) for order in orders]})
    else:
        rivals = fit.rivals.head(_SHOWN_RIVALS)
    found.append(Listing(rivals, "Rivals", f"{len(rivals)} of those that fit just as well."))
    forms = fit.forms.query("count > 0 or fitted >= 0.0005").round({"observed": 4, "fitted": 4})
    found.append(Listing(forms, "Forms", "Each form's probability, given its input."))
    return [it._replace(table=it.table.dropna(axis=1, how="all")) for it in found if len(it.table)]


@checked
def write_fit(fit: Fit | Comparison, folder: FilePath, *, overwrite: bool = False) -> Path:
    """Write a fit's tables, its report, and a grammar that `population` and `convert` accept.

    Parameters
    ----------
    fit : Fit, or what `compare_fits` returns
        Of several fits, the best one's grammar is written.
    folder : path
        It must be new or empty.
    overwrite : bool
        Whether it may also be the folder of an earlier fit.

    Returns
    -------
    Path
        The report.

    Examples
    --------
    >>> tradita.write_fit(tradita.fit("coda.csv", "maxent"), "fitted").name
    'report.html'
    >>> scenario = tradita.Scenario(language="coda.csv", teachers={"population": "fitted"})
    >>> tradita.Community(scenario).agent_at(0).theory
    'maxent'
    """
    comparison = compare({fit.grammar.theory: fit}, {}, None, 0) if isinstance(fit, Fit) else fit
    best, folder = comparison.fits[chosen(comparison)], Path(folder)
    check_folder(folder, FIT, overwrite)
    tables = {
        name: getattr(best, name)
        for name in ("forms", "constraints", "differences", "profile", "rivals")
    }
    tables |= {"models": comparison.table, "tests": comparison.tests}
    write_tables(folder, tables)
    write_language(best.grammar.as_language(), folder / GRAMMAR, overwrite=True)
    write_file(folder / FIT, as_json(comparison).encode(), overwrite=True)
    drawn = {"fit": fits.agreement(best), "speeds": fits.profile(best)}
    plots = [picture(name, plot) for name, plot in drawn.items() if plot]
    *tops, forms = listings(comparison)
    head = Head(f"A grammar for {best.model.language.name}")
    found = Prose("What was found", findings(comparison), best.notes)
    return write_page(folder, head, [found, *tops, *plots, forms], drawn)
