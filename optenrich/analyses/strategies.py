"""The three ways to set NetGen's and GenGO's parameters: calibrated, mixed and fixed."""

import itertools
import math
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from optenrich.analyses.chance import Chance, best_solo_gains
from optenrich.analyses.sweep import Sweep
from optenrich.biology.genespace import GeneSpace
from optenrich.biology.statistics import log_hypergeometric_tail
from optenrich.errors import InputError
from optenrich.formulations.netgen import NetGen, Parameters
from optenrich.runtime import clock
from optenrich.runtime.arrays import Bools
from optenrich.runtime.progress import progress
from optenrich.solvers import Options, Result
from optenrich.solvers.run import TOLERANCE

P1_GRID = (0.8, 0.5, 0.3, 0.1)  # easiest to solve first
# A short list cannot fill a tenth of a broad term, even if every one of its genes is in it.
SHORT_LIST, SHORT_LIST_P1 = 60, 0.03
NEIGHBOUR_SHARE = 0.04  # of a core gene's excess chance, at most, passes to its neighbours
# The share of random lists on which one term may pay for itself. It is below 0.05 to leave room
# for sampling error, and for terms that pay together though neither pays alone.
LEVEL = 0.03


@dataclass(frozen=True, eq=False)
class Outcome:
    """What a strategy found.

    Attributes
    ----------
    results
        One for each setting; the first is the answer.
    bound
        No selection scores above this: at any setting if calibrated, otherwise at the first.
    proven
        Whether the answer, and the choice of its setting, are proven.
    """

    strategy: str
    results: tuple[Result, ...]
    bound: float | None
    proven: bool
    chance: Chance
    seconds: float
    calibration_seconds: float


def paper_settings(model: str) -> list[Parameters]:
    """Return the settings of the mixed strategy: eight for NetGen and four for GenGO."""
    p2_values = (None,) if model == "gengo" else (0.05, 0.1)
    grid = itertools.product((0.8, 0.5), (0.01, 0.001), p2_values)
    return [Parameters(p1, p2, q, 3.0) for p1, q, p2 in grid]


def fitted_settings(model: str, listed: int, universe: int) -> list[Parameters]:
    """Return the grid of the calibrated strategy, with alpha still 0."""
    if listed >= universe:
        raise InputError(
            "The list holds every annotated gene of the background, so nothing can be enriched. "
            "Give a shorter list (see top), or a wider background."
        )
    q = listed / universe
    least = min(2 * q, (1 + q) / 2)  # a p1 near q would describe no enrichment
    wanted = (*P1_GRID, SHORT_LIST_P1) if listed < SHORT_LIST else P1_GRID
    grid = dict.fromkeys(max(p1, least) for p1 in wanted)
    if model == "gengo":
        return [Parameters(p1, None, q, 0.0) for p1 in grid]
    return [Parameters(p1, q + min(q / 2, NEIGHBOUR_SHARE * (p1 - q)), q, 0.0) for p1 in grid]


def log_combination_p(result: Result) -> float:
    """Return the log of Fisher's p-value for the union of the selected terms: a ranking score."""
    problem = result.problem
    assert isinstance(problem, NetGen)
    core = problem.roles(result.selection)[0]
    counts = (core & problem.active, core, problem.active, problem.space.universe)
    return float(log_hypergeometric_tail(*(int(np.sum(marks)) for marks in counts)))


@dataclass(frozen=True, eq=False)
class Strategies:
    """Runs any strategy on one gene list."""

    model: str
    space: GeneSpace
    active: Bools
    solver: str
    options: Options
    jobs: int | None

    def calibrated(self) -> Outcome:
        """Fit the probabilities, set alpha so that noise rarely pays, and take the best p1."""
        grid = fitted_settings(self.model, int(self.active.sum()), int(self.space.universe.sum()))
        chance, spent = self._simulate(grid)
        # Round up, past any tie, to a figure that can be typed in again.
        alpha = math.ceil(100 * max(chance.threshold(LEVEL), 0) + 0.1) / 100
        sweep = Sweep(self.options, self.jobs, spent)
        problems = self._problems([replace(setting, alpha=alpha) for setting in grid])
        results = sweep.solve_rivals(problems, self.solver)
        answer = self._winner(results, grid)
        others = sorted((r for r in results if r is not answer), key=lambda r: -r.objective)
        bounds = [math.inf if each.bound is None else each.bound for each in results]
        proven = all(
            bound - answer.objective <= each.tolerance
            for bound, each in zip(bounds, results, strict=True)
        )
        bound = max(bounds) if max(bounds) < math.inf else None
        return Outcome("calibrated", (answer, *others), bound, proven, chance, sweep.seconds, spent)

    def mixed(self) -> Outcome:
        """Solve the paper's settings, and rank them by combination p-value."""
        return self._ranked("mixed", paper_settings(self.model))

    def fixed(self, setting: Parameters) -> Outcome:
        """Solve one setting."""
        return self._ranked("fixed", [setting])

    def _winner(self, results: list[Result], grid: list[Parameters]) -> Result:
        """Take the best objective. Ties, as when nothing pays, go to the best single term."""
        best = max(each.objective for each in results) - TOLERANCE / 10
        tied = [place for place, each in enumerate(results) if each.objective >= best]
        if len(tied) > 1:
            listed = sparse.csr_array(self.active[:, None])
            solo = best_solo_gains(self.space, listed, grid, self.jobs)[:, 0]
            tied.sort(key=lambda place: -solo[place])
        return results[tied[0]]

    def _ranked(self, strategy: str, settings: list[Parameters]) -> Outcome:
        chance, spent = self._simulate(settings)
        sweep = Sweep(self.options, self.jobs)
        solved = sweep.solve_each(self._problems(settings), self.solver)
        results = tuple(sorted(solved, key=log_combination_p))
        proven = all(each.status == "optimal" for each in results)
        return Outcome(strategy, results, results[0].bound, proven, chance, sweep.seconds, spent)

    def _problems(self, settings: list[Parameters]) -> list[NetGen]:
        return [NetGen(self.space, self.active, setting) for setting in settings]

    def _simulate(self, settings: list[Parameters]) -> tuple[Chance, float]:
        progress("scoring random lists")
        started, size = clock.now(), int(self.active.sum())
        chance = Chance.simulate(self.space, size, settings, self.options.seed, self.jobs)
        return chance, clock.now() - started
