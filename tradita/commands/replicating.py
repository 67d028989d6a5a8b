"""What `tradita replicate` runs, writes and prints."""

import json
from pathlib import Path
from typing import Any

from tradita import terminal
from tradita.language.support.errors import TraditaError, unknown
from tradita.language.support.files import write_file
from tradita.reports.document import REPORT, write_tables
from tradita.reports.replications import FACTS, write_report
from tradita.scenarios import biro, boersma_levelt
from tradita.scenarios.storage.folder import locked, refuse_if_used

PAPERS = {"boersma-levelt": boersma_levelt.RUNS, "biro": biro.RUNS}
_STUDY = "study"  # Bíró's runs take minutes, so they go to a folder that can be resumed


def replicate(
    paper: str, out: Path, runs: int | None, max_updates: int | None, seed: int,
    base: float | None, **options: Any,
) -> None:  # fmt: skip
    if paper not in PAPERS:
        raise unknown("paper", paper, PAPERS)
    for option, value in ("--max-updates", max_updates), ("--base", base):
        if value is not None and paper != "biro":
            raise TraditaError(f"{option} is a setting of biro only")
    runs, facts = runs or PAPERS[paper], dict[str, Any](seed=seed)
    if (out / REPORT).exists() or not (paper == "biro" and (out / _STUDY).is_dir()):
        refuse_if_used(out)
    with locked(out):
        if paper == "biro":
            facts |= {"max_updates": (limit := max_updates or biro.MAX_UPDATES), "base": base}
            with terminal.progress_bar(paper, runs * len(biro.PUBLISHED)) as advance:
                results, tables = biro.replicate(
                    runs, limit, seed, advance, base, out=out / _STUDY, format="parquet", **options
                )
        else:
            with terminal.progress_bar(paper, runs) as advance:
                results, tables = boersma_levelt.replicate(runs, seed, advance, **options)
        facts |= {"notes": results.notes, "software": results.manifest.software}
        write_tables(out, tables)
        write_file(out / FACTS, json.dumps(facts, indent=1).encode(), overwrite=True)
        found, listings = write_report(out, tables, facts)
    print(*found.paragraphs, sep="\n")
    for listing in listings[:2]:
        terminal.show(listing, most=None)
    for note in found.notes[len(results.notes) :]:  # the run has told the others
        terminal.say(f"Note: {note}")
    terminal.say(f"Report: {out / REPORT}")
