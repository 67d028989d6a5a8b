"""Stochastic evaluation: for each utterance, each rank gets Gaussian noise."""

import math

import numpy as np

from tradita.agents.engine.agent_arrays import AgentArrays
from tradita.agents.engine.jit import Record, inline, routine
from tradita.agents.engine.scratch import Evaluation
from tradita.agents.engine.streams import normal
from tradita.agents.engine.tableaux import Tableaux
from tradita.language.theories import weight_of

# Without noise, ties are broken as in the limit of small noise. Ranks count as tied if they are
# closer than TIE, so that rounding in a learner's updates does not rank them.
JITTER, TIE = 1e-12, 1e-10

_weight_of = inline(weight_of)


@inline
def orders_ties(agent: Record) -> bool:
    """Whether tied constraints are put in a random order for each utterance."""
    return agent.ordinal and not agent.pools_ties


@inline
def deviation(rank: float, noise: float) -> float:
    return noise + JITTER * (1 + abs(rank))


@inline
def jittered(rank: float, noise: float, stream: Record) -> float:
    return rank + deviation(rank, noise) * normal(stream)


@inline
def draw_values(
    tableaux: Tableaux, agents: AgentArrays, row: int, i: int, count: int, evaluation: Evaluation,
    stream: Record,
) -> None:  # fmt: skip
    """Add noise to the first `count` of the input's constraints, unless they already have it."""
    agent, drawn = agents.traits[row], evaluation.drawn[0]
    ranks, listed, values = agents.ranks[row], tableaux.constraints[i], evaluation.values
    noise, noisy = agent.noise, agent.noise > 0 or orders_ties(agent)
    for k in range(drawn, count):
        c = listed[np.uint32(k)]
        values[c] = jittered(ranks[c], noise, stream) if noisy else ranks[c]
    evaluation.drawn[0] = max(drawn, count)


@routine
def sort_constraints(evaluation: Evaluation) -> None:
    """Order all constraints by value. Counting the higher ones has no branch to mispredict."""
    values, order = evaluation.values, evaluation.order
    n, in_order = len(values), 1
    while in_order < n and values[order[in_order - 1]] > values[order[in_order]]:
        in_order += 1
    if in_order == n:
        return
    for c in range(n):
        order[c] = n
    for c in range(n):
        higher, value = 0, values[c]
        for other in range(n):
            higher += values[other] > value
        while order[higher] != n:
            higher += 1
        order[higher] = c


@inline
def weigh(tableaux: Tableaux, agent: Record, i: int, evaluation: Evaluation) -> None:
    """Turn the values drawn so far into what the theory compares by: an order, or weights."""
    if agent.by_powers:
        sort_constraints(evaluation)
    elif not agent.strict:
        listed, values = tableaux.constraints[i, : evaluation.drawn[0]], evaluation.values
        weights, exponential, least = evaluation.weights, agent.exponential, agent.least_weight
        shift = 0.0
        if exponential and not agent.probabilistic:
            # Only ratios of weights choose a winner, so scale them to stay finite.
            shift = -math.inf
            for c in listed:
                shift = max(shift, values[c])
        for c in listed:
            weights[c] = _weight_of(values[c] - shift, exponential, least)


@routine
def complete_evaluation(
    tableaux: Tableaux, agents: AgentArrays, row: int, i: int, evaluation: Evaluation,
    stream: Record,
) -> None:  # fmt: skip
    """Give every constraint its value for this utterance, and keep those that are drawn."""
    draw_values(tableaux, agents, row, i, len(evaluation.values), evaluation, stream)
    weigh(tableaux, agents.traits[row], i, evaluation)


@inline
def evaluate_afresh(
    tableaux: Tableaux, agents: AgentArrays, row: int, i: int, evaluation: Evaluation,
    stream: Record,
) -> None:  # fmt: skip
    """Give every constraint its value for a new utterance."""
    evaluation.drawn[0] = 0
    complete_evaluation(tableaux, agents, row, i, evaluation, stream)


@routine
def is_steady(agents: AgentArrays, row: int) -> bool:
    """Whether all of an agent's evaluations give the same hierarchy or weights."""
    agent, ranks = agents.traits[row], agents.ranks[row]
    if agent.noise > 0:
        return False
    if orders_ties(agent):
        for c in range(len(ranks)):
            for other in range(c):
                if abs(ranks[c] - ranks[other]) <= TIE * (1 + abs(ranks[c])):
                    return False
    return True
