"""Fit ranks under evaluation noise, by Monte Carlo maximum likelihood (Geyer & Thompson 1992).

Noisy values are drawn round the present ranks, and each set of them speaks once for each input,
errors and all. Weighing those draws by a ratio of Gaussians says what nearby ranks would speak.
That gives a smooth likelihood, which is climbed as far as it can be trusted. Then it is drawn anew.
"""

import numpy as np
import pandas as pd
lazy from scipy.sparse import csr_array

from tradita.agents.engine import streams
from tradita.agents.engine.agent_arrays import CURRENT, AgentArrays
from tradita.agents.engine.jit import kernel, refer
from tradita.agents.engine.scratch import SampleScratch, SpeakerScratch
from tradita.agents.engine.tableaux import Tableaux
from tradita.agents.fitting.counts import Counts
from tradita.agents.fitting.model import Model, Prediction, Solution
from tradita.agents.production.speaking import speak

MOST_STEPS = 300
_UTTERANCES, _FEWEST, _MOST = 2_000_000, 2000, 100_000  # in a full sample; and its draws
_TRUSTED = 1.0  # deviations of noise. So far away, the weights leave about a third of a sample
_DAMPING = 0.02  # keeps ranks on which nothing depends from following the sample's accidents


@kernel
def _speak_each(
    tableaux: Tableaux, agents: AgentArrays, values: np.ndarray, keys: np.ndarray,
    inputs: np.ndarray, scratch: SpeakerScratch, out: np.ndarray,
) -> None:  # fmt: skip
    """Give each speaker each row of values in turn, and write the form said for each input."""
    laid_out, speakers, speaking = refer(tableaux), refer(agents), refer(scratch)
    for k in range(len(values)):
        for row in range(len(agents.ranks)):
            for c in range(values.shape[1]):
                agents.ranks[row, c] = values[k, c]
            for column in range(len(inputs)):
                said = speak(laid_out, speakers, row, inputs[column], speaking, keys[k])[0]
                out[k, row, column] = tableaux.candidates[said].form
        if scratch.halt[0]:
            return


