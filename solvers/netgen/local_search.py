"""The strongest heuristic here: descents and annealing, guided by approximate LP prices."""

import itertools
from dataclasses import replace

import numpy as np

from optenrich.formulations.netgen import NetGen
from optenrich.formulations.netgen.cover import FREE, IN, OUT
from optenrich.formulations.netgen.pricing import reduced_profits
from optenrich.runtime.arrays import Ints
from optenrich.solvers.netgen.cascade import Cascade, Region
from optenrich.solvers.netgen.incumbent import by_promise
from optenrich.solvers.run import Proposal, Run

_PRICING_WORK = 3e8  # entries times steps, before the dive
_ROUNDS, _SWEEPS = 4, 60


def local_search(problem: NetGen, run: Run) -> Proposal:
    """Spend a fixed effort, so that a seed gives one answer on any machine. Prove nothing."""
    cascade = Cascade(problem, run, trace_bounds=False)
    root, best = cascade.root, cascade.best
    for _ in cascade.batches(root):
        if cascade.work > _PRICING_WORK:
            break
    if cascade.is_open(root) and not run.expired():
        moves = root.cover.terms[_shortlist(root)]
        _dive(cascade, replace(root))
        rng = np.random.default_rng(run.options.seed)
        for _ in range(_ROUNDS):
            best.anneal(moves, _SWEEPS, rng)
    return Proposal(best.selection, reason="local optimum")


def _shortlist(region: Region) -> Ints:
    """Return the places of the terms that the relaxation uses or nearly uses, best first."""
    values = region.values
    reduced = reduced_profits(region.cover, region.iterate)[: len(values)]
    return by_promise(values, reduced)[: 3 * np.count_nonzero(values > 0.01) + 20]


def _dive(cascade: Cascade, region: Region) -> None:
    """Again and again, select the surest terms, drop all but a shortlist, and round afresh."""
    while len(region.values) and cascade.is_open(region) and not cascade.run.expired():
        state, shortlist = np.full(len(region.values), OUT), _shortlist(region)
        state[shortlist] = FREE
        state[shortlist[: 1 + np.count_nonzero(region.values > 0.5) // 4]] = IN
        region.fix(state)
        for _ in itertools.islice(cascade.batches(region, warm=True), 3):
            pass
