"""The result of `netgen` and `gengo`: the selected terms, their evidence, and questions to ask."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from optenrich.analyses.base import (
    MODEL_TITLES,
    SIGNIFICANCE,
    Analysis,
    counted,
    options_dict,
    parameters_text,
    probability,
    records_frame,
)
from optenrich.analyses.evidence import gene_roles, network_links, term_rows
from optenrich.analyses.inputs import Sample
from optenrich.analyses.strategies import LEVEL, Outcome, log_combination_p
from optenrich.analyses.terms import find_term, named
from optenrich.analyses.whatif import WhatIf, best_selections, forbid, force, without_terms
from optenrich.solvers import Options, Result
from optenrich.solvers.result import share_of_gain

if TYPE_CHECKING:
    import pandas as pd

_TERM_COLUMNS = (
    *("id", "name", "hits", "size", "solo_gain", "p_adjusted", "p_value", "log10_p_value"),
    *("equivalents", "genes", "neighbours"),
)
_SETTING_COLUMNS = (
    *("status", "reason", "objective", "gain", "bound", "seconds", "exceed_chance"),
    *("combination_p", "log10_combination_p", "terms"),
)
_ANSWER_COLUMNS = ("question", "id", "name", "loss", "proven", "added", "removed")
_BEST_COLUMNS = ("rank", "status", "objective", "loss", "terms", "added", "removed")


@dataclass(frozen=True, eq=False, repr=False)
class NetGenAnalysis(Analysis):
    """The terms that NetGen or GenGO selects for a gene list.

    Attributes
    ----------
    answers, alternatives
        The outcomes of the questions that were asked with the analysis.
    """

    sample: Sample
    outcome: Outcome
    options: Options
    jobs: int | None = None
    answers: Sequence[WhatIf] = ()
    alternatives: Sequence[Result] = ()

    @property
    def result(self) -> Result:
        """The solver's result at the chosen setting, with the problem and the trace."""
        return self.outcome.results[0]

    @property
    def parameters(self) -> dict[str, float]:
        """The chosen setting."""
        return self.result.problem.parameters

    @property
    def status(self) -> str:
        """Either "optimal", if the selection and its setting are proven best, or "feasible"."""
        return "optimal" if self.outcome.proven else "feasible"

    @cached_property
    def terms(self) -> list[dict[str, Any]]:
        """One JSON row for each selected term, the strongest first."""
        return term_rows(self.sample, self.result, self.outcome.chance)

    def what_if(self) -> list[WhatIf]:
        """Forbid each selected term in turn: what is lost, and what replaces it?"""
        return without_terms(self.result, time_limit=self.options.time_limit, jobs=self.jobs)

    def without(self, term: str) -> WhatIf:
        """Forbid one term, by identifier or name, with its equivalents."""
        term = find_term(self.sample, term)
        return forbid(self.result, term, time_limit=self.options.time_limit)

    def why_not(self, term: str) -> WhatIf:
        """Force one term in, by identifier or name: what does that cost?"""
        term = find_term(self.sample, term)
        return force(self.result, term, time_limit=self.options.time_limit)

    def best(self, count: int) -> list[Result]:
        """Return the best distinct selections at the chosen setting, in order."""
        limit = self.options.time_limit
        return best_selections(self.result, count, time_limit=limit, jobs=self.jobs)

    def summary(self) -> list[str]:
        model, strategy = MODEL_TITLES[self.result.problem.model], self.outcome.strategy
        listed, universe = int(self.sample.active.sum()), int(self.sample.space.universe.sum())
        how = "fixed parameters" if strategy == "fixed" else f"{strategy} strategy"
        return [
            self._finding(),
            f"{model}, {how}: {parameters_text(self.parameters)}; {counted(listed, 'gene')} "
            f"against {universe:,}.",
            self._proof(),
        ]

    def _finding(self) -> str:
        if not self.terms:
            if not self.outcome.proven:
                return "No term was found, but it is not proven that none pays."
            if self.outcome.strategy == "calibrated":
                return "Nothing is enriched: no term explains the list better than chance."
            return "No term is selected: none pays its penalty at these parameters."
        beyond = _exceed_chance(self.terms)
        return (
            f"{counted(len(self.terms), 'term')} selected; {beyond} "
            f"{'exceeds' if beyond == 1 else 'exceed'} chance (family-wise p <= {SIGNIFICANCE})."
        )

    def _proof(self) -> str:
        result, proof = self.result, self._figures()
        score = f"log-likelihood {result.objective:.3f}, {result.gain:.3f} nats over no term"
        if self.outcome.proven:
            return f"Proven optimal: {score}."
        if proof["gap"] is None:
            return f"Not proven optimal ({result.solver} gives no bound): {score}."
        if proof["gap"] <= result.tolerance:
            return f"Optimal at this setting, but another is unproven and may rank higher: {score}."
        advice = " A longer time limit may close it." if proof["reason"] == "time limit" else ""
        share = "" if proof["gap_share"] is None else f" ({proof['gap_share']:.1%} of the gain)"
        return (
            f"Not proven optimal ({proof['reason']}): {score}. "
            f"The gap is at most {proof['gap']:.3f} nats{share}.{advice}"
        )

    def _figures(self) -> dict[str, Any]:
        result, bound = self.result, self.outcome.bound
        reasons = [each.reason for each in self.outcome.results if each.status != "optimal"]
        reasons.sort(key=lambda reason: reason != "time limit")
        gap = share = None
        if bound is not None:
            gap = bound - result.objective
            share = share_of_gain(gap, bound - result.problem.baseline)
        return {
            "status": self.status,
            "reason": "proven" if self.outcome.proven else reasons[0],
            "objective": result.objective,
            "gain": result.gain,
            "bound": bound,
            "gap": gap,
            "gap_share": share,
            "seconds": self.outcome.seconds,
        }

    def _settings(self) -> list[dict[str, Any]]:
        rows = []
        for each in self.outcome.results:
            terms = term_rows(self.sample, each, self.outcome.chance)
            row = {
                "parameters": each.problem.parameters,
                **{key: getattr(each, key) for key in ("status", "reason", "objective", "gain")},
                "bound": each.bound,
                "gain_bound": None if each.bound is None else each.bound - each.problem.baseline,
                "seconds": each.seconds,
                "times": dict(each.times),
                "exceed_chance": _exceed_chance(terms),
                **probability("combination_p", log_combination_p(each)),
                "terms": terms,
            }
            rows.append(row)
        return rows

    def _change(self, other: Result) -> dict[str, Any]:
        before, after = set(self.result.selection), set(other.selection)
        return {
            "objective": other.objective,
            "terms": [named(self.sample, term) for term in other.selection],
            "added": [named(self.sample, term) for term in sorted(after - before)],
            "removed": [named(self.sample, term) for term in sorted(before - after)],
        }

    def _answers(self) -> list[dict[str, Any]]:
        return [
            named(self.sample, answer.term) | answer.to_dict() | self._change(answer.result)
            for answer in self.answers
        ]

    def _best(self) -> list[dict[str, Any]]:
        top = self.result.objective
        return [
            {
                "rank": rank,
                "status": each.status,
                "loss": top - each.objective,
                **self._change(each),
            }
            for rank, each in enumerate(self.alternatives, 1)
        ]

    def gene_roles(self) -> dict[str, str]:
        return gene_roles(self.sample, self.result)

    def to_dict(self) -> dict[str, Any]:
        outcome = self.outcome
        return {
            **self.header(self.result.problem.model),
            "strategy": outcome.strategy,
            "solver": self.result.solver,
            **self._figures(),
            "parameters": self.parameters,
            "exceed_chance": _exceed_chance(self.terms),
            "terms": self.terms,
            "links": network_links(self.sample, self.result),
            "settings": self._settings(),
            "what_if": self._answers(),
            "best": self._best(),
            "calibration": {
                "draws": len(outcome.chance.scores),
                "level": LEVEL if outcome.strategy == "calibrated" else None,
                "seconds": outcome.calibration_seconds,
            },
            "options": options_dict(self.options),
            **self.inputs(),
        }

    def to_frame(self) -> "pd.DataFrame":
        return records_frame(self.terms, _TERM_COLUMNS)

    def extra_tables(self) -> dict[str, "pd.DataFrame"]:
        settings = [row["parameters"] | row for row in self._settings()]
        tables = {"settings": records_frame(settings, (*self.parameters, *_SETTING_COLUMNS))}
        if self.answers:
            tables["what_if"] = records_frame(self._answers(), _ANSWER_COLUMNS)
        if self.alternatives:
            tables["best"] = records_frame(self._best(), _BEST_COLUMNS)
        return tables


def _exceed_chance(terms: Sequence[dict[str, Any]]) -> int:
    return sum(term["p_adjusted"] <= SIGNIFICANCE for term in terms)
