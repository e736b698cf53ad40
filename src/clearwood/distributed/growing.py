"""One growing tree: how a node's histogram becomes its test and its children."""

from dataclasses import dataclass, replace

import numpy as np

from clearwood.arrays import Floats
from clearwood.data.binning import Binned
from clearwood.data.sample import Sample
from clearwood.distributed.counting import TreeRows
from clearwood.distributed.nodes import ClientNode, assemble
from clearwood.distributed.shards import Shards
from clearwood.distributed.summary import class_sample_of
from clearwood.kernels.grower import Limits
from clearwood.kernels.impurity import ENTROPY
from clearwood.kernels.nodes import BLEND, EACH
from clearwood.kernels.splitting import NONE_MISSING
from clearwood.learners.trees.grow import WEIGHTLESS, Growth, beyond_best_first
from clearwood.learners.trees.grower import LeastLeaf
from clearwood.learners.trees.keyed import Test
from clearwood.models.tree.model import Tree


@dataclass(frozen=True)
class TreeJob:
    """What the trees of one fit share."""

    shards: Shards
    settings: Growth
    class_sample: Sample


class ClientTree:
    limits: Limits

    def __init__(
        self, fit: TreeJob, draw: TreeRows, scale: Floats, rng: np.random.Generator
    ) -> None:
        """``scale`` has the class weights, which multiply what the shards count."""
        self.fit, self.draw, self.scale, self.rng = fit, draw, scale, rng
        self.root = ClientNode(fit.class_sample.class_totals, 0.0, open=True)
        self._bins, self._classes = fit.shards.bins, len(scale)
        no_rows = Binned(self._bins, np.empty((len(self._bins.lines), 0), np.uint8), {})
        self._grower = fit.settings.grower(no_rows, rng, histograms=True)
        self.least_cases = 0.0  # in a leaf, where weights are not cases; set at the root
        self._weigh(self.root.counts)

    @property
    def has_counts(self) -> bool:
        """Whether the shards' weights are cases. Otherwise each row is one."""
        return self._bins.schema.weight_kind == "counts" and self.draw.rates is None

    def split(self, node: ClientNode, histogram: Floats) -> None:
        """Close an open node, and give it a test and children if one gains enough."""
        starts, node.open = self._bins.starts, False
        totals = histogram[: starts[1]].sum(axis=0)
        counts = totals[: self._classes] * self.scale
        if not counts.any():  # a draw from a handful of rows may be empty
            return
        if node is self.root:
            self._weigh(counts)
            node.counts, node.rows = counts * self.cost_factors, float(self._rows(totals))
            if self.fit.settings.counts_cases and self._is_reweighted:
                self.least_cases = self.fit.settings.least_cases(float(self._cases(totals)))
                self.limits = self.limits._replace(min_weight=0.0)
        least = (
            LeastLeaf(self.least_cases, by_line=self._cases(histogram))
            if self.least_cases
            else None
        )
        weighted = histogram[:, : self._classes] * self.factors
        test = self._grower.choose_from(
            counts * self.cost_factors, weighted, self.limits, node.spent, least
        )
        if test is not None:
            lines = slice(starts[test.column], starts[test.column + 1])
            self._apply(
                node, test, np.column_stack([weighted[lines], self._rows(histogram[lines])])
            )

    def open_nodes(self, newest: list[ClientNode]) -> list[ClientNode]:
        """Those to search next. Under a limit on leaves, those that best-first growth reaches."""
        if (most := self.fit.settings.max_leaf_nodes) is not None:
            tree, gains, indexes = assemble(self.root, self._bins, False)
            unsplit = beyond_best_first(tree, gains, most)
            newest = [node for node, index in indexes.items() if not unsplit[index]]
        return [child for node in newest for child in node.children if child.open]

    def tree(self) -> Tree:
        tree, gains, _ = assemble(self.root, self._bins, self.limits.measure == ENTROPY)
        if (most := self.fit.settings.max_leaf_nodes) is not None:
            tree = tree.pruned(beyond_best_first(tree, gains, most))
        limits = self.fit.settings.fit_limits
        return replace(tree, counts=tree.counts / self.cost_factors, limits=limits)

    @property
    def _is_reweighted(self) -> bool:
        rates = 1 if self.draw.rates is None else self.draw.rates
        return self._bins.schema.weight_kind == "sampling" or not np.allclose(
            self.factors * rates, 1
        )

    def _cases(self, lines: Floats) -> Floats:
        cases = lines[..., : self._classes].sum(axis=-1) if self.has_counts else self._rows(lines)
        return np.array(cases, np.float64)

    def _weigh(self, totals: Floats) -> None:
        """Costs scale the weights, and limits are shares of them: both depend on the draw."""
        fit = self.fit
        self.cost_factors = replace(
            class_sample_of(self._bins.schema, totals), costs=fit.class_sample.costs
        ).cost_factors
        self.factors, self.total = self.scale * self.cost_factors, float(totals.sum())
        lightest = fit.shards.lightest if self.draw.rates is None else 1.0
        self.lightest = max(float((lightest * self.factors)[totals > 0].min()), WEIGHTLESS)
        self.limits = fit.settings.limits(self.total, self.lightest)

    def _apply(self, node: ClientNode, test: Test, amounts: Floats) -> None:
        """``amounts`` has the class weights and then the rows, for each code of the column."""
        sums, missing = np.zeros((test.ways, self._classes + 1)), test.missing
        np.add.at(sums, test.branches(len(amounts))[1:], amounts[1:])
        shares = sums[:, :-1].sum(axis=1) / sums[:, :-1].sum()
        if missing == BLEND:
            sums += np.outer(shares, amounts[0])
        elif missing == NONE_MISSING:
            missing = int(np.argmax(shares * (1 + 1e-9) >= shares.max()))
        else:
            sums[missing] += amounts[0]
        node.test = replace(test, missing=missing, saw_missing=bool(amounts[0, :-1].any()))
        depth, spent = node.depth + 1, node.spent + (test.column,) * (test.kind == EACH)
        weights, limits = sums[:, :-1].sum(axis=1), self.limits
        splittable = (weights > sums[:, :-1].max(axis=1)) & (weights >= 2 * limits.min_weight)
        node.children = [
            ClientNode(
                line[:-1], line[-1], bool(opens and depth < limits.depth), depth, node, spent
            )
            for line, opens in zip(sums, splittable, strict=True)
        ]

    def _rows(self, lines: Floats) -> Floats:
        """True rows are counted beside the classes, unless every weight is 1."""
        counted = lines.shape[-1] > self._classes
        return np.asarray(lines[..., -1] if counted else lines.sum(axis=-1))
