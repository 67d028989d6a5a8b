"""The settings of one community: everything in a scenario but its sweep."""

from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PlainValidator,
    ValidationError,
    model_validator,
)

from tradita.agents.fitting.settings import FitSettings
from tradita.agents.settings import MAX_AGENTS, Group
from tradita.environment.draws import Draws
from tradita.language.formats.table_header import Column
from tradita.language.settings import LanguageSettings
from tradita.language.support.errors import TraditaError
from tradita.language.support.plugins import is_plugin
from tradita.language.support.sections import HUGE, FileName, Section, explain, flatten, keyword

KINDS = ("everyone", "complete", "families", "small-world", "scale-free", "random", "communities")
DEFAULT_THRESHOLD, MAX_EVENTS = 0.01, 10_000
DRAWN_KINDS = ("small-world", "scale-free", "random", "communities")
_one_or_more = BeforeValidator(lambda given: given if isinstance(given, list | tuple) else [given])
Groups = Annotated[list[Group], _one_or_more]
Part = Annotated[list[str | int], _one_or_more, Field(min_length=1)]


class EdgeColumns(Section):
    source: Column | None = Field(None, description="In a table of edges: the speakers.")
    target: Column | None = Field(None, description="The listeners.")
    weight: Column | None = Field(
        None, description='The column or the attribute that holds the weights, or "none".'
    )


class Network(Section):
    kind: Annotated[str | None, keyword("kind", *KINDS)] = Field(
        None, description=f"One of: {', '.join(KINDS)}. By default `everyone`."
    )
    file: FileName | None = Field(None, description="A file of a graph, in any known format.")
    columns: EdgeColumns | None = Field(None, description="What its columns hold.")
    graph: Any = Field(None, description="In Python: a networkx graph.")
    directed: bool | None = Field(
        None, description="Whether its edges run one way. By default, as the file says."
    )
    degree: int = Field(
        4,
        ge=1,
        le=MAX_AGENTS,
        description="Mean neighbours in `small-world`, `scale-free`, `random` and `communities`. "
        "The first two round it down to an even number.",
    )
    rewiring: float = Field(0.1, ge=0, le=1, description="`small-world`: the share of edges moved.")
    parents: int | None = Field(
        None,
        ge=1,
        le=MAX_AGENTS,
        description="`families`: teachers in a family. By default 1, or more if they outnumber "
        "the children.",
    )
    communities: int = Field(2, ge=1, le=1000, description="`communities`: how many.")
    mixing: float = Field(
        0.1, ge=0, le=1, description="`communities`: the share of edges that leave a community."
    )
    peer_weight: float = Field(
        0.2, ge=0, le=HUGE, description="What a child's speech counts for, beside a teacher's 1."
    )

    @property
    def shape(self) -> str:
        """The kind in force, or "own" for the user's own graph."""
        return "own" if self.given("file", "graph") else self.kind or "everyone"

    @model_validator(mode="before")
    @classmethod
    def _shorthand(cls, given: Any) -> Any:
        if hasattr(given, "is_directed"):
            return {"graph": given}
        if isinstance(given, dict) and isinstance(given.get("graph"), str) and "file" not in given:
            # In a saved scenario, the path of a file stands for the object.
            return {"file" if key == "graph" else key: value for key, value in given.items()}
        return {"file" if "." in given else "kind": given} if isinstance(given, str) else given

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if sum(map(self.given, ("kind", "file", "graph"))) > 1:
            raise TraditaError("give only one of kind, file and graph")
        if self.given("graph") and not hasattr(self.graph, "is_directed"):
            raise TraditaError("graph should be a networkx graph")
        return self


class Probability(Section):
    input: str
    form: str


def _own_measure(value: Any) -> Any:
    if isinstance(value, Mapping):
        return Probability.checked(value).settings()
    if not is_plugin(value):
        raise TraditaError(
            f'should be a function, "file.py:name", or a table of input and form, not {value!r}'
        )
    return value


