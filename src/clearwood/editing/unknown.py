"""Changing what a model gives the values that training never saw."""

from dataclasses import replace
from typing import Any

import numpy as np

from clearwood.editing.counting import ancestors
from clearwood.editing.directions import without_broken_constraints
from clearwood.editing.rows import GivenRows
from clearwood.models.conditions import OneOf
from clearwood.models.model import Model
from clearwood.models.tree.model import Tree
from clearwood.models.tree.node_tests import Unseen
from clearwood.models.tree.unknown import with_unseen
from clearwood.models.unknown import check_unknown


def set_unknown(model: Model, rows: GivenRows, policy: Any) -> Model:
    check_unknown(policy)
    model = model.with_unknown(policy).edited(f"Set the rule for unknown values to {policy}.")
    if policy == "riskiest" and isinstance(model, Tree):
        return without_broken_constraints(_with_pools_at_highest_risk(model))
    return model


def _with_pools_at_highest_risk(tree: Tree) -> Tree:
    """A new level joins the pool of rare ones, which the fit may have sent down a branch.

    The pool now stops at the test. A branch that is the pool's alone stays, with the highest risk.
    """
    unseen, shares = dict(tree.unseen), tree.learned_shares.copy()
    for node in np.flatnonzero(~tree.is_leaf).tolist():
        column, own = tree.schema.columns[tree.columns_at(node)[0]], unseen.get(node, Unseen())
        if column.other is None or column.other in own.levels:
            continue
        branches = zip(tree.children(node), tree.conditions(node), strict=True)
        lone = [at for at, x in branches if isinstance(x, OneOf) and x.codes == [column.other]]
        if not lone:
            unseen[node] = own._replace(levels=(*own.levels, column.other))
            continue
        leaves = [at for at in _at_or_below(tree, node) if tree.is_leaf[at]]
        highest = max(leaves, key=lambda at: shares[at, tree.positive_class])
        shares[_at_or_below(tree, lone[0])] = shares[highest]
    if not np.array_equal(shares, tree.learned_shares):
        tree = replace(tree, smoothed=shares)
    return tree if unseen == tree.unseen else with_unseen(tree, unseen)


def _at_or_below(tree: Tree, node: int) -> list[int]:
    return [node, *(at for at in range(node, len(tree.nodes)) if node in ancestors(tree, [at]))]
