"""The built-in language of stress in fast speech."""

import pytest

import tradita


def test_stress_has_every_parse_and_the_stated_steps():
    tableau = tradita.Grammar("stress").language.tableau("susu")
    names = tableau.candidates
    assert len(names) == 44  # f(n) = 2 f(n - 1) + 2 f(n - 2), from 1 and 2
    here = names.index("(su)(s)u")
    steps = {names[a + b - here] for a, b in tableau.neighbours.tolist() if here in (a, b)}
    assert steps == {"(s)u(s)u", "(us)(s)u", "(su)uu", "(su)(su)", "(su)(s)(s)"}
    assert tableau.violations[names.index("u(us)(s)")].tolist() == [1, 2, 1, 1, 1, 1]
    assert tableau.forms[here] == "susu"


def test_fast_speech_moves_a_stress_that_the_grammar_keeps():
    grammar = tradita.Grammar("stress", noise=0)
    assert grammar.distribution("ssus").query("probability > 0")["form"].tolist() == ["ssus"]
    said = grammar.distribution("ssus", annealing={"t_step": 1}).set_index("form")["probability"]
    assert 0.3 < said["ssus"] < 1


@pytest.mark.parametrize("inputs", [["sux"], "all", ["s" * 13]])
def test_a_bad_stress_pattern_is_refused(inputs):
    with pytest.raises(tradita.TraditaError, match=r"pattern of s and u|syllables"):
        tradita.Scenario(language={"builtin": "stress", "inputs": inputs}).plan()
