"""The evidence in some genes' names that they are, or are not, human."""

import re
from collections.abc import Sequence

from optenrich.biology.identifiers import Identifiers, looks_like_date

# Families that mice lack or name otherwise, and the names of human clones and Ensembl genes.
_ONLY_HUMAN = re.compile(
    r"HLA-.+|C[\dXY]+ORF\d+|(?:ZNF|LINC|KIAA|FLJ|MGC|DKFZP|ENSG|KIR[23]D[LS]|NBPF)\d.*"
    r"|(?:RP(?:11|[1-6])|CT[A-D])-\d+[A-Z]\d+\.\d+|A[CLP]\d{6}\.\d+"
    r"|CXCL8|IL32|IFI6|IFIT5|TRIM22|CASP5|CASP10|S100A12|GNLY|GZMH|CD1[ABCE]|APOBEC3[CDFGH]"
    r"|CYP2C19|CYP2D6|CYP3A4|APOL1|CETP|MT1[EFGHX]|KLK3|EIF1AY|RPS4Y1",
    re.IGNORECASE,
)
_ONLY_OTHERS = re.compile(
    r"\w{7,8}RIK\d?|(?:GM|OLFR|ZFP)\d{3,}|H2-.+|RT1-.+|TRP53|RGD\d{6,}"  # mouse and rat
    r"|(?:SI|ZGC):.+|CG\d{4,5}|FBGN\d+|WBGENE\d+|AT[1-5CM]G\d{5}.*|ENS[A-Z]{3}[GTP]\d+.*"
    r"|Y[A-P][LR]\d{3}[CW].*|SP[ABC][CP]\w+\.\d+C?",  # the two yeasts
    re.IGNORECASE,
)
_YEAST_STYLE = re.compile(r"[A-Z]{3}-?\d{1,3}[AB]?", re.IGNORECASE)  # and the worm's
_RODENT_CASE = re.compile(r"[A-Z][^A-Z]*[a-z][^A-Z]*")
_LONG = 20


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


class SpeciesSigns:
    """Names that are about to be matched to human genes, sorted by what they mean there.

    Each method says why the names seem not to be human, or returns None.
    """

    def __init__(self, names: Sequence[str], human: Identifiers) -> None:
        self._human = human
        self._names = [name for name in _spread(names) if not looks_like_date(name)]
        self._only_human, self._current = list[str](), list[str]()
        self._aliases, self._unknown = list[str](), list[str]()
        others = {"alias": self._aliases, "unknown": self._unknown}
        for name in self._names:
            if _ONLY_HUMAN.fullmatch(name):
                self._only_human.append(name)
            else:
                others.get(human.match(name).kind, self._current).append(name)

    def letter_case(self) -> str | None:
        """Cxcl10 is a mouse's gene, unless the rest show that human symbols were recased."""
        symbols = [name for name in self._names if len(name) > 2 and name[0].isalpha()]
        rodent = [n for n in symbols if _RODENT_CASE.fullmatch(n) and "orf" not in n]
        # A spreadsheet's PROPER makes Ifi44L of IFI44L; the mouse's gene is Ifi44l.
        proper = [n for n in self._current if re.fullmatch(r"[A-Z][a-z]+\d+[A-Z]\d*", n)]
        telling = [name for name in self._only_human if not name.isupper()] + proper
        recased = len(telling) > len(self._unknown)
        if 2 * len(rodent) <= len(symbols) or recased or set(rodent) <= set(self._unknown):
            return None
        return f"{_some(rodent)}: this letter case is that of mouse and rat symbols"

    def naming(self) -> str | None:
        """Look for names that only other species use, and for fish and mouse copies: pax6a."""
        foreign = [
            name
            for name in self._unknown
            if _ONLY_OTHERS.fullmatch(name)
            or (name[-1] in "ab" and self._human.match(name[:-1]).kind == "name")
        ]
        if len(foreign) > max(1, len(self._only_human), len(self._names) / 30):
            return f"{_some(foreign)}: other species' genes are named like this"
        return None

    def poor_match(self) -> str | None:
        """Other species' names match human genes by accident, and mostly as aliases."""
        count, current = len(self._names), self._current + self._only_human
        if count >= _LONG and 3 * len(current) < count < 4 * len(self._unknown):
            return f"{len(self._unknown) / count:.0%} are not human names: {_some(self._unknown)}"
        styled = [name for name in self._names if _YEAST_STYLE.fullmatch(name)]
        known = current + self._aliases
        unlike_yeast = len(self._only_human) + len(set(known).difference(styled))
        unknown = [name for name in styled if name in self._unknown]
        aliases = [name for name in styled if name in self._aliases]
        # An unknown name of that style is rare in a human list, and an alias is less so.
        weight = len(unknown) + len(aliases) / 3
        if weight >= 1 and weight > unlike_yeast and 3 * len(unknown + aliases) > len(current):
            return f"{_some(unknown + aliases)}: named as in yeast, and not current human symbols"
        return None


def _some(names: list[str]) -> str:
    return ", ".join(name[:40] for name in names[:3])
