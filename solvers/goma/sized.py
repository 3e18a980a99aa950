"""The exact search for a module of k terms: screening, then Lagrangian branch and bound."""

import math
from typing import NamedTuple

import numpy as np

from optenrich.formulations.goma import GomaK
from optenrich.runtime.arrays import Floats, Ints
from optenrich.solvers.goma.ceilings import ceilings, ceilings_given
from optenrich.solvers.goma.splitting import PACE, Split
from optenrich.solvers.goma.swaps import grow
from optenrich.solvers.run import Proposal, Run

MARGIN = 1e-8  # the search looks only for modules that beat the incumbent by this much
SEEDS = 30
SWAPS = 200
SMALL = 100  # a core of this many terms needs no further screening
LARGE = 500  # from this many terms, branching and keeping copies of B are dear


class _Node(NamedTuple):
    """The modules that hold all of `taken` and take the rest from `free`, with B among those."""

    taken: Ints
    free: Ints
    bound: float
    split: Split | None = None


class SizedSearch:
    """Finds the best module among the terms that remain, and keeps what holds for later ones."""

    def __init__(self, problem: GomaK) -> None:
        self._matrix, self._size = problem.network.edge_weights, int(problem.size)
        self._linear = problem.linear.copy()  # -inf for removed terms
        self._remaining, self._bound = np.arange(len(self._linear)), problem.fallback()[1]
        self._module, self._value = np.arange(0), -math.inf
        # From the second extraction on, one B over all terms is carried along.
        self._carried: tuple[Ints, Split] | None = None

    def remove(self, terms: Ints) -> None:
        """Take some terms out of the network."""
        self._linear[terms], self._value = -np.inf, -math.inf
        self._remaining = np.flatnonzero(self._linear >= 0)
        if self._carried:
            self._carried[1].remove(np.searchsorted(self._carried[0], terms))

    def start(self, run: Run) -> Proposal:
        """Return a good module, without proof."""
        self._rate_and_seed(run)
        return Proposal(np.sort(self._module))

    def reduce(self, run: Run) -> tuple[Ints, Proposal]:
        """Return terms that hold an optimum, and the incumbent among them."""
        nodes = [self._screen(run, -1e-7)]
        if len(nodes[0].free) > SMALL:
            nodes = self._expand(nodes[0], run)
        terms = np.concatenate([self._module, *(np.r_[node.taken, node.free] for node in nodes)])
        return np.unique(terms), Proposal(np.sort(self._module), self._bound_over(nodes))

    def extract(self, run: Run) -> Proposal:
        """Return the best module."""
        with run.phase("reduce"):
            later = 1 < self._size < len(self._remaining) < len(self._linear)
            stack = [self._rescreen(run) if later else self._screen(run, MARGIN)]
        details = {"kernel_terms": len(stack[0].free), "nodes": 0}
        while stack and not run.expired():
            run.record(self._value, self._bound_over(stack))
            stack += self._expand(stack.pop(), run)
            details["nodes"] += 1
        self._bound = self._bound_over(stack)
        return Proposal(np.sort(self._module), self._bound, details=details)

    def _bound_over(self, nodes: list[_Node]) -> float:
        return max([self._value + MARGIN, *(node.bound for node in nodes)])

    def _rate_and_seed(self, run: Run) -> Floats:
        """Grow modules from the terms of highest ceiling. Return the remaining terms' ceilings."""
        limits = ceilings(self._matrix, self._linear, self._remaining, self._size, run)
        tried, starts = np.zeros(len(self._linear), bool), 0
        for place in np.argsort(-limits, kind="stable").tolist():
            if starts and (starts == SEEDS or limits[place] <= self._value or run.expired()):
                break
            if not tried[self._remaining[place]]:
                tried[self._grow(self._remaining[place : place + 1])], starts = True, starts + 1
        return limits

    def _grow(self, start: Ints) -> Ints:
        module, value = grow(self._matrix, self._linear, start, self._size, SWAPS)
        if value > self._value + 1e-10:
            self._module, self._value = module, value
        return module

    def _screen(self, run: Run, margin: float) -> _Node:
        """Find an incumbent, and drop the terms of no module that beats it by `margin`."""
        among, limits, bound = self._remaining, self._rate_and_seed(run), self._bound
        while True:
            bound, kept = min(bound, np.sort(limits)[-self._size]), limits > self._value + margin
            among = among[kept]
            if len(among) < self._size or kept.mean() > 0.9:
                return _Node(among[:0], among, bound)
            limits = ceilings(self._matrix, self._linear, among, self._size, run)

    def _rescreen(self, run: Run) -> _Node:
        """Screen with the B of earlier extractions, which needs only a few more steps."""
        if self._carried is None:
            self._carried = self._remaining, Split(self._matrix, self._remaining, self._size)
        terms, split = self._carried
        linear = self._linear[terms]
        if 2 * len(self._remaining) < len(terms):
            split = Split(split.matrix, np.flatnonzero(linear >= 0), self._size, overwrite=True)
            terms, linear = self._remaining, self._linear[self._remaining]
            self._carried = terms, split
        bounds, split.pace = split.descend(linear, math.inf), PACE
        bound, limits, gap = bounds.overall, bounds.with_term, math.inf
        for start in (bounds.leaders, *bounds.leaders[:SEEDS, None]):
            self._grow(terms[start])
        while True:
            kept = np.flatnonzero(limits > self._value + MARGIN)
            gap, before = bound - self._value, gap
            if len(kept) <= SMALL or gap > 0.97 * before or run.expired():
                break
            bounds = split.descend(linear, self._value + MARGIN)
            bound, limits = min(bound, bounds.overall), np.minimum(limits, bounds.with_term)
            self._grow(terms[bounds.leaders])
        copied = len(kept) <= 4 * LARGE and not run.expired()
        part = self._part(split, kept, self._size) if copied else None
        return _Node(terms[:0], terms[kept], min(bound, self._bound), part)

    @staticmethod
    def _part(split: Split, kept: Ints, size: int, overwrite: bool = False) -> Split | None:
        """Cut B down to some terms, unless the node is so small that it needs none."""
        return (
            Split(split.matrix, kept, size, overwrite=overwrite) if 1 < size < len(kept) else None
        )

    def _expand(self, node: _Node, run: Run) -> list[_Node]:
        """Bound a node, fixing terms in or out while that pays. Return what is left to search."""
        taken, free, bound, split = node
        while True:
            size, gap = self._size - len(taken), bound - self._value
            if gap <= MARGIN or not 0 <= size <= len(free):
                return []
            if run.expired():
                return [_Node(taken, free, bound)]
            edges = self._matrix[taken]
            linear = self._linear[free] + 2 * edges[:, free].sum(axis=0)
            constant = float(edges[:, taken].sum() + self._linear[taken].sum())
            if size <= 1 or size == len(free):
                self._grow(np.r_[taken, free[np.argsort(-linear, kind="stable")[:size]]])
                return []
            split = split or Split(self._matrix, free, size)
            bounds = split.descend(linear, self._value + MARGIN - constant)
            self._grow(np.r_[taken, free[bounds.leaders]])
            bound, target = min(bound, bounds.overall + constant), self._value + MARGIN - constant
            if bounds.overall <= target:
                return []
            needed = bounds.without_term <= target
            undecided = (bounds.with_term > target) & ~needed
            if len(free) > SMALL and undecided.mean() >= 0.7:
                others = split.tops_but_one()
                possible = ceilings_given(self._matrix, linear, free, size, others, run) > target
                if (needed & ~possible).any():
                    return []
                undecided &= possible
            if needed.any() or undecided.mean() < 0.7:
                taken, free = np.r_[taken, free[needed]], free[undecided]
                split = self._part(split, np.flatnonzero(undecided), self._size - len(taken), True)
            elif bound - self._value > (0.8 if len(free) < LARGE else 0.95) * gap:
                term = np.where(undecided, bounds.without_term, np.inf).argmin()
                undecided[term] = False
                rest, without = np.flatnonzero(undecided), bounds.without_term[term] + constant
                spare = self._part(split, rest, size) if len(rest) < LARGE else None
                split = self._part(split, rest, size - 1, overwrite=True)
                return [
                    _Node(taken, free[rest], min(bound, without), spare),
                    _Node(np.r_[taken, free[term]], free[rest], bound, split),
                ]
