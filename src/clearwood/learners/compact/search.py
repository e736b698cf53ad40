"""Local search for the tree of least loss plus the price of its leaves."""

from collections.abc import Callable

import numpy as np

from clearwood.arrays import Array, Floats, Ints
from clearwood.kernels import compact
from clearwood.kernels.compact import BINS
from clearwood.learners.compact.nodes import Judge, Node
from clearwood.work import checkpoint

_DEEPEST = 24
_RIVALS = 6  # first tests that are looked ahead from at each node
_PROMOTED = 3  # and tests from further down that are tried there too
_LEAST_GAIN = 0.5  # greedy growth stops at a fall in impurity of this share of a leaf's price
_HAIR = 1e-9

Test = tuple[int, Array]  # a column, and the branch of each of its bins
Move = Callable[[Node, Ints, Floats, int], Node]  # of a node, its rows, prices and the depth left


def search(judge: Judge, prices: Floats, max_depth: int | None) -> Node:
    """``prices[k]`` is the price of ``k + 1`` leaves, and there is none for too many."""
    tree = judge.leaf(judge.counts(judge.rows))
    if len(prices) == 1:
        return tree
    moves = Moves(judge, prices)
    depth = _DEEPEST if max_depth is None else min(int(max_depth), _DEEPEST)
    tree = moves.regrown(tree, judge.rows, prices, depth, rivals=1)
    for move in moves.regrown, moves.refitted, moves.refitted:
        moves.leaf_price = np.diff(prices)[min(tree.leaves, len(prices) - 1) - 1]
        tree = _swept(judge, move, tree, judge.rows, prices, depth)
    return tree


def simplified(judge: Judge, tree: Node, prices: Floats) -> Node:
    """The tree without the tests that do not pay on this judge's rows."""

    def move(node: Node, rows: Ints, prices: Floats, depth: int) -> Node:
        lost = [judge.row_losses(child, rows) for child in node.children]
        return _cheapest([node, *_stand_ins(judge, node, rows, prices, lost)], prices)

    tree, before = judge.recounted(tree, judge.rows), 0
    while tree.leaves != before:
        tree, before = _swept(judge, move, tree, judge.rows, prices, _DEEPEST), tree.leaves
    return tree


def _stand_ins(
    judge: Judge, node: Node, rows: Ints, prices: Floats, lost: list[Floats]
) -> list[Node]:
    """A leaf, and each child that may do alone, given what the node's rows lose under it."""
    found = [judge.leaf(node.counts)]
    for child, losses in zip(node.children, lost, strict=True):
        saved = prices[node.leaves - 1] - prices[child.leaves - 1]
        if child.children and losses.sum() - node.loss < 2 * saved:  # recounting lowers the loss
            found.append(judge.recounted(child, rows))
    return found


def _cheapest(rivals: list[Node], prices: Floats) -> Node:
    return min(rivals, key=lambda rival: rival.price(prices))


def _swept(judge: Judge, move: Move, node: Node, rows: Ints, prices: Floats, depth: int) -> Node:
    """Make a move at every node, from the top. ``prices`` allows for the leaves elsewhere."""
    checkpoint()
    node = move(node, rows, prices, depth)
    if not node.children:
        return node
    (left, right), parts = node.children, judge.parts(node, rows)
    left = _swept(judge, move, left, parts[0], prices[right.leaves :], depth - 1)
    right = _swept(judge, move, right, parts[1], prices[left.leaves :], depth - 1)
    return judge.fork(node.column, node.sides, left, right)


