"""The page's controls, in a linguist's words, and the keys that each one sets."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import solara

from tradita.agents.learning.rules import RULES
from tradita.agents.settings import Group
from tradita.environment.plan import Plan
from tradita.environment.settings import KINDS
from tradita.language.theories import THEORIES
from tradita.scenarios.keys import parse_setting

_RATES = {0.1: "slow", 0.3: "careful", 1.0: "brisk", 3.0: "hasty"}


class Control(NamedTuple):
    label: str
    value: str
    keys: Callable[[str], dict[str, Any]]
    choices: Sequence[str] = ()  # none for a typed value


def _plain(label: str, value: Any, keys: Sequence[str], choices: Sequence[str] = ()) -> Control:
    shown = f"{value:g}" if isinstance(value, float) else getattr(value, "__name__", str(value))
    return Control(
        label, shown, lambda typed: dict(parse_setting(f"{key}={typed}") for key in keys), choices
    )


def _rate(t_step: float | list[float]) -> str:
    if isinstance(t_step, list):
        return f"varying ({', '.join(f'{t:g}' for t in t_step)})"
    return f"{_RATES.get(t_step, 't_step')} ({t_step:g})"


def _speech_rate(label: str, group: Group, key: str, has_corpus: bool) -> Control:
    anneals = group.production in ("annealing", "matched-slips")
    production, t_step = group.production if anneals else "annealing", group.annealing.t_step
    choices: dict[str, dict[str, Any]] = {"corpus": {"production": "corpus"}} if has_corpus else {}
    choices["grammatical"] = {"production": "grammatical"}
    speeds = {*_RATES, *([] if isinstance(t_step, list) else [t_step])}
    choices |= {
        _rate(t): {"production": production, "annealing.t_step": t, "annealing.shares": None}
        for t in sorted(speeds)
    }
    value = (
        _rate(t_step) if anneals else getattr(group.production, "__name__", str(group.production))
    )
    return Control(
        label,
        value,
        lambda name: {f"{key}.{k}": v for k, v in choices[name].items()},
        list(choices),
    )


def controls(plan: Plan) -> Iterator[Control]:
    """Where there are several groups, those that count agents or set speech take the first."""
    setup, teacher = plan.setup, plan.groups[0].settings
    child = next((b.settings for b in plan.groups if not b.teacher), teacher)
    learner = next(
        (b.settings for b in plan.groups if b.settings.learns and b.settings.count), child
    )
    whose = f" ({teacher.name})" * (len(setup.teachers) > 1)
    # Setting a corpus teacher's grammar would stop that teacher from speaking from the corpus.
    grammars = ["children"] + ["teachers"] * (teacher.production != "corpus")
    learning = ["children"] + ["teachers"] * plan.teachers_learn

    yield _speech_rate(f"Teachers' speech{whose}", teacher, "teachers.1", plan.language.has_corpus)
    yield _plain(f"Teachers' slips{whose}", teacher.slip, ["teachers.1.slip"])
    yield _plain(f"Teachers{whose}", teacher.count, ["teachers.1.count"])
    yield _plain(
        "Children" + f" ({child.name})" * (len(setup.children) > 1),
        child.count,
        ["children.1.count"],
    )
    kind = setup.network.kind or ("everyone" if plan.graph is None else "your graph")
    yield _plain("Network", kind, ["network.kind"], KINDS)
    yield _plain("Theory", learner.theory, [f"{who}.theory" for who in grammars], list(THEORIES))
    yield _plain("Update rule", learner.rule, [f"{who}.rule" for who in learning], list(RULES))
    yield _plain("Plasticity", learner.plasticity, [f"{who}.plasticity" for who in learning])
    yield _plain("Evaluation noise", learner.noise, [f"{who}.noise" for who in grammars])
    yield _plain("Generations", setup.generations, ["generations"])
    yield _plain("Rounds in each", setup.rounds, ["rounds"])
    yield _plain("Seed", setup.seed, ["seed"])


@solara.component
def Field(control: Control, change: Callable[[dict[str, Any]], None]) -> None:
    def chosen(value: Any) -> None:
        if value != control.value:
            change(control.keys(value))

    if control.choices:
        values = list(dict.fromkeys([*control.choices, control.value]))
        solara.Select(control.label, values, control.value, chosen, dense=True)
    else:
        solara.InputText(control.label, control.value, chosen, dense=True)
