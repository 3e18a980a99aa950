"""What stands behind a selection: each term's genes and p-values, and each gene's role."""

from typing import Any, cast

import numpy as np

from optenrich.analyses.base import probability
from optenrich.analyses.chance import Chance, solo_gains
from optenrich.analyses.inputs import Sample
from optenrich.analyses.terms import describe, gene_names, log_fisher_p
from optenrich.formulations.netgen import NetGen
from optenrich.solvers import Result


def term_rows(sample: Sample, result: Result, chance: Chance) -> list[dict[str, Any]]:
    """Describe the selected terms, by descending gain."""
    problem, terms = cast(NetGen, result.problem), result.selection
    space, peripheral = problem.space, problem.roles(terms)[1] & sample.active
    gains, adjusted = solo_gains(problem, terms), chance.p_values(space, sample.active, terms)
    log_p = log_fisher_p(sample, np.array(terms, dtype=np.int64))
    rows = describe(sample, terms)
    for place, (term, row) in enumerate(zip(terms, rows, strict=True)):
        near = np.unique(space.adjacency[space.genes_of(term)].indices)
        row["neighbours"] = gene_names(sample, near[peripheral[near]])
        row |= {"solo_gain": float(gains[place]), "p_adjusted": float(adjusted[place])}
        row |= probability("p_value", log_p[place])
    return sorted(rows, key=lambda row: (-round(row["solo_gain"], 9), row["id"]))


def gene_roles(sample: Sample, result: Result) -> dict[str, str]:
    """Say of each gene of the list whether it is core, peripheral or unexplained."""
    core, peripheral = cast(NetGen, result.problem).roles(result.selection)
    return {
        sample.space.genes[gene]: (
            "core" if core[gene] else "peripheral" if peripheral[gene] else "unexplained"
        )
        for gene in np.flatnonzero(sample.active).tolist()
    }


def network_links(sample: Sample, result: Result) -> list[dict[str, Any]]:
    """Return every edge by which a selected term's gene reaches a peripheral gene of the list."""
    problem = cast(NetGen, result.problem)
    space, chosen = problem.space, list(result.selection)
    core, peripheral = problem.roles(chosen)
    outer, holders = np.flatnonzero(peripheral & sample.active), space.membership[chosen].tocsc()
    edges = space.adjacency[outer].tocoo()
    return [
        {
            "core": space.genes[gene],
            "peripheral": space.genes[outer[row]],
            "terms": [
                space.terms[chosen[place]]
                for place in holders.indices[holders.indptr[gene] : holders.indptr[gene + 1]]
            ],
        }
        for row, gene in zip(edges.row.tolist(), edges.col.tolist(), strict=True)
        if core[gene]
    ]
