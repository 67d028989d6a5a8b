"""The [report] section of a scenario: what its cells are compared by."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from tradita.environment.measures.catalogue import (
    FACTS_OF_A_RUN,
    MEASURES,
    OUTCOMES,
    STABILITY,
    START,
    TARGET_PROPERTIES,
    TIMES,
    in_group,
)
from tradita.environment.measures.tables import LINES
from tradita.environment.plan import Plan
from tradita.environment.settings import Setup
from tradita.language.support.errors import TraditaError, at, unknown
from tradita.language.support.sections import Section, keyword

FIGURES = (
    *("jsd", "graph", "ranks", "curves", "fit", "outcome", "heatmap", "progress", "survival"),
    *("shares", "variants", "spread", "drift", "transitions", "preferences", "groups", "hasse"),
    *("fates", "flows", "contrasts", "variance"),
)
_TAKEN = {
    *(LINES["agents"].names or ()),
    *OUTCOMES,
    *FACTS_OF_A_RUN,
    "condition",
    "judged",
    STABILITY,
    START,
    *TARGET_PROPERTIES,
}


class Outcome(Section):
    measure: str | None = Field(None, description="A column of `outcomes`.")
    input: str | None = Field(None, description="With `form`, in place of a measure.")
    form: str | None = Field(None, description="The outcome is its probability, given the input.")
    group: str | None = Field(None, description="Take only this group of learners.")

    @model_validator(mode="before")
    @classmethod
    def _shorthand(cls, given: Any) -> Any:
        return {"measure": given} if isinstance(given, str) else given

    @model_validator(mode="after")
    def _one_measure(self) -> Self:
        if set(filter(self.given, ("measure", "input", "form"))) not in (
            {"measure"},
            {"input", "form"},
        ):
            raise TraditaError("give either a measure, or an input and a form")
        return self

    @property
    def of_agents(self) -> str:
        """The measure's column in `agents`."""
        if self.measure is None:
            return f"P({self.form} | {self.input})"
        builtin = self.measure.strip().casefold()
        return builtin if builtin in OUTCOMES else self.measure

    @property
    def column(self) -> str:
        """Its column in `outcomes`."""
        return in_group(self.of_agents, self.group) if self.group else self.of_agents

    def settings(self, defaults: bool = True) -> Any:
        return super().settings(defaults) if self.given("input", "group") else self.of_agents


class Contrast(Section):
    name: str = Field(description="What the report calls the comparison.")
    key: str = Field("condition", description="The swept key whose values are compared.")
    a: str | float = Field(description="The baseline, as the tables label it.")
    b: str | float | None = Field(
        None, description="What is set against it. By default, each of the other values."
    )

    def pairs(self, labels: Sequence[Any]) -> list[tuple[Any, Any]]:
        """Pick this contrast's pairs out of the labels of its key."""

        def find(wanted: Any) -> Any:
            for label in labels:
                if label == wanted or str(label) == wanted:
                    return label
            raise unknown(f"value of {self.key}", wanted, map(str, labels))

        a = find(self.a)
        if self.b is not None and find(self.b) == a:
            raise TraditaError("a and b are the same")
        return [(a, b) for b in (labels if self.b is None else [find(self.b)]) if b != a]


class Report(Section):
    outcome: Outcome = Field(
        Outcome(measure="jsd"),
        description=f"What a sweep's figures and tests compare. By default `jsd`. One of: "
        f"{', '.join(OUTCOMES)}; `stability`, with a `[typology]`; a name in `measure.own`; "
        "or the table below.",
    )
    contrasts: list[Contrast] = Field(
        [], description="Planned comparisons. The report opens with what they find."
    )
    also: list[Outcome] = Field([], description="Further outcomes for the contrasts.")
    figure: Annotated[str | None, keyword("figure", *FIGURES)] = Field(
        None, description=f"The figure that comes first: {', '.join(FIGURES)}."
    )

    @property
    def outcomes(self) -> list[Outcome]:
        return list({it.column: it for it in (self.outcome, *self.also)}.values())


def check_contrast(contrast: Contrast, labels: Mapping[str, Sequence[Any]]) -> None:
    """`labels` holds those of each swept key."""
    with at(f"report.contrasts: {contrast.name}"):
        if contrast.key not in labels:
            raise unknown("swept key", contrast.key, labels)
        contrast.pairs(labels[contrast.key])


def with_outcome_measured(setup: Setup, outcome: Outcome) -> Setup:
    """Have a run record what its outcome needs."""
    measure, test = setup.measure, setup.convergence
    if outcome.column in TIMES and test.schedule == "end":
        if test.test == "end":
            raise TraditaError('convergence.test: a time as the outcome needs "round" or "update"')
        test = test.model_copy(update={"test": "round"})
        setup = Setup(**setup.settings(defaults=False) | {"convergence": test})
    if outcome.input is not None:
        own = {outcome.of_agents: {"input": outcome.input, "form": outcome.form}}
        measure = measure.model_copy(update={"own": measure.own | own})
    if outcome.group and outcome.of_agents not in measure.by_group:
        measure = measure.model_copy(update={"by_group": [*measure.by_group, outcome.of_agents]})
    return setup if measure is setup.measure else setup.model_copy(update={"measure": measure})


def check_measures(plan: Plan, outcome: Outcome) -> None:
    own = plan.own_measures
    for name in own:
        if name.casefold() in _TAKEN or name in Setup.model_fields or not name[:1].isalpha():
            raise TraditaError(
                f"measure.own: '{name}' should start with a letter, and be no other column's name"
            )
    if outcome.of_agents not in (*OUTCOMES, *own, *[STABILITY] * bool(plan.typology)):
        with at("report.outcome"):
            raise unknown("outcome", outcome.of_agents, [*OUTCOMES, *own])
    for name in plan.setup.measure.by_group:
        if name not in (known := [*(m for m in MEASURES if m in OUTCOMES), *own]):
            raise unknown("measure of a group", name, known)
    if outcome.group and outcome.group not in plan.judged_groups:
        with at("report.outcome"):
            raise unknown("group of learners", outcome.group, plan.judged_groups)
