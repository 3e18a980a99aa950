"""Solve one gene list at several parameter settings, under one time limit."""

import math
import threading
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from optenrich.formulations.netgen import NetGen
from optenrich.formulations.problem import Problem
from optenrich.runtime.parallel import core_count, parallel_map
from optenrich.solvers import Options, Result, find_solver, solve

_SHORTEST = 1e-3  # with no time left, a solver still returns a selection and a bound
_CUTOFF_MARGIN = 1e-4  # keeps a setting that ties with the best from being cut off


def solve_with(problem: Problem, solver: str, options: Options) -> Result:
    """Call `solve` with options that are already gathered."""
    return solve(problem, solver, **vars(options))


class Sweep:
    """Shares a time limit among solves. Its clock is theirs, so compilation is not counted."""

    def __init__(self, options: Options, jobs: int | None, spent: float = 0.0) -> None:
        self.seconds = 0.0
        self._options = options
        self._limit = options.time_limit - spent
        self._threads = core_count(jobs)

    def solve_each(self, problems: Sequence[NetGen], solver: str) -> list[Result]:
        """Solve every problem. Put the easy ones first: the rest inherit the time they leave."""
        return self._finish(problems, solver, lambda place: {})

    def solve_rivals(self, problems: Sequence[NetGen], solver: str) -> list[Result]:
        """Like `solve_each`, but a problem may stop once it cannot have the best objective.

        The cutoff is fixed before the solves start, so their order cannot change the answer.
        """
        if not {"cutoff", "start"} <= set(find_solver(solver, problems[0].model).settings):
            return self.solve_each(problems, solver)
        quick = self._round([partial(self._solve, each, "greedy", {}) for each in problems])
        cutoff = max(max(each.objective, each.problem.baseline) for each in quick) - _CUTOFF_MARGIN
        starts = [list(each.selection) if each.gain > 0 else [] for each in quick]
        return self._finish(problems, solver, lambda at: {"cutoff": cutoff, "start": starts[at]})

    def _finish(
        self, problems: Sequence[NetGen], solver: str, settings: Callable[[int], dict[str, Any]]
    ) -> list[Result]:
        """Solve all, then retry those cut short for as long as each can have much more time."""
        tasks = [partial(self._solve, p, solver, settings(at)) for at, p in enumerate(problems)]
        results = self._round(tasks)
        while True:
            late = [at for at, each in enumerate(results) if each.reason == "time limit"]
            share = (self._limit - self.seconds) / max(1, math.ceil(len(late) / self._threads))
            late = [at for at in late if share > 1.5 * results[at].seconds]
            if not late:
                return results
            for at, again in zip(late, self._round([tasks[at] for at in late]), strict=True):
                results[at] = _merged(results[at], again)

    def _solve(
        self, problem: NetGen, solver: str, settings: dict[str, Any], seconds: float
    ) -> Result:
        options = replace(self._options, time_limit=max(seconds, _SHORTEST), settings=settings)
        return solve_with(problem, solver, options)

    def _round(self, tasks: Sequence[Callable[[float], Result]]) -> list[Result]:
        """Run tasks, each with an equal share of what its thread has left."""
        busy = defaultdict[int, float](float)

        def run(place: int) -> Result:
            thread = threading.get_ident()
            left = self._limit - self.seconds - busy[thread]
            result = tasks[place](left / math.ceil((len(tasks) - place) / self._threads))
            busy[thread] += result.seconds
            return result

        results = parallel_map(run, range(len(tasks)), self._threads)
        self.seconds += max(busy.values())
        return results


def _merged(first: Result, second: Result) -> Result:
    """Keep the better selection and the lower bound of two attempts at one problem."""
    best = first if first.objective > second.objective else second
    bounds = [each.bound for each in (first, second) if each.bound is not None]
    return replace(
        best,
        bound=max(min(bounds), best.objective) if bounds else None,
        stop_reason=second.stop_reason,
        times=second.times,
    )
