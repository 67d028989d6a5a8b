"""Languages, their neighbourhoods, and what is noted about them."""

import copy
import pickle

import numpy as np
import pytest

import tradita
from tests.helpers import COIN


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


def test_a_language_cannot_be_edited():
    marks, forms, counts = np.eye(2), ["a", "b"], {"a": 1}
    language = tradita.Language(["A", "B"], [tradita.Tableau("w", forms, marks, forms, 1, counts)])
    marks[0, 0], forms[0], counts["a"] = 9, "z", 5
    for it in language, copy.deepcopy(language), pickle.loads(pickle.dumps(language)):
        (tableau,) = it.tableaux
        assert (tableau.violations[0, 0], tableau.forms[0], tableau.observed["a"]) == (1, "a", 1)
        for part in tableau.violations, tableau.observed, it.frequencies, it.constraints:
            with pytest.raises((ValueError, TypeError)):
                part[0] = 2


def test_a_count_for_a_form_that_no_candidate_has_is_refused():
    forms = "tak", "ta"
    tableau = tradita.Tableau("tak", forms, np.eye(2), forms, observed={"tak": 5, "tka": 5})
    with pytest.raises(tradita.TraditaError, match=r"\[tka\] has a frequency"):
        tradita.Language(("NoCoda", "Max"), (tableau,))


@pytest.mark.parametrize("damage", [("[[1.0, 0.0]", "[[1.0]"), ("[[1.0", '[["x"'), ("[{", "[1, {")])
def test_a_damaged_language_file_is_named_as_such(damage, tmp_path, read):
    tradita.write_language(COIN, file := tmp_path / "coin.json")
    with pytest.raises(tradita.TraditaError, match="damaged"):
        read(file.read_text().replace(*damage))
