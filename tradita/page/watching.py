"""The community behind a page, and what is kept of its rounds."""

from collections.abc import Hashable, Sequence
from functools import cached_property
from typing import NamedTuple

import networkx as nx
import numpy as np
import pandas as pd

from tradita.agents.engine import streams
from tradita.agents.engine.threads import Threads
from tradita.agents.population import ragged
from tradita.agents.production.speech import SAMPLED
from tradita.environment.community import Community
from tradita.environment.measures.catalogue import MEASURES, STABILITY
from tradita.environment.plan import Plan
from tradita.environment.simulation import Simulation
from tradita.language.support.errors import TraditaError, refuse_above
from tradita.plots.network import Places, layout
from tradita.scenarios.analysis.courses import with_time
from tradita.scenarios.analysis.design import Design, design_table
from tradita.scenarios.cells import Cell, idle_notes
from tradita.scenarios.running import warnings
from tradita.scenarios.scenario import Scenario

MAX_WATCHED, MAX_WATCHED_EDGES, OTHER_RUNS = 10_000, 500_000, 5
FOLLOWED_INPUTS, FOLLOWED_LEARNERS = 9, 20
_LONGEST_LOG, _SAMPLE = 2_000_000, 200  # utterances in a round; behind a followed input
# The measure of single agents that stands for an outcome of whole runs.
_STAND_INS = {
    "surpassing": "jsd_competence",
    "surpasses_by": "jsd_competence",
    "teacher_error_rate": "error_rate",
    STABILITY: "jsd_change",
}


class Lesson(NamedTuple):
    """The utterance that caused an agent's last update."""

    line: np.void  # of the round's log
    speaker: tuple[str, Hashable]  # role and node
    generation: int
    round: int
    ranks: np.ndarray  # before and after; an event may have set them since


def history(simulation: Simulation, table: str, agent: int | None = None) -> pd.DataFrame:
    """Give as many moments of a table as can be drawn, so that a long run does not slow down."""
    setup, chunks = simulation.setup, simulation.recorder.chunks[table]
    moments: Sequence[int] = range(len(chunks))
    ends = [k for k in moments[:-1] if chunks[k + 1]["round"][0] == 0]  # of earlier generations
    if agent is not None and not setup.ages:
        moments, ends = moments[ends[-1] + 1 if ends else 0 :], []
    elif setup.generations > 3 and not setup.ages:  # the ends of childhood are enough
        moments, ends = [*ends, len(chunks) - 1], []
    most = int(np.clip(20_000 // len(simulation.batch.rows), 20, 150))
    kept = sorted({*moments[:: len(moments) // most + 1], *ends[:3], moments[-1]})
    rows = simulation.recorder.frame(table, agent, kept)
    return (
        with_time(rows, rounds=setup.rounds)
        if setup.generations > 1
        else rows.assign(time=rows["round"])
    )


class Watched(Community):
    def __init__(self, scenario: Scenario, plan: Plan) -> None:
        refuse_above(MAX_WATCHED, plan.size, "agents to watch")
        refuse_above(MAX_WATCHED_EDGES, len(plan.wiring(1).weights), "edges to watch")
        super().__init__(plan)
        self.settings, cells = scenario, [Cell({}, plan)]
        self.notes = [*idle_notes(cells, []), *warnings.before_running(cells)]
        self.lessons: dict[int, Lesson] = {}  # by agent
        self.spoken: dict[int, np.ndarray] = {}  # by round: each followed form's probability
        self.simulation.longest_log = _LONGEST_LOG
        self.learning_role = Design.of_table(design_table(plan).to_pandas(), []).learning_role
        outcome = scenario.report.outcome.of_agents
        measure = _STAND_INS.get(outcome, outcome)
        self.measure = measure if measure in (*MEASURES, *plan.own_measures) else "jsd"
        self._follow_forms()

    def judged(self, agents: pd.DataFrame, group: str | None = None) -> pd.DataFrame:
        """Keep the rows of the learners who count for the outcomes, or of one group of them."""
        own = agents[agents["role"] == self.learning_role]
        counting = own["group"].isin([group] if group else self.plan.judged_groups)
        return own[counting] if counting.any() or group else own

    def step(self) -> None:
        self.simulation.last_log = None
        super().step()
        if self.simulation.last_log:
            self._keep_lessons(*self.simulation.last_log)
        self._follow_forms()

    def _keep_lessons(self, rows: np.ndarray, log: np.ndarray) -> None:
        batch, population = self.simulation.batch, self.simulation.population
        if not log.size:
            if len(rows):  # the round was too long to log, so a kept lesson may not be the last
                self.lessons.clear()
            return
        taught = np.flatnonzero(log["updated"].any(axis=1))
        lines = log[taught, log.shape[1] - 1 - log["updated"][taught, ::-1].argmax(axis=1)]
        ranks = np.stack([population.earlier_ranks, population.ranks], axis=1)[rows[taught]]
        for agent, line, own in zip(batch.ids[rows[taught]].tolist(), lines, ranks, strict=True):
            speaker = population.mesa_agents[line["speaker"]]
            when = self.simulation.moment
            self.lessons[agent] = Lesson(line, (speaker.role, speaker.node), *when, own.copy())

    @cached_property
    def followed(self) -> np.ndarray:
        """The most frequent inputs, whose forms are followed through a single generation."""
        taught = self.simulation.batch.taught[0]
        return taught[
            np.argsort(-self.language.frequencies[taught], kind="stable")[:FOLLOWED_INPUTS]
        ]

    @cached_property
    def followed_forms(self) -> np.ndarray:
        entries = self.simulation.population.tableaux.inputs[self.followed]
        return ragged(entries["first_form"], entries["forms"])

    def _follow_forms(self) -> None:
        """The tables have forms only at a generation's end, which shows no course within one."""
        population, rows = self.simulation.population, self.simulation.batch.learners
        sparse = self.round % max(self.plan.setup.rounds // 200, 1) and self.running
        if self.plan.setup.generations == 1 and len(rows) and not sparse:
            rows = rows[:: -(-len(rows) // FOLLOWED_LEARNERS)]
            keys = streams.key(population.keys[rows], streams.FORMS, 0, 0)
            inputs = np.tile(self.followed, (len(rows), 1))
            shares, _ = population.speech(rows, inputs, keys, _SAMPLE, SAMPLED)
            self.spoken[self.round] = shares.reshape(len(rows), -1).mean(axis=0)

    def other_runs(self) -> Simulation:
        """Begin the next few replicates, which differ from this one by chance alone."""
        refuse_above(MAX_WATCHED, OTHER_RUNS * self.plan.size, "agents in the other runs")
        if self.plan.needs_mesa_agents:
            raise TraditaError("a scenario with code of its own runs one replicate at a time")
        others = Simulation(self.plan, range(2, 2 + OTHER_RUNS), Threads(None))
        others.begin()
        return others

    @cached_property
    def places(self) -> Places:
        """Lay every seat out, with the edges that events will add, so that no node ever moves."""
        graph = nx.Graph()
        for wiring in self.simulation.roster.wirings[0], self.plan.rehearsal[0].wirings[0]:
            graph.add_nodes_from(wiring.nodes)
            graph.add_weighted_edges_from(wiring.edges())
        return layout(graph)
