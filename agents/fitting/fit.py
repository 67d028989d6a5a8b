"""A fitted grammar, with what may be claimed of it."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
lazy from scipy.special import rel_entr

from tradita.agents.engine.tableaux import lay_out
from tradita.agents.fitting.certainty import IDLE, UNBOUNDED, UNIDENTIFIED, Certainty
from tradita.agents.fitting.counts import Counts
from tradita.agents.fitting.methods.choice import predict, solve
from tradita.agents.fitting.methods.search import MOST_RIVALS
from tradita.agents.fitting.model import Model
from tradita.agents.grammar import Grammar
from tradita.agents.settings import GRAMMAR_KEYS
from tradita.language.support.errors import some


class Fit:
    """A grammar that was fitted to counts. It comes from `tradita.fit`.

    It has the `grammar`, its `ranks`, the `log_likelihood` with its `monte_carlo_error`, the `slip`
    and the `t_steps`, `aic` and `bic`, whether it `converged`, and `notes` in words. Its tables are
    `constraints`, `differences`, `forms`, `profile` and `rivals`. What may not be claimed is None.

    Parameters
    ----------
    model, counts
        What is fitted, and to what.
    seed : int
    rates : sequence of str
        The names of the speech rates.
    hints : sequence of arrays
        Ranks to start from.

    Examples
    --------
    >>> fit = tradita.fit("coda.csv", "maxent")
    >>> round(fit.log_likelihood, 1), fit.converged
    (-58.7, True)
    """

    def __init__(
        self,
        model: Model,
        counts: Counts,
        seed: int,
        rates: Sequence[str],
        hints: Sequence[np.ndarray] = (),
    ) -> None:
        self.model, self.counts, self.seed, self.rates = model, counts, seed, list(rates)
        self._ranks, self.converged, self._rivals = solve(model, counts, seed, hints)
        self._prediction = predict(model, counts, self._ranks, seed)
        chances = self._prediction.chances
        self.slip = float(
            counts.needed_slip(chances, self._prediction.sample)
            if model.slip is None
            else model.slip
        )
        self._chances = chances + self.slip * counts.by_slips(chances)
        self.log_likelihood = counts.log_likelihood(self._chances)
        self.objective = self.log_likelihood + model.log_prior(self._ranks)[0]
        self.tokens = counts.total
        self.profile = pd.DataFrame(columns=["rate", "t_step", "log_likelihood", "below_best"])

    @cached_property
    def grammar(self) -> Grammar:
        """The fitted grammar."""
        kind = {key: getattr(self.model.settings, key) for key in GRAMMAR_KEYS}
        return Grammar(self.model.language, ranks=self._ranks.tolist(), **kind)

    @property
    def ranks(self) -> dict[str, float]:
        """Each constraint's rank or weight."""
        return dict(zip(self.model.language.constraints, self._ranks.tolist(), strict=True))

    @property
    def t_steps(self) -> dict[str, Any]:
        """The speed of each speech rate; empty if the corpus was spoken without annealing."""
        pairs = zip(self.rates, self.model.schedules, strict=True)
        return {rate: schedule.t_step for rate, schedule in pairs if schedule}

    @property
    def impossible(self) -> list[str]:
        """The attested forms that the fit never says."""
        cells = self.counts.attested[self._chances[self.counts.attested] == 0]
        return list(dict.fromkeys(map(self.counts.name, cells.tolist())))

    @property
    def monte_carlo_error(self) -> float | None:
        """The standard error of the log likelihood, if that comes from a sample."""
        counts, error_of = self.counts, self._prediction.error_of
        if error_of is None or self.impossible:
            return None
        kept = counts.kept_by(self.slip, counts.attested)
        return error_of(counts.seen * kept / self._chances[counts.attested])

    @property
    def parameters(self) -> int:
        """The ranks, less one if only their differences count; a fitted slip; chosen speeds."""
        model = self.model
        speeds = self.profile["rate"].nunique()
        return model.size - model.only_differences_count + (model.slip is None) + speeds

    @property
    def aic(self) -> float | None:
        """Akaike's criterion. Lower is better."""
        return 2 * self.parameters - 2 * self.log_likelihood if self.model.is_smooth else None

    @property
    def bic(self) -> float | None:
        """The Bayesian criterion, by the number of tokens."""
        if not self.model.is_smooth or self.counts.are_proportions:
            return None
        return self.parameters * math.log(self.tokens) - 2 * self.log_likelihood

    @cached_property
    def jsd(self) -> float:
        """The JSD in bits between the corpus and the fit's speech without its slips."""
        counts, own = self.counts, self._prediction.chances
        observed = counts.tokens / np.maximum(counts.input_tokens, 1e-300)
        parts = rel_entr(observed, (observed + own) / 2) + rel_entr(own, (observed + own) / 2)
        return float(parts @ counts.input_tokens / (2 * math.log(2) * counts.total))

    @cached_property
    def _certainty(self) -> Certainty:
        return Certainty(self.model, self.counts, self._ranks, self._prediction, self.slip)

    @cached_property
    def constraints(self) -> pd.DataFrame:
        """From the top: each `constraint`, its `rank`, any 95% interval, and its `status`."""
        return self._certainty.of_ranks()

    @cached_property
    def differences(self) -> pd.DataFrame:
        """Each identified `difference` of a `higher` and a `lower` rank, with its 95% interval."""
        return self._certainty.of_differences()

    @cached_property
    def rivals(self) -> pd.DataFrame:
        """Without noise: other ranks that fit just as well, a row each."""
        return pd.DataFrame(list(self._rivals), columns=list(self.model.language.constraints))

    @cached_property
    def forms(self) -> pd.DataFrame:
        """Each form's `count`, and its share as `observed` and as `fitted`. Test items follow."""
        counts, language = self.counts, self.model.language
        observed = counts.tokens / np.where(counts.input_tokens > 0, counts.input_tokens, np.nan)
        parts = [self._cells(counts, count=counts.tokens, observed=observed, fitted=self._chances)]
        untested = ~np.isin(lay_out(language).forms["input"], counts.inputs)
        if untested.any():
            items = Counts(language, [untested] * counts.rates)
            parts.append(self._cells(items, count=0.0, fitted=chances_under(self, items)))
        table = pd.concat(parts, ignore_index=True)
        return table if counts.rates > 1 else table.drop(columns="rate")

    def _cells(self, counts: Counts, **columns: Any) -> pd.DataFrame:
        language, forms = self.model.language, np.tile(counts.forms, counts.rates)
        names = {
            "rate": np.repeat(self.rates, len(counts.forms)),
            "input": np.array(language.inputs)[lay_out(language).forms["input"][forms]],
            "form": np.array(language.forms)[forms],
        }
        return pd.DataFrame(names | columns)

    @property
    def notes(self) -> list[str]:
        """What must be known to read this fit rightly."""
        return [*self.model.language.notes, *_notes(self)]

    def __repr__(self) -> str:
        return f"<Fit {self.model.settings.theory}: log likelihood {self.log_likelihood:,.2f}>"


