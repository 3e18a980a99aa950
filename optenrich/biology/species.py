"""The model organisms, and the evidence that some genes are, or are not, human."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from optenrich.biology.identifiers import Identifiers
from optenrich.errors import InputError

HUMAN = 9606


class Species(NamedTuple):
    """An organism. Its first taxon is the one that STRING uses; any others are strains."""

    name: str
    latin: str
    taxa: tuple[int, ...]
    gaf: str


SPECIES = (
    Species("human", "Homo sapiens", (HUMAN,), "HUMAN-uniprot"),
    Species("mouse", "Mus musculus", (10090,), "MOUSE-mod"),
    Species("rat", "Rattus norvegicus", (10116,), "RAT-mod"),
    Species("zebrafish", "Danio rerio", (7955,), "DANRE-mod"),
    Species("fly", "Drosophila melanogaster", (7227,), "DROME-mod"),
    Species("worm", "Caenorhabditis elegans", (6239,), "CAEEL-mod"),
    Species("yeast", "Saccharomyces cerevisiae", (4932, 559292), "YEAST-mod"),
    Species("pombe", "Schizosaccharomyces pombe", (284812, 4896), "SCHPO-mod"),
    Species("arabidopsis", "Arabidopsis thaliana", (3702,), "ARATH-mod"),
)
BY_TAXON = {taxon: species for species in SPECIES for taxon in species.taxa}
NAMES = ", ".join(species.name for species in SPECIES)


def main_taxon(taxon: int) -> int:
    """Return one number for a model organism and its reference strain."""
    return BY_TAXON[taxon].taxa[0] if taxon in BY_TAXON else taxon


def taxon_of(species: str | int) -> int:
    """Return the taxon for a common name, a Latin name or an NCBI taxon id."""
    text = str(species).strip().lower().replace("_", " ")
    if text.isdecimal():
        return main_taxon(int(text))
    for known in SPECIES:
        if text in (known.name, known.latin.lower()):
            return known.taxa[0]
    raise InputError(f"Unknown species {species!r}. Use an NCBI taxon id, or one of {NAMES}.")


def species_name(taxon: int) -> str:
    """Name a taxon for a message."""
    return BY_TAXON[taxon].name if taxon in BY_TAXON else f"taxon {taxon}"


def check_same_species(source: object, stated: Iterable[int], wanted: int | None) -> None:
    """Refuse a file of other species. Two unlisted taxa pass, as they may be strains of one."""
    taxa = set(map(main_taxon, stated))
    if wanted and taxa and wanted not in taxa and BY_TAXON.keys() & {wanted, *taxa}:
        raise InputError(
            f"{source} is for {species_name(min(taxa))}, but the analysis is for "
            f"{species_name(wanted)}. Give --annotations and --network of one species."
        )


def _spread(names: Sequence[str]) -> Sequence[str]:
    """Return a thousand or so names from all over a sequence."""
    return names[:: len(names) // 1000 + 1]


def are_human(genes: Sequence[str], human: Identifiers) -> bool:
    """Tell whether nearly all genes bear human identifiers, or human symbols in human case."""
    genes = _spread(genes)
    # Small numbers are as likely to be someone's own numbering as Entrez ids.
    if all(gene.isdecimal() and len(gene) < 5 for gene in genes):
        return False
    matches = [(gene, human.match(gene)) for gene in genes]
    current = sum(m.kind == "id" or gene in m.genes for gene, m in matches)
    former = sum(m.kind == "alias" and gene.isupper() for gene, m in matches)
    return current >= 0.7 * len(genes) and current + former >= 0.85 * len(genes)


def signs_of_another_species(names: Sequence[str], human: Identifiers, share: float) -> str | None:
    """Say why names that are about to be matched to human genes seem not to be human.

    Among 20 or more names, at least `share` should be known, and more if they are in lower case,
    as those of fish are. With a share of 0, only letter case counts.
    """
    names = _spread(names)
    symbols = [n for n in names if len(n) > 2 and n[0].isalpha() and "orf" not in n]
    rodent = [n for n in symbols if re.fullmatch(r"[A-Z][^A-Z]*[a-z][^A-Z]*", n)]
    if 2 * len(rodent) > len(symbols) and any(human.match(name).genes for name in rodent):
        return f"{', '.join(rodent[:3])}: this letter case is that of mouse and rat symbols"
    if 2 * sum(name.islower() for name in names) > len(names):
        share *= 1.5
    unknown = [n for n in names if not (n.upper().startswith("ENSG0") or human.match(n).genes)]
    if len(names) >= 20 and len(unknown) > (1 - share) * len(names):
        return f"{len(unknown) / len(names):.0%} are not human names: {', '.join(unknown[:3])}"
    aliases = [name for name in names if human.match(name).kind == "alias"]
    current = len(names) - len(unknown) - len(aliases)
    few_current = 3 * current < len(names) if len(names) >= 20 else 2 * current < len(aliases)
    if share and few_current and len(aliases) > 2 and 4 * len(unknown) > len(names):
        return f"{', '.join(aliases[:3])} are only aliases in human, and {unknown[0]} is unknown"
    return None
