"""A child becomes a teacher."""

from typing import NamedTuple

import numpy as np

from tradita.agents.engine.agent_arrays import CORPUS, GRAMMAR_TRAITS, SPEAKING_TRAITS
from tradita.environment.batch import ReplicateBatch


def promote(batch: ReplicateBatch, children: np.ndarray, places: np.ndarray) -> None:
    """Each child keeps its grammar, and speaks as its new place does.

    A corpus cannot be handed down, so there a child keeps its production and takes only the slips.
    """
    population = batch.population
    own, traits = population.traits[children], population.templates[batch.group_of[places]]
    traits[GRAMMAR_TRAITS] = own[GRAMMAR_TRAITS]
    corpus = traits["production"] == CORPUS
    for field in set(SPEAKING_TRAITS) - {"slip"}:
        traits[field][corpus] = own[field][corpus]
    population.copy(children, places)
    population.traits[places] = traits
    population.version += 1


class Lineage(NamedTuple):
    """Who followed whom at some places. An id of -1 stands for nobody."""

    places: np.ndarray  # by row
    predecessors: np.ndarray  # their ids
    children: np.ndarray  # the ids that the successors had as children
    child_places: np.ndarray  # by row
