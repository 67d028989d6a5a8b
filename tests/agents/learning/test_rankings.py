"""A priori rankings, and the ranks that each theory starts from."""

from dataclasses import replace

import numpy as np
import pytest

import tradita
from tests.helpers import (
    CODA,
    FILES,
    learner,
    one_tableau,
)
from tradita.language.theories import THEORIES

CHAIN = one_tableau([[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 0]], a_priori=((1, 2), (0, 1)))


@pytest.mark.parametrize("theory", ["ot", "q-hg", "hg", "linear-ot", "exponential-hg"])
def test_an_a_priori_ranking_holds_under_noise_against_the_data(theory):
    results = tradita.run(
        tradita.Scenario.load(FILES / "apriori.toml").set({"children.theory": theory})
    )
    assert results.fit().set_index("form")["learned"]["tak"] < 0.003
    ranks = results.table("ranks", role="child")["rank"].to_numpy().reshape(-1, 2)
    gap = 20 if theory in ("ot", "q-hg") else 10
    assert (ranks[:, 0] - ranks[:, 1]).tolist() == pytest.approx([gap] * 21)
    assert results.notes == []


def test_without_noise_weights_need_no_gap_and_the_floor_holds_too():
    results = tradita.run(
        tradita.Scenario.load(FILES / "apriori.toml").set({"children.theory": "maxent"})
    )
    higher, lower = results.table("ranks", role="child")["rank"].to_numpy().reshape(-1, 2).T
    assert (higher >= lower).all() and (lower >= 0).all()
    assert results.fit()["learned"].tolist() == pytest.approx([0.5, 0.5], abs=0.08)


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, [100, 80, 60, 100]),
        ({"ranks": {"C2": 100}}, [140, 120, 100, 100]),
        ({"ranks": {"C0": 90, "C3": 5}}, [90, 70, 50, 5]),
        ({"ranks": {"C0": 50, "C1": 50, "C2": 50}}, [50, 30, 10, 100]),
        ({"ranks": {"C0": 200, "C1": 150, "C2": 0}}, [200, 150, 0, 100]),
        ({"default_rank": 0, "rank_floor": 0}, [40, 20, 0, 0]),
    ],
)
def test_unstated_and_tied_ranks_are_spread(settings, expected):
    assert list(learner(CHAIN, **settings).ranks.values()) == expected


def test_random_ranks_are_spread_by_the_gap_that_is_set():
    language = {"python": CHAIN, "a_priori_gap": 3}
    children = {"count": 200, "ranks": "random"}
    results = tradita.run(tradita.Scenario(language=language, children=children, rounds=2))
    ranks = results.ranks["rank"].to_numpy().reshape(-1, 4)
    assert -np.diff(ranks[:, :3]).max() == pytest.approx(3)


@pytest.mark.parametrize(
    ("ranks", "message"),
    [
        ({"C0": 90, "C2": 110}, "C0 starts below C2"),
        ({"C1": [0, 10], "C2": [50, 60]}, "C1 starts below C2"),
        ({"C0": 105, "C1": 100}, "C0 must start at 120 or more"),
    ],
)
def test_stated_ranks_that_contradict_it_are_refused(ranks, message):
    with pytest.raises(tradita.TraditaError, match=message):
        learner(CHAIN, ranks=ranks)


def test_praats_fixed_rankings_get_no_gap():
    fixed = replace(CHAIN, a_priori=(), fixed_rankings=CHAIN.a_priori)
    assert list(learner(fixed).ranks.values()) == [100] * 4


@pytest.mark.parametrize("theory", THEORIES)
def test_every_theory_learns_an_ordinary_variation_file(theory):
    results = tradita.run(tradita.Scenario.load(CODA).set({"children.theory": theory}))
    fit = results.fit()
    assert fit["learned"].tolist() == pytest.approx(fit["observed"].tolist(), abs=0.08)
    assert results.outcomes["converged"].item()


def test_maxent_weights_start_at_0_and_stay_there_or_above():
    def weights(**children):
        language = replace(one_tableau([[0, 0], [1, 0]]), ranks=(100.0, 100.0))
        language = replace(language, tableaux=[replace(language.tableaux[0], observed={"c1": 1})])
        scenario = tradita.Scenario(language=language, children={"theory": "maxent", **children})
        return tradita.run(scenario).table("ranks", role="child", constraint="C0")["rank"]

    assert set(weights()) == {0}
    assert weights(rank_floor=-1000).iloc[-1] < -3


def test_a_matrix_whose_names_stand_elsewhere_is_not_taken_for_an_empty_one(tmp_path):
    (tmp_path / "matrix.csv").write_text("Max,NoCoda\n1,\n,1")
    language = {"file": FILES / "apriori-tableaux.txt", "a_priori": tmp_path / "matrix.csv"}
    with pytest.raises(tradita.TraditaError, match="no matrix found"):
        tradita.Scenario(language=language).plan()
