"""The built-in languages."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np

from tradita.language.language import MAX_LINKS, Language, check_size
from tradita.language.support.errors import TraditaError, refuse_above
from tradita.language.tableau import Tableau

# Boersma & Levelt (1999), Table I: per cent of syllables in Dutch child-directed speech.
DUTCH_FREQUENCIES = {
    "CV": 44.81, "CVC": 32.05, "VC": 11.99, "V": 3.85, "CVCC": 3.25,
    "CCVC": 1.98, "CCV": 1.38, "VCC": 0.42, "CCVCC": 0.26,
}  # fmt: skip
_MOST_SYLLABLES = 12
_SYMBOLS = "0123456789abcdefghijklmnopqrstuvwxyz"


def _ranked(language: Language, hierarchy: Sequence[str]) -> Language:
    """Give a language a default grammar, with gaps that the usual noise hardly bridges."""
    top = 100.0 + 10 * (len(hierarchy) - 1)
    ranks = {constraint: top - 10 * k for k, constraint in enumerate(hierarchy)}
    return replace(language, ranks=tuple(ranks[c] for c in language.constraints))


def dutch_syllables() -> Language:
    """Boersma & Levelt's nine syllable types. A step inserts or deletes one consonant."""

    def onset(syllable: str) -> int:
        return syllable.index("V")

    def coda(syllable: str) -> int:
        return len(syllable) - onset(syllable) - 1

    def edits(one: str, other: str) -> int:
        return abs(onset(one) - onset(other)) + abs(coda(one) - coda(other))

    language = Language.from_functions(
        DUTCH_FREQUENCIES,
        lambda _: DUTCH_FREQUENCIES,
        {
            "*Coda": lambda _, syllable: coda(syllable) > 0,
            "Onset": lambda _, syllable: onset(syllable) == 0,
            "*ComplexCoda": lambda _, syllable: coda(syllable) > 1,
            "*ComplexOnset": lambda _, syllable: onset(syllable) > 1,
            "Faith": edits,
        },
        neighbours=lambda one: [other for other in DUTCH_FREQUENCIES if edits(one, other) == 1],
        name="dutch-syllables",
    )
    faithful = (replace(t, observed={t.input: t.frequency}) for t in language.tableaux)
    return replace(language, tableaux=tuple(faithful))


def strings(length: int = 4, alphabet: int = 4, inputs: Sequence[str] | str = ()) -> Language:
    """Bíró's string grammar. A step moves one symbol up or down the cyclic alphabet.

    `inputs` lists strings, or is "all". By default the one input is all zeros.
    """
    if length < 1 or not 2 <= alphabet <= len(_SYMBOLS):
        raise TraditaError(f"strings need a length of 1 or more, and 2 to {len(_SYMBOLS)} symbols")
    size = alphabet ** min(length, 64)
    count = size if inputs == "all" else max(len(inputs), 1)
    check_size(size * count, 3 * alphabet + 3)
    refuse_above(MAX_LINKS, size * count * length, "pairs of neighbours")

    symbols = _SYMBOLS[:alphabet]
    names = tuple(map("".join, product(symbols, repeat=length)))
    powers = alphabet ** np.arange(length)[::-1]
    digits = np.arange(size)[:, None] // powers % alphabet
    same = (digits[:, 1:] == digits[:, :-1]).sum(axis=1)
    marks = {"Assim": length - 1 - same, "Dissim": same}
    for n, symbol in enumerate(symbols):
        marks[f"*{symbol}"] = (digits == n).sum(axis=1)
        marks[f"*Initial{symbol}"] = digits[:, 0] == n
        marks[f"*Final{symbol}"] = digits[:, -1] == n
    hierarchy = (
        *("*0", "Assim", "Faith"),
        *(f"*Initial{symbol}" for symbol in "10" + symbols[2:]),
        *(f"*Final{symbol}" for symbol in symbols),
        *(f"*{symbol}" for symbol in symbols[:0:-1]),
        "Dissim",
    )
    raised = np.arange(size)[:, None] + ((digits + 1) % alphabet - digits) * powers
    pairs = np.column_stack([np.arange(size).repeat(length), raised.ravel()])
    blank = Tableau("", names, np.empty(0), names).with_neighbours(pairs)

    tableaux = []
    for word in names if inputs == "all" else inputs or names[:1]:
        if len(word) != length or not set(word) <= set(symbols):
            raise TraditaError(f"the input '{word}' is not {length} symbols from {symbols}")
        apart = (digits - [symbols.index(symbol) for symbol in word]) % alphabet
        marks["Faith"] = np.minimum(apart, alphabet - apart).sum(axis=1)
        violations = np.column_stack([marks[c] for c in hierarchy]).astype(float)
        tableaux.append(replace(blank, input=word, violations=violations))
    return _ranked(Language(hierarchy, tuple(tableaux), "strings"), hierarchy)


