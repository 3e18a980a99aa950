"""A selection that can be changed one term at a time, with the exact change in gain."""

from typing import NamedTuple

import numpy as np

from optenrich.formulations.netgen.arrays import Arrays, Prizes
from optenrich.runtime.arrays import Bools, Floats, Ints
from optenrich.runtime.jit import inner_kernel


class Tally(NamedTuple):
    """Counts for a selection from `prizes.terms`, whose terms go by their place in that list."""

    chosen: Bools
    holders: Ints  # for each gene, the selected terms that hold it
    near: Ints  # for each gene, its core neighbours
    winners: Ints  # for each prize, the selected terms that win it
    winner_sum: Ints  # the sum of their places, which names a sole winner


def empty_tally(data: Arrays, prizes: Prizes) -> Tally:
    """Return the tally of the empty selection."""
    by_gene = np.zeros((2, len(data.active)), np.int32)
    by_prize = np.zeros((2, len(prizes.value)), np.int64)
    return Tally(np.zeros(len(prizes.terms), bool), *by_gene, *by_prize)


@inner_kernel
def flip(data: Arrays, prizes: Prizes, tally: Tally, place: int) -> float:
    """Add a term, or drop it if it is selected. Return the change in gain."""
    term = prizes.terms[place]
    before = int(tally.chosen[place])
    sign = 1 - 2 * before
    tally.chosen[place] = not before
    for entry in range(prizes.start[place], prizes.start[place + 1]):
        tally.winners[prizes.prize[entry]] += sign
        tally.winner_sum[prizes.prize[entry]] += sign * place

    worth, edges = -data.cost[term], 0
    for entry in range(data.gene_start[term], data.gene_start[term + 1]):
        gene = data.genes[entry]
        changes = tally.holders[gene] == before
        tally.holders[gene] += sign
        if not changes:
            continue
        if data.active[gene]:
            worth += data.core_bonus
        else:
            edges -= tally.near[gene]
        if not tally.near[gene]:
            worth += data.reward[gene]
        for slot in range(data.neighbour_start[gene], data.neighbour_start[gene + 1]):
            other = data.neighbours[slot]
            outside = tally.holders[other] == 0
            edges += outside & (not data.active[other])
            worth += data.reward[other] * (outside & (tally.near[other] == before))
            tally.near[other] += sign
    return float(sign * (worth - data.c2 * edges))


def single_additions(data: Arrays, prizes: Prizes, selected: int) -> Floats:
    """With the first few of `prizes.terms` selected, return what adding each other one gains."""
    changes = np.empty(len(prizes.terms))
    _flip_each(data, prizes, empty_tally(data, prizes), selected, changes)
    return changes[selected:]


@inner_kernel
def _flip_each(data: Arrays, prizes: Prizes, tally: Tally, selected: int, changes: Floats) -> None:
    for place in range(len(changes)):
        changes[place] = flip(data, prizes, tally, place)
        if place >= selected:
            flip(data, prizes, tally, place)
