"""Update rules and their options, against Praat's single steps and worked examples."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import tradita
from tests.helpers import REFERENCE, last_children, learner, one_tableau, ranked
from tradita.agents.learning.rules import RULES
from tradita.language.formats.praat import STRATEGIES

STEPS = pd.read_csv(REFERENCE / "praat-one-step.tsv", sep="\t")
# Against c1, the child's own c0 is preferred by C0 and C3, and c1 by C1, C2 and C4.
MARKS = [[0, 1, 2, 0, 1], [3, 0, 0, 1, 0]]


def numbers(text):
    return np.array(text.split(), dtype=float)


@pytest.mark.parametrize(
    ("rule", "steps"), list(STEPS.groupby("rule")), ids=sorted(set(STEPS["rule"]))
)
def test_single_updates_match_praat(rule, steps):
    for step in steps.itertuples():
        before, praats = numbers(step.rankings_before), numbers(step[-1])
        marks = numbers(step.learner_violations), numbers(step.adult_violations)
        language = one_tableau(marks, plasticities=tuple(numbers(step.constraint_plasticities)))
        child = learner(
            language, theory=STRATEGIES[step.strategy], rule=rule, ranks=ranked(before), noise=0,
            plasticity=step.plasticity, leak=step.leak,
        )  # fmt: skip
        assert child.hear("w", "c1")
        after = np.array(list(child.ranks.values()))
        if (
            "highest down" in rule
            and step.strategy != "OptimalityTheory"
            and (after != before).any()
        ):
            # Praat raises the constraint that it should lower.
            lowered = np.where(marks[1] > marks[0], before, -np.inf).argmax()
            assert after[lowered] < before[lowered] < praats[lowered]
            after[lowered] = praats[lowered]
        assert after == pytest.approx(praats, abs=1e-9), step


def moves(**settings):
    settings = {"ranks": ranked([9, 8, 7, 6, 5]), "noise": 0, "plasticity": 1, **settings}
    child = learner(settings.pop("language", one_tableau(MARKS)), **settings)
    child.hear("w", "c1")
    return np.array(list(child.ranks.values())) - list(settings["ranks"].values())


def test_the_rules_of_the_papers():
    assert moves(rule="boersma").tolist() == [-1, 1, 1, -1, 1]
    assert moves(rule="boersma", theory="hg").tolist() == [-3, 1, 2, -1, 1]
    assert moves(rule="magri-2009").tolist() == [-3, 1, 1, 0, 1]
    assert moves(rule="magri-2012").tolist() == [-1, 0.25, 0.25, 0, 0.25]


@pytest.mark.parametrize("rule", RULES)
def test_a_form_that_no_ranking_gives_crashes_no_rule(rule):
    language = one_tableau([[0, 0, 0, 0, 0], [1, 0, 2, 0, 0]], [(0, 1)])
    assert (moves(rule=rule, language=language) <= 0).all()


def test_floor_chews_and_fixed_rankings():
    assert moves(rank_floor=5.5).tolist() == [-1, 1, 1, -0.5, 1]
    assert moves(plasticity=0.1, chews=3) == pytest.approx([-0.3, 0.3, 0.3, -0.3, 0.3])
    fixed = replace(one_tableau(MARKS), fixed_rankings=((3, 4),))
    assert moves(language=fixed).tolist() == [-1, 1, 1, -1, -1]


def stubborn(**children):
    """She never gets it right, so each utterance lowers C0 by one step."""
    language = one_tableau([[0], [1]])
    language = replace(language, tableaux=(replace(language.tableaux[0], observed={"c1": 1}),))
    return tradita.run(
        tradita.Scenario(language=language, rounds=4, utterances=10, children=children)
    )


def test_plasticity_falls_in_equal_stages_of_childhood():
    ranks = stubborn(plasticity=[1, 0.1]).table("ranks", role="child")["rank"]
    assert ranks.tolist() == pytest.approx([100, 90, 80, 79, 78])


def test_plasticity_noise_is_a_share_of_the_step():
    ranks = last_children(stubborn(count=2000, plasticity=1, plasticity_noise=0.5), "ranks")["rank"]
    assert ranks.mean() == pytest.approx(60, abs=0.3)
    assert ranks.std() == pytest.approx(0.5 * np.sqrt(40), rel=0.07)


def test_she_parses_a_form_with_her_own_grammar():
    marks = np.array([[0, 0, 1], [1, 0, 0], [0, 1, 0]], dtype=float)
    tableau = tradita.Tableau("w", ("a", "b1", "b2"), marks, ("a", "b", "b"))
    language = tradita.Language(("C0", "C1", "C2"), (tableau,))
    assert moves_on(language, [3, 2, 1], "b") == {"C1": -1, "C2": 1}
    assert moves_on(language, [2, 3, 1], "b") == {"C0": -1, "C2": 1}


def moves_on(language, ranks, form, **settings):
    child = learner(language, ranks=ranked(ranks), noise=0, plasticity=1, **settings)
    return child.last_update.changes if child.hear("w", form) else {}


def test_the_local_optimum_rule_learns_against_neighbours_only():
    chain = one_tableau([[0, 0, 1], [1, 0, 0], [0, 1, 0]], [(0, 1), (1, 2)])
    assert moves_on(chain, [3, 2, 1], "c2", rule="local-optimum") == {}
    assert moves_on(chain, [2, 3, 1], "c2", rule="local-optimum") == {"C0": 1, "C1": -1}


def test_a_child_who_hears_only_the_form_takes_it_for_the_input():
    child = learner("dutch-syllables", ranks={"Faith": 150}, hears="form")
    assert not child.hear("CVC", "CV")
    assert learner("dutch-syllables", ranks={"Faith": 150}).hear("CVC", "CV")


def test_a_rule_in_python_gives_the_numbers_of_the_same_rule_compiled():
    def symmetric(update):
        update.ranks[:] += update.plasticity * np.sign(update.loser - update.winner)

    def ranks(rule):
        children = {"ranks": {"Faith": 50}, "rule": rule}
        return tradita.run(
            tradita.Scenario(language="dutch-syllables", children=children, rounds=5)
        ).ranks

    pd.testing.assert_frame_equal(ranks(symmetric), ranks("symmetric-skippable"))


def test_finnish_is_learned_as_praat_learns_it(corpus):
    scenario = tradita.Scenario.load(corpus / "hayes__AnttilaFinnishGenitivePlurals.txt")
    learned = tradita.run(scenario.set({"children.count": 10, "measure.every": 0})).fit()
    praats = pd.read_csv(REFERENCE / "praat-finnish.tsv", sep="\t", quoting=3)
    assert learned["form"].tolist() == praats["candidate"].tolist()
    assert abs(learned["learned"] - praats["praat_mean"]).max() < 0.02


def test_on_paters_tableau_boersma_diverges_and_magri_converges(corpus):
    def run(rule):
        children = {"rule": rule, "count": 10, "plasticity": 1}
        language = str(corpus / "gouskova__pater_example.txt")
        return tradita.run(
            tradita.Scenario(language=language, children=children, rounds=10, utterances=5000)
        )

    boersma, magri = run("boersma"), run("magri-2012")
    assert last_children(boersma, "ranks")["rank"].min() > 1000
    assert last_children(boersma)["jsd"].min() > 0.02
    assert last_children(magri)["jsd"].max() < 0.005
    assert last_children(magri)["updates"].max() < 500
    assert magri.notes == []


@pytest.mark.parametrize(("heard_before", "escapes"), [(0, True), (2500, False)])
def test_escape_opens_a_way_out_of_a_false_optimum_in_the_first_half_of_childhood(
    heard_before, escapes
):
    """The child's walks start and stay at c2, beside c1. The heard c0 is best already."""
    language = one_tableau([[0, 0, 0], [1, 0, 0], [0, 1, 0]], [(0, 1), (1, 2)])
    tableau = replace(language.tableaux[0], start=np.array([0.0, 0.0, 1.0]))
    child = learner(
        replace(language, tableaux=(tableau,)), rule="escape", ranks=ranked([3, 2, 1]), noise=0,
        annealing={"k_max": 0}, plasticity=0.5,
    )  # fmt: skip
    child._population.history["heard"][child._row] = heard_before
    assert child.hear("w", "c0")
    assert list(child.ranks.values()) == ([2.5, 3, 1] if escapes else [3, 2.5, 1])


def test_escape_takes_a_beaten_form_as_seriously_in_old_age_as_in_youth():
    language = one_tableau([[1, 0], [0, 1]], [(0, 1)])
    child = learner(language, rule="escape", ranks=ranked([2, 1]), noise=0, plasticity=[3, 0.01])
    child._population.history["heard"][child._row] = 4000
    assert child.hear("w", "c0") and list(child.ranks.values()) == [-1, 4]


def test_escape_halves_boersmas_best_on_the_posters_task():
    race = tradita.Scenario.load("rule-race")
    race = race.set(
        {"conditions": race.conditions[:1], "sweep.children.rule": ["boersma", "escape"]}
    )
    settings = {"seed": 7, "replicates": 400, "report.also": [], "rounds": 1, "utterances": 3000}
    boersma, escape = tradita.run(race.set(settings)).table("summary", measure="jsd")["mean"]
    assert escape < min(0.028, boersma / 2)
