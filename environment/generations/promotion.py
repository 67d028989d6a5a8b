"""A child becomes a teacher."""

from typing import NamedTuple

import numpy as np

from tradita.agents.engine.agent_arrays import GRAMMAR_TRAITS
from tradita.agents.regrouping import keep_speaking
from tradita.environment.batch import ReplicateBatch


def promote(batch: ReplicateBatch, children: np.ndarray, places: np.ndarray) -> None:
    """Each child keeps its grammar, and speaks as its new place does."""
    population = batch.population
    own, traits = population.traits[children], population.templates[batch.group_of[places]]
    traits[GRAMMAR_TRAITS] = own[GRAMMAR_TRAITS]
    keep_speaking(traits, own)
    population.copy(children, places)
    population.traits[places] = traits
    population.version += 1


class Lineage(NamedTuple):
    """Who followed whom at some places. An id of -1 stands for nobody."""

    places: np.ndarray  # by row
    predecessors: np.ndarray  # their ids
    children: np.ndarray  # the ids that the successors had as children
    child_places: np.ndarray  # by row