class Measure(Section):
    every: int = Field(
        1, ge=0, le=10**9, description="Rounds between measurements; 0 for each generation's end."
    )
    sample: int = Field(
        100,
        ge=0,
        le=10**7,
        description="Utterances for each input, in `agents`; 0 records only the ranks.",
    )
    exact: bool = Field(
        False, description="Use exact distributions for the speakers who have no noise or ties."
    )
    forms: bool = Field(
        True, description="Record the founders' speech, and each agent's at each generation's end."
    )
    forms_sample: int | None = Field(
        None,
        ge=1,
        le=10**8,
        description="Utterances for each input behind that, where it is not exact. By default "
        "`sample`, but at least 1,000, and more where a last child seldom says an attested form.",
    )
    utterances: bool = Field(False, description="Log every utterance.")
    own: dict[str, Annotated[Any, PlainValidator(_own_measure)]] = Field(
        {},
        description='Further columns, by name. Each is a function of an agent, or "file.py:name" '
        "of one, or `{input, form}` for the probability that the agent says that form.",
    )
    by_group: Annotated[list[str], _one_or_more] = Field(
        [],
        description="Measures for which `outcomes` also has a column for each group of learners.",
    )


class Convergence(Section):
    criterion: Annotated[str | None, keyword("criterion", "bound", "poster")] = Field(
        None,
        description='"bound": an upper 95% bound on the true JSD is below the threshold. "poster": '
        'one sampled JSD is no greater than it. By default "bound", but "poster" with '
        '`keep_sample` or `test = "measure"`.',
    )
    threshold: float | None = Field(
        None,
        ge=0,
        le=1,
        description="The JSD to reach. By default 0.01, or the sampling floor for the poster.",
    )
    test: Annotated[str | None, keyword("value", "end", "round", "update", "measure")] = Field(
        None,
        description='"end" tests once, as childhood ends. "round" and "update" test at the start '
        'and after each one, and record the time. "measure" reads the poster\'s test off each '
        'measurement. By default "round" with `stop`, `patience`, `keep_sample` or a time as '
        '`report.outcome`; otherwise "end", or "measure" for the poster.',
    )
    patience: int = Field(1, ge=1, le=HUGE, description="Tests that a learner must pass in a row.")
    keep_sample: bool = Field(
        False,
        description="Take every test against one sample of the teachers' speech. An unusual "
        "sample then makes them hard to pass.",
    )
    stop: bool = Field(False, description="End a generation when all its learners have converged.")
    max_updates: int | None = Field(
        None, ge=1, le=10**15, description="A learner stops listening after so many updates."
    )

    @property
    def is_posters(self) -> bool:
        return self.criterion == "poster" or self.keep_sample or self.test == "measure"

    @property
    def _needs_repeated_tests(self) -> bool:
        return self.stop or self.patience > 1 or self.keep_sample

    @property
    def schedule(self) -> str:
        once = "measure" if self.is_posters else "end"
        return self.test or ("round" if self._needs_repeated_tests else once)

    @property
    def is_repeated(self) -> bool:
        """Whether a learner is tested on fresh samples until the first pass."""
        return self.schedule in ("round", "update")

    @property
    def limit(self) -> float | None:
        """The threshold in force; None for the sampling floor."""
        return (
            DEFAULT_THRESHOLD if self.threshold is None and not self.is_posters else self.threshold
        )

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self._needs_repeated_tests and not self.is_repeated:
            raise TraditaError('stop, patience and keep_sample need test = "round" or "update"')
        if self.criterion == "bound" and self.is_posters:
            raise TraditaError('keep_sample and test = "measure" need criterion = "poster"')
        return self


class Acquisition(Section):
    threshold: float | None = Field(
        None,
        gt=0,
        le=1,
        description="Record the first round at which a child agrees this well with the teachers, "
        "for each input.",
    )
    constraint: str | None = Field(
        None, description="Record the utterance at which this constraint overtakes each other one."
    )
    margin: float = Field(0.0, ge=-HUGE, le=HUGE, description="By how much it must overtake.")


