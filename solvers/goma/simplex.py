"""The exact search at beta = 1: screening by caps, then branching until a face is concave."""

import heapq
import itertools
import math
from typing import NamedTuple

import numpy as np

from optenrich.formulations.goma import Goma
from optenrich.runtime.arrays import Floats, Ints, frozen
from optenrich.solvers.goma.ascent import ascend
from optenrich.solvers.goma.caps import concave_prefix, couple, dominate, tighten
from optenrich.solvers.goma.neighbours import empty_lists
from optenrich.solvers.run import Proposal, Run

MARGIN = 1e-9  # the search looks only for modules that beat the incumbent by this much
LEVEL = 0.98  # screening at this share of the incumbent serves the next extractions too
LISTED = 48  # neighbours listed for each term
_PAIRWISE_TERMS = 300  # rules that cost a pass over all pairs wait until a node is this small


class _Module(NamedTuple):
    value: float
    terms: Ints
    weights: Floats


class _Node(NamedTuple):
    """The modules that hold all of `inside` and lie within `live`."""

    inside: Ints
    excluded: int  # the term last branched out, or -1
    live: Ints
    caps: Floats


class _Graph:
    """Edge weights and halved linear terms, with the lists that screening needs."""

    def __init__(self, matrix: Floats, half: Floats) -> None:
        self.matrix, self.half = matrix, half
        self.present, self.remaining = np.ones(len(half), bool), np.arange(len(half))
        self.lists = empty_lists(len(half), LISTED)

    def tighten(self, live: Ints, caps: Floats, threshold: float) -> Ints:
        return tighten(
            self.matrix, self.half, self.lists, self.remaining, self.present, live, caps, threshold
        )

    def climb(self, among: Ints, x: Floats) -> tuple[_Module, float]:
        value, tangent = ascend(self.matrix, self.half, among, x)
        return _Module(value, among[x > 0], x[x > 0]), tangent

    def summit(self, among: Ints, x: Floats, run: Run) -> tuple[_Module, float]:
        """Climb a concave face until its bound is met; a large one takes several ascents."""
        reached = -math.inf
        while True:
            found, tangent = self.climb(among, x)
            if tangent <= found.value + MARGIN or found.value <= reached or run.expired():
                return found, tangent
            reached = found.value


