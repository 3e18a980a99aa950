import pytest

from optenrich.experiments.benchmark import goma


def test_random_lists_seldom_yield_a_module_although_raw_p_values_say_otherwise():
    rows = goma.null_rows(lists=20, sizes=(10, 50))
    assert sum(row["raw"] for row in rows) >= 38
    assert sum(row["adjusted"] for row in rows) <= 2


def test_each_comparison_runs_on_small_networks():
    compared = [*goma.milp_rows(sizes=(15,)), *goma.wang_rows(terms=60)]
    frontier, (stalls,) = goma.frontier_rows(80, 60, 5), goma.stall_rows(lists=3, longest=25)
    assert {row["status"] for row in [*compared, *frontier, stalls]} == {"optimal"}
    for row in compared:
        assert row["ratio"] == pytest.approx(row["against_seconds"] / row["seconds"])
    assert [row["lists"] for row in frontier] == ["tuned"] * 12 + ["held out"] * 12
    assert goma.similarity_rows(50)[0]["instance"].endswith("50 terms")
