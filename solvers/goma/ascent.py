"""Local ascent of  x'Wx + 2h'x  on the simplex, by moving weight between two terms at a time."""

import numpy as np

from optenrich.runtime.arrays import Floats, Ints
from optenrich.runtime.jit import kernel

WORK = 50_000_000  # entries that one ascent may visit


@kernel
def ascend(matrix: Floats, half: Floats, among: Ints, x: Floats) -> tuple[float, float]:
    """Move x, which is aligned with `among`, to a KKT point.

    Return its value, and the most that its tangent plane allows: a bound if the face is concave.
    """
    size = len(among)
    slope, held = np.empty(size), np.empty(size, np.int64)
    value, promise, work, tolerance = 0.0, 0.0, 0, 1e-3
    while True:
        count = 0
        for a in range(size):
            slope[a] = half[among[a]]
        for b in range(size):
            if x[b] > 0:
                held[count] = b
                count += 1
                row = matrix[among[b]]
                for a in range(size):
                    slope[a] += x[b] * row[np.uint64(among[a])]
        level, value, top = 0.0, 0.0, 0
        for b in held[:count]:
            level += x[b] * slope[b]
            value += x[b] * (slope[b] + half[among[b]])
        for a in range(size):
            if slope[a] > slope[top]:
                top = a
        promise, work = 2 * (slope[top] - level), work + count * size + 100
        if promise <= 1e-12 * value or work > WORK:
            return value, value + max(promise, 0.0)
        if x[top] == 0:
            held[count] = top
            count += 1
        elif promise < 4 * tolerance * value:
            tolerance *= 1e-4
        tolerance = max(1e-14, min(tolerance, 0.1 * promise / max(value, 1e-300)))
        work += _balance(matrix, among, held[:count], x, slope, tolerance * value)


@kernel
def _balance(
    matrix: Floats, among: Ints, held: Ints, x: Floats, slope: Floats, tolerance: float
) -> int:
    """Level the slopes of some terms, emptying those that stay behind. Return the work done."""
    for step in range(1000):
        gainer, loser = held[0], -1
        for a in held:
            if slope[a] > slope[gainer]:
                gainer = a
            if x[a] > 0 and (loser < 0 or slope[a] < slope[loser]):
                loser = a
        difference = slope[gainer] - slope[loser]
        if difference <= tolerance:
            return step * len(held)
        up, down = matrix[among[gainer]], matrix[among[loser]]
        moved = min(x[loser], difference / (2 * up[among[loser]]))
        x[gainer] += moved
        x[loser] -= moved
        for a in held:
            slope[a] += moved * (up[among[a]] - down[among[a]])
    return 1000 * len(held)
