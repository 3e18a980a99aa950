"""The built-in solvers of NetGen and GenGO. Each loads its numerical code on first use."""

from optenrich.solvers.general import register_general_solvers
from optenrich.solvers.registry import deferred, register

MODELS = ("netgen", "gengo")
RULES = ("duplicates", "closure", "prices", "reduced-costs", "cuts")

reduce = deferred(f"{__name__}.exact", "reduce")

register(
    "exact",
    models=MODELS,
    exact=True,
    settings=("cutoff", "start", "rules"),
    description="The reduction cascade, then branch and cut",
)(deferred(f"{__name__}.exact", "exact"))
register_general_solvers(MODELS, reduce)
for _name, _function, _description in (
    ("relaxation", "relaxation", "The LP bound, and rounding"),
    ("greedy", "greedy", "The paper's greedy, step for step"),
    ("local-search", "local_search", "Annealing, guided by approximate LP prices"),
):
    register(_name, models=MODELS, description=_description)(
        deferred(f"{__name__}.{_function}", _function)
    )
register("enumerate", models=MODELS, exact=True, description="Every selection of a few terms")(
    deferred(f"{__name__}.enumeration", "enumerate_selections")
)
