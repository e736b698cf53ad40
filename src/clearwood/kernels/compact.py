"""The compact tree's inner loops: histograms, the best test on each column, growth and pruning.

Every value is one byte, its bin, and bin 0 is a gap. A test is a column and its ``sides``: the
branch, 0 or 1, of each bin. That one form serves cuts, groups of levels and the way that gaps go.
Weights are whole numbers held as floats, so a histogram less a part of it is exact.
"""

from typing import NamedTuple

import numpy as np

from clearwood.arrays import Array, Bools, Floats, Ints
from clearwood.kernels.compile import inlined, kernel, unsigned

BINS = 256


class Cases(NamedTuple):
    """Binned rows. A row's weight is shared between two classes, so that a label can be soft."""

    codes: Array  # rows x columns
    labels: Ints  # rows x 2
    weights: Floats  # rows x 2
    starts: Ints  # where each column's bins begin in a histogram, and where the last end
    ordered: Bools  # by column: whether a test must keep the order of the bins
    observation: float  # the weight of one real row


class Tests(NamedTuple):
    """The best test on each column, and the room in which they are found."""

    scores: Floats  # -inf where the column cannot split the rows
    sides: Array
    filled: Ints  # the bins that hold any weight, in the order of the scan
    keys: Floats
    classes: Ints  # those that hold any weight
    left: Floats


def new_tests(columns: int, classes: int) -> Tests:
    sides, filled = np.zeros((columns, BINS), np.uint8), np.empty(BINS + 1, np.int32)
    present, left = np.empty(classes + 2, np.int32), np.empty(classes + 2)
    return Tests(np.empty(columns), sides, filled, np.empty(BINS), present, left)


class Shoot(NamedTuple):
    """A grown subtree. Children are ``firsts[i]`` and the next; a leaf has 0 there."""

    firsts: Ints
    columns: Ints
    sides: Array
    counts: Floats


@kernel
def count(cases: Cases, rows: Ints, histogram: Floats) -> None:
    """Fill a histogram, bins x classes, with the weights of ``rows``."""
    codes, labels, weights, starts = cases.codes, cases.labels, cases.weights, cases.starts
    for slot in range(histogram.shape[0]):
        for label in range(histogram.shape[1]):
            histogram[slot, label] = 0.0
    for at in range(len(rows)):
        row = unsigned(rows[at])
        one, other = unsigned(labels[row, 0]), unsigned(labels[row, 1])
        much, little = weights[row, 0], weights[row, 1]
        for column in range(codes.shape[1]):
            place = unsigned(starts[column] + codes[row, column])
            histogram[place, one] += much
            if little:
                histogram[place, other] += little


@inlined
def _scan(
    bins: Floats, totals: Floats, tests: Tests, size: int, classes: int, by_error: bool
) -> tuple[float, int]:
    """The best score of sending the first few filled bins left, and how many that is."""
    filled, present, left = tests.filled, tests.classes, tests.left
    best, taken, total = -np.inf, 0, 0.0
    for at in range(classes):
        left[at] = 0.0
        total += totals[present[at]]
    for place in range(size - 1):
        code = unsigned(filled[place])
        weight = left_squares = right_squares = 0.0
        for at in range(classes):
            label = unsigned(present[at])
            here = left[at] = left[at] + bins[code, label]
            there = totals[label] - here
            weight += here
            left_squares += here * here
            right_squares += there * there
        if by_error:
            score = abs(2 * (2 * left[0] - weight) - (2 * totals[present[0]] - total))
        else:
            score = left_squares / weight + right_squares / (total - weight)
        if score > best:
            best, taken = score, place + 1
    return best, taken


@inlined
def _sort_by_share(bins: Floats, label: int, tests: Tests, size: int) -> None:
    filled, keys = tests.filled, tests.keys
    for place in range(size):
        code, weight = filled[place], 0.0
        for other in range(bins.shape[1]):
            weight += bins[code, other]
        key, at = bins[code, label] / weight, place
        while at and keys[at - 1] > key:
            keys[at], filled[at] = keys[at - 1], filled[at - 1]
            at -= 1
        keys[at], filled[at] = key, code


@kernel
def find_tests(
    cases: Cases, histogram: Floats, totals: Floats, by_error: bool, tests: Tests
) -> None:
    """Score each column's best test by its fall in Gini impurity, or by two classes' errors.

    Each try scans the bins in one order. Cuts try gaps first and gaps last. Levels are sorted by
    their share of a class, which is exact for two classes; with more, each class has a try.
    """
    filled, classes, total, unsplit = tests.filled, 0, 0.0, 0.0
    for label in range(len(totals)):
        tests.classes[classes] = label
        classes += totals[label] > 0
        total, unsplit = total + totals[label], unsplit + totals[label] ** 2
    unsplit /= total
    for column in range(len(cases.ordered)):
        bins = histogram[cases.starts[column] : cases.starts[column + 1]]
        sides, ordered, size, best = tests.sides[column], cases.ordered[column], 0, -np.inf
        for code in range(len(bins)):
            weight = 0.0
            for at in range(classes):
                weight += bins[code, unsigned(tests.classes[at])]
            filled[unsigned(size)] = code
            size += weight > 0
        tries = 1 + (filled[0] == 0) if ordered else classes if classes > 2 else 1
        for turn in range(tries if size > 2 else size - 1):
            if not ordered:
                _sort_by_share(bins, tests.classes[turn], tests, size)
            elif turn:
                for at in range(size):
                    filled[at] = filled[at + 1] if at + 1 < size else 0
            score, taken = _scan(bins, totals, tests, size, classes, by_error)
            if score <= best:
                continue
            best, last, following = score, filled[taken - 1], filled[taken]
            # Empty bins are shared at a cut; empty levels follow the side with more of them.
            cut = 0 if last == 0 else BINS if following == 0 else (last + following - 1) // 2
            for code in range(len(bins)):
                sides[code] = code > cut if ordered else 2 * taken <= size
            for at in range(size):
                sides[filled[at]] = at >= taken
        # Each further level to sort gains this much on pure noise.
        luck = 0.0 if ordered else cases.observation * (size - 2) * (1 - unsplit / total)
        tests.scores[column] = best if by_error else best - unsplit - luck


