"""What a user must be told about a run, although nothing is wrong with her settings."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from tradita.agents import streams
from tradita.agents.distribution import local_optima
from tradita.agents.groups import Breed
from tradita.agents.population import Population
from tradita.agents.threads import Threads
from tradita.environment.membership import named_groups
from tradita.environment.plan import Plan
from tradita.scenarios.scenario import Cell

_GRAMMARS, _INPUTS = 30, 100  # how many of each are searched for a second local optimum


def before_running(cells: Sequence[Cell]) -> list[str]:
    notes, flawless = list[str](), dict[tuple, bool]()
    for cell in cells:
        plan = cell.plan
        notes += plan.language.notes
        asked = sum(group.count for group, _ in named_groups(plan.setup))
        if asked != plan.size and any(g.given("count") for g in plan.setup.children) and plan.graph:
            children = plan.size - plan.teachers
            notes.append(
                f"The graph sets the numbers: {plan.teachers} teachers and {children} children."
            )
        notes += [_unranked_note(b) for b in plan.breeds if _ignores_the_corpus(plan, b)]
        for breed in filter(_walks_until_frozen, plan.breeds):
            grammar = breed.traits[["theory", "noise", "q", "learns"]].item()
            same = plan.language, breed.rank_ranges.tobytes(), grammar
            if same not in flawless:
                flawless[same] = _cannot_err(plan, breed)
            if flawless[same]:
                later = breed.teacher and (plan.setup.generations > 1 or plan.setup.ages)
                notes.append(_cannot_err_note(str(breed.settings.name), bool(later)))
    return list(dict.fromkeys(notes))


def _ignores_the_corpus(plan: Plan, breed: Breed) -> bool:
    """Whether fixed teachers have no ranks to speak of, beside a file that shows what to say."""
    group = breed.settings
    fixed = breed.teacher and group.count > 0 and not group.learns and group.production != "corpus"
    unranked = breed.saved_ranks is None and not np.ptp(breed.rank_ranges)
    return fixed and unranked and plan.language.has_corpus


def _unranked_note(breed: Breed) -> str:
    return (
        f"The group '{breed.settings.name}' has all its ranks equal, and does not speak by the "
        "language's frequencies. Give it ranks; or learn some with `tradita run FILE --out "
        'learned`, and set its population = "learned".'
    )


def _walks_until_frozen(breed: Breed) -> bool:
    schedule = breed.settings.annealing
    return breed.anneals and breed.settings.count > 0 and not schedule.given("k_min", "unmoved")


def _cannot_err_note(group: str, has_successors: bool) -> str:
    why = "under their ranks the winner is the only local optimum, and every walk ends there."
    if has_successors:
        return f"Annealing cannot make the founders in '{group}' err: {why} Their successors may."
    return (
        f"Annealing cannot make the group '{group}' err: {why} Cut the schedule short with "
        "annealing.k_min, or use a language with several local optima."
    )


def _cannot_err(plan: Plan, breed: Breed) -> bool:
    """Search a sample of the group's evaluations, and of any that a learner might come to."""
    population = Population(plan.language, [breed], _GRAMMARS, 1, Threads(1))
    rows, rng = np.arange(_GRAMMARS), np.random.default_rng(0)
    population.bear(rows, np.zeros_like(rows), streams.key(0, rows), 0)
    if breed.saved_ranks is not None:
        population.ranks[:] = rng.choice(np.concatenate(list(breed.saved_ranks)), _GRAMMARS)
    spread = (
        np.ptp(population.ranks) + 10 if breed.settings.learns else breed.traits["noise"] + 1e-6
    )
    population.ranks[1:] += rng.normal(0, spread, population.ranks[1:].shape)
    for i in rng.permutation(np.flatnonzero(plan.language.frequencies))[:_INPUTS].tolist():
        violations = plan.language.tableaux[i].violations
        if any(
            np.ptp(violations[local_optima(population, row, i)], axis=0).any()
            for row in rows.tolist()
        ):
            return False
    return True


def after_running(cells: Sequence[Cell], outcomes: pd.DataFrame) -> list[str]:
    notes, runs = [], len(outcomes)
    if away := int(outcomes["ranks_ran_away"].sum()):
        notes.append(
            f"Ranks ran away in {away:,} of {runs:,} runs: they spread further than any grammar "
            "needs. The learners hear forms that no ranking gives, or their rule diverges here."
        )
    stops = any(cell.plan.setup.convergence.schedule != "measure" for cell in cells)
    if stops and (capped := int((~outcomes["converged"]).sum())):
        notes.append(
            f"{capped:,} of {runs:,} runs reached their limit without converging. "
            "They are kept, and their times count as censored."
        )
    return notes