def chances_under(fit: Fit, other: Counts) -> np.ndarray:
    """Give a fit's chance of each cell of other counts, slips and all."""
    chances = predict(fit.model, other, np.array(fit.grammar.ranks), fit.seed).chances
    return chances + fit.slip * other.by_slips(chances)


def clearly_worse(fit: Fit) -> float:
    """Give the loss of log likelihood that rules a speed out, beyond the chance of two samples.

    A false model is twenty times as likely as the true one in at most one corpus in twenty.
    """
    return math.log(20) + 2 * math.sqrt(2) * (fit.monte_carlo_error or 0)


def _notes(fit: Fit) -> Iterator[str]:
    model = fit.model
    if not fit.converged:
        yield "The fit did not converge: other ranks may be likelier. Try another seed, or a prior."
    if fit.counts.are_proportions:
        yield "The counts are not whole numbers, so there are no intervals, no BIC and no tests."
    if not model.is_smooth:
        count = len(fit.rivals)
        least = "at least " * (count >= MOST_RIVALS or not model.goes_by_order)
        what = "hierarchies" if model.goes_by_order else "sets of ranks"
        found = f"Other {what} that fit as well: {least}{count}." if count else "None was found."
        yield f"Without noise there are no intervals and no AIC, only rivals. {found}"
    elif model.only_differences_count and not model.has_prior:
        yield "Only differences of ranks count, so the ranks are centred."
    by_status = fit.constraints.groupby("status")["constraint"].agg(list)
    meanings = {
        UNIDENTIFIED: "The counts do not determine these ranks, so others would fit as well",
        UNBOUNDED: "Nothing in the counts limits these weights, so higher ones would fit as well",
        IDLE: "These constraints tell no candidates of a counted input apart",
    }
    for status in filter(by_status.__contains__, meanings):
        prior = " The prior chooses among them." * model.has_prior
        yield f"{meanings[status]}: {some(by_status[status])}.{prior}"
    plausible = fit.profile[fit.profile["below_best"] < clearly_worse(fit)]
    for rate, close in plausible.groupby("rate")["t_step"]:
        if len(close) > 1:
            speeds = ", ".join(f"{t:g}" for t in close)
            whose = f" for {rate}" * (len(fit.rates) > 1)
            yield f"The counts do not tell these speeds apart{whose}: {speeds}."