class _Sample:
    """Draws that said the same for every input share a *pattern*, which saves adding them up."""

    def __init__(
        self, model: Model, counts: Counts, ranks: np.ndarray, size: int, rng: np.random.Generator
    ) -> None:
        self.model, self.counts, self.ranks = model, counts, ranks
        half = rng.standard_normal((size // 2, model.size))
        self.noise = np.stack([half, -half], axis=1).reshape(size, -1)  # in opposite pairs
        said = self._speak(ranks + model.noise * self.noise, rng)
        if model.only_differences_count:
            self.noise -= self.noise.mean(axis=1, keepdims=True)
        cell_of = np.zeros(counts.forms[-1] + 1, dtype=np.int32)
        cell_of[counts.forms] = np.arange(len(counts.forms))
        cells = cell_of[said] + len(counts.forms) * np.arange(counts.rates, dtype=np.int32)[:, None]
        cells = cells.reshape(size, -1)
        self.pattern = pd.factorize(cells @ rng.integers(2**63, size=cells.shape[1]))[0]
        distinct = cells[np.unique(self.pattern, return_index=True)[1]]
        firsts = np.arange(len(distinct) + 1) * cells.shape[1]
        shape = len(distinct), len(counts.tokens)
        self.says = csr_array((np.ones(distinct.size), distinct.ravel(), firsts), shape)
        self.says_attested = self.says[:, counts.attested]
        self.attested_said_by = self.says_attested.T

    def _speak(self, values: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        population, inputs = self.model.speakers, self.counts.inputs
        traits = population.traits.copy()
        traits["noise"] = 0
        keys = streams.key(int(rng.integers(2**63)), np.arange(len(values))).view(streams.STREAM)
        said = np.full(
            (len(values), len(traits), len(inputs)), self.counts.forms[0], dtype=np.int32
        )

        def task(part: slice, scratch: SampleScratch) -> None:
            own = population.views[CURRENT]._replace(traits=traits, ranks=population.ranks.copy())
            _speak_each(
                population.tableaux, own, values[part], keys[part], inputs, scratch.speaker,
                said[part],
            )  # fmt: skip

        population.spread(task, len(values), said[0].size)
        return said

    def objective(self, ranks: np.ndarray) -> tuple[float, np.ndarray]:
        step = (ranks - self.ranks) / self.model.noise
        weights = np.exp(np.clip(self.noise @ step, -50, 50))
        weights /= weights.sum()
        chances = self.attested_said_by @ np.bincount(self.pattern, weights)
        value, slopes = self.counts.score(chances, self.model.slip)
        slopes = slopes * (chances > 0)
        worth = (self.says_attested @ slopes)[self.pattern] - slopes @ chances
        slope = (weights * worth) @ self.noise - _DAMPING * step
        return float(value) - _DAMPING * (step @ step) / 2, slope / self.model.noise

    def value(self, ranks: np.ndarray) -> float:
        """Give the objective with the prior, and without the damping."""
        step = (ranks - self.ranks) / self.model.noise
        damped = self.objective(ranks)[0] + self.model.log_prior(ranks)[0]
        return damped + _DAMPING * float(step @ step) / 2

    def predict(self) -> Prediction:
        size, slopes = len(self.pattern), []
        for half in np.split(np.arange(size), 2):
            members = csr_array(
                (np.ones(len(half)), (self.pattern[half], half)), (self.says.shape[0], size)
            )
            slopes.append(self.says.T @ (members @ self.noise) / (len(half) * self.model.noise))
        chances = self.says.T @ np.bincount(self.pattern) / size

        def error_of(weights: np.ndarray) -> float:
            pairs = (self.says_attested @ weights)[self.pattern].reshape(-1, 2).mean(axis=1)
            return float(pairs.std() / np.sqrt(len(pairs)))

        return Prediction(chances, np.array(slopes), size, error_of)


def _full_size(counts: Counts) -> int:
    return int(np.clip(_UTTERANCES // (counts.rates * len(counts.inputs)), _FEWEST, _MOST)) // 4 * 4


def flat_ranks(model: Model) -> np.ndarray:
    """Give equal ranks, under which noise reaches as many forms as it can."""
    if model.theory.ordinal or model.theory.exponential:
        return np.full(model.size, 100.0 * model.theory.ordinal)
    return np.full(model.size, max(model.theory.least_weight, 0) + model.noise)


def climb_by_samples(
    model: Model, counts: Counts, start: np.ndarray, seed: int, thorough: bool
) -> Solution:
    """Begin with small samples, and take larger ones whenever a step gains no more than chance.

    A step looks better than it is in the sample that chose it, so the next sample must confirm it.
    """
    rng, ranks, full = np.random.default_rng(seed), model.allowed(start), _full_size(counts)
    most_tokens = counts.input_tokens.max()
    if not thorough:
        full = min(full, max(int(5 * most_tokens) * 4, _FEWEST))
    size, unit = min(full, max(full // 64 * 4, _FEWEST)), 1 / np.sqrt(1 + counts.total / 100)
    earlier, stalls = None, 0
    for step in range(1, MOST_STEPS + 1):
        sample = _Sample(model, counts, ranks, size, rng)
        model.tell(counts, f"step {step}", here := sample.value(ranks))
        accidental = min(model.size * most_tokens / size / 2, counts.total / 1000)
        least = accidental + min(0.02, 2e-5 * counts.total)
        if earlier is not None and not here - sample.value(earlier) > least:
            size, stalls = min(4 * size, full), stalls + (size == full)
        earlier = ranks
        ranks, reached, _ = model.maximise(
            sample.objective, ranks, np.full(model.size, model.noise * unit),
            radius=_TRUSTED / unit, tolerance=least / 30,
        )  # fmt: skip
        ranks = ranks if reached > here else earlier
        if stalls > 2 * thorough:
            return Solution(ranks, True)
    return Solution(ranks, False)


def predict_by_sample(
    model: Model, counts: Counts, ranks: np.ndarray, seed: int, most: int = 2 * _MOST
) -> Prediction:
    """Draw afresh, because the sample that chose the ranks would flatter them."""
    rng = np.random.default_rng([seed, 1])
    return _Sample(model, counts, ranks, min(2 * _full_size(counts), most), rng).predict()