class Moves:
    """Two ways to better a subtree, and the arrays that their kernels work in."""

    def __init__(self, judge: Judge, prices: Floats) -> None:
        self.judge, self.cases = judge, judge.cases
        self.leaf_price = np.diff(prices[:100])[-1]  # roughly that of one more; it bounds growth
        (size, width), classes = self.cases.codes.shape, len(judge.regrets)
        slots, room = size.bit_length() + 2, min(2 * size + 1, 2**15)
        self._histograms = np.empty((slots, self.cases.starts[-1], classes))
        self._waiting, self._spare = np.empty((slots, 4), np.int64), np.empty(size + 1, np.int32)
        self._tests = compact.new_tests(width, classes)
        firsts, columns = np.zeros((2, room), np.int32)
        sides, counts = np.empty((room, BINS), np.uint8), np.empty((room, classes))
        self._shoot = compact.Shoot(firsts, columns, sides, counts)
        self._frontiers = np.empty(room * (_DEEPEST + 1)), np.empty((room, 2), np.int64)

    def regrown(self, node: Node, rows: Ints, prices: Floats, depth: int, rivals: int = 0) -> Node:
        """Look ahead: judge each of a few first tests by the pruned greedy tree under it."""
        if len(prices) == 1 or depth == 0 or node.price(prices) <= prices[1]:
            return node
        histogram, shoot = np.empty_like(self._histograms[0]), self._shoot
        compact.count(self.cases, rows, histogram)
        rivals = rivals or (_RIVALS if node.children or rows is self.judge.rows else 1)
        room = self._spare, self._histograms, self._waiting, self._tests
        limits = self.leaf_price, self.leaf_price * _LEAST_GAIN, min(depth, len(prices) - 1)
        for column, sides in self._first_tests(node, histogram, rivals):
            self._histograms[0], shoot.counts[0] = histogram, node.counts
            shoot.columns[0], shoot.sides[0, : len(sides)] = column, sides
            size = compact.grow(self.cases, rows.copy(), *room, shoot, *limits)
            losses, leaves = self.judge.losses(shoot.counts[:size]), np.empty(size, np.int32)
            firsts, fees = shoot.firsts[:size], self.judge.fees[shoot.columns[:size]]
            price = compact.choose_leaves(firsts, losses, fees, prices, *self._frontiers, leaves)
            if price < node.price(prices) * (1 - _HAIR):
                node = self._harvested(0, losses, leaves)
        return node

    def refitted(self, node: Node, rows: Ints, prices: Floats, depth: int) -> Node:
        """Keep both subtrees under the test that best shares the rows out, or keep only one."""
        if not node.children:
            return node
        judge = self.judge
        lost = [judge.row_losses(child, rows) for child in node.children]
        rivals = [node, *_stand_ins(judge, node, rows, prices, lost)]
        leaning = np.rint(lost[1] - lost[0])
        if test := self._best_sorter(rows, leaning):
            now = judge.branches(node.column, node.sides, rows)
            right = judge.branches(*test, rows)
            kept, swapped, present = (leaning @ side for side in (right, ~right, now))
            if min(kept, swapped) + judge.fees[test[0]] < present + judge.fees[node.column]:
                children = node.children if kept <= swapped else node.children[::-1]
                rivals.append(judge.recounted(judge.fork(*test, *children), rows))
        return _cheapest(rivals, prices)

    def _first_tests(self, node: Node, histogram: Floats, rivals: int) -> list[Test]:
        """The best tests on a few columns, and those that the heaviest nodes below now make."""
        compact.find_tests(self.cases, histogram, node.counts, False, self._tests)
        scores = self._tests.scores
        columns = np.argsort(-scores, kind="stable")[:rivals].tolist()
        tests = [(column, self._sides(column)) for column in columns if scores[column] > -np.inf]
        below = list(node.children)
        for each in below:
            below += each.children
        forks = sorted((each for each in below if each.children), key=lambda f: -f.counts.sum())
        tests += [(each.column, each.sides) for each in forks[: _PROMOTED + rivals]]
        distinct = {(column, sides.tobytes()): (column, sides) for column, sides in tests}
        return list(distinct.values())[: rivals + _PROMOTED]

    def _best_sorter(self, rows: Ints, leaning: Floats) -> Test | None:
        """The test that best parts rows that lean one way from those that lean the other."""
        caring = np.flatnonzero(leaning)
        labels, weights = np.zeros((len(caring), 2), np.int32), np.zeros((len(caring), 2))
        labels[:, 0], weights[:, 0] = leaning[caring] < 0, np.abs(leaning[caring])
        codes = self.cases.codes.take(rows[caring], axis=0)
        cases = self.cases._replace(codes=codes, labels=labels, weights=weights)
        histogram = np.empty((cases.starts[-1], 2))
        compact.count(cases, np.arange(len(caring), dtype=np.int32), histogram)
        totals = histogram[: cases.starts[1]].sum(axis=0)
        compact.find_tests(cases, histogram, totals, True, self._tests)
        column = int((self._tests.scores / 2 - self.judge.fees).argmax())
        return (column, self._sides(column)) if self._tests.scores[column] > 0 else None

    def _sides(self, column: int) -> Array:
        return np.array(self._tests.sides[column, : self._bins(column)])

    def _bins(self, column: int) -> int:
        return int(self.cases.starts[column + 1] - self.cases.starts[column])

    def _harvested(self, index: int, losses: Floats, leaves: Ints) -> Node:
        firsts, columns, sides, counts = self._shoot
        if leaves[index] == 1:
            return Node(counts[index].copy(), losses[index])
        children = (self._harvested(firsts[index] + side, losses, leaves) for side in (0, 1))
        column = int(columns[index])
        return self.judge.fork(column, sides[index, : self._bins(column)].copy(), *children)
