"""The results of a run: tidy tables, and what can be worked out from them."""

import reprlib
import tomllib
from collections.abc import Hashable
from dataclasses import replace
from functools import cached_property
from html import escape
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tradita.environment.measures.catalogue import START, TARGET_PROPERTIES, TIMES
from tradita.environment.measures.tables import plain
from tradita.language.support.arguments import Count, FilePath, checked
from tradita.language.support.errors import TraditaError, unknown
from tradita.language.support.sections import one_of
from tradita.scenarios.analysis import likelihood, statistics, transmission
from tradita.scenarios.analysis.contrasts import contrasts
from tradita.scenarios.analysis.fates import Fates, fates
from tradita.scenarios.analysis.likelihood import Likelihood
from tradita.scenarios.analysis.targets import hard_targets
from tradita.scenarios.analysis.variance import DRAWS, split_variance, splits_variance
from tradita.scenarios.report_settings import Report
from tradita.scenarios.storage import format_1
from tradita.scenarios.storage.excerpts import read_tables
from tradita.scenarios.storage.folder import (
    RESOLVED,
    SCENARIO,
    Files,
    holds_failed_save,
    open_folder,
    read_files,
    refuse_if_used,
)
from tradita.scenarios.storage.manifest import Manifest
from tradita.scenarios.storage.table_files import FORMATS

_ASKED_BY = {
    "utterances": "measure.utterances = true",
    "acquisition": "acquisition.threshold or acquisition.constraint",
    "curves": "a learner, and measure.sample above 0",
    "founders": "measure.forms, and measure.sample above 0",
    "network": "at most 200,000 edges",
    "corpus": "a language with frequencies, and measure.forms",
    "change": "several generations, and measure.sample above 0",
    "lineage": "several generations, or [ages]",
    "fitted": 'a group with ranks = "fitted"',
    **dict.fromkeys(("typology", "chains"), "[typology]"),
    "events": "[[events]], or a change by a script",
    "contrasts": "report.contrasts",
    "variance": f"several replicates, and two values in a sweep of each of {', '.join(DRAWS)}",
    "design": "a folder of format 2",
    "final_grammars": "a scenario with no sweep",
}


