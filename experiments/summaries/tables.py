"""The summaries of a study. Methods are compared within one grid and one model only."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from optenrich.experiments.summaries.comparisons import SHIFT, Rows, overlap, paired_tests, profile
from optenrich.experiments.summaries.runs import ANSWERED, FAILED, primal_gaps
from optenrich.solvers.run import TOLERANCE

GROUP = ["grid", "model"]


def shifted_geometric_mean(values: ArrayLike, shift: float = SHIFT) -> float:
    """Return exp(mean(log(value + shift))) - shift."""
    array = np.asarray(values, dtype=float)
    return float(np.exp(np.log(array + shift).mean()) - shift) if array.size else np.nan


def summarise(runs: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Return every summary that has something to say, by name."""
    in_time = runs.seconds <= runs.time_limit
    limit = runs.time_limit.where(np.isfinite(runs.time_limit), runs.seconds)
    runs = runs.assign(
        proven=(runs.status == "optimal") & in_time,
        charged=runs.seconds.where(runs.status.isin(ANSWERED), np.fmax(runs.seconds, limit)),
    )
    runs.loc[runs.status == "declined", "charged"] = np.nan
    lost = runs.status.isin(FAILED) & runs.objective.isna()  # such a run gains nothing
    for end, best in (("low", runs.best_objective), ("high", runs.best_bound)):
        runs.loc[lost, f"gap_{end}"] = (best - runs.baseline).clip(lower=0)
        runs.loc[lost & (runs.best_objective - runs.baseline > TOLERANCE), f"share_{end}"] = 1.0
    groups = list(runs.groupby(GROUP, sort=False))
    tables = {
        name: pd.DataFrame(
            [
                dict(zip(GROUP, key, strict=True)) | row
                for key, group in groups
                for row in rows(group)
            ]
        )
        for name, rows in _SUMMARIES.items()
    }
    return {name: table for name, table in tables.items() if len(table)}


def _methods(group: pd.DataFrame) -> Iterator[tuple[Any, pd.DataFrame]]:
    """Yield each method that took at least one problem, with the runs that it took."""
    return iter(group[group.status != "declined"].groupby("method", sort=False))


def _solved(group: pd.DataFrame) -> Rows:
    for method, runs in group.groupby("method", sort=False):
        taken, gaps = runs[runs.status != "declined"], _gap_row(runs)
        yield {
            "method": method,
            "runs": len(runs),
            "proven": runs.proven.sum(),
            "at_best": ((runs.gap_low == 0) & runs.objective.notna()).sum(),
            "failed": runs.status.isin(FAILED).sum(),
            "declined": len(runs) - len(taken),
            "late": (runs.overrun_seconds > 0.1 + runs.time_limit / 5).sum(),
            **{name: gaps[name] for name in ("mean_share_low", "mean_share_high")},
            "sgm_seconds": shifted_geometric_mean(taken.charged.dropna()),
            "primal_integral": taken.primal_integral.mean(),
            "peak_memory_mb": taken.peak_memory_mb.max(),
        }


def _gap_row(runs: pd.DataFrame) -> dict[str, Any]:
    runs = runs[runs.gap_low.notna()]
    row = {
        "counted": len(runs),
        "below_best": (runs.gap_low > 0).sum(),
        "missed_empty": ((runs.gap_low > 0) & runs.share_low.isna()).sum(),
    }
    for name in ("gap", "share"):
        counted = runs[runs[f"{name}_low"].notna()]
        for statistic in ("mean", "max"):
            for end in ("low", "high"):  # one problem without a bound leaves the upper end open
                value = counted[f"{name}_{end}"].agg(statistic, skipna=False)
                row[f"{statistic}_{name}_{end}"] = value
    return row


def _gaps(group: pd.DataFrame) -> Rows:
    for method, runs in _methods(group):
        if runs.objective.notna().any():
            yield {"method": method} | _gap_row(runs)


def _gaps_by_parameters(group: pd.DataFrame) -> Rows:
    if 1 < group.parameters.nunique() <= group.problem_hash.nunique() / 2:
        for parameters, runs in group.groupby("parameters", sort=False):
            yield from ({"parameters": parameters} | row for row in _gaps(runs))


def _problems(group: pd.DataFrame) -> Rows:
    columns = ["instance", "parameters", "candidate_terms", "best_objective", "best_bound"]
    for row in group.drop_duplicates(["instance", "problem_hash"])[columns].to_dict("records"):
        yield {str(name): value for name, value in row.items()} | {
            "closed": row["best_bound"] == row["best_objective"]
        }


