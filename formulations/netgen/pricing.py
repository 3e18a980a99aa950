"""Bounds on a cover from prices on its pairs and rows, and first-order steps that lower them.

Any prices from 0 up to their caps give the bound  constant + sum of max(0, reduced profit),  so a
proof never depends on the steps having converged.
"""

import numpy as np

from optenrich.formulations.netgen.cover import Cover, Iterate
from optenrich.runtime.arrays import Bools, Floats, Indices
from optenrich.runtime.jit import kernel

# The scales of values and prices that are now zero, and the weight of prices against values.
# They were tuned for speed, and cannot make a bound invalid.
_NODE_FLOOR, _TERM_LINK_FLOOR, _EDGE_LINK_FLOOR = 0.1, 0.003, 0.03
_BALANCE = 0.5


def improve_prices(cover: Cover, iterate: Iterate, count: int, depth: float) -> Iterate:
    """Take `count` steps. Terms at zero whose reduced profit is below `-depth` sit them out."""
    spare = -reduced_profits(cover, iterate) - depth
    asleep = (iterate.point == 0) & (spare > 0)
    asleep[len(cover.terms) :] = False
    if not asleep.any():
        return _step(cover, iterate, _step_sizes(cover, iterate), count)
    part, prices, kept = _awake_part(cover, iterate.pair_price, asleep, spare)
    start = iterate._replace(pair_price=prices[kept])
    end = _step(part, start, _step_sizes(part, start), count)
    prices[kept] = end.pair_price
    return end._replace(pair_price=prices)


@kernel
def reduced_profits(cover: Cover, iterate: Iterate) -> Floats:
    """Return each node's profit once every pair and row is paid for at its price."""
    reduced = cover.profit.copy()
    for a in range(len(reduced)):
        for pair in range(cover.pair_start[a], cover.pair_start[a + 1]):
            reduced[a] -= iterate.pair_price[pair]
            reduced[cover.pair_other[pair]] += iterate.pair_price[pair]
    for row in range(len(cover.row_head)):
        reduced[cover.row_head[row]] -= iterate.row_price[row]
        for entry in range(cover.row_start[row], cover.row_start[row + 1]):
            reduced[cover.row_tail[entry]] += iterate.row_price[row]
        if cover.row_centre[row] >= 0:
            extra = cover.row_start[row + 1] - cover.row_start[row] - 1.0
            reduced[cover.row_centre[row]] -= extra * iterate.row_price[row]
    return reduced


@kernel
def _step_sizes(cover: Cover, iterate: Iterate) -> Iterate:
    """Return diagonal steps that keep the iteration stable (Pock and Chambolle 2011).

    Any positive scales for nodes and prices give stable steps. Scaling each by its current size
    keeps the many terms that rest at zero from slowing the few that matter.
    """
    nodes = len(cover.profit)
    scale, load = np.empty(nodes), np.full(nodes, 1e-3)
    for node in range(nodes):
        scale[node] = _NODE_FLOOR + iterate.point[node]
    pair_step, row_step = np.empty(len(cover.pair_cap)), np.empty(len(cover.row_head))
    for a in range(nodes):
        floor = _TERM_LINK_FLOOR if a < len(cover.terms) else _EDGE_LINK_FLOOR
        for pair in range(cover.pair_start[a], cover.pair_start[a + 1]):
            b, cap = cover.pair_other[pair], cover.pair_cap[pair]
            size = _BALANCE * (floor + iterate.pair_price[pair] if cap == np.inf else min(cap, 0.1))
            load[a] += size
            load[b] += size
            pair_step[pair] = size / (scale[a] + scale[b])
    for row in range(len(row_step)):
        stake = abs(cover.profit[cover.row_head[row]]) + 0.3 * load[cover.row_head[row]]
        row_step[row] = _BALANCE * (iterate.row_price[row] + 0.3 * min(stake, 1.0))
    for row in range(len(row_step)):
        head, size = cover.row_head[row], row_step[row]
        load[head] += size
        width = scale[head]
        for entry in range(cover.row_start[row], cover.row_start[row + 1]):
            load[cover.row_tail[entry]] += size
            width += scale[cover.row_tail[entry]]
        if cover.row_centre[row] >= 0:
            extra = cover.row_start[row + 1] - cover.row_start[row] - 1.0
            load[cover.row_centre[row]] += extra * size
            width += extra * scale[cover.row_centre[row]]
        row_step[row] = size / width
    for node in range(nodes):
        scale[node] /= load[node]
    return Iterate(scale, pair_step, row_step)


