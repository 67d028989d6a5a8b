"""Fit a grammar that has no noise. Its likelihood is exact, but has no slope to climb.

A move gives one constraint another place in the hierarchy, or another weight. Of all its places,
one is drawn by its likelihood at a temperature that falls.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from tradita.agents.engine.agent_arrays import CURRENT
from tradita.agents.fitting.counts import Counts
from tradita.agents.fitting.model import Model, Prediction, Solution
from tradita.agents.production.speech import EXACT_IF_POSSIBLE
from tradita.language.support.errors import TraditaError, refuse_above

MAX_CONSTRAINTS, MOST_RIVALS = 200, 100
_MOST_CHAINS, _AGREEING, _SWEEPS = 24, 6, 5
_EQUAL = 1e-6  # log likelihoods that are closer than this
_SPACING = 10.0  # between the ranks of a hierarchy


def chances_without_noise(model: Model, counts: Counts, ranks: np.ndarray) -> np.ndarray:
    """Give a row of the cells' chances for each row of ranks."""
    population, rates = model.speakers, counts.rates
    traits = np.tile(population.traits, len(ranks))
    # Tied ranks would be ordered by chance, and so they are put in the order of the file.
    ranks = ranks - 1e-6 * np.arange(model.size) * model.theory.ordinal
    speakers = population.views[CURRENT]._replace(traits=traits, ranks=ranks.repeat(rates, axis=0))
    rows, inputs = np.arange(len(traits)), np.tile(counts.inputs, (len(traits), 1))
    effort = 1000 if model.anneals else 1  # in utterances, which decides whether threads are used
    shares, _ = population.speech(rows, inputs, rows, effort, EXACT_IF_POSSIBLE, agents=speakers)
    return shares.reshape(len(ranks), -1)


class _Search:
    def __init__(self, model: Model, counts: Counts, seed: int) -> None:
        self.model, self.counts, self.rng = model, counts, np.random.default_rng(seed)
        self.scores: dict[bytes, float] = {}
        self.spacing = max([_SPACING, *(gap for *_, gap in model.rankings)])

    def tidied(self, ranks: np.ndarray) -> np.ndarray:
        """Make ranks allowed. Give all those that mean the same hierarchy the same numbers."""
        model = self.model
        if not model.goes_by_order:
            return model.allowed(ranks)
        for higher, lower, _ in reversed(model.rankings):
            ranks[higher] = max(ranks[higher], ranks[lower] + 1e-3)
        places = np.argsort(np.argsort(-ranks, kind="stable"))
        return 100 + self.spacing * ((model.size - 1) / 2 - places)

    def score(self, options: list[np.ndarray]) -> np.ndarray:
        new = {key: ranks for ranks in options if (key := ranks.tobytes()) not in self.scores}
        if new:
            chances = chances_without_noise(self.model, self.counts, np.array([*new.values()]))
            values, _ = self.counts.score(chances[:, self.counts.attested], self.model.slip)
            self.scores.update(zip(new, values.tolist(), strict=True))
        return np.array([self.scores[ranks.tobytes()] for ranks in options])

    def moves(self, ranks: np.ndarray, c: int) -> list[np.ndarray]:
        """List the ranks as they are, and with one constraint at each of several other values."""
        model, others = self.model, np.sort(np.delete(ranks, c))
        if model.goes_by_order:
            values = np.append(others - 1, others[-1:] + 1)
        elif model.theory.ordinal or model.theory.exponential:
            values = self.rng.uniform(ranks.min() - 2, ranks.max() + 2, 12)
        else:
            values = 2 * max(ranks.max(), 1) * self.rng.random(12) ** 2
        moved = np.where(np.arange(model.size) == c, values[:, None], ranks)
        return [ranks, *map(self.tidied, moved)]

    def chain(self, ranks: np.ndarray, heat: float) -> float:
        """Cool from this temperature, and then take the best moves for as long as they gain."""
        size, ceiling = self.model.size, self.counts.ceiling - _EQUAL
        value = self.score([ranks])[0]
        for sweep in range(100):
            temperature, before = heat * 0.3**sweep * (sweep < _SWEEPS), value
            for c in self.rng.permutation(size).tolist():
                if value > ceiling:
                    return value
                values = self.score(options := self.moves(ranks, c))
                chance = temperature * self.rng.gumbel(size=len(options))
                chance[0] += _EQUAL * (temperature == 0)
                ranks, value = options[k := int(np.argmax(values + chance))], values[k]
                self.model.tell(self.counts, f"{len(self.scores):,} grammars tried", value)
            if temperature == 0 and value <= before + _EQUAL:
                break
        return value

    def best(self) -> list[np.ndarray]:
        """List the equally best ranks so far, from the first that was tried."""
        top = max(self.scores.values())
        return [np.frombuffer(key) for key, value in self.scores.items() if value >= top - _EQUAL]

    def rivals(self) -> list[np.ndarray]:
        """Add to the best hierarchies those that a swap of two neighbours leads to."""
        done = 0
        while self.model.goes_by_order and done < len(best := self.best()) <= MOST_RIVALS:
            self.score([swapped for ranks in best[done:] for swapped in self._swaps(ranks)])
            done = len(best)
        return self.best()[1 : MOST_RIVALS + 1]

    def _swaps(self, ranks: np.ndarray) -> Iterator[np.ndarray]:
        for c in np.argsort(ranks)[:-1]:
            yield self.tidied(ranks + 1.5 * self.spacing * (np.arange(len(ranks)) == c))


def search(
    model: Model, counts: Counts, starts: Sequence[np.ndarray], seed: int, thorough: bool
) -> Solution:
    """Climb from each start, and then cool from them and from random ranks, until chains agree."""
    refuse_above(MAX_CONSTRAINTS, model.size, "constraints to fit without noise")
    if model.anneals and model.settings.annealing.unmoved:
        raise TraditaError(
            "annealing.unmoved: without noise, a fit needs a walk that does not use it"
        )
    searching, ends = _Search(model, counts, seed), []
    # The grammar that really spoke the counts is seldom further below the ceiling than this.
    freedom = len(counts.seen) - np.count_nonzero(counts.input_tokens[counts.firsts])
    plausible = counts.ceiling - freedom / 2 - np.sqrt(2 * freedom) - _EQUAL
    for number in range(_MOST_CHAINS):
        turn, start = divmod(number, len(starts))
        ranks = starts[start].copy() if turn % 2 == 0 else searching.rng.permutation(starts[start])
        ends.append(searching.chain(searching.tidied(ranks), counts.total / 20 if turn else 0.0))
        top = max(searching.scores.values())
        agreeing = sum(value >= top - _EQUAL for value in ends)
        needed = (3 if thorough else 1) if top > plausible else _AGREEING
        if converged := top > counts.ceiling - _EQUAL or agreeing >= needed:
            break
    rivals = searching.rivals() if thorough else ()
    return Solution(searching.best()[0].copy(), bool(converged), rivals)


def predict_without_noise(model: Model, counts: Counts, ranks: np.ndarray) -> Prediction:
    return Prediction(chances_without_noise(model, counts, ranks[None])[0])
