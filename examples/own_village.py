"""Final devoicing, defined in Python, on a social network of one's own, in the browser."""

from itertools import product
from pathlib import Path

import tradita

DEVOICED = str.maketrans("bdg", "ptk")


def candidates(word: str) -> list[str]:
    """Each stop may be voiced or not."""
    choices = ({letter, letter.translate(DEVOICED)} for letter in word)
    return sorted(map("".join, product(*choices)))


def changes(one: str, other: str) -> int:
    return sum(a != b for a, b in zip(one, other, strict=True))


language = tradita.Language.from_functions(
    {"bad": 5, "dag": 3, "bada": 2},
    candidates,
    {
        "*Voice#": lambda word, form: form[-1] in "bdg",
        "Ident": changes,
        "*Voice": lambda word, form: sum(letter in "bdg" for letter in form),
    },
    name="devoicing",
)

scenario = tradita.Scenario(
    question="Does final devoicing reach the children who hear no teacher?",
    language={"python": language, "neighbours": "one-edit"},
    network={"file": Path(__file__).with_name("network.csv")},
    teachers={
        "count": 2,
        "place": "hubs",
        "ranks": {"*Voice#": 120, "Ident": 110},
        "annealing": {"t_step": 1, "k_min": 0},
    },
    children={"ranks": {"Ident": 80}},
)

if __name__ == "__main__":
    tradita.serve(scenario)
