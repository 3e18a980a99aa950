"""The instance library: a name says how to build its instance, the same way everywhere."""

import difflib
import math
import re
from collections.abc import Callable, Mapping
from fnmatch import filter as matching
from functools import partial
from itertools import product
from typing import Any

from optenrich.biology.embedded import list_names, ranked_list
from optenrich.errors import InputError
from optenrich.experiments.instances import goma, netgen
from optenrich.experiments.instances.instance import Instance
from optenrich.formulations.problem import Problem

MAX_NAMES = 1_000_000
MAX_SYNTHETIC_TERMS = {"netgen": 100_000, "goma": 10_000}
FORMS = (
    "netgen/real-LIST-topN[-mf|-cc][-termsM]",
    "netgen/sim-{bp,mf,cc}-{a,b,c,d,a0,b0,c0,d0}-SET-NUMBER",
    "netgen/{random,cover,dense}-TERMS-SEED",
    "goma/real-LIST-topN[-mf|-cc][-termsM]",
    "goma/{clustered,uniform,clique}-TERMS-SEED",
)
_SYNTHETIC: dict[str, Callable[[str, int], Instance]] = {
    "netgen/random": netgen.random_sets,
    "netgen/cover": netgen.cover,
    "netgen/dense": netgen.dense,
    "goma/clustered": goma.clustered,
    "goma/uniform": goma.uniform,
    "goma/clique": goma.clique,
}
_WHOLE, _POSITIVE = "(0|[1-9][0-9]{0,8})", "([1-9][0-9]{0,8})"
_REAL = re.compile(rf"(netgen|goma)/real-([^-]+)-top{_POSITIVE}(?:-(mf|cc))?(?:-terms{_POSITIVE})?")
SIMULATED = re.compile(rf"netgen/sim-(bp|mf|cc)-([a-d])(0?)-{_WHOLE}-{_WHOLE}")
_RANDOM = re.compile(rf"({'|'.join(_SYNTHETIC)})-{_POSITIVE}-{_WHOLE}")


def in_library(name: str) -> bool:
    """Whether a name has the form of a library instance's."""
    return any(form.fullmatch(name) for form in (_REAL, SIMULATED, _RANDOM))


def real_list(name: str) -> tuple[list[str], str] | None:
    """Return the genes and the namespace of a real instance on all its terms; else None."""
    found = _REAL.fullmatch(name)
    if not found or found[5]:
        return None
    return ranked_list(found[2])[: int(found[3])], found[4] or "bp"


def _builder(name: str) -> Callable[[], Instance]:
    if found := _REAL.fullmatch(name):
        model, listed, top, namespace, terms = found.groups()
        genes = ranked_list(listed)
        if int(top) > len(genes):
            raise InputError(f"{name}: that list has only {len(genes):,} genes.")
        real: Callable[..., Instance] = netgen.real if model == "netgen" else goma.real
        return partial(real, name, genes[: int(top)], namespace or "bp", terms and int(terms))
    if found := SIMULATED.fullmatch(name):
        namespace, letter, zero, annotation, number = found.groups()
        return partial(
            netgen.simulated, name, namespace, letter, not zero, int(annotation), int(number)
        )
    if found := _RANDOM.fullmatch(name):
        most = MAX_SYNTHETIC_TERMS[name.partition("/")[0]]
        if not 4 <= int(found[2]) <= most:
            raise InputError(f"{name}: this family has 4 to {most:,} terms.")
        return partial(_SYNTHETIC[found[1]], name, int(found[2]))
    near = difflib.get_close_matches(
        name.partition("-")[0], [*_SYNTHETIC, "netgen/real", "netgen/sim", "goma/real"], 1
    )
    hint = "".join(
        f" Did you mean {family}-...?" for family in near if not name.startswith(f"{family}-")
    )
    raise InputError(
        f"No instance is called {name!r}.{hint} Names have the forms {', '.join(FORMS)}."
    )


def instance(name: str) -> Instance:
    """Build one of the library's instances."""
    build = _builder(name)
    try:
        return build()
    except InputError as error:
        raise InputError(f"{name}: {error}") from error


def instance_names(names: str) -> list[str]:
    """Expand `{a,b}`, `{0..9}`, and `*` in a gene list's name, into checked instance names."""
    parts = re.split(r"\{([^{}]*)\}", names)
    axes = [_choices(part) if place % 2 else [part] for place, part in enumerate(parts)]
    if math.prod(map(len, axes)) > MAX_NAMES:
        raise InputError(f"{names} stands for more than {MAX_NAMES:,} instances.")
    expanded = []
    for name in ("".join(map(str, words)) for words in product(*axes)):
        found = _REAL.fullmatch(name)
        lists = matching(list_names(), found[2]) if found else []
        expanded += (
            [name.replace(found[2], each, 1) for each in lists] if found and lists else [name]
        )
    for name in expanded:
        _builder(name)
    if not expanded:
        raise InputError(f"{names} stands for no instance. Write a range upwards, as in {{0..9}}.")
    return expanded


def _choices(text: str) -> list[str] | range:
    if span := re.fullmatch(r"\s*([0-9]{1,9})\s*\.\.\s*([0-9]{1,9})\s*", text):
        return range(int(span[1]), int(span[2]) + 1)
    return [word.strip() for word in text.split(",")]


def warm_up_problem(model: str, parameters: Mapping[str, Any]) -> Problem:
    """Return a small problem that takes a solver down the same paths as one of this model."""
    if model in ("netgen", "gengo"):
        return instance("netgen/dense-14-0").problem(model)
    return instance("goma/uniform-10-0").problem(model, beta=parameters.get("beta", 1.0), size=4)
