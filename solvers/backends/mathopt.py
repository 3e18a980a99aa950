"""HiGHS and SCIP, through OR-Tools MathOpt."""

import datetime
from collections.abc import Sequence
from typing import Any

import numpy as np
import ortools
from ortools.math_opt import model_pb2
from ortools.math_opt.python import mathopt

from optenrich.errors import SolverError
from optenrich.formulations.linear import LinearModel
from optenrich.runtime.worker import Emit
from optenrich.solvers.backends.job import BUILT, Answer, Job

_TYPES = {"highs": mathopt.SolverType.HIGHS, "scip": mathopt.SolverType.GSCIP}
_NAMES = {"highs": "HiGHS", "scip": "SCIP"}
_ABSOLUTE_GAP = 2e-7


def solve(backend: str, job: Job, emit: Emit) -> Answer:
    """Solve a job."""
    model = mathopt.Model.from_model_proto(_proto(job.model))
    columns = list(model.variables())
    hints = []
    if job.start is not None:
        hints = [mathopt.SolutionHint(dict(zip(columns, job.start.tolist(), strict=True)))]
    emit(BUILT)

    def log(lines: Sequence[str]) -> None:
        print(*lines, sep="\n", flush=True)  # noqa: T201 (a worker's output is the run's log)

    try:
        result = mathopt.solve(
            model,
            _TYPES[backend],
            params=_parameters(backend, job),
            model_params=mathopt.ModelSolveParameters(solution_hints=hints),
            msg_cb=log,
        )
    except AttributeError as error:  # how MathOpt reports a solver's own error
        raise SolverError(f"{backend} failed: {error.__context__ or error}") from error

    reasons = mathopt.TerminationReason
    ending = result.termination
    if ending.reason not in (reasons.OPTIMAL, reasons.FEASIBLE, reasons.NO_SOLUTION_FOUND):
        raise SolverError(f"{backend} failed: {ending.reason.name.lower()} {ending.detail}")
    found = result.has_primal_feasible_solution()
    return Answer(
        values=np.array(result.variable_values(columns)) if found else None,
        bound=ending.objective_bounds.dual_bound + job.model.offset,
        reason=None if ending.reason == reasons.OPTIMAL else "time limit",
        details={
            "backend": f"{_NAMES[backend]} in OR-Tools {ortools.__version__}",
            "nodes": result.solve_stats.node_count,
        },
    )


def _parameters(backend: str, job: Job) -> Any:
    parameters = mathopt.SolveParameters(
        time_limit=datetime.timedelta(seconds=job.remaining),
        relative_gap_tolerance=0.0,
        absolute_gap_tolerance=_ABSOLUTE_GAP,
        random_seed=job.seed,
    )
    # At the default 1e-6, slack in the rows lifts the bound out of reach of the rescored answer.
    if backend == "highs":
        parameters.highs.int_options["threads"] = 1
        parameters.highs.double_options["mip_feasibility_tolerance"] = 1e-8
    else:
        parameters.gscip.real_params["numerics/feastol"] = 1e-8
    return parameters


def _proto(model: LinearModel) -> Any:
    rows, columns = model.matrix.shape
    proto = model_pb2.ModelProto()
    proto.variables.ids.extend(range(columns))
    proto.variables.lower_bounds.extend([0.0] * columns)
    proto.variables.upper_bounds.extend(model.upper.tolist())
    proto.variables.integers.extend(model.integer.tolist())
    proto.objective.maximize = True
    priced = np.flatnonzero(model.objective)
    proto.objective.linear_coefficients.ids.extend(priced.tolist())
    proto.objective.linear_coefficients.values.extend(model.objective[priced].tolist())
    proto.linear_constraints.ids.extend(range(rows))
    proto.linear_constraints.lower_bounds.extend(model.row_lower.tolist())
    proto.linear_constraints.upper_bounds.extend(model.row_upper.tolist())
    entries = model.matrix.sorted_indices().tocoo()
    proto.linear_constraint_matrix.row_ids.extend(entries.row.tolist())
    proto.linear_constraint_matrix.column_ids.extend(entries.col.tolist())
    proto.linear_constraint_matrix.coefficients.extend(entries.data.tolist())
    return proto
