"""The page's settings, in a linguist's words, and the keys that each one sets.

A value can come from a link, which anyone can write. So it is a number or one of the listed
choices, and never the name of a file.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from tradita.agents.learning.rules import RULES
from tradita.agents.settings import Group
from tradita.environment.plan import Plan
from tradita.environment.settings import KINDS
from tradita.language.neighbourhoods import DERIVED
from tradita.language.support.errors import TraditaError, unknown
from tradita.language.theories import THEORIES
from tradita.wording import shown

_RATES = {0.1: "slow", 0.3: "careful", 1.0: "brisk", 3.0: "hasty"}
_MOST_GROUPS = 4  # of a role, that get settings of their own
Keys = dict[str, Any]
_MIXED = "mixed"  # the value of a control whose groups differ


class Control(NamedTuple):
    name: str  # in the address
    label: str
    value: str
    keys: Callable[[str], Keys]
    choices: Sequence[str] = ()  # none for a typed value


def _numbers(text: str) -> Any:
    """Read a number, or a list of them."""
    text = text.strip()
    if re.search(r"\d,\d", text) and not text.startswith("["):
        raise TraditaError(f"'{text}' is unclear. Write a number as 0.5 or 1000, a list as 1, 0.1")
    parts = re.split(r"[,\s]+", text.strip("[] "))
    try:
        numbers = [int(part) if part.isdigit() else float(part) for part in parts]
    except ValueError:
        raise TraditaError(f"'{text}' is not a number") from None
    return numbers if len(numbers) > 1 else numbers[0]


def _text(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(shown, value))
    return "" if value is None else getattr(value, "__name__", None) or shown(value)


def _typed(name: str, label: str, value: Any, keys: Sequence[str] = ()) -> Control:
    return Control(
        name, label, _text(value), lambda text: dict.fromkeys(keys or [name], _numbers(text))
    )


def _chosen(name: str, label: str, value: str, choices: Mapping[str, Keys]) -> Control:
    def keys(choice: str) -> Keys:
        if choice not in choices:
            raise unknown("choice", choice, choices)
        return choices[choice]

    return Control(name, label, value, keys, list(choices))


def _each(names: Any, *keys: str) -> dict[str, Keys]:
    return {name: dict.fromkeys(keys, name) for name in names}


def _rate(t_step: float | list[float]) -> str:
    if isinstance(t_step, list):
        return f"varying ({_text(t_step)})"
    return f"{_RATES.get(t_step, 't_step')} ({t_step:g})"


def _way_of_speaking(group: Group) -> str:
    if group.production not in ("annealing", "matched-slips"):
        return _text(group.production)
    return _rate(group.annealing.t_step) + ", as slips" * (group.production == "matched-slips")


def _speech(key: str, label: str, group: Group, original: Group, ways: list[str]) -> Control:
    """`original` is the group as its scenario has it, and `ways` the possible productions."""
    choices = {way: {f"{key}.production": way} for way in ways if way != "annealing"}
    speeds = {*_RATES, *([] if isinstance(own := original.annealing.t_step, list) else [own])}
    for t in sorted(speeds) if "annealing" in ways else ():
        keys: Keys = {"production": "annealing", "annealing.t_step": t, "annealing.shares": None}
        choices[_rate(t)] = {f"{key}.{name}": value for name, value in keys.items()}
    choices[_way_of_speaking(original)] = {}
    return _chosen(f"{key}.speech", label, _way_of_speaking(group), choices)


def _has_neighbourhood(plan: Plan) -> bool:
    return plan.language.tableaux[0].neighbours is not None


def _of_groups(plan: Plan, base: Plan, anneals: bool) -> Iterator[Control]:
    for role, teacher in ("teachers", True), ("children", False):
        groups, originals = (
            [g.settings for g in p.groups if g.teacher == teacher] for p in (plan, base)
        )
        count = len(getattr(base.setup, role))
        ways = ["corpus"] * (teacher and plan.language.has_corpus) + ["grammatical"]
        ways += ["annealing"] * anneals
        for k, (group, original) in enumerate(
            zip(groups[:count][:_MOST_GROUPS], originals, strict=False)
        ):
            key, whose = f"{role}.{k + 1}", f" ({shown(group.name)})" * (count > 1)
            own = "Teachers'" if teacher else "Children's"
            yield _typed(f"{key}.count", role.capitalize() + whose, group.count)
            yield _speech(key, f"{own} speech{whose}", group, original, ways)
            if teacher:
                yield _typed(f"{key}.slip", f"{own} slips{whose}", group.slip)


def controls(plan: Plan, base: Plan, every_choice: bool = False) -> Iterator[Control]:
    """Give the settings with their values in `plan`. What each choice sets depends on `base` alone.

    Speeds are offered only where there is a neighbourhood, unless `every_choice` is asked for.
    """
    setup, first = plan.setup, base.groups[0].settings
    # Setting a corpus teacher's grammar would stop that teacher from speaking from the corpus.
    grammars = ["children"] + ["teachers"] * (first.production != "corpus")
    learning = ["children"] + ["teachers"] * base.teachers_learn

    def shared(key: str, roles: list[str]) -> str:
        reached = (g for g in plan.groups if ("teachers" if g.teacher else "children") in roles)
        values = {_text(getattr(g.settings, key)) for g in reached if g.settings.count}
        return values.pop() if len(values) == 1 else _MIXED * bool(values)

    own = "its own" if _has_neighbourhood(base) else "none"
    choices: dict[str, Keys] = {own: {}} | _each(DERIVED, "language.neighbours")
    given = setup.language.neighbours
    yield _chosen("neighbours", "Neighbourhood", given if given in DERIVED else own, choices)
    yield from _of_groups(plan, base, every_choice or _has_neighbourhood(plan))
    kind, original_kind = (
        p.setup.network.kind or ("everyone" if p.graph is None else "your graph")
        for p in (plan, base)
    )
    yield _chosen("network", "Network", kind, _each(KINDS, "network.kind") | {original_kind: {}})
    theories = _each(THEORIES, *(f"{who}.theory" for who in grammars))
    yield _chosen("theory", "Theory", shared("theory", grammars), theories)
    rules = _each(RULES, *(f"{who}.rule" for who in learning))
    rules |= {_text(g.settings.rule): {} for g in base.groups if g.settings.rule not in list(RULES)}
    yield _chosen("rule", "Update rule", shared("rule", learning), rules)
    for name, label, roles in (
        ("plasticity", "Plasticity", learning),
        ("noise", "Evaluation noise", grammars),
    ):
        yield _typed(name, label, shared(name, roles), [f"{who}.{name}" for who in roles])
    yield _typed("generations", "Generations", setup.generations)
    yield _typed("rounds", "Rounds in each", setup.rounds)
    yield _typed("utterances", "Utterances a round", setup.utterances)
    yield _typed("seed", "Seed", setup.seed)
