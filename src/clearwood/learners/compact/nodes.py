"""A tree while it is searched for, and what its leaves lose on a lesson's rows."""

from dataclasses import dataclass, field

import numpy as np

from clearwood.arrays import Array, Floats, Ints
from clearwood.kernels.compact import Cases


@dataclass(frozen=True, eq=False)
class Node:
    counts: Floats
    loss: float  # of the leaves under it, with the fees of its tests
    leaves: int = 1
    children: tuple["Node", ...] = ()
    column: int = -1
    sides: Array = field(default_factory=lambda: np.empty(0, np.uint8))  # the branch of each bin

    def price(self, prices: Floats) -> float:
        """What the search minimises. ``prices[k]`` is that of ``k + 1`` leaves."""
        return float(self.loss + prices[self.leaves - 1])


class Judge:
    """Sends rows down nodes, and says what they lose.

    ``regrets`` is actual x predicted, ``brier`` is the weight of the Brier score beside them, and
    ``fees`` is what a test on each column adds to the loss. The Brier score is that of the
    expected regrets, so it gives nothing for parting classes that are free to confuse.
    """

    def __init__(self, cases: Cases, regrets: Floats, brier: float, fees: Floats) -> None:
        self.cases, self.regrets, self.brier, self.fees = cases, regrets, brier, fees
        self.rows = np.arange(len(cases.codes), dtype=np.int32)
        self._squares = (regrets * regrets).sum(axis=1)
        self._by_column = np.ascontiguousarray(cases.codes.T)
        self._ends = np.empty(len(cases.codes), np.intp)

    def losses(self, counts: Floats) -> Floats:
        """Each node's loss as a leaf: its mistakes, and a share of its Brier score."""
        lost = counts @ self.regrets
        brier = counts @ self._squares - (lost * lost).sum(axis=1) / counts.sum(axis=1).clip(1)
        return np.asarray(lost.min(axis=1) + self.brier * brier)

    def leaf(self, counts: Floats) -> Node:
        return Node(counts, self.losses(counts[None])[0])

    def fork(self, column: int, sides: Array, left: Node, right: Node) -> Node:
        loss, leaves = left.loss + right.loss + self.fees[column], left.leaves + right.leaves
        return Node(left.counts + right.counts, loss, leaves, (left, right), column, sides)

    def counts(self, rows: Ints) -> Floats:
        labels, weights = self.cases.labels.take(rows, 0), self.cases.weights.take(rows, 0)
        return np.asarray(np.bincount(labels.ravel(), weights.ravel(), len(self.regrets)))

    def branches(self, column: int, sides: Array, rows: Ints) -> Array:
        return np.asarray(sides.take(self._by_column[column].take(rows)).view(bool))

    def parts(self, node: Node, rows: Ints) -> tuple[Ints, Ints]:
        right = self.branches(node.column, node.sides, rows)
        return rows.compress(~right), rows.compress(right)

    def recounted(self, node: Node, rows: Ints) -> Node:
        """The same tests on other rows, less those that no longer split them."""
        if not node.children:
            return self.leaf(self.counts(rows))
        pairs = zip(node.children, self.parts(node, rows), strict=True)
        children = [self.recounted(child, part) for child, part in pairs if len(part)]
        return children[0] if len(children) == 1 else self.fork(node.column, node.sides, *children)

    def row_losses(self, node: Node, rows: Ints) -> Floats:
        """What each row would lose under this node, if its leaves kept their predictions."""
        by_leaf: list[Floats] = []
        waiting = [(node, rows)]
        for node, part in waiting:
            if node.children:
                waiting += zip(node.children, self.parts(node, part), strict=True)
            else:
                self._ends[part] = len(by_leaf)
                by_leaf.append(node.counts)
        counts = np.array(by_leaf)
        means = counts @ self.regrets / counts.sum(axis=1, keepdims=True)
        brier = self._squares - 2 * means @ self.regrets.T + (means**2).sum(axis=1, keepdims=True)
        by_class = self.regrets.T[means.argmin(axis=1)] + self.brier * brier
        cells = self._ends.take(rows)[:, None] * len(self.regrets) + self.cases.labels.take(rows, 0)
        lost = by_class.take(cells) * self.cases.weights.take(rows, 0)
        return np.asarray(lost[:, 0] + lost[:, 1])
