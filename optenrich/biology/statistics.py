"""The hypergeometric test and corrections for many tests, in logarithms so nothing underflows."""

import math
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from optenrich.runtime.arrays import Floats, Ints


@lru_cache(maxsize=4)
def _log_factorials(bits: int) -> Floats:
    """Return log(n!) for every n below 2**bits. This spares importing scipy.special."""
    return np.fromiter(map(math.lgamma, range(1, 2**bits + 1)), float)


def _log_mass(hits: Ints, size: Ints, listed: Ints, universe: Ints) -> Floats:
    table = _log_factorials(int(universe.max(initial=0)).bit_length())

    def choose(n: Ints, k: Ints) -> Floats:
        return np.asarray(table[n] - table[k] - table[n - k])

    return choose(size, hits) + choose(universe - size, listed - hits) - choose(universe, listed)


def _log_falling_tail(hits: Ints, size: Ints, listed: Ints, universe: Ints) -> Floats:
    """Sum the tail from a point past the mode, where each mass is below the one before."""
    total = np.ones(len(hits))
    rows, term = np.arange(len(hits)), total.copy()
    inside, drawn, above = (size - hits) * 1.0, (listed - hits) * 1.0, hits + 1.0
    rest = universe - size - listed + above
    while len(rows):
        for _ in range(8):
            term *= inside * drawn / (above * rest)
            total[rows] += term
            inside, drawn, above, rest = inside - 1, drawn - 1, above + 1, rest + 1
        live = term > 1e-17
        rows, term = rows[live], term[live]
        inside, drawn, above, rest = inside[live], drawn[live], above[live], rest[live]
    return _log_mass(hits, size, listed, universe) + np.log(total)


def log_hypergeometric_tail(
    hits: ArrayLike, size: ArrayLike, listed: ArrayLike, universe: ArrayLike
) -> Floats:
    """Return the natural logarithm of P[X >= hits]. The arguments broadcast.

    X counts the genes of a term of `size` genes among `listed` genes drawn from `universe`.
    """
    arrays = np.broadcast_arrays(*(np.asarray(a, np.int64) for a in (hits, size, listed, universe)))
    k, m, n, total = (array.ravel() for array in arrays)
    if np.any((np.minimum(m, n) < 0) | (np.maximum(m, n) > total)):
        raise ValueError("A term and a list must each hold between none and all of the universe.")
    result = np.where(k > np.minimum(m, n), -np.inf, 0.0)
    uncertain = (k > np.maximum(0, m + n - total)) & (k <= np.minimum(m, n))
    past_mode = k * (total + 2) > (m + 1) * (n + 1)
    up, down = np.flatnonzero(uncertain & past_mode), np.flatnonzero(uncertain & ~past_mode)
    result[up] = _log_falling_tail(k[up], m[up], n[up], total[up])
    # X < hits exactly when more than listed - hits of the drawn genes lie outside the term.
    outside = _log_falling_tail((n - k + 1)[down], (total - m)[down], n[down], total[down])
    result[down] = np.log1p(-np.exp(outside))
    return result.reshape(arrays[0].shape)


def bonferroni(log_p: ArrayLike, tests: int) -> Floats:
    """Adjust log p-values to hold the family-wise error rate over `tests` tests."""
    adjusted: Floats = np.minimum(np.asarray(log_p, float) + math.log(max(tests, 1)), 0.0)
    return adjusted


def benjamini_hochberg(log_p: ArrayLike) -> Floats:
    """Adjust the log p-values of all tests made to hold the false discovery rate."""
    values = np.asarray(log_p, float)
    order = np.argsort(values)[::-1]
    ranks = np.arange(len(values), 0, -1)
    adjusted = np.empty_like(values)
    adjusted[order] = np.minimum.accumulate(values[order] + np.log(len(values) / ranks))
    return adjusted
