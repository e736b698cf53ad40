"""A tree while it grows on the client: its nodes, the ways to them, and the model they make."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from clearwood.arrays import Array, Floats, Ints
from clearwood.data.schema import Schema
from clearwood.kernels.nodes import BLEND, LEAF, NODE
from clearwood.kernels.shards import BLENDED, DROPPED, Paths
from clearwood.models.tree import Tree


@dataclass(frozen=True, eq=False)
class Fork:
    """A node's test."""

    kind: int
    column: int
    numbers: Floats  # its part of the tree's pool
    branches: Array  # by code; that of the code 0, a gap, may be BLEND
    shares: Floats  # of the known weight, by branch
    gaps: bool
    gain: float


@dataclass(eq=False)
class Bud:
    """A node. It is open until its histogram has been searched, or it has been handed over."""

    counts: Floats
    rows: float
    open: bool
    depth: int = 0
    parent: "Bud | None" = None
    spent: tuple[int, ...] = ()  # columns that gave a branch per level above
    fork: Fork | None = None
    children: list["Bud"] = field(default_factory=list)
    subtree: Tree | None = None  # in place of a fork, where a worker grew all that is below
    histogram: Floats | None = None  # kept only until its children have theirs

    def walk(self) -> Iterator["Bud"]:
        """This node and those below, in the order in which growth in memory splits them."""
        waiting = [self]
        while waiting:
            yield (bud := waiting.pop())
            waiting += bud.children


def paths_to(wanted: Sequence[Bud]) -> Paths:
    numbers = {bud: number for number, bud in enumerate(wanted)}
    root = 0
    for bud in wanted:
        while bud.parent is not None and bud.parent not in numbers:
            bud = bud.parent
            numbers[bud] = len(numbers)
        root = numbers[bud] if bud.parent is None else root
    columns, starts, fork_starts = np.zeros((3, len(numbers) + 1), np.int32)
    moves: list[Ints] = [np.empty(0, np.int32)]
    forks: list[int] = []
    shares: list[float] = []
    for bud, number in list(numbers.items())[len(wanted) :]:
        assert bud.fork is not None
        targets = [numbers.get(child, DROPPED) for child in bud.children]
        moves.append(np.array([*targets, BLENDED], np.int32)[bud.fork.branches])  # BLEND is -1
        if bud.fork.gaps and bud.fork.branches[0] == BLEND:
            taken = np.flatnonzero((np.array(targets) != DROPPED) & (bud.fork.shares > 0))
            forks += [targets[branch] for branch in taken]
            shares += bud.fork.shares[taken].tolist()
        columns[number], fork_starts[number + 1] = bud.fork.column, len(forks)
        starts[number + 1] = starts[number] + len(moves[-1])
    forked = fork_starts, np.array(forks, np.int32), np.array(shares, np.float64)
    return Paths(len(wanted), root, columns, starts, np.concatenate(moves), *forked)


def assemble(root: Bud, schema: Schema, by_entropy: bool) -> tuple[Tree, Floats, dict[Bud, int]]:
    """The tree so far, each node's gain, and each bud's index.

    Nodes are numbered as growth in memory numbers them, which settles ties in best-first order.
    """
    buds = list(root.walk())
    size = len(buds) + sum(len(bud.subtree.nodes) - 1 for bud in buds if bud.subtree is not None)
    nodes, counts = np.zeros(size, NODE), np.empty((size, len(root.counts)))
    rows, gains = np.zeros((2, size))
    pool, indexes, free, start = [np.empty(0)], {root: 0}, 1, 0
    for bud in buds:
        index, fork, subtree = indexes[bud], bud.fork, bud.subtree
        counts[index], rows[index] = bud.counts, bud.rows
        if fork is not None:
            branches, stop = len(bud.children), start + len(fork.numbers)
            missing, gains[index] = fork.branches[0], fork.gain
            nodes[index] = fork.column, free, branches, missing, start, stop, fork.kind, fork.gaps
            indexes.update(zip(bud.children, range(free, free + branches), strict=True))
            pool.append(fork.numbers)
            free, start = free + branches, stop
        elif subtree is not None:
            moved, stop = subtree.nodes.copy(), free + len(subtree.nodes) - 1
            for name, offset in ("first", free - 1), ("start", start), ("stop", start):
                moved[name][moved["kind"] != LEAF] += offset
            nodes[index], nodes[free:stop] = moved[0], moved[1:]
            counts[free:stop], rows[free:stop] = subtree.counts[1:], subtree.rows[1:]
            pool.append(subtree.pool)
            free, start = stop, start + len(subtree.pool)
    parts = {"nodes": nodes, "pool": np.concatenate(pool), "counts": counts, "rows": rows}
    return Tree(schema=schema, by_entropy=by_entropy, **parts), gains, indexes  # type: ignore[arg-type]
