"""The best Gini cuts of four columns at once, with a column in each lane of a vector.

One pass over the node's rows adds up all four, and the scan makes no jump that depends on a count.
It visits empty bins too, so it serves the columns that have few bins for the node's rows. Each
column gets the cut that :func:`~clearwood.kernels.scans.scan_bins` would give it.
"""

from typing import NamedTuple

import numpy as np

from clearwood.arrays import Array, Bools, Floats, Ints
from clearwood.kernels.compile import inlined, int64, unsigned
from clearwood.kernels.impurity import Criterion, purity
from clearwood.kernels.intrinsics import prefetch
from clearwood.kernels.scans import NO_GAIN
from clearwood.kernels.vectors import LANES, broadcast, load, store, where

GAIN, BELOW, ABOVE, KEYS = range(4)  # the vectors of ``Lanes.found``
_SPARE_LINES, _LINES_PER_ROW = 16, 2  # beyond these, a scan of the occupied bins alone is quicker
_CACHED_ROWS, _AHEAD = 2**18, 20  # in a longer table, codes are asked for so many rows ahead


class Lanes(NamedTuple):
    least_rows: Array  # by column: in a node, for the column to take a lane
    columns: Ints  # by lane
    counts: Floats  # by class, code and lane; all zero between searches
    left: Floats  # by class and lane; likewise
    found: Floats  # by lane: the gain, the keys on either side of the cut, and the distinct keys
    swaps: Ints  # scratch by column


def new_lanes(lines: Array, plain: Bools, classes: int) -> Lanes:
    """``plain`` flags the columns that are cut freely, have codes and lack no value."""
    least_rows = np.where(plain, (lines - _SPARE_LINES) // _LINES_PER_ROW, np.iinfo(np.int64).max)
    counts = np.zeros((lines.max(initial=0, where=plain) | 1) * classes * LANES)
    columns, swaps = np.empty(LANES, np.int32), np.empty(len(lines), np.int32)
    return Lanes(least_rows, columns, counts, np.zeros(classes * LANES), np.empty(4 * LANES), swaps)


@inlined
def add_lanes(
    lanes: Lanes, codes: Array, rows: Ints, labels: Ints, weights: Floats, lines: int
) -> None:
    """Each class has so many ``lines`` in ``lanes.counts``, one for each code."""
    columns, counts = lanes.columns, lanes.counts
    first, second = codes[columns[0]], codes[columns[1]]
    third, fourth = codes[columns[2]], codes[columns[3]]
    for at in range(len(rows)):
        if len(first) > _CACHED_ROWS:
            later = int64(rows[unsigned(min(at + _AHEAD, len(rows) - 1))])
            prefetch(first, later)
            prefetch(second, later)
            prefetch(third, later)
            prefetch(fourth, later)
        row, weight, start = unsigned(rows[at]), weights[at], labels[at] * lines * LANES
        a, b, c, d = first[row], second[row], third[row], fourth[row]
        counts[unsigned(start + a * LANES)] += weight
        counts[unsigned(start + b * LANES + 1)] += weight
        counts[unsigned(start + c * LANES + 2)] += weight
        counts[unsigned(start + d * LANES + 3)] += weight


@inlined
def scan_lanes(
    lanes: Lanes, criterion: Criterion, lines: int, totals: Floats, total: float
) -> None:
    """Fill ``lanes.found`` from the counts, and clear those."""
    counts, lefts, classes = lanes.counts, lanes.left, criterion.classes
    least, tolerance = broadcast(criterion.min_weight), broadcast(criterion.tolerance)
    zero, one, best = broadcast(0.0), broadcast(1.0), broadcast(NO_GAIN)
    weight = here = below = above = distinct = zero
    for code in range(1, lines):  # ``here`` is its key
        added = on_left = on_right = zero
        for label in range(classes):
            count = load(counts, label * lines + code)
            left = load(lefts, label) + count
            right = broadcast(totals[unsigned(label)]) - left
            store(counts, label * lines + code, zero)
            store(lefts, label, left)
            added, on_left, on_right = (
                added + count,
                on_left + left * left,
                on_right + right * right,
            )
        weight, occupied = weight + added, added > zero
        rest = broadcast(total) - weight
        score = on_left / weight + on_right / rest
        better = (score > best + tolerance) & (weight >= least) & (rest >= least)
        # Until an occupied key follows the best cut, ``above`` is not above it.
        above = where(occupied & (below >= above), here, above)
        best, below = where(better, score, best), where(better, here, below)
        here, distinct = here + one, distinct + where(occupied, one, zero)
    for label in range(classes):
        store(lefts, label, zero)
    store(lanes.found, GAIN, best - broadcast(purity(criterion, totals)))
    store(lanes.found, BELOW, below)
    store(lanes.found, ABOVE, above)
    store(lanes.found, KEYS, distinct)
