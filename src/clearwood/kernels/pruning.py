"""Passes over a grown tree that decide which nodes become leaves."""

import numpy as np

from clearwood.arrays import Array, Bools, Floats, Ints
from clearwood.kernels.compile import inlined, kernel

_NONE = -1


@kernel
def weakest_links(
    nodes: Array, risks: Floats, alphas: Floats, saved: Floats, added: Floats, heaps: Ints
) -> None:
    """Write the least cost per leaf at which each node is a leaf, or is pruned away above.

    A subtree's pruning steps are kept in a skew heap, the last step on top. Its root's own step
    swallows those that would come after it. So the whole sequence takes n log n, not n squared.
    ``saved`` and ``added`` are the risk and the leaves of a step; ``heaps`` is n x 2 scratch.
    """
    for index in range(len(nodes) - 1, -1, -1):
        node, top = nodes[index], _NONE
        alphas[index], saved[index], added[index] = -np.inf, risks[index], node.branches - 1
        if not node.branches:
            continue
        for child in range(node.first, node.first + node.branches):
            saved[index] -= risks[child]
            if nodes[child].branches:
                top = _merge(heaps, alphas, top, child)
        while top != _NONE and alphas[top] * added[index] >= saved[index]:
            saved[index] += saved[top]
            added[index] += added[top]
            top = _merge(heaps, alphas, heaps[top, 0] + 0, heaps[top, 1] + 0)
        alphas[index] = max(saved[index], 0.0) / added[index]
        heaps[index, 0], heaps[index, 1] = top, _NONE
    for index in range(len(nodes)):
        for child in range(nodes[index].first, nodes[index].first + nodes[index].branches):
            alphas[child] = min(alphas[child], alphas[index])


@inlined
def _merge(heaps: Ints, alphas: Floats, one: int, other: int) -> int:
    root, last = _NONE, _NONE
    while one != _NONE or other != _NONE:
        if one == _NONE or (other != _NONE and alphas[other] > alphas[one]):
            one, other = other, one
        if last == _NONE:
            root = one
        else:
            heaps[last, 0] = one
        if other == _NONE:
            break
        last, one = one, heaps[one, 1] + 0
        heaps[last, 1], heaps[last, 0] = heaps[last, 0], _NONE
    return root


@kernel
def unprofitable(nodes: Array, losses: Floats, slack: float, cut: Bools) -> None:
    """From the bottom up, flag each node that loses at most ``slack`` more than its subtree."""
    for index in range(len(nodes) - 1, -1, -1):
        below = 0.0
        for child in range(nodes[index].first, nodes[index].first + nodes[index].branches):
            below += losses[child]
        cut[index] = not nodes[index].branches or losses[index] <= below + slack
        if not cut[index]:
            losses[index] = below
