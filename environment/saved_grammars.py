"""The grammars with which a saved run ended, and which of them go to which group."""

from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tradita.agents.groups import RANK_KEYS, SavedRanks
from tradita.agents.settings import GRAMMAR_KEYS, Group
from tradita.language.language import Language
from tradita.language.support.errors import TraditaError


class SavedGrammars(NamedTuple):
    """`table` is the run's `final_grammars`, and `kinds` its children's theories and noise."""

    table: pd.DataFrame
    kinds: list[dict[str, Any]]

    def completed(self, group: Group, teacher: bool) -> Group:
        """Give a group the saved number and kind of grammar, unless it has its own."""
        if group.given(*set(RANK_KEYS) - {"population"}):
            raise TraditaError("a saved population brings its ranks, so give none beside it")
        places = self._of_namesake(group, teacher)
        places = self._children() if places is None else places
        inherited = {} if group.given("count") else {"count": _fewest_places(places)}
        for key in GRAMMAR_KEYS:
            values = {kind[key] for kind in self.kinds}
            if not group.given(key):
                if len(values) > 1:
                    raise TraditaError(f"its children differ in {key}, so set one for this group")
                inherited[key] = values.pop()
        return group.model_copy(update=inherited)

    def ranks_for(
        self, group: Group, teacher: bool, language: Language, nodes: Collection[str], dealt: int
    ) -> SavedRanks:
        """Match a group to the saved places: by its `nodes`, or else by its name, or else in turn.

        `dealt` counts the agents whom earlier groups of this role have taken.
        """
        saved = set(self.table["constraint"])
        if odd := sorted(saved ^ set(language.constraints)):
            raise TraditaError(f"its constraints are not this language's; only one has '{odd[0]}'")
        known = self.table[self.table["node"].isin(nodes)]
        if nodes and len(known) == len(nodes) * len(saved) * self.table["replicate"].nunique():
            by_node = known.sort_values(["replicate", "node"], kind="stable")
            positions = {node: k for k, node in enumerate(by_node["node"].unique())}
            return SavedRanks(_stacked(by_node, language), positions)
        if (places := self._of_namesake(group, teacher)) is not None:
            return SavedRanks(_stacked(places, language))
        return SavedRanks(np.roll(_stacked(self._children(), language), -dealt, axis=1))

    def _of_namesake(self, group: Group, teacher: bool) -> pd.DataFrame | None:
        """Find the places of a saved group of this name, if the name tells them from others."""
        places = self.table[self.table["group"] == group.name]
        if places.empty:
            return None
        peers = self.table.loc[self.table["role"] == places["role"].iloc[0], "group"]
        same_size = teacher and group.given("count") and group.count == _fewest_places(places)
        return places if peers.nunique() > 1 or same_size else None

    def _children(self) -> pd.DataFrame:
        children = self.table[self.table["role"] == "child"]
        if children.empty:
            raise TraditaError("it holds no children who have finished their childhood")
        return children


def _fewest_places(table: pd.DataFrame) -> int:
    return int(table.groupby("replicate")["node"].nunique().min())


def _stacked(table: pd.DataFrame, language: Language) -> np.ndarray:
    """Give ranks by replicate, place and constraint. Each place lists all its constraints."""
    size, count = len(language.constraints), _fewest_places(table)
    order = pd.Index(table["constraint"].iloc[:size]).get_indexer(language.constraints)
    by_replicate = table.groupby("replicate")["rank"]
    return np.stack([r.to_numpy().reshape(-1, size)[:count, order] for _, r in by_replicate])
