"""A tree while it is searched for, and what it loses on some rows."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from clearwood.arrays import Array, Bools, Floats, Ints
from clearwood.data.binning import Binned
from clearwood.kernels.nodes import CUTS
from clearwood.learners.trees.grower import LeastLeaf
from clearwood.learners.trees.keyed import Test
from clearwood.parallel import side_by_side


@dataclass(frozen=True, eq=False)
class Fork:
    """A test that holds for any row, and not only for those that it was found on."""

    test: Test
    right: Bools  # by code

    @classmethod
    def of(cls, test: Test, binned: Binned) -> Self:
        marks, uppers = test.marks, test.uppers
        if test.kind == CUTS:  # bins with no row here are shared between the sides
            marks = ((marks[0] + uppers[0] - 1) // 2,)
            uppers = (int(marks[0]) + 1,)
        test = Test(test.kind, test.column, marks, uppers, max(test.missing, 0))
        return cls(test, test.branches(binned.bins.lines[test.column]).astype(bool))

    @cached_property
    def key(self) -> tuple[int, bytes]:
        """The same for two tests that differ at most in where they send missing values."""
        return self.test.column, self.right[1:].tobytes()


@dataclass(frozen=True, eq=False)
class Subtree:
    counts: Floats
    loss: float  # of the leaves under it, with the penalties of its tests
    leaves: int = 1
    fork: Fork | None = None
    children: tuple["Subtree", ...] = ()

    def penalised(self, penalties: Floats) -> float:
        """What the search minimises. ``penalties[k]`` is that of ``k + 1`` leaves."""
        return float(self.loss + penalties[self.leaves - 1])


@dataclass(frozen=True, eq=False)
class Loss:
    """What a leaf loses: the regret of its prediction, and shares of two proper scores.

    The Brier score is of the expected regrets, so it gives nothing for parting classes that are
    free to confuse.
    """

    regrets: Floats  # actual x predicted
    brier: float = 0.0
    log_loss: float = 0.0

    def of_leaves(self, counts: Floats) -> Floats:
        """Each node's loss on its own rows."""
        lost, weights = counts @ self.regrets, counts.sum(axis=1).clip(1e-300)
        losses = lost.min(axis=1)
        if self.brier:
            losses += self.brier * (counts @ self._squares - (lost * lost).sum(axis=1) / weights)
        if self.log_loss:
            losses -= self.log_loss * (counts * _log(counts / weights[:, None])).sum(axis=1)
        return np.asarray(losses)

    def by_class(self, counts: Floats) -> Floats:
        """What a row of each class loses in a leaf with these counts."""
        shares, regrets = counts / counts.sum(axis=1, keepdims=True), self.regrets
        means = shares @ regrets
        losses = regrets.T[means.argmin(axis=1)]
        if self.brier:
            brier = self._squares - 2 * means @ regrets.T + (means**2).sum(axis=1)[:, None]
            losses += self.brier * brier
        return np.asarray(losses - self.log_loss * _log(shares) if self.log_loss else losses)

    @cached_property
    def _squares(self) -> Floats:
        return np.asarray((self.regrets**2).sum(axis=1))


def _log(shares: Floats) -> Floats:
    """A class that a leaf lacks must not make a row's loss infinite."""
    return np.asarray(np.log(shares.clip(1e-4)))


