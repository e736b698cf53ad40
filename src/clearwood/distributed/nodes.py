"""A tree while it grows on the client: its nodes, the ways to them, and the model they make."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from clearwood.arrays import Array, Floats, Ints
from clearwood.data.binning import Bins
from clearwood.kernels.nodes import CUTS, LEAF, NODE
from clearwood.learners.trees.keyed import Test
from clearwood.learners.trees.thresholds import midpoints
from clearwood.models.tree.model import Tree


@dataclass(eq=False)
class ClientNode:
    """It is open until its histogram has been searched, or it has been handed to a worker."""

    counts: Floats
    rows: float
    open: bool
    depth: int = 0
    parent: "ClientNode | None" = None
    spent: tuple[int, ...] = ()  # columns that gave a branch per level above
    test: Test | None = None
    children: list["ClientNode"] = field(default_factory=list)
    subtree: Tree | None = None  # in place of a test, where a worker grew all that is below
    histogram: Floats | None = None  # kept only until its children have theirs

    def walk(self) -> Iterator["ClientNode"]:
        """This node and those below, in the order in which growth in memory splits them."""
        waiting = [self]
        while waiting:
            yield (node := waiting.pop())
            waiting += node.children


class Paths(NamedTuple):
    """As much of a tree as leads to some wanted nodes, with keys for values."""

    nodes: Array
    pool: Floats
    weights: Floats  # by node
    numbers: Ints  # by node: which of the wanted ones it is, or -1
    levels: Ints  # by column
    wanted: int


def paths_to(wanted: Sequence[ClientNode], levels: Ints) -> Paths:
    above: set[ClientNode] = set()
    for root in wanted:
        while root.parent is not None and root.parent not in above:
            above.add(root := root.parent)
    while root.parent is not None:
        root = root.parent
    kept, pool = [root], list[float]()
    nodes = np.zeros(1 + sum(len(node.children) for node in above), NODE)
    for index, node in enumerate(kept):
        if node.test is not None and node in above:
            nodes[index] = node.test.record(len(kept), len(pool))
            kept += node.children
            pool += node.test.marks
    places = {node: number for number, node in enumerate(wanted)}
    numbers = np.array([places.get(node, -1) for node in kept], np.int32)
    weights = np.array([node.counts for node in kept]).sum(axis=1)
    return Paths(nodes, np.array(pool, float), weights, numbers, levels, len(wanted))


def assemble(
    root: ClientNode, bins: Bins, by_entropy: bool
) -> tuple[Tree, Floats, dict[ClientNode, int]]:
    """The tree so far, each node's gain, and each node's index.

    Nodes are numbered as growth in memory numbers them, which settles ties in best-first order.
    """
    walked = list(root.walk())
    size = len(walked) + sum(len(node.subtree.nodes) - 1 for node in walked if node.subtree)
    nodes, counts = np.zeros(size, NODE), np.empty((size, len(root.counts)))
    rows, gains = np.zeros((2, size))
    pool, indexes, free = list[float](), {root: 0}, 1
    cuts: list[tuple[int, int, float, int]] = []  # place in the pool, column, and the two keys
    for node in walked:
        index, test, subtree = indexes[node], node.test, node.subtree
        counts[index], rows[index] = node.counts, node.rows
        if test is not None:
            nodes[index], gains[index] = test.record(free, len(pool)), test.gain
            indexes.update(zip(node.children, range(free, free + test.ways), strict=True))
            for at in range(len(test.marks) if test.kind == CUTS else 0):
                cuts.append((len(pool) + at, test.column, test.marks[at], test.uppers[at]))
            pool += test.marks
            free += test.ways
        elif subtree is not None:
            moved, stop = subtree.nodes.copy(), free + len(subtree.nodes) - 1
            for name, offset in ("first", free - 1), ("start", len(pool)), ("stop", len(pool)):
                moved[name][moved["kind"] != LEAF] += offset
            nodes[index], nodes[free:stop] = moved[0], moved[1:]
            counts[free:stop], rows[free:stop] = subtree.counts[1:], subtree.rows[1:]
            pool += subtree.pool.tolist()
            free = stop
    numbers, (places, columns, *keys) = np.array(pool), np.array(cuts, np.int64).reshape(-1, 4).T
    low, high = bins.around(columns, np.array(keys))
    numbers[places] = midpoints(low, high, bins.schema.is_date[columns])
    tree = Tree(
        schema=bins.schema,
        nodes=nodes,
        pool=numbers,
        counts=counts,
        rows=rows,
        by_entropy=by_entropy,
    )
    return tree, gains, indexes
