"""Holding and redrawing the sources of chance, and the split of variance among them."""

import itertools

import numpy as np
import pandas as pd
import pytest

import tradita
from tradita.reports.answers import answers_in_words
from tradita.scenarios.analysis.targets import hard_targets
from tradita.scenarios.analysis.variance import DRAWS, split_variance

RANDOM = {"ranks": "random", "annealing": {}}
STUDY = tradita.Scenario(
    language="stress",
    teachers=RANDOM,
    children=RANDOM,
    replicates=2,
    rounds=1,
    utterances=30,
    measure={"utterances": True, "sample": 0},
)


def sources(results, replicate):
    ranks = results.table("ranks", replicate=replicate, round=0)
    said = results.table("utterances", replicate=replicate)
    return {
        "target": ranks.query("role == 'teacher'")["rank"].tolist(),
        "first_grammar": ranks.query("role == 'child'")["rank"].tolist(),
        "data": said["input"].tolist(),
    }


def shared(one, other):
    return {source for source in one if one[source] == other[source]}


@pytest.mark.parametrize("source", ["target", "first_grammar", "data"])
def test_one_source_is_held_or_drawn_again_and_the_others_are_not(source):
    held = tradita.run(STUDY.set({"draws.hold": source}))
    assert shared(sources(held, 1), sources(held, 2)) == {source}
    plain, again = (sources(tradita.run(STUDY.set(k)), 2) for k in ({}, {f"draws.{source}": 2}))
    assert shared(plain, again) == set(plain) - {source}


def test_the_rest_changes_only_what_the_child_says():
    plain, first, again = (
        tradita.run(STUDY.set(k)) for k in ({}, {"draws": {}}, {"draws.rest": 2})
    )
    assert plain.ranks.equals(first.ranks) and not plain.ranks.equals(again.ranks)
    assert sources(plain, 2) == sources(again, 2)
    assert plain.utterances["form"].equals(again.utterances["form"])


def crossed(outcome, replicates, seed):
    draws = np.random.default_rng(seed).normal(size=(replicates, 4, 2))
    rows = [
        (r, *choice, outcome(*draws[r, range(4), choice]))
        for r in range(replicates)
        for choice in itertools.product((0, 1), repeat=4)
    ]
    return pd.DataFrame(rows, columns=["replicate", *DRAWS, "y"]).sample(frac=1, random_state=0)


def test_the_split_agrees_with_its_closed_form():
    """2a + b + ac has the variance 4 + 1 + 1, and the fourth source does nothing."""
    table = split_variance(crossed(lambda a, b, c, _: 2 * a + b + a * c, 3000, 0), DRAWS, "y")
    for index, shares in ("alone", [4 / 6, 1 / 6, 0, 0]), ("total", [5 / 6, 1 / 6, 1 / 6, 0]):
        assert table[index].tolist() == pytest.approx(shares, abs=0.03)
        assert ((table[f"{index}_low"] <= shares) & (shares <= table[f"{index}_high"])).all()
    assert not table.iloc[3, 1:].any()


def test_a_study_says_that_the_first_grammar_explains_nothing_where_all_start_alike(tmp_path):
    study = tradita.Scenario.load("difficulty").set({"replicates": 8, "utterances": 100})
    results = tradita.run(study, tmp_path)
    assert (tmp_path / "variance.csv").is_file()
    totals = results.table("variance", source="first_grammar")["total"]
    assert totals[0] > 0 and totals[1] == 0
    assert "the first grammar 0% (0% to 0%)" in " ".join(answers_in_words(results))
    bars = tradita.figures(results)["variance"].axes[0].collections[0].get_segments()
    ends = results.variance[["alone_low", "alone_high"]][:4]
    np.testing.assert_allclose([bar[:, 0] for bar in bars], ends)


def targets(rng, effect):
    heights = rng.random((300, 3))
    columns = {"replicate": np.arange(300), "y": rng.random(300) + effect * heights[:, 0]}
    flat = dict.fromkeys(["target_entropy", "target_fast_speech", "target_irregular"], 0.0)
    ranks = pd.DataFrame(heights, columns=[*"ABC"]).assign(replicate=np.arange(300), round=0)
    ranks = ranks.melt(["replicate", "round"], var_name="constraint", value_name="rank")
    return hard_targets(pd.DataFrame(columns | flat), ranks, [], "y")


def test_hard_targets_have_in_common_what_makes_them_hard_and_nothing_else():
    rng = np.random.default_rng(0)
    found = targets(rng, 1).iloc[0]
    assert found["property"] == "height of A" and found["low"] > 0 and found["p_holm"] < 1e-6
    assert sum((targets(rng, 0)["p_holm"] < 0.05).any() for _ in range(60)) <= 7


def test_a_held_target_counts_once():
    study = STUDY.set({"draws.hold": "target", "replicates": 30, "measure.sample": 10})
    assert tradita.run(study).hard_targets().empty


def test_a_source_that_is_not_random_cannot_be_swept():
    with pytest.raises(tradita.TraditaError, match="no target is random"):
        tradita.Scenario(language="stress", sweep={"draws.target": [1, 2]}).cells()
