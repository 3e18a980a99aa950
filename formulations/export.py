"""Write a linear model as an LP or MPS file that other solvers read."""

import json
from collections.abc import Iterator, Sequence
from os import PathLike
from pathlib import Path

import numpy as np

from optenrich.errors import InputError
from optenrich.formulations.linear import LinearModel

_TERMS_PER_LINE = 6  # some LP readers refuse long lines


def write_model(model: LinearModel, path: str | PathLike[str], terms: Sequence[str] = ()) -> None:
    """Write a model in the format that the path's suffix names: .lp or .mps.

    The LP file maximises. MPS has no portable way to say so, so that file minimises the negated
    objective. The constant is the cost of a column fixed at 1, which every reader understands.
    Comments at the top say which of `terms` each leading column selects.
    """
    path = Path(path)
    formats = {".lp": ("\\", _lp_lines), ".mps": ("*", _mps_lines)}
    if path.suffix.lower() not in formats:
        raise InputError(f"{path}: cannot tell the format. End the name in .lp or .mps.")
    comment, lines = formats[path.suffix.lower()]
    names = model.column_names()
    with path.open("w", encoding="ascii") as stream:
        for name, term in zip(names, terms, strict=False):
            stream.write(f"{comment} {name} selects {json.dumps(term)[:200]}\n")
        stream.writelines(f"{line}\n" for line in lines(model, names))


def _sides(model: LinearModel) -> Iterator[tuple[str, float]]:
    """Yield each row's sense and right-hand side."""
    for lower, upper in zip(model.row_lower.tolist(), model.row_upper.tolist(), strict=True):
        if lower == upper:
            yield "=", upper
        elif lower == -np.inf:
            yield "<=", upper
        else:
            assert upper == np.inf, "no formulation has ranged rows"
            yield ">=", lower


def _lp_lines(model: LinearModel, names: list[str]) -> Iterator[str]:
    def expression(values: list[float], columns: Sequence[int]) -> str:
        parts = [
            f"{value:+} {names[column]}" for value, column in zip(values, columns, strict=True)
        ]
        starts = range(0, len(parts), _TERMS_PER_LINE)
        return "\n  ".join(" ".join(parts[start : start + _TERMS_PER_LINE]) for start in starts)

    yield "Maximize"
    yield f" objective: {model.offset:+} one"
    yield f"  {expression(model.objective.tolist(), range(len(names)))}"
    yield "Subject To"
    starts, columns, values = (
        array.tolist() for array in (model.matrix.indptr, model.matrix.indices, model.matrix.data)
    )
    for row, (sense, side) in enumerate(_sides(model)):
        entries = slice(starts[row], starts[row + 1])
        yield f" c{row}: {expression(values[entries], columns[entries]) or '0 one'} {sense} {side}"
    yield "Bounds"
    yield " one = 1"
    for name, upper in zip(names, model.upper.tolist(), strict=True):
        yield f" 0 <= {name} <= {upper}"
    yield "Generals"
    yield from (f" {names[column]}" for column in np.flatnonzero(model.integer))
    yield "End"


def _mps_lines(model: LinearModel, names: list[str]) -> Iterator[str]:
    sides = list(_sides(model))
    letters = {"=": "E", "<=": "L", ">=": "G"}
    yield "* This file minimises the negated objective."
    yield "NAME optenrich FREE"
    yield "ROWS"
    yield " N objective"
    yield from (f" {letters[sense]} c{row}" for row, (sense, _) in enumerate(sides))
    yield "COLUMNS"
    yield f" one objective {-model.offset}"
    matrix = model.matrix.tocsc()
    starts, rows, values = matrix.indptr.tolist(), matrix.indices.tolist(), matrix.data.tolist()
    for column, name in enumerate(names):
        if model.integer[column]:
            yield " MARKER 'MARKER' 'INTORG'"
        yield f" {name} objective {-model.objective[column]}"
        for entry in range(starts[column], starts[column + 1]):
            yield f" {name} c{rows[entry]} {values[entry]}"
        if model.integer[column]:
            yield " MARKER 'MARKER' 'INTEND'"
    yield "RHS"
    yield from (f" rhs c{row} {side}" for row, (_, side) in enumerate(sides) if side)
    yield "BOUNDS"
    yield " FX bounds one 1"
    yield from (
        f" UP bounds {name} {upper}" for name, upper in zip(names, model.upper, strict=True)
    )
    yield "ENDATA"
