"""Speakers whose rate of errors is set by measuring them: a cap on it, and matched slips."""

from typing import Any

import numpy as np

from tradita.agents.engine import streams
from tradita.agents.engine.agent_arrays import (
    ANNEALING,
    CURRENT,
    GRAMMATICAL,
    MATCHED_SLIPS,
    RARER_KIND,
)
from tradita.agents.population import Population
from tradita.agents.production.error_kinds import BY_KIND, ERRORS, FAST_SPEECH, IRREGULAR
from tradita.agents.production.speech import EXACT_IF_CHEAP

MATCHING_SAMPLE = 10_000  # a rate that is not exact is as sure as from so many utterances


def set_error_rates(population: Population, rows: np.ndarray, inputs: np.ndarray) -> None:
    """`inputs` has a row for each agent, with the inputs that the agent teaches."""
    production, caps = (population.traits[name][rows] for name in ("production", "max_error_rate"))
    matched = production == MATCHED_SLIPS
    capped = (caps < 1) & (matched | (production == ANNEALING))
    if capped.any():
        _cap(population, rows[capped], inputs[capped])
    if matched.any():
        _match_slips(population, rows[matched], inputs[matched])


def _cap(population: Population, rows: np.ndarray, inputs: np.ndarray) -> None:
    """Let each speaker utter the share of its errors that keeps it to its `max_error_rate`."""
    unmonitored = dict.fromkeys(["utters_fast_speech", "utters_irregular", "uttered_share"], 1)
    rates = error_rates(
        population, rows, inputs, BY_KIND, production=ANNEALING, slip=0, **unmonitored
    )
    traits, fast, irregular = population.traits[rows], rates[:, FAST_SPEECH], rates[:, IRREGULAR]
    caps = traits["max_error_rate"]
    caps = np.where(caps == RARER_KIND, np.minimum(fast, irregular), caps)
    made = fast * traits["utters_fast_speech"] + irregular * traits["utters_irregular"]
    population.traits["uttered_share"][rows] = np.minimum(caps / np.maximum(made, 1e-300), 1)


def _match_slips(population: Population, rows: np.ndarray, inputs: np.ndarray) -> None:
    """Make each speaker slip as often as annealing would make that one err."""

    def errors(**manner: Any) -> np.ndarray:
        return error_rates(population, rows, inputs, ERRORS, **manner)[:, 1:].sum(axis=1)

    # Not every slip is an error: one may land on another parse of the right form.
    always_slipping = np.maximum(errors(production=GRAMMATICAL, slip=1), 1e-300)
    annealing = errors(production=ANNEALING, slip=0)
    population.traits["slip"][rows] = np.minimum(annealing / always_slipping, 1)


def error_rates(
    population: Population, rows: np.ndarray, inputs: np.ndarray, detail: int, **manner: Any
) -> np.ndarray:
    """Give each agent's share of each kind of utterance, if it spoke with these other traits."""
    traits = population.traits.copy()
    for trait, value in (manner | {"overrides_speak": False, "table": -1}).items():
        traits[trait] = value
    keys = streams.key(population.keys[rows], streams.FIRST_GRAMMAR, 2**32)
    weights = population.language.frequencies[inputs]
    weights = weights / weights.sum(axis=1, keepdims=True)
    # The inputs' sampling errors average out, so each needs fewer where they are many.
    sample = max(round(MATCHING_SAMPLE * weights[0] @ weights[0]), 100)
    speakers = population.views[CURRENT]._replace(traits=traits)
    shares, asked = population.speech(rows, inputs, keys, sample, EXACT_IF_CHEAP, detail, speakers)
    by_input = np.add.reduceat(shares, asked["first"]).reshape(*inputs.shape, -1)
    return (by_input * weights[..., None]).sum(axis=1)
