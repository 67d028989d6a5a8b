"""The [teachers] and [children] sections of a scenario: one group of agents each."""

import math
import os
from collections.abc import Callable, Mapping
from typing import Annotated, Any, NamedTuple, Self

import numpy as np
from pydantic import Field, PlainValidator, model_validator

from tradita.agents.engine.agent_arrays import PRODUCTIONS
from tradita.agents.learning.rules import RULES
from tradita.language.support.errors import TraditaError, at
from tradita.language.support.plugins import is_plugin
from tradita.language.support.sections import (
    HUGE,
    FileName,
    Section,
    keyword,
    number,
    one_of,
    possible_path,
)
from tradita.language.theories import DEFAULT_Q, THEORIES

MAX_AGENTS, MAX_SPEEDS = 2_000_000, 100
GRAMMAR_KEYS = ("theory", "q", "noise", "ties")  # what a grammar has besides its ranks
ANNEALING_KEYS = ("annealing", "errors", "max_error_rate")  # what only annealing heeds
ERROR_KINDS = ("fast-speech", "irregular")
# These say who a group's members are, and so cannot change during a run.
FIXED_KEYS = ("name", "count", "present", "place", "community", "nodes", "agent", "population")
_PRAAT_RULES = {rule.praat.casefold(): name for name, rule in RULES.items() if rule.praat}


def _rank(value: Any) -> float | list[float]:
    if not isinstance(value, list | tuple):
        return number(value)
    if len(value) != 2 or number(value[0]) > number(value[1]):
        raise TraditaError(f"a range should be [lowest, highest], not {value!r}")
    return [float(end) for end in value]


def by_constraint(table: Any, read: Callable[[Any], Any]) -> dict[str, Any]:
    if not isinstance(table, Mapping):
        raise TraditaError(f"should be a table such as {{ Faith = 110 }}, not {table!r}")
    values = {}
    for name, value in table.items():
        with at(name):
            values[name] = read(value)
    return values


def _ranks(value: Any) -> Any:
    return (
        one_of("value", value, ["random", "fitted"])
        if isinstance(value, str)
        else by_constraint(value, _rank)
    )


def _stages(value: Any) -> float | list[float]:
    if not isinstance(value, list | tuple):
        return number(value, least=0)
    if not value:
        raise TraditaError("give at least one stage")
    return [number(stage, least=0) for stage in value] if len(value) > 1 else _stages(value[0])


def _rule(value: Any) -> Any:
    if is_plugin(value):
        return value
    return _PRAAT_RULES.get(str(value).casefold()) or one_of("rule", value, RULES)


def _production(value: Any) -> Any:
    return value if is_plugin(value) else one_of("production", value, PRODUCTIONS)


def _agent(value: Any) -> Any:
    if not is_plugin(value):
        raise TraditaError(f'should be a class, or "file.py:Name", not {value!r}')
    return value


def _optional(read: Callable[[Any], Any]) -> PlainValidator:
    return PlainValidator(lambda value: None if value is None else read(value))


Rank = Annotated[Any, _optional(_rank)]


class Speed(NamedTuple):
    """One style of speech."""

    t_step: float
    t_steps: int  # proposals at each K
    share: float  # of the utterances


def _speeds(value: Any) -> float | list[float]:
    speeds = [number(t, least=0) for t in (value if isinstance(value, list | tuple) else [value])]
    if not 0 < len(speeds) <= MAX_SPEEDS or not all(speeds):
        raise TraditaError(f"should be above 0, or a list of up to {MAX_SPEEDS} such numbers")
    return speeds if len(speeds) > 1 else speeds[0]


def _error_kinds(value: Any) -> list[str]:
    listed = [value] if isinstance(value, str) else value
    if not isinstance(listed, list | tuple):
        raise TraditaError(
            f'should be a list of kinds of error, such as ["irregular"], not {value!r}'
        )
    named = {one_of("kind of error", kind, ERROR_KINDS) for kind in listed}
    return [kind for kind in ERROR_KINDS if kind in named]


def _error_rate(value: Any) -> float | str:
    if isinstance(value, str):
        return one_of("value", value, ["rarer-kind"])
    if number(value, least=0) > 1:
        raise TraditaError(f'should be a rate from 0 to 1, or "rarer-kind", not {value!r}')
    return float(value)


