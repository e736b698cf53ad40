"""How a reason is worded: a column's name, and then what is true of the row's value in it."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

import numpy as np

from clearwood.arrays import Array, Floats, Ints
from clearwood.data.schema import Column, Kind, Schema
from clearwood.models.binned.conditions import binary_value
from clearwood.models.binned.terms import MISSING, Axis
from clearwood.models.conditions import Condition, Interval, Linear, columns_of
from clearwood.models.text import value_text

UNSTATED = -1  # in place of a text, for a leaf or rule that sets the column no range


@dataclass(frozen=True, eq=False)
class Wording:
    """What a reason can say of one column.

    A known value gets the range that its row's leaf or rule sets, if any. Otherwise the text is
    that of its bin.
    """

    column: Column
    axis: Axis
    texts: tuple[str, ...]  # of each bin, and then those that leaves or rules refer to
    by_segment: Ints | None = None  # by node or rule: a position in texts, or UNSTATED
    # By text, where the model has the user's reason texts.
    codes: tuple[str | None, ...] = ()
    hidden: tuple[bool, ...] = ()

    @property
    def is_hidden(self) -> bool:
        """Whether the whole column is kept out of the reasons."""
        return bool(self.hidden) and all(self.hidden)

    def places(self, values: Floats, segments: Ints | None) -> Array:
        """The position of the text for each of these values of the column."""
        places = self.axis.bins(values).astype(np.intp)
        if self.by_segment is not None:
            stated = self.by_segment[segments]
            places = np.where((stated != UNSTATED) & (places != MISSING), stated, places)
        return places


def axis_wording(column: Column, axis: Axis, raising: Array | None = None) -> Wording:
    """A level is named itself. Neighbouring bins that are ``raising`` the risk are one range."""
    if column.has_levels:
        unknown = f"{column.name} is missing or unknown"
        levels = [f"{column.name} is {level}" for level in column.named_levels]
        each = Axis(axis.column, groups=np.arange(1, len(column.levels) + 1))
        return Wording(column, each, (unknown, *levels, *[unknown] * column.has_other))
    texts = [f"{column.name} is missing"]
    texts += [f"{column.name} is {value_text(column, value)}" for value in axis.specials]
    ranges = list(pairwise([-math.inf, *axis.cuts.tolist(), math.inf]))
    joined = [False] * len(ranges) if raising is None else raising[axis.first :]
    for is_joined, group in groupby(range(len(ranges)), joined.__getitem__):
        run = [ranges[at] for at in group]
        if is_joined and len(run) < len(ranges):
            run = [(run[0][0], run[-1][1])] * len(run)
        texts += [_range_text(column, *ends) for ends in run]
    return Wording(column, axis, tuple(texts))


def condition_wordings(
    schema: Schema, segments: Sequence[Iterable[Condition]], *, by_segment: bool
) -> tuple[Wording, ...]:
    """For each column that leaves or rules test. Its bins lie between all the cuts made in it."""
    tests: dict[str, list[tuple[int, Condition]]] = {}
    for at, conditions in enumerate(segments):
        for condition in conditions:
            for column in columns_of(condition):
                tests.setdefault(column.name, []).append((at, condition))
    return tuple(
        _tested_wording(schema, index, tests[name], len(segments) if by_segment else None)
        for index, name in enumerate(schema.names)
        if name in tests
    )


def _tested_wording(
    schema: Schema, index: int, tests: list[tuple[int, Condition]], segments: int | None
) -> Wording:
    column = schema.columns[index]
    intervals = [(at, test) for at, test in tests if isinstance(test, Interval)]
    sums = [(at, test) for at, test in tests if isinstance(test, Linear)]
    cuts = {cut for _, test in intervals for cut in (test.low, test.high) if math.isfinite(cut)}
    binned = axis_wording(column, Axis(index, np.array(sorted(cuts), np.float64)))
    texts = list(binned.texts)
    if sums and not cuts:
        texts[-1] = _sum_text(column, [test for _, test in sums])
    if segments is None or not (intervals or sums):
        return Wording(column, binned.axis, tuple(texts))
    stated = {at: _sum_text(column, [test]) for at, test in sums}
    stated |= {at: _range_text(column, test.low, test.high) for at, test in intervals}
    places = {text: at for at, text in enumerate(dict.fromkeys(stated.values()), len(texts))}
    by_segment = np.full(segments, UNSTATED, np.int32)
    by_segment[list(stated)] = [places[text] for text in stated.values()]
    return Wording(column, binned.axis, (*texts, *places), by_segment)


def _range_text(column: Column, low: float, high: float) -> str:
    """``low < value <= high``."""
    if (value := binary_value(column, low, high)) is not None:
        if column.pattern:
            return column.pattern.text(str(column.source), holds=value == 1)
        return f"{column.name} is {value}"
    words = ("after", "on or before") if column.kind is Kind.DATE else ("over", "at most")
    ends = zip(words, (low, high), strict=True)
    parts = [f"{word} {value_text(column, cut)}" for word, cut in ends if math.isfinite(cut)]
    return f"{column.name} is {' and '.join(parts) or 'given'}"


def _sum_text(column: Column, tests: list[Linear]) -> str:
    others = dict.fromkeys(c.name for test in tests for c in test.columns if c != column)
    return f"{column.name}, taken together with {' and '.join(others)}" if others else column.name
