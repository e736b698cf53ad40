"""The binned form of a sample, which every histogram is made from.

A column's *code* is 0 where it is missing, and otherwise 1 + its *key*: the level's code, or the
number of the value's bin. A column with too many keys for a byte has a sorted list instead.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from clearwood.arrays import Array, Bools, Floats
from clearwood.data.sample import Sample
from clearwood.data.schema import Column, Schema
from clearwood.data.table import Table
from clearwood.kernels import binning
from clearwood.kernels.sorting import LOW_HALF, MISSING_RANK
from clearwood.parallel import side_by_side

MAX_BINS = 255

Edges = Mapping[int, Floats]  # by column: the rising upper limits of every bin but the last


def distinct(values: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The known values, rising, and the weight of each."""
    if (weights == weights[:1]).all():  # a plain sort is several times quicker
        values, weights = np.sort(values), weights.copy()
    else:
        order = np.argsort(values)
        values, weights = values.take(order), weights.take(order)
    count = binning.merge_equal(values, weights)
    return values[:count], weights[:count]


def few_distinct(values: Floats) -> Floats | None:
    """The known values, rising, if each can have a bin."""
    for part in values[: 4 * MAX_BINS], values:  # the first rows settle most columns
        found = np.unique(part)
        found = found[: np.searchsorted(found, np.nan)]
        if len(found) > MAX_BINS:
            return None
    return found


def _exact_edges(values: Floats) -> Floats | range | None:
    """Edges that give each value a bin to itself, if there are bins enough."""
    first = values[: 4 * MAX_BINS]
    if not (np.floor(first) < first).any():  # whole numbers of a small range need no sort
        low, high = np.fmin.reduce(values), np.fmax.reduce(values)
        if (
            -(2.0**50) < low <= high < min(low + MAX_BINS, 2.0**50)
            and not (np.floor(values) < values).any()
        ):
            return range(int(low), int(high))
    found = few_distinct(values)
    return None if found is None else found[:-1]


def quantile_edges(values: Floats, weights: Floats, most: int) -> Floats:
    """Edges for at most ``most`` bins of about equal weight, from :func:`distinct` values."""
    starts = np.empty(most, np.int64)
    bins = binning.quantile_starts(weights, starts)
    return values[starts[1 : max(bins, 1)] - 1]


def encode_column(
    column: Column, values: Floats, edges: Floats | range | None, codes: Array
) -> Floats:
    """Fill ``codes``, and give the lowest and the highest value of each code, as two rows.

    Without edges, each level is a bin. A range is for whole numbers from its start to its stop.
    An empty bin's extremes are infinite.
    """
    if edges is None:
        codes[:] = np.fmax(values + 1, 0)
        return level_extremes(column)
    extremes = np.empty((2, len(edges) + 2))
    # Contiguous and writable, so that the kernel has one signature.
    values = values if values.flags.carray else values.copy()
    if isinstance(edges, range):
        codes[:] = np.fmax(values - (edges.start - 1), 0)
    else:
        binning.count_edges(values, edges if edges.flags.carray else edges.copy(), 1, codes)
    binning.find_extremes(values, codes, extremes[0], extremes[1])
    return extremes


def level_extremes(column: Column) -> Floats:
    return np.tile(np.arange(-1.0, len(column.levels)), (2, 1))


@dataclass(frozen=True, eq=False)
class Bins:
    """What the codes stand for. Arrays have a line for each code of each column, end to end."""

    schema: Schema
    starts: Array  # where each column's lines start, and where the last end
    lowest: Floats  # the extreme values that have the code
    highest: Floats

    @classmethod
    def of(cls, schema: Schema, extremes: Sequence[Floats]) -> Self:
        """From what :func:`encode_column` gave for each column."""
        starts = np.cumsum([0, *(each.shape[1] for each in extremes)], dtype=np.int64)
        lowest, highest = np.concatenate(extremes, axis=1) + 0.0  # -0.0 becomes 0.0
        lowest[starts[:-1]] = highest[starts[:-1]] = np.nan
        return cls(schema, starts, lowest, highest)

    @cached_property
    def lines(self) -> Array:
        """By column, how many codes it has."""
        return np.diff(self.starts)

    def numbered(self) -> Self:
        """The same bins, with each one's key for its values."""
        keys = np.arange(float(self.starts[-1])) - np.repeat(self.starts[:-1], self.lines) - 1
        keys[self.starts[:-1]] = np.nan
        return replace(self, lowest=keys, highest=keys)

    def around(self, columns: Array, keys: Array) -> Floats:
        """The values just below and just above some cuts, from their keys; both are two rows."""
        below, above = self.starts[columns] + 1 + keys
        return np.array(
            [self.highest.take(below, mode="clip"), self.lowest.take(above, mode="clip")]
        )

    def table(self, codes: Array, labels: Array | None = None) -> Table:
        """Coded rows as a table in which each value is the highest of its bin."""
        values = np.empty(codes.shape)
        for index, start in enumerate(self.starts[:-1]):
            self.highest[start:].take(codes[index], out=values[index])
        return Table(self.schema, values.T, None if labels is None else labels.astype(np.int32))


