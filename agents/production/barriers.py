"""The rule of `annealing.Landscape.chance_of_moving`, recast as one comparison.

Each step has a `barrier`, and the walker takes the step if that is under `floor + heat × X`, with X
drawn from Exp(1). Under weights the barrier is the step's rise ΔE, the floor is 0 and the heat is
T. In OT the barrier holds ⟨k, d⟩ in one number, and the floor and the heat hold ⟨K, t⟩: the floor
falls at each level by more than any d or t·X.
"""

import math

import numpy as np

from tradita.agents.engine.jit import Record, inline, routine, signed, view
from tradita.agents.engine.scratch import Evaluation, Landscapes, Plateau
from tradita.agents.engine.streams import LARGEST_EXPONENTIAL
from tradita.agents.engine.tableaux import DOWNHILL, FLAT, LANES, Tableaux, edges_of
from tradita.agents.evaluation.comparison import ROUNDING
from tradita.agents.evaluation.noisy_ranks import TIE, sort_constraints

_UNLESS_UPHILL = np.array([DOWNHILL, FLAT, math.inf])  # looked up, because a branch mispredicts
ENDLESS = 2**62
_SAME_K = 1e-7  # K-values this close are equal
_OUT_OF_REACH = 30.0  # a barrier of this many times T is crossed once in 10^13 tries


@inline
def _level_width(tableaux: Tableaux, agent: Record) -> float:
    return 4 * (tableaux.tallest_step + LARGEST_EXPONENTIAL * agent.t_max)


@inline
def _levels_between(k_max: float, k: float, k_step: float) -> float:
    """The level at which K = k; or half-way between two levels, if K steps over k."""
    level = (k_max - k) / k_step
    nearest = np.floor(level + 0.5)
    same = abs(level - nearest) * k_step <= _SAME_K + TIE * abs(k)
    return nearest if same else np.floor(level) + 0.5


@inline
def _k_max(agent: Record, top: float) -> float:
    return top + 1 if math.isnan(agent.k_max) else agent.k_max


@routine
def survey(
    tableaux: Tableaux, agent: Record, i: int, evaluation: Evaluation, out: Landscapes,
    landscape: int,
) -> None:  # fmt: skip
    """Fill in one landscape: each step's barrier under this evaluation, and the levels of K.

    The landscapes after number 0 must be those of the same speaker.
    """
    entry, schedule = tableaux.inputs[i], out.schedules[landscape]
    barriers, first = out.barriers[landscape, : entry.steps], signed(entry.first_step)
    schedule.first_level, top = 0, len(evaluation.order) - 1.0
    if agent.strict:
        sort_constraints(evaluation)
        top = evaluation.values[evaluation.order[0]] if agent.ranks_as_k else top
        k_max = _k_max(agent, top)
        _strict_barriers(tableaux, agent, first, k_max, evaluation, out, landscape == 0, barriers)
        if entry.even:  # above the top constraint every step is taken, which changes nothing
            schedule.first_level = max(0, int(np.ceil(_levels_between(k_max, top, agent.k_step))))
    else:
        _weighted_barriers(tableaux, agent, first, evaluation, barriers)

    schedule.levels = ENDLESS
    if agent.k_min > -math.inf:
        last_level = _levels_between(_k_max(agent, top), agent.k_min, agent.k_step)
        schedule.levels = int(np.floor(last_level)) + 1


