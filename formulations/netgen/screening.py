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
    """Keep the required terms, and the first of any others that hold the same genes."""
    first = np.full(len(problem.terms), -1)
    first[problem.space.representative[terms[::-1]]] = terms[::-1]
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
        inside = required[terms]
        while not np.array_equal(
            inside, grown := inside | (_limits(data, terms, inside) > -margins)
        ):
            inside = grown
        if inside.sum() >= 0.95 * len(terms):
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


def _limits(data: Arrays, terms: Ints, inside: Bools) -> Floats:
    """Bound what each term outside K adds through inactive genes."""
    limits = np.zeros(len(terms))
    shares = _shares(data, terms, inside)
    limits[~inside] = row_sums(data.gene_start, data.genes, terms[~inside], shares)
    return limits


@kernel
def _shares(data: Arrays, terms: Ints, inside: Bools) -> Floats:
    size = len(data.active)
    holders, core = np.zeros(size, np.int32), np.zeros(size, np.bool_)
    for place in range(len(terms)):
        for entry in range(data.gene_start[terms[place]], data.gene_start[terms[place] + 1]):
            holders[data.genes[entry]] += 1
            core[data.genes[entry]] |= inside[place]
    shares = np.zeros(size)
    for gene in range(size):
        if holders[gene]:
            near, value = 0, 0.0
            for entry in range(data.neighbour_start[gene], data.neighbour_start[gene + 1]):
                other = data.neighbours[entry]
                near += core[other]
                if not holders[other] and not data.active[other]:
                    value -= data.c2 - data.reward[other]
            if not data.active[gene]:
                value += max(data.c2 * near, data.reward[gene])
            shares[gene] = value if value > 0 else 0.0 if core[gene] else value / holders[gene]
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
