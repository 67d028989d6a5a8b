"""report.html, one self-contained page, and each of its figures as PNG and PDF."""

import base64
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
import pandas as pd
import pyarrow as pa

from tradita.language.display import Drawing
from tradita.language.support.errors import TraditaError
from tradita.language.support.files import already_exists, reported, write_file
from tradita.pictures import Picture
from tradita.scenarios.storage.folder import refuse_if_used
from tradita.scenarios.storage.manifest import software
from tradita.scenarios.storage.table_files import write_table
from tradita.wording import Listing, cell_text, shown

REPORT = "report.html"
SUFFIXES = (".png", ".pdf")  # of each figure
_LISTED_ROWS = 400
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


Section = Prose | Picture | Listing | Tableaux


def write_page(
    folder: Path, head: Head, sections: Sequence[Section], possible: Iterable[str] = ()
) -> Path:
    """`possible` names all the figures that a report of this kind can have."""
    pictures = {it.name: it for it in sections if isinstance(it, Picture)}
    with reported(folder):
        (folder / "figures").mkdir(parents=True, exist_ok=True)
        files = sorted(path.name for path in folder.iterdir() if path.suffix in _LINKED)
        if (folder / REPORT).is_file():  # an earlier report's figures must not pass for this one's
            for name, suffix in product(set(possible) - pictures.keys(), SUFFIXES):
                (folder / "figures" / (name + suffix)).unlink(missing_ok=True)
    for it in pictures.values():
        for suffix, content in zip(SUFFIXES, (it.png, it.pdf), strict=True):
            write_file(folder / "figures" / (it.name + suffix), content, overwrite=True)
    template = jinja2.Template(
        Path(__file__).with_name("page.html.jinja").read_text("utf-8"), autoescape=True
    )
    page = template.render(
        head=head._replace(software=head.software or software()),
        sections=[(type(s).__name__, _table(s) if isinstance(s, Listing) else s) for s in sections],
        files=files,
        base64=lambda content: base64.b64encode(content).decode(),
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
