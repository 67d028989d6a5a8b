"""report.html, one self-contained page, and each of its figures as PNG and PDF."""

import base64
import io
import textwrap
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
import pandas as pd
import pyarrow as pa
from matplotlib import rc_context

from tradita import wording
from tradita.answers import answer_listings, answers_in_words
from tradita.environment.measures.catalogue import START
from tradita.language.support.arguments import FilePath, checked
from tradita.language.support.errors import TraditaError
from tradita.language.support.files import already_exists, reported, write_file
from tradita.plots import answers, community, generations, network, sweeps, typology
from tradita.plots.style import QUIET, Plot, cell_name
from tradita.scenarios.analysis.results import Results
from tradita.scenarios.analysis.variance import splits_variance
from tradita.scenarios.storage.folder import refuse_if_used
from tradita.scenarios.storage.manifest import MANIFEST, Manifest, software
from tradita.scenarios.storage.table_files import write_table
from tradita.wording import Listing

REPORT = "report.html"
_LISTED_ROWS, _DPI = 400, 150

_OF_TYPOLOGIES = (typology.fates, typology.flows)
_OF_OUTCOMES = (  # never cut
    *(*_OF_TYPOLOGIES, answers.contrasts, answers.variance),
    *(sweeps.outcome, sweeps.heatmap, sweeps.survival),
)
_OF_ALL_CELLS = (
    *_OF_OUTCOMES,
    *(generations.groups, generations.shares, generations.drift),
    *(sweeps.progress, generations.preferences),
)
_OF_ONE_CELL = (
    *(generations.transitions, community.jsd, network.graph, community.ranks),
    *(community.curves, community.fit),
)


class Text(NamedTuple):
    """What a page begins with."""

    heading: str
    subheading: str
    findings: Sequence[str]
    notes: Sequence[str]


def _plots(results: Results) -> Iterator[tuple[str, Plot]]:
    first = results.settings.get("report", {}).get("figure")
    cell = cell_name(results.swept, list(results.first_cell.values()))
    chosen: Sequence[Callable[[Results], Plot | None]] = _OF_ALL_CELLS + _OF_ONE_CELL
    # In these two, other figures would show a few of the many cells as if they were the study.
    if START in results.swept:
        chosen = _OF_TYPOLOGIES
    elif splits_variance(results.outcomes):
        chosen = [answers.variance]
    for draw in sorted(chosen, key=lambda draw: draw.__name__ != first):
        if not (plot := draw(results)):
            continue
        # A figure may travel alone, so it says itself if it shows only part of the results.
        limits = []
        if cell and draw in _OF_ONE_CELL:
            limits.append(f"For the cell {cell}")
        if results.excerpt and draw not in _OF_OUTCOMES:
            limits.append(f"From {results.excerpt}")
            plot = plot._replace(caption=f"{plot.caption} To draw every row, use report --all.")
        if limits:
            title = textwrap.fill(". ".join(limits), 70)  # clear of the legend
            plot.figure.suptitle(title, x=0.01, ha="left", fontsize=9, color=QUIET)
        yield draw.__name__, plot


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
    return {name: plot.figure for name, plot in _plots(results)}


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
    listings = wording.fit_listings(results) + wording.typology_listings(results)
    listings += answer_listings(results)
    if len(results.outcomes) > 1:
        listings.append(wording.outcome_listing(results))
    planned = results.report.contrasts or splits_variance(results.outcomes)
    if results.manifest.replicates > 1 and len(results.comparisons) and not planned:
        listings.append(wording.comparison_listing(results))
    everything = results.summary.dropna(axis=1, how="all")
    if results.manifest.replicates == 1:
        everything = results.summary[[*results.swept, "measure", "median"]].rename(
            columns={"median": "value"}
        )
    listings.append(
        Listing(everything, "All measures", "The learners' means at the end of each run.")
    )
    plots = dict(_plots(results))
    if not overwrite:
        _refuse_others_files(results, Path(folder), list(plots))
    sections: list[Plot | Listing] = [*plots.values()]
    lead = sum(draw.__name__ in plots for draw in _OF_ALL_CELLS) or len(plots)
    sections[lead:lead] = listings[:-1]
    heading = results.settings.get("question") or results.manifest.name
    sections.append(listings[-1])
    extent, findings = (
        wording.extent(results),
        wording.findings(results) + answers_in_words(results),
    )
    return write_page(
        Path(folder), Text(heading, extent, findings, results.notes), plots, sections, results
    )


