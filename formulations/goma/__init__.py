"""GOMA's term network and its two module problems (Huang et al. 2013)."""

from optenrich.formulations.goma.network import MAX_TERMS, TermNetwork
from optenrich.formulations.goma.problem import DEFAULT_LAMBDA, Goma, GomaK, ModuleProblem

__all__ = ["DEFAULT_LAMBDA", "MAX_TERMS", "Goma", "GomaK", "ModuleProblem", "TermNetwork"]
