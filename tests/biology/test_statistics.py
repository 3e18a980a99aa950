import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from optenrich.biology.statistics import benjamini_hochberg, bonferroni, log_hypergeometric_tail


def exact(hits, size, listed, universe):
    ways = sum(
        math.comb(size, k) * math.comb(universe - size, listed - k)
        for k in range(max(hits, 0), min(size, listed) + 1)
    )
    return math.log(ways) - math.log(math.comb(universe, listed)) if ways else -math.inf


@pytest.mark.parametrize("universe", [0, 1, 2, 8, 13])
def test_every_small_tail_equals_integer_arithmetic(universe):
    cases = np.mgrid[-1 : universe + 2, : universe + 1, : universe + 1].reshape(3, -1)
    expected = [exact(*case, universe) for case in cases.T.tolist()]
    assert log_hypergeometric_tail(*cases, universe) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize(
    "case",
    [(400, 400, 400, 20000), (290, 500, 300, 18903), (3, 40, 100, 18903), (140, 9000, 300, 18903)],
)
def test_genome_scale_tails_do_not_underflow(case):
    assert log_hypergeometric_tail(*case) == pytest.approx(exact(*case), abs=1e-9)


def test_a_term_larger_than_the_universe_is_refused():
    with pytest.raises(ValueError, match="universe"):
        log_hypergeometric_tail(1, 11, 2, 10)


@given(st.lists(st.floats(1e-200, 1), min_size=1, max_size=30))
def test_adjustments_agree_with_their_definitions(p):
    assert np.exp(benjamini_hochberg(np.log(p))) == pytest.approx(
        stats.false_discovery_control(p), rel=1e-9, abs=0
    )
    assert np.exp(bonferroni(np.log(p), 50)) == pytest.approx(
        np.minimum(1, 50 * np.array(p)), rel=1e-9, abs=0
    )
