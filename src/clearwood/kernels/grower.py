"""Growing one tree, depth first: choose the next open node's test, apply it, and repeat.

The kernel allocates nothing and holds no lock. When an array is too small it returns, and carries
on where it was once the caller has enlarged that array. It also returns now and then so that Ctrl-C
is heard, and, if asked, between choosing a test and applying it.
"""

from typing import Any, NamedTuple

import numpy as np

from clearwood.arrays import Array, Bools, Floats, Ints
from clearwood.kernels.compile import inlined, int64, kernel, unsigned
from clearwood.kernels.histogram import Counter, add_node
from clearwood.kernels.impurity import ERROR, GINI, Criterion, weight_of
from clearwood.kernels.lanes import Lanes
from clearwood.kernels.nodes import BLEND, CUTS, EACH, LEAF, LINEAR
from clearwood.kernels.partition import (
    Buffers,
    RowStack,
    branches_by_code,
    branches_by_rank,
    partition_in_many,
    partition_in_two,
    partition_lists,
)
from clearwood.kernels.search import Columns, Exact, Node, Search, best_test
from clearwood.kernels.splitting import NONE_MISSING

# Why the kernel returned: it has finished, paused, chosen a test, or needs room for more of these.
DONE, PAUSED, CHOSEN, NODES, POOL, OPEN, ROWS = range(7)
_CELLS_PER_CALL = 50_000_000

USED = np.dtype([("nodes", "i8"), ("pool", "i8"), ("open", "i8"), ("chosen", "?")], align=True)
# A node yet to be split: its rows on the stack, and the length of its histogram, or 0 for none.
OPEN_NODE = np.dtype([(name, "i8") for name in ("index", "start", "stop", "depth", "cells")])


class Limits(NamedTuple):
    measure: int
    min_weight: float  # in a leaf
    depth: int
    gain: float  # that a test must reach, times weight
    errors: float  # that a node must exceed to be split
    logs: Floats


class GrowingTree(NamedTuple):
    """The tree so far, laid out as in :mod:`clearwood.kernels.nodes`, but with keys for values."""

    nodes: Array
    counts: Floats
    rows: Floats
    gains: Floats
    pool: Floats  # for a cut, the highest key below it
    uppers: Ints  # and the lowest above it
    open: Array  # a stack of OPEN_NODE
    constant: Bools  # by open node and column
    histograms: Floats  # by open node, if they are kept. Weights must then add up without rounding
    used: Array  # one USED: how much of each is in use, and whether the top node has its test


def pays_to_keep(rows: int, columns: int, cells: int) -> bool:
    """Whether a node's children are found sooner from its histogram than from their rows alone."""
    return rows * columns > 2 * cells


_pays_to_keep = inlined(pays_to_keep)


@kernel
def grow(
    columns: Columns,
    search: Search,
    exact: Exact | None,
    lanes: Lanes | None,
    limits: Limits,
    stack: RowStack,
    buffers: Buffers,
    classes: Ints,
    tree: GrowingTree,
    floor: int,
    halt: bool,
) -> tuple[int, int]:
    """Split open nodes until ``floor`` are left or, with ``halt``, until one more has its test.

    Returns why it stopped, and any room that it needs. ``classes`` is scratch, two for each class.
    """
    used, spare, cells = tree.used[0], buffers.aside.labels, 0
    while used.open > floor:
        if cells > _CELLS_PER_CALL:
            return PAUSED, 0
        top = used.open - 1
        cells += (tree.open[top].stop - tree.open[top].start) * search.tries
        if used.chosen:
            lacking, room = _apply(columns, search.counter, exact, limits, stack, buffers, tree)
            if room:
                return lacking, room
        elif used.pool + len(search.column.marks) > len(tree.pool):
            return POOL, used.pool + len(search.column.marks)
        elif _choose(columns, search, exact, lanes, limits, stack, spare, classes, tree):
            used.chosen = True
            if halt:
                return CHOSEN, 0
        else:
            used.open = top
    return DONE, 0


