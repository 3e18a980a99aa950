"""One instance in one file: a NumPy archive of plain arrays, with a JSON header."""

import io
import json
import os
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from optenrich.biology.genespace import GeneSpace
from optenrich.errors import InputError
from optenrich.experiments.instances.instance import GomaInstance, Instance, NetGenInstance
from optenrich.formulations.goma import TermNetwork

INSTANCE_FORMAT = 1
_MATRICES = ("membership", "adjacency")


def to_bytes(instance: Instance, *, compress: bool = True) -> bytes:
    """Return the content of an instance's file."""
    header: dict[str, Any] = {
        "optenrich_instance_format": INSTANCE_FORMAT,
        "name": instance.name,
        "digest": instance.digest,
        "defaults": dict(instance.defaults),
    }
    arrays: dict[str, Any]
    if isinstance(instance, NetGenInstance):
        space = instance.space
        header |= {"terms": space.terms, "genes": space.genes, "planted": instance.planted}
        arrays = {"universe": space.universe, "active": instance.active}
        for name in _MATRICES:
            matrix = getattr(space, name)
            arrays |= {f"{name}_indptr": matrix.indptr, f"{name}_indices": matrix.indices}
    else:
        assert isinstance(instance, GomaInstance)
        network = instance.network
        header |= {"terms": network.terms, "list_genes": instance.genes}
        arrays = {"edge_weights": network.edge_weights, "node_weights": network.node_weights}
    arrays["header"] = np.frombuffer(json.dumps(header).encode(), np.uint8)
    stream = io.BytesIO()
    (np.savez_compressed if compress else np.savez)(stream, **arrays)
    return stream.getvalue()


def from_bytes(data: bytes, source: str) -> Instance:
    """Read the content of an instance's file. `source` names it in messages."""
    try:
        with np.lib.npyio.NpzFile(io.BytesIO(data), allow_pickle=False) as archive:
            header = json.loads(archive["header"].tobytes())
            version = header["optenrich_instance_format"]
            instance = _build(header, archive) if version == INSTANCE_FORMAT else None
            intact = instance is None or instance.digest == header["digest"]
    except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(
            f"{source} is not an instance file, or is damaged. Write it with save_instance. "
            'For a gene list, write { genes = "FILE" } among the instances.'
        ) from error
    if instance is None:
        raise InputError(
            f"{source} is an instance file of format {version}, and this optenrich reads format "
            f"{INSTANCE_FORMAT}. Use the version that wrote it."
        )
    if not intact:
        raise InputError(f"{source} does not match its content hash. Save the instance again.")
    return instance


def _build(header: Mapping[str, Any], arrays: Mapping[str, Any]) -> Instance:
    name, terms, defaults = str(header["name"]), tuple(header["terms"]), dict(header["defaults"])
    if "edge_weights" in arrays:
        network = TermNetwork(terms, arrays["edge_weights"], arrays["node_weights"])
        return GomaInstance(name, network, defaults, header["list_genes"])
    genes, matrices = tuple(header["genes"]), []
    for matrix, rows in zip(_MATRICES, (terms, genes), strict=True):
        indices, indptr = arrays[f"{matrix}_indices"], arrays[f"{matrix}_indptr"]
        entries = np.ones(len(indices), bool), indices, indptr
        matrices.append(sparse.csr_array(entries, shape=(len(rows), len(genes))))
        matrices[-1].check_format()  # kernels do not check their indices
    space = GeneSpace(terms, genes, matrices[0], matrices[1], arrays["universe"])
    return NetGenInstance(name, space, arrays["active"], defaults, tuple(header["planted"]))


def save_instance(instance: Instance, path: str | os.PathLike[str]) -> None:
    """Write an instance to a file, conventionally NAME.npz."""
    Path(path).write_bytes(to_bytes(instance))


def load_instance(path: str | os.PathLike[str]) -> Instance:
    """Read an instance's file, and check its version and content hash."""
    try:
        data = Path(path).read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read the instance {path}: {error.strerror}.") from error
    return from_bytes(data, str(path))
