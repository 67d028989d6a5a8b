"""Against real Praat."""

import numpy as np
import pytest
from scipy import stats

import tradita
from benchmarks.praat import learning, run_praat, with_grammar
from tests.helpers import assert_same_source, last_children, learner, one_tableau, ranked, speech
from tradita.language.formats.praat import STRATEGIES
from tradita.language.settings import LanguageSettings

pytestmark = pytest.mark.usefixtures("praat")


def praats_speech(language, noise, n):
    script = f"""To output Distributions: {n}, {noise}
rows = Get number of rows
for row to rows
    count = Get value: row, 1
    appendInfoLine: count
endfor"""
    return np.array(run_praat(language, script), dtype=float) / n


@pytest.mark.parametrize("theory", STRATEGIES.values())
def test_praat_opens_a_learned_grammar_and_speaks_alike(theory):
    rng, n = np.random.default_rng(0), 40_000
    language = one_tableau(
        [*np.eye(4) * [1, 2, 1, 3], *rng.integers(0, 2, (8, 4)) + np.eye(4)[[0, 1, 2, 3] * 2]]
    )
    child = learner(language, theory=theory, noise=1, ranks=ranked([1.5, 0.5, 1, 0]))
    child.hear("w", "c1")
    ours = child.distribution(samples=n)["probability"]
    assert_same_source(ours, praats_speech(child.grammar.as_language(), 1, n), n)


def test_pooled_ties_are_praats():
    language = with_grammar(one_tableau([[2, 0, 0], [0, 1, 1], [1, 0, 2]]), "ot", [5, 5, 1])
    assert (
        speech(language, noise=0, ties="pooled").tolist()
        == praats_speech(language, 0, 100).tolist()
    )


def test_praat_reads_names_in_ipa_and_quotes():
    language = tradita.Language.from_functions(
        ["ʃa"], lambda _: ['"ʃa', "sa"], {"*ʃ": lambda _, c: "ʃ" in c}
    )
    script = "a$ = Get candidate: 1, 1\nb$ = Get constraint: 1\nwriteInfoLine: a$, b$"
    assert run_praat(language, script) == ['"ʃa*ʃ']


def test_success_on_the_stress_language_is_praats(corpus):
    files = {
        "file": corpus / "jarosz__TS2000Grammar_secondary.txt",
        "frequencies": corpus / "jarosz__TS1_Dist.txt",
    }
    language, runs, data = with_grammar(LanguageSettings(**files).load(), "ot", 100), 60, 600
    script = f"""for run to {runs}
    selectObject: grammar
    Reset all rankings: 100
    {learning(language, data, 1)}
    selectObject: grammar
    for c to {len(language.constraints)}
        rank = Get ranking value: c
        appendInfoLine: rank
    endfor
endfor"""
    praats = np.array(run_praat(language, script), dtype=float).reshape(runs, -1)
    children = {"count": 400, "plasticity": 1}
    scenario = tradita.Scenario(
        language=language,
        teachers={"production": "corpus"},
        children=children,
        rounds=1,
        utterances=data,
        measure={"sample": 0},
    )
    ours = last_children(tradita.run(scenario), "ranks")["rank"].to_numpy().reshape(400, -1)

    def succeeds(ranks):
        order = np.argsort(ranks)
        return all(
            t.observed.get(t.forms[np.lexsort(t.violations[:, order].T)[0]])
            for t in language.tableaux
        )

    table = [
        [sum(outcome := list(map(succeeds, side))), outcome.count(False)] for side in (ours, praats)
    ]
    print(table)
    assert table[1][0] > 0
    assert stats.fisher_exact(table).pvalue > 0.001
    assert stats.ttest_ind(ours, praats, equal_var=False).pvalue.min() > 0.001 / 12
