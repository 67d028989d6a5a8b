"""Results folders, new and old."""

import json
import shutil

import networkx as nx
import pytest

import tradita
from tests.helpers import (
    ROOT,
    STUDIES,
    TABLES,
    assert_same_tables,
    study,
)
from tradita.language.builtin import dutch_syllables, gang_effect
from tradita.language.support.plugins import load_plugin
from tradita.scenarios.analysis.export import learned_grammar
from tradita.scenarios.storage.folder import Folder, locked


def csv_files(folder):
    return {path.name: path.read_bytes() for path in folder.glob("*.csv")}


@pytest.mark.parametrize("format", ["csv", "parquet"])
def test_a_folder_loads_as_it_was_and_runs_again_elsewhere(sweep, tmp_path, format):
    results = tradita.run(sweep)
    results.save(tmp_path / "saved", format)
    shutil.rmtree(sweep.parent)
    moved = (tmp_path / "saved").rename(tmp_path / "moved")
    everything = [*TABLES, "summary", "comparisons", "curves"]
    assert_same_tables(tradita.Results.load(moved), results, everything)
    assert_same_tables(tradita.run(moved / "scenario.toml"), results, everything)
    assert list(results.agents)[:7] == [
        "children.plasticity",
        "children.noise",
        "replicate",
        "generation",
        "round",
        "agent",
        "role",
    ]
    if format == "csv":
        assert '"\'=ka","\'-en"' in (moved / "forms.csv").read_text()


@pytest.mark.parametrize("key", ["network", "network.graph", "language", "language.python"])
def test_a_saved_sweep_over_objects_runs_again(key, tmp_path):
    graphs, languages = [nx.path_graph(4), nx.star_graph(3)], [dutch_syllables(), gang_effect()]
    sweep = {key: graphs if "network" in key else languages}
    results = tradita.run(tradita.Scenario(language="irregular", rounds=1, sweep=sweep), tmp_path)
    assert_same_tables(tradita.run(tmp_path), results)
    with pytest.raises(tradita.TraditaError, match="Say which cell"):
        results.fit()


def test_a_folder_that_is_taken_is_refused_and_left_alone(sweep, tmp_path):
    out = tmp_path / "out"
    tradita.run(sweep, out)
    before = csv_files(out)
    with pytest.raises(tradita.TraditaError, match="different scenario"):
        tradita.run(tradita.Scenario.load(sweep).set({"seed": 2}), out)
    with locked(out), pytest.raises(tradita.TraditaError, match="in use by another run"):
        tradita.run(sweep, out)
    with pytest.raises(tradita.TraditaError, match="already holds other files"):
        tradita.run(sweep, sweep.parent)
    assert csv_files(out) == before


def test_code_that_cannot_be_saved_never_gets_the_results_of_other_code(tmp_path):
    def scenario(step):
        def rule(update):
            update.ranks[0] += step

        return tradita.Scenario(language="strings", children={"rule": rule}, rounds=1)

    tradita.run(scenario(1), tmp_path)
    with pytest.raises(tradita.TraditaError, match="code that was not saved"):
        tradita.run(scenario(2), tmp_path)
    with pytest.raises(tradita.TraditaError, match="define it at a file's top level"):
        tradita.run(tmp_path)


def test_a_model_stepped_by_hand_saves_a_scenario_that_has_its_replicate(tmp_path):
    model = tradita.Community(tradita.Scenario(language="strings", rounds=1), replicate=3)
    model.step()
    tradita.results_of(model).save(tmp_path)
    again = tradita.run(tmp_path).table("ranks", replicate=3)
    assert again.equals(tradita.Results.load(tmp_path).ranks)


