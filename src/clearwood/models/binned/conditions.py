"""The bins of an additive model or a scorecard, in words and as conditions."""

import math
from itertools import pairwise

import numpy as np

from clearwood.data.schema import Column, Level, Schema
from clearwood.models.binned.terms import MISSING, Axis, Term
from clearwood.models.conditions import Condition, Interval, IsMissing, OneOf
from clearwood.models.text import column_text, name_text, value_text


def term_name(schema: Schema, term: Term) -> str:
    return " and ".join(column_text(schema.columns[axis.column]) for axis in term.axes)


def bin_levels(column: Column, axis: Axis) -> list[list[Level]]:
    """The levels in each bin of a nominal or ordinal column."""
    found: list[list[Level]] = [[] for _ in range(axis.size)]
    bins = axis.bins(np.arange(len(column.levels), dtype=np.float64))
    for level, place in zip(column.levels, bins, strict=True):
        found[place].append(level)
    return found


def binary_value(column: Column, low: float, high: float) -> int | None:
    """In a column of 0 and 1: the one that ``low < value <= high`` holds, if it holds just one."""
    inside = [value for value in (0, 1) if low < value <= high]
    return inside[0] if column.binary and len(inside) == 1 else None


def range_text(column: Column, low: float, high: float, axis: Axis) -> str:
    """``low < value <= high``, as ``over 25, up to 40``, or in whole numbers ``26 to 40``."""
    if (value := binary_value(column, low, high)) is not None:
        return column.pattern.text("", holds=value == 1).strip() if column.pattern else f"= {value}"
    if axis.whole and math.isfinite(high - low):
        return " to ".join(dict.fromkeys(value_text(column, end) for end in (low + 1, high)))
    ends = ("over", low), ("up to", high)
    parts = [f"{word} {value_text(column, cut)}" for word, cut in ends if math.isfinite(cut)]
    return ", ".join(parts) or ("any other value" if len(axis.specials) else "any value")


def bin_texts(column: Column, axis: Axis) -> list[str]:
    """A name for each bin, to stand beside the column's."""
    if column.has_levels:
        names = [list(map(name_text, levels)) for levels in bin_levels(column, axis)]
        names[MISSING].insert(0, "missing")
        return [", ".join(group) for group in names]
    specials = [f"exactly {value_text(column, value)}" for value in axis.specials]
    ends = pairwise([-math.inf, *axis.cuts, math.inf])
    return ["missing", *specials, *(range_text(column, *pair, axis) for pair in ends)]


def bin_tests(column: Column, axis: Axis) -> dict[int, tuple[Condition, ...]]:
    """By bin, tests to be tried in order: the first that holds is a row's. The last is empty."""
    tests: dict[int, Condition] = {MISSING: IsMissing(column)}
    if column.has_levels:
        for place, levels in enumerate(bin_levels(column, axis)):
            if levels:
                tests[place] = OneOf(column, tuple(levels), or_missing=place == MISSING)
    else:
        for place, value in enumerate(axis.specials.tolist(), 1):
            tests[place] = Interval(column, math.nextafter(value, -math.inf), value)
        for place, cut in enumerate([*axis.cuts.tolist(), math.inf], axis.first):
            tests[place] = Interval(column, high=cut)
    return {place: (test,) for place, test in tests.items()} | {max(tests): ()}
