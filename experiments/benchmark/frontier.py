"""The hardest routine work, with the lists that the solvers were tuned on apart from the others."""

from collections.abc import Sequence
from pathlib import Path
from statistics import median

from optenrich.experiments.benchmark import Row, goma
from optenrich.experiments.benchmark.commands import timed_command
from optenrich.experiments.benchmark.netgen import (
    HARD,
    least_seconds,
    list_groups,
    local_search_losses,
    paper_results,
    problem_of,
    unreduced,
)
from optenrich.formulations.netgen import NetGen
from optenrich.solvers import Result, solve
from optenrich.solvers.run import DEFAULT_TIME_LIMIT

_LONG_LISTS = {300: "proven in 5 s", 500: "proven in 60 s", 1000: "gap under 1% at 60 s"}


def frontier_rows(hprd: Path | None, peer_limit: float) -> list[Row]:
    """Return one row for each kind of work.

    The ratio sets the unreduced model against `exact`, on the first held-out list. It uses HiGHS,
    which `peer_rows` shows to be the fastest general solver.
    """
    groups, rows = list_groups(), []
    same_limit = min(peer_limit, DEFAULT_TIME_LIMIT)
    for label, network in ({"STRING": None} | ({"HPRD": hprd} if hprd else {})).items():
        solved = {group: paper_results(names, network) for group, names in groups.items()}
        work = f"Top 100, the paper's 8 settings, {label}"
        row = {"work": work, "target": "median 0.05 s, worst 2 s"} | _summaries(solved)
        ours = solve(problem_of(groups["held out"][0], 100, HARD, network))
        rows.append(row | _ratio(ours, peer_limit))
    for top, target in _LONG_LISTS.items():
        solved = {
            group: [solve(problem_of(name, top, HARD)) for name in names]
            for group, names in groups.items()
        }
        row = {"work": f"Top {top:,} at (0.5, 0.05, 0.001), STRING", "target": target}
        rows.append(row | _summaries(solved) | _ratio(solved["held out"][0], same_limit))
    rows.append(
        {"work": "The default on 500 genes, whole command", "target": "proven in 20 s"}
        | {group: _default_command(names) for group, names in groups.items()}
    )
    rows.append(
        {"work": "local-search, top 100 to 500", "target": "95% within 0.5%, in 1 s"}
        | {group: _local_search(names) for group, names in groups.items()}
    )
    return rows + _goma_rows()


def _timing(seconds: Sequence[float], proven: int) -> str:
    spread = f"median {median(seconds):.2g} s, worst {max(seconds):.2g} s"
    return f"{proven}/{len(seconds)} proven; {spread}"


def _summaries(solved: dict[str, list[Result]]) -> Row:
    cells = {}
    for group, results in solved.items():
        gaps = [each.gap_share or 0.0 for each in results if each.status != "optimal"]
        cells[group] = _timing([each.seconds for each in results], len(results) - len(gaps))
        cells[group] += f"; worst gap {max(gaps):.2%}" if gaps else ""
    return cells


def _ratio(ours: Result, peer_limit: float) -> Row:
    assert isinstance(ours.problem, NetGen)
    if ours.status != "optimal":
        return {}
    seconds, finished = least_seconds(unreduced(ours.problem, peer_limit, ["highs"]))
    return {"ratio": seconds / ours.seconds, "floor": not finished}


def _default_command(names: Sequence[str]) -> str:
    """Time each list with and without its background."""
    runs = [
        timed_command(f"netgen {name} --top 500 --relations all --jobs 1 --json {extra}".split())
        for name in names
        for extra in ("", f"--background {name}")
    ]
    return _timing([run.seconds for run in runs], sum(run.status == "optimal" for run in runs))


def _local_search(names: Sequence[str]) -> str:
    losses, seconds = zip(*local_search_losses(names), strict=True)
    within = sum(loss <= 0.005 for loss in losses)
    return f"{within}/{len(losses)} within 0.5%; worst {max(losses):.2%} and {max(seconds):.2g} s"


def _goma_rows() -> list[Row]:
    measured, rows = goma.frontier_rows(), []
    for kind, work, target in (
        ("Whole partition", "GOMA: whole partition, 6,000 terms", "proven in 2 s"),
        ("First module", "GOMA: first module, 5,000 terms", "proven in 0.5 s"),
        ("First module of 50 terms", "GOMA: k = 50, 5,000 terms", "proven in 1 s"),
    ):
        row = {"work": work, "target": target}
        for group in list_groups():
            runs = [run for run in measured if (run["work"], run["lists"]) == (kind, group)]
            proven = sum(run["status"] == "optimal" for run in runs)
            row[group] = _timing([run["seconds"] for run in runs], proven)
        rows.append(row)
    return rows
