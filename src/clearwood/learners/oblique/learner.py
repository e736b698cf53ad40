"""The oblique tree: grow with a linear test wherever it beats one column, then prune as CART does.

References
----------
- Breiman, Friedman, Olshen and Stone (1984). Classification and Regression Trees. Wadsworth.
- Brodley and Utgoff (1995). Multivariate decision trees. Machine Learning 19, 45-77.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from clearwood.arrays import Array, Bools, Floats, Ints
from clearwood.data.binning import Binned
from clearwood.data.inner import fingerprints
from clearwood.data.sample import Sample
from clearwood.data.schema import Kind, Schema
from clearwood.kernels import directions
from clearwood.kernels.grower import Limits
from clearwood.kernels.regression import Regression
from clearwood.learners.oblique.decimals import LinearCut, NodeRows, linear_test, short_cut
from clearwood.learners.settings import check_number, check_whole
from clearwood.learners.trees.complexity import cross_validated_alpha, prune_at
from clearwood.learners.trees.grow import Growth, grow, grown_tree
from clearwood.learners.trees.keyed import Test
from clearwood.models.impurity import entropy
from clearwood.models.tree.model import Tree

_MOST_ROWS = 2000  # that a direction is fitted to; its cut always sees every row
_MOST_COLUMNS = 48  # that compete for the terms of one test
_DISCOUNT = 0.3  # on a term's description length, since the cut of a plain test pays nothing
_LEAST_PENALTIES = 8  # a node with less entropy than so many terms' penalties gets plain tests
_LEAST_SHARE = 0.001  # so does one with less of the root's entropy, which bounds the searches
_RIDGE, _SLIGHT_RIDGE = 1.0, 1e-4
_NEARLY_ALL = 0.7  # of a node's entropy
_COARSENESS = 1.05  # how much more an exact cut may gain than the search's binned one


@dataclass(frozen=True, kw_only=True)
class Oblique:
    max_terms: int = 4
    ccp_alpha: float | None = None  # None is chosen by cross-validation
    max_depth: int | None = None
    max_leaf_nodes: int | None = None
    min_samples_leaf: float = 1

    def __post_init__(self) -> None:
        check_whole("max_terms", self.max_terms, 1)
        if self.ccp_alpha is not None:
            check_number("ccp_alpha", self.ccp_alpha, 0)
        self._growth()

    def fit(self, sample: Sample, rng: np.random.Generator) -> Tree:
        tree, alpha = self._grow(sample, rng), self.ccp_alpha
        if alpha is None:
            alpha = cross_validated_alpha(tree, sample, lambda part: self._grow(part, rng), rng)
        return prune_at(tree, sample.regrets, alpha)

    def _growth(self) -> Growth:
        return Growth(
            criterion="entropy",
            max_depth=self.max_depth,
            max_leaf_nodes=self.max_leaf_nodes,
            min_samples_leaf=self.min_samples_leaf,
        )

    def _grow(self, sample: Sample, rng: np.random.Generator) -> Tree:
        """Search on weights scaled by the costs, but keep the true counts."""
        scaled = sample.cost_weighted()
        if min(self.max_terms, len(numeric_columns(sample.table.schema))) < 2:
            tree = grow(scaled, self._growth(), rng)
        else:
            growth = self._growth()
            grower = growth.load(growth.grower(Binned.exactly(sample.table), rng), scaled)
            search = LinearSearch(scaled, self.max_terms, grower.limits)
            while plain := grower.choose():
                node = NodeRows.of(grower.node, plain)
                if search.is_spent(node):
                    grower.finish_branch()
                elif (linear := search.better_test(node)) and grower.allows(linear[1]):
                    grower.impose(*linear)
            tree = grown_tree(grower, scaled, growth)
        return tree if scaled is sample else replace(tree, counts=tree.counts / sample.cost_factors)


def numeric_columns(schema: Schema) -> Ints:
    """Those that can be terms, in an order that does not depend on the frame's."""
    order = schema.neutral_order
    return np.asarray(order[schema.kinds[order] == Kind.NUMERIC.value])


