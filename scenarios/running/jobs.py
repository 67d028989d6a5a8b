"""A study is cut into jobs: a few replicates of one cell, run side by side in one population."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from tradita.agents.engine.threads import HaltedError, Threads
from tradita.agents.typology.typology import spelled_out
from tradita.environment.measures.tables import LINES
from tradita.environment.plan import Plan
from tradita.environment.simulation import Simulation
from tradita.language.language import Language
from tradita.scenarios.analysis.design import design_table
from tradita.scenarios.analysis.outcomes import outcomes
from tradita.scenarios.cells import Cell
from tradita.scenarios.running.checkpoints import Checkpoints
lazy from tradita.environment.community import Community

Tables = dict[str, pa.Table]
TABLES = (*LINES, "design", "corpus", "fitted", "typology", "network", "outcomes")

# A job is large enough that Python's overhead is slight, and small enough that a kill loses little.
_EVALUATIONS, _ROWS, _AGENTS = 2e7, 400_000, 4000
_RECORDED_EDGES = 200_000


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
    sampled = plan.size * inputs * setup.measure.sample * (2 * measured + 20)
    heard = 2 * plan.listens.sum() * setup.rounds * setup.utterances
    walk = 1 + max(group.anneals * group.traits["t_steps"] for group in plan.every_group)
    size = _EVALUATIONS / max((heard + sampled) * walk * setup.generations, 1)
    # A round costs Python the same for any batch, and a run that may stop early is mostly short.
    least = 100 if setup.convergence.stop else 4 * walk * (heard + sampled < 1e6)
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
            checkpoints.save(_labelled(released, cell.labels), simulation)
        step()


def tables_of(
    simulation: Simulation, labels: dict[str, object], first: bool, release: bool = False
) -> Tables:
    """Give a simulation's tables so far, each with the cell's labels in front.

    Only the `first` job of a cell gives the design, the corpus, the fits and the network.
    """
    batch, recorder, measure = simulation.batch, simulation.recorder, simulation.setup.measure
    tables = {"outcomes": outcomes(simulation)} | recorder.tables(release)
    if not labels:  # a sweep cannot serve as a population
        final = simulation.turnover.final_grammars(simulation.generation)
        tables["final_grammars"] = recorder.final_grammars(*final)
    if first:
        tables["design"] = design_table(batch.plan)
    if first and batch.plan.language.has_corpus and measure.forms and measure.sample:
        tables["corpus"] = _corpus(batch.plan.language)
    if first and any(group.fit for group in batch.plan.groups):
        tables["fitted"] = _fitted(batch.plan)
    if first and (typology := batch.plan.typology):
        spelled = spelled_out(typology.distinct).iloc[[batch.plan.start]].drop(columns="language")
        tables["typology"] = pa.Table.from_pandas(spelled, preserve_index=False)
    if first and len((wiring := batch.wirings[0]).weights) <= _RECORDED_EDGES:
        nodes = pa.array(map(str, wiring.nodes), pa.string())
        ends = {"speaker": nodes.take(wiring.speakers), "listener": nodes.take(wiring.listeners)}
        replicate = np.full(len(wiring.weights), batch.replicates[0], np.int32)
        tables["network"] = pa.table({"replicate": replicate, **ends, "weight": wiring.weights})
    return _labelled(tables, labels)


def _labelled(tables: Tables, labels: dict[str, object]) -> Tables:
    for name, table in tables.items():
        for k, (key, label) in enumerate(labels.items()):
            tables[name] = table = table.add_column(k, key, pa.repeat(label, len(table)))
    return tables


def _fitted(plan: Plan) -> pa.Table:
    fits = {group.settings.name: group.fit for group in reversed(plan.groups) if group.fit}
    facts = "log_likelihood", "ceiling", "slip", "jsd", "converged"
    return pa.Table.from_pylist(
        [
            {"group": name, "constraint": constraint, "rank": rank}
            | {fact: getattr(fit, fact) for fact in facts}
            for name, fit in reversed(fits.items())
            for constraint, rank in fit.ranks.items()
        ]
    )


def _corpus(language: Language) -> pa.Table:
    return pa.Table.from_pylist(
        [
            {"input": tableau.input, "form": form, "count": count}
            for tableau in language.tableaux
            for form, count in tableau.tokens.items()
            if count > 0
        ]
    )
