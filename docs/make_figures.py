"""Make the manual's figures by running its own examples: python -m docs.make_figures

A page that shows figures/chain-drift.png gets chain/figures/drift.png of its own run.
"""

import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import chdir
from pathlib import Path
from typing import Any

lazy from benchmarks.browser import chromium, load, new_tab, serving, settled

DOCS = Path(__file__).absolute().parent
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def run_page(page: Path, command: Callable[..., object]) -> None:
    """Save a page's files and run its examples, in the present folder."""
    names: dict[str, Any] = {}
    for kind, text in BLOCK.findall(page.read_text("utf-8")):
        if kind in ("csv", "toml"):
            Path(text.split()[1]).write_text(text, "utf-8")
        elif kind == "python":
            exec(text, names)
        elif kind == "sh":
            for line in text.splitlines():
                command(*shlex.split(line)[1:])


def shown_on(page: Path) -> dict[str, Path]:
    """Name the figures that a page shows of its own runs, each with where its run puts it."""
    found = re.findall(r"\]\(figures/(\w+)-(\w+)\.png\)", page.read_text("utf-8"))
    return {f"{run}-{name}.png": Path(run, "figures", f"{name}.png") for run, name in found}


def _tradita(*arguments: str) -> None:
    subprocess.run([sys.executable, "-m", "tradita", *arguments], check=True)


def _screenshots() -> None:
    with serving("village") as address, chromium() as browser:
        page = load(new_tab(browser), address)
        for _ in range(12):
            page.get_by_role("button", name="Step").click()
        settled(page).screenshot(path=DOCS / "figures" / "page.png")
        page.get_by_role("button", name="One annealing walk").click()
        page.get_by_role("button", name="Walk", exact=True).click()
        page.get_by_text("the walk ends here").wait_for()
        page.locator("img.landscape").screenshot(path=DOCS / "figures" / "walk.png")


if __name__ == "__main__":
    for page in filter(shown_on, sorted(DOCS.glob("*.md"))):
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            run_page(page, _tradita)
            for name, made in shown_on(page).items():
                shutil.copy(made, DOCS / "figures" / name)
    _screenshots()
