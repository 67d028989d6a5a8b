"""What the command line prints: data on standard output, everything else on standard error."""

import itertools
import logging
import math
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import cache
from typing import Any

from rich import box
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn
from rich.table import Table
lazy import pandas as pd
lazy from numba.core import event

from tradita.language.support.progress import PROGRESS
lazy from tradita.language.formats.delimited_text import shield
lazy from tradita.wording import Listing, cell_text

# Users' names are full of brackets and colons, so nothing is read as markup.
_PLAIN: dict[str, Any] = {"markup": False, "emoji": False, "highlight": False}
_BETWEEN_LINES = 15  # seconds, for progress in a log file
messages = Console(stderr=True, soft_wrap=True, **_PLAIN)


def data_console() -> Console:
    return Console(width=None if sys.stdout.isatty() else 10_000, **_PLAIN)


def say(message: str) -> None:
    messages.print(message)


class _Notes(logging.Handler):
    """Prints every note, and of a search's progress a line every few seconds."""

    def __init__(self) -> None:
        super().__init__()
        self._due = math.inf

    def emit(self, record: logging.LogRecord) -> None:
        if record.name != PROGRESS.name:
            say(f"Note: {record.getMessage()}")
        elif time.monotonic() > self._due or self._due == math.inf:
            if self._due < math.inf:
                say(record.getMessage())
            self._due = time.monotonic() + (2 if messages.is_terminal else 5)


@cache
def explain_waits() -> None:
    """Print the library's notes, and a word when kernels start to compile."""

    class Compiling(event.Listener):
        said = False

        def on_start(self, started: event.Event) -> None:
            if not self.said:
                self.said = True
                say("Compiling kernels for their first use. This may take half a minute.")

        def on_end(self, ended: event.Event) -> None:
            pass

    event.register("numba:compile", Compiling())
    logging.getLogger("tradita").addHandler(_Notes())
    PROGRESS.setLevel(logging.INFO)


@contextmanager
def progress_bar(name: str, total: float) -> Iterator[Callable[[float], None]]:
    """Show a bar in a terminal; in a log file, a line now and then."""
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeRemainingColumn(),
    )
    lock, calls, last = threading.Lock(), itertools.count(), [time.monotonic()]
    with Progress(
        *columns, console=messages, transient=True, disable=not messages.is_terminal
    ) as bar:
        task = bar.add_task(name, total=total)

        def advance(runs: float) -> None:
            with lock:
                bar.advance(task, runs)
                # What was done before, and then the time for compiling, say nothing of the pace.
                if next(calls) < 2:
                    bar.reset(task, completed=bar.tasks[0].completed)  # type: ignore[arg-type]
                    last[0] = time.monotonic()
                left = bar.tasks[0].time_remaining
                if (
                    not messages.is_terminal
                    and left
                    and time.monotonic() > last[0] + _BETWEEN_LINES
                ):
                    last[0] = time.monotonic()
                    say(f"{name}: {bar.tasks[0].percentage:.0f}%, {timedelta(seconds=left)} left")

        yield advance


def show(listing: Listing, most: int | None = 80) -> None:
    frame, console = listing.table, data_console()
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for name in frame:
        table.add_column(
            name, justify="right" if frame[name].dtype.kind in "if" else "left", overflow="fold"
        )
    for row in frame.iloc[:most].itertuples(index=False):
        table.add_row(*(cell_text(value, listing.decimals) for value in row))
    console.print(f"\n{listing.title}. {listing.caption}", soft_wrap=True)
    console.print(table)
    if most and len(frame) > most:
        console.print(f"... and {len(frame) - most:,} more rows")


def write_csv(frame: pd.DataFrame) -> None:
    names = {name: frame[name].map(shield) for name in ("input", "form")}
    sys.stdout.flush()
    sys.stdout.buffer.write(frame.assign(**names).to_csv(index=False, lineterminator="\n").encode())
