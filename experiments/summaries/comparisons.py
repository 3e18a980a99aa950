"""Summaries that set methods against each other on the same problems."""

from collections.abc import Iterator
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from optenrich.solvers.run import TOLERANCE

SHIFT = 0.01  # seconds, in shifted geometric means and ratios of times
Rows = Iterator[dict[str, Any]]


def _by_run(group: pd.DataFrame, column: str) -> pd.DataFrame:
    """Lay a column out with one row for each problem and seed, and one column for each method."""
    index = ["problem_hash", "seed"]
    unique = group.drop_duplicates([*index, "method"])
    wide = unique.pivot(index=index, columns="method", values=column)
    return wide.reindex(columns=unique.method.unique())


def overlap(group: pd.DataFrame) -> Rows:
    """The Jaccard index of two methods' terms, on the same problem and seed."""
    answered = group[group.objective.notna()]
    sets = _by_run(answered.assign(terms=answered.terms.map(frozenset)), "terms")
    for first, second in combinations(sets.columns, 2):
        pairs = sets[[first, second]].dropna().to_numpy()
        if jaccard := [len(a & b) / len(a | b) if a | b else 1.0 for a, b in pairs]:
            yield {
                "method": first,
                "other": second,
                "pairs": len(jaccard),
                "identical": jaccard.count(1.0),
                "mean_jaccard": np.mean(jaccard),
            }


def paired_tests(group: pd.DataFrame) -> Rows:
    """Wilcoxon's signed-rank test, with problems as the units, and Holm's correction."""
    taken = group[group.status != "declined"]
    taken = taken.assign(gap=taken.gap_low, time=np.log(taken.charged + SHIFT))
    for measure in ("gap", "time"):
        means = _by_run(taken, measure).groupby(level=0).mean()
        rows = []
        for first, second in combinations(means.columns, 2):
            difference = (means[first] - means[second]).dropna().to_numpy()
            wins, losses = (difference < -TOLERANCE).sum(), (difference > TOLERANCE).sum()
            if len(difference) > 1:
                counts = {"wins": wins, "ties": len(difference) - wins - losses, "losses": losses}
                p_value = signed_rank_test(difference)
                rows.append(
                    {
                        "measure": measure,
                        "method": first,
                        "other": second,
                        **counts,
                        "p_value": p_value,
                    }
                )
        adjusted = 0.0
        for rank, row in enumerate(sorted(rows, key=lambda row: row["p_value"])):
            row["p_holm"] = adjusted = max(adjusted, min(1.0, (len(rows) - rank) * row["p_value"]))
        yield from rows


def signed_rank_test(differences: ArrayLike) -> float:
    """Return Wilcoxon's two-sided p-value. Differences within the tolerance are ties."""
    from scipy.stats import wilcoxon

    array = np.asarray(differences, dtype=float)
    unequal = array[np.abs(array) > TOLERANCE]
    return float(wilcoxon(unequal).pvalue) if len(unequal) > 1 else 1.0


def profile(group: pd.DataFrame) -> Rows:
    """The share of problems proven within a factor of the fastest proof (Dolan and Moré 2002)."""
    times = _by_run(group.assign(time=(group.seconds + SHIFT).where(group.proven)), "time")
    ratios = times.div(times.min(axis=1), axis=0).dropna(axis=1, how="all")
    given = group.drop_duplicates(["problem_hash", "seed", "method"]).method.value_counts()
    for method in ratios.columns:
        ordered = ratios[method].dropna().sort_values().to_numpy()
        for place in np.unique(np.linspace(0, len(ordered) - 1, 200).round().astype(int)):
            yield {"method": method, "ratio": ordered[place], "share": (place + 1) / given[method]}
