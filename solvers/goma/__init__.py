"""The built-in solvers of the GOMA problems. Each loads its numerical code on first use."""

from optenrich.errors import UnsupportedProblemError
from optenrich.formulations.problem import Problem
from optenrich.solvers.general import register_general_solvers
from optenrich.solvers.registry import deferred, register

MODELS = ("goma", "goma-k")

reduce = deferred(f"{__name__}.exact", "reduce")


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
)(deferred(f"{__name__}.exact", "exact"))
register_general_solvers(MODELS, reduce, _check_backend)
register(
    "wang",
    models=MODELS,
    settings=["iteration"],
    description="The paper's multiplicative iteration; proven optimal where beta >= 2",
)(deferred(f"{__name__}.wang", "wang"))
register("relaxation", models=MODELS, description="The convex QP bound, and rounding")(
    deferred(f"{__name__}.relaxation", "relaxation")
)
register("greedy", models=MODELS, description="Growth from the best pair, one term at a time")(
    deferred(f"{__name__}.heuristics", "greedy")
)
register("local-search", models=MODELS, description="Local moves from many starting terms")(
    deferred(f"{__name__}.heuristics", "local_search")
)
register("enumerate", models=MODELS, exact=True, description="Every module of a tiny network")(
    deferred(f"{__name__}.enumeration", "enumerate_modules")
)