def root_excess(runs: pd.DataFrame) -> "pd.Series[float]":
    """Return how far each finished relaxation lies above the best objective, as a share of gain."""
    finished = runs.status.isin(ANSWERED) & (runs.reason != "time limit")
    excess = (runs.bound - runs.best_objective).where(finished & (runs.solver == "relaxation"))
    gain = runs.best_objective - runs.baseline
    return (excess / gain.where(gain > TOLERANCE)).mask(excess <= TOLERANCE, 0.0)


def _root_bounds(group: pd.DataFrame) -> Rows:
    for method, runs in _methods(group[group.solver == "relaxation"]):
        share = root_excess(runs).dropna()
        yield {
            "method": method,
            "runs": len(runs),
            "finished": (runs.status.isin(ANSWERED) & (runs.reason != "time limit")).sum(),
            "exact_bounds": (share == 0).sum(),
            "median_excess_share": share.median(),
            "max_excess_share": share.max(),
            "sgm_seconds": shifted_geometric_mean(runs.charged),
        }


def _reduction(group: pd.DataFrame) -> Rows:
    reducing = group[group.kernel_terms.notna() & (group.solver != "relaxation")]
    for _, variants in reducing.groupby("solver", sort=False):
        if variants.method.nunique() < 2:
            continue
        for method, runs in _methods(group[group.method.isin(variants.method)]):
            kernel = runs.kernel_terms.astype(float)
            yield {
                "method": method,
                "runs": len(runs),
                "proven": runs.proven.sum(),
                "median_kernel_terms": kernel.median(),
                "kept_share": (kernel / runs.candidate_terms).median(),
                "sgm_seconds": shifted_geometric_mean(runs.charged),
                **{
                    f"mean_{p}_seconds": runs[f"{p}_seconds"].mean()
                    for p in ("reduce", "build", "solve")
                },
            }


def _convergence(group: pd.DataFrame) -> Rows:
    longest = group.seconds.max()
    if not longest > 0:
        return
    moments = np.geomspace(min(1e-4, longest / 10), 1.5 * longest, 80)
    for method, runs in _methods(group):
        total = np.zeros(len(moments))
        for run in runs.itertuples():
            times, gaps = primal_gaps(run)
            total += gaps[np.searchsorted(times, moments, side="right") - 1]
        for moment, gap in zip(moments, total / len(runs), strict=True):
            yield {"method": method, "seconds": moment, "mean_primal_gap": gap}


def _scaling(group: pd.DataFrame) -> Rows:
    """Times by whichever size varies more. Sizes within a fifth of each other count as one."""
    sizes = group[["candidate_terms", "list_genes"]].astype(float).clip(lower=1)
    spread = (sizes.max() / sizes.min()).fillna(1)
    axis = "candidate_terms" if spread["candidate_terms"] >= 2.5 else "list_genes"
    if spread[axis] < 2.5:
        return
    starts: list[float] = []
    for size in np.unique(sizes[axis].dropna()):
        if not starts or size > 1.2 * starts[-1]:
            starts.append(size)
    binned = group.assign(extent=sizes[axis], bin=np.searchsorted(starts, sizes[axis], "right"))
    for method, all_runs in _methods(binned[binned.extent.notna()]):
        for _, runs in all_runs.groupby("bin"):
            yield {
                "method": method,
                "axis": axis,
                "size": round(runs.extent.median()),
                "runs": len(runs),
                "proven": runs.proven.sum(),
                "stopped": ((runs.reason == "time limit") | runs.status.isin(FAILED)).sum(),
                "median_seconds": runs.charged.median(),
                "max_seconds": runs.charged.max(),
            }


def _failures(group: pd.DataFrame) -> Rows:
    for (method, status), runs in group[~group.status.isin(ANSWERED)].groupby(
        ["method", "status"], sort=False
    ):
        yield {
            "method": method,
            "status": status,
            "runs": len(runs),
            "first_instance": runs.instance.iloc[0],
            "reason": runs.reason.iloc[0],
        }


_SUMMARIES: dict[str, Callable[[pd.DataFrame], Rows]] = {
    "solved": _solved,
    "failures": _failures,
    "gaps": _gaps,
    "gaps-by-parameters": _gaps_by_parameters,
    "profile": profile,
    "convergence": _convergence,
    "scaling": _scaling,
    "root-bounds": _root_bounds,
    "reduction": _reduction,
    "overlap": overlap,
    "paired-tests": paired_tests,
    "problems": _problems,
}
