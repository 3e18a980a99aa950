"""Shrink a cover once some of its nodes are decided, carrying the prices over."""

import numpy as np

from optenrich.formulations.netgen.cover import FREE, IN, NO_CENTRE, OUT, Cover, Iterate
from optenrich.runtime.arrays import Floats, Index, Indices, Ints
from optenrich.runtime.jit import kernel

_IDLE_SLACK = 0.2  # an unpriced cut with this much slack is dropped


def contract(cover: Cover, iterate: Iterate, state: Ints) -> tuple[Cover, Iterate]:
    """Fix each term whose state is IN or OUT, and merge the nodes that are then equal."""
    terms = cover.terms[state == FREE]
    image, start, tails = _merge_nodes(cover, state)
    nodes = len(terms) + len(start) - 1
    constant, profit, point, pair_start, other, caps, pair_price = _map_pairs(
        cover, iterate, image, nodes
    )
    start, tails, heads, centres, row_price = _map_rows(cover, iterate, image, nodes, start, tails)
    smaller = Cover(terms, constant, profit, pair_start, other, caps, start, tails, heads, centres)
    return smaller, Iterate(point, pair_price, row_price)


@kernel
def _merge_nodes(cover: Cover, state: Ints) -> tuple[Ints, Indices, Indices]:
    """Return each node's new number, or IN or OUT, and the rows that define the new nodes."""
    count, nodes = len(cover.terms), len(cover.profit)
    image = np.empty(nodes, np.int64)
    free = 0
    for term in range(count):
        image[term] = free if state[term] == FREE else state[term]
        free += state[term] == FREE
    start = np.zeros(nodes - count + 1, np.uint32)
    tails = np.empty(len(cover.row_tail), np.uint32)
    seen = np.full(nodes, -1, np.int64)
    slots = 16
    while slots < 2 * nodes:
        slots *= 2
    table = np.full(slots, -1, np.int64)  # the new rows, by a hash of their tails
    rows = 0
    for row in range(nodes - count):
        first = end = np.int64(start[rows])
        code, certain = 0, False
        for entry in range(cover.row_start[row], cover.row_start[row + 1]):
            tail = image[cover.row_tail[entry]]
            certain |= tail == IN
            if tail >= 0 and seen[tail] != row:
                seen[tail] = row
                tails[end] = tail
                end += 1
                code += ((tail + 1) * (tail + 7919) * 2654435761) >> 11
        if certain or end - first < 2:
            image[count + row] = IN if certain else OUT if end == first else np.int64(tails[first])
            continue
        slot = code & (slots - 1)
        while table[slot] >= 0 and not _same(start, tails, table[slot], end - first, seen, row):
            slot = (slot + 1) & (slots - 1)
        if table[slot] < 0:
            table[slot] = rows
            rows += 1
            start[rows] = end
        image[count + row] = free + table[slot]
    return image, start[: rows + 1], tails[: start[rows]]


@kernel
def _map_pairs(
    cover: Cover, iterate: Iterate, image: Ints, nodes: int
) -> tuple[float, Floats, Floats, Indices, Indices, Floats, Floats]:
    """Return the constant, profits, point, and pairs with their prices, on the new nodes."""
    constant, profit, point = cover.constant, np.zeros(nodes), np.zeros(nodes)
    for old in range(len(image) - 1, -1, -1):
        if image[old] >= 0:
            profit[image[old]] += cover.profit[old]
            point[image[old]] = iterate.point[old]
        elif image[old] == IN:
            constant += cover.profit[old]

    # Chain the surviving pairs by their lower end, then join those with the same two ends.
    total = len(cover.pair_other)
    latest, earlier = np.full(nodes, -1, np.int64), np.empty(total, np.int64)
    upper, price = np.empty(total, np.int64), np.empty(total)
    for old in range(len(image)):
        a = image[old]
        if a == OUT:
            continue
        for pair in range(cover.pair_start[old], cover.pair_start[old + 1]):
            b, cap = image[cover.pair_other[pair]], cover.pair_cap[pair]
            if b == IN or b == a:
                continue
            if a == IN:
                constant -= cap
                if b != OUT:
                    profit[b] += cap
            elif b == OUT:
                profit[a] -= cap
            else:
                price[pair], upper[pair] = iterate.pair_price[pair], max(a, b)
                if b < a:  # max(0, a - b) = max(0, b - a) + a - b
                    profit[a] -= cap
                    profit[b] += cap
                    price[pair] = cap - price[pair]
                earlier[pair], latest[min(a, b)] = latest[min(a, b)], pair
    start, other = np.zeros(nodes + 1, np.uint32), np.empty(total, np.uint32)
    caps, prices = np.zeros(total), np.zeros(total)
    place = np.full(nodes, -1, np.int64)
    count = 0
    for a in range(nodes):
        pair = latest[a]
        while pair >= 0:
            b = upper[pair]
            if place[b] < start[a]:
                place[b], other[count] = count, b
                count += 1
            caps[place[b]] += cover.pair_cap[pair]
            prices[place[b]] += price[pair]
            pair = earlier[pair]
        start[a + 1] = count
    return constant, profit, point, start, other[:count], caps[:count], prices[:count]