class LinearSearch:
    """Holds the working memory for the nodes of one tree."""

    def __init__(self, sample: Sample, max_terms: int, limits: Limits) -> None:
        self._table, self._cells, self._limits = sample.table, sample.table.cells, limits
        columns, classes = numeric_columns(sample.table.schema), sample.n_classes
        size, terms = min(len(sample), _MOST_ROWS + classes), min(max_terms, len(columns))
        slots = min(len(columns), max(_MOST_COLUMNS, terms)) + 1
        self._naming = math.log2(len(columns))
        self._entropy = float(entropy(sample.class_totals) * sample.class_totals.sum())
        self._answer = directions.Terms(np.empty(terms, np.int32), *np.empty((2, terms)))
        self._candidates = directions.Candidates(
            columns=columns,
            facts=np.empty((len(columns), 3)),
            chosen=np.empty(slots, np.int32),
            missing=np.empty((slots, size), bool),
            sides=np.empty(classes),
            counts=np.empty((directions.BINS + 1) * classes),
            occupied=np.empty(directions.BINS + 1, np.int32),
            left=np.empty(classes),
            within=np.empty(classes),
        )
        terms += 2  # the intercept, and one on trial
        self._model = Regression(
            block=np.ones((slots, size)),
            targets=np.empty(size),
            slots=np.zeros(terms, np.int32),
            coefficients=np.empty(terms),
            sums=np.empty(size),
            gradients=np.empty(size),
            weighted=np.empty((terms, size)),
            factor=np.empty((terms, terms)),
            step=np.zeros(terms),
            scratch=np.empty(size),
            ridge=_RIDGE,
        )

    def is_spent(self, node: NodeRows) -> bool:
        """Whether too little is left to learn for a linear test to pay, here or below."""
        return node.entropy < max(
            _LEAST_PENALTIES * self._penalty(node), _LEAST_SHARE * self._entropy
        )

    def better_test(self, node: NodeRows) -> tuple[Test, Bools] | None:
        """The test, if one is worth more than the node's own, and the rows of its second branch."""
        penalty = self._penalty(node)
        if directions.penalised_gain(node.entropy, 2, penalty) <= node.gain:
            return None
        rows, labels, weights = self._thinned(node)
        slots = directions.gather(
            self._cells, rows, labels, weights, node.column, self._candidates, self._model.block
        )
        part = labels, weights, slots
        cut = self._search(node, part, self._model, node.gain)
        if cut and _NEARLY_ALL * node.entropy < cut.gain < node.entropy - penalty:
            # The ridge that steadies a noisy fit also pulls it off a clean boundary.
            loose = self._model._replace(ridge=_SLIGHT_RIDGE)
            to_beat = directions.penalised_gain(cut.gain, len(cut.columns), penalty) + penalty
            cut = self._search(node, part, loose, to_beat) or cut
        return linear_test(cut, node) if cut else None

    def _search(
        self, node: NodeRows, part: tuple[Ints, Floats, int], model: Regression, to_beat: float
    ) -> LinearCut | None:
        penalty, limits, answer = self._penalty(node), self._limits, self._answer
        terms, gain = directions.search(
            *part, penalty, limits.min_weight, limits.logs, self._candidates, model, answer
        )
        if not terms or directions.penalised_gain(gain * _COARSENESS, terms, penalty) <= to_beat:
            return None
        cut = short_cut(self._table, node, answer, terms, limits, penalty / 2)
        return (
            cut if cut and directions.penalised_gain(cut.gain, terms, penalty) > to_beat else None
        )

    def _penalty(self, node: NodeRows) -> float:
        """Of a further term, in bits: naming its column, and a coefficient as fine as the rows."""
        return _DISCOUNT * (self._naming + math.log2(max(node.weight, 2)) / 2)

    def _thinned(self, node: NodeRows) -> tuple[Ints, Ints, Floats]:
        """Of a large node, some rows of each class, reweighted to stand for the rest.

        They are picked by their contents, so neither their order nor their copies matter.
        """
        if len(node.rows) <= _MOST_ROWS:
            return node.rows, node.labels, node.weights
        keys = self._keys[node.rows]
        kept, distinct = np.arange(len(keys)), np.unique(keys)
        if len(distinct) > _MOST_ROWS:
            edges = np.searchsorted(distinct, np.arange(len(node.counts) + 1))
            quota = _MOST_ROWS // np.count_nonzero(node.counts) + 1
            highest = distinct[np.minimum(edges[:-1] + quota, edges[1:]) - 1]
            kept = np.flatnonzero(keys <= highest[node.labels])
        _, first, copies = np.unique(keys[kept], return_index=True, return_inverse=True)
        labels, weights = node.labels[kept[first]], np.bincount(copies, node.weights[kept])
        scale = node.counts[labels] / np.bincount(labels, weights)[labels]
        return node.rows[kept[first]], labels, weights * scale

    @cached_property
    def _keys(self) -> Array:
        """By row of the table: its class, plus a fraction that comes from its values."""
        assert self._table.labels is not None
        return np.asarray(self._table.labels + (fingerprints(self._table) >> 28) / 2.0**36)
