"""Growing an unpruned tree: the settings, the kernel's run, and its cuts made final."""

import heapq
from dataclasses import dataclass, replace

import numpy as np

from clearwood.arrays import Array, Bools, Floats, Ints
from clearwood.data.sample import Sample
from clearwood.data.schema import Kind, Schema
from clearwood.kernels import growth
from clearwood.kernels.purity import ENTROPY, ERROR, GINI, log_table
from clearwood.kernels.splits import (
    BY_CUT,
    BY_CUTS,
    BY_LEVEL,
    BY_SUBSET,
    BY_WARY_SUBSET,
    Policy,
)
from clearwood.learners.settings import check_choice, check_number, check_whole
from clearwood.learners.trees.layout import Layout, exact_layout
from clearwood.learners.trees.thresholds import down_to_values, midpoints
from clearwood.learners.trees.workspace import Workspace, new_workspace
from clearwood.models.tree import Tree
from clearwood.work import checkpoint

_MEASURES = {"gini": GINI, "entropy": ENTROPY, "gain_ratio": ENTROPY, "error": ERROR}
_NOMINAL = {"subset": BY_SUBSET, "multiway": BY_LEVEL}
_ORDINAL = {"binary": BY_CUT, "multiway": BY_LEVEL, "grouped": BY_CUTS}
_NUMERIC = {"binary": BY_CUT, "multiway": BY_CUTS}
_UNLIMITED = 2**31 - 1
_MANY_LEVELS = 32


@dataclass(frozen=True, kw_only=True)
class Growth:
    criterion: str = "gini"
    categorical_splits: str = "subset"
    ordinal_splits: str | None = None  # None is binary beside subsets, and multiway beside multiway
    numeric_splits: str = "binary"
    missing: str = "learn"
    max_depth: int | None = None
    max_leaf_nodes: int | None = None
    min_samples_leaf: float = 1
    min_impurity_decrease: float = 0.0
    columns_per_node: int | None = None  # how many to draw; None tries all
    # Among many levels some grouping always fits the noise. Such a column's gain is cut by this
    # many cases' impurity per level, where 1 is about what chance gives.
    wariness: float = 0.0
    c45: bool = False  # C4.5's guards on gain ratio, its cuts and its ties

    def __post_init__(self) -> None:
        check_choice("criterion", self.criterion, _MEASURES)
        check_choice("categorical_splits", self.categorical_splits, _NOMINAL)
        check_choice("ordinal_splits", self.ordinal_splits, [None, *_ORDINAL])
        check_choice("numeric_splits", self.numeric_splits, _NUMERIC)
        check_choice("missing", self.missing, ("learn", "blend"))
        check_whole("max_depth", self.max_depth, 0, optional=True)
        check_whole("max_leaf_nodes", self.max_leaf_nodes, 1, optional=True)
        check_number("min_samples_leaf", self.min_samples_leaf, 0, above=True)
        check_number("min_impurity_decrease", self.min_impurity_decrease, 0)

    def tests(self, schema: Schema) -> Ints:
        """How each column may be tested."""
        ordinal = self.ordinal_splits or self.categorical_splits.replace("subset", "binary")
        how = {Kind.NOMINAL: _NOMINAL[self.categorical_splits], Kind.ORDINAL: _ORDINAL[ordinal]}
        tests = np.full(len(schema.columns), _NUMERIC[self.numeric_splits], np.int32)
        for kind, test in how.items():
            tests[schema.kinds == kind.value] = test
        if self.wariness:
            tests[(tests == BY_SUBSET) & (schema.level_counts > _MANY_LEVELS)] = BY_WARY_SUBSET
        return tests

    def policy(self, classes: int) -> Policy:
        strict = not self.c45 and bool(self.min_samples_leaf > 1)
        ratio, blend = self.criterion == "gain_ratio", self.missing == "blend"
        return Policy(ratio, blend, self.c45, strict, classes, float(self.wariness))

    def limits(self, total: float, lightest: float) -> growth.Limits:
        """For rows of this total weight. As in scikit-learn, a fraction is a share of it."""
        least = float(self.min_samples_leaf)
        if least < 1:
            least *= total
        elif least == 1:  # any one row may make a leaf, unless it is next to weightless
            least = min(1.0, max(lightest, 0.01))
        depth = min(
            _UNLIMITED if self.max_depth is None else self.max_depth,
            (self.max_leaf_nodes or _UNLIMITED) - 1,
        )
        least -= 1e-6 * min(least, 1.0)
        gain = float(self.min_impurity_decrease * total)
        return growth.Limits(_MEASURES[self.criterion], least, int(depth), gain, log_table())

    def workspace(self, sample: Sample, layout: Layout, rng: np.random.Generator) -> Workspace:
        tests, policy = self.tests(sample.table.schema), self.policy(sample.n_classes)
        limits = self.limits(sample.class_totals.sum(), float(sample.weights.min()))
        tries = int(min(self.columns_per_node or len(tests), len(tests)))
        return new_workspace(sample, layout, tests, policy, limits, tries, rng)


