"""Where a column is cut, from its distinct values and their weights alone."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from clearwood.arrays import Array, Floats
from clearwood.data.schema import Column, Kind, Schema
from clearwood.learners.additive.rows import RowSource
from clearwood.learners.trees.thresholds import short_cut
from clearwood.models.binned.terms import OTHER, Axis
from clearwood.models.text import DAY

_FEWEST_BINS, _MOST_BINS = 16, 64
_LEEWAY = 1 / 3  # of a bin's weight: how far a cut may move to reach a rounder number
_WIDEST_COUNTS = 200
_OUTLIERS = 0.01  # this share at each end does not stretch a column's straight line


@dataclass(frozen=True, eq=False)
class Binning:
    axis: Axis
    positions: Floats | None = None  # each ordinary bin's mean, in any unit; None for many levels


def bin_columns(
    schema: Schema, source: RowSource, specials: Mapping[int, Floats], fixed: Mapping[int, Array]
) -> list[Binning]:
    """Every column, in the schema's neutral order. ``fixed`` gives some their cuts or groups."""
    return [
        _bin_column(index, schema.columns[index], source, specials.get(index), fixed.get(index))
        for index in schema.neutral_order.tolist()
    ]


def _bin_column(
    index: int, column: Column, source: RowSource, specials: Floats | None, fixed: Array | None
) -> Binning:
    levels, specials = len(column.levels), np.empty(0) if specials is None else specials
    if column.kind is Kind.NOMINAL:
        groups = np.arange(len(column.named_levels)) + 1 if fixed is None else fixed
        if column.has_other:
            groups = np.append(groups + 1, OTHER)
        axis = Axis(index, groups=groups, other=column.has_other)
        # Two levels are fitted as 0 and 1 are, so that it does not matter how they are written.
        return Binning(axis, np.arange(2.0) if axis.size - axis.first == 2 else None)
    if column.kind is Kind.ORDINAL:
        values, weights, bins = np.arange(float(levels)), np.ones(levels), _MOST_BINS
    else:
        values, weights = source.value_weights(column.name)
        ordinary = ~np.isin(values, specials)
        values, weights = values[ordinary], weights[ordinary]
        bins = int(np.clip(math.sqrt(weights.sum()) + 1e-6, _FEWEST_BINS, _MOST_BINS))
    cuts = _cuts(values, weights, bins, column.kind is Kind.DATE) if fixed is None else fixed
    whole = column.kind is Kind.NUMERIC and not (cuts % 1).any()
    # Given cuts are named as learned ones would be, since scripts and reasons know a line by name.
    whole = whole and _are_counts(
        values, cuts if fixed is None else _cuts(values, weights, bins, False)
    )
    return Binning(Axis(index, cuts, specials, whole=whole), _positions(values, weights, cuts))


def _are_counts(values: Floats, cuts: Floats) -> bool:
    """Whole numbers in a short range, as ages and years are. Amounts read best by round cuts."""
    if not len(cuts) or cuts[-1] > cuts[0] + _WIDEST_COUNTS:
        return False
    return not (np.r_[values, cuts] % 1).any()


def _cuts(values: Floats, weights: Floats, bins: int, is_date: bool) -> Floats:
    if len(values) <= bins:
        firsts = lasts = np.arange(len(values) - 1)
    else:
        firsts, lasts = _windows(weights, bins)
    cut = round_date if is_date else short_cut
    return np.unique([cut(values[a : b + 2]) for a, b in zip(firsts, lasts, strict=True)])


