"""A run's language, and a grammar that was learned in it, ready to write for Praat."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

from tradita.agents.grammar import Grammar, grammar_of
from tradita.agents.groups import ResolvedGroup
from tradita.environment.plan import Plan
from tradita.language.formats.reading import read_language
from tradita.language.language import Language
from tradita.language.settings import BUILTIN_OPTIONS, SOURCE_KEYS, LanguageSettings
from tradita.language.support.errors import TraditaError
from tradita.scenarios.analysis.learners import Learners
from tradita.scenarios.analysis.results import Results
from tradita.scenarios.scenario import Scenario
from tradita.scenarios.storage.saved_population import ONE_CELL_ONLY


@contextmanager
def _unpacked(results: Results) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        for name, content in results.files.items():
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).write_bytes(content)
        yield Path(folder)


def saved_language(learners: Learners, cell: tuple) -> Language | None:
    """Give a cell's tableaux, if they can be had without running any of the user's code."""
    results, own = learners.results, learners.design.cells[cell].get(("language", ""), {})
    if "builtin" in own:
        options = {key: own[key] for key in ("builtin", *BUILTIN_OPTIONS) if key in own}
        return LanguageSettings.checked(options).source()
    saved = results.settings["language"]
    name = saved.get("file") or saved.get("python")
    sources = {
        repr([cell.get(("language", ""), {}).get(key) for key in SOURCE_KEYS])
        for cell in learners.design.cells.values()
    }
    if not (len(sources) == 1 and name in results.files and Path(name).name in own.values()):
        return None
    with _unpacked(results) as folder:
        return read_language(folder / name, sheet=saved.get("sheet"), columns=saved.get("columns"))


def learned_grammar(results: Results, agent: int | None = None, replicate: int = 1) -> Grammar:
    """Give an agent's last grammar; by default the last child's.

    This reads the run's scenario again, and so runs any Python file that the scenario names.
    """
    if results.swept:
        raise TraditaError(f"this folder {ONE_CELL_ONLY}")
    if replicate not in results.outcomes["replicate"].tolist():
        raise TraditaError(f"there is no replicate {replicate}")
    ranks, agents = (results.table(name, replicate=replicate) for name in ("ranks", "agents"))
    if agent is None:
        # Under overlapping ages, only this table has a child as that childhood ended.
        if results.has("final_grammars"):
            final = results.table("final_grammars", replicate=replicate, role="child")
            ranks, agents = (final, final) if len(final) else (ranks, agents)
        children = agents[agents["role"] == "child"]
        agent = (children if len(children) else agents)["agent"].iloc[-1]
    if (own := agents[agents["agent"] == agent]).empty:
        raise TraditaError(f"replicate {replicate} has no agent {agent}")
    with _unpacked(results) as folder:
        scenario = Scenario.load(folder)
        # The ranks are saved ones, so it does not matter whether the starting ranks were allowed.
        plan, language = scenario.set({"language.a_priori": None}).plan(), scenario.language.load()
    last = ranks.loc[ranks["agent"] == agent, "rank"].tail(len(plan.language.constraints)).tolist()
    if Learners(results).grammar_was_changed:
        kinds, final = results.manifest.grammars, results.table("final_grammars", role="child")
        if len(kinds) != 1 or agent not in final["agent"].tolist():
            raise TraditaError(
                "this run was changed on the way, so only its last children's theory and noise are "
                "on record, and only if they all agree"
            )
        return Grammar(language, ranks=last, **kinds[0])
    group = _born_into(plan, replicate, own.iloc[0])
    if group.settings.production == "corpus":
        raise TraditaError(f"agent {agent} speaks from the corpus, and has no grammar")
    return grammar_of(language, group, group.traits, last)


def _born_into(plan: Plan, replicate: int, first_seen: pd.Series) -> ResolvedGroup:
    """Find the group whose theory an agent keeps for life. A node may have a variant of it."""
    if first_seen["role"] == "teacher" and first_seen["agent"] > plan.teachers:
        if len({b.settings.theory for b in plan.child_groups}) > 1:
            raise TraditaError(
                "this agent was never measured as a child, so its theory is not on record"
            )
        return plan.child_groups[0]
    place = list(map(str, plan.wiring(replicate).nodes)).index(first_seen["node"])
    seated = plan.groups[plan.place_groups[place]]
    return next(b for b in (seated, *plan.groups) if b.settings.name == first_seen["group"])
