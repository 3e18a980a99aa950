"""The general MILP back ends. Each runs in a worker process, so its time limit is a hard one."""

import importlib
import math
import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace

import numpy as np

from optenrich.errors import SolverError
from optenrich.formulations.linear import LinearModel, ModelBuilder
from optenrich.runtime import clock
from optenrich.runtime.arrays import Floats
from optenrich.runtime.progress import progress
from optenrich.runtime.worker import ONE_THREAD, Emit, Worker, WorkerTimeoutError
from optenrich.solvers.backends.job import BUILT, Answer, Job
from optenrich.solvers.run import Options, Run

BACKENDS = {
    "cbc": "The linear model on COIN-OR CBC, through PuLP.",
    "cpsat": "The linear model on OR-Tools CP-SAT.",
    "highs": "The linear model on HiGHS.",
    "scip": "The linear model on SCIP.",
}
_ADAPTERS = {"cbc": "cbc", "cpsat": "cpsat", "highs": "mathopt", "scip": "mathopt"}
_GRACE_SECONDS = 0.6  # past the time limit, for a back end to stop by itself

_idle: dict[str, list[Worker]] = {}
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_idle.clear)


def solve_model(backend: str, model: LinearModel, run: Run, start: Floats | None = None) -> Answer:
    """Solve a linear model within the run's time limit, and add its progress to the trace."""
    latest = Answer(reason="time limit")
    if run.expired():
        return latest
    with _worker(backend) as worker, ExitStack() as building:
        building.enter_context(run.phase("build"))

        def note(message: Answer | str) -> None:
            nonlocal latest
            if message == BUILT:
                building.close()
            elif isinstance(message, Answer):
                latest = replace(latest, bound=min(latest.bound, message.bound))
                if message.values is not None:
                    latest = replace(latest, values=message.values)
                    run.record(model.offset + float(model.objective @ message.values))
                run.record(bound=message.bound)

        job = Job(model, start, time.monotonic() + run.remaining, run.options.seed)
        try:
            answer: Answer = worker.call(
                _run_adapter,
                backend,
                job,
                timeout=run.remaining + _GRACE_SECONDS,
                on_message=note,
                on_poll=lambda: progress(f"{backend}: working on {model.matrix.shape[0]:,} rows"),
            )
        except WorkerTimeoutError:
            return replace(latest, details={"killed_at_deadline": True})
        run.log(worker.output())
    rows, columns = model.matrix.shape
    details = {"rows": rows, "columns": columns} | answer.details
    return replace(answer, bound=min(answer.bound, latest.bound), details=details)


def backend_version(backend: str) -> str:
    """Return a back end's version, once it has solved a tiny model. Raise `SolverError` if not."""
    builder = ModelBuilder()
    chosen = builder.columns("x", np.array([2.0, 3.0]), integer=True)
    builder.rows((np.array([[2.0, 2.0]]), chosen), upper=3)
    answer = solve_model(backend, builder.build(integral_at_optimum=True), Run(Options()))
    if not math.isclose(answer.bound, 3, abs_tol=1e-4):
        raise SolverError(f"{backend} cannot solve a tiny test model. Reinstall optenrich.")
    return str(answer.details["backend"])


@contextmanager
def _worker(backend: str) -> Iterator[Worker]:
    """Lend a worker that has loaded this back end. Loading is not timed."""
    idle, worker = _idle.setdefault(_ADAPTERS[backend], []), None
    with suppress(IndexError):
        worker = idle.pop()
    if worker is None or not worker.alive:
        with clock.paused():
            worker = Worker(ONE_THREAD)
            worker.call(_run_adapter, backend, None)
    try:
        yield worker
    finally:
        if worker.alive:
            idle.append(worker)


def _run_adapter(emit: Emit, backend: str, job: Job | None) -> Answer | None:
    adapter = importlib.import_module(f"{__name__}.{_ADAPTERS[backend]}")
    return None if job is None else adapter.solve(backend, job, emit)