def _mishearing(value: Any) -> float | str:
    if isinstance(value, str | os.PathLike):
        return possible_path(os.fspath(value))
    if number(value, least=0) > 1:
        raise TraditaError(f"should be a chance from 0 to 1, or a file, not {value!r}")
    return float(value)


class Annealing(Section):
    t_step: Annotated[Any, PlainValidator(_speeds)] = Field(
        1.0,
        description="The fall in t at each step: the speed. Of a list, one is drawn for each "
        "utterance.",
    )
    shares: list[Annotated[float, Field(ge=0, le=HUGE)]] | None = Field(
        None, description="How often each speed of that list is used. By default, equally often."
    )
    t_max: float = Field(3.0, gt=0, le=HUGE, description="Where t starts, at each K.")
    t_min: float = Field(0.0, ge=0, le=HUGE, description="t stops short of this.")
    k_step: float = Field(1.0, ge=0.001, le=HUGE, description="The fall in K at each level.")
    k_max: float | None = Field(
        None, ge=-HUGE, le=HUGE, description="The first K. By default, the top K-value + 1."
    )
    k_min: float | None = Field(
        None, ge=-HUGE, le=HUGE, description="The last K. By default a walk goes on until frozen."
    )
    base: float | None = Field(
        None,
        gt=1,
        le=HUGE,
        description="Under weights, T falls by this factor when K falls by 1. By default q in "
        "`q-hg`, where T = t·base^K, and 2 otherwise.",
    )
    unmoved: int | None = Field(
        None, ge=1, le=HUGE, description="Stop after so many proposals in a row with no move."
    )
    k_values: Annotated[str, keyword("value", "places", "ranks")] = Field(
        "places", description='A constraint\'s K-value: "places" from 0 up, or "ranks" (OT only).'
    )

    @property
    def speeds(self) -> list[Speed]:
        t_steps = self.t_step if isinstance(self.t_step, list) else [self.t_step]
        shares, fall = self.shares or [1.0] * len(t_steps), self.t_max - self.t_min
        return [
            Speed(t_step, max(math.ceil(fall / t_step - 1e-9), 1), share / sum(shares))
            for t_step, share in zip(t_steps, shares, strict=True)
            if share
        ]

    @property
    def t_steps(self) -> int:
        """The proposals at each K, at the slowest speed."""
        return max(speed.t_steps for speed in self.speeds)

    @model_validator(mode="after")
    def _falls(self) -> Self:
        if self.t_min >= self.t_max:
            raise TraditaError("t_min must be below t_max")
        if self.t_max - self.t_min > HUGE * np.min(self.t_step):
            raise TraditaError(
                f"t_step is too small: the limit is {HUGE:,} steps from t_max to t_min"
            )
        if self.shares is not None and (
            len(self.shares) != np.size(self.t_step) or not any(self.shares)
        ):
            raise TraditaError("shares needs a number for each t_step, and not all of them 0")
        return self


# An agent or a node takes these without `annealing.` in front.
SCHEDULE_KEYS = tuple(key for key in Annealing.model_fields if key not in ("shares", "base"))


