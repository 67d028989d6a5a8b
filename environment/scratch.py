"""One thread's scratch space for the kernels that work on many agents."""

from typing import NamedTuple

import numpy as np

from tradita.agents.engine.scratch import BATCH, SampleScratch
from tradita.agents.engine.streams import STREAM
from tradita.agents.population import Population

_SAMPLES = 8  # that a kernel may hold at once


class CommunityScratch(NamedTuple):
    sampling: SampleScratch
    upcoming: np.ndarray  # the input and the form of each of a listener's next utterances
    samples: np.ndarray  # sample × form × 1
    turns: np.ndarray  # for each agent: utterances owed to the present sample; 0 between samples
    speakers: np.ndarray  # the agents who owe any
    streams: np.ndarray  # one for a learner, and one for teachers


def community_scratch(population: Population, sampling: SampleScratch) -> CommunityScratch:
    agents, forms = len(population.traits), population.tableaux.inputs["forms"].max()
    return CommunityScratch(
        sampling,
        upcoming=np.zeros((BATCH, 2), np.uint32),
        samples=np.zeros((_SAMPLES, forms, 1)),
        turns=np.zeros(agents, np.int64),
        speakers=np.zeros(agents + 1, np.int64),
        streams=np.zeros(2, STREAM),
    )
