"""Solvers by name: the built-in ones, those from entry points, and those from users' files."""

import difflib
import importlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from typing import Any, TypeVar

from optenrich.errors import InputError, SolverError, UnsupportedProblemError
from optenrich.runtime import clock
from optenrich.solvers.run import Proposal, Run

ENTRY_POINT_GROUP = "optenrich.solvers"

# Importing a model's module registers its built-in solvers.
_BUILT_IN = {
    "netgen": "optenrich.solvers.netgen",
    "gengo": "optenrich.solvers.netgen",
    "goma": "optenrich.solvers.goma",
    "goma-k": "optenrich.solvers.goma",
}
MODELS = tuple(_BUILT_IN)

SolverFunction = Callable[[Any, Run], Proposal]
Function = TypeVar("Function", bound=SolverFunction)


@dataclass(frozen=True)
class Solver:
    """One named solver for one model.

    Attributes
    ----------
    exact
        Whether it sets out to prove an optimum. The status of a result never depends on this.
    settings
        The names of its own options, which it reads from `run.options.settings`.
    """

    name: str
    model: str
    function: SolverFunction
    description: str
    exact: bool
    settings: tuple[str, ...]


_solvers: dict[tuple[str, str], Solver] = {}


def register(
    name: str,
    *,
    models: Iterable[str],
    exact: bool = False,
    settings: Iterable[str] = (),
    description: str | None = None,
) -> Callable[[Function], Function]:
    """Register the decorated `function(problem, run) -> Proposal` for some models.

    The description defaults to the first line of the function's docstring.
    """
    models = [models] if isinstance(models, str) else list(models)
    if unknown := [model for model in models if model not in MODELS]:
        raise InputError(
            f"Solver {name!r} declares the unknown model {unknown[0]!r}. "
            f"Choose from {', '.join(MODELS)}."
        )

    def decorate(function: Function) -> Function:
        summary = description or (function.__doc__ or "").strip().partition("\n")[0]
        for model in models:
            if not function.__module__.startswith("optenrich.solvers."):
                importlib.import_module(_BUILT_IN[model])
            taken = _solvers.get((name, model))
            if taken and taken.function.__module__ != function.__module__:
                raise InputError(
                    f"The solver name {name!r} is taken by {taken.function.__module__}. "
                    "Choose another."
                )
            _solvers[name, model] = Solver(name, model, function, summary, exact, tuple(settings))
        return function

    return decorate


def deferred(module: str, name: str) -> Callable[[Any, Run], Any]:
    """Stand in for a function whose module is slow to import. The import is not timed."""

    def call(problem: Any, run: Run) -> Any:
        with clock.paused():
            function = getattr(importlib.import_module(module), name)
        return function(problem, run)

    call.__module__ = module
    return call


@cache
def _load_entry_points() -> list[str]:
    """Import other packages' solvers. One that fails must not take the others with it."""
    failures = []
    for entry in metadata.entry_points(group=ENTRY_POINT_GROUP):
        try:
            entry.load()
        except Exception as error:
            failures.append(f"The entry point {entry.name!r} failed to load: {error}.")
    return failures


def list_solvers(model: str | None = None) -> list[Solver]:
    """Return every registered solver, or those of one model."""
    models = MODELS if model is None else (model,)
    for each in models:
        importlib.import_module(_BUILT_IN[each])
    _load_entry_points()
    return [solver for each in models for solver in _solvers.values() if solver.model == each]


def find_solver(name: str, model: str) -> Solver:
    """Return the named solver for a model, or say which to use instead."""
    importlib.import_module(_BUILT_IN[model])
    if (name, model) in _solvers:
        return _solvers[name, model]
    offered = {solver.name: solver for solver in list_solvers(model)}
    if name in offered:
        return offered[name]
    choices = f"For {model}, choose from {', '.join(offered)}."
    if takes := [solver.model for solver in list_solvers() if solver.name == name]:
        raise UnsupportedProblemError(
            f"Solver {name!r} is written for {' and '.join(takes)} only. {choices}"
        )
    if failures := _load_entry_points():
        raise SolverError(f"Unknown solver {name!r}. {' '.join(failures)} {choices}")
    hint = "".join(
        f" Did you mean {near!r}?" for near in difflib.get_close_matches(name, offered, 1)
    )
    raise InputError(f"Unknown solver {name!r}.{hint} {choices}")