@inline
def _strict_barriers(
    tableaux: Tableaux, agent: Record, first: int, k_max: float, evaluation: Evaluation,
    scratch: Landscapes, fresh: bool, barriers: np.ndarray,
) -> None:  # fmt: skip
    """Write ⟨k, d⟩ of the highest constraint that each step changes.

    Unless they are to be `fresh`, the floors of the places are kept from the landscape before.
    """
    order, values = evaluation.order, evaluation.values
    highest_changed, floors = scratch.highest_changed, scratch.floors
    top, width, k_step = len(order) - 1, _level_width(tableaux, agent), agent.k_step
    if fresh or agent.ranks_as_k:
        # K-values first and floors after, because only then is the second loop vectorised.
        for position in range(len(order)):
            floors[position] = values[order[position]] if agent.ranks_as_k else top - position
        for position in range(len(order)):
            floors[position] = -width * _levels_between(k_max, floors[position], k_step)

    rises = tableaux.rises[:, first:]
    padded = -(-len(barriers) // LANES) * LANES
    for s in range(padded):
        highest_changed[s] = 0
    for position in range(0, top, 2):  # two at a time, as starting the inner loop takes longest
        one = tableaux.changes[order[position], first:]
        other = tableaux.changes[order[position + 1], first:]
        place, next_place = np.int16(top - position), np.int16(top - position - 1)
        for s in range(padded):
            higher = max(np.int16(one[s] & place), np.int16(other[s] & next_place))
            highest_changed[s] = max(highest_changed[s], higher)
    for s in range(len(barriers)):
        highest = np.uint32(top - highest_changed[s])
        barriers[s] = floors[highest] + rises[order[highest], s]


@inline
def _weighted_barriers(
    tableaux: Tableaux, agent: Record, first: int, evaluation: Evaluation, barriers: np.ndarray
) -> None:
    """Write ΔE, in units of the lowest weight for q-HG and of the largest weight otherwise."""
    weights, largest = evaluation.weights, 1e-300
    for weight in weights:
        largest = max(largest, abs(weight))
    for s in range(len(barriers)):
        barriers[s] = 0.0
    for position in range(len(weights)):
        c = signed(evaluation.order[position]) if agent.by_powers else position
        carry, weight = (agent.q, 1.0) if agent.by_powers else (1.0, weights[c] / largest)
        extra = tableaux.steps[c, first : first + len(barriers)]
        for s in range(len(barriers)):
            barriers[s] = barriers[s] * carry + weight * extra[s]
    for s in range(len(barriers)):
        rise, terms = barriers[s], 0.0
        if not agent.by_powers and abs(rise) < 1e-6:  # this could be rounding
            for c in range(len(weights)):
                terms += abs(weights[c] / largest * tableaux.steps[c, first + s])
        slope = (rise >= -ROUNDING * terms) + (rise > ROUNDING * terms)
        barriers[s] = min(rise, _UNLESS_UPHILL[np.uint32(slope)])


@inline
def cooling(tableaux: Tableaux, agent: Record, level: int) -> tuple[float, float, float]:
    """Give a level's floor, the factor from t to its heat, and the highest barrier in reach."""
    if agent.strict:
        width = _level_width(tableaux, agent)
        return -level * width, 1.0, (0.25 - level) * width
    top = tableaux.violations.shape[1] - 1.0
    k = _k_max(agent, top) - level * agent.k_step
    base = agent.base if agent.base else agent.q if agent.by_powers else 2.0
    scale = base ** (k if agent.by_powers else k - top)
    return 0.0, scale, _OUT_OF_REACH * agent.t_max * scale


@inline
def has_cooled_to_zero(agent: Record, scale: float) -> bool:
    """Whether an endless walk has cooled to 0 and still has not frozen.

    Beside huge weights that cancel, a small one is lost in rounding. Steps that seem flat and steps
    that go down can then form a circle, round which a walker would go for ever.
    """
    return scale == 0 and agent.k_min == -math.inf


@routine
def _list_trap(
    tableaux: Tableaux, candidate: int, barriers: np.ndarray, reach: float, plateau: Plateau
) -> int:
    members, reached = plateau.members, plateau.reached
    members[0], reached[candidate] = candidate, 1
    size, done, closed = 1, 0, True
    while closed and done < size:
        for edge in edges_of(tableaux, signed(members[done])):
            closed &= (barriers[edge.step] == FLAT) | (barriers[edge.step] >= reach)
            if barriers[edge.step] == FLAT and not reached[edge.target]:
                members[size], reached[edge.target] = edge.target, 1
                size += 1
        done += 1
    for member in members[:size]:
        reached[member] = 0
    return size if closed else 0


@view
def trap(
    tableaux: Tableaux, candidate: int, barriers: np.ndarray, reach: float, plateau: Plateau
) -> np.ndarray:
    """List the equal candidates round this one, or none if a barrier within reach leads away."""
    return plateau.members[: _list_trap(tableaux, candidate, barriers, reach, plateau)]
