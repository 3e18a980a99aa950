import networkx
import numpy as np
import pytest

from optenrich.biology.ontology import Ontology
from optenrich.biology.similarity import WangSimilarity, levels
from optenrich.errors import InputError, UnsupportedProblemError
from optenrich.formulations.goma import MAX_TERMS, Goma, GomaK, TermNetwork
from optenrich.formulations.goma import network as network_module
from optenrich.formulations.goma.examples import random_network, random_problem
from optenrich.solvers import solve

WEIGHTS = [[0, 0.6, 0.2], [0.6, 0, 0.2], [0.2, 0.2, 0]]
TRIANGLE = TermNetwork("abc", WEIGHTS, [0.5, 0.5, 1])


def test_scores_follow_the_formulas():
    assert Goma(TRIANGLE).score([0, 2], np.array([0.25, 0.75])) == pytest.approx(0.075 + 0.07)
    assert Goma(TRIANGLE).score([0, 1]) == pytest.approx(0.3 + 0.04)
    assert Goma(TRIANGLE, 2).score([0, 1], np.array([0.6, 0.8])) == pytest.approx(0.576 + 0.056)
    assert GomaK(TRIANGLE, 2).score([0, 1]) == pytest.approx(1.2 + 0.16)


@pytest.mark.parametrize("beta", [1, 1.5, 10])
def test_a_fixed_size_is_the_continuous_model_with_equal_weights(beta):
    network = random_network(0, 700)
    for terms in (range(5), range(600)):
        scaled = Goma(network, beta).score(terms) * len(terms) ** (2 / beta)
        assert GomaK(network, len(terms), beta).score(terms) == pytest.approx(scaled)


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: Goma(TRIANGLE, 0.5), "beta must"),
        (lambda: Goma(TRIANGLE, lam=float("nan")), "lambda must"),
        (lambda: GomaK(TRIANGLE, 4), "size of at most 3"),
        (lambda: GomaK(TRIANGLE, 0), "whole number"),
        (lambda: GomaK(TRIANGLE, 2).score([0]), "has 2 terms"),
        (lambda: Goma(TRIANGLE).score([]), "at least one"),
        (lambda: Goma(TRIANGLE).score([0, 1], np.ones(2)), "sum to 1"),
        (lambda: Goma(TRIANGLE).score([0, 1], np.array([2, -1])), "x >= 0"),
        (lambda: TermNetwork("ab", [[0, 1], [2, 0]], [0, 0]), "symmetric"),
        (lambda: TermNetwork("ab", [[1, 1], [1, 1]], [0, 0]), "diagonal"),
        (lambda: TermNetwork("aa", [[0, 1], [1, 0]], [0, 0]), "twice"),
        (lambda: TermNetwork(map(str, range(MAX_TERMS + 1)), [], []), "limit is 20,000"),
    ],
)
def test_impossible_input_is_refused(attempt, message):
    with pytest.raises(InputError, match=message):
        attempt()


def test_edges_weigh_similarity_by_depth():
    ontology, terms = Ontology.from_edges([("a", "is_a", "r"), ("b", "is_a", "a")]), ["r", "a", "b"]
    similarity = WangSimilarity(ontology, terms)
    network = TermNetwork.from_similarity(similarity, levels(ontology, terms), [1, 1, 1], alpha=2)
    depth = np.array([[0, 1, 2], [1, 0, 3], [2, 3, 0]]) / 4
    np.testing.assert_allclose(network.edge_weights, similarity.matrix() * depth**2)


def test_a_subset_shares_its_weights_and_equals_a_copy():
    whole = random_network(1, 10)
    view = whole.subset(np.array([7, 2, 5, 3])).subset(np.array([0, 1, 3]))
    copied = TermNetwork(view.terms, view.edge_weights, view.node_weights)
    assert view.matrix is whole.matrix
    assert view.terms == ("T7", "T2", "T3")
    assert view.fingerprint == copied.fingerprint != whole.fingerprint
    assert Goma(view).score([0, 2]) == Goma(whole).score([7, 3])


def test_graphml_holds_every_weight_and_keeps_names_as_text(tmp_path):
    TRIANGLE.write_graphml(tmp_path / "terms.graphml", names={"a": "<b>&", "b": "b", "c": "c"})
    graph = networkx.read_graphml(tmp_path / "terms.graphml")
    assert networkx.to_numpy_array(graph).tolist() == WEIGHTS
    assert graph.nodes["a"] == {"weight": 0.5, "name": "<b>&"}


def test_a_large_export_keeps_the_heaviest_edges_unless_asked(monkeypatch):
    monkeypatch.setattr(network_module, "EXPORTED_EDGES", 1)
    assert list(TRIANGLE.to_networkx().edges) == [("a", "b")]
    assert TRIANGLE.to_networkx(min_weight=0).number_of_edges() == 3


@pytest.mark.parametrize("formulation", ["tight", "textbook"])
@pytest.mark.parametrize("size", [None, 1, 4])
def test_an_optimum_is_feasible_in_each_linear_model_at_its_own_score(size, formulation):
    for seed in range(10):
        problem = random_problem(seed, size)
        best, linear = solve(problem), problem.linearise(formulation)
        values = linear.encode(np.array(best.selection), best.weights and np.array(best.weights))
        model, rows = linear.model, linear.model.matrix @ values
        assert (model.row_lower - 1e-9 <= rows).all()
        assert (rows <= model.row_upper + 1e-9).all()
        assert (values <= model.upper + 1e-9).all()
        assert model.objective @ values == pytest.approx(best.objective)
        assert problem.score(*linear.decode(values)) == pytest.approx(best.objective)


def test_a_huge_linear_model_is_refused():
    with pytest.raises(UnsupportedProblemError, match="'exact'"):
        GomaK(random_network(1, 701), 5).linearise()


def test_the_first_of_interchangeable_terms_is_chosen():
    assert GomaK(TRIANGLE, 2).canonical(np.array([2, 1])).tolist() == [2, 0]
    assert GomaK(TRIANGLE, 2).canonical(np.array([0, 1])).tolist() == [0, 1]


def test_a_solver_cannot_change_the_weights():
    for network in (TRIANGLE, TRIANGLE.subset(np.array([0, 2]))):
        for weights in (network.edge_weights, network.node_weights):
            with pytest.raises(ValueError, match="read-only"):
                weights[0] = 0
