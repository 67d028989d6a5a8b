"""The walk of `annealing.walk`, compiled, for several walkers at once. See also `barriers`."""

import math

import numpy as np

from tradita.agents.engine.agent_arrays import AgentArrays
from tradita.agents.engine.alias_tables import choose
from tradita.agents.engine.jit import Record, either, inline, routine, signed, view
from tradita.agents.engine.scratch import BATCH, PROPOSALS, SpeakerScratch
from tradita.agents.engine.streams import draw_proposals, uniform
from tradita.agents.engine.tableaux import FLAT, Tableaux, edges_of
from tradita.agents.production.annealing import PATIENCE
from tradita.agents.production.barriers import ENDLESS, cooling, has_cooled_to_zero, trap


@view
def speeds_of(agents: AgentArrays, row: int) -> np.ndarray:
    agent = agents.traits[row]
    return agents.speeds[agent.production_group, : agent.speeds]


@inline
def anneal(
    tableaux: Tableaux, agents: AgentArrays, row: int, i: int, one_landscape: bool,
    scratch: SpeakerScratch, stream: Record, out: np.ndarray,
) -> None:  # fmt: skip
    """Fill `out` with the ends of walks, over the first surveyed landscape or over one each.

    Each walk has a speed drawn for it. Those of one speed are then made together.
    """
    speeds, done, share_left = speeds_of(agents, row), 0, 1.0
    for k in range(len(speeds)):
        end = len(out)
        for _ in range(done, len(out) if k < len(speeds) - 1 else done):
            end -= uniform(stream) * share_left >= speeds[k].share
        _anneal_at(
            tableaux, agents.traits[row], speeds[k], i, -1 if one_landscape else done, scratch,
            stream, out[done:end],
        )  # fmt: skip
        done, share_left = end, share_left - speeds[k].share


@routine
def _anneal_at(
    tableaux: Tableaux, agent: Record, speed: Record, i: int, first_landscape: int,
    scratch: SpeakerScratch, stream: Record, out: np.ndarray,
) -> None:  # fmt: skip
    """Walk at one speed. With a `first_landscape` of -1, all share the one that was surveyed."""
    walkers, schedules = scratch.walks.walkers, scratch.landscapes.schedules
    candidates, walking = tableaux.candidates, len(out)
    level, patience = ENDLESS, agent.unmoved if agent.unmoved else ENDLESS
    for w in range(walking):
        walker = walkers[w]
        walker.at, walker.was = choose(tableaux.starts, i, stream), len(candidates)
        walker.number, walker.unmoved = w, 0
        walker.landscape = 0 if first_landscape < 0 else first_landscape + w
        level = min(level, schedules[walker.landscape].first_level)

    while walking > 0:
        floor, scale, reach = cooling(tableaux, agent, level)
        proposals = level * speed.t_steps
        for w in range(walking - 1, -1, -1):
            walker = walkers[w]
            over = level >= schedules[walker.landscape].levels or walker.unmoved >= patience
            over |= candidates[walker.at].degree == 0 or scratch.halt[0]
            over |= has_cooled_to_zero(agent, scale)
            # Checking for a local optimum is slow, so do it only when the walker has not moved,
            # and now and then for one that wanders on a plateau.
            if not over and (walker.at == walker.was or level % 8 == 7):
                lowest = _lowest_barrier(tableaux, walker, scratch)
                over = lowest >= reach or (
                    lowest == FLAT
                    and _end_on_plateau(tableaux, agent, walker, proposals, reach, scratch, stream)
                )
            walker.was = walker.at
            if over:
                out[walker.number] = walker.at
                walking -= 1
                walkers[w] = walkers[walking]
        if walking > 0:
            _walk_one_level(tableaux, agent, speed, walking, floor, scale, scratch, stream)
        level += 1


@routine
def _walk_one_level(
    tableaux: Tableaux, agent: Record, speed: Record, n: int, floor: float, scale: float,
    scratch: SpeakerScratch, stream: Record,
) -> None:  # fmt: skip
    """Let t fall for n walkers. They take turns, so that the processor overlaps their steps."""
    candidates, edges, patience = tableaux.candidates, tableaux.edges, agent.unmoved
    words, exponentials = scratch.walks.words, scratch.walks.exponentials
    walkers, barriers = scratch.walks.walkers[:n], scratch.landscapes.barriers
    for start in range(0, speed.t_steps, PROPOSALS // BATCH):
        steps, k = min(PROPOSALS // BATCH, speed.t_steps - start), np.uint32(0)
        draw_proposals(steps * n, words, exponentials, stream)
        for step in range(start, start + steps):
            heat = (agent.t_max - step * speed.t_step) * scale
            for walker in walkers:
                at = walker.at
                here = candidates[at]
                edge = edges[here.first_edge + (np.uint64(words[k]) * here.degree >> np.uint64(32))]
                move = barriers[walker.landscape, edge.step] < floor + heat * exponentials[k]
                if patience:
                    move &= walker.unmoved < patience
                    walker.unmoved = (walker.unmoved + 1) * (not move)
                walker.at = either(move, edge.target, at)
                k = np.uint32(k + 1)


@inline
def _lowest_barrier(tableaux: Tableaux, walker: Record, scratch: SpeakerScratch) -> float:
    lowest = math.inf
    for edge in edges_of(tableaux, walker.at):
        barrier = scratch.landscapes.barriers[walker.landscape, edge.step]
        lowest = barrier if barrier < lowest else lowest
    return lowest


@routine
def _end_on_plateau(
    tableaux: Tableaux, agent: Record, walker: Record, proposals: int, reach: float,
    scratch: SpeakerScratch, stream: Record,
) -> bool:  # fmt: skip
    """End a walk among equal candidates if no step leads away from them, and say if so."""
    if agent.k_min > -math.inf or (agent.unmoved and proposals < PATIENCE):
        return False
    barriers = scratch.landscapes.barriers[walker.landscape]
    plateau = trap(tableaux, signed(walker.at), barriers, reach, scratch.plateau)
    # An endless walk on a plateau visits each candidate in proportion to its neighbours.
    total = 0
    for member in plateau:
        total += tableaux.candidates[member].degree
        if uniform(stream) * total < tableaux.candidates[member].degree:
            walker.at = member
    return len(plateau) > 0
