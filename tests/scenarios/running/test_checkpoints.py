"""One long replicate: its memory, and carrying on after a stop."""

import shutil

import pytest

import tradita
from tests.helpers import SMALL, assert_same_tables
from tradita.scenarios.running import checkpoints
from tradita.scenarios.storage.folder import Folder

EVENT = {"generation": 2, "round": 3, "set": {"teachers.slip": 0.1}}
LONG = SMALL.set({"rounds": 12, "generations": 3, "events": [EVENT]})
EVERYTHING = ("agents", "ranks", "forms", "founders", "curves", "events", "lineage", "outcomes")


@pytest.fixture(autouse=True)
def short_stretches(monkeypatch):
    monkeypatch.setattr(checkpoints, "STRETCH_ROWS", 400)


def stopped(scenario, folder, share):
    done = []

    def progress(runs):
        done.append(runs)
        if sum(done) > share:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        tradita.run(scenario, folder, progress=progress)


def rounds_run(scenario, folder):
    told = []
    return tradita.run(scenario, folder, progress=told.append), len(told)


@pytest.mark.parametrize("more", [{}, {"ages": {"childhood": 4, "lifespan": 9}}])
def test_it_carries_on_from_its_last_checkpoint_to_the_same_tables(more, tmp_path):
    stopped(scenario := LONG.set(more), tmp_path, 0.7)
    results, rounds = rounds_run(scenario, tmp_path)
    assert rounds < 20  # of 36
    assert_same_tables(results, tradita.run(scenario), EVERYTHING)


@pytest.mark.parametrize("name", ["0-1.zip", "0-state.zip"])
def test_after_damage_it_starts_again(name, tmp_path):
    stopped(LONG, tmp_path, 0.7)
    (tmp_path / "parts" / name).write_bytes(b"cut short")
    results, rounds = rounds_run(LONG, tmp_path)
    assert rounds > 36
    assert_same_tables(results, tradita.run(LONG), EVERYTHING)


def promote_only(update):
    update.ranks += update.plasticity * (update.loser > update.winner)


def test_a_run_with_python_of_the_users_starts_again(tmp_path):
    stopped(scenario := LONG.set({"children.rule": promote_only}), tmp_path, 0.7)
    assert not list((tmp_path / "parts").glob("*state*"))
    assert_same_tables(tradita.run(scenario, tmp_path), tradita.run(scenario), EVERYTHING)


def test_the_rows_that_are_held_do_not_grow_with_the_rounds(tmp_path, monkeypatch):
    held, write = [], Folder.write_stretch

    def noting(folder, job, number, tables, state):
        held.append((sum(map(len, tables.values())), len(state)))
        write(folder, job, number, tables, state)

    monkeypatch.setattr(Folder, "write_stretch", noting)
    tradita.run(SMALL.set({"rounds": 100}), tmp_path)
    rows, states = zip(*held, strict=True)
    assert len(held) > 10 and max(rows) < 900 and states[-1] < 1.05 * states[0]


def test_a_long_run_is_drawn_from_a_share_of_its_rounds(tmp_path):
    scenario = tradita.Scenario(
        language="irregular", rounds=1003, utterances=1, measure={"sample": 1}
    )
    tradita.run(scenario, tmp_path)
    part = tradita.Results.load(tmp_path, most_rows=1600)
    assert part.excerpt == "one measured round in 4"
    assert part.agents["round"].unique().tolist() == [*range(0, 1003, 4), 1003]


def test_tables_that_cannot_fit_the_disk_are_refused_before_any_work(tmp_path, monkeypatch):
    usage = shutil.disk_usage(tmp_path)
    tradita.run(LONG, tmp_path / "first")
    size = sum(file.stat().st_size for file in (tmp_path / "first").glob("*.csv"))
    monkeypatch.setattr(shutil, "disk_usage", lambda path: usage._replace(free=size // 3))
    with pytest.raises(tradita.TraditaError, match=r"the tables need about .* GB free"):
        tradita.run(LONG, tmp_path / "new")
    assert not (tmp_path / "new").exists()
    monkeypatch.setattr(shutil, "disk_usage", lambda path: usage._replace(free=size))
    assert tradita.run(LONG, tmp_path / "new").has("agents")