@dataclass(frozen=True, eq=False)
class Binned:
    bins: Bins
    codes: Array  # by column and row of the table
    lists: dict[int, Array]  # by column, in place of its codes: key << 32 | row, rising
    exact: bool = False  # whether a cut can fall between any two values
    complete: Bools | np.bool_ = np.False_  # by column: known to have codes, none of which is 0

    @classmethod
    def of(cls, sample: Sample, edges: Edges) -> Self:
        """Only the sample's rows get codes. Numbers that are given no edges get a sorted list."""
        return cls._by_column(sample, lambda index, _: edges.get(index))

    @classmethod
    def by_quantiles(cls, sample: Sample, max_bins: int) -> Self:
        """Numbers in bins of equal weight, for trees grown on this sample or on parts of it."""
        most, columns = min(max_bins, MAX_BINS), sample.table.schema.columns

        def edges_of(index: int, values: Floats) -> Floats | None:
            if columns[index].has_levels:
                return None
            return quantile_edges(*distinct(values, sample.weights), most)

        return cls._by_column(sample, edges_of)

    @classmethod
    def exactly(cls, table: Table) -> "Binned":
        """A key for every distinct value. That holds no statistic, so all samples share it."""

        def edges_of(index: int, values: Floats) -> Floats | range | None:
            return None if table.schema.columns[index].has_levels else _exact_edges(values)

        def build() -> Binned:
            every_row = Sample(table, table.all_rows, np.ones(len(table)))
            return replace(cls._by_column(every_row, edges_of), exact=True)

        return table.derived("binned exactly", build)

    @classmethod
    def _by_column(
        cls, sample: Sample, edges_of: Callable[[int, Floats], Floats | range | None]
    ) -> Self:
        table = sample.table
        whole, width = len(sample) == len(table), len(table.schema.columns)
        # Memory that no column fills is never touched, and so costs nothing.
        codes, complete = np.empty((width, len(table)), np.uint8), np.zeros(width, bool)

        def encode(index: int) -> tuple[Floats, Array | None]:
            column = table.schema.columns[index]
            values = table.values[:, index] if whole else sample.column(index)
            edges = edges_of(index, values)
            if edges is None and not (column.has_levels and len(column.levels) <= MAX_BINS):
                return level_extremes(column), _sorted_keys(table, index)
            part = np.empty(len(sample), np.uint8)
            extremes = encode_column(column, values, edges, part)
            codes[index, slice(None) if whole else sample.rows], complete[index] = part, part.all()
            return extremes, None

        found = side_by_side(encode, range(width), len(sample))
        lists = {index: entries for index, (_, entries) in enumerate(found) if entries is not None}
        bins = Bins.of(table.schema, [extremes for extremes, _ in found])
        return cls(bins, codes, lists, complete=complete)

    @classmethod
    def from_codes(cls, bins: Bins, codes: Array, table: Table) -> Self:
        """Rows that were coded elsewhere, perhaps in more than a byte, and their table."""
        wide = np.flatnonzero(bins.lines > MAX_BINS + 1).tolist()
        lists = {index: _sorted_keys(table, index) for index in wide}
        complete = np.asarray(codes.all(axis=1) & (bins.lines <= MAX_BINS + 1))
        return cls(bins, codes.astype(np.uint8, order="C"), lists, complete=complete)

    def around(self, table: Table, columns: Array, keys: Array) -> Floats:
        """As :meth:`Bins.around`, for any column of the table."""
        values = self.bins.around(columns, keys)
        for column in self.lists.keys() & columns.tolist() if self.lists else ():
            if not table.schema.columns[column].has_levels:
                at, entries = np.flatnonzero(columns == column), self.lists[column]
                rows = entries[np.searchsorted(entries, keys[:, at] << 32)] & LOW_HALF
                values[:, at] = table.values[rows, column]
        return values


def _sorted_keys(table: Table, index: int) -> Array:
    if not table.schema.columns[index].has_levels:
        return table.sorted_list(index)
    keys = np.fmin(table.values[:, index], MISSING_RANK).astype(np.int64)  # codes, not their ranks
    return np.sort(keys << 32 | np.arange(len(table)))
