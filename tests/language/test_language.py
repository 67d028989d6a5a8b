"""Languages, their neighbourhoods, and what is noted about them."""

import pytest

import tradita


def test_a_language_from_functions_is_refused_at_once_if_it_is_endless():
    with pytest.raises(tradita.TraditaError, match="limit is 1,000,000"):
        tradita.Language.from_functions(["a"], lambda _: range(10**12), {"C": lambda _, c: c})


def test_derived_neighbourhoods_keep_diacritics_with_their_letter():
    language = tradita.Language.from_functions(
        ["w"], lambda _: ["t͡sʰa", "pa", "paki"], {"C": lambda _, c: len(c)}
    )

    def plan(neighbours):
        return tradita.Scenario(
            language={"python": language, "neighbours": neighbours}, teachers={"annealing": {}}
        ).plan()

    with pytest.raises(tradita.TraditaError, match=r"disconnected: .* to \[paki\]"):
        plan("one-edit")
    assert plan("fewest-edits").language.tableaux[0].neighbours.tolist() == [[0, 1], [1, 2]]
    assert len(plan("all-pairs").language.tableaux[0].neighbours) == 3