@inlined
def _errors(counts: Floats) -> float:
    total = most = 0.0
    for weight in counts:
        total, most = total + weight, max(most, weight)
    return total - most


@kernel
def grow(
    cases: Cases,
    rows: Ints,
    spare: Ints,
    histograms: Floats,
    waiting: Array,
    tests: Tests,
    shoot: Shoot,
    least_errors: float,
    least_gain: float,
    depth_limit: int,
) -> int:
    """Grow greedily under a root whose counts, test and histogram are given. Returns the nodes.

    ``waiting`` is a stack of (node, start, stop, depth), with a histogram for each entry. Only the
    smaller child is counted, and it goes on top, so the stack is never deeper than log2(rows).
    """
    firsts, columns, sides, counts = shoot
    codes, classes = cases.codes, counts.shape[1]
    waiting[0, 0], waiting[0, 1], waiting[0, 2], waiting[0, 3] = 0, 0, len(rows), 0
    top, size = 0, 1
    while top >= 0 and size + 2 <= len(firsts):
        node, start, stop = waiting[top, 0], waiting[top, 1], waiting[top, 2]
        depth, histogram = waiting[top, 3] + 1, histograms[top]
        if node:
            best = -1
            if _errors(counts[node]) > least_errors:
                find_tests(cases, histogram, counts[node], top < 0, tests)
                gain = least_gain
                for column in range(len(tests.scores)):
                    if tests.scores[column] > gain:
                        best, gain = column, tests.scores[column]
            if best < 0:
                top -= 1
                continue
            columns[node] = best
            for code in range(BINS):
                sides[node, code] = tests.sides[best, code]

        column, first = columns[node], size
        firsts[node], firsts[first], firsts[first + 1], size = first, 0, 0, size + 2
        for label in range(classes):
            right = 0.0
            for code in range(cases.starts[column + 1] - cases.starts[column]):
                right += sides[node, code] * histogram[cases.starts[column] + code, label]
            counts[first, label], counts[first + 1, label] = counts[node, label] - right, right
        errors = max(_errors(counts[first]), _errors(counts[first + 1]))
        if depth >= depth_limit or errors <= least_errors:
            top -= 1
            continue

        middle, moved = start, 0
        for at in range(start, stop):
            row = rows[unsigned(at)]
            side = sides[node, codes[unsigned(row), unsigned(column)]]
            rows[unsigned(middle)] = spare[unsigned(moved)] = row
            middle, moved = middle + 1 - side, moved + side
        for at in range(moved):
            rows[unsigned(middle + at)] = spare[at]
        for side in range(2):
            entry = waiting[top + (side == (moved < middle - start))]
            entry[0], entry[3] = first + side, depth
            entry[1], entry[2] = (middle, stop) if side else (start, middle)
        top += 1
        count(cases, rows[waiting[top, 1] : waiting[top, 2]], histograms[top])
        for slot in range(histogram.shape[0]):
            for label in range(classes):
                histogram[slot, label] -= histograms[top, slot, label]
    return size


@kernel
def choose_leaves(
    firsts: Ints,
    losses: Floats,
    fees: Floats,
    prices: Floats,
    least: Floats,
    spans: Array,
    leaves: Ints,
) -> float:
    """Prune to the least sum of the leaves' losses, the tests' fees and ``prices[leaves - 1]``.

    Gives that sum, and writes how many leaves each node that is kept has under it. On the way,
    ``least[spans[i, 0] + k]`` is the least loss of node ``i`` with ``k + 1`` leaves.
    """
    used = 0
    for node in range(len(firsts) - 1, -1, -1):
        first, length = firsts[node], 1
        least[used] = losses[node]
        if first:
            length = min(spans[first, 1] + spans[first + 1, 1], len(prices))
            for at in range(1, length):
                least[used + at] = np.inf
            for one in range(spans[first, 1]):
                for other in range(min(spans[first + 1, 1], length - 1 - one)):
                    both = least[spans[first, 0] + one] + least[spans[first + 1, 0] + other]
                    at = used + one + other + 1
                    least[at] = min(least[at], both + fees[node])
        spans[node, 0], spans[node, 1], leaves[node] = used, length, 0
        used += length
    best = np.inf
    for at in range(spans[0, 1]):
        if least[spans[0, 0] + at] + prices[at] < best:
            best, leaves[0] = least[spans[0, 0] + at] + prices[at], at + 1
    for node in range(len(firsts)):
        first, wanted = firsts[node], leaves[node]
        for one in range(max(wanted - 1 - spans[first + 1, 1], 0) if wanted > 1 else 0, wanted - 1):
            both = least[spans[first, 0] + one] + least[spans[first + 1, 0] + wanted - 2 - one]
            if both + fees[node] == least[spans[node, 0] + wanted - 1]:
                leaves[first], leaves[first + 1] = one + 1, wanted - 1 - one
                break
    return best
