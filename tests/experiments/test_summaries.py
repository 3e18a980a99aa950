"""Summaries of made-up runs, whose right values can be worked out."""

import math

import numpy as np
import pytest

from optenrich.analyses.tables import write_table
from optenrich.experiments.best_known import best_known, update_best_known
from optenrich.experiments.summaries.runs import digest_record, flat, run_table
from optenrich.experiments.summaries.tables import shifted_geometric_mean, summarise


def table(*runs, known=None):
    """Each run is (problem, solver, objective, bound, seconds, more). Gains count from 0."""
    rows, records = [], {}
    for key, (problem, solver, objective, bound, seconds, *rest) in enumerate(runs):
        extra = dict(*rest)
        rows.append(
            {"key": key, "grid": "", "model": "netgen", "parameters": "q=1", "seed": 0}
            | {"instance": f"netgen/random-8-{problem}", "problem_hash": f"p{problem}"}
            | {"solver": solver, "method": solver, "baseline": 0.0, "time_limit": 10.0}
            | {"candidate_terms": 8, "list_genes": 4}
            | extra.pop("row", {})
        )
        status = "optimal" if bound == objective else "feasible"
        record = {"status": status, "objective": objective, "bound": bound, "seconds": seconds}
        records[key] = digest_record(
            record | {"trace": [[seconds, objective, bound]], "terms": []} | extra
        )
    return run_table(rows, records, known or {})


def by_method(runs, name):
    return summarise(runs)[name].set_index("method")


def test_a_gap_is_an_interval_until_the_optimum_is_proven():
    runs = table(
        (0, "a", 100, 100, 1), (0, "b", 90, None, 1), (1, "a", 40, 50, 10), (1, "b", 30, None, 1)
    )
    assert runs.gap_low.tolist() == [0, 10, 0, 10]
    assert runs.gap_high.tolist() == [0, 10, 10, 20]
    row = by_method(runs, "gaps").loc["b"]
    assert [row.mean_share_low, row.mean_share_high] == pytest.approx([0.175, 0.25])


def test_a_problem_without_any_bound_leaves_the_interval_open():
    runs = table((0, "a", 10, 10, 1), (1, "a", 10, None, 1))
    assert math.isnan(by_method(runs, "gaps").mean_gap_high["a"])


def test_missing_an_empty_optimum_is_counted_apart():
    runs = table((0, "a", 0, 0, 1), (0, "b", -3, None, 1), (1, "a", 8, 8, 1), (1, "b", 6, None, 1))
    row = by_method(runs, "gaps").loc["b"]
    assert (row.missed_empty, row.below_best, row.mean_share_low, row.mean_gap_low) == (
        1,
        2,
        0.25,
        2.5,
    )


def test_a_stored_value_measures_gaps_and_refutes_bounds():
    runs = table((0, "a", 5, 5, 1), (0, "b", 4, 9, 1), known={"p0": {"objective": 6, "bound": 7}})
    assert runs.status.tolist() == ["false bound", "feasible"]
    assert (runs.gap_low[1], runs.gap_high[1]) == (2, 3)


def test_the_primal_integral_is_the_area_under_the_gap():
    trace = {"trace": [[0.5, None, 20], [1, 5, 20], [3, 8, 20], [4, 8, 20]]}
    runs = table((0, "a", 10, 10, 2), (0, "b", 8, 20, 4, trace))
    assert runs.primal_integral.tolist() == pytest.approx([2, 1 + 2 * 0.5 + 7 * 0.2])


def test_a_quick_crash_or_a_late_proof_earns_nothing():
    runs = table((0, "a", 1, 1, 13), (0, "b", None, None, 0.1, {"status": "crashed"}))
    solved = by_method(runs, "solved")
    assert solved.proven.tolist() == [0, 0]
    assert solved.mean_share_low.tolist() == [0, 1]
    assert solved.late.tolist() == [1, 0]
    assert solved.sgm_seconds.tolist() == pytest.approx([13, 10])