def test_a_figure_of_an_excerpt_says_so_and_the_statistics_stay_whole(tmp_path):
    whole = tradita.run(tradita.Scenario(language="irregular", replicates=10, rounds=3), tmp_path)
    part = tradita.Results.load(tmp_path, most_rows=len(whole.ranks) // 2)
    assert part.ranks.equals(whole.ranks.query("replicate <= 5"))
    assert_same_tables(part, whole, ["outcomes", "summary"])
    assert tradita.figures(part)["ranks"].get_suptitle() == "From the first 5 replicates."
    assert tradita.figures(whole)["ranks"].get_suptitle() == ""


SAVED = ROOT / "tests" / "saved" / "format-1"


def test_a_folder_of_format_1_opens_whole(tmp_path):
    """Never write this folder again: it stands for those that users have saved."""
    results = tradita.Results.load(SAVED)
    for name, table in json.loads((SAVED / "run.json").read_bytes())["tables"].items():
        assert results.table(name).shape == (table["rows"], len(table["columns"]))
    assert set(results.forms["form"]) == {"-en", "ʃa"}
    assert tradita.write_report(results, tmp_path).exists()
    assert set(tradita.run(SAVED).agents) > set(results.agents)


def test_results_that_were_loaded_without_their_log_say_so_and_are_not_saved(tmp_path):
    part = tradita.Results.load(SAVED, most_rows=10**6)
    with pytest.raises(tradita.TraditaError, match="without most_rows"):
        part.table("utterances")
    with pytest.raises(tradita.TraditaError, match="no utterance log"):
        part.save(tmp_path)


def test_a_newer_format_is_refused(tmp_path):
    (tmp_path / "run.json").write_text('{"format_version": 3}')
    with pytest.raises(tradita.TraditaError, match="format 3, from a newer Tradita"):
        tradita.Results.load(tmp_path)


def test_a_change_to_a_folder_runs_the_same_model_as_a_change_to_its_file(tmp_path):
    tradita.run(study("hasty"), tmp_path)
    for change in (
        {"teachers.annealing.t_step": 3, "teachers.annealing.k_min": 2},
        {"children.theory": "maxent"},
    ):
        on_the_folder = tradita.run(tradita.Scenario.load(tmp_path).set(change))
        assert_same_tables(on_the_folder, tradita.run(study("hasty", **change)))


RANDOM_LANGUAGE = """
import numpy as np, tradita

def make():
    forms = ("a", "b")
    tableau = tradita.Tableau("w", forms, np.random.default_rng().random((2, 2)) + np.eye(2), forms)
    return tradita.Language(("A", "B"), (tableau,))
"""


@pytest.mark.parametrize("as_object", [False, True])
def test_a_folder_holds_the_language_that_ran(as_object, tmp_path):
    (tmp_path / "mine.py").write_text(RANDOM_LANGUAGE)
    python = f"{tmp_path / 'mine.py'}:make"
    language = {"python": load_plugin(python) if as_object else python}
    scenario = tradita.Scenario(language=language, children={"theory": "hg"}, rounds=2)
    results = tradita.run(scenario, tmp_path / "out")
    assert_same_tables(tradita.run(tmp_path / "out"), results)
    assert (tmp_path / "out" / "inputs" / "mine.py").exists()


def test_a_folder_of_format_1_keeps_the_posters_test_and_serves_all_its_uses(tmp_path):
    old = tradita.Results.load(SAVED)
    assert tradita.run(SAVED).settings["convergence"]["criterion"] == "poster"
    assert old.fit(old.first_cell)["observed"].tolist() == [0.75, 0.25]
    assert old.likelihood().tokens == 4
    assert old.compare("updates")["pairs"].item() == 2
    old.save(tmp_path)
    assert_same_tables(tradita.Results.load(tmp_path), old, list(old.manifest.tables))


TOWNS = ROOT / "tests" / "saved" / "format-1-towns"


def test_a_population_of_format_1_gives_each_town_its_own_children():
    groups = [{"name": name, "population": TOWNS} for name in ("south", "north")]
    model = tradita.Community(
        tradita.Scenario(language=str(STUDIES / "devoicing.csv"), teachers=groups)
    )
    teachers = model.agents_by_type[tradita.Teacher]
    assert {(t.group, t.speak("bad")) for t in teachers} == {("north", "bat"), ("south", "bad")}
    assert learned_grammar(tradita.Results.load(TOWNS)).noise == 0


def test_a_change_to_a_folder_of_format_1_takes_effect():
    hasty = {"teachers.annealing.k_min": 2, "language.neighbours": "all-pairs"}
    assert (
        tradita.run(tradita.Scenario.load(TOWNS).set(hasty)).outcomes["teacher_error_rate"].item()
        > 0.2
    )


@pytest.mark.parametrize("lost", [3, 200, "a line"])
def test_a_table_that_is_cut_short_is_refused(lost, tmp_path):
    tradita.run(study("hasty"), tmp_path)
    text = (tmp_path / "ranks.csv").read_bytes()
    kept = text[: text.rindex(b"\n", 0, -1) + 1] if lost == "a line" else text[:-lost]
    (tmp_path / "ranks.csv").write_bytes(kept)
    with pytest.raises(tradita.TraditaError, match=r"ranks\.csv.*(cut short|damaged)"):
        tradita.Results.load(tmp_path)


class StoppedError(Exception):
    pass


def stop(*arguments):
    raise StoppedError


@pytest.mark.parametrize("format", ["csv", "parquet"])
def test_an_unfinished_folder_resumes_from_itself_and_runs_a_damaged_part_again(
    format, sweep, cli, tmp_path, monkeypatch
):
    scenario = tradita.Scenario.load(sweep).set({"network.graph": nx.path_graph(3)})
    whole = tradita.run(scenario)
    with monkeypatch.context() as patch, pytest.raises(StoppedError):
        patch.setattr(Folder, "finish", stop)
        tradita.run(scenario, "begun", format=format)
    shutil.rmtree(sweep.parent)
    moved = (tmp_path / "begun").rename(tmp_path / "moved")
    part = (moved / "parts" / "3.zip").read_bytes()
    (moved / "parts" / "3.zip").write_bytes(part[:200] + bytes(50) + part[250:])
    (moved / "parts" / "4.zip").write_bytes(part[:500])
    assert "different scenario" in cli("run", "moved", "--out", "moved", "--set", "seed=2").err
    assert not cli("run", "moved", "--out", "moved", "--no-report").failed
    assert_same_tables(tradita.Results.load(moved), whole)


def test_a_folder_whose_inputs_were_edited_does_not_resume(cli, tmp_path):
    tradita.run(study("hasty"), "out")
    with (tmp_path / "out" / "inputs" / "coda.csv").open("a") as file:
        file.write("past,pat,1,1,,1\n")
    assert "different scenario" in cli("run", "out", "--out", "out").err


def test_a_failed_save_can_be_repeated(tmp_path, monkeypatch):
    results = tradita.run(study("hasty"))
    with monkeypatch.context() as patch, pytest.raises(StoppedError):
        patch.setattr(Folder, "finish", stop)
        results.save(tmp_path)
    results.save(tmp_path)
    assert_same_tables(tradita.Results.load(tmp_path), results)
