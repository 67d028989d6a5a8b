"""Simulated Annealing for Optimality Theory (Bíró 2006), and for weighted grammars.

Temperature is a pair ⟨K, t⟩. K falls level by level, and within each level t falls step by step.
At each ⟨K, t⟩ the walker proposes a neighbour. Let k be the K-value of the highest constraint on
which the two differ, and d the neighbour's extra violations of it. She moves

    always                       if there is no such constraint, or d < 0, or k < K,
    with probability exp(-d/t)   if k = K,
    never                        if k > K.

Under weights she takes a step that adds ΔE with probability exp(-ΔE/T).

Both are one comparison here: a step has a `barrier`, and she takes it if that is under
`floor + heat × X`, with X drawn from Exp(1). In OT the barrier holds ⟨k, d⟩ in one number as the
floor and heat hold ⟨K, t⟩, a level being wider than any d or t·X. Under weights it is ΔE.
"""

import math

import numpy as np

from tradita.agents.arrays import BATCH, OT, PROPOSALS, Q_HG, Work
from tradita.agents.choices import choose
from tradita.agents.grammar import ROUNDING, TIE, sort_constraints
from tradita.agents.jit import Record, either, inline, routine, signed, view
from tradita.agents.streams import LARGEST_EXPONENTIAL, draw_proposals, uniform
from tradita.agents.tableaux import LANES, Tableaux

DOWNHILL, FLAT = -math.inf, -1e300  # barriers that no temperature closes
_UNLESS_UPHILL = np.array([DOWNHILL, FLAT, math.inf])  # a look-up: a branch would mispredict
ENDLESS = 2**62
_SAME_K = 1e-7  # K-values this close are equal
_OUT_OF_REACH = 30.0  # a barrier of this many times T is crossed once in 10^13 tries
_PLATEAU_PATIENCE = 10_000  # proposals for which `unmoved` may try to end a walk on a plateau


@inline
def _level_width(t: Tableaux, agent: Record) -> float:
    return 4 * (t.tallest_step + LARGEST_EXPONENTIAL * agent.t_max)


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
def survey(t: Tableaux, agent: Record, i: int, landscape: int, work: Work) -> None:
    """Work out each step's barrier, and the schedule, under this utterance's evaluation."""
    entry, schedule = t.inputs[i], work.schedules[landscape]
    barriers = work.barriers[landscape, : entry.steps]
    schedule.first, top = 0, len(work.order) - 1.0
    if agent.theory == OT:
        sort_constraints(work)
        top = work.values[work.order[0]] if agent.ranks_as_k else top
        k_max = _k_max(agent, top)
        _strict_barriers(t, agent, signed(entry.first_step), k_max, barriers, work)
        if entry.even:  # above the top constraint the walk is blind, and changes nothing
            schedule.first = max(0, int(np.ceil(_levels_between(k_max, top, agent.k_step))))
    else:
        _weighted_barriers(t, agent, signed(entry.first_step), barriers, work)

    schedule.levels = ENDLESS
    if agent.k_min > -math.inf:
        last_level = _levels_between(_k_max(agent, top), agent.k_min, agent.k_step)
        schedule.levels = int(np.floor(last_level)) + 1