@dataclass(frozen=True, eq=False, kw_only=True)
class Objective:
    """Sends rows down nodes, and says what they lose. A forbidden node loses infinitely much."""

    binned: Binned
    labels: Ints
    weights: Floats  # whole numbers, so that one histogram less another is exact
    loss: Loss
    test_penalties: Floats  # by column
    min_weight: float  # of a leaf
    least: LeastLeaf | None = None  # in its place, where weights are not cases
    directions: Ints  # by column: how the positive class's share must move across a cut
    positive: int
    # By column and code: the values that stop at a test, and get the shares of its node.
    stops: Mapping[int, Bools] = field(default_factory=dict)

    @property
    def classes(self) -> int:
        return len(self.loss.regrets)

    @cached_property
    def rows(self) -> Ints:
        return np.arange(len(self.labels), dtype=np.int32)

    def losses(self, counts: Floats) -> Floats:
        """Each node's loss as a leaf."""
        losses = self.loss.of_leaves(counts)
        if self.min_weight > 1:
            losses[counts.sum(axis=1) < self.min_weight] = np.inf
        return losses

    def leaf(self, counts: Floats) -> Subtree:
        return Subtree(counts, self.losses(counts[None])[0])

    def joined(
        self, fork: Fork, left: Subtree, right: Subtree, *, counts: Floats | None = None
    ) -> Subtree:
        """``counts`` are the node's own, where some rows may stop at it."""
        loss = left.loss + right.loss + self.test_penalties[fork.test.column]
        leaves = left.leaves + right.leaves
        going = left.counts + right.counts
        if counts is None or fork.test.column not in self.stops:
            return Subtree(going, loss, leaves, fork, (left, right))
        stopped = (counts - going) @ self.loss.by_class(counts[None])[0]
        whole, passing, *sides = self.loss.of_leaves(
            np.array([counts, going, left.counts, right.counts])
        )
        # No test may serve mainly to stop safe rows: its branches would differ only by chance.
        only_stops = whole - stopped - passing > passing - sum(sides) + 1e-9 * whole
        return Subtree(
            counts, np.inf if only_stops else loss + stopped, leaves, fork, (left, right)
        )

    def keeps_direction(self, node: Subtree) -> bool:
        """Whether the positive class's share moves across the node's own test as it must."""
        if node.fork is None or node.fork.test.kind != CUTS:
            return True
        low, high = (child.counts[self.positive] / child.counts.sum() for child in node.children)
        return bool(self.directions[node.fork.test.column] * (high - low) >= 0)

    def counts(self, rows: Ints) -> Floats:
        labels, weights = self.labels.take(rows), self.weights.take(rows)
        return np.asarray(np.bincount(labels, weights, self.classes))

    def has_enough(self, rows: Ints) -> bool:
        """Whether these rows have the cases for a leaf, where their weight cannot tell."""
        least = self.least
        return not least or float(self.weights[rows] @ least.per_weight[rows]) >= least.cases

    def go_right(self, fork: Fork, rows: Ints) -> Bools:
        return np.asarray(fork.right.take(self.binned.codes[fork.test.column].take(rows)))

    def parts(self, fork: Fork, rows: Ints) -> tuple[Ints, Ints]:
        if (stops := self.stops.get(fork.test.column)) is not None:
            rows = rows.compress(~stops.take(self.binned.codes[fork.test.column].take(rows)))
        right = self.go_right(fork, rows)
        return rows.compress(~right), rows.compress(right)

    def recounted(self, node: Subtree, rows: Ints) -> Subtree:
        """The same tests on other rows, less those that no longer split them."""
        if node.fork is None:
            leaf = self.leaf(self.counts(rows))
            return leaf if self.has_enough(rows) else replace(leaf, loss=np.inf)
        parts = self.parts(node.fork, rows)
        if not all(map(len, parts)):
            return self.recounted(node.children[not len(parts[0])], rows)
        sides = [*zip(node.children, parts, strict=True)]
        left, right = side_by_side(lambda side: self.recounted(*side), sides, min(map(len, parts)))
        return self.joined(node.fork, left, right, counts=self.counts(rows) if self.stops else None)

    def row_losses(self, node: Subtree, rows: Ints) -> Floats:
        """What each row would lose under this node, if its leaves kept their predictions."""
        by_leaf: list[Array] = []
        waiting, ends = [(node, rows)], np.empty(len(self.rows), np.int32)
        for node, part in waiting:
            if node.fork is None or node.fork.test.column in self.stops:
                ends[part] = len(by_leaf)
                by_leaf.append(node.counts)
            if node.fork is not None:
                waiting += zip(node.children, self.parts(node.fork, part), strict=True)
        by_class = self.loss.by_class(np.array(by_leaf))
        cells = ends.take(rows) * self.classes + self.labels.take(rows)
        return np.asarray(by_class.take(cells) * self.weights.take(rows))
