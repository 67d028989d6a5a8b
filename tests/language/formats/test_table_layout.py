"""Which column of a table holds what."""

import json
from dataclasses import replace

import openpyxl
import pytest

import tradita
from tests.helpers import FILES, one_tableau

TAK = ("NoCoda", "Max"), [[1, 0], [0, 1]]


def first(language):
    tableau = language.tableaux[0]
    return (language.constraints, tableau.violations.tolist()), list(tableau.observed.values())


@pytest.mark.parametrize(
    ("file", "counts", "note"),
    [
        ("solver-sheet.txt", [3, 7], "'H' (computed), 'eH' (computed), 'P' (computed)"),
        ("weights-above-names.txt", [3, 7], "line 1 were read as ranks"),
        ("weights-above-titles.csv", [0.3, 0.7], "MaxEnt weights"),
        ("two-counts.csv", [3, 7], "'probability' (a second count)"),
        ("item-column.csv", [3, 7], "'item' (left of the inputs)"),
        ("glapl-lexeme.txt", [0.3, 0.7], "'lexeme' (text)"),
        ("mixed-accents.csv", [3, 7], ""),
        ("otsoft-labelled.txt", [3, 7], ""),
        ("obs-column.csv", [3, 7], "taken from 'obs'"),
        ("r-na.csv", [3, 7], "NA among numbers"),
        ("notes-sheet.xlsx", [3, 7], "the others were left aside"),
        ("opt-column.csv", [0, 1], ""),
    ],
)
def test_each_case(file, counts, note):
    language = tradita.read_language(FILES / file)
    assert first(language) == (TAK, counts)
    assert note in " ".join(language.notes) and bool(note) == bool(language.notes)


def test_what_else_the_cases_hold():
    (roof,) = tradita.read_language(FILES / "glapl-lexeme.txt").tableaux
    assert (roof.input, roof.frequency) == ("roof", 5)
    assert tradita.read_language(FILES / "solver-sheet.txt").ranks == (1.85, 1)
    surface = tradita.read_language(FILES / "glapl-surface.txt")
    assert (len(surface.constraints), surface.tableaux[0].forms) == (2, ("100", "100", "010"))
    (nested,) = tradita.read_language(FILES / "nested-parses.csv").tableaux
    assert (nested.candidates, nested.forms) == (("(10)", "(1)0", "(01)"), ("10", "10", "01"))
    assert nested.observed == {"10": 1, "01": 0}
    files = {"file": FILES / "apriori-tableaux.txt", "a_priori": FILES / "apriori-x.txt"}
    assert tradita.Scenario(language=files).plan().language.a_priori == ((0, 1),)


def test_a_constraint_may_be_named_parse(cli):
    assert not cli("convert", FILES / "parse-constraint.txt", "it.csv").failed
    for file in "it.csv", FILES / "parse-constraint.csv":
        assert tradita.read_language(file).constraints == ("Onset", "Parse", "Fill")


@pytest.mark.parametrize(
    "content",
    [
        "input,output,frequency,NoCoda,Max,gloss\ntak,tak,3,1,,roof\n,ta,7,,1,",
        "input,output,frequency,NoCoda,Max\ntak,tak,3,1,,a remark\n,ta,7,,1",
        '"","input","output","frequency","NoCoda","Max"\n1,tak,tak,3,1,NA\n2,NA,ta,7,NA,1',
        "input,output,probability,count,NoCoda,Max\ntak,tak,30%,3,1,\n,ta,70%,7,,1",
        "input,output,n,p,NoCoda,Max\ntak,tak,3,.3,1,\n,ta,7,.7,,1",
        "input,output,freq,NoCoda,Max,H,eH,P\ntak,tak,3,1,,2,0.135,0.27\n,ta,7,,1,1,0.368,0.73",
        "input,output,freq,NoCoda,Max\nweights,,,2,1\ntak,tak,3,1,\n,ta,7,,1",
        ",,,NoCoda,Max,H,Z\n,,,NC,M\n,,w,2,1\ntak,tak,3,1,,2,0.5\n,ta,7,,1,1\n,,,,,,-6.1",
        "Input,Candidate,,NoCoda,Max\n,,,NC,M\ntak,tak,3,1,\n,ta,7,,1",
        ",,,NoCoda,Max\nUR,SR,tokens,NC,M\ntak,tak,3,1,\n,ta,7,,1",
        "My data,,,May\ninput,output,frequency,NoCoda,Max\ntak\n,tak,3,1,\n,ta,7,,1",
        "output,input,frequency,NoCoda,Max\ntak,tak,3,1,\nta,tak,7,,1",
        "input,output,freq,NoCoda,Max,Predicted Probability\ntak,tak,3,1,,0.3\n,ta,7,,1,0.7",
        "input,output,freq,NoCoda,Max,Predicted,Observed\ntak,tak,3,1,,0.27,3\n,ta,7,,1,0.73,7",
        "input,output,count,percent,NoCoda,Max\ntak,tak,3,30%,1,\n,ta,7,70%,,1",
        ",,,NoCoda,Max,H,p,LL\n,,,2,1,,,-5.5\ntak,tak,3,1,,2,0.27\n,ta,7,,1,1,0.73",
        '"input" "output" "freq" "NoCoda" "Max"\n"1" "tak" "tak" 3 1 0\n"2" "tak" "ta" 7 0 1',
        "Unnamed: 0,Unnamed: 1,Unnamed: 2,NoCoda,Max\n,,,NC,M\ntak,tak,3,1,\n,ta,7,,1",
    ],
)
def test_other_ways_to_lay_the_same_table_out(content, read):
    assert first(read(content)) == (TAK, [3, 7])


