"""Pruning, splitting, growing and overruling. New nodes go at the end, so old numbers hold."""

from dataclasses import replace
from typing import Any

import numpy as np

from clearwood.arrays import Floats
from clearwood.data.sample import Sample
from clearwood.editing.counting import arrivals, balanced_as, recounted
from clearwood.editing.directions import with_new_leaves_in_order, without_broken_constraints
from clearwood.editing.rates import keeping_rates
from clearwood.editing.requests import TreeEdits
from clearwood.editing.rows import GivenRows, with_levels_of
from clearwood.editing.splits import ForcedSplit
from clearwood.errors import ClearwoodError, option, warn
from clearwood.learners.compact.learner import Compact
from clearwood.learners.compact.smoothing import PARENT_ROWS
from clearwood.learners.learner import generator
from clearwood.learners.monotone import direction_name
from clearwood.models.binned.model import BinnedModel
from clearwood.models.decision import FREE
from clearwood.models.model import Model
from clearwood.models.risk_text import class_text
from clearwood.models.text import amount_text, rows_text
from clearwood.models.tree.leaf_rules import node_premises
from clearwood.models.tree.model import Tree
from clearwood.models.tree.unknown import with_unseen


def edit_tree(
    model: Model, rows: GivenRows, prune: Any, split: Any, grow: Any, decide: Any, most_leaves: Any
) -> Model:
    if most_leaves is not None and grow is None:
        budget = option("max_leaf_nodes", flag="--max-leaves")
        raise ClearwoodError(f"{budget} limits what {option('grow')} learns. Name a node to grow.")

    def change(bare: Model) -> Tree:
        tree, sample = _as_tree(bare), None
        if split or grow is not None:  # before a split is read, which needs the rows' levels
            purpose = "Forcing a split" if split else "Growing a subtree"
            tree, sample = with_levels_of(tree, rows.read(purpose, every_column=True), split)
        return _edited(tree, TreeEdits.read(tree, prune, split, grow, decide, most_leaves), sample)

    return keeping_rates(model, change)


def recount_tree(model: Model, rows: GivenRows) -> Model:
    def change(bare: Model) -> Tree:
        tree, sample = with_levels_of(_as_tree(bare), rows.read("Recounting a tree"), None)
        return _edited(tree, TreeEdits([], {}, [], {}, None), sample)

    return keeping_rates(model, change)


def _as_tree(model: Model) -> Tree:
    if not isinstance(model, Tree):
        lines = "its bins, its columns, " * isinstance(model, BinnedModel)
        raise ClearwoodError(
            f"Only one tree has nodes to edit or recount, but this is: {model.summary}. "
            f"You can change {lines}its threshold or its costs."
        )
    return model


def _edited(original: Tree, edits: TreeEdits, sample: Sample | None) -> Tree:
    """Rows serve only the nodes that are split or grown. With no other edit, they recount all."""
    places = {
        node: f"the branch ({premise})" if node else "the root"
        for node, premise in node_premises(original).items()
    }
    tree, rebuilt = original, {*edits.split, *edits.grow}
    if sample is not None and tree.rebalanced:
        sample = balanced_as(tree, sample)
    if sample is not None and (edits.are_none or 0 in rebuilt):
        tree = replace(recounted(tree, sample), rebalanced=tree.rebalanced and "weights")
        if edits.are_none or not np.allclose(tree.counts[0], original.counts[0]):
            rows = rows_text(tree.rows[0], tree.weights[0])
            tree = tree.edited(f"Recounted every node on {rows}.")
    if sample is not None and rebuilt:
        tree = _rebuilt(tree, edits, sample, places)

    for node in edits.prune:
        if original.is_leaf[node]:
            warn(f"Node {node} is a leaf already, so there is nothing to prune.")
        else:
            tree = tree.edited(f"Pruned {places[node]} to a leaf.")
    for node, code in edits.decide.items():
        tree = _overruled(tree, node, code, places[node])
    tree = tree.pruned(np.isin(np.arange(len(tree.nodes)), edits.prune))
    if tree.positive_class != original.positive_class:  # the rarer class of other rows may differ
        tree = replace(tree, named_positive=original.positive_class)
    tree = without_broken_constraints(with_unseen(tree, tree.unseen) if tree.unseen else tree)
    return tree.without_unused_levels()