class SimplexSearch:
    """Finds the best module among the terms that remain, and keeps what holds for later ones."""

    def __init__(self, problem: Goma) -> None:
        self._graph = _Graph(problem.network.edge_weights, problem.linear / 2)
        self._bound = problem.fallback()[1]
        # These caps hold for every module worth more than the level, whatever is removed.
        self._level, self._live, self._caps = math.inf, np.arange(0), np.zeros(len(problem.network))
        # Local optima, best first, and the terms that they hold or started from.
        self._known: list[tuple[float, int, Ints, _Module]] = []
        self._visited, self._serial = np.zeros(len(problem.network), bool), itertools.count()

    def remove(self, terms: Ints) -> None:
        """Take some terms out of the network."""
        self._graph.present[terms], self._caps[terms] = False, 0.0
        self._graph.remaining = np.flatnonzero(self._graph.present)
        self._live = self._live[self._graph.present[self._live]]

    def start(self, run: Run) -> Proposal:
        """Return a good module, without proof."""
        best = self._incumbent(run)
        return Proposal(best.terms, weights=best.weights)

    def reduce(self, run: Run) -> tuple[Ints, Floats, Proposal]:
        """Return the terms that can be in an optimum, their caps, and the incumbent."""
        best = self._incumbent(run)
        core, caps = self._core(best.value - 1e-7)
        self._bound = self._ceiling(core, caps, best.value)
        caps[best.terms] = np.maximum(caps[best.terms], best.weights)
        terms = np.flatnonzero(caps)
        # A cap within a back end's tolerance of the optimum's weight can make it lose the optimum.
        return (
            terms,
            np.minimum(1, caps[terms] + 1e-4),
            Proposal(best.terms, self._bound, best.weights),
        )

    def extract(self, run: Run) -> Proposal:
        """Return the best module."""
        with run.phase("reduce"):
            best = self._incumbent(run)
            core, caps = self._core(best.value + MARGIN)
        nodes, bound = 0, -math.inf
        if len(core):
            best, bound, nodes = self._branch(core, caps, best, run)
        self._bound = min(self._bound, max(bound, best.value + MARGIN))
        details = {"kernel_terms": len(core), "nodes": nodes}
        return Proposal(best.terms, self._bound, best.weights, details=details)

    def _incumbent(self, run: Run) -> _Module:
        """Lower the level until a local optimum among the screened terms lies above it."""
        graph, known = self._graph, self._known
        single = graph.remaining[graph.half[graph.remaining].argmax(0, keepdims=True)]
        best = _Module(2 * graph.half[single[0]], single, np.ones(1))
        while known and not graph.present[known[0][2]].all():
            self._visited[heapq.heappop(known)[2]] = False
        if known and known[0][3].value > best.value:
            best = known[0][3]
        while True:
            live = self._live = graph.tighten(self._live, self._caps, self._level)
            for place in np.flatnonzero(~self._visited[live]).tolist():
                if self._visited[live[place]]:
                    continue
                x = np.zeros(len(live))
                x[place] = 1.0
                found = graph.climb(live, x)[0]
                touched = np.append(found.terms, live[place])
                self._visited[touched] = True
                heapq.heappush(known, (-found.value, next(self._serial), touched, found))
                if found.value > best.value + 1e-12:
                    best = found
                    run.record(best.value, self._bound)
                if run.expired():
                    break
            if best.value - 1e-7 >= self._level or (len(live) and run.expired()):
                return best
            lower = LEVEL * min(self._level, self._bound)
            self._level = LEVEL * max(best.value, lower) - 2e-7
            self._live, self._caps = graph.remaining, graph.present.astype(float)

    def _core(self, threshold: float) -> tuple[Ints, Floats]:
        """Return the terms and caps of the modules that are worth more than a threshold."""
        graph = self._graph
        if threshold >= self._level:
            live, caps = self._live, self._caps.copy()
        else:
            live, caps = graph.remaining, graph.present.astype(float)
        return graph.tighten(live, caps, threshold), caps

    def _ceiling(self, core: Ints, caps: Floats, low: float) -> float:
        """Bisect for the lowest threshold that no term survives, which bounds the optimum."""
        high = self._bound
        for _ in range(10):
            middle, trial = (low + high) / 2, caps.copy()
            if len(live := self._graph.tighten(core, trial, middle)):
                low, core, caps = middle, live, trial
            else:
                high = middle
        return high

    def _branch(
        self, core: Ints, root_caps: Floats, best: _Module, run: Run
    ) -> tuple[_Module, float, int]:
        """Search the core depth first. Return the best module, a bound on the rest, and nodes."""
        graph = _Graph(frozen(self._graph.matrix[core[:, None], core]), self._graph.half[core])
        stack = [_Node(core[:0], -1, graph.remaining, root_caps[core])]
        nodes, unsettled = 0, -math.inf
        while stack:
            if run.expired():
                return best, self._ceiling(core, root_caps, best.value), nodes
            inside, excluded, _, caps = node = stack.pop()
            live, nodes = _narrow(graph, node, best.value + MARGIN), nodes + 1
            if not len(live):
                continue
            rank = caps.copy()
            rank[inside] = 2.0
            live = live[np.argsort(-rank[live], kind="stable")]
            concave = concave_prefix(graph.matrix, live)
            if concave == len(live):
                found, tangent = graph.summit(live, caps[live] / caps[live].sum(), run)
                unsettled = max(unsettled, tangent)
                if found.value > best.value + 1e-12:
                    order = np.argsort(found.terms)
                    best = _Module(found.value, core[found.terms[order]], found.weights[order])
                    run.record(best.value)
            elif concave >= len(inside):
                term, without = live[len(inside)], caps.copy()
                without[term] = 0.0
                stack.append(_Node(inside, int(term), live[live != term], without))
                stack.append(_Node(live[: len(inside) + 1], excluded, live, caps))
        return best, unsettled, nodes


def _narrow(graph: _Graph, node: _Node, threshold: float) -> Ints:
    """Apply every rule while the caps shrink. Return the terms left; none if the node is dead."""
    inside, excluded, live, caps = node
    mass = math.inf
    while True:
        live = graph.tighten(live, caps, threshold)
        if not len(live) or not caps[inside].all():
            return live[:0]
        mass, before = caps.sum(), mass
        if mass > 0.9 * before or len(live) > _PAIRWISE_TERMS:
            return live
        if len(inside):
            couple(graph.matrix, graph.half, inside, live, caps, threshold)
        dominate(graph.matrix, graph.half, graph.lists, excluded, live, caps)
        live = live[caps[live] > 0]