@inlined
def _choose(
    columns: Columns,
    search: Search,
    exact: Exact | None,
    lanes: Lanes | None,
    limits: Limits,
    stack: RowStack,
    spare: Ints,
    classes: Ints,
    tree: GrowingTree,
) -> bool:
    """Give the top open node its best test, if it has one that gains enough."""
    top, pool = tree.used[0].open - 1, tree.used[0].pool
    index, start, stop = tree.open[top].index, tree.open[top].start, tree.open[top].stop
    histogram, weights = tree.histograms[top, : tree.open[top].cells], stack.weights[start:stop]
    labels = stack.labels[start : stop if _has_lists(exact) or not len(histogram) else start]
    present, labels = _present(tree.counts[index], labels, spare, classes, search.column.total)
    _sign_weights(exact, present, labels, weights)
    constant, positive = tree.constant[top], search.policy.positive
    place = (
        classes[search.policy.all_classes + positive] if tree.counts[index, positive] > 0 else -1
    )
    node = Node(
        stack.ids[start:stop],
        labels,
        weights,
        start,
        constant,
        classes[:present],
        int64(place),
        histogram,
    )

    weight = weight_of(search.column.total, present)
    tolerance = weight * (1e-6 if search.policy.c45 else 1e-11)
    least = max(limits.min_weight, weight * 1e-10)  # a lighter side's score is all rounding
    measure, gain, marks, uppers = limits.measure, 0.0, tree.pool[pool:], tree.uppers[pool:]
    while True:
        criterion = Criterion(measure, present, least, tolerance, limits.logs)
        column, split = best_test(columns, search, exact, lanes, criterion, node, marks, uppers)
        gain = split.gain if measure == limits.measure else gain
        if column < 0 or gain < limits.gain - tolerance:
            return False
        if measure != ERROR or gain > tolerance:
            break
        measure = GINI  # no test lowers the error, so let a finer measure choose among them
    test = tree.nodes[index]
    test.kind, test.column, test.missing = split.kind, column, split.missing
    test.start, test.stop = pool, pool + split.marks
    test.branches = split.marks + 1 if split.kind == CUTS else 2
    if split.kind == EACH:
        test.branches = columns.starts[column + 1] - columns.starts[column] - 1
    tree.gains[index] = gain
    return True


@inlined
def _present(
    counts: Floats, labels: Ints, spare: Ints, classes: Ints, total: Floats
) -> tuple[int, Ints]:
    """List and renumber the classes that are present: deep in a tree they are few."""
    present, numbers = 0, classes[len(counts) :]
    for label in range(len(counts)):
        numbers[label], classes[present], total[present] = present, label, counts[label]
        present += counts[label] > 0
    if present == len(counts):
        return present, labels
    for at in range(len(labels)):
        spare[at] = numbers[unsigned(labels[at])]
    return present, spare[: len(labels)]


@inlined
def _has_lists(exact: Exact | None) -> bool:
    if exact is None:
        return False
    return bool(exact.lists.shape[1] > 0)


@inlined
def _sign_weights(exact: Exact | None, classes: int, labels: Ints, weights: Floats) -> None:
    if exact is None:
        return
    for at in range(len(labels) if classes == 2 and exact.lists.shape[1] else 0):
        exact.signed[at] = weights[at] if labels[at] else -weights[at]


