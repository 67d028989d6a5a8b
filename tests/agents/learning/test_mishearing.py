"""Mishearing, by a rate and by a table."""

import pandas as pd
import pytest

import tradita
from tests.helpers import CODA, assert_drawn_from, one_tableau

THREE = tradita.Scenario(
    language=one_tableau([[0], [1], [2]]), rounds=1, utterances=5000, measure={"utterances": True}
)


def heard(mishearing):
    said = tradita.run(THREE.set({"children.mishearing": mishearing})).utterances
    assert set(said["form"]) == {"c0"} and set(said["kind"]) == {"grammatical"}
    assert said["updated"].equals(said["heard_form"] != "c0")
    return pd.Categorical(said["heard_form"], ["c0", "c1", "c2"]).value_counts() / len(said)


@pytest.mark.parametrize("rate", [0, 0.3, 1])
def test_a_rate_spreads_evenly_over_the_other_forms(rate):
    assert_drawn_from(heard(rate), 5000, [1 - rate, rate / 2, rate / 2])


@pytest.mark.parametrize(
    "table",
    [
        "form,heard,probability\nc0,c1,0.25\nc0,c2,0.05\nc1,c0,1",
        "My study\n\nP;Heard;Said\n25%;c1;c0\n0,05;c2;c0\n0,7;c0;c0",
    ],
)
def test_a_table_gives_each_confusion_and_the_rest_is_heard_right(table, tmp_path):
    (tmp_path / "ears.csv").write_text(table)
    assert_drawn_from(heard(tmp_path / "ears.csv"), 5000, [0.7, 0.25, 0.05])


def test_each_group_has_its_own_table_and_the_tables_are_saved(tmp_path):
    children = []
    for name in "pa", "pas":
        (tmp_path / name).write_text(f"form,heard,probability\npast,{name},1")
        children.append({"name": name, "mishearing": tmp_path / name})
    scenario = THREE.set({"language": CODA, "children": children, "teachers.ranks.Max": 150})
    tradita.run(scenario, tmp_path / "out")
    (tmp_path / "pa").unlink()
    said = tradita.run(tmp_path / "out").utterances
    pairs = set(zip(said["agent"], said["form"], said["heard_form"], strict=True))
    assert {pair for pair in pairs if pair[1] != pair[2]} == {(2, "past", "pa"), (3, "past", "pas")}


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("c0,c9,0.1", r"line 2: no input has both the forms \[c0\] and \[c9\]"),
        ("c0,c1,0.6\nc0,c2,0.6", "line 3: the probabilities for .c0. add up to more than 1"),
        ("c0,c1,0.1\nc0,c1,0.2", "stand in line 2"),
        ("c0,c1,0.3\nc0,c0,0.3", "must add up to 1"),
        ("c0,c1,-0.1", "a probability from 0 to 1"),
        ("", "the titles form, heard and probability, and then rows"),
    ],
)
def test_a_bad_table_is_refused(rows, cause, tmp_path):
    (tmp_path / "ears.csv").write_text(f"form,heard,probability\n{rows}")
    with pytest.raises(tradita.TraditaError, match=cause):
        heard(tmp_path / "ears.csv")
