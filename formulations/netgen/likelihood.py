"""The parameters of the NetGen likelihood, and the weight that each gives to an observation."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from optenrich.errors import InputError

MAX_ALPHA = 1e6


class Weights(NamedTuple):
    """Nats that each observation adds to, or takes from, the gain over the empty selection."""

    a1: float  # for an active core gene
    a2: float  # for an active peripheral gene
    c1: float  # against a (selected term, inactive gene) pair
    c2: float  # against an edge from a core gene to an inactive peripheral one
    b: float  # for an inactive annotated gene that is core or peripheral
    alpha: float  # against a selected term


@dataclass(frozen=True)
class Parameters:
    """The chance that a core (p1), peripheral (p2) or other (q) gene is active; the term penalty.

    `p2=None` is GenGO, which ignores the network.
    """

    p1: float
    p2: float | None
    q: float
    alpha: float

    def __post_init__(self) -> None:
        if self.p2 is None:
            if not 0 < self.q <= self.p1 < 1:
                raise InputError(
                    f"The probabilities must satisfy 0 < q <= p1 < 1, but q={self.q:g} and "
                    f"p1={self.p1:g}. Try p1=0.8, q=0.001."
                )
        elif not 0 < self.q <= self.p2 <= self.p1 < 1:
            raise InputError(
                f"The probabilities must satisfy 0 < q <= p2 <= p1 < 1, but q={self.q:g}, "
                f"p2={self.p2:g} and p1={self.p1:g}. Try p1=0.8, p2=0.1, q=0.001."
            )
        if not 0 <= self.alpha <= MAX_ALPHA:
            raise InputError(
                f"alpha must lie between 0 and {MAX_ALPHA:,.0f}, not {self.alpha:g}. Try alpha=3."
            )

    @property
    def weights(self) -> Weights:
        """The log-odds weights. Without a network no gene is peripheral, so p2 = q serves."""
        p2 = self.q if self.p2 is None else self.p2
        return Weights(
            a1=math.log(self.p1) - math.log(self.q),
            a2=math.log(p2) - math.log(self.q),
            c1=-math.log1p(-self.p1),
            c2=-math.log1p(-p2),
            b=-math.log1p(-self.q),
            alpha=float(self.alpha),
        )

    def as_dict(self) -> dict[str, float]:
        """Return the parameters that the model has, by name."""
        return {name: float(value) for name, value in vars(self).items() if value is not None}
