"""Run several solvers on one problem, and measure each against the best proven bound."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Unpack

from optenrich.analyses.base import MODEL_TITLES, Analysis, counted, options_dict, records_frame
from optenrich.analyses.inputs import Genes, Sample
from optenrich.analyses.problems import ProblemOptions, build_problems, solver_model
from optenrich.analyses.sweep import solve_with
from optenrich.analyses.terms import named
from optenrich.errors import ContractError, InputError, SolverError, UnsupportedProblemError
from optenrich.formulations.goma import Goma
from optenrich.formulations.problem import Problem
from optenrich.runtime.progress import notice, progress
from optenrich.solvers import Options, Result, find_solver, list_solvers
from optenrich.solvers.backends import BACKENDS, backend_version
from optenrich.solvers.goma.partition import module_of
from optenrich.solvers.result import share_of_gain
from optenrich.solvers.run import DEFAULT_TIME_LIMIT, TOLERANCE

if TYPE_CHECKING:
    import pandas as pd

EXAMPLE = "breast_tumour_vs_normal_TCGA"
DEFAULT_SOLVERS = {
    "netgen": ("exact", "cbc", "cpsat", "local-search", "greedy"),
    "gengo": ("exact", "cbc", "cpsat", "local-search", "greedy"),
    "goma": ("exact", "local-search", "greedy", "wang"),
    "goma-k": ("exact", "relaxation", "local-search", "greedy", "wang"),
}
_COLUMNS = (
    *("model", "solver", "status", "objective", "gain", "bound", "gap", "gap_share"),
    *("gap_from_nonempty", "seconds", "reason", "terms", "added", "missing"),
)


@dataclass(frozen=True, eq=False)
class Contest:
    """Several solvers' results on one problem. No bound may lie below another's objective."""

    results: Sequence[Result]

    def __post_init__(self) -> None:
        best = max(self.results, key=lambda each: each.objective)
        for each in self.results:
            if each.bound is not None and each.bound < best.objective - TOLERANCE:
                raise ContractError(
                    f"Solver {each.solver!r} claims the bound {each.bound:.9g}, but "
                    f"{best.solver!r} found a selection that scores {best.objective:.9g}."
                )

    @property
    def best(self) -> Result:
        """The first result with the best objective, a proven one if there is any."""
        top = max(each.objective for each in self.results) - TOLERANCE
        ties = [each for each in self.results if each.objective >= top]
        return min(ties, key=lambda each: each.status != "optimal")

    @property
    def bound(self) -> float | None:
        """The lowest bound that any solver proved."""
        return min((each.bound for each in self.results if each.bound is not None), default=None)

    @property
    def proven(self) -> bool:
        """Whether some solver's bound meets the best objective."""
        best = self.best.objective
        return any(r.bound is not None and r.bound - best <= r.tolerance for r in self.results)

    def row(self, result: Result, sample: Sample) -> dict[str, Any]:
        """Describe one result. Results name equivalent terms alike, so those never differ."""
        best, bound, baseline = self.best, self.bound, result.problem.baseline
        gap = share = None
        if bound is not None:
            gap = max(bound - result.objective, 0.0)
            share = share_of_gain(gap, bound - baseline)
        terms, best_terms = reported_terms(result), reported_terms(best)
        forced = result.solver == "greedy" and result.problem.model in ("netgen", "gengo")
        return {
            "model": result.problem.model.removesuffix("-k"),
            "solver": result.solver,
            "status": result.status,
            "reason": result.reason,
            "objective": result.objective,
            "gain": result.gain,
            "bound": result.bound,
            "gap": gap,
            "gap_share": share,
            "gap_from_nonempty": max(0.0, -result.gain) if forced else 0.0,
            "seconds": result.seconds,
            "times": dict(result.times),
            "terms": [named(sample, term) for term in terms],
            "added": [named(sample, t) for t in sorted(set(terms) - set(best_terms))],
            "missing": [named(sample, t) for t in sorted(set(best_terms) - set(terms))],
        }

    def to_dict(self) -> dict[str, Any]:
        """Describe the problem, and what the solvers together establish."""
        problem = self.best.problem
        return {
            "model": problem.model.removesuffix("-k"),
            "parameters": problem.parameters,
            "candidates": len(problem.terms),
            "fingerprint": problem.fingerprint,
            "best_solver": self.best.solver,
            "objective": self.best.objective,
            "gain": self.best.gain,
            "bound": self.bound,
            "proven": self.proven,
        }


