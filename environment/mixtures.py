"""Whom each agent is measured against: mixtures of teachers."""

from typing import NamedTuple

import numpy as np

from tradita.agents.engine.alias_tables import AliasTables, slots_of
from tradita.agents.engine.jit import view


class TeacherMixtures(NamedTuple):
    """The mixtures of a batch of replicates, and the inputs and the samples to measure them by."""

    speakers: AliasTables  # a row for each mixture
    own_mixture: np.ndarray  # for each agent: the mixture of the teachers whom the agent hears
    replicate: np.ndarray  # for each agent: the replicate's position in the batch
    first_common: int  # the mixtures of all a replicate's teachers start at this row
    first_founders: int  # those of its founders at this one; those of towns follow
    inputs: AliasTables  # rows of input frequencies
    own_inputs: np.ndarray  # for each replicate: its row of inputs
    sample: int
    exact: bool


@view
def inputs_of(mixtures: TeacherMixtures, replicate: int) -> np.ndarray:
    return slots_of(mixtures.inputs, mixtures.own_inputs[replicate])
