"""Growing one tree, depth first, in a single call that holds no lock.

The kernel allocates nothing. When an array is too small it returns, and carries on where it was
once the caller has enlarged that array. It also returns now and then so that Ctrl-C is heard.
"""

from typing import Any, NamedTuple

import numpy as np

from clearwood.arrays import Array, Bools, Floats, Ints
from clearwood.kernels.bits import prefetch
from clearwood.kernels.columns import Columns, Node, Search, best_column
from clearwood.kernels.compile import inlined, int64, kernel, pasted, unsigned
from clearwood.kernels.nodes import BLEND, CUTS, EACH, LEAF, count_below
from clearwood.kernels.partition import (
    Spare,
    Stack,
    assign_branches,
    deal_lists,
    deal_many,
    deal_two,
    measure_many,
)
from clearwood.kernels.purity import ERROR, GINI
from clearwood.kernels.scans import Goal, Rows
from clearwood.kernels.sorting import LOW_HALF, row_ahead
from clearwood.kernels.splits import NO_GAPS, Bins, Policy

# ``used`` holds how much of each is in use and, in CHOSEN, whether the top node has its test yet.
NODES, POOL, OPEN, ROWS, CHOSEN = range(5)
DONE, PAUSED = -1, -2
_WORK_PER_CALL = 50_000_000  # cells


class Limits(NamedTuple):
    measure: int
    least: float  # weight in a leaf
    depth: int
    gain: float  # times weight
    logs: Floats


class Sapling(NamedTuple):
    """The tree so far."""

    nodes: Array
    counts: Floats
    rows: Floats
    gains: Floats
    pool: Floats  # a cut is kept as the values on either side of it: this, and above
    above: Floats
    open: Array  # of nodes yet to be split: index, start and stop on the stack, depth
    constant: Bools  # by open node and column
    used: Array


@kernel
def grow(
    columns: Columns,
    listed: Ints,
    search: Search,
    policy: Policy,
    limits: Limits,
    bins: Bins,
    stack: Stack,
    spare: Spare,
    renumbered: Ints,
    tree: Sapling,
) -> tuple[int, int]:
    """Returns DONE or PAUSED, or else which of NODES to ROWS needs room, and how much."""
    used, work = tree.used, 0
    while used[OPEN]:
        if work > _WORK_PER_CALL:
            return PAUSED, 0
        top = used[OPEN] - 1
        index, start, depth = tree.open[top, 0], tree.open[top, 1], tree.open[top, 3]
        size, test, constant = tree.open[top, 2] - start, tree.nodes[index], tree.constant[top]
        work += size * search.tries
        if not used[CHOSEN]:
            classes, rows = _gather(tree.counts[index], stack, start, size, spare, renumbered, bins)
            node = Node(stack.ids[start : start + size], rows, stack.lists, start, constant)
            if not _choose(columns, search, policy, limits, bins, node, classes, tree, index):
                used[OPEN] = top
                continue
            used[CHOSEN] = 1

        branches, first = int64(test.branches), used[NODES]
        if first + branches > len(tree.nodes):
            return NODES, first + branches
        if test.stop > len(tree.pool):
            return POOL, int64(test.stop)
        if top + branches > len(tree.open):
            return OPEN, top + branches
        test.gaps = (
            assign_branches(columns, test, search.marks, stack, start, spare.branches[:size]) > 0
        )
        ways = branches if branches > 2 or (test.gaps and test.missing == BLEND) else 0
        if ways and measure_many(stack, spare, start, size, branches) > len(stack.ids):
            return ROWS, spare.offsets[branches]

        _record_test(columns, search, stack, start, size, test, tree)
        counts = tree.counts[first : first + branches]
        for branch in range(branches):
            for label in range(counts.shape[1]):
                counts[branch, label] = 0.0
        if ways:
            deal_many(stack, spare, start, size, counts)
        else:
            deal_two(stack, spare, start, size, counts)
        test.first, used[NODES], used[POOL], used[CHOSEN] = first, first + branches, test.stop, 0
        constant[test.column] |= test.kind == EACH
        used[OPEN] = _open_children(test, depth + 1, spare.offsets, policy, limits, tree, top)
        if used[OPEN] > top:
            deal_lists(listed, constant, stack, spare, start, size, ways)
    return DONE, 0


