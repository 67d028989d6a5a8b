"""What a user must be told about a run, although nothing is wrong with the settings."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from tradita.agents.distribution import local_optima
from tradita.agents.engine import streams
from tradita.agents.engine.threads import Threads
from tradita.agents.groups import ResolvedGroup
from tradita.agents.population import Population
from tradita.environment.network.edges import notes_of
from tradita.environment.network.membership import named_groups
from tradita.environment.plan import Plan
from tradita.language.support.errors import some
from tradita.scenarios.cells import Cell

_GRAMMARS, _INPUTS = 30, 100  # how many of each are searched for a second local optimum


def before_running(cells: Sequence[Cell]) -> list[str]:
    notes, flawless = list[str](), dict[tuple, bool]()
    for cell in cells:
        plan = cell.plan
        notes += plan.language.notes
        if plan.graph is not None:
            notes += [*notes_of(plan.graph), *_hearing_nobody(plan)]
        notes += plan.rehearsal[1] if plan.setup.events else []
        asked = sum(group.count for group, _ in named_groups(plan.setup))
        if asked != plan.size and any(g.given("count") for g in plan.setup.children) and plan.graph:
            children = plan.size - plan.teachers
            notes.append(
                f"The graph sets the numbers: {plan.teachers} teachers and {children} children."
            )
        notes += plan.fit_notes
        for group in filter(_walks_until_frozen, plan.every_group):
            grammar = group.traits[["theory", "noise", "q", "learns"]].item()
            same = plan.language, group.rank_ranges.tobytes(), grammar
            if same not in flawless:
                flawless[same] = _cannot_err(plan, group)
            if flawless[same]:
                later = group.teacher and (plan.setup.generations > 1 or plan.setup.ages)
                notes.append(_cannot_err_note(str(group.settings.name), bool(later)))
    return list(dict.fromkeys(notes))


def _hearing_nobody(plan: Plan) -> Iterator[str]:
    if names := plan.hearing_nobody():
        whom = "nobody" if plan.setup.network.peer_weight else "no teacher, and peer_weight is 0"
        yield (
            f"These are left out of the learners, because they hear {whom}: {some(names)}. "
            "To make one a teacher, list that node in teachers.nodes."
        )


def _walks_until_frozen(group: ResolvedGroup) -> bool:
    schedule = group.settings.annealing
    return group.anneals and group.settings.count > 0 and not schedule.given("k_min", "unmoved")


def _cannot_err_note(group: str, has_successors: bool) -> str:
    why = "under their ranks the winner is the only local optimum, and every walk ends there."
    if has_successors:
        return f"Annealing cannot make the founders in '{group}' err: {why} Their successors may."
    return (
        f"Annealing cannot make the group '{group}' err: {why} Cut the schedule short with "
        "annealing.k_min, or use a language with several local optima."
    )


def _cannot_err(plan: Plan, group: ResolvedGroup) -> bool:
    """Search a sample of the group's evaluations, and of any that a learner might come to."""
    population = Population(plan.language, [group], _GRAMMARS, 1, Threads(1))
    rows, rng = np.arange(_GRAMMARS), np.random.default_rng(0)
    keys = streams.key(0, rows)
    population.bear(
        rows, 0, group.starting_ranks(keys, *rng.integers(2**31, size=(2, _GRAMMARS))), keys
    )
    spread = (
        np.ptp(population.ranks) + 10 if group.settings.learns else group.traits["noise"] + 1e-6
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
        labels = outcomes.loc[outcomes["ranks_ran_away"], list(cells[0].labels)].drop_duplicates()
        names = [f"'{'; '.join(map(str, cell))}'" for cell in labels.itertuples(index=False)]
        where = f" ({some(names)})" * (0 < len(names) < len(cells))
        notes.append(
            f"Ranks ran away in {away:,} of {runs:,} runs{where}: they spread further than any "
            "grammar needs. The learners hear forms that no ranking gives, or their rule "
            "diverges here."
        )
    if unjudged := int(outcomes["updates"].isna().sum()):
        why = (
            "no childhood had ended. Give more rounds than ages.childhood"
            if any(cell.plan.setup.ages for cell in cells)
            else "no learner was left who heard anybody"
        )
        notes.append(f"In {unjudged:,} of {runs:,} runs there is no outcome, because {why}.")
    repeated = any(cell.plan.setup.convergence.is_repeated for cell in cells)
    censored = ~outcomes["converged"] & outcomes["heard_to_converge"].notna()
    if repeated and (capped := int(censored.sum())):
        notes.append(
            f"{capped:,} of {runs:,} runs reached their limit without converging. "
            "They are kept, and their times count as censored."
        )
    return notes
