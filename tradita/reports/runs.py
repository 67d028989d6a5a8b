"""The report of a run: which figures and tables it has, and in which order."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

from tradita.environment.measures.catalogue import START
from tradita.language.support.arguments import FilePath, checked
from tradita.language.support.files import already_exists
from tradita.pictures import Makers, finished, pictures
from tradita.plots import answers, community, courses, generations, hasse, network, sweeps, typology
from tradita.plots.style import Plot
from tradita.reports import grammars, listings, measures, methods, settings
from tradita.reports.answers import answer_listings
from tradita.reports.document import REPORT, SUFFIXES, Head, Prose, Section, write_page
from tradita.reports.findings import extent, findings
from tradita.reports.simulated import simulated
from tradita.scenarios.analysis.learners import Learners
from tradita.scenarios.analysis.results import Results
from tradita.scenarios.analysis.variance import splits_variance
from tradita.scenarios.storage.manifest import MANIFEST, Manifest
from tradita.wording import Listing

_OF_TYPOLOGIES = (typology.fates, typology.flows)
_OF_OUTCOMES = (  # these always cover every run
    *(*_OF_TYPOLOGIES, answers.contrasts, answers.variance),
    *(sweeps.outcome, sweeps.heatmap, sweeps.survival),
)
_OF_LEARNERS = (
    *(courses.groups, generations.shares, generations.variants, generations.drift),
    *(network.spread, generations.transitions, generations.preferences, courses.progress),
    *(community.jsd, network.graph, community.fit, courses.curves, courses.ranks, hasse.hasse),
)


def _plot(draw: Callable[[Learners], Plot | None], learners: Learners) -> Plot | None:
    plot, excerpt = draw(learners), learners.results.excerpt
    if not plot or not excerpt or draw in _OF_OUTCOMES:
        return plot
    return plot._replace(
        caption=f"{plot.caption} To draw every row, use report --all.",
        left_out=f"From {excerpt}. {plot.left_out}",
    )


def _makers(learners: Learners) -> Makers:
    results, first = learners.results, learners.results.report.figure
    every: Sequence[Callable[[Learners], Plot | None]] = _OF_OUTCOMES + _OF_LEARNERS
    chosen = every
    # In these two, other figures would show a few of the many cells as if they were the study.
    if START in results.swept:
        chosen = _OF_TYPOLOGIES
    elif splits_variance(results.outcomes):
        chosen = [answers.variance]
    asked = [draw for draw in every if draw.__name__ == first]
    return {draw.__name__: partial(_plot, draw, learners) for draw in (*asked, *chosen)}


@checked
def figures(results: Results) -> dict[str, Any]:
    """Draw the figures that suit these results.

    Parameters
    ----------
    results : Results

    Returns
    -------
    dict of str to matplotlib.figure.Figure

    Examples
    --------
    >>> results = tradita.run(tradita.Scenario(language="coda.csv", rounds=2))
    >>> tradita.figures(results)["jsd"].savefig("jsd.pdf")
    """
    plots = {name: make() for name, make in _makers(Learners(results)).items()}
    return {name: finished(plot).figure for name, plot in plots.items() if plot}


@checked
def write_report(results: Results, folder: FilePath, *, overwrite: bool = False) -> Path:
    """Write report.html, and each of its figures as PNG and PDF.

    Parameters
    ----------
    results : Results
    folder : path
    overwrite : bool
        Whether to replace other files. An earlier report of the same results is always replaced.

    Returns
    -------
    Path
        The page.

    Examples
    --------
    >>> results = tradita.run(tradita.Scenario(language="coda.csv", rounds=2))
    >>> tradita.write_report(results, "report").name
    'report.html'
    """
    return write_run_report(Learners(results), Path(folder), overwrite)


def write_run_report(learners: Learners, folder: Path, overwrite: bool, cores: int = 1) -> Path:
    """More `cores` fork the process, which is safe only where it runs no threads of a user's."""
    results = learners.results
    plots = {it.name: it for it in pictures(_makers(learners), cores)}
    asked = results.report.figure
    if not overwrite:
        _refuse_others_files(results, folder, list(plots))
    absent = f"report.figure asks for {asked}, but these results have nothing for it to show."
    notes = results.notes + [absent] * bool(asked and asked not in plots)
    leading = {asked, *(draw.__name__ for draw in _OF_OUTCOMES)}
    sections: list[Section] = [
        Prose("What was simulated", [simulated(learners)]),
        Prose("What was found", findings(learners), notes),
        Prose("Methods", [methods.methods(learners)]),
        measures.key_to_measures(learners),
        *(plot for name, plot in plots.items() if name in leading),
        *_statistics(learners),
        *(plot for name, plot in plots.items() if name not in leading),
        *_grammars(learners),
        *listings.fit_listings(results),
        *listings.measure_listings(results),
        settings.settings_listing(learners),
    ]
    manifest, question = results.manifest, results.settings.get("question")
    head = Head(question or manifest.name, extent(results), manifest.software, manifest.fingerprint)
    shown = [it for it in sections if not (isinstance(it, Listing) and it.table.empty)]
    return write_page(folder, head, shown, [it.__name__ for it in _OF_OUTCOMES + _OF_LEARNERS])


def _statistics(learners: Learners) -> Iterator[Listing]:
    results = learners.results
    yield from listings.typology_listings(results)
    yield from answer_listings(learners)
    if len(results.outcomes) > 1:
        yield listings.outcome_listing(results)
    planned = results.report.contrasts or splits_variance(results.outcomes)
    if results.manifest.replicates > 1 and len(results.comparisons) and not planned:
        yield listings.comparison_listing(learners)


def _grammars(learners: Learners) -> list[Section]:
    if START in learners.swept or splits_variance(learners.results.outcomes):
        return []
    return [*grammars.grammar_listings(learners), *grammars.tableaux(learners)]


def _refuse_others_files(results: Results, folder: Path, figures: list[str]) -> None:
    page, fingerprint = folder / REPORT, results.manifest.fingerprint
    own_folder = (folder / MANIFEST).is_file() and Manifest.read(folder).fingerprint == fingerprint
    if page.is_file():
        text = page.read_bytes()
        unmarked = own_folder and results.manifest.format_version == 1 and b"<h2>Settings" in text
        if not (unmarked or fingerprint.encode() in text):
            raise already_exists(page)
    elif not own_folder:
        for name, suffix in product(figures, SUFFIXES):
            if (path := folder / "figures" / (name + suffix)).exists():
                raise already_exists(path)
