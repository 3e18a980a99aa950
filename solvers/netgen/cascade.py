"""The reduction cascade: screen the terms, then price, fix, cut and shrink until that stalls."""

import itertools
import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np

from optenrich.formulations.netgen import NetGen
from optenrich.formulations.netgen.arrays import Arrays, arrays_of
from optenrich.formulations.netgen.contraction import contract
from optenrich.formulations.netgen.cover import FREE, IN, OUT, Cover, Iterate, cover_of
from optenrich.formulations.netgen.cuts import add_cuts
from optenrich.formulations.netgen.pricing import improve_prices, reduced_profits
from optenrich.formulations.netgen.screening import (
    allowed_terms,
    closure,
    distinct_terms,
    prize_bound,
)
from optenrich.formulations.problem import Selection
from optenrich.runtime.arrays import Floats, Ints
from optenrich.solvers.netgen import RULES
from optenrich.solvers.netgen.incumbent import Incumbent
from optenrich.solvers.run import Run

_BATCH_WORK = 2e8  # entries times steps: keeps a batch well under a second


@dataclass(eq=False)
class Region:
    """The selections that hold `chosen`, any of the cover's terms, and nothing else."""

    cover: Cover
    iterate: Iterate
    chosen: Ints
    bound: float
    is_root: bool = True

    @property
    def entries(self) -> int:
        """The size of the cover, to which memory and the time of a step are proportional."""
        return len(self.cover.row_tail) + len(self.cover.pair_cap) + len(self.cover.profit)

    @property
    def values(self) -> Floats:
        """The fractional value of each of the cover's terms."""
        return self.iterate.point[: len(self.cover.terms)]

    def fix(self, state: Ints) -> None:
        """Decide the terms whose state is IN or OUT."""
        self.chosen = np.concatenate([self.chosen, self.cover.terms[state == IN]])
        self.cover, self.iterate = contract(self.cover, self.iterate, state)


class Cascade:
    """Screens a problem when it is made, and then tightens regions of it. Values are gains.

    Attributes
    ----------
    root
        Holds an optimum, unless none gains more than the incumbent's target.
    work
        Entries times steps so far: a measure of effort that is the same on every machine.
    """

    def __init__(
        self,
        problem: NetGen,
        run: Run,
        *,
        rules: Collection[str] = RULES,
        start: Selection = (),
        cutoff: float = -math.inf,
        data: Arrays | None = None,
        trace_bounds: bool = True,
    ) -> None:
        self.problem, self.run, self.rules, self.work = problem, run, rules, 0
        data = arrays_of(problem) if data is None else data
        self._trace_bounds = trace_bounds
        required, terms = problem.is_required, allowed_terms(problem)
        begin = np.setdiff1d(problem.positions(start), problem.forbidden)
        if "duplicates" in rules:
            terms = distinct_terms(problem, terms)
        if "closure" in rules:
            terms = closure(data, terms, required)

        terms = np.union1d(terms, begin) if len(begin) else terms
        self.best = best = Incumbent(problem, run, data, terms, cutoff)
        best.improve_from(begin, best.promising_terms())
        bound, limits = prize_bound(data, best.walk.prizes)
        if "prices" in rules:
            terms = terms[required[terms] | (limits > best.target)]
            if "closure" in rules:
                terms = closure(data, terms, required)
        weights = problem.setting.weights
        stars = "cuts" in rules and weights.b > 0.3 * weights.c2
        self.root = Region(*cover_of(data, terms, stars), terms[:0], bound)
        self.root.fix(np.where(required[terms], IN, FREE))

    def is_open(self, region: Region) -> bool:
        """Whether the region could hold a selection worth finding."""
        return region.bound > self.best.target

    def record(self, bound: float) -> float:
        """Turn a bound on the open regions' gain into one on the objective, and trace it."""
        objective_bound = self.problem.baseline + max(bound, self.best.target)
        if self._trace_bounds:
            self.run.record(bound=objective_bound)
        return objective_bound

    def tighten(self, region: Region) -> None:
        """Work on a region until it is closed, its bound stalls, or time runs out."""
        for _ in self.batches(region):
            pass

    def batches(self, region: Region) -> Iterator[None]:
        """Do as `tighten` does, with a pause after each batch of steps."""
        steps, previous = 18.0 if region.is_root else 60.0, math.inf
        for turn in itertools.count():
            if not self.is_open(region) or self.run.expired():
                return
            cold = region.is_root and not turn
            bound, reduced = self._price(region, int(steps), cold)
            terms = region.cover.terms
            slow = previous - bound < (0.02 if region.is_root else 0.15) * (
                bound - self.best.target
            )
            if self.is_open(region) and (region.is_root or slow or not len(terms)):
                self.best.round(region.chosen, terms, region.values, reduced[: len(terms)])
            if region.is_root:
                self.record(region.bound)
            if not self.is_open(region):
                return

            gap = bound - self.best.target
            state = np.full(len(terms), FREE)
            if "reduced-costs" in self.rules:
                state = decided_terms(reduced[: len(terms)], gap)
            fixed = np.count_nonzero(state != FREE)
            stalled = slow and fixed < 0.2 * len(terms) and (turn > 9 or not region.is_root)
            if "cuts" in self.rules and not cold:
                worth = 0.003 * min(gap, 3)
                region.cover, region.iterate = add_cuts(
                    region.cover, region.iterate, reduced, worth
                )
            if fixed > 0.05 * len(terms) or slow:
                region.fix(state)
            if stalled:
                return
            steps, previous = min(1.15 * steps, 200), bound
            yield

    def _price(self, region: Region, steps: int, cold: bool) -> tuple[float, Floats]:
        """Improve the prices. Return the bound that they give, and the reduced profits."""
        steps = min(steps, 10 + int(_BATCH_WORK / (1 + region.entries)))
        depth = math.inf if cold else min(3.0, (region.bound - self.best.target) / 2)
        region.iterate = improve_prices(region.cover, region.iterate, steps, depth)
        self.work += steps * region.entries
        reduced = reduced_profits(region.cover, region.iterate)
        bound = region.cover.constant + float(np.maximum(reduced, 0).sum())
        region.bound = min(region.bound, bound)
        return bound, reduced


def decided_terms(reduced: Floats, gap: float) -> Ints:
    """Fix each term for which going against its reduced profit would use up the whole gap."""
    return np.where(reduced <= -gap, OUT, np.where(reduced >= gap, IN, FREE))
