"""A table's columns in the forms that the growth kernel reads: counted or listed."""

from dataclasses import dataclass

import numpy as np

from clearwood.arrays import Array, Floats, Ints
from clearwood.data.sample import Sample
from clearwood.data.table import Table
from clearwood.kernels.binning import code_by_weight, code_small_integers
from clearwood.kernels.columns import MOST_COUNTED, Columns
from clearwood.kernels.sorting import MISSING_RANK, sorted_list
from clearwood.work import checkpoint


@dataclass(frozen=True)
class Layout:
    columns: Columns
    listed: Ints  # the columns that are listed
    lists: list[Array]  # theirs, over the whole table


def exact_layout(table: Table) -> Layout:
    """Every distinct value can be cut at. It holds no statistic, so all samples share it."""
    return table.derived("exact layout", lambda: _layout(table, np.ones(len(table)), None))


def binned_layout(sample: Sample, max_bins: int) -> Layout:
    """Numbers in bins of equal weight in this sample, for trees grown on it or on parts of it."""
    weights = np.zeros(len(sample.table))
    weights[sample.rows] = sample.weights
    return _layout(sample.table, weights, min(max_bins, MOST_COUNTED))


def _layout(table: Table, weights: Floats, max_bins: int | None) -> Layout:
    schema, width, most = table.schema, len(table.schema.columns), max_bins or MOST_COUNTED
    places, keys = np.empty(width, np.int32), schema.level_counts.copy()
    # Rows that no column fills are never touched, and so take no memory.
    codes = np.empty((width, len(table)), np.uint8)
    lowest, highest = np.empty((2, width, MOST_COUNTED))
    extremes = np.empty((2, MOST_COUNTED), np.intp)
    lists: list[Array] = []
    for index, column in enumerate(schema.columns):
        checkpoint()
        place = places[index] = index - len(lists)
        values = np.array(table.values[:, index])
        if column.has_levels and keys[index] <= MOST_COUNTED:
            codes[place] = np.fmax(values + 1, 0)
            lowest[place] = highest[place] = np.arange(MOST_COUNTED)
            continue
        if column.has_levels:  # its keys must be its codes, not their ranks
            level_keys = np.fmin(values, MISSING_RANK).astype(np.int64)
            entries = np.sort(level_keys << 32 | np.arange(len(table)))
        else:
            low, keys[index] = code_small_integers(values, most, codes[place])
            if keys[index]:
                lowest[place] = highest[place] = low + np.arange(MOST_COUNTED)
                continue
            entries = sorted_list(values)
            if max_bins or _distinct(entries) <= most:
                bins = keys[index] = code_by_weight(entries, weights, most, codes[place], *extremes)
                lowest[place, :bins], highest[place, :bins] = values[extremes[:, :bins]]
                continue
        places[index] = ~len(lists)
        lists.append(entries)
    columns = Columns(places, keys, codes, lowest, highest, table.cells)
    return Layout(columns, np.flatnonzero(places < 0).astype(np.int32), lists)


def _distinct(entries: Array) -> int:
    known = np.searchsorted(entries, MISSING_RANK << 32)
    return int(entries[known - 1] >> 32) + 1 if known else 0
