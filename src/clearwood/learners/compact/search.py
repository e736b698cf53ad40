"""Local search for the tree of least loss plus the penalty of its leaves.

References
----------
- Carreira-Perpiñán and Tavallali (2018). Alternating optimization of decision trees, with
  application to learning sparse oblique trees. NeurIPS.
- Bohanec and Bratko (1994). Trading accuracy for simplicity in decision trees. Machine Learning 15,
  223-250.
"""

import threading
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from clearwood.arrays import Array, Floats, Ints
from clearwood.data.schema import Kind
from clearwood.kernels.grower import Limits
from clearwood.kernels.impurity import ERROR, GINI, log_table
from clearwood.kernels.pruning import choose_leaves
from clearwood.kernels.splitting import BY_CUT, BY_PENALISED_SUBSET, BY_SUBSET, SplitPolicy
from clearwood.learners.compact.objective import Fork, Objective, Subtree
from clearwood.learners.trees.grower import Grower
from clearwood.models.impurity import gini
from clearwood.parallel import checkpoint, meanwhile, side_by_side

DEEPEST = 24
# Greedy growth stops at a fall in Gini impurity of this share of a leaf's penalty.
_LEAST_GAIN = 0.5
# Log loss falls by about the fall in Gini over twice the node's impurity. So for risk, the share is
# at most this times that impurity.
_BY_IMPURITY = 0.8

Move = Callable[
    [Subtree, Ints, Floats, int], Subtree
]  # of a node, its rows, penalties, the depth left


class Effort(NamedTuple):
    candidates: int  # first tests that are looked ahead from at each node
    promoted: int  # and tests from further down that are tried there too
    refits: int  # sweeps
    least_gain: float  # for risk, in place of _LEAST_GAIN
    most_trees: int = 64  # in each of the teacher's forests
    mixed_rows: int = 6_000  # that each labels


THOROUGH = Effort(6, 3, 2, least_gain=0.4)
QUICK = Effort(2, 1, 1, least_gain=0.1)  # it looks ahead less, and so grows further


def search(
    objective: Objective,
    penalties: Floats,
    case_weight: float,
    max_depth: int | None,
    effort: Effort = THOROUGH,
) -> Subtree:
    """``penalties[k]`` is that of ``k + 1`` leaves, and there is none for too many."""
    tree = objective.leaf(objective.counts(objective.rows))
    if len(penalties) == 1:
        return tree
    moves = LocalMoves(objective, np.diff(penalties[:100])[-1], case_weight, effort)
    depth = DEEPEST if max_depth is None else min(int(max_depth), DEEPEST)
    tree = moves.regrown(tree, objective.rows, penalties, depth, candidates=1)
    for move in moves.regrown, *[moves.refitted] * effort.refits:
        moves.leaf_penalty = np.diff(penalties)[min(tree.leaves, len(penalties) - 1) - 1]
        before, tree = tree, _swept(objective, move, tree, objective.rows, penalties, depth)
        if move == moves.refitted and tree.loss == before.loss:
            break
    return tree


def best_pruning(
    nodes: Array, losses: Floats, test_penalties: Floats, penalties: Floats
) -> tuple[float, Ints]:
    """The least penalised loss of any pruning of a tree, and the leaves that it keeps under each
    node: 1 for its own leaves, and 0 below them."""
    leaves, spans = np.empty(len(nodes), np.int32), np.empty((len(nodes), 2), np.int64)
    firsts, scratch = nodes["first"].copy(), np.empty(len(nodes) * (DEEPEST + 1))
    by_node = test_penalties[nodes["column"]]
    return choose_leaves(firsts, losses, by_node, penalties, scratch, spans, leaves), leaves


def simplified(objective: Objective, tree: Subtree, penalties: Floats) -> Subtree:
    """The tree without the tests that do not pay on this objective's rows."""

    def move(node: Subtree, rows: Ints, penalties: Floats, depth: int) -> Subtree:
        lost = [objective.row_losses(child, rows) for child in node.children]
        return _best([node, *_replacements(objective, node, rows, penalties, lost)], penalties)

    tree, before = objective.recounted(tree, objective.rows), 0
    while tree.leaves != before:
        before = tree.leaves
        tree = _swept(objective, move, tree, objective.rows, penalties, DEEPEST)
    return tree


