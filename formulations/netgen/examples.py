"""Seeded random problems that are small enough to enumerate."""

import math

import numpy as np

from optenrich.formulations.netgen.problem import NetGen


def random_problem(seed: int, network: bool = True, terms: int = 12) -> NetGen:
    """Draw a NetGen problem, or a GenGO problem if `network` is false.

    Across seeds these have hubs, dense networks, nested, duplicate and empty terms, genes found
    only in the network, parameters at the edge of their range, and empty optima.
    """
    rng = np.random.default_rng(seed)
    annotated = [f"g{number}" for number in range(rng.integers(terms // 2 + 2, 3 * terms))]
    gene_sets: list[set[str]] = []
    for _ in range(terms):
        genes = set(rng.choice(annotated, rng.integers(1, 6)).tolist())
        kind = rng.choice(["new", "parent", "duplicate", "empty"], p=[0.65, 0.22, 0.08, 0.05])
        earlier = gene_sets[rng.integers(len(gene_sets))] if gene_sets else genes
        variants = {"new": genes, "parent": earlier | genes, "duplicate": earlier, "empty": set()}
        gene_sets.append(variants[kind] if gene_sets else genes)

    nodes = [*annotated, "outside0", "outside1", "outside2"]
    linked = rng.random((len(nodes), len(nodes))) < rng.choice([0.5, 1, 2, 8]) / len(nodes)
    for hub in rng.choice(len(nodes), rng.integers(3)):
        linked[hub] |= rng.random(len(nodes)) < 0.7
    edges = [(nodes[first], nodes[second]) for first, second in np.argwhere(linked)]

    share = rng.choice([0.15, 0.4, 0.7])
    listed = [gene for gene in annotated if rng.random() < share]
    q = float(rng.choice([0.001, 0.01, 0.1, 0.2]))
    p1 = float(rng.choice([0.2, 0.5, 0.8]))
    p2 = min(p1, float(rng.choice([q, 1.5 * q, math.sqrt(q * p1), math.sqrt(q * p1), p1])))
    return NetGen.from_sets(
        {f"T{number:02}": genes for number, genes in enumerate(gene_sets)},
        listed,
        edges if network else (),
        p1=p1,
        p2=p2 if network else None,
        q=q,
        alpha=float(rng.choice([0, 0.3, 1, 3, 8])),
    )
