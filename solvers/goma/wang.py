"""Wang's multiplicative iteration:  x_i <- (x_i g_i / x'g)^(1/beta),  with  g = 2Wx + c."""

import math
from dataclasses import replace

import numpy as np

from optenrich.errors import InputError
from optenrich.formulations.goma import Goma, GomaK
from optenrich.runtime.arrays import Floats, Ints
from optenrich.runtime.jit import kernel
from optenrich.solvers.goma.simplex import SimplexSearch
from optenrich.solvers.run import Proposal, Run

ITERATIONS = ("fast", "plain")
KKT_TOLERANCE = 1e-6
MEMBER = 1e-3  # at beta = 1, weights below this share of the largest are still on their way to 0
VANISHED = 1e-12  # the fast iteration drops such weights, and checks them again at the end
REVIVED = 1e-8
FLOOR = 1e-150  # smaller weights would turn subnormal, which slows the arithmetic
WORK = 30_000_000  # matrix entries between two looks at the clock


def wang(problem: Goma | GomaK, run: Run) -> Proposal:
    """Iterate from equal weights. A module of fixed size takes the terms of largest weight."""
    iteration = run.options.settings.get("iteration", "fast")
    if iteration not in ITERATIONS:
        raise InputError(f"Unknown iteration {iteration!r}. Choose {' or '.join(ITERATIONS)}.")
    beta, fast = problem.beta, iteration == "fast"
    continuous = Goma(problem.network, beta, problem.lam)
    x, bound, steps = _iterate(continuous, run, fast, record=isinstance(problem, Goma))
    reason = "converged, with no bound at beta = 1" if beta == 1 else "converged"
    details = {"steps": steps, "iteration": iteration}
    if isinstance(problem, GomaK):
        chosen = np.argsort(-x, kind="stable")[: problem.size]
        scaled = bound * problem.size ** (2 / beta)
        return Proposal(chosen, scaled, reason="rounded from the continuous model", details=details)
    if 1 < beta < 2:
        bound = min(continuous.fallback()[1], _hoelder_bound(continuous, run))
        reason = "converged; no exact method is known for beta between 1 and 2"
    chosen = np.flatnonzero(x > (MEMBER * x.max() if beta == 1 else 0))
    return Proposal(chosen, bound, continuous.normalise(x[chosen]), reason, details=details)


def _hoelder_bound(problem: Goma, run: Run) -> float:
    """Interpolate between the optima at beta = 1 and 2."""
    if run.expired():
        return math.inf
    silent = Run(replace(run.options, time_limit=max(run.remaining, 1e-9)), "goma, bound")
    at_one = SimplexSearch(replace(problem, beta=1.0)).extract(silent).bound
    at_two = _iterate(replace(problem, beta=2.0), silent, fast=True, record=False)[1]
    share = 2 / problem.beta - 1
    return math.inf if at_one is None else math.pow(at_one, share) * math.pow(at_two, 1 - share)


def _iterate(problem: Goma, run: Run, fast: bool, record: bool) -> tuple[Floats, float, int]:
    """Return the last weights, a bound (infinite below beta = 2), and the number of steps."""
    network, linear, beta = problem.network, problem.linear, float(problem.beta)
    x = problem.normalise(np.ones(len(network)))
    active, bound, steps = np.arange(len(network)), math.inf, 0
    matrix, places = _packed(problem, active)
    while True:
        c, point = np.zeros((2, len(matrix)))
        c[places], point[places] = linear[active], x[active]
        batch = min(max(1, WORK // matrix.size), max(4, steps // 4))
        value, tangent, taken, converged = _steps(matrix, c, point, beta, fast, batch)
        x[active], bound, steps = point[places], min(bound, tangent), steps + taken
        if record:
            run.record(value, bound)
        if run.expired():
            break
        if converged:
            if len(active) == len(x):
                break
            slope = 2 * network.pull(active, x[active]) + linear
            wanted = (x == 0) & (slope > (1 + KKT_TOLERANCE) * REVIVED ** (beta - 1) * (x @ slope))
            if not wanted.any():
                break
            x[wanted] = REVIVED
            x = problem.normalise(x)
            active = np.flatnonzero(x)
            matrix, places = _packed(problem, active)
        elif fast and beta < 2 and np.mean(x[active] > VANISHED) < 0.6:
            x[x <= VANISHED] = 0.0
            active = np.flatnonzero(x)
            matrix, places = _packed(problem, active)
    return x, bound, steps


def _packed(problem: Goma, active: Ints) -> tuple[Floats, Ints]:
    """Return a matrix that holds these terms, and their rows. Copy it only where that pays."""
    network = problem.network
    if len(active) > 0.8 * len(network.matrix):
        return network.matrix, network.rows[active]
    return network.block(active), np.arange(len(active))


@kernel
def _steps(
    matrix: Floats, c: Floats, x: Floats, beta: float, fast: bool, limit: int
) -> tuple[float, float, int, bool]:
    """Update the non-zero entries of x. Return a value, a bound, the steps, and if it converged.

    From beta = 2 the fast step is  x ~ g^(1/(beta-1)),  which has the same fixed point.
    """
    value, bound, moved = 0.0, np.inf, np.empty(len(x))
    for step in range(limit):
        pull = np.dot(matrix, x)
        value, level, steepest = 0.0, 0.0, 0.0
        for i in range(len(x)):
            value += x[i] * (pull[i] + c[i])
            pull[i] = 2 * pull[i] + c[i] if x[i] > 0 else 0.0
            level += x[i] * pull[i]
            if pull[i] > 0:
                steepest = max(steepest, pull[i] if beta < 2 else pull[i] * x[i] ** (1 - beta))
        if beta >= 2:
            bound = value + max(0.0, steepest - level) / beta
            if bound - value <= 1e-9 + 2e-14 * value:
                return value, bound, step, True
        elif level == 0 or (beta == 1 and steepest < (1 + KKT_TOLERANCE) * level):
            return value, bound, step, True
        total = 0.0
        for i in range(len(x)):
            moved[i] = x[i] * pull[i] / level
            # Every fourth step is plain, which damps the swing of a bipartite network.
            if fast and beta >= 2 and step % 4 < 3:
                moved[i] = (pull[i] / level) ** (beta / (beta - 1))
            total += moved[i]
        change, largest = 0.0, 0.0
        for i in range(len(x)):
            if x[i] > 0:
                weight = max(moved[i] / total, FLOOR)
                weight = weight if beta == 1 else weight ** (1 / beta)
                change, largest, x[i] = (
                    max(change, abs(weight - x[i])),
                    max(largest, weight),
                    weight,
                )
        if beta > 1 and change < (1e-5 if beta < 2 else 1e-15) * largest:
            return value, bound, step + 1, True
    return value, bound, limit, False
