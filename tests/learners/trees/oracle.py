"""A splitter that tries everything, straight from the definitions."""

import itertools
import math

import numpy as np


def impurity(criterion, labels, weights):
    shares = np.bincount(labels, weights) / weights.sum()
    if criterion == "gini":
        return 1 - sum(shares**2)
    if criterion == "error":
        return 1 - max(shares)
    return -sum(share * math.log2(share) for share in shares if share)


def gain(criterion, labels, weights, branches):
    """``branches`` is -1 for a row that blends, which discounts the gain."""
    known = branches >= 0
    total = weights[known].sum() * impurity(criterion, labels[known], weights[known])
    for branch in set(branches[known]):
        taken = branches == branch
        total -= weights[taken].sum() * impurity(criterion, labels[taken], weights[taken])
    return total / weights.sum()


def partitions(values, how, blend):
    """Every way in which one column can deal the rows to branches."""
    gaps = np.isnan(values)
    present = np.unique(values[~gaps])
    if how == "cut":
        ways = [values > value for value in present[:-1]]
    elif how == "subset":
        sizes = range(1, len(present))
        ways = [np.isin(values, s) for n in sizes for s in itertools.combinations(present, n)]
    else:
        ways = [np.nan_to_num(values)] if len(present) > 1 else []
    for way in ways:
        way = way.astype(int)
        for branch in [-1] if blend else set(way[~gaps]):
            yield np.where(gaps, branch, way)
    if not blend and gaps.any() and len(present):
        yield gaps.astype(int)


def best_gain(criterion, columns, labels, weights, blend, least):
    """None if no test is allowed."""
    gains = []
    for values, how in columns:
        for branches in partitions(values, how, blend):
            sizes = [weights[branches == branch].sum() for branch in set(branches) - {-1}]
            if min(sizes) >= least - 1e-9:
                gains.append(gain(criterion, labels, weights, branches))
    return max(gains, default=None)