def _rebuilt(tree: Tree, edits: TreeEdits, sample: Sample, places: dict[int, str]) -> Tree:
    """With the splits made and the subtrees grown. What they replace is still in the arrays."""
    wanted, first_new = {*edits.split, *edits.grow}, len(tree.nodes)
    samples = {at.node: at.sample for at in arrivals(tree, sample, wanted)}
    least = tree.limits.least_cases(float(sample.cases.sum()))
    original, grown = tree, {}
    for node, here in sorted(samples.items()):
        growing = [(node, here, places[node])]
        if (split := edits.split.get(node)) is not None:
            if not len(here) and tree.weights[node]:
                raise ClearwoodError(
                    f"None of the rows given reaches node {node}, so a split of it cannot be "
                    "counted. Give rows that reach it, such as the training rows."
                )
            stump = recounted(split.stump(original, here), here)
            sides = [side.sample for side in sorted(arrivals(stump, here))[1:]]
            tree = _split(grafted(tree, node, stump), node, split, sides, least, places[node])
            names = (f"its side ({branch})" for branch in stump.conditions(0, brief=True))
            growing = [
                each for each in zip(tree.children(node), sides, names, strict=True) if each[1]
            ]
        for at, rows, place in growing if node in edits.grow else ():
            if subtree := _subtree(tree, at, rows, least, edits.max_leaf_nodes, place):
                tree, grown[at] = grafted(tree, at, subtree), place
    tree = with_new_leaves_in_order(tree, first_new, list(edits.split))
    records = [
        f"Found no split worth making at {place}, which is a leaf."
        if tree.is_leaf[at]
        else f"Grew {place} into {tree.leaves_below[at]:,} leaves."
        for at, place in grown.items()
    ]
    return tree.edited(*records) if records else tree


def _split(
    tree: Tree, node: int, split: ForcedSplit, sides: list[Sample], least: float, place: str
) -> Tree:
    """With a split that has been made on record, and any limit of the fit that it breaks."""
    for branch, side in zip(tree.conditions(node, brief=True), sides, strict=True):
        if not len(side):
            warn(
                f"No row at node {node} has {branch}. That leaf takes the probabilities of "
                "the node above it; overrule it if you know better."
            )
    broken, deepest = [], tree.limits.max_depth
    if least > 1 and (fewest := min(side.cases.sum() for side in sides)) < least * (1 - 1e-9):
        broken.append(
            f"a leaf of {rows_text(fewest, fewest)}, where the least is {amount_text(least)}"
        )
    if deepest is not None and tree.depths[node] >= deepest:
        broken.append(f"a depth of {tree.depths[node] + 1}, where the most is {deepest}")
    exception = f" It goes beyond the limits of the fit, with {' and '.join(broken)}." * bool(
        broken
    )
    if exception:
        warn(f"Node {node} is split as you asked.{exception}")
    return tree.edited(f"Split {place} {split}.{exception}")


def _subtree(
    tree: Tree, node: int, sample: Sample, least: float, most_leaves: int | None, place: str
) -> Tree | None:
    """What the compact learner finds for a node within the tree's limits, if it may look."""
    deepest = tree.limits.max_depth
    depth = None if deepest is None else deepest - int(tree.depths[node])
    if not len(sample):
        warn(f"No row reaches {place}, so nothing can be grown there.")
        return None
    if (depth is not None and depth < 1) or (least > 1 and sample.cases.sum() < 2 * least):
        limit = f"at least {amount_text(least)} rows in a leaf"
        limit = limit if depth is None or depth > 0 else f"a depth of at most {deepest}"
        warn(
            f"Nothing can be grown at {place}, since the tree was fitted with {limit}. "
            "Fit it again with a wider limit, or force a split."
        )
        return None
    learner = Compact(max_leaf_nodes=most_leaves, max_depth=depth, min_samples_leaf=max(least, 1))
    if tree.unknown == "riskiest":  # or it might send new levels down a branch
        learner = replace(learner, unknown="riskiest")
    if bound := tree.monotone:
        ways = {tree.schema.names[at]: direction_name(way) for at, way in bound.directions.items()}
        learner = replace(learner, monotone=ways, positive=tree.schema.classes[bound.positive])
    subtree = learner.fit(replace(sample, costs=_costs(tree)), generator(0))
    if subtree.size == 1:
        warn(f"No split of {place} does better than chance would, so it is a leaf.")
    if tree.unknown is None:  # it has no branch for unknown values
        counts, rows = replace(subtree, unseen={}).tally(sample)
        return replace(subtree, unseen={}, counts=counts, rows=rows)
    return subtree


