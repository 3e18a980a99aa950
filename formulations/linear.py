"""The solver-neutral sparse model that every linearisation produces."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from optenrich.runtime.arrays import Bools, Floats, Ints, Sparse

FORMULATIONS = ("tight", "textbook")


@dataclass(frozen=True, eq=False)
class LinearModel:
    """max offset + objective'z  s.t.  row_lower <= matrix z <= row_upper,  0 <= z <= upper.

    The first columns are the problem's terms, in order: 1 selects a term.

    Attributes
    ----------
    blocks
        The name and length of each run of columns.
    integer
        Columns that must be whole numbers.
    integral_at_optimum
        Whether every coefficient of the rows is whole, and some optimum has all columns whole.
        Only then may a pure integer solver take the model.
    """

    objective: Floats
    offset: float
    matrix: Sparse
    row_lower: Floats
    row_upper: Floats
    upper: Floats
    integer: Bools
    blocks: tuple[tuple[str, int], ...]
    integral_at_optimum: bool

    def block(self, name: str, values: Floats) -> Floats:
        """Cut one block's columns out of a solution."""
        position = [block for block, _ in self.blocks].index(name)
        first = sum(size for _, size in self.blocks[:position])
        return values[first : first + self.blocks[position][1]]

    def column_names(self) -> list[str]:
        """Name each column by its block and its place in the block."""
        return [f"{name}{place}" for name, size in self.blocks for place in range(size)]


class ModelBuilder:
    """Collects blocks of columns and of rows into a `LinearModel`."""

    def __init__(self) -> None:
        self._blocks: list[tuple[str, int]] = []
        self._columns: list[tuple[Floats, Floats, Bools]] = []
        self._entries: list[tuple[Ints, Ints, Floats]] = []
        self._limits: list[tuple[Floats, Floats]] = []
        self._width = self._height = 0

    def columns(
        self, name: str, objective: Floats, *, upper: ArrayLike = 1.0, integer: bool = False
    ) -> Ints:
        """Add one column for each objective coefficient, and return their indices."""
        size = len(objective)
        self._blocks.append((name, size))
        self._columns.append((objective, _spread(upper, size), np.full(size, integer)))
        self._width += size
        return np.arange(self._width - size, self._width)

    def rows(
        self,
        *parts: tuple[ArrayLike | Sparse, Ints],
        lower: ArrayLike = -np.inf,
        upper: ArrayLike = 0.0,
    ) -> None:
        """Add the rows  lower <= sum of the parts <= upper.

        A part (M, columns) with a matrix M stands for M @ z[columns]. With a number or a vector
        in place of M, it stands for M * z[columns], which has one row for each column.
        """
        for coefficients, columns in parts:
            if sparse.issparse(coefficients) or np.ndim(coefficients) == 2:
                block = sparse.coo_array(coefficients)
                count, entry = block.shape[0], (block.row, columns[block.col], block.data)
            else:
                count = len(columns)
                entry = np.arange(count), columns, _spread(coefficients, count)
            self._entries.append((entry[0] + self._height, entry[1], entry[2].astype(float)))
        self._limits.append((_spread(lower, count), _spread(upper, count)))
        self._height += count

    def build(self, *, offset: float = 0.0, integral_at_optimum: bool) -> LinearModel:
        """Assemble the model."""
        objective, upper, integer = map(np.concatenate, zip(*self._columns, strict=True))
        rows, columns, values = map(np.concatenate, zip(*self._entries, strict=True))
        row_lower, row_upper = map(np.concatenate, zip(*self._limits, strict=True))
        matrix = sparse.csr_array((values, (rows, columns)), shape=(self._height, self._width))
        matrix.eliminate_zeros()
        return LinearModel(
            objective.astype(float),
            offset,
            matrix,
            row_lower,
            row_upper,
            upper,
            integer,
            tuple(self._blocks),
            integral_at_optimum,
        )


def _spread(value: ArrayLike, size: int) -> Floats:
    return np.broadcast_to(np.asarray(value, dtype=float), size)
