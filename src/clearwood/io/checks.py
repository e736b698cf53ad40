"""What shows only once a block's columns have their types."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from clearwood.arrays import Array
from clearwood.errors import ClearwoodError
from clearwood.io.source import Source

_FEWEST_SUMMED = 5  # fewer numbers may add up to another by chance


def check_totals(source: Source, frame: pd.DataFrame, lines: Any) -> None:
    """Point out a first or last row that sums the others, under whatever label or none."""
    if len(frame) <= _FEWEST_SUMMED:
        return
    numeric = [name for name, kind in frame.dtypes.items() if kind.kind in "iuf"][:200]
    columns = [_numbers(frame[name]) for name in numeric]
    with np.errstate(all="ignore"):
        halves = np.array([_sum(values) / 2 for values in columns])
    for row in 0, -1:
        own = np.array([values[row] for values in columns], np.float64)
        filled = np.abs(own) > 0
        summing = [
            numeric[at]
            for at in np.flatnonzero(filled & np.isclose(own, halves, 1e-6, 0))
            if np.count_nonzero(np.abs(columns[at]) > 0) > _FEWEST_SUMMED
        ]
        if summing and 2 * len(summing) >= filled.sum():
            source.warnings.add(
                f"In {source.unit} {lines[row]:,}, {summing[0]!r} is the sum of "
                "the other rows. It was read as data: delete it if it is a total."
            )


def _numbers(column: pd.Series) -> Array:
    is_plain = isinstance(column.dtype, np.dtype)
    return np.asarray(column if is_plain else column.to_numpy(np.float64, na_value=np.nan))


def _sum(values: Array) -> float:
    total = values.sum(dtype=np.float64)
    return float(
        values.sum(dtype=np.float64, where=~np.isnan(values)) if np.isnan(total) else total
    )


def check_formulas(source: Source, frame: pd.DataFrame, names: Collection[str]) -> None:
    """A formula that a program wrote has no value yet, and cannot be told from a blank."""
    for name in frame.columns[frame.isna().all()].intersection(list(names)):
        source.warnings.add(
            "There are no values in {}. If there are formulas, open the workbook and save it, "
            "so that they are calculated.",
            name,
        )


def check_finite(source: Source, name: str, values: Any, lines: Any) -> None:
    """Encoding refuses these too, but in a later batch only the reader knows the line."""
    if values.dtype.kind == "f" and len(rows := np.flatnonzero(np.isinf(values))):
        raise ClearwoodError(
            f"Column {name!r} holds an infinity in {source.unit} {lines[rows[0]]:,}. "
            "Replace it with a number, or leave the cell empty."
        )
