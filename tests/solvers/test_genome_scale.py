import csv
from functools import cache

import pytest

from optenrich.analyses.inputs import prepare
from optenrich.formulations.netgen import NetGen, Parameters
from optenrich.solvers import solve

HARD = Parameters(0.5, 0.05, 0.001, 3)


def rows_of(path):
    with path.open() as stream:
        return list(csv.DictReader(stream, delimiter="\t"))


def setting_of(row):
    return Parameters(*(float(row[name]) for name in ("p1", "p2", "q", "alpha")))


@cache
def embedded(top, name="aml_vs_all_Golub1999"):
    sample = prepare(name, top=top, relations="all")
    return NetGen(sample.space, sample.active, HARD)


def test_exact_proves_every_reference_optimum(shared):
    networks = {"string": None, "hprd": shared / "data/test-only/hprd_2022_symbols.tsv"}

    @cache
    def sample(name, top, network):
        return prepare(name, top=int(top), network=networks[network], relations="all")

    rows = rows_of(shared / "reference/netgen_optima.tsv")
    assert len(rows) == 128
    for row in rows:
        given = sample(row["list"], row["top"], row["network"])
        result = solve(NetGen(given.space, given.active, setting_of(row)))
        assert result.status == "optimal"
        assert result.objective == pytest.approx(float(row["optimum"]), abs=1e-5)
        assert result.gain == pytest.approx(float(row["gain"]), abs=1e-5)


def test_greedy_repeats_the_authors_own_code(shared):
    folder = shared / "data/test-only/coptea"
    sample = prepare(
        folder / "genes.txt", annotations=folder / "bp300.gmt", network=folder / "hprd.tsv"
    )
    for row in rows_of(shared / "reference/coptea_greedy.tsv"):
        problem = NetGen(sample.space, sample.active, setting_of(row))
        result = solve(problem, "greedy")
        assert ",".join(result.terms) == row["greedy_terms_in_order"]
        assert result.objective == pytest.approx(float(row["greedy_objective"]), abs=1e-8)
        assert solve(problem).objective == pytest.approx(float(row["optimum"]), abs=1e-6)


@pytest.mark.parametrize("backend", ["cbc", "cpsat", "highs", "scip"])
def test_a_back_end_proves_a_genome_scale_optimum_after_reduction(backend):
    problem = embedded(300, "androgen_lncap_Li2008")  # the cascade leaves this one open
    exact, result = solve(problem), solve(problem, backend)
    assert result.details["kernel_terms"] > len(result.terms)
    assert result.status == "optimal"
    assert result.objective == pytest.approx(exact.objective, abs=1e-6)


def test_local_search_beats_greedy_and_claims_nothing():
    optimum, local, greedy = (
        solve(embedded(300), name) for name in ("exact", "local-search", "greedy")
    )
    assert greedy.gain < 0.995 * optimum.gain < local.gain
    assert (local.status, local.bound) == ("feasible", None)


@pytest.mark.parametrize("presolve", [True, False])
@pytest.mark.parametrize("solver", ["exact", "relaxation", "cbc", "cpsat", "highs", "scip"])
def test_a_stopped_run_has_an_incumbent_and_a_valid_bound(solver, presolve):
    problem = embedded(1000)
    result = solve(problem, solver, time_limit=0.5, presolve=presolve)
    assert (result.status, result.reason) == ("feasible", "time limit")
    assert result.objective == problem.score(result.selection) >= problem.baseline
    assert result.bound >= solve(problem, "local-search").objective
