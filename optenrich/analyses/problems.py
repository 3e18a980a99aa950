"""From a gene list and options to the problem that a solver takes."""

from collections.abc import Mapping, Sequence
from typing import Any, Unpack

from optenrich.analyses.base import MODEL_TITLES
from optenrich.analyses.inputs import Genes, InputOptions, Sample, prepare
from optenrich.errors import InputError
from optenrich.formulations.netgen import NetGen, Parameters
from optenrich.formulations.problem import Problem
from optenrich.runtime.progress import notice

_PARAMETERS = {
    "netgen": ("p1", "p2", "q", "alpha"),
    "gengo": ("p1", "q", "alpha"),
    "goma": ("beta", "size", "lam", "relation_weights"),
}


class ProblemOptions(InputOptions, total=False):
    """The options about data, and the models' parameters.

    Attributes
    ----------
    p1, p2, q, alpha
        NetGen's; by default 0.8, 0.1, 0.001 and 3. GenGO has no p2.
    beta, size, lam, relation_weights
        GOMA's, as in `goma`. Where GOMA is the only model, `alpha` is its own too.
    """

    p1: float | None
    p2: float | None
    q: float | None
    alpha: float | None
    beta: float | None
    size: int | None
    lam: float | None
    relation_weights: Mapping[str, float] | None


def fixed_setting(
    model: str,
    p1: float | None = None,
    p2: float | None = None,
    q: float | None = None,
    alpha: float | None = None,
) -> Parameters:
    """Complete some parameters with the defaults of Sun et al. (2017)."""
    if model == "gengo" and p2 is not None:
        raise InputError("GenGO ignores the network, so it has no p2. Use netgen, or leave p2 out.")
    return Parameters(
        0.8 if p1 is None else p1,
        None if model == "gengo" else 0.1 if p2 is None else p2,
        0.001 if q is None else q,
        3.0 if alpha is None else alpha,
    )


def prepare_without_network(genes: Genes | Sample, inputs: InputOptions) -> Sample:
    """Prepare a list for an analysis that reads no network, and so loads none."""
    if inputs.get("network") is not None and inputs["network"] is not False:
        notice("This analysis uses no network, so the one given is not read.")
    without: InputOptions = {**inputs, "network": False, "min_score": None}
    return prepare(genes, **without)


def solver_model(model: str, options: ProblemOptions) -> str:
    """Return the name under which solvers declare a model with these options."""
    if model not in MODEL_TITLES:
        raise InputError(f"Unknown model {model!r}. Choose from {', '.join(MODEL_TITLES)}.")
    return "goma-k" if model == "goma" and options.get("size") is not None else model


def build_problems(
    models: Sequence[str], genes: Genes | Sample, **options: Unpack[ProblemOptions]
) -> tuple[Sample, list[Problem]]:
    """Prepare a gene list once, and return it with each model's problem."""
    rest: Any = {name: value for name, value in options.items() if value is not None}
    for model in models:
        solver_model(model, options)
    given = {
        model: {name: rest[name] for name in _PARAMETERS[model] if name in rest} for model in models
    }
    if list(models) == ["goma"] and "alpha" in rest:
        given["goma"]["alpha"] = rest["alpha"]
    for name in {name for names in _PARAMETERS.values() for name in names} & rest.keys():
        if not any(name in parameters for parameters in given.values()):
            titles = " or ".join(MODEL_TITLES[model] for model in models)
            raise InputError(f"{name} is not a parameter of {titles}. Leave it out.")
        del rest[name]
    settings = {each: fixed_setting(each, **given[each]) for each in models if each != "goma"}
    sample = prepare(genes, **rest) if "netgen" in models else prepare_without_network(genes, rest)
    return sample, [
        NetGen(sample.space, sample.active, settings[model])
        if model in settings
        else _goma_problem(sample, given[model])
        for model in models
    ]


def _goma_problem(sample: Sample, parameters: Mapping[str, Any]) -> Problem:
    from optenrich.analyses.goma_network import goma_problem

    return goma_problem(sample, **parameters)
