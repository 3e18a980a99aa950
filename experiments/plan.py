"""Turn a checked study into its runs, each with a key that says what decided it."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field
from functools import cache
from itertools import product
from typing import Any

from optenrich.errors import InputError, UnsupportedProblemError
from optenrich.experiments.instances.files import from_bytes, to_bytes
from optenrich.experiments.instances.instance import Instance, NetGenInstance
from optenrich.experiments.instances.library import instance, warm_up_problem
from optenrich.experiments.instances.sources import resolve
from optenrich.experiments.running.code import SolverCode, own_code, solver_code, versions
from optenrich.experiments.running.job import Job
from optenrich.experiments.spec import MAX_RUNS, Grid, Method, Spec, at
from optenrich.runtime.arrays import content_hash
from optenrich.runtime.progress import progress
from optenrich.solvers import Options, Run, find_solver
from optenrich.solvers.loading import is_built_in, load_solver_file

MIN_GRACE = 5.0

Row = dict[str, Any]


@dataclass
class Plan:
    """A study's runs.

    Attributes
    ----------
    rows
        What is known of each run before it starts. Two grids may share a run.
    jobs
        The distinct runs, by key.
    files, digests
        The instances that are not in the library, by hash; every instance's hash, by name.
    planted
        The names of the instances whose generating terms are known.
    """

    code: str
    rows: list[Row] = field(default_factory=list)
    jobs: dict[str, Job] = field(default_factory=dict)
    files: dict[str, bytes] = field(default_factory=dict)
    digests: dict[str, str] = field(default_factory=dict)
    planted: set[str] = field(default_factory=set)

    def instance(self, name: str) -> Instance:
        """Return one of the study's instances."""
        data = self.files.get(self.digests[name])
        return instance(name) if data is None else from_bytes(data, name)


def make_plan(spec: Spec) -> Plan:
    """Build every instance and check every name and value, without starting a run."""
    with at(spec.source):
        with at("solver_files"):
            for path in spec.solver_files:
                load_solver_file(path)
        planner = _Planner(spec)
        for grid in spec.grids:
            planner.add(grid)
        _label_methods(planner.plan.rows)
        return planner.plan


def describe(values: Mapping[str, Any]) -> str:
    """Write parameters or settings as `name=value` words."""
    words = {
        name: f"{value:.12g}" if isinstance(value, float) else json.dumps(value, default=str)
        for name, value in values.items()
    }
    text = " ".join(f"{name}={word}" for name, word in words.items())
    return re.sub(r'"([A-Za-z][\w-]*)"', r"\1", text)


