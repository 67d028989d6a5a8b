"""Figures as finished files."""

import io
import logging
import sys
import textwrap
import warnings
from collections.abc import Callable, Mapping
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import Any, NamedTuple

from matplotlib import rc_context

from tradita.plots.names import set_fonts
from tradita.plots.style import Plot
from tradita.wording import listed

_DPI, _MOST_PROCESSES = 150, 4  # each process may come to copy the tables
# fontTools would log every table that it drops from a font.
logging.getLogger("fontTools.subset").setLevel(logging.ERROR)
Makers = Mapping[str, Callable[[], Plot | None]]
_inherited: dict[str, Callable[[], Plot | None]] = {}  # by the processes that draw


class Picture(NamedTuple):
    name: str
    title: str
    caption: str
    png: bytes
    pdf: bytes


def finished(plot: Plot) -> Plot:
    """Give a figure its fonts. It may travel alone, so it says itself what it leaves out."""
    left_out = plot.left_out
    if missing := set_fonts(plot.figure):
        left_out += "Letters that no font on this machine has are given by their codes. "
        letters = listed(f"{letter} (U+{ord(letter):04X})" for letter in missing)
        advice = f" Install a font that has {letters}, such as one of Noto's, and draw it again."
        plot = plot._replace(caption=plot.caption + advice)
    if left_out:
        note = textwrap.fill(left_out, 125)
        plot.figure.suptitle(note, x=0.01, ha="left", fontsize=7.5, color="#555555")
        plot.figure.set_figheight(plot.figure.get_figheight() + 0.13 * (note.count("\n") + 1))
        set_fonts(plot.figure)
    return plot._replace(caption=f"{plot.caption} {left_out}".strip(), left_out=left_out)


def as_file(plot: Plot, format: str) -> bytes:
    options: dict[str, Any] = {
        "png": {"pil_kwargs": {"compress_level": 3}},
        "pdf": {"metadata": {"CreationDate": None}},
    }
    with rc_context({"pdf.fonttype": 42}):  # journals ask for TrueType
        plot.figure.savefig(
            drawn := io.BytesIO(), format=format, dpi=_DPI, **options.get(format, {})
        )
    plot.figure.set_layout_engine("none")  # it is laid out now
    return drawn.getvalue()


def picture(name: str, plot: Plot) -> Picture:
    plot = finished(plot)
    return Picture(name, plot.title, plot.caption, as_file(plot, "png"), as_file(plot, "pdf"))


def _made(name: str, makers: Makers = _inherited) -> Picture | None:
    plot = makers[name]()
    return plot and picture(name, plot)


def pictures(makers: Makers, cores: int) -> list[Picture]:
    """Matplotlib holds the interpreter, so only forked processes can draw side by side."""
    if min(cores, len(makers)) < 2 or sys.platform != "linux":
        return list(filter(None, (_made(name, makers) for name in makers)))
    _inherited.update(makers)
    try:
        # The other threads are idle workers, which hold no lock.
        with (
            warnings.catch_warnings(action="ignore", category=DeprecationWarning),
            ProcessPoolExecutor(min(cores, _MOST_PROCESSES), get_context("fork")) as pool,
        ):
            return list(filter(None, pool.map(_made, makers)))
    finally:
        _inherited.clear()
