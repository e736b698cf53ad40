"""Growing an unpruned tree: the settings, the kernel's run, and its cuts made final.

References
----------
- Quinlan (1996). Improved use of continuous attributes in C4.5. Journal of Artificial Intelligence
  Research 4, 77-90.
- Fayyad and Irani (1993). Multi-interval discretization of continuous-valued attributes for
  classification learning. IJCAI, 1022-1027.
"""

import heapq
from dataclasses import dataclass, replace

import numpy as np

from clearwood.arrays import Bools, Floats, Ints
from clearwood.data.binning import MAX_BINS, Binned
from clearwood.data.sample import Sample
from clearwood.data.schema import Kind, Schema
from clearwood.kernels.grower import Limits
from clearwood.kernels.impurity import ENTROPY, ERROR, GINI, log_table
from clearwood.kernels.nodes import NODE
from clearwood.kernels.splitting import (
    BY_CUT,
    BY_CUTS,
    BY_LEVEL,
    BY_PENALISED_SUBSET,
    BY_SUBSET,
    SplitPolicy,
)
from clearwood.learners.settings import check_choice, check_number, check_whole
from clearwood.learners.trees.grower import Grower, LeastLeaf
from clearwood.learners.trees.thresholds import down_to_values, midpoints
from clearwood.models.tree.arrays import FitLimits
from clearwood.models.tree.model import Tree
from clearwood.models.tree.node_tests import cuts_in_pool

_MEASURES = {"gini": GINI, "entropy": ENTROPY, "gain_ratio": ENTROPY, "error": ERROR}
_NOMINAL = {"subset": BY_SUBSET, "multiway": BY_LEVEL}
_ORDINAL = {"binary": BY_CUT, "multiway": BY_LEVEL, "grouped": BY_CUTS}
_NUMERIC = {"binary": BY_CUT, "multiway": BY_CUTS}
_UNLIMITED = 2**31 - 1
_MANY_LEVELS = 32
_C45_LEAST = 2
_MOST_CELLS = 2**15  # in a histogram that each open node keeps
WEIGHTLESS = 0.01  # of a row's usual weight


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
    # Among many levels some grouping always fits the noise. This takes off such a column's gain
    # what chance would give.
    penalise_levels: bool = False
    c45: bool = False  # C4.5's guards on gain ratio, its cuts and its ties
    weights_are_cases: bool = False  # as in a bootstrap of rows that were not weighted
    lanes: bool = False  # see Grower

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

    @property
    def fit_limits(self) -> FitLimits:
        """C4.5's usual least weight is part of its method, and no limit of the user's."""
        is_usual = self.c45 and self.min_samples_leaf == _C45_LEAST
        return FitLimits(1 if is_usual else self.min_samples_leaf, self.max_depth)

    def tests(self, schema: Schema) -> Ints:
        """How each column may be tested."""
        ordinal = self.ordinal_splits or self.categorical_splits.replace("subset", "binary")
        how = {Kind.NOMINAL: _NOMINAL[self.categorical_splits], Kind.ORDINAL: _ORDINAL[ordinal]}
        tests = np.full(len(schema.columns), _NUMERIC[self.numeric_splits], np.int32)
        for kind, test in how.items():
            tests[schema.kinds == kind.value] = test
        if self.penalise_levels:
            tests[(tests == BY_SUBSET) & (schema.level_counts > _MANY_LEVELS)] = BY_PENALISED_SUBSET
        return tests

    def policy(self, classes: int) -> SplitPolicy:
        strict = not self.c45 and bool(self.min_samples_leaf > 1)
        ratio, blend = self.criterion == "gain_ratio", self.missing == "blend"
        return SplitPolicy(ratio, blend, self.c45, strict, classes, case_weight=1.0, free_levels=1)

    def limits(self, total: float, lightest: float) -> Limits:
        """For rows of this total weight. As in scikit-learn, a fraction is a share of it."""
        least = float(self.min_samples_leaf)
        if least < 1:
            least *= total
        elif least == 1:
            least = min(1.0, lightest)
        depth = min(
            _UNLIMITED if self.max_depth is None else self.max_depth,
            (self.max_leaf_nodes or _UNLIMITED) - 1,
        )
        least -= 1e-6 * min(least, 1.0)
        gain, errors = float(self.min_impurity_decrease * total), 1e-6 if self.c45 else 0.0
        return Limits(_MEASURES[self.criterion], least, int(depth), gain, errors, log_table())

    def grower(
        self, binned: Binned, rng: np.random.Generator, *, histograms: bool = False
    ) -> Grower:
        schema = binned.bins.schema
        tests, policy = self.tests(schema), self.policy(len(schema.classes))
        return Grower(
            binned,
            tests,
            policy,
            tries=self.columns_per_node,
            rng=rng,
            histograms=histograms,
            lanes=self.lanes,
        )

    def load(self, grower: Grower, sample: Sample) -> Grower:
        """The grower, with the sample at its root."""
        weights, least = sample.weights, self.least_leaf(sample)
        limits = self.limits(sample.class_totals.sum(), lightest_leaf(weights))
        if least:  # what so many cases weigh at the least, which spares the search small nodes
            limits = limits._replace(min_weight=least.cases / least.per_weight.max())
        grower.load(sample.rows, sample.labels, weights, limits, least)
        return grower

    def least_leaf(self, sample: Sample) -> LeastLeaf | None:
        if not self.counts_cases or weighs_cases(sample):
            return None
        return LeastLeaf.of(sample, self.least_cases(float(sample.cases.sum())))

    @property
    def counts_cases(self) -> bool:
        """Whether a least leaf was asked for that the rows' weights may not measure."""
        return self.fit_limits.min_samples_leaf != 1 and not self.weights_are_cases

    def least_cases(self, total: float) -> float:
        return self.fit_limits.least_cases(total) * (1 - 1e-9)


