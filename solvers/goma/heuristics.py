"""Modules without proof: greedy growth, and local search from many starts."""

import numpy as np

from optenrich.errors import UnsupportedProblemError
from optenrich.formulations.goma import Goma, GomaK
from optenrich.solvers.goma.ascent import ascend
from optenrich.solvers.goma.exact import searcher
from optenrich.solvers.goma.swaps import grow
from optenrich.solvers.run import Proposal, Run


def greedy(problem: Goma | GomaK, run: Run) -> Proposal:
    """Start at the heaviest edge, and keep adding the term that pays most."""
    _check("greedy", problem)
    matrix, linear = problem.network.edge_weights, problem.linear
    row = matrix.max(axis=1).argmax()  # argmax on the whole read-only matrix would copy it
    pair = np.unique([row, matrix[row].argmax()])
    if not matrix[pair[0], pair[-1]] or (isinstance(problem, GomaK) and problem.size == 1):
        pair = linear.argmax(0, keepdims=True)
    if isinstance(problem, GomaK):
        return Proposal(grow(matrix, linear, pair, int(problem.size), 0)[0])
    x = np.zeros(len(matrix))
    x[pair] = 1 / len(pair)
    ascend(matrix, linear / 2, np.arange(len(x)), x)
    return Proposal(np.flatnonzero(x), weights=x[x > 0])


def local_search(problem: Goma | GomaK, run: Run) -> Proposal:
    """Return the module with which the exact search would start."""
    _check("local-search", problem)
    return searcher(problem).start(run)


def _check(solver: str, problem: Goma | GomaK) -> None:
    if isinstance(problem, Goma) and problem.beta != 1:
        raise UnsupportedProblemError(
            f"Solver {solver!r} builds a module from few terms, but above beta = 1 every term "
            "has some weight. Use 'wang'."
        )
