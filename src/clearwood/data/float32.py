"""The one rule for float32: it is read as the short decimal that it stands for.

A float32 0.3 is 0.30000001, which would fail the test ``x <= 0.3``. Training reads whole columns
back into decimals. Later only the numbers that a model tests matter, so prediction and every export
map just their float32 twins.

That rule is ``"by_value"``. To keep their answers, older models have ``"none"``, or format 2's
``"by_dtype"``: only a column given as float32 is read so, and only at cuts of up to six digits.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from clearwood.arrays import Array, Bools, Floats
from clearwood.data.schema import Schema

_LOOKED_AT, _MOST_CELLS = 2048, 2**18  # rows of a column; cells of a matrix, or else those rows
_DROPPED_BITS, _LAST_KEPT_BITS = np.uint64(2**29 - 1), np.uint64(0xFFF << 29)


@np.errstate(all="ignore")
def shortened(values: Floats) -> Floats:
    """With each float32 that is the nearest to a decimal of up to seven digits as that decimal."""
    magnitudes, found = np.floor(np.log10(np.abs(values))), values
    for digits in 7, 6:  # the shorter wins
        places = digits - 1 - magnitudes
        power = 10.0 ** np.abs(places)  # exact, where its reciprocal is not
        decimals = np.rint(values * power) / power
        found = np.where((places > 0) & (decimals.astype(np.float32) == values), decimals, found)
    return found


def widened_columns(values: Floats) -> Bools:
    """By column of a matrix: whether it holds fractions that came from float32."""
    some = values[:: min(len(values) // _LOOKED_AT, values.size // _MOST_CELLS) + 1]
    bits = some.view(np.uint64)
    # Levels and small whole numbers are ruled out with no copy, and then few columns are left.
    found: Bools = np.bitwise_or.reduce(bits, axis=0) & _LAST_KEPT_BITS != 0
    if found.any():
        bits = bits if found.all() else bits[:, found]
        found[found] = (((bits & _DROPPED_BITS) == 0) & ((bits & _LAST_KEPT_BITS) != 0)).any(axis=0)
    return found


def as_decimals(values: Floats) -> Floats:
    """A matrix to learn from, with its float32 columns of decimals as those decimals."""
    given, some = values, values[:: len(values) // _LOOKED_AT + 1]
    for index in np.flatnonzero(widened_columns(values)):
        if _are_decimals(some[:, index]):
            values = given.copy(order="K") if values is given else values
            values[:, index] = shortened(values[:, index])
    return values


@np.errstate(all="ignore")
def _are_decimals(values: Floats) -> bool:
    """Computed numbers are the nearest to a short decimal only now and then, and are left alone."""
    singles = values[(values.astype(np.float32) == values) & (values * 2**6 % 1 > 0)]
    return bool(len(singles)) and float(np.mean(shortened(singles) != singles)) > 0.9


@np.errstate(over="ignore")
def twins(numbers: Array | Sequence[float]) -> dict[float, float]:
    """Each of these short decimals that float32 cannot hold, by the float32 that stands for it."""
    numbers = np.unique(np.asarray(numbers, np.float64))
    singles = numbers.astype(np.float32).astype(np.float64)
    kept = (singles != numbers) & (shortened(singles) == numbers)
    return dict(zip(singles[kept].tolist(), numbers[kept].tolist(), strict=True))


@np.errstate(over="ignore")
def misread_cuts(columns: Array, cuts: Floats) -> tuple[Array, Floats]:
    """Those of these cuts, with their columns, whose own float32 would fail ``x <= cut``."""
    misread = cuts.astype(np.float32) > cuts
    return columns[misread], cuts[misread]


def with_twins_read(values: Floats, by_column: Mapping[int, Mapping[float, float]]) -> Floats:
    """A matrix in which each twin is the number that it stands for. The given one is unchanged."""
    if not by_column:
        return values
    given = values
    for index in np.flatnonzero(widened_columns(values)).tolist():
        if own := by_column.get(index):
            singles, decimals = np.array(list(own)), np.array(list(own.values()))
            if len(rows := np.flatnonzero(np.isin(values[:, index], singles))):
                values = given.copy(order="K") if values is given else values
                values[rows, index] = decimals[singles.searchsorted(values[rows, index])]
    return values


def float32_columns(schema: Schema, data: Any) -> Bools:
    """By column of the schema: whether a matrix or pandas frame gives it as float32."""
    if isinstance(data, np.ndarray):
        return np.full(len(schema.columns), data.dtype == np.float32)
    singles = [dtype.kind == "f" and getattr(dtype, "itemsize", 0) == 4 for dtype in data.dtypes]
    if not any(singles):
        return np.zeros(len(schema.columns), bool)
    given = [str(name) for name in data.columns]
    names = given if set(given) & set(schema.names) else schema.input_names
    return np.isin(schema.names, np.array(names)[singles])


@np.errstate(all="ignore")
def move_onto_short_cuts(values: Floats, cuts: Floats) -> None:
    """The rule ``"by_dtype"`` for one column, in place."""
    scaled = cuts * 10.0 ** (5 - np.floor(np.log10(np.abs(cuts))))
    cuts = np.unique(cuts[np.isclose(np.rint(scaled), scaled, rtol=1e-14, atol=0)])
    singles = cuts.astype(np.float32).astype(np.float64)
    rows = np.flatnonzero(np.isin(values, singles))
    values[rows] = cuts[singles.searchsorted(values[rows])]
