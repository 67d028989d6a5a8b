"""Cohorts: all the children of a generation grow up at once."""

import numpy as np

from tradita.agents.engine import streams
from tradita.agents.engine.agent_arrays import CORPUS, GRAMMAR_TRAITS, SPEAKING_TRAITS
from tradita.agents.engine.alias_tables import alias_tables
from tradita.environment.batch import ReplicateBatch
from tradita.environment.generations.succession import choose_heirs


def promote(batch: ReplicateBatch, children: np.ndarray, places: np.ndarray) -> None:
    """Each child keeps its grammar, and speaks as its new place does, unless that is a corpus."""
    population = batch.population
    own, traits = population.traits[children], population.templates[batch.group_of[places]]
    traits[GRAMMAR_TRAITS] = own[GRAMMAR_TRAITS]
    corpus = traits["production"] == CORPUS
    for field in SPEAKING_TRAITS:
        traits[field][corpus] = own[field][corpus]
    population.copy(children, places)
    population.traits[places] = traits
    population.version += 1


def succeed(batch: ReplicateBatch, generation: int) -> None:
    """Begin a generation: children take the teachers' places, and newborns theirs."""
    plan, rows = batch.plan, batch.rows
    places, children = rows[batch.teacher], rows[~batch.teacher]
    taught = batch.teacher[batch.speakers] & ~batch.teacher[batch.listeners]
    pupils = alias_tables(
        len(rows), batch.speakers[taught], batch.listeners[taught], np.ones(taught.sum())
    )
    chance = streams.key(batch.keys, 0, streams.SUCCESSION, generation).view(streams.STREAM)
    heirs = np.zeros(len(places), dtype=np.int64)
    scratch = np.zeros((4, plan.size), dtype=np.int64)
    choose_heirs(pupils, chance, heirs.reshape(-1, plan.teachers), scratch)

    ids = (generation - 1) * plan.size + batch.place + 1
    first = np.unique(heirs, return_index=True)[1]
    ids[places[first]] = batch.ids[heirs[first]]  # a child who is drawn twice needs a second id
    batch.ids = ids
    promote(batch, heirs, places)
    batch.population.start(places, batch.agent_keys(places), generation)
    batch.bear(children, generation)
    batch.settle(rows)
