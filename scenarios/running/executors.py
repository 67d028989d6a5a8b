"""Where jobs run: on this machine's threads, or on a Dask cluster."""

import sys
import sysconfig
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor
from contextlib import ExitStack
from functools import lru_cache, partial
from importlib.metadata import version
from itertools import islice
from typing import Any

lazy import cloudpickle

from tradita.agents.engine.threads import Threads, wait_for_any
from tradita.language.support.errors import TraditaError
from tradita.scenarios.cells import Cell
from tradita.scenarios.running.checkpoints import Checkpoints
from tradita.scenarios.running.jobs import Job, run_job
from tradita.scenarios.running.tables import Tables
from tradita.scenarios.storage.folder import Folder

Deliver = Callable[[Job, Tables, int], None]  # with the number of stretches before these tables
Progress = Callable[[float], None]


def run_here(
    cells: Sequence[Cell],
    jobs: Sequence[Job],
    workers: int | None,
    deliver: Deliver,
    progress: Progress,
    folder: Folder | None = None,
) -> None:
    """Give each thread its own jobs; or, if they are few, let all threads share each in turn."""
    threads = Threads(workers)

    def run(job: Job, threads: Threads) -> None:
        cell, checkpoints = cells[job.cell], None
        if folder and len(job.replicates) == 1:  # only such a job can be long
            checkpoints = Checkpoints(folder, job.number, cell.plan, threads)
        tables = run_job(cell, job.replicates, threads, progress, checkpoints)
        deliver(job, tables, checkpoints.stretches if checkpoints else 0)

    runs_python = any(cell.plan.runs_python for cell in cells)
    if threads.workers == 1 or runs_python or len(jobs) < threads.workers:
        for job in jobs:
            run(job, threads)
        return

    with ThreadPoolExecutor(threads.workers, "tradita-job") as pool:
        try:
            submitted = (pool.submit(run, job, Threads(1, threads.halt)) for job in jobs)
            for future in _as_completed(submitted, lambda: 2 * threads.workers, wait_for_any):
                future.result()
        except BaseException:
            threads.halt[0] = True
            pool.shutdown(cancel_futures=True)
            raise


def _as_completed(
    futures: Iterator[Any], most: Callable[[], int], wait_for: Any
) -> Iterator[Future]:
    """Keep only a few jobs submitted, so that memory does not grow with their number."""
    pending: set[Any] = set()
    while pending := pending | set(islice(futures, max(most() - len(pending), 0))):
        done, pending = wait_for(pending)
        yield from done


def run_on_cluster(
    cells: Sequence[Cell], jobs: Sequence[Job], scheduler: Any, deliver: Deliver, progress: Progress
) -> None:
    """`scheduler` is an address or a client. Workers are sent all that they need, and no path."""
    try:
        import distributed
    except ImportError:
        raise TraditaError(
            'a cluster needs Dask. In Tradita\'s folder: pip install ".[cluster]"'
        ) from None

    with ExitStack() as stack:
        client = scheduler
        if not isinstance(scheduler, str | distributed.Client):
            raise TraditaError("scheduler: should be a Dask client, or the address of a scheduler")
        if isinstance(scheduler, str):
            try:
                client = stack.enter_context(
                    distributed.Client(scheduler, timeout=10, set_as_default=False)
                )
            except (OSError, ValueError) as error:
                raise TraditaError(f"no Dask scheduler answers at {scheduler} ({error})") from None
        # Sent as a task, the study can be rebuilt if its worker dies. Scattered data could not.
        study = client.submit(bytes, _pack(cells))
        submitted = (
            client.submit(_run_remotely, study, job, version("tradita"), pure=False) for job in jobs
        )
        try:
            for future in _as_completed(
                submitted,
                lambda: 2 * sum(client.nthreads().values()) + 2,
                partial(distributed.wait, return_when=FIRST_COMPLETED),
            ):
                job, tables = future.result()
                deliver(job, tables, 0)
                progress(len(job.replicates))
        except (
            distributed.KilledWorker,
            distributed.CancelledError,
            distributed.comm.CommClosedError,
        ) as error:
            raise TraditaError(f"the cluster failed ({error}). Run again to carry on") from None


def _pack(cells: Sequence[Cell]) -> bytes:
    """Pickle the cells, with the code of any plugin that is not an installed package."""
    plugins: list[Any] = [plugin for cell in cells for plugin in cell.plan.plugins]
    plugins += [cell.plan.setup.language.python for cell in cells]
    names = {getattr(plugin, "__module__", "") for plugin in plugins if callable(plugin)}
    installed = tuple(sysconfig.get_path(kind) for kind in ("purelib", "stdlib"))
    own = [
        module
        for name in names - cloudpickle.list_registry_pickle_by_value()
        if (module := sys.modules.get(name)) and not name.startswith("tradita.")
        if not (getattr(module, "__file__", None) or "").startswith(installed)
    ]
    with ExitStack() as stack:
        for module in own:
            cloudpickle.register_pickle_by_value(module)
            stack.callback(cloudpickle.unregister_pickle_by_value, module)
        return cloudpickle.dumps(list(cells))


@lru_cache(maxsize=1)
def _unpack(study: bytes) -> list[Cell]:
    return cloudpickle.loads(study)


def _run_remotely(study: bytes, job: Job, wanted: str) -> tuple[Job, Tables]:
    if version("tradita") != wanted:
        raise TraditaError(
            f"a worker has Tradita {version('tradita')}, and this run needs {wanted}"
        )
    return job, run_job(_unpack(study)[job.cell], job.replicates, Threads(1))
