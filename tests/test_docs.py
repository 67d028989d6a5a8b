"""Run every example in the manual and in examples/."""

import re
import runpy
import sys

import pytest

import tradita
from docs.make_figures import BLOCK, run_page, shown_on
from tests.helpers import ROOT

PAGES = sorted((ROOT / "docs").glob("*.md"))


@pytest.mark.parametrize(
    "name", ["tutorial", "recipes", "results", "extending", "mesa", "fitting", "typology"]
)
def test_a_page_runs_as_written(name, cli):
    def command(*arguments):
        printed = cli(*arguments)
        assert not printed.failed, printed.err

    page = ROOT / "docs" / f"{name}.md"
    assert BLOCK.search(page.read_text("utf-8"))
    run_page(page, command)
    assert all(made.is_file() for made in shown_on(page).values())


def test_links_lead_somewhere():
    for page in ROOT / "README.md", *PAGES:
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8")):
            assert (page.parent / target).exists(), page


@pytest.mark.parametrize("name", ["reference", "api"])
def test_a_generated_page_is_up_to_date(name):
    made = runpy.run_path(str(ROOT / "docs" / f"make_{name}.py"))[name]()
    assert (ROOT / "docs" / f"{name}.md").read_text("utf-8") == made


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
