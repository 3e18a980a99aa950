"""Small files of our own, and plain views of what the readers return."""

import gzip

OBO = """format-version: 1.2
data-version: releases/2030-01-02

[Term]
id: GO:0000001
name: root
namespace: biological_process

[Term]
id: GO:0000002
name: whole\\, entire
namespace: biological_process
alt_id: GO:0000020
is_a: GO:0000001 ! root

[Term]
id: GO:0000003
name: part
namespace: biological_process
is_a: GO:0000001 {source="x"}
relationship: part_of GO:0000002 ! whole
relationship: has_part GO:0000004

[Term]
id: GO:0000004
name: regulation of part
namespace: biological_process
is_a: GO:0000001
relationship: regulates GO:0000003

[Term]
id: GO:0000005
name: activity
namespace: molecular_function
relationship: part_of GO:0000003

[Term]
id: GO:0000006
name: obsolete, replaced
is_obsolete: true
replaced_by: GO:0000003

[Term]
id: GO:0000007
name: obsolete, with a suggestion
is_obsolete: true
consider: GO:0000004

[Typedef]
id: part_of
name: part of
"""


def write(folder, name, text, encoding="utf-8"):
    path = folder / name
    content = text.encode(encoding)
    path.write_bytes(gzip.compress(content) if name.endswith(".gz") else content)
    return path


def gaf(*rows, taxon=10090):
    """Each row is (symbol, term's number) and perhaps a qualifier."""
    lines = []
    for symbol, term, *qualifier in rows:
        cells = ["DB", f"DB:{symbol}1", symbol, *(qualifier or ["involved_in"]), f"GO:{term:07}"]
        cells += ["PMID:1", "IDA", "", "P", "5' end, of it", f"{symbol}-old|shared", "protein"]
        lines.append("\t".join([*cells, f"taxon:{taxon}", "20300101", "DB", "", ""]) + "\n")
    return "!gaf-version: 2.2\n!date-generated: 2030-01-03T10:00\n" + "".join(lines)


def sets_of(source):
    """The genes of each term of an Annotation or a GeneSpace."""
    indptr, indices = source.membership.indptr, source.membership.indices
    return {
        term: {source.genes[gene] for gene in indices[indptr[row] : indptr[row + 1]]}
        for row, term in enumerate(source.terms)
    }


def edges_of(source):
    """The proper edges of a Network or a GeneSpace, as sorted pairs of names."""
    if hasattr(source, "nodes"):
        names, pairs = source.nodes, source.edges
    else:
        names, pairs = source.genes, zip(*source.adjacency.nonzero(), strict=True)
    return {tuple(sorted((names[a], names[b]))) for a, b in pairs if a != b}


def listed(sample):
    return {gene for gene, active in zip(sample.space.genes, sample.active, strict=True) if active}
