"""Sweeps: the same tables wherever and however they are run."""

import errno
import json
import os
import shutil
import signal
import subprocess
import sys
import time

import pytest

import tradita
from tests.helpers import assert_same_tables
from tradita.scenarios.running import jobs
from tradita.scenarios.running.runner import Study
from tradita.scenarios.storage.folder import Folder


def csv_files(folder):
    return {path.name: path.read_bytes() for path in folder.glob("*.csv")}


def test_replicates_are_paired_across_cells_and_independent_of_batches(monkeypatch):
    scenario = tradita.Scenario(
        language="strings",
        replicates=6,
        rounds=2,
        utterances=15,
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
        "convergence.criterion": "poster",  # the quickest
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


def test_a_run_that_stopped_while_it_copied_its_scenario_resumes(tmp_path):
    scenario, out = tradita.Scenario(language="irregular", rounds=1), tmp_path / "out"
    expected = tradita.run(scenario, out).outcomes
    manifest = json.loads((out / "run.json").read_text())
    (out / "run.json").write_text(json.dumps(manifest | {"complete": False}))
    (out / "resolved.toml").unlink()
    assert tradita.run(scenario, out).outcomes.equals(expected)


def test_after_a_full_disk_only_the_rest_is_run(sweep, tmp_path, monkeypatch):
    written, write = [], Folder.write_part

    def until_full(folder, job, *part):
        if len(written) == 5:
            written.append("full")
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        write(folder, job, *part)
        written.append(job)

    monkeypatch.setattr(Folder, "write_part", until_full)
    with pytest.raises(OSError, match="No space"):
        tradita.run(sweep, tmp_path / "out")
    assert_same_tables(tradita.run(sweep, tmp_path / "out"), tradita.run(sweep))
    assert written == [0, 1, 2, 3, 4, "full", *range(5, len(Study(sweep).jobs))]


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


def test_a_sweep_reads_its_graph_once(tmp_path):
    (tmp_path / "edges.txt").write_text("a b\nb c\n")
    sweep = {"children.plasticity": [0.1, 0.2, 0.3]}
    scenario = tradita.Scenario(
        language="irregular", network={"file": tmp_path / "edges.txt"}, sweep=sweep
    )
    assert len({id(cell.plan.graph) for cell in scenario.cells()}) == 1
