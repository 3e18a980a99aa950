"""The one loop that feeds jobs to local cores or to a Dask cluster."""

import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import (
    FIRST_COMPLETED,
    CancelledError,
    Executor,
    Future,
    ThreadPoolExecutor,
    wait,
)
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from itertools import islice
from typing import Any

from optenrich.errors import InputError, SolverError
from optenrich.experiments.running.job import Job, Record
from optenrich.experiments.running.slot import execute, release
from optenrich.runtime.parallel import core_count
from optenrich.runtime.progress import notice

CONNECT_SECONDS = 10


@dataclass(frozen=True)
class _Cores:
    """Somewhere to run jobs.

    Attributes
    ----------
    window
        How many jobs to have under way or waiting there.
    share
        Makes an instance's file available to jobs.
    lost
        The errors which mean that a job took its machine down with it.
    """

    executor: Executor
    window: Callable[[], int]
    share: Callable[[bytes], Any] = bytes
    lost: tuple[type[Exception], ...] = ()


def run_jobs(
    jobs: Sequence[Job],
    files: Mapping[str, bytes],
    code: str,
    keep: Callable[[Record], None],
    *,
    cores: int | None = None,
    scheduler: Any = None,
) -> None:
    """Run every job, and pass each record to `keep` as soon as it exists.

    `files` holds, by content hash, the instances that are not in the library.
    """
    study = uuid.uuid4().hex
    with _local(study, cores) if scheduler is None else _dask(study, scheduler) as place:
        shared = cache(lambda digest: place.share(files[digest]) if digest in files else None)
        waiting = iter(jobs)
        running: dict[Future[Record], Job] = {}
        while True:
            for job in islice(waiting, max(0, place.window() - len(running))):
                running[place.executor.submit(execute, study, code, job, shared(job.digest))] = job
            if not running:
                return
            done, _ = wait(running, timeout=5, return_when=FIRST_COMPLETED)
            for future in sorted(done, key=lambda future: future.exception() is not None):
                job = running.pop(future)
                try:
                    record = future.result()
                except place.lost:
                    reason = "Several Dask workers in turn died during this run."
                    record = {"key": job.key, "status": "crashed", "reason": reason}
                keep(record)


@contextmanager
def _local(study: str, cores: int | None) -> Iterator[_Cores]:
    count = core_count(cores)
    with ThreadPoolExecutor(count) as executor:
        try:
            yield _Cores(executor, lambda: count)
        finally:
            executor.shutdown(wait=False, cancel_futures=True)
            release(study)


@contextmanager
def _dask(study: str, scheduler: Any) -> Iterator[_Cores]:
    try:
        import distributed
    except ImportError as error:
        raise InputError("A scheduler needs Dask: pip install 'optenrich[dask]'.") from error
    with ExitStack() as stack:
        client = scheduler
        if not isinstance(scheduler, distributed.Client):
            try:
                client = distributed.Client(
                    scheduler, timeout=CONNECT_SECONDS, set_as_default=False
                )
            except (OSError, ValueError, TypeError) as error:
                raise InputError(
                    f"No Dask scheduler answers at {scheduler}. Give the address that it printed "
                    "when it started, such as tcp://127.0.0.1:8786."
                ) from error
            stack.enter_context(client)
        if not client.nthreads():
            notice("The Dask cluster has no workers yet. Waiting for them.")
        executor = client.get_executor(pure=False)
        try:
            yield _Cores(
                executor,
                lambda: 16 + 2 * sum(client.nthreads().values()),
                lambda data: client.submit(bytes, data),  # unlike scattered data, outlives a worker
                (distributed.KilledWorker,),
            )
        except (CancelledError, distributed.comm.core.CommClosedError, RuntimeError) as error:
            raise SolverError(
                f"The Dask cluster was lost ({error!r}). Finished runs are "
                "kept, and the same command resumes the study."
            ) from error
        finally:
            with suppress(OSError, RuntimeError):
                executor.shutdown(wait=False)
                if client.status == "running":
                    client.run(release, study, on_error="ignore")
