"""The learners of a study: their rows, the forms they say and the grammars they reach."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import networkx as nx
import numpy as np
import pandas as pd
lazy from scipy.special import ndtr

from tradita.agents.settings import GRAMMAR_KEYS
from tradita.environment.change.events import SCRIPT
from tradita.environment.measures.catalogue import TIMES
from tradita.language.theories import DEFAULT_Q, THEORIES
from tradita.scenarios.analysis.courses import mean_with_interval, with_time
from tradita.scenarios.analysis.design import RUN, Design
from tradita.scenarios.analysis.results import Results
from tradita.scenarios.analysis.statistics import by_cell
from tradita.scenarios.analysis.transmission import languages

RELIABLE = 0.95  # the share of evaluations in which a domination must hold
_MOST_JUDGED = 500  # learners from whom that share is worked out
LEAST_CHANGE = 0.05  # in a variant's probability, for it to be shown
VARIANT = ["input", "form"]


def first_replicate(table: pd.DataFrame) -> pd.DataFrame:
    return table[table["replicate"] == table["replicate"].min()]


def centres(results: Results, measure: str | None = None) -> pd.DataFrame:
    """Give each cell's `centre` with its interval: the mean, or for a time the median.

    A median that is empty lies beyond the `limit`, which is the longest that a run went on.
    """
    measure = measure or results.outcome
    table, swept = results.summary[results.summary["measure"] == measure], results.swept
    centre = "median" if measure in TIMES else "mean"
    names = {centre: "centre", f"{centre}_low": "low", f"{centre}_high": "high"}
    table = table[[*swept, *names, "censored"]].rename(columns=names).assign(limit=np.nan)
    if measure in TIMES:
        longest = {at: runs[measure].max() for at, runs in by_cell(results.outcomes, swept)}
        table["limit"] = [float(longest[at]) for at, _ in by_cell(table, swept)][: len(table)]
    return table.astype(dict.fromkeys(names.values(), float))


def as_generation_0(founders: pd.DataFrame, learners: Sequence[dict[str, Any]]) -> pd.DataFrame:
    """Give the founders' forms, without their errors where the learners make none.

    Otherwise a form that the grammar gained could seem to have fallen. `learners` holds the
    settings of their groups.
    """
    errorless = all(it.get("production") == "grammatical" and not it.get("slip") for it in learners)
    if errorless and "without_errors" in founders:  # format 1 has no such column
        founders = founders.assign(
            probability=founders["without_errors"].fillna(founders["probability"])
        )
    return founders.assign(generation=0)


class Learned(NamedTuple):
    """The last grammars of one group in one cell."""

    cell: tuple
    group: str
    ranks: pd.DataFrame  # learner × constraint
    settings: dict[str, Any]

    @property
    def theory(self) -> str | None:
        return self.settings.get("theory")

    @property
    def q(self) -> float:
        return self.settings.get("q", DEFAULT_Q)

    @property
    def typical(self) -> pd.Series:
        """The ranks of the learner nearest the mean. The mean itself may be nobody's grammar."""
        return self.ranks.iloc[((self.ranks - self.ranks.mean()) ** 2).sum(axis=1).argmin()]

    @property
    def is_hierarchy(self) -> bool:
        return "noise" in self.settings and bool(self.theory and THEORIES[self.theory].strict)

    def dominations(self) -> nx.DiGraph:
        """Join A to B where A outranks B reliably, over the learners and their evaluation noise."""
        noise = self.settings["noise"]
        names = self.ranks.mean().sort_values(ascending=False, kind="stable").index
        ranks = self.ranks[names].to_numpy()[:: -(-len(self.ranks) // _MOST_JUDGED)]
        graph = nx.DiGraph()
        graph.add_nodes_from(names)
        for k, higher in enumerate(names):
            lead = ranks[:, [k]] - ranks[:, k + 1 :]
            chance = ndtr(lead / (noise * np.sqrt(2))) if noise else (np.sign(lead) + 1) / 2
            graph.add_edges_from(
                (higher, lower) for lower in names[k + 1 :][chance.mean(axis=0) >= RELIABLE]
            )
        return graph


class Learners:
    """The learners' rows of a study's tables, each with its `group` and `time`."""

    def __init__(self, results: Results) -> None:
        self.results, self.swept = results, results.swept
        self.cells = [labels for labels, _ in by_cell(results.outcomes, self.swept)]
        self.design = (
            Design.of_table(results.design, self.swept)
            if results.has("design")
            else Design.of_scenario(results.settings, self.cells)
        )
        self.role = self.design.learning_role
        self.generations = int(results.agents["generation"].max())

    @cached_property
    def groups(self) -> list[str]:
        agents = self.results.agents
        return list(agents.loc[agents["role"] == self.role, "group"].unique())

    def who_learn(self, table: pd.DataFrame, *within: str) -> pd.DataFrame:
        """Drop the agents who never took anything in, except where all are such."""
        agents, member = self.results.agents, [*self.swept, "replicate", "agent"]
        heard = pd.MultiIndex.from_frame(agents.loc[agents["heard"] > 0, member].drop_duplicates())
        learns = pd.Series(pd.MultiIndex.from_frame(table[member]).isin(heard), table.index)
        some = learns.groupby([table[key] for key in ("replicate", *within)]).transform("any")
        return table[learns | ~some]

    @property
    def who(self) -> list[str]:
        """The columns that tell one body of learners from another."""
        return [*self.swept, *["group"] * (len(self.groups) > 1)]

    def who_is(self, grammar: Learned) -> tuple:
        return (*grammar.cell, grammar.group)[: len(self.who)]

    def inputs_of(self, grammar: Learned, inputs: Sequence[str]) -> list[str]:
        """Keep the inputs that a grammar was learned from, where each run has only one."""
        if not self.design.cells[grammar.cell].get(("language", ""), {}).get("random_input"):
            return list(inputs)
        if not self.results.has("curves"):
            return []
        rows = self.results.cell("curves", dict(zip(self.swept, grammar.cell, strict=True)))
        return list(first_replicate(rows)["input"].unique())

    @property
    def first_replicate_note(self) -> str:
        """Say so, if ranks are shown for one replicate only."""
        several = self.design.has_random_target and self.results.manifest.replicates > 1
        return "From the first replicate, as each has a target of its own. " * several

    @property
    def theories(self) -> list[str]:
        role = "children" if self.role == "child" else "teachers"
        return [] if self.grammar_was_changed else self.design.of_groups("theory", role)

    @property
    def time_label(self) -> str:
        return "Generation" if self.generations > 1 else "Round"

    def rows(self, name: str, role: str | None = None) -> pd.DataFrame:
        table = self.results.table(name)
        if "role" not in table:
            return with_time(table, self.swept)
        table = table[table["role"] == (role or self.role)]
        return with_time(table if "group" in table else self._with_group(table), self.swept)

    def _with_group(self, table: pd.DataFrame) -> pd.DataFrame:
        agents = self.results.agents
        agents = agents[agents["role"].isin(table["role"].head(1))]
        if agents["group"].nunique() == 1:
            return table.assign(group=agents["group"].iloc[0])
        member = [*self.swept, "replicate", "agent"]
        return table.merge(agents.drop_duplicates(member, keep="last")[[*member, "group"]])

    def at_ends(self, table: pd.DataFrame, *within: str) -> pd.DataFrame:
        """Keep each run's last moment, or with `within` = "generation" that of each generation."""
        moment = table["generation"].astype(np.int64) * 2**32 + table["round"]
        run = [table[key] for key in (*self.swept, "replicate", *within)]
        return table[moment == moment.groupby(run).transform("max")]

    @cached_property
    def grammars(self) -> list[Learned]:
        """Give the last grammars. Where each run has its own target, those of the first run."""
        ranks = self.at_ends(self.rows("ranks"))
        if self.design.parts("ages"):  # at the end, the children are of every age
            agents = self.results.agents.query("role == 'teacher' and heard > 0")
            grown = self.at_ends(self.rows("ranks", "teacher")).merge(
                agents[[*self.swept, "replicate", "agent"]].drop_duplicates()
            )
            ranks = grown if len(grown) else ranks
        else:
            ranks = self.who_learn(ranks, *self.swept, "group")
        if self.design.has_random_target:
            ranks = first_replicate(ranks)
        return list(self._by_group(ranks.dropna(subset="rank")))

    def _by_group(self, ranks: pd.DataFrame) -> Iterator[Learned]:
        for (*cell, group), rows in by_cell(ranks, [*self.swept, "group"]):
            table = rows.pivot(index=["replicate", "agent"], columns="constraint", values="rank")
            settings = self.design.group(tuple(cell), group)
            if self.grammar_was_changed:
                settings = {}
            yield Learned(tuple(cell), group, table[rows["constraint"].unique()], settings)

    @cached_property
    def grammar_was_changed(self) -> bool:
        """Whether an event or a script may have changed a theory or a noise on the way."""
        events = self.results.events["event"] if self.results.has("events") else pd.Series([""])
        planned = (event for listed in self.design.values(RUN, "events") for event in listed)
        keys = {key.rpartition(".")[2] for event in planned for key in event.get("set", ())}
        return bool(events.str.startswith(SCRIPT).any() or keys & set(GRAMMAR_KEYS))

    @property
    def has_history(self) -> bool:
        """Whether the forms of several generations were recorded."""
        return self.generations > 1 and self.results.has("forms") and len(self.groups) > 0

    @cached_property
    def spoken(self) -> pd.DataFrame:
        """The learners' rows of `forms`, after the founders' as generation 0.

        Where there are several groups of learners, the founders belong to none, and are left out.
        """
        spoken = self.rows("forms")
        if len(self.groups) > 1 or not self.results.has("founders"):
            return spoken
        group = self.groups[0]
        founders = (
            as_generation_0(rows, [self.design.group(cell, group)]).assign(group=group)
            for cell, rows in by_cell(self.results.founders, self.swept)
        )
        return pd.concat([*founders, spoken])

    @cached_property
    def variants(self) -> pd.DataFrame:
        """Each run's mean `probability` of a form given its input, by generation and group."""
        keys = [*self.swept, "group", "replicate", "generation", *VARIANT]
        table = self.spoken.groupby(keys, sort=False)["probability"].mean().reset_index()
        return table.assign(time=table["generation"])

    @cached_property
    def last_languages(self) -> pd.DataFrame | None:
        """Each `language`'s `share` of the last learners, if there are runs enough to tell."""
        if self.results.manifest.replicates < 20 or not self.results.has("forms"):
            return None
        forms = self.rows("forms")
        runs, inputs = forms.groupby([*self.swept, "replicate"]), forms["input"].nunique()
        if not 0 < inputs <= 12 or runs["input"].nunique().min() < inputs:
            return None
        last = forms[forms["generation"] == runs["generation"].transform("max")]
        tables = []
        for cell, rows in by_cell(languages(last, self.swept), self.swept):
            by_run = pd.crosstab(rows["replicate"], rows["language"], normalize="index")
            table = mean_with_interval(by_run.T).clip(0, 1).rename(columns={"mean": "share"})
            tables.append(table.reset_index().assign(**dict(zip(self.swept, cell, strict=True))))
        return pd.concat(tables, ignore_index=True)

    @cached_property
    def changing(self) -> pd.Series:
        """Give how far each variant's mean probability ranges, the widest first.

        An input's variants add up to 1, so the one that was commonest at first is left out.
        """
        means = self.variants.groupby([*VARIANT, *self.who, "generation"], sort=False)
        by_variant = means["probability"].mean().groupby(VARIANT, sort=False)
        span = by_variant.max() - by_variant.min()
        table = pd.DataFrame({"span": span, "first": by_variant.first()})[span >= LEAST_CHANGE]
        implied = table.groupby("input")["first"].idxmax()[table.groupby("input").size() > 1]
        return table.drop(implied)["span"].sort_values(ascending=False, kind="stable")
