"""What passes between optenrich and a back end's adapter."""

import math
import time
from dataclasses import dataclass, field
from typing import Any

from optenrich.formulations.linear import LinearModel
from optenrich.runtime.arrays import Floats


@dataclass(frozen=True, eq=False)
class Job:
    """A model to solve on one thread by `deadline`, a value of `time.monotonic`."""

    model: LinearModel
    start: Floats | None
    deadline: float
    seed: int

    @property
    def remaining(self) -> float:
        """Seconds left, within the range that every back end accepts."""
        return min(max(self.deadline - time.monotonic(), 0.01), 1e8)


@dataclass(frozen=True, eq=False)
class Answer:
    """A back end's best column values and bound, so far or at the end.

    An adapter emits `BUILT` once the back end holds the model, then an `Answer` for each
    improvement, so that little is lost if it has to be killed.
    """

    values: Floats | None = None
    bound: float = math.inf
    reason: str | None = None
    rounding: float = 0.0
    details: dict[str, Any] = field(default_factory=dict)


BUILT = "built"
