"""The semantic similarity of Wang et al. (2007), and the levels of terms."""

from collections.abc import Iterable, Mapping

import numpy as np
from scipy import sparse

from optenrich.biology.ontology import RELATIONS, Ontology
from optenrich.errors import InputError
from optenrich.runtime.arrays import Floats, Ints
from optenrich.runtime.jit import kernel

RELATION_WEIGHTS = dict.fromkeys(RELATIONS, 0.7) | {"is_a": 0.8, "part_of": 0.6}


def relation_weights_with(changes: Mapping[str, float] | None) -> dict[str, float]:
    """Return the weight of every relation: the default, unless `changes` gives another."""
    for relation, weight in (changes or {}).items():
        if relation not in RELATION_WEIGHTS:
            raise InputError(f"Unknown relation {relation!r}. Choose from {', '.join(RELATIONS)}.")
        if not 0 <= weight <= 1:
            raise InputError(f"The weight of {relation} must lie between 0 and 1, not {weight:g}.")
    return RELATION_WEIGHTS | {name: float(weight) for name, weight in (changes or {}).items()}


def levels(ontology: Ontology, terms: Iterable[str]) -> Ints:
    """Return the length of each term's longest path to its root, over all relations."""
    level = np.zeros(len(ontology.terms), np.int64)
    child, parent = ontology.child, ontology.parent
    for depth in range(1, len(level) + 2):
        if not len(child):
            return level[_positions(ontology, terms)]
        level[child] = depth
        deeper = level[parent] == depth
        if deeper.all():
            break
        child, parent = child[deeper], parent[deeper]
    raise InputError(
        f"The ontology has a cycle at or above {ontology.terms[child[0]]}, so its terms have no "
        "levels. Use an acyclic release, such as go-basic.obo."
    )


class WangSimilarity:
    """The similarity of some terms of one ontology, under one set of relation weights.

    Row i of the sparse matrix A holds, for term i and each of its ancestors, the best product of
    relation weights along a path up to it. With P the pattern of A, t = A1 and M = AP',

        s_ij = (M_ij + M_ji) / (t_i + t_j).
    """

    def __init__(
        self,
        ontology: Ontology,
        terms: Iterable[str],
        relation_weights: Mapping[str, float] | None = None,
    ) -> None:
        self.terms = tuple(terms)
        self.relation_weights = relation_weights_with(relation_weights)
        size, by_child = len(ontology.terms), np.argsort(ontology.child, kind="stable")
        strength = np.array([self.relation_weights[name] for name in RELATIONS])
        starts, ancestors, values = _contributions(
            np.searchsorted(ontology.child[by_child], np.arange(size + 1)),
            ontology.parent[by_child].astype(np.int64),
            strength[ontology.relation[by_child]],
            _positions(ontology, self.terms),
        )
        self._above = sparse.csr_array((values, ancestors, starts), shape=(len(self.terms), size))
        # With ancestors in one order, s_ij and s_ji are the same sum, to the last bit.
        self._above.sort_indices()
        self._totals = self._above @ np.ones(size)

    def matrix(self) -> Floats:
        """Return the similarity of every pair, in the order of `terms`."""
        above, below = self._above, self._above.tocsc()
        similarity = np.zeros((len(self.terms),) * 2)
        _all_pairs(
            (above.indptr, above.indices, above.data),
            (below.indptr, below.indices.astype(np.uint32), below.data),
            self._totals,
            similarity,
        )
        return similarity

    def mean(self, positions: Iterable[int] | Ints) -> float | None:
        """Return the mean similarity of the pairs among some of `terms`; None without a pair."""
        group, above = np.arange(len(self.terms))[np.fromiter(positions, np.int64)], self._above
        if len(group) < 2:
            return None
        rows = above.indptr, above.indices, above.data
        total = _pair_sum(rows, self._totals, group, np.zeros(above.shape[1]))
        return 2 * total / (len(group) * (len(group) - 1))


def _positions(ontology: Ontology, terms: Iterable[str]) -> Ints:
    try:
        return np.array([ontology.index[term] for term in terms], dtype=np.int64)
    except KeyError as error:
        raise InputError(f"The term {error.args[0]!r} is not in the ontology.") from None


@kernel
def _contributions(
    first_edge: Ints, parent: Ints, strength: Floats, terms: Ints
) -> tuple[Ints, Ints, Floats]:
    """Build A row by row, revisiting an ancestor whenever a better path reaches it."""
    best = np.zeros(len(first_edge))
    starts = np.zeros(len(terms) + 1, np.int64)
    ancestors, values = [0][:0], [0.0][:0]
    for row in range(len(terms)):
        best[terms[row]] = 1.0
        ancestors.append(terms[row])
        pending = [terms[row]]
        for term in pending:
            for edge in range(first_edge[term], first_edge[term + 1]):
                above, value = parent[edge], best[term] * strength[edge]
                if value > best[above]:
                    if best[above] == 0:
                        ancestors.append(above)
                    best[above] = value
                    pending.append(above)
        for entry in range(starts[row], len(ancestors)):
            values.append(best[ancestors[entry]])
            best[ancestors[entry]] = 0.0
        starts[row + 1] = len(ancestors)
    return starts, np.array(ancestors), np.array(values)


@kernel
def _all_pairs(
    above: tuple[Ints, Ints, Floats], below: tuple[Ints, Ints, Floats], totals: Floats, out: Floats
) -> None:
    """Form AP' + PA' straight into a dense matrix, and scale it."""
    for i in range(len(totals)):
        row = out[i]
        for entry in range(above[0][i], above[0][i + 1]):
            ancestor, own = above[1][entry], above[2][entry]
            first, last = below[0][ancestor], below[0][ancestor + 1]
            others, values = below[1][first:last], below[2][first:last]
            for place in range(len(others)):
                row[others[place]] += own + values[place]
        total = totals[i]
        for j in range(len(totals)):
            row[j] /= total + totals[j]
        row[i] = 1.0


@kernel
def _pair_sum(above: tuple[Ints, Ints, Floats], totals: Floats, group: Ints, own: Floats) -> float:
    starts, ancestors, values = above
    total = 0.0
    for place in range(len(group)):
        i = group[place]
        for entry in range(starts[i], starts[i + 1]):
            own[ancestors[entry]] = values[entry]
        for j in group[:place]:
            common = 0.0
            for entry in range(starts[j], starts[j + 1]):
                if own[ancestors[entry]] > 0:
                    common += own[ancestors[entry]] + values[entry]
            total += common / (totals[i] + totals[j])
        for entry in range(starts[i], starts[i + 1]):
            own[ancestors[entry]] = 0.0
    return total