@kernel
def _map_rows(
    cover: Cover, iterate: Iterate, image: Ints, nodes: int, start: Indices, tails: Indices
) -> tuple[Indices, Indices, Indices, Ints, Floats]:
    """Append the cuts that still bind to the new defining rows, and price both."""
    rows = len(start) - 1
    count, defining = nodes - rows, len(cover.profit) - len(cover.terms)
    room = rows + len(cover.row_head) - defining
    row_start, row_head = np.zeros(room + 1, np.uint32), np.empty(room, np.uint32)
    row_tail = np.empty(len(tails) + len(cover.row_tail) - cover.row_start[defining], np.uint32)
    row_centre, prices = np.full(room, NO_CENTRE, np.int64), np.zeros(room)
    for entry in range(len(tails)):
        row_tail[entry] = tails[entry]
    for row in range(rows):
        row_start[row + 1], row_head[row] = start[row + 1], count + row

    seen = np.full(nodes, -1, np.int64)
    latest, earlier = np.full(nodes, -1, np.int64), np.full(room, -1, np.int64)  # rows by head
    for row in range(rows):
        latest[count + row] = row
    for row in range(len(cover.row_head)):
        head, price = image[cover.row_head[row]], iterate.row_price[row]
        if row < defining and head >= count:
            prices[head - count] += price
        if row < defining or head < 0:
            continue
        first = end = np.int64(row_start[rows])
        centre = image[cover.row_centre[row]] if cover.row_centre[row] >= 0 else NO_CENTRE
        slack, certain = -iterate.point[cover.row_head[row]], False
        for entry in range(cover.row_start[row], cover.row_start[row + 1]):
            tail = image[cover.row_tail[entry]]
            slack += iterate.point[cover.row_tail[entry]]
            certain |= tail == IN or tail == head
            if tail >= 0 and tail != centre and seen[tail] != row:
                seen[tail], row_tail[end] = row, tail
                end += 1
        if certain or end == first or (centre < 0 and price == 0 and slack > _IDLE_SLACK):
            continue
        twin = latest[head]
        while twin >= 0 and not (
            row_centre[twin] == centre and _same(row_start, row_tail, twin, end - first, seen, row)
        ):
            twin = earlier[twin]
        if twin < 0:
            twin, earlier[rows], latest[head] = rows, latest[head], rows
            row_head[rows], row_centre[rows], row_start[rows + 1] = head, centre, end
            rows += 1
        prices[twin] += price
    row_tail = row_tail[: row_start[rows]]
    return row_start[: rows + 1], row_tail, row_head[:rows], row_centre[:rows], prices[:rows]


@kernel
def _same(start: Indices, tails: Indices, row: int, length: Index, seen: Ints, mark: int) -> bool:
    """Tell whether a row's tails are exactly the `length` nodes that carry the mark."""
    if start[row + 1] - start[row] != length:
        return False
    for entry in range(start[row], start[row + 1]):  # noqa: SIM110 (numba has no generators)
        if seen[tails[entry]] != mark:
            return False
    return True
