"""A network as its source states it, and its alignment with an annotation."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy import sparse

from optenrich.biology.annotation import Annotation
from optenrich.biology.genespace import GeneSpace, undirected
from optenrich.biology.identifiers import Identifiers
from optenrich.runtime.arrays import Ints


@dataclass(frozen=True, eq=False, repr=False)
class Network:
    """Undirected edges between named nodes.

    Attributes
    ----------
    edges
        One row of two positions in `nodes` per edge. Repeats and self-loops may remain.
    other_names
        Further identifiers of a node, tried in order when its name is not the annotation's.
    counts
        What was read or left out on the way.
    """

    nodes: tuple[str, ...]
    edges: Ints
    format: str
    other_names: Mapping[str, Sequence[str]] = field(default_factory=dict)
    counts: Mapping[str, int] = field(default_factory=dict)

    @classmethod
    def from_pairs(cls, pairs: Iterable[tuple[str, str]], format: str) -> "Network":
        """Build from pairs of names."""
        index: dict[str, int] = {}
        ends = (index.setdefault(node, len(index)) for pair in pairs for node in pair)
        edges = np.fromiter(ends, np.int32).reshape(-1, 2)
        return cls(tuple(index), edges, format)

    def genes(self, identifiers: Identifiers, aliases: bool) -> list[str]:
        """Name each node as the annotation does. An unknown or ambiguous node keeps its name."""

        def gene(node: str) -> str:
            for loosely in (False, True) if aliases else (False,):
                for name in (node, *self.other_names.get(node, ())):
                    if len(found := identifiers.match(name, loosely).genes) == 1:
                        return found[0]
            return node

        return [gene(node) for node in self.nodes]


def join(annotation: Annotation, nodes: Sequence[str], edges: Ints) -> GeneSpace:
    """Align edges between `nodes` with gene sets. Genes found only in the network come last."""
    genes = (*annotation.genes, *sorted(set(nodes).difference(annotation.genes)))
    index = dict(zip(genes, range(len(genes)), strict=True))
    ends = np.array([index[node] for node in nodes], np.int32)[edges]
    held = annotation.membership
    return GeneSpace(
        terms=annotation.terms,
        genes=genes,
        membership=sparse.csr_array(
            (held.data, held.indices, held.indptr), shape=(held.shape[0], len(genes))
        ),
        adjacency=undirected(ends[:, 0], ends[:, 1], len(genes)),
        universe=np.arange(len(genes)) < len(annotation.genes),
    )
