"""Users' names in figures: short enough to fit, never two alike, and with no letter missing."""

import re
import textwrap
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from itertools import takewhile
from typing import Any

import regex
from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.text import Text

from tradita.wording import shown

_CODE = re.compile(r"⟨U\+([0-9A-F]{4,6})⟩")


def labels(names: Iterable[Any], width: int = 28, lines: int = 2) -> list[str]:
    """Wrap names, and shorten those that are too long so that different ones still differ."""
    full, most = list(map(shown, names)), width * lines
    short = [_ends(name, most) for name in full]
    for alike in _alike(short):
        letters = zip(*(full[k] for k in alike), strict=False)
        start = len(list(takewhile(lambda same: len(set(same)) == 1, letters))) - 4
        for k in alike if start > most // 3 else ():
            short[k] = f"{full[k][: most // 3]}…{_ends(full[k][start:], most - most // 3)}"
    for alike in _alike(short):
        for number, k in enumerate(alike, 1):
            short[k] += f" ({number})"
    return [_drawable(_wrapped(name, width)) for name in short]


def label(name: Any, width: int = 48, lines: int = 2) -> str:
    return labels([name], width, lines)[0]


def _ends(name: str, most: int) -> str:
    return name if len(name) <= most else f"{name[: most // 2]}…{name[-((most - 1) // 2) :]}"


def _alike(names: list[str]) -> list[list[int]]:
    places = defaultdict(list)
    for k, name in enumerate(names):
        places[name].append(k)
    return [alike for alike in places.values() if len(alike) > 1]


def _wrapped(name: str, width: int) -> str:
    """Break a name between its parts if that will do. A diacritic stays with its letter."""
    parts = re.split("(?<=;) " if "; " in name else "(?<=,) ", name)
    if len(name) > width and len(parts) <= 3 and max(map(len, parts)) <= width:
        return "\n".join(parts)
    return regex.sub(r"\n(\p{M}+)", "\\1\n", textwrap.fill(name, width)).rstrip("\n")


def _drawable(name: str) -> str:
    """Give a letter that no font has by its code. Matplotlib would read $...$ as a formula."""
    letters = (c if c.isascii() or _font_with(c) is not None else f"⟨U+{ord(c):04X}⟩" for c in name)
    return "".join(letters).replace("$", r"\$")


@cache
def _font_with(letter: str) -> str | None:
    """Name a font on this machine that has a letter; "" for the usual font."""
    usual = font_manager.findfont(font_manager.FontProperties())
    if font_manager.get_font(usual).get_char_index(ord(letter)):
        return ""
    for path in _installed_fonts():
        with suppress(RuntimeError, OSError):  # a damaged font, or one of pictures only
            font = font_manager.get_font(path)
            if font.get_char_index(ord(letter)) and font.scalable:
                font_manager.fontManager.addfont(path)
                return font.family_name
    return None


@cache
def _installed_fonts() -> list[str]:
    """Look afresh: Matplotlib's own list lacks the fonts that were installed after it."""
    paths = (path for path in font_manager.findSystemFonts() if "lastresort" not in path.lower())
    return sorted(paths, key=lambda path: (not re.search("Sans|Gothic", path), len(path), path))


def set_fonts(figure: Figure) -> list[str]:
    """Give each text the fonts that it needs, and list the letters that no font has."""
    missing: list[str] = []
    for text in figure.findobj(Text):
        if not (words := text.get_text()).isascii():
            further = filter(None, (_font_with(c) for c in words if not c.isascii()))
            text.set_fontfamily(list(dict.fromkeys([*text.get_fontfamily(), *further])))
            missing += (chr(int(code, 16)) for code in _CODE.findall(words))
    return list(dict.fromkeys(missing))
