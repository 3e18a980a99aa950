"""Each rule's own claim, checked on every selection; and that an unsafe version fails the check."""

from functools import cache

import numpy as np
import pytest
from oracle import all_scores

from optenrich.formulations.netgen import NetGen, contraction, cuts, screening
from optenrich.formulations.netgen.arrays import arrays_of, prizes_of
from optenrich.formulations.netgen.cover import FREE, IN, OUT, cover_of
from optenrich.formulations.netgen.examples import random_problem
from optenrich.formulations.netgen.pricing import improve_prices, reduced_profits
from optenrich.solvers.netgen import cascade

TERMS = np.arange(7)


@cache
def cases():
    problems = [random_problem(seed, seed % 5 > 0, len(TERMS)) for seed in range(120)]
    # B holds no active gene, and pays only by covering the neighbour that A's genes pay for.
    sets = {"A": "abcd", "B": "n", **{f"filler {gene}": gene for gene in "vwxyz"}}
    edges, setting = ["an", "bn", "cn"], {"p1": 0.5, "p2": 0.5, "q": 1e-4, "alpha": 1}
    problems.append(NetGen.from_sets(sets, "d", edges, **setting))
    # A and B pay only together, by sharing the cost of the hub h.
    sets, edges = sets | {"A": "ah", "B": "bh"}, [("h", str(number)) for number in range(15)]
    problems.append(NetGen.from_sets(sets, "ab", edges, **setting))
    return [(p, {s: v - p.baseline for s, v in all_scores(p).items()}) for p in problems]


def check_duplicates():
    for problem, gains in cases():
        kept = set(screening.distinct_terms(problem, TERMS))
        assert max(g for s, g in gains.items() if kept >= set(s)) >= max(gains.values()) - 1e-9


def check_closure():
    dropped = 0
    for problem, gains in cases():
        kept = set(screening.closure(arrays_of(problem), TERMS, problem.is_required))
        dropped += len(TERMS) - len(kept)
        for selection, gain in gains.items():
            assert gains[tuple(t for t in selection if t in kept)] >= gain - 1e-9
    assert dropped > 100


def check_prices():
    for problem, gains in cases():
        data = arrays_of(problem)
        bound, limits = screening.prize_bound(data, prizes_of(data, TERMS))
        for selection, gain in gains.items():
            assert gain <= limits[list(selection)].min(initial=bound) + 1e-9


def check_reduced_costs():
    for problem, gains in cases():
        cover, iterate = cover_of(arrays_of(problem), TERMS, stars=False)
        iterate = improve_prices(cover, improve_prices(cover, iterate, 100, np.inf), 100, 1.0)
        reduced = reduced_profits(cover, iterate)
        bound, target = np.maximum(reduced, 0).sum(), max(gains.values()) - 1
        state = cascade.decided_terms(reduced[TERMS], bound - target)
        for selection in (s for s, gain in gains.items() if gain > target + 1e-9):
            assert gains[selection] <= bound + 1e-9
            assert set(TERMS[state == IN]) <= set(selection) <= set(TERMS[state != OUT])


def assert_describes(cover, gains, chosen=frozenset()):
    """Every selection that the cover allows satisfies its rows and has the right gain."""
    tails = np.split(cover.row_tail.astype(int), cover.row_start[1:-1])[: len(cover.row_head)]
    lower = np.repeat(np.arange(len(cover.profit)), np.diff(cover.pair_start))
    allowed = [s for s in gains if chosen <= set(s) <= chosen | set(cover.terms)]
    z = np.zeros((len(cover.profit) + 1, len(allowed)))  # the last row stands for no centre
    z[: len(cover.terms)] = np.transpose([np.isin(cover.terms, s) for s in allowed])
    for row in range(len(cover.profit) - len(cover.terms)):
        z[len(cover.terms) + row] = z[tails[row]].max(axis=0)
    for head, centre, row in zip(cover.row_head, cover.row_centre, tails, strict=True):
        assert (z[head] <= z[centre] + (z[row] - z[centre]).sum(axis=0)).all()
    paid = np.where(z[lower] > z[cover.pair_other], cover.pair_cap[:, None], 0).sum(axis=0)
    values = cover.constant + cover.profit @ z[:-1] - paid
    assert np.allclose(values, [gains[s] for s in allowed], rtol=0, atol=1e-9)


def check_cuts_and_contraction():
    added = merged = 0
    for seed, (problem, gains) in enumerate(cases()):
        rng = np.random.default_rng(seed)
        cover, iterate = cover_of(arrays_of(problem), TERMS, stars=seed % 2 == 0)
        chosen = set()
        for _ in range(3):
            point = rng.random(len(cover.profit))
            point[: len(cover.terms)] *= rng.choice([0, 0.5], len(cover.terms))
            rows = len(cover.row_head)
            cover, iterate = cuts.add_cuts(cover, iterate._replace(point=point), 1 + point, 0.0)
            added += len(cover.row_head) - rows
            assert_describes(cover, gains, chosen)
            state = rng.choice([FREE, IN, OUT], len(cover.terms), p=[0.8, 0.1, 0.1])
            chosen |= set(cover.terms[state == IN])
            merged += len(cover.profit)
            cover, iterate = contraction.contract(cover, iterate, state)
            merged -= len(cover.profit)
            assert_describes(cover, gains, chosen)
    assert added > 100
    assert merged > 100


def drop_terms_of_equal_size(real):
    return lambda problem, terms: terms[np.unique(problem.space.sizes[terms], return_index=True)[1]]


def forget_the_kept_terms(real):
    return lambda data, joining, *state: real(data, joining[:0], *state)


def never_share_a_cost(real):
    return lambda data, joining, holders, *rest: real(data, joining, 0 * holders, *rest)


def overprice(real):
    return lambda prizes, costs: 1.5 * real(prizes, costs)


def halve_the_gap(real):
    return lambda reduced, gap: real(reduced, gap / 2)


def cut_without_the_last_tail(real):
    def separate(*given):
        ends, tails, heads = real(*given)
        return (
            ends - np.arange(1, len(ends) + 1, dtype=ends.dtype),
            np.delete(tails, ends - 1),
            heads,
        )

    return separate


def merge_the_last_two_nodes(real):
    def merge(cover, state):
        image, start, tails = real(cover, state)
        if len(start) > 2:
            image[image == image.max()] -= 1
        return image, start, tails

    return merge


UNSAFE = [
    (check_duplicates, screening, "distinct_terms", drop_terms_of_equal_size),
    (check_closure, screening, "_shares", forget_the_kept_terms),
    (check_closure, screening, "_shares", never_share_a_cost),
    (check_closure, screening, "_loose_limits", lambda real: lambda *given: real(*given) - 0.5),
    (check_prices, screening, "_pack", overprice),
    (check_reduced_costs, cascade, "decided_terms", halve_the_gap),
    (check_cuts_and_contraction, cuts, "_separate", cut_without_the_last_tail),
    (check_cuts_and_contraction, contraction, "_merge_nodes", merge_the_last_two_nodes),
]


@pytest.mark.parametrize("check", dict.fromkeys(check for check, *_ in UNSAFE))
def test_a_rule_is_safe(check):
    check()


@pytest.mark.parametrize(("check", "module", "name", "spoil"), UNSAFE)
def test_an_unsafe_rule_is_caught(monkeypatch, check, module, name, spoil):
    monkeypatch.setattr(module, name, spoil(getattr(module, name)))
    with pytest.raises(AssertionError):
        check()