def _costs(tree: Tree) -> Floats | None:
    """Those that it decides by. A threshold between two classes stands for a ratio of costs."""
    decision = tree.decision
    if decision.positive is None or len(tree.classes) > 2 or not 0 < decision.threshold < 1:
        return decision.costs
    costs = (1 - np.eye(2)) * decision.threshold
    costs[decision.positive, 1 - decision.positive] = 1 - decision.threshold
    return costs


def grafted(tree: Tree, node: int, subtree: Tree) -> Tree:
    """With the subtree's root in the node's place. Its weights are scaled to the node's own,
    so that the rest of the tree stays as it is, whichever rows it counted."""
    counts = tree.counts.copy()
    if subtree.weights[0] and not tree.weights[node]:  # a tiny weight gives it shares
        above = node
        while above >= 0:
            counts[above] += subtree.counts[0] * (1e-12 * tree.weights[0] / subtree.weights[0])
            above = int(tree.parents[above])
    scale = counts[node].sum() / (subtree.weights[0] or 1.0)
    unseen = {at: values for at, values in tree.unseen.items() if at != node}
    unseen |= {at + len(tree.nodes) - 1 if at else node: v for at, v in subtree.unseen.items()}
    added = subtree.nodes.copy()
    for name, offset in (
        ("first", len(tree.nodes) - 1),
        ("start", len(tree.pool)),
        ("stop", len(tree.pool)),
    ):
        added[name][~subtree.is_leaf] += offset
    nodes = np.concatenate([tree.nodes, added[1:]], dtype=added.dtype)
    nodes[node] = added[0]
    smoothed = overruled = None
    if tree.smoothed is not None:
        smoothed = np.vstack([tree.smoothed, _drawn_towards(subtree, tree.smoothed[node])[1:]])
    if tree.overruled is not None:
        overruled = np.append(tree.overruled, np.full(len(added) - 1, FREE, np.int32))
        if subtree.size > 1:
            overruled[node] = FREE
    return replace(
        tree,
        nodes=nodes,
        pool=np.append(tree.pool, subtree.pool),
        counts=np.vstack([counts, subtree.counts[1:] * scale]),
        rows=np.append(tree.rows, subtree.rows[1:]),
        smoothed=smoothed,
        overruled=overruled,
        unseen=unseen,
    )


def _drawn_towards(subtree: Tree, above: Floats) -> Floats:
    """Its probabilities, smoothed. If they are already, all move alike, which keeps their order."""
    weights = subtree.weights[:, None] if subtree.smoothed is None else subtree.weights[0]
    amounts = subtree.counts if subtree.smoothed is None else subtree.smoothed * weights
    return np.asarray((amounts + PARENT_ROWS * above) / (weights + PARENT_ROWS))


def _overruled(tree: Tree, node: int, code: int, place: str) -> Tree:
    codes = np.full(len(tree.nodes), FREE, np.int32) if tree.overruled is None else tree.overruled
    tree = tree.with_overruled(np.where(np.arange(len(codes)) == node, np.int32(code), codes))
    if code == FREE:
        return tree.edited(f"Let {place} follow its probabilities.")
    return tree.edited(f"Overruled {place} to predict {class_text(tree.schema, code)}.")
