"""OR-Tools CP-SAT. It takes whole numbers only, so the objective is scaled and rounded up."""

from typing import Any

import numpy as np
import ortools
from ortools.sat.python import cp_model

from optenrich.errors import SolverError, UnsupportedProblemError
from optenrich.formulations.linear import LinearModel
from optenrich.runtime.arrays import Floats, Ints
from optenrich.runtime.worker import Emit
from optenrich.solvers.backends.job import BUILT, Answer, Job

_FINEST_SCALE = 2.0**32
_LARGEST_TOTAL = 2.0**52  # sums stay exact as floats


def solve(backend: str, job: Job, emit: Emit) -> Answer:
    """Solve a job. Coefficients are rounded up, so CP-SAT's bound holds for the true objective."""
    linear = job.model
    if not linear.integral_at_optimum:
        raise UnsupportedProblemError(
            "cpsat takes no continuous variables, and this model needs them. Use highs or cbc."
        )
    total = float(np.abs(linear.objective) @ linear.upper)
    scale = min(_FINEST_SCALE, _LARGEST_TOTAL / max(1.0, total))
    profits = np.ceil(linear.objective * scale).astype(np.int64)
    model = _model(linear, profits, job.start)
    emit(BUILT)

    def unscaled(bound: float) -> float:
        return linear.offset - bound / scale

    class Listener(cp_model.CpSolverSolutionCallback):  # type: ignore[misc]
        def on_solution_callback(self) -> None:
            emit(Answer(_values(self.response_proto)))

    solver = cp_model.CpSolver()
    solver.parameters.max_time_in_seconds = job.remaining
    solver.parameters.random_seed = job.seed
    solver.parameters.log_search_progress = True
    # These models are won by their LP, so CP-SAT gets all of it from the start.
    solver.parameters.num_workers = 1
    solver.parameters.linearization_level = 2
    solver.parameters.add_lp_constraints_lazily = False
    solver.parameters.cp_model_presolve = False
    solver.parameters.cp_model_probing_level = 0
    solver.parameters.symmetry_level = 0
    solver.best_bound_callback = lambda bound: emit(Answer(bound=unscaled(bound)))
    status = solver.solve(model, Listener())

    details = {"backend": f"CP-SAT {ortools.__version__}", "nodes": solver.num_branches}
    if status == cp_model.UNKNOWN:  # its bound field is then unset
        return Answer(reason="time limit", details=details)
    if status not in (cp_model.OPTIMAL, cp_model.FEASIBLE):
        raise SolverError(f"cpsat failed: {solver.status_name(status)} {solver.solution_info()}")
    values = _values(solver.response_proto)
    return Answer(
        values=values,
        bound=unscaled(solver.best_objective_bound),
        reason=None if status == cp_model.OPTIMAL else "time limit",
        rounding=max(0.0, float((profits / scale - linear.objective) @ values)),
        details=details,
    )


def _values(response: Any) -> Floats:
    return np.array(list(response.solution), dtype=float)


def _model(linear: LinearModel, profits: Ints, start: Floats | None) -> Any:
    model = cp_model.CpModel()
    proto = model.proto
    for upper in linear.upper.astype(np.int64).tolist():
        proto.variables.add().domain.extend((0, upper))
    starts, columns = linear.matrix.indptr.tolist(), linear.matrix.indices.tolist()
    values = linear.matrix.data.astype(np.int64).tolist()
    limits = np.clip([linear.row_lower, linear.row_upper], -_LARGEST_TOTAL, _LARGEST_TOTAL)
    for row, domain in enumerate(limits.astype(np.int64).T.tolist()):
        constraint = proto.constraints.add().linear
        constraint.vars.extend(columns[starts[row] : starts[row + 1]])
        constraint.coeffs.extend(values[starts[row] : starts[row + 1]])
        constraint.domain.extend(domain)
    proto.objective.vars.extend(range(len(profits)))
    proto.objective.coeffs.extend((-profits).tolist())
    if start is not None:
        proto.solution_hint.vars.extend(range(len(start)))
        proto.solution_hint.values.extend(np.rint(start).astype(np.int64).tolist())
    return model
