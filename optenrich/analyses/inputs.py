"""From a user's genes and files to a `Sample`: one list, in one universe, ready to be modelled."""

from collections import Counter
from collections.abc import Iterable, Set
from dataclasses import dataclass, field, fields
from numbers import Integral
from typing import Any, Literal, TypeAlias, TypedDict, Unpack

import numpy as np

from optenrich.analyses.account import DATE_NOTE, STATUSES, Entry, first_genes, identify
from optenrich.biology import embedded
from optenrich.biology.dataset import Dataset, load_dataset
from optenrich.biology.genespace import GeneSpace
from optenrich.biology.ontology import Ontology
from optenrich.biology.readers.files import FilePath
from optenrich.biology.readers.genelists import Selection, all_genes, select_genes
from optenrich.biology.readers.genetables import GeneTable, table_from_file, table_from_python
from optenrich.biology.sources import AnnotationSource, NetworkSource, Record, as_path, describe
from optenrich.biology.species import HUMAN, signs_of_another_species
from optenrich.errors import InputError
from optenrich.runtime.arrays import Bools, content_hash
from optenrich.runtime.progress import notice

Genes: TypeAlias = FilePath | Iterable[Any]
EMBEDDED_TOP = 100
_DATASET_OPTIONS = (
    "annotations",
    "ontology",
    "network",
    "namespace",
    "relations",
    "min_score",
    "species",
)


class InputOptions(TypedDict, total=False):
    """The options about data that every analysis takes. None means the default.

    Attributes
    ----------
    annotations
        A GAF, GPAD, gene2go, GMT or OrgDb file, a gene-to-terms table, or a dict of gene sets.
    ontology
        An OBO file.
    network
        An edge list, SIF, STRING, BioGRID or PSI-MITAB file, a networkx graph, pairs of genes,
        or False or "none" for no network.
    background
        The genes that could have been listed, in any form that a list takes; or False or "all"
        for every annotated gene. By default a table's measured genes, and otherwise all.
    namespace
        "bp" (the default), "mf" or "cc".
    relations
        What annotation is propagated over: "default" (is_a and part_of), "all", "none", or names.
    species
        A name or NCBI taxon id. It selects fetched data, and the rows of a file of several species.
    min_score
        The least score of an edge. For STRING files the default is 700.
    top
        Take the first N genes, before unannotated ones are dropped. For embedded lists, 100.
    column
        The column of genes, by name or by number from 1.
    rank_by
        The column that ranks and selects genes: smallest first for p-values, and otherwise
        largest in magnitude first.
    cutoff
        The largest adjusted p-value, 0.05 unless `top` is given; or the limit on `rank_by`.
    direction
        "up" or "down" keeps genes by the sign of their log fold change.
    cluster
        The cluster to take from a table of markers.
    sheet
        The sheet of the list's workbook.
    """

    annotations: AnnotationSource | None
    ontology: FilePath | Ontology | None
    network: NetworkSource | None
    background: Genes | Literal[False] | None
    namespace: str | None
    relations: str | Iterable[str] | None
    species: str | int | None
    min_score: float | None
    top: int | None
    column: str | int | None
    rank_by: str | int | None
    cutoff: float | None
    direction: str | None
    cluster: str | int | None
    sheet: str | None


@dataclass(frozen=True, eq=False)
class Sample:
    """A gene list with the terms and network that it is analysed against.

    Attributes
    ----------
    space
        The dataset's space. A background cuts its genes, and drops the terms that it empties.
    names
        The name of each of `space.terms`.
    active
        True for those of `space.genes` that are listed and annotated.
    account
        What became of each distinct name in the list.
    provenance
        The dataset's, with "genes" and "background" added.
    """

    dataset: Dataset = field(repr=False)
    space: GeneSpace
    names: tuple[str, ...] = field(repr=False)
    active: Bools = field(repr=False)
    account: tuple[Entry, ...] = field(repr=False)
    provenance: Record = field(repr=False)


def _table(
    source: Genes, role: str, dataset: Dataset, sheet: str | None = None
) -> tuple[GeneTable, Record]:
    path = as_path(source)
    if path is None:
        return table_from_python(f"The {role}", source), describe(None)
    if not path.is_file() and str(source) in embedded.list_names():
        table = table_from_python(str(source), embedded.ranked_list(str(source)))
        return table, {"source": "embedded", "name": str(source)}
    if not path.exists():
        known = "" if path.suffix else f", or name one of {', '.join(embedded.list_names())}"
        raise InputError(f"The {role} file {path} does not exist. Check the path{known}.")
    return table_from_file(path, dataset.identifiers, sheet), describe(path)


def _examples(names: Iterable[str]) -> str:
    return ", ".join(name[:40] for name in list(names)[:4])


def _check_matched(label: str, entries: list[Entry], dataset: Dataset, stated: bool) -> None:
    """Refuse names that match nothing, or that match human genes only by accident."""
    names, space = [entry.input for entry in entries], dataset.space
    if not names:
        raise InputError(f"{label} is empty. Give one gene on each line.")
    annotated = [space.genes[gene] for gene in np.flatnonzero(space.universe)[:4]]
    sides = f"It has {_examples(names)}; the annotation has {_examples(annotated)}."
    if not any(entry.used for entry in entries):
        notes = Counter(entry.note for entry in entries)
        raise InputError(
            f"{label}: no gene matched the annotation. {sides} The commonest cause: "
            f"{notes.most_common(1)[0][0]}. Letter case is ignored. Check the species and the kind "
            "of identifier (--species, --annotations), and the column (--column)."
        )
    if dataset.taxon == HUMAN and not stated:
        foreign = sum(entry.gene != entry.input for entry in entries) > len(entries) / 4
        if foreign and (signs := signs_of_another_species(names, embedded.identifiers(), 0.5)):
            raise InputError(
                f"{label} seems not to be human ({signs}), but the annotation is, with "
                f"{_examples(annotated)}. Give --species or --annotations for its organism or, "
                "to match it to human genes by name, --species human."
            )


