"""Growing an unpruned tree: the settings, and the arrays that the kernel works in."""

import heapq
from dataclasses import dataclass, replace

import numpy as np

from clearwood.arrays import Array, Bools, Floats, Ints
from clearwood.data.sample import Sample
from clearwood.data.schema import Kind, Schema
from clearwood.kernels import growth
from clearwood.kernels.columns import COPIES, MOST_COUNTED, Search
from clearwood.kernels.nodes import NODE
from clearwood.kernels.partition import Spare, Stack
from clearwood.kernels.purity import ENTROPY, ERROR, GINI, log_table
from clearwood.kernels.splits import (
    BY_CUT,
    BY_CUTS,
    BY_LEVEL,
    BY_SUBSET,
    BY_WARY_SUBSET,
    Policy,
    new_bins,
)
from clearwood.learners.settings import check_choice, check_number, check_whole
from clearwood.learners.trees.layout import Layout, exact_layout
from clearwood.learners.trees.thresholds import down_to_values, midpoints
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


def grow(
    sample: Sample, settings: Growth, rng: np.random.Generator, layout: Layout | None = None
) -> Tree:
    """The tree of the sample's weights as they are: costs are the caller's to apply."""
    schema = sample.table.schema
    sapling = _run_kernel(sample, settings, rng, layout or exact_layout(sample.table))
    size, numbers = sapling.used[growth.NODES], sapling.used[growth.POOL]
    nodes = sapling.nodes[:size].copy()
    tree = Tree(
        schema=schema,
        nodes=nodes,
        pool=_fix_cuts(
            sample, nodes, sapling.pool[:numbers], sapling.above[:numbers], settings.c45
        ),
        counts=sapling.counts[:size].copy(),
        rows=sapling.rows[:size].copy(),
        by_entropy=_MEASURES[settings.criterion] == ENTROPY,
    )
    if settings.max_leaf_nodes is not None:
        tree = tree.pruned(beyond_best_first(tree, sapling.gains, settings.max_leaf_nodes))
    if settings.missing == "blend" and tree.nodes["gaps"].any():  # the kernel counts parts as rows
        tree = replace(tree, rows=tree.tally(sample)[1])
    return tree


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


def _run_kernel(
    sample: Sample, settings: Growth, rng: np.random.Generator, layout: Layout
) -> growth.Sapling:
    schema, classes, size = sample.table.schema, sample.n_classes, len(sample)
    totals, tests = sample.class_totals, settings.tests(schema)
    limits = settings.limits(totals.sum(), float(sample.weights.min()))
    slots = max(COPIES * (MOST_COUNTED + 1), classes, int(schema.level_counts.max())) + 2
    if (tests[layout.listed] == BY_CUTS).any():
        slots = max(slots, size + 2)
    search, bins = _new_search(sample, settings, tests, slots, rng), new_bins(slots, classes + 1)
    stack, spare = _new_stack(sample, layout), _new_spare(size, slots)
    sapling = _new_sapling(sample, limits.depth)
    sapling.used[growth.OPEN] = limits.depth > 0 and np.count_nonzero(totals) > 1
    fixed = layout.columns, layout.listed, search, settings.policy(classes), limits, bins
    renumbered = np.empty(classes, np.int32)
    while True:
        checkpoint()
        wanting, room = growth.grow(*fixed, stack, spare, renumbered, sapling)
        if wanting == growth.DONE:
            return sapling
        if wanting == growth.ROWS:
            lists = stack.lists if not layout.lists else _enlarged(stack.lists, room, axis=1)
            stack = Stack(*(_enlarged(part, room) for part in stack[:3]), lists)  # type: ignore[call-arg]
        elif wanting != growth.PAUSED:
            larger = {name: _enlarged(getattr(sapling, name), room) for name in _PARTS[wanting]}
            sapling = sapling._replace(**larger)


_PARTS = {
    growth.NODES: ("nodes", "counts", "rows", "gains"),
    growth.POOL: ("pool", "above"),
    growth.OPEN: ("open", "constant"),
}


def _enlarged(array: Array, room: int, axis: int = 0) -> Array:
    larger = np.empty((*array.shape[:axis], room * 3 // 2, *array.shape[axis + 1 :]), array.dtype)
    larger[tuple(map(slice, array.shape))] = array
    return larger


def _new_search(
    sample: Sample, settings: Growth, tests: Ints, slots: int, rng: np.random.Generator
) -> Search:
    schema, width = sample.table.schema, len(tests)
    order = np.arange(width, dtype=np.int32) if settings.c45 else schema.neutral_order.copy()
    tries = min(settings.columns_per_node or width, width)
    random = (
        rng.integers(2**63, size=1, dtype=np.uint64) if tries < width else np.zeros(1, np.uint64)
    )
    # Columns with a level for every few rows would drag C4.5's average gain up.
    averaged = (tests != BY_LEVEL) | (schema.level_counts < 0.3 * sample.class_totals.sum() - 1e-6)
    averaged |= not averaged.any()
    scores, seen = np.empty((2, width)), np.zeros(MOST_COUNTED + 1, np.uint8)
    marks, uppers = np.zeros((2, slots), np.int32)
    return Search(
        tests, order, int(tries), random, averaged, scores[0], scores[1], seen, marks, uppers
    )


def _new_stack(sample: Sample, layout: Layout) -> Stack:
    size = len(sample)
    lists = np.empty((len(layout.lists), size + 1) if layout.lists else (1, 0), np.int64)
    if layout.lists:
        positions = np.full(len(sample.table), -1, np.int32)
        positions[sample.rows] = np.arange(size, dtype=np.int32)
        for whole, entries in zip(layout.lists, lists, strict=True):
            growth.narrow_list(whole, positions, entries)
    return Stack(sample.rows.copy(), sample.labels.copy(), sample.weights.copy(), lists)


def _new_spare(size: int, slots: int) -> Spare:
    branches, moved, ids, labels = np.empty((4, size), np.int32)
    sizes, offsets, cursors = np.empty((3, slots), np.int64)
    weights = np.empty(size)
    entries = weights.view(np.int64)
    return Spare(
        branches, moved, ids, labels, weights, entries, sizes, offsets, cursors, np.empty(slots)
    )


def _new_sapling(sample: Sample, depth: int) -> growth.Sapling:
    """A root, with room for the usual tree."""
    room = min(len(sample) // 2 + 16, 2 ** min(depth + 1, 24), 2**24 // sample.n_classes)
    nodes, counts = np.empty(room, NODE), np.empty((room, sample.n_classes))
    rows, gains, pool, above = np.empty((4, room))
    nodes[0], counts[0], rows[0], gains[0] = 0, sample.class_totals, len(sample), 0.0
    waiting = np.empty((64, 4), np.int64)
    waiting[0] = 0, 0, len(sample), 0
    constant = np.zeros((64, len(sample.table.schema.columns)), bool)
    used = np.array([1, 0, 1, 0, 0], np.int64)
    return growth.Sapling(nodes, counts, rows, gains, pool, above, waiting, constant, used)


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
