import math
import re
import subprocess

import numpy as np
import pulp
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracle import likelihood
from ortools.linear_solver.python import model_builder

from optenrich.errors import InputError
from optenrich.formulations.export import write_model
from optenrich.formulations.goma.examples import random_problem as random_goma
from optenrich.formulations.netgen import NetGen, Parameters
from optenrich.formulations.netgen.examples import random_problem
from optenrich.solvers import solve

seeds, selections = st.integers(0, 10_000), st.lists(st.integers(0, 11), unique=True)


@given(seeds, st.booleans(), selections)
def test_the_scorer_is_the_likelihood_of_the_paper(seed, network, selection):
    problem = random_problem(seed, network)
    assert problem.score(selection) == pytest.approx(likelihood(problem, selection), abs=1e-9)


def test_a_core_gene_with_a_core_neighbour_is_not_also_peripheral():
    """The example of docs/netgen.md, on which the printed IQP adds 2 log p2."""
    sets, setting = {"T": "ab", "U": "c"}, {"p1": 0.8, "p2": 0.1, "q": 0.05, "alpha": 3}
    problem = NetGen.from_sets(sets, "ab", [("a", "b")], **setting)
    assert problem.score([0]) == pytest.approx(2 * math.log(0.8) + math.log(0.95) - 3)
    assert solve(problem).terms == ("T",)
    assert problem.score([0]) + 2 * math.log(0.1) < problem.score([])


def test_a_gene_found_only_in_the_network_counts_in_e2_alone():
    problem = NetGen.from_sets({"T": "a"}, "ax", [("a", "x")], p1=0.8, p2=0.1, q=0.01, alpha=0)
    assert problem.score([]) == pytest.approx(math.log(0.01))
    assert problem.score([0]) == pytest.approx(math.log(0.8) + math.log(0.9))


@given(seeds, selections, st.sampled_from(["tight", "textbook"]))
def test_a_selection_is_feasible_in_the_linear_model_with_its_own_score(seed, selection, form):
    problem = random_problem(seed)
    linear = problem.linearise(form)
    values = linear.encode(np.array(selection, dtype=int), None)
    assert (linear.model.matrix @ values <= linear.model.row_upper).all()
    assert linear.model.offset + linear.model.objective @ values == pytest.approx(
        problem.score(selection)
    )
    assert linear.decode(values)[0].tolist() == sorted(selection)


@pytest.mark.parametrize(
    "setting",
    [
        (1, 0.1, 0.01, 3),
        (0.8, 0.9, 0.01, 3),
        (0.8, 0.1, 0.2, 3),
        (0.8, 0.1, 0, 3),
        (0.1, None, 0.2, 3),
        (math.nan, 0.1, 0.01, 3),
        (0.8, 0.1, 0.01, -1),
        (0.8, 0.1, 0.01, math.inf),
    ],
)
def test_impossible_parameters_are_refused(setting):
    with pytest.raises(InputError, match="Try"):
        Parameters(*setting)


EXPORTED = [random_problem(0), random_problem(3), random_goma(0, size=3), random_goma(1)]


@pytest.mark.parametrize("problem", EXPORTED)
@pytest.mark.parametrize(("suffix", "sign"), [(".lp", 1), (".mps", -1)])
def test_cbc_reads_an_exported_model_and_finds_the_optimum(tmp_path, problem, suffix, sign):
    path = tmp_path / f"model{suffix}"
    write_model(problem.linearise().model, path, ["a name\nEnd", "\N{GREEK SMALL LETTER ALPHA}"])
    binary = getattr(getattr(pulp, "PULP_CBC_CMD", None), "pulp_cbc_path", None)
    log = subprocess.check_output([binary or pulp.COIN_CMD().path, path, "-solve"], text=True)
    value = float(re.search(r"Objective value:\s+(\S+)", log)[1])
    assert sign * value == pytest.approx(solve(problem, "enumerate").objective, abs=1e-5)


@pytest.mark.parametrize("problem", EXPORTED)
def test_a_second_reader_agrees_on_the_mps_file(tmp_path, problem):
    write_model(problem.linearise().model, tmp_path / "model.mps")
    model, solver = model_builder.Model(), model_builder.Solver("scip")
    assert model.import_from_mps_file(str(tmp_path / "model.mps"))
    solver.solve(model)
    assert -solver.objective_value == pytest.approx(solve(problem, "enumerate").objective, abs=1e-5)
