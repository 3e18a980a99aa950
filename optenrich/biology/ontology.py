"""The Gene Ontology as arrays: terms, typed edges, and what became of retired identifiers."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from optenrich.biology.genespace import pattern
from optenrich.errors import InputError
from optenrich.runtime.arrays import Ints, Sparse

RELATIONS = ("is_a", "part_of", "regulates", "positively_regulates", "negatively_regulates")
NAMESPACES = {"bp": "biological_process", "mf": "molecular_function", "cc": "cellular_component"}
_RELATION_SETS = {"default": RELATIONS[:2], "all": RELATIONS, "none": ()}


def relation_names(relations: str | Iterable[str]) -> tuple[str, ...]:
    """Expand "default", "all", "none" or some relations' names into names from `RELATIONS`."""
    if isinstance(relations, str):
        relations = _RELATION_SETS.get(relations.lower(), relations.split(","))
    chosen = {name.strip() for name in relations}
    if unknown := chosen.difference(RELATIONS):
        raise InputError(
            f"Unknown relation {min(unknown)!r}. Use default, all, none, "
            f"or some of {','.join(RELATIONS)}."
        )
    return tuple(name for name in RELATIONS if name in chosen)


def namespace_code(namespace: str) -> str:
    """Return "bp", "mf" or "cc" for a namespace's short or long name, in any case."""
    for code, name in NAMESPACES.items():
        if namespace.lower() in (code, name):
            return code
    raise InputError(f"Unknown namespace {namespace!r}. Use bp, mf or cc.")


@dataclass(frozen=True, eq=False, repr=False)
class Ontology:
    """Current terms, sorted by identifier, and the edges inside each namespace.

    Attributes
    ----------
    terms, names, namespaces
        Aligned. A namespace is "bp", "mf" or "cc", or "" for a term outside those.
    child, parent, relation
        One entry per edge: two positions in `terms`, and a position in `RELATIONS`.
    alternatives
        The main identifier of each secondary one.
    obsolete
        The replacements of each obsolete term, often none.
    """

    terms: tuple[str, ...]
    names: tuple[str, ...]
    namespaces: tuple[str, ...]
    child: Ints
    parent: Ints
    relation: Ints
    release: str = ""
    alternatives: Mapping[str, str] = field(default_factory=dict)
    obsolete: Mapping[str, tuple[str, ...]] = field(default_factory=dict)

    def __repr__(self) -> str:
        return f"Ontology({len(self.terms)} terms, release {self.release or 'unknown'})"

    @classmethod
    def from_terms(
        cls,
        terms: Mapping[str, tuple[str, str]],
        edges: Iterable[tuple[str, str, str]],
        release: str = "",
        alternatives: Mapping[str, str] | None = None,
        obsolete: Mapping[str, tuple[str, ...]] | None = None,
    ) -> "Ontology":
        """Build from each term's (name, namespace) and from (child, relation, parent) edges.

        Edges that leave a namespace, or lead to a term that is not given, are left out.
        """
        ids = sorted(terms)
        index = {term: position for position, term in enumerate(ids)}
        rows = {
            (index[child], index[parent], RELATIONS.index(relation))
            for child, relation, parent in edges
            if child in terms and parent in terms and terms[child][1] == terms[parent][1]
        }
        table = np.array(sorted(rows), np.int32).reshape(-1, 3).T.copy()
        return cls(
            terms=tuple(ids),
            names=tuple(terms[term][0] for term in ids),
            namespaces=tuple(terms[term][1] for term in ids),
            child=table[0],
            parent=table[1],
            relation=table[2],
            release=release,
            alternatives=alternatives or {},
            obsolete=obsolete or {},
        )

    @classmethod
    def from_edges(cls, edges: Iterable[tuple[str, str, str]], namespace: str = "bp") -> "Ontology":
        """Build one namespace from (child, relation, parent) edges; terms are their own names."""
        edges = list(edges)
        relation_names(relation for _, relation, _ in edges)
        return cls.from_terms({t: (t, namespace) for edge in edges for t in edge[::2]}, edges)

    @cached_property
    def index(self) -> dict[str, int]:
        """The position of each current term."""
        return dict(zip(self.terms, range(len(self.terms)), strict=True))

    def current(self, term: str) -> list[int]:
        """Return the positions of the terms that stand for an identifier today, if any do."""
        if term in self.index:
            return [self.index[term]]
        found, seen, pending = set(), set(), [term]
        while pending:
            term = pending.pop()
            if term in self.index:
                found.add(self.index[term])
            elif term not in seen:
                seen.add(term)
                main = self.alternatives.get(term)
                pending.extend([main] if main else self.obsolete.get(term, ()))
        return sorted(found)

    def with_ancestors(self, marked: Sparse, relations: str | Iterable[str] = "default") -> Sparse:
        """Extend each row of a boolean matrix over `terms` to the ancestors of what it marks."""
        followed = np.isin(self.relation, [RELATIONS.index(r) for r in relation_names(relations)])
        step = pattern(self.child[followed], self.parent[followed], (len(self.terms),) * 2)
        reached = frontier = marked
        while frontier.nnz:
            frontier = (frontier @ step) > reached
            reached = reached + frontier
        return reached
