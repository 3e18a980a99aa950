"""Brute-force answers to GOMA problems, which share no code with the solvers."""

import csv
from itertools import combinations

import numpy as np


def stationary_points(problem):
    """Return (value, x) for every face of the simplex with one stationary point inside it."""
    half = problem.linear / 2
    q = problem.network.edge_weights + half + half[:, None]
    points = []
    for size in range(1, len(q) + 1):
        for face in map(list, combinations(range(len(q)), size)):
            system = q[np.ix_(face, face)] + 1
            if np.linalg.cond(system) < 1e9:
                inside = np.linalg.solve(system, np.ones(size))
                if (inside > 1e-9).all():
                    x = np.zeros(len(q))
                    x[face] = inside / inside.sum()
                    points.append((x @ q @ x, x))
    return sorted(points, key=lambda point: -point[0])


def sized_modules(problem):
    """Return the value of every module of the problem's size, and which terms each holds."""
    count = len(problem.terms)
    sets = np.array(list(combinations(range(count), problem.size)))
    z = np.zeros((len(sets), count))
    np.put_along_axis(z, sets, 1, axis=1)
    return ((z @ problem.network.edge_weights + problem.linear) * z).sum(axis=1), z > 0


def optimum(problem):
    if problem.model == "goma-k":
        return sized_modules(problem)[0].max()
    return stationary_points(problem)[0][0]


def reference_rows(shared, name):
    with open(shared / "reference" / name) as file:
        return list(csv.DictReader(file, delimiter="\t"))
