"""How the values of one column are read. Prediction, validation and every export obey this."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Self

import numpy as np

from clearwood.data.float32 import twins
from clearwood.data.schema import Column, Kind, Schema
from clearwood.data.text import dates


@dataclass(frozen=True, eq=False)
class Input:
    """A value is first replaced if it is among ``aliases``. It is then missing if it is blank or
    one of the missing codes. A level must match exactly, or else it is the column's ``other``
    level; without such a level it is missing.
    """

    index: int  # in the schema
    column: Column
    # Another spelling of a level, or its code; for numbers, a float32 that stands for a decimal.
    aliases: Mapping[Any, Any]
    missing_numbers: tuple[float, ...]  # dates and times as seconds
    missing_words: tuple[str, ...]  # with levels, these spell the missing numbers too
    refuses_missing: bool = False
    refuses_other: bool = False

    @classmethod
    def of(cls, schema: Schema, index: int) -> Self:
        column = schema.columns[index]
        is_text = column.kind is Kind.TEXT or column.source is not None
        if is_text or not (schema.missing_spellings or schema.missing_by_column):
            return cls(index, column, dict(column.spellings), (), ())
        words = schema.missing_words_in(column.name)
        if not column.has_levels:
            numbers = tuple(_missing_codes(schema, column))
            is_twinned = column.kind is Kind.NUMERIC and schema.float32_rule == "by_value"
            return cls(index, column, twins(numbers) if is_twinned else {}, numbers, tuple(words))
        codes = [
            code for code in schema.missing_numbers_in(column.name) if code not in column.codes
        ]
        words += [str(int(code)) if code.is_integer() else str(code) for code in codes]
        unlisted = tuple(word for word in words if word not in column.codes)
        return cls(index, column, dict(column.spellings), tuple(codes), unlisted)


def _missing_codes(schema: Schema, column: Column) -> Sequence[float]:
    """The numbers, dates or times that a model takes for missing, as its table would hold them."""
    codes = schema.missing_numbers_in(column.name)
    if column.kind is not Kind.DATE:
        return codes if column.kind is Kind.NUMERIC else []
    spellings = *schema.missing_words_in(column.name), *(f"{code:.0f}" for code in codes)
    return _seconds(spellings, schema.date_order, column.clock)


@lru_cache(maxsize=256)  # parsing dates would take longer than scoring one row
def _seconds(spellings: tuple[str, ...], order: str | None, clock: bool) -> tuple[float, ...]:
    if clock:
        return tuple(each for each in map(dates.clock_seconds, spellings) if not np.isnan(each))
    return tuple((dates.missing_dates(spellings, order).astype(np.int64) / 1e6).tolist())