def grow(
    sample: Sample, settings: Growth, rng: np.random.Generator, layout: Layout | None = None
) -> Tree:
    """The tree of the sample's weights as they are: costs are the caller's to apply."""
    space = settings.workspace(sample, layout or exact_layout(sample.table), rng)
    while (answer := growth.grow(*space))[0] != growth.DONE:
        checkpoint()
        if answer[0] != growth.PAUSED:
            space = space.with_room(*answer)
    tree = harvest(sample, space)
    if settings.max_leaf_nodes is not None:
        tree = tree.pruned(beyond_best_first(tree, space.sapling.gains, settings.max_leaf_nodes))
    if settings.missing == "blend" and tree.nodes["gaps"].any():  # the kernel counts parts as rows
        tree = replace(tree, rows=tree.tally(sample)[1])
    return tree


def harvest(sample: Sample, space: Workspace) -> Tree:
    """The tree that the kernel has finished."""
    sapling = space.sapling
    size, numbers = sapling.used[growth.NODES], sapling.used[growth.POOL]
    nodes, low, high = sapling.nodes[:size].copy(), sapling.pool[:numbers], sapling.above[:numbers]
    return Tree(
        schema=sample.table.schema,
        nodes=nodes,
        pool=_fix_cuts(sample, nodes, low, high, space.policy.c45),
        counts=sapling.counts[:size].copy(),
        rows=sapling.rows[:size].copy(),
        by_entropy=space.limits.measure == ENTROPY,
    )


def beyond_best_first(tree: Tree, gains: Floats, most_leaves: int) -> Bools:
    """The nodes left unsplit if the open node of highest gain is always split next.

    A node's test does not depend on the order of growth, so this is best-first growth exactly.
    """
    unsplit, leaves = np.ones(len(tree.nodes), bool), 1
    waiting = [(0.0, 0)]
    while waiting and leaves < most_leaves:
        index = heapq.heappop(waiting)[1]
        children = tree.children(index)
        if children and leaves + len(children) - 1 <= most_leaves:
            unsplit[index], leaves = False, leaves + len(children) - 1
            for child in children:
                heapq.heappush(waiting, (-round(gains[child] / tree.weights[0], 11), child))
    return unsplit


def _fix_cuts(sample: Sample, nodes: Array, low: Floats, high: Floats, c45: bool) -> Floats:
    """The pool, with a threshold in place of the two values on either side of each cut."""
    pool, schema = low.copy(), sample.table.schema
    cuts = np.flatnonzero(~np.isnan(high))
    if not c45 and not schema.is_date.any():
        pool[cuts] = midpoints(low[cuts], high[cuts], np.zeros(len(cuts), bool))
        return pool
    in_pool = nodes[np.argsort(nodes["start"])]
    columns = np.repeat(in_pool["column"], in_pool["stop"] - in_pool["start"])[cuts]
    if not c45:
        pool[cuts] = midpoints(low[cuts], high[cuts], schema.is_date[columns])
        return pool
    for column in np.unique(columns):
        at = cuts[columns == column]
        pool[at] = down_to_values(low[at], high[at], sample.column(column))
    return pool
