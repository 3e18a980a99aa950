"""Small random GOMA problems, for tests and for checking a new solver."""

import numpy as np

from optenrich.formulations.goma.network import TermNetwork
from optenrich.formulations.goma.problem import Goma, GomaK


def random_network(seed: int, terms: int | None = None) -> TermNetwork:
    """Return a network of 6 to 12 terms, unless `terms` says otherwise.

    The seed also picks the kind: clustered, uniform, sparse with ties, or with duplicate terms.
    """
    random = np.random.default_rng(seed)
    count = int(random.integers(6, 13)) if terms is None else terms
    kind, shares = seed % 4, random.random(count) ** 3
    if kind == 0:
        points = random.random((count, 3))
        weights = np.exp(-3 * np.linalg.norm(points[:, None] - points, axis=2))
    elif kind == 1:
        weights = random.random((count, count))
    elif kind == 2:
        weights, shares = 0.5 * (random.random((count, count)) < 0.5), shares.round(1)
    else:
        copies = random.integers(0, max(1, 2 * count // 3), count)
        distinct = random.random((count, count))
        weights, shares = np.maximum(distinct, distinct.T)[copies][:, copies], shares[copies]
    upper = np.triu(weights, 1)
    return TermNetwork([f"T{term}" for term in range(count)], upper + upper.T, shares)


def random_problem(seed: int, size: int | None = None, terms: int | None = None) -> Goma | GomaK:
    """Return the continuous problem at beta = 1, or with `size` that of exactly so many terms.

    Now and then node weights count for so much that the best module is a single term.
    """
    network, lam = random_network(seed, terms), (0.08, 0.08, 0.5, 0.0, 3.0)[seed % 5]
    return Goma(network, lam=lam) if size is None else GomaK(network, size, lam=lam)
