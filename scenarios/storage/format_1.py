"""Results folders of format 1, from Tradita 0.1.0, brought up to date as they are read."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tradita.agents.groups import RANK_KEYS
from tradita.agents.settings import GRAMMAR_KEYS, Annealing
from tradita.scenarios.storage.manifest import Manifest


def as_it_was_meant(settings: dict[str, Any]) -> dict[str, Any]:
    """Give a folder's scenario the poster's test, and take back the defaults that it spells out.

    A spelled-out production would keep `--set` from switching a group to annealing.
    """
    test = {
        k: v for k, v in settings.get("convergence", {}).items() if (k, v) != ("test", "measure")
    }
    changed = settings | {"convergence": test | {"criterion": "poster"}}
    if "a_priori" in settings.get("language", {}):  # there was no gap, and its ranks may leave none
        changed["language"] = settings["language"] | {"a_priori_gap": 0}
    if settings.get("sweep") or settings.get("conditions"):
        return changed
    for section in "teachers", "children":
        groups = settings.get(section, {})
        changed[section] = list(map(_unspelled, groups if isinstance(groups, list) else [groups]))
    return changed


def _unspelled(group: dict[str, Any]) -> dict[str, Any]:
    spelled: tuple[str, ...] = ()
    if group.get("annealing") == Annealing().settings():
        if group.get("production") == "grammatical" and "theory" in group:
            spelled = "annealing", "production"
        elif group.get("production") == "corpus":
            spelled = "annealing", "production", *GRAMMAR_KEYS, *RANK_KEYS
    return {key: value for key, value in group.items() if key not in spelled}


def missing_tables(
    manifest: Manifest, settings: dict[str, Any], tables: dict[str, pa.Table]
) -> dict[str, pa.Table]:
    """Make `founders` and `corpus`. Format 1 has them only as the first teachers' forms."""
    if not len(tables.get("forms", ())):
        return {}
    forms = tables["forms"].filter((pc.field("role") == "teacher") & (pc.field("generation") == 1))
    if "ages" in settings:  # by then, some teachers were once children, and have heard speech
        unheard = tables["agents"].filter((pc.field("heard") == 0) & (pc.field("round") > 0))
        run = [*manifest.swept, "replicate", "generation", "agent"]
        kept = forms.to_pandas().merge(unheard.select(run).to_pandas().drop_duplicates())
        forms = pa.Table.from_pandas(kept, forms.schema, preserve_index=False)
    if not manifest.total_frequency:
        return {"founders": forms}
    said, keys = forms.to_pandas(), [*manifest.swept, "input", "form"]
    said["count"] = manifest.total_frequency * said["input_share"] * said["probability"]
    corpus = said.groupby(keys, sort=False)["count"].mean().reset_index().query("count > 0")
    return {"founders": forms, "corpus": pa.Table.from_pandas(corpus, preserve_index=False)}


def final_grammars(folder: Path, manifest: Manifest) -> pd.DataFrame:
    """Give the last children their own places, and each teacher's place its closest pupil."""
    ranks = _at_the_end(folder, manifest, "ranks")
    if "agents" not in manifest.tables:  # a copy in a folder's inputs holds only these ranks
        return ranks.assign(node="#" + ranks["agent"].astype(str), group="")
    seats = _at_the_end(folder, manifest, "agents", "teacher")[
        ["replicate", "agent", "role", "node", "group"]
    ]
    children = seats[seats["role"] == "child"]
    places = [children]
    if "network" in manifest.tables:
        edges = manifest.read_table(folder, "network").to_pandas().drop(columns="replicate")
        pupils = (
            seats[seats["role"] == "teacher"]
            .drop(columns="agent")
            .merge(edges, left_on="node", right_on="speaker")
        )
        pupils = pupils.merge(
            children[["replicate", "agent", "node"]].rename(columns={"node": "listener"})
        )
        pupils = pupils.sort_values("weight", ascending=False, kind="stable")
        places.insert(0, pupils.drop_duplicates(["replicate", "node"])[list(seats)])
    return pd.concat(places).merge(ranks[["replicate", "agent", "constraint", "rank"]])


def _at_the_end(folder: Path, manifest: Manifest, name: str, *other_roles: str) -> pd.DataFrame:
    """Read a table's rows from each replicate's last moment that has any children."""

    def latest(table: pa.Table) -> pa.Table:
        replicate = table["replicate"].to_numpy()
        time = table["generation"].to_numpy().astype(np.int64) * 2**32 + table["round"].to_numpy()
        end = np.zeros(manifest.replicates + 1, dtype=np.int64)
        is_child = pc.equal(table["role"], "child").to_numpy()
        np.maximum.at(end, replicate[is_child], time[is_child])
        return table.filter(time >= end[replicate])

    batches = manifest.batches(folder, name)
    table = latest(pa.concat_tables([latest(pa.Table.from_batches([b])) for b in batches]))
    lines = table.to_pandas()
    lines = lines[lines["role"].isin(["child", *other_roles])]
    return lines.drop_duplicates(["replicate", "node"]) if other_roles else lines