def weighs_cases(sample: Sample) -> bool:
    """Whether each row weighs its cases, or the whole number of them that a fold has."""
    weights, cases = sample.weights, sample.cases
    return bool(((weights == cases) | ((weights < cases) & (np.floor(weights) == weights))).all())


def lightest_leaf(weights: Floats) -> float:
    """Any one row may make a leaf, unless it is next to weightless beside the others."""
    return max(float(weights.min()), WEIGHTLESS * min(float(weights.mean()), 1.0))


def grow(
    sample: Sample, settings: Growth, rng: np.random.Generator, binned: Binned | None = None
) -> Tree:
    """The tree of the sample's weights as they are: costs are the caller's to apply."""
    binned = binned or Binned.exactly(sample.table)
    grower = settings.grower(binned, rng, histograms=_keeps_histograms(sample, settings, binned))
    settings.load(grower, sample).finish()
    return grown_tree(grower, sample, settings)


def _keeps_histograms(sample: Sample, settings: Growth, binned: Binned) -> bool:
    """Whether a node's larger child can be found by subtraction, and that is worth while."""
    lines, weights = binned.bins.lines, sample.weights
    if (settings.columns_per_node or len(lines)) < len(lines) or settings.missing == "blend":
        return False
    tests = settings.tests(sample.schema)
    in_lanes = binned.complete & (tests == BY_CUT) & (settings.criterion == "gini")
    return bool(
        tests.max() < BY_CUTS
        and lines.max() <= MAX_BINS + 1
        and lines.sum() * sample.n_classes <= _MOST_CELLS
        and np.mean((lines > 1) & ~in_lanes) > 1 / 4  # lanes are as quick as subtraction
        and (np.floor(weights) == weights).all()
        and weights.sum() < 2**53
    )


def grown_tree(grower: Grower, sample: Sample, settings: Growth) -> Tree:
    """The tree that a grower has finished, with a threshold in place of each cut's keys."""
    grown, size, schema = grower.tree, grower.size, sample.table.schema
    nodes = grown.nodes[:size].view(np.uint8).copy().view(NODE)  # not field by field
    pool = grown.pool[: nodes["stop"].max()].copy()
    cuts, columns = cuts_in_pool(nodes)
    keys = np.array([pool[cuts], grown.uppers[cuts]], np.int64)
    low, high = grower.binned.around(sample.table, columns, keys)
    if settings.c45:
        for column in np.unique(columns):
            own = columns == column
            pool[cuts[own]] = down_to_values(low[own], high[own], sample.column(column))
    else:
        pool[cuts] = midpoints(low, high, schema.is_date[columns])
    tree = Tree(
        schema=schema,
        nodes=nodes,
        pool=pool,
        counts=grown.counts[:size].copy(),
        rows=grown.rows[:size].copy(),
        by_entropy=grower.limits.measure == ENTROPY,
        limits=settings.fit_limits,
    )
    if settings.max_leaf_nodes is not None:
        tree = tree.pruned(beyond_best_first(tree, grown.gains, settings.max_leaf_nodes))
    if (
        settings.missing == "blend" and tree.nodes["saw_missing"].any()
    ):  # the kernel counts parts as rows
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
