"""The ways in which a study names its instances."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from optenrich.errors import InputError
from optenrich.experiments.instances.files import load_instance
from optenrich.experiments.instances.instance import GomaInstance, Instance, NetGenInstance
from optenrich.experiments.instances.library import instance_names
from optenrich.formulations.problem import Problem

_FILES = ("genes", "annotations", "ontology", "network", "background")


def resolve(entry: Any, folder: Path) -> list[str] | list[Instance]:
    """Return the library names, or else the instances, that one entry of `instances` stands for."""
    if isinstance(entry, Instance):
        return [entry]
    if isinstance(entry, Problem):
        return [Instance.of(entry, f"problem-{entry.fingerprint[:8]}")]
    if isinstance(entry, Mapping):
        return [_gene_list(dict(entry), folder)]
    if not isinstance(entry, str | os.PathLike):
        raise InputError(f"expected an instance's name or file, in quotes, not {entry!r}.")
    path = folder / Path(entry).expanduser()
    if path.is_file():
        return [load_instance(path)]
    if isinstance(entry, str) and path.suffix != ".npz":
        return instance_names(entry)
    return [load_instance(file) for file in sorted(path.parent.glob(path.name)) or [path]]


def _gene_list(table: dict[str, Any], folder: Path) -> Instance:
    """Build an instance from a user's gene list, read as the analyses read it."""
    from optenrich.analyses.goma import goma_problem
    from optenrich.analyses.inputs import InputOptions, prepare

    known = ["genes", "name", "model", *InputOptions.__annotations__]
    if unknown := [key for key in table if key not in known]:
        raise InputError(f"{unknown[0]}: unknown key. Keys here: {', '.join(known)}.")
    if "genes" not in table:
        raise InputError('genes: this key is missing. Write { genes = "list.txt" }.')
    model = table.pop("model", "netgen")
    if model not in ("netgen", "goma"):
        raise InputError(f'model: must be "netgen" or "goma" here, not {model!r}.')
    for key, kind in (("top", int), ("cutoff", int | float), ("min_score", int | float)):
        if not isinstance(table.get(key, 0), kind):
            raise InputError(f"{key}: expected a number, not {table[key]!r}.")
    is_file = isinstance(table["genes"], str | os.PathLike)
    name = str(table.pop("name", f"{model}/{Path(table['genes']).stem if is_file else 'genes'}"))
    for key in _FILES:
        if isinstance(table.get(key), str) and (folder / table[key]).exists():
            table[key] = folder / table[key]
    sample = prepare(table.pop("genes"), **table)
    if model == "goma":
        return GomaInstance(name, goma_problem(sample).network, genes=int(sample.active.sum()))
    return NetGenInstance(name, sample.space, sample.active)
