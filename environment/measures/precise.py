"""Divergences that can be compared between cells: exact, or with next to no bias.

The JSD of two samples is too high, by an amount that grows with the variety of forms. Three things
remove that. `estimates` adds slips exactly, and lets samples grow with the variety. What is left
falls as 1/n, so twice the JSD of the whole samples, less that of their halves, cancels it. And
speakers who have the same ranks share their random numbers, so that equal speakers are 0 apart.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
lazy from scipy.sparse import csr_array

from tradita.agents.engine import streams
from tradita.agents.engine.agent_arrays import (
    ANNEALING,
    COMPETENCE,
    CURRENT,
    GRAMMAR_TRAITS,
    PLUGIN,
    SPEAKING_TRAITS,
    AgentArrays,
)
from tradita.agents.engine.alias_tables import AliasTables, alias_tables
from tradita.agents.engine.jit import kernel
from tradita.agents.estimates import half_samples, with_slips, without_slips
from tradita.agents.population import ragged
from tradita.agents.production.speech import EXACT_IF_CHEAP, EXACT_IF_POSSIBLE
from tradita.environment.batch import ReplicateBatch
from tradita.environment.measures.catalogue import (
    DIVERGENCES,
    FOUNDERS_GRAMMARS,
    FOUNDERS_SPEECH,
    GRAMMAR,
    INTENDED,
    SPEECH,
    TEACHERS_GRAMMARS,
    TEACHERS_SPEECH,
    Divergence,
)
from tradita.environment.measures.divergence import disagreement

_CELLS = 1_000_000  # speakers × forms that are worked on at once


class Side(NamedTuple):
    """One side of a number of comparisons: for each, a mixture of speakers."""

    mixtures: AliasTables
    which: np.ndarray  # for each comparison: its row of `mixtures`
    mode: int  # CURRENT for speech, COMPETENCE for grammars


def each_alone(rows: np.ndarray, mode: int) -> Side:
    numbers = np.arange(len(rows))
    return Side(alias_tables(len(rows), numbers, rows, np.ones(len(rows))), numbers, mode)


def founders(batch: ReplicateBatch, replicates: np.ndarray, mode: int) -> Side:
    return Side(batch.mixtures.speakers, batch.mixtures.first_founders + replicates, mode)


def agent_divergences(batch: ReplicateBatch, rows: np.ndarray) -> dict[Divergence, np.ndarray]:
    """Give every divergence of the catalogue, for each of these agents."""
    speakers, heard = batch.mixtures.speakers, batch.mixtures.own_mixture[rows]
    sides = {
        SPEECH: each_alone(rows, CURRENT),
        GRAMMAR: each_alone(rows, COMPETENCE),
        TEACHERS_SPEECH: Side(speakers, heard, CURRENT),
        TEACHERS_GRAMMARS: Side(speakers, heard, COMPETENCE),
        FOUNDERS_SPEECH: founders(batch, batch.replicate_of[rows], CURRENT),
        FOUNDERS_GRAMMARS: founders(batch, batch.replicate_of[rows], COMPETENCE),
    }
    wanted = [(pair.of, pair.against) for pair in DIVERGENCES]
    meanings = GRAMMAR, TEACHERS_GRAMMARS  # of INTENDED, for a teacher and for a child
    pairs = {(of, side) for of, to in wanted for side in (meanings if to == INTENDED else [to])}
    found = dict(zip(pairs, divergences(batch, sides, list(pairs)), strict=True))
    for of, against in wanted:
        if against == INTENDED:
            found[of, against] = np.where(batch.teacher[rows], *(found[of, m] for m in meanings))
    return {pair: found[pair.of, pair.against] for pair in DIVERGENCES}


def pooled_divergence(
    batch: ReplicateBatch, pair: Divergence, learners: AliasTables, replicates: np.ndarray
) -> np.ndarray:
    """Set each replicate's mixture of learners against its founders."""
    sides = {
        SPEECH: Side(learners, replicates, CURRENT),
        GRAMMAR: Side(learners, replicates, COMPETENCE),
        FOUNDERS_SPEECH: founders(batch, replicates, CURRENT),
        FOUNDERS_GRAMMARS: founders(batch, replicates, COMPETENCE),
    }
    return divergences(batch, sides, [(pair.of, pair.against)])[0]


