"""What is remembered of other hierarchies never changes a verdict."""

import numpy as np
import pytest

import tradita


def kinds_by_definition(tableau, order):
    marks, kinds = tableau.violations[:, order], []
    graph = [set() for _ in marks]
    for a, b in tableau.neighbours.tolist():
        graph[a].add(b)
        graph[b].add(a)
    best = min(map(tuple, marks))
    for candidate, own in enumerate(marks):
        members, survives = set(range(len(marks))), True
        for c in range(len(order)):
            survives &= own[c] == min(marks[m, c] for m in members)
            level, members = {m for m in members if marks[m, c] == own[c]}, [candidate]
            for member in members:
                members += sorted(graph[member] & level - set(members))
        kinds.append(
            "grammatical" if tuple(own) == best else "irregular" if survives else "fast-speech"
        )
    return np.array(kinds)


@pytest.mark.parametrize("seed", [0, 1])
def test_the_kinds_of_forms_under_many_hierarchies_in_turn(seed):
    teachers = {"noise": 0, "annealing": {"t_step": 3, "k_min": 5}}
    language = {"builtin": "strings", "length": 3, "alphabet": 3}
    model = tradita.Community(tradita.Scenario(language=language, teachers=teachers), workers=1)
    teacher = model.agent_at(0)
    tableau = model.language.tableaux[0]
    rng = np.random.default_rng(seed)
    names = model.language.constraints
    for _ in range(60):
        ranks = rng.normal(np.arange(len(names)), 2)
        teacher.ranks = dict(zip(names, ranks.tolist(), strict=True))
        said = teacher.distribution()
        expected = kinds_by_definition(tableau, np.argsort(-ranks))
        uttered = said["probability"].to_numpy() > 0
        assert said["kind"][uttered].tolist() == expected[uttered].tolist()
