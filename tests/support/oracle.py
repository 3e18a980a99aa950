"""The NetGen likelihood straight from its definition, in plain sets, and brute force on it."""

import itertools
import math

import numpy as np


def likelihood(problem, selection):
    space, setting = problem.space, problem.setting
    p1, p2, q = setting.p1, setting.p2 or setting.q, setting.q
    start, neighbours = space.adjacency.indptr, space.adjacency.indices
    active = set(np.flatnonzero(problem.active))
    pairs = [gene for term in selection for gene in space.genes_of(term)]
    core = set(pairs)
    ends = [j for i in core for j in neighbours[start[i] : start[i + 1]] if j not in core]
    other = set(np.flatnonzero(space.universe)) - core - set(ends)
    return (
        len(core & active) * math.log(p1)
        + sum(gene not in active for gene in pairs) * math.log(1 - p1)
        + len(set(ends) & active) * math.log(p2)
        + sum(gene not in active for gene in ends) * math.log(1 - p2)
        + len(other & active) * math.log(q)
        + len(other - active) * math.log(1 - q)
        - setting.alpha * len(selection)
    )


def all_scores(problem, terms=None):
    """Score every selection from some terms that keeps to the problem's constraints."""
    terms = range(len(problem.terms)) if terms is None else terms
    free = [t for t in terms if t not in problem.required and t not in problem.forbidden]
    subsets = (s for size in range(len(free) + 1) for s in itertools.combinations(free, size))
    selections = (tuple(sorted((*subset, *problem.required))) for subset in subsets)
    return {selection: likelihood(problem, selection) for selection in selections}
