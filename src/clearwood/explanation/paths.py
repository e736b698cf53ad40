"""The leaves that rows reach, and the way there."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from clearwood.arrays import Array, Floats
from clearwood.data.table import Table
from clearwood.kernels.nodes import BLEND
from clearwood.models.conditions import Condition, OneOf, holds, taking_gaps, tested_values
from clearwood.models.tree import Tree


@dataclass(frozen=True, eq=False)
class Path:
    """One way from the root to a leaf. A row has several where a missing value blends."""

    conditions: tuple[Condition, ...]
    weight: float  # the part of the row that goes this way
    probabilities: Floats  # the leaf's
    nodes: tuple[int, ...] = field(repr=False)  # the one that each condition leads to


class Reach(NamedTuple):
    """An entry for each leaf that a row reaches, in the order of the rows."""

    rows: Array
    leaves: Array
    weights: Floats


def reach(tree: Tree, table: Table) -> Reach:
    ends = tree.ends(table, table.all_rows)
    done = tree.is_leaf[ends]
    found = [(np.flatnonzero(done), ends[done], np.ones(done.sum()))]
    stopped = [(node, np.flatnonzero(ends == node)) for node in np.unique(ends[~done])]
    waiting = [(int(node), rows, np.ones(len(rows))) for node, rows in stopped]
    while waiting:
        node, rows, weights = waiting.pop()
        if not (conditions := tree.conditions(node)):
            found.append((rows, np.full(len(rows), node), weights))
            continue
        part = Table(table.schema, table.values[rows])
        gaps = np.isnan(tested_values(conditions[0], part))
        blended = gaps & (tree.nodes[node]["missing"] == BLEND)
        for child, condition in zip(tree.children(node), conditions, strict=True):
            share = tree.weights[child] / (tree.weights[node] or 1.0)
            going = weights * np.where(blended, share, holds(condition, part))
            if going.any():
                waiting.append((child, rows[going > 0], going[going > 0]))
    rows, leaves, weights = (np.concatenate(parts) for parts in zip(*found, strict=True))
    order = np.lexsort((leaves, -weights, rows))
    return Reach(rows[order], leaves[order], weights[order])


def paths_of(tree: Tree, reached: Reach, row: int) -> tuple[Path, ...]:
    """Heaviest first."""
    start, stop = np.searchsorted(reached.rows, [row, row + 1])
    entries = zip(reached.leaves[start:stop], reached.weights[start:stop], strict=True)
    return tuple(_path(tree, int(leaf), float(weight)) for leaf, weight in entries)


def _path(tree: Tree, leaf: int, weight: float) -> Path:
    nodes, conditions, node = [], [], leaf
    while node:
        parent = int(tree.parents[node])
        nodes.append(node)
        conditions.append(_leading_to(tree, parent, node - tree.children(parent).start))
        node = parent
    return Path(tuple(conditions[::-1]), weight, tree.shares[leaf].copy(), tuple(nodes[::-1]))


def _leading_to(tree: Tree, parent: int, branch: int) -> Condition:
    """With the levels that the printed tree shows, but exact about gaps: the row may have one."""
    condition = tree.conditions(parent)[branch]
    if not isinstance(condition, OneOf):
        return condition
    return taking_gaps(tree.conditions(parent, brief=True)[branch], condition.or_missing)
