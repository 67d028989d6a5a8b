"""Run a scenario: into memory, or into a folder that a stopped run can take up again."""

import logging
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import pyarrow as pa

from tradita.agents.engine.threads import Threads
from tradita.environment.plan import Plan
from tradita.environment.simulation import Simulation
from tradita.language.support.arguments import Count, FilePath, checked
from tradita.language.support.errors import TraditaError, some
from tradita.language.support.sections import one_of
from tradita.scenarios.analysis.results import Results, derived_names, derived_table
from tradita.scenarios.cells import Cell, idle_notes
from tradita.scenarios.running import warnings
from tradita.scenarios.running.executors import Deliver, Progress, run_here, run_on_cluster
from tradita.scenarios.running.jobs import Job, split
from tradita.scenarios.running.snapshot import fingerprint, snapshot
from tradita.scenarios.running.tables import TABLES, Tables, tables_of
from tradita.scenarios.scenario import Scenario
from tradita.scenarios.sources import Source, as_scenario
from tradita.scenarios.storage.folder import Folder, open_folder, read_files, refuse_if_no_room
from tradita.scenarios.storage.manifest import MANIFEST, Manifest
from tradita.scenarios.storage.saved_population import kinds_of_grammar
from tradita.scenarios.storage.table_files import FORMATS
lazy from tradita.environment.community import Community

log = logging.getLogger("tradita")
_LEAST_CSV_ROW = 25  # bytes, without the labels of its cell


class Study:
    """A scenario that has been read and checked, and cut into jobs."""

    def __init__(self, scenario: Source) -> None:
        self.scenario = scenario = as_scenario(scenario)
        self.cells = scenario.cells()
        self.files = snapshot(scenario, self.cells)
        self.jobs = split(self.cells, scenario.replicates)
        self.runs = len(self.cells) * scenario.replicates
        plan = self.cells[0].plan
        self.manifest = Manifest(
            name=scenario.name,
            fingerprint=fingerprint(self.files),
            swept=scenario.swept,
            replicates=scenario.replicates,
            total_frequency=_spoken_corpus(plan),
            grammars=kinds_of_grammar(plan.rehearsal[0]),
        )
        self._note([*idle_notes(self.cells, scenario.swept), *warnings.before_running(self.cells)])

    def _note(self, found: list[str]) -> None:
        self.manifest.notes += found
        for note in found:
            log.warning(note)

    def _execute(
        self,
        jobs: Sequence[Job],
        workers: int | None,
        scheduler: Any,
        deliver: Deliver,
        progress: Progress | None,
        folder: Folder | None = None,
    ) -> None:
        progress = progress or (lambda runs: None)
        progress(self.runs - sum(len(job.replicates) for job in jobs))
        if scheduler is None:
            run_here(self.cells, jobs, workers, deliver, progress, folder)
        elif jobs:
            run_on_cluster(self.cells, jobs, scheduler, deliver, progress)

    def in_memory(self, workers: int | None, scheduler: Any, progress: Progress | None) -> Results:
        parts: dict[int, Tables] = {}
        self._execute(
            self.jobs, workers, scheduler, lambda job, t, _: parts.update({job.number: t}), progress
        )
        tables = {}
        for name in TABLES:
            if found := [parts[k][name] for k in sorted(parts) if name in parts[k]]:
                tables[name] = pa.concat_tables(found, promote_options="default")
        results = Results(self.manifest, self.files, tables)
        self._note(warnings.after_running(self.cells, results.outcomes))
        return results

    def _least_bytes(self, format: str) -> float:
        """Reckon low, so as to refuse no run that would fit. One that may stop is not counted."""
        total = 0.0
        for labels, plan in self.cells:
            spelled = _LEAST_CSV_ROW + sum(len(str(label)) + 1 for label in labels.values())
            row = spelled if format == "csv" else 1
            test = plan.setup.convergence
            total += plan.rows * row * (not (test.stop or test.max_updates))
        return total * self.scenario.replicates

    def _is_scenario_of(self, folder: Path) -> bool:
        """Whether the scenario was loaded from this folder, and has not been changed since."""
        try:
            return self.scenario.settings() == Scenario.load(folder).settings()
        except TraditaError:
            return False

    def to_folder(
        self,
        out: Path,
        format: str | None,
        workers: int | None,
        scheduler: Any,
        progress: Progress | None,
    ) -> bool:
        """Run the jobs that are missing, and write the tables. False if it was complete already."""
        begun = Manifest.read(out) if (out / MANIFEST).is_file() else None
        format = one_of("format", format or (begun.table_format if begun else "csv"), FORMATS)
        if begun and begun.fingerprint != self.manifest.fingerprint and self._is_scenario_of(out):
            # A new snapshot of the folder's own scenario would have other paths, and so another
            # fingerprint.
            self.files = read_files(out)
            self.manifest.fingerprint = fingerprint(self.files)
        self.manifest.table_format, cores = format, Threads(workers).workers
        if not (begun and begun.complete):
            refuse_if_no_room(out, self._least_bytes(format))
        with open_folder(out, self.manifest, self.files) as folder:
            if folder.manifest.complete:
                log.warning(f"{out} already holds this run, so nothing was run again.")
                return False
            self.manifest = folder.manifest
            left = [job for job in self.jobs if not folder.has_part(job.number)]
            self._execute(
                left,
                workers,
                scheduler,
                lambda job, *part: folder.write_part(job.number, *part),
                progress,
                folder,
            )

            def gather(name: str) -> None:
                folder.write(name, folder.read_parts(name, len(self.jobs)))

            with ThreadPoolExecutor(cores) as pool:
                list(pool.map(gather, TABLES))
            self.manifest.tables = {
                name: self.manifest.tables[name] for name in TABLES if name in self.manifest.tables
            }
            outcomes = pa.Table.from_batches(
                folder.read_parts("outcomes", len(self.jobs))
            ).to_pandas()
            swept, report = self.scenario.swept, self.scenario.report
            for name in derived_names(outcomes, report):
                folder.write_whole(name, derived_table(name, outcomes, swept, report))
            self._note(warnings.after_running(self.cells, outcomes))
            folder.finish()
            return True


