"""The compact tree's own loops, over rows of codes."""

from typing import Any

from clearwood.arrays import Array, Bools, Floats, Ints
from clearwood.kernels.compile import inlined, int64, kernel, unsigned
from clearwood.kernels.nodes import CUTS, LEAF, SUBSET


@kernel
def add_votes(
    nodes: Array,
    pool: Floats,
    uppers: Ints,
    counts: Floats,
    codes: Array,
    rows: Ints,
    bounds: Ints,
    right: Bools,
    votes: Floats,
) -> None:
    """Add to the ``votes`` of ``rows`` their leaves' class shares, in a tree that a grower holds.

    The rows are reordered so that each node's lie together, between its two ``bounds``. That and
    ``right``, which is by code, are scratch.
    """
    bounds[0, 0], bounds[0, 1] = 0, len(rows)
    for index in range(len(nodes)):
        node, start, stop = nodes[index], int64(bounds[index, 0]), int64(bounds[index, 1])
        if node.kind == LEAF:
            weight = 0.0
            for label in range(counts.shape[1]):
                weight += counts[index, label]
            for label in range(counts.shape[1]):
                share = counts[index, label] / weight
                for at in range(start, stop if share else start):
                    votes[unsigned(rows[unsigned(at)]), label] += share
            continue
        _sides(node, pool, uppers, right)
        middle = start
        for at in range(start, stop):  # Lomuto's partition, with no jump that depends on the row
            row = rows[unsigned(at)]
            rows[unsigned(at)] = rows[unsigned(middle)]
            rows[unsigned(middle)] = row
            middle += 1 - right[codes[unsigned(node.column), unsigned(row)]]
        bounds[node.first, 0], bounds[node.first, 1] = start, middle
        bounds[node.first + 1, 0], bounds[node.first + 1, 1] = middle, stop


@inlined
def _sides(node: Any, pool: Floats, uppers: Ints, right: Bools) -> None:
    """Bins that the node had no row in are shared between the sides of a cut."""
    last = 0 if node.kind == SUBSET else len(right)
    if node.kind == CUTS:
        last = (int64(pool[node.start]) + uppers[node.start]) // 2 + 1
    for code in range(len(right)):
        right[code] = code > last
    for at in range(node.start, node.stop if node.kind == SUBSET else 0):
        right[int64(pool[at]) + 1] = False
    right[0] = node.missing
