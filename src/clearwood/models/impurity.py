"""Impurity of class counts, and what each column of a tree does to lower it."""

import numpy as np

from clearwood.arrays import Floats
from clearwood.kernels.nodes import LINEAR
from clearwood.models.tree import Tree


def _shares(counts: Floats) -> Floats:
    totals = counts.sum(axis=-1, keepdims=True)
    return np.asarray(counts / np.where(totals > 0, totals, 1.0))


def gini(counts: Floats) -> Floats:
    return np.asarray(1 - (_shares(counts) ** 2).sum(axis=-1))


def entropy(counts: Floats) -> Floats:
    shares = _shares(counts)
    return np.asarray(-(shares * np.log2(np.where(shares > 0, shares, 1.0))).sum(axis=-1))


def error(counts: Floats) -> Floats:
    return np.asarray(1 - _shares(counts).max(axis=-1))


def impurity_importance(tree: Tree) -> Floats:
    """Each column's share of the fall in impurity. A linear test shares its fall equally."""
    impurity = tree.weights * (entropy if tree.by_entropy else gini)(tree.counts)
    below = np.bincount(tree.parents[1:], impurity[1:], len(impurity))
    falls = np.where(tree.is_leaf, 0.0, (impurity - below).clip(0))
    linear = tree.nodes["kind"] == LINEAR
    importance = np.bincount(tree.nodes["column"], falls * ~linear, len(tree.schema.columns))
    for node, fall in zip(tree.nodes[linear], falls[linear], strict=True):
        columns = tree.pool[node["start"] + 1 : node["stop"] : 2].astype(int)
        importance[columns] += fall / len(columns)
    return np.asarray(importance / (importance.sum() or 1.0))