def _spoken_corpus(plan: Plan) -> float:
    """Count the corpus's tokens, if all the founders speak the whole of it."""
    spoken = all(g.settings.production == "corpus" for g in plan.groups if g.teacher)
    return float(plan.language.frequencies.sum()) * (
        spoken and not plan.setup.language.random_input
    )


@checked
def run(
    scenario: Source,
    out: FilePath | None = None,
    *,
    workers: Count | None = None,
    scheduler: Any = None,
    format: str | None = None,
    progress: Callable[[float], None] | None = None,
) -> Results:
    """Run every replicate of every cell. The same seed gives the same tables wherever they run.

    Parameters
    ----------
    scenario : Scenario, a dict of its settings, or whatever `Scenario.load` takes
    out : path, optional
        A folder for the results. Work goes there as it is finished, and the same call carries
        on after an interruption. By default everything stays in memory.
    workers : int, optional
        Cores to use. By default, all.
    scheduler : Dask client or address, optional
    format : {"csv", "parquet"}, optional
        By default "csv", or that of the run that is carried on.
    progress : function, optional
        It is called with each further number of runs that are done.

    Returns
    -------
    Results

    Examples
    --------
    >>> results = tradita.run(tradita.Scenario(language="coda.csv", replicates=3, rounds=5))
    >>> results.outcomes["replicate"].tolist()
    [1, 2, 3]
    """
    study = Study(scenario)
    if out is None:
        if format is not None:
            raise TraditaError("format: without `out`, nothing is written")
        return study.in_memory(workers, scheduler, progress)
    study.to_folder(Path(out), format, workers, scheduler, progress)
    return Results.load(out)


def results_of(model: Community) -> Results:
    """Return the tables of a model that was stepped by hand, as far as it has come.

    Parameters
    ----------
    model : Community

    Returns
    -------
    Results

    Examples
    --------
    >>> model = tradita.Community(tradita.Scenario(language="coda.csv"))
    >>> model.step()
    >>> tradita.results_of(model).agents["round"].tolist()
    [0, 0, 1, 1]
    """
    if not isinstance(getattr(model, "simulation", None), Simulation):
        raise TraditaError("model: should be a tradita.Community")
    plan, simulation = model.plan, model.simulation
    if not any(
        c["generation"][0] == simulation.generation for c in simulation.recorder.chunks["agents"]
    ):
        raise TraditaError("nothing has been measured in this generation yet")
    replicate = int(simulation.batch.replicates[0])
    scenario = Scenario(**plan.setup.settings(defaults=False), replicates=replicate)
    files = snapshot(scenario, [Cell({}, plan)])
    manifest = Manifest(
        "community", fingerprint(files), [], replicate, _spoken_corpus(plan),
        kinds_of_grammar(simulation.roster),
    )  # fmt: skip
    if changes := model.residents.script_changes:
        manifest.fingerprint = fingerprint(files | {"script": repr(changes).encode()})
        manifest.notes.append(
            f"This model was changed in a script, which {some(changes)}. So running its saved "
            "scenario does not give these results."
        )
    return Results(manifest, files, tables_of(simulation, {}, first=True))
