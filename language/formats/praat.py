"""Read Praat's OTGrammar and PairDistribution text files, and the Hidden Structure Suite's."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tradita.language.language import MAX_CANDIDATES, MAX_CONSTRAINTS, Language, check_size
from tradita.language.support.errors import TraditaError, at, refuse_above, unknown
from tradita.language.tableau import Tableau, one_spelling
from tradita.language.theories import THEORIES

STRATEGIES = {theory.praat: name for name, theory in THEORIES.items() if theory.praat}
PARSED_AS = r" \-> "  # between an overt form and its hidden structure

_TOKEN = re.compile(
    r'"(?P<string>(?:[^"]++|"")*+)"|![^\n]*|<(?P<enum>\w+)>|(?P<number>[-+.]?\d\S*)|\S+'
)
_CLASS = re.compile(r"\b(OTGrammar|PairDistribution)\b(?: (\d)\b)?\"?")


class _Token(NamedTuple):
    kind: str
    text: str
    end: int


class _Stream:
    """A Praat text file is a stream of strings, numbers and enums; other words are labels."""

    def __init__(self, text: str, start: int) -> None:
        self.text = text
        self._tokens, self._spelling = self._scan(start), one_spelling()
        self.next = next(self._tokens)
        self.end = start

    def _scan(self, start: int) -> Iterator[_Token]:
        for match in _TOKEN.finditer(self.text, start):
            if kind := match.lastgroup:
                yield _Token(kind, match[kind], match.end())
        while True:
            yield _Token("end", "", len(self.text))

    def error(self, message: str) -> TraditaError:
        line = self.text.count("\n", 0, self.next.end) + 1
        return TraditaError(f"line {line}: {message}")

    def take(self, kind: str, what: str) -> str:
        token = self.next
        if token.kind != kind:
            found = "the file ends" if token.kind == "end" else f"found '{token.text[:40]}'"
            raise self.error(f"expected {what}, but {found}")
        self.end, self.next = token.end, next(self._tokens)
        return token.text

    def string(self, what: str) -> str:
        return self._spelling(self.take("string", f"{what} in double quotes").replace('""', '"'))

    def number(self, what: str) -> float:
        if self.next.kind == "number":
            try:
                if abs(float(self.next.text)) > 1e100:
                    raise ValueError
            except ValueError:
                raise self.error(f"'{self.next.text}' is not a number") from None
        return float(self.take("number", what))

    def count(self, what: str, limit: int) -> int:
        value = self.number(f"the number of {what}")
        if value < 0 or not value.is_integer():
            raise self.error(f"{value:g} cannot be the number of {what}")
        refuse_above(limit, value, what)
        return int(value)

    def rest_of_line(self) -> list[str]:
        """Skip the columns that follow the last token on its line, up to any string."""
        stop = self.text.find("\n", self.end, self.next.end)
        if stop >= 0 or self.next.kind != "number":
            return []
        stop = (self.text.find("\n", self.end) + 1 or len(self.text) + 1) - 1
        rest = self.text[self.end : stop]
        while self.next.kind != "end" and self.next.end <= stop:
            self.take(self.next.kind, "")
        return rest.strip().split(maxsplit=1)


def read_praat(text: str) -> Language:
    if re.search(r"'ooTextFile'", text[:200]):
        raise TraditaError(
            "line 1: names stand in single quotes, and Praat's format needs double quotes. "
            "Replace each ' around a name with \""
        )
    if re.search(r'"Collection"', text[:100]):
        raise TraditaError(
            "this is a Praat Collection of several objects. Open it in Praat, select one object, "
            "and choose 'Save as text file'"
        )
    found = _CLASS.search(text, 0, 400)
    if not found:
        raise TraditaError("this Praat file is neither an OTGrammar nor a PairDistribution")
    stream = _Stream(text, found.end())
    if found[1] == "PairDistribution":
        return _distribution(stream)
    return _grammar(stream, int(found[2] or 0))


def _miscounted(stream: _Stream, what: str, declared: int, found: int) -> None:
    if declared != found:
        raise stream.error(
            f"the file declares {declared} {what} but lists {found}. Correct the count"
        )


def _grammar(stream: _Stream, version: int) -> Language:
    theory, leak = "ot", 0.0
    if stream.next.kind == "enum":
        strategy = stream.take("enum", "")
        if strategy not in STRATEGIES:
            raise stream.error(str(unknown("decision strategy", strategy, STRATEGIES)))
        theory = STRATEGIES[strategy]
        if version != 1:  # some tools write version 2 and leave its number out
            version, leak = 2, stream.number("the leak")

    declared = stream.count("constraints", MAX_CONSTRAINTS)
    names, ranks, plasticities = [], [], []
    while stream.next.kind == "string":
        names.append(stream.string("a constraint"))
        ranks.append(stream.number(f"the ranking of {names[-1]}"))
        stream.number(f"the disharmony of {names[-1]}")
        plasticities.append(stream.number(f"the plasticity of {names[-1]}") if version > 1 else 1.0)
    _miscounted(stream, "constraints", declared, len(names))

    fixed = []
    for _ in range(stream.count("fixed rankings", MAX_CANDIDATES)):
        higher, lower = (stream.number("a fixed ranking") for _ in range(2))
        if not all(k in range(1, len(names) + 1) for k in (higher, lower)):
            raise stream.error("a fixed ranking names a constraint that is not there")
        fixed.append((int(higher) - 1, int(lower) - 1))

    declared = stream.count("tableaus", MAX_CANDIDATES)
    read, total = [], 0
    while stream.next.kind != "end":
        word = stream.string("an input")
        size = stream.count(f"candidates of /{word}/", MAX_CANDIDATES)
        check_size(total := total + size, len(names))
        candidates, marks = [], []
        for _ in range(size):
            candidates.append(stream.string(f"one of the {size} candidates of /{word}/"))
            what = f"{len(names)} violations of [{candidates[-1]}]"
            marks.append([stream.number(what) for _ in names])
        read.append((word, candidates, np.array(marks)))
    _miscounted(stream, "tableaus", declared, len(read))

    parsed = all(PARSED_AS in name for _, candidates, _ in read for name in candidates)
    tableaux = []
    for word, candidates, violations in read:
        parts = [name.split(PARSED_AS, 1) if parsed else [name] for name in candidates]
        tableaux.append(
            Tableau(word, tuple(p[-1] for p in parts), violations, tuple(p[0] for p in parts))
        )
    fractions = any((tableau.violations % 1).any() for tableau in tableaux)
    notes = ["Some violations are fractions. They are kept; Praat would cut them to whole numbers."]
    return Language(
        tuple(names),
        tuple(tableaux),
        ranks=tuple(ranks),
        theory=theory,
        leak=leak,
        plasticities=tuple(plasticities),
        fixed_rankings=tuple(fixed),
        notes=tuple(notes if fractions else ()),
    )


def _distribution(stream: _Stream) -> Language:
    declared = stream.count("pairs", MAX_CANDIDATES)
    counts: dict[str, dict[str, float]] = {}
    pairs = 0
    while stream.next.kind != "end":
        word, form = stream.string("an input"), stream.string("an output")
        weight = stream.number(f"the weight of [{form}]")
        if weight < 0:
            raise stream.error(f"the weight of [{form}] is negative")
        if len(extra := stream.rest_of_line()) == 2:  # Hidden Structure Suite: morphemes, input
            word = extra[1].strip('"')
        observed = counts.setdefault(word, {})
        observed[form] = observed.get(form, 0.0) + weight
        pairs += 1
    with at("the file may be cut short"):
        _miscounted(stream, "pairs", max(declared, pairs), pairs)
    notes = [
        f"The file declares {declared} pairs and holds {pairs}. All are read; "
        f"Praat would read only the first {declared}."
    ]
    tableaux = (
        Tableau(word, (*seen,), np.empty((len(seen), 0)), (*seen,), sum(seen.values()), seen)
        for word, seen in counts.items()
    )
    return Language((), tuple(tableaux), notes=tuple(notes if pairs > declared else ()))
