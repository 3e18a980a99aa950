"""The exact search for a module of k terms: screening, then Lagrangian branch and bound."""

import math
from dataclasses import dataclass

import numpy as np

from optenrich.formulations.goma import GomaK
from optenrich.runtime.arrays import Floats, Ints
from optenrich.solvers.goma.splitting import descend
from optenrich.solvers.goma.swaps import grow
from optenrich.solvers.run import Proposal, Run

MARGIN = 1e-8  # the search looks only for modules that beat the incumbent by this much
SEEDS = 30
P = dict(pace=2.0, steps=100, shrink=0.97, gap=0.8, level=0.94)
_CHUNK = 100_000  # matrix entries that are partitioned at a time
_SMALL_CORE = 100  # general solvers get a core of this size without Lagrangian reduction
_KEPT_SPLIT = 500  # a waiting node with more terms than this starts again from B = W


def row_tops(matrix: Floats, among: Ints, bonus: Floats, count: int, run: Run) -> Floats | None:
    """Sum, for each i of `among`, the `count` largest of  w_ij + bonus_j  over the other j.

    Return None if the time runs out.
    """
    sums, height = np.zeros(len(among)), max(1, _CHUNK // len(among))
    for first in range(0, len(among) if count > 0 else 0, height):
        if first % (64 * height) == 63 * height and run.expired():
            return None
        rows = matrix[among[first : first + height]]
        rows = (rows if len(among) == len(matrix) else rows.take(among, axis=1)) + bonus
        np.fill_diagonal(rows[:, first:], -1.0)
        rows.partition(-count, axis=1)
        sums[first : first + height] = rows[:, -count:].sum(axis=1)
    return sums


def ceilings(matrix: Floats, linear: Floats, among: Ints, size: int, run: Run) -> Floats | None:
    """Bound, for each term of `among`, the modules that hold it and lie within `among`."""
    others = row_tops(matrix, among, np.zeros(len(among)), size - 2, run)
    if others is None:
        return None
    halves = row_tops(matrix, among, (linear[among] + others) / 2, size - 1, run)
    return None if halves is None else linear[among] + 2 * halves


@dataclass(frozen=True, eq=False)
class _Node:
    """The modules that hold all of `taken` and take the rest from `free`."""

    taken: Ints
    free: Ints
    bound: float
    split: Floats | None = None


class SizedSearch:
    """Finds the best module among the terms that remain, and keeps what holds for later ones."""

    def __init__(self, problem: GomaK) -> None:
        self._matrix, self._linear = problem.network.edge_weights, problem.linear
        self._size, self._present = int(problem.size), np.ones(len(self._linear), bool)
        self._bound = problem.fallback()[1]
        # A module worth more than the level lies within the shortlist.
        self._level, self._shortlist = math.inf, np.arange(0)
        self._ceilings = np.full(len(self._linear), self._bound)
        self._module, self._value = np.arange(0), -math.inf

    def remove(self, terms: Ints) -> None:
        """Take some terms out of the network."""
        self._present[terms] = False

    def extract(self, run: Run) -> Proposal:
        """Return the best module."""
        with run.phase("reduce"):
            core = self._screen(run, MARGIN, reuse=not self._present.all())
        stack, nodes = [_Node(core[:0], core, self._bound)], 0
        while stack and not run.expired():
            stack += self._expand(stack.pop(), run)
            run.record(self._value, self._bound_over(stack))
            nodes += 1
        self._bound = self._bound_over(stack)
        details = {"kernel_terms": len(core), "nodes": nodes}
        return Proposal(np.sort(self._module), self._bound, details=details)

    def start(self, run: Run) -> Proposal:
        """Return a good module, without proof."""
        self._restart(run)
        return Proposal(np.sort(self._module))

    def reduce(self, run: Run) -> tuple[Ints, Proposal]:
        """Return the terms that can be in an optimum, and the incumbent."""
        core = self._screen(run, -1e-7, reuse=False)
        if len(core) > _SMALL_CORE:
            children = self._expand(_Node(core[:0], core, self._bound), run)
            core = np.concatenate([core[:0], *(np.r_[node.taken, node.free] for node in children)])
            self._bound = self._bound_over(children)
        return np.union1d(core, self._module), Proposal(np.sort(self._module), self._bound)

    def _bound_over(self, nodes: list[_Node]) -> float:
        return max([self._value + MARGIN, *(node.bound for node in nodes)])

    def _restart(self, run: Run) -> Ints:
        """Rate every remaining term anew, and grow modules from the best. Return the terms."""
        remaining = np.flatnonzero(self._present)
        found = ceilings(self._matrix, self._linear, remaining, self._size, run)
        if found is not None:
            self._ceilings[remaining] = found
        self._seed(remaining, run)
        return remaining

    def _screen(self, run: Run, margin: float, reuse: bool) -> Ints:
        """Find an incumbent, and drop the terms of no module that beats it by `margin`."""
        self._module, self._value = np.arange(0), -math.inf
        shortlist = self._shortlist[self._present[self._shortlist]]
        if len(shortlist) >= self._size:
            self._seed(shortlist, run)
        if self._value + margin < self._level:
            shortlist = self._restart(run)
            shortlist = shortlist[self._ceilings[shortlist] > self._value * P["level"] - 1e-6]
            self._level, self._shortlist = math.inf, shortlist[:0]
            if reuse:
                self._level = self._value * P["level"] - 1e-6
                self._shortlist = shortlist = self._narrow(shortlist, self._level, run)[0]
        shortlist = shortlist[self._ceilings[shortlist] > self._value + margin]
        core, ceiling = self._narrow(shortlist, self._value + margin, run)
        self._bound = min(self._bound, max(self._value + MARGIN, ceiling))
        run.record(self._value, self._bound)
        return core

    def _narrow(self, among: Ints, threshold: float, run: Run) -> tuple[Ints, float]:
        """Drop terms by their ceilings until few more go. Bound the modules over the threshold."""
        limits, before = self._ceilings[among], np.count_nonzero(self._present)
        while self._size <= len(among) < 0.9 * before:
            found = ceilings(self._matrix, self._linear, among, self._size, run)
            if found is None:
                break
            before, among, limits = len(among), among[found > threshold], found[found > threshold]
        if len(among) < self._size:
            return among[:0], -math.inf
        return among, float(np.sort(limits)[-self._size])

    def _seed(self, among: Ints, run: Run) -> None:
        """Grow modules from the most promising terms that no earlier module holds."""
        linear = np.where(self._present, self._linear, -np.inf)
        tried, starts = np.zeros(len(linear), bool), 0
        for term in among[np.argsort(-self._ceilings[among], kind="stable")].tolist():
            if tried[term]:
                continue
            if starts and (starts == SEEDS or self._ceilings[term] <= self._value or run.expired()):
                break
            module, value = grow(self._matrix, linear, np.array([term]), self._size, 200)
            tried[module], starts = True, starts + 1
            self._offer(module, value)

    def _offer(self, module: Ints, value: float) -> None:
        if value > self._value + 1e-10:
            self._module, self._value = module, value

    def _expand(self, node: _Node, run: Run) -> list[_Node]:
        """Bound a node, fixing terms in or out while that pays. Return what is left to search."""
        taken, free, bound, split = node.taken, node.free, node.bound, node.split
        pace = P["pace"]
        while True:
            size, target = self._size - len(taken), self._value + MARGIN
            if bound <= target or not 0 <= size <= len(free):
                return []
            if run.expired():
                return [_Node(taken, free, bound)]
            edges = self._matrix[taken]
            linear = self._linear[free] + 2 * edges[:, free].sum(axis=0)
            constant = float(edges[:, taken].sum() + self._linear[taken].sum())
            if size <= 1 or size == len(free):
                self._polish(np.r_[taken, free[np.argsort(-linear, kind="stable")[:size]]])
                return []
            if split is None:
                split = self._matrix[free[:, None], free]
                np.fill_diagonal(split, -np.inf)
            picks = np.argpartition(split, 1 - size, axis=1)[:, 1 - size :].copy()
            steps = min(P["steps"], max(2, 100_000_000 // (size * len(free))))
            found, with_term, without_term, leaders, pace = descend(
                split, linear, picks, target - constant, pace, steps
            )
            gap, bound = bound - target, min(bound, found + constant)
            self._polish(np.r_[taken, free[leaders]])
            target = self._value + MARGIN
            needed = without_term + constant <= target
            open_ = (with_term + constant > target) & ~needed
            if bound <= target:
                return []
            if open_.mean() > P["shrink"] and not needed.any() and bound - target > P["gap"] * gap:
                term = np.where(open_, without_term, np.inf).argmin()
                if not open_[term]:
                    continue
                open_[term] = False
                rest, kept = free[open_], None
                if len(rest) <= _KEPT_SPLIT:
                    kept = split[open_][:, open_].copy()
                return [
                    _Node(taken, rest, min(bound, without_term[term] + constant), kept),
                    _Node(np.r_[taken, free[term]], rest, bound, split[np.ix_(open_, open_)]),
                ]
            taken, free = np.r_[taken, free[needed]], free[open_]
            if not open_.all():
                split = split[np.ix_(open_, open_)]

    def _polish(self, module: Ints) -> None:
        linear = np.where(self._present, self._linear, -np.inf)
        self._offer(*grow(self._matrix, linear, module, self._size, 200))
