"""The strongest heuristic here: descents and annealing, guided by approximate LP prices."""

import itertools
from dataclasses import replace

import numpy as np

from optenrich.formulations.netgen import NetGen
from optenrich.formulations.netgen.cover import FREE, IN, OUT
from optenrich.formulations.netgen.pricing import reduced_profits
from optenrich.runtime.arrays import Floats, Ints
from optenrich.solvers.netgen.cascade import Cascade, Region
from optenrich.solvers.netgen.incumbent import by_promise
from optenrich.solvers.run import Proposal, Run

# Effort, in entries times steps.
_PRICING_WORK = _DIVING_WORK = 3e8
_ROUNDS, _SWEEPS = 4, 60
_ANNEALED_GENES = 40_000  # the most genes and edges, over all moves, that one sweep may visit


def local_search(problem: NetGen, run: Run) -> Proposal:
    """Spend a fixed effort, so that a seed gives one answer on any machine. Prove nothing."""
    cascade = Cascade(problem, run, trace_bounds=False)
    for _ in cascade.batches(cascade.root):
        if cascade.work > _PRICING_WORK:
            break
    polish(cascade)
    return Proposal(cascade.best.selection, reason="local optimum")


def polish(cascade: Cascade) -> None:
    """Improve the incumbent from the root's prices as they stand: dive, then anneal."""
    root, space = cascade.root, cascade.problem.space
    if not cascade.is_open(root) or cascade.run.expired():
        return
    moves = root.cover.terms[_shortlist(root)]
    _dive(cascade, replace(root, is_root=False))
    visits = space.membership[moves] @ (1 + np.diff(space.adjacency.indptr))
    moves = moves[np.cumsum(visits) <= _ANNEALED_GENES]
    rng = np.random.default_rng(cascade.run.options.seed)
    for _ in range(_ROUNDS):
        cascade.best.anneal(moves, _SWEEPS, rng)


def _term_profits(region: Region) -> Floats:
    return reduced_profits(region.cover, region.iterate)[: len(region.values)]


def _shortlist(region: Region) -> Ints:
    """Return the places of the terms that the relaxation uses or nearly uses, best first."""
    ranked = by_promise(region.values, _term_profits(region))
    return ranked[: 3 * np.count_nonzero(region.values > 0.01) + 20]


def _dive(cascade: Cascade, region: Region) -> None:
    """Again and again, select the surest terms, drop all but a shortlist, and round afresh."""
    budget = cascade.work + _DIVING_WORK
    while len(region.values) and cascade.is_open(region) and cascade.work < budget:
        state, shortlist = np.full(len(region.values), OUT), _shortlist(region)
        state[shortlist] = FREE
        state[shortlist[: 1 + np.count_nonzero(region.values > 0.5) // 4]] = IN
        region.fix(state)
        for _ in itertools.islice(cascade.batches(region), 3):
            pass
        if cascade.run.expired():
            return
        cascade.best.round(region.chosen, region.cover.terms, region.values, _term_profits(region))
