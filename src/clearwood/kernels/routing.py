"""Sending rows down a tree."""

from typing import Any

import numpy as np

from clearwood.arrays import Array, Floats, Ints
from clearwood.kernels.compile import inlined, int64, kernel, unsigned
from clearwood.kernels.nodes import (
    BLEND,
    CUTS,
    LEAF,
    LINEAR,
    MISSING,
    SUBSET,
    Cells,
    branch_of,
    cell,
)

# One more kind of node, whose numbers are each level's branch. Only an edit makes it, so the
# kernels that grow and prune trees need not know it.
GROUPS = LINEAR + 1

# The commonest tests in 16 bytes, to be taken with no jump that depends on the row. ``levels``
# shares the threshold's bytes: it has a bit for each level code that goes right.
STEP = np.dtype(
    {
        "names": ["threshold", "levels", "first", "flags"],
        "formats": ["f8", "i8", "u4", "u4"],
        "offsets": [0, 0, 8, 12],
    }
)
# The lowest flag says that a missing value goes right, and _KNOWN_ONLY that it takes no step. The
# column is above the flags.
_BY_LEVEL, _UNFINISHED, _KNOWN_ONLY, _FLAG_BITS = 2, 4, 8, 4
# A leaf of one class adds its code to these bits. As a threshold they are NaN, which none exceeds.
_SOLE_CLASS = 0x7FF8 << 48
_LANES = 8  # rows that go down together, so that their waits for memory overlap
SPARE_ENDS = _LANES
# What a step takes care of. As plain ints, each would have its functions compiled afresh.
_CUTS_ONLY, _MISSING_TOO, _LEVELS_TOO = map(int64, range(3))


@kernel
def pack_steps(nodes: Array, pool: Floats, counts: Floats, levels: Ints, steps: Array) -> bool:
    """A leaf, or a test that does not fit a step, leads to itself. True if any goes by level."""
    by_level = False
    for index in range(len(nodes)):
        node, step = nodes[index], steps[index]
        fits = node.kind in (CUTS, MISSING) or (node.kind == SUBSET and levels[node.column] <= 64)
        step.threshold, step.first = np.inf, index
        step.flags = 0 if node.kind == LEAF else _UNFINISHED
        present, sole = 0, 0
        for label in range(counts.shape[1] if node.kind == LEAF else 0):
            present += counts[index, label] > 0
            sole += label * (counts[index, label] > 0)
        if present == 1:
            step.levels = _SOLE_CLASS + sole
        if not fits or node.branches != 2 or node.missing == BLEND:
            continue
        step.first, step.flags = node.first, node.column << _FLAG_BITS | node.missing
        if node.kind == CUTS:
            step.threshold = pool[node.start]
        elif node.kind == SUBSET:
            step.levels, step.flags, by_level = -1, step.flags | _BY_LEVEL, True
            for at in range(node.start, node.stop):
                step.levels &= ~(1 << int(pool[at]))
    for index in range(len(nodes)):  # "is known" and then a cut of that column make one step
        node, step = nodes[index], steps[index]
        below = nodes[node.first]
        cuts = node.kind == MISSING and below.kind == CUTS and below.column == node.column
        if cuts and steps[node.first].flags != _UNFINISHED:
            step.threshold, step.first = pool[below.start], below.first
            step.flags |= _KNOWN_ONLY
    return by_level


@inlined
def _step(steps: Array, care: int, cells: Cells, row: int, index: int) -> tuple[int, float]:
    """The next node, and the value that was tested."""
    step = steps[unsigned(index)]
    flags = int64(step.flags)
    value = cell(cells, row, flags >> _FLAG_BITS)
    absent, right = int64(np.isnan(value) & (care > _CUTS_ONLY)), int64(value > step.threshold)
    if care == _LEVELS_TOO:
        code = int64(np.float64(value + 2.0**52).view(np.int64)) & 63  # safe for any value
        right ^= (right ^ step.levels >> code & ~absent) & flags >> 1 & 1
    if flags & _KNOWN_ONLY and absent:
        return index, value
    return int64(step.first) + (right | absent & flags), value


@inlined
def _descend_together(steps: Array, care: int, cells: Cells, rows: Ints, lanes: Array) -> bool:
    """Take up to _LANES rows as far as the steps go. False if a value may have been missing.

    Named lanes stay in registers.
    """
    last = len(rows) - 1
    r0, r1, r2, r3 = rows[0], rows[min(1, last)], rows[min(2, last)], rows[min(3, last)]
    r4, r5, r6, r7 = rows[min(4, last)], rows[min(5, last)], rows[min(6, last)], rows[last]
    a = b = c = d = e = f = g = h = int64(0)
    before, tested = -1, 0.0
    while a + b + c + d + e + f + g + h != before:  # a child's index is higher than its parent's
        before = a + b + c + d + e + f + g + h
        a, s = _step(steps, care, cells, r0, a)
        b, t = _step(steps, care, cells, r1, b)
        c, u = _step(steps, care, cells, r2, c)
        d, v = _step(steps, care, cells, r3, d)
        e, w = _step(steps, care, cells, r4, e)
        f, x = _step(steps, care, cells, r5, f)
        g, y = _step(steps, care, cells, r6, g)
        h, z = _step(steps, care, cells, r7, h)
        tested += s + t + u + v + w + x + y + z
    lanes[0], lanes[1], lanes[2], lanes[3] = a, b, c, d
    lanes[4], lanes[5], lanes[6], lanes[7] = e, f, g, h
    return not np.isnan(tested)


