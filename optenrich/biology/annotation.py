"""Annotation as a file states it, and its propagation up an ontology."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from optenrich.biology.genespace import pattern
from optenrich.biology.identifiers import Pairs
from optenrich.biology.ontology import Ontology
from optenrich.runtime.arrays import Sparse


@dataclass(frozen=True, eq=False, repr=False)
class Annotation:
    """Which genes each term holds.

    Attributes
    ----------
    membership
        Boolean terms-by-genes matrix. Genes are sorted.
    complete
        True for gene sets that are meant as they stand; false for direct GO annotation.
    names
        The names that the source gives to its terms.
    ids, aliases
        (database identifier, gene) and (synonym, gene) pairs from the source.
    taxa
        The NCBI taxa that the source names.
    counts
        What was read, left out or replaced on the way.
    """

    terms: tuple[str, ...]
    genes: tuple[str, ...]
    membership: Sparse
    format: str
    complete: bool = False
    names: Mapping[str, str] = field(default_factory=dict)
    ids: Pairs = ()
    aliases: Pairs = ()
    taxa: frozenset[int] = frozenset()
    release: str = ""
    counts: Mapping[str, int] = field(default_factory=dict)

    @classmethod
    def from_sets(cls, sets: Mapping[str, Iterable[str]], format: str) -> "Annotation":
        """Build from each term's genes, keeping the order of terms and the empty ones."""
        members = [list(genes) for genes in sets.values()]
        genes = sorted(set().union(*members))
        column = {gene: position for position, gene in enumerate(genes)}.__getitem__
        rows = np.repeat(np.arange(len(members)), [len(held) for held in members])
        columns = np.fromiter((c for held in members for c in map(column, held)), np.int32)
        return cls(
            tuple(sets), tuple(genes), pattern(rows, columns, (len(sets), len(genes))), format
        )


def _retired(annotation: Annotation, ontology: Ontology) -> Counter[str]:
    """Count the gene-term pairs whose term is not a current one, by what becomes of them."""
    counts = Counter[str]()
    for term, size in zip(annotation.terms, np.diff(annotation.membership.indptr), strict=True):
        if term in ontology.index:
            continue
        main = ontology.alternatives.get(term, term)
        if main in ontology.index:
            counts["secondary_id"] += int(size)
        elif main not in ontology.obsolete:
            counts["unknown_term"] += int(size)
        else:
            counts["obsolete_replaced" if ontology.current(term) else "obsolete_dropped"] += int(
                size
            )
    return counts


def propagate(
    annotation: Annotation, ontology: Ontology, namespace: str, relations: Iterable[str]
) -> Annotation:
    """Give each term of one namespace the genes of its descendants.

    Secondary identifiers are merged and obsolete terms replaced first. Terms and genes that are
    left without annotation are dropped.
    """
    links = [
        (row, position)
        for row, term in enumerate(annotation.terms)
        for position in ontology.current(term)
        if ontology.namespaces[position] == namespace
    ]
    rows, positions = np.array(links, np.int64).reshape(-1, 2).T
    stated = pattern(rows, positions, (len(annotation.terms), len(ontology.terms)))
    by_gene = annotation.membership.T.tocsr() @ ontology.with_ancestors(stated, relations)
    genes = np.flatnonzero(np.diff(by_gene.indptr))
    by_term = by_gene[genes].T.tocsr()
    terms = np.flatnonzero(np.diff(by_term.indptr))
    return replace(
        annotation,
        terms=tuple(ontology.terms[term] for term in terms.tolist()),
        genes=tuple(annotation.genes[gene] for gene in genes.tolist()),
        membership=by_term[terms],
        complete=True,
        names={ontology.terms[term]: ontology.names[term] for term in terms.tolist()},
        counts={**annotation.counts, **_retired(annotation, ontology)},
    )