class Results:
    """The tables of a run. `agents`, `ranks`, `forms` and the others are DataFrames.

    Results come from `tradita.run`, `tradita.results_of` or `Results.load`.

    Parameters
    ----------
    manifest : Manifest
        What the folder's run.json holds.
    files : dict of str to bytes
        The scenario and its inputs.
    tables : dict of str to pyarrow.Table
    excerpt : str
        What was kept, if only part of a large folder was loaded.

    Examples
    --------
    >>> results = tradita.run(tradita.Scenario(language="coda.csv", rounds=2))
    >>> results.agents.query("role == 'child'")["heard"].tolist()
    [0, 100, 200]
    """

    def __init__(
        self, manifest: Manifest, files: Files, tables: dict[str, pa.Table], excerpt: str = ""
    ) -> None:
        self.manifest, self.files, self.excerpt = manifest, files, excerpt
        self._stored, self._tables = list(tables), dict(tables)
        self._frames: dict[str, pd.DataFrame] = {}
        if manifest.format_version == 1:
            self._tables |= format_1.missing_tables(manifest, self.settings, tables)

    @classmethod
    @checked
    def load(cls, folder: FilePath, most_rows: Count | None = None) -> Results:
        """Open a results folder. This runs none of the code in it.

        Parameters
        ----------
        folder : path
        most_rows : int, optional
            Cut large tables to the first replicates, and then to a share of the rounds and agents.
            `outcomes`, `summary` and `comparisons` always cover every run. The utterance log is
            left out.

        Returns
        -------
        Results

        Examples
        --------
        >>> _ = tradita.run(tradita.Scenario(language="coda.csv", rounds=2), "out")
        >>> len(tradita.Results.load("out").outcomes)
        1
        """
        folder = Path(folder)
        manifest = Manifest.read_complete(folder)
        files = read_files(folder)
        tables, excerpt = read_tables(
            folder, manifest, most_rows, lambda: cls(manifest, files, {}).settings
        )
        return cls(manifest, files, tables, excerpt)

    @checked
    def save(self, folder: FilePath, format: str = "csv") -> None:
        """Write the tables, the scenario and its inputs to a folder.

        Parameters
        ----------
        folder : path
            It must be new or empty.
        format : {"csv", "parquet"}

        Examples
        --------
        >>> results = tradita.run(tradita.Scenario(language="coda.csv", rounds=2))
        >>> results.save("saved")
        >>> Path("saved", "agents.csv").exists()
        True
        """
        format = one_of("format", format, FORMATS)
        if self.excerpt or self.manifest.tables.keys() - self._tables:
            kept = f"only {self.excerpt}" if self.excerpt else "no utterance log"
            raise TraditaError(f"these results hold {kept}. Load them whole to save them")
        if not holds_failed_save(Path(folder)):
            refuse_if_used(Path(folder))
        manifest = replace(self.manifest, table_format=format, complete=False, tables={})
        with open_folder(Path(folder), manifest, self.files) as opened:
            for name in dict.fromkeys([*self._stored, *derived_names(self.outcomes, self.report)]):
                opened.write_whole(name, self._arrow(name))
            opened.finish()

    def _arrow(self, name: str) -> pa.Table:
        if name not in self._tables and name in derived_names(self.outcomes, self.report):
            self._tables[name] = derived_table(name, self.outcomes, self.swept, self.report)
        if name in self._tables:
            return self._tables[name]
        if name in self.manifest.tables:
            raise TraditaError(f"the {name} table was left out. Load the folder without most_rows")
        if name not in _ASKED_BY:
            raise unknown("table", name, [*self._tables, *_ASKED_BY])
        raise TraditaError(f"this run has no {name} table; it needs {_ASKED_BY[name]}")

    @checked
    def has(self, name: str) -> bool:
        """Say whether a table was recorded, and has any rows.

        Parameters
        ----------
        name : str

        Returns
        -------
        bool

        Examples
        --------
        >>> results = tradita.run(tradita.Scenario(language="coda.csv", rounds=2))
        >>> results.has("forms"), results.has("utterances")
        (True, False)
        """
        return name in self._tables and len(self._tables[name]) > 0

    @checked
    def table(self, name: str, *columns: str, **where: Any) -> pd.DataFrame:
        """Return a table, or some of its columns and rows.

        Parameters
        ----------
        name : str
        *columns : str
            By default, all.
        **where
            Keep the rows that have these values.

        Returns
        -------
        DataFrame

        Examples
        --------
        >>> results = tradita.run(tradita.Scenario(language="coda.csv", rounds=2))
        >>> results.table("ranks", "constraint", "rank", role="child", round=0)
          constraint   rank
        0      *Coda  100.0
        1   *Complex  100.0
        2        Max  100.0
        """
        whole = not (columns or where)
        if name in self._frames and whole:
            return self._frames[name]
        table = self._arrow(name)
        for column in *columns, *where:
            if column not in table.column_names:
                raise unknown("column", column, table.column_names)
        table = table.select(list(dict.fromkeys([*columns, *where]))) if columns else table
        for column, value in where.items():
            try:
                table = table.filter(pc.field(column) == value)
            except pa.ArrowException, TypeError, OverflowError:
                raise TraditaError(f"{column} cannot be {reprlib.repr(value)}") from None
        table = table.select(columns or table.column_names)
        frame = table.cast(plain(table.schema)).to_pandas()
        return self._frames.setdefault(name, frame) if whole else frame

    agents = property(lambda self: self.table("agents"), doc="Each agent at each measured round.")
    ranks = property(lambda self: self.table("ranks"), doc="Ranks at each measured round.")
    forms = property(lambda self: self.table("forms"), doc="Speech at each generation's end.")
    founders = property(lambda self: self.table("founders"), doc="The first teachers' speech.")
    corpus = property(lambda self: self.table("corpus"), doc="The language's counts of forms.")
    design = property(lambda self: self.table("design"), doc="The settings that acted.")
    fitted = property(lambda self: self.table("fitted"), doc="Ranks fitted to the corpus.")
    typology = property(lambda self: self.table("typology"), doc="The languages, spelled out.")
    chains = property(lambda self: self.table("chains"), doc="Languages' shares by generation.")
    change = property(lambda self: self.table("change"), doc="jsd_change in each generation.")
    lineage = property(lambda self: self.table("lineage"), doc="Who followed whom.")
    final_grammars = property(lambda self: self.table("final_grammars"), doc="What is handed on.")
    curves = property(lambda self: self.table("curves"), doc="Learning curves for each input.")
    acquisition = property(lambda self: self.table("acquisition"), doc="Times and orders.")
    utterances = property(lambda self: self.table("utterances"), doc="The utterance log.")
    events = property(lambda self: self.table("events"), doc="What was changed, and when.")
    network = property(lambda self: self.table("network"), doc="The first replicate's last edges.")
    outcomes = property(lambda self: self.table("outcomes"), doc="One row for each run.")
    summary = property(lambda self: self.table("summary"), doc="Statistics for each cell.")
    comparisons = property(lambda self: self.table("comparisons"), doc="Paired tests.")
    contrasts = property(lambda self: self.table("contrasts"), doc="The tests that were planned.")
    variance = property(lambda self: self.table("variance"), doc="Variance by source of chance.")

    @property
    def swept(self) -> list[str]:
        """The columns that tell the cells apart."""
        return self.manifest.swept

    @property
    def teaches_corpus(self) -> bool:
        """Whether the first teachers spoke from the corpus, and it was recorded."""
        return bool(self.manifest.total_frequency) and self.has("corpus")

    @property
    def lacks_agents(self) -> bool:
        """Whether this is an excerpt that leaves some agents out."""
        return "one agent in" in self.excerpt

    @property
    def notes(self) -> list[str]:
        """What the run told its user."""
        return self.manifest.notes

    @property
    def settings_text(self) -> str:
        """The same as `settings`, in TOML."""
        return self.files.get(RESOLVED, self.files[SCENARIO]).decode(errors="replace")

    @cached_property
    def settings(self) -> dict[str, Any]:
        """The scenario that was run, with its defaults spelled out, as nested dicts."""
        try:
            settings = tomllib.loads(self.settings_text)
            Report.checked(settings.get("report", {}))
        except (tomllib.TOMLDecodeError, TraditaError) as error:
            raise TraditaError(f"the saved scenario is damaged ({error})") from None
        return settings

    @property
    def outcome(self) -> str:
        """The measure that `comparisons` is about."""
        return self.report.outcome.column

    @cached_property
    def report(self) -> Report:
        """The scenario's `[report]`."""
        return Report.checked(self.settings.get("report", {}))

    @property
    def first_cell(self) -> dict[str, Any]:
        """The first cell's value of each swept key."""
        return {key: self.outcomes[key].iloc[0] for key in self.swept}

    @checked
    def cell(self, name: str, labels: dict[str, Any] | None = None) -> pd.DataFrame:
        """Return one cell's part of a table.

        Parameters
        ----------
        name : str
        labels : dict, optional
            A value for each swept key. `first_cell` is such a dict.

        Returns
        -------
        DataFrame

        Examples
        --------
        >>> sweep = {"children.plasticity": [0.01, 1]}
        >>> results = tradita.run(tradita.Scenario(language="coda.csv", replicates=5, sweep=sweep))
        >>> len(results.cell("outcomes", {"children.plasticity": 1}))
        5
        """
        table, labels = self.table(name), labels or {}
        for key, value in labels.items():
            if key not in self.swept:
                raise unknown("swept key", key, self.swept)
            if not isinstance(value, Hashable) or value not in set(self.outcomes[key]):
                raise unknown(f"value of {key}", value, map(str, self.outcomes[key].unique()))
            table = table[table[key] == value]
        if missing := [key for key in self.swept if key not in labels]:
            raise TraditaError(
                f"these results hold a sweep. Say which cell, by a value of {missing[0]}"
            )
        return table

    @checked
    def compare(self, measure: str) -> pd.DataFrame:
        """Test each two cells that differ in one key, replicate against the same replicate.

        Parameters
        ----------
        measure : str
            A column of `outcomes`.

        Returns
        -------
        DataFrame
            Like `comparisons`.

        Examples
        --------
        >>> sweep = {"children.plasticity": [0.01, 1]}
        >>> results = tradita.run(tradita.Scenario(language="coda.csv", replicates=5, sweep=sweep))
        >>> results.compare("updates")[["a", "b", "pairs"]]
              a    b  pairs
        0  0.01  1.0      5
        """
        if measure not in (known := self.outcomes.columns.drop(self.swept)):
            raise unknown("measure", measure, known)
        if measure in TIMES and self.outcomes[measure].isna().all():
            raise TraditaError(
                'no time was tested for. Run again with convergence.test = "round" or "update"'
            )
        return statistics.compare(self.outcomes, self.swept, measure)

    def hard_targets(self) -> pd.DataFrame:
        """Say what goes with a high outcome among the targets, in a study with `[draws]`.

        Returns
        -------
        DataFrame
            For each `property` of a target: its mean among the `hardest` fifth and the `others`,
            and the `difference`, with its 95% interval and test.

        Examples
        --------
        >>> teachers = {"ranks": "random", "noise": 0, "annealing": {}}
        >>> study = tradita.Scenario(language="stress", teachers=teachers, draws={}, replicates=20)
        >>> "target_entropy" in set(tradita.run(study).hard_targets()["property"])
        True
        """
        if not set(TARGET_PROPERTIES) <= set(self.outcomes):
            raise TraditaError("the targets were not described. Run again with a table [draws]")
        ranks = self.table("ranks", role="teacher", generation=1)
        return hard_targets(self.outcomes, ranks, self.swept, self.outcome)

    @cached_property
    def languages(self) -> pd.DataFrame:
        """Each agent's language at each generation's end: the likeliest form for each input."""
        return transmission.languages(self.forms, self.swept)

    @checked
    def transitions(self, labels: dict[str, Any] | None = None) -> transmission.Transitions:
        """Estimate how often a teacher of one language is followed by a teacher of another.

        Parameters
        ----------
        labels : dict, optional
            In a sweep, the cell.

        Returns
        -------
        Transitions
            `counts`, and the `matrix` of shares. Its `stationary` distribution is empty unless the
            chains are seen to have no memory; `check` says what was found.

        Examples
        --------
        >>> scenario = tradita.Scenario(language="irregular", generations=5, rounds=5)
        >>> tradita.run(scenario).transitions().counts.to_dict()
        {'A': {'A': 4}}
        """
        labelled = transmission.languages(self.cell("forms", labels), [])
        return transmission.transitions(labelled, self.cell("agents", labels))

    @checked
    def fates(self, generation: Count | None = None) -> Fates:
        """Say what became of each language of the typology, in the chains that started from it.

        Parameters
        ----------
        generation : int, optional
            By default, the last.

        Returns
        -------
        Fates
            The tables `languages`, `flows` and `differences`.

        Examples
        --------
        >>> scenario = tradita.Scenario(language="coda.csv", typology={}, generations=2, rounds=5)
        >>> tradita.run(scenario).fates().languages["stability"].tolist()
        [1.0, 1.0, 1.0]
        """
        if START not in self.swept:
            raise TraditaError("these results are not of chains from each language. See [typology]")
        return fates(self.chains, self.typology, self.swept, generation)

    @checked
    def fit(self, labels: dict[str, Any] | None = None) -> pd.DataFrame:
        """Set what the last children learned beside the corpus, and beside the founders' speech.

        Parameters
        ----------
        labels : dict, optional
            In a sweep, the cell.

        Returns
        -------
        DataFrame
            `input`, `form`, `input_share`, and the form's probability as `observed` in the corpus,
            as `learned`, and among the `founders`. With no corpus, `observed` is empty.

        Examples
        --------
        >>> tradita.run("coda.csv").fit()[["form", "observed", "learned"]].head(2).round(1)
          form  observed  learned
        0  pat       0.9      0.9
        1   pa       0.1      0.1
        """
        children = self.cell("forms", labels).query("role == 'child'")
        grown = self.cell("lineage", labels) if self.has("lineage") else None
        # Only under overlapping ages does a child grow up at its own node.
        if grown is not None and (grown["node"] == grown["child_node"]).any():
            last = grown.drop_duplicates(["replicate", "node"], keep="last")
            children = children.merge(last[["replicate", "agent"]])
        else:
            children = children[children["generation"] == children["generation"].max()]
        return likelihood.fit(children, self.cell("founders", labels), self._corpus(labels))

    def _corpus(self, labels: dict[str, Any] | None) -> pd.DataFrame:
        if self.has("corpus"):
            return self.cell("corpus", labels)
        return pd.DataFrame({"input": [], "form": [], "count": []}).astype(
            {"input": str, "form": str}
        )

    @checked
    def likelihood(self, labels: dict[str, Any] | None = None) -> Likelihood:
        """Score the corpus under the last children's mean speech.

        Parameters
        ----------
        labels : dict, optional
            In a sweep, the cell. By default the first.

        Returns
        -------
        Likelihood
            `log_likelihood`, the number of `tokens`, and how many of them are `missed`: of forms
            that the children never produced. One such token makes it minus infinity.

        Examples
        --------
        >>> round(tradita.run("coda.csv").likelihood().tokens)
        130
        """
        labels = labels or self.first_cell
        if (corpus := self._corpus(labels)).empty:
            raise TraditaError(
                "no corpus was recorded. A likelihood needs a language with frequencies, and "
                "measure.forms"
            )
        return likelihood.likelihood(self.fit(labels), corpus)

    def __repr__(self) -> str:
        sizes = ", ".join(f"{name} ({len(table):,})" for name, table in self._tables.items())
        return f"<Results of {self.manifest.name}: {sizes}>"

    def _repr_html_(self) -> str:
        notes = "".join(f"<p>{escape(note)}</p>" for note in self.notes)
        table = self.summary.dropna(axis=1, how="all").to_html(index=False, na_rep="", max_rows=60)
        return f'<div class="tex2jax_ignore mathjax_ignore">{notes}{table}</div>'


def derived_names(outcomes: pd.DataFrame, report: Report) -> list[str]:
    """Name the tables that are worked out from a study's outcomes."""
    further = {"contrasts": report.contrasts, "variance": splits_variance(outcomes)}
    return ["summary", "comparisons", *filter(further.get, further)]


def derived_table(name: str, outcomes: pd.DataFrame, swept: list[str], report: Report) -> pa.Table:
    outcome = report.outcome.column
    table = {
        "summary": lambda: statistics.summarise(outcomes, swept),
        "comparisons": lambda: statistics.compare(outcomes, swept, outcome),
        "contrasts": lambda: contrasts(outcomes, swept, report),
        "variance": lambda: split_variance(outcomes, swept, outcome),
    }[name]()
    made = pa.Table.from_pandas(table, preserve_index=False).replace_schema_metadata()
    return made.cast(
        pa.schema(
            (f.name, pa.string() if pa.types.is_null(f.type) else f.type) for f in made.schema
        )
    )
