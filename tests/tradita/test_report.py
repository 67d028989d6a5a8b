"""What a report draws and says, beside the tables that it is made from."""

import math
import re
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.text import Text
from scipy import stats

import tradita
from tests.helpers import CODA, ROOT
from tradita.language.trigraphs import LETTERS, in_letters
from tradita.plots import names, style
from tradita.plots.hasse import strata
from tradita.reports.findings import findings
from tradita.reports.methods import methods
from tradita.scenarios.analysis.learners import Learned, Learners

DUTCH = tradita.Scenario(
    language="dutch-syllables",
    rounds=4,
    teachers={"ranks": {"Faith": 110}},
    children={"count": 2, "ranks": {"Faith": 92}, "plasticity": 0.3},
    measure={"sample": 30},
)
TOWNS = DUTCH.set(
    {
        "generations": 3,
        "replicates": 3,
        "children": [
            {"name": "north", "count": 2, "ranks": {"Faith": 110}},
            {"name": "south", "count": 2, "ranks": {"Faith": 50}},
        ],
        "sweep": {"utterances": [20, 200]},
    }
)


def page_of(results, folder):
    return BeautifulSoup(tradita.write_report(results, folder).read_text("utf-8"), "html.parser")


def section(page, title):
    parts = page.find("h2", string=title).find_next_siblings()
    end = next((k for k, part in enumerate(parts) if part.name == "h2"), None)
    return " ".join(part.get_text(" ") for part in parts[:end])


def by_label(figure, axes):
    """Pair each entry of the legend with the line that looks like it."""
    (legend,) = figure.legends
    lines = {(line.get_color(), line.get_marker()): line for line in axes.lines}
    assert len({handle.get_marker() for handle in legend.legend_handles}) == len(legend.texts)
    return {
        text.get_text().replace("\n", ""): lines[handle.get_color(), handle.get_marker()]
        for text, handle in zip(legend.texts, legend.legend_handles, strict=True)
    }


def panel(figure, title):
    (axes,) = (it for it in figure.axes if it.get_title().replace("\n", " ") == title)
    return axes


@pytest.fixture(scope="module")
def towns():
    results = tradita.run(TOWNS)
    return results, tradita.figures(results)


def test_each_cell_and_group_has_its_own_ranks(towns):
    results, figures = towns
    table = results.ranks.merge(
        results.agents[["utterances", "replicate", "agent", "role", "group"]].drop_duplicates()
    )
    for (utterances, group), rows in table.query("role == 'child'").groupby(
        ["utterances", "group"]
    ):
        axes = panel(figures["ranks"], f"utterances = {utterances}, {group}")
        for name, line in by_label(figures["ranks"], axes).items():
            means = rows[rows["constraint"] == name].groupby(["generation", "round"])["rank"].mean()
            assert line.get_ydata() == pytest.approx(means.to_numpy())
            assert line.get_xdata() == pytest.approx([g - 1 + r / 4 for g, r in means.index])
    assert {axes.get_xlabel() for axes in figures["ranks"].axes} == {"", "Generation"}


def test_variants_are_the_forms_tables_means_by_generation_group_and_cell(towns):
    results, figures = towns
    table = results.forms.merge(
        results.agents[["utterances", "replicate", "agent", "role", "group"]].drop_duplicates()
    )
    said = table.query("role == 'child' and input == 'CVC' and form == 'CV'")
    lines = by_label(figures["variants"], panel(figures["variants"], "/CVC/ → [CV]"))
    assert len(lines) == 4
    for (utterances, group), rows in said.groupby(["utterances", "group"]):
        means = rows.groupby("generation")["probability"].mean()
        assert lines[f"{utterances}; {group}"].get_ydata() == pytest.approx(means.to_numpy())
    assert {"north", "south"} < {text.get_text() for text in figures["spread"].legends[0].texts}


def test_where_nothing_changes_no_variant_is_drawn_or_reported(tmp_path):
    still = {"generations": 3, "children.ranks.Faith": 200, "teachers.ranks.Faith": 200}
    page = page_of(tradita.run(DUTCH.set(still)), tmp_path)
    assert "No form's mean probability" in section(page, "What was found")
    assert not (tmp_path / "figures" / "variants.png").exists()


