import pytest
from surface import GENES, LISTED, gene_sets, inputs

import optenrich
from optenrich import ContractError, InputError, Proposal, compare
from optenrich.solvers import registry

# Greedy takes the wide term, from which no single step reaches the two halves.
TRAP = {"left": GENES[:6], "right": GENES[6:12], "wide": GENES[1:11], "rest": GENES[12:]}
TRAP_OPTIONS = {"annotations": TRAP, "p1": 0.5, "q": 0.05, "alpha": 3}


@pytest.fixture
def add_solver(monkeypatch):
    optenrich.list_solvers()
    monkeypatch.setattr(registry, "_solvers", dict(registry._solvers))
    return lambda function: optenrich.register("trial", models=["gengo"])(function)


def test_gaps_are_to_the_best_bound_in_nats_and_as_a_share_of_the_gain():
    exact, greedy = compare("gengo", GENES[:12], solvers="exact,greedy", **TRAP_OPTIONS).runs
    optimum, found = 12 * 2.302585093 - 6, 10 * 2.302585093 - 3
    assert (exact["status"], exact["gain"]) == ("optimal", pytest.approx(optimum))
    assert (greedy["status"], greedy["bound"]) == ("feasible", None)
    assert greedy["gap"] == pytest.approx(optimum - found, abs=1e-5)
    assert greedy["gap_share"] == pytest.approx(1 - found / optimum, abs=1e-5)
    assert [term["id"] for term in greedy["added"] + greedy["missing"]] == ["wide", "left", "right"]
    assert greedy["gap_from_nonempty"] == 0


def test_a_heuristic_that_meets_the_optimum_is_still_not_called_optimal():
    greedy = compare("netgen", LISTED, solvers=["greedy", "exact"], **inputs()).runs[0]
    assert (greedy["status"], greedy["gap"]) == ("feasible", pytest.approx(0, abs=1e-5))


def test_without_a_bound_no_gap_is_claimed():
    comparison = compare("netgen", LISTED, solvers="greedy", **inputs())
    assert comparison.runs[0]["gap"] is None
    assert "not proven" in comparison.summary()[0]


def test_the_gap_from_never_returning_the_empty_set_is_told_apart():
    exact, greedy = compare("netgen", LISTED, solvers="exact,greedy", alpha=500, **inputs()).runs
    assert exact["terms"] == []
    assert greedy["gap_from_nonempty"] == pytest.approx(greedy["gap"], abs=1e-5)
    assert greedy["gap_share"] is None


def test_equivalent_terms_do_not_differ(add_solver):
    add_solver(lambda problem, run: Proposal([problem.terms.index("T90"), 5]))
    trial = compare("gengo", LISTED, solvers="exact,trial", annotations=gene_sets()).runs[1]
    assert trial["added"] == trial["missing"] == []


def test_a_bound_below_another_solvers_score_is_an_error(add_solver):
    add_solver(lambda problem, run: Proposal([0], problem.score([0])))
    with pytest.raises(ContractError, match=r"'trial' claims the bound .* 'greedy' found"):
        compare("gengo", LISTED, solvers="trial,greedy", annotations=gene_sets())


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        ("netgen", {"solvers": "exact,wang"}, "goma"),
        (None, {"solvers": "nope"}, "Unknown solver"),
        (None, {"solvers": " , "}, "at least one"),
        ("gengo", {"p2": 0.1}, "not a parameter of GenGO"),
        ("goma", {"p1": 0.5}, "not a parameter of GOMA"),
        ("other", {}, "Unknown model"),
    ],
)
def test_bad_options_are_refused_before_any_file_is_read(model, options, message):
    with pytest.raises(InputError, match=message):
        compare(model, "no such file.txt", **options)


def test_the_example_shows_a_real_gap_of_both_papers_methods():
    runs = compare(solvers="exact,greedy,wang").to_frame().set_index(["model", "solver"])
    assert runs.status["netgen", "exact"] == runs.status["goma", "exact"] == "optimal"
    assert runs.gap["netgen", "greedy"] > 0.5
    assert runs.gap_share["goma", "wang"] > 0.05


def test_default_solvers_that_cannot_take_the_problem_drop_out_and_named_ones_fail():
    options = {"top": 5, "namespace": "cc", "beta": 2}
    assert [run["solver"] for run in compare("goma", **options).runs] == ["exact", "wang"]
    with pytest.raises(InputError, match="wang"):
        compare("goma", solvers="cbc", **options)


def test_a_broad_module_is_cut_as_goma_cuts_it():
    options = {"top": 5, "beta": 1.2}
    (run,) = compare("goma", "influenza_69h_Huang2011", solvers=["wang"], **options).runs
    (module,) = optenrich.goma("influenza_69h_Huang2011", max_modules=1, **options).modules
    assert {term["id"] for term in run["terms"]} == {term["id"] for term in module["terms"]}
