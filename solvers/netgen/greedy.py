"""The greedy of Sun et al. (2017), step for step."""

import numpy as np

from optenrich.formulations.netgen import NetGen
from optenrich.formulations.netgen.arrays import Arrays, Prizes, arrays_of, prize_totals, prizes_of
from optenrich.formulations.netgen.screening import allowed_terms, distinct_terms
from optenrich.formulations.netgen.tally import Tally, empty_tally, flip
from optenrich.runtime.arrays import Bools, Floats
from optenrich.runtime.jit import kernel
from optenrich.solvers.run import Proposal, Run

_NOISE = 1e-10  # changes closer than this are ties, which the earlier term wins


def greedy(problem: NetGen, run: Run) -> Proposal:
    """Start from the best single term, then make the best addition or deletion until none helps.

    Like the paper's, it never returns the empty selection.
    """
    data = arrays_of(problem)
    prizes = prizes_of(data, distinct_terms(problem, allowed_terms(problem)))
    tally = empty_tally(data, prizes)
    locked = problem.is_required[prizes.terms]
    order = np.flatnonzero(locked).tolist()
    objective = problem.baseline + sum(flip(data, prizes, tally, place) for place in order)
    ceilings = (
        prize_totals(prizes, prizes.value)
        + problem.setting.weights.b * problem.space.sizes[prizes.terms]
        - data.cost[prizes.terms]
    )
    while not (order and run.expired()):
        frozen = locked | tally.chosen if len(order) == 1 else locked
        place = _best_flip(data, prizes, tally, ceilings, frozen, 0.0 if order else -np.inf)
        if place < 0:
            break
        objective += flip(data, prizes, tally, place)
        run.record(objective)
        order = (
            [*order, place] if tally.chosen[place] else [kept for kept in order if kept != place]
        )
    return Proposal(prizes.terms[order], reason="no single change helps")


@kernel
def _best_flip(
    data: Arrays, prizes: Prizes, tally: Tally, ceilings: Floats, frozen: Bools, floor: float
) -> int:
    """Return the place of the flip that gains most above `floor`, or -1.

    An addition is scored only if upper bounds on its gain, each dearer than the last, allow it.
    """
    relief = np.zeros(len(data.active))  # the most that an inactive gene earns by becoming core
    paid = 0.0  # for edges, by the current selection
    for gene in range(len(relief)):
        if not data.active[gene] and not tally.holders[gene]:
            relief[gene] = max(data.c2 * tally.near[gene], data.reward[gene])
            paid += data.c2 * tally.near[gene]
    best = -1
    for place in range(len(ceilings)):
        if frozen[place]:
            continue
        if not tally.chosen[place]:
            if ceilings[place] + paid < floor:
                continue
            term = prizes.terms[place]
            limit = -data.cost[term]
            for entry in range(prizes.start[place], prizes.start[place + 1]):
                prize = prizes.prize[entry]
                limit += prizes.value[prize] * (tally.winners[prize] == 0)
            for entry in range(data.gene_start[term], data.gene_start[term + 1]):
                limit += relief[data.genes[entry]]
            if limit < floor:
                continue
        change = flip(data, prizes, tally, place)
        flip(data, prizes, tally, place)
        if change > floor + _NOISE:
            best, floor = place, change
    return best
