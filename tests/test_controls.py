"""For each outcome: where nothing happens, nothing is found, and a known effect is found.

Replicates are independent, so one long run, cut into parts, gives many studies of different seeds.
"""

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import tradita
from tests.helpers import (
    CODA,
    COIN,
    towns,
)
from tradita.environment.measures.catalogue import OUTCOMES
from tradita.scenarios.analysis.statistics import compare

STUDIES_RUN, REPLICATES = 150, 20
BASE = tradita.Scenario(
    language=COIN,
    generations=2,
    rounds=4,
    utterances=25,
    teachers={"theory": "maxent", "ranks": {"C1": 2}, "slip": 0.1},
    children={"count": 2, "theory": "hg", "slip": 0.02, "plasticity": 0.3},
    convergence={"test": "round", "threshold": 0.05},
    measure={"every": 0, "forms": False},
)


def outcomes_of(scenario, other, replicates):
    conditions = [{"name": "a"}, {"name": "b", "seed": 2, **other}]
    return tradita.run(scenario.set({"conditions": conditions, "replicates": replicates})).outcomes


def findings(outcomes, measure, replicates=REPLICATES):
    studies = outcomes.groupby((outcomes["replicate"] - 1) // replicates)
    return np.array(
        [compare(part, ["condition"], measure)["p"].item() < 0.05 for _, part in studies]
    )


def assert_near_5_per_cent(found):
    """Discrete outcomes make a test cautious, so the rate may lie lower."""
    assert 0 < found.sum() <= stats.binom.ppf(0.999, len(found), 0.05)


@pytest.fixture(scope="module")
def nothing_happens():
    """The cells differ in how they are measured, which once made a difference in every JSD."""
    return outcomes_of(BASE, {"measure.sample": 10, "measure.every": 1}, STUDIES_RUN * REPLICATES)


@pytest.mark.parametrize("outcome", OUTCOMES)
def test_nothing_is_found_where_nothing_happens(outcome, nothing_happens):
    assert_near_5_per_cent(findings(nothing_happens, outcome))


SLOW = {"children.plasticity": 0.01}
EFFECTS = {
    **dict.fromkeys(
        ["jsd", "jsd_competence", "jsd_founders", "jsd_grammar", "jsd_change"], (SLOW, 1)
    ),
    **dict.fromkeys(["updates", "heard_to_converge", "updates_to_converge"], (SLOW, 1)),
    "error_rate": ({"children.slip": 0.2}, 1),
    "teacher_error_rate": ({"teachers.slip": 0.3}, 1),
    "surpasses_by": (SLOW, -1),
    "surpassing": (SLOW, -1),
}


@pytest.mark.parametrize("outcome", OUTCOMES)
def test_a_known_effect_is_found(outcome):
    change, sign = EFFECTS[outcome]
    outcomes = outcomes_of(BASE.set({"generations": 1}), change, 60)
    (row,) = compare(outcomes, ["condition"], outcome).itertuples()
    assert row.p < 0.001
    assert np.sign(row.b_higher - row.b_lower) == sign


@pytest.mark.parametrize("outcome", ["jsd_grammar", "jsd_change"])
def test_errors_alone_change_no_grammar(outcome):
    children = {"plasticity": 0, "default_rank": [95, 125]}
    scenario = tradita.Scenario(
        language="irregular", children=children, rounds=0, measure={"forms": False, "sample": 1}
    )
    hasty = {"teachers.annealing": {}, "children.slip": 0.3}
    assert_near_5_per_cent(
        findings(outcomes_of(scenario, hasty, STUDIES_RUN * REPLICATES), outcome)
    )


def test_near_clones_do_not_differ_by_the_variety_of_their_forms_in_large_studies():
    """Ranks that differ in their last digits keep the two from sharing their random numbers."""
    scenario = tradita.Scenario(
        language=CODA,
        teachers={"ranks": {"Max": 101}},
        children={"ranks": {"Max": 101.000001}, "learns": False},
        rounds=0,
        measure={"forms": False, "sample": 1},
        convergence={"criterion": "poster"},
    )
    sloppy = {"teachers.slip": 0.5, "children.slip": 0.5}
    assert_near_5_per_cent(findings(outcomes_of(scenario, sloppy, 60 * 200), "jsd", 200))


@st.composite
def communities(draw):
    """A random town, the same with a stranger town beside it, and settings for both."""
    teachers, children = draw(st.integers(1, 3)), draw(st.integers(1, 3))
    home = nx.Graph()
    home.add_nodes_from((f"t{k}" for k in range(teachers)), group="north")
    home.add_nodes_from((f"c{k}" for k in range(children)), group="locals")
    nodes = list(home)
    for k in range(1, len(nodes)):
        home.add_edge(nodes[k], nodes[draw(st.integers(0, k - 1))], weight=draw(st.integers(1, 4)))
    away = towns(south=(draw(st.integers(1, 4)), draw(st.integers(1, 5))))
    nx.set_node_attributes(away, {n: "strangers" for n in away if "child" in n}, "group")
    ages = {"childhood": 2, "lifespan": 5} if draw(st.booleans()) else None
    learning = {"plasticity": 1, "passes_on_frequencies": draw(st.booleans())}
    scenario = tradita.Scenario(
        language=CODA,
        replicates=300,
        generations=3,
        rounds=3,
        utterances=8,
        ages=ages,
        teachers=[
            {"name": "north", "ranks": {"Max": 106}, "slip": draw(st.sampled_from([0, 0.1]))},
            {"name": "south", "ranks": {"Max": 80}, "slip": 0.6, "prestige": 5},
        ],
        children=[
            {"name": "locals", **learning},
            {"name": "strangers", "ranks": {"Max": 60}, **learning},
        ],
        measure={"every": 0, "sample": 1, "forms_sample": 20},
        convergence={"criterion": "poster"},  # the quickest
    )
    return scenario, home, nx.union(away, home)


@settings(max_examples=8)
@given(communities())
def test_an_unconnected_town_leaves_the_expected_ranks_and_forms_alone(case):
    scenario, alone, beside = case

    def at_home(graph):
        results = tradita.run(scenario.set({"network.graph": graph}))
        seats = results.table("agents", generation=3)[["replicate", "generation", "agent", "node"]]
        seats = seats[seats["node"].isin(list(alone))]
        ranks = results.ranks.merge(seats).groupby(["node", "constraint"])["rank"]
        forms = results.forms.merge(seats).groupby(["node", "input", "form"])["probability"]
        return {key: values for groups in (ranks, forms) for key, values in groups}

    one, other = at_home(alone), at_home(beside)
    assert one.keys() == other.keys()
    for key in one:
        error = np.hypot(one[key].sem(), other[key].sem())
        assert abs(one[key].mean() - other[key].mean()) <= 4.5 * error + 1e-9, key
