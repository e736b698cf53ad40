"""Every column of some rows in a few bins, counted against the class all at once."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from clearwood.arrays import Array, Floats, Ints


@dataclass(frozen=True, eq=False)
class Crosstab:
    """The bins of all columns are numbered in one run. Each column's first is for missing."""

    bins: Array  # row x column
    starts: Array  # each column's first bin, and then the number of bins

    @classmethod
    def of(cls, values: Floats, level_counts: Ints, edges: Floats) -> Self:
        """A level is a bin. ``edges``, edge x column, cut the other columns."""
        has_levels = level_counts > 0
        starts = _starts(np.where(has_levels, level_counts, len(edges) + 1))
        numbers = values.T[~has_levels]
        passed = (~np.isnan(numbers)).view(np.uint8)
        for edge in edges[:, ~has_levels, None]:
            passed += (numbers > edge).view(np.uint8)
        own = np.empty(values.T.shape, np.intp)
        own[has_levels], own[~has_levels] = np.fmax(values.T[has_levels] + 1, 0), passed
        return cls(own.T + starts[:-1], starts)

    @cached_property
    def owners(self) -> Array:
        """The column of each bin."""
        return np.arange(len(self.starts) - 1).repeat(np.diff(self.starts))

    def counts(self, labels: Array, classes: int) -> Array:
        """Bin x class. The ``labels`` are by row, or by row and column."""
        cells = (self.bins * classes + labels.reshape(len(labels), -1)).ravel("K")
        return np.bincount(cells, minlength=self.starts[-1] * classes).reshape(-1, classes)

    def by_column(self, amounts: Array) -> Array:
        """Sums over each column's bins."""
        return np.add.reduceat(amounts, self.starts[:-1], axis=0)


def _starts(known_bins: Array) -> Array:
    return np.concatenate([[0], (known_bins + 1).cumsum()])


def quantiles(values: Floats, shares: Floats) -> Floats:
    """Share x column, of the known values; NaN where there are none."""
    known = len(values) - np.isnan(values).sum(axis=0)
    places = np.rint(shares[:, None] * np.maximum(known - 1, 0)).astype(np.intp)
    return np.asarray(np.sort(values, axis=0)[places, np.arange(len(known))])


def by_value(values: Floats, most: int) -> tuple[Array, Crosstab, Array]:
    """The columns with 3 to ``most`` distinct numbers, and a bin for each of those.

    Each column's bins are in the order of its values. The last array has their rows in that order.
    """
    ordered = np.sort(values.T)
    rises = ordered[:, 1:] > ordered[:, :-1]
    sizes = 1 + np.count_nonzero(rises, axis=1)
    [columns] = ((sizes >= 3) & (sizes <= most)).nonzero()
    starts = _starts(sizes[columns])
    bins = np.ones((len(columns), len(values)), np.intp)
    bins[:, 1:] = rises[columns]
    bins.cumsum(axis=1, out=bins)
    bins[np.isnan(ordered)[columns]] = 0
    bins += starts[:-1, None]
    return columns, Crosstab(bins.T, starts), values.T[columns].argsort().T
