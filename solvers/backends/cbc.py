"""COIN-OR CBC, through PuLP 3 or 4. Status and bound come from CBC's log, not from PuLP."""

import math
import re
import tempfile
import warnings
from contextlib import chdir
from pathlib import Path
from typing import Any

import numpy as np
import pulp

from optenrich.errors import SolverError
from optenrich.formulations.linear import LinearModel
from optenrich.runtime.worker import Emit
from optenrich.solvers.backends.job import BUILT, Answer, Job

_NUMBER = r"(-?\d+(?:\.\d*)?(?:e[-+]?\d+)?)"
_NEARLY_OUT = 0.25  # seconds: CBC may stop this much before its limit
_OPTIONS = ("increment 1e-8", "integerTolerance 1e-8", "primalTolerance 1e-9", "dualTolerance 1e-9")


def solve(backend: str, job: Job, emit: Emit) -> Answer:
    """Solve a job as a minimisation: CBC gives a maximisation's warm start the wrong sign."""
    problem, columns = _problem(job.model)
    if job.start is not None:
        for column, value in zip(columns, np.clip(job.start, 0, job.model.upper), strict=True):
            column.setInitialValue(float(value))
    emit(BUILT)
    # Relative file names, because PuLP splits CBC's arguments at spaces.
    with tempfile.TemporaryDirectory() as folder, chdir(folder), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        command = pulp.COIN_CMD(
            path=getattr(getattr(pulp, "PULP_CBC_CMD", None), "pulp_cbc_path", None),
            msg=False,
            logPath="cbc.log",
            keepFiles=True,
            warmStart=job.start is not None,
            timeLimit=job.remaining,
            timeMode="elapsed",
            gapRel=0,
            gapAbs=1e-8,
            options=[*_OPTIONS, f"randomCbcSeed {job.seed + 1}"],
        )
        try:
            problem.solve(command)
        except pulp.PulpSolverError as error:
            # CBC 2.10 can crash when its limit strikes in preprocessing.
            if job.remaining < _NEARLY_OUT and Path("cbc.log").is_file():
                return Answer(reason="time limit")
            raise SolverError(
                f"CBC cannot run ({error}). Install pulp[cbc], or use the solver highs."
            ) from error
        log = Path("cbc.log").read_text(errors="replace")
    print(log, flush=True)  # noqa: T201 (a worker's output is the run's log)

    values = np.array([column.varValue or 0.0 for column in columns])
    finished = "Result - Optimal solution found" in log  # within the gaps set here
    if (
        not finished
        and not re.search(r"Stopped on time|[Tt]ime limit", log)
        and job.remaining > _NEARLY_OUT
    ):
        raise SolverError(f"CBC failed. Its log ends: {log[-300:]}")
    best = _logged(r"^Objective value:\s+", log)
    least = _logged(r"^Lower bound:\s+", log)
    if finished and best:
        bound = -float(best)
    else:
        bound = -float(least) + _last_digit(least) if least else math.inf
    version = re.search(r"Version: (.*\S)\s+Build Date: (.*\S)", log)
    build = f" {version[1]} of {version[2]}" if version else ""
    return Answer(
        values=values if best else None,  # without an incumbent they are an LP's fractions
        bound=job.model.offset + bound,
        reason=None if finished else "time limit",
        details={
            "backend": f"CBC{build}, PuLP {pulp.__version__}",
            "binary": Path(command.path).name,
            "nodes": int(_logged(r"^Enumerated nodes:\s+", log) or 0),
        },
    )


def _logged(label: str, log: str) -> str | None:
    match = re.search(label + _NUMBER, log, re.MULTILINE)
    return match[1] if match else None


def _last_digit(number: str) -> float:
    """Return the place value of a printed number's last digit."""
    mantissa, _, exponent = number.partition("e")
    return 10.0 ** (int(exponent or 0) - len(mantissa.partition(".")[2]))


def _problem(model: LinearModel) -> tuple[Any, list[Any]]:
    problem = pulp.LpProblem("model", pulp.LpMinimize)
    columns = [
        problem.add_variable(name, 0, upper, pulp.LpInteger if integer else pulp.LpContinuous)
        for name, upper, integer in zip(
            model.column_names(), model.upper.tolist(), model.integer, strict=True
        )
    ]
    expression = getattr(pulp, "lpSum_vars_coefs", pulp.LpAffineExpression)
    problem += expression(list(zip(columns, (-model.objective).tolist(), strict=True)))
    starts, values = model.matrix.indptr.tolist(), model.matrix.data.tolist()
    entries = list(zip((columns[index] for index in model.matrix.indices), values, strict=True))
    limits = zip(model.row_lower.tolist(), model.row_upper.tolist(), strict=True)
    for row, (lower, upper) in enumerate(limits):
        total = expression(entries[starts[row] : starts[row + 1]])
        if lower == upper:
            problem += total == upper
        else:
            problem += total <= upper if lower == -math.inf else total >= lower
    return problem, columns
