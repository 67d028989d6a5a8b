"""One agent's output distribution as a table, with the kinds of error and the local optima."""

import numpy as np
import pandas as pd

from tradita.agents.engine import streams
from tradita.agents.engine.agent_arrays import ANNEALING, CURRENT, PLUGIN
from tradita.agents.population import Population
from tradita.agents.production.error_kinds import BY_KIND, KINDS
from tradita.agents.production.exact_annealing import mark_local_optima
from tradita.agents.production.speech import EXACT_IF_POSSIBLE, SAMPLED
from tradita.language.support.errors import TraditaError
lazy from tradita.agents.evaluation.hierarchies import hierarchies

MAX_SAMPLES = 10**10
_KIND_COLUMNS = [kind.replace("-", "_") for kind in KINDS]
_PARTS = 16  # a sample is drawn in so many parts, however many threads share them


def distribution(
    population: Population, row: int, input: str | None, samples: int | None
) -> pd.DataFrame:
    """Tabulate an agent's forms for one input or for all: exactly, or from samples of each."""
    agent, language = population.traits[row], population.language
    tableaux = language.tableaux
    wanted = range(len(tableaux)) if input is None else [language.input_names[input]]
    inputs = [i for i in wanted if not population.is_silent(row, i)]
    if not inputs:
        return pd.DataFrame(columns=["input", "form", "probability", "kind", *_KIND_COLUMNS])
    asked = np.array([inputs], dtype=np.int64)
    shares = (
        _exact(population, row, asked)
        if samples is None
        else _sampled(population, row, asked, samples)
    )
    total = shares.sum(axis=1)
    table = pd.DataFrame(
        {
            "input": [tableaux[i].input for i in inputs for _ in tableaux[i].distinct_forms],
            "form": [form for i in inputs for form in tableaux[i].distinct_forms],
            "probability": total,
            "kind": np.where(total > 0, np.array(KINDS)[shares.argmax(axis=1)], ""),
            **dict(zip(_KIND_COLUMNS, shares.T, strict=True)),
        }
    )
    if agent["production"] == ANNEALING:
        optima = [np.array(tableaux[i].forms)[local_optima(population, row, i)] for i in inputs]
        marks = map(np.isin, [tableaux[i].distinct_forms for i in inputs], optima, strict=True)
        table["local_optimum"] = np.concatenate(list(marks))
    return table


def _sampled(population: Population, row: int, inputs: np.ndarray, samples: int) -> np.ndarray:
    if not 1 <= samples <= MAX_SAMPLES:
        raise TraditaError(f"the number of samples must be from 1 to {MAX_SAMPLES:,}")
    each, rest = divmod(samples, _PARTS) if samples > 10_000 else (0, samples)
    counts = []
    for parts, size in (np.arange(_PARTS), each), (np.array([_PARTS]), rest):
        if size:
            keys = streams.key(population.keys[row], streams.FORMS, parts)
            rows, asked = np.full(len(parts), row), inputs.repeat(len(parts), axis=0)
            shares, _ = population.speech(rows, asked, keys, size, SAMPLED, BY_KIND)
            counts.append(np.rint(shares * size).reshape(len(parts), -1, len(KINDS)).sum(axis=0))
    return np.sum(counts, axis=0) / samples


def _exact(population: Population, row: int, inputs: np.ndarray) -> np.ndarray:
    agent, rows = population.traits[row], np.array([row])
    shares, asked = population.speech(
        rows, inputs, population.keys[rows], 1, EXACT_IF_POSSIBLE, BY_KIND
    )
    if asked["exact"].all():
        return shares
    anneals = agent["production"] == ANNEALING
    obstacles = {
        "your own code produces this speech": agent["overrides_speak"]
        or agent["production"] == PLUGIN,
        "`unmoved` makes a walk depend on its past": anneals and agent["unmoved"],
        "noise or ties change the K-values": anneals and agent["ranks_as_k"],
        "noise changes the weights": not agent["ordinal"],
    }
    for obstacle in filter(obstacles.get, obstacles):
        raise TraditaError(f"there is no exact distribution, because {obstacle}. Take samples")
    try:
        return _over_hierarchies(population, row, inputs[0])
    except TraditaError as error:
        raise TraditaError(f"{error}. Take samples, or set noise = 0 and distinct ranks") from None


def _over_hierarchies(population: Population, row: int, inputs: np.ndarray) -> np.ndarray:
    """Average over noise-free speakers, one for each hierarchy that noise can give."""
    agent, ranks = population.traits[row], population.ranks[row]
    by_tableau = agent["strict"] and agent["production"] != ANNEALING
    whole = None if by_tableau else hierarchies(ranks, agent["noise"])
    parts = []
    for i in inputs:
        marks = population.language.tableaux[i].violations
        places, chances = whole or hierarchies(ranks, agent["noise"], marks)
        traits = population.traits[[row] * len(places)]
        traits["noise"], traits["table"] = 0, -1
        speakers = population.views[CURRENT]._replace(traits=traits, ranks=places)
        rows, asked = np.arange(len(places)), np.full((len(places), 1), i)
        shares, _ = population.speech(rows, asked, rows, 1, EXACT_IF_POSSIBLE, BY_KIND, speakers)
        parts.append(np.tensordot(chances, shares.reshape(len(places), -1, len(KINDS)), axes=1))
    return np.concatenate(parts)


def local_optima(population: Population, row: int, i: int) -> np.ndarray:
    """Mark the candidates that are local optima under an agent's ranks, without noise."""
    tableau, traits = population.language.tableaux[i], population.traits[[row]]
    traits["noise"] = 0
    speaker = population.views[CURRENT]._replace(traits=traits, ranks=population.ranks[[row]])
    marked = np.zeros(len(tableau.candidates), dtype=bool)
    scratch = population.bridge.scratch.speaker
    mark_local_optima(population.tableaux, speaker, 0, int(i), scratch, marked)
    return marked
