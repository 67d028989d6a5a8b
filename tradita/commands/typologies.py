"""What `tradita typology` prints."""

import json
from pathlib import Path
from typing import Any

import pandas as pd

from tradita import terminal
from tradita.agents.typology.conflicts import Verdict
from tradita.agents.typology.typology import Typology
from tradita.language.formats.delimited_text import shield
from tradita.language.support.errors import some
from tradita.language.support.files import already_exists, write_file
from tradita.scenarios.scenario import Scenario
from tradita.scenarios.typology import check_winners, typology
from tradita.wording import Listing, counted

_GRAMMARS = {"ot": "ranking", "hg": "weighting"}
_SHOWN_INPUTS = 12


def _verdict_facts(verdict: Verdict) -> dict[str, Any]:
    rows = {
        part: [dict(zip(row._fields, row, strict=True)) for row in getattr(verdict, part)]
        for part in ("conflict", "ties")
    }
    return {"possible": verdict.possible, "smallest": verdict.smallest, **rows}


def _show_verdict(verdict: Verdict) -> None:
    what = _GRAMMARS[verdict.theory]
    print(f"{'Some' if verdict.possible else 'No'} {what} gives the file's own winners.")
    if verdict.ties:
        ties = some([f"[{row.loser}] for /{row.input}/" for row in verdict.ties])
        print(f"These have the violations of their winners, and so win too: {ties}.")
    if not verdict.possible:
        size = "No smaller set conflicts." if verdict.smallest else "None of them can be spared."
        rows = pd.DataFrame(verdict.conflict).dropna(axis=1, how="all")
        terminal.show(Listing(rows, "Rows that cannot all hold", size))


def show_winners(scenario: Scenario, theory: str, as_json: bool) -> None:
    verdict = check_winners(scenario, theory)
    if as_json:
        print(json.dumps({"attested": _verdict_facts(verdict)}, indent=1, ensure_ascii=False))
    else:
        _show_verdict(verdict)


def _summary(found: Typology) -> str:
    lines = [f"{counted(len(found), 'language')} in {found.theory}."]
    if not found.complete:
        lines = [f"{counted(found.found, 'language')} in a sample. Rarer ones may be missing."]
        lines += [f"The {len(found.distinct):,} commonest are listed."] * (
            found.found > len(found.distinct)
        )
    if len(found.distinct) < len(found):
        lines.append(
            "Those whose labels differ only after the point differ only in candidates that always "
            f"tie. They win together, so only {len(found.distinct):,} are distinct."
        )
    if found.theory == "ot":
        sampled = f"estimated from {found.sampled:,} random hierarchies"
        lines.append(f"The r-volumes are {'exact' if found.exact else sampled}.")
    return " ".join(lines)


def show_typology(
    scenario: Scenario,
    theory: str,
    sample: int | None,
    as_json: bool,
    out: Path | None,
    force: bool,
) -> None:
    if out and out.exists() and not force:
        raise already_exists(out)
    found = typology(scenario, theory, sample=sample, seed=scenario.seed)
    for note in found.language.notes:
        terminal.say(f"Note: {note}")
    if out:
        table = found.table.map(lambda cell: shield(cell) if isinstance(cell, str) else cell)
        write_file(out, table.to_csv(index=False, lineterminator="\n").encode(), force)
    if as_json:
        parts = ["label", "forms", "candidates", "ranks"] + ["conditions", "r_volume"] * (
            found.theory == "ot"
        )
        facts = {
            "theory": found.theory,
            "complete": found.complete,
            "distinct": len(found.distinct),
            **({"exact": found.exact} if found.theory == "ot" else {}),
            "attested": found.attested and _verdict_facts(found.attested),
            "languages": [{part: getattr(it, part) for part in parts} for it in found],
        }
        return print(json.dumps(facts, indent=1, ensure_ascii=False))
    print(_summary(found))
    grammar = "conditions" if found.theory == "ot" else "weights"
    inputs = found.table.filter(regex="^/").columns
    more = f" Of {len(inputs):,} such inputs the first are shown; --out writes all." * (
        len(inputs) > _SHOWN_INPUTS
    )
    winners = found.table.drop(columns=[grammar, *inputs[_SHOWN_INPUTS:]])
    terminal.show(
        Listing(winners, "Languages", f"The winners of the inputs on which they differ.{more}")
    )
    caption = "≫ means dominates." if found.theory == "ot" else "The least that give a margin of 1."
    terminal.show(Listing(found.table[["language", grammar]], "Grammars", caption))
    if found.attested:
        print()
        _show_verdict(found.attested)
