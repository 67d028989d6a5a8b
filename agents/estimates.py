"""Estimates of what agents say, with slips added exactly and samples as large as they must be."""

import numpy as np

from tradita.agents.engine import streams
from tradita.agents.engine.agent_arrays import AgentArrays
from tradita.agents.population import Population, ragged
from tradita.agents.production.speech import SAMPLED

LEAST_SAMPLE = 1000
# A sample doubles until it has so many utterances for each form that it shows, and for each that
# it shows only once. Those stand for the forms that it has missed.
PER_FORM, PER_SINGLETON = 100, 400


def without_slips(agents: AgentArrays) -> AgentArrays:
    """Take the slips away, except where a subclass's `speak` may make something of them."""
    traits = agents.traits.copy()
    traits["slip"] *= traits["overrides_speak"]
    return agents._replace(traits=traits)


def with_slips(population: Population, shares: np.ndarray, requests: np.ndarray) -> np.ndarray:
    """Put back the slips that `without_slips` took away. The last axis runs over the forms."""
    traits, entries = population.traits, population.tableaux.inputs[requests["input"]]
    rates = (traits["slip"] * ~traits["overrides_speak"])[requests["row"]] * (entries["size"] > 1)
    if not rates.any():
        return shares
    sizes = entries["forms"]
    parses = population.tableaux.forms["parses"][ragged(entries["first_form"], sizes)]
    slip, others = rates.repeat(sizes), np.maximum(entries["size"] - 1, 1).repeat(sizes)
    return (1 - slip) * shares + slip * (parses - shares) / others


def half_samples(
    population: Population, agents: AgentArrays, rows: np.ndarray, inputs: np.ndarray,
    keys: np.ndarray, least: int, exactness: int,
) -> tuple[np.ndarray, np.ndarray]:  # fmt: skip
    """Like `Population.speech`, but give two independent halves of each sample, as two rows.

    Where a distribution is exact, both rows hold it.
    """
    size = -(-max(least, LEAST_SAMPLE) // 2)
    first, requests = population.speech(rows, inputs, keys, size, exactness, agents=agents)
    halves, pending = np.tile(first[:, 0], (2, 1)), requests[~requests["exact"]]
    while len(pending):
        cells = ragged(pending["first"], population.tableaux.inputs["forms"][pending["input"]])
        fresh, asked = population.speech(
            pending["row"], pending["input"][:, None], streams.key(pending["key"], size), size,
            SAMPLED, agents=agents,
        )  # fmt: skip
        # What was drawn so far becomes the first half.
        halves[0, cells], halves[1, cells] = halves[:, cells].mean(axis=0), fresh[:, 0]
        counts, size = np.rint(halves[:, cells].sum(axis=0) * size), 2 * size
        forms, singletons = (
            np.add.reduceat(found, asked["first"], dtype=int) for found in (counts > 0, counts == 1)
        )
        pending = pending[size < np.maximum(PER_FORM * forms, PER_SINGLETON * singletons)]
    return halves, requests
