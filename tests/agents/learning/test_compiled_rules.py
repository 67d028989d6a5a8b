import numba
import numpy as np
import pytest

import tradita
from tests.helpers import SMALL, assert_same_tables
from tradita.agents.plugin_bridge import PluginBridge


@numba.njit
def gla(update):
    update.ranks += update.plasticity * np.sign(update.loser - update.winner)


def test_a_compiled_rule_gives_the_built_in_ones_ranks_and_never_enters_python(
    monkeypatch, tmp_path
):
    monkeypatch.delattr(PluginBridge, "_update")
    study = SMALL.set({"replicates": 3, "sweep": {"children.plasticity": [0.1, 1]}})
    own = tradita.run(study.set({"children.rule": gla}), tmp_path)
    assert own.files["inputs/test_compiled_rules.py"]
    assert own.outcomes["updates"].min() > 0
    assert_same_tables(own, tradita.run(study))


@numba.njit
def raises(update):
    update.ranks[0] += 1
    raise ValueError("no such ranking")


@numba.njit
def overflows(update):
    update.ranks[0] = np.inf


@numba.njit
def returns(update):
    return update.ranks + 1


@numba.njit
def misspelt(update):
    update.rnaks[0] += 1


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        (raises, "no such ranking"),
        (overflows, "infinite"),
        (returns, "in place"),
        (misspelt, "rnaks"),
    ],
)
def test_a_mistake_in_a_compiled_rule_is_told(rule, message):
    with pytest.raises(tradita.TraditaError, match=message):
        tradita.run(SMALL.set({"children.rule": rule}))