@pytest.mark.parametrize("name", ["Parse", "H", "P", "N", "Surface", "Input", "Weight", "Obs"])
@pytest.mark.parametrize(
    "header", ["input,output,frequency,{},Max", "input,output,frequency,Max,{}", ",,,Max,{}"]
)
def test_a_title_alone_removes_no_constraint(name, header, read):
    language = read(header.format(name) + "\ntak,tak,3,1,0\ntak,ta,7,0,1")
    assert set(language.constraints) == {name, "Max"}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("input,output,frequency,count,A\nw,a,3,9,1\nw,b,7,1,0", "'count' may be a constraint"),
        ("input,output,parse,frequency,A\nw,a,1,9,1\nw,b,2,1,0", "'parse' may be a constraint"),
        ("input,output,frequency,A,H,P\nw,a,3,1,2,0.3\nw,b,7,0,1,0.7", "'H' may be a constraint"),
        ("Word,Variant,NoCoda,Max\ntak,tak,1,\n,ta,,1", "no column is titled 'frequency'"),
        ("input,output,frequency,A,B\nw,a,3,x,\nw,b,7,,1", "'x' is not a number"),
        ("input,output,frequency,Parse\nw,a,3,1\nw,b,7,one\nw,c,1,2", "'one' is not a number"),
        ("input,output,frequency,A\nw,a,3,1\nSource: field notes", "has no candidate"),
        ("input,output,winner,A\nw,a,WAHR,1\nw,b,FALSCH,0", "not clear which candidates win"),
        ("input,output,winner,A\nw,a,a,1\nw,b,a,0", "not clear which candidates win"),
        ("input,output,freq,A\nw,a,3,1\n,b,1,\n,Total,4,", "'Total' seems to be no candidate"),
        ("input,output,freq,A\nw,a,3,1\n,b,1,\n,weights,,2.5", "'weights' seems to be no"),
        ((FILES / "thousands-point.txt").read_bytes(), "'1.290' could be 1290 or a fraction"),
        ((FILES / "old-excel.xls").read_bytes(), r"old Excel workbook.*Save it as \.xlsx"),
        ((FILES / "saved-together.Collection").read_bytes(), "Praat Collection.*select one object"),
    ],
)
def test_what_is_ambiguous_is_refused_by_name(content, cause, read):
    with pytest.raises(tradita.TraditaError, match=cause):
        read(content)


ODD = "no,Wort,Variante,Summe,NoCoda,Max,Jahr\n1,tak,tak,3,1,0,1999\n2,tak,ta,7,0,1,2001\n"


@pytest.mark.parametrize(
    "columns",
    [
        {"input": "wort", "form": "Variante", "frequency": "Summe", "ignore": ["Jahr"]},
        {"input": 2, "form": 3, "frequency": 4, "constraints": ["NoCoda", 6]},
    ],
)
def test_the_user_can_say_which_columns_are_meant(columns, read, tmp_path):
    assert first(read(ODD, columns=columns)) == (TAK, [3, 7])
    scenario = tradita.Scenario(language={"file": tmp_path / "file", "columns": columns}, rounds=0)
    tradita.run(scenario, tmp_path / "out")
    assert first(tradita.Scenario.load(tmp_path / "out").plan().language) == (TAK, [3, 7])


def test_the_user_can_say_that_there_are_no_counts_and_is_told_of_a_wrong_name(read):
    content = "input,output,NoCoda,Max\ntak,tak,1,\n,ta,,1"
    assert first(read(content, columns={"frequency": "none"})) == (TAK, [])
    with pytest.raises(
        tradita.TraditaError, match=r"unknown column 'NoKoda'\. Did you mean 'NoCoda'"
    ):
        read(content, columns={"frequency": "none", "ignore": ["NoKoda"]})


def test_a_sheet_and_its_columns_on_the_command_line(cli):
    book = openpyxl.Workbook()
    for title, content in {"May": ODD, "June": ODD.replace(",7,", ",9,")}.items():
        sheet = book.create_sheet(title)
        for line in content.split():
            sheet.append(line.split(","))
    book.save("it.xlsx")
    roles = "input=Wort", "form=Variante", "frequency=Summe", "constraints=NoCoda,Max"
    options = [part for role in roles for part in ("--column", role)]
    assert "several sheets hold data (May, June)" in cli("inspect", "it.xlsx", *options).err
    options += ["--sheet", "june"]
    assert json.loads(cli("inspect", "it.xlsx", "--json", *options).out)["total_frequency"] == 12
    assert "over 12 tokens" in cli("run", "it.xlsx", "--no-report", *options).out
    assert not cli("convert", "it.xlsx", "it.csv", *options).failed


