"""Each term's best neighbours, found when first needed and again when many have been removed."""

from typing import TypeAlias

import numpy as np

from optenrich.runtime.arrays import Floats, Ints
from optenrich.runtime.jit import kernel

# For each term: its neighbours, best first; their values; how many are listed (-1: not yet); and
# a value that no unlisted neighbour exceeds.
Lists: TypeAlias = tuple[Ints, Floats, Ints, Floats]


def empty_lists(terms: int, length: int) -> Lists:
    """Make room for the lists of some terms."""
    shape = terms, length
    return np.empty(shape, np.int64), np.empty(shape), np.full(terms, -1), np.empty(terms)


@kernel
def best_neighbours(
    row: Floats, bonus: Floats, term: int, among: Ints, order: Ints, values: Floats
) -> int:
    """List the terms j with the largest row[j] + bonus[j], as many as fit. Return how many."""
    room, count, least = len(order), 0, -np.inf
    if room == 0:
        return 0
    # Neighbouring identifiers are often similar terms, so starting there saves insertions.
    middle = max(0, np.searchsorted(among, term) - room // 2)
    for part in (among[middle:], among[:middle]):
        for other in part:
            value = row[np.uint64(other)] + bonus[np.uint64(other)]
            if value > least and other != term:
                count = min(count + 1, room)
                place = count - 1
                while place > 0 and values[place - 1] < value:
                    order[place], values[place] = order[place - 1], values[place - 1]
                    place -= 1
                order[place], values[place] = other, value
                if count == room:
                    least = values[room - 1]
    return count


@kernel
def relist(matrix: Floats, bonus: Floats, term: int, among: Ints, lists: Lists) -> None:
    """Make one term's list anew."""
    order, values, length, rest = lists
    count = best_neighbours(matrix[term], bonus, term, among, order[term], values[term])
    length[term] = count
    rest[term] = values[term, count - 1] if count < len(among) - 1 else -np.inf