def _chain(name: str, marks_of_c: tuple[int, int, int]) -> Language:
    """A – B – C: A is best, and B is a ridge between A and the local optimum C."""
    violations = np.array([(0, 0, 1), (2, 0, 0), marks_of_c], dtype=float)
    names, hierarchy = ("A", "B", "C"), ("C1", "C2", "C3")
    tableau = Tableau("input", names, violations, names).with_neighbours([(0, 1), (1, 2)])
    return _ranked(Language(hierarchy, (tableau,), name), hierarchy)


def negation(depth: int = 8) -> Language:
    """Sentential negation (Lopopolo & Biró 2011): trees of one V and up to `depth` SNs.

    A step adds or removes the outermost SN, or swaps a node's daughters. Walks start at V.
    """
    if depth < 1:
        raise TraditaError("negation needs a depth of 1 or more")
    check_size(2 ** (min(depth, 64) + 1), 4)

    class Tree(tuple[str, ...]):
        """The side, L or R, on which each SN joins, from the innermost outwards."""

        def __str__(self) -> str:
            text = "V"
            for side in self:
                text = f"[SN {text}]" if side == "L" else f"[{text} SN]"
            return text

    def steps(tree: Tree) -> Iterator[tuple[str, ...]]:
        yield from ((*tree, "L"), (*tree, "R"))
        for node, side in enumerate(tree):
            yield (*tree[:node], "R" if side == "L" else "L", *tree[node + 1 :])

    language = Language.from_functions(
        ["not V"],
        lambda _: (Tree(sides) for n in range(depth + 1) for sides in product("LR", repeat=n)),
        {
            "Faith": lambda _, tree: not tree,
            "*Neg": lambda _, tree: len(tree),
            "NegFirst": lambda _, tree: "L" not in tree,
            "NegLast": lambda _, tree: "R" not in tree,
        },
        neighbours=steps,
        form=lambda tree: "SN " * tree.count("L") + "V" + " SN" * tree.count("R"),
        start=lambda _, tree: not tree,
        name="negation",
    )
    return replace(language, ranks=(4.0, 3.0, 2.0, 1.0))


def stress(inputs: Sequence[str] = ("susu", "usus", "ssus", "susuu")) -> Language:
    """Stress in fast speech. An input is a pattern of stressed (s) and unstressed (u) syllables.

    A candidate is a parse into unfooted syllables and feet, of which only the stresses are heard.
    A step makes or removes a foot of one syllable, grows or shrinks a foot, or moves its head.
    """
    for word in [inputs] if isinstance(inputs, str) else inputs:
        if not word or not set(word) <= set("su"):
            raise TraditaError(f"the input '{word}' is not a pattern of s and u, such as \"susu\"")
        refuse_above(_MOST_SYLLABLES, len(word), "syllables in an input")
    pieces = {"u": 1, "(s)": 1, "(su)": 2, "(us)": 2}
    swaps = [("u", "(s)"), ("(s)u", "(su)"), ("u(s)", "(us)"), ("(su)", "(us)")]

    def parses(syllables: int) -> Iterator[str]:
        if syllables == 0:
            yield ""
        for piece, size in pieces.items():
            if size <= syllables:
                yield from (piece + rest for rest in parses(syllables - size))

    def steps(parse: str) -> Iterator[str]:
        """A swap inside a foot gives no parse, and so is left out."""
        for old, new in swaps:
            for at in range(len(parse)):
                if parse.startswith(old, at):
                    yield parse[:at] + new + parse[at + len(old) :]

    def heard(parse: str) -> str:
        return parse.replace("(", "").replace(")", "")

    constraints: dict[str, Callable[[str, str], float]] = {
        "AlignLeft": lambda _, parse: not parse.startswith("("),
        "Faith": lambda word, parse: sum(map(str.__ne__, word, heard(parse), strict=False)),
        "*FootFoot": lambda _, parse: parse.count(")("),
        "Parse": lambda _, parse: parse.count("u") - parse.count("(su)") - parse.count("(us)"),
        "Trochee": lambda _, parse: parse.count("(us)"),
        "FootBinarity": lambda _, parse: parse.count("(s)"),
    }
    language = Language.from_functions(
        inputs, lambda word: parses(len(word)), constraints, neighbours=steps, form=heard,
        name="stress",
    )  # fmt: skip
    return _ranked(language, list(constraints))


def gang_effect() -> Language:
    """Hughto's two tableaux. Only weights can choose both A and C: two marks of C2 gang up."""
    tableaux = (
        Tableau("1", ("A", "B"), np.array([[0.0, 1], [1, 0]]), ("A", "B")),
        Tableau("2", ("C", "D"), np.array([[1.0, 0], [0, 2]]), ("C", "D")),
    )
    return Language(("C1", "C2"), tableaux, "gang-effect")


BUILTIN_LANGUAGES: dict[str, Callable[..., Language]] = {
    "dutch-syllables": dutch_syllables,
    "strings": strings,
    "fast-speech": partial(_chain, "fast-speech", (1, 0, 0)),
    "irregular": partial(_chain, "irregular", (0, 1, 0)),
    "negation": negation,
    "stress": stress,
    "gang-effect": gang_effect,
}
