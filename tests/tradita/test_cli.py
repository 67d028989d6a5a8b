"""The commands, and the report."""

import io
import json
import re

import pandas as pd
import pytest
from bs4 import BeautifulSoup
from matplotlib.text import Text

import tradita
from tradita.scenarios.catalogue import builtin_scenarios

ODD = "input,output,frequency,<b>$x$,\\frac{ʃ$\n$a_$,<script>,3,1,\n$a_$,\\ʃ$$,1,,1\n"
ODD += "wug,wug,,1,\nwug,wu,,,1\n"


def test_run_writes_the_folder_and_a_summary(cli, tmp_path):
    printed = cli("run", "village", "--out", "out", "--set", "rounds=3")
    assert not printed.failed
    assert "The teachers erred in" in printed.out
    figures = {path.name for path in (tmp_path / "out" / "figures").iterdir()}
    assert figures == {
        f"{name}.{kind}"
        for name in ("jsd", "ranks", "curves", "graph", "hasse")
        for kind in ("png", "pdf")
    }
    assert "nothing was run again" in cli("run", "village", "--out", "out", "--set", "rounds=3").err
    assert not cli("convert", "out", "last.OTGrammar").failed
    learned = pd.read_csv(tmp_path / "out" / "ranks.csv")["rank"].tail(5)
    assert tradita.read_language(tmp_path / "last.OTGrammar").ranks == pytest.approx(tuple(learned))


@pytest.mark.parametrize("name", list(builtin_scenarios())[1:])
def test_each_built_in_scenario_draws_the_figure_that_answers_it(name, cli):
    assert name in cli("list").out
    assert not cli("new", name).failed
    assert cli("new", name).failed
    scenario = tradita.Scenario.load(f"{name}.toml")
    small = {
        "replicates": 20 if name == "interacting-pairs" else 2,
        "generations": min(scenario.generations, 5 if scenario.events else 3),
    }
    figures = tradita.figures(tradita.run(scenario.set(small)))
    assert next(iter(figures)) == (scenario.report.figure or "outcome")


def test_a_bare_file_is_taught_and_its_names_stay_as_typed(cli, tmp_path):
    (tmp_path / "odd.csv").write_text(ODD, "utf-8")
    printed = cli("run", "odd.csv", "--out", "out", "--no-report").out
    assert float(re.search(r"<script> +0.75 +([\d.]+)", printed)[1]) == pytest.approx(
        0.75, abs=0.02
    )
    assert float(re.search(r"Log likelihood: (\S+)", printed)[1]) == pytest.approx(-2.25, abs=0.01)
    assert "Test items" in printed
    assert not cli("report", "out").failed
    page = BeautifulSoup((tmp_path / "out" / "report.html").read_text("utf-8"), "html.parser")
    assert {"<script>", "\\ʃ$$"} <= {cell.text for cell in page("td")}
    assert not page("script")
    assert all(image["src"].startswith("data:") for image in page("img"))
    labels = tradita.figures(tradita.Results.load("out"))["ranks"].findobj(Text)
    assert ("<b>$x$", False) in [label._preprocess_math(label.get_text()) for label in labels]


def test_speak(cli, tmp_path):
    (tmp_path / "it.toml").write_text(
        'language = "irregular"\nteachers = {noise = 0, annealing = {t_step = 3}}'
    )
    exact = pd.read_csv(io.StringIO(cli("speak", "it.toml", "--exact", "--plot", "speed.png").out))
    assert list(exact)[:4] == ["input", "form", "probability", "kind"]
    assert exact["probability"].tolist() == pytest.approx([0.5, 0, 0.5])
    assert (tmp_path / "speed.png").exists()
    one, two = (cli("speak", "it.toml", "--samples", 50_000, "--workers", n).out for n in (1, 2))
    assert one == two


def test_inspect_and_convert(cli):
    assert "☞ A" in cli("inspect", "irregular").out
    assert not cli("convert", "dutch-syllables", "dutch.txt").failed
    assert "exists" in cli("convert", "irregular", "dutch.txt").err
    facts = json.loads(cli("inspect", "dutch.txt", "--json").out)
    assert [facts[key] for key in ("inputs", "candidates", "constraints", "total_frequency")] == [
        9,
        81,
        5,
        99.99,
    ]


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("children.plastisity=1", "Did you mean 'plasticity'"),
        ("teachers.ranks.Fait=1", "unknown constraint 'Fait'. Did you mean 'Faith'"),
        ("children.noise=-1", "children.noise: should be greater than or equal to 0"),
        ("teachers.annealing.t_step=nan", "teachers.annealing.t_step: "),
        ("language.builtin=gang-effect", "unknown constraint"),
        ("language.file=nowhere.txt", "nowhere.txt: cannot be read"),
        ("rounds", "should be KEY=VALUE"),
    ],
)
def test_a_mistake_gets_one_message_before_any_work(setting, message, cli, tmp_path):
    printed = cli("run", "village", "--set", setting, "--out", "out")
    assert printed.failed
    assert message in printed.err
    assert printed.err.count("\n") == 0
    assert not (tmp_path / "out").exists()


def test_annealing_needs_a_neighbourhood_and_a_language_must_be_enumerable():
    with pytest.raises(tradita.TraditaError, match="needs a neighbourhood"):
        tradita.run(tradita.Scenario(language="gang-effect", teachers={"production": "annealing"}))
    with pytest.raises(tradita.TraditaError, match=r"too many candidates.*limit is 1,000,000"):
        tradita.run(tradita.Scenario(language={"builtin": "strings", "length": 40}))


def test_serve_says_how_to_install_what_it_needs(cli, monkeypatch):
    monkeypatch.setattr("tradita.serving.find_spec", lambda name: None)
    assert 'pip install ".[viz]"' in cli("serve").err


@pytest.mark.parametrize(
    ("setting", "hint"),
    [
        ("teachers.t_step=3", "Did you mean 'annealing.t_step'?"),
        ("network.degree=3", "give the kind of graph"),
        ("teachers.nodes=[1]", "only in your own network.file"),
    ],
)
def test_a_setting_in_the_wrong_place_says_where_it_belongs(setting, hint, cli):
    printed = cli("run", "syllable-erosion", "--set", setting)
    assert printed.failed and hint in printed.err


def test_inspect_takes_a_scenarios_language(cli):
    cli("new", "village")
    assert cli("inspect", "village.toml").out == cli("inspect", "dutch-syllables").out != ""
    assert cli("inspect", "village").out == cli("inspect", "village.toml").out


def test_progress_in_a_log_gives_the_time_left(cli, monkeypatch):
    monkeypatch.setattr("tradita.terminal._BETWEEN_LINES", 0)
    printed = cli("run", "village", "--no-report", "--set", "rounds=10")
    assert re.search(r"village: \d+%, 0:00:\d\d left", printed.err)


def test_the_version(cli):
    assert cli("--version").out == f"tradita {tradita.__version__}\n"
