import shutil
from dataclasses import replace
from itertools import product
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
from scipy import stats
from scipy.spatial.distance import jensenshannon

import tradita

ROOT = Path(__file__).parent.parent
REFERENCE = ROOT / "tests" / "reference"
STUDIES = ROOT / "tests" / "studies"
FILES = ROOT / "tests" / "files"
CODA = STUDIES / "coda.csv"
TABLES = ("agents", "ranks", "forms", "outcomes")


def one_tableau(violations, pairs=None, **fields):
    """A language with the input w, the candidates c0, c1... and the constraints C0, C1..."""
    violations = np.array(violations, dtype=float)
    names = tuple(f"c{k}" for k in range(len(violations)))
    tableau = tradita.Tableau("w", names, violations, names)
    if pairs is not None:
        tableau = tableau.with_neighbours(pairs)
    return tradita.Language(
        tuple(f"C{c}" for c in range(violations.shape[1])), (tableau,), **fields
    )


COIN = one_tableau([[1, 0], [0, 1]])
VILLAGE = tradita.Scenario.load("village")
SMALL = VILLAGE.set({"rounds": 3, "utterances": 40, "children.count": 6, "measure.sample": 20})


def ranked(ranks):
    return {f"C{c}": float(rank) for c, rank in enumerate(ranks)}


def speech(language, samples=None, **teacher):
    table = tradita.speak(tradita.Scenario(language=language, teachers=teacher), samples=samples)
    return table["probability"].to_numpy()


def learner(language, **child):
    settings = {"teachers": {"noise": 0}, "children": child, "measure": {"sample": 0}}
    return tradita.Community(tradita.Scenario(language=language, **settings)).agent_at(1)


def assert_drawn_from(shares, n, probabilities):
    """A chi-squared test at 1 in 10,000, with the rare outcomes pooled."""
    counts, expected = np.asarray(shares) * n, np.asarray(probabilities) * n
    assert counts[expected == 0].sum() == 0
    rare = expected < 10
    if expected[rare].sum() > 1:
        counts, expected = (np.append(x[~rare], x[rare].sum()) for x in (counts, expected))
    else:
        assert counts[rare].sum() < 10
        counts, expected = counts[~rare], expected[~rare]
    if len(counts) > 1:
        assert stats.chi2.sf(((counts - expected) ** 2 / expected).sum(), len(counts) - 1) > 1e-4


def assert_same_source(one, other, n):
    """Two samples of n, as shares, by the same test."""
    counts = np.rint(np.array([one, other]) * n)
    rare = counts.sum(axis=0) < 20
    table = np.column_stack([counts[:, ~rare], counts[:, rare].sum(axis=1) + 1])
    assert stats.chi2_contingency(table).pvalue > 1e-4


def assert_same_tables(one, other, names=TABLES):
    for name in names:
        pd.testing.assert_frame_equal(one.table(name), other.table(name), check_exact=True)


def last_children(results, name="agents"):
    table = results.table(name, role="child")
    table = table[table["generation"] == table["generation"].max()]
    return table[table["round"] == table["round"].max()]


def copy_of_the_project(folder):
    """Copy it as Git does without symbolic links: each becomes a file that holds its target."""
    leave = shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "build", "results", "out")
    shutil.copytree(ROOT, folder, symlinks=True, ignore=leave)
    for link in filter(Path.is_symlink, list((folder / "tradita").iterdir())):
        target = link.readlink()
        link.unlink()
        link.write_text(str(target))
    return folder


def study(name, **settings):
    """Load a scenario from tests/studies."""
    return tradita.Scenario.load(STUDIES / f"{name}.toml").set(settings)


def exact_jsd(one, other, language):
    """By SciPy, from two tables of `distribution`."""
    by_input = (table.groupby("input")["probability"] for table in (one, other))
    p, q = ({word: part.to_numpy() for word, part in groups} for groups in by_input)
    each = [jensenshannon(p[word], q[word], base=2) ** 2 for word in language.inputs]
    return np.average(np.nan_to_num(each), weights=language.frequencies)


def towns(**sizes):
    """Towns with no edge between them. Each has so many teachers, who speak to all its children."""
    graph = nx.Graph()
    for town, (teachers, children) in sizes.items():
        graph.add_nodes_from((f"{town} teacher {k}" for k in range(teachers)), group=town)
        for k, j in product(range(teachers), range(children)):
            graph.add_edge(f"{town} teacher {k}", f"{town} child {j}")
    return graph


NORTH_AND_SOUTH = [
    {"name": "north", "noise": 0, "ranks": {"C0": 110}},
    {"name": "south", "noise": 0, "ranks": {"C1": 110}},
]


def ranks_by_node(results, role="child"):
    """The last ranks at each node of each replicate."""
    seats = results.table("agents", role=role).drop_duplicates(["replicate", "node"], keep="last")
    ranks = results.ranks.merge(seats[["replicate", "generation", "round", "agent", "node"]])
    return ranks.set_index(["replicate", "node", "constraint"])["rank"].sort_index()


def run_on(model):
    while model.running:
        model.step()
    return tradita.results_of(model)


# Each of these changes what the children learn, and means the same in a scenario and in a run.
SETTINGS = [
    {"teachers.slip": 0.4},
    {"teachers.noise": 8},
    {"teachers.theory": "hg"},
    {"teachers.production": "grammatical"},
    {"teachers.production": "matched-slips"},
    {"teachers.annealing.t_step": 0.5},
    {"teachers.annealing.t_step": [0.5, 3]},
    {"teachers.learns": True},
    {"children.learns": False},
    {"children.prestige": 9},
    {"children.slip": 0.3},
    {"children.rule": "magri-2012"},
    {"children.plasticity": [2, 0.5]},
    {"children.plasticity_noise": 1},
    {"children.constraint_plasticity": {"Faith": 3}},
    {"children.leak": 0.01},
    {"children.rank_floor": 99.9},
    {"children.chews": 3},
    {"children.hears": "form"},
    {"children.mishearing": 0.3},
    {"children.passes_on_frequencies": True},
]


def spoken_by(grammar, tokens, seed, **speaking):
    """The grammar's language, with so many tokens of each input drawn from its speech."""
    rng, said = np.random.default_rng(seed), grammar.distribution(**speaking).groupby("input")
    tableaux = []
    for tableau in grammar.language.tableaux:
        counts = rng.multinomial(tokens, said.get_group(tableau.input)["probability"].to_numpy())
        observed = dict(zip(tableau.distinct_forms, counts.astype(float), strict=True))
        tableaux.append(replace(tableau, observed=observed, frequency=float(tokens)))
    return replace(grammar.language, tableaux=tuple(tableaux), ranks=None)


def counted(violations, counts, **fields):
    """`one_tableau`, with counts."""
    language = one_tableau(violations, **fields)
    observed = {f"c{k}": float(count) for k, count in enumerate(counts)}
    tableau = replace(language.tableaux[0], observed=observed, frequency=float(sum(counts)))
    return replace(language, tableaux=(tableau,))


def duels(*pairs, size=4):
    """An input for each pair of constraints, whose two candidates violate one each."""
    marks = np.eye(size)
    tableaux = (
        tradita.Tableau(f"w{a}{b}", ("x", "y"), marks[[a, b]], ("x", "y")) for a, b in pairs
    )
    return tradita.Language(tuple("ABCDEF"[:size]), tuple(tableaux))
