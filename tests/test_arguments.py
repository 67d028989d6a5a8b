"""Whatever a public function is given, it works or raises `TraditaError`."""

import contextlib
import inspect
import math
import shutil
from dataclasses import replace
from pathlib import Path

import networkx as nx
import numpy as np
import pytest

import tradita
from tests.helpers import CODA, FILES, ROOT
from tests.test_docstrings import PUBLIC

JUNK = [None, True, -1, 0, 1.5, 10**30, math.nan, "", "nope", "no/such\0", [], [None], {}]
JUNK += [{"nope": 1}, {1: 2}, np.arange(3), object(), print]


@pytest.fixture(scope="module")
def calls():
    """Each public name, with arguments that are right."""
    language = tradita.read_language(CODA)
    scenario = tradita.Scenario(language=language, rounds=1, utterances=2, measure={"sample": 2})
    results = tradita.run(scenario.set({"sweep.seed": [1, 2], "generations": 2}))
    model, grammar, cell = tradita.Community(scenario), tradita.Grammar(language), {"seed": 1}
    child, tableau, forms = model.agent_at(1), language.tableaux[0], ("a", "b")
    gen = {"inputs": ["a"], "candidates": list, "constraints": {"C": lambda _, c: 1}}
    return {
        "Grammar": (tradita.Grammar, {"language": language}),
        "Grammar.distribution": (grammar.distribution, {}),
        "Grammar.tableau": (grammar.tableau, {"input": "pat"}),
        "Grammar.save": (grammar.save, {"path": "it.json"}),
        "Community": (tradita.Community, {"scenario": scenario}),
        "Community.set": (model.set, {"settings": {"utterances": 3}}),
        "Community.deregister_agent": (model.deregister_agent, {"agent": tradita.Child(model)}),
        "Child": (tradita.Child, {"model": tradita.Community(scenario)}),
        "Teacher": (tradita.Teacher, {"model": tradita.Community(scenario)}),
        "Community.agent_at": (model.agent_at, {"node": 0}),
        "Community.teachers_of": (model.teachers_of, {"agent": child}),
        "Speaker.speak": (child.speak, {"input": "pat"}),
        "Speaker.hear": (child.hear, {"input": "pat", "form": "pa"}),
        "Speaker.distribution": (child.distribution, {}),
        "fit": (tradita.fit, {"source": language, "theory": "maxent"}),
        "compare_fits": (tradita.compare_fits, {"source": replace(language, theory="maxent")}),
        "write_fit": (tradita.write_fit, {"fit": tradita.fit(language, "maxent"), "folder": "fit"}),
        "typology": (tradita.typology, {"source": language}),
        "check_winners": (tradita.check_winners, {"source": "dutch-syllables"}),
        "Typology.grammar": (tradita.typology(language).grammar, {"label": "L1"}),
        "Results.fates": (tradita.run(scenario.set({"typology": {}})).fates, {}),
        "read_graph": (tradita.read_graph, {"path": FILES / "matrix.csv"}),
        "read_language": (tradita.read_language, {"source": CODA}),
        "write_language": (tradita.write_language, {"language": language, "path": "it.csv"}),
        "Language": (
            tradita.Language,
            {"constraints": language.constraints, "tableaux": [tableau]},
        ),
        "Language.from_functions": (tradita.Language.from_functions, gen),
        "Language.tableau": (language.tableau, {"input": "pat"}),
        "Language.with_frequencies": (language.with_frequencies, {"corpus": language}),
        "Tableau": (
            tradita.Tableau,
            {"input": "w", "candidates": forms, "violations": np.eye(2), "forms": forms},
        ),
        "Tableau.with_neighbours": (tableau.with_neighbours, {"pairs": [(0, 1)]}),
        "figures": (tradita.figures, {"results": results}),
        "write_report": (
            tradita.write_report,
            {
                "results": tradita.run(scenario.set({"rounds": 0, "measure.sample": 0})),
                "folder": "report",
            },
        ),
        "Results.load": (tradita.Results.load, {"folder": ROOT / "tests" / "saved" / "format-1"}),
        "Results.save": (results.save, {"folder": "saved"}),
        "Results.has": (results.has, {"name": "forms"}),
        "Results.table": (results.table, {"name": "ranks"}),
        "Results.cell": (results.cell, {"name": "ranks", "labels": cell}),
        "Results.compare": (results.compare, {"measure": "jsd"}),
        **{
            f"Results.{n}": (getattr(results, n), {"labels": cell})
            for n in ("transitions", "fit", "likelihood")
        },
        "results_of": (tradita.results_of, {"model": model}),
        "run": (tradita.run, {"scenario": scenario}),
        "speak": (tradita.speak, {"scenario": scenario}),
        "Scenario.load": (tradita.Scenario.load, {"source": "village"}),
        "Scenario.set": (scenario.set, {"settings": {}}),
        "Scenario.plan": (scenario.plan, {"graph": nx.path_graph(3)}),
    }


# Tradita alone makes these. test_extremes tries a scenario's keys, and `serve` never returns.
OTHERS = {"Fit", "Typology", "Update", "TraditaError", "Results", "Scenario", "serve", "view"}
TAKING_ARGUMENTS = [
    name
    for name, it in PUBLIC.items()
    if name not in OTHERS and set(inspect.signature(it).parameters) - {"self"}
]


@pytest.mark.parametrize("name", TAKING_ARGUMENTS)
def test_a_wrong_argument(name, calls, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    function, right = calls[name]
    function(**right)
    failures = []
    for parameter in inspect.signature(function).parameters.values():
        for junk in JUNK if parameter.kind != parameter.VAR_POSITIONAL else ():
            key = "role" if parameter.kind == parameter.VAR_KEYWORD else parameter.name
            try:
                with contextlib.suppress(tradita.TraditaError):
                    function(**right | {key: junk})
            except Exception as error:
                failures.append((key, junk, repr(error)))
    assert failures == []


def test_harmless_conversions_are_made():
    assert tradita.speak("village", samples=1e2).equals(
        tradita.speak("village", samples=np.int8(100))
    )
    assert len(tradita.run({"language": "irregular", "rounds": 0}).outcomes) == 1


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: tradita.run({"language": "irregular", "round": 0}), "Did you mean 'rounds'"),
        (lambda: tradita.speak("village", samples=0.5), "samples: should be a valid integer"),
        (
            lambda: tradita.Scenario(language="strings", sweep={"children.leak": [None, 0]}),
            "cannot hold None",
        ),
        (lambda: tradita.serve(port=-1), "port: should be greater"),
        (lambda: tradita.view(3), "source: "),
    ],
)
def test_the_message_names_the_argument(call, message):
    with pytest.raises(tradita.TraditaError, match=message):
        call()


def test_the_command_line_words_these_too(cli):
    Path("it.toml").write_text('[language]\nfile = "~nobody-at-all/it.csv"')
    assert "cannot be read" in cli("run", "it.toml").err
    shutil.copytree(ROOT / "tests" / "saved" / "format-1-towns", "old")
    assert "there is no replicate" in cli("convert", "old", "it.json", "--replicate", 10**30).err
    for damage in "rounds = = 3", "report = 3", "report = {outcome = 3}":
        Path("old", "scenario.toml").write_text(damage)
        assert "damaged" in cli("report", "old").err
