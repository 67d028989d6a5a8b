"""The tables of a simulation, as a results folder has them."""

import numpy as np
import pyarrow as pa

from tradita.agents.typology.typology import spelled_out
from tradita.environment.measures.tables import LINES
from tradita.environment.plan import Plan
from tradita.environment.simulation import Simulation
from tradita.language.language import Language
from tradita.scenarios.analysis.design import design_table
from tradita.scenarios.running.outcomes import outcomes

Tables = dict[str, pa.Table]
TABLES = (*LINES, "design", "corpus", "fitted", "typology", "network", "outcomes")

_RECORDED_EDGES = 200_000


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
    return labelled(tables, labels)


def labelled(tables: Tables, labels: dict[str, object]) -> Tables:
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
