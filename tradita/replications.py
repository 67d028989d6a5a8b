"""What `tradita replicate` writes and prints."""

from pathlib import Path
from typing import Any

import pandas as pd

from tradita import terminal
from tradita.language.support.errors import TraditaError, unknown
from tradita.plots import papers
from tradita.report import REPORT, Text, write_page, write_tables
from tradita.scenarios import biro, boersma_levelt
from tradita.scenarios.storage.folder import locked, refuse_if_used
from tradita.wording import Listing, cell_text

PAPERS = {"boersma-levelt": boersma_levelt.RUNS, "biro": biro.RUNS}
_STUDY = "study"  # Bíró's runs take minutes, so they go to a folder that can be resumed
_INTERVALS = "Low and high bound a 95% interval."


def replicate(
    paper: str,
    out: Path,
    runs: int | None,
    max_updates: int | None,
    seed: int,
    base: float | None,
    **where: Any,
) -> None:
    if paper not in PAPERS:
        raise unknown("paper", paper, PAPERS)
    for option, value in ("--max-updates", max_updates), ("--base", base):
        if value is not None and paper != "biro":
            raise TraditaError(f"{option} is a setting of biro only")
    runs = runs or PAPERS[paper]
    if (out / REPORT).exists() or not (paper == "biro" and (out / _STUDY).is_dir()):
        refuse_if_used(out)
    with locked(out):
        if paper == "biro":
            with terminal.progress_bar(paper, runs * len(biro.PUBLISHED)) as advance:
                limit = max_updates or biro.MAX_UPDATES
                results, tables = biro.replicate(
                    runs, limit, seed, advance, base, out=out / _STUDY, format="parquet", **where
                )
            heading = "Bíró: learning competence from performance data"
            extent = f"24 cells of {runs:,} runs, at most {limit:,} updates each"
            extent += f", with base {base:g} in q-HG" if base else ""
            plots, listings = papers.biro_plots(tables), _biro_listings(tables)
        else:
            with terminal.progress_bar(paper, runs) as advance:
                results, tables = boersma_levelt.replicate(runs, seed, advance, **where)
            heading = "Boersma & Levelt: the order of Dutch syllables"
            extent = f"{runs:,} learners of {boersma_levelt.DATA:,} data each"
            plots = papers.boersma_levelt_plots(tables)
            listings = [Listing(tables["comparison"], "Published and obtained", _INTERVALS)]
        write_tables(out, tables)
        page = write_page(
            out,
            Text(heading, extent, [], results.notes),
            plots,
            [listings[0], *plots.values(), *listings[1:]],
            results,
        )
    for listing in listings[:2]:
        terminal.show(listing, most=None)
    terminal.say(f"Report: {page}")


def _biro_listings(tables: dict[str, pd.DataFrame]) -> list[Listing]:
    rows = []
    names = tables["comparison"]["quantity"].str.partition(":")[0]
    for cell, part in tables["comparison"].groupby(names, sort=False):
        quantiles, median, capped = part.iloc[:4], part.iloc[1], part.iloc[4]
        published, obtained = (
            " ".join(cell_text(v) or "–" for v in quantiles[c]) for c in ("published", "obtained")
        )
        interval = f"{cell_text(median['low'])}–{cell_text(median['high'])}"
        rows.append((cell, published, obtained, interval, f"{capped['obtained']:.1%}"))
    cells = pd.DataFrame(rows, columns=["cell", "published", "obtained", "median, 95%", "at limit"])
    conclusions = tables["conclusions"]
    held = conclusions.groupby("conclusion")["holds"].agg(
        lambda holds: f"{holds.sum()} of {len(holds)}"
    )
    return [
        Listing(
            cells,
            "Published and obtained",
            "Updates until convergence: quartiles and 90th percentile; – lies beyond the limit.",
        ),
        Listing(
            held.rename("holds in").reset_index(),
            "The poster's conclusions",
            "Rank-sum tests at 5%, with Holm's correction.",
        ),
        Listing(
            conclusions,
            "Every test",
            "a_quicker is the chance that a run of a is shorter than a run of b.",
        ),
    ]
