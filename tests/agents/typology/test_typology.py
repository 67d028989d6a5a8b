"""Typologies, against OTSoft's counts and against trying every hierarchy."""

import itertools
import json
import math
from collections import Counter
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.optimize import linprog

import tradita
from tests.helpers import CODA, REFERENCE, duels, one_tableau
from tradita.agents.typology import typology as module

COUNTS = pd.read_csv(REFERENCE / "typology.tsv", sep="\t")


@pytest.mark.parametrize("row", list(COUNTS.itertuples()), ids=COUNTS["file"])
def test_the_counts_are_otsofts(row, corpus):
    typology = tradita.typology(corpus / row.file)
    assert len(typology) == row.ot_languages and typology.exact
    assert sum(it.r_volume for it in typology) == pytest.approx(1)
    if isinstance(row.r_volumes, str):
        volumes = [float(Fraction(volume)) for volume in row.r_volumes.split()]
        assert [it.r_volume for it in typology] == pytest.approx(volumes)
    if row.hg_languages > 0:
        assert len(tradita.typology(corpus / row.file, "hg")) == row.hg_languages


@st.composite
def tableaux(draw, most_constraints=5, most_candidates=4):
    size = draw(st.integers(1, most_constraints))
    made = []
    for word in range(draw(st.integers(1, 4))):
        shape = draw(st.integers(1, most_candidates)), size
        marks = draw(arrays(int, shape, elements=st.integers(0, 3), fill=st.nothing()))
        names = tuple(f"c{k}" for k in range(len(marks)))
        made.append(tradita.Tableau(f"w{word}", names, marks, names))
    a_priori = ((0, 1),) if size > 1 and draw(st.booleans()) else ()
    return tradita.Language(tuple("ABCDE"[:size]), tuple(made), a_priori=a_priori)


def hierarchies(language):
    for order in itertools.permutations(range(len(language.constraints))):
        if all(order.index(higher) < order.index(lower) for higher, lower in language.a_priori):
            yield order


def winners(language, order):
    rows = [t.violations[:, order].tolist() for t in language.tableaux]
    return tuple(" ~ ".join(f"c{k}" for k, r in enumerate(own) if r == min(own)) for own in rows)


def meets(order, conditions, names):
    place = {names[c]: k for k, c in enumerate(order)}
    sides = [condition.split(" ≫ ") for condition in conditions]
    return all(
        min(map(place.get, w.split(" or "))) < min(map(place.get, b.split(", "))) for w, b in sides
    )


@settings(max_examples=150)
@given(tableaux())
def test_languages_volumes_conditions_and_grammars_agree_with_every_hierarchy(language):
    typology = tradita.typology(language)
    given_by = {o: winners(language, o) for o in hierarchies(language)}
    volumes = {forms: count / len(given_by) for forms, count in Counter(given_by.values()).items()}
    assert {tuple(it.forms.values()): it.r_volume for it in typology.distinct} == pytest.approx(
        volumes
    )
    assert len(typology) == sum(math.prod(f.count("~") + 1 for f in forms) for forms in volumes)
    for it in typology.distinct:
        forms, said = tuple(it.forms.values()), typology.grammar(it.label).distribution()
        assert (
            tuple(said.query("probability > 1e-6").groupby("input")["form"].agg(" ~ ".join))
            == forms
        )
        for order in given_by:
            assert meets(order, it.conditions, language.constraints) == (given_by[order] == forms)


def advantages(language, choice):
    """A row for each rival that differs from its winner, and for each a priori ranking."""
    rows = np.vstack(
        [t.violations - t.violations[k] for t, k in zip(language.tableaux, choice, strict=True)]
    )
    each = np.eye(len(language.constraints))
    return [*rows[rows.any(axis=1)], *(each[a] - each[b] for a, b in language.a_priori)]


def weights_exist(rows):
    return (
        not len(rows)
        or linprog(
            np.ones(len(rows[0])), -np.array(rows), -np.ones(len(rows)), bounds=(1, None)
        ).success
    )


@settings(max_examples=30)
@given(tableaux(3, 3))
def test_weights_give_the_choices_that_a_linear_program_allows(language):
    choices = itertools.product(*(range(len(t.candidates)) for t in language.tableaux))
    expected = {choice for choice in choices if weights_exist(advantages(language, choice))}
    typology = tradita.typology(language, "hg")
    found = {tuple(int(form[1:]) for form in it.forms.values()): it for it in typology}
    assert set(found) == expected
    for choice, it in found.items():
        assert all(row @ list(it.ranks.values()) > 1 - 1e-6 for row in advantages(language, choice))


