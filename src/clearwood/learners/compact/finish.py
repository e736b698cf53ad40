"""From the search's tests on bins to a tree that people read: real rows and short thresholds."""

import math
from typing import NamedTuple

import numpy as np

from clearwood.arrays import Array, Bools, Floats
from clearwood.data.sample import Sample
from clearwood.data.schema import Column, Kind
from clearwood.learners.compact.objective import Subtree
from clearwood.learners.compact.rows import TrainingRows
from clearwood.learners.trees.thresholds import midpoints, short_cut
from clearwood.models.conditions import Condition, Interval, IsMissing, OneOf
from clearwood.models.tree.model import Tree
from clearwood.models.tree.node_tests import Unseen, binary_nodes
from clearwood.models.tree.unknown import with_unseen
from clearwood.parallel import side_by_side


class _Reached(NamedTuple):
    node: Subtree
    part: Array  # places in the sample
    searched: Array  # and in the training rows


class _Stated(NamedTuple):
    test: Condition | None = None
    saw_missing: bool = False
    unseen: Unseen | None = None
    children: tuple[_Reached, ...] = ()


def finished(
    root: Subtree, training: TrainingRows, sample: Sample, least: float, amounts: Floats | None
) -> tuple[Tree, Floats | None]:
    """The tree, and by node the sum of any ``amounts`` that the training rows have.

    A test that leaves under ``least`` cases on one side gives way to the other side's subtree.
    A value that no row takes to either side stops at the test.
    """
    schema, cases, codes = sample.table.schema, sample.cases, training.binned.codes

    def stated(reached: _Reached) -> _Stated:
        node, part, searched = reached
        while fork := node.fork:
            index = fork.test.column
            name = training.sample.table.schema.names[index]
            column = schema.columns[schema.positions[name]]
            values = sample.table.column(name)[sample.rows.take(part)]
            own, stops = training.codes(index, column, values), training.stops[index]
            going = ~stopped if (stopped := stops.take(own)).any() else slice(None)
            right = fork.right.take(own[going])
            sizes = _by_side(cases.take(part[going]), right)
            if sizes.min() < least * (1 - 1e-9):
                node = node.children[sizes.argmax()]
                continue
            part, values = part[going], values[going]
            levels = training.codes(index, column, np.arange(float(len(column.levels))))
            test, first = _test(
                column, values, right, sample.weights.take(part), fork.right[levels]
            )
            searched = searched[~stops[codes[index, searched]]]
            went = fork.right[codes[index, searched]]
            children = tuple(
                _Reached(node.children[side], part.compress(right == side), searched[went == side])
                for side in (first, 1 - first)
            )
            saw_missing = bool(np.isnan(values).any())
            return _Stated(test, saw_missing, _unseen(test, values, stops[levels]), children)
        return _Stated()

    searched = np.arange(0 if amounts is None else len(amounts))
    queue, found = [_Reached(root, np.arange(len(sample)), searched)], list[_Stated]()
    firsts: list[int] = []
    while level := queue[len(found) :]:
        for each in side_by_side(stated, level, sum(len(x.part) for x in level if x.node.fork)):
            found.append(each)
            firsts.append(len(queue))
            queue += each.children
    tests, saw_missing = [each.test for each in found], [each.saw_missing for each in found]
    unseen = {at: each.unseen for at, each in enumerate(found) if each.unseen is not None}
    nodes, pool = binary_nodes(schema, tests, firsts, saw_missing)
    counts, rows = np.zeros((len(nodes), sample.n_classes)), np.zeros(len(nodes))
    tree = Tree(schema=schema, nodes=nodes, pool=pool, counts=counts, rows=rows)
    tree = with_unseen(tree, unseen).recounted(sample)
    if amounts is None:
        return tree, None
    return tree, np.array([amounts[searched].sum(axis=0) for _, _, searched in queue])


def _by_side(amounts: Floats, right: Bools) -> Floats:
    return np.array([amounts.compress(side).sum() for side in (~right, right)])


def _unseen(test: Condition, values: Floats, stopping: Bools) -> Unseen:
    """``values`` are those that go on to the children, and ``stopping`` is by level."""
    missing = np.isnan(values)
    if isinstance(test, OneOf) and test.column.kind is Kind.NOMINAL:
        stopping = np.bincount(values[~missing].astype(np.intp), minlength=len(stopping)) == 0
    return Unseen(not missing.any(), tuple(np.flatnonzero(stopping).tolist()))


def _test(
    column: Column, values: Floats, right: Bools, weights: Floats, level_sides: Array
) -> tuple[Condition, int]:
    """A condition that splits the rows as ``right`` does, and the side that satisfies it."""
    known = ~np.isnan(values)
    below, above = known & ~right, known & right
    if not below.any() or not above.any():
        return IsMissing(column, False), int(above.any())
    missing_side = _by_side(weights, right).argmax() if known.all() else right[known.argmin()]
    if column.kind is Kind.NOMINAL:
        first = int(level_sides.sum() * 2 < len(level_sides))
        levels = tuple(column.levels[code] for code in np.flatnonzero(level_sides == first))
        return OneOf(column, levels, bool(missing_side == first)), first
    if column.kind is Kind.ORDINAL:
        return OneOf(column, column.levels[: int((level_sides == 0).sum())], not missing_side), 0
    low, high = values.compress(below).max(), values.compress(above).min()
    if column.kind is Kind.DATE:
        threshold = float(midpoints(np.array([low]), np.array([high]), np.array([True]))[0])
    else:
        threshold = short_cut(np.array([low, high]))
    return Interval(column, -math.inf, threshold, not missing_side), 0