class Group(Section):
    name: str | None = Field(None, description="The group's name, in tables and in keys.")
    count: int = Field(1, ge=0, le=MAX_AGENTS, description="How many agents.")
    present: bool | None = Field(
        None,
        description="Whether the group is there at the start. By default it is, unless an event in "
        "any cell of the study lets it arrive.",
    )
    theory: Annotated[str | None, keyword("theory", *THEORIES)] = Field(
        None, description=f"One of: {', '.join(THEORIES)}. By default the file's, or `ot`."
    )
    q: float = Field(DEFAULT_Q, gt=1, le=HUGE, description="The base of the weights in `q-hg`.")
    noise: float | None = Field(
        None,
        ge=0,
        le=HUGE,
        description="Standard deviation of evaluation noise: 2, or 0 in MaxEnt.",
    )
    ties: Annotated[str, keyword("value", "random", "pooled")] = Field(
        "random",
        description='Tied constraints in `ot`: in "random" order, or "pooled" as in Praat.',
    )
    ranks: Annotated[Any, _optional(_ranks)] = Field(
        None,
        description="A rank or a [lowest, highest] range for each constraint named; "
        '"random", between 0 and the number of constraints; or "fitted" to the language\'s '
        "frequencies, which is the default for teachers who get no ranks from anywhere else.",
    )
    default_rank: Rank = Field(
        None,
        description="The rank or range of the other constraints. By default the language's own "
        "ranks (for children, only under corpus teachers), or else 100, or 0 in MaxEnt.",
    )
    markedness_rank: Rank = Field(None, description="Replaces `default_rank` for markedness.")
    faithfulness_rank: Rank = Field(None, description="Replaces `default_rank` for faithfulness.")
    population: FileName | None = Field(
        None,
        description="A results folder. Its last children give the grammars, each to the place "
        "that it was to take, and the default count. Or the folder of a `tradita fit`.",
    )
    production: Annotated[Any, _optional(_production)] = Field(
        None,
        description=f'One of: {", ".join(PRODUCTIONS)}; or "file.py:name". By default `annealing` '
        "if that table is given, `corpus` for teachers with no grammar settings if the language "
        "has frequencies, and otherwise `grammatical`.",
    )
    annealing: Annealing = Field(Annealing(), description="The cooling schedule.")
    errors: Annotated[Any, PlainValidator(_error_kinds)] = Field(
        list(ERROR_KINDS),
        description="The kinds of annealing error that are uttered. For others, a winner is said.",
    )
    max_error_rate: Annotated[Any, PlainValidator(_error_rate)] = Field(
        1.0,
        description="A speaker who would utter annealing errors more often than this puts enough "
        'of them right, at random. "rarer-kind" is the rate of whichever kind that speaker makes '
        "less often.",
    )
    slip: float = Field(0.0, ge=0, le=1, description="The chance of saying any other candidate.")
    learns: bool | None = Field(None, description="By default children do and teachers do not.")
    rule: Annotated[Any, PlainValidator(_rule)] = Field(
        "boersma",
        description=f'One of: {", ".join(RULES)}; Praat\'s name for it; or "file.py:name".',
    )
    plasticity: Annotated[Any, PlainValidator(_stages)] = Field(
        0.1, description="The learning step, or a list of them for equal stages of childhood."
    )
    constraint_plasticity: Annotated[
        Any, _optional(lambda table: by_constraint(table, lambda v: number(v, least=0)))
    ] = Field(None, description="A factor for each constraint named. By default the file's, or 1.")
    plasticity_noise: float = Field(
        0.0, ge=0, le=10, description="Standard deviation of each step, as a share of it."
    )
    leak: float | None = Field(
        None,
        ge=0,
        le=1,
        description="Pulls each updated rank towards 0. By default the file's, or 0.",
    )
    rank_floor: float | None = Field(
        None,
        ge=-HUGE,
        le=HUGE,
        description="No update leaves a rank below this. By default 0 in `maxent`, unless a weight "
        "starts below 0.",
    )
    chews: int = Field(
        1, ge=1, le=1000, description="How often a learner learns from each utterance."
    )
    hears: Annotated[str, keyword("value", "pair", "form")] = Field(
        "pair", description='"pair" of input and form; or the "form" only, taken for the input.'
    )
    mishearing: Annotated[Any, PlainValidator(_mishearing)] = Field(
        0.0,
        description="The chance of hearing another of the input's forms, chosen evenly. Or a file "
        "of `form, heard, probability`.",
    )
    passes_on_frequencies: bool = Field(
        False, description="A speaker uses each input as often as that speaker heard it."
    )
    prestige: float = Field(
        1.0, gt=0, le=HUGE, description="Multiplies the weight of the group's speech."
    )
    place: Annotated[str, keyword("place", "random", "hubs", "edge")] = Field(
        "random", description='Where the group sits on the graph: "random", "hubs" or "edge".'
    )
    community: int | None = Field(
        None, ge=1, description="Where the group lives in a `communities` network, from 1."
    )
    nodes: list[str | int] | None = Field(
        None, description="The nodes of your own graph that belong to this group."
    )
    agent: Annotated[Any, _optional(_agent)] = Field(
        None, description='A subclass of `Teacher` or `Child`, or "file.py:Name" of one.'
    )

    def with_keys(self, keys: Mapping[str, Any]) -> Group:
        """Copy the group, with keys such as `slip` and `annealing.t_step` set."""
        settings = self.settings(defaults=False)
        if "annealing.t_step" in keys and isinstance(keys["annealing.t_step"], int | float):
            settings.get("annealing", {}).pop("shares", None)  # one speed needs none
        for key, value in keys.items():
            head, _, rest = key.partition(".")
            table = settings.get(head)
            settings[head] = (
                (table if isinstance(table, dict) else {}) | {rest: value} if rest else value
            )
        return Group.checked(settings)
