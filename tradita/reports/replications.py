"""The report of a replication. It is drawn from its tables alone."""

import json
import math
from pathlib import Path
from typing import Any

import pandas as pd
lazy from scipy.special import ndtri

from tradita.language.support.errors import TraditaError, at
from tradita.language.support.files import reported
from tradita.pictures import picture
from tradita.plots import papers
from tradita.reports.document import REPORT, Head, Prose, write_page
from tradita.scenarios import biro, boersma_levelt
from tradita.wording import Listing, cell_text, listed

COMPARISON = "comparison.csv"
FACTS = "replication.json"
Tables = dict[str, pd.DataFrame]


def redraw(folder: Path) -> Path:
    with reported(folder), at(folder):
        try:
            tables = {path.stem: pd.read_csv(path) for path in folder.glob("*.csv")}
            # A folder from Tradita 0.1.0 has only its tables.
            facts = json.loads((folder / FACTS).read_bytes()) if (folder / FACTS).exists() else {}
            write_report(folder, tables, facts)
        except (KeyError, ValueError) as error:
            raise TraditaError(f"this replication's tables are damaged ({error})") from None
    return folder / REPORT


def write_report(
    folder: Path, tables: Tables, facts: dict[str, Any]
) -> tuple[Prose, list[Listing]]:
    runs = tables["runs"]["replicate"].max()
    seed = f", with the seed {facts.get('seed')}" * ("seed" in facts)
    if "grammar" in tables["runs"]:
        limit = facts.get("max_updates") or tables["runs"]["updates"].max()
        heading = "Bíró: learning competence from performance data"
        drawn = papers.biro_plots(tables)
        simulated = _BIRO.format(runs=runs, limit=limit, seed=seed)
        simulated += f" The base of the schedule in q-HG is {facts.get('base') or 'q'}."
        (lines, weak), listings = _biro_findings(tables, runs), _biro_listings(tables, limit)
    else:
        heading = "Boersma & Levelt: the order of Dutch syllables"
        drawn = papers.boersma_levelt_plots(tables)
        simulated = _BOERSMA_LEVELT.format(runs=runs, data=boersma_levelt.DATA, seed=seed)
        lines, weak = _boersma_levelt_findings(tables["comparison"])
        caption = (
            "Low and high bound a 95% interval: Student's for a mean, an exact one for a median or "
            "a count, and the normal one for the share with ties split."
        )
        listings = [Listing(tables["comparison"], "Published and obtained", caption)]
    found = Prose("What was found", lines, [*facts.get("notes", ()), *weak])
    plots = [picture(name, plot) for name, plot in drawn.items()]
    opening = Prose("What was simulated", [simulated]), found, listings[0]
    head = Head(heading, software=facts.get("software") or {"software": "not recorded"})
    write_page(folder, head, [*opening, *plots, *listings[1:]])
    return found, listings


_BOERSMA_LEVELT = (
    "{runs:,} learners each heard {data:,} Dutch syllables, drawn with the paper's "
    "frequencies{seed}. They had stochastic OT grammars with noise 2, in which four markedness "
    "constraints started at 100 and Faith at 50, and learned by the Gradual Learning Algorithm "
    "with plasticity 0.1. A syllable type counts as acquired when Faith first overtakes the "
    "constraint against it."
)
_BIRO = (
    "In each run, one child learned one random input of the string grammar from one teacher. Both "
    "had random ranks and no noise, and spoke alike: grammatically, or by simulated annealing, "
    "slowly (t_step 0.1) or fast (t_step 1). A run ended when a sample of 100 of the child's "
    "utterances was as near the teacher's as the teacher's own samples are, or after {limit:,} "
    "updates. There are {runs:,} runs in each of 24 cells, by grammar, speed and update rule{seed}."
)


def _boersma_levelt_findings(comparison: pd.DataFrame) -> tuple[list[str], list[str]]:
    table = comparison.dropna(subset="published")
    lines = [
        f"The {row.quantity}{',' * (',' in row.quantity)} is {cell_text(row.obtained)} "
        f"({cell_text(row.low)} to {cell_text(row.high)}). The paper has {row.published:g}."
        for row in table.itertuples()
    ]
    order = table.iloc[-1]
    weak = (
        "With so few learners the shares are too uncertain to confirm the paper's. The default is "
        f"{boersma_levelt.RUNS:,}."
    )
    return [*lines, "Brackets hold 95% intervals."], [weak] * (not order.high - order.low < 0.06)


def _biro_findings(tables: Tables, runs: int) -> tuple[list[str], list[str]]:
    medians, tests = tables["comparison"].query("statistic == 'median'"), tables["conclusions"]
    ratios = (medians["obtained"] / medians["published"]).dropna()
    near = f"{(abs(ratios - 1) <= 0.1).sum()} of the 24 medians are within 10% of the poster's."
    near += f" They are {ratios.min():.2f} to {ratios.max():.2f} times its." * bool(len(ratios))
    near += f" {24 - len(ratios)} lie beyond the limit." * (len(ratios) < 24)
    held = tests.groupby("conclusion")["holds"].agg(["sum", "size"])
    told = (f"“{claim}” in {count} of {size}" for claim, (count, size) in held.iterrows())
    # The advantage that the rank-sum test finds four times in five, at Holm's strictest level.
    error = math.sqrt((2 * runs + 1) / 12) / runs
    seen = 0.5 + (ndtri(1 - 0.025 / len(tests)) + ndtri(0.8)) * error
    power = f"reliably find a difference only where one cell is quicker in {seen:.0%} of pairs"
    weak = (
        f"The tests have little power with {runs:,} runs a cell: they "
        f"{power if seen < 1 else 'can hardly find anything'}. "
        "So a conclusion that does not hold here is not refuted, and finding no difference shows "
        f"nothing. The default is {biro.RUNS:,} runs."
    )
    return [near, f"Its conclusions hold in these comparisons: {listed(told)}."], [weak] * bool(
        seen > 0.56
    )


def _biro_listings(tables: Tables, limit: int) -> list[Listing]:
    def time(updates: float) -> str:
        return cell_text(float(updates)) or f"> {limit:,}"

    rows, names = [], tables["comparison"]["quantity"].str.partition(":")[0]
    for cell, part in tables["comparison"].groupby(names, sort=False):
        quantiles, median, capped = part.iloc[:4], part.iloc[1], part.iloc[4]
        published, obtained = (
            " · ".join(map(time, quantiles[c])) for c in ("published", "obtained")
        )
        interval = " to ".join(dict.fromkeys(map(time, median[["low", "high"]])))
        interval *= not (pd.isna(median["low"]) and pd.notna(median["obtained"]))  # too few runs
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
            "Updates until convergence, as first quartile · median · third quartile · 90th "
            "percentile. The median's interval is an exact one, from the order of the runs.",
        ),
        Listing(
            held.rename("holds in").reset_index(),
            "The poster's conclusions",
            "Two-sided rank-sum tests at 5%, with Holm's correction. Ties share their ranks, and "
            "a run at the limit counts as longer than any other.",
        ),
        Listing(
            conclusions,
            "Every test",
            "a_quicker is the chance that a run of a is shorter than a run of b.",
        ),
    ]
