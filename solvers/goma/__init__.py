"""The built-in solvers of the GOMA problems. Each loads its numerical code on first use."""

import importlib
from collections.abc import Callable
from typing import Any

from optenrich.errors import UnsupportedProblemError
from optenrich.formulations.problem import Problem
from optenrich.runtime import clock
from optenrich.solvers.general import register_general_solvers
from optenrich.solvers.registry import register
from optenrich.solvers.run import Run

MODELS = ("goma", "goma-k")


def _deferred(module: str, name: str) -> Callable[[Any, Run], Any]:
    def call(problem: Problem, run: Run) -> Any:
        with clock.paused():
            function = getattr(importlib.import_module(f"{__name__}.{module}"), name)
        return function(problem, run)

    return call


reduce = _deferred("exact", "reduce")


def _check_backend(backend: str, problem: Problem) -> None:
    if problem.model == "goma-k":
        return
    if problem.parameters["beta"] != 1:
        raise UnsupportedProblemError(
            f"Solver {backend!r} needs a linear model, and the continuous GOMA model has one only "
            "at beta = 1. Use the solver 'wang', or fix the module's size."
        )
    if backend == "cpsat":
        raise UnsupportedProblemError(
            "Solver 'cpsat' takes no continuous variables, which a module of free size needs. "
            "Use 'exact', 'highs', 'cbc' or 'scip', or fix the module's size."
        )


register(
    "exact",
    models=MODELS,
    exact=True,
    description="Reduction, then a branch and bound written for term networks",
)(_deferred("exact", "exact"))
register_general_solvers(MODELS, reduce, _check_backend)
register(
    "wang",
    models=MODELS,
    settings=["iteration"],
    description="The paper's multiplicative iteration; proven optimal where beta >= 2",
)(_deferred("wang", "wang"))
register("relaxation", models=MODELS, description="The convex QP bound, and rounding")(
    _deferred("relaxation", "relaxation")
)
register("greedy", models=MODELS, description="Growth from the best pair, one term at a time")(
    _deferred("heuristics", "greedy")
)
register("local-search", models=MODELS, description="Local moves from many starting terms")(
    _deferred("heuristics", "local_search")
)
register("enumerate", models=MODELS, exact=True, description="Every module of a tiny network")(
    _deferred("enumeration", "enumerate_modules")
)