def divergences(
    batch: ReplicateBatch, sides: dict[int, Side], pairs: Sequence[tuple[int, int]]
) -> np.ndarray:
    """Give a row of JSDs for each pair of sides."""
    sides = {name: sides[name] for pair in pairs for name in pair}
    out = np.zeros((len(pairs), len(sides[pairs[0][0]].which)))
    for columns, mixed in _estimates(batch, sides):
        weights = _form_weights(batch, columns, mixed[pairs[0][0]].shares.shape[1] // 2)
        for (one, other), totals in zip(pairs, out, strict=True):
            _add_divergences(*mixed[one], *mixed[other], weights, totals)
    for pair, totals in zip(pairs, out, strict=True):
        for name in pair:  # under overlapping ages there may be no teacher for a while
            totals[np.diff(sides[name].mixtures.first)[sides[name].which] == 0] = np.nan
    return out.round(12) + 0.0


def agreements(batch: ReplicateBatch, rows: np.ndarray) -> np.ndarray:
    """Give each agent's overlap with the teachers' speech, on each input that is taught."""
    heard = Side(batch.mixtures.speakers, batch.mixtures.own_mixture[rows], CURRENT)
    parts = []
    for columns, mixed in _estimates(batch, {0: each_alone(rows, CURRENT), 1: heard}):
        own, theirs = (
            s[which].reshape(len(rows), 2, -1).mean(axis=1) for s, which in mixed.values()
        )
        forms = batch.population.tableaux.inputs["forms"][batch.taught[0, columns]].astype(int)
        parts.append(np.add.reduceat(np.minimum(own, theirs), forms.cumsum() - forms, axis=1))
    return np.hstack(parts).round(9)


class _Mixed(NamedTuple):
    shares: np.ndarray  # for each distinct mixture: one half sample of all forms, then the other
    which: np.ndarray  # for each comparison: its row of shares


def _estimates(
    batch: ReplicateBatch, sides: dict[int, Side]
) -> Iterator[tuple[slice, dict[int, _Mixed]]]:
    """Estimate what each side says, for a few of the taught inputs at a time."""
    size, members, which = len(batch.population.traits), {}, {}
    for name, side in sides.items():
        distinct, which[name] = np.unique(side.which, return_inverse=True)
        slots, first = side.mixtures.slots, side.mixtures.first.astype(np.int64)
        shape = len(first) - 1, size
        members[name] = csr_array((slots["weight"], slots["item"], first), shape)[distinct]
    speakers = _Speakers(batch, np.unique(np.concatenate([m.indices for m in members.values()])))
    mixing = {
        name: csr_array(
            (m.data, speakers.position[m.indices], m.indptr), (m.shape[0], len(speakers.rows))
        )
        for name, m in members.items()
    }
    widest = max(len(speakers.rows), *(m.shape[0] for m in mixing.values()))
    for columns in _chunks_of_inputs(batch, widest):
        shares = speakers.estimates(columns, {side.mode for side in sides.values()})
        yield columns, {n: _Mixed(mixing[n] @ shares[sides[n].mode], which[n]) for n in sides}


def _form_weights(batch: ReplicateBatch, columns: slice, forms: int) -> np.ndarray:
    """Give each form of these inputs the share of speech that its input has."""
    if batch.plan.setup.language.random_input:
        return np.ones(forms)
    frequencies, inputs = batch.plan.language.frequencies, batch.taught[0, columns]
    sizes = batch.population.tableaux.inputs["forms"][inputs]
    return (frequencies / frequencies.sum())[inputs].repeat(sizes)


def _chunks_of_inputs(batch: ReplicateBatch, speakers: int) -> Iterator[slice]:
    forms = batch.population.tableaux.inputs["forms"][batch.taught[0]].astype(np.int64)
    firsts = np.unique((forms.cumsum() - forms) * speakers // _CELLS, return_index=True)[1]
    return (slice(*ends) for ends in pairwise([*firsts, len(forms)]))


class _Speakers:
    """The distinct speakers among some rows. `position` gives each row's place among them."""

    def __init__(self, batch: ReplicateBatch, rows: np.ndarray) -> None:
        self.batch, population = batch, batch.population
        traits, replicates = population.traits[rows], batch.replicate_of_any[rows]
        keys = streams.key(
            batch.keys[replicates], streams.ESTIMATES, *_bits(population.ranks[rows])
        )
        manners = np.column_stack([traits[name] for name in GRAMMAR_TRAITS + SPEAKING_TRAITS])
        identities = streams.key(keys, *_bits(manners), (rows + 1) * traits["overrides_speak"])
        _, first, same = np.unique(identities, return_index=True, return_inverse=True)
        self.rows, self.keys, self.replicates = rows[first], keys[first], replicates[first]
        self.position = np.zeros(len(population.traits), dtype=np.int64)
        self.position[rows] = same
        self._slipless = without_slips(population.views[CURRENT])

    def estimates(self, columns: slice, modes: set[int]) -> dict[int, np.ndarray]:
        """Give each speaker's shares of these inputs' forms: one half sample, then the other."""
        batch, population = self.batch, self.batch.population
        measure = batch.plan.setup.measure
        inputs = batch.taught[self.replicates][:, columns]
        forms = population.tableaux.inputs["forms"][inputs].astype(np.int64)
        widths = forms.sum(axis=1)
        exactness = EXACT_IF_POSSIBLE if measure.exact else EXACT_IF_CHEAP

        def sampled(agents: AgentArrays, some: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            rows, keys = self.rows[some], self.keys[some]
            return half_samples(
                population, agents, rows, inputs[some], keys, measure.sample, exactness
            )

        def as_rows(halves: np.ndarray) -> np.ndarray:
            # With `random_input`, replicates differ in their number of forms.
            table = np.zeros((len(widths), 2, widths.max()))
            table[np.arange(len(widths)).repeat(widths), :, ragged(0 * widths, widths)] = halves.T
            return table.reshape(len(widths), -1)

        halves, requests = sampled(population.views[COMPETENCE], np.ones(len(widths), dtype=bool))
        shares = {COMPETENCE: as_rows(halves)}
        if CURRENT in modes:
            traits = population.traits[self.rows]
            differs = np.isin(traits["production"], (ANNEALING, PLUGIN)) | traits["overrides_speak"]
            if differs.any():
                halves[:, differs.repeat(widths)] = sampled(self._slipless, differs)[0]
            shares[CURRENT] = as_rows(with_slips(population, halves, requests))
        return shares


def _bits(table: np.ndarray) -> np.ndarray:
    """Give each column of a table of numbers as parts of a key."""
    return (table + 0.0).view(np.uint64).T


@kernel
def _add_divergences(
    one: np.ndarray, one_rows: np.ndarray, other: np.ndarray, other_rows: np.ndarray,
    weights: np.ndarray, totals: np.ndarray,
) -> None:  # fmt: skip
    forms = len(weights)
    for k in range(len(totals)):
        p, q = one[one_rows[k]], other[other_rows[k]]
        for f in range(forms):
            whole = disagreement((p[f] + p[forms + f]) / 2, (q[f] + q[forms + f]) / 2)
            halves = (disagreement(p[f], q[f]) + disagreement(p[forms + f], q[forms + f])) / 2
            totals[k] += weights[f] * (2 * whole - halves) / 2
