"""No file is lost: not to a full disk, and not to a name that is used twice."""

import errno
import os
from pathlib import Path

import pytest

import tradita
from tests.helpers import COIN


@pytest.fixture(scope="module")
def results():
    return tradita.run(tradita.Scenario(language=COIN, rounds=1))


def test_a_full_disk_leaves_the_old_file_whole(cli, monkeypatch, tmp_path):
    def full(path, content):
        path.open("wb").write(content[:40])
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    (tmp_path / "it.csv").write_text("mine")
    monkeypatch.setattr(Path, "write_bytes", full)
    assert "No space left" in cli("convert", "dutch-syllables", "it.csv", "--force").err
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"it.csv": "mine"}


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("it.csv", lambda results, **told: tradita.write_language(COIN, "it.csv", **told)),
        ("it.json", lambda results, **told: tradita.Grammar(COIN).save("it.json", **told)),
        ("report.html", lambda results, **told: tradita.write_report(results, ".", **told)),
        ("figures/jsd.pdf", lambda results, **told: tradita.write_report(results, ".", **told)),
    ],
)
def test_a_function_replaces_another_file_only_when_told_to(
    name, write, results, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    Path("figures").mkdir()
    Path(name).write_bytes(b"mine")
    with pytest.raises(tradita.TraditaError, match=f"{name} exists"):
        write(results)
    assert Path(name).read_bytes() == b"mine"
    write(results, overwrite=True)
    assert Path(name).read_bytes() != b"mine"
    write(results)  # the same again loses nothing


def test_a_report_does_not_replace_that_of_other_results(results, tmp_path):
    tradita.write_report(results, tmp_path)
    with pytest.raises(tradita.TraditaError, match="exists"):
        tradita.write_report(tradita.run(tradita.Scenario(language=COIN, rounds=2)), tmp_path)


@pytest.mark.parametrize(
    "command", [("speak", "village", "--samples", 9, "--plot"), ("convert", "irregular")]
)
def test_a_command_replaces_another_file_only_when_told_to(command, cli):
    file = Path("it.png" if "speak" in command else "it.txt")
    file.write_bytes(b"mine")
    assert "exists" in cli(*command, file).err and file.read_bytes() == b"mine"
    assert not cli(*command, file, "--force").failed and file.read_bytes() != b"mine"
