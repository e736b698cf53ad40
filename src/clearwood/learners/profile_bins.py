"""Choosing the bins of a profile, and counting rows in them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from clearwood.arrays import Array, Floats
from clearwood.data.schema import Column
from clearwood.data.special_values import codes_among
from clearwood.data.weights import effective_rows
from clearwood.kernels.binning import quantile_starts
from clearwood.models.profile import (
    MISSING,
    Histogram,
    is_special,
    level_digests,
)

_BINS, _MOST_LEVELS, _MOST_SPECIALS = 10, 20, 20
_RARE_SHARE, _RARE_ROWS = 0.04, 25  # the least that a bin of rare levels holds, on average
_FEWEST_ROWS = 5  # in a bin, so that none points at a person
_TAIL = 0.005  # the share of the rows that lie beyond each end of the range
_ROUNDING = 1e-15  # the relative error that parts 0.3 from 3 * 0.1, which no edge may do
_NEAR = 1e-6  # the relative distance above an edge within which a value may count as on it


def level_histogram(
    digests: Array, codes: Floats, weights: Floats, rows: float, seen: Array, used: bool = True
) -> Histogram:
    """``codes`` are places in ``digests``, and ``seen`` has those of them that are not new.

    The ``weights`` and ``rows`` are as :func:`normalised` gives them.
    """
    distinct, first = np.unique(digests, return_index=True)
    places = distinct.searchsorted(digests)
    entries = np.fmax(codes + 1, 0).astype(np.intp)
    counts = np.bincount(places, np.bincount(entries, minlength=len(digests) + 1)[1:])
    # The Good-Turing estimate: new levels are about as common as those that came once.
    open_ended = bool(np.count_nonzero(counts == 1) >= _FEWEST_ROWS)
    # Such a column may hold emails, and a digest would confirm a guess at one.
    anonymous = open_ended and not used
    # A level that is among the commonest only by chance would seem to shrink in any new rows, so
    # it must beat the first that is left out by two Poisson standard errors.
    rival = np.sort(counts)[-_MOST_LEVELS - 1] if len(counts) > _MOST_LEVELS else 0
    least = np.inf if anonymous else max(_FEWEST_ROWS, rival + 2 * rival**0.5)
    [own] = (counts >= least).nonzero()
    own = own[first[own].argsort()]
    # One bin for all the rare levels would hide a move from some of them to others.
    rare_rows, rare_levels = counts.sum() - counts[own].sum(), np.count_nonzero(counts) - len(own)
    rare_bins = max(int(min(rare_rows / max(_RARE_ROWS, _RARE_SHARE * len(codes)), rare_levels)), 1)
    groups = (len(own) + 1 + distinct % rare_bins).astype(np.uint8)
    groups[own] = np.arange(1, len(own) + 1)
    bins = np.concatenate([[MISSING], groups[places]]).take(entries)
    shares = np.bincount(bins, weights, len(own) + rare_bins + 2)
    kept = np.full(len(distinct), not anonymous)
    if len(seen) < len(digests):
        kept &= np.isin(distinct, seen)
    return Histogram(
        shares=shares.astype(np.float64),
        rows=rows,
        digests=distinct[kept],
        groups=groups[kept],
        rare_bins=rare_bins,
        open_ended=open_ended,
    )


def normalised(weights: Floats) -> tuple[Floats, float]:
    return weights / weights.sum(), effective_rows(weights)


def with_spellings(histogram: Histogram, column: Column) -> Histogram:
    """The model's schema forgets the spellings of the levels that it does not name."""
    assert histogram.digests is not None
    assert histogram.groups is not None
    spellings, levels = zip(*column.spellings, strict=True)
    seen = histogram.has_seen(levels)
    digests = np.append(histogram.digests, level_digests(spellings)[seen])
    groups = np.append(histogram.groups, histogram.digest_bins(level_digests(levels))[seen])
    digests, first = np.unique(digests, return_index=True)
    return replace(histogram, digests=digests, groups=groups[first])


def _distinct(ordered: Floats) -> tuple[Floats, Floats]:
    """A sorted column's known values, once each, and the rows that have each."""
    known = ordered[: ordered.searchsorted(np.nan)]
    bounds = np.ones(len(known) + 1, bool)
    np.not_equal(known[1:], known[:-1], out=bounds[1:-1])
    [starts] = bounds.nonzero()
    return known[starts[:-1]], np.subtract(starts[1:], starts[:-1], dtype=np.float64)


def _with_found_codes(declared: Floats, values: Floats, counts: Floats) -> Floats:
    """The model's special values, and other codes that enough rows have."""
    repeats = counts.max(initial=0) >= _FEWEST_ROWS
    small = repeats and len(values) <= 100 and values[0] >= 0 and values[-1] < 100
    gapless = small and set((values[1:] - values[:-1]).tolist()) <= {1, 2}  # as most counts are
    if repeats and not gapless and len(codes := codes_among(values, counts)):
        declared = np.append(declared, codes[counts[values.searchsorted(codes)] >= _FEWEST_ROWS])
    return np.unique(declared)[:_MOST_SPECIALS] if len(declared) else declared


