import math

import numpy as np
import pytest
from scipy.stats import false_discovery_control, fisher_exact
from surface import GENES, LISTED, gene_sets

from optenrich import fisher


def test_p_values_match_scipy_and_count_terms_without_hits_as_tests():
    sets, listed = gene_sets(), set(LISTED)
    raw = {}
    for term, genes in sets.items():
        hits = len(listed.intersection(genes))
        table = [[hits, len(genes) - hits], [19 - hits, 300 - len(genes) - 19 + hits]]
        raw[term] = fisher_exact(table, alternative="greater").pvalue
    controlled = dict(zip(raw, false_discovery_control(list(raw.values())), strict=True))
    frame = fisher(LISTED, annotations=sets).to_frame()
    assert frame.id.tolist() == ["T00", "T05", "T91", "T20", "T21", "T25"]
    np.testing.assert_allclose(frame.p_value, frame.id.map(raw), rtol=1e-9)
    np.testing.assert_allclose(frame.p_bonferroni, (frame.id.map(raw) * 32).clip(upper=1), 1e-9)
    np.testing.assert_allclose(frame.p_bh, frame.id.map(controlled), rtol=1e-9)
    assert frame.equivalents[0] == "T90"


def test_a_background_sets_the_universe_and_the_number_of_tests():
    found = fisher(LISTED, annotations=gene_sets(), background=GENES[:60])
    assert found.tests == 8
    expected = fisher_exact([[9, 1], [7, 43]], alternative="greater").pvalue
    assert math.isclose(found.terms[0]["p_value"], expected, rel_tol=1e-9)


def test_a_p_value_below_the_smallest_float_keeps_its_logarithm():
    genes = [f"g{number}" for number in range(4000)]
    top = fisher(genes[:1000], annotations={"A": genes[:1000], "B": genes[1000:]}).terms[0]
    assert top["log10_p_value"] == pytest.approx(-math.log10(math.comb(4000, 1000)))
    assert min(top["p_value"], top["p_bonferroni"], top["p_bh"]) > 0


def test_nothing_enriched_is_a_result():
    assert (
        fisher(GENES[::10], annotations=gene_sets()).summary()[-1].startswith("Nothing is enriched")
    )