def _cut(dataset: Dataset, genes: set[str]) -> tuple[GeneSpace, tuple[str, ...]]:
    """Cut terms and network to some genes."""
    space = dataset.space
    kept = np.flatnonzero([gene in genes for gene in space.genes])
    membership = space.membership[:, kept]
    rows = np.flatnonzero(np.diff(membership.indptr))
    cut = GeneSpace(
        terms=tuple(space.terms[row] for row in rows.tolist()),
        genes=tuple(space.genes[gene] for gene in kept.tolist()),
        membership=membership[rows],
        adjacency=space.adjacency[kept][:, kept],
        universe=space.universe[kept],
    )
    return cut, tuple(dataset.names[row] for row in rows.tolist())


def _check_against_background(active: Bools, space: GeneSpace, account: list[Entry]) -> None:
    if not active.any():
        raise InputError(
            f"No gene of the list is in the background. The list has "
            f"{_examples(entry.input for entry in account)}; the background has "
            f"{_examples(space.genes)}. Give every gene that was measured, listed ones included."
        )
    if active.sum() == space.universe.sum():
        raise InputError(
            f"The list and the background hold the same {active.sum():,} annotated genes, so "
            "nothing can be enriched. Shorten the list (--top, --cutoff), or give every measured "
            "gene as --background."
        )


def _report(account: list[Entry], active: Bools, space: GeneSpace) -> None:
    if dates := [entry.input for entry in account if entry.note == DATE_NOTE]:
        notice(
            f"Dates left out: {len(dates):,} ({_examples(dates)}). A spreadsheet makes these from "
            "symbols such as SEPT2 and MARCH1; export the genes again, as text."
        )
    if outside := [entry.input for entry in account if entry.status == "outside background"]:
        notice(f"Left out as not in the background: {len(outside):,} ({_examples(outside)}).")
    if 2 * active.sum() > space.universe.sum():
        notice("The list holds most of the annotated genes. If it is a ranking, give --top.")


def prepare(genes: "Genes | Sample", **options: Unpack[InputOptions]) -> Sample:
    """Read a gene list, match it to the annotation, and cut everything to the background.

    `genes` is a file, the name of an embedded list, a collection of names, a pandas object, or
    a `Sample`, which is returned as it is.
    """
    given: dict[str, Any] = {key: value for key, value in options.items() if value is not None}
    if unknown := given.keys() - InputOptions.__annotations__.keys():
        known = ", ".join(InputOptions.__annotations__)
        raise InputError(f"Unknown option {min(unknown)!r}. The options for data are {known}.")
    if isinstance(genes, Sample):
        return genes
    top = given.get("top")
    if top is not None and not (isinstance(top, Integral) and int(top) > 0):
        raise InputError(f"--top must be a whole number above 0, not {top!r}.")
    if top is not None and isinstance(genes, Set):
        raise InputError("A set has no order, so it has no top. Give a list in rank order.")

    dataset = load_dataset(**{key: given[key] for key in _DATASET_OPTIONS if key in given})
    table, record = _table(genes, "gene list", dataset, given.get("sheet"))
    top = int(top) if top else EMBEDDED_TOP if record["source"] == "embedded" else None
    selection = Selection(**{option.name: given.get(option.name) for option in fields(Selection)})
    listed = select_genes(table, dataset.identifiers, selection)
    account = first_genes(identify(listed.names, dataset), top)
    _check_matched(table.label, account, dataset, "species" in given)

    source, measured = given.get("background"), None
    background: Record | None = None
    if source is None and listed.measured is not None:
        measured, background = listed.measured, {**record, "measured": True}
    elif not (source is None or source is False or (isinstance(source, str) and source == "all")):
        table, background = _table(source, "background", dataset)
        measured = all_genes(table, dataset.identifiers)
    space, names = dataset.space, dataset.names
    if measured is not None and background is not None:
        entries = list(identify(measured, dataset))
        _check_matched(table.label, entries, dataset, "species" in given or source is None)
        inside = {entry.gene or entry.input for entry in entries}
        space, names = _cut(dataset, inside)
        outside = [entry.used and entry.gene not in inside for entry in account]
        account = [
            entry._replace(status="outside background") if out else entry
            for entry, out in zip(account, outside, strict=True)
        ]
        background |= {"given": len(entries), "used": int(space.universe.sum())}
    active = space.mask(entry.gene for entry in account if entry.gene and entry.used)
    if background is not None:
        _check_against_background(active, space, account)
    _report(account, active, space)

    statuses = Counter(entry.status for entry in account)
    record |= {key: value for key, value in listed.choices.items() if value is not None}
    record |= {"top": top, "given": len(account), "used": int(active.sum())}
    record["statuses"] = {status: statuses[status] for status in STATUSES}
    record["content"] = content_hash(
        "\n".join(sorted(space.genes[g] for g in np.flatnonzero(active)))
    )
    provenance = {**dataset.provenance, "genes": record, "background": background}
    provenance["universe"] = int(space.universe.sum())
    return Sample(dataset, space, names, active, tuple(account), provenance)
