"""Which languages of the typology the next teachers have."""

import numpy as np
import pandas as pd

from tradita.agents.engine import streams
from tradita.agents.engine.alias_tables import AliasTables
from tradita.agents.typology.founding import languages_of
from tradita.agents.typology.typology import Typology
from tradita.environment.batch import ReplicateBatch
from tradita.language.theories import THEORIES

_JITTER = 1e-7  # puts tied constraints in a random order, but leaves all others as they are


def language_shares(batch: ReplicateBatch, typology: Typology, learners: AliasTables) -> pd.Series:
    """Give shares by replicate and language. A grammar counts, and not its errorful speech."""
    population, rows = batch.population, learners.slots["item"].astype(np.int64)
    ranks, traits, found = population.ranks[rows], population.traits[rows], np.empty(len(rows), int)
    chance = streams.fractions(
        population.keys[rows, None], streams.ESTIMATES, np.arange(ranks.shape[1])
    )
    for theory, q in np.unique(traits[["theory", "q"]]).tolist():
        alike = (traits["theory"] == theory) & (traits["q"] == q)
        jittered = ranks[alike] + _JITTER * chance[alike]
        found[alike] = languages_of(typology, list(THEORIES.values())[theory], q, jittered)
    found[found < 0] = len(typology.distinct)
    return pd.Series(learners.slots["weight"]).groupby([batch.replicate_of_any[rows], found]).sum()
