"""Read a study's description, and report each mistake with its key."""

import difflib
import math
import os
import tomllib
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import Path
from typing import Any, TypeAlias

from optenrich.errors import InputError
from optenrich.experiments.catalogue import SPECS, built_in_studies
from optenrich.solvers.loading import load_solver_file
from optenrich.solvers.run import Options

SpecSource: TypeAlias = str | os.PathLike[str] | Mapping[str, Any]

MAX_RUNS = 1_000_000
ANALYSES = ("recovery", "sensitivity", "redundancy", "modules")
_GRID_KEYS = ("instances", "parameters", "solvers", "options", "seeds")
_STUDY_KEYS = ("title", "description", "solver_files", "memory_limit", "grace", "analyses", "grid")
_OPTION_TYPES: dict[str, type] = {
    "time_limit": float,
    "formulation": str,
    "presolve": bool,
    "warm_start": bool,
    "settings": dict,
}
_PARAMETER_TYPES: dict[str, type] = {
    "model": str,
    **dict.fromkeys(("p1", "p2", "q", "alpha", "beta", "lambda"), float),
    "size": int,
}
_TYPE_NAMES = {
    float: "a number",
    int: "a whole number",
    str: "text in quotes",
    bool: "true or false",
    dict: "a table",
}


@dataclass(frozen=True)
class Method:
    """A solver with one choice of its options. An empty label is made up later."""

    solver: str
    options: Mapping[str, Any]
    label: str


@dataclass(frozen=True)
class Grid:
    """Instances x parameters x methods x seeds. `keys` says where each axis stands in the file."""

    name: str
    instances: list[Any]
    parameters: list[dict[str, Any]]
    methods: list[Method]
    options: list[dict[str, Any]]
    seeds: list[int]
    keys: Mapping[str, str]


@dataclass(frozen=True)
class Spec:
    """A checked study. Relative paths in it start from `folder`."""

    source: str
    folder: Path
    title: str
    description: str
    solver_files: list[Path]
    memory_limit: float
    grace: float | None
    analyses: list[str]
    grids: list[Grid] = field(repr=False)

    def with_solvers(
        self, files: Iterable[str | os.PathLike[str]], chosen: Iterable[str]
    ) -> "Spec":
        """Keep to the `chosen` solvers, if any. Add those of some files, unless one is named."""
        words = chosen.split(",") if isinstance(chosen, str) else chosen
        only = [word.strip() for word in words if word.strip()]
        paths = [files] if isinstance(files, str | os.PathLike) else files
        loaded = [solver.name for path in paths for solver in load_solver_file(path)]
        named = only or [method.solver for grid in self.grids for method in grid.methods]
        everywhere = only + ([] if set(named) & set(loaded) else loaded)
        grids = []
        for grid in self.grids:
            kept = [method for method in grid.methods if method.solver in named]
            absent = [name for name in everywhere if all(name != each.solver for each in kept)]
            added = [Method(name, options, "") for name in absent for options in grid.options]
            grids.append(replace(grid, methods=kept + added))
        return replace(self, grids=grids)


@contextmanager
def at(key: str) -> Iterator[None]:
    """Put a key before the message of any `InputError`."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{key}: {error}") from error


def read_spec(source: SpecSource) -> Spec:
    """Read a built-in study's name, a TOML file, or the same as a dictionary."""
    if isinstance(source, Mapping):
        return _parse(source, "spec", Path.cwd(), "Study")
    name = os.fspath(source)
    path = SPECS / f"{name}.toml" if name in built_in_studies() else Path(name).expanduser()
    if not path.is_file():
        raise InputError(
            f"{name} is neither a file nor a built-in study.{_hint(name, built_in_studies())} "
            f"The built-in studies: {', '.join(built_in_studies())}."
        )
    try:
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{name} is not UTF-8 text, as TOML must be. Save it as UTF-8.") from error
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f"{name} is not valid TOML: {error}. Text needs straight quotes, and paths take /."
        ) from error
    with at(name):
        return _parse(table, name, path.resolve().parent, path.stem)


def _parse(table: Mapping[str, Any], source: str, folder: Path, title: str) -> Spec:
    _check_keys(table, (*_STUDY_KEYS, *_GRID_KEYS), "")
    limits = {
        key: _typed(table[key], float, key) for key in table.keys() & {"memory_limit", "grace"}
    }
    for key, value in limits.items():
        if not value > 0:
            raise InputError(f"{key}: must be above 0, not {value:g}.")
    analyses = [_typed(name, str, "analyses") for name in _listed(table.get("analyses", []))]
    for name in analyses:
        if name not in ANALYSES:
            raise InputError(f"analyses: {name!r} is unknown. Choose from {', '.join(ANALYSES)}.")
    files = [_path(file, "solver_files") for file in _listed(table.get("solver_files", []))]
    grids = _values(table.get("grid", {}), "grid")
    return Spec(
        source=source,
        folder=folder,
        title=_typed(table.get("title", title), str, "title"),
        description=_typed(table.get("description", ""), str, "description"),
        solver_files=[folder / file for file in files],
        memory_limit=limits.get("memory_limit", math.inf),
        grace=limits.get("grace"),
        analyses=analyses,
        grids=[_grid(grid, table, number) for number, grid in enumerate(grids, 1)],
    )


