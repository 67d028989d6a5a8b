"""`tradita fit`, and what it writes."""

import json
import signal
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import tradita
from tests.helpers import CODA


def test_json_writes_no_folder(cli):
    facts = json.loads(cli("fit", CODA, "--theory", "maxent", "--set", "fit.sigma=2", "--json").out)
    fit = tradita.fit(CODA, "maxent", sigma=2)
    assert [facts[key] for key in ("ranks", "log_likelihood", "aic", "bic")] == [
        fit.ranks, fit.log_likelihood, fit.aic, fit.bic,
    ]  # fmt: skip
    assert not list(Path().iterdir())


def test_its_folder_serves_convert_and_population(cli):
    assert "Log likelihood: -" in cli("fit", CODA, "--set", "fit.noise=3", "--out", "out").out
    fit = tradita.fit(CODA, noise=3)
    pd.testing.assert_frame_equal(pd.read_csv("out/forms.csv"), fit.forms, check_dtype=False)
    assert not cli("convert", "out", "it.OTGrammar").failed
    assert dict(tradita.Grammar("it.OTGrammar")) == pytest.approx(fit.ranks)
    for population in "out", "out/grammar.json":
        scenario = tradita.Scenario(language=CODA, teachers={"population": population}, rounds=1)
        assert tradita.Community(scenario).agent_at(0).grammar == fit.grammar
    results = tradita.run(scenario, "run")
    assert tradita.run("run").ranks.equals(results.ranks)


def test_no_folder_is_overwritten_unasked(cli):
    for _ in range(2):
        assert not cli("fit", CODA, "--theory", "maxent").failed
    assert sorted(path.name for path in Path("results").iterdir()) == ["coda-fit", "coda-fit-2"]
    assert "exists" in cli("fit", CODA, "--out", "results/coda-fit").err
    assert "other files" in cli("fit", CODA, "--out", "results", "--force").err
    assert not cli("fit", CODA, "--out", "results/coda-fit", "--force").failed


def test_several_models_in_one_command(cli):
    options = "--theory maxent --theory ot --without *Complex --cross-validate token --folds 2"
    facts = json.loads(cli("fit", CODA, *options.split(), "--json", "--out", "out").out)
    table = pd.DataFrame(facts["comparison"]).set_index("model")
    assert list(table.index) == [t + w for t in ("maxent", "ot") for w in ("", " without *Complex")]
    assert facts["model"] == table["held_out"].idxmax() and len(facts["tests"]) == 1
    assert "Likelihood-ratio tests" in Path("out/report.html").read_text("utf-8")


def test_names_stay_text(cli):
    Path("odd.csv").write_text("input,output,frequency,=A,<b>$x$\n<i>,=1,9,1,0\n<i>,$a$,1,0,1")
    assert not cli("fit", "odd.csv", "--set", "fit.noise=0", "--out", "out").failed
    assert "<b>" not in Path("out/report.html").read_text("utf-8")
    assert "'=1" in Path("out/forms.csv").read_text("utf-8")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--theory nope", "unknown theory"),
        ("--constraints Mx", "Did you mean 'Max'"),
        ("--set fit.mu=3", "no effect without sigma"),
        ("--set fit.sigma=[1,2]", "one for each of 3"),
        ("--set fit.noise=0 --set fit.sigma=1", "a prior needs noise"),
        ("--set fit.annealing.t_step=1", "needs a neighbourhood"),
        ("--set children.noise=1", "no effect on this command"),
        ("--cross-validate form", "'token' or 'input'"),
        ("--folds 3", "for --cross-validate"),
    ],
)
def test_a_mistake_is_named(options, cause, cli):
    assert cause in cli("fit", CODA, *options.split()).err


def test_a_long_fit_shows_progress_and_stops_on_ctrl_c(tmp_path):
    annealing = "fit.annealing={t_step=[0.002, 0.001], k_min=0}"
    command = [sys.executable, "-m", "tradita", "fit", "dutch-syllables", "--set", annealing]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
        assert any(line.startswith("Fitting ot: ") for line in process.stderr)
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.communicate(timeout=20)[1] and process.returncode == 130


def test_a_new_fit_leaves_no_figure_of_the_one_that_it_replaces(tmp_path):
    fit = tradita.fit(CODA, "maxent")
    tradita.write_fit(fit, tmp_path)
    (stale := tmp_path / "figures" / "speeds.png").touch()
    tradita.write_fit(fit, tmp_path, overwrite=True)
    assert not stale.exists()
