"""The linear model in a compact form that shrinks as terms are decided.

Every variable but a term's is an OR of earlier ones: a gene is core if one of its terms is
selected, and reached if one of the genes around it is core. So the gain is

    constant + profit'z - sum over pairs (a, b) of cap * max(0, z_a - z_b)

where each row says  z_head <= z_centre + sum over its tails of (z_tail - z_centre).  Most rows
have no centre, which counts as 0. A pair with an infinite cap says that a implies b; the others
are edges of the network. Variables that must be equal are one node.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from optenrich.formulations.netgen.arrays import Arrays
from optenrich.runtime.arrays import Bools, Floats, Indices, Ints
from optenrich.runtime.jit import kernel

FREE, OUT, IN = 0, -1, -2
NO_CENTRE = OUT


class Cover(NamedTuple):
    """Nodes, terms first. Row k defines node len(terms) + k; any further rows only tighten."""

    terms: Ints
    constant: float
    profit: Floats
    pair_start: Indices
    pair_other: Indices
    pair_cap: Floats
    row_start: Indices
    row_tail: Indices
    row_head: Indices
    row_centre: Ints


class Iterate(NamedTuple):
    """A value for each node, and a price for each pair and each row."""

    point: Floats
    pair_price: Floats
    row_price: Floats


def cover_of(data: Arrays, terms: Ints, stars: bool) -> tuple[Cover, Iterate]:
    """Write the model of some terms, with a node for each gene that they hold or touch.

    With `stars`, each edge is the node "one end is core", and an inactive gene is reached only if
    it is core or one of its edges has just the other end core. That pays when q is large.
    """
    count = len(terms)
    term_start, term_genes, holder_start, holders = _memberships(data, terms)
    held = np.diff(holder_start) > 0
    genes = np.flatnonzero(held)
    node = count - 1 + np.cumsum(held)  # of each held gene
    lower, upper, around_start, around, spoke_start, spokes, stray = _surroundings(data, held, node)

    # An edge costs c2 for each inactive end that is not core while the other end is.
    end_cost = data.c2 * ~data.active
    low_cost, high_cost = end_cost[lower], end_cost[upper]
    first_edge = count + len(genes)
    reach = np.flatnonzero(np.diff(around_start))
    profit = np.concatenate([-data.cost[terms], (data.core_bonus * data.active - stray)[genes]])
    ends = np.concatenate([node[lower], node[upper]])
    rows = [(np.diff(holder_start)[genes], holders), (np.diff(around_start)[reach], around)]
    if stars:
        edge = first_edge + np.arange(len(lower))
        relief = np.concatenate([low_cost, high_cost])
        profit = np.concatenate(
            [profit + np.bincount(ends, relief, first_edge), -low_cost - high_cost]
        )
        pairs, caps = (ends, np.tile(edge, 2)), np.full(len(ends), np.inf)
        prices = relief - (data.reward * ~data.active)[np.concatenate([lower, upper])]
        rows.insert(1, (np.full(len(edge), 2), ends.reshape(2, -1).T.ravel()))
        centres = np.flatnonzero(np.diff(spoke_start))
        rows.append((np.diff(spoke_start)[centres], first_edge + spokes))
    else:
        profit += np.bincount(ends, np.concatenate([low_cost, -low_cost]), first_edge)
        pairs, caps, prices = (node[lower], node[upper]), low_cost + high_cost, low_cost
        centres = genes[:0]
    star_heads = len(profit) + np.searchsorted(reach, centres)
    profit = np.concatenate([profit, data.reward[reach]])
    defined = np.arange(count, len(profit))

    order = np.argsort(pairs[0], kind="stable")
    pair_counts = np.bincount(pairs[0], minlength=len(profit))
    pair_counts[:count] = np.diff(term_start)
    cover = Cover(
        terms,
        0.0,
        profit,
        _starts(pair_counts),
        _joined(node[term_genes], pairs[1][order]),
        np.concatenate([np.full(len(term_genes), np.inf), caps[order]]),
        _starts(np.concatenate([lengths for lengths, _ in rows])),
        _joined(*(tails for _, tails in rows)),
        _joined(defined, star_heads),
        np.concatenate([np.full(len(defined), NO_CENTRE), node[centres]]),
    )
    return cover, Iterate(
        np.zeros(len(profit)),
        np.concatenate([np.zeros(len(term_genes)), np.maximum(prices[order], 0)]),
        np.concatenate([np.zeros(len(defined)), data.reward[centres]]),
    )


def _joined(*parts: NDArray[np.integer[Any]]) -> Indices:
    return np.concatenate(parts, dtype=np.uint32, casting="unsafe")


def _starts(lengths: Ints) -> Indices:
    return _joined(np.zeros(1, np.uint32), np.cumsum(lengths))


@kernel
def _memberships(data: Arrays, terms: Ints) -> tuple[Ints, Indices, Ints, Indices]:
    """List the genes of each term, and the terms of each gene (by their place in `terms`)."""
    term_start = np.zeros(len(terms) + 1, np.int64)
    holder_start = np.zeros(len(data.active) + 2, np.int64)
    for place in range(len(terms)):
        first, last = data.gene_start[terms[place]], data.gene_start[terms[place] + 1]
        term_start[place + 1] = term_start[place] + np.int64(last - first)
        for entry in range(first, last):
            holder_start[data.genes[entry] + 2] += 1
    for gene in range(len(data.active)):
        holder_start[gene + 2] += holder_start[gene + 1]
    genes, holders = np.empty(term_start[-1], np.uint32), np.empty(term_start[-1], np.uint32)
    count = 0
    for place in range(len(terms)):
        for entry in range(data.gene_start[terms[place]], data.gene_start[terms[place] + 1]):
            genes[count] = gene = data.genes[entry]
            holders[holder_start[gene + 1]] = place
            holder_start[gene + 1] += 1
            count += 1
    return term_start, genes, holder_start[:-1], holders


@kernel
def _surroundings(
    data: Arrays, held: Bools, node: Ints
) -> tuple[Ints, Ints, Ints, Ints, Ints, Ints, Floats]:
    """Describe the network around the held genes.

    Returns the two ends of each edge between held genes that can cost something; for each gene
    with a reward, the nodes that reach it; for each such gene that is held and inactive, the
    numbers of its edges; and what each gene pays for edges to genes that are never core.
    """
    size, room = len(held), len(data.neighbours)
    lower, upper = np.empty(room // 2, np.int64), np.empty(room // 2, np.int64)
    around_start, around = np.zeros(size + 1, np.int64), np.empty(size + room + 1, np.int64)
    spoke_start, spokes = np.zeros(size + 1, np.int64), np.empty(room + 1, np.int64)
    next_edge, stray = np.zeros(size, np.int64), np.zeros(size)
    edges = arounds = count = 0
    for gene in range(size):
        next_edge[gene] = edges
        rewarded = data.reward[gene] > 0
        around[arounds] = node[gene]
        arounds += held[gene] and rewarded
        for entry in range(data.neighbour_start[gene], data.neighbour_start[gene + 1]):
            other = data.neighbours[entry]
            if not held[other]:
                stray[gene] += data.c2 * (not data.active[other])
                continue
            around[arounds] = node[other]
            arounds += rewarded
            if not held[gene] or (data.active[gene] and data.active[other]):
                continue
            if other > gene:
                lower[edges], upper[edges], spokes[count] = gene, other, edges
                edges += 1
            else:  # neighbours are sorted, so this is the next edge that `other` began
                spokes[count] = next_edge[other]
                next_edge[other] += 1
            count += rewarded and not data.active[gene]
        around_start[gene + 1], spoke_start[gene + 1] = arounds, count
    return (
        lower[:edges],
        upper[:edges],
        around_start,
        around[:arounds],
        spoke_start,
        spokes[:count],
        stray,
    )
