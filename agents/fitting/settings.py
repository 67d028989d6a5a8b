"""The [fit] section of a scenario."""

from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import Field, PlainValidator, model_validator

from tradita.agents.settings import Annealing, by_constraint
from tradita.language.support.errors import TraditaError
from tradita.language.support.sections import HUGE, FileName, Section, keyword, number, one_of
from tradita.language.theories import THEORIES

MOST_SLIPS = 0.5  # beyond this, a grammar would explain its data by slipping away from its winners


def _for_each_constraint(least: float) -> PlainValidator:
    def read(value: Any) -> Any:
        if isinstance(value, Mapping):
            return by_constraint(value, lambda item: number(item, least))
        if isinstance(value, list | tuple):
            return [number(item, least) for item in value]
        return None if value is None else number(value, least)

    return PlainValidator(read)


def _slip(value: Any) -> Any:
    if isinstance(value, str):
        return one_of("value", value, ["fitted"])
    if value is not None and number(value, least=0) > MOST_SLIPS:
        raise TraditaError(f'should be from 0 to {MOST_SLIPS}, or "fitted", not {value!r}')
    return value


class FitSettings(Section):
    theory: Annotated[str | None, keyword("theory", *THEORIES)] = Field(
        None, description="For `tradita fit`: the theory to fit. By default the first teachers'."
    )
    noise: float | None = Field(
        None, ge=0, le=HUGE, description="Its noise. By default theirs too, if the theory is."
    )
    sigma: Annotated[Any, _for_each_constraint(1e-6)] = Field(
        None,
        description="The standard deviation of a Gaussian prior: one, a list, or a table by "
        "constraint. By default there is no prior.",
    )
    mu: Annotated[Any, _for_each_constraint(-HUGE)] = Field(
        None, description="Its mean, likewise. By default 0, or 100 in `ot` and `q-hg`."
    )
    annealing: Annealing | None = Field(
        None,
        description="How the corpus was spoken. By default, without errors. Of a list of "
        "`t_step`s with no `shares`, the best is chosen.",
    )
    rates: dict[str, FileName] = Field(
        {},
        description="A file of counts for each speech rate, by name, in place of the language's. "
        "One grammar is fitted, with a `t_step` for each.",
    )
    slip: Annotated[Any, PlainValidator(_slip)] = Field(
        None, description='The rate of slips in the corpus. By default "fitted", or 0 in MaxEnt.'
    )

    @property
    def schedules(self) -> list[Annealing | None]:
        """The ways of speaking to choose from."""
        asked = self.annealing
        if asked is None or asked.shares or not isinstance(asked.t_step, list):
            return [asked]
        return [asked.model_copy(update={"t_step": t}) for t in dict.fromkeys(asked.t_step)]

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.given("mu") and not self.given("sigma"):
            raise TraditaError("mu has no effect without sigma")
        if self.rates and len(self.schedules) == 1:
            raise TraditaError(
                "rates: give the speeds to choose from, as a list in annealing.t_step"
            )
        return self
