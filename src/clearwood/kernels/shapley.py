"""Exact Shapley values of a tree, in one walk of it for each block of rows.

Along a path, a column has ``share``, the part of the training weight that passes its tests, and
``passes``, the part of the row that does: 0 or 1, unless a missing value blends. With

    factor(t) = (1 - t) x share + t x passes

a leaf gives a column (passes - share) x its output x the integral, from 0 to 1, of the product of
the other columns' factors. That is a polynomial, so Gauss-Legendre quadrature is exact. The walk
multiplies factors on the way down, and adds leaves up on the way back. Where a column is tested
again, the later branch takes back what the earlier one gave.

References
----------
Lundberg, S. M. and others (2020). From local explanations to global understanding with explainable
    AI for trees. Nature Machine Intelligence 2.
Yu, P., Xu, C., Bifet, A. and Read, J. (2022). Linear TreeShap. NeurIPS.
Owen, G. (1972). Multilinear extensions of games. Management Science 18.
"""

from typing import NamedTuple, Self

import numpy as np

from clearwood.arrays import Array, Floats, Ints
from clearwood.kernels.compile import inlined, int64, kernel
from clearwood.kernels.nodes import BLEND, Cells
from clearwood.kernels.routing import branch_taken

BLOCK = 64  # rows that walk together, so that the innermost loops are vectorised
_LEAST_FACTOR = 1e-100  # of a branch that neither the row nor any training weight takes
_STEP = np.dtype(
    [("node", "i8"), ("next", "i8"), ("player", "i8"), ("earlier", "i8"), ("share", "f8")]
)


class Walk(NamedTuple):
    """Scratch, first by depth. Depth 0 also stands for a column that is not yet tested."""

    steps: Array  # the node, its next child, and of the branch to it: the column, the depth at
    # which that was last tested, and its share
    passes: Floats  # by row
    branches: Ints  # by row: the one that it takes from the node
    products: Floats  # by point and row: of the factors so far
    sums: Floats  # by point and row: of output x product, over the leaves below

    @classmethod
    def of(cls, depth: int, points: int) -> Self:
        by_row, by_point = (depth + 1, BLOCK), (depth + 1, points, BLOCK)
        steps = np.zeros(depth + 1, _STEP)
        steps["share"] = 1
        branches = np.zeros(by_row, np.int32)
        return cls(steps, np.ones(by_row), branches, np.ones(by_point), np.zeros(by_point))


@kernel
def add_shapley_values(
    nodes: Array,
    pool: Floats,
    shares: Floats,
    outputs: Floats,
    players: Ints,
    cells: Cells,
    rows: Ints,
    points: Floats,
    weights: Floats,
    walk: Walk,
    values: Floats,
) -> None:
    """Add to ``values``, by block of ``rows``, player and row in the block.

    ``shares`` are each node's part of its parent. ``players`` gives each column's.
    """
    steps = walk.steps
    for block in range(len(values)):
        some, depth = rows[block * BLOCK : (block + 1) * BLOCK], 0
        _enter(nodes, pool, outputs, cells, some, walk, 0, 0)
        while depth or steps[0].next < nodes[0].branches:
            here = steps[depth]
            node = nodes[here.node]
            if here.next == node.branches:
                _leave(points, weights, walk, depth, values[block, here.player])
                depth -= 1
                continue
            child = node.first + here.next
            _branch(points, walk, depth, int64(players[node.column]), shares[child])
            here.next += 1
            depth += 1
            _enter(nodes, pool, outputs, cells, some, walk, depth, child)


@inlined
def _enter(
    nodes: Array,
    pool: Floats,
    outputs: Floats,
    cells: Cells,
    rows: Ints,
    walk: Walk,
    depth: int,
    index: int,
) -> None:
    node, step, output = nodes[index], walk.steps[depth], outputs[index]
    step.node, step.next = index, 0
    if node.branches:
        output = 0.0
        for at in range(len(rows)):
            walk.branches[depth, at] = branch_taken(node, pool, cells, rows[at])
    for point in range(walk.sums.shape[1]):
        sums, products = walk.sums[depth, point], walk.products[depth, point]
        for at in range(BLOCK):
            sums[at] = output * products[at]


@inlined
def _branch(points: Floats, walk: Walk, depth: int, player: int, part: float) -> None:
    """Go down the node's next branch, which has this ``part`` of its weight."""
    earlier, branch, step = depth, walk.steps[depth].next, walk.steps[depth + 1]
    while earlier and walk.steps[earlier].player != player:
        earlier -= 1
    old_share, before, after = (
        walk.steps[earlier].share,
        walk.passes[earlier],
        walk.passes[depth + 1],
    )
    share = old_share * part
    step.player, step.earlier, step.share = player, earlier, share
    taken = walk.branches[depth]
    for at in range(BLOCK):
        after[at] = before[at] * ((taken[at] == branch) + part * (taken[at] == BLEND))
    for point in range(len(points)):
        t, above, below = (
            points[point],
            walk.products[depth, point],
            walk.products[depth + 1, point],
        )
        for at in range(BLOCK):
            below[at] = above[at] * _factor(t, share, after[at]) / _factor(t, old_share, before[at])


@inlined
def _leave(points: Floats, weights: Floats, walk: Walk, depth: int, values: Floats) -> None:
    """Give the column of the branch to this node its part in all the leaves below."""
    step = walk.steps[depth]
    old_share, before = walk.steps[step.earlier].share, walk.passes[step.earlier]
    share, after = step.share, walk.passes[depth]
    for point in range(len(points)):
        t, weight = points[point], weights[point]
        above, below = walk.sums[depth - 1, point], walk.sums[depth, point]
        for at in range(BLOCK):
            # Over a common denominator: (passes - share) / factor, less the same for the old.
            both = _factor(t, share, after[at]) * _factor(t, old_share, before[at])
            values[at] += weight * below[at] * (after[at] * old_share - before[at] * share) / both
        for at in range(BLOCK):
            above[at] += below[at]


@inlined
def _factor(t: float, share: float, passes: float) -> float:
    return (1 - t) * share + _LEAST_FACTOR + t * passes
