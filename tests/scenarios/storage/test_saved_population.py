"""The children of a saved run, as a group in a new one."""

import tradita
from tests.helpers import last_children


def test_a_saved_population_teaches_a_new_scenario(tmp_path):
    children = {"count": 3, "theory": "hg", "noise": 1}
    first = tradita.run(
        tradita.Scenario(language="dutch-syllables", children=children, rounds=2), tmp_path / "a"
    )
    scenario = tradita.Scenario(
        language="dutch-syllables", teachers={"population": tmp_path / "a"}, rounds=1
    )
    second = tradita.run(scenario, tmp_path / "b")
    assert (
        second.table("ranks", role="teacher", round=0)["rank"].tolist()
        == last_children(first, "ranks")["rank"].tolist()
    )
    assert second.settings["teachers"]["theory"] == "hg"
    assert tradita.run(tmp_path / "b").ranks.equals(second.ranks)
