"""Spread a kernel over threads, and stop it promptly on Ctrl-C."""

import os
import threading
from collections.abc import Callable, Collection
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from functools import cache

import numpy as np

from tradita.language.support.errors import TraditaError

MAX_WORKERS = 1024
_BRIEF = 30_000  # evaluations; a hand-over to other threads would cost more than it saves


class HaltedError(Exception):
    """Another thread asked for the work to stop."""


def all_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def _pool(workers: int, process: int) -> ThreadPoolExecutor:
    """A forked process inherits no threads, so it needs a pool of its own."""
    return ThreadPoolExecutor(workers, "tradita")


def wait_for_any(futures: Collection[Future]) -> tuple[set[Future], set[Future]]:
    """Give the futures that are done, and the others.

    A Ctrl-C that comes just as a wait begins does not end it, so the wait is renewed often.
    """
    while not (waited := wait(futures, 0.1, FIRST_COMPLETED)).done:
        pass
    return waited


class Threads:
    """A number of workers, and the flag that tells their kernels to stop. Any thread may set it."""

    def __init__(self, workers: int | None = None, halt: np.ndarray | None = None) -> None:
        if workers is not None and not 1 <= workers <= MAX_WORKERS:
            raise TraditaError(f"workers should be from 1 to {MAX_WORKERS:,}, not {workers}")
        self.workers = workers or all_cores()
        self.halt = np.zeros(1, dtype=bool) if halt is None else halt

    def spread(self, task: Callable[[slice], None], count: int, effort: float) -> None:
        """Call the task on slices that cover `count` items, of about `effort` evaluations each."""
        # Python takes a signal only in the main thread, and only while no kernel holds it.
        alone = (
            min(self.workers, count) == 1
            and threading.current_thread() is not threading.main_thread()
        )
        if alone or count * effort < _BRIEF:
            task(slice(0, count))
        else:
            parts = min(
                count, 4 * self.workers, max(self.workers, int(count * effort / 10 / _BRIEF))
            )
            ends = [count * part // parts for part in range(parts + 1)]
            pool = _pool(self.workers, os.getpid())
            futures = []
            try:
                futures += [
                    pool.submit(task, part) for part in map(slice, ends, ends[1:], strict=False)
                ]
                for future in futures:
                    wait_for_any([future])
                    future.result()
            except BaseException:
                self.halt[0] = True
                wait(futures)
                self.halt[0] = False
                raise
        if self.halt[0]:
            raise HaltedError