def _replacements(
    objective: Objective, node: Subtree, rows: Ints, penalties: Floats, lost: list[Floats]
) -> list[Subtree]:
    """A leaf, and each child that may do alone, given what the node's rows lose under it."""
    found = [objective.leaf(node.counts)]
    for child, losses in zip(node.children, lost, strict=True):
        saved = penalties[node.leaves - 1] - penalties[child.leaves - 1]
        if child.children and losses.sum() - node.loss < 2 * saved:  # recounting lowers the loss
            found.append(objective.recounted(child, rows))
    return found


def _best(nodes: list[Subtree], penalties: Floats) -> Subtree:
    return min(nodes, key=lambda node: node.penalised(penalties))


def _swept(
    objective: Objective, move: Move, node: Subtree, rows: Ints, penalties: Floats, depth: int
) -> Subtree:
    """Make a move at every node, from the top. ``penalties`` allows for the leaves elsewhere."""
    checkpoint()
    node = move(node, rows, penalties, depth)
    if node.fork is None:
        return node
    (left, right), parts = node.children, objective.parts(node.fork, rows)
    sweep_right = partial(_swept, objective, move, right, parts[1], depth=depth - 1)
    # The left side seldom changes its size, so an idle thread starts on the right as if it had not.
    with meanwhile(partial(sweep_right, penalties[left.leaves :]), min(map(len, parts))) as swept:
        before = left.leaves
        left = _swept(objective, move, left, parts[0], penalties[right.leaves :], depth - 1)
        if left.leaves == before:
            right = swept()
    if left.leaves != before:
        right = sweep_right(penalties[left.leaves :])
    return objective.joined(node.fork, left, right, counts=node.counts)


class _Growers(threading.local):
    """Each thread has its own: one for subtrees, and one to sort rows between two of them."""

    def __init__(self, objective: Objective, case_weight: float) -> None:
        nominal = objective.binned.bins.schema.kinds == Kind.NOMINAL.value
        policy = SplitPolicy(
            ratio=False,
            blend=False,
            c45=False,
            strict=False,
            all_classes=objective.classes,
            case_weight=case_weight,
            free_levels=2,
            positive=objective.positive,
        )
        self.grower = Grower(
            objective.binned,
            np.where(nominal, BY_PENALISED_SUBSET, BY_CUT).astype(np.int32),
            policy,
            histograms=True,
            directions=objective.directions,
        )
        self.sorter = Grower(
            objective.binned,
            np.where(nominal, BY_SUBSET, BY_CUT).astype(np.int32),
            policy._replace(all_classes=2, positive=0),
            histograms=True,
        )


