"""Numbers as people and programs write them in a table."""

import re
from collections.abc import Iterable
from functools import cache

from tradita.language.support.errors import TraditaError

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", re.ASCII)
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([., '’\u00a0\u202f])\d{3}(\1\d{3})*([.,]\d+)?")
_DECIMAL = re.compile(r"[+-]?\d*([.,])\d+")
MISSING = "NA"  # R's empty cell
_STARS = re.compile(r"[*\s]*\*[*!\s]*")


def looks_like_number(cell: str) -> bool:
    text = cell.replace("−", "-").removesuffix("%").strip()
    return bool(_NUMBER.fullmatch(text.replace(",", ".")) or _GROUPED.fullmatch(text))


def looks_like_marks(cell: str) -> bool:
    """Whether a filled cell could hold violations."""
    return cell == MISSING or bool(_STARS.fullmatch(cell)) or looks_like_number(cell.rstrip("!"))


def number_text(value: float) -> str:
    """Write a number so that it reads back the same. 1.125 gets a 0, or it could be 1125."""
    text = repr(float(value)).removesuffix(".0")
    return text + "0" * bool(_GROUPED.fullmatch(text))


class Numbers:
    """Reads one file's numbers. Its other cells tell whether 1,234 has a decimal comma."""

    def __init__(self, cells: Iterable[str]) -> None:
        self._known = {"": 0.0, MISSING: 0.0}
        self.marks = cache(self._violations)
        self._decimal_marks = {
            match[1]
            for cell in set(cells)
            if (match := _DECIMAL.fullmatch(cell)) and not _GROUPED.fullmatch(cell)
        }

    def __call__(self, cell: str) -> float:
        if cell not in self._known:
            self._known[cell] = self._read(cell)
        return self._known[cell]

    def _violations(self, cell: str) -> float:
        """Read violations, which may be drawn as stars, with ! for a fatal one."""
        if _STARS.fullmatch(cell):
            return cell.count("*")
        return self(cell.rstrip("!") or cell)

    def count(self, cell: str) -> float:
        """Read a count or a weight. Unlike violations, these may well run into thousands."""
        grouped = "." in cell and not self._decimal_marks and _GROUPED.fullmatch(cell)
        if grouped and grouped[1] == "." and not (grouped[2] or grouped[3]):
            raise _thousands_or_fraction(cell, ".")
        return self(cell)

    def _read(self, cell: str) -> float:
        text = cell.replace("−", "-").removesuffix("%").strip()
        if grouped := _GROUPED.fullmatch(text):
            mark = grouped[1]
            if grouped[2] or grouped[3] or mark not in ".,":
                text = text.replace(mark, "")
            elif self._decimal_marks != {mark} and (mark == "," or self._decimal_marks):
                raise _thousands_or_fraction(cell, mark)
        text = text.replace(",", ".")
        if not _NUMBER.fullmatch(text) or abs(float(text)) > 1e100:
            raise TraditaError(f"'{cell}' is not a number")
        return float(text) / (100 if cell.endswith("%") else 1)


def _thousands_or_fraction(cell: str, mark: str) -> TraditaError:
    whole, fraction = cell.replace(mark, ""), cell.replace(mark, ".")
    return TraditaError(
        f"'{cell}' could be {whole} or a fraction. Write {whole} for the one, or {fraction}0 for "
        "the other"
    )
