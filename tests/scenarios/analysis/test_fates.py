"""Chains that start from each language of a typology."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import tradita
from tests.helpers import CODA, COIN, assert_same_tables
from tests.test_controls import assert_near_5_per_cent
from tradita.scenarios.analysis import transmission
from tradita.scenarios.analysis.statistics import compare

# A child who hears one utterance takes its language for good, so a slip changes the language.
FLIPPING = tradita.Scenario(
    language=COIN,
    typology={},
    teachers={"noise": 0, "slip": 0.1},
    children={"noise": 0, "ranks": {"C0": 101}, "plasticity": 5},
    generations=6,
    rounds=1,
    utterances=1,
    replicates=1000,
    measure={"sample": 0, "every": 0},
)


@pytest.mark.parametrize("theory", ["ot", "hg", "exponential-hg"])
def test_two_languages_agree_with_their_closed_form(theory):
    results = tradita.run(FLIPPING.set({"teachers.theory": theory, "children.theory": theory}))
    for generation in 1, 3, 6:
        kept, (languages, flows, _) = (1 + 0.8**generation) / 2, results.fates(generation)
        assert languages["stability"].tolist() == pytest.approx([kept] * 2, abs=0.05)
        assert languages["share"].tolist() == pytest.approx([0.5] * 2)
        assert languages["turns_into"].tolist() == ["L2", "L1"]
        assert flows["share"].tolist() == pytest.approx([kept, 1 - kept, 1 - kept, kept], abs=0.05)
    row = languages.iloc[0]
    wilson = stats.binomtest(round(1000 * row["stability"]), 1000).proportion_ci(method="wilson")
    assert (row["stability_low"], row["stability_high"]) == pytest.approx(wilson)
    assert results.outcomes.groupby("start")["stability"].mean().tolist() == pytest.approx(
        languages["stability"]
    )


def test_a_bias_gives_one_language_its_closed_form_share():
    """A child who hears nothing has L1 or L2 by her starting ranks: here C0 is above in 3 of 4."""
    settings = {"utterances": 0, "children.ranks.C0": [99, 103], "generations": 2}
    results = tradita.run(FLIPPING.set(settings))
    languages = results.fates().languages.set_index("language")
    above = results.typology.set_index("start")["conditions"].eq("C0 ≫ C1").idxmax()
    assert languages.loc[above, "share_low"] < 0.75 < languages.loc[above, "share_high"]
    assert languages["r_volume"].tolist() == [0.5, 0.5]


def test_errors_alone_change_no_language_and_ties_favour_none():
    still = {"children.learns": False, "children.slip": 0.9, "generations": 1}
    results = tradita.run(FLIPPING.set(still | {"replicates": 5}))
    assert sorted(results.fates().languages["share"]) == [0, 1]
    tied = tradita.run(FLIPPING.set(still | {"children.ranks.C0": 100}))
    assert tied.fates().languages["share"].tolist() == pytest.approx([0.5, 0.5], abs=0.05)


def test_stability_differs_in_5_per_cent_of_studies_in_which_nothing_happens():
    conditions = [{"name": "a"}, {"name": "b", "seed": 2}, {"name": "c", "teachers.slip": 0.5}]
    settings = {
        "conditions": conditions,
        "typology.start": "L1",
        "replicates": 6000,
        "generations": 3,
    }
    outcomes = tradita.run(FLIPPING.set(settings | {"report.outcome": "stability"})).outcomes
    null = outcomes.query("condition != 'c'").groupby((outcomes["replicate"] - 1) // 40)
    assert_near_5_per_cent(
        np.array([compare(part, ["condition"], "stability")["p"].item() < 0.05 for _, part in null])
    )
    assert compare(outcomes, ["condition"], "stability")["p"].iloc[1] < 1e-9


@pytest.mark.parametrize("theory", ["ot", "maxent"])
@pytest.mark.parametrize("ages", [None, {"childhood": 1, "lifespan": 3}])
def test_founders_speak_their_language_and_the_folder_tells_how(theory, ages, tmp_path):
    scenario = tradita.Scenario(
        language=CODA, typology={"spacing": 30}, teachers={"theory": theory}, rounds=2, ages=ages,
        generations=2, replicates=2,
    )  # fmt: skip
    results = tradita.run(scenario, tmp_path)
    said = results.founders.query("probability > 0.99 and replicate == 1")
    spelled = results.typology.set_index("start")[["/pat/", "/past/"]]
    assert (
        said.pivot(index="start", columns="input", values="form")[["pat", "past"]]
        .to_numpy()
        .tolist()
        == spelled.to_numpy().tolist()
    )
    assert_same_tables(tradita.run(tmp_path), results, ["chains", "typology"])
    page = tradita.write_report(results, tmp_path).read_text("utf-8")
    assert ("start 30 apart" if theory == "ot" else "margin of 30") in page
    assert list(tradita.figures(results)) == ["fates", "flows"]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"teachers.ranks.C0": 3}, "they can have no others"),
        ({"teachers.theory": "q-hg"}, "no typology of its own"),
        ({"typology.start": ["L9"]}, "unknown language 'L9'"),
        ({"sweep": {"teachers.theory": ["ot", "hg"]}}, "must have ranks, or weights"),
        ({"sweep": {"language": ["irregular", "fast-speech"]}}, "share one typology"),
    ],
)
def test_a_bad_start_is_refused(settings, cause):
    with pytest.raises(tradita.TraditaError, match=cause):
        FLIPPING.set(settings).cells()


def transitions_of(chains):
    table = pd.DataFrame(chains).rename_axis(index="replicate", columns="generation")
    table = table.stack().rename("language").reset_index().assign(role="teacher", node="0")
    table["agent"] = table["generation"]
    return transmission.transitions(table.drop(columns="node"), table)


def test_a_markov_chain_gets_its_stationary_distribution_and_one_with_memory_does_not():
    rng = np.random.default_rng(1)
    offered = [
        transitions_of(np.where((rng.random((40, 12)) < 0.3).cumsum(axis=1) % 2, "B", "A"))
        for _ in range(40)
    ]
    assert (
        sum(found.stationary.notna().all() for found in offered) >= 34
        and "No sign" in offered[0].check
    )
    ageing = np.where((np.arange(12) + rng.integers(2, size=(40, 1))) // 4 % 2, "B", "A")
    assert (
        found := transitions_of(ageing)
    ).stationary.isna().all() and "depends on its past" in found.check
    assert "Too few" in transitions_of([["A"] * 50]).check


def test_dutch_languages_are_no_markov_chain():
    scenario = tradita.Scenario(
        language="dutch-syllables",
        teachers={"ranks": {"Faith": 110}},
        rounds=1,
        utterances=3000,
        children={"ranks": {"Faith": 50}},
        generations=8,
        replicates=60,
        measure={"every": 0, "sample": 1},
    )
    assert "depends on its past" in tradita.run(scenario).transitions().check


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"teachers.theory": "exponential-hg"}, "Give teachers.noise"),
        ({"language": replace(COIN, a_priori=((0, 1),))}, "spacing: it must be at least 20"),
    ],
)
def test_founders_who_could_not_keep_to_their_language_are_refused(keys, cause):
    with pytest.raises(tradita.TraditaError, match=cause):
        tradita.Scenario(language=COIN, typology={}).set(keys).cells()


def test_teachers_who_arrive_later_keep_their_own_ranks():
    teachers = [{"name": "locals"}, {"name": "migrants", "ranks": {"C0": 7}}]
    events = {"round": 2, "arrive": "migrants"}
    scenario = tradita.Scenario(language=COIN, typology={}, teachers=teachers, events=events)
    assert (tradita.run(scenario.set({"rounds": 2})).ranks["rank"] == 7).any()