class LocalMoves:
    """Two ways to better a subtree."""

    def __init__(
        self, objective: Objective, leaf_penalty: float, case_weight: float, effort: Effort
    ) -> None:
        self.objective, self.effort = objective, effort
        self.leaf_penalty = leaf_penalty  # roughly that of one more leaf; it bounds growth
        self._own = _Growers(objective, case_weight)

    def regrown(
        self, node: Subtree, rows: Ints, penalties: Floats, depth: int, candidates: int = 0
    ) -> Subtree:
        """Look ahead: judge each of a few first tests by the pruned greedy tree under it."""
        if len(penalties) == 1 or depth == 0 or node.penalised(penalties) <= penalties[1]:
            return node
        objective, grower = self.objective, self._own.grower
        limits = _any(GINI)._replace(min_weight=max(objective.min_weight, 0.5))
        labels, weights = objective.labels.take(rows), objective.weights.take(rows)
        grower.load(rows, labels, weights, limits, objective.least)
        looks_ahead = node.children or rows is objective.rows
        candidates = candidates or (self.effort.candidates if looks_ahead else 1)
        penalty, share = float(self.leaf_penalty), _LEAST_GAIN
        if objective.loss.log_loss:
            share = min(self.effort.least_gain, _BY_IMPURITY * float(gini(node.counts)))
        limits = limits._replace(
            depth=min(depth, len(penalties) - 1),
            gain=penalty * share,
            errors=penalty,
        )
        # For accuracy, a test that gains nothing by itself may be half of a pattern.
        least = limits.gain if objective.loss.log_loss else -np.inf
        # The grower lets no row stop, so it also tries without the columns at which many would.
        stopping = list(objective.stops)
        for fork in self._first_forks(node, candidates + bool(stopping), least):
            if node.fork and fork.key == node.fork.key:  # what is below it was grown greedily
                continue
            for barred in ([], stopping)[: 1 + bool(stopping)]:
                grower.restart(limits, barred)
                grower.impose(fork.test)
                grower.finish_on_threads()
                nodes = grower.tree.nodes[: grower.size]
                losses = objective.losses(grower.tree.counts[: len(nodes)])
                best, leaves = best_pruning(nodes, losses, objective.test_penalties, penalties)
                if best >= node.penalised(penalties) * (1 - 1e-9):
                    break
                pruned = self._pruned(0, losses, leaves)
                pruned = (
                    objective.recounted(pruned, rows) if stopping or objective.least else pruned
                )
                node = _best([node, *filter(objective.keeps_direction, [pruned])], penalties)
        return node

    def refitted(self, node: Subtree, rows: Ints, penalties: Floats, depth: int) -> Subtree:
        """Keep both subtrees under the test that best shares the rows out, or keep only one."""
        if node.fork is None:
            return node
        objective, charged = self.objective, self.objective.test_penalties
        lost = side_by_side(partial(objective.row_losses, rows=rows), node.children, len(rows))
        found = _replacements(objective, node, rows, penalties, lost)
        leaning = np.rint(lost[1] - lost[0])
        if fork := self._best_sorter(rows, leaning):
            now, right = objective.go_right(node.fork, rows), objective.go_right(fork, rows)
            kept, swapped, present = (leaning @ side for side in (right, ~right, now))
            if (
                min(kept, swapped) + charged[fork.test.column]
                < present + charged[node.fork.test.column]
            ):
                children = node.children if kept <= swapped else node.children[::-1]
                found.append(objective.recounted(objective.joined(fork, *children), rows))
        return _best([node, *filter(objective.keeps_direction, found)], penalties)

    def _first_forks(self, node: Subtree, count: int, least: float) -> list[Fork]:
        """The best tests on a few columns, and those that the heaviest nodes below now make."""
        forks = self._best_forks(self._own.grower, count, np.zeros(1), least)
        below = list(node.children)
        for each in below:
            below += each.children
        below.sort(key=lambda each: -each.counts.sum())
        forks += [each.fork for each in below if each.fork][: self.effort.promoted + count]
        distinct = {fork.key: fork for fork in forks}
        return list(distinct.values())[: count + self.effort.promoted]

    def _best_sorter(self, rows: Ints, leaning: Floats) -> Fork | None:
        """The test that best parts rows that lean one way from those that lean the other."""
        caring = np.flatnonzero(leaning)
        sides, weights = (leaning[caring] < 0).astype(np.int32), np.abs(leaning[caring])
        self._own.sorter.load(
            rows[caring], sides, weights, _any(ERROR)._replace(gain=weights.sum() / 1e9)
        )
        return next(
            iter(self._best_forks(self._own.sorter, 1, self.objective.test_penalties)), None
        )

    def _best_forks(
        self, grower: Grower, count: int, charged: Floats, least: float = -np.inf
    ) -> list[Fork]:
        """At the grower's root, the best test on each of the columns that gain most.

        All but the best must gain over ``least``.
        """
        best, limits = grower.choose(), grower.limits
        if best is None:
            return []
        gains, tests = grower.gains - charged, []
        for column in np.argsort(-gains, kind="stable")[:count]:
            if column == best.column:
                tests.append(best)
            elif gains[column] > least:
                grower.restart(limits, barred=np.arange(len(gains)) != column)
                tests += filter(None, [grower.choose()])
        return [Fork.of(test, grower.binned) for test in tests]

    def _pruned(self, index: int, losses: Floats, leaves: Ints) -> Subtree:
        """The grower's subtree at ``index``, with as many leaves as were chosen for it."""
        grower = self._own.grower
        if leaves[index] == 1:
            return Subtree(grower.tree.counts[index].copy(), losses[index])
        first = grower.tree.nodes["first"].item(index)
        children = (self._pruned(first + side, losses, leaves) for side in (0, 1))
        return self.objective.joined(Fork.of(grower.test(index), grower.binned), *children)


def _any(measure: int) -> Limits:
    """Limits that let any test through."""
    return Limits(measure, min_weight=0.5, depth=1, gain=0.0, errors=0.0, logs=log_table())
