"""A study is cut into jobs: a few replicates of one cell, run side by side in one population."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from tradita.agents.engine.threads import HaltedError, Threads
from tradita.environment.plan import Plan
from tradita.environment.simulation import Simulation
from tradita.scenarios.cells import Cell
from tradita.scenarios.running.checkpoints import Checkpoints
from tradita.scenarios.running.tables import Tables, labelled, tables_of
lazy from tradita.environment.community import Community

# A job is large enough that Python's overhead is slight, and small enough that a kill loses little.
_EVALUATIONS, _ROWS, _AGENTS = 2e7, 400_000, 4000


class Job(NamedTuple):
    number: int
    cell: int
    replicates: range


def split(cells: Sequence[Cell], replicates: int) -> list[Job]:
    """The cuts depend on the scenario alone, so that any machine can resume a run."""
    jobs: list[Job] = []
    for c, cell in enumerate(cells):
        parts = -(-replicates // _batch_size(cell.plan))
        ends = [1 + replicates * part // parts for part in range(parts + 1)]
        for part in map(range, ends, ends[1:], strict=False):
            jobs.append(Job(len(jobs), c, part))
    return jobs


def _batch_size(plan: Plan) -> int:
    if plan.needs_mesa_agents:  # they need a model each
        return 1
    setup = plan.setup
    inputs = 1 if setup.language.random_input else len(plan.language.inputs)
    measured = 1 + (setup.rounds / setup.measure.every if setup.measure.every else 0)
    # The precise measures at the end cost about as much as 20 ordinary samples.
    sampled = plan.size * inputs * setup.measure.sample * (2 * measured + 20)
    heard = 2 * plan.listens.sum() * setup.rounds * setup.utterances
    cost = 1 + max(group.anneals * group.traits["t_steps"] for group in plan.every_group)
    size = _EVALUATIONS / max((heard + sampled) * cost * setup.generations, 1)
    # A round costs Python the same for any batch, and a run that may stop early is mostly short.
    least = 100 if setup.convergence.stop else 4 * cost * (heard + sampled < 1e6)
    edges = (
        len(plan.fixed_wiring.weights) if plan.fixed_wiring else plan.size * setup.network.degree
    )
    if any(group.traits["counts_forms"] for group in plan.every_group):
        size = least = min(4, 2e7 / (plan.size * len(plan.language.forms)))  # each is fitted alone
    return int(
        max(min(max(size, least), _ROWS / plan.rows, _AGENTS / plan.size, 1e6 / max(edges, 1)), 1)
    )


def run_job(
    cell: Cell,
    replicates: range,
    threads: Threads,
    progress: Callable[[float], None] | None = None,
    checkpoints: Checkpoints | None = None,
) -> Tables:
    """`progress` is told of each further share of a replicate that is done."""
    plan = cell.plan
    if checkpoints and (simulation := checkpoints.resume()):
        step = simulation.step
    elif plan.needs_mesa_agents:
        model = Community(plan, replicate=replicates[0], workers=threads)
        simulation, step = model.simulation, model.step
    else:
        simulation = Simulation(plan, replicates, threads, to_the_end=True)
        simulation.begin()
        step = simulation.step

    rounds, told = plan.setup.rounds + 1, 0.0
    while True:
        position = (simulation.generation - 1) * rounds + simulation.round
        done = 1.0 if simulation.finished else position / (rounds * plan.setup.generations)
        if progress and (done - told > 0.002 or simulation.finished):
            progress((done - told) * len(replicates))
            told = done
        if simulation.finished:
            return tables_of(simulation, cell.labels, first=replicates[0] == 1, release=True)
        if threads.halt[0]:
            raise HaltedError
        if checkpoints and checkpoints.is_due(simulation):
            released = simulation.recorder.tables(release=True)
            checkpoints.save(labelled(released, cell.labels), simulation)
        step()
