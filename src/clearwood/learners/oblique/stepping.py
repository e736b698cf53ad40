"""The engine's growth, halted at each node so that a better test can take the place of its own.

The kernel returns once it has chosen a test and has no room for the children, so it is given room
for one split at a time. Another test reaches it as a spare column that is missing in the rows of
the second branch. It then deals the rows and their sorted lists as it does for any test.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from clearwood.arrays import Bools, Floats, Ints
from clearwood.data.sample import Sample
from clearwood.kernels import growth
from clearwood.kernels.columns import COPIES, MOST_COUNTED
from clearwood.kernels.nodes import LINEAR, MISSING
from clearwood.kernels.splits import new_bins
from clearwood.learners.trees import grow as engine
from clearwood.learners.trees.layout import exact_layout
from clearwood.models.tree import Tree
from clearwood.work import checkpoint


class Bud(NamedTuple):
    """A node that is about to be split, and the best test on one column."""

    rows: Ints
    labels: Ints
    weights: Floats
    counts: Floats
    weight: float
    entropy: float  # in bits, times the weight; and so is the gain
    column: int
    gain: float


class LinearSplit(NamedTuple):
    numbers: list[float]  # as in a tree's pool
    missing: int  # the branch of rows with a gap
    gaps: bool
    gain: float


class SteppedGrowth:
    """Iterate over the buds; each gets its own test unless :meth:`substitute` is called."""

    def __init__(self, sample: Sample, settings: engine.Growth, rng: np.random.Generator) -> None:
        schema, classes, layout = sample.table.schema, sample.n_classes, exact_layout(sample.table)
        self._sample, self._settings, self._spare_column = sample, settings, len(schema.columns)
        self.limits = settings.limits(sample.class_totals.sum(), float(sample.weights.min()))
        counted = self._spare_column - len(layout.listed)
        codes = np.pad(layout.columns.codes[:counted], ((0, 1), (0, 0)))
        places = np.append(layout.columns.places, np.int32(counted))
        slots = max(COPIES * (MOST_COUNTED + 1), classes, int(schema.level_counts.max())) + 2
        self._sides, self._stack = codes[-1], engine._new_stack(sample, layout)
        self._arguments = (
            layout.columns._replace(places=places, codes=codes),
            layout.listed,
            engine._new_search(sample, settings, settings.tests(schema), slots, rng),
            settings.policy(classes),
            self.limits,
            new_bins(slots, classes + 1),
            self._stack,
            engine._new_spare(len(sample), slots),
            np.empty(classes, np.int32),
        )
        sapling = engine._new_sapling(sample, self.limits.depth)
        self._sapling = sapling._replace(constant=np.pad(sapling.constant, ((0, 0), (0, 1))))
        self._used = sapling.used
        self._used[growth.OPEN] = self.limits.depth and np.count_nonzero(sample.class_totals) > 1
        self._linear: dict[int, LinearSplit] = {}

    def __iter__(self) -> Iterator[Bud]:
        used, (rows, labels, weights, _) = self._used, self._stack
        while self._run(room=used.item(growth.NODES) + 2 * used.item(growth.CHOSEN)):
            sapling = self._sapling
            index, start, stop, _ = sapling.open[used[growth.OPEN] - 1].tolist()
            node = rows[start:stop], labels[start:stop], weights[start:stop], sapling.counts[index]
            counts = [count for count in node[-1].tolist() if count > 0]
            weight = sum(counts)
            entropy = sum([count * math.log2(weight / count) for count in counts])
            yield Bud(
                *node,
                weight,
                entropy,
                sapling.nodes["column"].item(index),
                sapling.gains.item(index),
            )

    def substitute(self, split: LinearSplit, below: Bools) -> None:
        """Split the present bud by this test. ``below`` flags the rows of its first branch."""
        index, start, stop, _ = self._sapling.open[self._used[growth.OPEN] - 1].tolist()
        self._sides[self._stack.ids[start:stop]] = below
        pool = self._used[growth.POOL]
        self._sapling.nodes[index] = self._spare_column, 0, 2, 1, pool, pool, MISSING, 0
        self._sapling.gains[index] = split.gain
        self._linear[index] = split

    def finish_branch(self) -> None:
        """Grow all of the present bud's subtree without halting."""
        self._run(floor=int(self._used[growth.OPEN]) - 1)

    def tree(self) -> Tree:
        sapling, size, length = self._sapling, self._used[growth.NODES], self._used[growth.POOL]
        nodes, sample = sapling.nodes[:size].copy(), self._sample
        cuts = engine._fix_cuts(sample, nodes, sapling.pool[:length], sapling.above[:length], False)
        numbers: list[float] = []
        for index, split in self._linear.items():
            start, first = length + len(numbers), nodes["first"][index]
            numbers += split.numbers
            place = start, length + len(numbers)
            nodes[index] = split.numbers[1], first, 2, split.missing, *place, LINEAR, split.gaps
        tree = Tree(
            schema=sample.table.schema,
            nodes=nodes,
            pool=np.r_[cuts, numbers],
            counts=sapling.counts[:size].copy(),
            rows=sapling.rows[:size].copy(),
            by_entropy=True,
        )
        most = self._settings.max_leaf_nodes
        return tree.pruned(engine.beyond_best_first(tree, sapling.gains, most)) if most else tree

    def _run(self, room: int | None = None, floor: int = 0) -> bool:
        """Grow the open nodes above ``floor``. True if it halted for want of ``room`` nodes."""
        while True:
            checkpoint()
            whole = self._sapling
            above = whole.open[floor:], whole.constant[floor:]
            part = growth.Sapling(whole.nodes[:room], *whole[1:6], *above, whole.used)
            self._used[growth.OPEN] -= floor
            wanting, needed = growth.grow(*self._arguments, part)
            self._used[growth.OPEN] += floor
            if wanting == growth.DONE:
                return False
            if wanting == growth.NODES and room is not None and needed > room:
                return True
            if wanting != growth.PAUSED:
                needed += floor if wanting == growth.OPEN else 0
                parts = engine._PARTS[wanting]
                larger = {name: engine._enlarged(getattr(whole, name), needed) for name in parts}
                self._sapling = whole._replace(**larger)