@np.errstate(all="ignore")  # a rounder number that overflows is not chosen
def range_histograms(
    values: Sequence[Floats],
    weights: Floats,
    rows: float,
    units: Floats,
    declared: Sequence[Floats | None] | None = None,
) -> list[Histogram]:
    """Bins of about equal rows, whose limits are round numbers. ``values`` is by column and row.

    Each step is taken for all columns together, since a table may have thousands.
    ``declared`` has each column's special values, or None where it can have none.
    """
    ordered = np.array(values).reshape(len(values), len(weights))
    ordered.sort()
    units, each = units[:, None], np.arange(len(values))[:, None]
    known = np.array([column.searchsorted(np.nan) for column in ordered], np.intp)[:, None]

    def at(ranks: Floats) -> Floats:
        """In each column's unit, the values that have so many rows up to and with them."""
        places = (np.minimum(np.ceil(ranks), known) - 1).astype(np.intp)
        return np.asarray(ordered[each, places] / units)

    tail = np.minimum(np.maximum(_FEWEST_ROWS, _TAIL * known), known / 2)
    low, high = at(tail), at(known - tail + 0.5)
    lows, highs = (
        _round_up(np.hstack([-low, high]), high - low) * [-1, 1] * units + 0.0
    ).T.tolist()

    # The usual range includes the special values; the edges leave them out.
    specials, cuts = [np.empty(0)] * len(values), np.zeros((len(values), _BINS - 1))
    for index, column in enumerate(ordered):
        distinct, counts = _distinct(column)
        if declared and (own := declared[index]) is not None:
            specials[index] = _with_found_codes(own, distinct, counts)
        if len(specials[index]):
            for special in specials[index]:
                column[is_special(column, special)] = np.nan
            column.sort()
            _, counts = _distinct(column)
            known[index] = counts.sum()
        if len(counts):
            cuts[index] = _quantile_ranks(counts)

    # An edge may pass a few more rows to find a rounder number, but stays clear of the next value.
    least, above = at(cuts), at(cuts + _TAIL * known)
    edges = _round_from(least, least + 0.95 * (above - least)) * units
    reach = np.empty(edges.shape, np.intp)  # the rows up to each edge
    for index, limits in enumerate(edges + _ROUNDING * np.abs(edges)):
        reach[index] = ordered[index].searchsorted(limits, "right")
    filled, kept = np.zeros(len(edges), np.intp), known - reach >= _FEWEST_ROWS
    for is_kept, up_to in zip(kept.T, reach.T, strict=True):
        is_kept &= up_to - filled >= _FEWEST_ROWS
        np.copyto(filled, up_to, where=is_kept)

    # With equal weights the ranks give the shares, unless a value is within rounding of an edge.
    last = ordered[each, np.maximum(reach - 1, 0)]
    following = ordered[each, np.minimum(reach, len(weights) - 1)]
    doubtful = kept & ((last > edges) | (following <= edges + _NEAR * (np.abs(edges) + _NEAR)))
    by_ranks = np.asarray(kept.any(axis=1)) & ~doubtful.any(axis=1) & (rows == len(weights))
    found = []
    for index, count in enumerate(known[:, 0].tolist()):
        limits, low, high = edges[index][kept[index]], lows[index], highs[index]
        if count and not len(limits):  # even a column that never varied can be seen to move
            limits = np.array([high])
        shares = np.zeros(len(limits) + 2 + len(specials[index]))
        histogram = Histogram(
            shares=shares, rows=rows, edges=limits, specials=specials[index], low=low, high=high
        )
        if by_ranks[index] and not len(specials[index]):
            ends = np.array([count - rows, 0, *reach[index][kept[index]].tolist(), count]) / rows
            shares += ends[1:] - ends[:-1]
        else:
            shares += np.bincount(histogram.bins(values[index]), weights, len(shares))
        found.append(histogram)
    return found


def _quantile_ranks(counts: Floats) -> Array:
    """The rows up to each edge, from those of each value. An edge that is lacking has all rows."""
    starts = np.zeros(_BINS, np.int64)
    quantile_starts(counts, starts)
    return counts.cumsum()[starts[1:] - 1]


def _round_from(least: Floats, above: Floats) -> Floats:
    """Numbers of few digits, with ``least <= number < above``; or else ``least``."""
    finest, found = -np.floor(np.log10((above - least).clip(1e-300, 1e300))), least
    places = finest - np.arange(3.0)[:, None, None]
    # A whole number and a power of ten are exact, so their quotient prints with few digits.
    power = 10.0 ** np.abs(places)
    fraction, whole = np.ceil(least * power - 1e-9) / power, np.ceil(least / power) * power
    numbers = np.where(places >= 0, fraction, whole) + 0.0
    for number, fits in zip(numbers, (least <= numbers) & (numbers < above), strict=True):
        found = np.where(fits, number, found)
    return found


def _round_up(values: Floats, widths: Floats) -> Floats:
    """By less than a tenth of the value, and of the width of its range."""
    room = np.minimum(np.abs(values), np.where(widths > 0, widths, np.inf))
    return _round_from(values, values + room / 10)