def with_winners(language, choice):
    pairs = zip(language.tableaux, choice, strict=True)
    return replace(language, tableaux=tuple(replace(t, observed={t.forms[k]: 1}) for t, k in pairs))


@settings(max_examples=80)
@given(tableaux(4), st.data(), st.sampled_from(["ot", "hg"]))
def test_a_conflict_is_a_smallest_set_of_rows_that_cannot_hold(language, data, theory):
    choice = [data.draw(st.integers(0, len(t.forms) - 1)) for t in language.tableaux]
    rows = advantages(language, choice)
    given_rows = rows[len(rows) - len(language.a_priori) :]
    rows = rows[: len(rows) - len(language.a_priori)]

    def hold(some):
        if theory == "hg":
            return weights_exist([*some, *given_rows])
        zero = [0] * len(language.constraints)
        return any(all(r[list(o)].tolist() > zero for r in some) for o in hierarchies(language))

    verdict = tradita.check_winners(with_winners(language, choice), theory)
    assert verdict.possible == hold(rows) and verdict.smallest
    if not verdict.possible:
        marks = {
            (t.input, c): v
            for t in language.tableaux
            for c, v in zip(t.forms, t.violations, strict=True)
        }
        assert not hold(
            [marks[word, loser] - marks[word, winner] for word, winner, loser in verdict.conflict]
        )
        assert all(map(hold, itertools.combinations(rows, len(verdict.conflict) - 1)))


def test_a_gang_effect_needs_weights():
    gang = with_winners(tradita.Grammar("gang-effect").language, [0, 0])
    assert (
        not tradita.typology(gang).attested.possible
        and tradita.typology(gang, "hg").attested.possible
    )
    assert tradita.typology(CODA).attested is None


@pytest.mark.parametrize("theory", ["ot", "hg"])
def test_any_parse_of_a_winner_will_do(theory):
    each = np.eye(3)
    hidden = tradita.Tableau(
        "h", ("(a)b", "a(b)", "c"), each, ("ab", "ab", "c"), observed={"ab": 1}
    )
    base = duels((0, 2), (1, 2), size=3)

    def verdict(*choice):
        known = with_winners(base, choice)
        return tradita.check_winners(replace(known, tableaux=(*known.tableaux, hidden)), theory)

    assert verdict(1, 0).possible and verdict(0, 1).possible
    assert [row.input for row in verdict(1, 1).conflict] == ["w02", "w12", "h"]


INDEPENDENT = tradita.Language(
    tuple(f"C{c}" for c in range(40)),
    tuple(
        tradita.Tableau(f"w{k}", ("x", "y"), np.eye(40)[2 * k : 2 * k + 2], ("x", "y"))
        for k in range(20)
    ),
)


@pytest.mark.parametrize("theory", ["ot", "hg"])
def test_a_huge_typology_is_refused_with_the_offer_to_sample(theory):
    with pytest.raises(tradita.TraditaError, match=r"which is the limit.*--sample"):
        tradita.typology(INDEPENDENT, theory)
    sampled = tradita.typology(INDEPENDENT, theory, sample=20)
    assert len(sampled) == 20 and not sampled.complete


def test_volumes_that_cannot_be_exact_are_sampled_and_marked(monkeypatch):
    exact = {it.winners: it.r_volume for it in tradita.typology("dutch-syllables")}
    monkeypatch.setattr(module, "MOST_CONDITIONS", 1)
    sampled = tradita.typology("dutch-syllables")
    assert sampled.complete and not sampled.exact
    assert {it.winners: it.r_volume for it in sampled} == pytest.approx(exact, abs=0.004)


def test_the_command(cli):
    facts = json.loads(cli("typology", "dutch-syllables", "--json", "--out", "it.csv").out)
    assert [round(120 * it["r_volume"]) for it in facts["languages"]] == [
        30,
        24,
        10,
        10,
        10,
        6,
        6,
        6,
        6,
        4,
        4,
        4,
    ]
    assert set(facts["languages"][0]["forms"].values()) == {"CV"} and facts["attested"]["possible"]
    assert (
        len(pd.read_csv("it.csv")) == 12
        and "exists" in cli("typology", CODA, "--out", "it.csv").err
    )
    assert "r_volume" not in cli("typology", "gang-effect", "--theory", "hg", "--json").out
    tradita.write_language(with_winners(one_tableau([[1, 1], [0, 1], [1, 1]]), [0]), "bounded.csv")
    for options in [], ["--winners"]:
        printed = cli("typology", "bounded.csv", *options).out
        assert (
            "No ranking gives" in printed
            and "w       c0       c1" in printed
            and "[c2] for /w/" in printed
        )
    assert "unknown theory" in cli("typology", CODA, "--theory", "maxent").err