@pytest.mark.parametrize("every", [0, 1, 3])
def test_a_mean_over_time_is_over_the_same_runs(every):
    stopping = {"replicates": 12, "rounds": 30, "utterances": 40, "convergence.stop": True}
    results = tradita.run(DUTCH.set(stopping | {"measure.every": every}))
    assert results.outcomes["last_round"].nunique() > 2
    figures = tradita.figures(results)
    if not every:
        assert not {"progress", "curves", "ranks"} & set(figures)
        return
    runs = results.agents.query("role == 'child'").groupby(["replicate", "round"])["jsd"].mean()
    for time, mean in figures["progress"].axes[0].lines[0].get_xydata():
        own = (runs[r] for r in range(1, 13))
        assert mean == pytest.approx(np.mean([run[min(time, run.index[-1])] for run in own]))


def test_long_names_keep_their_own_lines():
    stem = "Ident-IO(voice)/Onset-of-a-very-long-and-very-heavily-"
    constraints = [
        f"{stem}{x}-syllable-at-the-right-edge-of-the-whole-prosodic-word" for x in "abc"
    ]
    rows = {"input": "a", "output": ["x", "y", "z"], "frequency": [8, 2, 1]}
    table = pd.DataFrame(rows | dict(zip(constraints, np.eye(3), strict=True)))
    results = tradita.run(tradita.Scenario(language=table, rounds=3))
    figure, last = tradita.figures(results)["ranks"], results.table("ranks", role="child", round=3)
    lines = by_label(figure, figure.axes[0])
    for x, rank in zip("abc", last["rank"], strict=True):
        (line,) = (line for label, line in lines.items() if f"-{x}-syll" in label)
        assert line.get_ydata()[-1] == rank


@given(st.lists(st.text("ab$ ", max_size=90), unique=True, max_size=6), st.integers(4, 30))
def test_shortened_names_stay_distinct(endings, width):
    short = names.labels(["x" * 40 + ending + "y" * 40 for ending in endings], width)
    assert len(set(short)) == len(endings)


def test_what_is_left_out_is_said_in_the_figure():
    sweep = {"children.noise": list(range(1, 19)), "children.plasticity": [0.1, 1]}
    figures = tradita.figures(tradita.run(DUTCH.set({"sweep": sweep, "rounds": 1})))
    assert [len(bars[0].get_xdata()) for bars in figures["outcome"].axes[0].containers] == [18, 18]
    assert "16 of 18 panels" in figures["progress"].get_suptitle()
    assert "9 of 36 lines" in figures["curves"].get_suptitle()
    assert "6 of 36 grammars" in figures["hasse"].get_suptitle()


def test_a_letter_that_no_font_has_is_named_and_never_a_box(tmp_path, recwarn):
    table = pd.read_csv(CODA).replace({"pat": "p\U000f1234t"})
    page = page_of(tradita.run(tradita.Scenario(language=table, rounds=2)), tmp_path)
    assert "U+F1234" in section(page, "Learning curves")
    assert not [it for it in recwarn if "Glyph" in str(it.message)]


def test_another_font_of_the_machine_supplies_a_letter(monkeypatch):
    from matplotlib import font_manager

    monkeypatch.setattr(names, "_installed_fonts", lambda: [font_manager.findfont("STIXGeneral")])
    names._font_with.cache_clear()
    table = pd.read_csv(CODA).replace({"pat": "p\U0001d49ct"})
    figure = tradita.figures(tradita.run(tradita.Scenario(language=table, rounds=2)))["curves"]
    names._font_with.cache_clear()
    (text,) = (it for it in figure.findobj(Text) if "\U0001d49c" in it.get_text())
    assert text.get_fontfamily()[-1] == "STIXGeneral"


def test_trigraphs_are_praats(praat, tmp_path):
    spelled = "".join(f"\\{pair}" for pair in LETTERS).replace('"', '""')
    script = f'writeFile: "out.txt", backslashTrigraphsToUnicode$("{spelled}")'
    (tmp_path / "it.praat").write_text(f'Text writing preferences: "UTF-8"\n{script}', "utf-8")
    subprocess.run(["praat", "--no-pref-files", "--run", tmp_path / "it.praat"], check=True)
    assert (tmp_path / "out.txt").read_text("utf-8") == "".join(LETTERS.values())


