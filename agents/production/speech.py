"""A speaker's output distribution: exact where it can be, and sampled otherwise."""

import numba
import numpy as np

from tradita.agents.engine.agent_arrays import ANNEALING, AgentArrays
from tradita.agents.engine.jit import (
    Record,
    call_address,
    compiled_apart,
    inline,
    kernel,
    refer,
    reference_to,
    signed,
)
from tradita.agents.engine.scratch import SampleScratch
from tradita.agents.engine.tableaux import Tableaux
from tradita.agents.production.exact import can_be_exact, expect
from tradita.agents.production.speaking import production_of
from tradita.agents.production.tally import tally

CHEAP_EDGES = 20_000  # up to here, exact annealing is quicker than a sample of walks
SAMPLED, EXACT_IF_CHEAP, EXACT_IF_POSSIBLE = range(3)
# One agent's speech for one input. Its shares start at line `first` of the answer.
REQUEST = np.dtype(
    [("row", "i8"), ("input", "i8"), ("key", "u8"), ("first", "i8"), ("exact", "?")], align=True
)


def _sample(
    tableaux: Tableaux, agents: AgentArrays, row: int, i: int, n: float, exact: bool, detail: int,
    surveyed: bool, scratch: SampleScratch, stream: Record, counts: np.ndarray,
) -> float:  # fmt: skip
    if exact and can_be_exact(agents, row):
        return expect(tableaux, agents, row, i, n, detail, scratch, counts)
    return tally(tableaux, agents, row, i, int(n), detail, surveyed, scratch, stream, counts)


def load_sampler(tableaux: Tableaux, agents: AgentArrays, scratch: SampleScratch) -> None:
    """Let kernels call `sample_speaker` with this scratch space. The first time compiles it."""
    if not scratch.sampler[0]:
        numbers = map(numba.typeof, (0, 0, 0.0, False, 0, False))
        outputs = map(numba.typeof, (scratch.speaker.spare_stream[0], np.zeros((1, 1))))
        signature = numba.float64(
            reference_to(tableaux), reference_to(agents), *numbers, reference_to(scratch), *outputs
        )
        scratch.sampler[0] = compiled_apart(_sample, signature)


@inline
def sample_speaker(
    tableaux: Tableaux, agents: AgentArrays, row: int, i: int, n: float, exact: bool, detail: int,
    scratch: SampleScratch, stream: Record, counts: np.ndarray, surveyed: bool = False,
) -> float:  # fmt: skip
    """Count the forms in n utterances, exactly if asked and possible, and give the errors."""
    numbers = signed(row), signed(i), float(n), bool(exact), signed(detail), bool(surveyed)
    arguments = (tableaux, agents) + numbers + (scratch, stream, counts)  # noqa: RUF005
    return call_address(scratch.sampler[0], np.float64, arguments)


@kernel
def count_speech(
    tableaux: Tableaux, agents: AgentArrays, n: int, exactness: int, detail: int,
    requests: np.ndarray, scratch: SampleScratch, streams: np.ndarray, counts: np.ndarray,
) -> None:  # fmt: skip
    """Count the forms in n utterances for each request, and note whether they are exact."""
    laid_out, speakers, sampling = refer(tableaux), refer(agents), refer(scratch)
    stream = streams[0]
    for request in requests:
        row, i, entry = request.row, request.input, tableaux.inputs[request.input]
        cheap = production_of(speakers, row) != ANNEALING or entry.edges <= CHEAP_EDGES
        wanted = exactness == EXACT_IF_POSSIBLE or (exactness == EXACT_IF_CHEAP and cheap)
        request.exact, stream.state = wanted and can_be_exact(speakers, row), request.key
        own = counts[request.first : request.first + entry.forms]
        sample_speaker(laid_out, speakers, row, i, n, request.exact, detail, sampling, stream, own)