class Ages(Section):
    childhood: int = Field(ge=1, le=10**9, description="Rounds until a child becomes a teacher.")
    lifespan: int = Field(ge=2, le=10**9, description="Rounds until a newborn takes the place.")

    @model_validator(mode="after")
    def _grows_up(self) -> Self:
        if self.lifespan < 2 * self.childhood:
            raise TraditaError("lifespan must be at least twice childhood, or teachers die out")
        return self


class FromTypology(Section):
    spacing: float = Field(
        10.0,
        gt=0,
        le=1000,
        description="How far apart the founders' strata start. Under weights, a winner's lead.",
    )
    start: Annotated[
        list[str] | None, BeforeValidator(lambda v: [v] if isinstance(v, str) else v)
    ] = Field(
        None,
        min_length=1,
        description="The labels of the languages to start from. By default, all.",
    )


class Event(Section):
    name: str | None = Field(None, description="What figures and keys call the event.")
    generation: int = Field(1, ge=1, description="When it happens.")
    round: int = Field(1, ge=1, description="It holds from the start of this round onwards.")
    leave: Annotated[list[str], _one_or_more] = Field([], description="Groups that leave.")
    arrive: Annotated[list[str], _one_or_more] = Field(
        [], description="Groups that arrive. Unless they have left before, they were not there."
    )
    set: Annotated[dict[str, Any], AfterValidator(flatten)] = Field(
        {},
        description="Values by dotted key: the settings and ranks of groups, `utterances` and "
        "`network.peer_weight`.",
    )
    cut: tuple[Part, Part] | None = Field(
        None,
        description="Two parts of the graph that lose all their edges to each other. A part is a "
        "group, a node, the number of a community, or a list of those.",
    )
    join: tuple[Part, Part] | None = Field(None, description="Two parts to join, both ways.")
    bridges: int | None = Field(
        None, ge=1, description="How many pairs to join, drawn at random. By default, all."
    )
    weight: float = Field(1.0, gt=0, le=HUGE, description="The weight of those edges.")

    @property
    def moment(self) -> tuple[int, int]:
        return self.generation, self.round

    @model_validator(mode="after")
    def _does_something(self) -> Self:
        if self.given("bridges", "weight") and not self.join:
            raise TraditaError("bridges and weight are for a join")
        if not (self.leave or self.arrive or self.set or self.cut or self.join):
            raise TraditaError("an event needs one of set, arrive, leave, join and cut")
        return self


class Setup(Section):
    seed: int = Field(1, ge=0, lt=2**63, description="Fixes every random number.")
    generations: int = Field(1, ge=1, le=HUGE, description="How many cohorts of children learn.")
    rounds: int = Field(50, ge=0, le=10**9, description="Rounds in each generation.")
    utterances: int = Field(100, ge=0, le=10**12, description="Heard by each listener in a round.")
    language: LanguageSettings
    teachers: Groups = Field([Group()])
    children: Groups = Field([Group()])
    fit: FitSettings = FitSettings()
    network: Network = Network()
    measure: Measure = Measure()
    convergence: Convergence = Convergence()
    acquisition: Acquisition = Acquisition()
    ages: Ages | None = None
    typology: FromTypology | None = None
    draws: Draws | None = None
    events: Annotated[list[Event], _one_or_more, Field(max_length=MAX_EVENTS)] = Field([])

    def __init__(self, /, **settings: Any) -> None:
        try:
            super().__init__(**settings)
        except ValidationError as error:
            raise explain(error, settings) from None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        tested = self.convergence.is_repeated or self.convergence.test == "end"
        tested = tested or bool(self.acquisition.threshold)
        if tested and not self.measure.sample:
            raise TraditaError(
                "measure.sample: a test of convergence or acquisition needs a sample"
            )
        if (
            self.measure.exact
            and self.convergence.schedule != "measure"
            and self.convergence.limit is None
        ):
            raise TraditaError(
                "convergence.threshold: give one. With measure.exact there is no sampling "
                "floor to reach"
            )
        if self.ages and self.convergence.stop:
            raise TraditaError(
                "convergence.stop: with overlapping ages there is always a new learner"
            )
        return self
