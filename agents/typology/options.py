"""What each input can choose among.

An *option* is a set of candidates with equal violations, which win or lose together. Those that
another one bounds are left out. Options are numbered throughout, and a language has one an input.
"""

from typing import NamedTuple

import numpy as np

from tradita.agents.engine.jit import kernel
from tradita.agents.engine.tableaux import lay_out
from tradita.language.language import Language


class Options(NamedTuple):
    marks: np.ndarray  # option × constraint
    firsts: np.ndarray  # each input's first option, and then the number of options
    candidates: list[list[int]]  # each option's, by their positions in its tableau
    given: np.ndarray  # a row for each a priori or fixed ranking: 1 above, and -1 below

    def of(self, i: int) -> range:
        return range(self.firsts[i], self.firsts[i + 1])

    def advantages(self, i: int, option: int) -> np.ndarray:
        """Give a row for each rival of an option: that one's violations, less its own."""
        rivals = self.marks[self.firsts[i] : self.firsts[i + 1]]
        return np.delete(rivals, option - self.firsts[i], axis=0) - self.marks[option]


def options_of(language: Language) -> Options:
    tableaux, marks, candidates, firsts = lay_out(language), [], list[list[int]](), [0]
    for tableau, entry in zip(language.tableaux, tableaux.inputs, strict=True):
        contenders = tableaux.contenders[entry["first"] :][: entry["contenders"]] - entry["first"]
        alike: dict[bytes, list[int]] = {}
        for k in sorted(contenders.tolist()):
            alike.setdefault((tableau.violations[k] + 0.0).tobytes(), []).append(k)
        candidates += alike.values()
        marks += [tableau.violations[members[0]] for members in alike.values()]
        firsts.append(len(marks))
    each, pairs = np.eye(len(language.constraints)), language.fixed_rankings + language.a_priori
    given = np.array([each[higher] - each[lower] for higher, lower in pairs]).reshape(-1, len(each))
    return Options(np.array(marks, dtype=float), np.array(firsts), candidates, given)


def winners_by_rank(options: Options, ranks: np.ndarray) -> np.ndarray:
    """Give the language of each row of ranks, under strict domination."""
    out = np.empty((len(ranks), len(options.firsts) - 1), dtype=np.int32)
    alive = np.empty(np.diff(options.firsts).max(), dtype=np.int64)
    _evaluate(options.marks, options.firsts, np.argsort(-ranks, axis=1), alive, out)
    return out


@kernel
def _evaluate(
    marks: np.ndarray, firsts: np.ndarray, orders: np.ndarray, alive: np.ndarray, out: np.ndarray
) -> None:
    for k in range(len(orders)):
        for i in range(len(firsts) - 1):
            count = firsts[i + 1] - firsts[i]
            for position in range(count):
                alive[position] = firsts[i] + position
            for c in orders[k]:
                if count == 1:
                    break
                fewest, kept = np.inf, 0
                for option in alive[:count]:
                    if marks[option, c] < fewest:
                        fewest, kept = marks[option, c], 0
                    if marks[option, c] == fewest:
                        alive[kept] = option
                        kept += 1
                count = kept
            out[k, i] = alive[0]


def winners_by_weight(options: Options, weights: np.ndarray) -> np.ndarray:
    """Give the language of each row of weights, which must be above 0."""
    blocks = zip(options.firsts[:-1], np.split(options.marks, options.firsts[1:-1]), strict=True)
    return np.column_stack([first + (weights @ marks.T).argmin(axis=1) for first, marks in blocks])