@inlined
def _apply(
    columns: Columns,
    counter: Counter,
    exact: Exact | None,
    limits: Limits,
    stack: RowStack,
    buffers: Buffers,
    tree: GrowingTree,
) -> tuple[int, int]:
    """Split the top open node by its test; or else return what needs room, and how much."""
    used = tree.used[0]
    top, first = used.open - 1, used.nodes
    test, start, depth = (
        tree.nodes[tree.open[top].index],
        tree.open[top].start,
        tree.open[top].depth,
    )
    size, ways, constant = tree.open[top].stop - start, int64(test.branches), tree.constant[top]
    if first + ways > len(tree.nodes):
        return NODES, first + ways
    if top + ways > len(tree.open):
        return OPEN, top + ways

    branches, place = buffers.branches[:size], columns.lists[test.column]
    if test.kind != LINEAR:  # for that kind, the caller has written the branches
        if place < 0:
            codes = columns.codes[test.column]
            test.saw_missing = (
                branches_by_code(codes, stack.ids[start:], test, tree.pool, branches) > 0
            )
        else:
            test.saw_missing = branches_by_rank(exact, place, start, test, tree.pool, branches) > 0
    counts = tree.counts[first : first + ways]
    for branch in range(ways):
        for label in range(counts.shape[1]):
            counts[branch, label] = 0.0
    many = ways > 2 or (test.saw_missing and test.missing == BLEND)
    if not many:
        partition_in_two(stack, buffers, start, size, counts)
    elif partition_in_many(exact, stack, buffers, start, size, counts) > len(stack.ids):
        return ROWS, buffers.offsets[ways]

    test.first, used.nodes, used.pool, used.chosen = first, first + ways, test.stop, False
    constant[test.column] |= test.kind == EACH
    cells = tree.open[top].cells if _pays_to_keep(size, len(constant), tree.open[top].cells) else 0
    used.open = _open_children(test, depth + 1, cells, buffers.offsets, limits, tree, top)
    if used.open > top:
        partition_lists(exact, columns.lists, constant, buffers, size, ways * many)
        if cells:
            first_opens = tree.open[top].index == first
            _subtract(columns, counter, stack, buffers.offsets, first_opens, tree.histograms[top:])
    return DONE, 0


@inlined
def _open_children(
    test: Any, depth: int, cells: int, offsets: Array, limits: Limits, tree: GrowingTree, top: int
) -> int:
    """Make the children leaves, and stack those that may be split. Returns the open nodes."""
    opened, heaviest, most = top, 0, 0.0
    for branch in range(test.branches):
        index = test.first + branch
        child = tree.nodes[index]
        child.kind, child.saw_missing, child.column, child.missing = LEAF, 0, 0, 0
        child.first, child.branches, child.start, child.stop = 0, 0, 0, 0
        tree.rows[index], tree.gains[index] = offsets[branch + 1] - offsets[branch], 0.0
        weight, largest = 0.0, 0.0
        for label in range(tree.counts.shape[1]):
            count = tree.counts[index, label]
            weight, largest = weight + count, max(largest, count)
        if weight > most * (1 + 1e-9):
            heaviest, most = branch, weight
        mixed = weight - largest > limits.errors
        if mixed and depth < limits.depth and weight >= 2 * limits.min_weight:
            entry = tree.open[opened]
            entry.index, entry.depth, entry.cells = index, depth, cells
            entry.start, entry.stop = offsets[branch], offsets[branch + 1]
            for column in range(tree.constant.shape[1] if opened > top else 0):
                tree.constant[opened, column] = tree.constant[top, column]
            opened += 1
    if test.missing == NONE_MISSING:
        test.missing = heaviest
    return opened


@inlined
def _subtract(
    columns: Columns,
    counter: Counter,
    stack: RowStack,
    offsets: Array,
    first_opens: bool,
    histograms: Floats,
) -> None:
    """Replace a parent's ``histograms[0]`` by its children's, the first open child's first.

    Only the smaller child is added up: the larger has what the parent has left.
    """
    smaller = int64(offsets[2] - offsets[1] < offsets[1] - offsets[0])
    start, stop, parent, added = (
        offsets[smaller],
        offsets[smaller + 1],
        histograms[0],
        histograms[1],
    )
    for cell in range(len(added)):
        added[cell] = 0.0
    ids, labels, weights = (
        stack.ids[start:stop],
        stack.labels[start:stop],
        stack.weights[start:stop],
    )
    add_node(columns.codes, columns.starts, ids, labels, (weights,), counter, added)
    swap = first_opens != smaller
    for cell in range(len(added)):
        small, large = added[cell], parent[cell] - added[cell]
        parent[cell], added[cell] = small if swap else large, large if swap else small