def test_only_praats_backslashes_are_spelled_out():
    assert in_letters(r"P\s{ARSE} \sht\sw") == "PARSE ʃtə"
    for name in r"\textsc{Max}", r"C:\qq\sw", "plain":
        assert in_letters(name) == name


def test_the_sentences_of_one_cell_have_the_tables_numbers(tmp_path):
    timed = {"replicates": 4, "generations": 2, "rounds": 25, "convergence.test": "round"}
    results = tradita.run(DUTCH.set(timed))
    page = page_of(results, tmp_path)
    found, jsd = section(page, "What was found"), results.table("summary", measure="jsd").iloc[0]
    assert "In the last of 2 generations" in found
    assert f"{jsd['mean']:.3f} ({jsd['mean_low']:.3f} to {jsd['mean_high']:.3f}) bits" in found
    times = results.table("agents", role="child", generation=2, round=25)[
        "converged_heard"
    ].dropna()
    assert times.mean() < times.max()
    assert f"a mean of {times.mean():,.0f} utterances; the slowest took {times.max():,.0f}" in found
    for fact in "1 teacher and 2 children", "100 utterances a round for 25 rounds", "4 runs":
        assert fact in section(page, "What was simulated")
    for fact in "Faith 92", "rule boersma, with plasticity 0.3", "noise 2", "bootstrap":
        assert fact in section(page, "Methods")


def test_a_sweep_reports_its_effect_and_a_control_reports_none(tmp_path):
    conditions = [{"name": "one"}, {"name": "other", "seed": 2}]
    study = {"replicates": 10, "conditions": conditions, "sweep": {"utterances": [5, 200]}}
    results = tradita.run(DUTCH.set(study | {"measure.every": 0}))
    found = section(page_of(results, tmp_path), "What was found")
    assert "No effect of condition is found in 2" in found
    assert "An effect of utterances is found in 2 of 2" in found
    row = results.comparisons.nsmallest(1, "b_minus_a").iloc[0]
    assert f"{row['b_minus_a']:+.3f} ({row['low']:.3f} to {row['high']:.3f})" in found


def test_an_excerpt_says_so_and_its_statistics_are_of_every_run(tmp_path):
    whole = tradita.run(DUTCH.set({"replicates": 20}), tmp_path / "run")
    part = tradita.Results.load(tmp_path / "run", most_rows=1250)
    found = section(page_of(part, tmp_path / "report"), "What was found")
    assert f"{whole.outcomes['jsd'].mean():.3f} (" in found
    assert "is from the first 5 replicates" in found
    figure = tradita.figures(part)["progress"]
    means = whole.agents.query("role == 'child' and replicate <= 5").groupby("round")["jsd"].mean()
    assert figure.axes[0].lines[0].get_ydata() == pytest.approx(means.to_numpy())
    assert "From the first 5 replicates" in figure.get_suptitle()


def test_a_wholly_censored_cell_shows_its_limit(tmp_path):
    study = {"replicates": 3, "rounds": 20, "sweep": {"children.plasticity": [0.0001, 0.3]}}
    results = tradita.run(DUTCH.set(study | {"report.outcome": "heard_to_converge"}))
    page = page_of(results, tmp_path)
    assert "over 2,000 for children.plasticity = 0.0001" in section(page, "What was found")
    assert "> 2,000" in section(page, "Summary of heard_to_converge")
    arrows = tradita.figures(results)["outcome"].axes[0].lines[0]
    assert arrows.get_xydata().tolist() == [[0.0001, 2000]]


def test_only_the_settings_that_acted_are_shown_and_the_files_are_linked(cli, tmp_path):
    settings = (
        "--set",
        "rounds=1",
        "--set",
        "children.theory=maxent",
        "--set",
        "report.figure=drift",
    )
    assert not cli("run", CODA, *settings, "--out", "out").failed
    page = BeautifulSoup((tmp_path / "out" / "report.html").read_text("utf-8"), "html.parser")
    shown = section(page, "Settings")
    assert "children.theory maxent" in shown
    assert not re.search(r"annealing|children\.q|teachers\.noise|peer_weight", shown)
    assert "report.figure asks for drift" in section(page, "What was found")
    assert page.find("h2", string="Weights over time")
    links = {link["href"].removeprefix("./") for link in page("a")}
    assert {"summary.csv", "figures/ranks.pdf"} < links
    assert all((tmp_path / "out" / link).is_file() for link in links)


