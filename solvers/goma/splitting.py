"""The Lagrangian bound on a module of k terms.

Split each edge's 2 w_ij between its ends, as B_ij + B_ji. Term i then contributes at most its
rating, c_i + (the k-1 largest of row i of B), and a module at most the k largest ratings.
"""

from typing import NamedTuple

import numpy as np

from optenrich.runtime.arrays import Bools, Floats, Ints
from optenrich.runtime.jit import kernel

PACE = 1.5  # the first Polyak step, as a multiple of the gap
PATIENCE = 10  # steps without a better bound before the pace slows
STEPS = 40
_WORK = 100_000_000  # about how many entries one descent may visit
_CHUNK = 100_000  # entries that are partitioned at a time


class Bounds(NamedTuple):
    """Bounds on all modules, on those with and without each term, and the k best-rated terms."""

    overall: float
    with_term: Floats
    without_term: Floats
    leaders: Ints


class Split:
    """B among some terms, with each row's k-1 largest entries."""

    def __init__(self, matrix: Floats, terms: Ints, size: int, *, overwrite: bool = False) -> None:
        """Start from part of W or of another B, whose memory it takes if `overwrite` is set."""
        count = len(terms)
        flat = matrix.reshape(-1)[: count**2] if overwrite else np.empty(count**2)
        _gather(matrix, terms, flat)
        self.matrix, self.pace = flat.reshape(count, count), PACE
        chunks = np.array_split(self.matrix, 1 + count**2 // _CHUNK)
        picks = np.vstack([part.argpartition(1 - size)[:, 1 - size :].copy() for part in chunks])
        picked, rows = np.zeros((count, count), bool), np.arange(count)[:, None]
        picked[rows, picks] = True
        # A stale row's picks are out of date, and its sum is too high, if anything.
        self._sums, self._stale = self.matrix[rows, picks].sum(axis=1), np.zeros(count, bool)
        self._picks, self._picked = picks, picked

    def remove(self, terms: Ints) -> None:
        """Let no row pick these terms. Their own coefficients c must be -inf from now on."""
        self.matrix[:, terms] = -np.inf
        self._stale |= self._picked[:, terms].any(axis=1)

    def tops_but_one(self) -> Floats:
        """Return the sum of each row's k-2 largest entries."""
        _refresh(self.matrix, self._picks, self._picked, self._sums, self._stale)
        tops: Floats = self._sums - np.take_along_axis(self.matrix, self._picks, axis=1).min(axis=1)
        return tops

    def descend(self, linear: Floats, target: float) -> Bounds:
        """Lower the bound towards a target, for a short while."""
        size = self._picks.shape[1] + 1
        steps = min(STEPS, max(2, _WORK // (size * (len(linear) + 50 * size))))
        state = self.matrix, self._picks, self._picked, self._sums, self._stale
        found = _descend(*state, linear, target, self.pace, steps)
        self.pace = found[4]
        return Bounds(*found[:4])


@kernel
def _gather(matrix: Floats, terms: Ints, flat: Floats) -> None:
    """Copy a block, with -inf on its diagonal. With ascending terms, `flat` may be `matrix`."""
    for a in range(len(terms)):
        source, target = matrix[terms[a]], flat[a * len(terms) : (a + 1) * len(terms)]
        for b in range(len(terms)):
            target[b] = source[np.uint64(terms[b])]
        target[a] = -np.inf


@kernel
def _sift(row: Floats, heap: Ints, place: int | np.int64) -> None:
    """Sink one column of a heap whose root is the column with the least entry."""
    column = heap[place]
    while 2 * place + 1 < len(heap):
        child = 2 * place + 1
        if child + 1 < len(heap) and row[heap[child + 1]] < row[heap[child]]:
            child += 1
        if row[heap[child]] >= row[column]:
            break
        heap[place], place = heap[child], child
    heap[place] = column


@kernel
def _repick(row: Floats, picks: Ints, picked: Bools) -> float:
    """Make `picks` the largest entries of a row, and return their sum. Quick if few change."""
    for place in range(len(picks) // 2 - 1, -1, -1):
        _sift(row, picks, place)
    least = row[picks[0]]
    for other in range(len(row)):
        if row[other] > least and not picked[other]:
            picked[picks[0]], picked[other], picks[0] = False, True, other
            _sift(row, picks, np.int64(0))
            least = row[picks[0]]
    total = 0.0
    for pick in picks:
        total += row[pick]
    return total


@kernel
def _refresh(split: Floats, picks: Ints, picked: Bools, sums: Floats, stale: Bools) -> None:
    for i in range(len(sums)):
        if stale[i]:
            sums[i], stale[i] = _repick(split[i], picks[i], picked[i]), False


@kernel
def _descend(
    split: Floats,
    picks: Ints,
    picked: Bools,
    sums: Floats,
    stale: Bools,
    linear: Floats,
    target: float,
    pace: float,
    steps: int,
) -> tuple[float, Floats, Floats, Ints, float]:
    """Where a leader picks a term that does not pick it back, move the edge to the other end."""
    terms, size = len(linear), picks.shape[1] + 1
    rating, leading = np.empty(terms), np.zeros(terms, np.bool_)
    with_term, without_term = np.empty(terms), np.empty(terms)
    leaders, best_leaders = np.empty(size, np.int64), np.empty(size, np.int64)
    for i in range(terms):
        rating[i], with_term[i], without_term[i] = linear[i] + sums[i], np.inf, np.inf
    for i in range(size):
        leaders[i], leading[i] = i, True
    best, idle = np.inf, 0
    for _ in range(steps):
        refreshed = True
        while refreshed:
            bound, refreshed = _repick(rating, leaders, leading), False
            for i in leaders:
                if stale[i]:
                    sums[i] = _repick(split[i], picks[i], picked[i])
                    rating[i], stale[i], refreshed = linear[i] + sums[i], False, True
        last, runner_up, disputes = np.inf, -np.inf, 0
        for i in leaders:
            last = min(last, rating[i])
            for j in picks[i]:
                disputes += not (leading[j] and picked[j, i])
        for i in range(terms):
            with_term[i] = min(with_term[i], bound + min(0.0, rating[i] - last))
            if not leading[i]:
                runner_up = max(runner_up, rating[i])
        for i in leaders:
            without_term[i] = min(without_term[i], bound - rating[i] + runner_up)
        idle += 1
        if bound < best:
            best, idle = bound, 0
            for place in range(size):
                best_leaders[place] = leaders[place]
        if bound <= target or disputes == 0:
            break
        if idle >= PATIENCE:
            pace, idle = pace * 0.7, 0
        step = pace * (bound - target + 1e-9) / disputes
        for i in leaders:
            for j in picks[i]:
                if not (leading[j] and picked[j, i]):
                    split[i, j] -= step
                    split[j, i] += step
                    sums[j] += step
                    rating[j] += step
                    stale[i] = stale[j] = True
    return best, with_term, without_term, best_leaders, pace
