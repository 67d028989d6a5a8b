"""A community as one would write it in ordinary Mesa, with numpy for each agent's arithmetic."""

import mesa
import networkx as nx
import numpy as np
from scipy.special import rel_entr

import tradita


class Speaker(mesa.Agent):
    def __init__(self, model: Village, teacher: bool) -> None:
        super().__init__(model)
        self.teacher, self.jsd = teacher, 0.0
        self.ranks = np.array([100, 100, 100, 100, 110 if teacher else 50], dtype=float)
        self.neighbours: list[Speaker] = []

    def speak(self, i: int) -> int:
        order = np.argsort(self.ranks + self.model.rng.normal(0, 2, len(self.ranks)))
        return np.lexsort(self.model.marks[i][:, order].T)[0]

    def listen(self) -> None:
        model, weights = self.model, np.array([1 if n.teacher else 0.2 for n in self.neighbours])
        speakers = model.rng.choice(len(weights), model.utterances, p=weights / weights.sum())
        inputs = model.rng.choice(len(model.marks), model.utterances, p=model.frequencies)
        for speaker, i in zip(speakers, inputs, strict=True):
            winner, loser = self.neighbours[speaker].speak(i), self.speak(i)
            if winner != loser:
                self.ranks += 0.1 * np.sign(model.marks[i][loser] - model.marks[i][winner])

    def measure(self) -> None:
        model, self.jsd = self.model, 0.0
        teachers = [n for n in self.neighbours if n.teacher] or model.teachers
        for i, frequency in enumerate(model.frequencies):
            drawn = model.rng.integers(len(teachers), size=model.sample)
            p = np.bincount([self.speak(i) for _ in drawn], minlength=9) / model.sample
            q = np.bincount([teachers[k].speak(i) for k in drawn], minlength=9) / model.sample
            self.jsd += frequency * rel_entr([p, q], (p + q) / 2).sum() / 2 / np.log(2)


class Village(mesa.Model):
    def __init__(
        self, language: tradita.Language, size: int, teachers: int, utterances: int, sample: int
    ) -> None:
        super().__init__(rng=1)
        self.marks = [tableau.violations for tableau in language.tableaux]
        self.frequencies = language.frequencies / language.frequencies.sum()
        self.utterances, self.sample = utterances, sample
        seated = [Speaker(self, k < teachers) for k in self.rng.permutation(size)]
        self.teachers = [agent for agent in seated if agent.teacher]
        for node, neighbours in nx.watts_strogatz_graph(size, 4, 0.1, seed=1).adjacency():
            seated[node].neighbours = [seated[n] for n in neighbours]
        self.datacollector = mesa.DataCollector(agent_reporters={"jsd": "jsd"})

    def step(self) -> None:
        self.agents.select(lambda agent: not agent.teacher).do("listen")
        self.agents.do("measure")
        self.datacollector.collect(self)