def test_a_domination_is_reliable_where_the_normal_distribution_says_so():
    gap = stats.norm.ppf(0.95) * 2 * math.sqrt(2)
    ranks = pd.DataFrame([{"A": 2 * gap + 0.02, "B": gap + 0.01, "C": gap - 0.01, "D": 0.0}])
    graph = Learned((), "", ranks, {"theory": "ot", "noise": 2}).dominations()
    assert set(graph.edges) == {("A", "B"), ("A", "C"), ("A", "D"), ("B", "D")}
    assert {a[0] + b[0] for a, b in strata(graph).edges} == {"AB", "AC", "BD"}
    opposed = pd.DataFrame([{"A": 50.0, "B": 0.0}, {"A": 0.0, "B": 10.0}])
    assert not Learned((), "", opposed, {"theory": "ot", "noise": 2}).dominations().edges


def test_the_learned_grammar_is_listed_and_its_tableaux_are_marked(tmp_path):
    results = tradita.run(DUTCH.set({"children.count": 1, "rounds": 20}))
    page, last = page_of(results, tmp_path), results.table("ranks", role="child", round=20)
    for row in last.itertuples():
        assert f"{row.constraint} {row.rank:.2f}" in section(page, "The learned grammar")
    rows = [[cell.text for cell in row("td")] for row in page("table", "tableau")[1]("tr")]
    assert ["☞ CVC", ""] in [row[:2] for row in rows] and ["CV", "*!"] in [row[:2] for row in rows]


def test_under_overlapping_ages_a_lost_language_shows_as_lost():
    ages = {"childhood": 5, "lifespan": 12}
    children = {"count": 4, "markedness_rank": 100, "faithfulness_rank": 80}
    scenario = tradita.Scenario(
        language=CODA, generations=3, rounds=20, utterances=20, teachers={"count": 4},
        children=children, ages=ages,
    )  # fmt: skip
    results = tradita.run(scenario)
    figure = tradita.figures(results)["fit"]
    assert [0.9, 0.0] in figure.axes[0].collections[0].get_offsets().round(2).tolist()
    assert "/pat/ → [pat]" in [text.get_text() for text in figure.axes[0].texts]
    founders = Learners(results).variants.query("generation == 0 and form == 'pat'")
    assert founders["probability"].tolist() == pytest.approx([0.9])


@pytest.mark.parametrize("folder", sorted((ROOT / "tests/saved").glob("format-1*/run.json")))
def test_a_folder_of_format_1_gets_its_sentences(folder, tmp_path):
    page = page_of(tradita.Results.load(folder.parent), tmp_path)
    assert "A run had" in section(page, "What was simulated")
    assert re.search(r"\d\.\d{3}", section(page, "What was found"))


def test_tableaux_in_latex(cli, tmp_path):
    table = pd.read_csv(CODA).rename(columns={"Max": r"M_a&x#\%"}).replace({"pa": "[pə]"})
    grammar = tradita.Grammar(tradita.read_language(table), ranks=[3, 2, 1])
    tradita.write_language(grammar.as_language(), "it.json")
    assert not cli("convert", "it.json", "it.tex").failed
    text = (tmp_path / "it.tex").read_text("utf-8")
    assert r"{pat} & {*!} & \shaded & \shaded & {90}" in text and r"\winner{[pə]}" in text
    assert r"M\_a\&x\#\textbackslash{}\%" in text
    if shutil.which("xelatex"):
        subprocess.run(["xelatex", "-halt-on-error", "it.tex"], check=True, capture_output=True)


def test_children_who_do_not_learn_are_not_counted_as_learners(tmp_path):
    groups = [
        {"name": "deaf", "learns": False, "ranks": {"Faith": 0}},
        {"name": "kids", "ranks": {"Faith": 110}},
    ]
    results = tradita.run(DUTCH.set({"children": groups, "convergence.test": "round"}))
    found = section(page_of(results, tmp_path), "What was found")
    assert "went from about 0.00 to" in found and "1 of 1 learner converged" in found


