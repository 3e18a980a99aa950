"""The Lagrangian bound on a module of k terms.

Split each edge's 2 w_ij between its ends, as B_ij + B_ji. Term i then contributes at most
r_i = c_i + (the k-1 largest of row i of B), and a module at most the k largest r_i.
"""

import numpy as np

from optenrich.runtime.arrays import Bools, Floats, Ints
from optenrich.runtime.jit import kernel


@kernel
def _repick(row: Floats, picks: Ints, picked: Bools) -> float:
    """Make `picks` the largest entries of a row, and return their sum. Quick if few change."""
    low, least = 0, np.inf
    for place in range(len(picks)):
        if row[picks[place]] < least:
            low, least = place, row[picks[place]]
    for other in range(len(row)):
        if row[other] > least and not picked[other]:
            picked[picks[low]], picked[other], picks[low] = False, True, other
            least = np.inf
            for place in range(len(picks)):
                if row[picks[place]] < least:
                    low, least = place, row[picks[place]]
    total = 0.0
    for pick in picks:
        total += row[pick]
    return total


@kernel
def descend(
    split: Floats, linear: Floats, picks: Ints, target: float, pace: float, steps: int
) -> tuple[float, Floats, Floats, Ints, float]:
    """Lower the bound towards a target with Polyak steps, changing `split` and `picks`.

    `split` is B with -inf on its diagonal, and `picks` holds the k-1 largest columns of each row.
    Return the best bound, those with each term in and with it out, the best k rows, and the pace.
    """
    terms, size = len(linear), picks.shape[1] + 1
    picked, rating = np.zeros((terms, terms), np.bool_), linear.copy()
    for i in range(terms):
        for j in picks[i]:
            picked[i, j] = True
            rating[i] += split[i, j]
    stale, leading = np.zeros(terms, np.bool_), np.zeros(terms, np.bool_)
    leaders, best_leaders = np.arange(size), np.arange(size)
    leading[:size] = True
    with_term, without_term = np.full(terms, np.inf), np.full(terms, np.inf)
    best, idle = np.inf, 0
    for _ in range(steps):
        # A stale rating is too high, if anything, so only those of leaders need refreshing.
        refreshed = True
        while refreshed:
            bound, refreshed = _repick(rating, leaders, leading), False
            for i in leaders:
                if stale[i]:
                    rating[i] = linear[i] + _repick(split[i], picks[i], picked[i])
                    stale[i], refreshed = False, True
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
                    rating[j] += step
                    stale[i] = stale[j] = True
    return best, with_term, without_term, best_leaders, pace


PATIENCE = 10
