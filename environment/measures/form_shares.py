"""Each agent's probability of each form, for the tables `forms` and `founders`."""

from collections.abc import Iterator

import numpy as np

from tradita.agents.engine import streams
from tradita.agents.engine.agent_arrays import COMPETENCE, CORPUS, CURRENT, AgentArrays
from tradita.agents.estimates import with_slips, without_slips
from tradita.agents.population import ragged
from tradita.agents.production.speech import EXACT_IF_CHEAP, SAMPLED
from tradita.environment.batch import ReplicateBatch
from tradita.environment.measures.observation import Moment

FORMS_SAMPLE = 1000
RARE_FORMS_SAMPLE = 50_000  # shared among a replicate's children


def form_shares(
    batch: ReplicateBatch, rows: np.ndarray, moment: Moment, founders: bool = False
) -> Iterator[tuple[np.ndarray, dict[str, np.ndarray]]]:
    """Give lines of the table, in parts: each line's speaker by row, and the other columns."""
    population, setup = batch.population, batch.plan.setup
    entries, corpus = population.tableaux.inputs, population.traits["production"] == CORPUS
    input_shares, slipless = batch.input_shares(), without_slips(population.views[CURRENT])
    sample = setup.measure.forms_sample or max(setup.measure.sample, FORMS_SAMPLE)
    # Corpus speakers are sampled separately, because they have no forms for the test items.
    for part in filter(len, [rows[corpus[rows]], rows[~corpus[rows]]]):
        inputs = (batch.taught if corpus[part[0]] else batch.inputs)[batch.replicate_of[part]]
        keys = streams.key(population.keys[part], streams.FORMS, *moment)
        shares, asked = population.speech(
            part, inputs, keys, sample, EXACT_IF_CHEAP, agents=slipless
        )
        if moment[0] == setup.generations and not setup.measure.forms_sample:
            _look_for_attested_forms(batch, shares[:, 0], asked, sample, slipless)
        sizes = entries["forms"][asked["input"]]
        column = asked["input"] if input_shares.shape[1] > 1 else 0
        columns = {
            "input": asked["input"].astype(np.int32).repeat(sizes),
            "form": ragged(entries["first_form"][asked["input"]], sizes),
            "probability": with_slips(population, shares[:, 0], asked),
            "exact": asked["exact"].repeat(sizes),
            "input_share": input_shares[asked["row"], column].repeat(sizes),
        }
        if founders:  # only a figure of later generations needs their grammars
            columns["without_errors"] = np.full(len(shares), np.nan)
        if founders and setup.generations > 1:
            grammars = population.views[COMPETENCE]
            meant = population.speech(part, inputs, keys, sample, EXACT_IF_CHEAP, agents=grammars)
            columns["without_errors"] = meant[0][:, 0]
        yield asked["row"].repeat(sizes), columns


def _look_for_attested_forms(
    batch: ReplicateBatch, shares: np.ndarray, asked: np.ndarray, sample: int, slipless: AgentArrays
) -> None:
    """Sample again, at length, where a child seldom said a form that the corpus has.

    The likelihood of the corpus hangs on those forms, and would be -∞ if chance left one out.
    """
    plan, population = batch.plan, batch.population
    larger = RARE_FORMS_SAMPLE // max(int((~batch.founding_place[: batch.size]).sum()), 1)
    if larger <= sample or not plan.language.has_corpus:
        return
    tableaux, entries = population.tableaux, population.tableaux.inputs[asked["input"]]
    attested = tableaux.candidates["form"][tableaux.corpus.slots["item"]]
    rare = np.isin(ragged(entries["first_form"], entries["forms"]), attested) & (
        shares * sample < 10
    )
    again = np.logical_or.reduceat(rare, asked["first"]) & ~asked["exact"]
    again &= ~batch.teacher[asked["row"]]
    if again.any():
        rows, inputs, keys = (asked[field][again] for field in ("row", "input", "key"))
        found, _ = population.speech(rows, inputs[:, None], keys, larger, SAMPLED, agents=slipless)
        shares[ragged(asked["first"][again], entries["forms"][again])] = found[:, 0]