def test_a_solver_caught_once_proves_nothing_elsewhere():
    runs = table((0, "a", 5, 5, 1), (0, "b", 6, None, 1), (1, "a", 5, 5, 1))
    assert runs.status.tolist() == ["false bound", "feasible", "feasible"]
    assert runs.best_bound.isna().all()


def test_an_impossible_trace_point_is_dropped():
    runs = table((0, "a", 10, 10, 3, {"trace": [[0, 1e9, None], [3, 10, 10]]}))
    assert runs.primal_integral[0] == 3


def test_an_interval_runs_upwards_below_the_baseline():
    runs = table((0, "a", 10, 20, 1), (0, "b", -10, None, 1))
    assert (runs.share_low[1], runs.share_high[1]) == (1.5, 2)


def test_the_profile_counts_only_the_problems_that_a_method_was_given():
    runs = table((0, "a", 1, 1, 1), (1, "a", 1, 1, 1), (0, "b", 1, 1, 1))
    assert summarise(runs)["profile"].groupby("method").share.max().tolist() == [1, 1]


def test_shifted_geometric_mean():
    assert shifted_geometric_mean([0, 3], shift=1) == pytest.approx(1)


def test_the_profile_counts_unproven_problems_against_a_method():
    runs = table(
        (0, "a", 1, 1, 0.99),
        (0, "b", 1, 1, 3.99),
        (1, "a", 1, 2, 10),
        (1, "b", 1, 1, 5),
        (2, "a", 1, 2, 10),
        (2, "b", 1, 2, 10),
    )
    profile = summarise(runs)["profile"]
    assert profile.method.tolist() == ["a", "b", "b"]
    np.testing.assert_allclose(profile[["ratio", "share"]], [[1, 1 / 3], [1, 1 / 3], [4, 2 / 3]])


def test_overlap_is_the_jaccard_index():
    runs = table((0, "a", 1, 1, 1, {"terms": "xyz"}), (0, "b", 1, 1, 1, {"terms": "yzw"}))
    assert summarise(runs)["overlap"].mean_jaccard.tolist() == [0.5]


def test_paired_tests_count_problems_not_seeds():
    runs = table(
        *(
            (problem, solver, 100 - loss * (problem + 1), None, 1, {"row": {"seed": seed}})
            for problem in range(6)
            for solver, loss in (("a", 0), ("b", 1), ("c", 2))
            for seed in range(3)
        )
    )
    tests = summarise(runs)["paired-tests"].query("measure == 'gap'")
    assert tests.wins.tolist() == [6, 6, 6]
    assert tests.p_value.tolist() == pytest.approx([2 / 64] * 3)
    assert tests.p_holm.tolist() == pytest.approx([6 / 64] * 3)


def test_a_relaxation_that_timed_out_gives_no_root_bound():
    runs = table(
        (0, "relaxation", 10, 12, 1), (1, "relaxation", 10, 99, 10, {"reason": "time limit"})
    )
    row = by_method(runs, "root-bounds").loc["relaxation"]
    assert (row.runs, row.finished, row.max_excess_share) == (2, 1, pytest.approx(0.2))


def test_scaling_pools_like_sizes():
    sizes = {98: 1, 100: 3, 400: 9}
    runs = table(*((n, "a", 1, 1, t, {"row": {"list_genes": n}}) for n, t in sizes.items()))
    assert summarise(runs)["scaling"][["size", "median_seconds"]].values.tolist() == [
        [99, 2],
        [400, 9],
    ]


def test_best_known_values_only_improve_and_only_from_our_solvers(tmp_path):
    for runs in ([(0, "exact", 5, 9, 1), (0, "stranger", 5, 6, 1)], [(0, "exact", 4, 8, 1)]):
        write_table(flat(table(*runs)), tmp_path / "runs.csv")
        update_best_known([tmp_path], tmp_path / "known.jsonl")
    entry = best_known(tmp_path / "known.jsonl")["p0"]
    assert (entry["objective"], entry["bound"]) == (5, 8)