def _windows(weights: Floats, bins: int) -> tuple[Array, Array]:
    """For each cut, the first and the last value that it may follow.

    Bins are finer in the tails, where risk changes most. A heavy value gets a bin to itself,
    and counts as only one bin's weight, so that the other values keep their share of the bins.
    """
    shares = _capped(weights, bins).cumsum()
    shares = shares[:-1] / shares[-1]
    even = np.linspace(0, 1, bins + 1)
    targets = even / 2 + (1 - np.cos(np.pi * even)) / 4
    leeway, targets = _LEEWAY * np.gradient(targets)[1:-1], targets[1:-1]
    above = np.searchsorted(shares, targets).clip(1, len(shares) - 1)
    nearest = above - (targets - shares[above - 1] < shares[above] - targets)
    firsts = np.minimum(nearest, np.searchsorted(shares, targets - leeway))
    lasts = np.maximum(nearest, np.searchsorted(shares, targets + leeway) - 1)
    heavy = np.flatnonzero(weights * bins >= weights.sum())
    around = np.r_[heavy - 1, heavy].clip(0, len(shares) - 1)
    free = ~((firsts[:, None] <= around) & (around <= lasts[:, None])).any(axis=1)
    return np.r_[firsts[free], around], np.r_[lasts[free], around]


def _capped(weights: Floats, bins: int) -> Floats:
    """The weights, with none above one bin's share of their new total."""
    capped = weights
    for _ in range(8):
        cap = capped.sum() / bins
        if capped.max() <= cap:
            break
        capped = np.minimum(weights, cap)
    return capped


def round_date(seconds: Floats) -> float:
    """A midnight where there is one in reach, and else a whole hour, minute or second."""
    low, high = float(seconds[0]), float(seconds[-1])
    for unit in DAY, 3600, 60, 1:
        cut = max((low + high) / 2 // unit, math.ceil(low / unit)) * unit
        if cut < high:
            return float(cut)
    return low


def _positions(values: Floats, weights: Floats, cuts: Floats) -> Floats:
    """Each bin's mean, from 0 to 1, with outliers drawn in. An empty bin lies between others."""
    if len(values) < 2:
        return np.zeros(len(cuts) + 1)
    running = weights.cumsum()
    low, high = values[np.searchsorted(running, running[-1] * np.r_[_OUTLIERS, 1 - _OUTLIERS])]
    if low == high:
        low, high = values[0], values[-1]
    unit = max(abs(low), abs(high))  # so that no difference overflows
    scaled = (values.clip(low, high) / unit - low / unit) / (high / unit - low / unit)
    bounds = np.r_[0, np.searchsorted(values, cuts, side="right"), len(values)]
    filled = np.flatnonzero(np.diff(bounds))
    sums, totals = (np.add.reduceat(x, bounds[filled]) for x in (scaled * weights, weights))
    return np.asarray(np.interp(np.arange(len(cuts) + 1), filled, sums / totals))


def coarsen(axis: Axis, weights: Floats, scores: Floats, most: int) -> tuple[Axis, Array]:
    """An axis of at most ``most`` ordinary bins, and the new bin of each old one.

    ``weights`` and ``scores`` are those of the column's own term. Levels of similar score are
    grouped. Cuts are spread by weight, and drawn a little to where the score changes.
    """
    ordinary = np.arange(axis.first, axis.size)
    lookup = np.arange(axis.size)
    if len(ordinary) <= most:
        return axis, lookup
    if axis.groups is not None:
        ordinary = ordinary[
            np.argsort(scores[ordinary, scores.var(axis=0).argmax()], kind="stable")
        ]
        middles = (weights[ordinary].cumsum() - weights[ordinary] / 2) / weights[ordinary].sum()
        parts = np.minimum(middles * most, most - 1).astype(np.intp)
        lookup[ordinary] = axis.first + np.unique(parts, return_inverse=True)[1]
        return replace(axis, groups=lookup[axis.groups]), lookup
    beside = weights[ordinary[1:]] + weights[ordinary[:-1]]
    changes = np.abs(np.diff(scores[ordinary], axis=0)).sum(axis=1)
    running = np.cumsum(3 * beside / beside.sum() + changes / (changes.sum() or 1.0))
    kept = np.unique(np.searchsorted(running, running[-1] * np.arange(1, most) / most))
    lookup[ordinary] = axis.first + np.searchsorted(kept, ordinary - axis.first)
    return replace(axis, cuts=axis.cuts[kept]), lookup
