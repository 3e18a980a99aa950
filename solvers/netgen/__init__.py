"""The built-in solvers of NetGen and GenGO."""

from optenrich.solvers.general import Reduction, register_general_solvers

register_general_solvers(("netgen", "gengo"), lambda problem, run: Reduction.identity(problem))
