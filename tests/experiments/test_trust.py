from optenrich.biology.genespace import GeneSpace
from optenrich.experiments.benchmark import trust


def test_random_lists_get_no_term_with_or_without_a_background():
    *parts, total = trust.false_alarms(8, lengths=[(20, 80)], jobs=1)
    assert [(row["background"], row["lists"]) for row in parts] == [
        ("none", 4),
        ("measured genes", 4),
    ]
    assert total["proven"] == total["lists"] == 8
    assert total["empty"] >= 7


def test_the_default_is_more_precise_than_the_mixed_strategy_and_fishers_test(monkeypatch):
    monkeypatch.setattr(trust, "SIGNALS", dict(list(trust.SIGNALS.items())[:1]))
    rows = {row["method"]: row for row in trust.recovery(1, jobs=1)}
    default = rows["calibrated"]
    assert default["close_recall"] >= 2 / 3
    assert default["precision"] > max(
        rows[each]["precision"] for each in ("mixed", "Fisher, Bonferroni")
    )


def test_twins_count_as_the_same_and_near_misses_as_close():
    space = GeneSpace.from_sets(
        {"A": "abcd", "twin": "abcd", "B": "efgh", "near": "efg", "far": "hi"}
    )
    assert trust._matches(space, [1, 3, 4], [0, 2]) == {
        "found": 3,
        "same": 1,
        "close": 2,
        "approached": 2,
    }
    assert trust._matches(space, [], [0]) == {"found": 0, "same": 0, "close": 0, "approached": 0}
