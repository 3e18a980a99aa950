"""The general solvers: reduce, linearise, hand the model to a back end, and map the answer back."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from optenrich.formulations.problem import Problem
from optenrich.runtime.arrays import Floats, Ints
from optenrich.solvers.backends import BACKENDS, solve_model
from optenrich.solvers.registry import register
from optenrich.solvers.run import Proposal, Run


@dataclass(frozen=True, eq=False)
class Reduction:
    """A smaller problem that holds an optimum of the original, with the same scores.

    Attributes
    ----------
    kernel
        The smaller problem.
    terms
        For each of the kernel's terms, its position in the original problem.
    incumbent, weights
        The best selection known, as positions in the kernel.
    bound
        A valid bound on the optimum.
    """

    kernel: Problem
    terms: Ints
    incumbent: Ints
    weights: Floats | None
    bound: float

    @classmethod
    def identity(cls, problem: Problem) -> "Reduction":
        """Reduce nothing."""
        incumbent, bound = problem.fallback()
        return cls(problem, np.arange(len(problem.terms)), incumbent, None, bound)


Reducer = Callable[[Any, Run], Reduction]


def solve_kernel(
    backend: str, reduction: Reduction, run: Run, *, warm_start: bool = True
) -> Proposal:
    """Solve a reduction's kernel with a back end. The answer is never below the incumbent."""
    kernel, bound = reduction.kernel, reduction.bound
    chosen, weights = reduction.incumbent, reduction.weights
    best = kernel.score(chosen, weights)
    run.record(best, bound)
    details: dict[str, Any] = {"kernel_terms": len(kernel.terms)}
    if not kernel.terms:
        return Proposal([], best, details=details)
    if run.expired():
        return Proposal(reduction.terms[chosen], bound, weights, details=details)

    with run.phase("build"):
        linear = kernel.linearise(run.options.formulation)
        start = linear.encode(chosen, weights) if warm_start else None
    answer = solve_model(backend, linear.model, run, start=start)
    if answer.values is not None:
        found = linear.decode(answer.values)
        if kernel.score(*found) >= best:
            chosen, weights = found
    return Proposal(
        reduction.terms[chosen],
        min(bound, answer.bound),
        weights,
        answer.reason,
        answer.rounding,
        details | answer.details,
    )


def register_general_solvers(
    models: Iterable[str], reduce: Reducer, check: Callable[[str, Any], None] | None = None
) -> None:
    """Register every back end for some models.

    `check(backend, problem)` may raise `UnsupportedProblemError` before any work is done.
    """
    models = tuple(models)
    for backend, description in BACKENDS.items():

        def general(problem: Problem, run: Run, backend: str = backend) -> Proposal:
            if check:
                check(backend, problem)
            if not run.options.presolve:
                return solve_kernel(backend, Reduction.identity(problem), run, warm_start=False)
            with run.phase("reduce"):
                reduction = reduce(problem, run)
            return solve_kernel(backend, reduction, run, warm_start=run.options.warm_start)

        register(backend, models=models, exact=True, description=description)(general)
