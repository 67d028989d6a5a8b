"""report.html, one self-contained page, and each of its figures as PNG and PDF."""

import base64
import io
import logging
import re
import sys
import textwrap
import warnings
from collections.abc import Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
import pandas as pd
import pyarrow as pa
from matplotlib import rc_context

from tradita.language.display import Drawing
from tradita.language.support.errors import TraditaError
from tradita.language.support.files import already_exists, reported, write_file
from tradita.plots.names import set_fonts
from tradita.plots.style import Plot
from tradita.scenarios.storage.folder import refuse_if_used
from tradita.scenarios.storage.manifest import software
from tradita.scenarios.storage.table_files import write_table
from tradita.wording import Listing, cell_text, listed, shown

REPORT = "report.html"
_LISTED_ROWS, _DPI = 400, 150
# It lists each table of a font that a PDF has no use for.
logging.getLogger("fontTools.subset").setLevel(logging.ERROR)
_LINKED = (".csv", ".parquet", ".toml", ".json")
_NUMBER = re.compile(r"(> )?[-+]?[\d,.]+(e[-+]?\d+)?%?( \(.*\))?|")


class Prose(NamedTuple):
    title: str
    paragraphs: Sequence[str]
    notes: Sequence[str] = ()


class Tableaux(NamedTuple):
    drawings: Mapping[str, Sequence[Drawing]]  # by whose they are
    title: str
    caption: str


class Head(NamedTuple):
    """What a page is called, and what made it."""

    heading: str
    subheading: str = ""
    software: Mapping[str, str] | None = None
    fingerprint: str = ""


Section = Prose | Plot | Listing | Tableaux


def finished(plot: Plot) -> Plot:
    """Give a figure its fonts. It may travel alone, so it says itself what it leaves out."""
    left_out = plot.left_out
    if missing := set_fonts(plot.figure):
        left_out += "Letters that no font on this machine has are given by their codes. "
        letters = listed(f"{letter} (U+{ord(letter):04X})" for letter in missing)
        advice = f" Install a font that has {letters}, such as one of Noto's, and draw it again."
        plot = plot._replace(caption=plot.caption + advice)
    if left_out:
        note = textwrap.fill(left_out, 125)
        plot.figure.suptitle(note, x=0.01, ha="left", fontsize=7.5, color="#555555")
        plot.figure.set_figheight(plot.figure.get_figheight() + 0.13 * (note.count("\n") + 1))
        set_fonts(plot.figure)
    return plot._replace(caption=f"{plot.caption} {left_out}".strip(), left_out=left_out)


def picture(plot: Plot, format: str) -> bytes:
    options: dict[str, Any] = {
        "png": {"pil_kwargs": {"compress_level": 3}},
        "pdf": {"metadata": {"CreationDate": None}},
    }
    with rc_context({"pdf.fonttype": 42}):  # journals ask for TrueType
        plot.figure.savefig(
            drawn := io.BytesIO(), format=format, dpi=_DPI, **options.get(format, {})
        )
    plot.figure.set_layout_engine("none")  # it is laid out now
    return drawn.getvalue()


def write_page(
    folder: Path, head: Head, plots: Mapping[str, Plot], sections: Sequence[Section], cores: int = 1
) -> Path:
    """Write the page. `plots` names the figures among its sections."""
    with reported(folder):
        (folder / "figures").mkdir(parents=True, exist_ok=True)
        files = sorted(path.name for path in folder.iterdir() if path.suffix in _LINKED)
    figures = {
        id(plot): _save(plot, folder / "figures" / name, *drawn)
        for (name, plot), drawn in zip(
            plots.items(), _pictures([*plots.values()], cores), strict=True
        )
    }
    template = jinja2.Template(
        Path(__file__).with_name("page.html.jinja").read_text("utf-8"), autoescape=True
    )
    page = template.render(
        head=head._replace(software=head.software or software()),
        sections=[
            (type(s).__name__, figures.get(id(s)) or (_table(s) if isinstance(s, Listing) else s))
            for s in sections
        ],
        files=files,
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


_inherited: list[Plot] = []  # by the processes that draw


def _png_and_pdf(plot: Plot | int) -> tuple[bytes, bytes]:
    plot = _inherited[plot] if isinstance(plot, int) else plot
    return picture(plot, "png"), picture(plot, "pdf")


def _pictures(plots: list[Plot], cores: int) -> list[tuple[bytes, bytes]]:
    """Matplotlib holds the interpreter, so only forked processes can draw side by side."""
    if min(cores, len(plots)) < 2 or sys.platform != "linux":
        return list(map(_png_and_pdf, plots))
    _inherited[:] = plots
    # The other threads are idle workers, which hold no lock.
    with (
        warnings.catch_warnings(action="ignore", category=DeprecationWarning),
        ProcessPoolExecutor(min(cores, len(plots)), get_context("fork")) as pool,
    ):
        return list(pool.map(_png_and_pdf, range(len(plots))))


def _save(plot: Plot, stem: Path, png: bytes, pdf: bytes) -> dict[str, Any]:
    for suffix, content in (".png", png), (".pdf", pdf):
        write_file(stem.with_suffix(suffix), content, overwrite=True)
    image = base64.b64encode(png).decode()
    return {"title": plot.title, "caption": plot.caption, "image": image, "name": stem.name}


def _table(listing: Listing) -> dict[str, Any]:
    table = listing.table
    cut = f" The first {_LISTED_ROWS} of {len(table):,} rows." * (len(table) > _LISTED_ROWS)
    rows = [
        [cell_text(value, listing.decimals) for value in row]
        for row in table.head(_LISTED_ROWS).itertuples(index=False)
    ]
    return {
        "title": listing.title,
        "caption": listing.caption + cut,
        # A title may break after each of its parts, so that the table fits the page.
        "titles": [re.split(r"(?<=[_.])(?=\D)", shown(name)) for name in table],
        "numeric": [all(map(_NUMBER.fullmatch, column)) for column in zip(*rows, strict=True)],
        "rows": rows,
    }