class _Planner:
    def __init__(self, spec: Spec) -> None:
        self.plan = Plan(own_code())
        self._spec = spec
        self._setting = repr((self.plan.code, versions(), spec.memory_limit, spec.grace))
        self._seen: set[tuple[str, str, str]] = set()
        self._code = cache(self._find_code)
        self._checked: set[str] = set()

    def add(self, grid: Grid) -> None:
        with at(grid.keys["instances"]):
            sources = [
                each for entry in grid.instances for each in resolve(entry, self._spec.folder)
            ]
        size = len(sources) * len(grid.parameters) * len(grid.methods) * len(grid.seeds)
        if size + len(self.plan.rows) > MAX_RUNS:
            raise InputError(f"A study may have at most {MAX_RUNS:,} runs. Split this one.")
        variants: dict[str, list[tuple[Method, Options, SolverCode, str]]] = {}
        for number, source in enumerate(sources, 1):
            progress(f"Checking instance {number:,} of {len(sources):,}")
            with at(grid.keys["instances"]):
                data = self._build(source)
            for parameters, facts in self._problems(data, grid):
                model = facts["model"]
                if model not in variants:
                    with at(grid.keys["solvers"]):
                        variants[model] = list(self._variants(grid, model, parameters))
                for variant in variants[model]:
                    self._add_run(data, parameters, facts, *variant)

    def _build(self, source: str | Instance) -> Instance:
        data = instance(source) if isinstance(source, str) else source
        if self.plan.digests.setdefault(data.name, data.digest) != data.digest:
            raise InputError(f"Two different instances are called {data.name!r}. Rename one.")
        if isinstance(data, NetGenInstance) and data.planted:
            self.plan.planted.add(data.name)
        if not isinstance(source, str):
            self.plan.files[data.digest] = to_bytes(data, compress=False)
        return data

    def _problems(self, data: Instance, grid: Grid) -> Iterator[tuple[dict[str, Any], Row]]:
        for parameters in grid.parameters:
            with at(f"{grid.keys['parameters']}, for {data.name}"):
                problem = data.problem(**parameters)
            facts = {
                "grid": grid.name,
                "instance": data.name,
                "model": problem.model,
                "parameters": describe(problem.parameters),
                **problem.parameters,
                "candidate_terms": len(problem.terms),
                "list_genes": data.list_size,
                "baseline": problem.baseline,
                "problem_hash": problem.fingerprint[:32],
            }
            yield parameters, facts

    def _variants(
        self, grid: Grid, model: str, parameters: Mapping[str, Any]
    ) -> Iterator[tuple[Method, Options, SolverCode, str]]:
        for method, seed in product(grid.methods, grid.seeds):
            options = Options(seed=seed, **method.options)
            code = self._code(method.solver, model)
            self._check_settings(method.solver, model, parameters, options)
            how = json.dumps(asdict(options), sort_keys=True, default=repr)
            yield (
                method,
                options,
                code,
                content_hash(method.solver, code.digest, how, self._setting),
            )

    @staticmethod
    def _find_code(solver: str, model: str) -> SolverCode:
        try:
            return solver_code(find_solver(solver, model))
        except UnsupportedProblemError:  # the run will be recorded as declined
            return SolverCode()

    def _check_settings(
        self, name: str, model: str, parameters: Mapping[str, Any], options: Options
    ) -> None:
        mark = repr((name, model, options.settings))
        if not options.settings or mark in self._checked:
            return
        self._checked.add(mark)
        try:
            solver = find_solver(name, model)
            if unknown := sorted(set(options.settings) - set(solver.settings)):
                raise InputError(
                    f"settings.{unknown[0]}: solver {name!r} has no such setting. Its settings "
                    f"for {model}: {', '.join(solver.settings) or 'none'}."
                )
            if is_built_in(solver) and "start" not in options.settings:  # which names real terms
                trial = Run(Options(time_limit=1, settings=options.settings))
                with at(f"settings of {name}"):
                    try:
                        solver.function(warm_up_problem(model, parameters), trial)
                    except (TypeError, ValueError) as error:
                        raise InputError(str(error)) from error
        except UnsupportedProblemError:
            pass

    def _add_run(
        self,
        data: Instance,
        parameters: Mapping[str, Any],
        facts: Row,
        method: Method,
        options: Options,
        code: SolverCode,
        how: str,
    ) -> None:
        key = content_hash(facts["problem_hash"], how)[:32]
        if (mark := (facts["grid"], data.name, key)) in self._seen:
            return
        self._seen.add(mark)
        grace = self._spec.grace or max(MIN_GRACE, options.time_limit / 10)
        self.plan.jobs[key] = Job(
            key=key,
            instance=data.name,
            digest=data.digest,
            model=facts["model"],
            parameters=parameters,
            solver=method.solver,
            code=code,
            options=options,
            memory_limit=self._spec.memory_limit,
            grace=grace,
        )
        how_run = vars(options) | {"settings": describe(options.settings)}
        self.plan.rows.append(
            facts | how_run | {"solver": method.solver, "method": method.label, "key": key}
        )


def _label_methods(rows: list[Row]) -> None:
    """Name each method by its solver and by the options that tell it from the defaults."""
    limits: defaultdict[tuple[str, ...], set[float]] = defaultdict(set)
    for row in rows:
        words = [
            row["solver"],
            "" if row["formulation"] == Options.formulation else row["formulation"],
            "" if row["presolve"] else "unreduced",
            "" if row["warm_start"] else "cold",
            row["settings"],
        ]
        row["method"] = row["method"] or ", ".join(filter(None, words))
        limits[row["grid"], row["model"], row["method"]].add(row["time_limit"])
    meaning: dict[tuple[str, str], tuple[Any, ...]] = {}
    for row in rows:
        if len(limits[row["grid"], row["model"], row["method"]]) > 1:
            row["method"] += f", {row['time_limit']:g} s"
        how = tuple(
            row[name] for name in ("solver", "formulation", "presolve", "warm_start", "settings")
        )
        if meaning.setdefault((row["grid"], row["method"]), how) != how:
            raise InputError(
                f"solvers.label: {row['method']!r} stands for several solvers or options. "
                "Give each its own label, or none."
            )
