"""The tests that trees, rules, explanations and exports all speak in.

A condition is true, false or unknown for a row. It is unknown where a value that it needs is
missing, and then holds only if it says ``or_missing``.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import assert_never

import numpy as np

from clearwood.arrays import Bools, Floats
from clearwood.data.schema import Column, Kind, Level, Schema
from clearwood.data.table import Table
from clearwood.models.text import column_text, name_text, number_text, value_text


@dataclass(frozen=True)
class Interval:
    """``low < value <= high``, on a numeric or date column."""

    column: Column
    low: float = -math.inf
    high: float = math.inf
    or_missing: bool = False

    @property
    def is_point(self) -> bool:
        """Whether ``high`` is the only number inside, as in the test for a special value."""
        return math.nextafter(self.low, math.inf) == self.high

    def __str__(self) -> str:
        name = name_text(self.column.name)
        inside = [value for value in (0, 1) if self.low < value <= self.high]
        if self.column.pattern and len(inside) == 1:
            return column_text(self.column, holds=inside == [1])  # which is never missing
        if self.column.binary and len(inside) == 1:
            text = f"{name} = {inside[0]}"
        elif self.low == -math.inf:
            text = f"{name} <= {value_text(self.column, self.high)}"
        elif self.high == math.inf:
            text = f"{name} > {value_text(self.column, self.low)}"
        else:
            low, high = value_text(self.column, self.low), value_text(self.column, self.high)
            text = f"{low} < {name} <= {high}"
        return _or_missing_text(text, self.or_missing)


@dataclass(frozen=True)
class OneOf:
    """The level is among ``levels``, which keep the column's order. Ordinal cuts are these too."""

    column: Column
    levels: tuple[Level, ...]
    or_missing: bool = False

    @property
    def codes(self) -> list[int]:
        return [self.column.codes[level] for level in self.levels]

    @property
    def others(self) -> tuple[Level, ...]:
        chosen = set(self.levels)
        return tuple(level for level in self.column.levels if level not in chosen)

    def __str__(self) -> str:
        name, codes, others = name_text(self.column.name), self.codes, self.others
        stretch = len(codes) > 1 and codes[-1] - codes[0] == len(codes) - 1 and others
        if self.column.kind is Kind.ORDINAL and stretch:
            lowest, highest = name_text(self.levels[0]), name_text(self.levels[-1])
            if codes[0] == 0:
                text = f"{name} <= {highest}"
            elif codes[-1] == len(self.column.levels) - 1:
                text = f"{name} >= {lowest}"
            else:
                text = f"{lowest} <= {name} <= {highest}"
        else:
            negated = len(codes) > max(3, len(others)) and others
            listed = [name_text(level) for level in (others if negated else self.levels)]
            if negated and self.column.has_other and others == self.column.levels[-1:]:
                text = f"{name} is a common value"  # "!= (other)" reads as if that were one
            elif len(listed) == 1:
                text = f"{name} {'!=' if negated else '='} {listed[0]}"
            else:
                text = f"{name} {'not in' if negated else 'in'} {{{', '.join(listed)}}}"
        return _or_missing_text(text, self.or_missing)


@dataclass(frozen=True)
class IsMissing:
    """The value is missing or, with ``missing=False``, present. Never unknown."""

    column: Column
    missing: bool = True

    def __str__(self) -> str:
        return f"{name_text(self.column.name)} is {'missing' if self.missing else 'not missing'}"


@dataclass(frozen=True)
class Linear:
    """``sum(coefficient * value) <= threshold``, or ``>`` if ``above``, added left to right."""

    columns: tuple[Column, ...]
    coefficients: tuple[float, ...]
    threshold: float
    above: bool = False
    or_missing: bool = False

    def __str__(self) -> str:
        text = ""
        for column, coefficient in zip(self.columns, self.coefficients, strict=True):
            sign = (
                ("-" if coefficient < 0 else "") if not text else " -" if coefficient < 0 else " +"
            )
            factor = "" if abs(coefficient) == 1 else f"{number_text(abs(coefficient))}*"
            text += f"{sign}{' ' if text else ''}{factor}{_operand(column)}"
        text += f" {'>' if self.above else '<='} {number_text(self.threshold)}"
        return _or_missing_text(text, self.or_missing)


Condition = Interval | OneOf | IsMissing | Linear


def _operand(column: Column) -> str:
    return f"[{column_text(column)}]" if column.pattern else name_text(column.name)


def _or_missing_text(text: str, or_missing: bool) -> str:
    return f"{text} or missing" if or_missing else text


def columns_of(condition: Condition) -> tuple[Column, ...]:
    return condition.columns if isinstance(condition, Linear) else (condition.column,)


def column_indexes(schema: Schema, conditions: Iterable[Condition]) -> list[int]:
    """The positions of the columns that these conditions test, each once."""
    return sorted({schema.positions[c.name] for test in conditions for c in columns_of(test)})


def with_or_missing(condition: Condition, or_missing: bool) -> Condition:
    """The same test, told what to make of an unknown outcome."""
    if isinstance(condition, IsMissing):
        return condition
    return replace(condition, or_missing=or_missing)


def tested_values(condition: Condition, table: Table) -> Floats:
    """What the condition compares in each row of a table that has its schema; NaN if missing."""
    if not isinstance(condition, Linear):
        return table.column(condition.column.name)
    total = np.zeros(len(table))
    for column, coefficient in zip(condition.columns, condition.coefficients, strict=True):
        total += coefficient * table.column(column.name)
    return total


def holds(condition: Condition, table: Table) -> Bools:
    """Which rows of a table with the condition's schema satisfy it."""
    values = tested_values(condition, table)
    match condition:
        case IsMissing():
            return np.asarray(np.isnan(values) == condition.missing)
        case Interval():
            true = (condition.low < values) & (values <= condition.high)
        case OneOf():
            true = np.isin(values, condition.codes)
        case Linear():
            true = (
                values > condition.threshold if condition.above else values <= condition.threshold
            )
        case _:
            assert_never(condition)
    return true | np.isnan(values) if condition.or_missing else true


def merged(conditions: Iterable[Condition]) -> tuple[Condition, ...]:
    """The same conjunction with one condition per column: ``30 < age <= 50``."""
    kept: dict[object, Condition] = {}
    for condition in conditions:
        key = condition if isinstance(condition, Linear) else condition.column.name
        both = _both(kept[key], condition) if key in kept else condition
        kept[key if both else condition] = both or condition
    return tuple(kept.values())


def _both(first: Condition, second: Condition) -> Condition | None:
    """One condition that says both, or None where no row can satisfy them."""
    match first, second:
        case Interval(), Interval():
            low, high = max(first.low, second.low), min(first.high, second.high)
            if low < high:
                return Interval(first.column, low, high, first.or_missing and second.or_missing)
            return IsMissing(first.column) if first.or_missing and second.or_missing else None
        case OneOf(), OneOf():
            allowed = set(second.levels)
            if levels := tuple(level for level in first.levels if level in allowed):
                return OneOf(first.column, levels, first.or_missing and second.or_missing)
            return IsMissing(first.column) if first.or_missing and second.or_missing else None
        case IsMissing(), Interval() | OneOf():
            if first.missing:
                return first if second.or_missing else None
            return with_or_missing(second, False)
        case Interval() | OneOf(), IsMissing():
            return _both(second, first)
    return first if first == second else None
