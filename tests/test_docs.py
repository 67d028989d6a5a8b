"""Run every example in the manual and in examples/."""

import re
import runpy
import shlex
import sys
from pathlib import Path

import pytest

import tradita
from tests.helpers import ROOT

PAGES = sorted((ROOT / "docs").glob("*.md"))
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize(
    "page", ["tutorial", "results", "extending", "mesa", "fitting", "typology"]
)
def test_a_page_runs_as_written(page, cli):
    names, blocks = {}, BLOCK.findall((ROOT / "docs" / f"{page}.md").read_text("utf-8"))
    assert blocks
    for kind, text in blocks:
        if kind in ("csv", "toml"):
            Path(text.split()[1]).write_text(text, "utf-8")
        elif kind == "python":
            exec(text, names)
        elif kind == "sh":
            for line in text.splitlines():
                printed = cli(*shlex.split(line)[1:])
                assert not printed.failed, printed.err


def test_links_lead_somewhere():
    for page in ROOT / "README.md", *PAGES:
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8")):
            assert (page.parent / target).exists(), page


def test_the_reference_is_that_of_the_settings():
    made = runpy.run_path(str(ROOT / "docs" / "make_reference.py"))["reference"]()
    assert (ROOT / "docs" / "reference.md").read_text("utf-8") == made


def test_ci_runs_the_readmes_test_command():
    command = BLOCK.findall((ROOT / "README.md").read_text("utf-8"))[1][1]
    assert command in (ROOT / ".ci" / "run").read_text()


@pytest.fixture
def example(monkeypatch, tmp_path, capsys):
    def run(name, *arguments):
        monkeypatch.chdir(tmp_path)
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        runpy.run_path(str(ROOT / "examples" / name), run_name="__main__")
        return capsys.readouterr().out

    return run


def test_fast_parents(example, corpus, tmp_path):
    printed = example("fast_parents.py", corpus / "hayes__IlokanoHiatusResolution.txt")
    *_, difference, _, p = printed.split()
    assert float(difference) > 0 and float(p) < 0.01
    assert (tmp_path / "results" / "fast-parents" / "figures" / "drift.pdf").exists()


def test_race(example, monkeypatch):
    from tradita.scenarios import biro

    task = biro.task
    monkeypatch.setattr(biro, "task", lambda runs, max_updates: task(10, 100))
    assert example("race.py").count("sceptic") == 3


def test_own_village(example, monkeypatch):
    served = []
    monkeypatch.setattr(tradita, "serve", served.append)
    example("own_village.py")
    assert tradita.run(served[0]).agents["node"].nunique() == 10