def reported_terms(result: Result) -> list[str]:
    """Return the selected terms; of a weighted module, those that pass its model's cutoff."""
    if not isinstance(result.problem, Goma):
        return list(result.terms)
    return [result.problem.terms[term] for term in module_of(result.problem, result)[0]]


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Analysis):
    """One `Contest` for each model, by its name."""

    sample: Sample
    contests: Mapping[str, Contest]
    options: Options

    @property
    def runs(self) -> list[dict[str, Any]]:
        """One JSON row for each model and solver. `gap` is to the best bound of any solver."""
        contests = self.contests.values()
        return [each.row(result, self.sample) for each in contests for result in each.results]

    def summary(self) -> list[str]:
        sentences = []
        for model, contest in self.contests.items():
            best, unit = contest.best, "" if model == "goma" else " nats"
            short = [
                f"{each.solver} by {best.objective - each.objective:.3g}{unit}"
                for each in contest.results
                if each.objective < best.objective - best.tolerance
            ]
            what = (
                "the proven optimum" if contest.proven else "the best answer, not proven optimal,"
            )
            sentences.append(
                f"{MODEL_TITLES[model]}: {what} has {counted(len(reported_terms(best)), 'term')}. "
                + (f"Short of it: {', '.join(short)}." if short else "Every solver reaches it.")
            )
        return sentences

    def to_dict(self) -> dict[str, Any]:
        return {
            **self.header("compare"),
            "problems": [contest.to_dict() for contest in self.contests.values()],
            "runs": self.runs,
            "options": options_dict(self.options),
            **self.inputs(),
        }

    def to_frame(self) -> "pd.DataFrame":
        return records_frame(self.runs, _COLUMNS)


def compare(
    model: str | None = None,
    genes: Genes | Sample | None = None,
    *,
    solvers: str | Iterable[str] | None = None,
    formulation: str = "tight",
    presolve: bool = True,
    time_limit: float = DEFAULT_TIME_LIMIT,
    seed: int = 0,
    **options: Unpack[ProblemOptions],
) -> Comparison:
    """Run solvers one after another on the same problem, and report each one's gap.

    Parameters
    ----------
    model
        "netgen", "gengo" or "goma" (its first module). By default, NetGen and GOMA.
    genes
        As in `netgen`. By default, the top 100 genes of an embedded breast cancer study.
    solvers
        Names, in a list or with commas. Of two models, each runs on those that it takes.
    time_limit
        Seconds for each solver.
    p1, p2, q, alpha, beta, size, annotations, top, ...
        See `ProblemOptions`.
    """
    solving = Options(time_limit, seed, formulation, presolve)
    models = ("netgen", "goma") if model is None else (model,)
    entrants = _entrants({each: solver_model(each, options) for each in models}, solvers)
    if genes is None:
        genes = EXAMPLE
    with _back_ends_starting(name for names in entrants.values() for name in names):
        sample, problems = build_problems(list(entrants), genes, **options)
    contests = {
        each: Contest(list(_run(problem, names, solving, named_by_user=solvers is not None)))
        for (each, names), problem in zip(entrants.items(), problems, strict=True)
    }
    return Comparison(sample, contests, solving)


@contextmanager
def _back_ends_starting(solvers: Iterable[str]) -> Iterator[None]:
    """Start back ends' processes during a block, and wait for them before anything is timed."""
    with ThreadPoolExecutor() as pool:
        for name in BACKENDS.keys() & solvers:
            pool.submit(backend_version, name)  # a failure shows again when that solver runs
        yield


def _run(
    problem: Problem, solvers: Sequence[str], options: Options, named_by_user: bool
) -> Iterator[Result]:
    """Run solvers in turn. A default one but the first may drop out if it cannot take part."""
    for place, name in enumerate(solvers):
        progress(f"{problem.model}, {name}")
        try:
            yield solve_with(problem, name, options)
        except (UnsupportedProblemError, SolverError) as error:
            if named_by_user or place == 0 or isinstance(error, ContractError):
                raise
            notice(f"Left out {name}: {error}")


def _entrants(
    models: Mapping[str, str], solvers: str | Iterable[str] | None
) -> dict[str, Sequence[str]]:
    """Give each model its solvers. A name that suits no model is an error."""
    if solvers is None:
        return {model: DEFAULT_SOLVERS[registered] for model, registered in models.items()}
    given = solvers.split(",") if isinstance(solvers, str) else solvers
    names = list(dict.fromkeys(name.strip() for name in given if name.strip()))
    if not names:
        raise InputError("Name at least one solver, as in exact,greedy.")
    entrants: dict[str, Sequence[str]] = {}
    for model, registered in models.items():
        offered = {solver.name for solver in list_solvers(registered)}
        if suited := [name for name in names if name in offered]:
            entrants[model] = suited
    for name in names:
        if not any(name in suited for suited in entrants.values()):
            find_solver(name, next(iter(models.values())))
    return entrants
