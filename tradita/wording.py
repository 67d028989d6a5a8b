"""How numbers and names are written, in the terminal, in reports and in figures."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import pandas as pd

from tradita.language.display import in_slashes
from tradita.language.trigraphs import in_letters
from tradita.scenarios.keys import LANGUAGE_KEYS

# A value of one of these says what it is, and needs no key in front.
_PLAIN_KEYS = ("condition", "group", "constraint", "input", "variant", *LANGUAGE_KEYS)


class Listing(NamedTuple):
    table: pd.DataFrame
    title: str
    caption: str
    decimals: int | None = None  # for numbers of 10 or more, where small differences matter


def cell_text(value: Any, decimals: int | None = None) -> str:
    if pd.isna(value):
        return ""
    if not isinstance(value, float):
        return shown(value)
    if decimals and abs(value) >= 10:
        return f"{value:,.{decimals}f}"
    if abs(value) >= 1000:
        return f"{value:,.0f}"
    return f"{value:.4g}" if abs(value) >= 10 else f"{value:z.3g}"


def number(value: float, sign: str = "") -> str:
    """Write a measure in a sentence: to three decimals, or in whole numbers from 100 up."""
    return f"{value:{sign}z,.{0 if abs(value) >= 100 else 3}f}"


def with_interval(value: float, low: float, high: float, sign: str = "") -> str:
    if pd.isna(value):
        return ""
    return number(value, sign) + ("" if pd.isna(low) else f" ({number(low)} to {number(high)})")


def per_cent(share: float) -> str:
    """Write a share so that a very small one does not pass for 0."""
    return f"{100 * share:.1g}%" if 0 < share < 0.001 else f"{share:.1%}"


def counted(count: int, one: str) -> str:
    return f"{count:,} {one if count == 1 else one + 's'}"


def listed(parts: Iterable[Any], joint: str = "and", most: int = 16) -> str:
    names = list(map(shown, parts))
    if len(names) > most:
        names[most - 1 :] = [f"{len(names) - most + 1:,} others"]
    return f" {joint} ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def shown(name: Any) -> str:
    """Write a name or a setting's value on one line."""
    if isinstance(name, tuple):
        return "; ".join(map(shown, name))
    return f"{name:g}" if isinstance(name, float) else in_letters(str(name)).replace("\n", " ")


def key_name(key: str) -> str:
    return key.replace("annealing.", "")


def cell_name(keys: Sequence[str], labels: Sequence[Any]) -> str:
    return ", ".join(
        shown(label) if key in _PLAIN_KEYS else f"{key_name(key)} = {shown(label)}"
        for key, label in zip(keys, labels, strict=True)
    )


def input_name(word: str) -> str:
    return in_slashes(shown(word))


def variant_name(word: str, form: str) -> str:
    return f"{input_name(word)} → {shown(form) if form[:1] in '[/' else f'[{shown(form)}]'}"
