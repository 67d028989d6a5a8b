"""Planned contrasts, and the sentences that state them."""

import pytest
from scipy import stats

import tradita
from tests.helpers import COIN
from tradita.reports.answers import answers_in_words

STUDY = tradita.Scenario(
    language=COIN,
    teachers={"ranks": {"C0": 104}},
    rounds=2,
    replicates=30,
    conditions=[{"name": "plain"}, {"name": "null", "seed": 2}, {"name": "deaf", "utterances": 1}],
    sweep={"children.plasticity": [0.1, 1]},
    report={
        "also": ["heard_to_converge"],
        "contrasts": [
            {"name": "Deafness", "a": "plain", "b": "deaf"},
            {"name": "Null", "a": "plain", "b": "null"},
            {"name": "Steps", "key": "children.plasticity", "a": 0.1},
        ],
    },
)


def test_a_contrast_is_a_paired_t_test_in_each_cell_of_the_other_keys(tmp_path):
    results = tradita.run(STUDY, tmp_path)
    table = results.table("contrasts", measure="jsd")
    assert len(table) == 2 + 2 + 3 == len(results.table("contrasts", measure="heard_to_converge"))
    a, b = (
        results.cell("outcomes", {"condition": name, "children.plasticity": 0.1})["jsd"]
        for name in ("plain", "deaf")
    )
    test, row = stats.ttest_rel(b, a), table.iloc[0]
    assert row[["p", "low", "high"]].tolist() == pytest.approx(
        [test.pvalue, *test.confidence_interval()]
    )
    said = answers_in_words(results)
    assert f"jsd rises from {a.mean():.3f} to {b.mean():.3f}" in said[0]
    null = table[table["contrast"] == "Null"]
    assert (null["p_holm"] > 0.05).all()
    for p, line in zip(null["p"], (line for line in said if line.startswith("Null")), strict=True):
        assert ("no difference" if p > 0.05 else "does not pass the corrected test") in line
    assert said[0].partition(": ")[2] in tradita.write_report(results, tmp_path).read_text("utf-8")


def test_setting_a_swept_key_drops_its_contrasts():
    kept = STUDY.set({"children.plasticity": 1}).report.contrasts
    assert [contrast.name for contrast in kept] == ["Deafness", "Null"]


@pytest.mark.parametrize(
    ("contrast", "cause"),
    [
        ({"a": "plane"}, "plain"),
        ({"a": "plain", "b": "plain"}, "the same"),
        ({"a": 1, "key": "rounds"}, "swept key"),
    ],
)
def test_a_contrast_that_cannot_be_made_is_refused_before_the_run(contrast, cause):
    study = STUDY.set({"report.contrasts": [{"name": "Mine", **contrast}]}).set({"rounds": 1})
    with pytest.raises(tradita.TraditaError, match=cause):
        study.cells()
