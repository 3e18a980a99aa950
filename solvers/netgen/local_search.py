"""The strongest heuristic here: annealing on the terms that approximate LP prices favour."""

import numpy as np

from optenrich.formulations.netgen import NetGen
from optenrich.formulations.netgen.pricing import reduced_profits
from optenrich.solvers.netgen.cascade import Cascade
from optenrich.solvers.netgen.incumbent import by_promise
from optenrich.solvers.run import Proposal, Run

_PRICING_WORK = 4e8  # entries times steps
_ROUNDS, _SWEEPS = 6, 60


def local_search(problem: NetGen, run: Run) -> Proposal:
    """Spend a fixed effort, so that a seed gives one answer on any machine. Prove nothing."""
    cascade = Cascade(problem, run, trace_bounds=False)
    root, best = cascade.root, cascade.best
    for _ in cascade.batches(root):
        if cascade.work > _PRICING_WORK:
            break
    if cascade.is_open(root):
        reduced = reduced_profits(root.cover, root.iterate)[: len(root.values)]
        ranked = by_promise(root.cover.terms, root.values, reduced)
        moves = ranked[: 3 * np.count_nonzero(root.values > 0.01) + 50]
        rng = np.random.default_rng(run.options.seed)
        for _ in range(_ROUNDS):
            best.anneal(moves, _SWEEPS, rng)
    return Proposal(best.selection, reason="local optimum")