@inline
def _strict_barriers(
    t: Tableaux, agent: Record, first: int, k_max: float, barriers: np.ndarray, work: Work
) -> None:
    """⟨k, d⟩ of the highest constraint that each step changes."""
    order, fatal, floors = work.order, work.fatal, work.floors
    top, width, k_step = len(order) - 1, _level_width(t, agent), agent.k_step
    for position in range(len(order)):
        floors[position] = work.values[order[position]] if agent.ranks_as_k else top - position
    for position in range(len(order)):
        floors[position] = -width * _levels_between(k_max, floors[position], k_step)
    padded = -(-len(barriers) // LANES) * LANES
    for s in range(padded):
        fatal[s] = 0
    for position in range(top):
        changes, place = t.changes[order[position], first:], np.int16(top - position)
        for s in range(padded):
            fatal[s] = max(fatal[s], np.int16(changes[s] & place))
    steps = t.steps[:, first:]
    for s in range(len(barriers)):
        highest = np.uint32(top - fatal[s])
        d = steps[order[highest], s]
        barriers[s] = min(floors[highest] + d, _UNLESS_UPHILL[np.uint32((d >= 0) + (d > 0))])


@inline
def _weighted_barriers(
    t: Tableaux, agent: Record, first: int, barriers: np.ndarray, work: Work
) -> None:
    """ΔE, in units of the lowest weight for q-HG and of the largest weight otherwise."""
    largest = 1e-300
    for weight in work.weights:
        largest = max(largest, abs(weight))
    for s in range(len(barriers)):
        barriers[s] = 0.0
    for place in range(len(work.order)):
        c = signed(work.order[place]) if agent.theory == Q_HG else place
        carry, weight = (agent.q, 1.0) if agent.theory == Q_HG else (1.0, work.weights[c] / largest)
        extra = t.steps[c, first : first + len(barriers)]
        for s in range(len(barriers)):
            barriers[s] = barriers[s] * carry + weight * extra[s]
    for s in range(len(barriers)):
        rise, terms = barriers[s], 0.0
        if agent.theory != Q_HG and abs(rise) < 1e-6:  # this could be rounding
            for c in range(len(work.weights)):
                terms += abs(work.weights[c] / largest * t.steps[c, first + s])
        slope = (rise >= -ROUNDING * terms) + (rise > ROUNDING * terms)
        barriers[s] = min(rise, _UNLESS_UPHILL[np.uint32(slope)])


@inline
def cooling(t: Tableaux, agent: Record, level: int) -> tuple[float, float, float]:
    """Give a level's floor, the factor from t to its heat, and the highest barrier in reach."""
    if agent.theory == OT:
        width = _level_width(t, agent)
        return -level * width, 1.0, (0.25 - level) * width
    top = t.violations.shape[1] - 1.0
    k = _k_max(agent, top) - level * agent.k_step
    scale = agent.q**k if agent.theory == Q_HG else 2.0 ** (k - top)
    return 0.0, scale, _OUT_OF_REACH * agent.t_max * scale


@view
def edges_of(t: Tableaux, candidate: int) -> np.ndarray:
    entry = t.candidates[candidate]
    return t.edges[entry.first_edge : entry.first_edge + entry.degree]


@routine
def trap(t: Tableaux, candidate: int, barriers: np.ndarray, reach: float, work: Work) -> int:
    """List in `work.queue` the plateau round a candidate, and count it; 0 if there is a way out."""
    queue, seen = work.queue, work.seen
    queue[0], seen[candidate] = candidate, 1
    size, done, closed = 1, 0, True
    while closed and done < size:
        for edge in edges_of(t, signed(queue[done])):
            closed &= (barriers[edge.step] == FLAT) | (barriers[edge.step] >= reach)
            if barriers[edge.step] == FLAT and not seen[edge.target]:
                queue[size], seen[edge.target] = edge.target, 1
                size += 1
        done += 1
    for member in queue[:size]:
        seen[member] = 0
    return size if closed else 0


@routine
def _freeze(
    t: Tableaux, agent: Record, walker: Record, level: int, reach: float, work: Work, stream: Record
) -> bool:
    """End a walk whose outcome no longer depends on the rest of the schedule."""
    size = trap(t, signed(walker.at), work.barriers[walker.landscape], reach, work)
    if size <= 1:
        return size == 1
    if agent.k_min > -math.inf or (agent.unmoved and level * agent.t_steps < _PLATEAU_PATIENCE):
        return False
    # An endless walk on a plateau visits each candidate in proportion to its neighbours.
    total = 0
    for member in work.queue[:size]:
        total += t.candidates[member].degree
        if uniform(stream) * total < t.candidates[member].degree:
            walker.at = member
    return True


@routine
def _walk(
    t: Tableaux, agent: Record, n: int, floor: float, scale: float, work: Work, stream: Record
) -> None:
    """Take n walkers through one level, as t falls. In turns, so that none holds the others up."""
    candidates, edges, barriers, patience = t.candidates, t.edges, work.barriers, agent.unmoved
    words, exponentials, walkers = work.words, work.exponentials, work.walkers[:n]
    for start in range(0, agent.t_steps, PROPOSALS // BATCH):
        steps, k = min(PROPOSALS // BATCH, agent.t_steps - start), np.uint32(0)
        draw_proposals(steps * n, words, exponentials, stream)
        for step in range(start, start + steps):
            heat = (agent.t_max - step * agent.t_step) * scale
            for walker in walkers:
                at = walker.at
                here = candidates[at]
                edge = edges[here.first_edge + (np.uint64(words[k]) * here.degree >> np.uint64(32))]
                move = barriers[walker.landscape, edge.step] < floor + heat * exponentials[k]
                if patience:
                    move &= walker.idle < patience
                    walker.idle = (walker.idle + 1) * (not move)
                walker.at = either(move, edge.target, at)
                k = np.uint32(k + 1)


@routine
def anneal(
    t: Tableaux, agent: Record, i: int, n: int, shared: bool, work: Work, stream: Record
) -> None:
    """Walk n times, over one surveyed landscape or one each, and put the outputs in `work.said`."""
    walkers, candidates = work.walkers, t.candidates
    level, patience = ENDLESS, agent.unmoved if agent.unmoved else ENDLESS
    for w in range(n):
        walker = walkers[w]
        walker.at, walker.was = choose(t.starts, i, stream), len(candidates)
        walker.number, walker.landscape, walker.idle = w, 0 if shared else w, 0
        level = min(level, work.schedules[walker.landscape].first)

    while n > 0:
        floor, scale, reach = cooling(t, agent, level)
        for w in range(n - 1, -1, -1):
            walker = walkers[w]
            over = level >= work.schedules[walker.landscape].levels or walker.idle >= patience
            over |= candidates[walker.at].degree == 0 or work.halt[0]
            # A look for a trap is dear, so it waits until she stays put, or a while has passed.
            if not over and (walker.at == walker.was or level % 8 == 7):
                over = _freeze(t, agent, walker, level, reach, work, stream)
            walker.was = walker.at
            if over:
                work.said[walker.number] = walker.at
                n -= 1
                walkers[w] = walkers[n]
        if n > 0:
            _walk(t, agent, n, floor, scale, work, stream)
        level += 1
