"""What the best single term gains on random gene lists: the null distribution of the analyses."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from optenrich.biology.genespace import GeneSpace, pattern
from optenrich.formulations.netgen import NetGen, Parameters
from optenrich.runtime.arrays import Bools, Floats, Ints, Sparse
from optenrich.runtime.jit import kernel
from optenrich.runtime.parallel import parallel_map

DRAWS = 999
_TIE = 1e-9
_TERMS_PER_CALL = 2000  # few enough that Ctrl-C is answered promptly


@kernel
def _raise_maxima(
    terms: Ints,
    term_starts: Ints,
    members: Ints,
    edge_starts: Ints,
    neighbours: Ints,
    universe: Bools,
    list_starts: Ints,
    lists: Ints,
    weights: Floats,
    maxima: Floats,
) -> None:
    """Raise maxima[setting, list] to the gain that each term has alone, before its penalty.

    That gain is a constant plus multiples of three counts: the list's genes in the term, those
    next to it, and the edges from the term to the latter.
    """
    draws = maxima.shape[1]
    links = np.zeros(len(universe), np.int32)  # edges to the term; -1 for its own genes
    border = np.empty(len(universe), np.int32)
    inside, beside, linked = np.empty(draws), np.empty(draws), np.empty(draws)
    for term in terms:
        for draw in range(draws):
            inside[draw] = beside[draw] = linked[draw] = 0.0
        first, last = term_starts[term], term_starts[term + 1]
        for place in range(first, last):
            gene = members[place]
            links[gene] = -1
            for entry in range(list_starts[gene], list_starts[gene + 1]):
                inside[lists[entry]] += 1.0
        width = 0
        for place in range(first, last):
            gene = members[place]
            for edge in range(edge_starts[gene], edge_starts[gene + 1]):
                other = neighbours[edge]
                if links[other] == 0:
                    border[width] = other
                    width += 1
                if links[other] >= 0:
                    links[other] += 1
        annotated = edges = 0.0
        for place in range(width):
            gene = border[place]
            count = float(links[gene])
            annotated += 1.0 if universe[gene] else 0.0
            edges += count
            links[gene] = 0
            for entry in range(list_starts[gene], list_starts[gene + 1]):
                beside[lists[entry]] += 1.0
                linked[lists[entry]] += count
        for place in range(first, last):
            links[members[place]] = 0
        for setting in range(len(weights)):
            a1, a2, c1 = weights[setting, 0], weights[setting, 1], weights[setting, 2]
            c2, b = weights[setting, 3], weights[setting, 4]
            constant = (b - c1) * (last - first) + b * annotated - c2 * edges
            per_inside, per_beside, best = a1 + c1 - b, a2 - b, maxima[setting]
            for draw in range(draws):
                gain = per_inside * inside[draw] + per_beside * beside[draw] + c2 * linked[draw]
                gain += constant
                best[draw] = gain if gain > best[draw] else best[draw]


def best_solo_gains(
    space: GeneSpace, lists: Sparse, settings: Sequence[Parameters], jobs: int | None = None
) -> Floats:
    """Return the most that one term gains at alpha = 0, for each setting and list.

    `lists` is a genes-by-lists matrix. The settings are all NetGen's or all GenGO's.
    """
    if settings[0].p2 is None:
        space = space.without_network()
    terms = np.unique(space.representative)
    weights = np.array([setting.weights for setting in settings])
    arrays = (
        *(space.membership.indptr, space.membership.indices),
        *(space.adjacency.indptr, space.adjacency.indices, np.array(space.universe)),
        *(lists.indptr.astype(np.int32), lists.indices.astype(np.int32)),
    )

    def scan(first: int) -> Floats:
        maxima = np.full((len(settings), lists.shape[1]), -np.inf)
        _raise_maxima(terms[first : first + _TERMS_PER_CALL], *arrays, weights, maxima)
        return maxima

    scan(len(terms))  # compiles in this thread, whose clock then stands still
    best: Floats = np.max(parallel_map(scan, range(0, len(terms), _TERMS_PER_CALL), jobs), axis=0)
    return best


def random_lists(space: GeneSpace, size: int, draws: int, seed: int) -> Sparse:
    """Draw lists of annotated genes, all equally likely, as a genes-by-lists matrix."""
    generator, pool = np.random.default_rng(seed), np.flatnonzero(space.universe)
    genes = np.concatenate([generator.choice(pool, size, replace=False) for _ in range(draws)])
    return pattern(genes, np.repeat(np.arange(draws), size), (len(space.genes), draws))


@dataclass(frozen=True, eq=False)
class Chance:
    """The best score of any term, at any of some settings, on each of many random lists.

    A term's score is its largest gain alone, less the setting's offset.

    Attributes
    ----------
    offsets
        Put settings with different q on one scale. They are zero where q is shared.
    scores
        In ascending order.
    """

    settings: tuple[Parameters, ...]
    offsets: Floats
    scores: Floats

    @classmethod
    def simulate(
        cls,
        space: GeneSpace,
        size: int,
        settings: Sequence[Parameters],
        seed: int = 0,
        jobs: int | None = None,
    ) -> "Chance":
        """Score `DRAWS` random lists of `size` genes."""
        maxima = best_solo_gains(space, random_lists(space, size, DRAWS, seed), settings, jobs)
        one_scale = len({setting.q for setting in settings}) == 1
        offsets = np.zeros(len(settings)) if one_scale else np.quantile(maxima, 0.95, axis=1)
        return cls(
            tuple(replace(setting, alpha=0) for setting in settings),
            offsets,
            np.sort((maxima - offsets[:, None]).max(axis=0)),
        )

    def threshold(self, level: float) -> float:
        """Return the score above which a term's p-value is at most `level`."""
        return float(self.scores[-math.floor(level * (len(self.scores) + 1) + _TIE)])

    def p_values(self, space: GeneSpace, active: Bools, terms: Sequence[int]) -> Floats:
        """Return, for each term, the chance that some term scores as well on a random list."""
        gains = [solo_gains(NetGen(space, active, setting), terms) for setting in self.settings]
        observed = (np.array(gains) - self.offsets[:, None]).max(axis=0)
        as_good = len(self.scores) - np.searchsorted(self.scores, observed - _TIE)
        return np.asarray((1 + as_good) / (1 + len(self.scores)))


def solo_gains(problem: NetGen, terms: Sequence[int]) -> Floats:
    """Return what each term gains when it is selected alone, before its penalty."""
    scores: Floats = np.array([problem.score([term]) for term in terms])
    return scores - problem.baseline + problem.setting.alpha