def test_a_tsv_shields_formulas(tmp_path):
    language = replace(one_tableau([[1], [0]]), constraints=("=A1",))
    tradita.write_language(language, tmp_path / "it.tsv")
    assert "\t'=A1" in (tmp_path / "it.tsv").read_text()
    assert tradita.read_language(tmp_path / "it.tsv").constraints == ("=A1",)


def test_constraints_stand_left_of_the_inputs_if_none_stand_right_of_them(read):
    language = read(
        "NoCoda,Max,frequency,output,input,gloss\n1,0,3,tak,tak,roof\n0,1,7,ta,tak,roof"
    )
    assert first(language) == (TAK, [3, 7])
    assert "Taken for constraints: 'NoCoda', 'Max'." in language.notes


def test_what_may_be_misread_gets_a_note(read):
    body = "input,output,freq,NoCoda,Max,Fit\ntak,tak,3,1,,0.3\n,ta,7,,1,0.7"
    assert "Taken for constraints: 'Fit'." in read(body).notes
    assert read("Constraint weights,,,2,1,3\n" + body).ranks == (2, 1, 3)


def test_traditas_own_file_survives_sorted_keys_and_normalised_forms(read, tmp_path):
    tradita.write_language(
        read("input,output,freq,A\nw,p\u00e1,3,1\n,ta,7,0"), tmp_path / "it.json"
    )
    fields = json.loads((tmp_path / "it.json").read_text("utf-8"))
    fields["tableaux"][0]["forms"][0] = "pa\u0301"
    assert read(json.dumps(fields, sort_keys=True)).tableaux[0].tokens == {"pa\u0301": 3, "ta": 7}


@pytest.mark.parametrize(
    "matrix",
    [
        ",NOCODA,max\nnocoda,,1\nMax,,",
        ",NoCoda,Max,Note\nNoCoda,,1,see p. 4\nMax,,,x",
        "Max,NoCoda,\n1,,NoCoda\n,,Max",
    ],
)
def test_a_priori_rankings_in_another_case_or_with_remarks(matrix, tmp_path):
    (tmp_path / "matrix.csv").write_text(matrix)
    files = {"file": FILES / "apriori-tableaux.txt", "a_priori": tmp_path / "matrix.csv"}
    language = tradita.Scenario(language=files).plan().language
    assert language.a_priori == ((0, 1),)
    assert ("'Note' was left aside" in " ".join(language.notes)) == ("Note" in matrix)


def test_a_misspelt_constraint_is_not_taken_for_a_remark(tmp_path):
    (tmp_path / "matrix.csv").write_text(",NoCoda,Mx\nNoCoda,,1\nMax,,")
    files = {"file": FILES / "apriori-tableaux.txt", "a_priori": tmp_path / "matrix.csv"}
    with pytest.raises(tradita.TraditaError, match="Did you mean 'Max'"):
        tradita.Scenario(language=files).plan()


@pytest.mark.parametrize("header", [",,,A,B,", "Input,Output,Frequency,A,B,"])
@pytest.mark.parametrize(
    ("title", "last", "computed"),
    [("Total", "1 1 2", True), ("H", "3 2 5", True), ("H", "1 0 0", False)],
)
def test_a_last_column_of_whole_numbers_is_computed_if_the_others_give_it(
    header, title, last, computed, read
):
    rows = "x,a,3,1,0,{}\n,b,7,0,1,{}\n,c,0,1,1,{}".format(*last.split())
    language = read(f"{header}{title}\n{rows}")
    assert language.constraints == ("A", "B", *[title] * (not computed))
    assert f"'{title}'" in " ".join(language.notes)


@pytest.mark.parametrize("ditto", ['"', '""""', "〃"])
def test_a_ditto_mark_continues_the_tableau(ditto, read):
    table = f"Input,Output,Frequency,NoCoda,Max\ntak,tak,3,1,0\n{ditto},ta,7,0,1"
    assert first(read(table)) == (TAK, [3, 7])


@pytest.mark.parametrize("header", [",,,NoCoda,Max\n", "Input,Output,Frequency,NoCoda,Max\n"])
def test_each_tableau_may_repeat_the_header(header, read):
    language = read(f"{header}tak,tak,3,1,0\n,ta,7,0,1\n\n{header}pat,pat,1,1,0\n,pa,1,0,1")
    assert first(language) == (TAK, [3, 7]) and language.inputs == ("tak", "pat")


def test_quoted_separators_at_the_ends_of_two_lines_do_not_join_them(read):
    language = read('input,form,frequency,","\n",",a,1,0')
    assert (language.constraints, language.inputs) == ((",",), (",",))
