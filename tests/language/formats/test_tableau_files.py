"""Reading and writing: real files, files as people save them, and round trips."""

import csv
import io
from dataclasses import replace

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tradita
from tradita.language.inspection import inspect_language
from tradita.language.settings import LanguageSettings

ROWS = [
    ["", "", "", "*Coda", "Max", "Dép"],
    ["", "", "", "*C", "M", "D"],
    ["café", "café", "2.5", "1", "", ""],
    ["", "ca", "10", "", "2", ""],
    ["0011", "NA", "3", "", "0.5", "1"],
    ["", "nan", "", "1", "", ""],
]
TITLED = [["INPUT", "output", "Frequency", *ROWS[0][3:]], *ROWS[2:]]
COMMAS = [[cell.replace(".", ",") for cell in row] for row in ROWS]


def text(rows, separator="\t", end="\n"):
    written = io.StringIO()
    csv.writer(written, delimiter=separator, lineterminator=end).writerows(rows)
    return written.getvalue()


def essence(language):
    return language.constraints, [
        (t.input, t.forms, t.violations.tolist(), {f: n for f, n in t.observed.items() if n})
        for t in language.tableaux
    ]


CLEAN = (
    ("*Coda", "Max", "Dép"),
    [
        ("café", ("café", "ca"), [[1, 0, 0], [0, 2, 0]], {"café": 2.5, "ca": 10}),
        ("0011", ("NA", "nan"), [[0, 0.5, 1], [1, 0, 0]], {"NA": 3}),
    ],
)
AS_SAVED = {
    "clean": text(ROWS).encode(),
    "commas": text(ROWS, ",").encode(),
    "semicolons and decimal commas": text(COMMAS, ";").encode(),
    "quoted decimal commas": text(COMMAS, ",").encode(),
    "title": text([["My tableaux, May"], [], *ROWS]).encode(),
    "empty rows": text([*ROWS[:3], [], [""] * 6, *ROWS[3:], []]).encode(),
    "crlf": text(ROWS, end="\r\n").encode(),
    "cr": text(ROWS, end="\r").encode(),
    "windows-1252": text(ROWS).encode("cp1252"),
    "utf-16": text(ROWS).encode("utf-16"),
    "bom": text(ROWS, ",").encode("utf-8-sig"),
    "titles in another case": text(TITLED, ",").encode(),
    "spaces": text([[f" {cell} " for cell in row] for row in ROWS]).encode(),
    "stars": text(ROWS).replace("\t2\t", "\t**!\t").encode(),
    "ot-help": (text(ROWS) + "[end of tableaux]\n[minimal weight]\t1\n").encode(),
}


@pytest.mark.parametrize("how", AS_SAVED)
def test_a_table_as_people_save_it(how, read):
    assert essence(read(AS_SAVED[how])) == CLEAN


def test_a_line_break_in_a_cell_is_a_space_and_a_lone_quote_is_stress(read):
    language = read('input,output,n,"No\nCoda"\nw,"a\nb",1,1\nw,"ta,1,\nw,ta",1,\n')
    assert (language.constraints, language.tableaux[0].forms) == (
        ("No Coda",),
        ("a b", '"ta', 'ta"'),
    )


def test_workbooks_and_data_frames(read):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for row in ROWS:
        book.active.append([*row[:2], *(float(c) if c[:1].isdigit() else c for c in row[2:])])
    book.save(saved)
    assert essence(read(saved.getvalue())) == CLEAN
    assert essence(tradita.read_language(pd.DataFrame(TITLED[1:], columns=TITLED[0]))) == CLEAN


PRAAT = '"ooTextFile"\n"OTGrammar 2"\n<OptimalityTheory> 0\n{} "C" 100 100 1\n0\n1 "a" {} "b" 1\n'


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (text(ROWS).replace("2.5", "many"), "line 3: 'many' is not a number"),
        (text(ROWS).replace("10", "1,000"), "line 4: '1,000' could be 1000 or a fraction"),
        (text(ROWS).replace("10", "-1"), "line 4: a frequency cannot be negative"),
        (text([*ROWS, ["x", "y", "1", "1", "1", "1", "1"]]), "line 7: .* no constraint name"),
        (text([*ROWS, ["café", "other", "1", "1"]]), "line 7: .* already stands at line 3"),
        (text(ROWS[2:]), "no header found"),
        ("", "no header found"),
        (b"\x89PNG\0\0\0", "not a text file"),
        (PRAAT.format(1, 10**12), "too many candidates"),
        (PRAAT.format(10**9, 1), "too many constraints"),
        (PRAAT.format(1, 2), "but the file ends"),
    ],
)
def test_a_malformed_file_names_the_cause(content, cause, read):
    with pytest.raises(tradita.TraditaError, match=f"file: .*{cause}"):
        read(content)


def test_a_file_beyond_the_limit_is_refused(read):
    with pytest.raises(tradita.TraditaError, match="limit of 64 MB"):
        read(b" " * 64_000_001)


