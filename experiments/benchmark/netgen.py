"""NetGen's speed. Each function returns rows of a table.

Problems are human biological-process terms, propagated over all relations, on one thread. No time
includes loading or compilation.
"""

import csv
import math
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from statistics import geometric_mean, median

from optenrich.analyses.inputs import Sample, prepare
from optenrich.analyses.strategies import paper_settings
from optenrich.biology.embedded import list_names
from optenrich.errors import ContractError
from optenrich.experiments.benchmark import TUNED_LISTS, Row
from optenrich.formulations.netgen import NetGen, Parameters
from optenrich.runtime.progress import progress
from optenrich.solvers import Result, solve

HARD = Parameters(0.5, 0.05, 0.001, 3)
PEERS = ("highs", "scip", "cbc", "cpsat")
PEER_SETTINGS = (HARD, Parameters(0.8, 0.1, 0.001, 3), Parameters(0.5, 0.1, 0.01, 3))


def list_groups() -> dict[str, list[str]]:
    """Return the embedded lists that the solvers were tuned on, and the others."""
    names = list_names()
    return {"tuned": names[:TUNED_LISTS], "held out": names[TUNED_LISTS:]}


@cache
def _sample(name: str, top: int, network: Path | None) -> Sample:
    return prepare(name, top=top, network=network, relations="all")


def problem_of(name: str, top: int, setting: Parameters, network: Path | None = None) -> NetGen:
    """Return the problem of an embedded list's top genes."""
    progress(f"netgen: {name}, top {top}")
    sample = _sample(name, top, network)
    return NetGen(sample.space, sample.active, setting)


def unreduced(problem: NetGen, time_limit: float, peers: Sequence[str] = PEERS) -> list[Result]:
    """Race general solvers on the whole textbook model. None gets longer than the best so far."""
    results = []
    for peer in peers:
        result = solve(problem, peer, formulation="textbook", presolve=False, time_limit=time_limit)
        if result.status == "optimal":
            time_limit = min(time_limit, result.seconds)
            if abs(result.objective - solve(problem).objective) > result.tolerance:
                raise ContractError(f"{peer} and exact prove different optima of {problem}.")
        results.append(result)
    return results


def least_seconds(results: Sequence[Result]) -> tuple[float, bool]:
    """Return the time of the fastest proof, or failing that a floor on it, and which it is."""
    proofs = [result.seconds for result in results if result.status == "optimal"]
    return (min(proofs), True) if proofs else (results[0].options.time_limit, False)


def peer_rows(time_limit: float) -> list[Row]:
    """Compare `exact` with every general solver, on held-out lists. The last row is the mean."""
    rows: list[Row] = []
    for name, setting in zip(list_groups()["held out"], PEER_SETTINGS, strict=False):
        problem = problem_of(name, 100, setting)
        ours = sorted((solve(problem) for _ in range(5)), key=lambda run: run.seconds)[2]
        theirs = unreduced(problem, time_limit)
        seconds, finished = least_seconds(theirs)
        rows.append(
            {"list": name, "p1, p2, q": f"{setting.p1}, {setting.p2}, {setting.q}"}
            | {result.solver: _outcome(result) for result in (ours, *theirs)}
            | {"ratio": seconds / ours.seconds, "floor": not finished}
        )
    mean = geometric_mean(row["ratio"] for row in rows)
    return [
        *rows,
        {"list": "geometric mean", "ratio": mean, "floor": any(r["floor"] for r in rows)},
    ]


def _outcome(result: Result) -> str:
    return (
        f"{result.seconds:.3g} s"
        if result.status == "optimal"
        else f"> {result.options.time_limit:.3g} s"
    )


def reference_rows(optima: Path, hprd: Path | None) -> list[Row]:
    """Solve a table of known optima, and count the rows that are proven at the listed value."""
    networks = {"string": None} | ({"hprd": hprd} if hprd else {})
    with optima.open(encoding="utf-8-sig") as stream:
        known = list(csv.DictReader(stream, delimiter="\t"))
    rows = []
    for label, network in networks.items():
        exact, greedy, agreeing = [], [], 0
        for row in (row for row in known if row["network"] == label):
            setting = Parameters(*(float(row[key]) for key in ("p1", "p2", "q", "alpha")))
            problem = problem_of(row["list"], int(row["top"]), setting, network)
            result = solve(problem)
            exact.append(result.seconds)
            greedy.append(solve(problem, "greedy").seconds)
            same = math.isclose(result.objective, float(row["optimum"]), abs_tol=1e-5)
            agreeing += same and result.status == "optimal"
        rows.append(
            {
                "network": label,
                "rows": len(exact),
                "proven at the listed value": agreeing,
                "exact, median s": median(exact),
                "exact, worst s": max(exact),
                "greedy, median s": median(greedy),
                "greedy, worst s": max(greedy),
            }
        )
    return rows


def paper_results(names: Sequence[str], network: Path | None) -> list[Result]:
    """Solve the top 100 of some lists at the paper's eight settings."""
    settings = paper_settings("netgen")
    return [solve(problem_of(name, 100, each, network)) for name in names for each in settings]


def local_search_losses(names: Sequence[str]) -> Iterator[tuple[float, float]]:
    """Yield the share of the best bound that `local-search` misses, and its seconds."""
    for name in names:
        for top in range(100, 501, 100):
            problem = problem_of(name, top, HARD)
            best, found = solve(problem), solve(problem, "local-search")
            yield 1 - found.gain / (best.gain + (best.gap or 0)), found.seconds
