"""Maximum Entropy grammars: a candidate's probability is proportional to exp(harmony)."""

import math

import numpy as np

from tradita.agents.engine.jit import Record, inline, routine
from tradita.agents.engine.scratch import MaxEntScratch, SpeakerScratch
from tradita.agents.engine.tableaux import Tableaux
from tradita.agents.evaluation.comparison import by_weights
from tradita.agents.evaluation.winners import NEGLIGIBLE, list_best


@routine
def harmony_gaps(
    tableaux: Tableaux, agent: Record, i: int, pool: np.ndarray, scratch: SpeakerScratch,
    out: np.ndarray,
) -> int:  # fmt: skip
    """Write to `out` how much less harmonic each candidate is than the best; give its position."""
    base, evaluation = pool[0], scratch.evaluation
    if agent.exponential:  # the weights can be huge, so sums are precise only near the best
        list_best(tableaux, agent, i, pool, evaluation, scratch.optimum.winners)
        base = scratch.optimum.winners[0]
    listed, violations = tableaux.constraints[i, : tableaux.inputs[i].varying], tableaux.violations
    best, least = 0, math.inf
    for k in range(len(pool)):
        gap = by_weights(violations[pool[k]], violations[base], listed, evaluation)[0]
        out[k] = gap
        if gap < least:
            best, least = k, gap
    for k in range(len(pool)):
        out[k] -= least
    return best


@routine
def draw_by_harmony(
    tableaux: Tableaux, agent: Record, i: int, pool: np.ndarray, spot: float, era: int,
    scratch: SpeakerScratch,
) -> int:  # fmt: skip
    """Lay the candidates along [0, 1), the best one first, and take the one at the spot.

    The best one is remembered as the favourite of this era, with a lower bound on its chance.
    """
    gaps, running_odds = scratch.maxent.gaps, scratch.maxent.running_odds
    best = harmony_gaps(tableaux, agent, i, pool, scratch, gaps)
    gaps[best], nearest = math.inf, NEGLIGIBLE
    for k in range(len(pool)):
        nearest = min(nearest, gaps[k])
    rivals = (len(pool) - 1) * math.exp(-nearest) if nearest < NEGLIGIBLE else 0.0
    favourite = scratch.maxent.favourites[i]
    favourite.era, favourite.candidate, favourite.least_chance = era, pool[best], 1 / (1 + rivals)
    if spot < favourite.least_chance:
        return pool[best]
    total = 1.0
    for k in range(len(pool)):
        total += math.exp(-gaps[k]) if gaps[k] < NEGLIGIBLE else 0.0
        running_odds[k] = total
    if spot * total >= 1:
        for k in range(len(pool)):
            if spot * total < running_odds[k]:
                return pool[k]
    return pool[best]


@inline
def era_of(agent: Record, ranks: np.ndarray, scratch: MaxEntScratch) -> int:
    """Give a number that stays the same for as long as evaluations do; 0 if there is noise."""
    era, era_ranks = scratch.era[0], scratch.era_ranks
    changed = era.theory != agent.theory
    for c in range(len(ranks)):
        changed |= era_ranks[c] != ranks[c]
        era_ranks[c] = ranks[c]
    era.number, era.theory = era.number + changed, agent.theory
    return era.number if agent.noise == 0 else 0