REFUSED = {
    "gouskova-old__pater_example.OTGrammar": "double quotes",
    "jou__ilokano_grammar.txt": "Correct the count",
    "praat__Infant_binary.OTGrammar": "Save as text file",
}
DIFFERENT = {
    "moorecantwell__useListed_input": {"total_frequency": 456},  # tab.prob's sum; obs.prob's is 6
    "mayer__sample_hu_wug.txt": {"inputs": 1642, "candidates": 3284},  # repeated inputs are merged
    "staubs__manual-hidden.txt": {"total_frequency": 2},  # a form counts once for all its parses
}


@pytest.mark.parametrize(("folder", "least"), [(".", 40), ("../cases/real", 4)])
def test_the_corpus_gives_the_manifests_counts(corpus, folder, least):
    if not (corpus := corpus / folder).is_dir():
        pytest.skip(f"there is no folder {folder} beside TRADITA_CORPUS")
    manifest = pd.read_csv(corpus / "MANIFEST.tsv", sep="\t", index_col="file")
    if "format" in manifest:
        manifest = manifest[~manifest["format"].str.contains(":")]
    assert len(manifest) >= least
    for file, row in manifest.iterrows():
        if file in REFUSED:
            with pytest.raises(tradita.TraditaError, match=REFUSED[file]):
                tradita.read_language(corpus / file)
            continue
        expected = (
            row[["inputs", "candidates", "constraints", "total_frequency"]].dropna().to_dict()
        )
        facts = inspect_language(tradita.read_language(corpus / file))
        assert {key: facts[key] for key in expected} == pytest.approx(
            expected | DIFFERENT.get(file, {})
        ), file


TITLES = (
    "Parse Input Weight output hidden 'hidden frequency Count H eH P N surface tab.prob NA w 2.5"
)
names = st.sampled_from(TITLES.split()) | st.text(
    "abʃé'\"ˈ*=-+@,;|#![]<> 01.", min_size=1, max_size=5
).filter(lambda s: s == s.strip())


@st.composite
def languages(draw):
    def distinct(most):
        return tuple(draw(st.lists(names, min_size=1, max_size=most, unique=True)))

    constraints, tableaux = distinct(4), []
    for word in distinct(3):
        forms = distinct(4)
        marks = np.array(
            [
                [draw(st.sampled_from([0, 1, 2, 12, 0.5, 1.125])) for _ in constraints]
                for _ in forms
            ],
            float,
        )
        observed = {form: draw(st.sampled_from([1, 0.25, 1.125, 1234, 1e-7])) for form in forms}
        tableaux.append(
            tradita.Tableau(word, forms, marks, forms, sum(observed.values()), observed)
        )
    ranks = tuple(draw(st.floats(-200, 200)) for _ in constraints)
    return tradita.Language(constraints, tuple(tableaux), ranks=ranks, theory="hg")


@pytest.mark.parametrize("suffix", [".txt", ".tsv", ".csv", ".json", ".OTGrammar"])
@settings(max_examples=300)
@given(language=languages())
def test_round_trips(suffix, language, tmp_path_factory):
    path = tmp_path_factory.getbasetemp() / f"language{suffix}"
    if suffix == ".OTGrammar":  # Praat counts in whole numbers
        whole = [replace(t, violations=t.violations.round()) for t in language.tableaux]
        language = replace(language, tableaux=whole)
    tradita.write_language(language, path, overwrite=True)
    again = tradita.read_language(path)
    if suffix == ".OTGrammar":
        assert (again.ranks, again.theory) == (language.ranks, "hg")
        tradita.write_language(language, path.with_suffix(".PairDistribution"), overwrite=True)
        again = again.with_frequencies(tradita.read_language(path.with_suffix(".PairDistribution")))
    assert essence(again) == essence(language)


@pytest.mark.parametrize("suffix", [".csv", ".json", ".OTGrammar"])
def test_hidden_structure_survives_each_format(suffix, tmp_path):
    language = LanguageSettings(builtin="negation", depth=3).load()
    tradita.write_language(language, tmp_path / f"it{suffix}")
    assert essence(tradita.read_language(tmp_path / f"it{suffix}")) == essence(language)


def test_otsoft_says_that_it_cannot_name_parses(cli):
    assert "does not hold the names of parses" in cli("convert", "negation", "it.txt").err


def test_a_neighbours_file_and_a_priori_rankings(tmp_path):
    (tmp_path / "it").write_text(text(ROWS), "utf-8")
    (tmp_path / "steps").write_text(
        "Steps\nInput;Candidate;Neighbor\ncafé;ca;café\n0011;NA;nan\n", "utf-8"
    )
    (tmp_path / "fixed").write_text("\t*C\tM\tD\n*C\nM\t1\nD\t\t1\n")
    files = {
        "file": tmp_path / "it",
        "neighbours": tmp_path / "steps",
        "a_priori": tmp_path / "fixed",
    }
    language = LanguageSettings(**files).load()
    assert [t.neighbours.tolist() for t in language.tableaux] == [[[0, 1]]] * 2
    assert language.a_priori == ((1, 0), (2, 1))


def test_inspection_notes_what_will_matter(read):
    language = read(
        text([*ROWS, ["", "twin", "1", "1"], ["", "bad", "1", "2"], ["wug", "wug", "", "1"]])
    )
    notes = " ".join(inspect_language(replace(language, name="it"))["notes"])
    assert "never taught: /wug/" in notes
    assert "no ranking gives: /0011/ → [bad]." in notes
    assert "[nan] and [twin]" in notes
