"""The model organisms, by name and by taxon."""

from collections.abc import Iterable
from typing import NamedTuple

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
