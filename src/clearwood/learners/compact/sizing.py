"""The size of a long table's tree, chosen on held-out rows.

On a short table a penalty for each leaf stands in for what a leaf gains by chance. That gain grows
with the rows that a leaf's test is chosen on, so on a long table no constant would do.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from clearwood.arrays import Array, Bools, Floats
from clearwood.errors import counted
from clearwood.kernels.pruning import weakest_links
from clearwood.learners.compact.objective import Loss
from clearwood.learners.compact.penalties import MOST_LEAVES
from clearwood.learners.compact.rows import TrainingRows, grow_long
from clearwood.learners.compact.search import DEEPEST, best_pruning
from clearwood.learners.trees.grow import Growth
from clearwood.models.tree.model import Tree

_ONE_IN = 5  # rows that are held out
_STEP = 1.2  # from one size that is tried to the next
_PAST_BEST = 3  # no size is tried beyond so many times the best, or the most that is readable
_AMPLE = 1.25  # a pruning is sought among so many times its number of tests
_FEWEST_FOCUSED = 128  # tests, whose columns are searched
_LEAST_GAIN = 2.0  # in rows: the greedy tree makes no split that gains less
_CLOSE = 0.009  # of the rows: how much less accurate than the best size a smaller one may be
_SHORT = 64  # the most leaves, unless accuracy needs more
_READABLE, _WORTH_READABILITY = 256, 0.03  # a limit on leaves, and the accuracy that it may cost
_WORTH_SAYING = 0.002


@dataclass(frozen=True)
class Holdout:
    """A large greedy tree, and by node the class weights of the rows that it did not see."""

    tree: Tree
    held: Floats

    @classmethod
    def of(cls, rows: TrainingRows, max_depth: int | None, rng: np.random.Generator) -> Self:
        sample = rows.sample
        is_held = np.arange(len(sample)) % _ONE_IN == 0  # their order is that of a hash
        growth = Growth(
            max_depth=min(DEEPEST if max_depth is None else max_depth, DEEPEST),
            min_impurity_decrease=_LEAST_GAIN / rows.effective_rows,
            penalise_levels=True,
        )
        tree = grow_long(sample.reweighted(sample.weights * ~is_held), growth, rng, rows.binned)
        held = tree.tally(sample.reweighted(sample.weights * is_held))[0]
        return cls(tree, held / held[0].sum())

    def sizes(self, loss: Loss, regrets: Floats) -> "SizeCurve":
        """The best pruning under ``loss`` at each of a range of sizes, on the held-out rows."""
        tree, most = self.tree, min(self.tree.size, MOST_LEAVES)
        budgets = np.unique(np.geomspace(1, most, int(np.log(most) / np.log(_STEP)) + 2).round())
        own = loss.of_leaves(tree.counts)
        smoothed = tree.counts + tree.shares[tree.parents.clip(0)]
        by_node = np.array(
            [
                np.ones(len(own)),
                own / tree.weights[0],
                (self.held * loss.by_class(smoothed)).sum(axis=1),
                (self.held * Loss(regrets).by_class(tree.counts)).sum(axis=1),
            ]
        )
        alphas, found = _alphas(tree, own), []
        for most in budgets.astype(int):
            found.append(by_node[:, _best_leaves(tree, own, alphas, most)].sum(axis=1))
            best = budgets[np.argmin(found, axis=0)[2:]].max()  # by either held-out score
            if most >= _PAST_BEST * max(best, _READABLE):
                break
        leaves, *scores = np.array(found).T
        return SizeCurve(leaves.astype(int), *scores)

    def focused(self, rows: TrainingRows, loss: Loss, leaves: int) -> TrainingRows:
        """The rows to search for a tree of so many leaves.

        They have only the columns that a larger greedy tree tests. Rows of one of its leaves lie
        together, so that those of most nodes are read in order.
        """
        tree = self.tree
        alphas = _alphas(tree, loss.of_leaves(tree.counts))
        tests = _strongest(alphas, max(2 * leaves, _FEWEST_FOCUSED))
        if not len(tested := tree.nodes["column"][tests]):
            return rows
        ends = tree.pruned(~tests).ends(rows.sample.table, rows.sample.rows)
        return rows.take(np.argsort(ends, kind="stable"), np.unique(tested))


def _alphas(tree: Tree, losses: Floats) -> Floats:
    """By node, the cost for each leaf at which its test is pruned away."""
    alphas, saved, added = np.empty((3, len(losses)))
    weakest_links(tree.nodes, losses, alphas, saved, added, np.empty((len(losses), 2), np.int32))
    return alphas


def _strongest(alphas: Floats, count: int) -> Bools:
    """By node, whether it is among at least so many tests that are pruned last."""
    place = max(len(alphas) - count, 0)
    return np.asarray(alphas >= max(np.partition(alphas, place)[place], 0))


def _best_leaves(tree: Tree, losses: Floats, alphas: Floats, most: int) -> Array:
    """Those of the pruning to ``most`` leaves that loses least.

    Most of a large tree fits only noise, so they are sought below its strongest tests alone.
    """
    tests = _strongest(alphas, int(_AMPLE * most) + _SHORT)
    places = np.flatnonzero(np.r_[True, tests[tree.parents[1:]]])
    nodes = tree.nodes.take(places)
    nodes["first"] = np.searchsorted(places, nodes["first"]) * tests[places]
    free = np.zeros(len(tree.schema.columns))
    return np.asarray(places[best_pruning(nodes, losses[places], free, np.zeros(most))[1] == 1])


@dataclass(frozen=True)
class SizeCurve:
    leaves: Array  # rising
    own_losses: Floats  # on the rows that grew the tree; the next two are on those held out
    losses: Floats
    errors: Floats  # the share of mistakes, or their cost

    def choose(self, reading: Floats, budget: int | None) -> int:
        """The leaves that pay for their reading; with no budget, a number that can be read."""
        paying = int(self.leaves[np.argmin(self.losses + reading[self.leaves - 1])])
        if budget is not None:
            return min(paying, budget)
        excess = self.errors - self.errors.min()
        close = int(self.leaves[np.argmax(excess <= min(_CLOSE, self.errors.min() / 10))])
        if np.interp(_READABLE, self.leaves, excess) <= _WORTH_READABILITY:
            close = min(close, _READABLE)
        return max(min(paying, _SHORT), close)

    def last_gain(self, leaves: int) -> float:
        """What the last of so many leaves saved on the rows that it was chosen on."""
        fewer = leaves / _STEP
        before, after = np.interp([fewer, leaves], self.leaves, self.own_losses)
        return float(before - after) / (leaves - fewer)

    def note(self, leaves: int, *, weighted: bool) -> tuple[str, ...]:
        """What a larger tree would gain, if that is worth saying."""
        errors = np.interp(leaves, self.leaves, self.errors)
        best = int(np.argmax(self.errors <= self.errors.min() + _WORTH_SAYING / 4))
        gain = errors - self.errors[best]
        if self.leaves[best] <= leaves or gain < _WORTH_SAYING:
            return ("On held-out rows, a larger tree was no more accurate.",)
        size = counted(int(float(f"{self.leaves[best]:.2g}")), "leaf", "leaves")
        better = (
            f"lost {gain / errors:.0%} less on weighted mistakes"
            if weighted
            else f"was {100 * gain:.1f} points more accurate"
        )
        return (f"On held-out rows, a tree of about {size} {better} than one of this size.",)
