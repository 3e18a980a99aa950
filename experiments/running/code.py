"""Which code a run depends on: its hash for the run's key, and its way to a worker."""

import pickle
import sys
import tempfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib import metadata
from pathlib import Path

import cloudpickle
import numpy as np

from optenrich import __version__, formulations, runtime, solvers
from optenrich.biology import genespace
from optenrich.errors import InputError
from optenrich.runtime.arrays import content_hash
from optenrich.solvers.loading import is_built_in, load_solver_file, solver_file, source_files
from optenrich.solvers.registry import Solver, SolverFunction, find_solver

LIBRARIES = ("numpy", "scipy", "numba", "ortools", "pulp")


def versions() -> dict[str, str]:
    """Return the versions of Python, optenrich and the libraries that solvers use."""
    libraries = {name: metadata.version(name) for name in LIBRARIES}
    return {"optenrich": __version__, "python": sys.version.split()[0], **libraries}


def _hash_sources(sources: Mapping[str, bytes]) -> str:
    lines = (text.replace(b"\r\n", b"\n") for text in sources.values())
    return content_hash(*(np.frombuffer(text, np.uint8) for text in lines))


def _tree(folders: Iterable[str]) -> dict[str, bytes]:
    paths = (path for folder in folders for path in Path(folder).rglob("*.py"))
    return {str(path): path.read_bytes() for path in sorted(paths, key=Path.as_posix)}


def own_code() -> str:
    """Hash the part of optenrich that scores and solves, as it now stands on disk."""
    sources = _tree([*runtime.__path__, *formulations.__path__, *solvers.__path__])
    return _hash_sources({**sources, "genespace": Path(genespace.__file__).read_bytes()})


@dataclass(frozen=True)
class SolverCode:
    """What a worker needs, beyond optenrich, to run one solver.

    Attributes
    ----------
    digest
        Changes whenever the solver's source does. Empty for a built-in solver.
    file, sources
        A solver file's path, and the content of it and of the modules beside it that it imports.
    pickled
        A solver from an installed package, a script or a notebook.
    """

    digest: str = ""
    file: str = ""
    sources: tuple[tuple[str, bytes], ...] = field(default=(), repr=False)
    pickled: bytes = field(default=b"", repr=False)

    def function(self, name: str, model: str) -> SolverFunction:
        """In a worker, make the solver ready and return it."""
        if self.pickled:
            loaded: SolverFunction = pickle.loads(self.pickled)
            return loaded
        if self.file:
            _install(self)
        return find_solver(name, model).function


def solver_code(solver: Solver) -> SolverCode:
    """Describe a registered solver's code."""
    if is_built_in(solver):
        return SolverCode()
    if file := solver_file(solver):
        sources = source_files(file)
        return SolverCode(_hash_sources(sources), str(file), tuple(sources.items()))
    try:
        pickled = cloudpickle.dumps(solver.function)
    except (pickle.PicklingError, TypeError) as error:
        raise InputError(
            f"Solver {solver.name!r} cannot be sent to a worker process ({error}). "
            "Put it in a file of its own, and name that in solver_files."
        ) from error
    package = sys.modules.get(solver.function.__module__.partition(".")[0])
    if package is None or package.__name__ == "__main__" or not package.__file__:
        sources = {}
    elif hasattr(package, "__path__"):
        sources = _tree(package.__path__)
    else:
        sources = source_files(Path(package.__file__))
    return SolverCode(content_hash(_hash_sources(sources), pickled.hex()), pickled=pickled)


@cache
def _install(code: SolverCode) -> None:
    """Load a solver file where it stands, or from a copy if it is absent or has been edited."""
    file = Path(code.file)
    if not file.is_file() or source_files(file) != dict(code.sources):
        folder = Path(tempfile.mkdtemp())  # inside the worker's scratch folder, which goes with it
        for name, source in code.sources:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(source)
        file = folder / file.name
    load_solver_file(file)
