"""A NetGen problem as the flat arrays that compiled kernels read."""

from typing import NamedTuple

import numpy as np

from optenrich.formulations.netgen.problem import NetGen
from optenrich.runtime.arrays import Bools, Floats, Indices, Ints
from optenrich.runtime.jit import kernel


class Arrays(NamedTuple):
    """Term t holds genes[gene_start[t]:gene_start[t + 1]]; neighbours are stored likewise."""

    gene_start: Indices
    genes: Indices
    neighbour_start: Indices
    neighbours: Indices
    active: Bools
    cost: Floats  # of each term: alpha + c1 (inactive genes)
    reward: Floats  # of each gene, for being core or peripheral
    core_bonus: float  # a1 - a2: what an active gene earns on top for being core
    c2: float


def arrays_of(problem: NetGen) -> Arrays:
    """Return a problem's arrays."""
    space, w = problem.space, problem.setting.weights
    return Arrays(
        space.membership.indptr.view(np.uint32),
        space.membership.indices.view(np.uint32),
        space.adjacency.indptr.view(np.uint32),
        space.adjacency.indices.view(np.uint32),
        problem.active.copy(),
        problem.term_costs(),
        problem.reach_rewards(),
        w.a1 - w.a2,
        w.c2,
    )


class Prizes(NamedTuple):
    """What some terms can earn from the gene list.

    An active gene offers two prizes, each paid once: one for reaching it, one for holding it.
    The k-th of `terms` wins prize[start[k]:start[k + 1]].
    """

    terms: Ints
    start: Indices
    prize: Indices
    value: Floats


@kernel
def prizes_of(data: Arrays, terms: Ints) -> Prizes:
    """List the prizes of some terms."""
    size = len(data.active)
    number, value = np.zeros(size, np.int64), np.empty(2 * size)
    count = 0
    for gene in range(size):
        if data.active[gene]:
            number[gene], value[count], value[count + 1] = count, data.reward[gene], data.core_bonus
            count += 2
    value = value[:count]

    own_start = np.zeros(size + 1, np.uint32)  # the prizes that each gene wins when it is core
    own = np.empty(2 * size + len(data.neighbours), np.uint32)
    count = 0
    for gene in range(size):
        if data.active[gene]:
            own[count], own[count + 1] = number[gene], number[gene] + 1
            count += 2
        for other in data.neighbours[data.neighbour_start[gene] : data.neighbour_start[gene + 1]]:
            if data.active[other]:
                own[count] = number[other]
                count += 1
        own_start[gene + 1] = count

    start = np.zeros(len(terms) + 1, np.uint32)
    prize = np.empty(16 * len(terms) + 2 * len(value), np.uint32)
    seen = np.full(len(value), -1, np.int64)
    winners = np.empty(size + 1, np.uint32)
    count = 0
    for place in range(len(terms)):
        if count + len(value) >= len(prize):
            prize = np.concatenate((prize, prize))
        winning = 0
        for entry in range(data.gene_start[terms[place]], data.gene_start[terms[place] + 1]):
            gene = data.genes[entry]
            winners[winning] = gene
            winning += own_start[gene + 1] > own_start[gene]
        for gene in winners[:winning]:
            for slot in range(own_start[gene], own_start[gene + 1]):
                prize[count] = own[slot]
                count += seen[own[slot]] != place
                seen[own[slot]] = place
        start[place + 1] = count
    return Prizes(terms, start, prize[:count], value)


@kernel
def row_sums(start: Indices, entries: Indices, rows: Ints, values: Floats) -> Floats:
    """Add up the values of the entries in each of some rows."""
    sums = np.empty(len(rows))
    for place in range(len(rows)):
        total = 0.0
        for entry in range(start[rows[place]], start[rows[place] + 1]):
            total += values[entries[entry]]
        sums[place] = total
    return sums


def prize_totals(prizes: Prizes, values: Floats) -> Floats:
    """Add up, for each term, a value for each of its prizes."""
    return row_sums(prizes.start, prizes.prize, np.arange(len(prizes.terms)), values)
