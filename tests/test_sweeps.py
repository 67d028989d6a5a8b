"""Sweeps and results folders: the same tables wherever and however they are run."""

import errno
import json
import os
import shutil
import signal
import subprocess
import sys
import time

import networkx as nx
import pytest

import tradita
from tests.helpers import ROOT, TABLES, assert_same_tables
from tradita.language.builtin import dutch_syllables, gang_effect
from tradita.scenarios import jobs
from tradita.scenarios.folder import Folder, locked
from tradita.scenarios.runner import Study

SWEEP = """
replicates = 4
rounds = 2
utterances = 30
[language]
file = "it.csv"
[children]
rule = "mine.py:demote"
[sweep]
"children.plasticity" = [0.1, 0.5, 1, 2]
"children.noise" = [1, 2, 3]
"""
RULE = """
def demote(update):
    update.ranks[update.winner > update.loser] -= update.plasticity[0]
"""


@pytest.fixture
def sweep(tmp_path):
    home = tmp_path / "hér study"
    home.mkdir()
    (home / "it.csv").write_text(
        "input,output,frequency,-A,B\n=ka,-en,3,1,\n=ka,'x,1,,1\nNA,007,1,1,\n"
    )
    (home / "mine.py").write_text(RULE)
    (home / "it.toml").write_text(SWEEP)
    return home / "it.toml"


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


def test_replicates_are_paired_across_cells_and_independent_of_batches(monkeypatch):
    scenario = tradita.Scenario(
        language="strings",
        replicates=6,
        rounds=2,
        generations=2,
        network="random",
        measure={"sample": 10, "forms_sample": 10},
        teachers={"count": 2, "ranks": "random", "noise": 0, "annealing": {}},
        children={"count": 3, "ranks": "random"},
        conditions=[{"name": "a"}, {"name": "b", "children.rule": "magri-2009"}],
        convergence={"test": "update"},
    )
    results = tradita.run(scenario)
    a, b = (results.table("ranks", condition=name, round=0, generation=1)["rank"] for name in "ab")
    assert a.tolist() == b.tolist()
    monkeypatch.setattr(jobs, "_batch_size", lambda plan: 1)
    assert_same_tables(tradita.run(scenario), results)


def test_every_cell_is_checked_before_any_runs(tmp_path):
    scenario = tradita.Scenario(language="strings", sweep={"children.noise": [1, -1]})
    with pytest.raises(tradita.TraditaError, match=r"children.noise = -1: "):
        tradita.run(scenario, tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_sweep_killed_at_several_moments_resumes_to_the_same_tables(tmp_path):
    settings = {
        "rounds": 2,
        "children.count": 6,
        "measure.sample": 10,
        "measure.forms_sample": 100,
        "replicates": 8,
        "sweep.seed": list(range(1, 15)),
    }
    tradita.run(tradita.Scenario.load("village").set(settings), tmp_path / "whole")
    out = tmp_path / "killed"
    command = [
        sys.executable,
        "-m",
        "tradita",
        "run",
        tmp_path / "whole",
        "--out",
        out,
        "--no-report",
        "--workers",
        "1",
    ]
    moments = [
        ("run.json", signal.SIGKILL),
        ("parts/3.zip", signal.SIGINT),
        ("parts/9.zip", signal.SIGKILL),
        ("agents.csv*", signal.SIGKILL),
    ]
    for sign, how in moments:
        with subprocess.Popen(command, stderr=subprocess.PIPE) as process:
            while process.poll() is None and not any(out.glob(sign)):
                time.sleep(0.002)
            process.send_signal(how)
            assert b"Traceback" not in process.communicate()[1]
        with pytest.raises(tradita.TraditaError, match="has not finished"):
            tradita.Results.load(out)
    subprocess.run(command, check=True, capture_output=True)
    assert csv_files(out) == csv_files(tmp_path / "whole")


def test_after_a_full_disk_only_the_rest_is_run(sweep, tmp_path, monkeypatch):
    written, write = [], Folder.write_part

    def until_full(folder, job, tables):
        if len(written) == 5:
            written.append("full")
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        write(folder, job, tables)
        written.append(job)

    monkeypatch.setattr(Folder, "write_part", until_full)
    with pytest.raises(OSError, match="No space"):
        tradita.run(sweep, tmp_path / "out")
    assert_same_tables(tradita.run(sweep, tmp_path / "out"), tradita.run(sweep))
    assert written == [0, 1, 2, 3, 4, "full", *range(5, len(Study(sweep).jobs))]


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
    assert tradita.figures(part)["ranks"].get_suptitle() == "From the first 5 replicates"
    assert tradita.figures(whole)["ranks"].get_suptitle() == ""


def test_a_dask_cluster_gives_the_same_tables_when_a_worker_is_killed(sweep, tmp_path):
    distributed = pytest.importorskip("distributed")
    one, two = (tradita.run(sweep, workers=n) for n in (1, 2))
    assert_same_tables(one, two)
    study = Study(sweep)
    shutil.rmtree(sweep.parent)  # the workers can rely on no file
    where = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": str(tmp_path)}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **where) as cluster,
        distributed.Client(cluster) as client,
    ):
        assert_same_tables(study.in_memory(None, cluster.scheduler_address, None), one)
        victims, done = list(client.run(os.getpid).values())[:1], []

        def kill_midway(runs):
            done.append(runs)
            if sum(done) >= 8 and victims:
                os.kill(victims.pop(), signal.SIGKILL)

        assert_same_tables(study.in_memory(None, client, kill_midway), one)
        assert not victims


SAVED = ROOT / "tests" / "saved" / "format-1"


def test_a_folder_of_format_1_opens_whole(tmp_path):
    """Never write this folder again: it stands for those that users have saved."""
    results = tradita.Results.load(SAVED)
    for name, table in json.loads((SAVED / "run.json").read_bytes())["tables"].items():
        assert results.table(name).shape == (table["rows"], len(table["columns"]))
    assert set(results.forms["form"]) == {"-en", "ʃa"}
    assert tradita.write_report(results, tmp_path).exists()
    assert list(tradita.run(SAVED).agents)[: results.agents.shape[1]] == list(results.agents)


def test_a_newer_format_is_refused(tmp_path):
    (tmp_path / "run.json").write_text('{"format_version": 2}')
    with pytest.raises(tradita.TraditaError, match="format 2, from a newer Tradita"):
        tradita.Results.load(tmp_path)
