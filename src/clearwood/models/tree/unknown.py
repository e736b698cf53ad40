"""The branch that a test has for values which training did not see there.

A tree keeps such branches beside its nodes, so that they count in neither its size nor its
numbering. To predict, it is spelled out as a plain tree, in which each is a test and a leaf.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple, TypeVar

import numpy as np

from clearwood.arrays import Array, Bools, Ints
from clearwood.kernels.nodes import MISSING, NODE, SUBSET
from clearwood.models.conditions import OneOf
from clearwood.models.decision import FREE
from clearwood.models.tree.arrays import TreeArrays
from clearwood.models.tree.leaf_rules import node_premises
from clearwood.models.tree.monotone import chained, moved_into_order, with_risks
from clearwood.models.tree.node_tests import Unseen

AnyTree = TypeVar("AnyTree", bound=TreeArrays)


class SpelledOut(NamedTuple):
    tree: TreeArrays  # plain, with the same answers
    origins: Ints  # by its node: the node of the tree that it was made from
    stops: dict[int, int]  # by node with unseen values: its leaf for them


def with_unseen(tree: AnyTree, unseen: Mapping[int, Unseen]) -> AnyTree:
    """With a branch for these values, less those that earlier tests keep away from the node."""
    tree, kept = replace(tree, unseen=unseen), {}
    derived = range(tree.schema.given, len(tree.schema.columns))  # which are never missing
    waiting: list[tuple[int, frozenset[tuple[int, int | None]]]]
    waiting = [(0, frozenset((column, None) for column in derived))]
    for node, gone in waiting:  # a column and a level's code, or None for a missing value
        if not (conditions := tree.conditions(node)):
            continue
        column, own = int(tree.nodes["column"][node]), unseen.get(node, Unseen())
        levels = tuple(code for code in own.levels if (column, code) not in gone)
        if any(own := Unseen(own.missing and (column, None) not in gone, levels)):
            kept[node] = own
        codes = set(range(len(tree.schema.columns[column].levels)))
        for branch, condition in enumerate(conditions):
            left = set[int | None]()
            if isinstance(condition, OneOf):
                left.update(codes - {*condition.codes})
            if own.missing or branch != tree.nodes["missing"][node]:
                left.add(None)
            waiting.append((tree.children(node)[branch], gone | {(column, at) for at in left}))
    return replace(tree, unseen=kept)


def with_unseen_blanks(tree: AnyTree) -> AnyTree:
    """For a tree that has no such branches. All that it knows is where training had no blank."""
    tests = np.flatnonzero(~tree.is_leaf & (tree.nodes["kind"] != MISSING))
    blankless = tests[tree.nodes["saw_missing"][tests] == 0]
    return with_unseen(tree, dict.fromkeys(blankless.tolist(), Unseen(missing=True)))


def spelled_out(tree: TreeArrays) -> SpelledOut:
    """A node with unseen values becomes a test for them, above a leaf and its own test."""
    plain, origins, stops = with_tests_for_unseen(tree)
    leaves, nodes = list(stops.values()), list(stops)
    shares, positive = plain.shares.copy(), tree.positive_class
    if tree.unknown == "riskiest":
        shares[leaves] = tree.shares[_highest_leaves(tree, tree.shares[:, positive])[nodes]]
        if plain.overruled is not None:
            flagged = np.asarray(tree.overruled == positive)
            overruled = plain.overruled.copy()
            overruled[leaves] = np.where(
                flagged[_highest_leaves(tree, flagged)[nodes]], positive, FREE
            )
            plain = plain.with_overruled(overruled)
    plain = replace(plain, smoothed=shares, named_positive=positive)
    if tree.monotone is not None:
        plain = _in_order(
            plain, leaves, upwards=tree.unknown == "riskiest" and positive == tree.monotone.positive
        )
    return SpelledOut(plain, origins, stops)


def with_tests_for_unseen(tree: TreeArrays) -> SpelledOut:
    """The new leaves have their node's probabilities. Nodes that no path reaches are left out."""
    size = len(tree.nodes) + 2 * len(tree.unseen)
    nodes, pool, origins, stops = np.zeros(size, NODE), tree.pool.tolist(), [0], {}
    counts, rows = np.zeros((size, len(tree.classes))), np.zeros(size)
    waiting = [(0, 0)]
    for node, place in waiting:
        children = tree.children(node)
        counts[place], rows[place] = tree.counts[node], tree.rows[node]
        if unseen := tree.unseen.get(node):
            first, start, column = len(origins), len(pool), tree.nodes["column"][node]
            pool += unseen.levels
            kind, side = (SUBSET, 0) if unseen.levels else (MISSING, 1)
            missing = side if unseen.missing else 1 - side
            nodes[place] = column, first, 2, missing, start, len(pool), kind, True
            stop, place = first + side, first + 1 - side
            origins += [node, node]
            stops[node] = stop
            counts[place], rows[place] = (
                tree.counts[children].sum(axis=0),
                tree.rows[children].sum(),
            )
            if counts[place].sum() < tree.weights[node] * (1 - 1e-9):
                counts[stop] = (tree.counts[node] - counts[place]).clip(0)
                rows[stop] = max(tree.rows[node] - rows[place], 1)
        nodes[place] = tree.nodes[node]
        nodes["first"][place] = len(origins) if children else 0
        waiting += zip(children, range(len(origins), size), strict=False)
        origins += children
    plain = replace(
        tree,
        nodes=nodes[: len(origins)],
        pool=np.array(pool, np.float64),
        counts=counts[: len(origins)],
        rows=rows[: len(origins)],
        smoothed=tree.shares[origins],
        overruled=None if tree.overruled is None else tree.overruled[origins],
        unseen={},
    )
    return SpelledOut(plain, np.array(origins, np.int32), stops)


def _highest_leaves(tree: TreeArrays, scores: Array) -> Ints:
    """By node: the leaf at or below it that has the highest score."""
    highest = np.arange(len(tree.nodes), dtype=np.int32)
    for node in np.flatnonzero(~tree.is_leaf)[::-1]:
        below = highest[tree.children(node)]
        highest[node] = below[scores[below].argmax()]
    return highest


def leaf_order(plain: TreeArrays) -> tuple[Array, Bools]:
    """A monotone tree's leaves, and leaf x leaf: whether the second must be at least as risky."""
    assert plain.monotone is not None
    premises, leaves = node_premises(plain), np.flatnonzero(plain.is_leaf)
    return leaves, plain.monotone.order(plain.schema, [premises[leaf] for leaf in leaves.tolist()])


def _in_order(plain: TreeArrays, stops: list[int], *, upwards: bool) -> TreeArrays:
    """Averages need not be in the order of their leaves, so the ``stops`` are moved into it."""
    assert plain.monotone is not None
    (leaves, ordered), positive = leaf_order(plain), plain.monotone.positive
    shares, free = plain.shares.copy(), np.isin(leaves, stops)
    risks, ordered = shares[leaves, positive], chained(ordered, free)
    if upwards:
        risks = np.where(free, np.where(ordered, risks[:, None], 0).max(axis=0), risks)
    risks = moved_into_order(risks, plain.weights[plain.parents[leaves]], ordered, free)
    shares[leaves[free]] = with_risks(shares[leaves[free]], positive, risks[free])
    return replace(plain, smoothed=shares)