def _refuse_others_files(results: Results, folder: Path, figures: list[str]) -> None:
    page, fingerprint = folder / REPORT, results.manifest.fingerprint
    own_folder = (folder / MANIFEST).is_file() and Manifest.read(folder).fingerprint == fingerprint
    if page.is_file():
        text = page.read_bytes()
        unmarked = own_folder and results.manifest.format_version == 1 and b"<h2>Settings" in text
        if not (unmarked or fingerprint.encode() in text):
            raise already_exists(page)
    elif not own_folder:
        for name, suffix in product(figures, (".png", ".pdf")):
            if (path := folder / "figures" / (name + suffix)).exists():
                raise already_exists(path)


def write_page(
    folder: Path, text: Text, plots: Mapping[str, Plot], sections: Sequence[Plot | Listing],
    results: Results | None = None,
) -> Path:  # fmt: skip
    with reported(folder):
        (folder / "figures").mkdir(parents=True, exist_ok=True)
    images = {id(plot): _save(plot, folder / "figures" / name) for name, plot in plots.items()}
    template = jinja2.Template(
        Path(__file__).with_name("report.html.jinja").read_text("utf-8"), autoescape=True
    )
    page = template.render(
        **dict(zip(text._fields, text, strict=True)),
        fingerprint=results.manifest.fingerprint if results else "",
        sections=[images[id(s)] if isinstance(s, Plot) else _table(s) for s in sections],
        settings=results.settings_text if results else "",
        software=results.manifest.software if results else software(),
    )
    write_file(folder / REPORT, page.encode(), overwrite=True)
    return folder / REPORT


def check_folder(folder: Path, mark: str, overwrite: bool) -> None:
    """Refuse a folder with files, unless they may go: those of the command that writes `mark`."""
    if folder.is_file():
        raise TraditaError(f"{folder} is a file. Name a folder")
    if not (folder / mark).is_file():
        refuse_if_used(folder)
    elif not overwrite:
        raise already_exists(folder)


def write_tables(folder: Path, tables: Mapping[str, pd.DataFrame]) -> None:
    """Write each table that has rows as CSV. An earlier file must not pass for an empty one."""
    with reported(folder):
        folder.mkdir(parents=True, exist_ok=True)
        for name, table in tables.items():
            if len(table):
                arrow = pa.Table.from_pandas(table, preserve_index=False)
                write_table(folder / f"{name}.csv", arrow.schema, arrow.to_batches())
            else:
                (folder / f"{name}.csv").unlink(missing_ok=True)


def _save(plot: Plot, stem: Path) -> dict[str, Any]:
    png, pdf = io.BytesIO(), io.BytesIO()
    # Journals ask for TrueType. Names in a script that the font lacks still stand in the tables.
    with rc_context({"pdf.fonttype": 42}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        plot.figure.savefig(png, format="png", dpi=_DPI, pil_kwargs={"compress_level": 3})
        plot.figure.set_layout_engine("none")  # it is laid out now
        plot.figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
    for suffix, picture in (".png", png), (".pdf", pdf):
        write_file(stem.with_suffix(suffix), picture.getvalue(), overwrite=True)
    image = base64.b64encode(png.getvalue()).decode()
    width = round(100 * plot.figure.get_figwidth())
    return {"title": plot.title, "caption": plot.caption, "image": image, "width": width}


def _table(listing: Listing) -> dict[str, Any]:
    table = listing.table
    cut = f" The first {_LISTED_ROWS} of {len(table):,} rows." * (len(table) > _LISTED_ROWS)
    return {
        "title": listing.title,
        "caption": listing.caption + cut,
        "columns": [(name, table[name].dtype.kind in "if") for name in table],
        "rows": [
            [wording.cell_text(value, listing.decimals) for value in row]
            for row in table.head(_LISTED_ROWS).itertuples(index=False)
        ],
    }
