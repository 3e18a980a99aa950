"""For each term, a bound on the modules of k terms that hold it."""

import numpy as np

from optenrich.runtime.arrays import Floats, Ints
from optenrich.solvers.run import Run

_CHUNK = 100_000  # entries that are partitioned at a time


def ceilings(matrix: Floats, linear: Floats, among: Ints, size: int, run: Run) -> Floats:
    """Return  c_i + top_{k-1} over j of (2 w_ij + c_j + top_{k-2}(W_j)),  within ascending `among`.

    Ceilings that there was no time for are infinite.
    """
    others = _row_tops(matrix, among, np.zeros(len(among)), size - 2, run)
    return ceilings_given(matrix, linear[among], among, size, others, run)


def ceilings_given(
    matrix: Floats, linear: Floats, among: Ints, size: int, others: Floats, run: Run
) -> Floats:
    """The same from c and top_{k-2}(B_j) for each of `among`, where B is any split of 2W."""
    return linear + 2 * _row_tops(matrix, among, (linear + others) / 2, size - 1, run)


def _row_tops(matrix: Floats, among: Ints, bonus: Floats, count: int, run: Run) -> Floats:
    """Sum, for each i, the `count` largest of  w_ij + bonus_j  over the other j."""
    if count < 1:
        return np.zeros(len(among))
    sums, height = np.full(len(among), np.inf), max(1, _CHUNK // len(among))
    for first in range(0, len(among), height):
        if first and run.expired():
            break
        rows = matrix[among[first : first + height]]
        rows = (rows if len(among) == len(matrix) else rows.take(among, axis=1)) + bonus
        np.fill_diagonal(rows[:, first:], -np.inf)
        rows.partition(-count, axis=1)
        sums[first : first + height] = rows[:, -count:].sum(axis=1)
    return sums
