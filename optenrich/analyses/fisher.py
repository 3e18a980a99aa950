"""Fisher's exact test, term by term: the baseline of both papers."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from optenrich.analyses.base import SIGNIFICANCE, Analysis, counted, probability, records_frame
from optenrich.analyses.inputs import Genes, InputOptions, Sample
from optenrich.analyses.problems import prepare_without_network
from optenrich.analyses.terms import describe, log_fisher_p, overlaps
from optenrich.biology.statistics import benjamini_hochberg, bonferroni

if TYPE_CHECKING:
    import pandas as pd

_COLUMNS = (
    *("id", "name", "hits", "size", "fold_enrichment", "p_value", "p_bonferroni", "p_bh"),
    *("log10_p_value", "log10_p_bonferroni", "log10_p_bh", "equivalents", "genes"),
)


@dataclass(frozen=True, eq=False, repr=False)
class FisherAnalysis(Analysis):
    """Every term that holds a gene of the list, by ascending p-value.

    Attributes
    ----------
    terms
        One JSON row for each distinct gene set, under its first term; see `equivalents` there.
    tests
        The number of terms with a gene in the universe, over which p-values are adjusted.
    """

    sample: Sample
    terms: list[dict[str, Any]]
    tests: int

    def significant(self, p_value: str = "p_bonferroni") -> list[dict[str, Any]]:
        """Return the rows whose "p_bonferroni" or "p_bh" is at most 0.05."""
        return [row for row in self.terms if row[p_value] <= SIGNIFICANCE]

    def summary(self) -> list[str]:
        listed, universe = int(self.sample.active.sum()), int(self.sample.space.universe.sum())
        tested = (
            f"Fisher's exact test of {counted(self.tests, 'term')}, for {counted(listed, 'gene')} "
            f"against {universe:,}."
        )
        if not (found := len(self.significant("p_bh"))):
            return [tested, f"Nothing is enriched: no adjusted p-value reaches {SIGNIFICANCE}."]
        return [
            tested,
            f"Significant at {SIGNIFICANCE}: {counted(len(self.significant()), 'term')} by "
            f"Bonferroni and {found:,} by Benjamini-Hochberg.",
        ]

    def to_dict(self) -> dict[str, Any]:
        return {
            **self.header("fisher"),
            "tests": self.tests,
            "terms": self.terms,
            **self.inputs(),
        }

    def to_frame(self) -> "pd.DataFrame":
        return records_frame(self.terms, _COLUMNS)


def fisher(genes: Genes | Sample, **inputs: Unpack[InputOptions]) -> FisherAnalysis:
    """Test each term for over-representation, with Bonferroni and Benjamini-Hochberg adjustment.

    `genes` is a file, a list of identifiers, a pandas object or an embedded list's name.
    `InputOptions` describes the other keywords.
    """
    sample = prepare_without_network(genes, inputs)
    space = sample.space
    tested = np.flatnonzero(space.sizes)
    log_p = log_fisher_p(sample, tested)
    columns = {
        "p_value": log_p,
        "p_bonferroni": bonferroni(log_p, len(tested)),
        "p_bh": benjamini_hochberg(log_p),
    }
    shown = np.flatnonzero(
        (overlaps(sample)[tested] > 0) & (space.representative[tested] == tested)
    )
    shown = shown[np.argsort(log_p[shown], kind="stable")]
    share = int(sample.active.sum()) / int(space.universe.sum())
    rows = describe(sample, tested[shown].tolist())
    for row, place in zip(rows, shown.tolist(), strict=True):
        row["fold_enrichment"] = row["hits"] / row["size"] / share
        for name, values in columns.items():
            row |= probability(name, values[place])
    return FisherAnalysis(sample, rows, len(tested))