def _grid(own: Any, study: Mapping[str, Any], number: int) -> Grid:
    """Read one grid. It inherits the study's axes, and adds its options to the study's."""
    prefix = f"grid[{number}]." if "grid" in study else ""
    _check_keys(_typed(own, dict, "grid"), ("name", *_GRID_KEYS), prefix)
    keys = {key: prefix + key if key in own else key for key in _GRID_KEYS}
    table = {**study, **own}
    for key in ("instances", "solvers"):
        if key not in table:
            raise InputError(f'{prefix}{key}: this key is missing. Write {key} = ["...", "..."].')
    options = _options(study.get("options", {}), "options")
    options = _merge(options, _options(own.get("options", {}), f"{prefix}options"))
    seeds = [_typed(seed, int, keys["seeds"]) for seed in _values(table.get("seeds", 0), "seeds")]
    with at(keys["seeds"]):
        for seed in seeds:
            Options(seed=seed)
    return Grid(
        name=_typed(own.get("name", f"grid {number}" if prefix else ""), str, f"{prefix}name"),
        instances=_values(table["instances"], keys["instances"]),
        parameters=_sweep(table.get("parameters", {}), _PARAMETER_TYPES, keys["parameters"]),
        methods=[
            method
            for entry in _values(table["solvers"], keys["solvers"])
            for method in _methods(entry, options, keys["solvers"])
        ],
        options=options,
        seeds=list(dict.fromkeys(seeds)),
        keys=keys,
    )


def _methods(entry: Any, options: list[dict[str, Any]], key: str) -> list[Method]:
    own = dict(entry) if isinstance(entry, Mapping) else {"name": _typed(entry, str, key)}
    _check_keys(own, ("name", "label", *_OPTION_TYPES), f"{key}.")
    if "name" not in own:
        raise InputError(f'{key}.name: this key is missing. Write {{ name = "exact", ... }}.')
    name = _typed(own.pop("name"), str, f"{key}.name")
    label = _typed(own.pop("label", ""), str, f"{key}.label")
    return [Method(name, each, label) for each in _merge(options, _options(own, key))]


def _merge(general: list[dict[str, Any]], special: list[dict[str, Any]]) -> list[dict[str, Any]]:
    merged = (first | second for first in general for second in special)
    return list({repr(sorted(each.items())): each for each in merged}.values())


def _options(tables: Any, key: str) -> list[dict[str, Any]]:
    choices = _sweep(tables, _OPTION_TYPES, key)
    for choice in choices:
        for name, value in choice.items():
            with at(f"{key}.{name}"):
                Options(**{name: value})
    return choices


def _sweep(tables: Any, types: Mapping[str, type], key: str) -> list[dict[str, Any]]:
    """Expand a table, or a list of tables, in which each list of values is an axis."""
    choices: list[dict[str, Any]] = []
    for table in _values(tables, key):
        _check_keys(_typed(table, dict, key), types, f"{key}.")
        axes = {
            name: [_typed(v, types[name], f"{key}.{name}") for v in _values(given, f"{key}.{name}")]
            for name, given in table.items()
        }
        if math.prod(map(len, axes.values())) > MAX_RUNS:
            raise InputError(f"{key}: a study may have at most {MAX_RUNS:,} runs. Split it.")
        choices += [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]
    return choices


def _check_keys(table: Mapping[str, Any], known: Collection[str], prefix: str) -> None:
    for key in table:
        if key not in known:
            hint = _hint(str(key), known)
            if key in _OPTION_TYPES:
                hint = " It belongs under [options]."
            elif key in _PARAMETER_TYPES:
                hint = " It belongs under [parameters]."
            elif key in (*_STUDY_KEYS, *_GRID_KEYS):
                hint = " It belongs above the first [table] heading."
            raise InputError(f"{prefix}{key}: unknown key.{hint} Keys here: {', '.join(known)}.")


def _hint(word: str, known: Collection[str]) -> str:
    return "".join(f" Did you mean {near!r}?" for near in difflib.get_close_matches(word, known, 1))


def _listed(value: Any) -> list[Any]:
    if hasattr(value, "tolist"):
        value = value.tolist()
    return list(value) if isinstance(value, list | tuple | range) else [value]


def _values(value: Any, key: str) -> list[Any]:
    if not (values := _listed(value)):
        raise InputError(f"{key}: the list is empty. Give at least one value.")
    return values


def _path(value: Any, key: str) -> Path:
    return Path(value if isinstance(value, os.PathLike) else _typed(value, str, key)).expanduser()


def _typed(value: Any, kind: type, key: str) -> Any:
    accepted: Any = {float: int | float, dict: Mapping}.get(kind, kind)
    if not isinstance(value, accepted) or (isinstance(value, bool) and kind is not bool):
        raise InputError(f"{key}: expected {_TYPE_NAMES[kind]}, not {value!r}.")
    return kind(value)
