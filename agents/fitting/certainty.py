"""Which fitted ranks the counts determine, and how closely."""

from functools import cached_property

import numpy as np
import pandas as pd

from tradita.agents.fitting.counts import Counts
from tradita.agents.fitting.information import Information
from tradita.agents.fitting.model import Model, Prediction

Z_95 = 1.959964
IDENTIFIED, RELATIVE, UNIDENTIFIED = "identified", "identified beside others", "not identified"
AT_BOUND, UNBOUNDED, IDLE = "at the bound of 0", "no upper limit", "decides nothing"


class Certainty:
    def __init__(
        self, model: Model, counts: Counts, ranks: np.ndarray, prediction: Prediction, slip: float
    ) -> None:
        self.model, self.counts, self.ranks = model, counts, ranks
        self._information = (
            Information(model, counts, prediction, slip) if model.is_smooth else None
        )
        self._each = np.eye(model.size)

    def _intervals(self, coefficients: np.ndarray) -> np.ndarray:
        """Give rows of lower and upper ends. Proportions do not say how many tokens were seen."""
        if self._information is None or self.counts.are_proportions:
            return np.full((2, len(coefficients)), np.nan)
        margins = Z_95 * self._information.errors(coefficients)
        return coefficients @ self.ranks + np.array([-margins, margins])

    def of_ranks(self) -> pd.DataFrame:
        low, high = self._intervals(self._each)
        columns = {"constraint": self.model.language.constraints, "rank": self.ranks}
        columns |= {"low": np.maximum(low, self.model.lowest), "high": high}
        table = pd.DataFrame(columns | {"status": self._statuses()})
        return table.sort_values("rank", ascending=False, kind="stable", ignore_index=True)

    def of_differences(self) -> pd.DataFrame:
        pairs, names = self._known_pairs, np.array(self.model.language.constraints)
        parts = np.array_split(pairs, len(pairs) // 2000 + 1)
        low, high = np.hstack(
            [self._intervals(self._each[p[:, 0]] - self._each[p[:, 1]]) for p in parts]
        )
        higher, lower = pairs.T
        for above, below, gap in self.model.rankings:  # an interval must respect these too
            low = np.where((higher == above) & (lower == below), np.maximum(low, gap), low)
        columns = {"higher": names[higher], "lower": names[lower]}
        gaps = self.ranks[higher] - self.ranks[lower]
        return pd.DataFrame(columns | {"difference": gaps, "low": low, "high": high})

    @cached_property
    def _known_pairs(self) -> np.ndarray:
        """List the pairs whose difference is identified, each with its higher constraint first."""
        order, pairs = np.argsort(-self.ranks, kind="stable"), [np.empty((0, 2), dtype=int)]
        for k, higher in enumerate(order):
            if self._information:
                lower = order[k + 1 :]
                contrasts = self._each[higher] - self._each[lower]
                known = lower[self._information.identified(contrasts, with_prior=True)]
                pairs.append(np.column_stack([np.full(len(known), higher), known]))
        return np.concatenate(pairs)

    def _statuses(self) -> np.ndarray:
        """Say what the counts alone tell of each rank. A prior determines every one."""
        model, statuses = self.model, np.full(self.model.size, "", dtype=object)
        if self._information:
            statuses[:] = UNIDENTIFIED
            for c in range(model.size):
                beside = np.delete(self._each[c] - self._each, c, axis=0)
                if self._information.identified(beside).any():
                    statuses[c] = RELATIVE
            statuses[self._information.identified(self._each)] = IDENTIFIED
        tableaux = (model.language.tableaux[i] for i in self.counts.inputs)
        contrasts = np.concatenate([t.violations - t.violations[0] for t in tableaux])
        if model.is_plain_maxent:
            # A weight that these tableaux could pin down, but these counts do not, has run away.
            amounts, directions = np.linalg.eigh(contrasts.T @ contrasts)
            redundant = np.linalg.norm(directions[:, amounts < 1e-9], axis=1) > 0.01
            free = (self.ranks > 0) & (model.precision == 0)
            statuses[(statuses != IDENTIFIED) & ~redundant & free] = UNBOUNDED
        statuses[(self.ranks == model.lowest) & (statuses == IDENTIFIED)] = AT_BOUND
        if not (model.anneals or model.theory.by_powers):  # there any constraint takes up a place
            statuses[~contrasts.any(axis=0)] = IDLE
        return statuses
