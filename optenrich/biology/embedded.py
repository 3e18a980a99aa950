"""The human data that ship with the package. `scripts/build_data.py` writes them."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from optenrich.biology.annotation import Annotation
from optenrich.biology.genespace import pattern
from optenrich.biology.identifiers import Identifiers
from optenrich.biology.network import Network
from optenrich.biology.ontology import Ontology
from optenrich.biology.species import HUMAN
from optenrich.errors import InputError, OptenrichError
from optenrich.runtime.arrays import Ints

FOLDER = Path(__file__).with_name("data")
FORMAT_VERSION = 1


@cache
def manifest() -> dict[str, Any]:
    """Return the release and checksum of each embedded source."""
    content: dict[str, Any] = json.loads((FOLDER / "manifest.json").read_bytes())
    if content["version"] != FORMAT_VERSION:
        raise OptenrichError("The embedded data belong to another version. Reinstall optenrich.")
    return content


def _array(name: str) -> Ints:
    manifest()
    with np.load(FOLDER / "human.npz") as archive:
        array: Ints = archive[name]
    return array


def _texts(name: str) -> tuple[str, ...]:
    return tuple(_array(name).tobytes().decode().split("\n"))


@cache
def _symbols() -> tuple[str, ...]:
    return _texts("symbols")


def _symbols_at(name: str) -> tuple[str, ...]:
    return tuple(map(_symbols().__getitem__, _array(name).tolist()))


@dataclass(frozen=True)
class _StoredPairs:
    """(name, symbol) pairs that are read only if someone iterates over them."""

    table: str

    def __iter__(self) -> Iterator[tuple[str, str]]:
        return zip(_texts(self.table), _symbols_at(f"{self.table}_gene"), strict=True)


@cache
def identifiers() -> Identifiers:
    """Return every human symbol, with its aliases and its Entrez, Ensembl and UniProt ids."""
    return Identifiers(_symbols(), _StoredPairs("ids"), _StoredPairs("aliases"))


@cache
def ontology() -> Ontology:
    """Return the embedded release of the Gene Ontology."""
    child, parent, relation = _array("term_edges")
    return Ontology(
        terms=_texts("terms"),
        names=_texts("term_names"),
        namespaces=_texts("term_namespaces"),
        child=child,
        parent=parent,
        relation=relation,
        release=manifest()["ontology"]["release"],
        alternatives=dict(zip(_texts("secondary"), _texts("secondary_main"), strict=True)),
        obsolete=dict.fromkeys(_texts("obsolete"), ()),
    )


def annotation(namespace: str) -> Annotation:
    """Return the direct human annotation of one namespace."""
    terms, genes = _texts(f"{namespace}_terms"), _symbols_at(f"{namespace}_genes")
    rows, columns = _array(f"{namespace}_pairs")
    membership = pattern(rows, columns, (len(terms), len(genes)))
    return Annotation(terms, genes, membership, "embedded", taxa=frozenset([HUMAN]))


def network() -> Network:
    """Return STRING's physical human network."""
    return Network(_symbols_at("nodes"), _array("edges").T, "embedded")


def list_names() -> list[str]:
    """Return the names of the embedded ranked gene lists."""
    return list(manifest()["lists"])


def ranked_list(name: str) -> list[str]:
    """Return every gene that an embedded study measured, by ascending p-value."""
    if name not in list_names():
        raise InputError(f"No embedded list is called {name!r}. Use {', '.join(list_names())}.")
    return list(_symbols_at(f"list_{name}"))
