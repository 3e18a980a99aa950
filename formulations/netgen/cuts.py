"""Rows that cut fractional points off a cover's linear relaxation.

A node is an OR over a set of terms. If other nodes' sets together hold that set, then the node is
at most their sum. The tight form's two rows for a reached gene are the extremes: all genes, or all
terms. The mixtures between them close most of the remaining gap on long gene lists.
"""

import numpy as np

from optenrich.formulations.netgen.cover import NO_CENTRE, Cover, Iterate
from optenrich.runtime.arrays import Floats, Index, Indices, Ints
from optenrich.runtime.jit import kernel

_TRACE = 0.005  # values below this count as zero
_LEAST_VIOLATION = 0.02
_BARGAINS = 8  # how many each term offers to the nodes above it
_FAIR_LENGTH = 100  # a longer row must be worth more, in proportion


def add_cuts(
    cover: Cover, iterate: Iterate, reduced: Floats, least_worth: float
) -> tuple[Cover, Iterate]:
    """Add, for each node, a violated row that could lower the bound by `least_worth` or more."""
    incentive = np.maximum(reduced, 0) + np.bincount(
        cover.row_head, iterate.row_price, len(reduced)
    )
    point = iterate.point
    start, support, total, width = _supports(cover, point)
    needed = least_worth * np.maximum(1, width / _FAIR_LENGTH) / (incentive + 1e-12)
    room = point - np.maximum(needed, _LEAST_VIOLATION)
    # A bargain is a node that is worth less than the sum of its terms.
    bargains = np.flatnonzero(point < np.minimum(total, 1) - _LEAST_VIOLATION)
    bargains = bargains[np.argsort((point - total)[bargains], kind="stable")]
    ends, tails, heads = _separate(cover, point, room, start, support, bargains)
    if not len(heads):
        return cover, iterate
    return cover._replace(
        row_start=np.concatenate([cover.row_start, ends + cover.row_start[-1]]),
        row_tail=np.concatenate([cover.row_tail, tails]),
        row_head=np.concatenate([cover.row_head, heads]),
        row_centre=np.concatenate([cover.row_centre, np.full(len(heads), NO_CENTRE)]),
    ), iterate._replace(row_price=np.concatenate([iterate.row_price, np.zeros(len(heads))]))


@kernel
def _terms_under(cover: Cover, node: Index, seen: Ints, mark: int, found: Ints) -> int:
    """Mark the terms under a node. List those not marked before, and return their number."""
    terms, count = len(cover.terms), 0
    if node < terms:
        found[0], count, seen[node] = node, int(seen[node] != mark), mark
        return count
    for entry in range(cover.row_start[node - terms], cover.row_start[node - terms + 1]):
        row = cover.row_tail[entry] - terms
        first, last = np.int64(entry), np.int64(entry) + 1
        if row >= 0:
            first, last = np.int64(cover.row_start[row]), np.int64(cover.row_start[row + 1])
        for slot in range(first, last):
            term = cover.row_tail[slot]
            found[count] = term
            count += seen[term] != mark
            seen[term] = mark
    return count


@kernel
def _supports(cover: Cover, point: Floats) -> tuple[Ints, Ints, Floats, Floats]:
    """List the terms with a positive value under each node.

    Returns the lists' starts, the lists, their summed values, and an upper estimate of the number
    of all terms under each node.
    """
    terms, nodes = len(cover.terms), len(point)
    start, seen = np.zeros(nodes + 1, np.int64), np.full(terms, -1, np.int64)
    support = np.empty(8 * nodes + 2 * terms, np.int64)
    total, width = np.zeros(nodes), np.ones(nodes)
    end = 0
    for node in range(nodes):
        if end + terms > len(support):
            support = np.concatenate((support, support))
        if node < terms:
            support[end] = node
            end += point[node] > _TRACE
        else:
            for entry in range(cover.row_start[node - terms], cover.row_start[node - terms + 1]):
                tail = cover.row_tail[entry]
                width[node] += width[tail]
                for slot in range(start[tail], start[tail + 1]):
                    if seen[support[slot]] != node:
                        seen[support[slot]], support[end] = node, support[slot]
                        end += 1
        start[node + 1] = end
        for slot in range(start[node], end):
            total[node] += point[support[slot]]
    return start, support, total, width


@kernel
def _separate(
    cover: Cover, point: Floats, rooms: Floats, start: Ints, support: Ints, bargains: Ints
) -> tuple[Indices, Indices, Indices]:
    """Cover each node's terms greedily by cheap nodes, for less than the node's room.

    Returns the new rows' ends, tails and heads.
    """
    terms, nodes = len(cover.terms), len(point)
    offers, offered = np.empty((terms, _BARGAINS), np.int64), np.zeros(terms, np.int64)
    for node in bargains:
        for slot in range(start[node], start[node + 1]):
            term = support[slot]
            if offered[term] < _BARGAINS:
                offers[term, offered[term]] = node
                offered[term] += 1

    ends, heads = np.empty(nodes, np.uint32), np.empty(nodes, np.uint32)
    tails = np.empty(len(cover.row_tail) + 4 * nodes, np.uint32)
    open_for, listed_for = np.full(terms, -1, np.int64), np.full(nodes, -1, np.int64)
    candidates, found = np.empty(nodes, np.int64), np.empty(terms + 1, np.int64)
    rows = used = 0
    for head in range(terms, nodes):
        if rooms[head] < 0 or used + 2 * nodes > len(tails):
            continue
        count, listed_for[head], price = 0, head, 0.0
        for entry in range(cover.row_start[head - terms], cover.row_start[head - terms + 1]):
            candidates[count] = node = cover.row_tail[entry]
            listed_for[node] = head
            count += node >= terms
        for slot in range(start[head], start[head + 1]):
            term = support[slot]
            open_for[term] = head
            price += point[term]
            for node in offers[term, : offered[term]]:
                if listed_for[node] != head:
                    candidates[count], listed_for[node] = node, head
                    count += 1

        end = used
        while count:  # savings only shrink, so a candidate without one leaves for good
            best, most, left = -1, 0.0, 0
            for node in candidates[:count]:
                saving = -point[node]
                for slot in range(start[node], start[node + 1]):
                    saving += point[support[slot]] * (open_for[support[slot]] == head)
                if saving > _TRACE:
                    candidates[left] = node
                    left += 1
                    if saving > most + _TRACE:
                        best, most = node, saving
            count = left
            if count:
                price -= most
                tails[end] = best
                end += 1
                for slot in range(start[best], start[best + 1]):
                    open_for[support[slot]] = -1
        if price > rooms[head]:
            continue

        mark = nodes + head
        for place in range(used, end):
            _terms_under(cover, np.int64(tails[place]), open_for, mark, found)
        for place in range(_terms_under(cover, head, open_for, mark, found)):
            tails[end] = found[place]
            end += 1
        ends[rows], heads[rows], used = end, head, end
        rows += 1
    return ends[:rows], tails[:used], heads[:rows]
