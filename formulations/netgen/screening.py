"""Drop terms that no optimum needs, without solving anything. docs/exact.md has the proofs."""

import numpy as np

from optenrich.formulations.netgen.arrays import Arrays, Prizes, prize_totals, prizes_of, row_sums
from optenrich.formulations.netgen.problem import NetGen
from optenrich.runtime.arrays import Bools, Floats, Ints
from optenrich.runtime.jit import kernel


def allowed_terms(problem: NetGen) -> Ints:
    """Return the terms that are not forbidden."""
    return np.delete(np.arange(len(problem.terms)), problem.forbidden)


def distinct_terms(problem: NetGen, terms: Ints) -> Ints:
    """Keep the required terms, and the first term with each other set of genes."""
    first = np.full(len(problem.terms), -1)
    first[problem.space.representative[terms[::-1]]] = terms[::-1]
    first[problem.space.representative[problem.is_required]] = -1
    kept = problem.is_required.copy()
    kept[first[first >= 0]] = True
    return np.flatnonzero(kept)


def closure(data: Arrays, terms: Ints, required: Bools) -> Ints:
    """Return a subset K of `terms` such that no selection is the worse for being cut down to K.

    K starts from the required terms, and grows by every term that could pay beside some selection
    from K. Genes that only dropped terms held can never be core, which lowers the limits, so this
    is repeated.
    """
    terms = terms[required[terms] | (_loose_limits(data, terms) > 0)]
    prizes = prizes_of(data, terms)
    margins = prize_totals(prizes, prizes.value) - data.cost[terms]
    while True:
        inside = _grow(data, terms, margins, required[terms])
        if inside.sum() >= 0.9 * len(terms):
            return terms[inside]
        terms, margins = terms[inside], margins[inside]


def _loose_limits(data: Arrays, terms: Ints) -> Floats:
    """Bound what each term can add, as if its genes shared no prize and had only core neighbours.

    One cheap pass, which spares `closure` the largest terms.
    """
    degree = np.diff(data.neighbour_start)
    reach = data.reward * data.active
    worth = np.where(
        data.active, data.core_bonus + reach, np.maximum(data.c2 * degree, data.reward)
    )
    worth += row_sums(data.neighbour_start, data.neighbours, np.arange(len(worth)), reach)
    limits: Floats = row_sums(data.gene_start, data.genes, terms, worth) - data.cost[terms]
    return limits


def _grow(data: Arrays, terms: Ints, margins: Floats, inside: Bools) -> Bools:
    """Add to K every term whose limit is positive, until none is."""
    holders, tolls = _tolls(data, terms)
    core, near = np.zeros(len(tolls), bool), np.zeros(len(tolls), np.int64)
    joining = np.flatnonzero(inside)
    while True:
        shares = _shares(data, terms[joining], holders, tolls, core, near)
        outside = np.flatnonzero(~inside)
        limits = margins[outside] + row_sums(data.gene_start, data.genes, terms[outside], shares)
        joining = outside[limits > 0]
        if not len(joining):
            return inside
        inside[joining] = True


@kernel
def _tolls(data: Arrays, terms: Ints) -> tuple[Ints, Floats]:
    """Count each gene's holders, and what it must pay for neighbours that are never core."""
    holders, tolls = np.zeros(len(data.active), np.int64), np.zeros(len(data.active))
    for term in terms:
        for entry in range(data.gene_start[term], data.gene_start[term + 1]):
            holders[data.genes[entry]] += 1
    for gene in range(len(holders)):
        if not holders[gene] and not data.active[gene]:
            for entry in range(data.neighbour_start[gene], data.neighbour_start[gene + 1]):
                tolls[data.neighbours[entry]] += data.c2 - data.reward[gene]
    return holders, tolls


@kernel
def _shares(
    data: Arrays, joining: Ints, holders: Ints, tolls: Floats, core: Bools, near: Ints
) -> Floats:
    """Add some terms to K's core, and return what each gene can add to a term outside K."""
    for term in joining:
        for entry in range(data.gene_start[term], data.gene_start[term + 1]):
            gene = data.genes[entry]
            if not core[gene]:
                core[gene] = True
                for slot in range(data.neighbour_start[gene], data.neighbour_start[gene + 1]):
                    near[data.neighbours[slot]] += 1
    shares = np.empty(len(core))
    for gene in range(len(core)):
        value = max(data.c2 * near[gene], data.reward[gene]) * (not data.active[gene]) - tolls[gene]
        shares[gene] = max(value, value / max(holders[gene], 1) * (not core[gene]))
    return shares


def prize_bound(data: Arrays, prizes: Prizes) -> tuple[float, Floats]:
    """Bound the gain, and the gain with each term selected, by putting a price on each prize.

    Inactive genes are counted at their best: each earns its reward, and no edge costs anything.
    """
    costs = data.cost[prizes.terms] - row_sums(
        data.gene_start, data.genes, prizes.terms, data.reward * ~data.active
    )
    prices = _pack(prizes, costs)
    reduced = prize_totals(prizes, prices) - costs
    bound = float((prizes.value - prices).sum() + np.maximum(reduced, 0).sum())
    return bound, bound + np.minimum(reduced, 0)


@kernel
def _pack(prizes: Prizes, costs: Floats) -> Floats:
    """Raise the prices in step, for as long as no term's prizes are worth more than it costs."""
    prices, rising = np.zeros(len(prizes.value)), prizes.value.copy()
    for _ in range(6):
        rate = np.ones(len(prices))
        for place in range(len(costs)):
            slack, demand = costs[place], 1e-12
            for entry in range(prizes.start[place], prizes.start[place + 1]):
                slack -= prices[prizes.prize[entry]]
                demand += rising[prizes.prize[entry]]
            if slack < demand:
                for entry in range(prizes.start[place], prizes.start[place + 1]):
                    rate[prizes.prize[entry]] = min(rate[prizes.prize[entry]], slack / demand)
        for prize in range(len(prices)):
            rise = max(rate[prize], 0.0) * rising[prize]
            prices[prize] += rise
            rising[prize] = min(rise, prizes.value[prize] - prices[prize])
    return prices