def test_a_generation_that_stopped_keeps_its_value_to_its_end():
    stopping = {"replicates": 3, "generations": 3, "rounds": 40, "convergence.stop": True}
    figures = tradita.figures(tradita.run(DUTCH.set(stopping)))
    for name in "progress", "jsd":
        times, means = figures[name].axes[0].lines[0].get_data()
        assert (np.diff(times)[np.diff(means) > 0.1] == 0).all()


@pytest.mark.parametrize(
    ("settings", "facts"),
    [
        ({"convergence.max_updates": 5}, ["had made 5 updates", "The results end at round 1."]),
        ({"teachers.ranks": "fitted"}, ["(first values: fitted to the corpus)"]),
        ({"generations": 2}, ["The first teachers had", "kept its own grammar"]),
        ({"language.neighbours": "all-pairs", "teachers.annealing": {}}, ["neighbours all-pairs"]),
        ({"convergence.patience": 3}, ["patience 3"]),
        (
            {"sweep": {"convergence.criterion": ["bound", "poster"]}},
            ["below 0.01 or", "than the sampling floor"],
        ),
        (
            {"events": [{"name": "reform", "round": 2, "set": {"children.noise": 7}}]},
            ["children.noise 7"],
        ),
        (
            {"conditions": [{"name": "A"}, {"name": "B", "children.rule": "edcd"}]},
            ["“B” had children.rule edcd"],
        ),
    ],
)
def test_the_methods_have_what_decides_the_result(settings, facts):
    text = methods(Learners(tradita.run(DUTCH.set(settings))))
    assert [fact for fact in facts if fact not in text] == []


def test_a_file_has_its_tableaux_drawn_although_only_some_cells_use_its_neighbourhood(tmp_path):
    conditions = [{"name": "careful"}, {"name": "fast", "teachers.annealing": {"k_min": 0}}]
    language = {"file": CODA, "neighbours": "one-edit"}
    study = tradita.Scenario(
        language=language, rounds=1, teachers={"ranks": {"Max": 101}}, conditions=conditions
    )
    assert len(page_of(tradita.run(study), tmp_path)("table", "tableau")) == 4


@pytest.mark.parametrize(("slip", "at_first"), [(0, 0), (0.01, 0.4)])
def test_founders_errors_count_in_a_variants_course_only_if_the_learners_err_too(slip, at_first):
    rows = {"input": "pat", "output": ["pat", "pa"], "frequency": 1}
    rows |= {"*Coda": [1, 0], "Max": [0, 1]}
    language = tradita.read_language(pd.DataFrame(rows))
    results = tradita.run(
        tradita.Scenario(
            language=language,
            teachers={"ranks": {"Max": 130}, "slip": 0.4},
            children={"slip": slip},
            generations=2,
            rounds=1,
        )
    )
    first = Learners(results).variants.query("generation == 0 and form == 'pa'")
    assert first["probability"].item() == pytest.approx(at_first)


def test_a_contrast_between_errorful_teachers_gives_both_their_rates():
    conditions = [{"name": "a", "teachers.slip": 0.1}, {"name": "b", "teachers.slip": 0.3}]
    report = {"contrasts": [{"name": "More", "a": "a", "b": "b"}]}
    study = {"conditions": conditions, "report": report, "replicates": 3, "rounds": 1}
    results = tradita.run(tradita.Scenario(language="dutch-syllables", **study))
    a, b = results.outcomes.groupby("condition")["teacher_error_rate"].mean()
    assert f"erred in {a:.1%} and in {b:.1%} of" in " ".join(findings(Learners(results)))


def test_a_legend_keeps_a_name_that_starts_with_an_underscore():
    figure, (axes,) = style.panels(1, "x", "y")
    style.legend(figure, {name: axes.plot([0, 1])[0] for name in ("_a", "b")})
    assert [text.get_text() for text in figure.legends[0].get_texts()] == ["_a", "b"]


@pytest.mark.parametrize("own, shared", [({"seed": 2}, False), ({"utterances": 9}, True)])
def test_the_methods_claim_shared_random_numbers_only_for_one_seed(own, shared):
    conditions = [{"name": "a"}, {"name": "b"} | own]
    results = tradita.run(DUTCH.set({"replicates": 2, "rounds": 1, "conditions": conditions}))
    assert ("share their random numbers." in methods(Learners(results))) == shared