@inlined
def _gather(
    counts: Floats, stack: Stack, start: int, size: int, spare: Spare, renumbered: Ints, bins: Bins
) -> tuple[int, Rows]:
    """Number only the classes that are present: deep in a tree they are few."""
    classes = 0
    for label in range(len(counts)):
        renumbered[label], bins.total[classes] = classes, counts[label]
        classes += counts[label] > 0
    labels, weights = stack.labels[start : start + size], stack.weights[start : start + size]
    if classes < len(counts):
        for at in range(size):
            spare.labels[at] = renumbered[unsigned(labels[at])]
        labels = spare.labels[:size]
    if classes == 2 and stack.lists.shape[1]:
        for at in range(size):
            spare.weights[at] = weights[at] if labels[at] else -weights[at]
    return classes, Rows(labels, weights, spare.weights)


@pasted
def _choose(
    columns: Columns,
    search: Search,
    policy: Policy,
    limits: Limits,
    bins: Bins,
    node: Node,
    classes: int,
    tree: Sapling,
    index: int,
) -> bool:
    """Give the node its best test, if it has one that gains enough."""
    weight = 0.0
    for label in range(classes):
        weight += bins.total[label]
    tolerance = weight * (1e-6 if policy.c45 else 1e-11)
    least = max(limits.least, weight * 1e-10)  # a lighter side's score is all rounding
    measure, gain = limits.measure, 0.0
    while True:
        goal = Goal(measure, classes, least, tolerance, limits.logs)
        column, split = best_column(columns, search, policy, goal, bins, node)
        gain = split.gain if measure == limits.measure else gain
        if column < 0 or gain < limits.gain - tolerance:
            return False
        if measure != ERROR or gain > tolerance:
            break
        measure = GINI  # no test lowers the error, so let a finer measure choose among them
    test = tree.nodes[index]
    test.kind, test.column, test.missing = split.kind, column, split.missing
    test.start, test.stop = tree.used[POOL], tree.used[POOL] + split.marks
    test.branches = split.marks + 1 if split.kind == CUTS else 2
    if split.kind == EACH:
        test.branches = columns.keys[column]
    tree.gains[index] = gain
    return True


@inlined
def _record_test(
    columns: Columns, search: Search, stack: Stack, start: int, size: int, test: Any, tree: Sapling
) -> None:
    """Turn the test's keys into values."""
    place = columns.places[test.column]
    values, row_step, column_step = columns.cells
    for at in range(test.stop - test.start):
        low, high = float(search.marks[at]), np.nan
        if test.kind == CUTS and place >= 0:
            low = columns.highest[place, search.marks[at]]
            high = columns.lowest[place, search.uppers[at]]
        elif test.kind == CUTS:
            entries = stack.lists[~place, start : start + size]
            cut = count_below(entries, 0, size, int64(search.uppers[at]) << 32)
            column = test.column * column_step
            low = values[stack.ids[start + (entries[cut - 1] & LOW_HALF)] * row_step + column]
            high = values[stack.ids[start + (entries[cut] & LOW_HALF)] * row_step + column]
        tree.pool[test.start + at], tree.above[test.start + at] = low, high


@inlined
def _open_children(
    test: Any, depth: int, offsets: Array, policy: Policy, limits: Limits, tree: Sapling, top: int
) -> int:
    """Make the children leaves, and stack those that may be split. Returns the open nodes."""
    opened, heaviest, most = top, 0, 0.0
    for branch in range(test.branches):
        index = test.first + branch
        child = tree.nodes[index]
        child.kind, child.gaps, child.column, child.missing = LEAF, 0, 0, 0
        child.first, child.branches, child.start, child.stop = 0, 0, 0, 0
        tree.rows[index], tree.gains[index] = offsets[branch + 1] - offsets[branch], 0.0
        weight, largest = 0.0, 0.0
        for count in tree.counts[index]:
            weight, largest = weight + count, max(largest, count)
        if weight > most * (1 + 1e-9):
            heaviest, most = branch, weight
        mixed = weight - largest > (1e-6 if policy.c45 else 0.0)
        if mixed and depth < limits.depth and weight >= 2 * limits.least:
            tree.open[opened, 0], tree.open[opened, 3] = index, depth
            tree.open[opened, 1], tree.open[opened, 2] = offsets[branch], offsets[branch + 1]
            for column in range(tree.constant.shape[1] if opened > top else 0):
                tree.constant[opened, column] = tree.constant[top, column]
            opened += 1
    if test.missing == NO_GAPS:
        test.missing = heaviest
    return opened


@kernel
def narrow_list(whole: Array, positions: Ints, entries: Array) -> None:
    """From a table's sorted list, a sample's. A row outside it has the position -1."""
    count = 0
    for at in range(len(whole)):
        prefetch(positions, row_ahead(whole, at))
        entry = whole[at]
        position = positions[unsigned(entry & LOW_HALF)]
        entries[unsigned(count)] = entry & ~LOW_HALF | position
        count += position >= 0
