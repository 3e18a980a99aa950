"""NetGen (Sun et al. 2017) and GenGO (Lu et al. 2008)."""

from optenrich.formulations.netgen.likelihood import Parameters
from optenrich.formulations.netgen.problem import NetGen

__all__ = ["NetGen", "Parameters"]
