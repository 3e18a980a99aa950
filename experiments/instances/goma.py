"""The families of GOMA instances. Exactly rounded arithmetic keeps their hashes stable."""

from functools import lru_cache

import numpy as np

from optenrich.experiments.instances.draws import stream
from optenrich.experiments.instances.instance import GomaInstance
from optenrich.experiments.instances.netgen import subsample
from optenrich.formulations.goma import TermNetwork
from optenrich.runtime.arrays import Floats


@lru_cache(maxsize=1)
def _list_network(genes: tuple[str, ...], namespace: str) -> tuple[TermNetwork, int]:
    from optenrich.analyses.goma import goma_problem
    from optenrich.analyses.inputs import prepare

    sample = prepare(list(genes), namespace=namespace)
    return goma_problem(sample).network, int(sample.active.sum())


def real(
    name: str, genes: list[str], namespace: str = "bp", terms: int | None = None
) -> GomaInstance:
    """The term network of a real list on human GO, or a random part of it."""
    network, listed = _list_network(tuple(genes), namespace)
    if terms is not None:
        part = network.subset(subsample(len(network), terms, namespace))
        network = TermNetwork(part.terms, part.edge_weights, part.node_weights)
    return GomaInstance(name, network, genes=listed)


def _synthetic(name: str, weights: Floats, shares: Floats) -> GomaInstance:
    upper = np.triu(weights, 1)
    terms = (f"T{term}" for term in range(len(shares)))
    return GomaInstance(name, TermNetwork(terms, upper + upper.T, shares))


def clustered(name: str, terms: int) -> GomaInstance:
    """Terms as points in a square, the nearer the more alike. These are easy."""
    x, y, shares = stream(name).random_sample((3, terms))
    across, up = x[:, None] - x, y[:, None] - y
    return _synthetic(name, 1 / (1 + terms * (across * across + up * up)), shares)


def uniform(name: str, terms: int) -> GomaInstance:
    """Independent uniform weights, which leave reduction no clusters to work with."""
    random = stream(name)
    return _synthetic(name, random.random_sample((terms, terms)), random.random_sample(terms))


def clique(name: str, terms: int) -> GomaInstance:
    """A random graph of density 0.7, whose best module is a largest clique (Motzkin-Straus)."""
    edges = stream(name).random_sample((terms, terms)) < 0.7
    return _synthetic(name, edges.astype(float), np.full(terms, 0.5))
