"""The exact distribution of the ends of annealing walks, under one evaluation."""

import math

import numpy as np

from tradita.agents.engine.agent_arrays import AgentArrays
from tradita.agents.engine.alias_tables import add_weights
from tradita.agents.engine.jit import Record, kernel, refer, routine, signed
from tradita.agents.engine.scratch import Plateau, SampleScratch, SpeakerScratch
from tradita.agents.engine.tableaux import FLAT, Tableaux, edges_of
from tradita.agents.evaluation.noisy_ranks import evaluate_afresh
from tradita.agents.production.barriers import cooling, has_cooled_to_zero, survey, trap
from tradita.agents.production.fast_annealing import speeds_of

_STILL_WALKING = 1e-12  # the walk is over when no more probability than this is not yet frozen
_LOST = 1e-20  # so little probability on a candidate is not carried further


@routine
def anneal_exactly(
    tableaux: Tableaux, agents: AgentArrays, row: int, i: int, scratch: SampleScratch,
    out: np.ndarray,
) -> None:  # fmt: skip
    """Write each candidate's chance of ending a walk under the present evaluation."""
    for k in range(len(out)):
        out[k] = 0.0
    for speed in speeds_of(agents, row):
        _add_ends(tableaux, agents.traits[row], speed, i, scratch, out)


@routine
def _add_ends(
    tableaux: Tableaux, agent: Record, speed: Record, i: int, scratch: SampleScratch,
    out: np.ndarray,
) -> None:  # fmt: skip
    """Carry this speed's share of the walks through every proposal, and add their ends to `out`."""
    speaker, entry = scratch.speaker, tableaux.inputs[i]
    first, n = signed(entry.first), signed(entry.size)
    walking, after = scratch.exact.walking[:n], scratch.exact.after_step[:n]
    survey(tableaux, agent, i, speaker.evaluation, speaker.landscapes, 0)
    barriers, chances = speaker.landscapes.barriers[0, : entry.steps], scratch.exact.acceptance
    schedule = speaker.landscapes.schedules[0]
    for k in range(n):
        walking[k] = 0.0
    add_weights(tableaux.starts, i, first, walking)
    for k in range(n):
        walking[k] *= speed.share

    unfinished = agent.k_min > -math.inf  # whether walks may end before they freeze
    for level in range(schedule.first_level, schedule.levels):
        floor, scale, reach = cooling(tableaux, agent, level)
        if speed.t_steps >= 10 or level % 4 == 0:  # the search for traps costs several steps
            left = _drain_traps(
                tableaux, agent, first, barriers, reach, speaker.plateau, walking, out
            )
            if left < _STILL_WALKING or speaker.halt[0]:
                break
        if has_cooled_to_zero(agent, scale):
            unfinished = True
            break
        for step in range(speed.t_steps):
            heat = (agent.t_max - step * speed.t_step) * scale
            for s in range(len(barriers)):
                rise = barriers[s] - floor
                chances[s] = (
                    1 if rise <= 0 else math.exp(-rise / heat) if barriers[s] < reach else 0
                )
            for k in range(n):
                after[k] = 0.0
            for k in range(n):
                if walking[k] > _LOST:
                    edges = edges_of(tableaux, first + k)
                    share, stays = walking[k] / max(len(edges), 1), 0.0 if len(edges) else 1.0
                    for edge in edges:
                        after[np.uint32(edge.target - first)] += share * chances[edge.step]
                        stays += 1 - chances[edge.step]
                    after[k] += share * stays
            walking, after = after, walking
            if speaker.halt[0]:
                break
    if unfinished:
        for k in range(n):
            out[k] += walking[k]


@routine
def _drain_traps(
    tableaux: Tableaux, agent: Record, first: int, barriers: np.ndarray, reach: float,
    scratch: Plateau, walking: np.ndarray, frozen: np.ndarray,
) -> float:  # fmt: skip
    """Move the probability that sits in traps to `frozen`, and give what is still walking."""
    candidates = tableaux.candidates
    for k in range(len(walking)):
        if walking[k] <= _LOST:
            continue
        plateau = trap(tableaux, first + k, barriers, reach, scratch)
        if len(plateau) == 1 or agent.k_min == -math.inf:
            caught, degrees = 0.0, 0
            for member in plateau:
                caught += walking[member - first]
                degrees += max(candidates[member].degree, 1)
            for member in plateau:
                frozen[member - first] += caught * max(candidates[member].degree, 1) / degrees
                walking[member - first] = 0.0
    left = 0.0
    for mass in walking:
        left += mass
    return left


@kernel
def mark_local_optima(
    tableaux: Tableaux, agents: AgentArrays, row: int, i: int, scratch: SpeakerScratch,
    out: np.ndarray,
) -> None:  # fmt: skip
    """Mark the candidates from which no path leads down without first going up."""
    laid_out, speaker, first = refer(tableaux), refer(scratch), tableaux.inputs[i].first
    stream, landscapes = speaker.spare_stream[0], speaker.landscapes
    stream.state = 0  # so that tied constraints fall the same way every time
    evaluate_afresh(laid_out, refer(agents), row, i, speaker.evaluation, stream)
    survey(laid_out, agents.traits[row], i, speaker.evaluation, landscapes, 0)
    for k in range(len(out)):
        if not out[k]:
            for member in trap(laid_out, first + k, landscapes.barriers[0], FLAT, speaker.plateau):
                out[member - first] = True