@kernel
def _step(cover: Cover, anchor: Iterate, step: Iterate, count: int) -> Iterate:
    """Take reflected primal-dual steps, pulled back towards the start (Halpern's iteration)."""
    point, pair_price = anchor.point.copy(), anchor.pair_price.copy()
    row_price = anchor.row_price.copy()
    reduced, ahead = reduced_profits(cover, anchor), np.empty(len(point))
    pair_start, pair_other, pair_cap = cover.pair_start, cover.pair_other, cover.pair_cap
    row_start, row_tail, row_head = cover.row_start, cover.row_tail, cover.row_head
    row_centre = cover.row_centre
    for turn in range(count):
        # Next = new * stepped - old * current + pull * anchor. The last step is a plain one.
        pull = 1 / (turn + 2)
        new, old = 2 * (1 - pull), 1 - pull
        if turn == count - 1:
            new, old, pull = 1.0, 0.0, 0.0
        for node in range(len(point)):
            stepped = min(max(point[node] + step.point[node] * reduced[node], 0.0), 1.0)
            ahead[node] = 2 * stepped - point[node]
            point[node] = new * stepped - old * point[node] + pull * anchor.point[node]
            reduced[node] = cover.profit[node]
        for a in range(len(point)):
            paid, value = 0.0, ahead[a]
            for pair in range(pair_start[a], pair_start[a + 1]):
                b, price = pair_other[pair], pair_price[pair]
                stepped = price + step.pair_price[pair] * (value - ahead[b])
                stepped = min(max(stepped, 0.0), pair_cap[pair])
                price = new * stepped - old * price + pull * anchor.pair_price[pair]
                pair_price[pair] = price
                paid += price
                reduced[b] += price
            reduced[a] -= paid
        for row in range(len(row_head)):
            excess, price = ahead[row_head[row]], row_price[row]
            for entry in range(row_start[row], row_start[row + 1]):
                excess -= ahead[row_tail[entry]]
            centre, extra = row_centre[row], row_start[row + 1] - row_start[row] - 1.0
            if centre >= 0:
                excess += extra * ahead[centre]
            stepped = max(price + step.row_price[row] * excess, 0.0)
            price = new * stepped - old * price + pull * anchor.row_price[row]
            row_price[row] = price
            if price != 0:
                reduced[row_head[row]] -= price
                if centre >= 0:
                    reduced[centre] -= extra * price
                for entry in range(row_start[row], row_start[row + 1]):
                    reduced[row_tail[entry]] += price
    return Iterate(point, pair_price, row_price)


@kernel
def _awake_part(
    cover: Cover, pair_price: Floats, asleep: Bools, spare: Floats
) -> tuple[Cover, Floats, Indices]:
    """Return the cover without its sleeping terms, all pairs' prices, and the pairs that stay.

    A sleeping term's prices are frozen, less half of what it can spare.
    """
    profit, prices = cover.profit.copy(), pair_price.copy()
    pair_start = np.zeros(len(profit) + 1, np.uint32)
    kept, other = np.empty(len(prices), np.uint32), np.empty(len(prices), np.uint32)
    caps = np.empty(len(prices))
    count = 0
    for a in range(len(profit)):
        first, last = cover.pair_start[a], cover.pair_start[a + 1]
        if asleep[a]:
            profit[a], paid = -np.inf, 0.0
            for pair in range(first, last):
                paid += prices[pair] if cover.pair_cap[pair] == np.inf else 0.0
            share = max(0.0, 1 - 0.5 * spare[a] / paid) if paid > 0 else 0.0
        for pair in range(first, last):
            if asleep[a] and cover.pair_cap[pair] == np.inf:
                if paid > 0:
                    prices[pair] *= share
                    profit[cover.pair_other[pair]] += prices[pair]
            else:
                kept[count], other[count], caps[count] = (
                    pair,
                    cover.pair_other[pair],
                    cover.pair_cap[pair],
                )
                count += 1
        pair_start[a + 1] = count
    row_start, row_tail = (
        np.zeros(len(cover.row_start), np.uint32),
        np.empty(len(cover.row_tail) + 1, np.uint32),
    )
    tails = 0
    for row in range(len(cover.row_head)):
        for entry in range(cover.row_start[row], cover.row_start[row + 1]):
            row_tail[tails] = cover.row_tail[entry]
            tails += not asleep[cover.row_tail[entry]]
        row_start[row + 1] = tails
    part = Cover(
        cover.terms,
        cover.constant,
        profit,
        pair_start,
        other[:count],
        caps[:count],
        row_start,
        row_tail[:tails],
        cover.row_head,
        cover.row_centre,
    )
    return part, prices, kept[:count]
