"""A few rows that come as dicts, read without a frame, which costs far more than they do."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from clearwood.data.columns import read_cell, read_level
from clearwood.data.inputs import Input
from clearwood.data.schema import Column, Kind, Level, Schema

_SCALARS = np.float64, np.int64, np.bool_, np.str_
_ABSENT = object()


@dataclass(frozen=True, eq=False)
class RecordReader:
    """Gives what :func:`encode_for` would, or None wherever that may have something to say."""

    schema: Schema
    twins: Mapping[int, Mapping[float, float]]  # by column: see data.float32
    # Whether these unlisted levels of a column are only rare, and not new.
    are_rare: Callable[[Input, list[Level]], bool]

    def __call__(self, record: Any) -> list[float] | None:
        if type(record) is not dict or self._columns is None:
            return None
        row = []
        for reading, column, is_read, marked in self._columns:
            if (cell := record.get(column.name, _ABSENT)) is _ABSENT:
                return None
            value = read_cell(column, cell) if is_read else math.nan
            if value is None and (value := self._converted(reading, cell)) is None:
                return None
            if value in marked:
                if value not in reading.missing_numbers:
                    return None
                value = math.nan
            row.append(value)
        return row

    @cached_property
    def _columns(self) -> list[tuple[Input, Column, bool, frozenset[float]]] | None:
        """Each with whether its cells are read at all, and the numbers that stand for others."""
        if not self.schema.named or self.schema.text_columns:
            return None
        columns = []
        for each in self.schema.inputs:
            column, twins = each.column, self.twins.get(each.index, ())
            marked = () if column.has_levels else (*each.missing_numbers, *each.aliases, *twins)
            is_read = column.kind is not Kind.NOMINAL or bool(column.levels)
            columns.append((each, column, is_read, frozenset(marked)))
        return columns

    def _converted(self, reading: Input, cell: Any) -> float | None:
        column = reading.column
        if isinstance(cell, _SCALARS):
            return read_cell(column, cell.item())
        if type(cell) is not str or not column.has_levels:
            return None
        values, unlisted = read_level(column, cell, reading.missing_words)
        return None if unlisted and not self.are_rare(reading, unlisted) else float(values[0])
