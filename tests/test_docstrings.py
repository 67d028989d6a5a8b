"""Each public name has a small manual page, whose example runs."""

import doctest
import inspect
import re
from pathlib import Path

import numpy as np
import pytest

import tradita
from tests.helpers import ROOT
from tradita.language.neighbourhoods import segments


def public_objects():
    """Tradita's names, and the methods that Tradita's own classes give them."""
    found = {name: getattr(tradita, name) for name in tradita.__all__}
    for kind in filter(inspect.isclass, list(found.values())):
        for owner in (c for c in kind.__mro__ if c is kind or c.__name__ == "Speaker"):
            for name in (name for name in vars(owner) if not name.startswith("_")):
                if inspect.isfunction(member := getattr(owner, name)) or inspect.ismethod(member):
                    found[f"{owner.__name__}.{name}"] = member
    return {name: it for name, it in found.items() if it.__module__.startswith("tradita")}


PUBLIC = public_objects()


@pytest.mark.parametrize("name", PUBLIC)
def test_a_public_name_explains_its_parameters_and_result(name):
    text, it = inspect.getdoc(PUBLIC[name]), PUBLIC[name]
    if inspect.isclass(it):
        assert "Parameters\n---" in text
        return
    signature = inspect.signature(it)
    for parameter in set(signature.parameters) - {"self"}:
        assert re.search(rf"\b{parameter}\b", text.partition("Parameters\n---")[2]), parameter
    assert signature.return_annotation in (None, "None") or "Returns\n---" in text


@pytest.mark.parametrize("it", [*PUBLIC.values(), segments], ids=[*PUBLIC, "segments"])
def test_its_example_runs(it, tmp_path, monkeypatch):
    """An example may use `tradita`, `np`, `Path`, and the tutorial's file coda.csv."""
    if it in (tradita.view, tradita.serve):
        pytest.importorskip("solara")
    monkeypatch.chdir(tmp_path)
    tutorial = (ROOT / "docs" / "tutorial.md").read_text("utf-8")
    Path("coda.csv").write_text(re.search(r"# coda.csv\n(.*?)```", tutorial, re.DOTALL)[1])
    names = {"tradita": tradita, "np": np, "Path": Path, "segments": segments, "__name__": "it"}
    examples = doctest.DocTestParser().get_doctest(it.__doc__, names, it.__name__, None, 0)
    failed, tried = doctest.DocTestRunner().run(examples)
    assert tried > failed == 0
