"""The children of a saved run, as a group in a new one."""

from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tradita.agents.settings import GRAMMAR_KEYS, Group
from tradita.environment.plan import Plan
from tradita.language.language import Language
from tradita.language.support.errors import TraditaError, at
from tradita.scenarios.storage.manifest import Manifest
from tradita.scenarios.storage.table_files import read_batches

ONE_CELL_ONLY = "holds a sweep. Run one cell into a new folder, with --set for each swept key"


def kinds_of_grammar(plan: Plan) -> list[dict[str, Any]]:
    """List what a later run must know of this one's children, besides their ranks."""
    groups = (group.settings for group in plan.child_groups)
    kinds = dict.fromkeys(tuple(getattr(group, key) for key in GRAMMAR_KEYS) for group in groups)
    return [dict(zip(GRAMMAR_KEYS, kind, strict=True)) for kind in kinds]


def last_children(folder: Path) -> pa.Table:
    """Read the ranks that each replicate's children had at its end."""
    manifest = Manifest.read_complete(folder)
    if manifest.swept:
        raise TraditaError(f"{folder} {ONE_CELL_ONLY}")
    schema, kept = manifest.schema("ranks"), []

    def latest(table: pa.Table) -> pa.Table:
        replicate = table["replicate"].to_numpy()
        time = table["generation"].to_numpy().astype(np.int64) * 2**32 + table["round"].to_numpy()
        end = np.zeros(manifest.replicates + 1, dtype=np.int64)
        np.maximum.at(end, replicate, time)
        return table.filter(time == end[replicate])

    for batch in read_batches(manifest.path(folder, "ranks"), schema):
        kept.append(latest(pa.Table.from_batches([batch]).filter(pc.field("role") == "child")))
    children = latest(pa.concat_tables(kept))
    if not len(children):
        raise TraditaError(f"{folder} holds no children")
    return children


def read_population(group: Group, language: Language) -> tuple[Group, np.ndarray]:
    """Give the group the saved children's number and kind of grammar, unless it has its own."""
    if group.given("ranks", "default_rank", "markedness_rank", "faithfulness_rank"):
        raise TraditaError("a saved population brings its ranks, so give none beside it")
    folder = Path(str(group.population))
    table = last_children(folder).to_pandas()
    ranks = table.pivot(index=["replicate", "agent"], columns="constraint", values="rank")
    with at(folder):
        if set(ranks.columns) != set(language.constraints):
            odd = sorted(set(ranks.columns) ^ set(language.constraints))
            raise TraditaError(f"its constraints are not this language's; only one has '{odd[0]}'")
        by_replicate = [
            part[list(language.constraints)].to_numpy() for _, part in ranks.groupby("replicate")
        ]
        count = min(map(len, by_replicate))
        kinds = Manifest.read(folder).grammars
        inherited = {} if group.given("count") else {"count": count}
        for key in GRAMMAR_KEYS:
            values = {kind[key] for kind in kinds}
            if not group.given(key):
                if len(values) > 1:
                    raise TraditaError(f"its children differ in {key}, so set one for this group")
                inherited[key] = values.pop()
    return group.model_copy(update=inherited), np.stack([part[:count] for part in by_replicate])
