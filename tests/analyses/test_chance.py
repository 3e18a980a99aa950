import itertools
from dataclasses import replace

import numpy as np
import pytest
from surface import LISTED, inputs

from optenrich import NetGen, Parameters, prepare
from optenrich.analyses import chance
from optenrich.analyses.chance import Chance, best_solo_gains, random_lists
from optenrich.analyses.strategies import fitted_settings, paper_settings
from optenrich.biology.genespace import GeneSpace
from optenrich.formulations.netgen.examples import random_problem


def best_by_scorer(space, active, setting):
    problem = NetGen(space, active, replace(setting, alpha=0))
    return max(problem.score([term]) for term in range(len(space.terms))) - problem.baseline


@pytest.mark.parametrize("network", [True, False])
@pytest.mark.parametrize("seed", range(15))
def test_the_kernel_agrees_with_the_scorer(seed, network, monkeypatch):
    monkeypatch.setattr(chance, "_TERMS_PER_CALL", 5)
    problem = random_problem(seed)
    settings = [problem.setting, Parameters(0.5, 0.2, 0.05, 1)]
    settings = settings if network else [replace(each, p2=None) for each in settings]
    lists = random_lists(problem.space, 2, 6, seed)
    expected = [
        [best_by_scorer(problem.space, active, each) for active in lists.toarray().T]
        for each in settings
    ]
    assert best_solo_gains(problem.space, lists, settings, 2) == pytest.approx(np.array(expected))


def test_random_lists_hold_distinct_annotated_genes_and_follow_the_seed():
    space = prepare(LISTED, **inputs()).space
    lists = random_lists(space, 19, 200, seed=1).toarray()
    assert set(lists.sum(axis=0)) == {19}
    assert not lists[~space.universe].any()
    assert (lists == random_lists(space, 19, 200, seed=1).toarray()).all()
    assert (lists != random_lists(space, 19, 200, seed=2).toarray()).any()


def test_p_values_match_the_enumeration_of_all_lists_ties_included():
    sets = {"A": "abc", "B": "cde", "C": "fghij"}
    space, setting = GeneSpace.from_sets(sets, [("a", "f")]), Parameters(0.8, 0.3, 0.1, 2)
    active = space.mask("abj")
    observed = NetGen(space, active, replace(setting, alpha=0))
    gain = observed.score([0]) - observed.baseline
    every = [space.mask(genes) for genes in itertools.combinations("abcdefghij", 3)]
    exact = np.mean([best_by_scorer(space, each, setting) >= gain - 1e-9 for each in every])
    estimate = Chance.simulate(space, 3, [setting]).p_values(space, active, [0])
    assert 0.1 < exact < 0.9
    assert estimate[0] == pytest.approx(exact, abs=0.04)


@pytest.mark.parametrize("settings", [fitted_settings("netgen", 19, 300), paper_settings("netgen")])
def test_p_values_hold_their_level_over_all_terms_and_settings(settings):
    space = prepare(LISTED, **inputs()).space
    null = Chance.simulate(space, 19, settings)
    fresh = best_solo_gains(space, random_lists(space, 19, 3000, seed=7), settings)
    scores = (fresh - null.offsets[:, None]).max(axis=0)
    assert 0 < np.mean(scores > null.threshold(0.05) + 1e-9) <= 0.065


def test_a_p_value_is_never_zero():
    sample = prepare(LISTED, **inputs())
    null = Chance.simulate(sample.space, 19, paper_settings("gengo"))
    assert null.p_values(sample.space, sample.active, [0, 20]).tolist() == [0.001, 1]
