"""Run independent jobs on the cores that the user allows."""

import os
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from optenrich.errors import InputError

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

_thread = threading.local()


def core_count(jobs: int | None = None) -> int:
    """Return `jobs`, or by default the number of cores that this process may use."""
    if jobs is None:
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else _all_cores()
    if jobs < 1:
        raise InputError(f"jobs must be at least 1, not {jobs}.")
    return jobs


def _all_cores() -> int:
    return os.cpu_count() or 1


def check_cancelled() -> None:
    """In a job of `parallel_map`, stop if Ctrl-C or another job's failure has ended the map."""
    cancelled = getattr(_thread, "cancelled", None)
    if cancelled is not None and cancelled.is_set():
        raise KeyboardInterrupt


def parallel_map(
    function: Callable[[Item], Outcome], items: Iterable[Item], jobs: int | None = None
) -> list[Outcome]:
    """Apply a function to each item, in order. Threads suffice: kernels release the GIL."""
    items = list(items)
    threads = min(core_count(jobs), len(items))
    if threads <= 1:
        return [function(item) for item in items]
    cancelled = threading.Event()
    with ThreadPoolExecutor(
        threads, initializer=lambda: setattr(_thread, "cancelled", cancelled)
    ) as pool:
        try:
            return list(pool.map(function, items))
        finally:
            cancelled.set()
