"""Sending rows down a tree."""

import numpy as np

from clearwood.arrays import Array, Floats, Ints
from clearwood.kernels.compile import inlined, int64, kernel, unsigned
from clearwood.kernels.nodes import (
    BLEND,
    CUTS,
    LEAF,
    MISSING,
    SUBSET,
    Cells,
    branch_of,
)

# The commonest tests in 16 bytes, to be taken with no jump that depends on the row. ``levels``
# shares the threshold's bytes: it has a bit for each level code that goes right.
STEP = np.dtype(
    {
        "names": ["threshold", "levels", "first", "flags"],
        "formats": ["f8", "i8", "u4", "u4"],
        "offsets": [0, 0, 8, 12],
    }
)
_GAP_GOES_RIGHT, _BY_LEVEL, _FLAG_BITS = 1, 2, 2  # the column sits above the flags
BLOCK = 512  # rows that go down together, so that their waits for memory overlap


@kernel
def pack_steps(nodes: Array, pool: Floats, levels: Ints, steps: Array) -> None:
    """Fill the zeroed ``steps``. A leaf, or a test that does not fit one, keeps ``first`` at 0."""
    for index in range(len(nodes)):
        node, step = nodes[index], steps[index]
        if node.kind == LEAF or node.branches != 2 or node.missing == BLEND:
            continue
        flags = node.column << _FLAG_BITS | node.missing * _GAP_GOES_RIGHT
        if node.kind == CUTS:
            step.threshold = pool[node.start]
        elif node.kind == MISSING:
            step.threshold = np.inf
        elif node.kind == SUBSET and levels[node.column] <= 64:
            step.levels = -1
            for at in range(node.start, node.stop):
                step.levels &= ~(1 << int(pool[at]))
            flags |= _BY_LEVEL
        else:
            continue
        step.first, step.flags = node.first, flags


@inlined
def _hurry(steps: Array, cells: Cells, rows: Ints, ends: Ints, moving: Ints) -> None:
    """Take a block of rows as far as the steps go, one level at a time."""
    values, row_step, column_step = cells
    count = len(rows)
    for at in range(count):
        ends[at], moving[at] = 0, at
    while count and steps[0].first:
        still = 0
        for turn in range(count):
            at = unsigned(moving[turn])
            step = steps[unsigned(ends[at])]
            flags = int64(step.flags)
            value = values[unsigned(rows[at] * row_step + (flags >> _FLAG_BITS) * column_step)]
            gap = np.isnan(value)
            by_level = (flags & _BY_LEVEL) != 0
            code = int(value if by_level & ~gap else 0.0)
            right = (step.levels >> code & 1) if by_level else int64(value > step.threshold)
            child = step.first + (flags & _GAP_GOES_RIGHT if gap else right)
            ends[at] = child
            moving[unsigned(still)] = at
            still += steps[unsigned(child)].first != 0
        count = still


@inlined
def _descend(nodes: Array, pool: Floats, cells: Cells, row: int, index: int) -> int:
    """Follow one row to a leaf, or to a node that blends it."""
    while nodes[index].kind != LEAF:
        branch = branch_of(nodes[index], pool, cells, row)
        if branch == BLEND:
            break
        index = nodes[index].first + branch
    return index


@kernel
def route(
    nodes: Array, steps: Array, pool: Floats, cells: Cells, rows: Ints, ends: Ints, moving: Ints
) -> int:
    """Write the node at which each row's single path ends. Returns how many are not leaves."""
    blended = 0
    for start in range(0, len(rows), BLOCK):
        _hurry(steps, cells, rows[start : start + BLOCK], ends[start : start + BLOCK], moving)
        for at in range(start, min(start + BLOCK, len(rows))):
            ends[at] = _descend(nodes, pool, cells, rows[at], ends[at] + 0)
            blended += nodes[ends[at]].kind != LEAF
    return blended


@kernel
def blend(
    nodes: Array,
    pool: Floats,
    node_weights: Floats,
    cells: Cells,
    rows: Ints,
    by_node: Floats,
    by_row: Floats,
    to_rows: bool,
    waiting: Ints,
    fractions: Floats,
) -> None:
    """Follow every path of each row, each branch taking its share of the training weight.

    At each leaf, add that fraction of the leaf's vector to the row's, or the reverse.
    """
    for at in range(len(rows)):
        waiting[0], fractions[0], depth = 0, 1.0, 1
        while depth:
            depth -= 1
            fraction = fractions[depth]
            index = _descend(nodes, pool, cells, rows[at], waiting[depth] + 0)
            node = nodes[index]
            for child in range(node.first, node.first + node.branches):
                if node_weights[child] > 0:
                    waiting[depth] = child
                    fractions[depth] = fraction * node_weights[child] / node_weights[index]
                    depth += 1
            if node.kind == LEAF:
                for part in range(by_row.shape[1]):
                    if to_rows:
                        by_row[at, part] += fraction * by_node[index, part]
                    else:
                        by_node[index, part] += fraction * by_row[at, part]


@kernel
def sum_upwards(nodes: Array, amounts: Floats) -> None:
    """Add each node's amounts to those of all its ancestors."""
    for index in range(len(nodes) - 1, -1, -1):
        for child in range(nodes[index].first, nodes[index].first + nodes[index].branches):
            for part in range(amounts.shape[1]):
                amounts[index, part] += amounts[child, part]


@kernel
def trace(nodes: Array, parents: Ints, depths: Ints) -> None:
    """Write parents and depths into arrays of -1. A node that no path reaches keeps its -1."""
    depths[0] = 0
    for index in range(len(nodes)):
        if depths[index] >= 0:
            for child in range(nodes[index].first, nodes[index].first + nodes[index].branches):
                parents[child], depths[child] = index, depths[index] + 1
