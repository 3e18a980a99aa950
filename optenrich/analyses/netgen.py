"""From a gene list to the few terms that explain it: NetGen and GenGO."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Unpack

from optenrich.analyses.inputs import Genes, InputOptions, Sample, prepare
from optenrich.analyses.problems import fixed_setting, prepare_without_network
from optenrich.analyses.selection import NetGenAnalysis
from optenrich.analyses.strategies import Strategies
from optenrich.analyses.terms import find_term
from optenrich.analyses.whatif import MAX_SELECTIONS
from optenrich.errors import InputError
from optenrich.runtime.parallel import core_count
from optenrich.runtime.progress import notice
from optenrich.solvers import Options, find_solver
from optenrich.solvers.run import DEFAULT_TIME_LIMIT

STRATEGIES = ("calibrated", "mixed")


class GenGOOptions(InputOptions, total=False):
    """The keywords of `netgen`, less `p2`."""

    strategy: str | None
    p1: float | None
    q: float | None
    alpha: float | None
    solver: str
    formulation: str
    presolve: bool
    time_limit: float
    seed: int
    jobs: int | None
    what_if: bool
    without: str | Iterable[str]
    why_not: str | Iterable[str]
    best: int | None


def netgen(
    genes: Genes | Sample, *, p2: float | None = None, **options: Unpack[GenGOOptions]
) -> NetGenAnalysis:
    """Select the terms that best explain a gene list, given a network (Sun et al. 2017).

    Parameters
    ----------
    genes
        A file, a list of identifiers, a pandas object or an embedded list's name.
    strategy
        "calibrated" (the default) fits the parameters so that random lists rarely get a term.
        "mixed" solves the paper's settings.
    p1, p2, q, alpha
        Give any to solve one fixed setting. The others are then 0.8, 0.1, 0.001 and 3.
    solver, formulation, presolve, seed
        As in `solve`.
    time_limit
        Seconds for the whole strategy, and again for each kind of question.
    jobs
        Cores for independent solves; all by default.
    what_if, without, why_not, best
        Questions to answer at once; see the methods of `NetGenAnalysis` with these names.
    annotations, background, top, ...
        See `InputOptions`.
    """
    return _analyse("netgen", genes, p2=p2, **options)


def gengo(genes: Genes | Sample, **options: Unpack[GenGOOptions]) -> NetGenAnalysis:
    """Like `netgen`, without the network and so without `p2` (Lu et al. 2008)."""
    return _analyse("gengo", genes, **options)


def _analyse(
    model: str,
    genes: Genes | Sample,
    *,
    strategy: str | None = None,
    p1: float | None = None,
    p2: float | None = None,
    q: float | None = None,
    alpha: float | None = None,
    solver: str = "exact",
    formulation: str = "tight",
    presolve: bool = True,
    time_limit: float = DEFAULT_TIME_LIMIT,
    seed: int = 0,
    jobs: int | None = None,
    what_if: bool = False,
    without: str | Iterable[str] = (),
    why_not: str | Iterable[str] = (),
    best: int | None = None,
    **inputs: Unpack[InputOptions],
) -> NetGenAnalysis:
    is_fixed = any(value is not None for value in (p1, p2, q, alpha))
    if strategy is not None and strategy not in STRATEGIES:
        raise InputError(f"Unknown strategy {strategy!r}. Choose {' or '.join(STRATEGIES)}.")
    if strategy is not None and is_fixed:
        raise InputError(
            f"The {strategy} strategy sets p1, p2, q and alpha itself. "
            "Give either a strategy or parameters."
        )
    if best is not None and not 1 <= best <= MAX_SELECTIONS:
        raise InputError(f"best must be at least 1 and at most {MAX_SELECTIONS}, not {best}.")
    setting = fixed_setting(model, p1, p2, q, alpha) if is_fixed else None
    options = Options(time_limit, seed, formulation, presolve)
    jobs = core_count(jobs)
    find_solver(solver, model)

    sample = (
        prepare(genes, **inputs) if model == "netgen" else prepare_without_network(genes, inputs)
    )
    forbidden, forced = (
        [find_term(sample, term) for term in ([terms] if isinstance(terms, str) else terms)]
        for terms in (without, why_not)
    )
    if model == "netgen" and not sample.space.adjacency.nnz:
        notice("No network edge joins these genes, so NetGen gives the same answer as GenGO.")
    strategies = Strategies(model, sample.space, sample.active, solver, options, jobs)
    if setting is not None:
        outcome = strategies.fixed(setting)
    else:
        outcome = strategies.mixed() if strategy == "mixed" else strategies.calibrated()

    analysis = NetGenAnalysis(sample, outcome, options, jobs)
    answers = analysis.what_if() if what_if else []
    answers += [analysis.without(term) for term in forbidden]
    answers += [analysis.why_not(term) for term in forced]
    return replace(analysis, answers=answers, alternatives=analysis.best(best) if best else [])