@inlined
def branch_taken(node: Any, pool: Floats, cells: Cells, row: int) -> int:
    """As ``branch_of``, for a node of any kind."""
    if node.kind != GROUPS:
        return branch_of(node, pool, cells, row)
    code = cell(cells, row, int64(node.column))
    return int(node.missing) if np.isnan(code) else int(pool[node.start + int(code)])


@inlined
def _descend(nodes: Array, pool: Floats, cells: Cells, row: int, index: int) -> int:
    """Follow one row to a leaf, or to a node that blends it."""
    while nodes[index].kind != LEAF:
        node = nodes[index]
        branch = branch_taken(node, pool, cells, row)
        if branch == BLEND:
            break
        index = node.first + branch
    return index


@kernel
def route(
    nodes: Array, steps: Array, by_level: bool, pool: Floats, cells: Cells, rows: Ints, ends: Ints
) -> int:
    """Write the node at which each row's single path ends. Returns how many are not leaves.

    ``ends`` needs SPARE_ENDS more places than there are rows.
    """
    blended, complete = 0, not by_level
    for start in range(0, len(rows), _LANES):
        together, lanes = rows[start : start + _LANES], ends[start:]
        # Each call is compiled for its constant. The quickest serves until a value is missing.
        if complete:
            complete = _descend_together(steps, _CUTS_ONLY, cells, together, lanes)
        if by_level:
            _descend_together(steps, _LEVELS_TOO, cells, together, lanes)
        elif not complete:
            _descend_together(steps, _MISSING_TOO, cells, together, lanes)
        for at in range(start, start + len(together)):
            if steps[unsigned(ends[at])].flags:
                ends[at] = _descend(nodes, pool, cells, rows[at], int64(ends[at]))
                blended += nodes[ends[at]].kind != LEAF
    return blended


@kernel
def add_shares(steps: Array, counts: Floats, ends: Ints, vote: float, sums: Floats) -> bool:
    """Add ``vote`` times the class shares of each row's leaf. False if some leaf was empty."""
    whole = True
    for at in range(len(ends)):
        index = unsigned(ends[at])
        if steps[index].levels >= _SOLE_CLASS:
            sums[at, unsigned(steps[index].levels - _SOLE_CLASS)] += vote
            continue
        weight = 0.0
        for label in range(counts.shape[1]):
            weight += counts[index, label]
        for label in range(counts.shape[1] if weight > 0 else 0):
            sums[at, label] += vote * (counts[index, label] / weight)
        whole &= weight > 0
    return whole


@inlined
def _leaves(
    nodes: Array, pool: Floats, weights: Floats, cells: Cells, row: int, ends: Ints, parts: Floats
) -> int:
    """Follow every path of a row, each branch taking its share of the training ``weights``.

    Writes each leaf and the fraction that reaches it, and returns how many. Both arrays have a
    place for each node; the paths still to follow wait at their far end.
    """
    found, top = 0, len(ends) - 1
    ends[top], parts[top] = 0, 1.0
    while top < len(ends):
        index, fraction = _descend(nodes, pool, cells, row, int64(ends[top])), parts[top]
        top += 1
        for child in range(nodes[index].first, nodes[index].first + nodes[index].branches):
            if weights[child] > 0:
                top -= 1
                ends[top], parts[top] = child, fraction * weights[child] / weights[index]
        if nodes[index].kind == LEAF:
            ends[found], parts[found] = index, fraction
            found += 1
    return found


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
    ends: Ints,
    fractions: Floats,
) -> None:
    """At each leaf that a row reaches, add its fraction of the leaf's vector to the row's.

    Without ``to_rows``, add the row's to the leaf's. The last two are scratch by node.
    """
    for at in range(len(rows)):
        for end in range(_leaves(nodes, pool, node_weights, cells, rows[at], ends, fractions)):
            for part in range(by_row.shape[1]):
                if to_rows:
                    by_row[at, part] += fractions[end] * by_node[ends[end], part]
                else:
                    by_node[ends[end], part] += fractions[end] * by_row[at, part]


@kernel
def list_blended(
    nodes: Array,
    pool: Floats,
    node_weights: Floats,
    cells: Cells,
    rows: Ints,
    numbers: Ints,
    found: Floats,
    ends: Ints,
    fractions: Floats,
) -> int:
    """Count the arrivals of rows at leaves whose ``numbers`` are not negative.

    As far as ``found`` has room, each writes its row, that number and its fraction.
    """
    count = 0
    for row in rows:
        for end in range(_leaves(nodes, pool, node_weights, cells, row, ends, fractions)):
            if count < len(found):
                found[count, 0], found[count, 1] = row, numbers[ends[end]]
                found[count, 2] = fractions[end]
            count += numbers[ends[end]] >= 0
    return count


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
